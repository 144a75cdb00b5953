"""The Theorems view: each of the paper's bounds beside the measured value, with its hypotheses checked."""

import math

import numpy as np
import streamlit as st

from explorer.mixing.conductance import compute_plane_profile
from explorer.mixing.starts import Start
from explorer.mixing.theory import cauchy, hypotheses
from explorer.mixing.theory.hypotheses import HypothesisCheck, HypothesisCode
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.hypotheses import render_notes
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.numbers import LabeledNumber, format_from_log, format_number
from explorer.ui.mixing import computations, metrics
from explorer.ui.mixing.figures import inequalities
from explorer.ui.mixing.figures.smoothness import compute_smoothness_curves, plot_lemma_5
from explorer.ui.mixing.hypotheses import render_hypothesis_checks
from explorer.ui.mixing.run_controls import render_run_controls, render_start_control
from explorer.ui.problem.sidebar import SidebarProblem

_LEMMA_2_FLOOR_FRACTIONS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
_LEMMA_9_MASS_FLOORS = (0.02, 0.05, 0.1, 0.2, 0.4)
_MAX_LOG_WARMNESS = 600  # beyond it, a mass floor below 1/H is close to underflow
_MIN_LOG_ALPHA = 1e-6  # below it, the density is constant for plotting purposes
_MIN_LEMMA_9_RADIUS = 1e-12  # smaller steps are lost in rounding


def render_theorems(problem: SidebarProblem) -> None:
    """Render the selected result of the paper."""
    results = {
        "theorem-5": ("Theorem 5", _render_theorem_5),
        "lemma-2": ("Lemma 2", _render_lemma_2),
        "lemma-5": ("Lemma 5", _render_lemma_5),
        "lemma-9": ("Lemma 9", _render_lemma_9),
        "cauchy": ("Theorem 6 and the Cauchy density", _render_theorem_6),
    }
    labels = {name: label for name, (label, _) in results.items()}
    name = controls.render_choice(
        "Result", "result", labels, widget="radio", horizontal=True, label_visibility="collapsed"
    )
    _, render_result = results[name]
    render_result(problem)


def _render_theorem_5(problem: SidebarProblem) -> None:
    settings = render_run_controls()
    constants = computations.compute_constants(problem, settings.start)
    bound = constants.theorem_5(settings.tolerance)
    decay = computations.compute_decay(problem, settings.start, settings.lazy)
    numbers.render_row(
        metrics.label_mixing_time(decay, settings.tolerance),
        metrics.label_theorem_5_steps(constants, settings.tolerance),
        _label_diameter(problem),
        metrics.label_warmness(constants),
    )
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("At the radius $r$, the distance to the target is at most $ε$ after $m$ steps:")
        st.latex(
            r"\begin{gathered} r = \min\Big\{\frac{εδ}{16H\sqrt n},\; δ\,\frac{2^{-s}-1}{α^{-s}-1}\Big\} \\ "
            r"m = \frac{2^{19}\,nD^2}{r^2}\ln\frac{2H}{ε} \end{gathered}"
        )
        checks = [
            hypotheses.check_concavity_threshold(constants),
            hypotheses.check_smoothness(constants),
            hypotheses.check_warm_start(constants),
        ]
        if bound is not None:
            checks.append(hypotheses.check_theorem_5_radius(problem.radius, bound.log_radius))
        render_hypothesis_checks(*checks)
    with right:
        if bound is None:
            st.info(
                "The theorem gives no step count here. That does not make the walk slow.",
                icon=":material/info:",
            )
            return
        time = decay.mixing_time(settings.tolerance)
        label, step_count = (
            ("Measured, at least", time.lower) if time.exact is None else ("Measured", time.exact)
        )
        figure = inequalities.plot_theorem_5(bound.log_step_count, step_count, label)
        render_chart(figure, "theorem-5", alt="Both step counts.")
    st.caption(
        "The theorem shows that the work grows like a polynomial in n. Its constants are those of the "
        "proof, and no guide to practice; the proof is for the lazy walk. α is the largest ratio that a "
        "search found on the body enlarged by δ."
    )


def _render_lemma_2(problem: SidebarProblem) -> None:
    with controls.create_row():
        start = render_start_control()
        floor_fraction = controls.render_select_slider(
            "Mass floor $s$, as a fraction of $1/H$",
            "share",
            _LEMMA_2_FLOOR_FRACTIONS,
            default=0.05,
            width=230,
        )
    constants = computations.compute_constants(problem, start)
    left, right = st.columns([2, 3], gap="medium")
    with left:
        st.markdown("Conductance bounds the distance of a lazy walk, for any mass floor $s$:")
        st.latex(r"d_{tv}(σ_m, π) \le H_s + \frac{H_s}{s}\Big(1 - \frac{φ_s^2}{2}\Big)^m")
        render_hypothesis_checks(
            HypothesisCheck(HypothesisCode.LAZY_WALK, True), hypotheses.check_warm_start(constants)
        )
    if constants.log_warmness is None or constants.log_warmness > _MAX_LOG_WARMNESS:
        right.info("Without a warm start whose H is known, the bound is 1 or more.", icon=":material/info:")
        return
    mass_floor = floor_fraction * math.exp(-constants.log_warmness)
    phi = computations.compute_conductance(problem, lazy=True)
    decay = computations.compute_decay(problem, start, lazy=True)
    best = phi.s_conductance(mass_floor)
    if best.cut is None:
        render_notes(phi.notes)
        return
    # The axis extends until the slower bound has levelled off, after a multiple of ln(H)/φ² steps.
    min_conductance = max(phi.lower or best.value, 1e-100)
    steps = np.geomspace(1, 4 * (constants.log_warmness + 6) / min_conductance**2, 300)
    best_cut_bound = constants.compute_lemma_2_bound(mass_floor, best.value, steps)
    cheeger_bound = constants.compute_lemma_2_bound(mass_floor, phi.lower, steps) if phi.lower else None
    with left:
        numbers.render_row(
            metrics.label_cut_estimate("Best cut's φₛ", best.value, best.error, phi),
            metrics.label_warmness(constants),
        )
    with right:
        figure = inequalities.plot_lemma_2(decay, steps, best_cut_bound, cheeger_bound)
        render_chart(figure, "lemma-2", alt="The lazy walk's distance under Lemma 2's bound.")
    st.caption(
        "$H_s$ is the largest difference between the start and the target on a set of mass $s$ or less. The "
        "true φₛ is at most the best cut's, and at least λ/2, so the lemma's own curve lies to the right of "
        "the first and to the left of the second."
    )


def _render_lemma_5(problem: SidebarProblem) -> None:
    constants = computations.compute_constants(problem, Start())
    left, right = st.columns([2, 3], gap="medium")
    with left:
        st.markdown("Concavity turns smoothness at one scale into smoothness at every smaller one:")
        st.latex(r"|x - z| \le δ\,\frac{c^{-s}-1}{α^{-s}-1} \;\Rightarrow\; \frac{f(x)}{f(z)} \le c")
        render_hypothesis_checks(
            hypotheses.check_known_concavity(constants), hypotheses.check_smoothness(constants)
        )
        numbers.render_row(
            LabeledNumber("Radius for c = 2", format_number(constants.smoothness_radius), "from the α found"),
            LabeledNumber(
                "As printed", format_number(constants.uncorrected_smoothness_radius), "not a valid bound"
            ),
        )
        st.caption(
            "The paper prints $|csδ|/(α^{-s}-1)$. Wherever the blue curve is above the red, that is false."
        )
    with right:
        if not _MIN_LOG_ALPHA < constants.log_alpha < math.inf:
            st.info(
                "The lemma needs a density that varies, and stays above 0. Try s ≤ 0.", icon=":material/info:"
            )
            return
        curves = compute(
            compute_smoothness_curves,
            problem.target,
            constants.assumed_s,
            constants.delta,
            private=problem.private,
        )
        render_chart(plot_lemma_5(curves), "lemma-5", alt="Both sides of Lemma 5.")


def _render_lemma_9(problem: SidebarProblem) -> None:
    constants = computations.compute_constants(problem, Start())
    left, right = st.columns([2, 3], gap="medium")
    with left:
        st.markdown("Isoperimetry and overlap together bound the flow out of every set $S$:")
        st.latex(r"Φ(S) \ge \frac{r\,(\min\{π(S), 1 - π(S)\} - ε_1)}{2^9 \sqrt n\, D}")
        mass_floor = controls.render_select_slider(
            "Mass floor $ε_1$", "least", _LEMMA_9_MASS_FLOORS, default=0.1
        )
        max_radius = constants.compute_lemma_9_radius(mass_floor)
        is_at_max_radius = controls.render_toggle(
            "Walk at the lemma's own radius", "own-radius", default=True
        )
        radius = max_radius if is_at_max_radius and max_radius > _MIN_LEMMA_9_RADIUS else problem.radius
        radius_check = hypotheses.check_radius(HypothesisCode.LEMMA_9_RADIUS, radius, max_radius)
        render_hypothesis_checks(
            hypotheses.check_concavity_threshold(constants),
            hypotheses.check_smoothness(constants),
            radius_check,
        )
    with right:
        profile = compute(
            compute_plane_profile,
            problem.density,
            problem.body,
            np.eye(constants.dimension)[0],
            radius=radius,
            seed=problem.seed,
            private=problem.private,
        )
        median_cut = profile.at_mass(0.5)
        bound = constants.compute_lemma_9_bound(radius, mass_floor, profile.smaller_side_mass)
        if radius_check.is_satisfied and constants.is_sufficiently_concave:
            labeled_bound = numbers.label_lower_bound("Lemma 9", bound.max())
        else:
            labeled_bound = LabeledNumber("Lemma 9", format_number(bound.max()), metrics.NOT_APPLICABLE)
        numbers.render_row(
            numbers.label_estimate(
                "Flow across the middle", median_cut.flow, median_cut.flow_error, error_name="error"
            ),
            labeled_bound,
            _label_diameter(problem),
        )
        alt = "The flow across planes normal to the first axis, above Lemma 9's bound."
        render_chart(inequalities.plot_lemma_9(profile, bound), "lemma-9", alt=alt)


def _render_theorem_6(problem: SidebarProblem) -> None:
    settings = render_run_controls()
    constants = computations.compute_constants(problem, settings.start)
    dimension, log_order = constants.dimension, constants.compute_theorem_6_log_order(settings.tolerance)
    max_radius = constants.compute_theorem_6_radius(settings.tolerance)
    cauchy_scale = cauchy.compute_scale(problem.density, dimension)
    scale = cauchy_scale or 1.0
    density_check = HypothesisCheck(HypothesisCode.CAUCHY_DENSITY, cauchy_scale is not None)
    ball_check = hypotheses.check_inscribed_ball(problem.body, scale)
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(
            "**Theorem 6:** at $r = ε/(8\\sqrt n)$, of the order of $n^3 (H/ε)^4 \\ln(2H/ε)$ steps suffice."
        )
        render_hypothesis_checks(
            density_check,
            ball_check,
            hypotheses.check_warm_start(constants),
            hypotheses.check_radius(HypothesisCode.THEOREM_6_RADIUS, problem.radius / scale, max_radius),
        )
    with right:
        decay = computations.compute_decay(problem, settings.start, settings.lazy)
        labeled_numbers = [metrics.label_mixing_time(decay, settings.tolerance)]
        if log_order is not None and density_check.is_satisfied and ball_check.is_satisfied:
            order = format_from_log(log_order)
            labeled_numbers.append(LabeledNumber("Theorem 6's order", order, "times an unstated constant"))
        numbers.render_row(*labeled_numbers)
        st.caption("An order gives no count, only a slope: the sweep over dimension draws it.")
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("**Proposition 3:** $\\Pr(|x| \\ge R) \\le 2\\sqrt{2n}/R$. Both sides are exact.")
        figure = inequalities.plot_cauchy_tail(dimension)
        render_chart(figure, "proposition-3", alt="The Cauchy tail under its bound.")
    with right:
        st.markdown(
            "**Proposition 4:** $f(x)/f(y) \\ge 1 - 4r\\sqrt n$ on $C_x$, here at Theorem 6's radius."
        )
        figure = inequalities.plot_cauchy_ratio(dimension, max_radius)
        render_chart(figure, "proposition-4", alt="The ratio above its bound.")


def _label_diameter(problem: SidebarProblem) -> LabeledNumber:
    return numbers.label_upper_bound("Diameter D", problem.body.diameter)
