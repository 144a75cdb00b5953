"""An affine change of variables that aligns a polynomial with the axes.

It preserves every verdict. Directions of zero curvature become absent monomials, which are handled exactly,
and it removes offsets and scales that would make the floating-point problem ill-conditioned.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from explorer.sos.exact.algebra import (
    Exponents,
    Poly,
    build_coefficient_matrix,
    combine_linearly,
    extract_submatrix,
    find_pivot_columns,
    get_dimension,
    get_terms,
    list_degrees,
    round_to_integer,
    select_degrees,
)
from explorer.sos.exact.basis import compute_balancing_exponents
from explorer.sos.exact.proofs import FormCounterexample, SumOfSquares

_MAX_IGNORED_SCALE_EXPONENT, _MAX_IGNORED_SHIFT = 3, 3
"""Smaller rescalings and inexact shifts hardly improve conditioning, and lengthen the certificate."""


@dataclass(frozen=True, eq=False)
class RationalAffineMap:
    """x = origin + axes·u, and so v = axes·w for directions."""

    axes: fmpq_mat
    origin: fmpq_mat

    @property
    def is_identity(self) -> bool:
        """Whether u equals x."""
        return self.axes == _build_diagonal([1] * self.axes.nrows()) and not any(self.origin.entries())

    def substitute(self, poly: Poly) -> Poly:
        """Return a polynomial in x and v as one in u and w."""
        if self.is_identity:
            return poly
        ring, p, rows = poly.context(), get_dimension(poly), self.axes.tolist()
        points = [
            combine_linearly(ring, row, ring.gens()[:p]) + self.origin[i, 0] for i, row in enumerate(rows)
        ]
        return poly.compose(*points, *(combine_linearly(ring, row, ring.gens()[p:]) for row in rows))

    def invert(self) -> RationalAffineMap:
        """Return the inverse map."""
        axes = self.axes.inv()
        return RationalAffineMap(axes, -axes * self.origin)

    def map_squares_back(self, proof: SumOfSquares) -> SumOfSquares:
        """Return a sum of squares in u and w as one in x and v."""
        if self.is_identity:
            return proof
        inverse = self.invert()
        return SumOfSquares.from_basis(
            proof.ring, [inverse.substitute(poly) for poly in proof.basis], proof.gram
        )

    def map_counterexample_back(self, counterexample: FormCounterexample) -> FormCounterexample:
        """Return a point and direction in u and w as one in x and v."""
        point, direction = (
            self.axes * _build_column(vector) for vector in (counterexample.point, counterexample.direction)
        )
        return FormCounterexample(tuple((self.origin + point).entries()), tuple(direction.entries()))


def find_aligned_coordinates(poly: Poly) -> RationalAffineMap:
    """Return centred, balanced coordinates in which the highest-degree terms use the fewest variables."""
    p = get_dimension(poly)
    nonlinear_degrees = [degree for degree in reversed(list_degrees(poly)) if degree >= 2]
    rows: list[list[fmpq]] = []
    new_rows_by_degree = {}
    for degree in nonlinear_degrees:
        previous_count = len(rows)
        rows = _select_independent_rows(rows + _find_linear_forms(select_degrees(poly, degree, degree)))
        new_rows_by_degree[degree] = range(previous_count, len(rows))
    rows = _select_independent_rows(rows + _build_diagonal([1] * p).tolist())
    if all(sum(map(bool, row)) == 1 for row in rows):
        # The map is only a permutation, so keep the original order.
        indices = [next(i for i in range(p) if row[i]) for row in rows]
        rows.sort(reverse=True)
    else:
        indices = list(range(p))
    axes, origin = fmpq_mat(rows).inv(), fmpq_mat(p, 1)
    for degree, new_rows in new_rows_by_degree.items():
        if new_rows:
            current = RationalAffineMap(axes, origin).substitute(poly)
            origin += axes * _compute_centering_shift(current, degree, [indices[k] for k in new_rows])
    exponents = compute_balancing_exponents(RationalAffineMap(axes, origin).substitute(poly))[:p].tolist()
    return RationalAffineMap(
        axes
        * _build_diagonal([fmpq(2) ** (k if abs(k) > _MAX_IGNORED_SCALE_EXPONENT else 0) for k in exponents]),
        origin,
    )


def _find_linear_forms(homogeneous: Poly) -> list[list[fmpq]]:
    """Return a basis of the linear functions that a homogeneous polynomial depends on."""
    p = get_dimension(homogeneous)
    gradients: dict[Exponents, list[fmpq]] = defaultdict(lambda: [fmpq(0)] * p)
    for i in range(p):
        for power, coefficient in get_terms(homogeneous.derivative(i)).items():
            gradients[power][i] = coefficient
    reduced, rank = fmpq_mat(list(gradients.values())).rref()
    return reduced.tolist()[:rank]


def _compute_centering_shift(poly: Poly, degree: int, variables: list[int]) -> fmpq_mat:
    """Return the shift of `variables` that cancels the terms of `degree` − 1.

    If none does, return the least-squares shift rounded to integers.
    """
    leading = select_degrees(poly, degree, degree)
    table = build_coefficient_matrix(
        [*map(leading.derivative, variables), select_degrees(poly, degree - 1, degree - 1)]
    ).coefficients
    products, target_column = table * table.transpose(), len(variables)
    columns = find_pivot_columns(products)
    independent = [k for k in columns if k != target_column]
    least_squares = extract_submatrix(products, independent, independent).solve(
        -extract_submatrix(products, independent, [target_column])
    )
    shift = fmpq_mat(get_dimension(poly), 1)
    for k, value in zip(independent, least_squares.entries(), strict=True):
        if target_column not in columns:
            shift[variables[k], 0] = value
        elif abs(value) > _MAX_IGNORED_SHIFT:
            shift[variables[k], 0] = round_to_integer(value)
    return shift


def _select_independent_rows(rows: list[list[fmpq]]) -> list[list[fmpq]]:
    return [rows[k] for k in find_pivot_columns(fmpq_mat(rows).transpose())]


def _build_column(entries: Sequence[fmpq]) -> fmpq_mat:
    return fmpq_mat(len(entries), 1, list(entries))


def _build_diagonal(entries: Sequence[fmpq | int]) -> fmpq_mat:
    return fmpq_mat(
        [[entry if i == j else 0 for j in range(len(entries))] for i, entry in enumerate(entries)]
    )
