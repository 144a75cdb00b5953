"""The parametric density families. None is normalised: the named ones have the value 1 at their mode."""

import math
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.validation import validate_array, validate_finite, validate_positive
from explorer._util.values import ValueObject
from explorer.densities.density import CanonicalForm, Density
from explorer.densities.potential import NORM_POTENTIAL, QUADRATIC_POTENTIAL, TAPE_POTENTIAL, ZERO_POTENTIAL
from explorer.errors import InputError
from explorer.expressions.tape import build_polynomial_tape
from explorer.geometry.body import validate_invertible_matrix, validate_vector
from explorer.geometry.labels import Labels, align_axis, get_labels, infer_names, validate_names

_CHOLESKY_TOLERANCE = 1e-8  # Relative residual of L·Lᵀ; about the matrix root of machine precision.


class Uniform(Density):
    """The constant density f = 1, which is s-concave for every s. It needs a bounded body."""

    def __init__(self) -> None:
        super().__init__()

    def build_form(self, dimension: int) -> CanonicalForm:
        return CanonicalForm(ZERO_POTENTIAL, 0.0, np.empty((0, dimension)), np.zeros(dimension))

    def get_concavity(self, dimension: int) -> float:
        return math.inf


class SConcave(Density):
    """The radial density f = (1 − s·|x|)₊^(1/s), which is exactly s-concave.

    Parameters
    ----------
    s : float
        The concavity, at most 1. For s > 0 the support is the ball of radius 1/s; s = 0 gives exp(−|x|);
        for s < 0 the tails decay like |x|^(1/s).

    Examples
    --------
    >>> SConcave(-0.5).log_density([[3.0, 4.0]]).round(3)
    array([-2.506])
    """

    def __init__(self, s: float) -> None:
        self.s = validate_finite("s", s)
        if self.s > 1:
            raise InputError(f"s must be at most 1, where the density is concave; got {self.s:g}.")
        super().__init__(s=self.s)

    def build_form(self, dimension: int) -> CanonicalForm:
        return CanonicalForm(NORM_POTENTIAL, self.s, np.eye(dimension), np.zeros(dimension))

    def get_concavity(self, dimension: int) -> float:
        return self.s


class Gaussian(Density):
    """The Gaussian density f = exp(−½ (x − mean)ᵀ covariance⁻¹ (x − mean)), which is log-concave.

    Parameters
    ----------
    mean : float or array_like of shape (n,), optional
        The mean. The default is the origin.
    covariance : float or array_like of shape (n,) or (n, n), optional
        A symmetric positive definite matrix, its diagonal, or one variance for every coordinate. The default
        is the identity.
    names : iterable of str, optional
        The variables' names, by default the labels of pandas arguments. They are matched to a body's.
    """

    def __init__(
        self,
        mean: ArrayLike | None = None,
        covariance: ArrayLike | None = None,
        *,
        names: Iterable[str] | None = None,
    ) -> None:
        label_order = get_labels(mean) or get_labels(covariance)
        self.mean = _validate_optional_array("mean", mean)
        self.covariance = _validate_optional_array("covariance", covariance)
        for axis in range(0 if self.covariance is None else self.covariance.ndim):
            self.covariance = _reorder_axis(
                "covariance", self.covariance, get_labels(covariance, axis), label_order, axis
            )
        self.names = _resolve_names(
            names, infer_names(get_labels(mean), get_labels(covariance)), self.mean, self.covariance
        )
        self._whitening = None if self.covariance is None else _compute_whitening_matrix(self.covariance)
        super().__init__(mean=self.mean, covariance=self.covariance, names=self.names)

    def bind_names(self, names: Sequence[str]) -> Density:
        if self.names is None or set(self.names).isdisjoint(names):
            return self
        mean, covariance = _reorder_axis("mean", self.mean, self.names, names), self.covariance
        for axis in range(0 if covariance is None else covariance.ndim):
            covariance = _reorder_axis("covariance", covariance, self.names, names, axis)
        return Gaussian(mean, covariance)

    def build_form(self, dimension: int) -> CanonicalForm:
        matrix = _resolve_matrix("covariance", self._whitening, dimension)
        return CanonicalForm(QUADRATIC_POTENTIAL, 0.0, matrix, _resolve_center("mean", self.mean, dimension))

    def get_concavity(self, dimension: int) -> float:
        return 0.0


class StudentT(Density):
    """The Student-t density f = (1 + |A(x − m)|²/df)^(−(df + n)/2), which is exactly −1/(df + n)-concave.

    Parameters
    ----------
    df : float
        The degrees of freedom, above 0.
    A : float or array_like of shape (n,) or (n, n), optional
        An invertible matrix, its diagonal, or a multiple of the identity. The default is the identity.
    m : float or array_like of shape (n,), optional
        The location of the mode. The default is the origin.
    names : iterable of str, optional
        The variables' names, by default the labels of pandas arguments. They are matched to a body's.
    """

    def __init__(
        self,
        df: float,
        A: ArrayLike | None = None,
        m: ArrayLike | None = None,
        *,
        names: Iterable[str] | None = None,
    ) -> None:
        self.df = validate_positive("df", df)
        self.A, self.m = _validate_optional_array("A", A), _validate_optional_array("m", m)
        self.A = _reorder_axis("A", self.A, get_labels(A), get_labels(m))
        self.names = _resolve_names(names, infer_names(get_labels(m), get_labels(A)), self.m, self.A)
        if self.A is not None:
            validate_invertible_matrix("A", _expand_diagonal(self.A))
        super().__init__(df=self.df, A=self.A, m=self.m, names=self.names)

    def bind_names(self, names: Sequence[str]) -> Density:
        if self.names is None or set(self.names).isdisjoint(names):
            return self
        A, m = _reorder_axis("A", self.A, self.names, names), _reorder_axis("m", self.m, self.names, names)
        return Cauchy(A, m) if isinstance(self, Cauchy) else StudentT(self.df, A, m)

    def build_form(self, dimension: int) -> CanonicalForm:
        power = self.df + dimension
        matrix = math.sqrt(power / self.df) * _resolve_matrix("A", self.A, dimension)
        return CanonicalForm(QUADRATIC_POTENTIAL, -2 / power, matrix, _resolve_center("m", self.m, dimension))

    def get_concavity(self, dimension: int) -> float:
        return -1 / (self.df + dimension)


class Cauchy(StudentT):
    """The Cauchy density f = (1 + |A(x − m)|²)^(−(n + 1)/2), which is exactly −1/(n + 1)-concave.

    It is `StudentT` with df = 1, and the generalised Cauchy density of *Sampling s-Concave Functions*, §1.2.

    Parameters
    ----------
    A : float or array_like of shape (n,) or (n, n), optional
        An invertible matrix, its diagonal, or a multiple of the identity. The default is the identity.
    m : float or array_like of shape (n,), optional
        The location of the mode. The default is the origin.
    names : iterable of str, optional
        The variables' names, by default the labels of pandas arguments. They are matched to a body's.
    """

    def __init__(
        self, A: ArrayLike | None = None, m: ArrayLike | None = None, *, names: Iterable[str] | None = None
    ) -> None:
        super().__init__(1, A, m, names=names)
        ValueObject.__init__(self, A=self.A, m=self.m, names=self.names)


class PolynomialDensity(Density):
    """The density f = (1 − s·g)₊^(1/s) of a convex polynomial g.

    Convexity is assumed and not checked. A fitted polynomial has a certificate of it.

    Parameters
    ----------
    coefficients : array_like of shape (monomial_count,)
        The coefficients of g on `build_monomial_basis(variables, degree)`, the constant first.
    variables : int
        The number of variables.
    degree : int
        The degree of g, at least 1.
    s : float, default 0
        The concavity.
    """

    def __init__(self, coefficients: ArrayLike, variables: int, degree: int, s: float = 0.0) -> None:
        self.coefficients = validate_array("coefficients", coefficients, ndim=1)
        self.variables, self.degree, self.s = variables, degree, validate_finite("s", s)
        if degree < 1 or len(self.coefficients) != math.comb(variables + degree, degree):
            raise InputError(
                f"{len(self.coefficients)} coefficients do not make a polynomial of degree {degree} "
                f"in {variables} variables. Give one for each monomial, the constant first."
            )
        super().__init__(coefficients=self.coefficients, variables=variables, degree=degree, s=self.s)

    def build_form(self, dimension: int) -> CanonicalForm:
        if dimension != self.variables:
            raise InputError(f"The density has {self.variables} variables, and the body has {dimension}.")
        tape = build_polynomial_tape(self.coefficients, self.variables, self.degree)
        return CanonicalForm(TAPE_POTENTIAL, self.s, np.eye(dimension), np.zeros(dimension), tape)

    def get_concavity(self, dimension: int) -> float:
        return self.s


def _validate_optional_array(name: str, value: ArrayLike | None) -> Array | None:
    if value is None:
        return None
    array = validate_array(name, value)
    limits.DIMENSION.check_value(max(array.shape, default=1))
    return array


def _reorder_axis(
    name: str, array: Array | None, labels: Labels | None, expected: Sequence[Hashable] | None, axis: int = -1
) -> Array | None:
    """Like `align_axis`, for a parameter that may be None or a scalar."""
    return array if array is None or array.ndim == 0 else align_axis(name, array, labels, expected, axis)


def _resolve_names(
    names: Iterable[str] | None, inferred: tuple[str, ...] | None, *parameters: Array | None
) -> tuple[str, ...] | None:
    """Return `names`, or else `inferred`. Return None if no parameter depends on the coordinates' order."""
    lengths = [len(parameter) for parameter in parameters if parameter is not None and parameter.ndim]
    if names is None or not lengths:
        return inferred
    validated = validate_names(names, lengths[0])
    if inferred not in (None, validated):
        raise InputError(f"names {validated} differ from the pandas labels {inferred}. Omit one of them.")
    return validated


def _expand_diagonal(matrix: Array) -> Array:
    """Expand a scalar or a vector to a diagonal matrix. Return a matrix unchanged."""
    return np.diag(matrix.ravel()) if matrix.ndim < 2 else matrix


def _compute_whitening_matrix(covariance: Array) -> Array:
    """Return the inverse Cholesky factor of `covariance`; a scalar if `covariance` is one."""
    matrix = validate_invertible_matrix("covariance", _expand_diagonal(covariance))
    try:
        factor = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        factor = np.zeros_like(matrix)
    scales = np.sqrt(np.abs(np.diag(matrix)))
    if (np.abs(factor @ factor.T - matrix) > _CHOLESKY_TOLERANCE * np.outer(scales, scales)).any():
        raise InputError("covariance must be symmetric and positive definite.")
    whitening = np.tril(np.linalg.inv(factor))
    return whitening if covariance.ndim else whitening.reshape(())


def _resolve_matrix(name: str, value: Array | None, dimension: int) -> Array:
    """Expand the parameter `name` to shape (dimension, dimension). None is the identity."""
    if value is None or value.ndim == 0:
        return np.eye(dimension) * (1.0 if value is None else value)
    if len(value) != dimension:
        raise InputError(
            f"{name} is for {len(value)} dimensions, and the body has {dimension}. Make them agree."
        )
    return _expand_diagonal(value)


def _resolve_center(name: str, value: Array | None, dimension: int) -> Array:
    """Expand the parameter `name` to shape (dimension,). None is the origin."""
    return validate_vector(name, 0.0 if value is None else value, dimension)
