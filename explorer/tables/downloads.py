"""Write tables as CSV, with protection against formula injection."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

_FORMULA_PREFIX = r"^(\s*[-=+@＝＋－＠]|[\t\r])"
_SIGNED_NUMBER = (
    r"^(?:-+|[-+](?:[iI]nf|\p{Sc}?[\d.,'’ \x{a0}\x{202f}]*\d\.?(?:[eE][-+]?\d+)?(?: ?[\pL\p{Sc}%°]{1,5})?))$"
)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """Return a DataFrame as CSV that is safe to open in a spreadsheet.

    Parameters
    ----------
    frame : pandas.DataFrame, shape (N, k)
        The table. Its index is not written.

    Returns
    -------
    bytes
        UTF-8 CSV, with the byte-order mark that Excel needs. Numbers have full precision. A name or a text
        cell that a spreadsheet would evaluate as a formula gets a leading apostrophe, unless it is only
        a signed number, such as -1,5 or -3 kg.

    Examples
    --------
    >>> csv_bytes(pd.DataFrame({"=A1": [-1.5]})).decode("utf-8-sig").split()
    ['"\\'=A1"', '-1.5']
    """
    columns = [
        pa.array(column) if column.dtype.kind in "iufb" else _escape_formulas(pa.array(column.astype("str")))
        for _, column in frame.items()
    ]
    names = _escape_formulas(pa.array([str(name) for name in frame.columns], pa.string())).to_pylist()
    stream = io.BytesIO()
    stream.write("\ufeff".encode())
    arrow_csv.write_csv(pa.table(columns, names=names), stream)
    return stream.getvalue()


def _escape_formulas(texts: pa.Array) -> pa.Array:
    escaped = pc.replace_substring_regex(texts, _FORMULA_PREFIX, r"'\1")
    return pc.if_else(pc.match_substring_regex(texts, _SIGNED_NUMBER), texts, escaped)
