"""The body defined by a system of linear inequalities and equalities."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.validation import validate_array
from explorer.errors import InputError
from explorer.geometry.bodies import Box, Simplex
from explorer.geometry.body import Body, BoundingBox, InscribedBall
from explorer.geometry.frames import AffineFrame
from explorer.geometry.hull import find_vertices
from explorer.geometry.interior import find_chebyshev_ball, find_interior, find_recession_directions
from explorer.geometry.labels import align_axis, get_labels, infer_names
from explorer.geometry.linear_programs import maximize_linear_objective
from explorer.geometry.region import Constraints
from explorer.geometry.rounding import compute_john_frame, find_analytic_center

_MAX_VERTEX_ENUMERATION_DIMENSION = 4
"""m facets in n dimensions can have O(m^⌊n/2⌋) vertices. Above this, linear programs are used instead."""
_MIN_DISTANCE, _MAX_DISTANCE = 1e-150, 1e150
"""The range of distances to a constraint whose squares, which walks compute, are normal floats."""
_IGNORED_MANTISSA_BITS = 5
"""Rows that are equal after rounding off these bits are parallel: normalisation perturbs a few ulps."""


class _ConstraintRows(NamedTuple):
    """The left and right sides of rows · x ≤ bounds, or of rows · x = bounds."""

    rows: Array
    bounds: Array


class _StandardForm(NamedTuple):
    """A unit cube or standard simplex, and the frame that maps it onto a polytope."""

    body: Body
    frame: AffineFrame


class Polytope(Body):
    """The polyhedron A·x ≤ b, A_eq·x = b_eq. It may be unbounded.

    The system may have implied equalities, redundant rows and any scaling. Results are in its coordinates.

    Parameters
    ----------
    A : array_like of shape (m, n)
        The coefficients of the inequalities.
    b : array_like of shape (m,)
        Their right sides; inf disables a row. A Series is matched to the index of `A` by label.
    A_eq : array_like of shape (k, n), optional
        The coefficients of the equalities. A DataFrame's columns are matched to those of `A` by label.
    b_eq : array_like of shape (k,), optional
        Their right sides. A Series is matched to the index of `A_eq` by label.
    names : iterable of str, optional
        The n variable names. The default is the column labels of a DataFrame `A`, or else x1, …, xn. Names
        that are column labels reorder the columns, and other names rename them by position.

    Attributes
    ----------
    A, b, A_eq, b_eq : ndarray
        The system as it was given, after alignment by label.

    Raises
    ------
    InputError
        If the set is empty or a single point.

    Examples
    --------
    >>> center, radius = Polytope([[-1, 0], [0, -1], [3, 4]], [0, 0, 12]).inner_ball
    >>> center.round(6), round(radius, 6)
    (array([1., 1.]), 1.0)
    """

    def __init__(
        self,
        A: ArrayLike,
        b: ArrayLike,
        A_eq: ArrayLike | None = None,
        b_eq: ArrayLike | None = None,
        *,
        names: Iterable[str] | None = None,
    ) -> None:
        self.A, self.b = _validate_system("A", A, "b", b)
        self.A_eq, self.b_eq = _validate_system(
            "A_eq", [] if A_eq is None else A_eq, "b_eq", [] if b_eq is None else b_eq
        )
        self.dimension = max(self.A.shape[1], self.A_eq.shape[1])
        if self.dimension == 0:
            raise InputError("A has no columns. Give one column for each variable.")
        if self.A.size and self.A_eq.size and self.A.shape[1] != self.A_eq.shape[1]:
            raise InputError(
                f"A has {self.A.shape[1]} columns and A_eq has {self.A_eq.shape[1]}. They must be equal."
            )
        limits.DIMENSION.check_value(self.dimension)
        limits.CONSTRAINTS.check_value(len(self.b) + len(self.b_eq))
        columns, equality_columns = get_labels(A), get_labels(A_eq)
        self._names = self._normalize_names(
            infer_names(columns, equality_columns) if names is None else names
        )
        order = columns or equality_columns
        # Names that share no label with the columns rename them by position.
        if order and not set(order).isdisjoint(self.names):
            order = self.names
        self.A = align_axis("A", self.A, columns, order)
        self.A_eq = align_axis("A_eq", self.A_eq, equality_columns, order)
        equality_arguments = {"A_eq": self.A_eq, "b_eq": self.b_eq} if len(self.b_eq) else {}
        super().__init__(A=self.A, b=self.b, **equality_arguments)

        rows, bounds = _normalize_system(self.A.reshape(-1, self.dimension), self.b, is_equality=False)
        equalities = _normalize_system(self.A_eq.reshape(-1, self.dimension), self.b_eq, is_equality=True)
        interior = find_interior(rows, bounds, *equalities)
        if interior.affine_hull.dimension == 0:
            raise InputError(
                "The constraints leave a single point, and a body needs 1 or more dimensions. Relax one."
            )
        self._interior_frame = interior.affine_hull
        self._slabs = _merge_parallel_rows(rows[interior.is_strict], bounds[interior.is_strict])

    @property
    def constraints(self) -> Constraints:
        return self._slabs

    @cached_property
    def affine_hull(self) -> AffineFrame:
        if self._interior_frame.dimension < self.dimension:
            return self._interior_frame
        return AffineFrame.identity(self.dimension)

    @cached_property
    def recession_directions(self) -> Array:
        if self._analytic_center is not None:
            return np.empty((0, self.dimension))
        rows = self._compute_inequalities(self._interior_frame).rows
        directions = find_recession_directions(rows / np.linalg.norm(rows, axis=1, keepdims=True))
        return directions @ self._interior_frame.basis.T

    @cached_property
    def rounding_frame(self) -> AffineFrame:
        center = self._analytic_center
        if center is None:
            center = find_analytic_center(*self._bounded_inequalities, is_bounded=True)
        # Without a centre the frame is less accurate, but warm-up refits it to draws in any case.
        start = np.zeros(self.affine_hull.dimension) if center is None else center
        return self._interior_frame.compose(compute_john_frame(*self._bounded_inequalities, start))

    @cached_property
    def inner_ball(self) -> InscribedBall:
        rows, bounds = self._bounded_inequalities
        # The program is well scaled in rounded coordinates, with the radius in units of the shortest axis.
        rounded = AffineFrame(
            self._interior_frame.to_working(self.rounding_frame.origin),
            self._interior_frame.basis.T @ self.rounding_frame.basis,
        )
        slack, min_axis = bounds - rows @ rounded.origin, np.linalg.svd(rounded.basis, compute_uv=False)[-1]
        row_norms = min_axis * np.linalg.norm(rows, axis=1) / slack
        ball = find_chebyshev_ball(
            rows @ rounded.basis / slack[:, None], np.ones(len(rows)), row_norms, np.inf
        )
        return InscribedBall(self.rounding_frame.to_user(ball.center), float(ball.radius * min_axis))

    @cached_property
    def diameter(self) -> float:
        if not self.is_bounded:
            return np.inf
        if self._vertices is None:
            return float(np.linalg.norm(self.bounds.upper - self.bounds.lower))
        return _compute_max_distance(self._vertices)

    def clip_to_bounds(self, points: Array) -> Array:
        # Walks enforce `constraints`, which omit only the bounds that are equalities.
        return np.clip(points, *self._variable_bounds, out=points) if self.is_lower_dimensional else points

    @cached_property
    def _variable_bounds(self) -> BoundingBox:
        """The bounds that the rows with a single variable set on each coordinate."""
        rows = np.vstack([matrix.reshape(-1, self.dimension) for matrix in (self.A, self.A_eq, -self.A_eq)])
        is_bound = np.count_nonzero(rows, axis=1) == 1
        rows, bounds = rows[is_bound], np.concatenate([self.b, self.b_eq, -self.b_eq])[is_bound]
        intercepts = bounds[:, None] / np.where(rows == 0, 1.0, rows) + 0.0
        return BoundingBox(
            intercepts.max(axis=0, where=rows < 0, initial=-np.inf),
            intercepts.min(axis=0, where=rows > 0, initial=np.inf),
        )

    def find_support_points(self, directions: Array) -> Array:
        if self._standard_form is not None:
            body, frame = self._standard_form
            return frame.to_user(body.find_support_points(directions @ frame.basis))
        if self._vertices is not None:
            return np.asarray(self._vertices[(directions @ self._vertices.T).argmax(axis=1)])
        return np.array([self._solve_support_program(direction) for direction in directions])

    @property
    def log_volume(self) -> float | None:
        if self._standard_form is None:
            return None
        body, frame = self._standard_form
        return (body.log_volume or 0.0) + frame.log_jacobian

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array | None:
        if self._standard_form is None:
            return None
        body, frame = self._standard_form
        draws = body.sample_uniform(draw_count, rng)
        return None if draws is None else frame.to_user(draws)

    def _compute_inequalities(self, frame: AffineFrame) -> _ConstraintRows:
        """Return the one-sided inequalities in the working coordinates of `frame`."""
        rows, origin_image = self._slabs.matrix @ frame.basis, self._slabs.matrix @ frame.origin
        bounds = np.append(self._slabs.upper - origin_image, origin_image - self._slabs.lower)
        is_finite = np.isfinite(bounds)
        return _ConstraintRows(np.vstack([rows, -rows])[is_finite], bounds[is_finite])

    @cached_property
    def _analytic_center(self) -> Array | None:
        return find_analytic_center(*self._compute_inequalities(self._interior_frame))

    @cached_property
    def _bounded_inequalities(self) -> _ConstraintRows:
        """The inequalities in `_interior_frame`, with a cube about its origin if the body is unbounded."""
        rows, bounds = self._compute_inequalities(self._interior_frame)
        if self.is_bounded:
            return _ConstraintRows(rows, bounds)
        if ((bounds < _MIN_DISTANCE) | (bounds > _MAX_DISTANCE)).any():
            raise InputError(
                "A constraint is too near the origin, or too far from it, for floating-point arithmetic. "
                "Move or remove it."
            )
        axes = np.eye(self.affine_hull.dimension)
        half_width = 2 * max(1.0, float(np.median(bounds)) if len(bounds) else 0.0)
        return _ConstraintRows(
            np.vstack([rows, axes, -axes]), np.append(bounds, np.full(2 * len(axes), half_width))
        )

    @cached_property
    def _standard_form(self) -> _StandardForm | None:
        """None unless the number of constraints shows the body to be a parallelepiped or a simplex."""
        dimension = self.affine_hull.dimension
        rows, bounds = self._compute_inequalities(self._interior_frame)
        if len(self._slabs.lower) == dimension and len(rows) == 2 * dimension:
            body: Body = Box(np.zeros(dimension), np.ones(dimension))
            max_slacks = self._slabs.upper - self._slabs.lower
        elif len(rows) == dimension + 1:
            body, max_slacks = Simplex(dimension), None
        else:
            return None
        if not self.is_bounded:
            return None
        # The standard coordinates are the slacks of the first rows, each as a fraction of its maximum.
        inverse = np.linalg.inv(rows[:dimension])
        vertex = inverse @ bounds[:dimension]
        if max_slacks is None:
            max_slacks = (bounds[dimension] - rows[dimension] @ vertex) / -(rows[dimension] @ inverse)
        return _StandardForm(body, self._interior_frame.compose(AffineFrame(vertex, -inverse * max_slacks)))

    @cached_property
    def _vertices(self) -> Array | None:
        if not self.is_bounded or self.affine_hull.dimension > _MAX_VERTEX_ENUMERATION_DIMENSION:
            return None
        rows, bounds = self._compute_inequalities(self.rounding_frame)
        vertices = find_vertices(rows / bounds[:, None])
        return None if vertices is None else self.rounding_frame.to_user(vertices)

    @cached_property
    def _unit_inequalities(self) -> _ConstraintRows:
        """Unit normals and distances from the origin, in the coordinates of `rounding_frame`."""
        rows, bounds = self._compute_inequalities(self.rounding_frame)
        row_norms = np.hypot.reduce(rows, axis=1, initial=0.0)
        return _ConstraintRows(rows / row_norms[:, None], bounds / row_norms)

    def _solve_support_program(self, direction: Array) -> Array:
        point = maximize_linear_objective(
            direction @ self.rounding_frame.basis, *self._unit_inequalities, is_bounded=self.is_bounded
        )
        return np.copysign(np.inf, direction) if point is None else self.rounding_frame.to_user(point)


def _compute_max_distance(points: Array) -> float:
    """Return the maximum pairwise distance, by nearest-neighbour queries in one more dimension."""
    from scipy.spatial import KDTree

    scale = np.ptp(points, axis=0).max()
    centered = (points - points.mean(axis=0)) / scale
    squared_norms = (centered**2).sum(axis=1)
    # |a − b|² = 2|a|² + 2|b|² − |a + b|², so once b is lifted, the b nearest to −a is the farthest from a.
    lifted = np.column_stack([centered, np.sqrt(2 * (squared_norms.max() - squared_norms))])
    _, farthest_indices = KDTree(lifted).query(np.pad(-centered, ((0, 0), (0, 1))))
    return float(scale * np.linalg.norm(centered - centered[farthest_indices], axis=1).max())


def _validate_system(matrix_name: str, matrix: ArrayLike, rhs_name: str, rhs: ArrayLike) -> _ConstraintRows:
    """Return `matrix` and its right-hand side `rhs` as arrays, with the rows matched by label."""
    rows = validate_array(matrix_name, matrix, ndim=2)
    bounds = validate_array(rhs_name, rhs, allow_infinite=rhs_name == "b").ravel()
    if rows.size == 0:
        rows = rows[:0]
    if len(rows) != len(bounds):
        raise InputError(
            f"{matrix_name} has {len(rows)} rows and {rhs_name} has {len(bounds)}. They must be equal."
        )
    row_labels = get_labels(matrix, axis=0) if np.ndim(matrix) == 2 else None
    return _ConstraintRows(rows, align_axis(rhs_name, bounds, get_labels(rhs, axis=0), row_labels))


def _normalize_system(rows: Array, bounds: Array, *, is_equality: bool) -> _ConstraintRows:
    """Scale each row to length 1, and drop the rows that every point satisfies."""
    row_norms = np.hypot.reduce(rows, axis=1, initial=0.0)
    infeasible_indices = np.flatnonzero(
        ((row_norms == 0) & ((bounds != 0) if is_equality else (bounds < 0))) | (bounds == -np.inf)
    )
    if len(infeasible_indices):
        kind = "equality" if is_equality else "inequality"
        raise InputError(
            f"The body is empty: no point satisfies {kind} {infeasible_indices[0] + 1}. Correct or remove it."
        )
    is_kept = (row_norms > 0) & np.isfinite(bounds)
    if (np.abs(bounds[is_kept]) / np.finfo(float).max > row_norms[is_kept]).any():
        raise InputError(
            "A constraint is too far from the origin for floating-point arithmetic. Rescale the variables."
        )
    return _ConstraintRows(rows[is_kept] / row_norms[is_kept, None], bounds[is_kept] / row_norms[is_kept])


def _merge_parallel_rows(rows: Array, bounds: Array) -> Constraints:
    """Merge parallel and opposite unit rows into slabs, which halves the work on a symmetric body."""
    signs = np.sign(rows[np.arange(len(rows)), (rows != 0).argmax(axis=1)])
    oriented = rows * signs[:, None] + 0.0  # Adding 0.0 turns −0.0 into 0.0, whose bits differ.
    keys = (oriented.view(np.int64) + 2 ** (_IGNORED_MANTISSA_BITS - 1)) >> _IGNORED_MANTISSA_BITS
    slab_by_key: dict[bytes, int] = {}
    slab_indices = np.array([slab_by_key.setdefault(key.tobytes(), len(slab_by_key)) for key in keys], int)
    matrix = np.empty((len(slab_by_key), rows.shape[1]))
    lower, upper = np.full(len(matrix), -np.inf), np.full(len(matrix), np.inf)
    matrix[slab_indices] = oriented
    np.minimum.at(upper, slab_indices[signs > 0], bounds[signs > 0])
    np.maximum.at(lower, slab_indices[signs < 0], -bounds[signs < 0])
    return Constraints(matrix, np.zeros(len(matrix)), lower, upper)
