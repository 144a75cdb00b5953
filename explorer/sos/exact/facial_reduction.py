"""Find an exact Gram matrix on the boundary of the cone, where every Gram matrix is singular.

Rounding such a matrix makes it indefinite. So the numerical matrix's range is reconstructed as a rational
subspace, and the matrix is rounded and corrected in that subspace, where it is positive definite.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat, nmod_mat

from explorer.sos.exact.algebra import (
    Poly,
    build_coefficient_matrix,
    combine_linearly,
    extract_submatrix,
    find_pivot_columns,
    to_rational,
)
from explorer.sos.exact.precision import NumberArray, factor_cholesky, solve_cholesky
from explorer.sos.exact.proofs import SumOfSquares

_PRIME = 2**61 - 1
"""A Mersenne prime that fits a machine word."""
_MAX_RANK = 48
"""Bounds the time of the exact correction, which has rank²/2 unknowns."""
_COARSE_BITS, _GUARD_BITS = 6, 8
"""Rounding first tries the coarse precision, for short numbers, then the range's accuracy plus guard bits."""
_RANK_CANDIDATE_COUNT, _MAX_PIVOT_RATIO = 4, 1e-2
"""Candidate ranks are at the smallest ratios of consecutive pivots, if below the maximum; empirical."""
_ERROR_EXPONENTS = np.array([0.9, 0.7, 0.5, 0.4, 0.25])
"""The range's error is between the pivot ratio and its square root, or larger near a high-order zero."""
_DENOMINATOR_FACTOR = 0.3
"""Denominators up to 1/√error approximate any number, so only this fraction of that is accepted."""


class _RationalRange(NamedTuple):
    """Independent `rows`, a basis `span` of the range that is the identity on them, and its `error`."""

    rows: list[int]
    span: list[list[fmpq]]
    error: float


def find_proof_on_face(form: Poly, basis: Sequence[Poly], matrix: NumberArray) -> SumOfSquares | None:
    """Return a proof near `matrix`, a nearly singular and nearly exact Gram matrix of `form` on `basis`."""
    ring = form.context()
    for rows, span, error in _generate_rational_ranges(matrix):
        reduced = [combine_linearly(ring, row, basis) for row in span]
        for bits in (_COARSE_BITS, _GUARD_BITS - int(math.log2(error))):
            gram = _correct_gram(form, reduced, round_to_dyadic(matrix[np.ix_(rows, rows)], bits))
            if gram is None:
                break
            if (proof := SumOfSquares.from_basis(ring, reduced, gram)).is_proof_of(form):
                return proof
    return None


def round_to_dyadic(numbers: NumberArray, bits: int) -> NumberArray:
    """Return the nearest multiples of 2^−bits, as rationals."""
    denominator = 2 ** max(bits, 0)
    return np.frompyfunc(lambda number: fmpq(round(number * denominator), denominator), 1, 1)(numbers)


def _generate_rational_ranges(matrix: NumberArray) -> Iterator[_RationalRange]:
    """Yield candidates for the range of `matrix`, from its pivoted Cholesky factorisation."""
    order: list[int] = []
    pivot_values, schur = [], matrix
    while len(order) < len(matrix) and schur.diagonal().max() > 0:
        k = int(schur.diagonal().argmax())
        order.append(k)
        pivot_values.append(float(schur[k, k]))
        schur = schur - np.outer(schur[k], schur[k] / schur[k, k])
        schur[k, k] = 0
    pivot_ratios = np.array(pivot_values[1:]) / pivot_values[:-1]
    for last in np.argsort(pivot_ratios)[:_RANK_CANDIDATE_COUNT].tolist():
        rows = sorted(order[: last + 1])
        factor = factor_cholesky(matrix[np.ix_(rows, rows)])
        if not 0 < pivot_ratios[last] < _MAX_PIVOT_RATIO or len(rows) > _MAX_RANK or factor is None:
            continue
        span, tried = solve_cholesky(factor, matrix[rows]), []
        for error in (pivot_ratios[last] ** _ERROR_EXPONENTS).tolist():
            candidate = _reconstruct_rationals(span, error)
            if candidate is not None and candidate not in tried:
                tried.append(candidate)
                yield _RationalRange(rows, candidate, error)


def _reconstruct_rationals(span: NumberArray, error: float) -> list[list[fmpq]] | None:
    """Return fractions with small denominators within `error` of `span`, or None if an entry has none."""
    max_denominator, rational_rows = int(_DENOMINATOR_FACTOR / math.sqrt(error)) + 1, []
    for row in span:
        fractions = [Fraction(entry).limit_denominator(max_denominator) for entry in row]
        if any(
            abs(candidate - Fraction(entry)) > error for candidate, entry in zip(fractions, row, strict=True)
        ):
            return None
        rational_rows.append([to_rational(candidate) for candidate in fractions])
    return rational_rows


def _correct_gram(form: Poly, basis: Sequence[Poly], gram: NumberArray) -> fmpq_mat | None:
    """Adjust a minimal set of entries so that bᵀ·gram·b equals `form`. Return None if that is infeasible."""
    pairs = sorted(combinations_with_replacement(range(len(basis)), 2), key=lambda pair: pair[1] - pair[0])
    products = [basis[i] * basis[j] * (1 if i == j else 2) for i, j in pairs]
    residual = form - combine_linearly(form.context(), (gram[pair] for pair in pairs), products)
    table = build_coefficient_matrix([*products, residual]).coefficients.transpose()
    # Elimination modulo a prime finds a square subsystem at a fraction of the cost.
    modular = nmod_mat(table.numer_denom()[0], _PRIME)
    columns, rows = find_pivot_columns(modular), find_pivot_columns(modular.transpose())
    if len(pairs) in columns:
        return None
    changes = extract_submatrix(table, rows, columns).solve(extract_submatrix(table, rows, [len(pairs)]))
    for column, change in zip(columns, changes.entries(), strict=True):
        i, j = pairs[column]
        gram[i, j] = gram[j, i] = gram[i, j] + change
    return fmpq_mat(np.where(np.tri(len(gram), dtype=bool), gram.T, gram).tolist())
