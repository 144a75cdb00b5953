"""Theorem 5.3 as an experiment: the likelihood of each polynomial degree, against that of the tent."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.fitting.descent.course import build_padded_box
from explorer.fitting.estimation import fit
from explorer.fitting.observations import validate_observations
from explorer.fitting.single.likelihood import FitFailedError
from explorer.fitting.single.model import SingleDensity
from explorer.fitting.tent.estimator import TentDensity, log_concave_mle
from explorer.limits import MAX_FIT_DEGREE, TENT_ROWS

_MAX_UNIVARIATE_ROWS = 100_000
"""Longer columns are subsampled, which bounds the running time."""
_TENT_PROGRESS_FRACTION = 0.7
"""The tent's approximate fraction of the running time."""


@dataclass(frozen=True, eq=False)
class DegreeSweep:
    """The tent and the polynomial fits of the same rows.

    Attributes
    ----------
    tent : TentDensity
        The log-concave maximum-likelihood estimate.
    models : dict of int to SingleDensity
        The fit of each degree. Degrees whose fit failed are omitted.
    total_row_count : int
        The number of complete rows before subsampling.
    """

    tent: TentDensity
    models: dict[int, SingleDensity]
    total_row_count: int


def climb(data: Any, seed: SeedLike = 0, *, progress: ProgressCallback = ignore_progress) -> DegreeSweep:
    """Fit the tent and every allowed degree, on the same support as `set_course`.

    Parameters
    ----------
    data : array_like or DataFrame of shape (row_count,), (row_count, 1) or (row_count, 2)
        The observations. They are subsampled to 100,000 rows in one column, or 600 in two.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the subsample.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    DegreeSweep
        The `tent`, and the `models` by degree.

    Examples
    --------
    >>> sweep = climb(np.random.default_rng(0).exponential(size=100))
    >>> sweep.models[2].log_likelihood < sweep.models[8].log_likelihood < sweep.tent.log_likelihood
    True
    """
    seed = resolve_seed(seed)
    rows = all_rows = validate_observations(data).values.T
    dimension = rows.shape[1]
    max_rows = TENT_ROWS.max_value if dimension == 2 else _MAX_UNIVARIATE_ROWS
    if len(rows) > max_rows:
        rows = np.random.default_rng(seed).choice(rows, max_rows, replace=False)
    tent = log_concave_mle(rows, progress=scale_progress(progress, 0, _TENT_PROGRESS_FRACTION))
    support, fit_progress = build_padded_box(rows), scale_progress(progress, _TENT_PROGRESS_FRACTION, 1)
    models, max_degree = {}, MAX_FIT_DEGREE[dimension]
    for degree in range(2, max_degree + 1, 2):
        fit_progress((degree - 2) / max_degree, f"Fitting degree {degree}")
        with suppress(FitFailedError):
            models[degree] = fit(rows, degree, support=support)
    return DegreeSweep(tent, models, len(all_rows))
