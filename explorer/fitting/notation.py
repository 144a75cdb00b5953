"""The notations, plain text and LaTeX, in which a model writes its formula."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class FormulaNotation:
    """Templates for `str.format`, and the format of numbers.

    Terms of degree 2 or less whose coefficient is below `zero_tolerance` may be omitted.
    """

    format_number: Callable[[float], str]
    variable: str
    power: str
    bracketed_power: str
    exponential: str
    logarithm: str
    times: str
    less_equal: str
    zero_tolerance: float = 0.0

    def format_sum(self, coefficients: Iterable[float], factors: list[str]) -> list[str]:
        """Return the signed terms of Σ coefficient·factor, without those whose coefficient is 0."""
        terms = [
            f"{'-' if value < 0 else '+'} {self.format_number(abs(value))}{self.times * bool(factor)}{factor}"
            for value, factor in zip(coefficients, factors, strict=True)
            if value
        ] or ["0"]
        return [terms[0].removeprefix("+ "), *terms[1:]]


class WorkingFormula(NamedTuple):
    """The normalised density exp(`log_constant`)·`expression`, in the working variables w1, w2, ….

    `definitions` maps each auxiliary symbol in `expression` to the signed terms of its sum.
    """

    log_constant: float
    expression: str
    definitions: dict[str, list[str]]


TEXT_NOTATION = FormulaNotation(
    format_number=lambda value: repr(float(value)),
    variable="{}{}",
    power="^{}",
    bracketed_power="({})^({})",
    exponential="exp({})",
    logarithm="log({})",
    times="*",
    less_equal="<=",
)


def build_latex_notation(digits: int) -> FormulaNotation:
    """Return the LaTeX notation, with `digits` significant digits."""
    return FormulaNotation(
        format_number=lambda value: re.sub(r"e\+?(-?)0*(\d+)", r"\\cdot 10^{\1\2}", f"{value:.{digits}g}"),
        variable="{}_{{{}}}",
        power="^{{{}}}",
        bracketed_power=r"\bigl({}\bigr)^{{{}}}",
        exponential="e^{{{}}}",
        logarithm=r"\ln {}",
        times=r"\,",
        less_equal=r"\le",
        zero_tolerance=10.0 ** -(digits + 3),
    )
