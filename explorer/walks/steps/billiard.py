"""The billiard walk (Polyak and Gryazina, 2014), and for a density its reflective Hamiltonian form.

The walker moves with a random velocity and reflects off the boundary. The gradient of log f changes the
velocity between leapfrog steps (Afshar and Domke, 2015), and a Metropolis filter corrects their error.
"""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline
from explorer.densities.potential import ZERO_POTENTIAL, evaluate_log_density_gradient
from explorer.densities.target import TargetData
from explorer.geometry.affine import add_scaled, add_scaled_row, copy_into, dot, map_direction
from explorer.geometry.region import FeasibleRegion, compute_norm_normal, find_first_exit, is_inside
from explorer.walks.steps.definition import PilotChains, TuningOptions, WalkDefinition
from explorer.walks.steps.rng import draw_uniform, fill_normal
from explorer.walks.steps.state import (
    ACCEPTED,
    OUTSIDE,
    REJECTED,
    WORK,
    WalkerState,
    apply_metropolis_filter,
    estimate_density_work,
)

# Empirical. A trajectory with more reflections is trapped near a vertex, and is rejected.
_MAX_BASE_REFLECTIONS, _MAX_REFLECTIONS_PER_DIMENSION = 100, 30
_DURATION_PER_SPREAD = 1.6
"""About π/2: the quarter period after which a Gaussian's Hamiltonian flow is independent of its start."""
_LEAPFROG_STEP_COUNTS = (2, 3, 5, 8, 13, 21, 34, 55)
# Empirical. Tuning takes the first count whose acceptance rate over a short trial exceeds the minimum.
_MIN_ACCEPTANCE, _TRIAL_STEP_COUNT = 0.75, 12


class BilliardWalk(NamedTuple):
    """Move for about `duration` with a standard normal velocity, in `leapfrog_step_count` leapfrog steps.

    `row_products` is the Gram matrix of the region's rows, so that a reflection costs one pass over them.
    """

    duration: float
    leapfrog_step_count: int
    row_products: Array

    @staticmethod
    def build_for_target(data: TargetData, duration: float, leapfrog_step_count: int = 1) -> BilliardWalk:
        """Return the settings for a target in the working coordinates of `data`."""
        rows = data.region.affine_map.rows
        row_products = np.ascontiguousarray(rows[: len(data.region.lower)] @ rows.T)
        return BilliardWalk(float(duration), leapfrog_step_count, row_products)


@jit_inline
def take_billiard_step(walk: BilliardWalk, data: TargetData, walker: WalkerState, step_index: int) -> int:
    position, velocity, gradient = walker.proposal, walker.vectors[0], walker.vectors[1]
    proposed, scalars, leapfrog_step_count = walker.proposed, walker.cached_scalars, walk.leapfrog_step_count
    initial_kinetic_energy = fill_normal(walker.stream, velocity) / 2
    # A random duration prevents periodic orbits.
    time_step = walk.duration * (0.5 + draw_uniform(walker.stream)) / leapfrog_step_count
    copy_into(position, walker.point)
    copy_into(proposed.image, walker.current.image)
    walker.polyline.fill(math.nan)
    scalars[WORK] += 20 + 3 * len(position) + data.region.affine_map.cost

    log_density, vertex_count = 0.0, 0
    for i in range(leapfrog_step_count + 1):
        if data.potential.kind != ZERO_POTENTIAL:
            log_density = evaluate_log_density_gradient(
                data.potential,
                position,
                proposed.argument,
                proposed.registers,
                walker.derivative.registers,
                gradient,
            )
            add_scaled(velocity, time_step if 0 < i < leapfrog_step_count else time_step / 2, gradient)
            scalars[WORK] += 2 * estimate_density_work(data)
            if not math.isfinite(log_density + dot(velocity, velocity)):
                return REJECTED
        if i < leapfrog_step_count:
            vertex_count = _move_with_reflections(
                walk, data.region, walker, time_step, _record_vertex(walker, vertex_count) if i else 0
            )
            if vertex_count < 0:
                return REJECTED
    if not is_inside(data.region, position, proposed.image):
        return OUTSIDE
    log_correction = initial_kinetic_energy - dot(velocity, velocity) / 2
    outcome = apply_metropolis_filter(walker, log_density, log_correction)
    if outcome == ACCEPTED:
        copy_into(walker.current.image, proposed.image)
    return outcome


@jit_inline
def _move_with_reflections(
    walk: BilliardWalk, region: FeasibleRegion, walker: WalkerState, time: float, vertex_count: int
) -> int:
    """Move at constant speed for `time`. Return the new `vertex_count`, or −1 if it reaches the limit."""
    position, velocity, normal = walker.proposal, walker.vectors[0], walker.vectors[2]
    image, image_velocity = walker.proposed.image, walker.derivative.image
    map_direction(region.affine_map, velocity, image_velocity)
    walker.cached_scalars[WORK] += region.affine_map.cost
    max_vertex_count = (
        _MAX_BASE_REFLECTIONS + walk.leapfrog_step_count + _MAX_REFLECTIONS_PER_DIMENSION * len(position)
    )
    while vertex_count < max_vertex_count:
        exit_time, row = find_first_exit(region, image, image_velocity)
        add_scaled(position, min(time, exit_time), velocity)
        add_scaled(image, min(time, exit_time), image_velocity)
        walker.cached_scalars[WORK] += 25 + 0.4 * len(image) + 0.2 * len(position)
        if time <= exit_time:
            return vertex_count
        time -= exit_time
        if row < len(region.lower):
            impulse = -2 * image_velocity[row] / walk.row_products[row, row]
            add_scaled_row(region.affine_map, row, impulse, velocity)
            add_scaled(image_velocity, impulse, walk.row_products[row])
        else:
            compute_norm_normal(region, image, normal)
            add_scaled(velocity, -2 * dot(velocity, normal) / dot(normal, normal), normal)
            map_direction(region.affine_map, velocity, image_velocity)
            walker.cached_scalars[WORK] += 3 * region.affine_map.cost
        vertex_count = _record_vertex(walker, vertex_count)
    return -1


@jit_inline
def _record_vertex(walker: WalkerState, vertex_count: int) -> int:
    """Append the position to `walker.polyline` unless that is full, and return `vertex_count` + 1."""
    if vertex_count < len(walker.polyline):
        copy_into(walker.polyline[vertex_count], walker.proposal)
    return vertex_count + 1


def _tune_settings(pilot_chains: PilotChains, options: TuningOptions) -> BilliardWalk:
    """`options.radius` is the trajectory's length, which is about duration · √dimension."""
    if options.radius:
        duration = options.radius / math.sqrt(pilot_chains.frame.dimension)
    else:
        duration = _DURATION_PER_SPREAD * options.spread
    walk = BilliardWalk.build_for_target(pilot_chains.data, duration)
    if pilot_chains.target.form.kind != ZERO_POTENTIAL:
        for leapfrog_step_count in _LEAPFROG_STEP_COUNTS:
            pilot_chains.walk = walk = walk._replace(leapfrog_step_count=leapfrog_step_count)
            if pilot_chains.run_steps(_TRIAL_STEP_COUNT, options.progress) > _MIN_ACCEPTANCE:
                break
    return walk


DEFINITION = WalkDefinition(
    name="billiard",
    title="Billiard walk",
    summary=(
        "Move with a random velocity and reflect off the boundary. "
        "The density's gradient bends the trajectory, in short leapfrog steps."
    ),
    settings_type=BilliardWalk,
    step=take_billiard_step,
    tune=_tune_settings,
    has_radius=True,
    polyline_point_count=16,
    has_trajectories=True,
)
