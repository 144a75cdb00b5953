"""Find grand totals and subtotals by arithmetic. A label or a blank cell only lowers the evidence needed."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer._util.progress import raise_if_cancelled
from explorer.tables.sum_evidence import MAX_ROUNDING_ERROR, SumScorer

# Scores, as in `sum_evidence`. All empirical.
_MIN_SCORE = math.log(2_000)
_LABEL_SCORE = math.log(3_000)  # Above `_MIN_SCORE`: a labelled row that matches in every column is a total.
_FORMAT_SCORE = math.log(100)
_MIN_SECTION_SCORE = math.log(5)  # For one subtotal in a series, which must reach `_MIN_SCORE` as a whole.

_MIN_WINDOW_ROWS, _MAX_WINDOW_CELLS = 64, 2**17  # The search for the next subtotal doubles its window.
_MAX_CANDIDATES = 8  # Bounds the rows of one window that are scored in full.
_MAX_UNANCHORED_ROWS = 1_000  # Bounds the length of a labelled section whose start is unknown.
_MAX_UNMATCHED_LABELS = 200  # Bounds the time if "total" is an ordinary value of a column.


class CandidateRows(NamedTuple):
    """The rows that have numbers, and the signs other than arithmetic that they are totals."""

    values: Array
    """Shape (row, column), with 0 for a missing cell."""
    is_labeled: Mask
    has_distinct_format: Mask

    def select_rows(self, selection: Mask | slice) -> CandidateRows:
        """Return the rows in `selection`."""
        return CandidateRows(
            self.values[selection], self.is_labeled[selection], self.has_distinct_format[selection]
        )

    def get_prior_scores(self, indices: Indices | int) -> Array:
        """Return the log-odds that the label or format of the rows at `indices` adds."""
        return np.where(
            self.is_labeled[indices], _LABEL_SCORE, _FORMAT_SCORE * self.has_distinct_format[indices]
        )


class _Totals(NamedTuple):
    indices: list[int]
    score: float


def find_total_rows(rows: CandidateRows) -> Mask:
    """Return which rows are the sum of all others, or of the section above or below them."""
    scorer = SumScorer.from_values(rows.values)
    is_total = np.zeros(len(rows.values), dtype=bool)
    remaining = rows
    while len(remaining.values) > 2:  # Each pass removes a level of nested totals.
        last_index = len(remaining.values) - 1
        leading = _find_subtotals(remaining.select_rows(slice(None, None, -1)), scorer)
        best = max(
            _find_grand_total(remaining, scorer),
            _find_subtotals(remaining, scorer),
            _Totals([last_index - index for index in leading.indices], leading.score),
            key=lambda totals: totals.score,
        )
        if best.score < _MIN_SCORE or len(remaining.values) - len(best.indices) < 2:
            break
        is_total[np.flatnonzero(~is_total)[best.indices]] = True
        remaining = rows.select_rows(~is_total)
    return is_total


def _find_grand_total(rows: CandidateRows, scorer: SumScorer) -> _Totals:
    values, row_count = rows.values, len(rows.values)
    column_sums = values.sum(axis=0)
    # Two identical totals, above and below the data, are each a third of the column's sum.
    is_repeated = bool((values[0] == values[-1]).all()) and row_count > 3
    is_near = np.zeros(row_count, dtype=bool)
    for column, column_sum in zip(values.T, column_sums, strict=True):
        is_near |= np.abs(column - column_sum / 2) < MAX_ROUNDING_ERROR * abs(column_sum) / 2
    indices = np.flatnonzero(is_near)
    counts = np.full(len(indices), row_count - 1)
    cell_scores = scorer.score_cells(
        values[indices], column_sums - values[indices], counts, rows.is_labeled[indices]
    )
    upper_bounds = np.nansum(cell_scores, axis=1) + rows.get_prior_scores(indices)
    candidates = [[int(index)] for index in indices[np.argsort(-upper_bounds)[:_MAX_CANDIDATES]]]
    best = _Totals([], -math.inf)
    for candidate in [*candidates, [0, row_count - 1]] if is_repeated else candidates:
        index = candidate[0]
        score = scorer.score_row(values[index], np.delete(values, candidate, axis=0), rows.is_labeled[index])
        score += float(rows.get_prior_scores(index))
        if 0 < index < row_count - 1 and not rows.is_labeled[index]:
            score -= math.log(row_count)  # Any of the rows could have matched.
        best = max(best, _Totals(candidate, score), key=lambda totals: totals.score)
    return best


def _find_subtotals(rows: CandidateRows, scorer: SumScorer) -> _Totals:
    """Return the series of rows that each sum the section above them."""
    indices: list[int] = []
    total_score, start = 0.0, 0
    while found := _find_next_subtotal(rows, scorer, start):
        index, score = found
        indices.append(index)
        total_score += score
        start = index + 1
    is_complete = len(indices) > 1 and start >= len(rows.values) - 2
    if not (is_complete or rows.is_labeled[indices].any()):
        total_score -= math.log(len(rows.values))  # Real subtotals continue to the end of the table.
    return _Totals(indices, total_score)


def _find_next_subtotal(rows: CandidateRows, scorer: SumScorer, start: int) -> tuple[int, float] | None:
    """Return the index and score of the first subtotal after `start`."""
    unmatched_label_count = 0
    for window, sums in _iterate_running_sums(rows.values, start):
        raise_if_cancelled()
        sections = []
        # Up to two totals of outer levels, which a later pass finds, may precede the section.
        for section_start in range(start, min(start + 3, window.stop)):
            section_sums = sums - rows.values[start:section_start].sum(axis=0)
            sections += _screen_sections(rows, scorer, section_start, window, section_sums)
        labeled_indices = window.start + np.flatnonzero(rows.is_labeled[window])
        sections += [
            (int(index), -1) for index in labeled_indices[: _MAX_UNMATCHED_LABELS - unmatched_label_count]
        ]
        for index, section_start in sorted(
            sections, key=lambda section: (section[0], section[1] < 0, section[1])
        ):
            if section_start < 0:
                unmatched_label_count += 1
                score = _score_unanchored_section(rows, scorer, start, index)
            else:
                score = _score_section(rows, scorer, section_start, index)
            if score >= (_MIN_SCORE if rows.is_labeled[index] else _MIN_SECTION_SCORE):
                return index, score
    return None


def _iterate_running_sums(values: Array, start: int) -> Iterator[tuple[slice, Array]]:
    """Yield growing windows of rows, and for each row the sum from `start` up to but excluding it."""
    size, carry = _MIN_WINDOW_ROWS, np.zeros(values.shape[1])
    while start < len(values):
        window = slice(start, min(start + size, len(values)))
        inclusive_sums = np.cumsum(values[window], axis=0) + carry
        yield window, inclusive_sums - values[window]
        start, carry = window.stop, inclusive_sums[-1]
        size = max(size, min(2 * size, _MAX_WINDOW_CELLS // values.shape[1]))


def _screen_sections(
    rows: CandidateRows, scorer: SumScorer, start: int, window: slice, sums: Array
) -> list[tuple[int, int]]:
    """Return (index, `start`) for the rows of `window` whose cells match `sums` well enough to be scored."""
    values = rows.values[window]
    is_near = np.abs(values - sums) < MAX_ROUNDING_ERROR * np.abs(values)
    if not is_near.any():
        return []
    offsets = np.flatnonzero(is_near.any(axis=1))
    offsets = offsets[window.start + offsets > start]
    indices = window.start + offsets
    cell_scores = scorer.score_cells(
        values[offsets], sums[offsets], indices - start, rows.is_labeled[indices]
    )
    upper_bounds = np.nansum(cell_scores, axis=1) + rows.get_prior_scores(indices)
    is_plausible = ~np.isnan(cell_scores).all(axis=1) & (
        rows.is_labeled[indices] | (upper_bounds - np.log(indices - start) >= _MIN_SECTION_SCORE)
    )
    return [(int(index), start) for index in indices[is_plausible][:_MAX_CANDIDATES]]


def _score_section(rows: CandidateRows, scorer: SumScorer, start: int, index: int) -> float:
    score = scorer.score_row(rows.values[index], rows.values[start:index], rows.is_labeled[index])
    score += float(rows.get_prior_scores(index))
    return score if rows.is_labeled[index] else score - math.log(index - start)


def _score_unanchored_section(rows: CandidateRows, scorer: SumScorer, min_start: int, index: int) -> float:
    """Score a labelled row whose section follows rows that have no subtotal."""
    above = rows.values[max(min_start, index - _MAX_UNANCHORED_ROWS) : index][::-1]
    row = rows.values[index]
    if len(above) < 2 or not row.any():
        return -math.inf
    relative_errors = np.abs(np.cumsum(above, axis=0)[1:] / row - 1)[:, row != 0]
    length = 2 + int(np.minimum(relative_errors, MAX_ROUNDING_ERROR).sum(axis=1).argmin())
    return _score_section(rows, scorer, index - length, index) - math.log(len(above) * length)
