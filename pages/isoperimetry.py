"""The Isoperimetry page: a −1/(n−1)-concave density has no bottleneck, and one with a lower s can."""

from explorer.ui.framework import controls
from explorer.ui.framework.page import render_heading
from explorer.ui.isoperimetry.cone_view import render_cone_view
from explorer.ui.isoperimetry.needle_view import render_needle_view
from explorer.ui.isoperimetry.slab_view import render_slab_view
from explorer.ui.isoperimetry.walkers_view import render_walkers_view
from explorer.ui.problem.sidebar import get_full_dimensional_problem

VIEWS = {
    "slab": render_slab_view,
    "needle": render_needle_view,
    "cone": render_cone_view,
    "walkers": render_walkers_view,
}

render_heading(
    "Isoperimetry",
    "Down to *s* = −1/(*n*−1), no slab of low mass separates two sets of high mass. Just below, one can.",
)
control_row = controls.create_row()
with control_row:
    view = controls.render_view_selector({name: name.capitalize() for name in VIEWS})
VIEWS[view](get_full_dimensional_problem(), control_row)
