"""The Maximise task: the point of the body where the density is highest."""

from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from explorer.annealing.maximization import MaximizationResult, maximize
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.text import escape_markdown
from explorer.ui.problem.axis_controls import render_axis_selectors
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.ui.sample.common import get_scene, render_verdict
from explorer.ui.sample.export import encode_points_csv, render_downloads
from explorer.ui.sample.figures.path import plot_optimality_gap, plot_path

_HEIGHT = 440
_MAX_DISPLAYED_COORDINATES = 4
_RELATIVE_ACCURACY = 1e-7
"""Of polishing at its worst. A coordinate below this fraction of the path's extent is shown as 0."""
_MIN_DISPLAYED_VALUE, _MAX_DISPLAYED_VALUE = 1e-290, 1e290
"""Outside this range f is near underflow or overflow, and only its logarithm is shown."""

_METHOD_TEXT = r"""
**Annealing.** Walkers start throughout the body and sample $f^\beta$ while the inverse temperature $\beta$
grows, which concentrates them at the modes. **Polishing.** From the best points, a quasi-Newton
interior-point method converges to a local maximum, even on the boundary or where $f$ is not smooth. The chart
shows the path that ended highest.

An $s$-concave density is unimodal, so its local maximum is the global one. A formula may have many modes:
several are polished, but a narrow one can be missed. Another seed makes another search.
"""


class _OptimalityText(NamedTuple):
    headline: str
    detail: str


def render_maximization_task(problem: SidebarProblem, toolbar: Any) -> None:
    """Render the task, with its controls in the container `toolbar`."""
    with toolbar:
        axes = render_axis_selectors(problem, max_axis_count=2)
    result = compute(maximize, problem.density, problem.body, seed=problem.seed, private=problem.private)
    with toolbar:
        files = {
            "best.csv": partial(
                encode_points_csv, {"log_density": result.path_log_values[-1:]}, problem.names, result.x[None]
            ),
            "path.csv": partial(
                encode_points_csv, {"log_density": result.path_log_values}, problem.names, result.path
            ),
        }
        render_downloads(problem, "maximize", {"seed": problem.seed}, files)
    render_verdict(result.exact or result.single_peak, *_describe_optimality(result))
    numbers.render_row(*_build_metrics(problem, result, axes))

    left, right = st.columns(2, gap="medium")
    with left:
        figure = plot_path(
            get_scene(problem, axes, zoom=False), problem.target, result, problem.names, _HEIGHT
        )
        render_chart(figure, "path", alt="The path to the best point, on the body.")
    if len(result.path) > 1:
        with right:
            render_chart(
                plot_optimality_gap(result, _HEIGHT),
                "shortfall",
                alt="The optimality gap at each point of the path.",
            )
    with st.expander("How the maximum is found"):
        st.markdown(_METHOD_TEXT)


def _describe_optimality(result: MaximizationResult) -> _OptimalityText:
    if result.exact and not result.single_peak:
        return _OptimalityText("Every point is a maximum.", "The density is uniform, so the centre is shown.")
    if result.exact:
        return _OptimalityText("The exact maximum.", "The density's own mode lies in the body.")
    if result.single_peak:
        return _OptimalityText(
            "The global maximum.", "The density is unimodal, so its local maximum is global."
        )
    return _OptimalityText(
        "The highest mode found.", "A formula may have a higher one that is too narrow to find."
    )


def _build_metrics(
    problem: SidebarProblem, result: MaximizationResult, axes: tuple[int, ...]
) -> list[numbers.LabeledNumber]:
    kind = "exact" if result.exact else "at the best point found"
    displayed_axes = range(len(result.x)) if len(result.x) <= _MAX_DISPLAYED_COORDINATES else axes
    noise = _RELATIVE_ACCURACY * (result.path.max(axis=0) - result.path.min(axis=0)) * (not result.exact)
    point = result.x * (abs(result.x) > noise)
    metrics = [
        numbers.LabeledNumber(
            escape_markdown(problem.names[axis]), numbers.format_number(point[axis], 6), kind
        )
        for axis in displayed_axes
    ]
    for label, value in (("Maximum of f", result.value), ("Its log", round(result.log_value, 12))):
        if label == "Its log" or _MIN_DISPLAYED_VALUE < value < _MAX_DISPLAYED_VALUE:
            bound = numbers.LabeledNumber(
                label, f"≥ {numbers.format_number(value, 6, round_direction=-1)}", "lower bound"
            )
            metrics.append(numbers.label_exact(label, value) if result.exact else bound)
    return metrics
