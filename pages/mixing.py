"""The Mixing page: the convergence of the ball walk, measured and as the sampling paper bounds it."""

from explorer.ui.framework import controls
from explorer.ui.framework.page import render_heading
from explorer.ui.mixing.cuts import render_cuts
from explorer.ui.mixing.one_step import render_local_conductance, render_overlap
from explorer.ui.mixing.overview import render_overview
from explorer.ui.mixing.spreading import render_spreading
from explorer.ui.mixing.sweeps import render_sweeps
from explorer.ui.mixing.theorems import render_theorems
from explorer.ui.problem.sidebar import get_full_dimensional_problem

VIEWS = {
    "overview": ("Overview", render_overview),
    "spreading": ("Spreading", render_spreading),
    "cuts": ("Cuts", render_cuts),
    "local": ("Local conductance", render_local_conductance),
    "overlap": ("Overlap", render_overlap),
    "theorems": ("Theorems", render_theorems),
    "sweeps": ("Sweeps", render_sweeps),
}

render_heading(
    "Mixing", "The walk converges to its target at a rate set by the cut that is hardest to cross."
)
view = controls.render_view_selector({name: label for name, (label, _) in VIEWS.items()})
_, render_view = VIEWS[view]
render_view(get_full_dimensional_problem())
