"""A slab on a planar view, and both sides of Theorems 1 and 3 against the slab's position."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.mixing.isoperimetry.slabs import Slab
from explorer.plotting.annotations import build_annotation
from explorer.plotting.marks import build_band, build_line, build_markers, build_path
from explorer.plotting.planar_view import Y_RANGE_1D, PlanarView, close_polygon, plot_planar_view
from explorer.plotting.style import BLUE, GRAY, GREEN, ORANGE, RED, apply_opacity, create_fixed_margin_figure

_SET_LABEL_COLORS = {"<b>S₁</b>": GRAY, "<b>S₃</b>": RED, "<b>S₂</b>": GRAY}


def plot_slab_location(view: PlanarView, direction: Array, slab: Slab, names: Sequence[str]) -> go.Figure:
    """Plot the three sets of `slab` on `view`. `direction` is its unit normal in the view's coordinates."""
    visible_body, normal = _clip_body_to_window(view), np.append(direction, 0)[:2]
    levels = [-np.inf, float(slab.low), float(slab.high), np.inf]
    polygons = [_clip_polygon(visible_body, normal, low, high) for low, high in pairwise(levels)]
    annotations = []
    for (label, color), polygon in zip(_SET_LABEL_COLORS.items(), polygons, strict=True):
        if len(polygon):
            x, y = _compute_perimeter_centroid(polygon)
            annotations.append(build_annotation(label, x, y, color, font_size=17))
    overlay = build_path(
        "Slab",
        close_polygon(polygons[1]),
        RED,
        fill="toself",
        fillcolor=apply_opacity(RED, 0.2),
        hoverinfo="skip",
    )
    return plot_planar_view(view, [overlay], names, annotations)


def plot_slab_inequalities(slabs: Slab, selected: Slab) -> go.Figure:
    """Plot the mass and both bounds of `slabs` against their positions, with markers for `selected`."""
    positions, selected_position = (slabs.low + slabs.high) / 2, float(selected.low + selected.high) / 2
    mass, error = slabs.mass
    traces = [build_band("π(S₃), within two errors", positions, mass - 2 * error, mass + 2 * error, BLUE)]
    for name, curve, point, color, dash in (
        ("π(S₃)", slabs.mass, selected.mass, BLUE, "solid"),
        ("Theorem 1's bound", slabs.theorem_1, selected.theorem_1, GREEN, "dot"),
        ("Theorem 3's bound", slabs.theorem_3, selected.theorem_3, ORANGE, "dash"),
    ):
        traces += [
            build_line(name, positions, curve.value, color, dash),
            build_markers("", [selected_position], [float(point.value)], color),
        ]
    return create_fixed_margin_figure(
        traces, x="Position of the slab's centre", y="Mass", yaxis_rangemode="tozero"
    )


def _clip_body_to_window(view: PlanarView) -> Array:
    """Return the visible part of the body as a polygon; the whole window if there is no planar outline."""
    is_planar = len(view.limits) == 2
    if is_planar and len(view.outline):
        polygon = view.outline
        for axis, (low, high) in zip(np.eye(2), view.limits, strict=True):
            polygon = _clip_polygon(polygon, axis, low, high)
        return polygon
    (left, right), (bottom, top) = view.limits if is_planar else np.vstack([view.limits, Y_RANGE_1D])
    return np.array([[left, bottom], [right, bottom], [right, top], [left, top]])


def _clip_polygon(polygon: Array, normal: Array, low: float, high: float) -> Array:
    """Return the part of a convex `polygon` with low ≤ normal · p ≤ high (Sutherland–Hodgman)."""
    for sign, level in ((1, low), (-1, high)):
        if np.isfinite(level):
            slack = sign * (polygon @ normal - level)
            next_slack = np.roll(slack, -1)
            is_crossing = (slack >= 0) != (next_slack >= 0)
            fractions = np.divide(slack, slack - next_slack, out=np.zeros_like(slack), where=is_crossing)
            intersections = polygon + fractions[:, None] * (np.roll(polygon, -1, axis=0) - polygon)
            polygon = np.stack([polygon, intersections], axis=1)[np.column_stack([slack >= 0, is_crossing])]
    return polygon


def _compute_perimeter_centroid(polygon: Array) -> Array:
    next_vertices = np.roll(polygon, -1, axis=0)
    edge_lengths = np.hypot(*(next_vertices - polygon).T) + 1e-300  # A single point has length 0.
    return np.asarray(np.average(polygon + next_vertices, axis=0, weights=edge_lengths) / 2)
