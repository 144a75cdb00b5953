"""`maximize`: the point of a body at which a density is highest."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, label_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer.annealing.polishing import polish_maximum
from explorer.annealing.simulated_annealing import AnnealingPaths, run_simulated_annealing
from explorer.densities.density import Density
from explorer.densities.potential import ZERO_POTENTIAL, bound_rounding_errors
from explorer.densities.tails import check_maximum_attained
from explorer.densities.target import Target
from explorer.expressions.tree_analysis import find_singular_arguments
from explorer.geometry.body import Body
from explorer.geometry.frames import AffineFrame
from explorer.walks.formula_analysis.ascent import compute_isolation
from explorer.walks.formula_analysis.poles import check_bounded
from explorer.walks.preconditioning import build_initial_frame

# Empirical. Polishing is slower in more dimensions, so the number of extra starts is this over the dimension.
_START_BUDGET, _MIN_START_COUNT, _MAX_START_COUNT = 60, 2, 12
_MIN_RELATIVE_ISOLATION = 1e-3
"""Empirical. Starts whose squared distance is under this times the total variance are duplicates."""
_MAX_POLISHING_PATH_LENGTH = 60
"""Iterates of polishing that the result keeps for plots."""
_ROUNDING_TOLERANCE = 1e-14
"""Relative differences of a value or a coordinate below this are rounding errors."""
_INWARD_FRACTIONS = np.append(0.0, np.geomspace(1e-16, 1, 49))
"""Of the way from the maximiser to the centre: three for each decade, from machine precision up."""
_MAX_ROUNDING_ERROR = 1e-8
"""The relative error of log f that a maximiser may have: half of a float's digits."""


@dataclass(frozen=True, eq=False)
class MaximizationResult:
    """The best point that `maximize` found.

    Attributes
    ----------
    x : ndarray of shape (dimension,)
        The point, which is in the body.
    log_value : float
        log f(x), which is a lower bound on the maximum unless `exact`.
    exact : bool
        Whether `x` is a maximiser by a closed form: the density is uniform, or its own mode is in the body.
    single_peak : bool
        Whether the density is s-concave and not uniform, so that its local maximum is the global one.
    path : ndarray of shape (path_length, dimension)
        The points that led to `x`.
    path_log_values : ndarray of shape (path_length,)
        log f along `path`.
    annealed : int
        How many leading points of `path` come from annealing. The rest come from polishing.
    """

    x: Array
    log_value: float
    exact: bool
    single_peak: bool
    path: Array = field(repr=False)
    path_log_values: Array = field(repr=False)
    annealed: int = field(repr=False)

    @property
    def value(self) -> float:
        """f(x), which may underflow or overflow where `log_value` does not."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_value))


class _PolishingStart(NamedTuple):
    """An index into `AnnealingPaths.points`."""

    walker: int
    stage: int


@limit_blas_threads()
def maximize(
    density: Density, body: Body, *, seed: SeedLike = 0, progress: ProgressCallback = ignore_progress
) -> MaximizationResult:
    """Find the point of `body` at which `density` is highest, by simulated annealing and local polishing.

    Parameters
    ----------
    density : Density
        Its mass need not be finite. For a formula, the result is the highest local maximum found.
    body : Body
        The feasible set.
    seed : int, numpy.random.Generator or None, default 0
        An integer repeats the search exactly.
    progress : callable, optional
        Called with the fraction done and a label. It may raise to cancel the work.

    Returns
    -------
    MaximizationResult
        Its `x` has shape (dimension,).

    Raises
    ------
    InputError
        If an argument is invalid, or the density has no maximum on the body.

    Examples
    --------
    >>> from explorer import Box, Gaussian
    >>> maximize(Gaussian(mean=[3, 0.5]), Box([0, 0], [1, 1])).x.round(6)
    array([1. , 0.5])
    """
    seed, target = resolve_seed(seed), Target(density, body, require_finite_mass=False)
    density = target.density
    check_bounded(target)
    if target.form.kind == ZERO_POTENTIAL:
        return MaximizationResult(
            x=target.center.copy(),
            log_value=0.0,
            exact=True,
            single_peak=False,
            path=np.array([target.center]),
            path_log_values=np.zeros(1),
            annealed=1,
        )

    is_unimodal, frame = density.get_concavity(body.dimension) is not None, build_initial_frame(target)
    paths = run_simulated_annealing(target, frame, seed, label_progress("Annealing", progress, 0, 0.4))
    is_exact = target.form.is_elliptical and bool(body.contains(target.form.center))
    # The second half of the walkers started at random, so their paths show the whole ascent.
    first_random = len(paths.points) // 2
    best_walker = first_random + int(paths.log_densities[first_random:, -1].argmax())
    starts = [_PolishingStart(best_walker, len(paths.inverse_temperatures))]
    if not is_unimodal:
        starts += [start for start in _select_extra_starts(paths, frame) if start != starts[0]]

    polishing_progress, candidates = label_progress("Polishing", progress, 0.4, 1), []
    for index, start in enumerate(starts):
        annealed = paths.points[start.walker, : start.stage + 1]
        if is_exact:
            polished = target.form.center[None]
        else:
            start_progress = scale_progress(
                polishing_progress, index / len(starts), (index + 1) / len(starts)
            )
            barrier_weight = 1 / paths.inverse_temperatures[-1]
            polished = _thin_path(polish_maximum(target, frame, annealed[-1], barrier_weight, start_progress))
        path = np.vstack([annealed, polished[:-1], _finalize_point(target, polished[-1])])
        log_values = density.log_density(path)
        candidates.append(
            MaximizationResult(
                path[-1].copy(), float(log_values[-1]), is_exact, is_unimodal, path, log_values, len(annealed)
            )
        )
    # Among ties the first is preferred, because its path is a complete annealing run.
    final_values = np.nan_to_num([candidate.log_value for candidate in candidates], nan=-np.inf)
    is_best = np.isclose(final_values, final_values.max(), rtol=_ROUNDING_TOLERANCE, atol=_ROUNDING_TOLERANCE)
    result = candidates[is_best.argmax()]
    if not body.is_bounded and not is_exact:
        check_maximum_attained(density, body, target.center, result.x)
    return result


def _select_extra_starts(paths: AnnealingPaths, frame: AffineFrame) -> list[_PolishingStart]:
    """Return the highest distinct points, and three times as many that are far from any higher one."""
    count = int(np.clip(_START_BUDGET // frame.dimension, _MIN_START_COUNT, _MAX_START_COUNT))
    walkers = np.arange(len(paths.points))
    # Each walker's start is a candidate too: it may be near a narrow peak that the walker then left.
    stages = np.append(paths.log_densities.argmax(axis=1), np.zeros_like(walkers))
    walkers = np.tile(walkers, 2)
    order = np.argsort(-paths.log_densities[walkers, stages], kind="stable")
    walkers, stages = walkers[order], stages[order]
    points = frame.to_working(paths.points[walkers, stages])
    isolation = compute_isolation(points)
    most_isolated = np.argsort(-isolation, kind="stable")[: count - count // 4]
    # Peaks of nearly equal height can be ranked only after polishing.
    highest = np.flatnonzero(isolation > _MIN_RELATIVE_ISOLATION * points.var(axis=0).sum())[: count // 4 + 1]
    return [
        _PolishingStart(int(walkers[i]), int(stages[i])) for i in dict.fromkeys([*highest, *most_isolated])
    ]


def _thin_path(path: Array) -> Array:
    """Return evenly spaced points of `path`, without the first unless it is the only one."""
    indices = np.linspace(0, len(path) - 1, min(len(path), _MAX_POLISHING_PATH_LENGTH)).round().astype(int)
    return np.asarray(path[indices[1:] if len(indices) > 1 else indices])


def _finalize_point(target: Target, point: Array) -> Array:
    """Return `point`, moved inwards just enough that it is in the body and log f is accurate there."""
    # Working coordinates cannot reach 0 exactly, which matters at a cusp such as that of 1 − x^0.1.
    snapped = np.where(np.abs(point) < _ROUNDING_TOLERANCE * np.abs(target.center).max(), 0.0, point)
    if math.inf > target.log_density(snapped) > target.log_density(point):
        point = snapped
    points = point + _INWARD_FRACTIONS[:, None] * (target.center - point)
    values = target.log_density(points)
    is_valid = np.isfinite(values)
    if target.form.tree is not None and find_singular_arguments(target.form.tree):
        # Near 0/0, as in (1 − cos(x))/x², cancellation gives values that are far above the true maximum.
        working_points = target.body.affine_hull.to_working(points)
        errors = bound_rounding_errors(target.get_kernel_data().potential, working_points)
        errors = np.where(is_valid & np.isfinite(errors), errors / (1 + np.abs(values)), np.inf)
        is_valid &= errors <= max(_MAX_ROUNDING_ERROR, errors.min())
    return np.asarray(points[is_valid.argmax()])
