"""`FittedDensity`: the base class of every kind of model, with the methods for analysts."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.fitting.insight.formulas import DEFAULT_DIGITS, formula_latex, formula_text
from explorer.fitting.insight.rows import (
    DEFAULT_OUTLIER_COUNT,
    OutlierResult,
    compute_mean_log_density,
    least_likely,
)
from explorer.fitting.insight.summary import DEFAULT_PROBABILITIES, DensitySummary, summarize
from explorer.fitting.insight.verdict import GoodnessOfFit, judge
from explorer.fitting.interface import DensityModel
from explorer.fitting.serialization import format_record
from explorer.limits import STORED_NUMBERS


class FittedDensity(DensityModel):
    """A density that `fit` or `load` returned. It is immutable, and so are its arrays.

    Attributes
    ----------
    columns : tuple of str
        The p column names.
    coordinates : WorkingCoordinates
        The map between the data's units and the working coordinates, with the log scales.
    support : Body or None
        The set outside which the density is 0, in the data's units; None for all of ℝᵖ.
    rows : int
        The number of rows that were fitted.
    log_likelihood : float
        The weighted mean log-density of those rows, in the data's units.
    gaussian_log_likelihood : float
        The same for the best Gaussian, with the same log scales and no support.
    mass_error : float
        A 99.9% confidence bound on the distance of the total mass from 1.
    findings : tuple of FitFinding
        Excluded rows, ties and failed candidates, each with a code.
    notes : tuple of str
        The same findings as sentences.
    comparison : CrossValidationResult or None
        The held-out scores, if a hyperparameter was selected. It is not saved.
    """

    def rvs(
        self, size: int = 1, seed: SeedLike = None, *, progress: ProgressCallback = ignore_progress
    ) -> Array:
        """Draw independent points.

        Parameters
        ----------
        size : int, default 1
            The number of draws.
        seed : int, numpy.random.Generator or None, default None
            An integer repeats the draws. With None or a `Generator`, each call gives new ones.
        progress : callable, optional
            Called with the fraction done and a label. Raise from it to cancel.

        Returns
        -------
        ndarray of shape (size, p)
            The draws, in the data's units.
        """
        size = validate_integer("size", size)
        STORED_NUMBERS.check_value(size * self.dimension)
        rng = np.random.default_rng(resolve_seed(seed))
        with np.errstate(all="ignore"):
            return self.coordinates.to_data(self.sample_working_points(size, rng, progress))

    def score(self, x: Any, *, weights: Any = None) -> float:
        """Return the mean log-density of rows. On the fitted rows it equals `log_likelihood`.

        Parameters
        ----------
        x : array_like of shape (N, p), DataFrame, Series or dict
            Rows, matched to `columns` by label. As in `fit`, rows with a missing or infinite value are
            excluded.
        weights : array_like of shape (N,), Series or str, optional
            A weight for each row, or the name of a column of `x`.

        Returns
        -------
        float
            The weighted mean, in the data's units; −∞ if a row is outside the support.
        """
        return compute_mean_log_density(self, x, weights)

    def summarize(
        self, probabilities: ArrayLike = DEFAULT_PROBABILITIES, *, seed: SeedLike = 0
    ) -> DensitySummary:
        """Compute the mode, moments and quantiles of the density.

        Parameters
        ----------
        probabilities : array_like of shape (Q,), default (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
            The probabilities of the quantiles, strictly between 0 and 1.
        seed : int, numpy.random.Generator or None, default 0
            Randomises the integration rule.

        Returns
        -------
        DensitySummary
            The statistics in the data's units, with their integration errors.
        """
        return summarize(self, probabilities, seed)

    def check_fit(
        self,
        data: Any,
        *,
        weights: Any = None,
        seed: SeedLike = 0,
        progress: ProgressCallback = ignore_progress,
    ) -> GoodnessOfFit:
        """Test the data for a second mode and, if the model has light tails, for heavy tails.

        Parameters
        ----------
        data : array_like of shape (N, p), DataFrame, Series or dict
            Rows, matched to `columns` by label.
        weights : array_like of shape (N,), Series or str, optional
            A weight for each row, or the name of a column of `data`.
        seed : int, numpy.random.Generator or None, default 0
            Sets the folds, and the jitter of rounded values.
        progress : callable, optional
            Called with the fraction done and a label. Raise from it to cancel.

        Returns
        -------
        GoodnessOfFit
            The evidence against the model, as findings and as sentences.
        """
        return judge(self, data, weights, seed, progress)

    def find_outliers(
        self, data: Any, *, count: int = DEFAULT_OUTLIER_COUNT, seed: SeedLike = 0
    ) -> OutlierResult:
        """Find the rows at which the density on the fitted scale is lowest.

        Parameters
        ----------
        data : array_like of shape (N, p), DataFrame, Series or dict
            Rows, matched to `columns` by label. Rows with a missing or infinite value are skipped.
        count : int, default 20
            The maximum number of rows to return.
        seed : int, numpy.random.Generator or None, default 0
            Randomises the integration rule.

        Returns
        -------
        OutlierResult
            The rows' positions, log-densities and tail probabilities, least likely first.
        """
        return least_likely(self, data, count, seed)

    def with_columns(self, columns: tuple[str, ...]) -> Self:
        """Rename the columns.

        Parameters
        ----------
        columns : tuple of str
            The p new names, in order.

        Returns
        -------
        FittedDensity
            A copy with the same density.
        """
        if len(columns) != self.dimension:
            raise InputError(f"columns must have {self.dimension} names; got {len(columns)}.")
        return replace(self, columns=tuple(map(str, columns)))

    def to_text(self) -> str:
        """Write the formula of the density as plain text.

        Returns
        -------
        str
            Lines of arithmetic in full precision. The last one defines the density f.
        """
        return formula_text(self)

    def to_latex(self, digits: int = DEFAULT_DIGITS, *, names: bool = True) -> str:
        """Write the formula of the density as LaTeX.

        Parameters
        ----------
        digits : int, default 10
            The number of significant digits.
        names : bool, default True
            Whether to list the column name of each variable.

        Returns
        -------
        str
            An `aligned` environment, which needs amsmath.
        """
        return formula_latex(self, digits, names=names)

    def to_json(self) -> str:
        """Serialise the model.

        Returns
        -------
        str
            The text that `save` writes, with every number in full precision.
        """
        return format_record(self.to_record())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as versioned JSON, which `explorer.load` reads.

        Parameters
        ----------
        path : str or path-like
            The file to create or overwrite.
        """
        text = self.to_json()
        try:
            Path(path).write_text(text, encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}. Choose another path.") from None
