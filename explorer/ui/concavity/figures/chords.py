"""A chord on a planar view, and the density along it against the power means."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.densities.chords import CHORD_FRACTIONS, Chord, interpolate_points
from explorer.plotting.annotations import build_annotation
from explorer.plotting.marks import Trace, build_band, build_line, build_markers, build_path
from explorer.plotting.planar_view import (
    PlanarView,
    build_endpoint_labels,
    build_endpoint_markers,
    plot_planar_view,
)
from explorer.plotting.style import BLUE, GRAY, ORANGE, RED, apply_opacity, create_fixed_margin_figure
from explorer.ui.concavity.notation import NAMED_CONCAVITIES


class _MeanLabelPosition(NamedTuple):
    offset: int
    """An index into `CHORD_FRACTIONS`, counted from the endpoint with the higher density."""
    is_above: bool


_LABEL_POSITIONS = {
    1.0: _MeanLabelPosition(150, True),
    0.0: _MeanLabelPosition(170, False),
    -1.0: _MeanLabelPosition(100, False),
    -math.inf: _MeanLabelPosition(10, True),
}
_MIN_LABELED_DIFFERENCE = 0.3  # Of the chart's height, between the endpoints. Below it, labels would overlap.
_MIN_PLOTTED_LOG = -600.0  # Keeps values above underflow, for a log axis.


def plot_chord_location(view: PlanarView, chord: Chord | None, index: int, names: Sequence[str]) -> go.Figure:
    """Plot `chord` on `view`, with a marker at λ = `CHORD_FRACTIONS[index]`."""
    if chord is None:
        return plot_planar_view(view, [], names)
    points = view.project_points(interpolate_points(chord.ends, CHORD_FRACTIONS))
    ends, tested = points[[0, -1]], points[[index]]
    overlays = [
        build_path("Chord", ends, ORANGE, hoverinfo="skip"),
        build_markers("Tested point", tested[:, 0], tested[:, 1], ORANGE, "diamond", hoverinfo="skip"),
        build_endpoint_markers(ends),
    ]
    return plot_planar_view(view, overlays, names, build_endpoint_labels(ends, "xy"))


def plot_chord_profile(chord: Chord, s: float, index: int, log_scale: bool) -> go.Figure:
    """Plot f along `chord`, with the power mean that `s` requires and the four classical means."""
    log_max = chord.log_density[np.isfinite(chord.log_density)].max(initial=-1e300)

    def normalize_values(log_values: Array) -> Array:
        return np.exp(np.clip(log_values - log_max, _MIN_PLOTTED_LOG, 1))

    density, mean = normalize_values(chord.log_density), normalize_values(chord.compute_log_mean(s))
    heights = np.log(density) if log_scale else density
    chart_height = np.ptp(heights) if log_scale else 1
    has_labels = abs(heights[0] - heights[-1]) > _MIN_LABELED_DIFFERENCE * chart_height
    is_decreasing = bool(density[0] > density[-1])
    traces, annotations = [], []
    for power, name in NAMED_CONCAVITIES.items():
        curve = normalize_values(chord.compute_log_mean(power))
        traces.append(
            build_line(name, CHORD_FRACTIONS, curve, apply_opacity(GRAY, 0.8), "dot", showlegend=False)
        )
        if has_labels:
            annotations.append(_build_mean_label(power, curve, is_decreasing, log_scale))
    is_violated = chord.breaks(s)
    if is_violated.any():
        band = build_band("Shortfall", CHORD_FRACTIONS, density, np.where(is_violated, mean, density), RED)
        traces.append(band | {"fillcolor": apply_opacity(RED, 0.35), "showlegend": True})
    traces += [
        build_line("f along the chord", CHORD_FRACTIONS, density, BLUE),
        build_line("The mean that s requires", CHORD_FRACTIONS, mean, ORANGE, "dash"),
        build_markers("", CHORD_FRACTIONS[[index]], density[[index]], BLUE),
        build_markers("", CHORD_FRACTIONS[[index]], mean[[index]], ORANGE, "diamond"),
    ]
    return create_fixed_margin_figure(
        traces,
        x="λ, from x to y",
        y="Relative to the largest f",
        log_y=log_scale,
        annotations=annotations,
        yaxis_rangemode="tozero",
    )


def _build_mean_label(power: float, curve: Array, is_decreasing: bool, log_scale: bool) -> Trace:
    position = _LABEL_POSITIONS[power]
    index = position.offset if is_decreasing else -1 - position.offset
    return build_annotation(
        NAMED_CONCAVITIES[power],
        CHORD_FRACTIONS[index],
        math.log10(curve[index]) if log_scale else curve[index],
        GRAY,
        font={"color": GRAY, "size": 12},
        xanchor="left" if position.is_above == is_decreasing else "right",
        yanchor="bottom" if position.is_above else "top",
    )
