"""Walks recorded for animation: one walker at every step, or a cloud of walkers in snapshots."""

import math
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.numerics import compute_standard_error
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.densities.target import Target
from explorer.walks.starts import draw_boundary_starts
from explorer.walks.steps.ball import BallWalk
from explorer.walks.steps.definition import WalkSettings
from explorer.walks.steps.registry import get_definition_for_settings, get_walk_definition
from explorer.walks.steps.state import ACCEPTED, OUTCOME_COUNT
from explorer.walks.tuning.step_size import build_default_walk
from explorer.walks.walkers import WalkerEnsemble
from explorer.walks.watching.long_run import ReferenceSample

# Limits on what is sent to the browser.
CLOUD_WALKER_COUNT = 2_000
_MAX_STEP_COUNT = 10_000
_MAX_SNAPSHOT_COUNT = 120
_MAX_STORED_NUMBERS = 8_000_000

# Work budgets: about 0.1 s for one walker, 1 s for a cloud, and 20 ms for an acceptance rate.
_WALKER_WORK, _CLOUD_WORK, _ACCEPTANCE_WORK = 1e8, 1e9, 2e7
_DIFFUSION_TIMES = 25
"""Empirical. A cloud runs this many times the steps in which it diffuses by one interquartile range."""
_CLOUD_SCALE = 0.06
"""The size of a cloud around a chosen start, relative to the target: small, but visible."""
_MAX_BOUNDARY_START_DIMENSION = 3
"""In more dimensions a start near a vertex accepts almost no proposal."""
_BOUNDARY_MARGIN = 0.001
"""The relative distance of a start from the boundary, on which the Dikin walk cannot move."""
# Bisection of the logarithm of a fraction between this and 1 reaches machine precision in 60 steps.
_MIN_FRACTION, _BISECTION_COUNT = 1e-30, 60
# The trial that measures the work of a step, and the batch means of an acceptance rate. Empirical.
_TRIAL_WALKER_COUNT, _TRIAL_STEP_COUNT = 8, 16
_MIN_PROPOSAL_COUNT, _BATCH_COUNT = 200, 40


@dataclass(frozen=True, eq=False)
class WalkRecording:
    """One walk, frame by frame. Frame 0 is the start, and a single walker has a frame for each step.

    Attributes
    ----------
    title : str
        The walk's display name.
    origin : ndarray of shape (dimension,)
        The point from which `offsets` are measured.
    offsets : float32 ndarray of shape (frame_count, walker_count, dimension)
        The positions minus `origin`.
    tallies : ndarray of shape (frame_count, 3)
        The cumulative numbers of accepted, rejected and outside proposals.
    cumulative_work : ndarray of shape (frame_count,)
        The work done up to each frame. A single walker's steps are each charged the mean.
    proposals : ndarray of shape (frame_count - 1, dimension) or None
        A single walker's proposals.
    polylines : ndarray of shape (frame_count - 1, point_count, dimension) or None
        For each step, a chord's ends or a trajectory's vertices, padded with NaN.
    ellipsoids : ndarray of shape (frame_count - 1 or 1, dimension, hull_dimension) or None
        For each step or for all, the matrix that maps the unit ball onto the set of proposals.
    has_trajectories : bool
        Whether `polylines` are trajectories instead of chords.
    identifier : str
        Unique to this recording, so that the player can tell a new one from another view of the same.
    """

    title: str
    origin: Array
    offsets: NDArray[np.float32]
    tallies: Array
    cumulative_work: Array
    proposals: Array | None = None
    polylines: Array | None = None
    ellipsoids: Array | None = None
    has_trajectories: bool = False
    identifier: str = field(default_factory=lambda: uuid.uuid4().hex)


class AcceptanceEstimate(NamedTuple):
    """An acceptance rate and its standard error."""

    rate: float
    error: float


class _StepCost(NamedTuple):
    """The work of one step, and the most steps of one walker that fit in a recording."""

    work: float
    max_step_count: int


def record(
    target: Target,
    reference: ReferenceSample,
    walks: Sequence[str],
    *,
    radius: float,
    cloud: bool = False,
    start: Array | None = None,
    steps: int | None = None,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> list[WalkRecording]:
    """Record each of `walks` from the same start, for the same amount of work.

    Walks move in the user's coordinates, without the preconditioning of `sample`, so that the body's shape
    affects their steps.

    Parameters
    ----------
    target : Target
        The density and the body.
    reference : ReferenceSample
        The result of `long_run(target)`.
    walks : sequence of str
        Any of "ball", "hit-and-run", "coordinate", "dikin" and "billiard".
    radius : float
        The ball walk's radius. Other walks are tuned.
    cloud : bool, default False
        Whether to record snapshots of 2,000 walkers instead of every step of one.
    start : ndarray of shape (dimension,), optional
        It is moved into the support if necessary. By default, a point near the boundary.
    steps : int, optional
        For a cloud, the steps of the first walk. By default enough to converge, within about a second.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the starts and of the walks.
    progress : callable, optional
        Called with the fraction done and a label. It may raise to cancel the work.

    Returns
    -------
    list of WalkRecording
        One for each of `walks`.

    Raises
    ------
    InputError
        If a walk's name is unknown, or the run exceeds the limit on steps.
    """
    seed = resolve_seed(seed)
    starts = _choose_starts(target, reference, start, CLOUD_WALKER_COUNT if cloud else 1, seed)
    settings = [_build_settings(name, target, radius) for name in walks]
    step_work, max_step_counts = np.transpose([_measure_step(target, reference, walk) for walk in settings])
    if not cloud:
        work = min(_WALKER_WORK, (step_work * max_step_counts).min())
    elif steps is None:
        relative_width = reference.interquartile_ranges.max() / radius
        mixing_steps = _DIFFUSION_TIMES * (target.dimension + 2) * relative_width**2
        max_work = _CLOUD_WORK / CLOUD_WALKER_COUNT / len(walks)
        work = min(max_work, step_work.max() * max(mixing_steps, _MAX_SNAPSHOT_COUNT))
    else:
        work = step_work[0] * steps
    step_counts = np.maximum(np.round(work / step_work), 1)
    limits.WALK_STEPS.check_value(len(starts) * step_counts.sum())
    return [
        (_record_cloud if cloud else _record_walker)(
            WalkerEnsemble(target, starts, walk, seed=seed),
            int(step_counts[index]),
            scale_progress(progress, index / len(walks), (index + 1) / len(walks)),
        )
        for index, walk in enumerate(settings)
    ]


def estimate_stationary_acceptance(
    target: Target, reference: ReferenceSample, walk: str, radius: float
) -> AcceptanceEstimate:
    """Return the acceptance rate of one step of `walk` from the draws of `reference`."""
    settings = _build_settings(walk, target, radius)
    affordable_count = _ACCEPTANCE_WORK / _measure_step(target, reference, settings).work
    count = int(np.clip(affordable_count, _MIN_PROPOSAL_COUNT, len(reference.draws)))
    indices = np.linspace(0, len(reference.draws) - 1, count).astype(int)
    walkers = WalkerEnsemble(target, reference.draws[indices], settings)
    rate = walkers.run_steps(1)
    # Batch means allow for autocorrelation of the reference draws.
    means = [batch.mean() for batch in np.array_split(walkers.outcome_counts[:, ACCEPTED], _BATCH_COUNT)]
    return AcceptanceEstimate(rate, max(float(compute_standard_error(np.array(means))), 1 / count))


def move_start_into_support(target: Target, start: Array) -> Array:
    """Return `start` if it is inside the support, and otherwise the support's last point on the way to it."""
    affine_hull = target.body.affine_hull
    offset = affine_hull.to_user(affine_hull.to_working(start)) - target.center

    def is_supported(fraction: float) -> bool:
        return bool(np.isfinite(target.log_density(target.center + fraction * offset)))

    if is_supported(1 + _BOUNDARY_MARGIN):
        return np.asarray(target.center + offset)
    low, high = 0.0, 1.0
    for _ in range(_BISECTION_COUNT):
        middle = math.sqrt(max(low, _MIN_FRACTION) * high)
        low, high = (middle, high) if is_supported(middle) else (low, middle)
    return np.asarray(target.center + (1 - _BOUNDARY_MARGIN) * low * offset)


def _choose_starts(
    target: Target, reference: ReferenceSample, start: Array | None, count: int, seed: int
) -> Array:
    if start is None and target.dimension > _MAX_BOUNDARY_START_DIMENSION:
        # A draw at the 99th percentile of x1 + x2 has typical slacks, yet is off-centre in the projection.
        order = np.argsort(reference.draws[:, :2].sum(axis=1))
        start = reference.draws[order[-len(order) // 100]]
    if start is None:
        return draw_boundary_starts(target, count, seed)
    point = move_start_into_support(target, start)
    if count == 1:
        return point[None]
    draws = np.random.default_rng(seed).choice(reference.draws, count, replace=False)
    points = point + _CLOUD_SCALE * (draws - point)
    return np.where(np.isfinite(target.log_density(points))[:, None], points, point)


def _build_settings(name: str, target: Target, ball_radius: float) -> WalkSettings:
    definition = get_walk_definition(name)
    if definition.settings_type is BallWalk:
        return BallWalk(float(ball_radius))
    return definition.adjust_for_recording(build_default_walk(name, target))


def _measure_step(target: Target, reference: ReferenceSample, walk: WalkSettings) -> _StepCost:
    definition = get_definition_for_settings(walk)
    walkers = WalkerEnsemble(target, reference.draws[:_TRIAL_WALKER_COUNT], walk)
    walkers.run_steps(_TRIAL_STEP_COUNT)
    ellipsoid_rows = target.dimension if definition.has_varying_ellipsoids else 0
    rows_per_step = 2 + definition.polyline_point_count + ellipsoid_rows
    return _StepCost(
        walkers.work / (_TRIAL_WALKER_COUNT * _TRIAL_STEP_COUNT),
        min(_MAX_STEP_COUNT, _MAX_STORED_NUMBERS // (2 * rows_per_step * target.dimension)),
    )


def _record_walker(walkers: WalkerEnsemble, step_count: int, progress: ProgressCallback) -> WalkRecording:
    definition, start, origin = (
        get_definition_for_settings(walkers.walk),
        walkers.points,
        walkers.target.center,
    )
    trace = walkers.record_trace(step_count, progress=progress)
    points = np.vstack([start, trace.points[0]])
    ellipsoids = None
    if definition.compute_ellipsoids is not None:
        working_points = walkers.frame.to_working(points[:-1])
        ellipsoids = walkers.frame.basis @ definition.compute_ellipsoids(
            walkers.walk, walkers.data, working_points
        )
    return WalkRecording(
        title=definition.title,
        origin=origin,
        offsets=(points - origin)[:, None].astype(np.float32),
        tallies=np.vstack([np.zeros(OUTCOME_COUNT), np.eye(OUTCOME_COUNT)[trace.outcomes[0]].cumsum(axis=0)]),
        cumulative_work=np.linspace(0, walkers.work, step_count + 1),
        proposals=trace.proposals[0],
        polylines=trace.polylines[0] if ellipsoids is None else None,
        ellipsoids=ellipsoids,
        has_trajectories=definition.has_trajectories,
    )


def _record_cloud(walkers: WalkerEnsemble, step_count: int, progress: ProgressCallback) -> WalkRecording:
    origin = walkers.target.center
    snapshot_count = min(step_count, _MAX_SNAPSHOT_COUNT, _MAX_STORED_NUMBERS // walkers.points.size)
    frame_count = snapshot_count + 1
    # The interval between snapshots grows geometrically from one step, since diffusion slows down.
    skipped_steps = np.expm1(np.linspace(0, math.log1p(step_count - snapshot_count), frame_count))
    frame_steps = np.arange(frame_count) + np.round(skipped_steps).astype(int)
    offsets = np.empty((frame_count, *walkers.points.shape), dtype=np.float32)
    tallies, cumulative_work = np.empty((frame_count, OUTCOME_COUNT)), np.empty(frame_count)
    for frame, step in enumerate(frame_steps):
        frame_progress = scale_progress(progress, walkers.step_count / step_count, step / step_count)
        walkers.run_steps(int(step) - walkers.step_count, frame_progress)
        offsets[frame] = walkers.points - origin
        tallies[frame] = walkers.outcome_counts.sum(axis=0)
        cumulative_work[frame] = walkers.work
    title = get_definition_for_settings(walkers.walk).title
    return WalkRecording(title, origin, offsets, tallies, cumulative_work)
