"""Evaluate an exact polynomial and its form in floats, on a plane or a line, for plotting."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_poly
from numpy.polynomial.polynomial import polygrid2d, polyval

from explorer._util.arrays import Array
from explorer.sos.exact.algebra import Poly, build_form_matrix, estimate_log2, get_dimension, get_terms
from explorer.sos.exact.curve_search import restrict_to_curve
from explorer.sos.exact.precision import to_number_array
from explorer.sos.exact.proofs import FormCounterexample

_GRID_POINTS_PER_AXIS, _PROFILE_POINT_COUNT = 101, 201
"""Both are odd, so that the grids contain their centres."""
_MAX_MAGNITUDE = 1e150
"""Larger values would overflow when squared."""
_MAX_BINARY_EXPONENT = 900
"""A safe margin below the limit of floats, 1023."""
_EIGENVALUE_TOLERANCE = 1e-12
"""Relative eigenvalues below this are rounding error, and must not be drawn as negative."""
_MAX_PROFILE_RATIO = 8
"""The profile is cropped at this multiple of the negative value, to keep that value visible."""


class LineProfile(NamedTuple):
    """The `values` of a form at x + t·v, for each of the `steps` t."""

    steps: Array
    values: Array


@dataclass(frozen=True, eq=False)
class PolynomialSection:
    """A polynomial on the line or plane through `point`, along the coordinates in `variable_indices`.

    `min_eigenvalues` refers to the form's matrix: the Hessian, or the polynomial itself. Arrays are indexed
    by the first coordinate and then the second, and have one column if there is only one variable.
    """

    variable_indices: tuple[int, ...]
    point: Array
    axis: Array
    values: Array
    min_eigenvalues: Array


def compute_section(
    poly: Poly, form: Poly, counterexample: FormCounterexample | None = None
) -> PolynomialSection | None:
    """Return the section through `counterexample` or the origin, or None if it would overflow."""
    p = get_dimension(poly)
    point = counterexample.point if counterexample else (fmpq(0),) * p
    ranked = sorted(range(p), key=lambda i: -abs(counterexample.direction[i])) if counterexample else range(p)
    variable_indices, float_point = tuple(sorted(ranked[:2])), to_number_array(point, high_precision=False)
    if np.abs(float_point).max() > _MAX_MAGNITUDE:
        return None
    axis = np.linspace(-1.5, 1.5, _GRID_POINTS_PER_AXIS) * max(
        1.0, *np.abs(float_point[list(variable_indices)])
    )
    fixed = {i: point[i] for i in range(p) if i not in variable_indices}

    def evaluate_on_grid(polynomial: Poly) -> Array:
        term_map = get_terms(polynomial.subs(fixed))  # type: ignore[arg-type]
        table = np.zeros((max(int(polynomial.total_degree()), 0) + 1,) * 2)
        for power, value in zip(
            term_map, to_number_array(term_map.values(), high_precision=False), strict=True
        ):
            table[power[variable_indices[0]], power[variable_indices[1]] if p > 1 else 0] = value
        return polygrid2d(axis, axis if p > 1 else axis[:1], table).astype(float)

    with np.errstate(all="ignore"):
        values = evaluate_on_grid(poly)
        matrices = np.array([[evaluate_on_grid(entry) for entry in row] for row in build_form_matrix(form)])
    if not (np.abs(values).max() < _MAX_MAGNITUDE and np.abs(matrices).max() < _MAX_MAGNITUDE):
        return None
    eigenvalues = np.linalg.eigvalsh(matrices.transpose(2, 3, 0, 1))
    min_eigenvalues = np.where(
        np.abs(eigenvalues[..., 0]) > _EIGENVALUE_TOLERANCE * np.abs(eigenvalues).max(),
        eigenvalues[..., 0],
        0,
    )
    return PolynomialSection(variable_indices, float_point, axis, values, min_eigenvalues)


def compute_line_profile(form: Poly, counterexample: FormCounterexample) -> LineProfile | None:
    """Evaluate `form` across the negative interval around `counterexample`, or return None on overflow."""
    path = [fmpq_poly([x, v]) for x, v in zip(counterexample.point, counterexample.direction, strict=True)]
    constant, *higher_terms = restrict_to_curve(
        form, path + [fmpq_poly([v]) for v in counterexample.direction]
    ).coeffs()
    half_width = fmpq(2) ** min(
        (estimate_log2(constant / c) // k + 2 for k, c in enumerate(higher_terms, 1) if c), default=0
    )
    if max(abs(estimate_log2(half_width)), abs(estimate_log2(constant))) > _MAX_BINARY_EXPONENT:
        return None
    offsets = np.linspace(-1, 1, _PROFILE_POINT_COUNT)
    values = polyval(
        offsets,
        to_number_array(
            (c * half_width**k for k, c in enumerate([constant, *higher_terms])), high_precision=False
        ),
    )
    is_visible = np.abs(values) <= _MAX_PROFILE_RATIO * abs(values[_PROFILE_POINT_COUNT // 2])
    return LineProfile(float(half_width) * offsets[is_visible], values[is_visible])
