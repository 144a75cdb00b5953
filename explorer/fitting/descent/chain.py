"""A persistent Dikin-walk chain that estimates gradients as the density changes (§4.1)."""

import math

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.densities.families import PolynomialDensity
from explorer.densities.target import Target
from explorer.fitting.single.likelihood import FitFailedError, LikelihoodProblem, compute_energies
from explorer.fitting.single.power_sums import compute_power_sums
from explorer.fitting.single.quadrature import DensityMoments
from explorer.fitting.support import transform_to_working_coordinates
from explorer.sos.interior_point import TaylorExpansion
from explorer.walks.steps.dikin import DikinWalk
from explorer.walks.walkers import WalkerEnsemble

_DIKIN_RADIUS = 2.0
"""The proposal radius in the Dikin ellipsoid's norm; empirical."""
_RANDOM_WALK_SCALE = 2.4
"""The optimal Metropolis step for a unit Gaussian is about 2.4/√dimension in each coordinate."""
_BURN_IN_SAMPLES = 10
"""The paper's τ_k: the number of samples discarded after each change of density."""
_BATCH_SIZE = 40_000
"""Samples between progress reports; it also bounds memory."""


def get_thinning_interval(dimension: int) -> int:
    """Return the number of walk steps between samples."""
    return 2 + 2 * dimension


class TrackingChain:
    """A chain on the problem's support, in working coordinates. It is never restarted."""

    def __init__(self, problem: LikelihoodProblem, seed: int) -> None:
        self._problem, dimension = problem, problem.dimension
        body = transform_to_working_coordinates(problem.support, problem.coordinates)
        # Far from the boundary, this gives the optimal proposal for a density of unit covariance.
        stiffness = (_DIKIN_RADIUS / _RANDOM_WALK_SCALE) ** 2 * dimension / (dimension + 2)
        target = Target(self._build_density(problem.build_initial_point().coefficients), body)
        self._walkers = WalkerEnsemble(
            target, np.zeros(dimension), DikinWalk(_DIKIN_RADIUS, stiffness), seed=seed, threads=1
        )
        self._thinning = get_thinning_interval(dimension)
        self.last_batch = np.zeros((0, dimension))

    def set_density(self, coefficients: Array) -> None:
        """Change the target to the density with these `coefficients`, and run the burn-in."""
        potential = (
            self._build_density(coefficients)
            .build_form(self._problem.dimension)
            .build_potential(self._walkers.frame)
        )
        self._walkers.data = self._walkers.data._replace(potential=potential)
        self._walkers.run_steps(_BURN_IN_SAMPLES * self._thinning)

    def draw_samples(self, sample_count: int) -> Array:
        """Return the next samples, with shape (sample_count, dimension)."""
        self.last_batch = self._walkers.draw_points(sample_count, self._thinning)[0]
        return self.last_batch

    def estimate_expansion(
        self, coefficients: Array, sample_count: int, progress: ProgressCallback = ignore_progress
    ) -> TaylorExpansion:
        """Estimate the gradient (3.3) and the Hessian (3.4) by sampling. The objective's value is NaN."""
        problem = self._problem
        self.set_density(coefficients)
        first_moments = second_moments = np.zeros(1)
        for completed_count in range(0, sample_count, _BATCH_SIZE):
            progress(completed_count / sample_count, "Sampling")
            points = np.ascontiguousarray(
                self.draw_samples(min(_BATCH_SIZE, sample_count - completed_count)).T
            )
            damping = np.ones(points.shape[1])
            if problem.s:
                damping = np.exp(
                    problem.s * compute_energies(coefficients, problem.degree, problem.s, points)
                )
            first_moments = first_moments + compute_power_sums(points, problem.degree, damping / sample_count)
            second_moments = second_moments + compute_power_sums(
                points, 2 * problem.degree, damping**2 / sample_count
            )
        expansion = problem.expand_objective(
            coefficients, DensityMoments(math.nan, first_moments, second_moments)
        )
        if expansion is None or not np.isfinite(expansion.hessian).all():
            raise FitFailedError(
                "The descent reached a density of infinite mass. Try a lower degree, or method='newton'."
            )
        return expansion

    def _build_density(self, coefficients: Array) -> PolynomialDensity:
        problem = self._problem
        return PolynomialDensity(coefficients, problem.dimension, problem.degree, problem.s)
