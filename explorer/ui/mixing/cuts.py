"""The Cuts view: the flow across a movable plane or the best cut, and conductance as a function of mass."""

import streamlit as st

from explorer.mixing.conductance import compute_plane_profile
from explorer.mixing.cuts import Planes
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.hypotheses import render_notes
from explorer.ui.framework.jobs import compute
from explorer.ui.mixing import computations, metrics
from explorer.ui.mixing.figures.inequalities import plot_conductance_profiles
from explorer.ui.mixing.figures.maps import plot_cut
from explorer.ui.mixing.run_controls import render_lazy_control
from explorer.ui.problem.axis_controls import compute_direction
from explorer.ui.problem.sidebar import SidebarProblem

_CUT_LABELS = {"own": "Move it", "best": "Best"}
_MASS_FLOORS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4)


def render_cuts(problem: SidebarProblem) -> None:
    """Render the Cuts view."""
    dimension = problem.body.dimension
    with controls.create_row():
        is_manual = controls.render_choice("Cut", "cut", _CUT_LABELS, widget="buttons") == "own"
        angle = controls.render_slider(
            "Angle", "angle", 0, 175, default=30, step=5, width=140, disabled=not is_manual or dimension == 1
        )
        mass = controls.render_slider(
            "Mass π(S)",
            "mass",
            0.025,
            0.975,
            default=0.35,
            step=0.025,
            format="%.3f",
            width=170,
            disabled=not is_manual,
        )
        floor_help = (
            "The paper's $s$ in $φ_s$: sets of less mass are ignored, and it is subtracted from the others."
        )
        mass_floor = controls.render_select_slider(
            "Mass floor", "floor", _MASS_FLOORS, default=0.0, width=130, help=floor_help
        )
        lazy = render_lazy_control()

    phi = computations.compute_conductance(problem, lazy)
    manual_profile, cut = None, phi.cut
    if is_manual:
        manual_profile = compute(
            compute_plane_profile,
            problem.density,
            problem.body,
            compute_direction(angle, dimension),
            radius=problem.radius,
            lazy=lazy,
            seed=problem.seed,
            private=problem.private,
        )
        cut = manual_profile.at_mass(mass)
    elif mass_floor:
        cut = phi.s_conductance(mass_floor).cut

    if cut is None:
        numbers.render_row(*metrics.label_conductance(phi))
        render_notes(phi.notes)
        return
    flow_help = "The probability that one stationary step starts in S and ends outside it."
    labeled_numbers = [
        metrics.label_cut_estimate("Flow Φ(S)", cut.flow, cut.flow_error, phi, flow_help),
        metrics.label_cut_estimate("Φ(S) / smaller side", cut.conductance, cut.error, phi),
        *metrics.label_conductance(phi),
    ]
    if mass_floor:
        value, error, _ = phi.s_conductance(mass_floor)
        labeled_numbers.append(
            metrics.label_cut_estimate("Best cut's φₛ", value, error, phi, "The true φₛ is at most this.")
        )
    numbers.render_row(*labeled_numbers)

    left, right = st.columns([2, 3], gap="medium")
    with left:
        direction = cut.family.direction if isinstance(cut.family, Planes) and not is_manual else None
        section, axis_titles = computations.compute_labeled_section(problem, direction)
        render_chart(plot_cut(section, cut, axis_titles), "cut", alt="The cut on the body.")
    with right:
        figure = plot_conductance_profiles(phi, manual_profile, cut, mass_floor)
        render_chart(figure, "profile", alt="Conductance against the set's mass.")
    cheeger_note = "Every cut bounds φ from above, and Cheeger's inequality puts it between λ/2 and √(2λ)."
    render_notes([cheeger_note, metrics.format_cut_caption(cut, dimension), *phi.notes])
