"""Figures of a polynomial, with the regions where its form is negative."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.plotting import style
from explorer.ui.certificates.figures.sections import PolynomialSection

_SIGNED_COLOR_SCALE = (
    (0.0, style.apply_opacity(style.RED, 0.85)),
    (0.4999, style.apply_opacity(style.RED, 0.3)),
    (0.5, style.apply_opacity(style.BLUE, 0.02)),
    (1.0, style.apply_opacity(style.BLUE, 0.6)),
)


def plot_section(
    section: PolynomialSection,
    names: Sequence[str],
    quantity: str,
    *,
    mark_point: bool = False,
    direction: Array | None = None,
    height: int = 400,
) -> go.Figure:
    """Plot the section, in red where the form is negative.

    `quantity` labels the form's minimum eigenvalue. `mark_point` adds the section's point and `direction`.
    """
    titles = [style.escape_html(names[i]) for i in section.variable_indices]
    if len(titles) == 1:
        return style.create_figure(
            _build_curve_traces(section, quantity, mark_point),
            x=titles[0],
            y="g",
            height=height,
            showlegend=True,
        )
    traces = _build_heatmap_traces(section, quantity)
    if mark_point:
        traces += _build_counterexample_traces(section, direction)
    axis_style = {"range": [section.axis[0], section.axis[-1]], "showgrid": False}
    return style.create_figure(
        traces, x=titles[0], y=titles[1], equal=True, height=height, xaxis=axis_style, yaxis=axis_style
    )


def plot_line_profile(steps: Array, values: Array, x_title: str, quantity: str) -> go.Figure:
    """Plot the form along a line through a counterexample, which is at step 0."""
    fill_style = {
        "mode": "none",
        "fill": "tozeroy",
        "fillcolor": style.apply_opacity(style.RED, 0.3),
        "hoverinfo": "skip",
    }
    traces = [
        go.Scatter(x=steps, y=np.minimum(values, 0), name="negative part", **fill_style),
        go.Scatter(x=steps, y=values, name=quantity, line={"color": style.BLUE}),
        _build_point_trace(0, values[np.abs(steps).argmin()]),
    ]
    axis = {"zeroline": True, "zerolinecolor": style.GRAY}
    return style.create_figure(
        traces, x=style.escape_html(x_title), y=quantity, height=250, showlegend=False, yaxis=axis
    )


def build_contour_trace(
    axis: Array, values: Array, name: str, color: str, reference_values: Array, **line: Any
) -> go.Contour:
    """Return contours at quantiles of `reference_values`, which spaces them evenly on a steep function."""
    levels = np.quantile(reference_values, np.linspace(0, 1, 41))
    ranks = np.interp(values, levels, np.linspace(0, 1, 41))
    return go.Contour(
        x=axis,
        y=axis,
        z=ranks.T.astype(np.float32),
        name=name,
        contours={"coloring": "none", "start": 0.05, "end": 0.95, "size": 0.1},
        line={"color": color, "width": 1.2} | line,
        hoverinfo="skip",
        showlegend=True,
    )


def _build_curve_traces(section: PolynomialSection, quantity: str, mark_point: bool) -> list[go.Scatter]:
    values, is_negative = section.values[:, 0], section.min_eigenvalues[:, 0] < 0
    traces = [go.Scatter(x=section.axis, y=values, name="g", line={"color": style.BLUE})]
    if is_negative.any():
        negative_values = np.where(is_negative, values, np.nan)
        line = {"color": style.RED, "width": 5}
        traces.append(
            go.Scatter(x=section.axis, y=negative_values, name=f"{quantity} < 0", mode="lines", line=line)
        )
    if mark_point:
        traces.append(_build_point_trace(section.point[0], np.interp(section.point[0], section.axis, values)))
    return traces


def _build_heatmap_traces(section: PolynomialSection, quantity: str) -> list[Any]:
    # Each sign has its own scale, so that small negative values remain visible beside large positive ones.
    eigenvalues = section.min_eigenvalues
    extreme = np.where(eigenvalues < 0, eigenvalues.min(), eigenvalues.max())
    shade = np.sign(eigenvalues) * np.sqrt(eigenvalues / np.where(extreme == 0, 1, extreme))
    traces = [
        go.Heatmap(
            x=section.axis,
            y=section.axis,
            z=shade.T.astype(np.float32),
            name="shade",
            customdata=eigenvalues.T,
            zmin=-1,
            zmax=1,
            zsmooth="best",
            colorscale=_SIGNED_COLOR_SCALE,
            showscale=False,
            hovertemplate=f"(%{{x:.3g}}, %{{y:.3g}})<br>{quantity} %{{customdata:.3g}}<extra></extra>",
        ),
        build_contour_trace(section.axis, section.values, "levels of g", style.GRAY, section.values),
    ]
    for sign, color, mask in ((">", style.BLUE, eigenvalues > 0), ("<", style.RED, eigenvalues < 0)):
        if mask.any():
            legend_marker = {"symbol": "square", "size": 12, "color": style.apply_opacity(color, 0.6)}
            traces.append(
                go.Scatter(
                    x=[None], y=[None], name=f"{quantity} {sign} 0", mode="markers", marker=legend_marker
                )
            )
    return traces


def _build_counterexample_traces(section: PolynomialSection, direction: Array | None) -> list[go.Scatter]:
    center = section.point[list(section.variable_indices)]
    if direction is None:
        return [_build_point_trace(*center)]
    projected = direction[list(section.variable_indices)]
    x, y = (center + np.outer([-1, 1], projected / np.linalg.norm(projected) * section.axis[-1] / 5)).T
    strokes = ({"color": "white", "width": 7}, {"color": style.RED, "width": 3})
    lines = [
        go.Scatter(x=x, y=y, name="direction", mode="lines", line=stroke, showlegend=False)
        for stroke in strokes
    ]
    return [*lines, _build_point_trace(*center)]


def _build_point_trace(x: float, y: float) -> go.Scatter:
    marker = {"color": style.RED, "size": 11, "line": {"color": "white", "width": 2}}
    return go.Scatter(x=[x], y=[y], name="the point", mode="markers", marker=marker, showlegend=False)
