"""The search for an interior point of positive density, from which walks and other searches start."""

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.density import CanonicalForm, Density
from explorer.densities.potential import ZERO_POTENTIAL
from explorer.densities.rewriting import RewrittenFormula
from explorer.densities.validation import build_probe_points
from explorer.errors import InputError
from explorer.expressions.tree_analysis import relax_cutoffs
from explorer.geometry.body import Body

_MAX_PROBE_ROUNDS = 200  # Empirical.
_FRANK_WOLFE_ITERATION_COUNT = 60  # Empirical: only an approximate minimiser is needed.
_SEGMENT_FRACTIONS = 1 - 0.5 ** np.arange(48)
"""Each halves the distance that remains to the segment's end, down to about machine precision."""
_REMAINING_FRACTIONS = 0.5 ** np.arange(48, 1070, 2)
"""The continuation of `_SEGMENT_FRACTIONS`, measured from the end, down to the smallest floats."""
_MIN_ACCEPTABLE_SCORE = -1e4  # Empirical: below this, the line search continues with `_REMAINING_FRACTIONS`.
_MIN_LOG_DENSITY = -1e16  # Below this, adjacent floats differ by more than 1.
_MAX_FLOAT_SPACING = 1.0  # In widths of the density.


def find_initial_point(density: Density, body: Body) -> Array:
    """Return a point of positive density away from the boundary of `body`, or raise `InputError`."""
    form = density.build_form(body.dimension)
    if form.kind == ZERO_POTENTIAL:
        return body.rounding_frame.origin
    projected_center = body.affine_hull.to_user(body.affine_hull.to_working(form.center))
    point = _search_segment(density, body, projected_center)
    if point is None and form.is_elliptical and body.is_bounded:
        point = _search_segment(density, body, _find_nearest_point(form.matrix, form.center, body))
    if point is None:
        return _search_probe_points(density, form, body)
    if form.is_elliptical:
        _check_float_resolution(density, form, point)
    return point


def _check_float_resolution(density: Density, form: CanonicalForm, point: Array) -> None:
    """Raise `InputError` if floats cannot resolve an elliptical density near `point`."""
    if density.log_density(point) < _MIN_LOG_DENSITY:
        raise InputError(
            "The body lies so far out in the density's tail that rounding error exceeds the variation of "
            "log f. Move the body towards the mode, or widen the density."
        )
    if (np.abs(form.matrix) @ np.spacing(np.abs(point))).max() > _MAX_FLOAT_SPACING:
        raise InputError(
            "The density is too narrow for its distance from the origin: the spacing of floats there exceeds "
            "its width. Move it towards the origin, or widen it."
        )


def _search_segment(density: Density, body: Body, end: Array) -> Array | None:
    """Maximise log f plus a log barrier from the body's centre towards `end`. Return None if f = 0 there."""
    start, dimension = body.rounding_frame.origin, body.affine_hull.dimension
    exit_time = float(body.compute_chords(start, end - start)[1])
    times = np.append(min(exit_time, 1.0) * _SEGMENT_FRACTIONS, [1.0] if exit_time > 1 else [])
    points = start + times[:, None] * (end - start)
    # The barrier's weight is the dimension, since the segment may lead to a vertex.
    scores = density.log_density(points) + dimension * np.log1p(-times / exit_time)
    if exit_time >= 1 and not (scores > _MIN_ACCEPTABLE_SCORE).any():
        # In a very large body those points are all far from `end`, so measure further ones from `end`.
        near_points = end + _REMAINING_FRACTIONS[:, None] * (start - end)
        barrier = dimension * np.log(1 - 1 / exit_time + _REMAINING_FRACTIONS)
        near_scores = np.where(
            body.contains(near_points), density.log_density(near_points) + barrier, -np.inf
        )
        points, scores = np.vstack([points, near_points]), np.append(scores, near_scores)
    scores[~np.isfinite(scores)] = -np.inf
    return points[scores.argmax()] if np.isfinite(scores.max()) else None


def _find_nearest_point(matrix: Array, center: Array, body: Body) -> Array:
    """Approximately minimise |matrix · (x − center)| over `body`, by the Frank–Wolfe method."""
    point = body.rounding_frame.origin
    for _ in range(_FRANK_WOLFE_ITERATION_COUNT):
        residual = matrix @ (point - center)
        direction = body.find_support_points(-(residual @ matrix)[None])[0] - point
        change = matrix @ direction
        point = point + direction * np.clip(-(residual @ change) / max(change @ change, 1e-300), 0, 1)
    return point


def _search_probe_points(density: Density, form: CanonicalForm, body: Body) -> Array:
    """Return a probe point of positive density. Until there is one, ascend the relaxed formula."""
    relaxed = density if form.tree is None else RewrittenFormula(density, relax_cutoffs(form.tree))
    origin = body.rounding_frame.origin
    for _ in range(_MAX_PROBE_ROUNDS):
        probes = build_probe_points(body, origin)
        log_densities = np.nan_to_num(density.log_density(probes), posinf=-np.inf, neginf=-np.inf)
        if log_densities.max() > -np.inf:
            return np.asarray(probes[log_densities.argmax()])
        relaxed_log_densities = relaxed.log_density(probes)
        if not relaxed_log_densities.max() > relaxed.log_density(origin):
            break
        origin = probes[relaxed_log_densities.argmax()]
    raise InputError(
        "The density is zero at every point that was tested in the body. Move or enlarge the body so that it "
        "meets the density's support."
    )
