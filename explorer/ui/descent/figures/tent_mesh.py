"""Meshes and crease lines for drawing a bivariate tent density in three dimensions."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from explorer._util.arrays import Array, Indices
from explorer.fitting.tent.estimator import TentDensity

_MIN_CREASE_ANGLE = 0.01
"""In radians. Smaller angles between adjacent triangles are not visible."""

# Resolutions at which the surfaces look smooth.
_MIN_RAY_COUNT = 120
_RADIAL_FRACTIONS = np.linspace(0.001, 1, 32) ** 1.5
_POINTS_PER_CREASE = 7


class SubdividedMesh(NamedTuple):
    """The `vertices` of a mesh, and its `triangles` as rows of vertex indices."""

    vertices: Array
    triangles: Indices


def subdivide_triangles(vertices: Array, cells: Indices, subdivision_count: int) -> SubdividedMesh:
    """Split each of the triangular `cells` into `subdivision_count`² congruent triangles."""
    i, j = np.indices((subdivision_count + 1, subdivision_count + 1))
    level = i + j
    is_inside = level <= subdivision_count
    index = np.cumsum(is_inside).reshape(level.shape) - 1
    barycentric = np.stack([i, j, subdivision_count - level], axis=-1)[is_inside] / subdivision_count
    upright = np.stack([index[:-1, :-1], index[1:, :-1], index[:-1, 1:]], axis=-1)[is_inside[1:, :-1]]
    inverted = np.stack([index[1:, :-1], index[1:, 1:], index[:-1, 1:]], axis=-1)[is_inside[1:, 1:]]
    triangles = np.vstack([upright, inverted]) + len(barycentric) * np.arange(len(cells))[:, None, None]
    points = (barycentric @ vertices[cells]).reshape(-1, vertices.shape[1])
    return SubdividedMesh(points, triangles.reshape(-1, 3))


def build_radial_grid(tent: TentDensity) -> Array:
    """Return a grid of shape (ray_count, radius_count, 2) that covers the data's convex hull."""
    vertices = tent.knots[ConvexHull(tent.frame.to_working(tent.knots)).vertices]
    fractions = np.linspace(0, 1, math.ceil(_MIN_RAY_COUNT / len(vertices)), endpoint=False)[:, None]
    edges = np.roll(vertices, -1, axis=0) - vertices
    boundary = (vertices[:, None] + fractions * edges[:, None]).reshape(-1, 2)
    center = tent.observations.values @ tent.observations.weights
    return center + (np.vstack([boundary, boundary[:1]]) - center)[:, None] * _RADIAL_FRACTIONS[:, None]


def trace_creases(tent: TentDensity) -> Array:
    """Return rows of (x, y, log-density) along the creases and the boundary, with NaN between edges."""
    endpoints = np.column_stack([tent.knots, tent.log_densities])[_find_crease_edges(tent)]
    fractions = np.append(np.linspace(0, 1, _POINTS_PER_CREASE), np.nan)[:, None]
    return (endpoints[:, :1] + fractions * (endpoints[:, 1:] - endpoints[:, :1])).reshape(-1, 3)


def _find_crease_edges(tent: TentDensity) -> Indices:
    """Return the knot indices of each edge on the boundary, or with a visible angle between its triangles."""
    heights = tent.log_densities / max(np.ptp(tent.log_densities), 1)
    lifted = np.column_stack([tent.frame.to_working(tent.knots), heights])[tent.cells]
    normals = np.cross(lifted[:, 1] - lifted[:, 0], lifted[:, 2] - lifted[:, 0])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    sides = np.sort(tent.cells[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    edges, edge_of_side = np.unique(sides, axis=0, return_inverse=True)
    normal_sums = np.zeros((len(edges), 3))
    np.add.at(normal_sums, edge_of_side, np.repeat(normals, 3, axis=0))
    return edges[np.linalg.norm(normal_sums, axis=1) < 2 * np.cos(_MIN_CREASE_ANGLE / 2)]
