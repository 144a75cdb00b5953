"""Score the evidence that a row is a sum of other rows, and not equal to it by chance.

A score is −log of the probability of the coincidence in ordinary data, adjusted by prior log-odds.
"""

import math
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer.tables.precision import compute_grid_step, compute_rounding_units

MAX_ROUNDING_ERROR = 0.05
"""Relative. A larger difference from a sum is never attributed to rounding."""

# All empirical.
_SAMPLE_SIZE = 500
_FLOAT_TOLERANCE = 1e-6  # Relative; allows for sums in single precision.
_LABELED_TOLERANCE = 1e-3  # Relative; allows for a labelled total that includes suppressed cells.
_MISMATCH_ODDS = 30  # Against a total that has a column which is neither summed nor averaged.
_MIN_OUTLIER_RATIO = 2  # In a doubling sequence, each value is about the sum of the earlier ones.
_MIN_INLIER_SCORE = math.log(1e5)  # For a match in one column by a value that is no outlier.


@dataclass(frozen=True)
class SumScorer:
    """A model of each column's ordinary values. Every attribute has shape (column,)."""

    medians: Array
    spreads: Array
    rounding_units: Array
    grid_steps: Array
    is_independent: Mask
    """False for a multiple of an earlier column, which repeats that column's coincidences."""

    @classmethod
    def from_values(cls, values: Array) -> SumScorer:
        """Estimate the model from `values`, of shape (row, column), in which 0 stands for a missing cell."""
        sample = values[:: len(values) // _SAMPLE_SIZE + 1]
        statistics = np.ones((4, values.shape[1]))
        for index, column in enumerate(sample.T):
            if len(nonzero := column[column != 0]):
                lower, median, upper = np.quantile(nonzero, [0.25, 0.5, 0.75])
                unit = np.median(compute_rounding_units(nonzero))
                step = max(compute_grid_step(nonzero), unit)
                statistics[:, index] = median, max(2 * (upper - lower), step), unit, step
        directions = np.nan_to_num(np.abs(sample) / np.abs(sample).max(axis=0)).round(6)
        is_independent = np.zeros(values.shape[1], dtype=bool)
        is_independent[np.unique(directions, axis=1, return_index=True)[1]] = True
        medians, spreads, rounding_units, grid_steps = statistics
        return cls(medians, spreads, rounding_units, grid_steps, is_independent)

    def score_cells(self, rows: Array, sums: Array, summand_counts: Array, is_labeled: Mask) -> Array:
        """Return the score of each cell of `rows` against `sums`, or NaN where they differ or are zero."""
        errors, magnitudes = np.abs(rows - sums), np.abs(rows)
        counts = summand_counts[:, None]
        # The rounding errors of the summands are uniform, and 1.2 √count is four standard deviations.
        rounding = self.rounding_units * np.minimum(counts / 2, 1.2 * np.sqrt(counts))
        tolerances = np.clip(
            rounding + compute_rounding_units(rows) / 2,
            np.where(is_labeled[:, None], _LABELED_TOLERANCE, _FLOAT_TOLERANCE) * magnitudes,
            MAX_ROUNDING_ERROR * magnitudes,
        )
        # The density is flat within the column's spread and has Cauchy tails.
        distances = np.maximum(np.abs(rows - self.medians), self.spreads)
        probabilities = (self.grid_steps + 2 * errors) / distances * (self.spreads / distances) / 2
        scores = -np.log(np.clip(probabilities, np.finfo(float).tiny, 1)) * self.is_independent
        return np.where((errors <= tolerances) & (rows != 0), scores, np.nan)

    def score_row(self, row: Array, summands: Array, is_labeled: bool) -> float:
        """Return the score of `row` as the sum of `summands`, or −inf if no column matches."""
        sums, count = summands.sum(axis=0), len(summands)
        scores = self.score_cells(row[None], sums[None], np.array([count]), np.array([is_labeled]))[0]
        is_match = ~np.isnan(scores)
        if not is_match.any():
            return -math.inf
        # A repeated value, or a multiple of a constant, is common in ordinary data.
        is_nonzero = summands != 0
        lowest = summands.min(axis=0, where=is_nonzero, initial=np.inf)
        highest = summands.max(axis=0, where=is_nonzero, initial=-np.inf)
        is_informative = is_match & (lowest < highest)
        score = float(scores[is_informative].sum())
        if not is_labeled and is_informative.sum() == 1:
            is_outlier = np.abs(row) > _MIN_OUTLIER_RATIO * np.maximum(highest, -lowest) + self.grid_steps
            is_exact = np.abs(row - sums) <= np.minimum(_FLOAT_TOLERANCE * np.abs(row), self.grid_steps / 2)
            if not (is_outlier | (is_exact & (scores > _MIN_INLIER_SCORE)))[is_informative].any():
                score = 0.0
        means = sums / np.maximum(is_nonzero.sum(axis=0), 1)
        is_mean = np.abs(row - means) <= np.minimum(self.rounding_units, MAX_ROUNDING_ERROR * np.abs(row))
        mismatch_count = int((~is_match & ~is_mean & (row != 0)).sum())
        return score - math.log(_MISMATCH_ODDS * mismatch_count) if mismatch_count else score
