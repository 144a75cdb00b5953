"""The Walk page: an animation of a random walk that samples the selected density."""

from explorer.ui.framework.page import render_heading
from explorer.ui.problem.sidebar import get_problem
from explorer.ui.walk.settings import render_walk_controls
from explorer.ui.walk.view import render_explanation, render_walk_view

render_heading("Walk", "The walker only ever looks nearby, yet its visits converge to the whole density.")
problem = get_problem()
render_walk_view(problem, render_walk_controls(problem))
render_explanation()
