"""The basis of all monomials up to a total degree, and its evaluation."""

from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.compilation import jit_inline, jit_kernel


class MonomialBasis(NamedTuple):
    """1, x1, …, xp, x1², x1·x2, … in graded order, so the basis of a lower degree is a prefix.

    `exponents` has shape (monomial_count, variable_count). Monomial k is monomial `parent_indices[k]` times
    variable `variable_indices[k]`, so each costs one multiplication.
    """

    exponents: Indices
    parent_indices: Indices
    variable_indices: Indices


@cache
def build_monomial_basis(variable_count: int, degree: int) -> MonomialBasis:
    """Return all C(variable_count + degree, degree) monomials, the constant first."""
    factors = [f for d in range(degree + 1) for f in combinations_with_replacement(range(variable_count), d)]
    index_by_factors = {f: k for k, f in enumerate(factors)}
    return MonomialBasis(
        exponents=np.array([[f.count(v) for v in range(variable_count)] for f in factors], dtype=np.int64),
        parent_indices=np.array([index_by_factors[f[:-1]] for f in factors], dtype=np.int64),
        variable_indices=np.array([f[-1] if f else 0 for f in factors], dtype=np.int64),
    )


@jit_inline
def fill_monomials(parent_indices: Indices, variable_indices: Indices, point: Array, values: Array) -> None:
    """Write each monomial's value at `point` into `values`."""
    values[0] = 1.0
    for k in range(1, len(parent_indices)):
        values[k] = values[parent_indices[k]] * point[variable_indices[k]]


@jit_kernel
def evaluate_monomials(basis: MonomialBasis, points: Array) -> Array:
    """Return the Vandermonde matrix of `points`, of shape (point_count, monomial_count)."""
    values = np.empty((len(points), len(basis.parent_indices)))
    for i in range(len(points)):
        fill_monomials(basis.parent_indices, basis.variable_indices, points[i], values[i])
    return values
