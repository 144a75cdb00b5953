"""Simplicial cones that partition the directions from the origin, with edges through a support's vertices.

A ray's mass grows like the p-th power of its length, so on the sphere it has a narrow peak at each vertex of
a polyhedral support. Within these cones it is nearly constant. Any partition gives an unbiased integral; the
choice only affects the variance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from explorer._util.arrays import Array
from explorer.geometry.region import L1_NORM, Constraints

type RayMasses = Callable[[Array], Array]
"""Maps each row u of directions to ∫ f(r·u)·r^(p−1) dr, over the ray's part in the support."""

# These limits bound the size of the convex hulls. They are empirical.
_MAX_FACET_COUNT = 64
_MAX_VERTEX_COUNT = 160
_TRUNCATION_DISTANCE = 12.0
"""Where an open support is cut off to obtain vertices, in standard deviations. Rays are not cut off."""
_MAX_RADIUS_RATIO = 2.0
"""A facet is refined if the Ball body extends beyond it by more than this factor."""
_MAX_REFINEMENT_COUNT = 4
_LATTICE_GENERATOR = np.sqrt([2.0, 3.0, 5.0, 7.0, 11.0])
"""Square roots of primes, which are linearly independent over the rationals."""
_VERTEX_JITTER = 1e-5
"""Coplanar vertices would leave Qhull to triangulate merged facets, which may then overlap."""
_INNER_RADIUS = 1e-6
"""Vertices at this radius on the axes keep the origin interior if only some corners are selected."""
_MIN_FACET_DISTANCE = 1e-3
"""Keeps the polar point of a facet through the origin finite."""


@dataclass(frozen=True, eq=False)
class ConePartition:
    """Cones as (cone, edge, variable) `generators`, with their cone measures and sampling probabilities."""

    generators: Array
    measures: Array
    probabilities: Array

    def sample_rule(self, ray_count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Return the directions and weights of an unbiased rule, from a shifted Richtmyer lattice."""
        dimension = self.generators.shape[1]
        steps = np.append(1 / ray_count, _LATTICE_GENERATOR[: dimension - 1])
        cube = np.outer(steps, np.arange(ray_count)) + rng.random((dimension, 1))
        cube -= np.floor(cube)
        cones = np.searchsorted(np.cumsum(self.probabilities)[:-1], cube[0])
        directions = self.generators[cones, 0]
        for edge in range(1, dimension):
            # The baker's transform makes the integrand periodic; the root makes the point uniform.
            fraction = np.abs(2 * cube[edge, :, None] - 1) ** (1 / edge)
            directions = fraction * directions + (1 - fraction) * self.generators[cones, edge]
        return directions, (self.measures / self.probabilities)[cones] / ray_count


def build_cone_partition(constraints: Constraints, compute_ray_masses: RayMasses) -> ConePartition | None:
    """Return the cones over the facets of a polytope inscribed in the density's Ball body.

    That body's radius in each direction is the p-th root of the ray's mass. The result is None if
    `constraints` have no facets, or if no polytope of a few vertices approximates the body.
    """
    from scipy.spatial import ConvexHull, QhullError

    polar_points = _compute_polar_points(constraints)
    if len(polar_points) == 0:
        return None
    dimension, rng = polar_points.shape[1], np.random.default_rng(0)
    axes = np.vstack([np.eye(dimension), -np.eye(dimension)])

    def compute_radii(directions: Array) -> Array:
        return compute_ray_masses(directions) ** (1 / dimension)

    def select_vertices(directions: Array, scores: Array, count: int) -> Array:
        selected = directions[np.argsort(-scores)[:count]]
        return selected * compute_radii(selected)[:, None] * rng.normal(1, _VERTEX_JITTER, selected.shape)

    try:
        polar_hull = ConvexHull(np.vstack([polar_points, axes / _TRUNCATION_DISTANCE]))
        corners = np.unique(polar_hull.equations[:, :-1].round(7), axis=0)
        vertices = np.vstack(
            [select_vertices(corners, compute_radii(corners), _MAX_VERTEX_COUNT), _INNER_RADIUS * axes]
        )
        for _ in range(_MAX_REFINEMENT_COUNT):
            if not np.isfinite(vertices).all():
                return None
            hull = ConvexHull(vertices)
            # A facet far inside the Ball body has a peak that all replicates could miss.
            normals = hull.equations[:, :-1]
            ratios = compute_radii(normals) / -hull.equations[:, -1]
            if (is_deep := ratios > _MAX_RADIUS_RATIO).any():
                _, distinct = np.unique(normals[is_deep].round(1), axis=0, return_index=True)
                added = select_vertices(normals[is_deep][distinct], ratios[is_deep][distinct], 4 * dimension)
                vertices = np.vstack([vertices, added])
                continue
            generators = vertices[hull.simplices]
            measures = np.abs(np.linalg.det(generators)) / math.factorial(dimension - 1)
            generators, measures = generators[measures > 0], measures[measures > 0]
            importance = measures * np.sqrt(compute_ray_masses(generators.mean(axis=1)))
            return ConePartition(generators, measures, importance / importance.sum())
    except QhullError:
        pass  # The caller's spherical rule is valid for every support.
    return None


def _compute_polar_points(constraints: Constraints) -> Array:
    """Return a row a for each of the facets a·x ≤ 1 that are nearest to the origin."""
    slab_count = len(constraints.lower)
    slabs, offsets = constraints.matrix[:slab_count], constraints.offset[:slab_count]
    normals, slacks = [slabs, -slabs], [constraints.upper - offsets, offsets - constraints.lower]
    if constraints.norm_type == L1_NORM:
        block = constraints.matrix[slab_count:]
        signs = np.array(list(product([-1.0], *[[-1.0, 1.0]] * (len(block) - 1))))
        normals.append(signs @ block)
        slacks.append(-signs @ constraints.offset[slab_count:])
    lengths = np.hypot.reduce(np.vstack(normals), axis=1)
    distances = np.concatenate(slacks) / lengths
    nearest = np.argsort(distances)[:_MAX_FACET_COUNT]
    nearest = nearest[distances[nearest] < _TRUNCATION_DISTANCE]
    return np.vstack(normals)[nearest] / (lengths * np.maximum(distances, _MIN_FACET_DISTANCE))[nearest, None]
