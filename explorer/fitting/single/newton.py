"""The default solver: Newton's method on a quadrature rule, refined until a finer rule agrees with it."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer.fitting.single.likelihood import (
    CertifiedPolynomial,
    FitNotConvergedError,
    LikelihoodProblem,
    LikelihoodSolution,
)
from explorer.fitting.single.normalization import LogNormalizer, RayIntegrand, estimate_log_normalizer
from explorer.fitting.single.quadrature import build_ray_rule, get_max_level
from explorer.sos.interior_point import minimize_on_cone


@dataclass(frozen=True)
class NewtonTolerances:
    """The solver's target accuracy. Each pair is for up to three columns, then for more.

    A solve ends at the duality `gap`. It is repeated on a finer rule while the error of its own rule exceeds
    `rule_error`, and the normaliser is refined towards `mass_error`. Unless the fit `reports_mass_error`, two
    rules that agree to `mass_error` are enough.
    """

    first_level: int
    gap: float
    rule_error: tuple[float, float]
    mass_error: tuple[float, float]
    reports_mass_error: bool


# Empirical: the errors are far below the sampling error of the mean log-likelihood.
FINAL_TOLERANCES = NewtonTolerances(
    first_level=1, gap=1e-8, rule_error=(2e-4, 3e-3), mass_error=(2e-5, 1e-3), reports_mass_error=True
)
CROSS_VALIDATION_TOLERANCES = NewtonTolerances(
    first_level=0, gap=1e-4, rule_error=(5e-3, 2e-2), mass_error=(5e-4, 4e-3), reports_mass_error=False
)

# The largest errors that are accepted if the tolerances cannot be met. Empirical.
_MAX_GAP = 1e-5
_MAX_RULE_ERROR = 0.03
MAX_MASS_ERROR = (3e-4, 4e-3)

_COLD_START_FRACTION = 0.01
"""The weight of the cold start in a warm start, which moves it off the cone's boundary. Empirical."""
_MAX_WARM_START_ERROR = 1.0
"""A solution whose log-mass is off by more has exploited the rule's gaps, and is not reused."""
_OBJECTIVE_SCALE = 0.2
"""A typical gain in mean log-likelihood over the cold start, in nats. It sets the initial barrier."""
_OBJECTIVE_NOISE = 2e-6
"""The variation of the objective that the adaptive radial panels cause. Empirical."""
_ROBUST_INITIAL_GAP = 1e-3
"""The relative initial gap of the second attempt for s < 0. A larger barrier would inflate the tails."""


def solve_by_newton(
    problem: LikelihoodProblem,
    tolerances: NewtonTolerances = FINAL_TOLERANCES,
    warm_start: CertifiedPolynomial | None = None,
    progress: ProgressCallback = ignore_progress,
) -> LikelihoodSolution:
    """Maximise the likelihood, or raise `FitNotConvergedError`."""
    last_level = max(get_max_level(problem.dimension) - 1 - (problem.dimension > 2), tolerances.first_level)
    with np.errstate(all="ignore"):
        # The second attempt has a finer rule, and an initial point and a barrier that tolerate outliers.
        for is_robust in (False, True):
            levels = range(min(tolerances.first_level + is_robust, last_level), last_level + 1)
            stage = scale_progress(progress, 0.9, 1) if is_robust else scale_progress(progress, 0, 0.9)
            start = None if is_robust else warm_start
            solution = _solve_on_levels(problem, tolerances, levels, start, is_robust, stage)
            if solution is not None:
                return solution
    remedy = "an s closer to 0" if problem.s else "heavy tails (s below 0)"
    raise FitNotConvergedError(
        f"The fit of degree {problem.degree} with s = {problem.s:g} did not converge to a density of mass 1. "
        f"Far outliers, many ties or few rows can cause this. Try a lower degree, a log scale, or {remedy}."
    )


def _solve_on_levels(
    problem: LikelihoodProblem,
    tolerances: NewtonTolerances,
    levels: range,
    warm_start: CertifiedPolynomial | None,
    is_robust: bool,
    progress: ProgressCallback,
) -> LikelihoodSolution | None:
    """Solve on the rule of each level in turn, until the next finer rule confirms the mass."""
    cold_start, is_high_dimensional = problem.build_initial_point(is_robust=is_robust), problem.dimension > 3
    shape, iteration_count, fraction_done = np.eye(problem.dimension), 0, 0.0
    for level in levels:
        rule = build_ray_rule(level, shape, problem.ray_length_function)
        initial_gap = 1.0 if warm_start is None else 10 * _COLD_START_FRACTION
        minimum = minimize_on_cone(
            problem.cone,
            partial(problem.expand_by_quadrature, rule),
            cold_start if warm_start is None else _blend_starts(warm_start, cold_start),
            tolerance=tolerances.gap,
            scale=_OBJECTIVE_SCALE,
            initial_gap_fraction=_ROBUST_INITIAL_GAP if is_robust and problem.s else initial_gap,
            noise=_OBJECTIVE_NOISE,
            progress=scale_progress(progress, fraction_done, fraction_done := 0.7 + 0.3 * fraction_done),
        )
        if minimum.gap > max(tolerances.gap, _MAX_GAP):
            return None
        iteration_count += minimum.step_count
        density = (minimum.coefficients, problem.degree, problem.s)
        log_mass, shape = rule.estimate_mass_and_shape(*density)
        finer = build_ray_rule(level + 1, shape, problem.ray_length_function).estimate_mass_and_shape(
            *density
        )
        error = abs(finer.log_mass - log_mass) if math.isfinite(finer.log_mass) else math.inf
        polynomial = CertifiedPolynomial(minimum.coefficients, minimum.gram)
        warm_start = polynomial if error < _MAX_WARM_START_ERROR else None
        if error > (_MAX_RULE_ERROR if level == levels[-1] else tolerances.rule_error[is_high_dimensional]):
            continue
        normalizer, tolerance = (
            LogNormalizer(finer.log_mass, error),
            tolerances.mass_error[is_high_dimensional],
        )
        max_error = max(MAX_MASS_ERROR[is_high_dimensional], tolerance)
        if tolerances.reports_mass_error or error > tolerance:
            integrand = RayIntegrand(*density, problem.coordinates, problem.support)
            stage = scale_progress(progress, fraction_done, fraction_done)
            normalizer = estimate_log_normalizer(integrand, finer.shape, tolerance, max_error, stage)
        if normalizer.error <= max_error:
            return LikelihoodSolution(*polynomial, *normalizer, minimum.gap, iteration_count)
    return None


def _blend_starts(warm_start: CertifiedPolynomial, cold_start: CertifiedPolynomial) -> CertifiedPolynomial:
    return CertifiedPolynomial._make(
        (1 - _COLD_START_FRACTION) * warm + _COLD_START_FRACTION * cold
        for warm, cold in zip(warm_start, cold_start, strict=True)
    )
