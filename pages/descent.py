"""The Descent page: the estimation paper's algorithm, its bounds, and its estimator's asymptotics."""

from explorer.ui.framework import controls
from explorer.ui.framework.page import render_heading

render_heading(
    "Descent", "A random walk estimates the gradient, and a projection keeps every step log-concave."
)

# Imported after the heading, so that it is displayed while pandas and the solvers load.
from explorer.ui.descent.consistency import render_consistency_view  # noqa: E402
from explorer.ui.descent.convergence import render_descent_view  # noqa: E402
from explorer.ui.descent.tent import render_tent_view  # noqa: E402
from explorer.ui.descent.theory import render_bounds_view, render_noise_view  # noqa: E402

VIEWS = {
    "descent": ("Descent", render_descent_view),
    "bounds": ("Bounds", render_bounds_view),
    "noise": ("Gradient error", render_noise_view),
    "tent": ("Toward the tent", render_tent_view),
    "consistency": ("Consistency", render_consistency_view),
}

labels = {name: label for name, (label, _) in VIEWS.items()}
_, render_view = VIEWS[controls.render_view_selector(labels)]
render_view()
