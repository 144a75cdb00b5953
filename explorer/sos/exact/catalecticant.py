"""Certificates for sums of even powers of affine functions, read from the expanded coefficients.

If g = Σ c·(a·x + b)^d, its coefficients divided by the multinomials are the moments Σ c·a^γ·b^(d − |γ|).
Their Hankel matrix, Sylvester's catalecticant, is then a positive semidefinite Gram matrix of g. Such sums
are often on the boundary of the cone, where a numerical solver is least accurate.
"""

import math

from flint import fmpq, fmpq_mat

from explorer._util.numerics import compute_multinomial_coefficient
from explorer.expressions.monomials import build_monomial_basis
from explorer.sos.exact.algebra import (
    Exponents,
    Poly,
    build_polynomial,
    differentiate_along_direction,
    find_pivot_columns,
    get_dimension,
    get_terms,
    multiply_monomials,
)
from explorer.sos.exact.proofs import SumOfSquares

_MAX_MOMENT_COUNT = 4_000
"""Bounds the time of `extract_leading_powers`, which needs one exact product for each moment."""
_EXTRA_MOMENT_BITS = 64
"""The allowance on a reconstructed moment's bit length, beyond twice the input's; empirical."""


def build_catalecticant(poly: Poly, *, use_hessian: bool) -> SumOfSquares:
    """Return an unverified sum of squares for `poly`, of even degree, or for its Hessian form."""
    ring, degree = poly.context(), max(int(poly.total_degree()), 0)
    moments, half_degree = _compute_moments(poly, degree), degree // 2
    rows = [tuple(e // 2 for e in power) for power in moments if not any(e % 2 for e in power)]
    gram = _build_hankel(moments, rows, rows)
    basis = [build_polynomial(ring, {row: compute_multinomial_coefficient(half_degree, row)}) for row in rows]
    if use_hessian and half_degree:
        # The Hessian form of ℓ^d is d(d − 1)/(d/2)² times the square of v·∇ℓ^(d/2).
        basis = [differentiate_along_direction(element) for element in basis]
        gram = gram * fmpq(degree * (degree - 1), half_degree**2)
    return SumOfSquares.from_basis(ring, basis, gram)


def extract_leading_powers(poly: Poly) -> Poly:
    """Return the highest-degree powers in a sum of powers of mixed degrees, if they are independent.

    Lower powers do not affect the moments of degrees d and d − 1, which determine the others: the lower rows
    add no rank to the Hankel matrix. For any other polynomial the result is arbitrary; callers verify it.
    """
    p, degree = get_dimension(poly), int(poly.total_degree())
    if degree < 4 or math.comb(p + degree - 2, p) > _MAX_MOMENT_COUNT:
        return poly
    moments, half_degree = _compute_moments(poly, degree), degree // 2
    leading_basis = [
        tuple(e // 2 for e in m) for m in moments if sum(m) == degree and not any(e % 2 for e in m)
    ]
    leading_basis = [
        leading_basis[k] for k in find_pivot_columns(_build_hankel(moments, leading_basis, leading_basis))
    ]
    inverse = _build_hankel(moments, leading_basis, leading_basis).inv()
    max_bits = 2 * max(moment.height_bits() for moment in moments.values()) + _EXTRA_MOMENT_BITS
    for exponents in build_monomial_basis(p, degree - 2).exponents[::-1].tolist():
        power, first, remaining_degree = (*exponents, *[0] * p), [], half_degree - 1
        for exponent in power:
            first.append(min(exponent, remaining_degree))
            remaining_degree -= first[-1]
        second = tuple(a - b for a, b in zip(power, first, strict=True))
        left = _build_hankel(moments, [tuple(first)], leading_basis)
        right = _build_hankel(moments, leading_basis, [second])
        moments[power] = (left * inverse * right)[0, 0]
        if moments[power].height_bits() > max_bits:
            return poly  # the moments of a true sum of powers are no longer than its coefficients
    return build_polynomial(
        poly.context(),
        {power: m * compute_multinomial_coefficient(degree, power) for power, m in moments.items()},
    )


def _compute_moments(poly: Poly, degree: int) -> dict[Exponents, fmpq]:
    return {power: c / compute_multinomial_coefficient(degree, power) for power, c in get_terms(poly).items()}


def _build_hankel(
    moments: dict[Exponents, fmpq], rows: list[Exponents], columns: list[Exponents]
) -> fmpq_mat:
    return fmpq_mat(
        len(rows), len(columns), [moments.get(multiply_monomials(a, b), 0) for a in rows for b in columns]
    )
