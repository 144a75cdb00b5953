"""One step of the walk: local conductance, the set K_r, and the overlap of two one-step distributions."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import compute_standard_error
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.mixing.balls import compute_cap_fraction, sample_unit_ball
from explorer.mixing.metropolis import compute_acceptance_probability
from explorer.mixing.simulation.reference_draws import ReferenceSampler

MIN_INSIDE_FRACTION = 0.75
"""K_r is the set of points at which at least this fraction of the proposal ball is inside the body."""
LEMMA_8_BOUND, LEMMA_10_BOUND = 21 / 32, 1 / 2
"""Upper bounds on d_tv(P_u, P_v). Lemma 8's is corrected from the printed 9/16."""

_CHUNK_COORDINATE_COUNT = 500_000  # bounds the memory and the time between progress reports
# Sample sizes for Lemma 6, chosen for a standard error of about 0.02. High dimensions use fewer draws.
_DRAW_COUNT, _HIGH_DIMENSION_DRAW_COUNT, _MAX_FULL_DRAW_DIMENSION = 600, 200, 10
_BATCH_COUNT, _PROPOSALS_PER_DRAW = 10, 200
# Sample sizes for the overlap, with standard errors of at most 0.004 and 0.008.
_PROPOSAL_COUNT, _HIGH_DIMENSION_PROPOSAL_COUNT, _MAX_FULL_PROPOSAL_DIMENSION = 20_000, 4_000, 20


class LocalConductance(NamedTuple):
    """For each point, the fraction of proposals inside the body, and the mean acceptance probability."""

    inside_fraction: Array
    acceptance: Array


@dataclass(frozen=True)
class InteriorMassEstimate:
    """The result of `roomy_mass`.

    Attributes
    ----------
    radii : ndarray, shape (radius_count,)
        The radii r.
    mass, mass_error : ndarray, shape (radius_count,)
        π(K_r) and its standard error.
    mean_acceptance, mean_acceptance_error : ndarray, shape (radius_count,)
        The mean local conductance under π, and its standard error.
    """

    radii: Array
    mass: Array
    mass_error: Array
    mean_acceptance: Array
    mean_acceptance_error: Array


@dataclass(frozen=True)
class OverlapEstimate:
    """The result of `overlap`.

    Attributes
    ----------
    u : ndarray, shape (dimension,)
        The fixed point.
    v : ndarray, shape (pair_count, dimension)
        The second points, all in the support of the target.
    separation : ndarray, shape (pair_count,)
        |u − v|.
    distance, error : ndarray, shape (pair_count,)
        d_tv(P_u, P_v) and its standard error.
    inside_fraction_u : float
        The fraction of the proposal ball about u that is inside the body.
    inside_fraction_v : ndarray, shape (pair_count,)
        The same fraction for each v.
    """

    u: Array
    v: Array
    separation: Array
    distance: Array
    error: Array
    inside_fraction_u: float
    inside_fraction_v: Array


class CapBounds(NamedTuple):
    """The three sides of Lemma 7.

    Attributes
    ----------
    lower_bound : ndarray, shape (t_count,)
        1 − t.
    doubled_cap_fraction : ndarray, shape (t_count,)
        Twice the volume fraction of a ball beyond a plane at distance t r/√n from its centre.
    upper_bound : ndarray, shape (t_count,)
        exp(−t²/4).
    """

    lower_bound: Array
    doubled_cap_fraction: Array
    upper_bound: Array


def sample_antithetic_offsets(count: int, dimension: int, radius: float, rng: np.random.Generator) -> Array:
    """Return `count` uniform points of a ball about the origin, in pairs of opposite sign."""
    offsets = radius * sample_unit_ball(count // 2, dimension, rng)
    return np.vstack([offsets, -offsets])


def compute_local_conductance(
    target: Target, offsets: Array, points: Array, progress: ProgressCallback = ignore_progress
) -> LocalConductance:
    """Evaluate the proposals `point + offsets` for each row of `points`."""
    inside_fraction, acceptance = np.empty((2, len(points)))
    chunk_size = max(_CHUNK_COORDINATE_COUNT // offsets.size, 1)
    for first_row in range(0, len(points), chunk_size):
        progress(first_row / len(points), "Evaluating proposals")
        rows = slice(first_row, first_row + chunk_size)
        proposals = (points[rows, np.newaxis] + offsets).reshape(-1, target.dimension)
        proposed = target.log_density(proposals).reshape(-1, len(offsets))
        current = target.log_density(points[rows])[:, np.newaxis]
        inside_fraction[rows] = target.body.contains(proposals).reshape(proposed.shape).mean(axis=1)
        acceptance[rows] = compute_acceptance_probability(current, proposed).mean(axis=1)
    return LocalConductance(inside_fraction, acceptance)


def roomy_mass(
    target: Target, radii: Array, seed: SeedLike = 0, progress: ProgressCallback = ignore_progress
) -> InteriorMassEstimate:
    """Estimate π(K_r), the left side of Lemma 6.

    K_r is the set of points at which at least 3/4 of the proposal ball is inside the body.

    Parameters
    ----------
    target : Target
        A density on a full-dimensional body.
    radii : ndarray, shape (radius_count,)
        The radii r of the proposal ball.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the draws and the proposals.
    progress : callable, optional
        Called with the completed fraction and a description of the current stage.

    Returns
    -------
    InteriorMassEstimate
        π(K_r) and the mean local conductance at each radius, with standard errors.
    """
    seed = resolve_seed(seed)
    draw_count = _DRAW_COUNT if target.dimension <= _MAX_FULL_DRAW_DIMENSION else _HIGH_DIMENSION_DRAW_COUNT
    sampler = ReferenceSampler(target, draw_count, seed, scale_progress(progress, 0, 0.3))
    # Each batch has its own offsets, so the variance between batches includes their sampling error.
    batches = sampler.take_draws(draw_count).reshape(_BATCH_COUNT, -1, target.dimension)
    batch_means = np.empty((len(batches), len(radii), 2))
    for index, points in enumerate(batches):
        progress(0.3 + 0.7 * index / len(batches), "Estimating the mass of the interior set")
        offsets = sample_antithetic_offsets(_PROPOSALS_PER_DRAW, target.dimension, 1.0, sampler.rng)
        for column, radius in enumerate(radii):
            inside_fraction, acceptance = compute_local_conductance(target, radius * offsets, points)
            batch_means[index, column] = (inside_fraction >= MIN_INSIDE_FRACTION).mean(), acceptance.mean()
    mass, acceptance = batch_means.mean(axis=0).T
    mass_error, acceptance_error = compute_standard_error(batch_means).T
    return InteriorMassEstimate(
        radii,
        mass,
        mass_error.clip(min=1 / draw_count),
        acceptance,
        acceptance_error.clip(min=1 / (_PROPOSALS_PER_DRAW * draw_count)),
    )


def compute_lemma_8_separation(dimension: int, radius: float) -> float:
    """Return r / (16√n), the bound on |u − v| in Lemmas 8 and 10."""
    return radius / (16 * math.sqrt(dimension))


def overlap(
    target: Target, radius: float, u: Array, direction: Array, separations: Array, seed: SeedLike = 0
) -> OverlapEstimate:
    """Estimate the distance between the one-step distributions P_u and P_v, for Lemmas 8 and 10.

    The rejected masses are atoms at different points, so
    d_tv = 1 − E[min(1, f(y)/f(u), f(y)/f(v)); |y − v| ≤ r], for y uniform in the ball about u.

    Parameters
    ----------
    target : Target
        A density on a full-dimensional body.
    radius : float
        The radius r of the proposal ball.
    u : ndarray, shape (dimension,)
        A point in the support of the target.
    direction : ndarray, shape (dimension,)
        The unit vector from u towards v.
    separations : ndarray, shape (separation_count,)
        The values of |u − v|. Those that put v outside the support are omitted from the result.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the proposals.

    Returns
    -------
    OverlapEstimate
        d_tv(P_u, P_v) for each v, with its standard error.

    Raises
    ------
    InputError
        If every v is outside the support.
    """
    seed = resolve_seed(seed)
    v = u + np.outer(separations, direction)
    is_in_support = np.isfinite(target.log_density(v))
    if not is_in_support.any():
        raise InputError(f"With radius {radius:g}, every v is outside the support. Choose a smaller radius.")
    v, separations = v[is_in_support], separations[is_in_support]
    count = (
        _PROPOSAL_COUNT
        if target.dimension <= _MAX_FULL_PROPOSAL_DIMENSION
        else _HIGH_DIMENSION_PROPOSAL_COUNT
    )
    offsets = radius * sample_unit_ball(count, target.dimension, np.random.default_rng(seed))
    max_log_densities = np.maximum(target.log_density(v), target.log_density(u[np.newaxis]))
    shifts = separations[:, np.newaxis]
    is_in_both_balls = (
        np.square(offsets).sum(axis=1) - 2 * shifts * (offsets @ direction) + shifts**2 <= radius**2
    )
    common_mass = is_in_both_balls * compute_acceptance_probability(
        max_log_densities[:, np.newaxis], target.log_density(u + offsets)
    )
    inside_fractions = compute_local_conductance(target, offsets, np.vstack([u, v])).inside_fraction
    error = np.maximum(common_mass.std(axis=1) / math.sqrt(count), 1 / count)
    distance = 1 - common_mass.mean(axis=1)
    return OverlapEstimate(
        u, v, separations, distance, error, float(inside_fractions[0]), inside_fractions[1:]
    )


def lemma_7(dimension: int, t: Array) -> CapBounds:
    """Compute the volume of a spherical cap, and Lemma 7's bounds on it.

    Parameters
    ----------
    dimension : int
        The dimension n.
    t : ndarray, shape (t_count,)
        The distance of the cap's base from the ball's centre, in units of r/√n.

    Returns
    -------
    CapBounds
        The named tuple ``(lower_bound, doubled_cap_fraction, upper_bound)``.
    """
    return CapBounds(
        1 - t, 2 * compute_cap_fraction(dimension, t / math.sqrt(dimension)), np.exp(-(t**2) / 4)
    )
