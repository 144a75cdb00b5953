"""Detect totals and rows of statistics, which would otherwise be fitted as outliers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer._util.arrays import Array, Indices, Mask
from explorer.tables.cells import is_filled, match_cells
from explorer.tables.precision import compute_rounding_units
from explorer.tables.sum_evidence import MAX_ROUNDING_ERROR
from explorer.tables.total_rows import CandidateRows, find_total_rows

_TOTAL_WORD = (
    r"(?:sub-?|zwischen|gesamt|grand ?)?(?:total[se]?|totaal|totalt|totaux|summ?[ae]?|somme|soma|gesamt)"
    r"|insgesamt|overall|all|razem|celkem|итого|всего|[合小总總総][计計]|합계|소계"
)
_TOTAL_LABEL = rf"(?:.{{0,40}}[ -])?(?:{_TOTAL_WORD})(?:[ :(].{{0,40}})?"
_STATISTICS: dict[str, list[Callable[[Array], float]]] = {
    rf"mean|average|avg|mittelwert|moyenne|{_TOTAL_WORD}": [np.mean],
    r"median": [np.median],
    r"min|minimum": [np.min],
    r"max|maximum": [np.max],
    r"count|n": [len],
    r"sd|std|st[d.]? ?dev|standard deviation": [np.std, partial(np.std, ddof=1)],
}
"""By the pattern of their label."""
_STATISTIC_LABEL = rf"(?:{'|'.join(_STATISTICS)})\.?:?"

# All empirical.
_MAX_STATISTIC_ROWS = 200  # A label that is more frequent is an ordinary value of its column.
_STATISTIC_TOLERANCE = 5e-3  # Relative; allows for rounding to three significant digits.
_SAMPLE_SIZE = 2_000


class SummaryRows(NamedTuple):
    """The rows to exclude, and the indices of those that are kept but may be summaries."""

    is_summary: Mask
    possible_totals: Indices
    unmatched_labels: Indices


def find_summary_rows(values: Array, label_columns: list[pa.Array], has_text_cell: Mask) -> SummaryRows:
    """Return which rows are totals, subtotals or statistics of the others.

    `values` is (row, column), `label_columns` are the columns that contain text, and `has_text_cell` marks
    the rows with text in a numeric column.
    """
    has_total_label, has_distinct_format = np.zeros(len(values), dtype=bool), has_text_cell.copy()
    statistic_labels: dict[int, str] = {}
    for column in label_columns:
        has_label = _match_labels(column, f"{_TOTAL_LABEL}|{_STATISTIC_LABEL}")
        indices, labels = np.flatnonzero(has_label), column.filter(has_label)
        has_total_label[indices] |= _match_labels(labels, _TOTAL_LABEL)
        is_statistic = _match_labels(labels, _STATISTIC_LABEL)
        if is_statistic.sum() <= _MAX_STATISTIC_ROWS:
            statistic_labels |= zip(
                indices[is_statistic].tolist(), labels.filter(is_statistic).to_pylist(), strict=True
            )
        if (is_blank := ~is_filled(column)).mean() < 0.5:
            has_distinct_format |= is_blank

    summands = np.where(np.isfinite(values), values, 0.0)
    rows = CandidateRows(summands, has_total_label, has_distinct_format)
    is_summary = np.zeros(len(values), dtype=bool)
    # Statistics and totals each hide the other, so statistics are tested before and after the totals.
    is_summary[_find_statistic_rows(values, statistic_labels, has_total_label)] = True
    is_summary[~is_summary] = find_total_rows(rows.select_rows(~is_summary) if is_summary.any() else rows)
    statistic_labels = {index: label for index, label in statistic_labels.items() if not is_summary[index]}
    is_summary[_find_statistic_rows(values, statistic_labels, is_summary)] = True

    labels = list(statistic_labels.values())
    unmatched_labels = [
        index
        for index, label in statistic_labels.items()
        if not is_summary[index] and labels.count(label) == 1 and len(label) > 1
    ]
    has_final_sum = not is_summary.any() and len(values) > 2 and summands[-1].all()
    has_final_sum = has_final_sum and np.allclose(summands[:-1].sum(axis=0), summands[-1], atol=0)
    possible_totals = np.array([len(values) - 1] if has_final_sum else [], dtype=int)
    return SummaryRows(is_summary, possible_totals, np.array(sorted(unmatched_labels), dtype=int))


def _match_labels(column: pa.Array, pattern: str) -> Mask:
    """Return `match_cells`, computed once for each distinct cell if the cells repeat."""
    if len(column) <= _SAMPLE_SIZE or 2 * len(column[:_SAMPLE_SIZE].unique()) > _SAMPLE_SIZE:
        return match_cells(column, pattern)
    encoded = pc.dictionary_encode(column)
    return match_cells(encoded.dictionary, pattern)[encoded.indices.to_numpy()]


def _find_statistic_rows(values: Array, labels: dict[int, str], is_total: Mask) -> list[int]:
    """Return the indices in `labels` at which the named statistic matches the table or the section above."""
    if not labels:
        return []
    is_data = ~is_total
    is_data[list(labels)] = False
    data, boundaries = values[is_data], np.flatnonzero(np.diff(is_data, prepend=False) & is_data)

    def is_match(index: int) -> bool:
        starts = boundaries[boundaries < index]
        section = slice(starts[-1] if len(starts) else index, index)
        return any(
            _is_statistic(rows, values[index], labels[index])
            for rows in (values[section][is_data[section]], data)
        )

    matches = []
    for label in set(labels.values()):
        indices = [index for index in labels if labels[index] == label]
        if all(map(is_match, indices)):  # Otherwise the label is a category, like "average" beside "good".
            matches += indices
    return matches


def _is_statistic(data: Array, row: Array, label: str) -> bool:
    """Return whether most cells of `row` are the statistic that `label` names. Constant columns abstain."""
    pattern = next(key for key in _STATISTICS if match_cells(pa.array([label]), rf"(?:{key})\.?:?")[0])
    magnitudes = np.abs(row)
    tolerances = np.clip(
        compute_rounding_units(row) / 2, _STATISTIC_TOLERANCE * magnitudes, MAX_ROUNDING_ERROR * magnitudes
    )
    votes = 0
    for column, value, tolerance in zip(data.T, row, tolerances, strict=True):
        finite = column[np.isfinite(column)]
        if len(finite) > 1 and np.isfinite(value) and np.ptp(finite):
            tolerance = min(tolerance, np.ptp(finite) / 4)
            votes += (
                1
                if any(abs(compute(finite) - value) <= tolerance for compute in _STATISTICS[pattern])
                else -1
            )
    return votes > 0
