"""The formula of a fitted density, as plain text and as LaTeX.

The model writes its density in working coordinates. This module adds the change of variables and the support.
"""

import math
import re

import numpy as np

from explorer.fitting.interface import DensityModel
from explorer.fitting.notation import TEXT_NOTATION, FormulaNotation, WorkingFormula, build_latex_notation
from explorer.geometry.bodies import Box
from explorer.geometry.polytope import Polytope

DEFAULT_DIGITS = 10

_MAX_DIGITS = 17
"""Enough to identify any double."""
_MAX_LOG_CONSTANT = 700
"""Beyond this magnitude exp overflows or underflows, so the constant is written as a power of 10."""
_TERMS_PER_LINE = 4
_LATEX_ESCAPES = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}


def formula_text(model: DensityModel) -> str:
    """Write the formula of the density as plain text.

    Parameters
    ----------
    model : FittedDensity
        The model.

    Returns
    -------
    str
        Lines of arithmetic in full precision. The last one defines the density f.

    Examples
    --------
    >>> from explorer import fit
    >>> formula_text(fit([1, 2, 4, 5], degree=2)).splitlines()[-1][:9]
    'f = 0.252'
    """
    notation = TEXT_NOTATION
    formula = model.build_formula(notation)
    lines = [f"# x{j} is the column {name!r}." for j, name in enumerate(model.columns, start=1)]
    if model.support is not None:
        constraints = " and ".join(_format_constraints(model, notation))
        lines.append(f"# f is 0 unless {constraints or 'x is in the support that is saved with the model'}.")
    definitions = _format_working_variables(model, notation) | formula.definitions
    lines += [f"{symbol} = {' '.join(terms)}" for symbol, terms in definitions.items()]
    divisors = "".join(f"/{variable}" for variable in _format_log_variables(model, notation))
    lines.append(f"f = {_format_constant(model, formula, notation)}*{formula.expression}{divisors}")
    return "\n".join(lines) + "\n"


def formula_latex(model: DensityModel, digits: int = DEFAULT_DIGITS, *, names: bool = True) -> str:
    """Write the formula of the density as LaTeX.

    Parameters
    ----------
    model : FittedDensity
        The model.
    digits : int, default 10
        The number of significant digits.
    names : bool, default True
        Whether to list the column name of each variable.

    Returns
    -------
    str
        An `aligned` environment, which needs amsmath.
    """
    notation = build_latex_notation(digits)
    formula = model.build_formula(notation)
    factor = _format_constant(model, formula, notation)
    if divisor := " ".join(_format_log_variables(model, notation)):
        factor = rf"\frac{{{factor}}}{{{divisor}}}"
    lines = [rf"f &= {factor}\,{formula.expression}"]
    if model.support is not None:
        lines.append(
            r"&\quad \text{where } " + (r",\ ".join(_format_constraints(model, notation)) or r"x \in K")
        )
    # Subtracting a centre that is far from zero cancels leading digits.
    coordinates = model.coordinates
    extra_digits = math.ceil(math.log10(1 + np.abs(coordinates.inverse_axes * coordinates.center).max()))
    precise_notation = build_latex_notation(min(digits + extra_digits, _MAX_DIGITS))
    for symbol, terms in (formula.definitions | _format_working_variables(model, precise_notation)).items():
        for start in range(0, len(terms), _TERMS_PER_LINE):
            prefix = r"&\quad " if start else f"{symbol} &= "
            lines.append(prefix + " ".join(terms[start : start + _TERMS_PER_LINE]))
    if names:
        lines += [
            rf"x_{{{j}}} &= \text{{{_escape_latex(name)}}}" for j, name in enumerate(model.columns, start=1)
        ]
    return "\\begin{aligned}\n" + " \\\\\n".join(lines) + "\n\\end{aligned}\n"


def _format_working_variables(model: DensityModel, notation: FormulaNotation) -> dict[str, list[str]]:
    """Return the signed terms of each working variable, by its symbol."""
    coordinates, offsets = model.coordinates, []
    for j, (center, is_log) in enumerate(
        zip(coordinates.center, coordinates.log_scale, strict=True), start=1
    ):
        variable = notation.variable.format("x", j)
        shift = f"{'-' if center >= 0 else '+'} {notation.format_number(abs(center))}"
        offsets.append(f"({notation.logarithm.format(variable) if is_log else variable} {shift})")
    return {
        notation.variable.format("w", j): notation.format_sum(row, offsets)
        for j, row in enumerate(coordinates.inverse_axes, start=1)
    }


def _format_constant(model: DensityModel, formula: WorkingFormula, notation: FormulaNotation) -> str:
    log_constant = formula.log_constant - model.coordinates.log_determinant
    if abs(log_constant) < _MAX_LOG_CONSTANT:
        return notation.format_number(math.exp(log_constant))
    return "10" + notation.power.format(f"({notation.format_number(log_constant / math.log(10))})")


def _format_log_variables(model: DensityModel, notation: FormulaNotation) -> list[str]:
    return [notation.variable.format("x", j + 1) for j in np.flatnonzero(model.coordinates.log_scale)]


def _format_constraints(model: DensityModel, notation: FormulaNotation) -> list[str]:
    """Return the inequalities of a box or a polytope, and none for any other body."""
    variables = [notation.variable.format("x", j + 1) for j in range(model.dimension)]
    separator = f" {notation.less_equal} "
    if isinstance(model.support, Polytope):
        return [
            " ".join(notation.format_sum(row, variables)) + separator + notation.format_number(bound)
            for row, bound in zip(model.support.A, model.support.b, strict=True)
            if row.any()
        ]
    if not isinstance(model.support, Box):
        return []
    constraints = []
    for variable, *bounds in zip(variables, *model.support.bounds, strict=True):
        lower, upper = ([notation.format_number(bound)] if math.isfinite(bound) else [] for bound in bounds)
        if lower or upper:
            constraints.append(separator.join([*lower, variable, *upper]))
    return constraints


def _escape_latex(name: str) -> str:
    return re.sub(
        r"[\\^~{}$&#_%]", lambda match: _LATEX_ESCAPES.get(match[0], "\\" + match[0]), " ".join(name.split())
    )
