"""A text input for a formula, with example buttons in the sidebar."""

from collections.abc import Mapping

import streamlit as st

from explorer import limits
from explorer.sos.polynomial import parse_polynomial
from explorer.ui.framework import controls
from explorer.ui.framework.notation import render_polynomial

_POLYNOMIAL_HELP = (
    f"Up to {limits.POLYNOMIAL_VARIABLES.max_value} variables and degree"
    f" {limits.POLYNOMIAL_DEGREE.max_value}, with a Gram matrix of up to {limits.GRAM_SIZE.max_value} rows."
    " Decimals and fractions are taken exactly."
)


def render_formula_input(label: str, name: str, examples: Mapping[str, str], *, help: str) -> str:
    """Render the input and return its text. `examples` maps titles to texts, and the first is the default."""
    default = next(iter(examples.values()))
    text = controls.render_text_input(label, name, default=default, help=help)
    with st.sidebar:
        st.markdown("**Examples**")
        for title, example in examples.items():
            st.button(
                title,
                type="primary" if example == text else "secondary",
                width="stretch",
                on_click=controls.set_value,
                args=(name, example),
                kwargs={"default": default},
            )
    return text


def render_polynomial_input(name: str, examples: Mapping[str, str]) -> str:
    """Render a polynomial input with its parsed form below it, and return the text."""
    text = render_formula_input("Polynomial $g$", name, examples, help=_POLYNOMIAL_HELP)
    render_polynomial(parse_polynomial(text))
    return text
