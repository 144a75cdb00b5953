"""A lower bound on the total-variation distance, from a test set chosen and scored on separate samples."""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.mixing.cuts import Spheres
from explorer.mixing.simulation.confidence import compute_clopper_pearson_lower, compute_clopper_pearson_upper

_TRAINING_FRACTION = 0.25  # of each sample; the held-out part is larger because it sets the margin
_THRESHOLD_COUNT = 64  # quantiles of each sample tried as thresholds, spaced about as widely as the margin


class _TestFeatures(NamedTuple):
    linear: Array
    """Whitened coordinates, shape (point_count, dimension)."""
    quadratic: Array
    """Their squares."""
    fixed_scores: Array
    """Distances from the start and from the centre, and the log-density, shape (3, point_count)."""


class _CdfDifference(NamedTuple):
    value: float
    threshold: float


class HeldOutTest:
    """A two-sample test between walkers and draws of the target: d_tv ≥ σ(A) − π(A) for any set A.

    The candidates for A are half-spaces, quadrics, balls about the start and the centre, and level sets of
    the density.
    """

    def __init__(self, target: Target, reference: Array, starts: Array) -> None:
        self._target = target
        training = reference[: _get_training_count(reference)]
        covariance = np.atleast_2d(np.cov(training.T))
        covariance += np.diag(np.diag(covariance)) * (len(covariance) / len(training) + 1e-9)
        self._mean, self._whitening = training.mean(axis=0), np.linalg.inv(np.linalg.cholesky(covariance)).T
        self._spheres = Spheres(starts[: _get_training_count(starts)].mean(axis=0)), Spheres(target.center)
        self._reference = self._compute_features(reference)
        squares = self._reference.quadratic[: len(training)]
        self._square_mean, self._square_variance = squares.mean(axis=0), squares.var(axis=0)

    def compute_lower_bound(self, points: Array, error_rate: float) -> float:
        """Bound the distance from the law of `points` to the target, at confidence 1 − `error_rate`."""
        features = self._compute_features(points)
        walker_split, target_split = _get_training_count(points), _get_training_count(self._reference.linear)
        # These weights project the likelihood ratio on each feature, in L²(π).
        linear_weights = features.linear[:walker_split].mean(axis=0)
        square_mean = features.quadratic[:walker_split].mean(axis=0)
        quadratic_weights = (square_mean - self._square_mean) / self._square_variance
        walker_scores, target_scores = (
            np.vstack(
                [linear @ linear_weights, linear @ linear_weights + quadratic @ quadratic_weights, fixed]
            )
            for linear, quadratic, fixed in (features, self._reference)
        )
        differences = [
            _find_max_cdf_difference(walker_row[:walker_split], target_row[:target_split])
            for walker_row, target_row in zip(walker_scores, target_scores, strict=True)
        ]
        best_index = max(range(len(differences)), key=lambda index: abs(differences[index].value))
        difference, threshold = differences[best_index]
        is_walker_in_set = (walker_scores[best_index, walker_split:] <= threshold) == (difference > 0)
        is_draw_in_set = (target_scores[best_index, target_split:] <= threshold) == (difference > 0)
        walker_lower = compute_clopper_pearson_lower(
            is_walker_in_set.sum(), len(is_walker_in_set), error_rate / 2
        )
        target_upper = compute_clopper_pearson_upper(
            is_draw_in_set.sum(), len(is_draw_in_set), error_rate / 2
        )
        return max(float(walker_lower - target_upper), 0.0)

    def _compute_features(self, points: Array) -> _TestFeatures:
        whitened = (points - self._mean) @ self._whitening
        distances = [spheres.compute_levels(points) for spheres in self._spheres]
        return _TestFeatures(whitened, whitened**2, np.array([*distances, self._target.log_density(points)]))


def _get_training_count(points: Array) -> int:
    return int(_TRAINING_FRACTION * len(points))


def _find_max_cdf_difference(first: Array, second: Array) -> _CdfDifference:
    """Return the signed Kolmogorov–Smirnov statistic of two samples, over a subset of the thresholds."""
    first, second = np.sort(first), np.sort(second)
    quantiles = [sample[:: -max(len(sample) // _THRESHOLD_COUNT, 1)] for sample in (first, second)]
    thresholds = np.sort(np.concatenate(quantiles))
    thresholds = (thresholds[1:] + thresholds[:-1]) / 2
    differences = np.searchsorted(first, thresholds, "right") / len(first)
    differences -= np.searchsorted(second, thresholds, "right") / len(second)
    index = np.argmax(np.abs(differences))
    return _CdfDifference(float(differences[index]), float(thresholds[index]))
