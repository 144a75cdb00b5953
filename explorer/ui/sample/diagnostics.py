"""A run's convergence diagnostics: the summary, the trace plots and the table."""

from typing import NamedTuple

import numpy as np
import streamlit as st

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer.ui.framework import numbers
from explorer.ui.framework.charts import render_chart
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.text import escape_markdown
from explorer.ui.problem.sidebar import SidebarProblem
from explorer.ui.sample.common import render_verdict
from explorer.ui.sample.figures.draws import plot_autocorrelation, plot_trace
from explorer.walks.diagnostics import (
    MAX_RHAT,
    MIN_ESS,
    ChainDiagnostics,
    append_radius,
    compute_rank_autocorrelation,
)
from explorer.walks.findings import ConvergenceCode, format_convergence_cause
from explorer.walks.sampling import SamplingResult
from explorer.walks.steps.registry import WALK_TITLES

_HEIGHT = 215
_RADIUS_LABEL = "radius |x − median|"
_MAX_LAG = 30
_MAX_LINEAR_RANGE = 20
"""If the largest radius exceeds this many medians, its trace gets a log scale, to keep the rest legible."""

_RUN_LONGER = "Choose more draws, more steps for each draw, or the automatic choice of walk."
_REMEDIES = {
    ConvergenceCode.FROZEN: "Choose a smaller radius, or 0 to tune it.",
    ConvergenceCode.TOO_SHORT: "Choose more draws.",
    ConvergenceCode.CONSTANT: "Set the radius to 0 to tune it.",
    ConvergenceCode.HIGH_RHAT: _RUN_LONGER,
    ConvergenceCode.LOW_ESS: _RUN_LONGER,
    ConvergenceCode.MISSED_MODE: "Set the radius to 0, so that chains jump between modes.",
}


class _TraceData(NamedTuple):
    """For one coordinate and then the radius: values by (chain, draw), and autocorrelations by lag."""

    series: Array
    correlations: Array


def render_diagnostic_summary(problem: SidebarProblem, run: SamplingResult) -> None:
    """Render whether the run is well mixed, and the worst diagnostics over its coordinates and radius."""
    diagnostics = _get_diagnostics(problem, run)
    if run.walk == "exact":
        render_verdict(True, "Exact draws.", "Each is independent of the others, so no walk had to mix.")
    elif diagnostics.well_mixed:
        walk = WALK_TITLES[run.walk].lower()
        render_verdict(
            True, "Well mixed.", f"The chains of the {walk} agree on every coordinate and on the radius."
        )
    else:
        finding = diagnostics.findings[0]
        cause = escape_markdown(format_convergence_cause(finding))
        render_verdict(False, "Do not trust these draws.", f"{cause} {_REMEDIES[finding.code]}")
    metrics = []
    if not np.isnan(diagnostics.rhat).all():
        threshold_text = f"It should be over {MIN_ESS}."
        metrics += [
            numbers.LabeledNumber(
                "Max R-hat",
                f"{np.nanmax(diagnostics.rhat):.3f}",
                "estimate",
                f"How much the chains disagree. It should be under {MAX_RHAT}.",
            ),
            _build_min_ess_metric(
                "bulk",
                diagnostics.bulk_ess,
                f"How many independent draws would give as good a median. {threshold_text}",
            ),
            _build_min_ess_metric(
                "tail", diagnostics.tail_ess, f"The same for the 5% and 95% quantiles. {threshold_text}"
            ),
        ]
    if run.walk != "exact":
        metrics.append(numbers.label_exact("Thinning", run.thin))
        metrics.append(numbers.label_exact("Acceptance rate", f"{run.acceptance:.1%}"))
    numbers.render_row(*metrics)


def render_traces(problem: SidebarProblem, run: SamplingResult, axis: int) -> None:
    """Render the trace and the autocorrelation of one coordinate, and of the radius."""
    series, correlations = compute(_compute_traces, run.draws, axis, private=problem.private)
    for row, name in enumerate((problem.names[axis], _RADIUS_LABEL)):
        left, right = st.columns([5, 3], gap="medium")
        with left:
            is_log_scale = row == 1 and series[row].max() > _MAX_LINEAR_RANGE * np.median(series[row]) > 0
            figure = plot_trace(series[row], name, _HEIGHT, log_scale=bool(is_log_scale))
            render_chart(
                figure.update_layout(showlegend=row == 0), f"trace-{row + 1}", alt="Each chain, draw by draw."
            )
        with right:
            figure = plot_autocorrelation(correlations[row], name, _HEIGHT)
            render_chart(figure, f"autocorrelation-{row + 1}", alt="The autocorrelation at each lag.")


def render_summary_table(problem: SidebarProblem, run: SamplingResult) -> None:
    """Render quantiles and diagnostics for each coordinate and the radius."""
    diagnostics = _get_diagnostics(problem, run)
    low, median, high = compute(_compute_quantiles, run.draws, private=problem.private)
    columns = {"5%": low, "Median": median, "95%": high}
    formats = dict.fromkeys(columns, "%.5g") | {"Bulk ESS": "%.0f", "Tail ESS": "%.0f", "R-hat": "%.3f"}
    columns |= {"Bulk ESS": diagnostics.bulk_ess, "Tail ESS": diagnostics.tail_ess, "R-hat": diagnostics.rhat}
    st.dataframe(
        {"Quantity": [*problem.names, _RADIUS_LABEL], **columns},
        column_config={
            name: st.column_config.NumberColumn(format=number_format)
            for name, number_format in formats.items()
        },
        placeholder="–",
    )
    st.caption(
        "All are estimates from the draws. Under heavy tails the radius mixes slowest. A dash stands where a "
        "diagnostic is undefined: for a frozen run, or a coordinate that equalities fix."
    )


def _get_diagnostics(problem: SidebarProblem, run: SamplingResult) -> ChainDiagnostics:
    return compute(_compute_diagnostics, run, private=problem.private)


def _compute_diagnostics(run: SamplingResult, progress: ProgressCallback) -> ChainDiagnostics:
    progress(0.5, "Checking the chains")
    return run.diagnostics


def _compute_traces(draws: Array, axis: int, progress: ProgressCallback) -> _TraceData:
    progress(0.5, "Measuring the autocorrelation")
    pair = append_radius(draws)[..., [axis, -1]]
    return _TraceData(np.moveaxis(pair, 2, 0), compute_rank_autocorrelation(pair, _MAX_LAG))


def _compute_quantiles(draws: Array) -> Array:
    return np.asarray(np.quantile(append_radius(draws), [0.05, 0.5, 0.95], axis=(0, 1)))


def _build_min_ess_metric(kind: str, sample_sizes: Array, help_text: str) -> numbers.LabeledNumber:
    return numbers.LabeledNumber(f"Min {kind} ESS", f"{np.nanmin(sample_sizes):,.0f}", "estimate", help_text)
