"""Formats numbers for a page, and labels each as exact, an estimate with its error, or a bound.

    numbers.render_row(numbers.label_exact("Diameter", 2.83), numbers.label_estimate("Rate", 0.412, 0.003))

`label`, `kind` and `help` are Markdown: pass user-supplied text through `text.escape_markdown`.
"""

import math
from dataclasses import dataclass

import streamlit as st

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_FIXED_NOTATION_EXPONENTS = range(-4, 7)  # from 0.0001 to 9,999,999
# Both correspond to about 1e±300, which leaves a margin to the limits of a float64.
_MIN_MAGNITUDE, _MAX_ABS_LOG = 1e-300, 690
_ROUNDING_TOLERANCE = 1e-9  # in units of the last digit, so that 0.25 is not rounded up to 0.251


@dataclass(frozen=True)
class LabeledNumber:
    """A formatted `value`, with its `label` and a `kind` such as "exact" or "lower bound"."""

    label: str
    value: str
    kind: str
    help: str | None = None


def format_number(value: float, digits: int = 3, *, round_direction: int = 0) -> str:
    """Format `value` to `digits` significant digits: 0.0123, 12,345 or 1.23 × 10¹⁴.

    `round_direction` is −1 to round down, 1 to round up, or 0 to round to nearest.
    """
    if not math.isfinite(value):
        return "undefined" if math.isnan(value) else "∞" if value > 0 else "−∞"
    if abs(value) < _MIN_MAGNITUDE:
        return "0"
    exponent = math.floor(math.log10(abs(value)))
    is_fixed_notation = exponent in _FIXED_NOTATION_EXPONENTS
    if round_direction:
        unit = 10.0 ** (min(exponent - digits + 1, 0) if is_fixed_notation else exponent - digits + 1)
        value = round_direction * math.ceil(round_direction * value / unit - _ROUNDING_TOLERANCE) * unit
    if is_fixed_notation:
        text = f"{value:,.{max(digits - 1 - exponent, 0)}f}"
        return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")
    mantissa_text, exponent_text = f"{value:.{digits - 1}e}".split("e")
    superscript = str(int(exponent_text)).translate(_SUPERSCRIPTS)
    return f"{float(mantissa_text):g} × 10{superscript}".replace("-", "−")


def format_from_log(log_value: float) -> str:
    """Format exp(`log_value`), even if it is outside the range of a float."""
    if _is_exp_representable(log_value):
        return format_number(float(f"{math.exp(log_value):.3g}"))
    return "10" + str(round(log_value / math.log(10))).translate(_SUPERSCRIPTS)


def format_log_likelihood(value: float) -> str:
    """Format a log-likelihood to three decimals, since only its differences are meaningful."""
    return f"{value:.3f}".replace("-", "−")


def label_exact(label: str, value: float | str, *, digits: int = 4, help: str | None = None) -> LabeledNumber:
    """Label a `value` that is correct to every digit shown."""
    text = value if isinstance(value, str) else format_number(value, digits)
    return LabeledNumber(label, text, "exact", help)


def label_exact_from_log(label: str, log_value: float) -> LabeledNumber:
    """Label the exact number exp(`log_value`), which may be outside the range of a float."""
    if _is_exp_representable(log_value):
        return label_exact(label, math.exp(log_value))
    return LabeledNumber(label, format_from_log(log_value), "to the nearest power of ten")


def label_estimate(
    label: str, value: float, error: float, *, error_name: str = "standard error", help: str | None = None
) -> LabeledNumber:
    """Label an estimate, rounded to the second significant digit of its `error`."""
    kind, digits = f"estimate ± {error_name}", 4
    if 1e-6 <= error < 10 and abs(value) < 1e7:
        decimals = 1 - math.floor(math.log10(error))
        text = f"{value:z,.{decimals}f} ± {error:.{decimals}f}".replace("-", "−")
        return LabeledNumber(label, text, kind, help)
    if 0 < error < math.inf and 0 < abs(value) < math.inf:
        digits = min(max(math.floor(math.log10(abs(value))) - math.floor(math.log10(error)) + 2, 1), 7)
    return LabeledNumber(label, f"{format_number(value, digits)} ± {format_number(error, 2)}", kind, help)


def label_lower_bound(label: str, value: float, *, help: str | None = None) -> LabeledNumber:
    """Label a lower bound, rounded down."""
    return LabeledNumber(label, f"≥ {format_number(value, round_direction=-1)}", "lower bound", help)


def label_upper_bound(label: str, value: float, *, help: str | None = None) -> LabeledNumber:
    """Label an upper bound, rounded up."""
    return LabeledNumber(label, f"≤ {format_number(value, round_direction=1)}", "upper bound", help)


def label_interval(label: str, lower: float, upper: float, *, help: str | None = None) -> LabeledNumber:
    """Label a number known to lie between `lower` and `upper`, which are rounded outwards."""
    text = f"{format_number(lower, round_direction=-1)} to {format_number(upper, round_direction=1)}"
    return LabeledNumber(label, text, "bounds", help)


def render_row(*numbers: LabeledNumber) -> None:
    """Render `numbers` in a row, which wraps on a narrow screen."""
    with st.container(horizontal=True, gap="medium"):
        for number in numbers:
            st.metric(
                number.label, number.value, delta_description=number.kind, help=number.help, width="content"
            )


def _is_exp_representable(log_value: float) -> bool:
    return abs(log_value) < _MAX_ABS_LOG or math.isinf(log_value)
