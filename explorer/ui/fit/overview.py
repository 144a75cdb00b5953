"""The panel beside the Density chart: the goodness-of-fit verdict, the likelihood and the certificate."""

import numpy as np
import streamlit as st

from explorer._util.arrays import Array
from explorer.fitting.findings import format_finding
from explorer.fitting.insight.verdict import judge
from explorer.fitting.model import FittedDensity
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.formatting import format_hyperparameters
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.framework.text import escape_markdown
from explorer.ui.problem.last_fit import make_working_names, open_walk_page

_MAX_NEGATIVE_MASS = 0.02  # Empirical: with more mass below 0, a non-negative column is offered a bound.
_NEGATIVE_MASS_DRAW_COUNT = 4_000  # Gives a standard error of 0.2% at that threshold.
# The display precision of the log-likelihood and of the total mass.
_MIN_LOG_LIKELIHOOD_ERROR, _MIN_MASS_ERROR = 1e-3, 1e-9


def render_overview(state: FitPageState) -> None:
    """Render the fit's statistics, and then the verdict above them, which takes longer."""
    layer = state.render_layer_selector()
    model = layer.model
    _render_walk_button(state, layer)
    verdict_container = st.container()
    selection = " Selected by cross-validation." if model.comparison else ""
    st.markdown(f"**{format_hyperparameters(model)}**, fitted to {model.rows:,} rows.{selection}")
    _render_log_likelihoods(model)
    if model.certificates:
        _render_certificates(model)
    for finding in model.findings:
        if not finding.is_row_exclusion:  # The source caption lists those rows by number.
            st.caption(escape_markdown(format_finding(finding)))
    if state.fit_input:
        with verdict_container, catch_page_errors():
            _render_verdicts(state, is_s_automatic=state.fit_input.settings.s == "auto")
            _render_negative_mass(state, model)


def _render_walk_button(state: FitPageState, layer: FitLayer) -> None:
    model = layer.model
    if model.target is not None and st.button(
        "Walk on this fit", icon=":material/footprint:", help="Watch the ball walk sample this density."
    ):
        degrees = [f"degree {component.degree}" for component in model.hyperparameters]
        description = ", ".join(filter(None, [state.source.name, layer.name, *degrees]))
        open_walk_page(model.target, make_working_names(model.columns), description)


def _render_log_likelihoods(model: FittedDensity) -> None:
    error = numbers.format_number(max(model.mass_error, _MIN_LOG_LIKELIHOOD_ERROR), 1, round_direction=1)
    numbers.render_row(
        numbers.LabeledNumber(
            "Log-likelihood",
            numbers.format_log_likelihood(model.log_likelihood),
            f"estimate ± {error}",
            "The mean log-density of the fitted rows. Higher is better; Goodness of fit has held-out scores.",
        ),
        numbers.label_exact(
            "A Gaussian's",
            numbers.format_log_likelihood(model.gaussian_log_likelihood),
            help="The same for the maximum-likelihood Gaussian.",
        ),
    )


def _render_certificates(model: FittedDensity) -> None:
    status = "verified" if all(certificate.holds for certificate in model.certificates) else "failed"
    subject = "The density" if len(model.certificates) == 1 else "Each component"
    gram_sizes = ", ".join(str(len(certificate.gram)) for certificate in model.certificates)
    with st.expander(f"Convexity certificate: {status}", icon=":material/verified:"):
        st.markdown(
            f"{subject} is a decreasing function of a polynomial g, and is unimodal because the Hessian of g "
            f"is a sum of squares. Its Gram matrix has {gram_sizes} rows."
        )
        metrics = []
        for certificate in model.certificates:
            metrics += [
                numbers.label_lower_bound("Least eigenvalue", certificate.least_eigenvalue),
                numbers.label_upper_bound(
                    "Residual",
                    certificate.residual,
                    help="The proof holds when this is below the eigenvalue.",
                ),
            ]
        mass_error = max(model.mass_error, _MIN_MASS_ERROR)
        numbers.render_row(
            *metrics, numbers.label_estimate("Total mass", 1, mass_error, error_name="99.9% error bound")
        )


def _render_verdicts(state: FitPageState, is_s_automatic: bool) -> None:
    verdicts = [state.compute_seeded(judge, layer.model, layer.observations) for layer in state.layers]
    if all(verdict.suits for verdict in verdicts):
        # One message stands for all groups. The longest has the most caveats.
        message = max((" ".join(verdict.sentences) for verdict in verdicts), key=len)
        st.success(escape_markdown(message), icon=":material/check_circle:")
        return
    lines = [
        (f"**{escape_markdown(layer.name)}**. " if layer.name else "") + escape_markdown(sentence)
        for layer, verdict in zip(state.layers, verdicts, strict=True)
        if not verdict.suits
        for sentence in verdict.sentences
    ]
    st.warning("\n\n".join(lines), icon=":material/warning:")
    if any(verdict.heavy_tails for verdict in verdicts) and not is_s_automatic:
        st.button("Use heavy tails", type="primary", on_click=_select_automatic_shape)


def _select_automatic_shape() -> None:
    controls.set_value("tails", "auto")
    controls.set_value("degree", "auto")


def _render_negative_mass(state: FitPageState, model: FittedDensity) -> None:
    """Offer a lower bound of 0 if `model` has mass below 0 in a column that has no negative value."""
    minima = [layer.observations.data_values.min(axis=0) for layer in state.layers if layer.observations]
    is_nonnegative = np.min(minima, axis=0) >= 0
    if not is_nonnegative.any():
        return
    masses = state.compute_seeded(_estimate_negative_masses, model) * is_nonnegative
    if masses.max() > _MAX_NEGATIVE_MASS:
        name = model.columns[masses.argmax()]
        st.caption(
            f"No row has {escape_markdown(name)} below 0, yet about {masses.max():.0%} "
            "of this fit lies there."
        )
        st.button("Bound it at 0", on_click=controls.bind_value(f"min.{name}", "0"))


def _estimate_negative_masses(model: FittedDensity, seed: int) -> Array:
    return np.asarray((model.rvs(_NEGATIVE_MASS_DRAW_COUNT, seed) < 0).mean(axis=0))
