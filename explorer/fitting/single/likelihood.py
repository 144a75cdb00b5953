"""The objective of a fit: program (3.2) of Hu and Cytrynbaum, and its extension to s < 0.

F(θ) = mean E(g(xᵢ)) + log ∫ exp(−E(g)), where g = θ·monomials and g(0) = 0. The energy E(g) is g itself for
s = 0, and −log(1 − s·g)/s for s < 0. Each solver supplies its own estimate of the integral and its moments.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.fitting.coordinates import WorkingCoordinates, fit_coordinates
from explorer.fitting.observations import Observations
from explorer.fitting.single.power_sums import (
    compute_power_sums,
    compute_product_indices,
    evaluate_homogeneous_parts,
)
from explorer.fitting.single.quadrature import DensityMoments, RayRule
from explorer.fitting.support import RayLengthFunction, build_ray_length_function
from explorer.geometry.body import Body
from explorer.sos.cone import SosConvexCone, get_sos_convex_cone
from explorer.sos.interior_point import TaylorExpansion

_CHUNK_ROW_COUNT = 8192
"""Keeps the temporary arrays in the CPU cache."""
_MAX_SQUARED_RADIUS_RATIO = 9
"""For s < 0, the initial point treats rows beyond three median radii as if they were there. Empirical."""
_HIGHER_TERM_FRACTION = 0.2
"""The mean size of the initial point's higher terms, relative to its quadratic term. Empirical."""


class FitFailedError(InputError):
    """The data are valid, but have no fit with this degree and s."""


class FitNotConvergedError(FitFailedError):
    """The solver did not converge with this degree and s."""


class CertifiedPolynomial(NamedTuple):
    """A polynomial's coefficients, and a Gram matrix of its Hessian form."""

    coefficients: Array
    gram: Array


@dataclass(frozen=True, eq=False)
class LikelihoodSolution:
    """A solver's result. `gap` estimates how far the mean log-likelihood is below its maximum."""

    coefficients: Array
    gram: Array
    log_normalizer: float
    mass_error: float
    gap: float
    iteration_count: int


@dataclass(frozen=True, eq=False)
class LikelihoodProblem:
    """One maximum-likelihood problem.

    `points` has shape (p, N) and is in working coordinates. `support` is in the data's units.
    """

    points: Array
    weights: Array
    degree: int
    s: float
    coordinates: WorkingCoordinates
    support: Body | None

    @property
    def dimension(self) -> int:
        """The number of variables."""
        return len(self.points)

    @property
    def cone(self) -> SosConvexCone:
        """The feasible set."""
        return get_sos_convex_cone(self.dimension, self.degree)

    @cached_property
    def ray_length_function(self) -> RayLengthFunction:
        """The lengths of rays from the working origin to the boundary of the support."""
        return build_ray_length_function(self.support, self.coordinates)

    @cached_property
    def mean_monomials(self) -> Array:
        """The data's mean of each monomial: the sufficient statistic for s = 0."""
        return compute_power_sums(self.points, self.degree, self.weights)

    def build_initial_point(self, *, is_robust: bool = False) -> CertifiedPolynomial:
        """Return a polynomial in the cone's interior, close to that of the best Gaussian or Student-t.

        Its higher terms are small at most rows. If s = 0 or `is_robust`, they are small at outliers too.
        """
        squared_radii = np.einsum("ij,ij->j", self.points, self.points)
        quadratic = 0.5 / (1 + self.s * self.dimension / 2)
        if self.s and not is_robust:
            max_squared_radius = _MAX_SQUARED_RADIUS_RATIO * max(np.median(squared_radii), 1)
            np.minimum(squared_radii, max_squared_radius, out=squared_radii)
        weighted_powers = self.weights * squared_radii / (1 - self.s * quadratic * squared_radii * is_robust)
        radial_coefficients = [quadratic]
        for _ in range(1, self.degree // 2):
            weighted_powers *= squared_radii
            radial_coefficients.append(
                _HIGHER_TERM_FRACTION * quadratic * self.dimension / self.degree / weighted_powers.sum()
            )
        return CertifiedPolynomial(*self.cone.build_radial_polynomial(np.array(radial_coefficients)))

    def compute_mean_energy(self, coefficients: Array) -> float:
        """Return the data term of F."""
        if self.s == 0:
            return float(coefficients @ self.mean_monomials)
        return float(self.weights @ compute_energies(coefficients, self.degree, self.s, self.points))

    def expand_by_quadrature(self, rule: RayRule, coefficients: Array) -> TaylorExpansion | None:
        """Return `expand_objective` with the moments from `rule`, or None if the mass is infinite."""
        moments = rule.compute_moments(coefficients, self.degree, self.s)
        return None if moments is None else self.expand_objective(coefficients, moments)

    def expand_objective(self, coefficients: Array, moments: DensityMoments) -> TaylorExpansion | None:
        """Return F with its gradient (3.3) and Hessian (3.4), or None if some row has no finite density."""
        product_indices = compute_product_indices(self.dimension, self.degree)
        model_means = moments.first[1:]
        fisher = moments.second[product_indices] - np.outer(model_means, model_means)
        if self.s == 0:
            gradient = self.mean_monomials[1:] - model_means
            return TaylorExpansion(
                self.compute_mean_energy(coefficients) + moments.log_mass, gradient, fisher
            )
        energy, first, second = 0.0, np.zeros_like(moments.first), np.zeros_like(moments.second)
        for rows in _iterate_chunks(len(self.weights)):
            points, weights = np.ascontiguousarray(self.points[:, rows]), self.weights[rows]
            scaled_potentials = -self.s * _evaluate_polynomial(coefficients, self.degree, points)
            if not scaled_potentials.min() > -1:
                return None
            energy -= float(weights @ np.log1p(scaled_potentials)) / self.s
            damping = 1 / (1 + scaled_potentials)
            first += compute_power_sums(points, self.degree, weights * damping)
            second += compute_power_sums(points, 2 * self.degree, weights * damping**2)
        hessian = fisher + self.s * (second - moments.second)[product_indices]
        return TaylorExpansion(energy + moments.log_mass, first[1:] - model_means, hessian, fisher)


def build_problem(
    observations: Observations, degree: int, s: float, coordinates: WorkingCoordinates | None = None
) -> LikelihoodProblem:
    """Return the problem in the given `coordinates`, or by default in those that whiten the rows."""
    if s and s <= (min_s := compute_min_s(observations)):
        raise FitFailedError(
            f"With s = {s:g} the likelihood has no maximum: the density would collapse onto a single value. "
            f"For these data choose s above {min_s:.3g}."
        )
    if coordinates is None:
        coordinates = fit_coordinates(observations.values, observations.weights, s, observations.log_scale)
    points = np.ascontiguousarray(coordinates.whiten(observations.values))
    return LikelihoodProblem(points, observations.weights, degree, s, coordinates, observations.support)


def compute_min_s(observations: Observations) -> float:
    """Return the s at which the likelihood becomes unbounded.

    That is −2(1 − k)/q if a fraction k of the weight is on an affine subspace of codimension q. The subspaces
    considered are single points, and single values of one column.
    """
    *column_fractions, point_fraction = observations.max_tie_fractions
    return -2 * float(min(1 - max(column_fractions), (1 - point_fraction) / observations.dimension))


def compute_energies(coefficients: Array, degree: int, s: float, points: Array) -> Array:
    """Return the unnormalised −log f at (p, N) working `points`."""
    chunks = [
        _evaluate_polynomial(coefficients, degree, points[:, rows])
        for rows in _iterate_chunks(points.shape[1])
    ]
    potentials = np.concatenate([np.empty(0), *chunks])
    return -np.log1p(-s * potentials) / s if s else potentials


def _evaluate_polynomial(coefficients: Array, degree: int, points: Array) -> Array:
    return evaluate_homogeneous_parts(coefficients, degree, points).sum(axis=0)


def _iterate_chunks(row_count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK_ROW_COUNT) for start in range(0, row_count, _CHUNK_ROW_COUNT))
