"""The colours and layout of every chart.

The colours adapt Okabe and Ito's colour-blind-safe palette to both light and dark themes, and backgrounds are
transparent. A figure is therefore independent of the theme, and can be cached.
"""

import html
from collections.abc import Iterable
from typing import Any

import plotly.graph_objects as go

BLUE = "#2f86de"
"""The main result: a density, a fit, a measured curve."""
ORANGE = "#e69500"
"""A reference that the main result is compared with."""
GREEN = "#10a37a"
RED = "#dd5a1c"
"""A cut, a violation, a rejection."""
PURPLE = "#c873a6"
SKY = "#56b4e9"
GRAY = "#858f9e"
"""Data, outlines and reference lines."""
SERIES_COLORS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, GRAY)
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")
"""Line styles, so that colour is not the only difference between series."""


def apply_opacity(color: str, opacity: float) -> str:
    """Return the `#rrggbb` string `color` as an `rgba()` string with `opacity`, in [0, 1]."""
    red, green, blue = bytes.fromhex(color[1:])
    return f"rgba({red},{green},{blue},{opacity:g})"


DENSITY_SCALE = ((0.0, apply_opacity(BLUE, 0.04)), (1.0, apply_opacity(BLUE, 0.85)))
"""For heatmaps and filled contours: from nearly transparent to blue."""
SURFACE_SCALE = ((0.0, "#27508f"), (0.35, BLUE), (0.7, "#7cc6e8"), (1.0, "#ffe2a0"))
"""For surfaces, which must be opaque."""

_TRANSPARENT = "rgba(0,0,0,0)"
AXIS_STYLE = {
    "zeroline": False,
    "gridcolor": apply_opacity(GRAY, 0.18),
    "exponentformat": "power",
    "automargin": True,
}


def escape_html(text: object) -> str:
    """Escape user-supplied `text` for a title, name, tick or hover label, which Plotly parses as HTML."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def create_figure(
    traces: Iterable[Any] = (),
    *,
    x: str = "",
    y: str = "",
    log_x: bool = False,
    log_y: bool = False,
    equal: bool = False,
    height: int = 380,
    **layout: Any,
) -> go.Figure:
    """Return a styled figure with the axis titles `x` and `y`. `equal` gives both axes the same scale.

    `traces` are graph objects or dicts, and `layout` overrides the default Plotly layout. Passing all traces
    here is several times faster than `add_trace`.
    """
    x_axis = AXIS_STYLE | {"title": {"text": x}} | ({"type": "log"} if log_x else {})
    y_axis = AXIS_STYLE | {"title": {"text": y}} | ({"type": "log"} if log_y else {})
    if equal:
        x_axis |= {"constrain": "domain"}
        y_axis |= {"scaleanchor": "x", "constrain": "domain"}
    default_layout = {
        # Plotly's own template would be copied into every figure, which is most of the cost of a small one.
        "template": {"layout": {"colorway": SERIES_COLORS}},
        "colorway": SERIES_COLORS,
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 36, "b": 8},
        "paper_bgcolor": _TRANSPARENT,
        "plot_bgcolor": _TRANSPARENT,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "bgcolor": _TRANSPARENT},
        "modebar": {"bgcolor": _TRANSPARENT, "color": GRAY, "activecolor": BLUE},
        "xaxis": x_axis,
        "yaxis": y_axis,
    }
    return go.Figure(list(traces), _merge_layouts(default_layout, layout))


def create_fixed_margin_figure(traces: Iterable[Any], height: int = 330, **layout: Any) -> go.Figure:
    """Call `create_figure` with fixed margins and horizontal ticks, so that Plotly skips measuring text."""
    axis = {"automargin": False, "tickangle": 0, "ticklabeloverflow": "allow"}
    fixed_layout = {
        "margin": {"l": 62, "r": 10, "t": 36, "b": 52},
        "xaxis": axis,
        "yaxis": axis,
        "legend": {"traceorder": "normal"},
    }
    return create_figure(traces, height=height, **_merge_layouts(fixed_layout, layout))


def _merge_layouts(defaults: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Merge `overrides` into `defaults` recursively. Plotly's `update_layout` takes milliseconds."""
    return defaults | {
        name: _merge_layouts(defaults[name], value) if name in defaults and isinstance(value, dict) else value
        for name, value in overrides.items()
    }
