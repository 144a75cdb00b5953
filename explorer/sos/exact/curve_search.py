"""Exact searches for a negative value of a form, at a point or along a polynomial curve.

Along a curve, the signature of the form's matrix changes only at the roots of one minor. Testing a point
between consecutive roots finds a negative interval of any length.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq, fmpq_poly, fmpz_poly

from explorer.sos.exact.algebra import (
    DIGITS_PER_BIT,
    Poly,
    build_form_matrix,
    build_polynomial,
    estimate_log2,
    get_dimension,
    get_terms,
    round_to_integer,
)
from explorer.sos.exact.proofs import FormCounterexample

Curve = Sequence[Sequence[Any]]
"""For each coordinate, its coefficients as a polynomial in t, the constant first."""

_MAX_BISECTIONS = 1_500
"""Bounds the time of root isolation on one curve; empirical."""
_INITIAL_EDGE_COUNT = 12
"""Log-spaced interval endpoints between the root bounds, on each side of 0; empirical."""
_FIRST_AXIS_INDEX = 3
"""The coordinate axes follow one curve of each of the three kinds."""
_ROUNDING_DIGITS = (*range(16), 20, 30, 50, 80)
"""Significant digits to try for a counterexample: each within double precision, then a few beyond."""


class SignTester:
    """Tests the sign of one form in exact arithmetic."""

    def __init__(self, form: Poly) -> None:
        self.form, self.matrix, self.dimension = form, build_form_matrix(form), get_dimension(form)
        self._zero_direction = (fmpq(0),) * self.dimension

    def check_point(self, point: Sequence[fmpq]) -> FormCounterexample | None:
        """Return a negative direction at `point`, if there is one."""
        direction = _find_negative_direction(
            [[entry(*point, *self._zero_direction) for entry in row] for row in self.matrix]
        )
        if direction is None:
            return None
        return FormCounterexample(tuple(point), (*direction, *self._zero_direction[len(direction) :]))

    def search_curve(self, curve: Curve) -> FormCounterexample | None:
        """Return a counterexample on the curve, if there is one."""
        path = [fmpq_poly(list(coordinate)) for coordinate in curve]
        matrix = [[restrict_to_curve(entry, path) for entry in row] for row in self.matrix]
        for t in _generate_points_between_roots(_compute_largest_minor(matrix)):
            if _find_negative_direction([[entry(t) for entry in row] for row in matrix]):
                return self.check_point([coordinate(t) for coordinate in path])
        return None

    def simplify_counterexample(self, counterexample: FormCounterexample) -> FormCounterexample:
        """Round `counterexample` to the fewest digits at which the form is still negative."""
        counterexample = next(filter(None, map(self.check_point, _generate_roundings(counterexample.point))))
        largest = max(map(abs, counterexample.direction))
        directions = _generate_roundings([entry / largest for entry in counterexample.direction])
        return next(
            c
            for v in directions
            if (c := FormCounterexample(counterexample.point, v)).evaluate(self.form) < 0
        )


def restrict_to_curve(poly: Poly, path: Sequence[fmpq_poly]) -> fmpq_poly:
    """Return poly(path(t)). Variables beyond the end of `path` are zero."""
    ring = poly.context()
    zeros = (0,) * (ring.nvars() - 1)
    images = [
        build_polynomial(ring, {(k, *zeros): c for k, c in enumerate(coordinate.coeffs())})
        for coordinate in path
    ]
    term_map = get_terms(poly.compose(*images, *[ring.constant(0)] * (ring.nvars() - len(path))))
    return fmpq_poly([term_map.get((k, *zeros), 0) for k in range(1 + max(map(sum, term_map), default=0))])


def generate_test_curves(dimension: int, curve_count: int) -> Iterator[Curve]:
    """Yield, in rotation, lines through the origin, lines in general position, and curves xᵢ = cᵢ·t^kᵢ.

    The coordinate axes start at `_FIRST_AXIS_INDEX`.
    """
    rng = np.random.default_rng(0)
    for index in range(curve_count):
        offsets, slopes = rng.integers(1, 3 + 2 * index, (2, dimension)) * rng.choice([-1, 1], (2, dimension))
        if 0 <= index - _FIRST_AXIS_INDEX < dimension:
            yield [[0, int(i == index - _FIRST_AXIS_INDEX)] for i in range(dimension)]
        elif index % 3 == 2:
            exponents = rng.integers(-1, 4, dimension).tolist()
            yield [[0] * k + [c] if k >= 0 else [] for k, c in zip(exponents, slopes.tolist(), strict=True)]
        else:
            yield [
                [fmpq(a, 4) * (index % 3), b] for a, b in zip(offsets.tolist(), slopes.tolist(), strict=True)
            ]


def _find_negative_direction(matrix: list[list[fmpq]]) -> list[fmpq] | None:
    """Return v with vᵀ·matrix·v < 0, by symmetric elimination, or None if the matrix is semidefinite."""
    schur = np.array(matrix, dtype=object)
    vectors = np.eye(len(schur), dtype=np.int64).astype(object) * fmpq(1)
    while len(schur):
        min_index = int(schur.diagonal().argmin())
        if schur[min_index, min_index] < 0:
            return list(vectors[min_index])
        if schur[0, 0] > 0:
            ratios = schur[0] / schur[0, 0]
            schur, vectors = schur - np.outer(ratios, schur[0]), vectors - np.outer(ratios, vectors[0])
        elif any(schur[0]):
            k = next(k for k, entry in enumerate(schur[0]) if entry)
            return list(
                vectors[k] - vectors[0] * (schur[k, k] / schur[0, k] + (1 if schur[0, k] > 0 else -1))
            )
        schur, vectors = schur[1:, 1:], vectors[1:]
    return None


def _compute_largest_minor(matrix: list[list[fmpq_poly]]) -> fmpq_poly:
    """Return a largest principal minor that is not identically zero (Bareiss)."""
    minor = fmpq_poly([1])
    while matrix:
        (pivot, *pivot_row), *rows = matrix
        matrix = [row[1:] for row in rows]
        if pivot != 0:
            matrix = [
                [(pivot * entry - a * b) // minor for entry, b in zip(row, pivot_row, strict=True)]
                for row, a in zip(matrix, pivot_row, strict=True)
            ]
            minor = pivot
    return minor


def _generate_points_between_roots(poly: fmpq_poly) -> Iterator[fmpq]:
    """Yield a point in each interval between real roots, by Descartes' rule of signs and bisection."""
    yield from map(fmpq, (0, 1, -1))
    squarefree = (poly // poly.gcd(poly.derivative())).numer()
    bit_lengths = [(k, c.bit_length()) for k, c in enumerate(squarefree.coeffs()) if c]
    if len(bit_lengths) < 2:
        return
    # Fujiwara's bound on the roots, and on their reciprocals.
    high = 3 + max(
        (bit_length - bit_lengths[-1][1]) // (bit_lengths[-1][0] - k) for k, bit_length in bit_lengths[:-1]
    )
    low = -3 - max(
        (bit_length - bit_lengths[0][1]) // (k - bit_lengths[0][0]) for k, bit_length in bit_lengths[1:]
    )
    edges = [fmpq(2) ** int(k) for k in np.unique(np.linspace(low, high, _INITIAL_EDGE_COUNT).round())]
    intervals = [(sign * a, sign * b) for a, b in pairwise(edges) for sign in (1, -1)]
    for _ in range(_MAX_BISECTIONS):
        if not intervals:
            return
        inner, outer = intervals.pop(0)
        rescaled = fmpq_poly(squarefree)(fmpq_poly([inner, outer - inner])).numer()
        signs = [c > 0 for c in fmpz_poly(rescaled.coeffs()[::-1])(fmpz_poly([1, 1])).coeffs() if c]
        max_root_count = sum(a != b for a, b in pairwise(signs)) + (rescaled(0) == 0) + (rescaled(1) == 0)
        if max_root_count > 1:
            octaves = estimate_log2(outer / inner)
            middle = inner * fmpq(2) ** (octaves // 2) if octaves > 2 else (inner + outer) / 2
            intervals += [(inner, middle), (middle, outer)]
        elif max_root_count:
            yield from (inner, outer)


def _generate_roundings(numbers: Sequence[fmpq]) -> Iterator[tuple[fmpq, ...]]:
    """Yield `numbers` rounded to increasing precision, and finally unrounded."""
    largest = max(map(abs, numbers))
    leading_exponent = int(DIGITS_PER_BIT * estimate_log2(largest)) if largest else 0
    for decimal_places in (0, *(digits - leading_exponent for digits in _ROUNDING_DIGITS)):
        scale = fmpq(10) ** decimal_places
        yield tuple(round_to_integer(number * scale) / scale for number in numbers)
    yield tuple(numbers)
