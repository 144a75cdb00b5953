"""The Certificates page: exact proofs that a polynomial is convex or is not, and the cone that fits use."""

from explorer.ui.certificates.gap import render_gap_view
from explorer.ui.certificates.verdicts import render_convexity_view, render_sos_view
from explorer.ui.framework import controls
from explorer.ui.framework.page import render_heading

VIEWS = {
    "convexity": "Convexity",
    "squares": "Sum of squares",
    "projection": "Projection",
    "gap": "Theorem 2.3",
    "conjecture": "Conjecture 5.1",
}

render_heading(
    "Certificates", "Convexity is hard to decide, but curvature written as a sum of squares proves it."
)
# The two views that need CVXPY import it themselves, so that the others do not wait.
match controls.render_view_selector(VIEWS):
    case "convexity":
        render_convexity_view()
    case "squares":
        render_sos_view()
    case "gap":
        render_gap_view()
    case "projection":
        from explorer.ui.certificates.projection import render_projection_view

        render_projection_view()
    case "conjecture":
        from explorer.ui.certificates.conjecture import render_conjecture_view

        render_conjecture_view()
