"""The Local conductance view (Lemma 6) and the Overlap view (Lemmas 7, 8 and 10)."""

import math

import numpy as np
import streamlit as st

from explorer.densities.families import Cauchy
from explorer.mixing.starts import Start
from explorer.mixing.theory import hypotheses, one_step
from explorer.mixing.theory.hypotheses import HypothesisCode
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import LabeledNumber, format_number
from explorer.ui.mixing import computations
from explorer.ui.mixing.figures.inequalities import plot_lemma_6, plot_lemma_7, plot_overlap
from explorer.ui.mixing.figures.local_conductance import compute_local_conductance_map
from explorer.ui.mixing.figures.maps import plot_local_conductance, plot_proposal_balls
from explorer.ui.mixing.hypotheses import render_hypothesis_checks
from explorer.ui.mixing.metrics import NOT_APPLICABLE
from explorer.ui.problem.sidebar import SidebarProblem

# In units of r/(16√n). 0.99 stands for 1, because the lemmas need a strict inequality.
_SEPARATIONS = (0.1, 0.2, 0.5, 0.99, 2.0, 3.0, 5.0, 8.0, 12.0, 20.0, 30.0, 50.0, 80.0, 120.0, 200.0, 320.0)
_MAX_SEPARATION_IN_RADII = 2.2  # just beyond the separation at which the balls become disjoint
_RADIUS_COUNT = 11  # points on the curve of Lemma 6


def render_local_conductance(problem: SidebarProblem) -> None:
    """Render the map of local conductance, and both sides of Lemma 6."""
    st.markdown(
        "Near the boundary, proposals fall outside and are rejected. $K_r$ is where at least 3/4 of them "
        "stay inside. **Lemma 6:** $π(K_r) \\ge 1 - 4r\\sqrt{n}/δ$."
    )
    constants, radius = computations.compute_constants(problem, Start()), problem.radius
    local_map = compute(
        compute_local_conductance_map, problem.target, radius, problem.seed, private=problem.private
    )
    # The curve starts where Lemma 6's bound is at least 0.9.
    delta = constants.smoothness_radius or constants.delta
    min_radius = min(radius / 10, delta / (40 * math.sqrt(constants.dimension)))
    radii = np.union1d(np.geomspace(min_radius, 3 * radius, _RADIUS_COUNT), [radius])
    interior = compute(one_step.roomy_mass, problem.target, radii, problem.seed, private=problem.private)

    index, bound = np.searchsorted(radii, radius), constants.compute_lemma_6_bound(np.array([radius]))[0]
    if constants.is_sufficiently_concave is False:
        kind = NOT_APPLICABLE
    else:
        kind = "lower bound" if bound > 0 else "vacuous at this radius"
    numbers.render_row(
        numbers.label_estimate("Mass of $K_r$", interior.mass[index], interior.mass_error[index]),
        LabeledNumber("Lemma 6", f"≥ {format_number(max(bound, 0), round_direction=-1)}", kind),
        numbers.label_estimate(
            "Mean local conductance", interior.mean_acceptance[index], interior.mean_acceptance_error[index]
        ),
    )
    left, right = st.columns(2, gap="medium")
    with left:
        figure = plot_local_conductance(local_map, computations.compute_labeled_section(problem).axis_titles)
        render_chart(figure, "local", alt="Local conductance on the body.")
    with right:
        figure = plot_lemma_6(interior, constants, radius)
        render_chart(figure, "lemma-6", alt="Both sides of Lemma 6, by radius.")
    render_hypothesis_checks(
        hypotheses.check_concavity_threshold(constants), hypotheses.check_smoothness(constants)
    )
    section_clause = " is a section through the centre, and" if constants.dimension > 2 else ""
    st.caption(
        f"The map{section_clause} has a standard error of {local_map.max_standard_error:.2f} at most. As "
        "printed, the lemma fails for steep densities, so δ is first shrunk to Lemma 5's radius, here "
        f"{format_number(constants.smoothness_radius)}."
    )


def render_overlap(problem: SidebarProblem) -> None:
    """Render two proposal balls, and both sides of Lemmas 7, 8 and 10."""
    dimension, radius = problem.body.dimension, problem.radius
    unit = one_step.compute_lemma_8_separation(dimension, radius)
    options = [option for option in _SEPARATIONS if option * unit <= _MAX_SEPARATION_IN_RADII * radius]
    with controls.create_row():
        position = controls.render_slider(
            "$u$, from centre to corner", "u", 0.0, 1.0, default=0.3, step=0.05, width=190
        )
        separation = controls.render_select_slider(
            "$|u - v|$, in units of $r/(16\\sqrt n)$", "apart", options, default=0.99, width=230
        )
        st.markdown(
            "Nearby points have nearly the same one-step distribution, so no thin cut separates them."
        )

    u = computations.compute_start(problem, Start("point", position))
    corner = computations.compute_start(problem, Start("point", 1.0))
    assert isinstance(u, np.ndarray) and isinstance(corner, np.ndarray)
    inward_direction = problem.target.center - corner
    inward_direction /= np.linalg.norm(inward_direction)
    separations = unit * np.union1d(options, [separation])
    overlap = compute(
        one_step.overlap,
        problem.target,
        radius,
        u,
        inward_direction,
        separations,
        problem.seed,
        private=problem.private,
    )
    index = int(np.argmin(np.abs(overlap.separation - separation * unit)))
    is_cauchy = problem.density == Cauchy()

    constants = computations.compute_constants(problem, Start())
    pair_checks = [
        hypotheses.check_interior_pair(overlap.inside_fraction_u, overlap.inside_fraction_v[index]),
        hypotheses.check_close_pair(overlap.separation[index], unit),
    ]
    is_valid_pair = all(check.is_satisfied for check in pair_checks)
    radius_check = hypotheses.check_radius(HypothesisCode.LEMMA_8_RADIUS, radius, constants.smoothness_radius)
    checks = [*pair_checks, radius_check]
    is_applicable = (
        is_valid_pair and radius_check.is_satisfied and constants.is_sufficiently_concave is not False
    )
    kind = "upper bound" if is_applicable else NOT_APPLICABLE
    labeled_numbers = [
        numbers.label_estimate("$d_{tv}(P_u, P_v)$", overlap.distance[index], overlap.error[index]),
        LabeledNumber("Lemma 8", "≤ 21/32", kind, "The paper prints 9/16, which can fail."),
    ]
    if is_cauchy:
        radius_check = hypotheses.check_radius(
            HypothesisCode.LEMMA_10_RADIUS, radius, 1 / math.sqrt(dimension)
        )
        checks.append(radius_check)
        kind = "as printed" if is_valid_pair and radius_check.is_satisfied else NOT_APPLICABLE
        labeled_numbers.append(
            LabeledNumber("Lemma 10", "< 1/2", kind, "Near r = 1/√n it can fail slightly.")
        )
    left, right = st.columns(2, gap="medium")
    with left:
        numbers.render_row(*labeled_numbers)
    with right:
        render_hypothesis_checks(*checks)

    left, right = st.columns([2, 3], gap="medium")
    with left:
        section, axis_titles = computations.compute_labeled_section(problem, -inward_direction)
        figure = plot_proposal_balls(section, radius, u, overlap.v[index], axis_titles)
        render_chart(figure, "balls", alt="The two proposal balls.")
    with right:
        figure = plot_overlap(overlap, radius, index, is_cauchy)
        render_chart(figure, "overlap", alt="The distance between the two steps, by separation.")
    st.markdown(
        "**Lemma 7** is why the balls overlap: a ball's volume concentrates within $r/\\sqrt n$ of its "
        "equator. The upper bound is for planes at least $tr/\\sqrt n$ from the centre, and the lower for "
        "planes at most that far."
    )
    render_chart(plot_lemma_7(dimension), "lemma-7", alt="A cap's exact volume between Lemma 7's bounds.")
