"""Initial points of walks: validation of the user's, and a warm start near the boundary of the support."""

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.validation import validate_array
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.bodies import Ball
from explorer.geometry.body import Body

PATCH_SCALE = 0.25
"""The size of the boundary patch, and the inward move of a boundary start, relative to the target."""

# Tolerances for rounding errors, as fractions of the distance to the target's centre.
_CONTAINMENT_TOLERANCE = 1e-12
_BOUNDARY_TOLERANCE = 1e-9
_CHORD_END_TOLERANCE = 1e-6

_TIE_BREAKING_TILT = 1e-3
"""Perturbs the direction (1, …, 1), so that its support point is a vertex even on a simplex."""
_MAX_RAY_LENGTH = 1e6
"""How far along a recession direction the boundary point is sought."""
_TAIL_LOG_DECREASE = 3.0
"""On an unbounded body, the boundary point is where log f has fallen by this plus the dimension."""
# Empirical. At a vertex in more dimensions than this almost every proposal is outside, so the patch is inset.
_MAX_VERTEX_DIMENSION, _VERTEX_INSET = 3, 0.15
_MAX_PATCH_RADIUS = 0.9
"""Of a spherical patch, relative to its distance from the boundary point, so that it stays in the support."""
_SEGMENT_FRACTIONS = np.append(np.geomspace(1e-12, 1, 2000)[:-1], 1 - _BOUNDARY_TOLERANCE)
"""Spaced by 1.4%, since the density's scale may be any fraction of the segment."""


def validate_starts(target: Target, start: ArrayLike, chain_count: int) -> Array:
    """Return (chain, coordinate) starts from one point or one for each chain, or raise `InputError`."""
    starts = np.atleast_2d(validate_array("start", start))
    if starts.ndim > 2 or starts.shape[1] != target.dimension:
        raise InputError(
            f"start has {starts.shape[-1]} coordinates, and the body has {target.dimension}. "
            f"Pass an array of shape ({target.dimension},) or ({chain_count}, {target.dimension})."
        )
    if len(starts) not in (1, chain_count):
        raise InputError(
            f"There are {len(starts)} starts for {chain_count} chains. Pass one, or one for each chain."
        )
    # A point on an oblique facet can test as outside by rounding alone.
    perturbed = starts + _CONTAINMENT_TOLERANCE * (target.center - starts)
    if not target.body.contains(perturbed).all():
        raise InputError("start is outside the body. Choose a point inside it, or omit start.")
    if not np.isfinite(target.log_density(perturbed)).all():
        raise InputError("The density is zero at start. Choose a point where it is positive.")
    return np.resize(
        np.where(target.body.contains(starts)[:, None], starts, perturbed), (chain_count, target.dimension)
    )


def move_starts_to_interior(target: Target, starts: Array) -> Array:
    """Move each start on the boundary towards the centre by `PATCH_SCALE`: most walks stall at a vertex."""
    inward = target.center - starts
    is_on_boundary = target.body.compute_chords(starts, inward)[0] > -_BOUNDARY_TOLERANCE
    moved = starts + PATCH_SCALE * inward
    return np.where((is_on_boundary & np.isfinite(target.log_density(moved)))[:, None], moved, starts)


def find_boundary_point(target: Target) -> Array:
    """Return an extreme point of the body, or the point on the way to it where the density vanishes."""
    body, center = target.body, target.center
    if body.is_bounded:
        direction = 1 - _TIE_BREAKING_TILT * np.linspace(0, 1, body.dimension)
        return _find_last_supported_point(target, body.find_support_points(direction[None])[0])
    ray = body.recession_directions.sum(axis=0)
    end = center + _MAX_RAY_LENGTH * ray / np.linalg.norm(ray)
    return _find_last_supported_point(target, end, max_log_decrease=_TAIL_LOG_DECREASE + body.dimension)


def build_boundary_patch(target: Target) -> Body:
    """Return a small convex subset of the target's support near `find_boundary_point`."""
    body, point = target.body, find_boundary_point(target)
    is_on_body_boundary = (
        body.compute_chords(target.center, point - target.center)[1] < 1 + _CHORD_END_TOLERANCE
    )
    if body.is_lower_dimensional or (body.is_bounded and is_on_body_boundary):
        inset = _VERTEX_INSET if body.dimension > _MAX_VERTEX_DIMENSION else 0.0
        return body.scaled(PATCH_SCALE, about=point + inset * (target.center - point))
    center = point + PATCH_SCALE * (target.center - point)
    slack = np.abs(body.compute_chords(center, np.eye(body.dimension))).min()
    return Ball(center, min(float(slack), _MAX_PATCH_RADIUS * float(np.linalg.norm(point - center))))


def draw_boundary_starts(target: Target, count: int, seed: int = 0) -> Array:
    """Return `count` points of positive density in `build_boundary_patch`, uniform where that is cheap."""
    patch, rng, candidate_count = build_boundary_patch(target), np.random.default_rng(seed), 2 * count
    points = patch.sample_uniform(candidate_count, rng)
    if points is None:
        frame, dimension = patch.rounding_frame, patch.affine_hull.dimension
        rays = rng.standard_normal((candidate_count, dimension)) @ frame.basis.T
        lengths = np.minimum(patch.compute_chords(frame.origin, rays)[1], np.inf if patch.is_bounded else 1.0)
        points = frame.origin + rays * (lengths * rng.random(candidate_count) ** (1 / dimension))[:, None]
    supported = points[np.isfinite(target.log_density(points))]
    return np.resize(supported if len(supported) else target.center, (count, target.dimension))


def _find_last_supported_point(target: Target, end: Array, max_log_decrease: float = np.inf) -> Array:
    """Return the last point from the centre to `end` before log f has fallen by `max_log_decrease`."""
    offset = end - target.center
    log_densities = target.log_density(target.center + _SEGMENT_FRACTIONS[:, None] * offset)
    too_low = np.flatnonzero(~(log_densities > log_densities[0] - max_log_decrease))
    return end if len(too_low) == 0 else target.center + _SEGMENT_FRACTIONS[too_low[0] - 1] * offset
