"""The Walk page's results: the animation, the acceptance rates and the explanation."""

from functools import partial

import streamlit as st

from explorer.plotting.animation_payload import build_animation_payload
from explorer.plotting.scene import build_scene
from explorer.ui.framework import numbers
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.player import render_player
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.ui.walk.settings import WalkPageSettings, set_start_from_click
from explorer.walks.steps.registry import WALK_DEFINITIONS, get_walk_definition
from explorer.walks.watching.long_run import ReferenceSample, long_run
from explorer.walks.watching.recording import estimate_stationary_acceptance, record

_INTRODUCTION = (
    "The density $f$ on the body is each walk's stationary distribution, so the histograms converge to its "
    "marginals."
)
_NOTES = r"""
The Metropolis filter accepts a symmetric proposal $y$ from $x$ with probability $\min(1, f(y)/f(x))$, and
rejects any outside the body.

In a race both walks have done the same amount of arithmetic, so the one with cheaper steps takes more.

**Keys.** Space plays and pauses. ← and → step, by ten with Shift. Home and End jump. + and − change the
speed. F toggles full screen. W, A, S and D rotate a three-dimensional body.
"""


def render_walk_view(problem: SidebarProblem, settings: WalkPageSettings) -> None:
    """Record the selected walks and play them, with their stationary acceptance rates below."""
    target, private = problem.target, problem.private
    reference = compute(long_run, target, private=private)
    scene = compute(build_scene, target, reference, settings.axes, zoom=settings.zoom, private=private)
    recordings = compute(
        record,
        target,
        reference,
        settings.walk_names,
        radius=problem.radius,
        cloud=settings.is_cloud,
        start=settings.start,
        steps=settings.step_count,
        seed=problem.seed,
        private=private,
    )
    render_player(
        build_animation_payload(scene, recordings, problem.names),
        partial(set_start_from_click, problem, settings.axes),
    )
    _render_acceptance_rates(problem, reference, settings.walk_names)


def render_explanation() -> None:
    """Render a collapsed description of every registered walk, and of the player's keys."""
    summaries = "\n".join(f"- **{walk.title}.** {walk.summary}" for walk in WALK_DEFINITIONS.values())
    with st.expander("How the walks move, and the keys"):
        st.markdown(f"{_INTRODUCTION}\n\n{summaries}\n{_NOTES}")


def _render_acceptance_rates(
    problem: SidebarProblem, reference: ReferenceSample, walk_names: tuple[str, ...]
) -> None:
    estimates = []
    for name in dict.fromkeys(walk_names):
        walk = get_walk_definition(name)
        # The walks without a radius sample exactly on a chord, and so have no rejection step.
        if walk.has_radius:
            rate, error = compute(
                estimate_stationary_acceptance,
                problem.target,
                reference,
                name,
                problem.radius,
                private=problem.private,
            )
            estimates.append(numbers.label_estimate(f"{walk.title}: stationary acceptance rate", rate, error))
    numbers.render_row(*estimates)
