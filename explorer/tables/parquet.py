"""Read a Parquet file's columns, with the meaning that pandas' metadata gives them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer import limits
from explorer.errors import InputError
from explorer.tables.assembly import SourceColumn, assemble_table
from explorer.tables.cells import format_cells, trim_cells
from explorer.tables.columns import parse_numeric_columns, resolve_decimal_marks
from explorer.tables.findings import FileFormat, TableFinding, TableFindingCode, TableLayout
from explorer.tables.header import make_unique_names
from explorer.tables.messages import format_table_finding
from explorer.tables.table import Table
from explorer.tables.validation import check_table_size, convert_reader_errors

_SIGNATURE = b"PAR1"
_UNNAMED_INDEX_PREFIX = "__index_level_"


class _StoredColumn(NamedTuple):
    name: str
    cells: pa.Array | None
    """Numbers, durations or strings. None for nested or binary data."""
    is_index: bool
    is_period: bool = False


def is_parquet(content: bytes) -> bool:
    """Return whether `content` is a Parquet file, and not text that happens to start with its signature."""
    return content.startswith(_SIGNATURE) and (content.endswith(_SIGNATURE) or b"\0" in content)


def read_parquet(content: bytes, decimal: str | None, totals: bool | None) -> Table:
    """Return the table in a Parquet file. The options are those of `read_table`."""
    with convert_reader_errors("Parquet file"):
        stored_columns = _read_stored_columns(content)
    stored = dict(
        zip(make_unique_names([column.name for column in stored_columns]), stored_columns, strict=True)
    )
    cells = {name: column.cells for name, column in stored.items() if column.cells is not None}
    findings = [
        TableFinding(TableFindingCode.UNUSABLE_COLUMN, column=name) for name in stored if name not in cells
    ]
    row_numbers = np.arange(1, max(map(len, cells.values()), default=0) + 1)
    strings = {
        name: column
        for name, column in cells.items()
        if pa.types.is_string(column.type) and not (stored[name].is_index or stored[name].is_period)
    }
    parsed_columns = parse_numeric_columns(strings)
    values, number_findings = resolve_decimal_marks(strings, parsed_columns, row_numbers, None, decimal)
    for name, column in cells.items():
        if pa.types.is_duration(column.type):
            values[name] = column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
            number_findings.append(TableFinding(TableFindingCode.COLUMN_UNIT, column=name, unit="seconds"))
        elif not pa.types.is_string(column.type):
            values[name] = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    if not len(row_numbers) or not values:
        message = "This Parquet file has no rows of numbers. Check that it was exported in full."
        raise InputError(" ".join([message, *map(format_table_finding, findings[:3])]))
    text_masks = {name: parsed.is_text for name, parsed in parsed_columns.items() if parsed.is_text.any()}
    columns = {
        name: SourceColumn(column, values.get(name), text_masks.get(name), stored[name].is_index)
        for name, column in cells.items()
    }
    return assemble_table(
        columns, row_numbers, TableLayout(FileFormat.PARQUET), findings + number_findings, totals
    )


def _read_stored_columns(content: bytes) -> list[_StoredColumn]:
    """Return the columns, those of the index first, after checking the sizes in the file's footer."""
    import pyarrow.parquet as pq

    footer = pq.read_metadata(pa.BufferReader(content))
    check_table_size(footer.num_rows, footer.num_columns)
    row_groups = [footer.row_group(index) for index in range(footer.num_row_groups)]
    chunks = [group.column(index) for group in row_groups for index in range(group.num_columns)]
    limits.TABLE_CELLS.check_value(sum(chunk.num_values for chunk in chunks))
    limits.UNPACKED_BYTES.check_value(sum(chunk.total_uncompressed_size for chunk in chunks))
    schema = footer.schema.to_arrow_schema()
    names = [
        field.name
        for field in schema
        if not pa.types.is_nested(getattr(field.type, "storage_type", field.type))
    ]
    # Text stays dictionary-encoded until its decoded size is checked: a long string may repeat often.
    reader = pq.ParquetFile(pa.BufferReader(content), read_dictionary=names, pre_buffer=False)
    # No worker threads: when memory is low, Arrow reports their failure to start as an unknown error.
    table = reader.read(columns=names, use_threads=False)
    table.validate(full=True)
    limits.UNPACKED_BYTES.check_value(
        sum(_count_decoded_bytes(chunk) for column in table.columns for chunk in column.chunks)
    )

    metadata = reader.schema_arrow.pandas_metadata or {}
    indices = metadata.get("index_columns", [])
    dtypes = {
        column.get("field_name"): str(column.get("numpy_type")) for column in metadata.get("columns", [])
    }
    columns = _restore_range_indices(indices, table.num_rows)
    for name, column in zip(table.column_names, table.columns, strict=True):
        cells = _convert_cells(column, dtypes.get(name, ""))
        if name.startswith(_UNNAMED_INDEX_PREFIX):  # As text, it identifies rows but is not a variable.
            columns.append(_StoredColumn("index", None if cells is None else format_cells(cells), True))
        else:
            columns.append(_StoredColumn(name, cells, name in indices, _is_period(dtypes.get(name, ""))))
    columns += [_StoredColumn(name, None, False) for name in schema.names if name not in names]
    return sorted(columns, key=lambda column: not column.is_index)


def _restore_range_indices(indices: list[Any], row_count: int) -> list[_StoredColumn]:
    """Return a named `RangeIndex` as a column. pandas stores it in the metadata alone."""
    ranges = {
        str(index["name"]): range(index["start"], index["stop"], index["step"])
        for index in indices
        if isinstance(index, dict) and index.get("name") is not None
    }
    return [
        _StoredColumn(name, pa.array(np.arange(values.start, values.stop, values.step)), True)
        for name, values in ranges.items()
        if len(values) == row_count  # Another program may have filtered the rows and kept the metadata.
    ]


def _is_period(pandas_dtype: str) -> bool:
    return pandas_dtype.startswith("period[")


def _count_decoded_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return int(chunk.nbytes)
    return int(pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0)


def _convert_cells(column: pa.ChunkedArray, pandas_dtype: str) -> pa.Array | None:
    """Return numbers and durations as stored, other scalars as strings, and None for binary data."""
    cells = column.combine_chunks()
    if cells.type == pa.uuid():
        return pa.array([str(cell or "") for cell in cells.to_pylist()], pa.string())
    cells = getattr(cells, "storage", cells)
    if _is_period(pandas_dtype):  # Stored as a count of periods since 1970.
        ordinals = cells.fill_null(pd.NaT.value).to_numpy()
        cells = pa.array(pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(pandas_dtype)).astype("str"))
    type_checks = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration)
    if any(has_type(cells.type) for has_type in type_checks):
        return cells
    try:
        return trim_cells(format_cells(cells))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None
