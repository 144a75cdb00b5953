"""Cross-validation folds and results. The search over candidates belongs to each kind of model."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.values import Immutable
from explorer.fitting.observations import Observations

FOLD_COUNT = 5
MAX_CROSS_VALIDATION_ROWS = 20_000
"""Larger data are cross-validated on a random sample of this many rows, which bounds the cost."""


class MeanEstimate(NamedTuple):
    """A weighted mean over rows, and its standard error."""

    value: float
    error: float


class FoldAssignment(NamedTuple):
    """The rows to cross-validate on, and the index of the fold that holds out each one."""

    observations: Observations
    folds: Indices


@dataclass(frozen=True, eq=False)
class CandidateScore(Immutable):
    """The held-out log-likelihood of one degree and s.

    Attributes
    ----------
    degree : int
        The degree of the potential.
    s : float
        The tail parameter.
    score : float
        The weighted mean of `row_scores`; −∞ if the fit failed in some fold.
    error : float
        The standard error of `score`.
    row_scores : ndarray of shape (N,)
        Each row's log-density, in the data's units, under the fit that held it out.
    penalty : float
        The penalty per row for extrapolation and for the number of coefficients.
    """

    degree: int
    s: float
    score: float
    error: float
    row_scores: Array
    penalty: float

    @property
    def penalized_score(self) -> float:
        """`score` minus `penalty`, by which candidates are ranked."""
        return self.score - self.penalty


@dataclass(frozen=True, eq=False)
class CrossValidationResult(Immutable):
    """The held-out scores of the candidates that were evaluated.

    Attributes
    ----------
    candidates : tuple of CandidateScore
        Sorted by increasing degree, then by decreasing s.
    positions : ndarray of shape (N,)
        The positions in the input of the rows that were scored.
    folds : ndarray of shape (N,)
        The index of the fold that held out each row.
    weights : ndarray of shape (N,)
        The rows' weights, which sum to 1.
    """

    candidates: tuple[CandidateScore, ...]
    positions: Indices
    folds: Indices
    weights: Array

    @property
    def ranking(self) -> list[CandidateScore]:
        """The candidates, best first. The simplest one has a bonus, so noise does not displace it."""
        effective_row_count = 1 / float(np.square(self.weights).sum())
        # One nat more than the BIC penalty for one parameter.
        bonus = (1 + math.log(effective_row_count) / 2) / effective_row_count
        simplest = self.candidates[0]
        return sorted(
            self.candidates,
            key=lambda candidate: -candidate.penalized_score - bonus * (candidate is simplest),
        )

    @property
    def best(self) -> CandidateScore:
        """The first candidate of `ranking`."""
        return self.ranking[0]

    def compute_difference(self, row_scores: Array, other_row_scores: Array) -> MeanEstimate:
        """Return the weighted mean of paired differences in score.

        Parameters
        ----------
        row_scores, other_row_scores : ndarray of shape (N,)
            The `row_scores` of two candidates.

        Returns
        -------
        MeanEstimate
            The mean of `row_scores` − `other_row_scores`, and its standard error.
        """
        return estimate_mean_difference(row_scores, other_row_scores, self.weights)


@dataclass(frozen=True)
class HeavyTailEvidence:
    """A heavy-tailed candidate whose held-out likelihood is clearly above every light-tailed one's.

    Attributes
    ----------
    degree : int
        The candidate's degree.
    s : float
        The candidate's tail parameter.
    gain : float
        Its mean gain in held-out log-density over the best light-tailed candidate.
    error : float
        The standard error of `gain`.
    """

    degree: int
    s: float
    gain: float
    error: float


def assign_folds(observations: Observations, seed: int) -> FoldAssignment:
    """Split the rows into folds. The result depends only on the weights and `seed`."""
    rng = np.random.default_rng(seed)
    if observations.row_count > MAX_CROSS_VALIDATION_ROWS:
        observations = _sample_by_priority(observations, MAX_CROSS_VALIDATION_ROWS, rng)
    return FoldAssignment(observations, rng.permutation(observations.row_count) % FOLD_COUNT)


def estimate_mean(values: Array, weights: Array) -> MeanEstimate:
    """Return the mean of `values` under `weights` that sum to 1. A non-finite mean has an infinite error."""
    with np.errstate(all="ignore"):
        mean = float(np.sum(weights * values))
        variance = np.square(weights * (values - mean)).sum() / (1 - np.square(weights).sum())
    return MeanEstimate(mean, float(np.sqrt(variance)) if math.isfinite(mean) else math.inf)


def estimate_mean_difference(values: Array, other_values: Array, weights: Array) -> MeanEstimate:
    """Return the weighted mean of `values` − `other_values`, either of which may be infinite."""
    with np.errstate(invalid="ignore"):
        return estimate_mean(values - other_values, weights)


def _sample_by_priority(observations: Observations, row_count: int, rng: np.random.Generator) -> Observations:
    """Priority sampling: rows of large weight are kept, and the others reweighted for unbiased sums."""
    priorities = observations.weights / (1 - rng.random(observations.row_count))
    order = np.argpartition(priorities, -row_count - 1)
    rows, threshold = np.sort(order[-row_count:]), priorities[order[-row_count - 1]]
    weights = np.maximum(observations.weights[rows], threshold)
    return replace(observations.select_rows(rows), weights=weights / weights.sum())
