"""The three kinds of evidence about a form, each with its exact check. Verdicts depend only on these."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpz, fmpz_mat

from explorer.sos.exact.algebra import (
    Exponents,
    Poly,
    Ring,
    build_coefficient_matrix,
    build_polynomial,
    extract_submatrix,
    find_pivot_columns,
    get_terms,
    multiply_monomials,
)
from explorer.sos.exact.basis import find_gram_basis


class WeightedSquare(NamedTuple):
    """weight·poly², with a positive weight."""

    weight: fmpq
    poly: Poly


class RankOneFactor(NamedTuple):
    """weight·row·rowᵀ, with a positive weight."""

    weight: fmpq
    row: list[fmpz]


@dataclass(frozen=True, eq=False)
class SumOfSquares:
    """The polynomial mᵀ·gram·m, which is nonnegative if `gram` is positive semidefinite.

    Attributes
    ----------
    ring : flint.fmpq_mpoly_ctx
        The polynomial ring.
    monomials : sequence of tuple of int
        The exponents of each entry of m.
    gram : flint.fmpq_mat
        The symmetric Gram matrix, with one row for each monomial.
    """

    ring: Ring
    monomials: Sequence[Exponents]
    gram: fmpq_mat

    @classmethod
    def from_basis(cls, ring: Ring, basis: Sequence[Poly], gram: fmpq_mat) -> SumOfSquares:
        """Return bᵀ·gram·b for the polynomials b in `basis`, expressed on the monomials with nonzero rows."""
        powers, table = build_coefficient_matrix(basis)
        expanded = table.transpose() * gram * table
        used = [i for i in range(len(powers)) if any(expanded[i, j] for j in range(len(powers)))]
        return cls(ring, [powers[i] for i in used], extract_submatrix(expanded, used, used))

    @property
    def basis(self) -> list[Poly]:
        """The monomials, as polynomials."""
        return [build_polynomial(self.ring, {power: 1}) for power in self.monomials]

    def __add__(self, other: SumOfSquares) -> SumOfSquares:
        own_rows, other_rows = self.gram.tolist(), other.gram.tolist()
        rows = [row + [0] * len(other_rows) for row in own_rows] + [
            [0] * len(own_rows) + row for row in other_rows
        ]
        return SumOfSquares.from_basis(self.ring, self.basis + other.basis, fmpq_mat(rows))

    def expand(self) -> Poly:
        """Return mᵀ·gram·m as a polynomial."""
        total: dict[Exponents, fmpq] = defaultdict(fmpq)
        for first, row in zip(self.monomials, self.gram.tolist(), strict=True):
            for second, entry in zip(self.monomials, row, strict=True):
                total[multiply_monomials(first, second)] += entry
        return build_polynomial(self.ring, total)

    def is_proof_of(self, form: Poly) -> bool:
        """Whether `gram` is positive semidefinite and the expansion equals `form`."""
        return self.expand() == form and self._factors is not None

    @property
    def rank(self) -> int:
        """The number of squares."""
        return len(self._factors or ())

    def list_squares(self, max_count: int | None = None) -> list[WeightedSquare]:
        """Return the weighted squares that sum to the expansion, or the first `max_count` of them."""
        squares = []
        for weight, row in (self._factors or [])[:max_count]:
            poly = build_polynomial(self.ring, dict(zip(self.monomials, row, strict=True)))
            leading_coefficient = poly.leading_coefficient()
            squares.append(WeightedSquare(weight * leading_coefficient**2, poly / leading_coefficient))
        return squares

    @cached_property
    def _factors(self) -> list[RankOneFactor] | None:
        return factor_semidefinite(self.gram)


@dataclass(frozen=True, eq=False)
class DualWitness:
    """A linear functional L that is negative on a form, and nonnegative on every square in its basis.

    If q has coefficients c on the `monomials`, L(q²) = cᵀ·matrix·c, so `matrix` must be positive
    semidefinite.

    Attributes
    ----------
    monomials : sequence of tuple of int
        The exponents of the basis.
    moments : dict
        The value of L on each monomial, by exponents. L is zero on all others.
    """

    monomials: Sequence[Exponents]
    moments: dict[Exponents, fmpq]

    @property
    def matrix(self) -> fmpq_mat:
        """L(m·mᵀ)."""
        return fmpq_mat(
            [[self.moments.get(multiply_monomials(a, b), 0) for b in self.monomials] for a in self.monomials]
        )

    def evaluate(self, form: Poly) -> fmpq:
        """Return L(form)."""
        return sum((c * self.moments.get(power, 0) for power, c in get_terms(form).items()), fmpq(0))

    def is_refutation_of(self, form: Poly) -> bool:
        """Whether L proves that `form` is not a sum of squares."""
        return (
            self.evaluate(form) < 0
            and set(find_gram_basis(form)) <= set(self.monomials)
            and factor_semidefinite(self.matrix) is not None
        )


@dataclass(frozen=True)
class FormCounterexample:
    """A point and direction at which a form is negative.

    Attributes
    ----------
    point : tuple of flint.fmpq
        The coordinates x.
    direction : tuple of flint.fmpq
        The direction v. It is ignored if the form does not depend on v.
    """

    point: tuple[fmpq, ...]
    direction: tuple[fmpq, ...]

    def evaluate(self, form: Poly) -> fmpq:
        """Return the value of `form` at the point and direction."""
        return form(*self.point, *self.direction)


def factor_semidefinite(matrix: fmpq_mat) -> list[RankOneFactor] | None:
    """Return rank-one factors that sum to `matrix`, or None if it is not positive semidefinite."""
    if matrix != matrix.transpose():
        return None
    pivot_columns = find_pivot_columns(matrix)
    if not pivot_columns:
        return []
    # Fraction-free elimination leaves the leading principal minors on the diagonal (Bareiss).
    order = pivot_columns + sorted(set(range(matrix.nrows())) - set(pivot_columns))
    integer_matrix, denominator = extract_submatrix(matrix, pivot_columns, order).numer_denom()
    permutation, _, _, upper = fmpz_mat(integer_matrix).fflu()
    minors = [fmpz(1), *(upper[k, k] for k in range(len(pivot_columns)))]
    if not permutation.is_one() or min(minors) <= 0:
        return None
    columns = sorted(range(len(order)), key=order.__getitem__)
    return [
        RankOneFactor(fmpq(1, minors[k] * minors[k + 1] * denominator), [upper[k, j] for j in columns])
        for k in range(len(pivot_columns))
    ]
