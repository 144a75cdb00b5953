"""Detect the columns whose numbers are not measurements: identifiers, running indices and labels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer._util.arrays import Array, Mask
from explorer.tables.cells import match_cells

_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*|[#№]")
_IDENTIFIER_NAME = re.compile(
    r"id .*|(?:.* )?(?:ids?|identifier|[ug]uid|key|code|zip|zipcode|postcode|plz|fips|sku|isbn|ean|ssn|phone"
    r"|(?:user|customer|patient|subject|record|row|order|item|product|sample|geo|object)id)"
    r"|unnamed|index level"
)
_SERIAL_NAME = re.compile(  # These also name measurements, so the values must be distinct too.
    r"index|idx|row|rownames|obs|record|case|subject|participant|patient|respondent|customer|account|invoice"
    r"|serial|no|nr|#|№|.* (?:no|nr|#)"
    r"|(?:row|record|case|account|invoice|serial|order|customer|patient|phone|sample|id) (?:number|num)"
)
_NON_RESPONSE = (
    r"unknown|unk|refused|declined|skipped|don.?t know|dk|not .*|no (?:answer|data|response)"
    r"|err(?:or)?|invalid|pending|tbd|absent|\W+|x"
)

_FORMATTED_INTEGER = r"[-+]?(?:\d+|\d{1,4}(?:[^\de]\d{3,4})+)(?:[.,]0+)?"
_ROUND_INTEGER = r".*000\D?000(?:[.,]0+)?"  # A large measurement, written without an exponent.
_MIN_INEXACT_INTEGER = 1e15  # From 16 digits, distinct integers can round to one float64.
# All empirical.
_SAMPLE_SIZE = 2_000
_MAX_IDENTIFIER_LENGTHS = 3  # Long integers with more distinct lengths than this are a skewed measurement.
_MIN_CONSECUTIVE_COUNT, _MIN_EVENLY_SPACED_COUNT = 3, 8  # Shorter sequences occur by chance.
_MIN_IRREGULAR_INDEX_COUNT = 21  # Likewise for a shuffled or filtered index.
_MAX_SHUFFLED_RANGE_RATIO = 1.5  # Measurements with a range below this many times their count have ties.
_MIN_UNIFORM_IQR_RATIO = 0.4  # The ratio of IQR to range is 0.5 for an index, and less for sorted data.
_MIN_INDEX_COVERAGE = 0.9  # An index numbers every row, except totals and headings.
_MAX_LEVEL_COUNT = 8  # A column with more distinct cells is a measurement, even if some are text.


def has_identifier_name(name: str) -> bool:
    """Return whether `name` is like "id", "PatientID" or "zip_code"."""
    return bool(_IDENTIFIER_NAME.fullmatch(_normalize_name(name)))


def has_integer_values(values: Array) -> bool:
    """Return whether every value is an integer or NaN."""
    return not any((part > np.floor(part)).any() for part in (values[:_SAMPLE_SIZE], values))


def has_identifier_digits(cells: pa.Array, values: Array) -> bool:
    """Return whether these integer `cells` have leading zeros, or more digits than a float64 holds."""
    if pa.types.is_string(cells.type):
        zero_prefixed = cells.filter(pc.starts_with(cells, "0"))
        if match_cells(zero_prefixed.unique(), r"0\d*[1-9]\d*|0[1-9]").any():
            return True
    is_long = np.abs(values) >= _MIN_INEXACT_INTEGER
    if not is_long.any() or pa.types.is_floating(cells.type):
        return False
    long_cells = cells.filter(is_long)[:_SAMPLE_SIZE].cast(pa.string())
    is_exact = match_cells(long_cells, _FORMATTED_INTEGER) & ~match_cells(long_cells, _ROUND_INTEGER)
    lengths = np.unique(np.floor(np.log10(np.abs(values[np.isfinite(values) & (values != 0)]))))
    has_one_length = len(lengths) <= _MAX_IDENTIFIER_LENGTHS or is_long.mean() > 0.5
    return bool(is_exact.any() and has_one_length)


def is_running_index(name: str, cells: pa.Array, values: Array, is_first_column: bool) -> bool:
    """Return whether the integers `values` enumerate the rows, possibly after sorting or filtering."""
    is_number = np.isfinite(values)
    values = values[is_number]
    if len(values) < _MIN_CONSECUTIVE_COUNT or not _are_distinct(values[:_SAMPLE_SIZE]):
        return False
    if _SERIAL_NAME.fullmatch(_normalize_name(name)):
        return True
    first_cells = cells[:_SAMPLE_SIZE].filter(is_number[:_SAMPLE_SIZE]).cast(pa.string())
    if is_number.mean() < _MIN_INDEX_COVERAGE or not match_cells(first_cells, r"\d+(?:\.0?)?").all():
        return False
    steps, value_range = np.diff(values), np.ptp(values)
    if (steps == steps[0]).all():
        return bool(abs(steps[0]) == 1 or len(values) >= _MIN_EVENLY_SPACED_COUNT)
    if len(values) < _MIN_IRREGULAR_INDEX_COUNT:
        return bool(len(values) >= _MIN_EVENLY_SPACED_COUNT and value_range == len(values) - 1)
    if value_range < _MAX_SHUFFLED_RANGE_RATIO * len(values):
        return _are_distinct(values)
    interquartile_range = values[3 * len(values) // 4] - values[len(values) // 4]
    return bool(
        is_first_column and (steps > 0).all() and interquartile_range > _MIN_UNIFORM_IQR_RATIO * value_range
    )


def has_text_levels(cells: pa.Array, is_text: Mask) -> bool:
    """Return whether `cells` are a few repeated levels of which some are text, like 10, 20 and control."""
    if is_text.sum() < 2:
        return False
    level_count = len(cells.unique())
    if level_count > min(_MAX_LEVEL_COUNT, len(cells) / 2):
        return False
    counts = pc.value_counts(cells.filter(is_text))
    is_level = ~match_cells(counts.field("values"), _NON_RESPONSE)
    # A level has at least half the average number of rows. Rarer text is a note or a typing error.
    return bool((counts.field("counts").to_numpy()[is_level] >= max(2, len(cells) / level_count / 2)).any())


def _normalize_name(name: str) -> str:
    """Return the words of `name` in lower case, split at punctuation and at camelCase boundaries."""
    return " ".join(_NAME_WORD.findall(name)).lower()


def _are_distinct(values: Array) -> bool:
    return bool(np.diff(np.sort(values)).all())
