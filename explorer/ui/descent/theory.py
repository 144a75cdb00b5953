"""The Bounds and Gradient error views: the paper's bounds and assumptions, against measurements."""

import streamlit as st

from explorer.fitting.descent.bounds import FAILURE_PROBABILITY, error_sums, lemma_bound, starting_distance
from explorer.fitting.descent.iteration import paper_constants
from explorer.fitting.descent.noise import gradient_noise
from explorer.ui.descent.convergence import render_divergence_warnings
from explorer.ui.descent.figures.convergence import (
    get_method_label,
    plot_error_sums,
    plot_gradient_noise,
    plot_gradient_z_scores,
    plot_lemma_bound,
)
from explorer.ui.descent.inputs import render_algorithm_controls, render_data_controls
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute

_STATEMENTS = rf"""
With $m$ monomials and $K \subseteq [-R, R]^p$ in standardised coordinates, $M = 2R^d\sqrt m$ bounds
the gradient, and $L = 2R^{{2d}}m$ its rate of change. $\xi_k$ is the chain's gradient minus the true one.

**Lemma 4.2** (basic, step $1/L$): $F(\bar\theta_n) - F(\theta^*) \le \frac{{L}}{{2n}}
\big(\|\theta_0 - \theta^*\| + \frac2L \sum_k \|\xi_k\|\big)^2$.

**Lemma 4.3** (accelerated, with the gradient taken at $\eta_k$): $F(\theta_n) - F(\theta^*) \le
\frac{{2L}}{{(n+1)^2}} \big(\|\theta_0 - \theta^*\| + \frac2L \sum_k (k+1)\|\xi_k\|\big)^2$.

**Theorems 4.4 and 4.5**: with $w_k = 1$ or $k + 1$, $\lambda = \log(1/\delta)$ and
$c = \frac23 M\lambda\max w_k$, except with probability $\delta = {FAILURE_PROBABILITY}$,
$\sum_k w_k\|\xi_k\| \le B\sum_k \frac{{w_k}}{{S_k}} + c +
\sqrt{{2V\lambda\sum_k w_k^2/S_k + c^2}}$.

The first term should be $B\sum_k w_k/\sqrt{{S_k}}$. So the basic method keeps its $1/n$ rate only if
$S_k$ grows faster than $k^2$, where the paper says $k$. $B$ and $V$ are estimated from this run.
"""


def render_bounds_view() -> None:
    """Render the bounds of the lemmas and theorems for the selected runs."""
    settings = render_algorithm_controls()
    selection = render_data_controls()
    course = selection.build_problem()
    histories = settings.run_descents(selection, course)
    constants, distance = paper_constants(course.problem), starting_distance(course)
    render_divergence_warnings(histories)
    for history in histories:
        name = "accelerated" if history.plan.accelerated else "basic"
        left, right = st.columns(2, gap="medium")
        with left:
            figure = plot_lemma_bound(history, distance, constants.lipschitz, 335)
            render_chart(
                figure, f"lemma-{name}", alt=f"{get_method_label(history)}: the gap under the lemma's bound."
            )
        with right:
            figure = plot_error_sums(history, error_sums(history, constants.gradient_bound), 335)
            render_chart(
                figure,
                f"theorem-{name}",
                alt=f"{get_method_label(history)}: the summed error under its bound.",
            )
    numbers.render_row(
        numbers.label_exact(
            "R", constants.radius, digits=3, help="The box's radius, in standardised coordinates."
        ),
        numbers.label_exact(
            "M", constants.gradient_bound, digits=3, help="Lemma 3.1's bound on the gradient."
        ),
        numbers.label_exact("L", constants.lipschitz, digits=3, help="Lemma 3.2's bound on the curvature."),
        numbers.label_exact("‖θ₀ − θ*‖", distance, digits=3),
        *(
            numbers.label_upper_bound(
                f"Lemma {'4.3' if history.plan.accelerated else '4.2'}: final gap",
                lemma_bound(history, distance, constants.lipschitz)[-1],
            )
            for history in histories
            if history.plan.step == "paper"
        ),
    )
    step_caveat = (
        " The lemmas hold only for the step 1/L: the curve puts this run's errors into their formula."
    )
    st.caption(
        "M and L are worst cases, so the bounds are far above what is measured. "
        "When Sₖ grows, the measured error exceeds the term B/S that should bound its mean."
        + step_caveat
        * (settings.plans[0].step != "paper")
    )
    with st.expander("The statements, and what is corrected"):
        st.markdown(_STATEMENTS)


def render_noise_view() -> None:
    """Render the gradient's error against the number of samples."""
    selection = render_data_controls()
    noise = compute(gradient_noise, selection.build_problem(), selection.seed, private=selection.is_private)
    numbers.render_row(
        numbers.label_estimate(
            "Measured power of S", noise.slope, noise.slope_error, help="Fitted from S = 128 up."
        ),
        numbers.label_exact("Monte Carlo's power", "−1/2"),
        numbers.label_exact("Definition 4.1 assumes", "−1"),
    )
    left, right = st.columns([6, 5], gap="medium")
    with left:
        render_chart(
            plot_gradient_noise(noise),
            "noise",
            alt="The error of the chain's gradient against the sample size.",
        )
    with right:
        figure = plot_gradient_z_scores(noise, len(selection.names), selection.degree)
        render_chart(figure, "agreement", alt="The chain's gradient minus the exact one, by monomial.")
    st.caption(
        "One chain, run at the optimum. It is unbiased, but halving its error takes four times the "
        "samples, where the paper assumes twice."
    )
