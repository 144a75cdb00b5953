"""Tail tests on an unbounded body: whether a density has finite mass, and whether it attains a maximum."""

import math
from itertools import combinations

import numpy as np

from explorer._util.arrays import Array, Indices, Mask
from explorer.densities.density import CanonicalForm, Density
from explorer.densities.potential import QUADRATIC_POTENTIAL, ZERO_POTENTIAL
from explorer.errors import InputError
from explorer.expressions.tree_analysis import estimate_length_scale
from explorer.geometry.body import Body

INFINITE_MASS_MESSAGE = (
    "The body is unbounded, and the density decays too slowly on it: its mass is infinite. Add constraints "
    "that close the body, or choose lighter tails."
)

_RANDOM_RAY_COUNT = 64  # Empirical.
_MAX_PAIRED_AXES = 20  # The number of diagonals grows quadratically with the number of axes.
_MIN_UNBOUNDED_CHORD = 1e12
"""In inradii. Rounding tilts a ray that is parallel to a facet, so its chord is long but finite."""
_ASYMPTOTIC_DISTANCE = 1e30
"""In units of the formula's length scale. Even exp(−x^0.05) decays faster than 1/x there."""
_MAX_DISTANCE = 1e150
"""Formulas square their variables, which must not overflow."""
_FAR_DISTANCE_START, _FAR_DISTANCE_COUNT = 1e3, 28  # About one candidate distance in each decade.

# The decay test, with empirical values. Successive terms are a fifth of the log-distance apart.
_LOG_DISTANCE_FRACTIONS, _LAST_TERM_INDEX = np.array([0.6, 0.8, 1.0]), 5.0
_LOG_JITTER = 1e-4
_COARSE_SAMPLE_COUNT, _FINE_SAMPLE_COUNT = 4, 1024
_COARSE_POWER_MARGIN = 0.5
_RATE_TOLERANCE = 2e-3
"""A series whose log-terms fall by less than this at each index counts as divergent."""
_MIN_SERIES_EXPONENT = 1.15
"""A series that decays like index^−p counts as divergent below this p: 1, with an empirical margin."""

# The maximum test, with empirical values. Tolerances and gaps are relative to 1 + |log f|.
_INCREASE_TOLERANCE = 1e-9
_PLATEAU_TOLERANCE = 1e-12
_MIN_PLATEAU_DISTANCE, _PLATEAU_NODE_COUNT = 1e-6, 2000
_PLATEAU_GAPS = (1e-6, 1e-13)
_MAX_PLATEAU_EDGE_RATIO = 1.1
"""At the edge of a plateau, both `_PLATEAU_GAPS` close at distances within this ratio."""

_NO_MAXIMUM_MESSAGE = (
    "The body is unbounded, and the density increases along a ray of it, so it has no maximum. Add "
    "constraints that close the body."
)


def check_finite_mass(density: Density, body: Body, interior_point: Array) -> None:
    """Raise `InputError` if the tail power, or the decay along test rays, shows that the mass is infinite."""
    form = density.build_form(body.dimension)
    if form.kind == ZERO_POTENTIAL:
        raise InputError(
            "The body is unbounded, so it has no uniform distribution. Add constraints that close it, or "
            "choose a density that decays."
        )
    if form.is_elliptical:
        has_finite_mass = compute_tail_power(form) > len(body.recession_directions)
    else:
        # Mass is infinite if any ray decays no faster than 1/r, or an open cone of rays no faster than 1/r^d.
        structured_rays, random_rays = _find_recession_rays(body, interior_point)
        has_finite_mass = _has_faster_decay(
            density, body, interior_point, structured_rays, 1
        ) and _has_faster_decay(density, body, interior_point, random_rays, len(body.recession_directions))
    if not has_finite_mass:
        raise InputError(INFINITE_MASS_MESSAGE)


def check_maximum_attained(density: Density, body: Body, interior_point: Array, maximizer: Array) -> None:
    """Raise `InputError` if, along a recession ray, the density exceeds or tends to f(`maximizer`)."""
    rays = np.vstack(_find_recession_rays(body, interior_point))
    far_distances = _find_far_distances(density, body, interior_point, rays)
    max_log_density = float(density.log_density(maximizer))
    far_log_densities = density.log_density(maximizer + far_distances[:, None] * rays)
    has_escaped = np.linalg.norm(maximizer - interior_point) > far_distances.max(initial=_ASYMPTOTIC_DISTANCE)
    magnitude = 1 + abs(max_log_density)
    if (
        has_escaped
        or max_log_density == math.inf
        or (far_log_densities > max_log_density + _INCREASE_TOLERANCE * magnitude).any()
    ):
        raise InputError(_NO_MAXIMUM_MESSAGE)
    # In floats, 1 − exp(−x) reaches 1 at x = 37. A plateau differs from such an asymptote by its abrupt edge.
    for ray in rays[far_log_densities > max_log_density - _PLATEAU_TOLERANCE * magnitude]:
        start = maximizer - ray * max(ray @ (maximizer - interior_point), 0.0)
        distances = np.geomspace(_MIN_PLATEAU_DISTANCE, _ASYMPTOTIC_DISTANCE, _PLATEAU_NODE_COUNT)
        points = start + distances[:, None] * ray
        gaps = np.where(body.contains(points), max_log_density - density.log_density(points), 0.0) / magnitude
        coarse_edge, fine_edge = (distances[gaps > gap].max(initial=0.0) for gap in _PLATEAU_GAPS)
        if 0 < _MAX_PLATEAU_EDGE_RATIO * coarse_edge < fine_edge:
            raise InputError(_NO_MAXIMUM_MESSAGE)


def compute_tail_power(form: CanonicalForm) -> float:
    """Return the p with which an elliptical density decays like |x|^−p; infinite if it decays faster."""
    return math.inf if form.s >= 0 else (2 if form.kind == QUADRATIC_POTENTIAL else 1) / -form.s


def _find_recession_rays(body: Body, interior_point: Array) -> tuple[Array, Array]:
    """Return unit directions in which the body is unbounded: axes and diagonals, and random ones."""
    axes, rng = np.eye(body.affine_hull.dimension), np.random.default_rng(0)
    diagonals = [a + sign * b for a, b in combinations(axes[:_MAX_PAIRED_AXES], 2) for sign in (1, -1)]
    structured_rays = np.vstack(
        [np.vstack([axes, *diagonals]) @ body.affine_hull.basis.T, body.recession_directions]
    )
    weights = rng.standard_normal((_RANDOM_RAY_COUNT, len(body.recession_directions)))
    # In many dimensions, only positive combinations are likely to lie in the recession cone.
    random_rays = np.vstack([weights, np.abs(weights)]) @ body.recession_directions
    groups = []
    for rays in (structured_rays, random_rays):
        rays = np.vstack([rays, -rays]) / np.tile(np.linalg.norm(rays, axis=1), 2)[:, None]
        exit_distances = body.compute_chords(interior_point, rays)[1]
        groups.append(rays[exit_distances > _MIN_UNBOUNDED_CHORD * body.inner_ball[1]])
    return groups[0], groups[1]


def _find_far_distances(density: Density, body: Body, interior_point: Array, rays: Array) -> Array:
    """Return for each ray a distance that is asymptotic, or the largest at which rounding keeps it inside."""
    tree = density.build_form(body.dimension).tree
    scale = max(1.0 if tree is None else estimate_length_scale(tree), float(np.abs(interior_point).max()))
    max_distance = min(_ASYMPTOTIC_DISTANCE * scale, _MAX_DISTANCE)
    distances = np.geomspace(_FAR_DISTANCE_START, max_distance, _FAR_DISTANCE_COUNT)
    is_contained = body.contains(interior_point + distances[:, None, None] * rays)
    return distances[np.maximum(np.cumprod(is_contained, axis=0).sum(axis=0) - 1, 0)]


def is_summable(log_terms: Array, index: Array | float) -> Mask:
    """Return whether a series converges, from the logs of its terms `index` − 2, − 1 and − 0 (last axis).

    The terms must decay geometrically, or else faster than the harmonic series.
    """
    with np.errstate(invalid="ignore"):
        previous_rate, rate = np.moveaxis(-np.diff(log_terms), -1, 0)
        is_subgeometric = previous_rate > rate * (1 + 0.5 / index)
        is_harmonic = is_subgeometric & (rate * (index - 0.5) < _MIN_SERIES_EXPONENT)
        return np.asarray((log_terms[..., -1] == -np.inf) | ((rate > _RATE_TOLERANCE) & ~is_harmonic))


def _has_faster_decay(density: Density, body: Body, interior_point: Array, rays: Array, power: int) -> bool:
    """Return whether the density decays faster than 1/r^power along each of `rays`."""
    log_far_distances = np.log(_find_far_distances(density, body, interior_point, rays))
    log_distances = log_far_distances[:, None] * _LOG_DISTANCE_FRACTIONS

    # An oscillating density is judged by its envelope, which only the undecided rays need to sample densely.
    def has_summable_envelope(indices: Indices, sample_count: int, power: float) -> Mask:
        jitter = _LOG_JITTER * np.random.default_rng(0).random(sample_count)
        distances = np.exp(log_distances[indices, :, None] + jitter)
        points = interior_point + distances[..., None] * rays[indices, None, None]
        envelope = density.log_density(points).max(axis=2)
        return is_summable(envelope + power * log_distances[indices], _LAST_TERM_INDEX)

    coarse_power = power + _COARSE_POWER_MARGIN
    undecided = np.flatnonzero(
        ~has_summable_envelope(np.arange(len(rays)), _COARSE_SAMPLE_COUNT, coarse_power)
    )
    return all(has_summable_envelope(index, _FINE_SAMPLE_COUNT, power)[0] for index in undecided[:, None])
