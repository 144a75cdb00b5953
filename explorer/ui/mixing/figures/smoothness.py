"""The figure of Lemma 5, and its data."""

import math
from dataclasses import dataclass

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.mixing.theory.smoothness import (
    MAX_EXPONENT,
    compute_uncorrected_radius,
    lemma_5_radius,
    log_alpha,
)
from explorer.plotting.marks import build_line
from explorer.plotting.style import BLUE, ORANGE, RED, create_figure

_MAX_FACTOR = 8  # the top of the vertical axis, so that the factor 2 of the theorems stays visible
_FACTOR_COUNT, _DISTANCE_COUNT = 40, 25


@dataclass(frozen=True)
class SmoothnessCurves:
    """Both sides of Lemma 5: the largest density ratio at each distance, and the radius for each factor."""

    distances: Array
    max_ratios: Array
    factors: Array
    corrected_radii: Array
    uncorrected_radii: Array


def compute_smoothness_curves(target: Target, s: float, delta: float) -> SmoothnessCurves:
    """Return both sides of Lemma 5 for factors strictly between 1 and min(α, `_MAX_FACTOR`)."""
    log_alpha_at_delta = float(log_alpha(target, np.array([delta]))[0])
    max_factor = math.exp(min(log_alpha_at_delta, math.log(_MAX_FACTOR)))
    factors = np.linspace(1, max_factor, _FACTOR_COUNT + 2)[1:-1]
    corrected, uncorrected = (
        np.array([compute_radius(s, log_alpha_at_delta, delta, factor) for factor in factors])
        for compute_radius in (lemma_5_radius, compute_uncorrected_radius)
    )
    distances = np.linspace(0, min(max(corrected[-1], uncorrected[-1]), delta), _DISTANCE_COUNT)
    max_ratios = np.exp(np.minimum(log_alpha(target, distances), MAX_EXPONENT))
    return SmoothnessCurves(distances, max_ratios, factors, corrected, uncorrected)


def plot_lemma_5(curves: SmoothnessCurves) -> go.Figure:
    """Plot the largest density ratio against distance, with Lemma 5's bound corrected and as printed."""
    traces = [
        build_line("Largest found", curves.distances, curves.max_ratios, BLUE),
        build_line("Lemma 5, corrected", curves.corrected_radii, curves.factors, ORANGE, "dash"),
        build_line("As printed", curves.uncorrected_radii, curves.factors, RED, "dot"),
    ]
    return create_figure(
        traces,
        x="Distance |x − z|",
        y="Ratio f(x) / f(z)",
        xaxis_range=[0, curves.distances[-1]],
        yaxis_range=[1, curves.factors[-1]],
    )
