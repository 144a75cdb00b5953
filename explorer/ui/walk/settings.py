"""The Walk page's own controls."""

from dataclasses import dataclass

import numpy as np
import streamlit as st

from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.ui.framework import controls
from explorer.ui.framework.controls import HIDDEN_LABEL
from explorer.ui.problem.axis_controls import render_axis_selectors
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.walks.steps.registry import WALK_TITLES
from explorer.walks.watching.recording import CLOUD_WALKER_COUNT

_WALKER_LABELS = {"one": "One walker", "cloud": f"Cloud of {CLOUD_WALKER_COUNT:,}"}
_RIVAL_LABELS = {"none": "No race"} | {name: f"vs {title}" for name, title in WALK_TITLES.items()}
_VIEW_LABELS = {"auto": "Automatic", "body": "The whole body", "mass": "The mass"}
_ZOOM_BY_VIEW = {"auto": None, "body": False, "mass": True}
_STEP_COUNT_OPTIONS = (0, 30, 100, 300, 1_000, 3_000, 10_000, 30_000, 100_000)
_MAX_START_COORDINATE = 1e15  # beyond it, the spacing of floats approaches 1


@dataclass(frozen=True)
class WalkPageSettings:
    """The arguments of `record` and `build_scene` that the page's controls set. None means automatic."""

    walk_names: tuple[str, ...]
    is_cloud: bool
    step_count: int | None
    start: Array | None
    axes: tuple[int, ...]
    zoom: bool | None


def render_walk_controls(problem: SidebarProblem) -> WalkPageSettings:
    """Render the row of controls above the player."""
    with st.container(horizontal=True, vertical_alignment="center"):
        walkers = controls.render_choice(
            "Walkers", "walkers", _WALKER_LABELS, widget="buttons", **HIDDEN_LABEL
        )
        is_cloud = walkers == "cloud"
        walk_name = controls.render_choice("Walk", "walk", WALK_TITLES, width=170, **HIDDEN_LABEL)
        rival_name = controls.render_choice(
            "Race at equal cost against", "rival", _RIVAL_LABELS, width=170, **HIDDEN_LABEL
        )
        axes = render_axis_selectors(problem, max_axis_count=3)
        with st.popover("More", icon=":material/tune:", type="tertiary"):
            start_text = controls.render_text_input(
                "Start",
                "start",
                placeholder="Near the boundary",
                help="Coordinates such as `1.5, -1`, which a click on the plot fills in. Omitted ones are "
                "those of the centre, and a start outside the body is moved to its boundary.",
            )
            st.button(
                "Start near the boundary",
                on_click=controls.set_value,
                args=("start", ""),
                disabled=not start_text,
            )
            view = controls.render_choice("Show", "view", _VIEW_LABELS, widget="buttons")
            step_count = controls.render_select_slider(
                "Steps of the cloud",
                "steps",
                _STEP_COUNT_OPTIONS,
                default=0,
                format_func=lambda count: f"{count:,}" if count else "automatic",
                disabled=not is_cloud,
            )
    return WalkPageSettings(
        walk_names=(walk_name,) if rival_name == "none" else (walk_name, rival_name),
        is_cloud=is_cloud,
        step_count=step_count if is_cloud and step_count else None,
        start=_parse_start(start_text, problem),
        axes=axes,
        zoom=_ZOOM_BY_VIEW[view],
    )


def set_start_from_click(problem: SidebarProblem, axes: tuple[int, ...], coordinates: list[float]) -> None:
    """Set the start control to a clicked point, whose `coordinates` are those along `axes`."""
    fields = [""] * (max(axes) + 1)
    for axis, value in zip(axes, coordinates, strict=False):
        # The offset from the centre keeps three digits, however far the centre is from the origin.
        distance = abs(value - problem.target.center[axis])
        digits = 3 + int(np.log10(1 + abs(value) / max(distance, 1e-12)))
        fields[axis] = f"{value:.{digits}g}"
    controls.set_value("start", ",".join(fields), default="")


def _parse_start(text: str, problem: SidebarProblem) -> Array | None:
    """Parse comma-separated coordinates. Empty and omitted fields take the centre's value."""
    if not text.strip():
        return None
    point = problem.target.center.copy()
    try:
        for axis, field in enumerate(text.replace("−", "-").split(",")[: len(point)]):
            point[axis] = float(field) if field.strip() else point[axis]
    except ValueError:
        point[0] = np.nan
    if not (np.abs(point) < _MAX_START_COORDINATE).all():
        raise InputError(
            "The start must be numbers separated by commas, such as 1.5, -1. Change it under More."
        )
    return point
