"""Figures of the total-variation distance against the step, and of the mixing time over a sweep."""

import math
from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array, Indices
from explorer.mixing.checkpoints import build_geometric_checkpoints
from explorer.mixing.sweeps import PowerLawFit, SweepResult
from explorer.mixing.total_variation import TotalVariationResult
from explorer.plotting.marks import (
    LOG_AXIS_TICKS,
    Trace,
    build_band,
    build_line,
    build_markers,
    build_reference_line,
)
from explorer.plotting.style import (
    BLUE,
    GRAY,
    GREEN,
    ORANGE,
    PURPLE,
    RED,
    SKY,
    apply_opacity,
    create_figure,
    escape_html,
)

PIN_COLORS = (PURPLE, SKY, RED)
"""One colour for each pinned result."""
_MIN_AXIS_DISTANCE = 0.003  # the bottom of the vertical axis, below the smallest tolerance
# A long curve is thinned to steps that look smooth on both a logarithmic and a linear axis.
_STEP_GROWTH_FACTOR, _LINEAR_STEP_COUNT = 1.05, 400


def plot_decay(
    decay: TotalVariationResult, tolerance: float, pinned_results: Mapping[str, TotalVariationResult]
) -> go.Figure:
    """Plot the distance and its bounds against the step on a log scale, with any pinned results."""
    traces = build_decay_traces(decay)
    for (name, pinned), color in zip(pinned_results.items(), PIN_COLORS, strict=False):
        steps = _select_plotted_steps(pinned)
        curves = [pinned.lower, pinned.upper] if pinned.exact is None else [pinned.exact]
        for index, curve in enumerate(curves):
            legend = {"legendgroup": name, "showlegend": not index}
            traces.append(
                build_line(escape_html(name), steps, _mask_zeros(curve[steps]), color, "dashdot", **legend)
            )
    min_distance = min(_MIN_AXIS_DISTANCE, tolerance / 3)
    return create_figure(
        traces,
        x="Steps",
        y="Total-variation distance",
        log_y=True,
        yaxis=LOG_AXIS_TICKS | {"range": [math.log10(min_distance), 0.05]},
        shapes=[build_reference_line(f"ε = {tolerance:g}", y=tolerance)],
    )


def build_decay_traces(decay: TotalVariationResult) -> list[Trace]:
    """Return a band between the bounds, lines for simulated bounds, and the exact curve if there is one."""
    steps = _select_plotted_steps(decay)
    lower, upper = decay.lower[steps], decay.upper[steps]
    traces = [build_band("Between the bounds", steps, np.maximum(lower, 1e-12), upper, BLUE)]
    if decay.is_simulated:
        traces.append(build_line("Upper bound: coupling", steps, upper, ORANGE, "dash"))
        traces.append(build_line("Lower bound: held-out test", steps, _mask_zeros(lower), GREEN, "dot"))
    if decay.exact is not None:
        traces.append(build_line("Exact", steps, decay.exact[steps], BLUE))
    return traces


def plot_sweep(
    result: SweepResult,
    axis_title: str,
    pinned_results: Mapping[str, SweepResult],
    *,
    log_x: bool,
    fastest_index: int | None = None,
) -> go.Figure:
    """Plot the mixing time against the swept value: a marker where it is exact, and otherwise its bounds."""
    values, steps = np.array(result.values), np.maximum(result.steps, 1)
    is_exact = np.array([time.exact is not None for time in result.times])
    upper = np.maximum([time.upper for time in result.times], 1)
    is_bracketed = ~is_exact & np.isfinite(upper)
    bracket_values, bracket_lower, bracket_upper = (
        values[is_bracketed],
        steps[is_bracketed],
        upper[is_bracketed],
    )
    bars = {
        "array": bracket_upper - bracket_lower,
        "arrayminus": 0 * bracket_lower,
        "symmetric": False,
        "width": 0,
    }
    traces = [
        build_line("", values, steps, apply_opacity(BLUE, 0.35), hoverinfo="skip"),
        build_markers("Exact", values[is_exact], steps[is_exact], BLUE),
        build_markers("Lower bound", values[~is_exact], steps[~is_exact], GREEN, "triangle-up"),
        build_markers(
            "", bracket_values, bracket_lower, GRAY, error_y=bars, marker={"size": 1}, hoverinfo="skip"
        ),
        build_markers("Upper bound", bracket_values, bracket_upper, ORANGE, "triangle-down"),
    ]
    if fastest_index is not None:
        traces.append(build_markers("Fastest", values[[fastest_index]], steps[[fastest_index]], RED, "star"))
    for (name, pinned), color in zip(pinned_results.items(), PIN_COLORS, strict=False):
        traces.append(
            build_line(escape_html(name), pinned.values, np.maximum(pinned.steps, 1), color, "dashdot")
        )
    traces = [trace for trace in traces if len(trace["x"])]
    ticks = {"tickvals": values, "ticktext": [f"{value:.3g}" for value in values]} if log_x else {}
    return create_figure(
        traces, x=axis_title, y="Steps to mix", log_x=log_x, log_y=True, xaxis=ticks, yaxis=LOG_AXIS_TICKS
    )


def build_slope_traces(result: SweepResult, fit: PowerLawFit, is_cauchy: bool) -> list[Trace]:
    """Return the fitted power law and, for the Cauchy density, Theorem 6's n³ from the same first point."""
    endpoints = np.array([result.values[0], result.values[-1]], dtype=float)
    fitted_steps = fit.factor * endpoints**fit.slope
    traces = [build_line(f"Fitted slope {fit.slope:.2f}", endpoints, fitted_steps, GRAY, "dash")]
    if is_cauchy:
        cubic_steps = fitted_steps[0] * (endpoints / endpoints[0]) ** 3
        traces.append(build_line("Theorem 6: slope 3", endpoints, cubic_steps, RED, "dot"))
    return traces


def _select_plotted_steps(decay: TotalVariationResult) -> Indices:
    last_step = len(decay.lower) - 1
    linear_steps = np.linspace(0, last_step, _LINEAR_STEP_COUNT).astype(int)
    return np.union1d(build_geometric_checkpoints(last_step, _STEP_GROWTH_FACTOR), linear_steps)


def _mask_zeros(values: Array) -> Array:
    """Replace zeros, which a logarithmic axis cannot show, by NaN."""
    return np.where(values > 0, values, np.nan)
