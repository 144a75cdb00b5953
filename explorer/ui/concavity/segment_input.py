"""Input of a line segment on a planar view: by sliders, or by a drag across the chart that sets them."""

from collections.abc import Callable

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from explorer._util.arrays import Array
from explorer.plotting.planar_view import PlanarView, build_section_view
from explorer.plotting.style import ORANGE
from explorer.ui.framework import controls
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.problem.sidebar import SidebarProblem

_CHART_KEY = "segment_chart"
_ENDPOINT_KEYS = (("from_across", "from_up"), ("to_across", "to_up"))
_AXIS_DESCRIPTIONS = ("left to right", "bottom to top")
_MIN_DRAG_LENGTH = 0.02  # In relative coordinates. A shorter drag is taken to be accidental.


def compute_central_section(problem: SidebarProblem) -> PlanarView:
    """Return the cached section through the centre of `problem`, along x₁ and x₂."""
    return compute(build_section_view, problem.density, problem.body, private=problem.private)


def format_section_note(problem: SidebarProblem) -> str:
    """Return a sentence to append to a caption if the section is not the whole body, and otherwise ""."""
    return " The picture is a section through the centre." if problem.body.dimension > 2 else ""


def render_endpoint_controls(dimension: int, defaults: Array, letters: str) -> Array:
    """Render sliders for two endpoints named by `letters`, and return their relative coordinates as rows."""
    relative_ends = defaults[:, : min(dimension, 2)].copy()
    with st.popover("Ends", help="Dragging across the picture sets these too."):
        for (end, axis), default in np.ndenumerate(relative_ends):
            label = f"End *{letters[end]}*, {_AXIS_DESCRIPTIONS[axis]}"
            relative_ends[end, axis] = controls.render_slider(
                label, _ENDPOINT_KEYS[end][axis], -1.0, 1.0, default=float(default), step=0.01
            )
    return relative_ends


def set_endpoint_controls(view: PlanarView, ends: Array) -> None:
    """Set the sliders of `render_endpoint_controls` to `ends`, which are in the coordinates of `view`."""
    for (end, axis), value in np.ndenumerate(view.to_relative(ends).clip(-1, 1).round(2)):
        controls.set_value(_ENDPOINT_KEYS[end][axis], float(value))


def render_draggable_chart(
    figure: go.Figure, view: PlanarView, on_drag: Callable[[Array], None], *, alt: str
) -> None:
    """Render `figure`. A drag calls `on_drag` with its two endpoints, in the coordinates of `view`."""

    def handle_selection() -> None:
        for lasso in st.session_state[_CHART_KEY].selection.lasso[-1:]:
            ends = np.array([lasso["x"], lasso["y"]], dtype=float).T[[0, -1], : len(view.limits)]
            if np.ptp(view.to_relative(ends), axis=0).max() > _MIN_DRAG_LENGTH:
                on_drag(ends)

    # Plotly closes a lasso with a straight line from its first point to its last, which shows the segment.
    figure.layout.dragmode = "lasso"
    figure.layout.newselection = {"line": {"color": ORANGE, "width": 3, "dash": "solid"}}
    # Streamlit would otherwise set these modes after the chart is drawn, which draws it again.
    figure.layout.clickmode, figure.layout.hovermode = "event", "closest"
    render_chart(
        figure,
        "picture",
        alt=alt,
        key=_CHART_KEY,
        on_select=handle_selection,
        selection_mode="lasso",
        config={"displayModeBar": False, "doubleClick": False},
    )
