"""The sidebar's density families, and their controls.

To add a family, write its `Density` subclass and add one entry to `DENSITY_FAMILIES`.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from explorer.densities.density import Density
from explorer.densities.families import Cauchy, Gaussian, SConcave, StudentT, Uniform
from explorer.densities.formula import Formula
from explorer.densities.spectrum import compute_concavity_threshold
from explorer.errors import InputError
from explorer.expressions.names import format_names, has_default_names
from explorer.ui.framework import controls
from explorer.ui.framework.array_input import parse_optional_array
from explorer.ui.framework.notation import render_formula
from explorer.ui.framework.text import format_code_span

_MIN_S = -2.0
_LINK_TOLERANCE = 1e-11  # A link holds a number to twelve significant digits.
_DF_OPTIONS = (0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 20.0, 50.0, 100.0)
_MATRIX_HELP = "One number, a list for a diagonal, or rows with semicolons between: `2, 1; 1, 2`."

_Arguments = dict[str, Any]


class DensityFamily(NamedTuple):
    """One option of the sidebar's Density menu.

    Attributes
    ----------
    label : str
        The option's text.
    constructor : callable
        Builds the density from keyword arguments.
    render_controls : callable
        Takes the names of the body's variables, renders the family's controls, and returns those arguments.
    render_preview : callable, optional
        Renders the constructed density under its controls.
    """

    label: str
    constructor: Callable[..., Density]
    render_controls: Callable[[tuple[str, ...]], _Arguments]
    render_preview: Callable[[Any], None] | None = None


def render_density_controls(kind: str, names: tuple[str, ...]) -> Density:
    """Render the controls of `DENSITY_FAMILIES[kind]`, and return their density in the variables `names`."""
    if kind not in DENSITY_FAMILIES:
        raise InputError(f"density must be one of {', '.join(map(repr, DENSITY_FAMILIES))}; got {kind!r}.")
    family = DENSITY_FAMILIES[kind]
    density = family.constructor(**family.render_controls(names))
    if family.render_preview is not None:
        family.render_preview(density)
    return density


def snap_to_option(s: float, options: Iterable[float]) -> float:
    """Return the option that equals `s` to the precision of a link, or else `s`.

    A fraction that a link has rounded could otherwise fall on the wrong side of a theorem's threshold.
    """
    return next((option for option in options if abs(option - s) < _LINK_TOLERANCE), s)


def _render_no_controls(names: tuple[str, ...]) -> _Arguments:
    return {}


def _render_gaussian_controls(names: tuple[str, ...]) -> _Arguments:
    with st.expander("Mean and covariance", type="compact"):
        mean = controls.render_text_input("Mean", "density_m", placeholder="0")
        covariance = controls.render_text_input(
            "Covariance", "density_covariance", placeholder="1", help=_MATRIX_HELP
        )
    return {
        "mean": parse_optional_array("The mean", mean),
        "covariance": parse_optional_array("The covariance", covariance),
    }


def _render_cauchy_controls(names: tuple[str, ...]) -> _Arguments:
    with st.expander("Centre *m* and matrix *A*", type="compact"):
        center = controls.render_text_input("Centre *m*", "density_m", placeholder="0")
        matrix = controls.render_text_input("Matrix *A*", "density_A", placeholder="1", help=_MATRIX_HELP)
        st.caption(r"$f = (1 + |A(x - m)|^2/\nu)^{-(\nu + n)/2}$, and $\nu = 1$ for Cauchy.")
    return {"A": parse_optional_array("A", matrix), "m": parse_optional_array("m", center)}


def _render_student_controls(names: tuple[str, ...]) -> _Arguments:
    df = controls.render_select_slider("Degrees of freedom", "density_df", _DF_OPTIONS, default=3.0)
    return {"df": df} | _render_cauchy_controls(names)


def _render_formula_controls(names: tuple[str, ...]) -> _Arguments:
    if has_default_names(names):
        variables = "`x1`, `x2`, … (or `x`, `y`, `z`)"
    else:
        variables = format_code_span(format_names(names), 200)
    radius = "" if "r" in names else " and `r` = |x|"
    help_text = f"In {variables}{radius}, with `^`, `abs`, `exp`, `max` and so on."
    text = controls.render_text_input(
        "*f*(*x*) =", "density_formula", default="exp(-abs(x1) - r^2/2)", help=help_text
    )
    return {"text": text, "names": names}


def _render_s_controls(names: tuple[str, ...]) -> _Arguments:
    """Render a slider for s, with ticks at the threshold −1/(n − 1), Cauchy's −1/(n + 1) and 0."""
    dimension = len(names)
    ticks = {-1 / (dimension + 1): ("Cauchy", f"−1/{dimension + 1}"), 0.0: ("log-concave", "0")}
    if dimension > 1:
        ticks[compute_concavity_threshold(dimension)] = (
            "threshold",
            f"−1/{dimension - 1}".removesuffix("/1"),
        )
    options = _build_s_options(dimension, list(ticks))

    def format_option(s: float) -> str:
        s = snap_to_option(s, ticks)
        return ticks[s][1] if s in ticks else f"{s:g}".replace("-", "−")

    selected = controls.render_select_slider(
        "Concavity *s*",
        "s",
        options,
        default=0.0,
        format_func=format_option,
        help="The density is $(1 - s|x|)_+^{1/s}$, which is exactly $s$-concave. "
        "A lower $s$ gives heavier tails, and the paper's guarantee holds down to $-1/(n-1)$.",
    )
    selected = snap_to_option(selected, ticks)
    sorted_options = sorted(options | {selected})
    last_index = len(sorted_options) - 1
    spans = (
        f'<span style="left:{sorted_options.index(s) / last_index:.1%}">{name}<br>{text}</span>'
        for s, (name, text) in ticks.items()
    )
    st.html(f'<div class="ruler">{"".join(spans)}</div>')
    return {"s": selected}


def _build_s_options(dimension: int, ticks: list[float]) -> set[float]:
    """Return the slider's values, spaced so that `ticks` stay apart even if they agree to three decimals."""
    cauchy_s, threshold = -1 / (dimension + 1), compute_concavity_threshold(dimension)
    if dimension == 1:
        below_cauchy = [*np.geomspace(_MIN_S, cauchy_s, 17)]
    else:
        below_cauchy = [*np.geomspace(_MIN_S, threshold, 8), *np.linspace(threshold, cauchy_s, 10)]
    values = [*below_cauchy, *np.linspace(cauchy_s, 0, 11), *np.linspace(0, 1, 11)]
    digit_count = 2 if dimension < 6 else 3 if dimension < 40 else 4  # Enough to keep the values distinct.
    return {float(f"{s:.{digit_count}g}") for s in values if not np.isclose(s, ticks).any()} | set(ticks)


DENSITY_FAMILIES = {
    "s": DensityFamily("The s family", SConcave, _render_s_controls),
    "uniform": DensityFamily("Uniform", Uniform, _render_no_controls),
    "gaussian": DensityFamily("Gaussian", Gaussian, _render_gaussian_controls),
    "cauchy": DensityFamily("Cauchy", Cauchy, _render_cauchy_controls),
    "student": DensityFamily("Student-t", StudentT, _render_student_controls),
    "formula": DensityFamily("Your formula", Formula, _render_formula_controls, render_formula),
}
"""The families in menu order, keyed by the value of `density` in a link. The first is the default."""

DENSITY_LABELS = {kind: family.label for kind, family in DENSITY_FAMILIES.items()} | {"fitted": "Your fit"}
"""The menu's options. A fit is not a family: it has no controls, and the sidebar takes its body too."""
