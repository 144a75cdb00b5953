"""The Theorem 2.3 view: the dimensions and degrees at which convexity and sos-convexity coincide."""

import streamlit as st

from explorer.sos import examples
from explorer.ui.framework import controls

_DEGREE_LABELS = {2: "Degree 2", 4: "Degree 4", 6: "Degree 6", 8: "Degree 8 or more"}
_DIMENSION_LABELS = {1: "1 variable", 2: "2 variables", 3: "3 variables", 4: "4 or more"}


def render_gap_view() -> None:
    """Render the table of dimensions and degrees, with a button for each counterexample."""
    st.markdown(
        "**Is every convex polynomial sos-convex?** Only in one variable, at degree 2, or for quartics in two"
        " variables (Ahmadi and Parrilo). Click a counterexample to see it proved."
    )
    with st.container(width=900, gap="small"):
        for column, title in zip(st.columns(5)[1:], _DEGREE_LABELS.values(), strict=True):
            column.markdown(f"**{title}**", text_alignment="center")
        for dimension, title in _DIMENSION_LABELS.items():
            first, *columns = st.columns(5, vertical_alignment="center")
            first.markdown(f"**{title}**")
            for column, degree in zip(columns, _DEGREE_LABELS, strict=True):
                with column:
                    _render_cell(dimension, degree)
    st.caption(
        "These are the sizes at which Hilbert showed every nonnegative polynomial to be a sum of squares."
        " Where the answer is no, fitting over sos-convex polynomials leaves some convex ones out."
    )


def _render_cell(dimension: int, degree: int) -> None:
    name = examples.GAP_EXAMPLES.get((dimension, degree))
    with st.container(height=56, border=False, horizontal_alignment="center", vertical_alignment="center"):
        if examples.is_convexity_equivalent_to_sos(dimension, degree):
            st.markdown(":green-badge[:material/check: Yes]", text_alignment="center")
        elif name is None:
            st.markdown(":orange-badge[:material/close: No]", text_alignment="center")
        else:
            text = examples.CONVEXITY_EXAMPLES[name].text
            st.button(
                ":orange[:material/close: No: see why]",
                key=f"gap-{name}",
                on_click=_open_example,
                args=(text,),
            )


def _open_example(text: str) -> None:
    controls.set_value("polynomial", text)
    controls.set_value("view", "convexity", default="convexity")
