"""Figures of the consistency experiment: the error against the sample size, and the fitted densities."""

import numpy as np
import plotly.graph_objects as go

from explorer.fitting.consistency import SAMPLE_SIZES, ConsistencyResult
from explorer.plotting import style
from explorer.plotting.marks import LOG_AXIS_TICKS, build_error_bars, build_line

_MIN_VISIBLE_DENSITY_FRACTION = 2e-3
"""The x axis covers the points above this fraction of the maximum density: about one pixel."""


def plot_hellinger_distances(result: ConsistencyResult) -> go.Figure:
    """Return each degree's Hellinger distance against N, with the parametric rate for comparison."""
    sizes = np.array(SAMPLE_SIZES, dtype=float)
    traces = [
        build_error_bars(
            f"Degree {degree}",
            sizes,
            result.distances[index],
            result.standard_errors[index],
            *_get_degree_style(degree),
        )
        for index, degree in enumerate(result.degrees)
    ]
    rate = 0.7 * np.nanmin(result.distances * np.sqrt(sizes)) / np.sqrt(sizes)
    return style.create_figure(
        [*traces, build_line("Slope of 1/√N", sizes, rate, style.GRAY, "dot")],
        x="Rows N",
        y="Hellinger distance from the true density",
        log_x=True,
        log_y=True,
        height=430,
        xaxis={"tickvals": SAMPLE_SIZES, "tickformat": ",d"},
        yaxis=LOG_AXIS_TICKS,
    )


def plot_fitted_densities(result: ConsistencyResult, sample_size: int) -> go.Figure:
    """Return the true density, and each degree's fit to one sample of `sample_size` rows."""
    is_visible = result.true_density > _MIN_VISIBLE_DENSITY_FRACTION * result.true_density.max()
    true_trace = build_line(
        "True density",
        result.x,
        result.true_density,
        style.GRAY,
        fill="tozeroy",
        fillcolor=style.apply_opacity(style.GRAY, 0.22),
    )
    fits = [
        build_line(
            f"Degree {degree}",
            result.x,
            result.fitted_densities[index, SAMPLE_SIZES.index(sample_size)],
            *_get_degree_style(degree),
            showlegend=False,
        )
        for index, degree in enumerate(result.degrees)
    ]
    low, high = result.x[is_visible][[0, -1]]
    x_range = [low - 0.1 * (high - low), high + 0.05 * (high - low)]
    traces = [true_trace | {"line": {"width": 0}}, *fits]
    return style.create_figure(
        traces, x="First column", y="Density", height=430, showlegend=True, xaxis_range=x_range
    )


def _get_degree_style(degree: int) -> tuple[str, str]:
    return style.SERIES_COLORS[degree // 2 - 1], style.DASHES[degree // 2 - 1]
