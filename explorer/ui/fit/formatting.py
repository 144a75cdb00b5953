"""Text that several views share: a model's hyperparameters, and estimates with their errors."""

import math

from explorer.fitting.model import FittedDensity
from explorer.ui.framework.numbers import format_number

# Outside this range, fixed-point notation is too long for a table cell.
_MIN_FIXED_POINT_EXPONENT, _MAX_FIXED_POINT_VALUE = -6, 1e12
_MAX_SIGNIFICANT_DIGITS = 15  # The precision of a float.


def format_hyperparameters(model: FittedDensity) -> str:
    """Return the degree and tails of each of the model's components: "Degree 4, light tails"."""
    return "; ".join(
        f"Degree {component.degree}, "
        + (f"heavy tails (s = −{-component.s:g})" if component.s else "light tails")
        for component in model.hyperparameters
    )


def format_estimate(value: float, error: float) -> str:
    """Return "value ± error", with `error` rounded up to one digit and `value` to the same decimal place."""
    if not (math.isfinite(value) and 0 < error < math.inf):
        return format_number(value)
    exponent = math.floor(math.log10(error))
    if exponent >= _MIN_FIXED_POINT_EXPONENT and max(abs(value), error) < _MAX_FIXED_POINT_VALUE:
        # Adding 0.0 turns −0.0 into 0.0.
        rounded = round(value, -exponent) + 0.0, math.ceil(error / 10**exponent - 1e-9) * 10**exponent
        return " ± ".join(f"{number:,.{max(-exponent, 0)}f}" for number in rounded).replace("-", "−")
    value = round(value, -exponent)
    digits = min(math.floor(math.log10(abs(value))) - exponent + 1, _MAX_SIGNIFICANT_DIGITS) if value else 1
    return f"{format_number(value, digits)} ± {format_number(error, 1, round_direction=1)}"
