import io

import openpyxl
import pyarrow as pa
import pyarrow.parquet as parquet
import pytest

import explorer as ex


def create_workbook():
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (["x"], [1], [2]):
        workbook.active.append(row)
    workbook.save(stream)
    return stream.getvalue()


def create_parquet():
    stream = io.BytesIO()
    parquet.write_table(pa.table({"x": [1, 2]}), stream)
    return stream.getvalue()


class Cancelled(BaseException):
    pass


class PanicException(BaseException):
    """A mock of the class that PyO3 raises for a Rust panic."""


@pytest.mark.parametrize("create_file", [create_workbook, create_parquet])
@pytest.mark.parametrize(
    ("error_class", "expected_class"),
    [
        (MemoryError, MemoryError),
        (pa.ArrowMemoryError, MemoryError),
        (Cancelled, Cancelled),
        (PanicException, ex.InputError),
        (OSError, ex.InputError),
    ],
)
def test_read_table_parser_failure_converts_only_corruption(
    monkeypatch, create_file, error_class, expected_class
):
    def raise_error(*_):
        raise error_class

    monkeypatch.setattr("explorer.tables.excel.check_table_size", raise_error)
    monkeypatch.setattr("explorer.tables.parquet.check_table_size", raise_error)
    with pytest.raises(expected_class):
        ex.read_table(create_file())
