"""The Sample task: draws from the density, and their convergence diagnostics."""

from functools import partial
from typing import Any

import streamlit as st

from explorer.limits import MAX_PAGE_CHAIN_VALUES
from explorer.ui.framework import controls
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.controls import HIDDEN_LABEL
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.problem.axis_controls import render_axis_selector, render_axis_selectors
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.ui.sample.common import get_scene
from explorer.ui.sample.diagnostics import render_diagnostic_summary, render_summary_table, render_traces
from explorer.ui.sample.export import encode_draws_csv, encode_draws_npy, render_downloads
from explorer.ui.sample.figures.draws import plot_draws, plot_marginal
from explorer.walks.sampling import SamplingResult, sample
from explorer.walks.steps.registry import WALK_DEFINITIONS, WALK_TITLES

_WALK_LABELS = {"auto": "Automatic choice", "markov": "Fastest walk"} | WALK_TITLES
_RADIUS_WALK_TITLES = ", ".join(walk.title for walk in WALK_DEFINITIONS.values() if walk.has_radius)
_VIEW_LABELS = {"draws": "Draws", "traces": "Traces", "table": "Table"}
_DRAW_COUNTS = (100, 300, 1_000, 3_000, 10_000)
_THINNING_INTERVALS = (0, 1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000)
_HEIGHT = 440

_METHOD_TEXT = r"""
**Automatic choice** makes exact draws where they are cheap. Otherwise, like **Fastest walk**, it rounds the
body, compares walks during warm-up and keeps the most efficient. Nothing is tuned once draws are kept.

A run is **well mixed** when every coordinate, and the distance from the draws' median, has an R-hat under
1.01 and a bulk and tail effective sample size (ESS) over 400. No diagnostic can detect a mode that no
chain has visited.

The guarantee in the sidebar is the paper's, for the ball walk at a very small radius. The verdict here is
measured on this run, whichever walk made it.
"""


def render_sampling_task(problem: SidebarProblem, toolbar: Any) -> None:
    """Render the task, with its controls in the container `toolbar`."""
    with toolbar:
        options = _render_sampling_controls(problem)
    run = compute(sample, problem.density, problem.body, **options, private=problem.private)
    with toolbar:
        files = {
            "draws.csv": partial(encode_draws_csv, run.draws, problem.names),
            "draws.npy": partial(encode_draws_npy, run.draws),
        }
        render_downloads(problem, "sample", options, files)

    # The charts are rendered first, since the first diagnostics wait for ArviZ to be imported.
    verdict_column, view_column = st.columns([61, 39], vertical_alignment="bottom")
    with (
        view_column,
        st.container(
            horizontal=True, horizontal_alignment="right", vertical_alignment="center", gap="xsmall"
        ),
    ):
        view = controls.render_view_selector(_VIEW_LABELS)
        axes = _render_axis_controls(problem, view)
    with st.container(), catch_page_errors():
        if view == "draws":
            _render_draw_charts(problem, run, axes)
        elif view == "traces":
            render_traces(problem, run, axes[0])
        else:
            render_summary_table(problem, run)
    with verdict_column:
        render_diagnostic_summary(problem, run)
    with st.expander("How the draws are made and diagnosed"):
        st.markdown(_METHOD_TEXT)


def _render_sampling_controls(problem: SidebarProblem) -> dict[str, Any]:
    """Render the controls, and return the keyword arguments of `sample`."""
    walk = controls.render_choice("Walk", "walk", _WALK_LABELS, width=165, **HIDDEN_LABEL)
    draw_count_labels = {
        n: f"{n:,} draws a chain" for n in _DRAW_COUNTS if n * len(problem.names) <= MAX_PAGE_CHAIN_VALUES
    }
    draws = controls.render_choice(
        "Draws of each chain", "draws", draw_count_labels, default=1_000, width=195, **HIDDEN_LABEL
    )
    has_radius = walk in WALK_DEFINITIONS and WALK_DEFINITIONS[walk].has_radius
    with st.popover("More", icon=":material/tune:", type="tertiary"):
        chains = controls.render_slider("Chains", "chains", 1, 7, default=4)
        thin = controls.render_select_slider(
            "Steps for each draw",
            "thin",
            _THINNING_INTERVALS,
            default=0,
            format_func=lambda steps: f"{steps:,}" if steps else "automatic",
            help="Left automatic, it is enough to make draws nearly independent. Exact draws take no steps.",
        )
        radius = controls.render_number_input(
            "Radius of a step, or 0 to tune it",
            "step",
            0.0,
            1e12,
            default=0.0,
            step=0.1,
            format="%g",
            disabled=not has_radius,
            help=f"{_RADIUS_WALK_TITLES} only. With a radius, the body is not rounded first.",
        )
    radius = radius if has_radius else 0
    options = {"draws": draws, "chains": chains, "walk": walk, "radius": radius or None, "thin": thin or None}
    return options | {"seed": problem.seed}


def _render_axis_controls(problem: SidebarProblem, view: str) -> tuple[int, ...]:
    if view == "traces":
        return (render_axis_selector(problem, "Coordinate", "x"),)
    return render_axis_selectors(problem, max_axis_count=2) if view == "draws" else ()


def _render_draw_charts(problem: SidebarProblem, run: SamplingResult, axes: tuple[int, ...]) -> None:
    scene = get_scene(problem, axes)
    marginal_column = st.container()
    if len(axes) == 2:
        scatter_column, marginal_column = st.columns(2, gap="medium")
        with scatter_column:
            render_chart(
                plot_draws(scene, run.draws, problem.names, _HEIGHT),
                "draws",
                alt="The draws on the body.",
            )
    with marginal_column:
        for row in range(len(axes)):
            height = _HEIGHT if len(axes) == 1 else _HEIGHT // 2 + (6 if row == 0 else -22)
            figure = plot_marginal(scene, run.draws, problem.names, row, height)
            render_chart(
                figure,
                f"marginal-{row + 1}",
                alt="A histogram of one coordinate, under the target's marginal.",
            )
