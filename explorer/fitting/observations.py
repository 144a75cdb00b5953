"""Validation of rows. Fits and analyses accept the result, `Observations`, without further checks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer.errors import InputError
from explorer.fitting.conversion import NumericTable, convert_log_scale, convert_to_table
from explorer.fitting.coordinates import apply_log_scale, select_subsample
from explorer.fitting.findings import FitFinding, FitFindingCode, format_column_names
from explorer.fitting.rank import validate_full_rank
from explorer.fitting.row_validation import check_values, check_weights
from explorer.fitting.support import align_support, validate_support
from explorer.geometry.body import Body

_TIE_SAMPLE_ROW_COUNT = 50_000
"""Ties are counted on a subsample of this size, which bounds the cost of sorting."""
# Ties are reported if one value repeats this often, and is either dominant or one of few. Empirical.
_MIN_REPEAT_COUNT = 4
_DOMINANT_VALUE_FRACTION = 0.25
_MAX_DISTINCT_VALUE_COUNT = 10


class ExclusionReason(StrEnum):
    """Why a row is not used. If several reasons apply, the first one in this order is reported."""

    ZERO_WEIGHT = auto()
    MISSING_VALUE = auto()
    MISSING_WEIGHT = auto()
    MISSING_LABEL = auto()


class RowExclusion(NamedTuple):
    """The `positions` in the input of the rows that are excluded for one `reason`."""

    reason: ExclusionReason
    positions: Indices


@dataclass(frozen=True, eq=False)
class Observations:
    """Validated rows. Functions that take `data` accept an instance, and do not validate it again.

    Attributes
    ----------
    columns : tuple of str
        The p column names.
    values : ndarray of shape (p, N)
        The rows on the fitted scale: with logarithms taken where `log_scale` is true.
    weights : ndarray of shape (N,)
        Positive weights that sum to 1.
    positions : ndarray of shape (N,)
        Each row's position in the input, in increasing order.
    log_scale : ndarray of shape (p,)
        Whether each column is on a log scale.
    support : Body or None
        A body in the data's units that contains every row, or None for all of ℝᵖ.
    exclusions : tuple of RowExclusion
        The rows of the input that are not used.
    findings : tuple of FitFinding
        Counts of excluded rows, and columns with many ties.
    row_labels : pandas.Index or None
        The index of the whole input, if it has one.
    """

    columns: tuple[str, ...]
    values: Array
    weights: Array
    positions: Indices
    log_scale: Mask
    support: Body | None
    exclusions: tuple[RowExclusion, ...] = ()
    findings: tuple[FitFinding, ...] = ()
    row_labels: Any = field(default=None, repr=False)
    # Stored only if there is a log scale, because exp(log(x)) can differ from x by rounding.
    _data_values: Array | None = field(default=None, repr=False)

    @property
    def dimension(self) -> int:
        """The number of columns."""
        return len(self.columns)

    @property
    def row_count(self) -> int:
        """The number of rows."""
        return len(self.weights)

    @property
    def effective_row_count(self) -> float:
        """Kish's effective sample size, 1/Σw²."""
        return float(1 / np.square(self.weights).sum())

    @property
    def data_values(self) -> Array:
        """The rows in the data's units, with shape (N, p)."""
        return self.values.T if self._data_values is None else self._data_values

    @cached_property
    def max_tie_fractions(self) -> Array:
        """The largest fraction of the weight on one value: for each column, and last for whole rows."""
        subsample = self.select_rows(select_subsample(self.row_count, _TIE_SAMPLE_ROW_COUNT))
        column_codes = [np.unique(column, return_inverse=True)[1] for column in subsample.values]
        row_codes = column_codes[0]
        for codes in column_codes[1:]:
            row_codes = np.unique(row_codes * subsample.row_count + codes, return_inverse=True)[1]
        fractions = [np.bincount(codes, subsample.weights).max() for codes in [*column_codes, row_codes]]
        return np.maximum(fractions, self.weights.max())

    def select_rows(self, rows: Indices | Mask | slice) -> Observations:
        """Return a subset of the rows, with renormalised weights. Its rank is not validated."""
        weights = self.weights[rows]
        return replace(
            self,
            values=np.ascontiguousarray(self.values[:, rows]),
            weights=weights / weights.sum(),
            positions=self.positions[rows],
            _data_values=None if self._data_values is None else self._data_values[rows],
        )

    def sample_rows(self, max_count: int, seed: int) -> Observations:
        """Return at most `max_count` rows, drawn uniformly without replacement, in their original order."""
        if self.row_count <= max_count:
            return self
        rng = np.random.default_rng(seed)
        return self.select_rows(np.sort(rng.choice(self.row_count, max_count, replace=False)))

    def reweight_rows(self, weights: Array) -> Observations:
        """Return the rows whose new weight is positive, or raise `InputError` if they are rank-deficient."""
        is_used = weights > 0
        _validate_row_count(int(np.count_nonzero(is_used)), self.columns, has_zero_weights=True)
        selected = self.select_rows(is_used)
        validate_full_rank(selected.values, self.columns)
        return replace(selected, weights=_normalize_weights(weights[is_used]))

    def compute_log_jacobians(self) -> Array:
        """Return the term that converts each row's log-density from the fitted scale to the data's units."""
        return -self.values[self.log_scale].sum(axis=0)


def validate_observations(
    data: Any, weights: Any = None, log_scale: Any = False, support: Body | None = None
) -> Observations:
    """Validate rows once, for use as the `data` of fits and analyses.

    Parameters
    ----------
    data : array_like of shape (N, p) or (N,), DataFrame, Series or dict
        Rows, as for `fit`. `Observations` are returned unchanged.
    weights : array_like of shape (N,), Series or str, optional
        As for `fit`.
    log_scale : bool, column names or one flag for each column, default False
        As for `fit`.
    support : Body, optional
        As for `fit`.

    Returns
    -------
    Observations
        The usable rows, with the positions of the excluded ones.

    Raises
    ------
    InvalidRowsError
        If particular rows are invalid, such as one outside `support`.
    InputError
        If an argument is invalid, or the rows are too few, constant or collinear.
    """
    if isinstance(data, Observations):
        if weights is not None or support is not None or log_scale is not False:
            raise InputError(
                "data is already validated, and holds its own weights, log_scale and support. "
                "Pass them to validate_observations instead."
            )
        return data
    return build_observations(convert_to_table(data, weights), log_scale, support)


def build_observations(
    table: NumericTable,
    log_scale: Any,
    support: Body | None,
    input_positions: Indices | None = None,
    *,
    is_support_aligned: bool = False,
) -> Observations:
    """Validate `table`. If it is part of a larger input, `input_positions` are its rows' positions there."""
    columns, values, weights = table.columns, table.values, table.weights
    log_scale_mask = convert_log_scale(log_scale, columns)
    is_used, exclusions = classify_rows(table)
    positions = np.flatnonzero(is_used)
    if len(positions) < len(values):
        values, weights = values[positions], weights[positions]
    check_weights(table, is_used)
    zero_weight_count = int(np.count_nonzero(table.weights == 0))
    _validate_row_count(len(values), columns, has_zero_weights=zero_weight_count > 0)
    aligned_support = support if is_support_aligned else align_support(support, columns, values)
    support = validate_support(aligned_support, log_scale_mask)
    check_values(table, is_used, log_scale_mask, support)
    fitted_values = np.ascontiguousarray(apply_log_scale(values, log_scale_mask).T)
    validate_full_rank(fitted_values, columns)

    excluded_counts = {
        FitFindingCode.MISSING_VALUE_ROWS: len(is_used) - len(positions) - zero_weight_count,
        FitFindingCode.ZERO_WEIGHT_ROWS: zero_weight_count,
    }
    findings = [FitFinding(code, row_count=count) for code, count in excluded_counts.items() if count]
    if input_positions is not None:
        positions = input_positions[positions]
        exclusions = tuple(RowExclusion(reason, input_positions[rows]) for reason, rows in exclusions)
    return Observations(
        columns=columns,
        values=fitted_values,
        weights=_normalize_weights(weights),
        positions=positions,
        log_scale=log_scale_mask,
        support=support,
        exclusions=exclusions,
        findings=(*findings, *_find_ties(fitted_values, columns)),
        row_labels=table.row_labels,
        _data_values=values.copy() if log_scale_mask.any() else None,
    )


def classify_rows(
    table: NumericTable, is_unlabeled: Mask | None = None
) -> tuple[Mask, tuple[RowExclusion, ...]]:
    """Return the mask of the usable rows, and the disjoint, non-empty sets of the other rows."""
    masks = {
        ExclusionReason.ZERO_WEIGHT: table.weights == 0,
        ExclusionReason.MISSING_VALUE: ~np.isfinite(table.values).all(axis=1),
        ExclusionReason.MISSING_WEIGHT: ~np.isfinite(table.weights),
    }
    if is_unlabeled is not None:
        masks[ExclusionReason.MISSING_LABEL] = is_unlabeled
    is_used, exclusions = np.ones(len(table.values), dtype=bool), []
    for reason, mask in masks.items():
        if len(positions := np.flatnonzero(mask & is_used)):
            exclusions.append(RowExclusion(reason, positions))
            is_used[positions] = False
    return is_used, tuple(exclusions)


def _normalize_weights(weights: Array) -> Array:
    weights = weights / weights.max()  # The sum of the raw weights could overflow.
    return weights / weights.sum()


def _validate_row_count(row_count: int, columns: tuple[str, ...], *, has_zero_weights: bool) -> None:
    if row_count > len(columns):
        return
    subject = {0: "no row has", 1: "only one row has"}.get(row_count, f"only {row_count} rows have")
    raise InputError(
        f"A fit of {format_column_names(columns)} needs at least {len(columns) + 1} rows, and {subject} "
        f"{'weight' if has_zero_weights else 'a number in every column'}. Add rows, or choose other columns."
    )


def _find_ties(values: Array, columns: tuple[str, ...]) -> Iterator[FitFinding]:
    subsample = values[:, select_subsample(values.shape[1], _TIE_SAMPLE_ROW_COUNT)]
    for name, column in zip(columns, subsample, strict=True):
        repeat_counts = np.unique(column, return_counts=True)[1]
        fraction = float(repeat_counts.max() / len(column))
        if repeat_counts.max() >= _MIN_REPEAT_COUNT and (
            fraction > _DOMINANT_VALUE_FRACTION or len(repeat_counts) <= _MAX_DISTINCT_VALUE_COUNT
        ):
            yield FitFinding(FitFindingCode.TIED_VALUES, column=name, fraction=fraction)
