"""What the three tasks share: the scene of their charts, and the line that states a result's reliability."""

import warnings

import streamlit as st

from explorer.plotting.scene import Scene, build_scene
from explorer.ui.framework.jobs import compute
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.walks.diagnostics import MixingWarning
from explorer.walks.watching.long_run import long_run

# The page renders the findings, so the server's log need not repeat them.
warnings.filterwarnings("ignore", category=MixingWarning)


def get_scene(problem: SidebarProblem, axes: tuple[int, ...], *, zoom: bool | None = None) -> Scene:
    """Return the outline, window and marginals in the coordinates `axes`."""
    reference = compute(long_run, problem.target, private=problem.private)
    return compute(build_scene, problem.target, reference, axes, zoom=zoom, private=problem.private)


def render_verdict(is_reliable: bool, headline: str, detail: str) -> None:
    """Render an icon, a bold `headline` and `detail`, both of which are Markdown."""
    prefix = ":green[:material/check_circle:" if is_reliable else ":orange[:material/warning:"
    st.markdown(f"{prefix} **{headline}**] {detail}")
