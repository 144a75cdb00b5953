"""The Marginals view: each column's fitted density over its histogram."""

import streamlit as st

from explorer.fitting.insight.curves import DensityCurve, marginals
from explorer.ui.fit.data_chart import render_data_chart
from explorer.ui.fit.figures.curves import plot_marginals
from explorer.ui.fit.state import FitPageState


def render_marginals(state: FitPageState) -> None:
    """Render the marginal densities of every group."""
    curves = compute_layer_marginals(state)
    figure = plot_marginals(state.layers, curves)
    render_data_chart(
        state, state.layers, figure, "marginals", alt="Each column's fitted density over its histogram"
    )
    error = max(curve.error.max() / curve.density.max() for layer_curves in curves for curve in layer_curves)
    accuracy = f"Estimates: the error is up to about {error:.1%} of a curve's peak." if error else "Exact."
    st.caption(f"The marginal density of each column. {accuracy}")


def compute_layer_marginals(state: FitPageState) -> list[list[DensityCurve]]:
    """Return the marginal densities, indexed by layer and then by column."""
    return [state.compute_seeded(marginals, layer.model) for layer in state.layers]
