"""The sidebar's problem: a density on a body, the ball walk's radius, and the seed.

The shell renders these controls on each page whose `PageSpec` has a `max_dimension`. The page reads them with

    problem = get_problem()
    curve = compute(tv_decay, problem.density, problem.body, radius=problem.radius, seed=problem.seed,
                    private=problem.private)

Their keys are listed in `explorer.ui.framework.scopes`.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import streamlit as st

from explorer.densities.density import Density
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.body import Body
from explorer.mixing.affine_hull import restrict_to_affine_hull
from explorer.mixing.theory.guarantee import MixingGuarantee, check_mixing_guarantee
from explorer.ui.framework import controls, links
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.navigation import PageSpec
from explorer.ui.framework.page import PageHalted
from explorer.ui.framework.text import escape_markdown
from explorer.ui.problem.body_controls import BodySelection, render_body_controls
from explorer.ui.problem.density_controls import DENSITY_LABELS, render_density_controls
from explorer.ui.problem.guarantee import format_guarantee
from explorer.ui.problem.last_fit import get_last_fit
from explorer.walks.tuning.step_size import choose_default_radius

_SESSION_KEY = "_problem"
_RADIUS_OPTIONS = [
    float(f"{mantissa}e{exponent}") for exponent in range(-12, 12) for mantissa in (1, 1.5, 2, 3, 4, 5, 7)
]
# The slider spans default / 50 to default × 12. Empirical: from nearly all accepted to nearly all rejected.
_MAX_RADIUS_DIVISOR, _MAX_RADIUS_FACTOR = 50, 12


@dataclass(frozen=True)
class SidebarProblem:
    """The values of the sidebar's controls. It compares by value, so it can be part of a cache key."""

    density: Density
    body: Body
    radius: float
    seed: int
    target: Target = field(compare=False)
    names: tuple[str, ...]
    """The coordinates' display names. They may be user-supplied text, which must be escaped."""
    private: bool = False
    """Whether it derives from an upload. `compute` then caches its results in this session only."""


class _PreparedTarget(NamedTuple):
    target: Target
    default_radius: float
    guarantee: MixingGuarantee


def get_problem() -> SidebarProblem:
    """Return the sidebar's problem, or raise the exception that prevented its construction."""
    problem = st.session_state[_SESSION_KEY]
    if isinstance(problem, PageHalted):
        st.info("This page is waiting for an answer in the sidebar.", icon=":material/arrow_back:")
    if isinstance(problem, Exception):
        raise problem
    return problem


def get_full_dimensional_problem() -> SidebarProblem:
    """Return the sidebar's problem, in the coordinates of the body's affine hull if it has equalities."""
    problem = get_problem()
    if not problem.body.is_lower_dimensional:
        return problem
    target = compute(restrict_to_affine_hull, problem.density, problem.body, private=problem.private)
    names = tuple(f"u{axis + 1}, within the equalities" for axis in range(target.dimension))
    return replace(problem, density=target.density, body=target.body, target=target, names=names)


def render_problem_controls(page: PageSpec) -> None:
    """Render the controls, and store their problem, or their exception, for `get_problem`."""
    # The density menu and the seed are rendered before anything can fail, so that they stay available.
    body_section, density_section, radius_section = st.container(), st.container(), st.container()
    with density_section:
        density_kind = controls.render_choice("Density", "density", DENSITY_LABELS)
    seed = controls.render_seed_input()
    try:
        if density_kind == "fitted":
            with density_section:
                density, selection = _render_last_fit()
        else:
            with body_section:
                selection = render_body_controls(page.max_dimension)
            with density_section:
                density = render_density_controls(density_kind, selection.body.names)
        with radius_section:
            target, radius, guarantee = compute(
                _prepare_target, density, selection.body, private=selection.private
            )
            st.caption(format_guarantee(guarantee))
            if page.has_radius_control:
                radius = _render_radius_slider(radius)
        st.session_state[_SESSION_KEY] = SidebarProblem(
            density, selection.body, radius, seed, target, selection.names, selection.private
        )
    except (InputError, PageHalted, MemoryError) as error:
        links.mark_run_incomplete()
        st.session_state[_SESSION_KEY] = error


def _render_last_fit() -> tuple[Density, BodySelection]:
    """Describe the last fit sent from the Fit page, and return its density and support."""
    fitted = get_last_fit()
    if fitted is None:
        raise InputError(
            "There is no fit here yet. Press Walk on this fit on the Fit page, or choose another density."
        )
    st.caption(f"{escape_markdown(fitted.description)}. The fit determines the body and the dimension.")
    body = compute(Body.with_names, fitted.target.body, fitted.names, private=True)
    return fitted.target.density, BodySelection(body, fitted.names, private=True)


def _prepare_target(density: Density, body: Body) -> _PreparedTarget:
    target = Target(density, body)
    return _PreparedTarget(target, choose_default_radius(target), check_mixing_guarantee(target))


def _render_radius_slider(default_radius: float) -> float:
    min_radius, max_radius = default_radius / _MAX_RADIUS_DIVISOR, default_radius * _MAX_RADIUS_FACTOR
    return controls.render_select_slider(
        "Radius *r* of the ball walk",
        "radius",
        [radius for radius in _RADIUS_OPTIONS if min_radius <= radius <= max_radius],
        default=default_radius,
        format_func=lambda radius: f"{radius:g} (default)" if radius == default_radius else f"{radius:g}",
        link_range=(_RADIUS_OPTIONS[0], _RADIUS_OPTIONS[-1]),
        help="Each step proposes a point drawn uniformly from a ball of this radius. "
        "The default is tuned to the body and the density.",
    )
