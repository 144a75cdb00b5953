"""The search for a single density's degree and s, by cross-validation."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.progress import ProgressCallback, scale_progress
from explorer._util.threads import limit_blas_threads
from explorer._util.validation import validate_finite
from explorer.errors import InputError
from explorer.fitting.observations import Observations
from explorer.fitting.rank import validate_full_rank
from explorer.fitting.selection import (
    FOLD_COUNT,
    CandidateScore,
    CrossValidationResult,
    assign_folds,
    estimate_mean,
)
from explorer.fitting.single.likelihood import (
    FitFailedError,
    LikelihoodProblem,
    build_problem,
    compute_energies,
    compute_min_s,
)
from explorer.fitting.single.newton import CROSS_VALIDATION_TOLERANCES, solve_by_newton
from explorer.limits import MAX_FIT_DEGREE

_S_GRID = (0.0, -0.03, -0.07, -0.12, -0.2, -0.3, -0.4, -0.52, -0.67, -0.83, -1.0, -1.25)
"""The values of s that are searched. Empirical spacing."""
_MIN_S_FRACTION = 0.9
"""s stays above this fraction of the value at which the likelihood is unbounded. Empirical."""
_S_ZERO_TOLERANCE = 1e-7
"""Closer to 0 than this, the density differs from that of s = 0 by less than its rounding error."""
_MIN_ROWS_PER_COEFFICIENT = 2
"""Degrees with fewer rows overfit, and are not searched. Empirical."""
_EXTRAPOLATION_FACTOR = 2.0
"""Held-out rows rarely reveal how steeply a polynomial's tail falls beyond the data. So the penalty includes
the loss on one extra row, this many times as far from the centre as a random row. Empirical."""
_COMPLEXITY_PENALTY = 0.7
"""k superfluous coefficients change the total score by χ²(k)/2, whose standard deviation is about 0.7·√k."""


def validate_degree(degree: Any, dimension: int) -> int | None:
    """Return `degree` as an even integer within the limit for `dimension` columns, or None for "auto"."""
    if isinstance(degree, str) and degree == "auto":
        return None
    max_degree = MAX_FIT_DEGREE[dimension]
    if (
        isinstance(degree, bool)
        or not isinstance(degree, int | float | np.integer | np.floating)
        or not -math.inf < degree < math.inf
    ):
        raise InputError(f'degree must be an even number from 2 to {max_degree}, or "auto"; got {degree!r}.')
    nearest = min(max(2 * int(degree // 2), 2), max_degree)
    if degree > max_degree:
        max_columns = max((count for count, limit in MAX_FIT_DEGREE.items() if limit >= degree), default=0)
        raise InputError(
            f"With {dimension} column{'s' * (dimension > 1)} the degree is at most {max_degree}; "
            f"got {degree}. Use degree {max_degree}"
            + (f", or keep only {max_columns} of the columns." if max_columns else ".")
        )
    if degree != nearest:
        raise InputError(
            f"A convex polynomial needs an even degree of 2 or more; got {degree}. Use degree {nearest}."
        )
    return nearest


def validate_s(s: object) -> float | None:
    """Return `s` as a float of at most 0, or None for "auto"."""
    if isinstance(s, str):
        if s == "auto":
            return None
        raise InputError(f's must be 0, a number below 0, or "auto"; got {s!r}.')
    value = validate_finite("s", s)
    if value > 0:
        raise InputError(f's must be 0 for light tails, below 0 for heavy ones, or "auto"; got {value:g}.')
    return value if value < -_S_ZERO_TOLERANCE else 0.0


@limit_blas_threads()
def search_hyperparameters(
    observations: Observations, degree: int | None, s: float | None, seed: int, progress: ProgressCallback
) -> CrossValidationResult:
    """Score candidates on held-out rows. A `degree` or `s` of None is searched for."""
    observations, folds = assign_folds(observations, seed)
    scorer = _CandidateScorer(observations, folds)
    degrees = _list_degrees(observations) if degree is None else [degree]
    s_values = _list_s_values(observations) if s is None else [s]
    s_index = len(s_values) // 4
    for index, candidate_degree in enumerate(degrees):
        stage = scale_progress(progress, (index / len(degrees)) ** 2, ((index + 1) / len(degrees)) ** 2)
        s_index = _search_s(scorer, candidate_degree, s_values, s_index, stage)
    candidates = sorted(scorer.candidates, key=lambda candidate: (candidate.degree, -candidate.s))
    return CrossValidationResult(tuple(candidates), observations.positions, folds, observations.weights)


class _FoldScores(NamedTuple):
    """Each held-out row's log-density on the fitted scale, and its decrease if the row is extrapolated."""

    log_densities: Array
    extrapolation_losses: Array


class _CandidateScorer:
    """Scores candidates on fixed folds. Each fold's working coordinates are fitted once for each s."""

    def __init__(self, observations: Observations, folds: Indices) -> None:
        self.candidates: list[CandidateScore] = []
        self._observations = observations
        self._test_masks = [folds == fold for fold in np.unique(folds)]
        self._training_sets: list[Observations] = []
        self._problems: dict[tuple[int, float], LikelihoodProblem] = {}
        with suppress(InputError):  # If a training set is rank-deficient, every score is −∞.
            training_sets = [observations.select_rows(~mask) for mask in self._test_masks]
            for training_set in training_sets:
                validate_full_rank(training_set.values, training_set.columns)
            self._training_sets = training_sets

    def score_candidate(self, degree: int, s: float, progress: ProgressCallback) -> float:
        """Append the candidate to `candidates`, and return its penalised score."""
        observations = self._observations
        row_scores, losses = np.full(observations.row_count, -np.inf), np.zeros(observations.row_count)
        label = f"Trying degree {degree}" + (f" with s = {s:g}" if s else "")
        with suppress(FitFailedError):
            for fold, mask in enumerate(self._test_masks[: len(self._training_sets)]):
                stage = scale_progress(
                    lambda fraction, _: progress(fraction, label), fold / FOLD_COUNT, (fold + 1) / FOLD_COUNT
                )
                row_scores[mask], losses[mask] = self._score_fold(fold, degree, s, stage)
        row_scores += observations.compute_log_jacobians()
        dimension = observations.dimension
        extra_term_count = math.comb(dimension + degree, dimension) - math.comb(dimension + 2, dimension)
        total_penalty = float(observations.weights @ losses) + _COMPLEXITY_PENALTY * extra_term_count**0.5
        score, error = estimate_mean(row_scores, observations.weights)
        penalty = total_penalty / observations.effective_row_count
        self.candidates.append(CandidateScore(degree, s, score, error, row_scores, penalty))
        return self.candidates[-1].penalized_score

    def _score_fold(self, fold: int, degree: int, s: float, progress: ProgressCallback) -> _FoldScores:
        if (fold, s) not in self._problems:
            self._problems[fold, s] = build_problem(self._training_sets[fold], degree, s)
        problem = replace(self._problems[fold, s], degree=degree)
        solution = solve_by_newton(problem, CROSS_VALIDATION_TOLERANCES, progress=progress)
        points = problem.coordinates.whiten(self._observations.values[:, self._test_masks[fold]])
        with np.errstate(all="ignore"):
            # Extrapolation stops at the boundary of the support.
            far_points = points * np.fmin(problem.ray_length_function(points.T), _EXTRAPOLATION_FACTOR)
            energies = compute_energies(solution.coefficients, degree, s, points)
            far_energies = compute_energies(solution.coefficients, degree, s, far_points)
            scores = -energies - solution.log_normalizer - problem.coordinates.log_determinant
            return _FoldScores(
                np.where(np.isfinite(scores), scores, -np.inf),
                np.where(np.isfinite(far_energies), far_energies - energies, np.inf),
            )


def _search_s(
    scorer: _CandidateScorer, degree: int, s_values: list[float], index: int, progress: ProgressCallback
) -> int:
    """Score `s_values[0]`, then hill-climb along `s_values` from `index`. Return the final index."""
    scores: dict[int, float] = {}

    def get_score(index: int) -> float:
        if index not in scores:
            # The number of evaluations is unknown, so each takes a fixed part of the remaining progress.
            remaining = 0.7 if len(s_values) > 1 else 0.0
            stage = scale_progress(progress, 1 - remaining ** len(scores), 1 - remaining ** (len(scores) + 1))
            scores[index] = scorer.score_candidate(degree, s_values[index], stage)
        return scores[index]

    get_score(0)
    for step in (1, -1):
        while 0 <= index + step < len(s_values) and (
            get_score(index + step) > get_score(index) or (step < 0 and get_score(index) == -math.inf)
        ):
            index += step
    return index


def _list_degrees(observations: Observations) -> list[int]:
    """Return 2, and the higher degrees for which there are enough rows."""
    dimension, row_count = observations.dimension, observations.effective_row_count
    return [
        degree
        for degree in range(2, MAX_FIT_DEGREE[dimension] + 1, 2)
        if degree == 2 or _MIN_ROWS_PER_COEFFICIENT * math.comb(dimension + degree, degree) <= row_count
    ]


def _list_s_values(observations: Observations) -> list[float]:
    return [s for s in _S_GRID if s >= _MIN_S_FRACTION * compute_min_s(observations)]
