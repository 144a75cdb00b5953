"""The `Body` interface, the affine image of a body, and validators for points, vectors and matrices."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array, Mask
from explorer._util.numerics import MIN_DIVISOR
from explorer._util.validation import validate_array, validate_positive
from explorer._util.values import ValueObject
from explorer.errors import InputError
from explorer.geometry.frames import AffineFrame
from explorer.geometry.labels import align_to_names, make_default_names, validate_names
from explorer.geometry.region import Constraints, FeasibleRegion, compute_chords, compute_membership

_AFFINE_HULL_TOLERANCE = 1e-9
"""The relative distance from the affine hull that `contains` accepts as rounding error. Empirical."""
_SIMILARITY_TOLERANCE = 1e-12
"""Singular values within this relative range count as equal: the map scales all distances by one factor."""
_MAX_FORMATTED_COORDINATES = 6


class InscribedBall(NamedTuple):
    """A ball inside a body.

    Attributes
    ----------
    center : ndarray of shape (n,)
        The centre.
    radius : float
        The radius.
    """

    center: Array
    radius: float


class BoundingBox(NamedTuple):
    """An axis-aligned box around a body.

    Attributes
    ----------
    lower : ndarray of shape (n,)
        The minimum of each coordinate, or −inf.
    upper : ndarray of shape (n,)
        The maximum of each coordinate, or inf.
    """

    lower: Array
    upper: Array


class ChordEndpoints(NamedTuple):
    """For each line point + t · direction, the interval of t in which it is inside a body.

    Attributes
    ----------
    lower : ndarray of shape (...)
        The minimum t, or −inf.
    upper : ndarray of shape (...)
        The maximum t, or inf.
    """

    lower: Array
    upper: Array


class Body(ValueObject, ABC):
    """A closed convex set in ℝⁿ: the base class of `Box`, `Ball`, `Polytope` and the other bodies.

    Bodies are immutable and hashable, and are equal if their classes, arguments and variable names are.
    Arrays of points and directions have the n coordinates on the last axis.

    Attributes
    ----------
    dimension : int
        The number of coordinates n. Under equality constraints, `affine_hull.dimension` is smaller.

    Notes
    -----
    A subclass sets `dimension`, passes its arguments to ``super().__init__``, and implements `constraints`,
    `diameter`, `inner_ball` and `find_support_points`. The other members default to those of a bounded,
    full-dimensional body with no closed-form volume and no exact sampler.
    """

    dimension: int
    _names: tuple[str, ...] | None = None
    """None for the default names, so that passing x1, …, xn gives an equal body."""

    @property
    def names(self) -> tuple[str, ...]:
        """The variable names, one for each coordinate: x1, …, xn by default."""
        return self._names or make_default_names(self.dimension)

    def with_names(self, names: Iterable[str]) -> Self:
        """Return the same set with other variable names.

        Parameters
        ----------
        names : iterable of str
            n distinct, non-blank names, in the order of the coordinates.

        Returns
        -------
        Body
            A body of the same class.

        Examples
        --------
        >>> from explorer import Simplex
        >>> Simplex(2).with_names(["flour", "sugar"])
        Simplex(n=2).with_names(['flour', 'sugar'])
        """
        normalized = self._normalize_names(validate_names(names, self.dimension))
        return self if normalized == self._names else self._replace_attributes(_names=normalized)

    def _normalize_names(self, names: Iterable[str] | None) -> tuple[str, ...] | None:
        validated = None if names is None else validate_names(names, self.dimension)
        return None if validated == make_default_names(self.dimension) else validated

    def _build_key(self) -> tuple[Any, ...]:
        return *super()._build_key(), self._names

    def __repr__(self) -> str:
        return super().__repr__() + (f".with_names({list(self._names)!r})" if self._names else "")

    @property
    @abstractmethod
    def constraints(self) -> Constraints:
        """The inequalities that define the body within its affine hull."""

    @property
    @abstractmethod
    def diameter(self) -> float:
        """The maximum distance between two points, or inf if the body is unbounded.

        It is an upper bound for an affine image under unequal scaling (other than of a ball), and for a
        polytope whose vertices are not enumerated.
        """

    @property
    @abstractmethod
    def inner_ball(self) -> InscribedBall:
        """The centre, of shape (n,), and the radius of the largest inscribed ball within the affine hull.

        For an unbounded body, or an affine image under unequal scaling, the ball may not be the largest.
        """

    @abstractmethod
    def find_support_points(self, directions: Array) -> Array:
        """Return, for each direction d, a point x of the body that maximises d · x.

        Parameters
        ----------
        directions : ndarray of shape (m, n)
            One direction in each row, of any length.

        Returns
        -------
        ndarray of shape (m, n)
            The maximisers. A row has infinite entries if d · x is unbounded above.
        """

    @property
    def affine_hull(self) -> AffineFrame:
        """Orthonormal coordinates on the affine hull; the identity frame if the body is full-dimensional."""
        return AffineFrame.identity(self.dimension)

    @property
    def rounding_frame(self) -> AffineFrame:
        """Coordinates on the affine hull in which the body is centred, and about 2 wide in each direction."""
        center, radius = self.inner_ball
        return AffineFrame(center, radius * np.eye(self.dimension))

    @property
    def recession_directions(self) -> Array:
        """Independent directions of the recession cone that span it, of shape (k, n); k = 0 if bounded."""
        return np.empty((0, self.dimension))

    @property
    def log_volume(self) -> float | None:
        """The log of the exact volume within the affine hull, or None if it has no closed form."""
        return None

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array | None:
        """Draw independent uniform points, if the body has an exact sampler.

        Parameters
        ----------
        draw_count : int
            The number of points.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray of shape (draw_count, n), or None
            None if there is no exact sampler. `explorer.sample` accepts any bounded body.
        """
        return None

    @property
    def is_bounded(self) -> bool:
        """Whether the body has no recession direction."""
        return len(self.recession_directions) == 0

    @property
    def is_lower_dimensional(self) -> bool:
        """Whether equality constraints give the affine hull fewer than n dimensions."""
        return self.affine_hull.dimension < self.dimension

    @cached_property
    def bounds(self) -> BoundingBox:
        """The lower and upper corners, each of shape (n,), of the smallest enclosing axis-aligned box."""
        axes = np.eye(self.dimension)
        return BoundingBox(
            np.diag(self.find_support_points(-axes)).copy(), np.diag(self.find_support_points(axes)).copy()
        )

    def contains(self, points: ArrayLike) -> Mask:
        """Test whether points are in the body, which includes its boundary.

        Parameters
        ----------
        points : array_like of shape (..., n)
            A Series or DataFrame is matched to `names` by label.

        Returns
        -------
        ndarray of bool, of shape (...)
            True for the points inside. Equality constraints have a relative tolerance of 1e-9.
        """
        rows, shape = flatten_points(align_to_names("points", points, self._names), self.dimension)
        is_member = compute_membership(self._region, rows)
        if self.is_lower_dimensional:
            projected = self.affine_hull.to_user(self.affine_hull.to_working(rows))
            point_tolerance = _AFFINE_HULL_TOLERANCE * np.abs(rows).max(axis=1)
            body_tolerance = _AFFINE_HULL_TOLERANCE * np.abs(self.rounding_frame.basis).max()
            is_member &= np.abs(projected - rows).max(axis=1) <= point_tolerance + body_tolerance
        return is_member.reshape(shape)

    def clip_to_bounds(self, points: Array) -> Array:
        """Remove rounding errors that put points of the body past a bound on a single variable.

        Only a lower-dimensional polytope has such errors. Other bodies return `points` unchanged.

        Parameters
        ----------
        points : ndarray of shape (..., n)
            Points of the body. They are modified in place.

        Returns
        -------
        ndarray of shape (..., n)
            `points`.
        """
        return points

    def compute_chords(self, points: ArrayLike, directions: ArrayLike) -> ChordEndpoints:
        """Intersect the lines point + t · direction with the body.

        Parameters
        ----------
        points : array_like of shape (..., n)
            Points in the body. A Series or DataFrame is matched to `names` by label.
        directions : array_like of shape (..., n)
            Directions parallel to the affine hull. They are broadcast against `points`.

        Returns
        -------
        ChordEndpoints
            The minimum and maximum t of each line, as two arrays of shape (...).
        """
        points = align_to_names("points", points, self._names)
        directions = align_to_names("directions", directions, self._names)
        points, directions = (array.copy() for array in np.broadcast_arrays(points, directions))
        rows, shape = flatten_points(points, self.dimension)
        lower, upper = compute_chords(self._region, rows, flatten_points(directions, self.dimension)[0])
        return ChordEndpoints(lower.reshape(shape), upper.reshape(shape))

    def transformed(self, matrix: ArrayLike, shift: ArrayLike = 0.0) -> Body:
        """Return the image of the body under x ↦ shift + matrix · x.

        Parameters
        ----------
        matrix : array_like of shape (n, n)
            An invertible matrix.
        shift : float or array_like of shape (n,), default 0
            The translation. A Series is matched to `names` by label.

        Returns
        -------
        Body
            The image, with the same `names`.
        """
        return Transformed(self, matrix, shift)

    def scaled(self, factor: float, about: ArrayLike = 0.0) -> Body:
        """Return the image of the body under x ↦ about + factor · (x − about).

        Parameters
        ----------
        factor : float
            The scale factor, above 0.
        about : float or array_like of shape (n,), default 0
            The fixed point. A Series is matched to `names` by label.

        Returns
        -------
        Body
            The image, with the same `names`. That of a `Box` or a `Ball` has the same class.
        """
        factor = validate_positive("factor", factor)
        fixed_point = validate_vector("about", align_to_names("about", about, self._names), self.dimension)
        return self._scale_and_shift(factor, (1 - factor) * fixed_point).with_names(self.names)

    def _scale_and_shift(self, factor: float, shift: Array) -> Body:
        return self.transformed(factor * np.eye(self.dimension), shift)

    @cached_property
    def _region(self) -> FeasibleRegion:
        return self.constraints.build_region(AffineFrame.identity(self.dimension))


class Transformed(Body):
    """The image of a body under x ↦ shift + matrix · x, as `Body.transformed` returns it.

    Parameters
    ----------
    body : Body
        The original body, with n coordinates. The image takes its `names`.
    matrix : array_like of shape (n, n)
        An invertible matrix.
    shift : float or array_like of shape (n,), default 0
        The translation.
    """

    def __init__(self, body: Body, matrix: ArrayLike, shift: ArrayLike = 0.0) -> None:
        self.dimension, self._names = body.dimension, body._names
        self.body = body.with_names(make_default_names(body.dimension))
        self.matrix = validate_invertible_matrix("matrix", matrix, body.dimension)
        self.shift = validate_vector("shift", align_to_names("shift", shift, self._names), body.dimension)
        self._transform = AffineFrame(self.shift, self.matrix)
        super().__init__(body=self.body, matrix=self.matrix, shift=self.shift)

    @cached_property
    def constraints(self) -> Constraints:
        inverse = np.asarray(np.linalg.inv(self.matrix))
        return self.body.constraints.pull_back(inverse, -inverse @ self.shift)

    @cached_property
    def _singular_values(self) -> Array:
        """Those of `matrix` restricted to the original body's affine hull, in descending order."""
        return np.asarray(np.linalg.svd(self.matrix @ self.body.affine_hull.basis, compute_uv=False))

    @property
    def diameter(self) -> float:
        max_scale = self._singular_values[0]
        upper_bound = self.body.diameter * float(max_scale)
        if not self.is_bounded or np.ptp(self._singular_values) <= _SIMILARITY_TOLERANCE * max_scale:
            return upper_bound
        return min(upper_bound, float(np.linalg.norm(self.bounds.upper - self.bounds.lower)))

    @property
    def inner_ball(self) -> InscribedBall:
        center, radius = self.body.inner_ball
        return InscribedBall(self._transform.to_user(center), radius * float(self._singular_values[-1]))

    def find_support_points(self, directions: Array) -> Array:
        points = self.body.find_support_points(directions @ self.matrix)
        is_unbounded = ~np.isfinite(points).all(axis=1, keepdims=True)
        images = self._transform.to_user(np.where(is_unbounded, 0.0, points))
        return np.where(is_unbounded, np.copysign(np.inf, directions), images)

    @cached_property
    def affine_hull(self) -> AffineFrame:
        if not self.body.is_lower_dimensional:
            return self.body.affine_hull
        image = self._transform.compose(self.body.affine_hull)
        return AffineFrame(image.origin, np.linalg.qr(image.basis).Q)

    @cached_property
    def rounding_frame(self) -> AffineFrame:
        return self._transform.compose(self.body.rounding_frame)

    @property
    def recession_directions(self) -> Array:
        return self.body.recession_directions @ self.matrix.T

    @property
    def log_volume(self) -> float | None:
        original = self.body.log_volume
        if original is None:
            return None
        return original + self._transform.compose(self.body.affine_hull).log_jacobian

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array | None:
        draws = self.body.sample_uniform(draw_count, rng)
        return None if draws is None else self._transform.to_user(draws)


def flatten_points(points: ArrayLike, dimension: int) -> tuple[Array, tuple[int, ...]]:
    """Return `points` as a writable C-ordered (m, dimension) array for kernels, and their leading shape."""
    array = np.require(np.atleast_1d(points), dtype=float, requirements=["C", "W"])
    if array.shape[-1] != dimension:
        raise InputError(f"Each point needs {dimension} coordinates; got {array.shape[-1]}.")
    return array.reshape(-1, dimension), array.shape[:-1]


def validate_vector(name: str, value: ArrayLike, dimension: int) -> Array:
    """Return `value` as an array of shape (dimension,), or raise InputError. A scalar is broadcast."""
    array = validate_array(name, value, ndim=1)
    if len(array) != dimension and np.ndim(value) > 0:
        raise InputError(
            f"{name} has {len(array)} coordinates, and the body has {dimension}. They must be equal."
        )
    return np.resize(array, dimension)


def validate_invertible_matrix(name: str, value: ArrayLike, dimension: int | None = None) -> Array:
    """Return `value` as an invertible matrix, of order `dimension` if that is given, or raise InputError."""
    matrix = validate_array(name, value, ndim=2)
    order = dimension or len(matrix)
    if matrix.shape != (order, order) or order == 0:
        raise InputError(f"{name} must be {order} × {order}; got {matrix.shape[0]} × {matrix.shape[1]}.")
    # Equilibration makes the rank test independent of the units of the rows and columns.
    equilibrated = matrix
    for axis in (0, 1):
        equilibrated = equilibrated / np.abs(equilibrated).max(axis=axis, keepdims=True).clip(min=MIN_DIVISOR)
    if np.linalg.matrix_rank(equilibrated) < order:
        raise InputError(f"{name} is singular. Give a matrix of rank {order}.")
    return matrix


def format_point(point: Array) -> str:
    """Return the leading coordinates of `point` to three significant digits, for an error message."""
    coordinates = ", ".join(f"{x:z.3g}" for x in point[:_MAX_FORMATTED_COORDINATES])
    return f"({coordinates}{', …' if len(point) > _MAX_FORMATTED_COORDINATES else ''})"
