"""Simulated annealing: independent walkers start throughout the body, and sample f^β as β increases."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.densities.tails import compute_tail_power
from explorer.densities.target import Target
from explorer.geometry.frames import AffineFrame
from explorer.walks.formula_analysis.ascent import scatter_starts
from explorer.walks.formula_analysis.peaks import find_peaks
from explorer.walks.steps.coordinate import CoordinateHitAndRun
from explorer.walks.walkers import WalkerEnsemble

# All of these constants are empirical.
_STAGE_COUNT, _SWEEPS_PER_STAGE = 30, 2
_UNIMODAL_WALKER_COUNT = 4
# For a formula, as many walkers as about 0.1 s of work allows, of which up to a quarter start at known peaks.
_ANNEALING_WORK, _MIN_WALKER_COUNT, _MAX_WALKER_COUNT = 1e8, 8, 256
_WALKERS_PER_PEAK_START = 4
_FINAL_INVERSE_TEMPERATURE = 30
"""For each dimension. Walkers then end within about 1/60 of the maximum of log f, where polishing starts."""
_MIN_LOG_DENSITY_RANGE = 1e-9
"""Keeps the initial inverse temperature finite for a constant formula."""


@dataclass(frozen=True, eq=False)
class AnnealingPaths:
    """`points` and their log f by (walker, stage): the start, then one for each of `inverse_temperatures`."""

    points: Array
    log_densities: Array
    inverse_temperatures: Array


def run_simulated_annealing(
    target: Target, frame: AffineFrame, seed: int, progress: ProgressCallback
) -> AnnealingPaths:
    """Anneal many walkers if the density may be multimodal, and a few if it is unimodal."""
    density, dimension = target.density, frame.dimension
    walker_count = _UNIMODAL_WALKER_COUNT
    if density.get_concavity(target.dimension) is None:
        step_work = 150 + 20 * len(target.form.tape.instructions) + len(target.body.constraints.offset) / 2
        walker_work = _SWEEPS_PER_STAGE * _STAGE_COUNT * dimension * step_work
        walker_count = int(np.clip(_ANNEALING_WORK / walker_work, _MIN_WALKER_COUNT, _MAX_WALKER_COUNT))
    starts = scatter_starts(target, walker_count, np.random.default_rng((seed, 10)))
    peaks = sorted(find_peaks(target, seed), key=lambda peak: -density.log_density(peak.point))
    for index, peak in enumerate(peaks[: walker_count // _WALKERS_PER_PEAK_START]):
        starts[index] = peak.point

    # The first stage should be nearly uniform, but on an unbounded body its density must have finite mass.
    log_density_range = max(float(np.ptp(density.log_density(starts))), _MIN_LOG_DENSITY_RANGE)
    initial = 1 / log_density_range if target.body.is_bounded else 1.0
    if target.form.is_elliptical and not target.body.is_bounded:
        initial = max(initial, (dimension + 1) / compute_tail_power(target.form))
    final = _FINAL_INVERSE_TEMPERATURE * dimension * max(initial, 1.0)
    inverse_temperatures = np.geomspace(initial, final, _STAGE_COUNT)

    walkers = WalkerEnsemble(target, starts, CoordinateHitAndRun(), seed=(seed, 11), frame=frame)
    stage_points = [starts]
    for stage, inverse_temperature in enumerate(inverse_temperatures):
        walkers.walk = CoordinateHitAndRun(inverse_temperature=float(inverse_temperature))
        stage_progress = scale_progress(progress, stage / _STAGE_COUNT, (stage + 1) / _STAGE_COUNT)
        walkers.run_steps(_SWEEPS_PER_STAGE * dimension, stage_progress)
        stage_points.append(walkers.points)
    points = np.stack(stage_points, axis=1)
    log_densities = np.nan_to_num(density.log_density(points), nan=-np.inf, neginf=-np.inf, posinf=np.inf)
    return AnnealingPaths(points, log_densities, inverse_temperatures)
