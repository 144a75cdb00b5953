"""The Fit page's registry of views. Only the selected view is computed."""

from collections.abc import Callable
from typing import NamedTuple

from explorer.ui.datasets import DataSource
from explorer.ui.fit.density import render_density
from explorer.ui.fit.export import render_downloads
from explorer.ui.fit.goodness_of_fit import render_goodness_of_fit
from explorer.ui.fit.marginals import render_marginals
from explorer.ui.fit.outliers import render_outliers
from explorer.ui.fit.slices import render_slices
from explorer.ui.fit.state import FitPageState, build_state_from_model, build_state_from_table
from explorer.ui.fit.summary import render_summary
from explorer.ui.fit.table_preview import render_source_caption, render_table, render_table_preview
from explorer.ui.framework import controls
from explorer.ui.framework.page import catch_page_errors


class _FitView(NamedTuple):
    title: str
    render: Callable[[FitPageState], None]
    min_dimension: int = 1
    requires_data: bool = False


# The keys are the values of the link parameter `view`.
_VIEWS = {
    "density": _FitView("Density", render_density),
    "marginals": _FitView("Marginals", render_marginals, min_dimension=2),
    "slices": _FitView("Slices", render_slices, min_dimension=2),
    "summary": _FitView("Summary", render_summary),
    "checks": _FitView("Goodness of fit", render_goodness_of_fit, requires_data=True),
    "unusual": _FitView("Outliers", render_outliers, requires_data=True),
    "table": _FitView("Table", render_table, requires_data=True),
    "download": _FitView("Download", render_downloads),
}


def render_fit_page(source: DataSource) -> None:
    """Fit the table in `source`, or load its saved model, and render the selected view."""
    if source.upload and source.is_json:
        _render_selected_view(build_state_from_model(source, source.upload.content))
        return
    table, state = source.read_table(), None
    with catch_page_errors():
        state = build_state_from_table(source, table)
    if state:
        _render_selected_view(state)
    else:  # The fit may have failed because the file was parsed wrongly.
        render_table_preview(table)


def _render_selected_view(state: FitPageState) -> None:
    render_source_caption(state)
    titles = {
        key: view.title
        for key, view in _VIEWS.items()
        if state.dimension >= view.min_dimension and (state.fit_input or not view.requires_data)
    }
    _VIEWS[controls.render_view_selector(titles)].render(state)
