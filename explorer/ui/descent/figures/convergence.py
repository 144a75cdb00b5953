"""Figures of the optimality gap, the gradient's error, and the paper's bounds on both."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from explorer.expressions.monomials import build_monomial_basis
from explorer.fitting.descent.bounds import ErrorSums, lemma_bound
from explorer.fitting.descent.history import DescentHistory
from explorer.fitting.descent.noise import GradientNoise
from explorer.plotting import style
from explorer.plotting.marks import Trace, build_error_bars, build_line, build_markers, build_reference_line

_GAP_TITLE = "F(θ<sub>k</sub>) − F(θ*)"


def get_method_label(history: DescentHistory) -> str:
    """Return the name of a run's method."""
    return "Accelerated" if history.plan.accelerated else "Basic, averaged"


def plot_gaps(histories: Sequence[DescentHistory], height: int = 430) -> go.Figure:
    """Return each run's gap against the iteration, on an axis of at least two decades."""
    log_gaps = np.log10(np.concatenate([history.gaps for history in histories]))
    return style.create_figure(
        [_build_gap_trace(history, get_method_label(history)) for history in histories],
        x="Iteration k",
        y=_GAP_TITLE,
        log_y=True,
        height=height,
        showlegend=True,
        yaxis_range=[min(log_gaps.min() - 0.2, log_gaps.max() - 2), log_gaps.max() + 0.2],
        yaxis_dtick=1,
    )


def plot_lemma_bound(
    history: DescentHistory, distance: float, lipschitz: float, height: int = 380
) -> go.Figure:
    """Return a run's gap under the bound of Lemma 4.2 or 4.3."""
    name = "Lemma 4.3" if history.plan.accelerated else "Lemma 4.2"
    iterations = np.arange(1, len(history.gaps))
    traces = [
        _build_gap_trace(history, "Measured"),
        build_line(
            f"{name}, for 1/L", iterations, lemma_bound(history, distance, lipschitz), style.ORANGE, "dash"
        ),
    ]
    if history.plan.step == "practical":
        heuristic_bound = lemma_bound(history, distance, 1 / history.step_size)
        traces.append(build_line("With 1/α for L", iterations, heuristic_bound, style.GREEN, "dot"))
    return style.create_figure(traces, x="Iteration k", y=_GAP_TITLE, log_y=True, height=height)


def plot_error_sums(history: DescentHistory, sums: ErrorSums, height: int = 380) -> go.Figure:
    """Return the accumulated gradient error under the bound of Theorem 4.4 or 4.5."""
    accelerated, iterations = history.plan.accelerated, np.arange(1, len(history.gaps))
    traces = [
        build_line("Measured", iterations, sums.measured, _get_method_color(history)),
        build_line(
            "Theorem 4.5" if accelerated else "Theorem 4.4",
            iterations,
            sums.published_bound,
            style.ORANGE,
            "dash",
        ),
        build_line("Corrected to B/√S", iterations, sums.corrected_bound, style.GREEN, "dot"),
        build_line("Its B/S term alone", iterations, sums.published_mean, style.GRAY, "dashdot"),
    ]
    title = f"Σ {'(k + 1)·' * accelerated}‖ξ<sub>k</sub>‖"
    return style.create_figure(traces, x="Iteration k", y=title, log_y=True, height=height)


def plot_gradient_noise(noise: GradientNoise) -> go.Figure:
    """Return the gradient's error against S, beside the rate that Definition 4.1 assumes."""
    assumed = noise.mean_norms[0] * noise.batch_sizes[0] / noise.batch_sizes
    traces = [
        build_error_bars(
            "Dikin chain", noise.batch_sizes, noise.mean_norms, noise.standard_errors, style.BLUE
        ),
        build_line(
            "Independent draws (r.m.s.)", noise.batch_sizes, noise.independent_rms, style.GREEN, "dot"
        ),
        build_line("B/S, as the paper assumes", noise.batch_sizes, assumed, style.ORANGE, "dash"),
    ]
    axes: dict[str, Any] = {"xaxis_dtick": 1, "yaxis_dtick": 1, "xaxis_tickformat": ",~g"}
    return style.create_figure(
        traces, x="Samples S", y="Mean of ‖ξ‖", log_x=True, log_y=True, height=430, **axes
    )


def plot_gradient_z_scores(noise: GradientNoise, dimension: int, degree: int) -> go.Figure:
    """Return each entry of the chain's gradient minus the exact gradient, in standard errors."""
    labels = [
        "".join(
            letter * bool(power) + f"<sup>{power}</sup>" * bool(power > 1)
            for letter, power in zip("uv", powers, strict=False)
        )
        for powers in build_monomial_basis(dimension, degree).exponents[1:]
    ]
    y_limit = max(4, 1.1 * np.abs(noise.z_scores).max())
    return style.create_figure(
        [build_markers(f"All {noise.sample_count:,} samples", labels, noise.z_scores, style.BLUE)],
        x="Monomial of the standardised columns",
        y="Chain − quadrature, in standard errors",
        height=430,
        showlegend=True,
        xaxis_tickangle=0,
        yaxis_range=[-y_limit, y_limit],
        shapes=[build_reference_line("", y=-2), build_reference_line("95% expected between the lines", y=2)],
    )


def _get_method_color(history: DescentHistory) -> str:
    return style.RED if history.plan.accelerated else style.BLUE


def _build_gap_trace(history: DescentHistory, name: str) -> Trace:
    return build_line(name, np.arange(len(history.gaps)), history.gaps, _get_method_color(history))
