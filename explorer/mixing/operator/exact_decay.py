"""The total-variation distance from the walk's transition operator, extrapolated from two grids."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.geometry.body import Body
from explorer.mixing.experiment import DecayExperiment
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.mixing.grid_function import GridFunction
from explorer.mixing.operator.evolution import evolve_distribution
from explorer.mixing.operator.extrapolation import extrapolate_grid_limit
from explorer.mixing.operator.grid import (
    DEFAULT_NONZERO_COUNT,
    MAX_NONZERO_COUNT,
    CartesianGrid,
    build_nested_grids,
)
from explorer.mixing.operator.peaks import locate_peaks
from explorer.mixing.operator.radial import RadialGrid, build_nested_radial_grids, is_radial
from explorer.mixing.operator.window import find_mass_window

# A matrix-vector product costs its nonzeros + overhead units of work. Measured: about 1e9 units a second.
_PRODUCT_OVERHEAD = 20_000
_FIXED_RUN_WORK_BUDGET, _OPEN_RUN_WORK_BUDGET = 3e10, 1e10
_PRODUCTS_PER_PROGRESS_REPORT = 8
# Refinement stops at the first grid error, and a curve with more than the second is discarded. Empirical.
_TARGET_ERROR, _MAX_ERROR = 0.025, 0.05
_ROUNDING_ERROR = 1e-9  # of a distance, after up to 1e5 steps
_MAX_FINAL_DISTANCE_RATIO = 1.1  # above it, the finer grid ran out of budget earlier than the coarser one
_ERROR_LOOKAHEAD_STEP_COUNT = 10  # covers a crossing of the two grids' curves; empirical
_MIN_STEP_COUNT = 4  # so that a start close to the target still gives a curve
_SNAPSHOT_GROWTH_FACTOR = 1.15  # between the steps of consecutive snapshots; bounds their memory


@dataclass(frozen=True)
class DensitySnapshots:
    """The walk's density at selected steps, in single precision.

    Attributes
    ----------
    walk_densities : dict of int to GridFunction
        The density after each of a geometric sequence of step counts.
    target_density : GridFunction
        The normalised density of the target on the same grid.
    is_radial : bool
        Whether these are densities of the distance |x| from the origin.
    """

    walk_densities: dict[int, GridFunction]
    target_density: GridFunction
    is_radial: bool


@dataclass(frozen=True)
class ExactDecay:
    """The distance at each step, its grid error, and snapshots of the distribution."""

    distance: Array
    error: Array
    snapshots: DensitySnapshots


class _Discretization(NamedTuple):
    fine: CartesianGrid | RadialGrid
    coarse: CartesianGrid | RadialGrid
    unresolved_mass: float


class _GridDecay(NamedTuple):
    distance: Array
    walk_densities: dict[int, GridFunction]


def compute_exact_decay(experiment: DecayExperiment, progress: ProgressCallback) -> ExactDecay:
    """Return the distances from grids that agree, or raise `MethodNotApplicableError`."""
    target, start = experiment.target, experiment.start
    generators = [_generate_cartesian_grids] if target.dimension <= 2 else []
    generators += [_generate_radial_grids] if target.dimension >= 2 and is_radial(target, start) else []
    failure = MixingFinding(MixingFindingCode.NOT_RADIAL)
    progress(0, "Building the transition operator")
    for generate_grids in generators:
        best = None
        try:
            for fine, coarse, unresolved_mass in generate_grids(experiment):
                if unresolved_mass > _MAX_ERROR:
                    continue
                decay = _extrapolate_decay(experiment, fine, coarse, progress)
                # The difference between the grids misses a peak that neither resolves.
                decay = replace(decay, error=decay.error + unresolved_mass)
                if best is None or decay.distance[-1] <= max(
                    _MAX_FINAL_DISTANCE_RATIO * best.distance[-1], experiment.until
                ):
                    best = decay
                if best.error.max() <= _TARGET_ERROR:
                    break
            failure = MixingFinding(MixingFindingCode.DISTANCE_NOT_CONVERGED)
        except MethodNotApplicableError as error:
            failure = error.finding
        if best is not None and best.error.max() <= _MAX_ERROR:
            return best
    raise MethodNotApplicableError(failure)


def _generate_cartesian_grids(experiment: DecayExperiment) -> Iterator[_Discretization]:
    target, radius = experiment.target, experiment.radius
    peaks = locate_peaks(target)
    window = find_mass_window(target, radius, peaks, experiment.start)
    for nonzero_budget in (DEFAULT_NONZERO_COUNT, MAX_NONZERO_COUNT):
        fine, coarse = build_nested_grids(target, radius, window, nonzero_budget)
        yield _Discretization(fine, coarse, fine.estimate_unresolved_mass(peaks.points))


def _generate_radial_grids(experiment: DecayExperiment) -> Iterator[_Discretization]:
    for is_refined in (False, True):
        fine, coarse = build_nested_radial_grids(experiment.target, experiment.radius, is_refined)
        yield _Discretization(fine, coarse, fine.estimate_unresolved_mass())


def _extrapolate_decay(
    experiment: DecayExperiment,
    fine: CartesianGrid | RadialGrid,
    coarse: CartesianGrid | RadialGrid,
    progress: ProgressCallback,
) -> ExactDecay:
    start, steps = experiment.start, experiment.steps
    is_small_start = isinstance(start, Body) and bool((np.ptp(start.bounds, axis=0) < 2 * fine.widths).all())
    work_budget = _OPEN_RUN_WORK_BUDGET if steps is None else _FIXED_RUN_WORK_BUDGET
    max_product_count = work_budget / (fine.chain.transitions.nnz + _PRODUCT_OVERHEAD)
    min_distance = experiment.stopping_distance if steps is None else _ROUNDING_ERROR

    # The coarse grid is cheap, and determines how many steps the fine grid needs and can afford.
    coarse_progress, fine_progress = scale_progress(progress, 0, 0.15), scale_progress(progress, 0.15, 1)
    coarse_distance = _compute_grid_decay(
        experiment,
        coarse,
        is_small_start,
        experiment.last_step,
        min_distance,
        max_product_count,
        coarse_progress,
    ).distance
    last_step = len(coarse_distance) - 1
    if steps is not None and last_step < steps and coarse_distance[-1] > min_distance:
        raise MethodNotApplicableError(
            MixingFinding(MixingFindingCode.TOO_MANY_STEPS, {"max_step_count": last_step})
        )
    fine_decay = _compute_grid_decay(experiment, fine, is_small_start, last_step, 0, math.inf, fine_progress)

    distance, error = extrapolate_grid_limit(fine_decay.distance, coarse_distance)
    distance = np.minimum.accumulate(np.minimum(distance, 1))
    # The grids agree by accident where their curves cross, so each step takes the largest relative error
    # up to a few steps after it.
    relative_error = np.maximum.accumulate(error / np.maximum(distance, _ROUNDING_ERROR))
    relative_error = relative_error.take(np.arange(len(distance)) + _ERROR_LOOKAHEAD_STEP_COUNT, mode="clip")
    error = np.minimum(relative_error * distance, error.max()) + _ROUNDING_ERROR

    # Once the distance is down to rounding error, the remaining steps repeat the last value.
    padding = (0, 0 if steps is None else steps + 1 - len(distance))
    target_density = _convert_mass_to_density(fine, fine.chain.mass)
    snapshots = DensitySnapshots(fine_decay.walk_densities, target_density, isinstance(fine, RadialGrid))
    return ExactDecay(np.pad(distance, padding, "edge"), np.pad(error, padding, "edge"), snapshots)


def _compute_grid_decay(
    experiment: DecayExperiment,
    grid: CartesianGrid | RadialGrid,
    is_small_start: bool,
    last_step: int,
    min_distance: float,
    max_product_count: float,
    progress: ProgressCallback,
) -> _GridDecay:
    """Evolve the start on one grid until `last_step`, `min_distance` or `max_product_count` is reached."""
    distances: dict[int, float] = {}
    walk_densities: dict[int, GridFunction] = {}
    step = product_count = snapshot_step = 0

    def count_product() -> None:
        nonlocal product_count
        product_count += 1
        if product_count % _PRODUCTS_PER_PROGRESS_REPORT == 0:
            progress(math.sqrt(step / last_step), f"Evolving the distribution: step {step:,}")

    start = grid.partition_start(experiment.start, is_small_start)
    for step, distance, mass in evolve_distribution(
        grid.chain, start, experiment.lazy, last_step, count_product
    ):
        distances[step] = max(distance, 1e-300)
        if step >= _SNAPSHOT_GROWTH_FACTOR * snapshot_step:
            walk_densities[step], snapshot_step = _convert_mass_to_density(grid, mass), step
        if (step >= _MIN_STEP_COUNT and distance <= min_distance) or product_count > max_product_count:
            break
    if step and isinstance(grid, CartesianGrid) and not isinstance(experiment.start, Body):
        distances[1] = max(grid.compute_first_step_distance(experiment.start, experiment.lazy), 1e-300)
    log_distances = np.interp(np.arange(step + 1), list(distances), np.log(list(distances.values())))
    return _GridDecay(np.exp(log_distances), walk_densities)


def _convert_mass_to_density(grid: CartesianGrid | RadialGrid, mass: Array) -> GridFunction:
    density = grid.to_grid_function(mass / grid.volumes)
    return replace(density, values=density.values.astype(np.float32))
