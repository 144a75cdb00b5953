"""The controls that the views share: the data, the degree and the algorithm's settings."""

from dataclasses import dataclass
from typing import NamedTuple

import streamlit as st

from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.fitting.descent.course import DescentProblem, set_course
from explorer.fitting.descent.history import DescentHistory, descend
from explorer.fitting.descent.iteration import Plan, StepRule
from explorer.fitting.findings import FitFinding, format_finding
from explorer.fitting.observations import validate_observations
from explorer.limits import DESCENT_ITERATIONS, MAX_FIT_DEGREE
from explorer.tables.table import Table
from explorer.ui.datasets import render_column_controls, render_source_controls
from explorer.ui.framework import controls, links
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.text import escape_markdown

_STEP_LABELS: dict[StepRule, str] = {
    "preconditioned": "Preconditioned",
    "practical": "Practical",
    "paper": "The paper's 1/L",
}
_METHOD_LABELS = {"basic": "Basic, averaged", "accelerated": "Accelerated", "both": "Both"}
_GROWTH_LABELS = {
    0.0: "S₀, constant",
    1.0: "S₀·(k + 1)",
    1.5: "S₀·(k + 1)^1.5",
    2.0: "S₀·(k + 1)²",
    2.5: "S₀·(k + 1)^2.5",
}
_FIT_COLUMN_SETTINGS = {"group": "groups", "weights": "weights"}
_SAMPLE_COUNTS = (1, 3, 10, 30, 100, 300, 1_000, 3_000, 10_000)
_ITERATION_COUNTS = (5, 10, 20, 30, 50, 100, 200, 500, 1_000, 2_000, DESCENT_ITERATIONS.max_value)


@dataclass(frozen=True, eq=False)
class DescentDataSelection:
    """The complete `rows` of the selected columns, with the degree and the seed."""

    rows: Array
    names: list[str]
    degree: int
    seed: int
    is_private: bool

    def build_problem(self) -> DescentProblem:
        """Return the problem, solved by Newton's method."""
        return compute(set_course, self.rows, self.degree, private=self.is_private)


@dataclass(frozen=True)
class DescentSettings:
    """One plan, or two to compare, and the number of iterations."""

    plans: list[Plan]
    iteration_count: int

    def run_descents(self, selection: DescentDataSelection, course: DescentProblem) -> list[DescentHistory]:
        """Return the history of each plan on `course`."""
        return [
            compute(descend, course, plan, self.iteration_count, selection.seed, private=selection.is_private)
            for plan in self.plans
        ]


def render_data_controls() -> DescentDataSelection:
    """Render the sidebar, and return the selected data."""
    with st.sidebar:
        source = render_source_controls()
    if source.is_json:
        raise InputError(
            f"{source.name} is a saved model, which has no rows. Choose an example, or upload a table."
        )
    table = source.read_table()
    with st.sidebar:
        names = render_column_controls(source, table, max_count=2)
        degree = controls.render_slider(
            "Degree",
            "degree",
            2,
            MAX_FIT_DEGREE[len(names) or 2],
            default=4,
            step=2,
            help="Of the polynomial −log f.",
        )
        seed = controls.render_seed_input("Sets every random choice.")
    fit_notes = _keep_fit_settings(table, names)
    if not names:
        raise InputError("Choose one or two columns in the sidebar.")
    rows, findings = compute(_select_complete_rows, table, names, private=source.is_private)
    description = [source.example.description, source.example.credit] if source.example else table.notes
    st.sidebar.caption(escape_markdown(" ".join([*fit_notes, *description, *map(format_finding, findings)])))
    return DescentDataSelection(rows, names, degree, seed, source.is_private)


def render_algorithm_controls() -> DescentSettings:
    """Render the algorithm's controls, and return their settings."""
    with st.container(horizontal=True, gap="medium"):
        step = controls.render_choice(
            "Step",
            "step",
            _STEP_LABELS,
            width=165,
            help="**Preconditioned:** half a Newton step on the sampled covariance, projected in its norm. "
            "**Practical:** 1 over the largest curvature near the data. "
            "**1/L:** 1 over Lemma 3.2's worst case.",
        )
        method = controls.render_choice(
            "Method",
            "method",
            _METHOD_LABELS,
            width=165,
            help="Recursion (4.1) with averaging, or (4.6) with momentum.",
        )
        growth = controls.render_choice(
            "Samples Sₖ",
            "growth",
            _GROWTH_LABELS,
            default=1.0,
            width=165,
            help="The sample size of the gradient at iteration k.",
        )
        samples = controls.render_select_slider(
            "S₀", "samples", _SAMPLE_COUNTS, default=100, format_func="{:,}".format, width=170
        )
        iterations = controls.render_select_slider(
            "Iterations", "iterations", _ITERATION_COUNTS, default=30, format_func="{:,}".format, width=170
        )
    acceleration_flags = [False, True] if method == "both" else [method == "accelerated"]
    return DescentSettings(
        [Plan(step, accelerated, samples, growth) for accelerated in acceleration_flags], iterations
    )


def _keep_fit_settings(table: Table, names: list[str]) -> list[str]:
    """Keep the Fit page's settings for this dataset in the URL, and return notes on those not used here."""
    settings = links.get_active_settings()
    titles = {key: title for key, title in _FIT_COLUMN_SETTINGS.items() if key in settings}
    titles = {key: title for key, title in titles.items() if settings[key][0] in table.frame.columns}
    titles |= {key: "bounds" for key in settings if key.startswith(("min.", "max."))}
    titles |= {"support": "linear constraints"} if "support" in settings else {}
    links.keep_settings(titles)
    if links.has_setting("log", links.get_scope("columns")):
        titles["log"] = "log scales"
    notes = []
    if len([name for name in settings.get("columns", []) if name in table.numeric]) > len(names):
        notes.append("Descent uses the first two of the columns chosen on Fit.")
    if titles:
        notes.append(f"Set on Fit, and not used here: {', '.join(dict.fromkeys(titles.values()))}.")
    return notes


class _CompleteRows(NamedTuple):
    rows: Array
    findings: tuple[FitFinding, ...]


def _select_complete_rows(table: Table, names: list[str]) -> _CompleteRows:
    observations = validate_observations(table.frame[names])
    return _CompleteRows(observations.values.T, observations.findings)
