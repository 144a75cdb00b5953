"""Verify that a floating-point Gram matrix proves a polynomial sos-convex."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.values import Immutable
from explorer.sos.cone import SosConvexCone


@dataclass(frozen=True, eq=False)
class GramCertificate(Immutable):
    """A Gram matrix, with the two quantities that decide whether it proves sos-convexity.

    Both refer to the matrix scaled to a unit diagonal. A perturbation whose norm is below `least_eigenvalue`
    leaves that matrix positive definite.

    Attributes
    ----------
    gram : ndarray of shape (gram_size, gram_size)
        The symmetric Gram matrix of the polynomial's Hessian form.
    least_eigenvalue : float
        The minimum eigenvalue of the scaled matrix.
    residual : float
        An upper bound on the norm of a perturbation that makes the matrix match the Hessian form exactly,
        including the rounding error of the check.
    """

    gram: Array
    least_eigenvalue: float
    residual: float

    @property
    def holds(self) -> bool:
        """Whether the polynomial is proved sos-convex."""
        return self.least_eigenvalue > self.residual


def check_gram(cone: SosConvexCone, coefficients: Array, gram: Array) -> GramCertificate:
    """Measure whether `gram` certifies the polynomial, independently of the solver that produced them.

    >>> from explorer.sos.cone import get_sos_convex_cone
    >>> cone = get_sos_convex_cone(2, 4)
    >>> check_gram(cone, *cone.build_radial_polynomial(np.ones(2))).holds
    True
    """
    with np.errstate(all="ignore"):
        gram = (gram + gram.T) / 2
        root_diagonal = np.sqrt(np.diag(gram))
        scale = np.outer(root_diagonal, root_diagonal)
        normalized = gram / scale
        expected = cone.compute_hessian_coefficients(coefficients)
        rounding = np.finfo(float).eps * cone.gram_size
        mismatch = np.abs(expected - cone.expand_gram(gram)) + rounding * cone.expand_gram(np.abs(gram))
        # The minimum correction in the scaled Frobenius norm spreads each mismatch over its entries.
        correction_norm = np.sqrt(np.sum(mismatch**2 / cone.expand_gram(scale**2)))
    if not (np.isfinite(normalized).all() and np.isfinite(correction_norm)):
        return GramCertificate(gram, least_eigenvalue=0.0, residual=np.inf)
    eigenvalues = np.linalg.eigvalsh(normalized)
    return GramCertificate(gram, float(eigenvalues[0]), float(correction_norm + rounding * eigenvalues[-1]))
