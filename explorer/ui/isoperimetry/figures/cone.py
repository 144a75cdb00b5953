"""Theorem 4's cone: its section, its marginal, and its isoperimetric ratio against n.

A point's depth is −log₁₀ of its distance to the pole.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.mixing.isoperimetry.cone import ConeCounterexample, ConeDistribution
from explorer.plotting.annotations import build_annotation
from explorer.plotting.marks import build_line, build_markers, build_path, build_reference_line
from explorer.plotting.style import BLUE, GRAY, GREEN, ORANGE, RED, apply_opacity, create_fixed_margin_figure

_LOG_10 = math.log(10)
_UNIFORM_NODE_COUNT = 201
# Both modes are sharp in high dimensions, so extra nodes lie at these log-distances from each end. Empirical.
_MIN_END_OFFSET, _MAX_END_OFFSET, _END_NODE_COUNT = 1e-3, 8, 80


class DepthMarginal(NamedTuple):
    """The probability `densities` of the depth, at increasing `depths`."""

    depths: Array
    densities: Array


def get_neck_depth(cone: ConeCounterexample) -> float:
    """Return the depth of the neck of `cone`."""
    return -cone.log_neck / _LOG_10


def compute_depth_marginal(distribution: ConeDistribution, *, is_uniform_grid: bool = False) -> DepthMarginal:
    """Return the marginal of the depth, on a grid that is refined at both ends unless `is_uniform_grid`."""
    cone = distribution.cone
    log_distances = np.linspace(cone.log_base, cone.log_gap, _UNIFORM_NODE_COUNT)
    if not is_uniform_grid:
        first, last = log_distances[[0, -1]]
        offsets = np.geomspace(_MIN_END_OFFSET, min(_MAX_END_OFFSET, first - last), _END_NODE_COUNT)
        log_distances = np.unique([*log_distances, *(first - offsets), *(last + offsets)])[::-1]
    densities = _LOG_10 * np.exp(distribution.compute_log_marginal(log_distances) + log_distances)
    return DepthMarginal(-log_distances / _LOG_10, densities)


def plot_cone_section(cone: ConeCounterexample) -> go.Figure:
    """Plot the section of `cone` to scale, with the cut at its neck."""
    end, t = cone.pole - cone.gap, cone.t
    outline = np.array([[0, 1], [end, 1 - end], [end, end - 1], [0, -1], [0, 1]])
    traces = [
        build_path(
            "Cone", outline, GRAY, fill="toself", fillcolor=apply_opacity(BLUE, 0.18), hoverinfo="skip"
        ),
        build_line("Neck", [t, t], [-0.3, 0.3], RED, "dash"),
        build_markers("Far end", [end], [0], BLUE),
    ]
    annotations = [
        build_annotation("<b>S</b><br>half of<br>the mass", 0.33, 0, GRAY),
        build_annotation("neck", t, 0.4, RED, xanchor="right"),
        build_annotation(
            "<b>T</b>: the<br>other half", end, -0.04, GRAY, showarrow=True, ax=-22, ay=95, arrowcolor=GRAY
        ),
    ]
    return create_fixed_margin_figure(
        traces, x="x₁", y="x₂", equal=True, showlegend=False, annotations=annotations
    )


def plot_cone_marginal(cone: ConeCounterexample) -> go.Figure:
    """Plot the marginal density of the depth, so that equal areas are equal masses."""
    depths, densities = compute_depth_marginal(cone.beyond)
    traces = [
        build_line("Theorem 4", depths, densities, BLUE, fill="tozeroy", fillcolor=apply_opacity(BLUE, 0.25)),
        build_line("At the threshold", *compute_depth_marginal(cone.at_threshold), ORANGE, "dash"),
    ]
    # In high dimensions the narrow end's mode is so tall that it is clipped, to keep the other visible.
    max_y = min(1.3 * densities.max(), 4 * densities[0])
    annotations = [
        build_annotation("half", depths[index], 0.3 * max_y, BLUE, xanchor=anchor, xshift=shift)
        for index, anchor, shift in ((0, "left", 2), (-1, "right", -10))
    ]
    neck_line = build_reference_line("neck ", x=get_neck_depth(cone))
    neck_line["line"] |= {"color": RED, "width": 2, "dash": "dash"}
    neck_line["label"] |= {"xanchor": "right", "font": {"color": RED, "size": 14}}
    ticks = np.unique(np.linspace(0, math.floor(depths[-1]), 5).round()) if depths[-1] > 5 else np.arange(6)
    axis = {"tickvals": ticks, "ticktext": [f"10<sup>−{tick:g}</sup>" if tick else "1" for tick in ticks]}
    return create_fixed_margin_figure(
        traces,
        x="Distance to the pole",
        y="Mass per decade",
        shapes=[neck_line],
        xaxis=axis,
        yaxis_range=[0, max_y],
        annotations=annotations,
    )


def plot_cone_ratios(
    cones: Sequence[ConeCounterexample], selected: ConeCounterexample, constant: float
) -> go.Figure:
    """Plot the ratios of `cones` against n, below and at the threshold, with Theorem 4's bound."""
    dimensions = [cone.n for cone in cones]
    traces = [
        build_line("Ratio", dimensions, [cone.ratio for cone in cones], BLUE),
        build_line("Bound", dimensions, [constant * cone.rate for cone in cones], GREEN, "dot"),
        build_line("Threshold", dimensions, [cone.at_threshold.ratio for cone in cones], ORANGE, "dash"),
        build_markers("", [selected.n], [selected.ratio], BLUE),
        build_markers("", [selected.n], [selected.at_threshold.ratio], ORANGE),
    ]
    bound_line = build_reference_line("Theorem 3: at least 1/D", y=0.5)
    bound_line["label"]["yanchor"] = "top"
    return create_fixed_margin_figure(
        traces, x="Dimension n", y="π(∂S) / smaller side", log_y=True, shapes=[bound_line]
    )
