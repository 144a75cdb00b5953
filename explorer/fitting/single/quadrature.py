"""Integrals of f = (1 − s·g)^(1/s), for a convex polynomial g, along rays from the origin.

Each ray is integrated in adaptive panels, up to the support's boundary or until the remainder is negligible,
so no mass lies outside a grid. The main error is from the directions, and different levels share none.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_kernel
from explorer._util.numerics import compute_gauss_legendre_rule
from explorer.fitting.single.power_sums import compute_power_sums, evaluate_homogeneous_parts
from explorer.fitting.support import RayLengthFunction

_ORDERS = {
    1: (1, 1, 1),
    2: (24, 40, 64, 112, 200, 360, 640, 1200, 2400),
    3: (14, 20, 28, 40, 58, 84, 120, 170),
    4: (9, 12, 16, 21, 28, 37, 48),
    5: (6, 8, 10, 13, 16, 20),
    6: (5, 6, 7, 9, 11),
}
"""By dimension, the number of nodes in each angle at each level. Order n has 2·n^(p − 1) rays."""
_PANEL_NODE_COUNTS = (10, 11, 13)
"""By level. They differ, so that comparing two levels also measures the radial error."""
_MIN_EIGENVALUE_RATIO = 1e-8
"""Bounds the condition number of a rule's shape."""

# The radial panels, in working units. These values are empirical.
_INITIAL_WIDTH = 1.5
_WIDTH_SHRINK_FACTOR, _MAX_SHRINK_COUNT = 0.6, 200
_LIGHT_TAIL_GROWTH_FACTOR, _HEAVY_TAIL_GROWTH_FACTOR, _MAX_WIDTH_TO_RADIUS = 1.7, 5, 4
_BULK_VARIATION, _MAX_TAIL_VARIATION = 3.0, 16.0
"""The allowed variation of log f across a panel. It grows as the remaining mass falls."""
_POLE_MARGIN = 0.6
"""Below s = −0.6, complex poles of f are close to the ray, and the allowed variation shrinks."""
_REMAINDER_TOLERANCE, _NEGLIGIBLE_REMAINDER = 1e-10, 1e-20
"""A ray ends at the first remainder if its highest moment has converged too, and else at the second."""
_MOMENT_TOLERANCE = 0.01
_MAX_TRUNCATED_REMAINDER = 1e-7
"""A ray that reaches the largest safe radius with a larger remainder is taken to diverge."""
_MAX_PANEL_COUNT, _MAX_RAY_MASS = 100, 1e200
"""A ray that exceeds either is taken to diverge."""
_MAX_DECIMAL_EXPONENT = 280
"""The highest power of the radius stays below 10 to this power, to avoid overflow."""


@dataclass(frozen=True, eq=False)
class DensityMoments:
    """The log of ∫f, and the moments E[u·x^α] and E[u²·x^α] (to twice the degree), with u = 1/(1 − s·g)."""

    log_mass: float
    first: Array
    second: Array


class MassAndShape(NamedTuple):
    """log ∫f, which is infinite if f has a pole or does not decay, and the `shape` for the next rule."""

    log_mass: float
    shape: Array


@dataclass(frozen=True, eq=False)
class RayRule:
    """Rays with (p, R) `directions`, their `weights`, and their `lengths` inside the support."""

    level: int
    shape: Array
    directions: Array
    weights: Array
    lengths: Array

    def compute_moments(self, coefficients: Array, degree: int, s: float) -> DensityMoments | None:
        """Return the moments in the likelihood's derivatives, or None if ∫f is infinite."""
        masses, radial_first, radial_second = self._integrate(coefficients, degree, s, 2 * degree + 1)
        mass = float(masses.sum())
        if not 0 < mass < math.inf:
            return None
        second = compute_power_sums(self.directions, 2 * degree, radial_second) / mass
        if s == 0:
            return DensityMoments(math.log(mass), second[: len(coefficients)], second)
        first = compute_power_sums(self.directions, degree, radial_first) / mass
        return DensityMoments(math.log(mass), first, second)

    def compute_masses(self, coefficients: Array, degree: int, s: float) -> Array:
        """Return each ray's weighted mass. If one is infinite, the later ones are not computed."""
        return self._integrate(coefficients, degree, s, power_count=0)[0]

    def estimate_mass_and_shape(self, coefficients: Array, degree: int, s: float) -> MassAndShape:
        """Integrate f, and estimate its anisotropy.

        The shape is the inertia ellipsoid of the star body that has f's mass in every direction. Unlike the
        covariance, it exists for heavy tails.
        """
        masses = self.compute_masses(coefficients, degree, s)
        if not 0 < (mass := float(masses.sum())) < math.inf:
            return MassAndShape(math.inf, self.shape)
        fractions = masses / mass
        boundary_points = self.directions * (fractions / self.weights) ** (1 / len(self.shape))
        eigenvalues, eigenvectors = np.linalg.eigh((boundary_points * fractions) @ boundary_points.T)
        semi_axes = np.sqrt(np.maximum(eigenvalues / eigenvalues[-1], _MIN_EIGENVALUE_RATIO))
        shape = (eigenvectors * semi_axes / np.exp(np.log(semi_axes).mean())) @ eigenvectors.T
        return MassAndShape(math.log(mass), shape)

    def _integrate(self, coefficients: Array, degree: int, s: float, power_count: int) -> tuple[Array, ...]:
        polynomials = np.ascontiguousarray(
            evaluate_homogeneous_parts(coefficients, degree, self.directions).T
        )
        node_count = _PANEL_NODE_COUNTS[min(self.level, len(_PANEL_NODE_COUNTS) - 1)]
        nodes, node_weights = compute_gauss_legendre_rule(node_count)
        return _integrate_rays(
            polynomials, s, self.lengths, self.weights, len(self.directions), power_count, nodes, node_weights
        )


def get_max_level(dimension: int) -> int:
    """Return the level of the finest rule in `dimension` variables."""
    return len(_ORDERS[dimension]) - 1


def build_ray_rule(level: int, shape: Array, compute_ray_lengths: RayLengthFunction) -> RayRule:
    """Return the rule of a `level`: a rule on the sphere, mapped by the matrix `shape`."""
    unit_vectors, weights = _build_rotated_sphere_rule(len(shape), level)
    directions = unit_vectors @ shape.T
    weights = weights * abs(float(np.linalg.det(shape)))
    return RayRule(level, shape, np.ascontiguousarray(directions.T), weights, compute_ray_lengths(directions))


def iterate_log_masses(
    coefficients: Array, degree: int, s: float, shape: Array, compute_ray_lengths: RayLengthFunction
) -> Iterator[float]:
    """Yield log ∫f on the rule of each level, with the shape from the previous level."""
    for level in range(get_max_level(len(shape)) + 1):
        rule = build_ray_rule(level, shape, compute_ray_lengths)
        log_mass, shape = rule.estimate_mass_and_shape(coefficients, degree, s)
        yield log_mass


@cache
def _build_rotated_sphere_rule(dimension: int, level: int) -> tuple[Array, Array]:
    """A fixed rotation for each level avoids directions that are shared with other levels or the axes."""
    unit_vectors, weights = build_sphere_rule(dimension, _ORDERS[dimension][level])
    rotation, _ = np.linalg.qr(np.random.default_rng(level).standard_normal((dimension, dimension)))
    return unit_vectors @ rotation, weights


@cache
def build_sphere_rule(dimension: int, order: int) -> tuple[Array, Array]:
    """Return the nodes and weights of the product Gauss rule on the sphere, exact below degree 2·order."""
    if dimension == 1:
        return np.array([[-1.0], [1.0]]), np.ones(2)
    if dimension == 2:
        angles = np.arange(2 * order) * np.pi / order
        return np.column_stack([np.cos(angles), np.sin(angles)]), np.full(2 * order, np.pi / order)
    from scipy.special import roots_gegenbauer

    cosines, cosine_weights = roots_gegenbauer(order, dimension / 2 - 1)
    equator, equator_weights = build_sphere_rule(dimension - 1, order)
    parallels = np.kron(np.sqrt(1 - cosines**2)[:, None], equator)
    weights = np.outer(cosine_weights, equator_weights).ravel()
    return np.column_stack([parallels, np.repeat(cosines, len(equator))]), weights


@jit_inline
def _evaluate_potential(polynomial: Array, radius: float) -> float:
    value = 0.0
    for k in range(len(polynomial) - 1, -1, -1):
        value = value * radius + polynomial[k]
    return value


@jit_inline
def _compute_energy(potential: float, s: float) -> float:
    """Return −log f, which is −∞ or NaN at and beyond a pole."""
    return potential if s == 0 else -math.log(1 - s * potential) / s


@jit_kernel
def _integrate_rays(
    polynomials: Array,
    s: float,
    lengths: Array,
    weights: Array,
    dimension: int,
    power_count: int,
    nodes: Array,
    node_weights: Array,
) -> tuple[Array, Array, Array]:
    """Integrate r^(p−1) times f, f·u·rᵏ and f·u²·rᵏ on each ray. `polynomials[ray]` is g in powers of r."""
    ray_count, term_count = polynomials.shape
    masses = np.zeros(ray_count)
    first, second = np.zeros((term_count, ray_count)), np.zeros((power_count, ray_count))
    ray_first, ray_second = np.empty(term_count), np.empty(power_count)
    max_radius = 10.0 ** (_MAX_DECIMAL_EXPONENT / (2 * term_count + dimension))
    variation_factor = min(1.0, -_POLE_MARGIN / s) if s else 1.0
    for ray in range(ray_count):
        polynomial, length = polynomials[ray], lengths[ray]
        for k in range(term_count):
            ray_first[k] = 0.0
        for k in range(power_count):
            ray_second[k] = 0.0
        left, width, mass, max_variation, panel_count = 0.0, _INITIAL_WIDTH, 0.0, _BULK_VARIATION, 0
        left_energy = _compute_energy(polynomial[0], s)
        while left < length:
            width = min(width, length - left)
            for _ in range(_MAX_SHRINK_COUNT):
                middle_energy = _compute_energy(_evaluate_potential(polynomial, left + width / 2), s)
                right_energy = _compute_energy(_evaluate_potential(polynomial, left + width), s)
                variation = abs(middle_energy - left_energy) + abs(right_energy - middle_energy)
                if variation <= max_variation * variation_factor:
                    break
                width *= _WIDTH_SHRINK_FACTOR
            panel_mass, previous_moment = 0.0, ray_second[power_count - 1] if power_count else 0.0
            for node in range(len(nodes)):
                radius = left + width * nodes[node]
                potential = _evaluate_potential(polynomial, radius)
                term = width * node_weights[node] * math.exp(-_compute_energy(potential, s))
                for _ in range(dimension - 1):
                    term *= radius
                panel_mass += term
                damping = 1 / (1 - s * potential)
                term *= damping
                for k in range(power_count):
                    if k < term_count:
                        ray_first[k] += term
                    ray_second[k] += term * damping
                    term *= radius
            mass += panel_mass
            panel_count += 1
            if not mass < _MAX_RAY_MASS or panel_count > _MAX_PANEL_COUNT:
                masses[ray] = np.inf
                return masses, first, second
            left += width
            is_decaying, left_energy = right_energy > middle_energy, right_energy
            # The relative mass beyond this panel, up to a small factor.
            remainder = math.exp(dimension * math.log(left) - right_energy) / mass
            has_converged = (
                power_count == 0
                or ray_second[power_count - 1] - previous_moment <= _MOMENT_TOLERANCE * previous_moment
                or remainder < _NEGLIGIBLE_REMAINDER
            )
            is_at_boundary = left >= length * (1 - 1e-14)
            if is_at_boundary or (is_decaying and remainder < _REMAINDER_TOLERANCE and has_converged):
                break
            if left > max_radius:
                mass = mass if is_decaying and remainder < _MAX_TRUNCATED_REMAINDER else np.inf
                break
            if is_decaying:
                max_variation = min(_BULK_VARIATION + max(-math.log(remainder), 0.0), _MAX_TAIL_VARIATION)
            else:
                max_variation = _BULK_VARIATION
            if s:
                width = min(_HEAVY_TAIL_GROWTH_FACTOR * width, _MAX_WIDTH_TO_RADIUS * left)
            else:
                width = _LIGHT_TAIL_GROWTH_FACTOR * width
        masses[ray] = weights[ray] * mass
        for k in range(term_count):
            first[k, ray] = weights[ray] * ray_first[k]
        for k in range(power_count):
            second[k, ray] = weights[ray] * ray_second[k]
    return masses, first, second
