"""The relative interior of {x : rows · x ≤ bounds}: feasibility, implied equalities, an interior point."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer.errors import InputError
from explorer.geometry.frames import AffineFrame
from explorer.geometry.linear_programs import LinearProgramError, solve_linear_program

# The tolerances are empirical. They assume rows of unit length.
_RELATIVE_ROUNDING_ERROR = 1e-13
"""The rounding error of a slack, relative to the magnitudes of its terms: about 500 ulps."""
_CONTRADICTION_MARGIN = 1e4
"""On the solutions of the equalities, a violation of this many rounding errors proves a contradiction."""
_EQUALITY_RANK_TOLERANCE = 1e-11
"""The equalities' singular values below this fraction of the largest count as zero."""
_MIN_PROJECTED_NORM = 1e-12
"""A row whose projection on the affine hull is shorter than this is constant there."""
_NEGLIGIBLE_RATIO = 1e-15
"""A coefficient, or a slack relative to the median, below this does not set a variable's scale."""

_GUESS_MARGIN, _GUESS_MIN_SLACK = 1e3, 1e-9
"""No linear program is needed if each slack of a guess exceeds this many rounding errors, plus this much."""
_MAX_REFINEMENT_COUNT = 6
"""The number of linear programs, each rescaled about the previous solution, for one variable scaling."""
_INITIAL_SCALE_FRACTION = 1e-6
"""The first program's unit of length, as a fraction of the largest violation at the origin."""
_SCALE_GROWTH = 1e4
"""The factor by which the unit of length grows after a program with no active row."""
_MAX_SCALED_SLACK = 1e9
"""Larger slacks are clipped, because HiGHS loses accuracy on them."""
_MIN_SCALED_RADIUS = 1e-6
"""A smaller inscribed ball is too near HiGHS's feasibility tolerance, 1e-7, to be trusted."""
_MIN_ACTIVE_WEIGHT, _MIN_EQUALITY_WEIGHT = 1e-12, 1e-9
"""The dual weights above which a row is active, and above which it is an implied equality."""
_CANCELLATION_TOLERANCE = 1e-9
"""A weighted sum of rows below this fraction of its terms' magnitudes is zero."""
_INFEASIBILITY_MARGIN = 10
"""A dual bound on the width that is this many rounding errors below zero proves the set empty."""

_EMPTY_MESSAGE = "The body is empty: no point satisfies all of its constraints."


@dataclass(frozen=True, eq=False)
class RelativeInterior:
    """`affine_hull` is orthonormal. Its origin strictly satisfies each inequality marked in `is_strict`."""

    affine_hull: AffineFrame
    is_strict: Mask


class ChebyshevBall(NamedTuple):
    """The solution of `find_chebyshev_ball`. A negative radius measures infeasibility."""

    center: Array
    radius: float
    dual_weights: Array


class _SearchResult(NamedTuple):
    """`point` is strictly feasible, unless `is_equality` marks rows that are active on the whole set."""

    point: Array
    is_equality: Mask


def find_interior(
    rows: Array, bounds: Array, equality_rows: Array, equality_bounds: Array
) -> RelativeInterior:
    """Return the relative interior of a system whose rows have length 1. Raise InputError if it is empty."""
    while True:
        affine_hull = _solve_equalities(equality_rows, equality_bounds)
        is_strict = np.linalg.norm(rows @ affine_hull.basis, axis=1) > _MIN_PROJECTED_NORM
        error = _estimate_slack_error(rows, bounds, affine_hull.origin, has_equalities=True)
        if (bounds - rows @ affine_hull.origin < -_CONTRADICTION_MARGIN * error)[~is_strict].any():
            raise InputError(f"{_EMPTY_MESSAGE} An inequality contradicts the equalities.")
        point, is_equality = _find_interior_point(rows[is_strict], bounds[is_strict], affine_hull)
        if not is_equality.any():
            return RelativeInterior(AffineFrame(point, affine_hull.basis), is_strict)
        equality_rows = np.vstack([equality_rows, rows[is_strict][is_equality]])
        equality_bounds = np.append(equality_bounds, bounds[is_strict][is_equality])


def find_recession_directions(rows: Array) -> Array:
    """Return linearly independent directions d with rows · d ≤ 0 that span all such directions."""
    cone = find_interior(rows, np.zeros(len(rows)), rows[:0], np.empty(0))
    min_slack = np.min(-rows[cone.is_strict] @ cone.affine_hull.origin, initial=1.0)
    # Any step below `min_slack` stays in the cone. An irrational fraction keeps the directions independent.
    return np.asarray(cone.affine_hull.origin + cone.affine_hull.basis.T * min_slack / np.pi)


def find_chebyshev_ball(rows: Array, bounds: Array, row_norms: Array, max_radius: float) -> ChebyshevBall:
    """Maximise radius ≤ max_radius subject to rows · center + radius · row_norms ≤ bounds."""
    dimension = rows.shape[1]
    solution = solve_linear_program(
        -np.eye(dimension + 1)[dimension],
        A_ub=np.column_stack([rows, row_norms]),
        b_ub=bounds,
        bounds=[(None, None)] * dimension + [(None, max_radius)],
    )
    return ChebyshevBall(solution.x[:dimension], float(solution.x[dimension]), -solution.ineqlin.marginals)


def _solve_equalities(rows: Array, bounds: Array) -> AffineFrame:
    """Return orthonormal coordinates on {x : rows · x = bounds}, keeping the axes that no row uses."""
    axes, is_used = np.eye(rows.shape[1]), rows.any(axis=0)
    if len(rows) == 0:
        return AffineFrame.identity(len(axes))
    solution, _, rank, _ = np.linalg.lstsq(rows, bounds, rcond=_EQUALITY_RANK_TOLERANCE)
    origin = np.asarray(solution, dtype=float)
    error = _estimate_slack_error(rows, bounds, origin, has_equalities=True)
    if (np.abs(rows @ origin - bounds) > _CONTRADICTION_MARGIN * error).any():
        raise InputError(f"{_EMPTY_MESSAGE} Its equalities contradict each other.")
    null_space = np.linalg.svd(np.linalg.qr(rows[:, is_used], mode="r")).Vh[rank:]
    return AffineFrame(origin, np.hstack([axes[:, ~is_used], axes[:, is_used] @ null_space.T]))


def _estimate_slack_error(rows: Array, bounds: Array, point: Array, *, has_equalities: bool) -> Array:
    """Return the rounding error of bounds − rows · point."""
    # Under equalities each coordinate is a sum over a basis, so it has the rounding error of the largest.
    magnitudes = np.abs(point) + has_equalities * np.abs(point).max()
    return np.asarray(_RELATIVE_ROUNDING_ERROR * (np.abs(bounds) + np.abs(rows) @ magnitudes))


def _find_interior_point(rows: Array, bounds: Array, affine_hull: AffineFrame) -> _SearchResult:
    """Return a strictly feasible point of `affine_hull`, or else some implied equalities."""
    if len(rows) == 0:
        return _SearchResult(affine_hull.origin, np.zeros(0, dtype=bool))
    failure = InputError(
        "The constraints are too badly scaled to distinguish a thin body from an equality. State equalities "
        "as equalities, and put the variables in comparable units."
    )
    # HiGHS's tolerances are absolute, so the variables are rescaled. Rounding errors in the input can
    # invalidate any one estimate of the scales, so each is tried in turn.
    for scales in _estimate_variable_scales(rows @ affine_hull.basis, bounds - rows @ affine_hull.origin):
        try:
            with np.errstate(all="ignore"):
                frame = AffineFrame(affine_hull.origin, affine_hull.basis * scales)
                result = _search_in_frame(rows, bounds, frame)
        except LinearProgramError as error:
            result, failure = None, error
        if result is not None:
            return result
    raise failure


def _search_in_frame(rows: Array, bounds: Array, frame: AffineFrame) -> _SearchResult | None:
    """Refine a Chebyshev centre iteratively in the coordinates of `frame`. Return None if inconclusive."""
    no_equalities, has_equalities = np.zeros(len(rows), dtype=bool), frame.dimension < len(frame.origin)
    row_norms = np.hypot.reduce(rows @ frame.basis, axis=1, initial=0.0)
    normals = rows @ frame.basis / row_norms[:, None]

    def compute_slack_and_error(point: Array) -> tuple[Array, Array]:
        error = _estimate_slack_error(rows, bounds, point, has_equalities=has_equalities)
        return (bounds - rows @ point) / row_norms, error / row_norms

    slack, _ = compute_slack_and_error(frame.origin)
    if not (np.isfinite(normals).all() and np.isfinite(slack).all()):
        return None
    # The first guess makes the slacks equal, in the least-squares sense.
    equidistant = np.linalg.lstsq(np.column_stack([normals, np.ones(len(rows))]), slack)[0].astype(float)
    for guess in (frame.to_user(equidistant[:-1]), frame.origin):
        slack, error = compute_slack_and_error(guess)
        if (slack > _GUESS_MARGIN * error + _GUESS_MIN_SLACK).all():
            return _SearchResult(guess, no_equalities)

    point, scale = frame.origin, max(1.0, _INITIAL_SCALE_FRACTION * float(-slack.min()))
    for _ in range(_MAX_REFINEMENT_COUNT):
        if not np.isfinite(slack / scale).all():
            break
        scaled_slack = np.minimum(slack / scale, _MAX_SCALED_SLACK)
        step, radius, weights = find_chebyshev_ball(normals, scaled_slack, np.ones(len(rows)), 1.0)
        point = point + frame.basis @ (scale * step)
        slack, error = compute_slack_and_error(point)
        if radius > _MIN_SCALED_RADIUS and (slack > error).all():
            return _SearchResult(point, no_equalities)
        if not (weights > _MIN_ACTIVE_WEIGHT).any():
            scale *= _SCALE_GROWTH
            continue
        # If the weighted normals cancel, they give a Farkas certificate 0 ≤ width that holds at every point.
        tolerance = (
            _CANCELLATION_TOLERANCE * (weights @ np.abs(normals)) + _RELATIVE_ROUNDING_ERROR * has_equalities
        )
        is_certificate = (np.abs(weights @ normals) <= tolerance).all()
        width, width_error = float(weights @ slack), float(weights @ error)
        if is_certificate and width < -_INFEASIBILITY_MARGIN * width_error:
            raise InputError(f"{_EMPTY_MESSAGE} Some of them contradict each other.")
        if is_certificate and width <= width_error:
            return _SearchResult(point, weights > _MIN_EQUALITY_WEIGHT)
        scale = max(width, -slack.min(), 0.0) or scale
    return None


def _estimate_variable_scales(rows: Array, slack: Array) -> Array:
    """Return three scales a variable: the median and minimum distance to a constraint on its axis, and 1."""
    scales = np.ones((3, rows.shape[1]))
    for j, column in enumerate(rows.T):
        crosses_axis = (np.abs(column) > _NEGLIGIBLE_RATIO) & (
            np.abs(slack) > _NEGLIGIBLE_RATIO * np.median(np.abs(slack))
        )
        if crosses_axis.any():
            distances = np.sort(np.abs(slack[crosses_axis] / column[crosses_axis]))
            scales[:2, j] = distances[len(distances) // 2], distances[0]
    return scales
