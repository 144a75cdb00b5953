"""A test for multimodality: the search for an antimode in one-dimensional projections of the data.

Every projection of an s-concave fit is unimodal, so a significant antimode in one is evidence against it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.fitting.coordinates import fit_coordinates
from explorer.fitting.insight.fitted_scale import invert_log_scale
from explorer.fitting.insight.importance_sampling import compute_weighted_quantiles
from explorer.fitting.observations import Observations

# All these values are empirical. They keep false positives rare on unimodal samples.
_BIN_COUNT = 64
_WINDOW_SIZES = (3, 5, 8, 12, 16)
"""In bins."""
_RANGE_PROBABILITIES = (0.01, 0.06, 0.94, 0.99)
"""The outer pair sets the histogram's range, and the inner pair limits it if there are outliers."""
_RANGE_MARGIN = 0.1
_MIN_RELATIVE_MARGIN = 1e-13
"""Narrower bins would be lost to rounding."""
_MIN_MODE_MASS = 0.04
"""The fraction of the weight in the window of the lower mode."""
_MAX_MASS_RATIO = 0.7
"""The mass of the antimode's window over that of the lower mode's."""
_MIN_DEPTH_Z_SCORE, _MIN_CONCAVITY_Z_SCORE = 2.7, 4.1
"""The antimode's depth in standard errors: below the lower mode, and below the log-linear interpolant."""
_DEEP_MASS_RATIO, _MIN_DEEP_CONCAVITY_Z_SCORE = 0.25, 3.4
"""Noise rarely gives so small a mass ratio, so a lower z-score is enough."""


@dataclass(frozen=True)
class Antimode:
    """A significant minimum of the data's density between two modes.

    Attributes
    ----------
    column : int or None
        The index of the column that shows it, or None if only a linear combination of columns does.
    location : float or None
        Its value in that column, in the data's units.
    """

    column: int | None
    location: float | None


class _AntimodeCandidate(NamedTuple):
    """The depth in standard errors, which is 0 if there is no antimode, and the location."""

    z_score: float = 0.0
    location: float = 0.0


def find_antimode(observations: Observations, seed: SeedLike = 0) -> Antimode | None:
    """Search along each column, and then along the directions of extreme kurtosis and skewness."""
    weights, log_scale = observations.weights, observations.log_scale
    values = _jitter_values(observations.values, np.random.default_rng(resolve_seed(seed)))
    candidates = [_find_deepest_antimode(column, weights) for column in values]
    column = int(np.argmax([candidate.z_score for candidate in candidates]))
    if candidates[column].z_score > 0:
        return Antimode(
            column, float(invert_log_scale(np.array(candidates[column].location), log_scale[column]))
        )
    if observations.dimension == 1:
        return None
    whitened = fit_coordinates(values, weights, 0, log_scale).whiten(values)
    weighted = whitened * weights * np.square(whitened).sum(axis=0)
    directions = [*np.linalg.eigh(weighted @ whitened.T)[1].T, weighted.sum(axis=1)]
    if any(_find_deepest_antimode(direction @ whitened, weights).z_score > 0 for direction in directions):
        return Antimode(None, None)
    return None


def _jitter_values(columns: Array, rng: np.random.Generator) -> Array:
    """Spread rounded values over their rounding interval, so that the gaps between them are not antimodes."""
    jittered = np.empty_like(columns)
    for index, column in enumerate(columns):
        distinct, inverse = np.unique(column, return_inverse=True)
        gaps = np.pad(np.diff(distinct), 1, mode="edge")
        # A log scale makes the gaps uneven. Twice the opposite gap is the limit, to preserve real antimodes.
        below, above = np.minimum(gaps[:-1], 2 * gaps[1:]), np.minimum(gaps[1:], 2 * gaps[:-1])
        jittered[index] = column + rng.uniform(-below[inverse], above[inverse]) / 2
    return jittered


def _find_deepest_antimode(values: Array, weights: Array) -> _AntimodeCandidate:
    """Scan a histogram of `values` with sliding windows of several sizes."""
    start, inner_start, inner_stop, stop = compute_weighted_quantiles(
        values, weights, np.array(_RANGE_PROBABILITIES)
    )
    max_extension = (inner_stop - inner_start) / 2
    start, stop = max(start, inner_start - max_extension), min(stop, inner_stop + max_extension)
    margin, best = _RANGE_MARGIN * (stop - start), _AntimodeCandidate()
    if not margin > _MIN_RELATIVE_MARGIN * abs(stop):
        return best
    edges = np.linspace(start - margin, stop + margin, _BIN_COUNT + 1)
    bins = np.searchsorted(edges, values)
    bin_sums = [np.bincount(bins, terms, _BIN_COUNT + 2)[1:-1] for terms in (weights, weights**2)]
    mean_row_weight = np.square(weights).sum()
    for window in _WINDOW_SIZES:
        masses, variances = (np.convolve(sums, np.ones(window), "valid") for sums in bin_sums)
        for middle in range(window, len(masses) - window):
            left = int(np.argmax(masses[: middle - window + 1]))
            right = middle + window + int(np.argmax(masses[middle + window :]))
            lower = min(left, right, key=masses.__getitem__)
            if masses[lower] < _MIN_MODE_MASS or masses[middle] > _MAX_MASS_RATIO * masses[lower]:
                continue
            depth_z_score = (masses[lower] - masses[middle]) / np.sqrt(variances[lower] + variances[middle])
            modes, exponents = [left, right], np.array([right - middle, middle - left]) / (right - left)
            interpolant = np.prod(masses[modes] ** exponents)
            interpolant_variance = interpolant**2 * np.sum(
                exponents**2 * variances[modes] / masses[modes] ** 2
            )
            middle_variance = max(variances[middle], interpolant * mean_row_weight)
            concavity_z_score = (interpolant - masses[middle]) / np.sqrt(
                interpolant_variance + middle_variance
            )
            is_deep = masses[middle] < _DEEP_MASS_RATIO * masses[lower]
            threshold = _MIN_DEEP_CONCAVITY_Z_SCORE if is_deep else _MIN_CONCAVITY_Z_SCORE
            if depth_z_score > max(_MIN_DEPTH_Z_SCORE, best.z_score) and concavity_z_score > threshold:
                best = _AntimodeCandidate(
                    float(depth_z_score), float(edges[middle] + edges[middle + window]) / 2
                )
    return best
