"""Q-Q plots, and the cross-validation scores that selected the degree and s."""

import math
from collections.abc import Sequence

import numpy as np
import plotly.graph_objects as go

from explorer.fitting.insight.rows import QuantilePairs
from explorer.fitting.interface import Hyperparameters
from explorer.fitting.selection import CrossValidationResult
from explorer.plotting import style
from explorer.ui.fit.figures.clipping import tag_data_trace
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.figures.layout import FitSubplot, build_column_axis, plot_wrapped_row


def plot_quantile_pairs(layer: FitLayer, column_pairs: Sequence[QuantilePairs]) -> go.Figure:
    """Return a Q-Q plot of each column against the model."""
    subplots = []
    for column, pairs in enumerate(column_pairs):
        x = pairs.expected
        band = {
            "x": np.append(x, x[::-1]),
            "y": np.append(pairs.upper, pairs.lower[::-1]),
            "fill": "toself",
            "name": "95% band",
            "mode": "none",
            "fillcolor": style.apply_opacity(layer.color, 0.18),
            "hoverinfo": "skip",
        }
        line = {"color": layer.color, "width": 1.5}
        diagonal = {"x": x, "y": x, "name": "Perfect fit", "mode": "lines", "line": line}
        marker = {"color": style.GRAY, "size": 4.5}
        points = {"x": x, "y": pairs.observed, "name": "Data", "mode": "markers", "marker": marker}
        x_axis = build_column_axis(layer.model, column, [x])
        x_axis["title"]["text"] += ": fit"
        y_axis = build_column_axis(layer.model, column, [x, pairs.observed])
        y_axis["title"]["text"] = "" if column else "data"
        subplots.append(FitSubplot([band, diagonal, points | tag_data_trace(y=column)], x_axis, y_axis))
    return plot_wrapped_row(subplots, height=440)


def plot_cross_validation(
    comparison: CrossValidationResult, hyperparameters: Sequence[Hyperparameters]
) -> go.Figure:
    """Return each degree's score relative to the selected model, for s = 0 and for its best s < 0."""
    scored = [candidate for candidate in comparison.candidates if math.isfinite(candidate.score)]
    fitted = {(component.degree, component.s) for component in hyperparameters}
    selected = next(
        (candidate for candidate in scored if (candidate.degree, candidate.s) in fitted), comparison.best
    )
    scored.sort(key=lambda candidate: candidate.score)
    traces, min_difference = [], 0.0
    for name, is_heavy, color, symbol in (
        ("Light tails", False, style.BLUE, "circle"),
        ("Best heavy tails", True, style.ORANGE, "diamond"),
    ):
        best_by_degree = {
            candidate.degree: candidate for candidate in scored if (candidate.s < 0) == is_heavy
        }
        best = [best_by_degree[degree] for degree in sorted(best_by_degree)]
        if not best:
            continue
        differences, errors = np.array(
            [comparison.compute_difference(candidate.row_scores, selected.row_scores) for candidate in best]
        ).T
        min_difference = min(min_difference, differences.min())
        traces.append(
            {
                "x": [candidate.degree for candidate in best],
                "y": differences,
                "error_y": {"array": errors, "thickness": 1.2},
                "text": [f"s = {candidate.s:g}" for candidate in best],
                "name": name,
                "mode": "lines+markers",
                "marker": {"color": color, "symbol": symbol, "size": 9},
            }
        )
    ring = {"symbol": "circle-open", "size": 20, "color": style.GREEN, "line": {"width": 2}}
    traces.append({"x": [selected.degree], "y": [0], "name": "Selected", "mode": "markers", "marker": ring})
    return style.create_figure(
        traces,
        x="degree",
        y="score relative to selected",
        height=280,
        xaxis={"tickvals": sorted({candidate.degree for candidate in comparison.candidates})},
        # One outlier can lower a high degree's score by hundreds, which would hide the other differences.
        yaxis={"range": [-1.05, 0.15]} if min_difference < -1 else {},
    )
