"""Fitting a `SingleDensity` to validated rows: select the hyperparameters, then solve on all rows."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.threads import limit_blas_threads
from explorer.fitting.findings import FitFinding, FitFindingCode
from explorer.fitting.observations import Observations
from explorer.fitting.single.likelihood import (
    FitFailedError,
    LikelihoodProblem,
    LikelihoodSolution,
    build_problem,
)
from explorer.fitting.single.model import SingleDensity, build_model
from explorer.fitting.single.newton import solve_by_newton
from explorer.fitting.single.search import search_hyperparameters, validate_degree, validate_s


class FitMethod(NamedTuple):
    """A value of `fit`'s `method`. `solve(problem, seed, progress)` may raise `FitFailedError`."""

    name: str
    solve: Callable[[LikelihoodProblem, int, ProgressCallback], LikelihoodSolution]


NEWTON_METHOD = FitMethod(
    "newton", lambda problem, seed, progress: solve_by_newton(problem, progress=progress)
)


@limit_blas_threads()
def fit_single_density(
    observations: Observations,
    degree: int | Literal["auto"],
    s: float | Literal["auto"] = 0.0,
    *,
    method: FitMethod = NEWTON_METHOD,
    seed: int = 0,
    progress: ProgressCallback = ignore_progress,
) -> SingleDensity:
    """Return the maximum-likelihood density. `degree` and `s` are as for `fit`, and are validated here."""
    fixed_degree, fixed_s = validate_degree(degree, observations.dimension), validate_s(s)

    def fit_candidate(degree: int, s: float, progress: ProgressCallback) -> SingleDensity:
        problem = build_problem(observations, degree, s)
        solution = method.solve(problem, seed, progress)
        return build_model(SingleDensity, observations, problem, solution, method.name)

    if fixed_degree is not None and fixed_s is not None:
        return fit_candidate(fixed_degree, fixed_s, progress)
    search_progress, final_progress = scale_progress(progress, 0, 0.8), scale_progress(progress, 0.8, 1)
    comparison = search_hyperparameters(observations, fixed_degree, fixed_s, seed, search_progress)
    findings = []
    if comparison.best.score == -math.inf:
        findings.append(FitFinding(FitFindingCode.CROSS_VALIDATION_FAILED))
    for candidate in comparison.ranking:
        try:
            model = fit_candidate(candidate.degree, candidate.s, final_progress)
            return replace(model, comparison=comparison, findings=(*model.findings, *findings))
        except FitFailedError as error:
            last_error = error
            findings.append(
                FitFinding(FitFindingCode.CANDIDATE_FAILED, degree=candidate.degree, s=candidate.s)
            )
    raise last_error
