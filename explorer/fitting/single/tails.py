"""Cross-validation of heavy-tailed single densities against light-tailed ones."""

import numpy as np

from explorer._util.progress import ProgressCallback, scale_progress
from explorer.fitting.observations import Observations
from explorer.fitting.selection import CandidateScore, CrossValidationResult, HeavyTailEvidence
from explorer.fitting.single.search import search_hyperparameters

_MIN_TOTAL_GAIN, _MIN_MEAN_GAIN = 10.0, 0.01
"""Heavy tails must make the held-out rows e¹⁰ times as likely in total, and 1% on average. Empirical."""
_MAX_FULL_SEARCH_DIMENSION = 3
"""With more columns a quartic is slow to cross-validate, so Student's t represents all heavy tails."""


def search_heavy_tails(
    observations: Observations, fitted_degree: int, seed: int, progress: ProgressCallback
) -> HeavyTailEvidence | None:
    """Return the best heavy-tailed candidate, if it clearly outscores every light-tailed one."""

    def search(degree: int | None, s: float | None, start: float, stop: float) -> CrossValidationResult:
        stage = scale_progress(lambda fraction, _: progress(fraction, "Checking the tails"), start, stop)
        return search_hyperparameters(observations, degree, s, seed, stage)

    is_full_search = observations.dimension <= _MAX_FULL_SEARCH_DIMENSION
    elliptical = search(2, None, 0, 0.2)
    candidates = list(elliptical.candidates)
    if is_full_search and fitted_degree > 2:
        candidates += search(4, None, 0.2, 0.6).candidates
    if _select_heavy_candidate(elliptical, candidates) is None:
        return None
    # Skewness, which a higher degree would fit, must not be reported as heavy tails.
    candidates += search(None if is_full_search else fitted_degree, 0.0, 0.6, 1).candidates
    return _select_heavy_candidate(elliptical, candidates)


def _select_heavy_candidate(
    result: CrossValidationResult, candidates: list[CandidateScore]
) -> HeavyTailEvidence | None:
    """All `candidates` were scored on the folds of `result`."""
    light_candidates = [candidate for candidate in candidates if candidate.s == 0]
    best_light = max(light_candidates, key=lambda candidate: candidate.score)
    best = max(candidates, key=lambda candidate: candidate.score)
    gain, error = result.compute_difference(best.row_scores, best_light.row_scores)
    min_gain = max(_MIN_MEAN_GAIN, _MIN_TOTAL_GAIN * float(np.square(result.weights).sum()))
    return HeavyTailEvidence(best.degree, best.s, gain, error) if gain > min_gain else None
