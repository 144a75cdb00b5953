"""Warm-up: pilot chains precondition the target and compare walks. Nothing adapts once draws are kept."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer.densities.potential import ZERO_POTENTIAL
from explorer.densities.target import Target
from explorer.geometry.frames import AffineFrame
from explorer.walks.autocorrelation import estimate_max_autocorrelation_time
from explorer.walks.diagnostics import count_frozen_chains
from explorer.walks.formula_analysis.ascent import check_no_infinite_ridge
from explorer.walks.formula_analysis.modes import (
    MAJOR_LOG_MASS,
    attach_modes,
    build_mode,
    drop_negligible_peaks,
    fit_modes,
    is_peak_covered,
)
from explorer.walks.formula_analysis.peaks import are_connected, find_peaks
from explorer.walks.formula_analysis.poles import regularize_poles
from explorer.walks.preconditioning import build_facet_frame, build_initial_frame, fit_frame
from explorer.walks.steps.billiard import BilliardWalk
from explorer.walks.steps.coordinate import CoordinateHitAndRun, choose_dilation_scale
from explorer.walks.steps.definition import WalkSettings
from explorer.walks.steps.registry import get_walk_definition
from explorer.walks.tuning.step_size import PILOT_CHAIN_COUNT, tune_walk
from explorer.walks.walkers import WalkerEnsemble

# All of these constants are empirical.
_STAGE_WORK = 1.5e9
"""The work budget of one stage of warm-up: about 1.5 s."""
_MAX_START_DROP = 30.0
"""Pilot chains start at a formula's peak if log f at the centre is lower by this for each dimension."""
_SUFFICIENT_WORK_PER_DIMENSION = 250
"""An effective draw this cheap takes a few sparse sweeps. No walk does better, so the comparison ends."""
_MAX_COORDINATE_ADAPTATION_DIMENSION = 12
"""Above this, only the billiard walk mixes fast enough to precondition a polytope with many facets."""

# Measuring the autocorrelation time.
_MIN_PILOT_DRAWS, _MAX_PILOT_DRAWS = 20, 120
_MIN_DRAWS_PER_AUTOCORRELATION_TIME = 12
"""With fewer, the estimate is unreliable, and the thinning is multiplied by `_THINNING_GROWTH`."""
_THINNING_GROWTH = 4
_SHORT_RUN_CORRECTION = 6
"""An estimate τ from n draws is biased downwards, and is multiplied by 1 + this · τ/n."""
_MAX_FROZEN_SWEEPS = 10
"""Chains that are all frozen at this many sweeps for each draw are not run for longer."""

# Adapting the frame.
_MAX_ROTATING_STAGES, _MAX_SCALING_STAGES = 16, 6
_PROBE_DRAW_COUNT = 5
"""Draws at the start of a stage, which measure the work of one."""
_MIN_ADAPTATION_DRAWS, _BASE_ADAPTATION_DRAWS, _COVARIANCE_DRAWS_PER_DIMENSION = 15, 40, 3


@dataclass(frozen=True)
class WalkPlan:
    """A tuned walk, with its working coordinates and its measured efficiency.

    Attributes
    ----------
    target : Target
        With a formula's modes attached and its poles regularised. Walkers must be built on this one.
    name : str
        The walk's name in the registry.
    walk : WalkSettings
    frame : AffineFrame
    autocorrelation_time : float
        In steps.
    step_work : float
        The work of one step of one chain.
    points : ndarray of shape (PILOT_CHAIN_COUNT, dimension)
        The pilot chains' last positions, in the user's coordinates.
    """

    target: Target
    name: str
    walk: WalkSettings
    frame: AffineFrame
    autocorrelation_time: float
    step_work: float
    points: Array

    @property
    def work_per_effective_draw(self) -> float:
        return self.autocorrelation_time * self.step_work

    def round_thinning(self, step_count: float) -> int:
        """Round `step_count` to a positive integer, and to whole sweeps if the walk cycles the axes."""
        multiple = self.frame.dimension if get_walk_definition(self.name).cycles_axes else 1
        return multiple * max(round(step_count / multiple), 1)


def plan_walk(
    target: Target, name: str = "auto", *, seed: int = 0, progress: ProgressCallback = ignore_progress
) -> WalkPlan:
    """Return a plan for the walk `name`, or for "auto" the walk with the least work per effective draw."""
    if name != "auto":
        get_walk_definition(name)  # Raises for an unknown name before any work is done.
    target = regularize_poles(target)
    peaks = drop_negligible_peaks(find_peaks(target, seed, scale_progress(progress, 0, 0.1)))
    if peaks and not target.body.is_bounded:
        check_no_infinite_ridge(target, peaks[0].point, scale_progress(progress, 0.1, 0.1))
    mode_progress, walk_progress = scale_progress(progress, 0.1, 0.3), scale_progress(progress, 0.3, 1)
    if len(peaks) > 1:
        target = attach_modes(target, fit_modes(peaks, seed, mode_progress))
        return _choose_walk(target, name, seed, walk_progress)
    if not peaks:
        return _choose_walk(target, name, seed, progress)

    (peak,) = peaks
    drop = peak.log_height - target.density.log_density(target.center)
    if drop > _MAX_START_DROP * target.dimension or not are_connected(
        target, target.center[None], peak.point
    ):
        target = target.with_modes([], center=peak.point)
    plan = _choose_walk(target, name, seed, walk_progress)
    if is_peak_covered(plan.frame, peak):
        return plan
    # A spike on a broad base has no antimode, yet local moves seldom pass between the two.
    base = build_mode(target, plan.frame, plan.points)
    target = attach_modes(target, [base, *fit_modes(peaks, seed, walk_progress)])
    return _choose_walk(target, name, seed, walk_progress) if target.modes else plan


def measure_walk(
    name: str,
    pilot_chains: WalkerEnsemble,
    progress: ProgressCallback = ignore_progress,
    *,
    is_single_pass: bool = False,
) -> WalkPlan:
    """Return a plan for the walk of `pilot_chains`, which is registered as `name`.

    Unless `is_single_pass`, the thinning grows until the autocorrelation time is resolved or the stage's
    budget is spent.
    """
    dimension = pilot_chains.frame.dimension
    thin = dimension if get_walk_definition(name).thins_by_dimension else 1
    initial_work, initial_step_count = pilot_chains.work, pilot_chains.step_count
    pilot_chains.run_steps(2 * thin, progress)
    while True:
        step_work = (pilot_chains.work - initial_work) / (pilot_chains.step_count - initial_step_count)
        draw_count = int(np.clip(_STAGE_WORK / (step_work * thin), _MIN_PILOT_DRAWS, _MAX_PILOT_DRAWS))
        draws = pilot_chains.draw_working_points(draw_count, thin, progress)
        if thin > _MAX_FROZEN_SWEEPS * dimension and count_frozen_chains(draws) == PILOT_CHAIN_COUNT:
            time_in_draws = 1.0
            break
        time_in_draws = estimate_max_autocorrelation_time(draws)
        is_resolved = time_in_draws < draw_count / _MIN_DRAWS_PER_AUTOCORRELATION_TIME
        if is_single_pass or is_resolved or _THINNING_GROWTH * draw_count * thin * step_work > _STAGE_WORK:
            time_in_draws *= 1 + _SHORT_RUN_CORRECTION * time_in_draws / draw_count
            break
        thin *= _THINNING_GROWTH
    return WalkPlan(
        target=pilot_chains.target,
        name=name,
        walk=pilot_chains.walk,
        frame=pilot_chains.frame,
        autocorrelation_time=time_in_draws * thin,
        step_work=step_work / PILOT_CHAIN_COUNT,
        points=pilot_chains.points,
    )


def _choose_walk(target: Target, name: str, seed: int, progress: ProgressCallback) -> WalkPlan:
    best = None
    for plan in _generate_candidate_plans(target, name, seed, progress):
        if best is None or plan.work_per_effective_draw < best.work_per_effective_draw:
            best = plan
        if (
            best.name == "coordinate"
            and best.work_per_effective_draw < _SUFFICIENT_WORK_PER_DIMENSION * best.frame.dimension
            and name in ("auto", "coordinate")
        ):
            return best
    assert best is not None
    if name in ("auto", best.name):
        return best
    pilot_chains = WalkerEnsemble(target, best.points, best.walk, seed=(seed, 4), frame=best.frame)
    stage_progress = scale_progress(progress, 0.8, 1)
    tune_walk(name, pilot_chains, progress=stage_progress)
    return measure_walk(name, pilot_chains, stage_progress)


def _generate_candidate_plans(
    target: Target, name: str, seed: int, progress: ProgressCallback
) -> Iterator[WalkPlan]:
    """Yield coordinate and billiard plans, the cheapest first. Any other walk uses their frame."""
    # Chains that start in different modes disagree if the jumps fail, which lengthens the measured time.
    starts = [mode.point for mode in target.modes if mode.log_mass > MAJOR_LOG_MASS] or [target.center]
    initial_frame = build_initial_frame(target)
    points, dimension = np.resize(starts, (PILOT_CHAIN_COUNT, target.dimension)), initial_frame.dimension
    # A formula's tails are unknown, but they can be heavy only on an unbounded body.
    is_heavy_tailed = target.form.s < 0 or (target.form.tree is not None and not target.body.is_bounded)
    coordinate_walk = CoordinateHitAndRun(
        dilation_scale=choose_dilation_scale(dimension) if is_heavy_tailed and name != "coordinate" else 0.0
    )

    facet_frame = build_facet_frame(target, initial_frame) if name in ("auto", "coordinate") else None
    if facet_frame is not None:
        stage_progress = scale_progress(progress, 0, 0.2)
        pilot_chains = WalkerEnsemble(target, points, coordinate_walk, seed=(seed, 1), frame=facet_frame)
        pilot_chains = _adapt_frame(pilot_chains, stage_progress, may_rotate=False)
        points = pilot_chains.points
        yield measure_walk("coordinate", pilot_chains, stage_progress)

    pilot_chains = WalkerEnsemble(target, points, coordinate_walk, seed=(seed, 2), frame=initial_frame)
    adapts_with_billiard = (
        target.form.kind == ZERO_POTENTIAL
        and dimension > _MAX_COORDINATE_ADAPTATION_DIMENSION
        and name != "coordinate"
        and target.body.log_volume is None
    )
    if adapts_with_billiard:
        tune_walk("billiard", pilot_chains)
    stage_progress = scale_progress(progress, 0.2, 0.6)
    pilot_chains = _adapt_frame(pilot_chains, stage_progress, may_rotate=True)
    if adapts_with_billiard:
        yield measure_walk("billiard", pilot_chains, stage_progress)
    if name in ("auto", "coordinate") or not adapts_with_billiard:
        pilot_chains.walk = coordinate_walk
        yield measure_walk("coordinate", pilot_chains, stage_progress)
    if name == "auto" and not adapts_with_billiard and not target.modes:
        stage_progress = scale_progress(progress, 0.6, 0.8)
        tune_walk("billiard", pilot_chains, progress=stage_progress)
        yield measure_walk("billiard", pilot_chains, stage_progress)


def _adapt_frame(
    pilot_chains: WalkerEnsemble, progress: ProgressCallback, *, may_rotate: bool
) -> WalkerEnsemble:
    """Return `pilot_chains` in a frame that was refitted to their draws until it converged."""
    dimension, total_work = pilot_chains.frame.dimension, 0.0
    is_billiard = isinstance(pilot_chains.walk, BilliardWalk)
    thin = 1 if is_billiard else dimension
    max_draw_count = _BASE_ADAPTATION_DRAWS + _COVARIANCE_DRAWS_PER_DIMENSION * dimension * may_rotate
    for _ in range(_MAX_ROTATING_STAGES if may_rotate else _MAX_SCALING_STAGES):
        pilot_chains.run_steps(_PROBE_DRAW_COUNT * thin, progress)
        # The draws get a third of the budget, and follow a burn-in a third as long.
        affordable_count = _STAGE_WORK / 3 / (pilot_chains.work / _PROBE_DRAW_COUNT)
        draw_count = int(np.clip(affordable_count, _MIN_ADAPTATION_DRAWS, max_draw_count))
        pilot_chains.run_steps(draw_count * thin // 3, progress)
        fit = fit_frame(pilot_chains.draw_working_points(draw_count, thin, progress), may_rotate=may_rotate)
        total_work += pilot_chains.work
        pilot_chains = pilot_chains.copy_to_frame(pilot_chains.frame.compose(fit.correction))
        if is_billiard:
            tune_walk("billiard", pilot_chains)
        if fit.is_converged or total_work > 2 * _STAGE_WORK:
            break
    return pilot_chains
