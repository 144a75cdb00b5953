"""Project a polynomial, given as text, onto the sos-convex cone."""

import math
from dataclasses import dataclass

import numpy as np

from explorer import limits
from explorer.errors import InputError
from explorer.sos.cone import get_sos_convex_cone
from explorer.sos.polynomial import ExactPolynomial, read_polynomial
from explorer.sos.projection import move_to_interior, project

_MIN_SCALE, _MAX_SCALE = 1e-250, 1e250
"""Coefficient magnitudes that leave a safe margin from underflow and overflow."""
_TIGHT_TOLERANCE, _LOOSE_TOLERANCE = 1e-8, 1e-5
_MAX_TIGHT_GRAM_SIZE = 30
"""With more Gram rows SCS is too slow to reach the tight tolerance; empirical."""
_ERROR_PER_TOLERANCE, _UNCONVERGED_ERROR = 10, 1e-3
"""Allowances for SCS's error in the scaled distance, with and without convergence; empirical."""


@dataclass(frozen=True, eq=False)
class NearestPolynomial:
    """A polynomial and its projection onto the sos-convex cone.

    Attributes
    ----------
    before : ExactPolynomial
        The input.
    after : ExactPolynomial
        The projection, moved just inside the cone so that its Gram matrix proves it sos-convex.
    degree : int
        The even degree of the cone.
    distance : float
        The Euclidean distance between the two coefficient vectors.
    error : float
        An estimate of how far `distance` exceeds the minimum.
    """

    before: ExactPolynomial
    after: ExactPolynomial
    degree: int
    distance: float
    error: float


def nearest_sos_convex(polynomial: str) -> NearestPolynomial:
    """Find the sos-convex polynomial whose coefficients are nearest in the Euclidean norm: program (4.2).

    Parameters
    ----------
    polynomial : str
        The polynomial, written as for `certify`. An odd degree is raised to the next even one.

    Returns
    -------
    NearestPolynomial
        The polynomial `before` and `after` projection, and the `distance` between them.

    Raises
    ------
    InputError
        If the text is not a polynomial, exceeds a size limit, or the solver fails.

    Examples
    --------
    >>> round(nearest_sos_convex("x^4 + x^3").distance, 4)
    0.3024
    """
    before = read_polynomial(polynomial)
    dimension, degree = len(before.names), max(before.degree + before.degree % 2, 2)
    limits.GRAM_SIZE.check_value(dimension * math.comb(dimension + degree // 2 - 1, dimension))
    cone, coefficients = get_sos_convex_cone(dimension, degree), before.coefficients(degree)
    # Affine terms are unconstrained, so they are kept, and excluded from the solver's scale.
    nonlinear = np.where(np.arange(cone.coefficient_count) > dimension, coefficients, 0.0)
    scale = float(np.abs(nonlinear).max())
    if np.abs(coefficients).max() > _MAX_SCALE or (before.degree > 1 and scale < _MIN_SCALE):
        raise InputError("These coefficients are too large or too small to project. Rescale the polynomial.")
    if scale == 0:
        return NearestPolynomial(before, before, degree, 0.0, 0.0)
    tolerance = _TIGHT_TOLERANCE if cone.gram_size <= _MAX_TIGHT_GRAM_SIZE else _LOOSE_TOLERANCE
    projection = project(cone, nonlinear / scale, tolerance=tolerance)
    interior = move_to_interior(cone, projection.coefficients, projection.gram)
    interior[: dimension + 1] = 0
    distance = float(np.linalg.norm(interior - nonlinear / scale))
    solver_error = _ERROR_PER_TOLERANCE * tolerance if projection.has_converged else _UNCONVERGED_ERROR
    error = abs(distance - projection.distance) + solver_error
    after = before.with_coefficients(coefficients - nonlinear + scale * interior, degree)
    return NearestPolynomial(before, after, degree, scale * distance, scale * error)
