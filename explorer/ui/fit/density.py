"""The Density view: the fitted density over its data, in one, two or more dimensions."""

import streamlit as st

from explorer.errors import InputError
from explorer.fitting.insight.bands import BootstrapBand, bootstrap_band
from explorer.fitting.insight.regions import DEFAULT_MASSES, HighestDensityRegion, pair_regions, regions
from explorer.fitting.insight.surface import surface
from explorer.ui.fit.data_chart import render_data_chart
from explorer.ui.fit.figures.curves import plot_density_curves
from explorer.ui.fit.figures.layers import FitLayer
from explorer.ui.fit.figures.regions import (
    MAX_PLOTTED_ROWS,
    MIN_CROWDED_LAYER_COUNT,
    plot_isosurfaces,
    plot_pairs,
    plot_regions,
    plot_surfaces,
)
from explorer.ui.fit.marginals import compute_layer_marginals
from explorer.ui.fit.overview import render_overview
from explorer.ui.fit.state import FitPageState
from explorer.ui.framework import controls
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.framework.text import escape_markdown

_MIN_MASS_ERROR = 1e-4  # The display precision.


def render_density(state: FitPageState) -> None:
    """Render the density's chart, beside the overview of the fit."""
    chart_column, side_column = st.columns([7, 3], gap="medium")
    with chart_column, catch_page_errors():
        if state.dimension == 1:
            _render_univariate(state)
        elif state.dimension == 2:
            _render_bivariate(state)
        else:
            _render_multivariate(state)
    with side_column:
        render_overview(state)


def _render_univariate(state: FitPageState) -> None:
    layers = state.layers
    chart_container, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    bands: dict[FitLayer, BootstrapBand] = {}
    with footer:
        if state.fit_input and controls.render_toggle(
            "Bootstrap band", "band", help="Refit to 200 resamples of the rows, to show the sampling error."
        ):
            with catch_page_errors():
                bands = _compute_bands(state)
    has_shading = len(layers) == 1 and layers[0].model.is_unimodal and not bands
    shaded_regions = state.compute_seeded(regions, layers[0].model) if has_shading else []
    with chart_container:
        curves = [layer_curves[0] for layer_curves in compute_layer_marginals(state)]
        figure = plot_density_curves(layers, curves, shaded_regions, bands)
        render_data_chart(
            state, layers, figure, "density", alt="The fitted density over a histogram of the data"
        )
    if bands:
        footer.caption("The curve is exact. The band is a pointwise estimate, at this degree and s.")
    else:
        footer.caption(f"The curve is exact. {_format_region_caption(state, [shaded_regions])}")


def _compute_bands(state: FitPageState) -> dict[FitLayer, BootstrapBand]:
    """Return each layer's band. A group that has none is reported, and does not block the others."""
    bands = {}
    for layer in state.layers:
        try:
            bands[layer] = state.compute_seeded(bootstrap_band, layer.model, layer.observations)
        except InputError as error:
            if not layer.name:
                raise
            st.warning(
                escape_markdown(f"Group “{layer.name}” has no band. {error}"), icon=":material/warning:"
            )
    return bands


def _render_bivariate(state: FitPageState) -> None:
    layers = state.layers
    chart_container, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with footer:
        is_3d = _render_3d_selector("Regions", "Surface")
    with chart_container:
        if is_3d:
            point_count = 90 if len(layers) < MIN_CROWDED_LAYER_COUNT else 60
            surfaces = [state.compute_seeded(surface, layer.model, point_count) for layer in layers]
            render_chart(plot_surfaces(layers, surfaces), "surface", alt="The fitted density as a surface")
            footer.caption("The heights are exact. Drag to rotate.")
        else:
            layer_regions = [state.compute_seeded(regions, layer.model) for layer in layers]
            figure = plot_regions(layers, layer_regions)
            render_data_chart(
                state, layers, figure, "density", alt="Nested regions of the fitted density over the data"
            )
            footer.caption(_format_region_caption(state, layer_regions))


def _render_multivariate(state: FitPageState) -> None:
    layers = state.layers
    chart_container, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with footer:
        is_3d = state.dimension == 3 and _render_3d_selector("Pairs", "Isosurfaces")
    with chart_container:
        if is_3d:
            mass_count = 3 if len(layers) == 1 else 2 if len(layers) < MIN_CROWDED_LAYER_COUNT else 1
            masses = DEFAULT_MASSES[:mass_count]
            layer_regions = [state.compute_seeded(regions, layer.model, masses) for layer in layers]
            figure = plot_isosurfaces(layers, layer_regions)
            render_data_chart(
                state,
                layers,
                figure,
                "isosurfaces",
                alt="Nested isosurfaces of the fitted density around the data",
            )
            footer.caption(f"{_format_region_caption(state, layer_regions)} Drag to rotate.")
        else:
            layer_pairs = [state.compute_seeded(pair_regions, layer.model) for layer in layers]
            figure = plot_pairs(layers, layer_pairs, compute_layer_marginals(state))
            render_data_chart(
                state, layers, figure, "density", alt="The fitted density of each pair of columns"
            )
            region_sets = [region_set for pairs in layer_pairs for region_set in pairs.values()]
            footer.caption(_format_region_caption(state, region_sets))


def _render_3d_selector(label_2d: str, label_3d: str) -> bool:
    options = {"flat": label_2d, "3d": label_3d}
    return controls.render_choice("Chart", "look", options, widget="buttons", **controls.HIDDEN_LABEL) == "3d"


def _format_region_caption(state: FitPageState, region_sets: list[list[HighestDensityRegion]]) -> str:
    """Return the regions' masses and largest error, and whether the plotted rows are a sample."""
    if not region_sets[0]:
        return ""
    masses = ", ".join(f"{region.mass:.0%}" for region in region_sets[0])
    error = max(_MIN_MASS_ERROR, *(region.error for region_set in region_sets for region in region_set))
    caption = f"Highest-density regions: {masses} of the mass (estimates ± {100 * error:.1g}%)."
    is_sampled = state.dimension > 1 and sum(len(layer.values) for layer in state.layers) > MAX_PLOTTED_ROWS
    return caption + (" Points are a sample." if is_sampled else "")
