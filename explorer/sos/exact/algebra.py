"""Polynomials and matrices with rational entries.

A ring has p coordinates x, then p directions v. A *form* is a polynomial tested for nonnegativity:
either vᵀ∇²g(x)v, or a polynomial in x alone.
"""

from collections.abc import Iterable, Mapping, Sequence
from operator import add
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

from explorer._util.arrays import Indices

Poly = fmpq_mpoly
Ring = fmpq_mpoly_ctx
Exponents = tuple[int, ...]
"""The exponents of a monomial, over all 2p variables."""

DIGITS_PER_BIT = 0.30103
"""log₁₀ 2."""


def get_ring(dimension: int) -> Ring:
    """Return the ring in x1, …, xp, v1, …, vp."""
    return Ring.get([f"{letter}{k + 1}" for letter in "xv" for k in range(dimension)], "deglex")


def get_dimension(poly: Poly) -> int:
    """Return p, the number of coordinates."""
    return poly.context().nvars() // 2


def get_terms(poly: Poly) -> dict[Exponents, fmpq]:
    """Return the coefficients by monomial, the highest first."""
    return {tuple(map(int, power)): coefficient for power, coefficient in poly.terms()}


def get_support(poly: Poly) -> Indices:
    """Return the exponents, with one row for each term."""
    return np.array(list(get_terms(poly)), dtype=np.int64).reshape(len(poly), 2 * get_dimension(poly))


def build_polynomial(ring: Ring, coefficients: Mapping[Exponents, Any]) -> Poly:
    """Return the polynomial with these coefficients."""
    return ring.from_dict({power: value for power, value in coefficients.items() if value})


def multiply_monomials(first: Exponents, second: Exponents) -> Exponents:
    """Return the product of two monomials."""
    return tuple(map(add, first, second, strict=True))


def select_degrees(poly: Poly, min_degree: int, max_degree: int) -> Poly:
    """Return the terms whose degree in x is from `min_degree` to `max_degree`."""
    p = get_dimension(poly)
    return build_polynomial(
        poly.context(), {e: c for e, c in get_terms(poly).items() if min_degree <= sum(e[:p]) <= max_degree}
    )


def list_degrees(poly: Poly) -> list[int]:
    """Return the degrees in x that occur, the lowest first."""
    return np.unique(get_support(poly)[:, : get_dimension(poly)].sum(axis=1)).tolist()


def combine_linearly(ring: Ring, weights: Iterable[Any], polys: Iterable[Poly]) -> Poly:
    """Return Σ weight·poly."""
    return sum((w * poly for w, poly in zip(weights, polys, strict=True) if w), ring.constant(0))


def differentiate_along_direction(poly: Poly) -> Poly:
    """Return v·∇poly. Applied twice, it gives the Hessian form."""
    p, ring = get_dimension(poly), poly.context()
    return sum((ring.gen(p + i) * poly.derivative(i) for i in range(p)), ring.constant(0))


def build_form_matrix(form: Poly) -> list[list[Poly]]:
    """Return the symmetric M(x) with form = vᵀM(x)v, or [[form]] if it has no v."""
    p = get_dimension(form)
    if not any(power > 0 for power in form.degrees()[p:]):
        return [[form]]
    return [[form.derivative(p + i).derivative(p + j) / 2 for j in range(p)] for i in range(p)]


class CoefficientMatrix(NamedTuple):
    """The `monomials` of some polynomials, the highest first, and a row of `coefficients` for each."""

    monomials: list[Exponents]
    coefficients: fmpq_mat


def build_coefficient_matrix(polys: Sequence[Poly]) -> CoefficientMatrix:
    """Tabulate the coefficients of `polys` on the union of their monomials."""
    rows = [get_terms(poly) for poly in polys]
    powers = sorted({power for row in rows for power in row}, key=lambda e: (sum(e), e), reverse=True)
    entries = [row.get(e, 0) for row in rows for e in powers]
    return CoefficientMatrix(powers, fmpq_mat(len(rows), len(powers), entries))


def find_pivot_columns(matrix: Any) -> list[int]:
    """Return the pivot columns of the reduced row echelon form, which span the column space."""
    reduced, rank = matrix.rref()
    pivot_columns, column = [], 0
    for row in range(rank):
        while reduced[row, column] == 0:
            column += 1
        pivot_columns.append(column)
    return pivot_columns


def extract_submatrix(matrix: Any, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    """Return the entries in these rows and columns."""
    return fmpq_mat(len(rows), len(columns), [matrix[i, j] for i in rows for j in columns])


def to_rational(number: Any) -> fmpq:
    """Return the exact value of an int, float, Decimal or Fraction."""
    return fmpq(*number.as_integer_ratio())


def round_to_integer(number: fmpq) -> fmpq:
    """Return the nearest integer, rounding ties up."""
    return fmpq((number + fmpq(1, 2)).floor())


def estimate_log2(number: fmpq) -> int:
    """Return log₂|number|, to within 1."""
    return int(number.p.bit_length() - number.q.bit_length())
