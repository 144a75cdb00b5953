"""Locate a table's header below any title or export metadata, and derive the column names from it."""

import re
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer.errors import InputError
from explorer.tables.cells import CellGrid, is_filled
from explorer.tables.messages import quote_text
from explorer.tables.number_parsing import parse_numbers

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-=:]+|.*[%°$€£/].{0,3}|[kcmµμn]?[gmlsvawj]|h|min|yrs?|years?|days?|pcs|usd|eur|gbp|k?pa|k?hz|ppm",
    re.IGNORECASE,
)

# All empirical.
_MAX_SAMPLE_ROWS = 200  # The non-blank rows that are inspected.
_MAX_PREAMBLE_ROWS = 60  # A header below numeric metadata is searched for only this far.
_MAX_HEADER_CANDIDATES = 4  # Adjacent text rows above the data that may be the header.
_MIN_YEAR, _MAX_YEAR = 1800, 2200  # Integers in this range may be column names.
_MIN_YEAR_DISTANCE = 100  # A year is a name only if no value in its column is this close to it,
_MIN_YEAR_DISTANCE_IN_RANGES = 10  # nor, if it is the only year, within this many times the column's range.
_MIN_ROWS_BELOW_NUMERIC_HEADER = 3  # Fewer rows cannot show that the first is of another kind.


@dataclass(frozen=True)
class HeaderLocation:
    """The row indices of a table's header (None if it has none) and of its first data row."""

    header_index: int | None
    data_start: int


@dataclass(frozen=True)
class _RowSample:
    """The first non-blank rows of a grid. The masks and `values` are (row, column)."""

    grid_indices: Indices
    is_filled: Mask
    is_number: Mask
    is_text: Mask
    values: Array

    @classmethod
    def from_grid(cls, grid: CellGrid, grid_indices: Indices) -> _RowSample:
        columns = [column.take(grid_indices) for column in grid.columns]
        parsed_columns = [parse_numbers(column) for column in columns]
        return cls(
            grid_indices,
            np.column_stack([is_filled(column) for column in columns]),
            np.column_stack([parsed.is_number for parsed in parsed_columns]),
            np.column_stack([parsed.is_text for parsed in parsed_columns]),
            np.column_stack([parsed.get_values(".") for parsed in parsed_columns]),
        )

    @property
    def is_numeric_column(self) -> Mask:
        """Which columns are mostly numbers, among the rows that have any number."""
        has_number = self.is_number.any(axis=1)
        number_counts = self.is_number[has_number].sum(axis=0)
        return (number_counts > 0) & (number_counts >= self.is_text[has_number].sum(axis=0))

    @property
    def has_only_years(self) -> Mask:
        """Which rows have no numbers other than years."""
        is_year = (self.values >= _MIN_YEAR) & (self.values <= _MAX_YEAR) & (self.values % 1 == 0)
        return np.asarray((is_year == self.is_number).all(axis=1))

    @property
    def median_width(self) -> int:
        """The median number of filled cells in a data row."""
        return int(np.median(self.is_filled[self.is_number.any(axis=1)].sum(axis=1)))


def locate_header(grid: CellGrid, is_nonblank: Mask, header: int | None) -> HeaderLocation:
    """Return the location of the header. `header` is its row number, 0 for none, or None to detect it."""
    if header:
        if header > len(grid):
            raise InputError(f"The header cannot be row {header:,}: the table ends at row {len(grid):,}.")
        return HeaderLocation(header - 1, header)
    sample = _RowSample.from_grid(grid, np.flatnonzero(is_nonblank)[:_MAX_SAMPLE_ROWS])
    grid_indices: list[int] = sample.grid_indices.tolist()
    if not sample.is_numeric_column.any():
        return HeaderLocation(grid_indices[0], grid_indices[0] + 1)
    data_start = _include_mixed_rows(grid, sample, _find_first_data_row(sample))
    text_rows = [row for row in range(data_start) if _is_header_candidate(sample, row)]
    if header == 0 or not text_rows:
        if header is None and _is_numeric_header(sample, data_start):
            return HeaderLocation(grid_indices[data_start], grid_indices[data_start] + 1)
        return HeaderLocation(None, grid_indices[data_start])

    def score_row(row: int) -> int:
        return _score_names(grid.get_row(grid_indices[row]))

    # The header is the best-scoring of the adjacent text rows directly above the data.
    candidates = text_rows[-1:]
    while (
        len(candidates) < _MAX_HEADER_CANDIDATES
        and candidates[0] - 1 in text_rows
        and grid_indices[candidates[0]] - grid_indices[candidates[0] - 1] == 1
    ):
        candidates.insert(0, candidates[0] - 1)
    # With one numeric column, a second text row is more likely data with a bad cell than the header.
    has_one_numeric_column = sample.is_numeric_column.sum() == 1 < sample.median_width
    prefers_upper_row = has_one_numeric_column and not _is_text_column_header(grid, sample, candidates[-1])
    best = max(candidates if prefers_upper_row else candidates[::-1], key=score_row)
    subheaders = [row for row in candidates if row > best and not sample.is_number[row].any()]
    if prefers_upper_row:
        subheaders = [row for row in subheaders if score_row(row) < 2 * sample.median_width]
    last = max([best, *subheaders])
    # Skip a horizontal rule, or a row of units that are all dashes.
    if last + 1 < data_start and not "".join(grid.get_row(grid_indices[last + 1])).strip("-=:"):
        last += 1
    return HeaderLocation(grid_indices[best], grid_indices[last] + 1)


def read_column_names(
    grid: CellGrid, location: HeaderLocation, column_count: int, has_row_names: bool
) -> list[str]:
    """Return a name, possibly empty, for each of `column_count` columns."""
    if location.header_index is None:
        return [""] * column_count
    names = merge_header_rows(grid, location) or grid.get_row(location.header_index)
    name_count = int(grid.cell_counts[location.header_index])
    names[0] = names[0].removeprefix("# ")
    if name_count == column_count - 1 and has_row_names:  # R's header omits the column of row names.
        return ["", *names[:name_count]]
    if name_count < column_count:
        raise InputError(
            f"The header (row {location.header_index + 1}, starting {quote_text(names[0])}) has {name_count} "
            f"cells, but the rows below it have {column_count}. If numbers hold commas, save the file with "
            "semicolons or with quotes; otherwise name every column, or choose another header row."
        )
    return names[:column_count]


def merge_header_rows(grid: CellGrid, location: HeaderLocation) -> list[str] | None:
    """Return names such as "2025 Sales" if a second row completes blank or repeated names, else None."""
    header_index = location.header_index
    if header_index is None:
        return None
    upper_index = header_index if location.data_start > header_index + 1 else header_index - 1
    if upper_index < 0:
        return None
    names, upper, lower = (grid.get_row(index) for index in (header_index, upper_index, upper_index + 1))
    if upper_index < header_index and sum(map(bool, upper)) < 2:  # The upper row is a title.
        return None
    # A merged cell stores its text in its first column only, so fill it forwards.
    prefixes = list(upper)
    is_incomplete = [not name or names.count(name) > 1 for name in names]
    for column in range(1, len(names)):
        if not upper[column] and lower[column] and lower[column - 1]:
            prefixes[column] = prefixes[column - 1]
            is_incomplete[column - 1] |= not names[column]
    merged = [
        f"{prefix} {suffix}".strip() if needs_merge else name
        for name, needs_merge, prefix, suffix in zip(names, is_incomplete, prefixes, lower, strict=True)
    ]
    return merged if len(set(merged) - {""}) > len(set(names) - {""}) else None


def make_unique_names(names: list[str]) -> list[str]:
    """Return `names` on one line each, with "column 2" for a blank name and "x (2)" for a repeated one."""
    unique_names: dict[str, None] = {}
    for column_number, original in enumerate(names, start=1):
        name = base = " ".join(original.split()) or f"column {column_number}"
        occurrence = 1
        while name in unique_names:
            occurrence += 1
            name = f"{base} ({occurrence})"
        unique_names[name] = None
    return list(unique_names)


def _find_first_data_row(sample: _RowSample) -> int:
    is_numeric, widths = sample.is_numeric_column, sample.is_filled.sum(axis=1)
    is_data = sample.is_number[:, is_numeric].any(axis=1) & ~sample.is_text[:, is_numeric].any(axis=1)
    start = int(np.argmax(is_data if is_data.any() else sample.is_number.any(axis=1)))
    # Metadata such as "Rows, 120" looks like data, unless a header follows it.
    is_metadata = (widths <= 2) & sample.is_text[np.arange(len(widths)), sample.is_filled.argmax(axis=1)]
    is_metadata |= (widths == 1) & (sample.is_filled.any(axis=0).sum() > 1)
    # So do years that label groups of columns.
    is_metadata |= (widths < sample.median_width) & sample.has_only_years
    for row in range(start, min(len(widths) - 1, _MAX_PREAMBLE_ROWS)):
        follows_blank = row > 0 and sample.grid_indices[row] - sample.grid_indices[row - 1] > 1
        is_header = sample.is_text[row, is_numeric].all() and widths[row] >= sample.median_width
        if (
            is_header
            and (widths[row] > widths[start] or follows_blank)
            and is_data[row:].sum() > is_data[:row].sum()
        ):
            return row + int(np.argmax(is_data[row:]))
        if is_data[row] and not is_metadata[row]:
            break
    return start


def _include_mixed_rows(grid: CellGrid, sample: _RowSample, start: int) -> int:
    """Move `start` up over data rows that have a label in a numeric column, such as "control" among doses."""
    is_numeric = sample.is_numeric_column
    has_number = sample.is_number[:, is_numeric].any(axis=1)
    is_mixed = has_number & (2 * sample.is_filled.sum(axis=1) > sample.median_width)
    top = start
    while top > 0 and is_mixed[top - 1]:
        top -= 1
    if top == start:
        return start
    has_header_above = (
        top > 0 and sample.is_text[top - 1, is_numeric].all() and _is_header_candidate(sample, top - 1)
    )
    if has_header_above and not sample.has_only_years[top]:
        return top
    # Otherwise the top row may be a header with numbers for names, unless its text recurs as a label.
    for row in range(top, start):
        cells = grid.get_row(sample.grid_indices[row])
        other_rows = sample.grid_indices[row + 1 :][
            (sample.values[row + 1 :] != sample.values[row])[:, sample.is_number[row]].any(axis=1)
        ]
        text_columns = np.flatnonzero(sample.is_text[row] & is_numeric)
        if all(cells[column] in grid.columns[column].take(other_rows).to_pylist() for column in text_columns):
            return row
    return start


def _is_header_candidate(sample: _RowSample, row: int) -> bool:
    """Return whether `row` has text in a numeric column, and is not a title."""
    is_cell_filled, width = sample.is_filled[row], sample.median_width
    first_column = int(np.argmax(sample.is_filled[sample.is_number.any(axis=1)].any(axis=0)))
    is_title = is_cell_filled.sum() == 1 < width and (width > 2 or is_cell_filled[first_column])
    return bool(sample.is_text[row, sample.is_numeric_column].any() and not is_title)


def _is_text_column_header(grid: CellGrid, sample: _RowSample, row: int) -> bool:
    """Return whether a text cell of `row` is unlike the dates, codes or categories below it."""
    cells = grid.get_row(sample.grid_indices[row])
    if _UNIT.fullmatch(cells[sample.is_numeric_column.argmax()]):
        return False
    for column in np.flatnonzero(sample.is_filled[row] & ~sample.is_numeric_column):
        below = list(filter(None, grid.columns[column].take(sample.grid_indices[row + 1 :]).to_pylist()))
        names_categories = 2 * len(set(below)) < len(below) and cells[column] not in below
        has_codes = 2 * sum(bool(re.search(r"\d", text)) for text in below) > len(below)
        if names_categories or (has_codes and not re.search(r"\d", cells[column])):
            return True
    return False


def _score_names(cells: list[str]) -> int:
    """Score a row as a header: filled and distinct cells add, and units, numbers and keys subtract."""
    names = [cell for cell in cells if cell]
    if 2 * sum(bool(_UNIT.fullmatch(name)) for name in names) > len(names):
        return len(names) + len(set(names)) - 1
    return len(names) + len(set(names)) - sum(name[0].isdigit() or name.endswith(":") for name in names)


def _is_numeric_header(sample: _RowSample, row: int) -> bool:
    """Return whether `row` is a sequence such as 0, 1, 2 or 2019, 2020, 2021, unlike the values below it."""
    columns = sample.is_numeric_column & sample.is_filled[row]
    names, below = sample.values[row, columns], sample.values[row + 1 :, columns]
    if (
        len(below) < _MIN_ROWS_BELOW_NUMERIC_HEADER
        or not np.isfinite(names).all()
        or (np.diff(names) != 1).any()
    ):
        return False
    if names[0] == 0 and len(names) > 1:
        return bool((below > np.floor(below)).any(axis=0).all())
    are_years = len(names) > 0 and _MIN_YEAR <= names[0] <= _MAX_YEAR and names[0] == int(names[0])
    finite = below[np.isfinite(below)]
    min_distance: float = _MIN_YEAR_DISTANCE
    if len(names) == 1 and len(finite):
        min_distance = max(min_distance, _MIN_YEAR_DISTANCE_IN_RANGES * np.ptp(finite))
    # A single 2019 with no other name in its row may be an outlier.
    has_other_names = len(names) > 1 or sample.is_text[row].any()
    return bool(are_years and has_other_names and not (np.abs(below - names) < min_distance).any())
