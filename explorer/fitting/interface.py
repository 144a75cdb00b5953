"""The members that every kind of model implements, and the only ones that the analyses use.

A kind subclasses `model.FittedDensity`, which adds the analyses as methods. That is a separate class, so
that `insight/` can import this one without a cycle.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer._util.values import Immutable
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.fitting.alignment import convert_to_floats, select_columns
from explorer.fitting.conversion import NumericTable, select_table
from explorer.fitting.coordinates import WorkingCoordinates
from explorer.fitting.findings import FitFinding, format_finding
from explorer.fitting.notation import FormulaNotation, WorkingFormula
from explorer.fitting.observations import Observations, build_observations
from explorer.fitting.selection import CrossValidationResult, HeavyTailEvidence
from explorer.geometry.body import Body
from explorer.sos.gram import GramCertificate


class Hyperparameters(NamedTuple):
    """The `degree` of one component's potential, and its tail parameter `s`."""

    degree: int
    s: float


@dataclass(frozen=True, eq=False, kw_only=True)
class DensityModel(Immutable, ABC):
    """A normalised density in working coordinates, with the map to the data's units.

    `FittedDensity` documents the fields.
    """

    columns: tuple[str, ...]
    coordinates: WorkingCoordinates = field(repr=False)
    support: Body | None
    rows: int
    log_likelihood: float
    gaussian_log_likelihood: float
    mass_error: float = field(repr=False)
    findings: tuple[FitFinding, ...] = field(repr=False)
    notes: tuple[str, ...] = field(init=False)
    comparison: CrossValidationResult | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        vars(self)["notes"] = tuple(map(format_finding, self.findings))
        super().__post_init__()

    @property
    def dimension(self) -> int:
        """The number of columns, p."""
        return len(self.columns)

    @property
    def has_heavy_tails(self) -> bool:
        """Whether some component has s < 0."""
        return any(component.s < 0 for component in self.hyperparameters)

    # Properties that only some kinds have. The defaults claim nothing.

    @property
    def is_unimodal(self) -> bool:
        """Whether the superlevel sets are convex on the fitted scale. Regions are traced only if they are."""
        return False

    @property
    def target(self) -> Target | None:
        """The unnormalised density in working coordinates, or None if walks cannot run on this kind."""
        return None

    # Members that every kind implements.

    @property
    @abstractmethod
    def hyperparameters(self) -> tuple[Hyperparameters, ...]:
        """The degree and s of each component."""

    @property
    @abstractmethod
    def certificates(self) -> tuple[GramCertificate, ...]:
        """The checked proof of sos-convexity of each component's potential."""

    @property
    @abstractmethod
    def term_count(self) -> int:
        """The number of monomials in the formula, over all components."""

    @property
    @abstractmethod
    def tail_exponent(self) -> float:
        """The k for which the density decays like |w|^−k; infinite for light tails."""

    @property
    @abstractmethod
    def degrees_of_freedom(self) -> float:
        """The degrees of freedom, possibly infinite, of a Student-t density with tails at least as heavy."""

    @abstractmethod
    def compute_working_log_density(self, points: Array) -> Array:
        """Evaluate the normalised log-density in working coordinates, without testing the support.

        Parameters
        ----------
        points : ndarray of shape (p, N)
            Working points, which may be infinite or NaN.

        Returns
        -------
        ndarray of shape (N,)
            A new array of log-densities.
        """

    @abstractmethod
    def sample_working_points(self, size: int, rng: np.random.Generator, progress: ProgressCallback) -> Array:
        """Draw independent points inside the support, in working coordinates.

        Parameters
        ----------
        size : int
            The number of draws.
        rng : numpy.random.Generator
            The source of randomness.
        progress : callable
            Called with the fraction done and a label.

        Returns
        -------
        ndarray of shape (size, p)
            The draws.
        """

    @abstractmethod
    def refit_observations(self, observations: Observations, progress: ProgressCallback) -> Self:
        """Fit the same hyperparameters to other rows, with this model as a warm start.

        Parameters
        ----------
        observations : Observations
            Rows with this model's columns, log scales and support.
        progress : callable
            Called with the fraction done and a label.

        Returns
        -------
        FittedDensity
            A model of the same kind.
        """

    @abstractmethod
    def cross_validate(
        self, observations: Observations, seed: int, progress: ProgressCallback
    ) -> CrossValidationResult:
        """Score this model's hyperparameters on held-out rows.

        Parameters
        ----------
        observations : Observations
            Rows with this model's columns, log scales and support.
        seed : int
            Sets the folds, through `selection.assign_folds`.
        progress : callable
            Called with the fraction done and a label.

        Returns
        -------
        CrossValidationResult
            A result with one candidate.
        """

    @abstractmethod
    def compare_heavy_tails(
        self, observations: Observations, seed: int, progress: ProgressCallback
    ) -> HeavyTailEvidence | None:
        """Cross-validate heavy-tailed models of this kind against light-tailed ones.

        Parameters
        ----------
        observations : Observations
            Rows with this model's columns, log scales and support.
        seed : int
            Sets the folds.
        progress : callable
            Called with the fraction done and a label.

        Returns
        -------
        HeavyTailEvidence or None
            The best heavy-tailed candidate, if it is clearly better.
        """

    @abstractmethod
    def build_formula(self, notation: FormulaNotation) -> WorkingFormula:
        """Write the density in working coordinates.

        Parameters
        ----------
        notation : FormulaNotation
            Plain text or LaTeX.

        Returns
        -------
        WorkingFormula
            The formula without the change of coordinates and the support.
        """

    @abstractmethod
    def to_record(self) -> dict[str, Any]:
        """Return the content of the model file.

        Returns
        -------
        dict
            JSON values by key, in the file's order.
        """

    # Evaluation in the data's units, for every kind.

    def logpdf(self, x: Any) -> Array:
        """Evaluate the log-density, in the data's units.

        Parameters
        ----------
        x : array_like of shape (..., p), DataFrame, Series or dict
            Points along the last axis, which may be omitted if p = 1. A DataFrame, or one row as a Series
            or dict, is matched to `columns` by label. If p = 1, a Series is a column of values.

        Returns
        -------
        ndarray of shape (...)
            The log-densities: −∞ outside the support, and NaN for a point with a NaN.
        """
        points = convert_to_floats(select_columns(x, self.columns, "x"), "x")
        if self.dimension == 1 and points.ndim < 2:
            points = points[..., None]
        if points.shape[-1:] != (self.dimension,):
            raise InputError(f"x must have shape (N, {self.dimension}), one point a row; got {points.shape}.")
        shape, points = points.shape[:-1], points.reshape(-1, self.dimension)
        with np.errstate(all="ignore"):
            working_values = self.compute_working_log_density(self.coordinates.to_working(points).T)
            values = working_values + self.coordinates.compute_log_jacobian(points)
        if self.support is not None:
            values[~self.support.contains(points)] = -np.inf
        nonfinite = np.flatnonzero(~np.isfinite(values))
        values[nonfinite] = np.where(np.isnan(points[nonfinite]).any(axis=1), np.nan, -np.inf)
        return values.reshape(shape)[()]

    def pdf(self, x: Any) -> Array:
        """Evaluate the density, in the data's units.

        Parameters
        ----------
        x : array_like of shape (..., p), DataFrame, Series or dict
            Points, as for `logpdf`.

        Returns
        -------
        ndarray of shape (...)
            The densities: 0 outside the support, and NaN for a point with a NaN.
        """
        return np.exp(self.logpdf(x))


def select_model_table(model: DensityModel, data: Any, weights: Any = None) -> NumericTable:
    """Return the model's columns of every row of `data`, in the data's units."""
    if not isinstance(data, Observations):
        return select_table(model.columns, data, weights)
    _check_compatible(model, data, weights)
    return NumericTable(data.columns, data.data_values, data.weights)


def validate_model_observations(model: DensityModel, data: Any, weights: Any = None) -> Observations:
    """Return the rows of `data` that a fit with the model's columns, log scales and support would use."""
    if isinstance(data, Observations):
        _check_compatible(model, data, weights)
        return data
    table = select_table(model.columns, data, weights)
    return build_observations(table, model.coordinates.log_scale, model.support, is_support_aligned=True)


def _check_compatible(model: DensityModel, observations: Observations, weights: Any) -> None:
    if weights is not None:
        raise InputError("data is already validated, and holds its own weights. Omit weights.")
    if (
        observations.columns != model.columns
        or observations.support != model.support
        or not np.array_equal(observations.log_scale, model.coordinates.log_scale)
    ):
        raise InputError(
            "data was validated with other columns, log_scale or support than the model's. "
            "Pass the original rows instead."
        )
