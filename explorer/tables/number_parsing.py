"""Parse formatted numbers: 1,234.5, 1.234,5, 1 234,5, (12), 12-, $12, 12 kg."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from explorer._util.arrays import Array, Indices, Mask
from explorer.tables.cells import convert_to_mask, match_cells, trim_cells

MISSING_TEXT_PATTERN = r"|n/?a|nan|<na>|null|#n/a"
"""The markers that programs write for a missing value of any type. People type more: `_MISSING_NUMBER`."""
_MISSING_NUMBER = MISSING_TEXT_PATTERN + r"|none|nil|missing|n\.[ad]\.|nd|\\n|[-–—?.]+|#[a-z/0]+[!?]?|#+"
_EXPONENT = r"(?:e[-+]?\d+)?"
_FLOAT_LITERAL = rf"[-+]?(?:(?:\d+\.?\d*|\.\d+){_EXPONENT}|inf|infinity)"
_GROUP_SEPARATOR = r"[ '’\x{a0}\x{2009}\x{202f}]"
_DECIMAL_POINT_NUMBER = (
    rf"[-+]?(?:[1-9]\d{{0,2}}(?:(?:,|{_GROUP_SEPARATOR})\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?"
)
_DECIMAL_COMMA_NUMBER = (
    rf"[-+]?(?:\d*,\d+{_EXPONENT}|[1-9]\d{{0,2}}(?:(?:\.|{_GROUP_SEPARATOR})\d{{3}})+(?:,\d+)?)"
)
_CURRENCY = r"[A-Z]{0,2}\p{Sc}|(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|SEK|NOK|DKK|PLN|INR|CNY|kr\.?)"
_AFFIXED_NUMBER_PREFILTER = r"(?:\W*[a-z]{1,3}\W)?\W*[\d０-９].*"
_AFFIXED_NUMBER = (
    rf"^'?(?P<open>\()?(?P<sign>[-+])? ?(?P<currency>{_CURRENCY})? ?(?P<inner>[-+(])? ?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?(?:[eE][-+]?\d+)?)(?P<close>\))?(?P<minus>-)? ?"
    r"(?P<unit>[^\d\s.,:;()+/-][^\d\s.,:;()]*[23]?)?(?P<end>\))?$"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"

# Empirical. A column is skipped only if its sample is far from the numeric majority that it would need.
_SAMPLE_SIZE = 2_000
_MAX_TEXT_TO_NUMBER_RATIO = 4
_MAX_AMBIGUOUS_LENGTH = len("-123.456")  # The longest float literal that can have a thousands separator.


@dataclass(frozen=True)
class ParsedColumn:
    """A column parsed with each decimal mark. NaN marks a cell that is not a number with that mark."""

    point_values: Array
    comma_values: Array
    """NaN also where the value equals that in `point_values`."""
    is_missing: Mask
    unit: str = ""

    @property
    def is_number(self) -> Mask:
        """Which cells are numbers."""
        return ~(np.isnan(self.point_values) & np.isnan(self.comma_values))

    @property
    def is_text(self) -> Mask:
        """Which cells are neither numbers nor missing."""
        return ~self.is_number & ~self.is_missing

    @property
    def is_ambiguous(self) -> Mask:
        """Which cells, like 1,234, have a different value with each decimal mark."""
        return np.abs(self.point_values) * np.abs(self.comma_values) > 0

    @property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that occur in unambiguous cells."""
        point_only = np.where(np.isnan(self.comma_values), self.point_values, 0.0)
        is_used = {
            ".": (point_only > np.floor(point_only)).any(),
            ",": (self.is_number & np.isnan(self.point_values)).any(),
        }
        return {mark for mark in is_used if is_used[mark]}

    def get_values(self, decimal: str) -> Array:
        """Return the numbers, with `decimal` as the mark in the ambiguous cells."""
        if decimal == ".":
            return np.where(np.isnan(self.point_values), self.comma_values, self.point_values)
        return np.where(np.isnan(self.comma_values), self.point_values, self.comma_values)


class _AffixedNumbers(NamedTuple):
    digits: pa.Array
    signs: Array
    """1 or −1, and NaN where the signs and parentheses are inconsistent."""
    units: pa.Array


def is_possibly_numeric(column: pa.Array) -> bool:
    """Return False for a long column in which an evenly spaced sample is mostly text."""
    if len(column) <= _SAMPLE_SIZE:
        return True
    sample = parse_numbers(column.take(np.linspace(0, len(column) - 1, _SAMPLE_SIZE).astype(int)))
    return bool(_MAX_TEXT_TO_NUMBER_RATIO * sample.is_number.sum() >= sample.is_text.sum())


def parse_numbers(column: pa.Array) -> ParsedColumn:
    """Parse trimmed strings as numbers. Each slower pass gets only the cells that are still unparsed."""
    point_values, comma_values = _parse_with_each_mark(column)
    unparsed = np.flatnonzero(np.isnan(point_values) & np.isnan(comma_values))
    is_missing = np.zeros(len(column), dtype=bool)
    is_missing[unparsed] = match_cells(column.take(unparsed), _MISSING_NUMBER)
    unparsed = unparsed[~is_missing[unparsed]]
    unparsed = unparsed[match_cells(column.take(unparsed), _AFFIXED_NUMBER_PREFILTER)]
    if not len(unparsed):
        return ParsedColumn(point_values, comma_values, is_missing)

    digits, signs, units = _split_affixes(column.take(unparsed))
    affixed_point, affixed_comma = (signs * values for values in _parse_with_each_mark(digits))
    is_parsed = ~(np.isnan(affixed_point) & np.isnan(affixed_comma))
    unitless_count = len(column) - len(unparsed) - int(is_missing.sum())
    unit = _find_column_unit(units.filter(is_parsed), unitless_count)
    is_currency = match_cells(pa.array([unit]), _CURRENCY)[0]
    if unit and not is_currency:  # Beside 1.2k or 40%, a nonzero number with no unit may be on another scale.
        is_nonzero = point_values != 0
        point_values[is_nonzero] = comma_values[is_nonzero] = np.nan
    has_unit = convert_to_mask(pc.is_in(units, pa.array([unit, ""] if is_currency else [unit])))
    point_values[unparsed[has_unit]] = affixed_point[has_unit]
    comma_values[unparsed[has_unit]] = affixed_comma[has_unit]
    return ParsedColumn(point_values, comma_values, is_missing, unit)


def _parse_with_each_mark(column: pa.Array) -> tuple[Array, Array]:
    """Return the values with a decimal point, and those that differ with a decimal comma."""
    point_values, comma_values = np.full((2, len(column)), np.nan)
    try:
        point_values[:] = column.cast(pa.float64())
    except pa.ArrowInvalid:
        is_literal = match_cells(column, _FLOAT_LITERAL)
        point_values[is_literal] = column.filter(is_literal).cast(pa.float64())
    is_unparsed = np.isnan(point_values)
    _parse_into(point_values, column, np.flatnonzero(is_unparsed), _DECIMAL_POINT_NUMBER, ",")
    # Among float literals, only short ones like 1.234 are valid with a decimal comma too.
    is_short = (pc.binary_length(column).to_numpy() <= _MAX_AMBIGUOUS_LENGTH) & (np.abs(point_values) >= 1)
    _parse_into(comma_values, column, np.flatnonzero(is_unparsed | is_short), _DECIMAL_COMMA_NUMBER, ".")
    comma_values[comma_values == point_values] = np.nan
    return point_values, comma_values


def _parse_into(values: Array, column: pa.Array, indices: Indices, pattern: str, thousands_mark: str) -> None:
    """Set `values` at those `indices` whose cells match `pattern`."""
    indices = indices[match_cells(column.take(indices), pattern)]
    if len(indices):
        separators = f"[{thousands_mark}]|{_GROUP_SEPARATOR}"
        ungrouped = pc.replace_substring_regex(column.take(indices), separators, "")
        values[indices] = pc.replace_substring(ungrouped, ",", ".").cast(pa.float64())


def _split_affixes(column: pa.Array) -> _AffixedNumbers:
    has_superscript = match_cells(column, r".*\d\p{No}.*")  # NFKC would turn 10² into 102.
    normalized = pc.if_else(has_superscript, "", pc.utf8_normalize(column, "NFKC"))
    normalized = trim_cells(pc.replace_substring_regex(normalized, "[−–]", "-"))
    matches = pc.extract_regex(normalized, _AFFIXED_NUMBER)
    groups = {field.name: pc.struct_field(matches, field.name).fill_null("") for field in matches.type}

    def count_symbol(symbol: str, *group_names: str) -> np.ndarray:
        return np.sum([convert_to_mask(pc.equal(groups[name], symbol)) for name in group_names], axis=0)

    parenthesis_count = count_symbol("(", "open", "inner")
    negation_count = parenthesis_count + count_symbol("-", "sign", "inner", "minus")
    is_consistent = (parenthesis_count == count_symbol(")", "close", "end")) & (negation_count <= 1)
    signs = np.where(is_consistent, 1.0 - 2.0 * negation_count, np.nan)
    units = pc.binary_join_element_wise(groups["currency"], groups["unit"], "")
    return _AffixedNumbers(groups["digits"], signs, units)


def _find_column_unit(units: pa.Array, unitless_count: int) -> str:
    """Return the unit of the majority of the numbers, or "". A sole currency needs no majority."""
    counts = {item["values"]: item["counts"] for item in pc.value_counts(units).to_pylist()}
    unitless_count += counts.pop("", 0)
    unit = max(counts, key=counts.__getitem__, default="")
    if match_cells(pa.array([unit]), _MONTH)[0]:
        return ""
    if len(counts) == 1 and match_cells(pa.array([unit]), _CURRENCY)[0]:
        return str(unit)
    return str(unit) if counts.get(unit, 0) > max(1, (unitless_count + sum(counts.values())) / 2) else ""
