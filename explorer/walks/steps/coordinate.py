"""Coordinate hit-and-run: the axes in turn, each at the cost of one sparse column (Berbee et al., 1987)."""

import math
from typing import NamedTuple

from explorer._util.compilation import jit_inline, jit_inline_ir
from explorer.densities.potential import evaluate_log_density
from explorer.densities.target import TargetData, evaluate_target_log_density
from explorer.geometry.affine import copy_into, dot
from explorer.geometry.region import compute_quadratic_exit_time
from explorer.walks.steps.definition import WalkDefinition
from explorer.walks.steps.rng import draw_normal, draw_uniform
from explorer.walks.steps.slice_sampling import (
    MAX_POLYLINE_DISTANCE,
    LineDirection,
    find_chord,
    sample_on_chord,
)
from explorer.walks.steps.state import (
    ACCEPTED,
    LOG_DENSITY,
    SQUARED_NORM,
    WORK,
    WalkerState,
    apply_metropolis_filter,
    estimate_density_work,
    refresh_cached_state,
)

_DILATION_SCALE = 1.5
"""Over √dimension. Empirical: a Gaussian's log-radius has standard deviation 0.7 / √dimension."""


class CoordinateHitAndRun(NamedTuple):
    """Move along each working axis in turn, on f^inverse_temperature · exp(−gaussian_precision · |y|²/2).

    Under heavy tails, moves along axes change |y| slowly. If `dilation_scale` is positive, each sweep also
    proposes to multiply y by exp(dilation_scale · z), for a standard normal z.
    """

    dilation_scale: float = 0.0
    inverse_temperature: float = 1.0
    gaussian_precision: float = 0.0


def choose_dilation_scale(dimension: int) -> float:
    """Return the `dilation_scale` for a heavy-tailed target."""
    return _DILATION_SCALE / math.sqrt(dimension)


@jit_inline
def take_coordinate_step(
    walk: CoordinateHitAndRun, data: TargetData, walker: WalkerState, step_index: int
) -> int:
    point = walker.point
    axis = step_index % len(point)
    if axis == 0:
        if walk.dilation_scale > 0:
            _attempt_dilation(walk, data, walker)
        walker.cached_scalars[SQUARED_NORM] = dot(walker.current.argument, walker.current.argument)

    line = LineDirection(axis, data.region.affine_map.columns[axis], data.potential.map.columns[axis])
    low, high = find_chord(data, walker, line)
    if len(walker.polyline):
        for row, distance in enumerate((low, high)):
            copy_into(walker.polyline[row], point)
            walker.polyline[row, axis] += min(max(distance, -MAX_POLYLINE_DISTANCE), MAX_POLYLINE_DISTANCE)
    if walk.gaussian_precision > 0:
        # The Gaussian factor has its own slice variable, which bounds the increase of |y|².
        negative_slack = 2 * math.log(draw_uniform(walker.stream)) / walk.gaussian_precision
        low = max(low, -compute_quadratic_exit_time(1.0, -point[axis], negative_slack))
        high = min(high, compute_quadratic_exit_time(1.0, point[axis], negative_slack))
        walker.cached_scalars[WORK] += 15
    point[axis] += sample_on_chord(data, walker, line, low, high, walk.inverse_temperature)
    return ACCEPTED


@jit_inline_ir
def _attempt_dilation(walk: CoordinateHitAndRun, data: TargetData, walker: WalkerState) -> None:
    point, current = walker.point, walker.current
    log_factor = walk.dilation_scale * draw_normal(walker.stream)
    factor = math.exp(log_factor)
    for i in range(len(point)):
        walker.proposal[i] = factor * point[i]
    log_current = evaluate_log_density(data.potential, point, current.argument, current.registers)
    log_proposed = evaluate_target_log_density(data, walker.proposal, walker.proposed)
    walker.cached_scalars[LOG_DENSITY] = log_current
    walker.cached_scalars[WORK] += 20 + 1.5 * data.region.affine_map.cost + 2.5 * estimate_density_work(data)
    tempering = (walk.inverse_temperature - 1) * (log_proposed - log_current)
    tempering -= walk.gaussian_precision * (factor**2 - 1) * dot(point, point) / 2
    if apply_metropolis_filter(walker, log_proposed, len(point) * log_factor + tempering) == ACCEPTED:
        refresh_cached_state(data, walker)


DEFINITION = WalkDefinition(
    name="coordinate",
    title="Coordinate walk",
    summary="Hit-and-run along each coordinate axis in turn, which makes its steps cheap.",
    settings_type=CoordinateHitAndRun,
    step=take_coordinate_step,
    tune=lambda pilot_chains, options: CoordinateHitAndRun(),
    has_radius=False,
    thins_by_dimension=True,
    cycles_axes=True,
    polyline_point_count=2,
)
