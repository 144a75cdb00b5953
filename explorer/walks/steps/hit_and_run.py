"""Hit-and-run: a random direction, then a point on its chord (Smith, 1984; Lovász and Vempala, 2006)."""

import math
from typing import NamedTuple

from explorer._util.compilation import jit_inline
from explorer.densities.target import TargetData
from explorer.geometry.affine import add_scaled, copy_into, dot, map_direction
from explorer.walks.steps.definition import WalkDefinition
from explorer.walks.steps.rng import fill_normal
from explorer.walks.steps.slice_sampling import (
    MAX_POLYLINE_DISTANCE,
    LineDirection,
    find_chord,
    sample_on_chord,
)
from explorer.walks.steps.state import ACCEPTED, SQUARED_NORM, WORK, WalkerState


class HitAndRun(NamedTuple):
    """Move along a line with a uniformly random direction, on f^inverse_temperature."""

    inverse_temperature: float = 1.0


@jit_inline
def take_hit_and_run_step(walk: HitAndRun, data: TargetData, walker: WalkerState, step_index: int) -> int:
    direction, dimension = walker.vectors[0], len(walker.point)
    region_map, potential_map = data.region.affine_map, data.potential.map
    length = math.sqrt(fill_normal(walker.stream, direction))
    for i in range(dimension):
        direction[i] /= length
    image_change, argument_change = walker.derivative.image, walker.derivative.argument
    map_direction(region_map, direction, image_change)
    map_direction(potential_map, direction, argument_change)
    walker.cached_scalars[SQUARED_NORM] = dot(walker.current.argument, walker.current.argument)
    walker.cached_scalars[WORK] += 10 + 2.5 * dimension + region_map.cost + potential_map.cost

    line = LineDirection(dimension, image_change, argument_change)
    low, high = find_chord(data, walker, line)
    if len(walker.polyline):
        for row, distance in enumerate((low, high)):
            clipped_distance = min(max(distance, -MAX_POLYLINE_DISTANCE), MAX_POLYLINE_DISTANCE)
            copy_into(walker.polyline[row], walker.point)
            add_scaled(walker.polyline[row], clipped_distance, direction)
    add_scaled(
        walker.point, sample_on_chord(data, walker, line, low, high, walk.inverse_temperature), direction
    )
    return ACCEPTED


DEFINITION = WalkDefinition(
    name="hit-and-run",
    title="Hit-and-run",
    summary="Choose a random line through the walker, and move along its chord according to the density.",
    settings_type=HitAndRun,
    step=take_hit_and_run_step,
    tune=lambda pilot_chains, options: HitAndRun(),
    has_radius=False,
    thins_by_dimension=True,
    polyline_point_count=2,
)
