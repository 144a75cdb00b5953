"""The Sample page: draw from a density on a body, integrate it, or find its maximum."""

import streamlit as st

from explorer.ui.framework import controls
from explorer.ui.framework.page import render_heading
from explorer.ui.problem.sidebar import get_problem
from explorer.ui.sample.integration import render_integration_task
from explorer.ui.sample.maximization import render_maximization_task
from explorer.ui.sample.sampling import render_sampling_task

TASK_LABELS = {"sample": "Sample", "integrate": "Integrate", "maximise": "Maximise"}
TASK_RENDERERS = {
    "sample": render_sampling_task,
    "integrate": render_integration_task,
    "maximise": render_maximization_task,
}

render_heading(
    "Sample", "A walk that can draw from a density can also find its integral and its highest point."
)
toolbar = st.container(horizontal=True, vertical_alignment="center")
with toolbar:
    task = controls.render_choice("Task", "task", TASK_LABELS, widget="buttons", label_visibility="collapsed")
TASK_RENDERERS[task](get_problem(), toolbar)
