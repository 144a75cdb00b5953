"""The Overview: the total-variation distance at each step, and the cut with the smallest conductance."""

import io
from dataclasses import replace

import numpy as np
import streamlit as st

from explorer.mixing.cuts import Planes
from explorer.mixing.total_variation import TotalVariationResult
from explorer.ui.framework import controls, numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.hypotheses import render_notes
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.mixing import computations, metrics
from explorer.ui.mixing.figures.decay import plot_decay
from explorer.ui.mixing.figures.maps import plot_cut
from explorer.ui.mixing.pins import get_pinned_results, render_pin_buttons
from explorer.ui.mixing.run_controls import render_run_controls
from explorer.ui.problem.sidebar import SidebarProblem


def render_overview(problem: SidebarProblem) -> None:
    """Render the Overview."""
    settings = render_run_controls()
    metrics_container = st.container()
    left, right = st.columns([3, 2], gap="medium")
    with controls.create_row():
        decay = computations.compute_decay(problem, settings.start, settings.lazy)
        is_bracket_requested = controls.render_toggle(
            "Simulated bounds too",
            "bounds",
            disabled=decay.exact is None,
            help="Where the distance is exact, also show the bounds that higher dimensions must rely on.",
        )
        if is_bracket_requested and decay.exact is not None:
            decay = computations.compute_decay(problem, settings.start, settings.lazy, "both")
        render_pin_buttons("decay", problem, settings, replace(decay, snapshots=None))
    with left:
        figure = plot_decay(decay, settings.tolerance, get_pinned_results("decay"))
        alt = "The distance to the target at each step."
        render_chart(figure, "distance", alt=alt, data=lambda: _export_decay_csv(decay))

    labeled_numbers, notes = [metrics.label_mixing_time(decay, settings.tolerance)], list(decay.notes)
    with right, catch_page_errors():
        phi = computations.compute_conductance(problem, settings.lazy)
        family = None if phi.cut is None else phi.cut.family
        direction = family.direction if isinstance(family, Planes) else None
        section, axis_titles = computations.compute_labeled_section(problem, direction)
        figure = plot_cut(section, phi.cut, axis_titles, computations.compute_start(problem, settings.start))
        render_chart(figure, "bottleneck", alt="The bottleneck cut on the body.")
        constants = computations.compute_constants(problem, settings.start)
        labeled_numbers.append(metrics.label_theorem_5_steps(constants, settings.tolerance))
        labeled_numbers += metrics.label_conductance(phi)
        notes += [*phi.notes, metrics.format_cut_caption(phi.cut, problem.body.dimension)]
    with metrics_container:
        numbers.render_row(*labeled_numbers)
    if decay.error is not None:
        max_error = numbers.format_number(decay.error.max(), 1, round_direction=1)
        notes.insert(0, f"The exact curve's grid error is at most {max_error}.")
    render_notes(notes)


def _export_decay_csv(decay: TotalVariationResult) -> str:
    columns = {"step": np.arange(len(decay.lower)), "lower": decay.lower, "upper": decay.upper}
    if decay.exact is not None and decay.error is not None:
        columns |= {"exact": decay.exact, "grid_error": decay.error}
    output = io.StringIO()
    np.savetxt(output, np.transpose([*columns.values()]), "%.6g", ",", header=",".join(columns), comments="")
    return output.getvalue()
