"""Fast estimates of integrated autocorrelation times, for tuning. Reported ones come from `diagnostics`."""

import numpy as np

from explorer._util.arrays import Array

_TRUNCATION_CORRELATION = 0.05
"""Autocorrelations are summed up to the first lag at or below this. Empirical: a pilot run's noise level."""
_SCALE_QUANTILE = 0.68
"""This quantile of |x − median| is a Gaussian's standard deviation, and is finite under heavy tails."""
_MAX_STANDARD_SCORE = 3.0
"""Coordinates are clipped to this, so that a few tail draws do not dominate the autocovariance."""
# Empirical. The maximum of many noisy estimates is biased upwards, so this quantile replaces it, unless the
# maximum exceeds the quantile by more than this factor.
_TIME_QUANTILE, _MAX_NOISE_FACTOR = 0.8, 1.6


def estimate_max_autocorrelation_time(draws: Array) -> float:
    """Return the longest autocorrelation time, in draws, of a coordinate or of the distance from the median.

    `draws` has shape (chain, draw, coordinate).
    """
    scores = draws - np.median(draws, axis=(0, 1))
    scores /= np.quantile(np.abs(scores), _SCALE_QUANTILE, axis=(0, 1)).clip(min=1e-290)
    log_distances = np.log1p((scores**2).sum(axis=2, keepdims=True))
    clipped_scores = scores.clip(-_MAX_STANDARD_SCORE, _MAX_STANDARD_SCORE)
    times = estimate_autocorrelation_times(np.concatenate([clipped_scores, log_distances], axis=2))
    coordinate_times, distance_time = times[:-1], times[-1]
    typical_time = np.quantile(coordinate_times, _TIME_QUANTILE)
    return float(max(typical_time, coordinate_times.max() / _MAX_NOISE_FACTOR, distance_time))


def estimate_autocorrelation_times(series: Array) -> Array:
    """Return the integrated autocorrelation time of each column of (chain, draw, column) `series`."""
    draw_count = series.shape[1]
    spectrum = np.fft.rfft(series - series.mean(axis=(0, 1)), 2 * draw_count, axis=1)
    covariances = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=0), axis=0)[:draw_count]
    variances = covariances[0]
    correlations = np.divide(covariances, variances, out=np.ones_like(covariances), where=variances > 0)[1:]
    is_in_window = np.cumprod(correlations > _TRUNCATION_CORRELATION, axis=0)
    return np.asarray(1 + 2 * (correlations * is_in_window).sum(axis=0))
