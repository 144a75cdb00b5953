"""Multi-start ascent: stochastic coordinate ascent from throughout the body to a density's maxima."""

import math

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer.densities.tails import INFINITE_MASS_MESSAGE
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.expressions.tree_analysis import estimate_length_scale
from explorer.geometry.bodies import normalize_rows
from explorer.geometry.frames import AffineFrame
from explorer.walks.steps.coordinate import CoordinateHitAndRun
from explorer.walks.walkers import WalkerEnsemble

_CANDIDATES_PER_START = 16
"""Empirical: a candidate costs one evaluation of f, and an ascent hundreds."""
_UNBOUNDED_RANGE = 1e3
"""Empirical. How far starts lie on an unbounded body, in units of the formula's length scale."""
_MAX_LENGTH_SCALE = 1e30
"""Slice sampling can shrink an interval by about this factor within its iteration limit."""
_ASCENT_INVERSE_TEMPERATURE = 1e4
"""A slice-sampling move then lowers log f by about 1e-4 at most."""
# Empirical. The search for a ridge: its starts, its sweeps, and the starts' distance in units of the range.
_RIDGE_START_COUNT, _RIDGE_SWEEP_COUNT, _RIDGE_DISTANCE = 8, 64, 1e5
_DISTANCE_BLOCK_SIZE = 64
"""Rows of the distance matrix that are computed at once, which bounds its memory."""


def scatter_starts(target: Target, count: int, rng: np.random.Generator) -> Array:
    """Return points of positive density throughout the body: half are isolated high points, half random."""
    body, candidate_count = target.body, _CANDIDATES_PER_START * count
    rounded = body.rounding_frame
    rays = rng.standard_normal((candidate_count, rounded.dimension)) @ rounded.basis.T
    distances = body.compute_chords(rounded.origin, rays)[1]
    if not body.is_bounded:
        max_distances = (_UNBOUNDED_RANGE * _get_length_scale(target)) ** rng.random(candidate_count)
        distances = np.minimum(distances, max_distances)
    distances *= rng.random(candidate_count) ** (1 / rounded.dimension)
    points = np.vstack([rounded.origin + rays * distances[:, None], target.center])
    log_densities = target.density.log_density(points)
    points, log_densities = points[np.isfinite(log_densities)], log_densities[np.isfinite(log_densities)]
    if len(points) == 0:
        return points
    ranked = points[np.argsort(-log_densities)]
    isolated = ranked[np.argsort(-compute_isolation(rounded.to_working(ranked)))[: count // 2]]
    return np.resize(np.vstack([isolated, points[: count - count // 2]]), (count, target.dimension))


def run_ascent(
    target: Target, starts: Array, sweep_count: int, seed: int, progress: ProgressCallback
) -> Array:
    """Return the positions of `starts` after `sweep_count` sweeps of stochastic coordinate ascent."""
    if len(starts) == 0:
        return starts
    # On an unbounded chord a move is about one working unit long, so that unit must span the starts.
    extent = float(np.abs(target.body.rounding_frame.to_working(starts)).max())
    scale = 1.0 if target.body.is_bounded else max(_get_length_scale(target), extent)
    frame = AffineFrame(target.center, scale * target.body.rounding_frame.basis)
    walkers = WalkerEnsemble(
        target,
        starts,
        CoordinateHitAndRun(inverse_temperature=_ASCENT_INVERSE_TEMPERATURE),
        seed=(seed, 20),
        frame=frame,
    )
    # The second call clears the rounding errors that the first one's long moves left in the walkers' state.
    for _ in range(2):
        walkers.run_steps(sweep_count // 2 * frame.dimension, progress)
    return walkers.points


def check_no_infinite_ridge(target: Target, peak: Array, progress: ProgressCallback) -> None:
    """Raise `InputError` if f decays no faster than 1/r along a ridge, as exp(−(x − 2y)²) does."""
    body, scale = target.body, _UNBOUNDED_RANGE * _get_length_scale(target)
    weights = np.abs(
        np.random.default_rng(0).standard_normal((_RIDGE_START_COUNT, len(body.recession_directions)))
    )
    starts = peak + _RIDGE_DISTANCE * scale * normalize_rows(
        np.vstack([weights, -weights]) @ body.recession_directions
    )
    ends = run_ascent(
        target, starts[np.isfinite(target.log_density(starts))], _RIDGE_SWEEP_COUNT, 0, progress
    )
    distances = np.linalg.norm(ends - peak, axis=1) / scale
    is_far = distances > math.sqrt(_RIDGE_DISTANCE)
    log_products = target.density.log_density(ends[is_far]) + np.log(distances[is_far])
    if (log_products > target.density.log_density(peak)).any():
        raise InputError(INFINITE_MASS_MESSAGE)


def compute_isolation(points: Array) -> Array:
    """Return each point's squared distance to the nearest earlier one.

    If `points` are sorted by decreasing density, a large value indicates a separate peak.
    """
    squared_norms, block_minima = (points**2).sum(axis=1), []
    for start in range(0, len(points), _DISTANCE_BLOCK_SIZE):
        stop = start + _DISTANCE_BLOCK_SIZE
        block = points[start:stop]
        distances = squared_norms[:stop] - 2 * block @ points[:stop].T
        distances[:, start:][~np.tri(len(block), k=-1, dtype=bool)] = np.inf
        block_minima.append(distances.min(axis=1))
    return np.asarray(np.concatenate(block_minima) + squared_norms)


def _get_length_scale(target: Target) -> float:
    tree = target.form.tree
    return 1.0 if tree is None else min(estimate_length_scale(tree), _MAX_LENGTH_SCALE)
