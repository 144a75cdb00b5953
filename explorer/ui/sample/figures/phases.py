"""Figures of an integral's phases: their draws, their estimates, and the annealing schedule."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.annealing.integration import AnnealingPhase
from explorer.plotting import style
from explorer.plotting.marks import Trace
from explorer.plotting.scene import Scene
from explorer.ui.sample.figures.common import build_histogram_trace, build_outline_trace, pad_axis_range

_MAX_PANEL_COUNT = 5
_PANEL_GAP = 0.025
_AXIS_MARGIN = 0.12
"""Wide enough to show that the draws of phase 0 extend beyond the body."""


def plot_phase_draws(
    scene: Scene, phases: Sequence[AnnealingPhase], names: Sequence[str], height: int
) -> go.Figure:
    """Return the draws of a few phases side by side, from the first to the last."""
    phase_indices = np.unique(np.linspace(0, len(phases) - 1, _MAX_PANEL_COUNT).round().astype(int))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"showlegend": False, "annotations": [], "margin": {"t": 26}}
    for panel, index in enumerate(phase_indices):
        x, y = (f"{letter}{panel + 1 if panel else ''}" for letter in "xy")
        traces += [
            trace | {"xaxis": x, "yaxis": y}
            for trace in _build_panel_traces(scene, phases[index], f"phase {index}")
        ]
        common = {
            "showgrid": False,
            "zeroline": False,
            "constrain": "domain",
            "nticks": 5,
            "automargin": True,
        }
        x_axis = common | {
            "domain": [
                panel / len(phase_indices) + _PANEL_GAP / 2,
                (panel + 1) / len(phase_indices) - _PANEL_GAP / 2,
            ],
            "anchor": y,
            "range": pad_axis_range(scene.limits[0], _AXIS_MARGIN),
            "title": {"text": style.escape_html(names[scene.axes[0]])},
        }
        y_axis = common | {"anchor": x, "showticklabels": panel == 0}
        if len(scene.axes) == 2:
            y_axis |= {"range": pad_axis_range(scene.limits[1], _AXIS_MARGIN)} | (
                {"scaleanchor": x} if scene.has_equal_scales else {}
            )
        elif panel:
            y_axis["matches"] = "y"
        if panel == 0:
            y_axis["title"] = {
                "text": style.escape_html(names[scene.axes[1]]) if len(scene.axes) == 2 else "density"
            }
        layout |= {f"xaxis{x[1:]}": x_axis, f"yaxis{y[1:]}": y_axis}
        role = ": a Gaussian" if index == 0 else ": the target" if index == len(phases) - 1 else ""
        position = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0.5, "y": 1, "yanchor": "bottom"}
        layout["annotations"].append(position | {"text": f"Phase {index}{role}", "showarrow": False})
    return style.create_figure(traces, height=height, **layout)


def plot_phase_estimates(phases: Sequence[AnnealingPhase], height: int) -> go.Figure:
    """Return each phase's log-integral, with two standard errors."""
    errors = {"array": [2 * phase.log_error for phase in phases], "thickness": 1}
    values = _build_phase_series(
        [phase.log_value for phase in phases], "estimate ± 2 standard errors", style.BLUE
    )
    return _plot_phase_series([values | {"error_y": errors}], "log of its integral", height)


def plot_schedule(phases: Sequence[AnnealingPhase], height: int) -> go.Figure:
    """Return each phase's inverse temperature, and its Gaussian precision relative to that of phase 0."""
    precisions = _build_phase_series(
        [phase.pull / phases[0].pull for phase in phases], "Gaussian precision", style.ORANGE
    )
    precisions["line"]["dash"] = "dash"
    inverse_temperatures = _build_phase_series(
        [phase.power for phase in phases], "inverse temperature", style.BLUE
    )
    return _plot_phase_series([inverse_temperatures, precisions], "fraction of its maximum", height)


def _build_panel_traces(scene: Scene, phase: AnnealingPhase, name: str) -> list[Trace]:
    points = phase.draws[:, list(scene.axes)]
    color = style.apply_opacity(style.BLUE if phase.power > 0 else style.ORANGE, 0.6)
    if len(scene.axes) == 1:
        return [build_histogram_trace(points[:, 0], scene.limits[0], name) | {"marker": {"color": color}}]
    marker = {"size": 3.5, "color": color}
    markers = {"x": points[:, 0], "y": points[:, 1], "mode": "markers", "name": name, "marker": marker}
    return [build_outline_trace(scene), markers | {"hoverinfo": "skip"}]


def _build_phase_series(values: list[float], name: str, color: str) -> Trace:
    return {
        "x": np.arange(len(values)),
        "y": values,
        "mode": "lines+markers",
        "name": name,
        "line": {"color": color},
    }


def _plot_phase_series(traces: list[Trace], title: str, height: int) -> go.Figure:
    ticks = {"dtick": 1 + len(traces[0]["x"]) // 14}
    return style.create_figure(traces, x="phase", y=title, height=height, xaxis=ticks, showlegend=True)
