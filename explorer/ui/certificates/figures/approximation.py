"""Figures of a convex function's minimax approximations, and of their errors against the degree."""

import plotly.graph_objects as go

from explorer.plotting import style
from explorer.sos.approximation import ApproximationResult
from explorer.ui.certificates.figures.polynomials import build_contour_trace

_SERIES_STYLES = (("sos-convex", style.BLUE, "solid"), ("any polynomial", style.ORANGE, "dash"))


def plot_approximation(result: ApproximationResult, degree_index: int) -> go.Figure:
    """Plot the function and its approximants at `degree_index`."""
    axis, values = result.axis, result.values
    if values.ndim == 2:
        traces = [
            build_contour_trace(axis, values, "f", style.GRAY, values, dash="dot", width=1.8),
            build_contour_trace(
                axis, result.sos_convex[degree_index].values, "sos-convex", style.BLUE, values, width=1.8
            ),
        ]
        return style.create_figure(traces, x="x", y="y", equal=True, height=370)
    lines = [go.Scatter(x=axis[::4], y=values[::4], name="f", line={"color": style.GRAY, "width": 4})]
    for (name, color, dash), approximants in zip(
        _SERIES_STYLES, (result.sos_convex, result.unconstrained), strict=True
    ):
        line = {"color": color, "dash": dash}
        lines.append(go.Scatter(x=axis[::4], y=approximants[degree_index].values[::4], name=name, line=line))
    return style.create_figure(lines, x="x", y="value", height=370)


def plot_approximation_errors(result: ApproximationResult, degree_index: int) -> go.Figure:
    """Plot the maximum error against the degree, with larger markers at `degree_index`."""
    traces = [
        go.Scatter(
            x=[approximant.degree for approximant in approximants],
            y=[max(approximant.error, 1e-16) for approximant in approximants],
            name=name,
            mode="lines+markers",
            line={"color": color, "dash": dash},
            marker={"size": [14 if k == degree_index else 7 for k in range(len(approximants))], "opacity": 1},
        )
        for (name, color, dash), approximants in zip(
            _SERIES_STYLES, (result.sos_convex, result.unconstrained), strict=True
        )
    ]
    return style.create_figure(
        traces, x="degree", y="maximum error", log_y=True, height=370, xaxis={"dtick": 2}
    )
