"""Figures of both sides of the paper's inequalities: the measured value in blue, and the bound in orange."""

import math

import numpy as np
import plotly.graph_objects as go

from explorer._util.arrays import Array
from explorer.mixing.conductance import ConductanceResult
from explorer.mixing.cuts import Contours, Cut, Planes, Profile, Spheres
from explorer.mixing.theory import cauchy
from explorer.mixing.theory.one_step import (
    LEMMA_8_BOUND,
    LEMMA_10_BOUND,
    InteriorMassEstimate,
    OverlapEstimate,
    compute_lemma_8_separation,
    lemma_7,
)
from explorer.mixing.theory.theorems import TheoremConstants
from explorer.mixing.total_variation import TotalVariationResult
from explorer.plotting.marks import (
    LOG_AXIS_TICKS,
    Trace,
    build_band,
    build_line,
    build_markers,
    build_reference_line,
)
from explorer.plotting.style import BLUE, DASHES, GRAY, GREEN, ORANGE, PURPLE, RED, create_figure
from explorer.ui.mixing.figures.decay import build_decay_traces

_FAMILY_LABELS = {Planes: "Planes", Spheres: "Spheres", Contours: "Eigenfunction's contours"}
_PROFILE_COLORS = (BLUE, GREEN, PURPLE, ORANGE)
_MIN_EXCESS_MASS = 1e-9  # a cut this close to the mass floor equals it up to rounding


def plot_conductance_profiles(
    phi: ConductanceResult, manual_profile: Profile | None, cut: Cut | None, mass_floor: float
) -> go.Figure:
    """Plot each family's conductance against the mass of the set, between Cheeger's bounds."""
    profiles = [(_FAMILY_LABELS[type(profile.family)], profile) for profile in phi.profiles]
    profiles += [] if manual_profile is None else [("Your planes", manual_profile)]
    traces: list[Trace] = []
    minima: list[float] = []
    medians: list[float] = []
    for (name, profile), color, dash in zip(profiles, _PROFILE_COLORS, DASHES, strict=False):
        is_plotted = profile.smaller_side_mass > mass_floor + _MIN_EXCESS_MASS
        mass, excess_masses = profile.mass[is_plotted], profile.smaller_side_mass[is_plotted] - mass_floor
        ratio, error = np.array([profile.flow, profile.flow_error])[:, is_plotted] / excess_masses
        traces.append(build_band(name, mass, ratio - error, ratio + error, color))
        traces.append(build_line(name, mass, ratio, color, dash))
        minima.append(ratio.min())
        medians.append(float(np.median(ratio)))
    if cut is not None and (excess_mass := cut.smaller_side_mass - mass_floor) > _MIN_EXCESS_MASS:
        traces.append(build_markers("The cut drawn", [cut.mass], [cut.flow / excess_mass], RED))
    # The medians keep a profile in view when its minimum is close to 0.
    y_max, reference_lines = max(4 * min(minima, default=1.0), 1.5 * min(medians, default=0.0)), []
    if phi.spectral_gap is not None and phi.lower > y_max / 1000 and not mass_floor:
        cheeger_upper = math.sqrt(2 * phi.spectral_gap)
        reference_lines = [
            build_reference_line("λ/2", y=phi.spectral_gap / 2),
            build_reference_line("√(2λ)", y=cheeger_upper),
        ]
        y_max = max(y_max, min(1.15 * cheeger_upper, 3 * y_max))
    y_title = "Φ(S) / (smaller side − mass floor)" if mass_floor else "Φ(S) / smaller side"
    return create_figure(
        traces, x="Mass π(S)", y=y_title, xaxis_range=[0, 1], yaxis_range=[0, y_max], shapes=reference_lines
    )


def plot_theorem_5(log_step_count: float, measured_step_count: float, measured_label: str) -> go.Figure:
    """Plot the theorem's step count and the measured one, as powers of ten."""
    exponents = [log_step_count / math.log(10), math.log10(max(measured_step_count, 1))]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": ["Theorem 5", measured_label],
        "x": exponents,
        "name": "log10 of steps",
        "marker": {"color": [ORANGE, BLUE]},
    }
    ticks = np.arange(0, exponents[0] + 1, math.ceil(exponents[0] / 8), dtype=int)
    axis = {"tickvals": ticks, "ticktext": [f"10<sup>{tick}</sup>" for tick in ticks]}
    return create_figure([bars], x="Steps", height=240, xaxis=axis)


def plot_lemma_2(
    decay: TotalVariationResult, steps: Array, best_cut_bound: Array, cheeger_bound: Array | None
) -> go.Figure:
    """Plot the lazy walk's distance, and Lemma 2's bound evaluated at the upper and lower bounds on φ_s."""
    traces = build_decay_traces(decay)
    traces.append(build_line("Bound, with the best cut's φ<sub>s</sub>", steps, best_cut_bound, RED, "dash"))
    if cheeger_bound is not None:
        traces.append(build_line("Bound, with Cheeger's λ/2", steps, cheeger_bound, PURPLE, "dashdot"))
    return create_figure(
        traces,
        x="Steps",
        y="Total-variation distance",
        log_x=True,
        log_y=True,
        xaxis_range=[0, math.log10(steps[-1])],
        yaxis=LOG_AXIS_TICKS | {"range": [-2.3, 0.6]},
    )


def plot_lemma_6(interior: InteriorMassEstimate, constants: TheoremConstants, radius: float) -> go.Figure:
    """Plot π(K_r) against the radius, with Lemma 6's lower bound."""
    radii = np.geomspace(interior.radii[0], interior.radii[-1], 200)
    traces = [
        *_build_estimate_traces("π(K<sub>r</sub>)", interior.radii, interior.mass, interior.mass_error),
        build_line("Lemma 6", radii, constants.compute_lemma_6_bound(radii).clip(-1), ORANGE, "dash"),
        build_line("Mean local conductance", interior.radii, interior.mean_acceptance, GREEN, "dashdot"),
    ]
    if constants.smoothness_radius < constants.delta:
        uncorrected_bound = constants.compute_lemma_6_bound(radii, corrected=False)
        traces.append(build_line("As printed", radii, uncorrected_bound.clip(-1), RED, "dot"))
    return create_figure(
        traces,
        x="Radius r",
        y="Probability",
        log_x=True,
        xaxis_tickformat="~g",
        yaxis_range=[0, 1.08],
        shapes=[build_reference_line(" your radius", x=radius)],
    )


def plot_lemma_7(dimension: int) -> go.Figure:
    """Plot twice the volume fraction of a spherical cap, between Lemma 7's bounds."""
    t = np.linspace(0, 3, 121)
    cap = lemma_7(dimension, t)
    traces = [
        build_line("Twice the cap's fraction", t, cap.doubled_cap_fraction, BLUE),
        build_line("exp(−t²/4)", t, cap.upper_bound, ORANGE, "dash"),
        build_line("1 − t", t, cap.lower_bound, GREEN, "dot"),
    ]
    return create_figure(
        traces, x="t: the plane is tr/√n from the centre", y="Volume fraction", yaxis_range=[0, 1.03]
    )


def plot_overlap(overlap: OverlapEstimate, radius: float, selected_index: int, is_cauchy: bool) -> go.Figure:
    """Plot the distance between two one-step distributions, with the bounds of Lemmas 8 and 10."""
    separations, max_separation = overlap.separation / radius, compute_lemma_8_separation(len(overlap.u), 1.0)
    valid_range = [separations[0], max_separation]
    name = "d<sub>tv</sub>(P<sub>u</sub>, P<sub>v</sub>)"
    traces = _build_estimate_traces(name, separations, overlap.distance, overlap.error)
    traces.append(build_line("Lemma 8: 21/32", valid_range, [LEMMA_8_BOUND] * 2, ORANGE, "dash"))
    if is_cauchy:
        traces.append(build_line("Lemma 10: 1/2", valid_range, [LEMMA_10_BOUND] * 2, PURPLE, "dot"))
    traces.append(
        build_markers(
            "The pair drawn", separations[[selected_index]], overlap.distance[[selected_index]], RED
        )
    )
    return create_figure(
        traces,
        x="|u − v| / r",
        y="Total-variation distance",
        log_x=True,
        xaxis=LOG_AXIS_TICKS,
        yaxis_range=[0, 1.05],
        shapes=[build_reference_line(" r/(16√n)", x=max_separation)],
    )


def plot_lemma_9(profile: Profile, bound: Array) -> go.Figure:
    """Plot the flow across each plane, with Lemma 9's lower bound."""
    traces = _build_estimate_traces("Flow Φ(S)", profile.mass, profile.flow, profile.flow_error)
    traces.append(build_line("Lemma 9", profile.mass[bound > 0], bound[bound > 0], ORANGE, "dash"))
    return create_figure(traces, x="Mass π(S)", y="Ergodic flow", log_y=True, yaxis_dtick=1, height=320)


def plot_cauchy_tail(dimension: int) -> go.Figure:
    """Plot the Cauchy density's tail probability, with Proposition 3's upper bound."""
    distances = math.sqrt(dimension) * np.geomspace(0.3, 1000, 120)
    probability, bound = cauchy.tail(dimension, distances)
    traces = [
        build_line("P(|x| ≥ R)", distances, probability, BLUE),
        build_line("Proposition 3", distances, bound, ORANGE, "dash"),
    ]
    return create_figure(
        traces, x="R", y="Mass beyond R", xaxis_dtick=1, yaxis_dtick=1, log_x=True, log_y=True, height=300
    )


def plot_cauchy_ratio(dimension: int, radius: float) -> go.Figure:
    """Plot the minimum of f(x)/f(y) over C_x, with Proposition 4's lower bound."""
    distances = np.geomspace(0.01, 100, 120)
    min_ratio, bound = cauchy.least_ratio(dimension, radius, distances)
    traces = [
        build_line("Minimum f(x)/f(y)", distances, min_ratio, BLUE),
        build_line(
            "Proposition 4", distances[[0, -1]], [max(bound, 0)] * 2, ORANGE if bound > 0 else GRAY, "dash"
        ),
    ]
    return create_figure(traces, x="|x|", y="Ratio", xaxis_dtick=1, log_x=True, height=300)


def _build_estimate_traces(name: str, x: Array, y: Array, error: Array) -> list[Trace]:
    """Return a line with a band of two errors, whose lower edge stays positive for a logarithmic axis."""
    band = build_band(name, x, np.maximum(y - 2 * error, y / 100), y + 2 * error, BLUE)
    return [band, build_line(name, x, y, BLUE)]
