"""Both sides of Borell's and Bobkov's inequalities on half-spaces."""

import plotly.graph_objects as go

from explorer.mixing.isoperimetry.half_spaces import (
    COMBINATION_WEIGHTS,
    HALF_SPACE_MASSES,
    HalfSpaceEstimates,
)
from explorer.plotting.marks import build_band, build_line
from explorer.plotting.style import BLUE, ORANGE, create_fixed_margin_figure


def plot_borell_inequality(estimates: HalfSpaceEstimates, kappa: float) -> go.Figure:
    """Plot the mass of a Minkowski combination of two half-spaces, and its bound for `kappa`."""
    mass, error = estimates.combination_mass
    low, high, bound = mass - 2 * error, mass + 2 * error, estimates.compute_borell_bound(kappa)
    traces = [
        build_band("π, within two standard errors", COMBINATION_WEIGHTS, low, high, BLUE),
        build_line("π((1 − λ)A + λB)", COMBINATION_WEIGHTS, mass, BLUE),
        build_line("The mean that κ requires", COMBINATION_WEIGHTS, bound, ORANGE, "dash"),
    ]
    return create_fixed_margin_figure(traces, x="λ", y="Mass", height=280, yaxis_rangemode="tozero")


def plot_bobkov_inequality(estimates: HalfSpaceEstimates, kappa: float) -> go.Figure:
    """Plot the boundary measure of a half-space, and Theorem 2's bound for `kappa` without its constant."""
    measure, error = estimates.boundary_measure
    low, high, bound = measure - 2 * error, measure + 2 * error, estimates.compute_bobkov_bound(kappa)
    traces = [
        build_band("π(∂A), within two standard errors", HALF_SPACE_MASSES, low, high, BLUE),
        build_line("π(∂A)", HALF_SPACE_MASSES, measure, BLUE),
        build_line("Theorem 2, with c(κ) taken as 1", HALF_SPACE_MASSES, bound, ORANGE, "dash"),
    ]
    return create_fixed_margin_figure(
        traces, x="Mass π(A)", y="Boundary measure", height=280, yaxis_rangemode="tozero"
    )
