"""The size limits of a table, and the conversion of third-party readers' errors to `InputError`."""

from collections.abc import Iterator
from contextlib import contextmanager

from explorer import limits
from explorer.errors import InputError


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise `InputError` if the number of rows, columns or cells exceeds its limit."""
    limits.TABLE_ROWS.check_value(row_count)
    limits.TABLE_COLUMNS.check_value(column_count)
    limits.TABLE_CELLS.check_value(row_count * column_count)


@contextmanager
def convert_reader_errors(format_name: str) -> Iterator[None]:
    """Raise `InputError` for any failure to parse a file. Memory errors and cancellation propagate."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except BaseException as error:
        # A corrupt file raises many types. A Rust panic is not an Exception, and its class is not importable.
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"This {format_name} is damaged or protected by a password. Save it again, or export it as CSV."
        ) from error
