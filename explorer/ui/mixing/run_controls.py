"""The controls for the start, the tolerance and the lazy walk."""

from dataclasses import dataclass

from explorer.mixing.starts import Start
from explorer.ui.framework import controls

TOLERANCES = (0.01, 0.02, 0.05, 0.1, 0.25, 0.4)
_START_LABELS = {"corner": "Corner", "point": "Point", "warm": "Warm"}


@dataclass(frozen=True)
class MixingRunSettings:
    """The start, whether the walk is lazy, and the distance at which it counts as mixed."""

    start: Start
    lazy: bool
    tolerance: float


def render_run_controls() -> MixingRunSettings:
    """Render all three controls in one row."""
    with controls.create_row():
        start = render_start_control()
        help_text = "The walk counts as mixed once its distance to the target is at most ε."
        tolerance = controls.render_select_slider(
            "Tolerance ε", "tolerance", TOLERANCES, default=0.25, width=150, help=help_text
        )
        return MixingRunSettings(start, render_lazy_control(), tolerance)


def render_start_control() -> Start:
    """Render the choice of a start, with a slider for its parameter."""
    help_text = (
        "**Corner**: the target restricted to a small patch near the boundary. **Point**: one point. "
        "**Warm**: the target restricted to the body shrunk about its centre."
    )
    kind = controls.render_choice("Start", "start", _START_LABELS, widget="buttons", help=help_text)
    if kind == "point":
        position = controls.render_slider(
            "From centre to corner", "place", 0.0, 1.0, default=0.5, step=0.05, width=170
        )
        return Start("point", position)
    if kind == "warm":
        scale = controls.render_slider(
            "Scale of the start", "scale", 0.05, 0.95, default=0.3, step=0.05, width=170
        )
        return Start("warm", scale)
    return Start()


def render_lazy_control() -> bool:
    """Render the toggle for the lazy walk."""
    help_text = "The lazy walk stays in place at each step with probability 1/2."
    return controls.render_toggle("Lazy walk", "lazy", help=help_text)
