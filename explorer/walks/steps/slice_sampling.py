"""Slice sampling along a chord (Neal, 2003).

A level is drawn uniformly below the density at the point, and the new point is uniform on the part of the
chord where the density exceeds it. For an elliptical density that part has a closed form.
"""

import math
from typing import NamedTuple

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_inline_ir
from explorer.densities.potential import (
    NORM_POTENTIAL,
    TAPE_POTENTIAL,
    ZERO_POTENTIAL,
    Potential,
    evaluate_log_profile,
    evaluate_potential,
)
from explorer.densities.target import TargetData
from explorer.geometry.affine import add_scaled_change, copy_into, get_column_runs
from explorer.geometry.region import NO_NORM, compute_chord, compute_quadratic_exit_time
from explorer.walks.steps.rng import draw_uniform
from explorer.walks.steps.state import LOG_DENSITY, SQUARED_NORM, WORK, WalkerState

MAX_POLYLINE_DISTANCE = 1e6
"""The distance at which the recorded ends of an unbounded chord are clipped."""

_MAX_EXPONENT = 300.0
"""exp(300) can still be squared without overflow."""
_MIN_WINDOW_WIDTH = 6
"""Of the initial interval on an unbounded chord: ±3 standard deviations in working coordinates."""
_MAX_SHRINK_COUNT = 200
"""Each rejection shrinks the interval by a constant factor on average, so this spans over 30 decades."""


class LineDirection(NamedTuple):
    """The derivatives of the region's image and of the potential's argument along a line.

    `axis` is the working axis that the line follows, or the dimension for any other direction.
    """

    axis: int
    image_change: Array
    argument_change: Array


@jit_inline_ir
def find_chord(data: TargetData, walker: WalkerState, line: LineDirection) -> tuple[float, float]:
    """Return the signed distances from the walker's point to the two ends of its chord along `line`."""
    affine_map = data.region.affine_map
    work = 4.0 if data.region.norm_type == NO_NORM else 15.0 + len(line.image_change)
    for run in get_column_runs(affine_map, line.axis):
        work += 4 + 0.5 * (affine_map.column_runs[run, 1] - affine_map.column_runs[run, 0])
    walker.cached_scalars[WORK] += work
    return compute_chord(data.region, walker.current.image, line.image_change, line.axis)


@jit_inline
def sample_on_chord(
    data: TargetData,
    walker: WalkerState,
    line: LineDirection,
    low: float,
    high: float,
    inverse_temperature: float,
) -> float:
    """Return a distance in [low, high] whose move leaves f^inverse_temperature invariant.

    `walker.current` is updated for the move. The caller updates `walker.point`.
    """
    potential, scalars, current = data.potential, walker.cached_scalars, walker.current
    if potential.kind == ZERO_POTENTIAL or inverse_temperature == 0:
        distance = low + draw_uniform(walker.stream) * (high - low)
    elif potential.kind == TAPE_POTENTIAL:
        distance = _sample_by_shrinkage(potential, walker, line, low, high, inverse_temperature)
    else:
        # The slice is the interval of distances t with a·t² + 2b·t + c ≤ 0.
        a = b = 0.0
        for run in get_column_runs(potential.map, line.axis):
            for i in range(potential.map.column_runs[run, 0], potential.map.column_runs[run, 1]):
                a += line.argument_change[i] ** 2
                b += line.argument_change[i] * current.argument[i]
        log_decrease = -math.log(draw_uniform(walker.stream)) / inverse_temperature
        c = -_compute_squared_norm_slack(potential, scalars[SQUARED_NORM], log_decrease)
        low = max(low, -compute_quadratic_exit_time(a, -b, c))
        high = min(high, compute_quadratic_exit_time(a, b, c))
        distance = low + draw_uniform(walker.stream) * (high - low)
        scalars[SQUARED_NORM] = max(scalars[SQUARED_NORM] + distance * (2 * b + distance * a), 0.0)
        scalars[WORK] += 30
    add_scaled_change(data.region.affine_map, line.axis, current.image, distance, line.image_change)
    add_scaled_change(potential.map, line.axis, current.argument, distance, line.argument_change)
    return distance


@jit_inline
def _compute_squared_norm_slack(potential: Potential, squared_norm: float, log_decrease: float) -> float:
    """Return the increase of |w|² at which log f has fallen by `log_decrease`."""
    s = potential.s
    g = math.sqrt(squared_norm) if potential.kind == NORM_POTENTIAL else squared_norm / 2
    increase = (
        log_decrease if s == 0 else (1 - s * g) * -math.expm1(min(-s * log_decrease, _MAX_EXPONENT)) / s
    )
    return increase * (2 * g + increase) if potential.kind == NORM_POTENTIAL else 2 * increase


@jit_inline
def _sample_by_shrinkage(
    potential: Potential,
    walker: WalkerState,
    line: LineDirection,
    low: float,
    high: float,
    inverse_temperature: float,
) -> float:
    stream, proposed = walker.stream, walker.proposed
    if math.isinf(high - low):
        # The window's position is uniform, for reversibility. Its width is heavy-tailed, to suit any scale.
        width = _MIN_WINDOW_WIDTH / draw_uniform(stream)
        start = -width * draw_uniform(stream)
        low, high = max(low, start), min(high, start + width)
    log_level = walker.cached_scalars[LOG_DENSITY] + math.log(draw_uniform(stream)) / inverse_temperature
    for _ in range(_MAX_SHRINK_COUNT):
        distance = low + draw_uniform(stream) * (high - low)
        copy_into(proposed.argument, walker.current.argument)
        add_scaled_change(potential.map, line.axis, proposed.argument, distance, line.argument_change)
        potential_value = evaluate_potential(potential, proposed.argument, proposed.registers)
        log_density = evaluate_log_profile(potential.s, potential_value)
        walker.cached_scalars[WORK] += 20 + 3 * len(potential.tape.instructions)
        if log_density > log_level:
            walker.cached_scalars[LOG_DENSITY] = log_density
            return distance
        low, high = (distance, high) if distance < 0 else (low, distance)
    return 0.0
