"""Figures of univariate densities: a fit over its histogram, the marginals, and a conditional density."""

from collections.abc import Mapping, Sequence

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array, Mask
from explorer.fitting.insight.bands import BootstrapBand
from explorer.fitting.insight.curves import ConditionalDensity, DensityCurve
from explorer.fitting.insight.fitted_scale import compute_bounds, invert_log_scale
from explorer.fitting.insight.importance_sampling import compute_weighted_quantiles
from explorer.fitting.insight.regions import HighestDensityRegion
from explorer.plotting import style
from explorer.plotting.marks import Trace
from explorer.ui.fit.figures.clipping import is_in_range, tag_data_trace
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.figures.layout import FitSubplot, build_column_axis, get_density_title, plot_wrapped_row

_BIN_WIDTH_FACTOR = 1.5  # The Freedman–Diaconis rule has 2; these bins are a little narrower.
# Empirical limits on the number of bins across the curve.
_MAX_BIN_COUNT, _MIN_BIN_COUNT = 70, 20
_SMALL_SAMPLE_SIZE, _MIN_SMALL_SAMPLE_BIN_COUNT = 200, 10


def plot_density_curves(
    layers: Sequence[FitLayer],
    curves: Sequence[DensityCurve],
    regions: Sequence[HighestDensityRegion] = (),
    bands: Mapping[FitLayer, BootstrapBand] | None = None,
) -> go.Figure:
    """Return univariate models over their histograms, with the first one's `regions` and any `bands`."""
    subplot = build_marginal_subplot(layers, curves, 0)
    areas = [_build_region_area(layers[0], curves[0], region) for region in reversed(regions)]
    for layer, band in (bands or {}).items():
        outline = {"x": np.append(band.x, band.x[::-1]), "y": np.append(band.upper, band.lower[::-1])}
        legend = layer.build_legend_entry("95% bootstrap band")
        areas.append(outline | _build_fill_style(layer.color, 0.28) | legend)
    return style.create_figure(areas + subplot.traces, height=480, xaxis=subplot.x_axis, yaxis=subplot.y_axis)


def plot_marginals(layers: Sequence[FitLayer], curves: Sequence[Sequence[DensityCurve]]) -> go.Figure:
    """Return each column's marginal over its histogram. `curves` is indexed by layer, then by column."""
    subplots = [
        build_marginal_subplot(layers, column_curves, column)
        for column, column_curves in enumerate(zip(*curves, strict=True))
    ]
    return plot_wrapped_row(subplots, height=460)


def plot_conditional(
    layer: FitLayer, column: int, conditional: ConditionalDensity, marginal: DensityCurve
) -> go.Figure:
    """Return a column's conditional density with its marginal."""
    lower, _, upper = conditional.quantiles
    interval = _build_area_outline(conditional.curve, lower, upper) | _build_fill_style(layer.color, 0.2)
    traces = [
        interval | {"name": "Central 90%"},
        _build_line(marginal, style.GRAY, "dash") | {"name": "Marginal"},
        _build_line(conditional.curve, layer.color) | {"name": "Conditional"},
    ]
    x_axis = build_column_axis(layer.model, column, [marginal.x, conditional.curve.x])
    return style.create_figure(traces, y=get_density_title(layer.model, [column]), height=440, xaxis=x_axis)


def build_marginal_subplot(
    layers: Sequence[FitLayer], curves: Sequence[DensityCurve], column: int
) -> FitSubplot:
    """Return each layer's curve and histogram for `column`."""
    model = layers[0].model
    x_axis = build_column_axis(
        model, column, [curve.x for curve in curves], [layer.values[:, column] for layer in layers]
    )
    histograms, lines = [], []
    for layer, curve in zip(layers, curves, strict=True):
        if layer.sample:
            is_visible = is_in_range(layer.sample, column, *x_axis["range"])
            histograms.append(_build_histogram(layer, curve, column, is_visible) | tag_data_trace(x=column))
        dash = style.DASHES[layer.index % len(style.DASHES)]
        lines.append(_build_line(curve, layer.color, dash) | layer.build_legend_entry("Fit"))
    y_axis = {"title": {"text": get_density_title(model, [column])}, "rangemode": "tozero"}
    return FitSubplot(histograms + lines, x_axis, y_axis)


def _build_line(curve: DensityCurve, color: str, dash: str = "solid") -> Trace:
    line = {"color": color, "width": 2.5, "dash": dash}
    return {"x": curve.x, "y": curve.density, "mode": "lines", "line": line}


def _build_fill_style(color: str, opacity: float) -> Trace:
    fill = {"fill": "toself", "fillcolor": style.apply_opacity(color, opacity)}
    return fill | {"mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}


def _build_area_outline(curve: DensityCurve, lower: float, upper: float) -> Trace:
    """Return the polygon under `curve` between `lower` and `upper`."""
    interior = curve.x[(curve.x > lower) & (curve.x < upper)]
    x = np.concatenate([[lower], interior, [upper]]).clip(curve.x[0], curve.x[-1])
    return {"x": np.concatenate([x[:1], x, x[-1:]]), "y": np.pad(np.interp(x, curve.x, curve.density), 1)}


def _build_region_area(layer: FitLayer, curve: DensityCurve, region: HighestDensityRegion) -> Trace:
    lower, upper = region.edge.ravel()
    fill = _build_fill_style(layer.color, 0.4 - 0.3 * region.mass)
    return _build_area_outline(curve, lower, upper) | fill | {"name": f"{region.mass:.0%}"}


def _build_histogram(layer: FitLayer, curve: DensityCurve, column: int, is_visible: Mask) -> Trace:
    """Return a step line, because Plotly's bars cannot have equal widths on a log axis."""
    is_log = layer.model.coordinates.log_scale[column]
    values, weights, curve_range = layer.values[:, column], layer.weights, curve.x[[0, -1]]
    if is_log:
        values, curve_range = np.log(values), np.log(curve_range)
    lower, upper = (bound[column] for bound in compute_bounds(layer.model))
    edges = np.unique(_compute_bin_edges(values, weights, np.ptp(curve_range), is_visible).clip(lower, upper))
    heights = np.histogram(values, edges, weights=weights)[0] / weights.sum() / np.diff(edges)
    return {
        "x": np.repeat(invert_log_scale(edges, is_log), 2),
        "y": np.pad(np.repeat(heights, 2), 1),
        "mode": "lines",
        "fill": "tozeroy",
        "fillcolor": style.apply_opacity(layer.data_color, 0.16),
        "line": {"color": style.apply_opacity(layer.data_color, 0.45 if layer.name else 0.9), "width": 1},
    } | layer.build_legend_entry("Data")


def _compute_bin_edges(values: Array, weights: Array, span: float, is_visible: Mask) -> Array:
    """Return the edges of the bins that hold a visible value. `span` is the width of the fitted curve."""
    quartiles = compute_weighted_quantiles(values, weights, np.array([0.25, 0.75]))
    effective_size = weights.sum() ** 2 / np.square(weights).sum()
    min_bin_count = _MIN_SMALL_SAMPLE_BIN_COUNT if effective_size < _SMALL_SAMPLE_SIZE else _MIN_BIN_COUNT
    width = _BIN_WIDTH_FACTOR * np.ptp(quartiles) / effective_size ** (1 / 3)
    width = np.clip(width, span / _MAX_BIN_COUNT, span / min_bin_count)
    # For rounded data, a width that is not a multiple of the resolution causes aliasing.
    resolution = min(float(np.median(np.diff(np.unique(values)))), span / 4)
    width = resolution * max(round(width / resolution), 1)
    origin = np.min(values, where=is_visible, initial=values.max()) - resolution / 2
    # Only occupied bins have edges, since another group can make the axis many times as wide as `span`.
    bin_indices = np.unique(np.floor((values[is_visible] - origin) / width))
    return origin + width * np.concatenate([[0, 1], bin_indices, bin_indices + 1])
