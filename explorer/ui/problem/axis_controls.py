"""Controls that select the coordinates to plot, and the conversion of an angle to a direction."""

import math

import numpy as np

from explorer._util.arrays import Array
from explorer.ui.framework import controls
from explorer.ui.problem.sidebar import SidebarProblem


def render_axis_selectors(problem: SidebarProblem, *, max_axis_count: int) -> tuple[int, ...]:
    """Return the axes to plot: all, if there are at most `max_axis_count`, or else a pair from two menus."""
    if len(problem.names) <= max_axis_count:
        return tuple(range(len(problem.names)))
    x_axis = render_axis_selector(problem, "Horizontal axis", "x")
    return x_axis, render_axis_selector(problem, "Vertical axis", "y", excluded_axis=x_axis)


def render_axis_selector(
    problem: SidebarProblem, label: str, key: str, *, excluded_axis: int | None = None
) -> int:
    """Render a menu of the axes other than `excluded_axis`. The result is 0-based, and a link is 1-based."""
    labels = {axis + 1: name for axis, name in enumerate(problem.names) if axis != excluded_axis}
    width = min(max(80, 44 + 7 * max(map(len, problem.names))), 130)
    return controls.render_choice(label, key, labels, width=width, **controls.HIDDEN_LABEL) - 1


def compute_direction(degrees: float, dimension: int) -> Array:
    """Return the unit vector at an angle of `degrees` from x₁ towards x₂. In one dimension it is x₁."""
    radians = math.radians(degrees if dimension > 1 else 0)
    return np.array([math.cos(radians), math.sin(radians)]).round(15) @ np.eye(2, dimension)
