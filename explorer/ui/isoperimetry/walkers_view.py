"""The Walkers view: an animation of walkers in Theorem 4's cone, and the fraction that crosses its neck."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.mixing.isoperimetry.crossing import CROSSING_WALKS, crossing
from explorer.plotting.animation_payload import build_animation_payload
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.player import render_player
from explorer.ui.isoperimetry.components import CONE_NOTE, render_cone_controls
from explorer.ui.isoperimetry.figures.cone import get_neck_depth
from explorer.ui.isoperimetry.figures.walkers import (
    SCENE_AXIS_NAMES,
    build_cone_recording,
    build_cone_scene,
    plot_crossing_fractions,
)
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.walks.steps.registry import WALK_TITLES

_DIMENSION_OPTIONS = (*range(5, 11), 12, 15, 20, 25, 30)
_STEP_OPTIONS = (200, 500, 1000, 2000, 5000, 10_000, 50_000)
_START_LABELS = {"wide": "Wide end", "narrow": "Narrow end"}
_DENSITY_LABELS = {"beyond": "Theorem 4's", "threshold": "At the threshold"}
_WALKER_COUNT = 200  # Gives the fraction across the neck a standard error of at most 0.036.


def render_walkers_view(problem: SidebarProblem, control_row: DeltaGenerator) -> None:
    """Render the view, with its controls in `control_row`. It uses only the seed of `problem`."""
    with control_row:
        with st.popover("Walk"):
            walk_labels = {name: WALK_TITLES[name] for name in CROSSING_WALKS}
            walk = controls.render_choice("Walk", "walk", walk_labels, widget="radio")
            start = controls.render_choice("Start", "start", _START_LABELS, widget="radio")
            animated = controls.render_choice("Density shown", "shown", _DENSITY_LABELS, widget="radio")
            step_count = controls.render_select_slider("Steps", "steps", _STEP_OPTIONS, default=500)
        cone = render_cone_controls("walk_n", _DIMENSION_OPTIONS, 6)
    distributions = {"Theorem 4's density": cone.beyond, "At the threshold": cone.at_threshold}
    results = {
        name: compute(
            crossing,
            distribution,
            walk=walk,
            narrow=start == "narrow",
            steps=step_count,
            walkers=_WALKER_COUNT,
            seed=problem.seed,
        )
        for name, distribution in distributions.items()
    }

    def set_start_from_click(point: list[float]) -> None:
        controls.set_value("start", "narrow" if point[0] > get_neck_depth(cone) else "wide", default="wide")

    animated_name = list(results)[animated == "threshold"]
    # Cached, since the player restarts whenever it gets a new recording.
    recording = compute(build_cone_recording, cone, results[animated_name], WALK_TITLES[walk])
    scene = build_cone_scene(distributions[animated_name])
    render_player(build_animation_payload(scene, [recording], SCENE_AXIS_NAMES), set_start_from_click)
    metrics = []
    for name, result in results.items():
        fraction, error = float(result.across[-1]), float(result.standard_errors[-1])
        metrics += [
            numbers.label_estimate(f"{name}: fraction across", fraction, error),
            numbers.label_exact("Once mixed", result.expected, digits=3),
        ]
    numbers.render_row(*metrics)
    figure = plot_crossing_fractions(results)
    render_chart(figure, "crossing", alt="The fraction of walkers across the neck, step by step.")
    st.caption(
        "Hit-and-run's steps shrink with the cone, so only the neck's low mass slows it. "
        "The ball walk has one radius, which cannot suit both ends, so it fails at the threshold too: "
        f"Theorem 5 also needs $f$ to be smooth on the scale of a step. {CONE_NOTE}"
    )
