"""The Concavity page: Definition 1 on a chord, a search for the largest s, and what each s guarantees."""

from explorer.ui.concavity.chord_view import render_chord_view
from explorer.ui.concavity.search_view import render_search_view
from explorer.ui.concavity.spectrum_view import render_spectrum_view
from explorer.ui.framework import controls
from explorer.ui.framework.page import render_heading
from explorer.ui.problem.sidebar import get_full_dimensional_problem

VIEWS = {"chord": render_chord_view, "search": render_search_view, "spectrum": render_spectrum_view}

render_heading(
    "Concavity",
    "Drag a chord across the picture: an *s*-concave density is never below the power mean of its ends.",
)
control_row = controls.create_row()
with control_row:
    view = controls.render_view_selector({name: name.capitalize() for name in VIEWS})
VIEWS[view](get_full_dimensional_problem(), control_row)
