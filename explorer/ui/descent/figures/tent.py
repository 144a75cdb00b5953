"""Figures of the log-likelihood against the degree, and of the tent beside a polynomial fit."""

from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from explorer.fitting.single.model import SingleDensity
from explorer.fitting.tent.estimator import TentDensity
from explorer.fitting.tent.ladder import DegreeSweep
from explorer.plotting import style
from explorer.plotting.marks import Trace, build_grid_mesh, build_line, build_markers, build_mesh
from explorer.ui.descent.figures.histogram import build_histogram_trace
from explorer.ui.descent.figures.tent_mesh import build_radial_grid, subdivide_triangles, trace_creases

_TARGET_TRIANGLE_COUNT, _MIN_SUBDIVISIONS, _MAX_SUBDIVISIONS = 30_000, 4, 40
"""The density is curved over each cell, so cells are subdivided, within the browser's drawing budget."""


def plot_likelihood_by_degree(sweep: DegreeSweep, degree: int) -> go.Figure:
    """Return each degree's mean log-likelihood under the tent's, with `degree` marked."""
    degrees, values = list(sweep.models), [model.log_likelihood for model in sweep.models.values()]
    traces = [
        build_line("Tent", [1.5, degrees[-1] + 0.5], [sweep.tent.log_likelihood] * 2, style.ORANGE, "dash"),
        build_line("Smooth fits", degrees, values, style.BLUE, mode="lines+markers"),
        build_markers("", [degree], [sweep.models[degree].log_likelihood], style.BLUE, "star"),
    ]
    return style.create_figure(
        traces, x="Degree", y="Mean log-likelihood", height=430, xaxis_tickvals=degrees
    )


def plot_univariate_tent(tent: TentDensity, model: SingleDensity, name: str, use_log: bool) -> go.Figure:
    """Return the tent and the fit of one column, on a log scale if `use_log`."""
    assert model.support is not None
    knots = tent.knots[:, 0]
    between = np.interp(np.linspace(0, len(knots) - 1, 400), np.arange(len(knots)), knots)
    x = np.unique(np.concatenate([np.linspace(*model.support.bounds, 300)[:, 0], knots, between]))
    inside = x[(x >= knots[0]) & (x <= knots[-1])]
    y_min = tent.log_densities.min() - 1.5
    transform = np.asarray if use_log else np.exp
    tent_values = np.pad(transform(tent.logpdf(inside)), 1, constant_values=y_min if use_log else 0)
    traces = [
        build_line("Tent", np.pad(inside, 1, "edge"), tent_values, style.ORANGE),
        build_markers("Knots", knots, transform(tent.log_densities), style.ORANGE),
        build_line(f"Degree {model.degree}", x, transform(model.logpdf(x)), style.BLUE),
    ]
    if use_log:
        y_max = max(tent.log_densities.max(), model.logpdf(x).max())
        y_range = [y_min, y_max + 0.05 * (y_max - y_min)]
        return style.create_figure(
            traces, x=style.escape_html(name), y="Log-density", height=430, yaxis_range=y_range
        )
    traces.insert(0, build_histogram_trace(tent.observations.values[0]))
    return style.create_figure(traces, x=style.escape_html(name), y="Density", height=430)


def plot_bivariate_tent(
    tent: TentDensity, model: SingleDensity, names: Sequence[str], use_log: bool
) -> go.Figure:
    """Return the tent and the smooth fit of two columns side by side, over the data's hull, on one scale."""
    transform = np.asarray if use_log else np.exp
    target_subdivisions = np.sqrt(_TARGET_TRIANGLE_COUNT / len(tent.cells))
    subdivision_count = (
        1 if use_log else int(np.clip(target_subdivisions, _MIN_SUBDIVISIONS, _MAX_SUBDIVISIONS))
    )
    points, cells = subdivide_triangles(
        np.column_stack([tent.knots, tent.log_densities]), tent.cells, subdivision_count
    )
    tent_values, grid = transform(points[:, 2]), build_radial_grid(tent)
    fit_values = transform(model.logpdf(grid))
    low, high = tent.log_densities.min() - 1 if use_log else 0.0, max(tent_values.max(), fit_values.max())
    rows = tent.observations.values
    surface_style = {
        "colorscale": style.SURFACE_SCALE,
        "cmin": low,
        "cmax": high,
        "showscale": False,
        "lighting": {"ambient": 0.85, "diffuse": 0.3, "specular": 0.05},
    }
    tent_surface = build_mesh(np.column_stack([points[:, :2], tent_values]), cells)
    fit_surface = build_grid_mesh(np.dstack([grid, fit_values]))
    data_positions = {"x": rows[0], "y": rows[1], "z": np.full(rows.shape[1], low), "hoverinfo": "skip"}
    data_style = {
        "mode": "markers",
        "marker": {"size": 1.6, "symbol": "square", "color": style.GRAY},
        "name": "Data",
    }
    traces: list[Trace] = [
        tent_surface | {"name": "Tent", "intensity": tent_values} | surface_style,
        fit_surface
        | {"name": "Smooth fit", "intensity": fit_values.ravel(), "scene": "scene2"}
        | surface_style,
        *(
            {"type": "scatter3d", "scene": scene} | data_positions | data_style
            for scene in ("scene", "scene2")
        ),
    ]
    creases = trace_creases(tent)
    creases[:, 2] = transform(creases[:, 2]) + 0.002 * (high - low)
    crease_style = {
        "mode": "lines",
        "line": {"color": "#1b3a66", "width": 1.5},
        "hoverinfo": "skip",
        "name": "Creases",
    }
    traces.append({"type": "scatter3d"} | dict(zip("xyz", creases.T, strict=True)) | crease_style)
    titles, quantity = [*map(style.escape_html, names), ""], "log-density" if use_log else "density"
    axis = {
        "showbackground": False,
        "gridcolor": style.GRAY,
        "nticks": 4,
        "zeroline": False,
    }
    scene_layout = {
        f"{letter}axis": axis | {"title": {"text": title, "font": {"size": 11}}, "tickfont": {"size": 10}}
        for letter, title in zip("xyz", titles, strict=True)
    }
    scene_layout["zaxis"] |= {
        "range": [low - 0.01 * (high - low), high + 0.02 * (high - low) + 1e-9 * abs(high)]
    }
    scene_layout |= {
        "aspectratio": {"x": 1, "y": 1, "z": 0.85},
        "camera": {"eye": {"x": 0.7, "y": -2.15, "z": 1.0}, "center": {"x": 0, "y": 0, "z": -0.12}},
    }
    title_style = {
        "y": 1,
        "xref": "paper",
        "yref": "paper",
        "xanchor": "center",
        "yanchor": "bottom",
        "showarrow": False,
        "font": {"size": 14},
    }
    return style.create_figure(
        traces,
        height=430,
        showlegend=False,
        scene=scene_layout | {"domain": {"x": [0, 0.5]}},
        scene2=scene_layout | {"domain": {"x": [0.5, 1]}},
        annotations=[
            title_style | {"x": 0.25, "text": f"Tent: {quantity}"},
            title_style | {"x": 0.75, "text": f"Degree {model.degree}: {quantity}"},
        ],
    )
