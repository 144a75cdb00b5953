"""The cached computations that several views of the Mixing page use."""

from typing import NamedTuple

from explorer._util.arrays import Array
from explorer.geometry.body import Body
from explorer.mixing.conductance import ConductanceResult, conductance
from explorer.mixing.starts import Start
from explorer.mixing.theory.theorems import TheoremConstants, constants
from explorer.mixing.total_variation import TotalVariationResult, tv_decay
from explorer.plotting.style import escape_html
from explorer.ui.framework.jobs import compute
from explorer.ui.mixing.figures.section import TargetSection, compute_section
from explorer.ui.mixing.run_controls import TOLERANCES
from explorer.ui.problem.sidebar import SidebarProblem

_FINAL_DISTANCE = 0.7 * min(TOLERANCES)  # one run then serves every tolerance
_COORDINATE_BUDGET = 4_000_000  # draws × dimension: a fifth of the default, for an interactive response
_OBLIQUE_AXIS_TITLES = ("Along the chosen direction", "Across it")


class LabeledSection(NamedTuple):
    """A section, and its axis titles escaped for Plotly."""

    section: TargetSection
    axis_titles: tuple[str, ...]


def compute_start(problem: SidebarProblem, start: Start) -> Body | Array:
    """Return the start's body or point."""
    return compute(Start.resolve_for_target, start, problem.target, private=problem.private)


def compute_decay(
    problem: SidebarProblem, start: Start, lazy: bool, method: str = "best"
) -> TotalVariationResult:
    """Return the total-variation distances, until they are below every selectable tolerance."""
    return compute(
        tv_decay,
        problem.density,
        problem.body,
        radius=problem.radius,
        start=compute_start(problem, start),
        steps=None,
        until=_FINAL_DISTANCE,
        lazy=lazy,
        method=method,
        seed=problem.seed,
        private=problem.private,
    )


def compute_conductance(problem: SidebarProblem, lazy: bool) -> ConductanceResult:
    """Return the bounds on the conductance, and the spectral gap."""
    return compute(
        conductance,
        problem.density,
        problem.body,
        radius=problem.radius,
        lazy=lazy,
        draws=_COORDINATE_BUDGET // max(problem.body.dimension, 10),
        seed=problem.seed,
        private=problem.private,
    )


def compute_constants(problem: SidebarProblem, start: Start) -> TheoremConstants:
    """Return s, D, δ, α and H."""
    resolved_start = compute_start(problem, start)
    return compute(
        constants,
        problem.density,
        problem.body,
        start=resolved_start,
        seed=problem.seed,
        private=problem.private,
    )


def compute_labeled_section(problem: SidebarProblem, direction: Array | None = None) -> LabeledSection:
    """Return the section along `direction`. An axis parallel to a coordinate gets that variable's name."""
    section = compute(compute_section, problem.target, direction, private=problem.private)
    titles = tuple(
        escape_html(problem.names[axis.argmax()]) if axis.max() > 1 - 1e-9 else oblique_title
        for axis, oblique_title in zip(section.axes, _OBLIQUE_AXIS_TITLES, strict=False)
    )
    return LabeledSection(section, titles)
