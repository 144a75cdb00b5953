"""Bootstrap confidence bands for the density of one column."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.fitting.coordinates import apply_log_scale
from explorer.fitting.insight.curves import marginals
from explorer.fitting.insight.fitted_scale import compute_log_density
from explorer.fitting.interface import DensityModel, validate_model_observations
from explorer.limits import BOOTSTRAP_FITS

_MIN_FIT_COUNT = 20
"""Fewer replicates cannot estimate a 95% interval."""
_MIN_SUCCESS_FRACTION = 0.9
"""Failed refits are not a random subset, so too many of them would bias the band. Empirical."""


@dataclass(frozen=True, eq=False)
class BootstrapBand:
    """A pointwise 95% percentile interval of the density, on the scale of `marginals`.

    Attributes
    ----------
    x : ndarray of shape (M,)
        The grid, in the data's units.
    lower, upper : ndarray of shape (M,)
        The 2.5% and 97.5% quantiles of the refitted densities.
    fit_count : int
        The number of refits that succeeded.
    """

    x: Array
    lower: Array
    upper: Array
    fit_count: int


def bootstrap_band(
    model: DensityModel,
    data: Any,
    weights: Any = None,
    fits: int = 200,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> BootstrapBand:
    """Refit a model of one column to resampled rows, with fixed hyperparameters.

    Parameters
    ----------
    model : FittedDensity
        A model of one column.
    data : array_like of shape (N,) or (N, 1), DataFrame, Series or dict
        The rows to resample, matched to the model's column by label.
    weights : array_like of shape (N,), Series or str, optional
        A weight for each row, or the name of a column of `data`.
    fits : int, default 200
        The number of resamples, at least 20.
    seed : int, numpy.random.Generator or None, default 0
        Sets the resamples.
    progress : callable, optional
        Called with the fraction done and a label. Raise from it to cancel.

    Returns
    -------
    BootstrapBand
        The pointwise 95% band.

    Examples
    --------
    >>> from explorer import fit
    >>> rows = np.random.default_rng(0).normal(size=100)
    >>> bootstrap_band(fit(rows, degree=2), rows, fits=20).fit_count
    20
    """
    if model.dimension != 1:
        raise InputError(
            f"A bootstrap band needs a model of one column; got {model.dimension}. Fit one alone."
        )
    BOOTSTRAP_FITS.check_value(validate_integer("fits", fits, min_value=_MIN_FIT_COUNT))
    rng = np.random.default_rng(resolve_seed(seed))
    observations = validate_model_observations(model, data, weights)
    row_count = observations.row_count
    x = marginals(model, seed)[0].x
    grid = apply_log_scale(x[:, None], observations.log_scale)
    curves = []
    for index in range(fits):
        progress(index / fits, f"Refitting to resampled rows: {index} of {fits}")
        multiplicities = np.bincount(rng.integers(row_count, size=row_count), minlength=row_count)
        with suppress(InputError):  # A resample of very few rows may be constant.
            resample = observations.reweight_rows(multiplicities * observations.weights)
            curves.append(
                np.exp(compute_log_density(model.refit_observations(resample, ignore_progress), grid))
            )
    if len(curves) < _MIN_SUCCESS_FRACTION * fits:
        raise InputError(
            f"Only {len(curves)} of {fits} resamples could be fitted, which would bias the band. "
            "Use a lower degree, or more rows."
        )
    lower, upper = np.quantile(curves, [0.025, 0.975], axis=0)
    return BootstrapBand(x, lower, upper, len(curves))
