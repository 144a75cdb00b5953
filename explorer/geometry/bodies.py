"""The named bodies, each with closed forms for its geometry and an exact uniform sampler."""

import math
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.numerics import MIN_DIVISOR
from explorer._util.validation import validate_array, validate_integer, validate_positive
from explorer._util.values import ValueObject
from explorer.errors import InputError
from explorer.geometry.body import Body, InscribedBall, Transformed, validate_invertible_matrix
from explorer.geometry.frames import AffineFrame
from explorer.geometry.labels import align_axis, get_labels, infer_names
from explorer.geometry.region import L1_NORM, L2_NORM, Constraints

_NO_SLABS = np.empty(0)


class Box(Body):
    """The axis-aligned box lower ≤ x ≤ upper.

    Parameters
    ----------
    lower : float or array_like of shape (n,)
        The lower bounds, which may be −inf. A scalar is broadcast against `upper`.
    upper : float or array_like of shape (n,)
        The upper bounds, which may be inf. Each must exceed its lower bound. Series are matched by label,
        and their labels become `names`.

    Attributes
    ----------
    lower, upper : ndarray of shape (n,)
        The bounds.

    Examples
    --------
    >>> Box([-1, -1], [1, 1]).contains([0.5, 2.0])
    array(False)
    """

    def __init__(self, lower: ArrayLike, upper: ArrayLike) -> None:
        lower_array = validate_array("lower", lower, ndim=1, allow_infinite=True)
        upper_array = validate_array("upper", upper, ndim=1, allow_infinite=True)
        if len(lower_array) != len(upper_array) and np.ndim(lower) > 0 and np.ndim(upper) > 0:
            raise InputError(
                f"lower has {len(lower_array)} coordinates and upper has {len(upper_array)}. "
                "They must be equal."
            )
        upper_array = align_axis("upper", upper_array, get_labels(upper), get_labels(lower))
        self.lower, self.upper = (bound.copy() for bound in np.broadcast_arrays(lower_array, upper_array))
        self.dimension = validate_dimension(len(self.lower))
        self._names = self._normalize_names(infer_names(get_labels(lower), get_labels(upper)))
        for i in np.flatnonzero(self.lower >= self.upper)[:1]:
            raise InputError(
                f"The box is empty or has zero width: in coordinate {i + 1}, lower is {self.lower[i]:g} and "
                f"upper is {self.upper[i]:g}. Make lower less than upper."
            )
        self._widths = self.upper - self.lower
        super().__init__(lower=self.lower, upper=self.upper)

    @cached_property
    def constraints(self) -> Constraints:
        has_bound = np.isfinite(self.lower) | np.isfinite(self.upper)
        rows = np.eye(self.dimension)[has_bound]
        return Constraints(rows, np.zeros(len(rows)), self.lower[has_bound], self.upper[has_bound])

    @property
    def diameter(self) -> float:
        return math.hypot(*self._widths)

    @cached_property
    def rounding_frame(self) -> AffineFrame:
        half_widths = np.where(np.isfinite(self._widths), self._widths / 2, 1.0)
        center = np.clip(0.0, self.lower + half_widths, self.upper - half_widths)
        return AffineFrame(center, np.diag(half_widths))

    @property
    def inner_ball(self) -> InscribedBall:
        return InscribedBall(self.rounding_frame.origin, float(np.diag(self.rounding_frame.basis).min()))

    def find_support_points(self, directions: Array) -> Array:
        return np.where(
            directions > 0, self.upper, np.where(directions < 0, self.lower, self.rounding_frame.origin)
        )

    @property
    def recession_directions(self) -> Array:
        return np.diag(np.where(np.isinf(self.upper), 1.0, -1.0))[np.isinf(self._widths)]

    @property
    def log_volume(self) -> float:
        return float(np.log(self._widths).sum())

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array | None:
        if not self.is_bounded:
            return None
        return self.lower + self._widths * rng.random((draw_count, self.dimension))

    def _scale_and_shift(self, factor: float, shift: Array) -> Box:
        return Box(shift + factor * self.lower, shift + factor * self.upper)


class Ball(Body):
    """The Euclidean ball |x − center| ≤ radius.

    Parameters
    ----------
    center : array_like of shape (n,)
        The centre. The labels of a Series become `names`.
    radius : float
        The radius, above 0.

    Attributes
    ----------
    center : ndarray of shape (n,)
        The centre.
    radius : float
        The radius.
    """

    def __init__(self, center: ArrayLike, radius: float) -> None:
        self.center = validate_array("center", center, ndim=1)
        self.radius = validate_positive("radius", radius)
        self.dimension = validate_dimension(len(self.center))
        self._names = self._normalize_names(infer_names(get_labels(center)))
        super().__init__(center=self.center, radius=self.radius)

    @cached_property
    def constraints(self) -> Constraints:
        rows = np.eye(self.dimension + 1, self.dimension, -1)
        return Constraints(rows, np.append(self.radius, -self.center), _NO_SLABS, _NO_SLABS, L2_NORM)

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    @property
    def inner_ball(self) -> InscribedBall:
        return InscribedBall(self.center, self.radius)

    def find_support_points(self, directions: Array) -> Array:
        return self.center + self.radius * normalize_rows(directions)

    @property
    def log_volume(self) -> float:
        return compute_log_ball_volume(self.dimension) + self.dimension * math.log(self.radius)

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array:
        return self.center + self.radius * _sample_unit_ball(draw_count, self.dimension, rng)

    def _scale_and_shift(self, factor: float, shift: Array) -> Ball:
        return Ball(shift + factor * self.center, factor * self.radius)


class Ellipsoid(Transformed):
    """The ellipsoid of all center + axes · u with |u| ≤ 1.

    Parameters
    ----------
    center : array_like of shape (n,)
        The centre.
    axes : array_like of shape (n,) or (n, n)
        The positive lengths of the semi-axes along the coordinates, or an invertible matrix whose columns
        are semi-axes. Its index is matched to that of `center` by label, and the labels become `names`.

    Attributes
    ----------
    center : ndarray of shape (n,)
        The centre.
    axes : ndarray of shape (n, n)
        The matrix, which is diagonal if lengths were given.
    """

    def __init__(self, center: ArrayLike, axes: ArrayLike) -> None:
        self.center, axes_array = validate_array("center", center, ndim=1), validate_array("axes", axes)
        limits.DIMENSION.check_value(max(len(self.center), *axes_array.shape, 0))
        center_labels, axes_labels = get_labels(center), get_labels(axes, axis=0)
        axes_array = align_axis("axes", axes_array, axes_labels, center_labels, axis=0)
        if axes_array.ndim == 1 and (axes_array <= 0).any():
            raise InputError(f"Every length in axes must be above 0; got {axes_array.min():g}.")
        matrix = np.diag(axes_array) if axes_array.ndim == 1 else axes_array
        self.axes = validate_invertible_matrix("axes", matrix, len(self.center))
        super().__init__(Ball(np.zeros(len(self.center)), 1), self.axes, self.center)
        self._names = self._normalize_names(infer_names(center_labels, axes_labels))
        # Equality and repr use this class's arguments, not those of Transformed.
        ValueObject.__init__(self, center=self.center, axes=axes_array)


class Simplex(Body):
    """The standard simplex x ≥ 0, x₁ + … + xₙ ≤ 1.

    Parameters
    ----------
    n : int
        The dimension, 1 or more.
    """

    def __init__(self, n: int) -> None:
        self.dimension = validate_dimension(n)
        super().__init__(n=self.dimension)

    @cached_property
    def constraints(self) -> Constraints:
        n = self.dimension
        rows = np.vstack([np.eye(n), -np.ones(n)])
        return Constraints(rows, np.append(np.zeros(n), 1.0), np.zeros(n + 1), np.full(n + 1, np.inf))

    @property
    def diameter(self) -> float:
        return math.sqrt(min(self.dimension, 2))

    @property
    def inner_ball(self) -> InscribedBall:
        radius = 1 / (self.dimension + math.sqrt(self.dimension))
        return InscribedBall(np.full(self.dimension, radius), radius)

    def find_support_points(self, directions: Array) -> Array:
        return np.eye(self.dimension)[directions.argmax(axis=1)] * (directions.max(axis=1, keepdims=True) > 0)

    @property
    def log_volume(self) -> float:
        return -math.lgamma(self.dimension + 1)

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array:
        return _sample_unit_simplex(draw_count, self.dimension, rng)


class CrossPolytope(Body):
    """The unit ball of the 1-norm, |x₁| + … + |xₙ| ≤ 1.

    Parameters
    ----------
    n : int
        The dimension, 1 or more. The 2ⁿ facets are never enumerated.
    """

    def __init__(self, n: int) -> None:
        self.dimension = validate_dimension(n)
        super().__init__(n=self.dimension)

    @cached_property
    def constraints(self) -> Constraints:
        n = self.dimension
        return Constraints(np.eye(n + 1, n, -1), np.append(1.0, np.zeros(n)), _NO_SLABS, _NO_SLABS, L1_NORM)

    @property
    def diameter(self) -> float:
        return 2.0

    @property
    def inner_ball(self) -> InscribedBall:
        return InscribedBall(np.zeros(self.dimension), 1 / math.sqrt(self.dimension))

    def find_support_points(self, directions: Array) -> Array:
        return np.eye(self.dimension)[np.abs(directions).argmax(axis=1)] * np.sign(directions)

    @property
    def log_volume(self) -> float:
        return self.dimension * math.log(2) - math.lgamma(self.dimension + 1)

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array:
        magnitudes = _sample_unit_simplex(draw_count, self.dimension, rng)
        return np.copysign(magnitudes, rng.random((draw_count, self.dimension)) - 0.5)


class Cone(Body):
    """The circular cone of Theorem 4: 0 ≤ x₁ ≤ end and |(x₂, …, xₙ)| ≤ 1 − x₁.

    Parameters
    ----------
    n : int
        The dimension, 1 or more.
    end : float, default 1
        The value of x₁ at which the cone is truncated, in (0, 1]. The apex is at x₁ = 1.

    Attributes
    ----------
    end : float
        The maximum of x₁.
    """

    def __init__(self, n: int, end: float = 1.0) -> None:
        self.dimension, self.end = validate_dimension(n), validate_positive("end", end)
        if self.end > 1:
            raise InputError(f"The cone's apex is at 1, so end must be at most 1; got {self.end:g}.")
        self._volume_fraction = 1 - (1 - self.end) ** self.dimension
        super().__init__(n=self.dimension, end=self.end)

    @cached_property
    def constraints(self) -> Constraints:
        if self.dimension == 1:
            return Box(0, self.end).constraints
        axes = np.eye(self.dimension)
        rows = np.vstack([axes[0], -axes[0], axes[1:]])
        return Constraints(rows, np.eye(len(rows))[1], np.zeros(1), np.array([self.end]), L2_NORM)

    @property
    def diameter(self) -> float:
        return 2.0 if self.dimension > 1 else self.end

    @property
    def inner_ball(self) -> InscribedBall:
        radius = self.end / 2 if self.dimension == 1 else min(self.end / 2, math.sqrt(2) - 1)
        return InscribedBall(radius * np.eye(self.dimension)[0], radius)

    @property
    def rounding_frame(self) -> AffineFrame:
        # In high dimensions nearly all of the volume lies within O(1/n) of the base.
        height = min(self.end / 2, 1 / (self.dimension + 1))
        widths = np.append(height, np.full(self.dimension - 1, 1 / math.sqrt(self.dimension)))
        return AffineFrame(height * np.eye(self.dimension)[0], np.diag(widths))

    def find_support_points(self, directions: Array) -> Array:
        transverse = directions[:, 1:]
        height = self.end * (directions[:, :1] > np.linalg.norm(transverse, axis=1, keepdims=True))
        return np.hstack([height, (1 - height) * normalize_rows(transverse)])

    @property
    def log_volume(self) -> float:
        return compute_log_ball_volume(self.dimension - 1) + math.log(self._volume_fraction / self.dimension)

    def sample_uniform(self, draw_count: int, rng: np.random.Generator) -> Array:
        radii = (1 - self._volume_fraction * rng.random((draw_count, 1))) ** (1 / self.dimension)
        return np.hstack([1 - radii, radii * _sample_unit_ball(draw_count, self.dimension - 1, rng)])


def compute_log_ball_volume(dimension: int) -> float:
    """Return the log of the unit ball's volume."""
    return dimension / 2 * math.log(math.pi) - math.lgamma(dimension / 2 + 1)


def normalize_rows(vectors: Array) -> Array:
    """Return `vectors` with each row scaled to length 1. A zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    return np.asarray(vectors / lengths.clip(min=MIN_DIVISOR)[:, None])


def validate_dimension(n: int) -> int:
    """Return `n` as an int. Raise InputError unless it is an integer from 1 to `limits.DIMENSION`."""
    dimension = validate_integer("The dimension", n, min_value=1)
    limits.DIMENSION.check_value(dimension)
    return dimension


def _sample_unit_ball(draw_count: int, dimension: int, rng: np.random.Generator) -> Array:
    # The first n coordinates of a uniform point on the unit sphere in ℝⁿ⁺² are uniform in the unit ball.
    return normalize_rows(rng.standard_normal((draw_count, dimension + 2)))[:, :dimension]


def _sample_unit_simplex(draw_count: int, dimension: int, rng: np.random.Generator) -> Array:
    # Normalised exponentials are Dirichlet(1, …, 1).
    spacings = rng.standard_exponential((draw_count, dimension + 1))
    return np.asarray(spacings[:, 1:] / spacings.sum(axis=1, keepdims=True))
