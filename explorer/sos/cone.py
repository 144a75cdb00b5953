"""The cone of sos-convex polynomials, as a linear map from Gram matrices to Hessians.

A polynomial g is sos-convex when yᵀ∇²g(x)y = mᵀQm for some Q ⪰ 0, where m lists the products yᵢ·x^α with
|α| < degree/2 (Hu and Cytrynbaum, Proposition 2.4). Matching the two sides gives one equation for each
term yᵢyⱼ·x^γ. Coefficients are in the order of `build_monomial_basis`, the constant first.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.numerics import compute_multinomial_coefficient
from explorer.expressions.monomials import build_monomial_basis


class MatrixPencil(NamedTuple):
    """The symmetric matrix Σ value·u[unknown]·(E + Eᵀ) in the unknowns u, where E = e_row·e_columnᵀ."""

    unknown: Indices
    row: Indices
    column: Indices
    value: Array


class GramRepresentation(NamedTuple):
    """A polynomial's coefficients, and a Gram matrix of its Hessian form."""

    coefficients: Array
    gram: Array


@dataclass(frozen=True, eq=False)
class SosConvexCone:
    """The linear equations between a Gram matrix and a polynomial. Construct with `get_sos_convex_cone`.

    Row r of the Gram matrix corresponds to y[direction[r]]·x^exponents[r]. Equation e states that the entries
    with `equation_index == e` sum to `factor[e]` times coefficient `coefficient_index[e]`.
    """

    dimension: int
    degree: int
    direction: Indices
    exponents: Indices
    equation_index: Indices
    coefficient_index: Indices
    factor: Array

    @property
    def gram_size(self) -> int:
        """The number of rows of a Gram matrix."""
        return len(self.direction)

    @property
    def coefficient_count(self) -> int:
        """The number of coefficients of a polynomial, with the constant."""
        return math.comb(self.dimension + self.degree, self.degree)

    def compute_hessian_coefficients(self, coefficients: Array) -> Array:
        """Return the coefficients of yᵀ∇²g(x)y, one for each equation."""
        return self.factor * coefficients[self.coefficient_index]

    def expand_gram(self, gram: Array) -> Array:
        """Return the coefficients of mᵀQm, one for each equation."""
        return np.bincount(self.equation_index.ravel(), gram.ravel()).astype(float, copy=False)

    # Solving each equation for one of its entries leaves free unknowns: the polynomial's coefficients
    # after the constant, then the other entries. Any values of those satisfy every equation.

    @cached_property
    def _entry_partition(self) -> tuple[Indices, Indices]:
        """The upper triangle's (row, column) pairs: each equation's dependent entry, and the free ones."""
        upper = np.column_stack(np.triu_indices(self.gram_size))
        upper = upper[np.argsort(upper[:, 1] - upper[:, 0], kind="stable")]
        _, dependent = np.unique(self.equation_index[*upper.T], return_index=True)
        return upper[dependent], np.delete(upper, dependent, axis=0)

    @cached_property
    def pencil(self) -> MatrixPencil:
        """The Gram matrix as a function of the free unknowns, sorted by unknown."""
        dependent, free = self._entry_partition
        free_unknowns = self.coefficient_count - 1 + np.arange(len(free))
        weight = np.where(free[:, 0] == free[:, 1], 0.5, 1.0)
        unknown = np.concatenate([self.coefficient_index - 1, free_unknowns, free_unknowns])
        row, column = np.vstack([dependent, free, dependent[self.equation_index[*free.T]]]).T
        value = np.concatenate([self.factor / 2, weight, -weight])
        order = np.argsort(unknown, kind="stable")
        return MatrixPencil(unknown[order], row[order], column[order], value[order])

    def pack_unknowns(self, coefficients: Array, gram: Array) -> Array:
        """Return the free unknowns of a polynomial and one of its Gram matrices."""
        return np.concatenate([coefficients[1:], gram[*self._entry_partition[1].T]])

    def build_gram(self, unknowns: Array) -> Array:
        """Return the Gram matrix at the free `unknowns`."""
        unknown, row, column, value = self.pencil
        half = np.bincount(row * self.gram_size + column, value * unknowns[unknown], self.gram_size**2)
        square = half.reshape(self.gram_size, self.gram_size).astype(float, copy=False)
        return square + square.T

    def apply_adjoint(self, matrix: Array) -> Array:
        """Return the gradient of ⟨matrix, build_gram(unknowns)⟩ with respect to the unknowns."""
        unknown, row, column, value = self.pencil
        return np.bincount(unknown, value * (matrix + matrix.T)[row, column]).astype(float, copy=False)

    def build_radial_polynomial(self, weights: Array) -> GramRepresentation:
        """Return the coefficients and a Gram matrix of Σₖ weights[k − 1]·|x|^2k, for k up to degree/2.

        With positive weights the matrix is positive definite, so the polynomial is inside the cone.
        """
        coefficients, grams = self._radial_powers
        return GramRepresentation(weights @ coefficients, np.tensordot(weights, grams, 1))

    @cached_property
    def _radial_powers(self) -> tuple[Array, Array]:
        # The Hessian form of |x|^2k is 2k·|x|^(2k−2)·|y|² + 4k(k − 1)·|x|^(2k−4)·(x·y)².
        powers = build_monomial_basis(self.dimension, self.degree).exponents
        coefficients = np.zeros((self.degree // 2, self.coefficient_count))
        for index, power in enumerate(powers):
            if index and not (power % 2).any():
                coefficients[power.sum() // 2 - 1, index] = compute_multinomial_coefficient(
                    power.sum() // 2, power // 2
                )
        grams = np.zeros((self.degree // 2, self.gram_size, self.gram_size))
        lowered = self.exponents - np.eye(self.dimension, dtype=np.int64)[self.direction]
        for row, power in enumerate(self.exponents):
            k = power.sum() + 1
            grams[k - 1, row, row] = 2 * k * compute_multinomial_coefficient(k - 1, power)
            if lowered[row].min() >= 0:
                coupled_columns = (lowered == lowered[row]).all(axis=1)
                grams[k - 1, row, coupled_columns] += (
                    4 * k * (k - 1) * compute_multinomial_coefficient(k - 2, lowered[row])
                )
        return coefficients, grams


@cache
def get_sos_convex_cone(dimension: int, degree: int) -> SosConvexCone:
    """Return the cached cone of sos-convex polynomials of a given size.

    Parameters
    ----------
    dimension : int
        The number of variables.
    degree : int
        The maximum total degree: even, and at least 2.

    Returns
    -------
    SosConvexCone
        The cone, for `explorer.sos.projection.project`.

    Examples
    --------
    >>> get_sos_convex_cone(2, 4).gram_size
    6
    """
    half_exponents = build_monomial_basis(dimension, degree // 2 - 1).exponents
    direction = np.tile(np.arange(dimension), len(half_exponents))
    exponents = np.repeat(half_exponents, dimension, axis=0)
    rows, columns = np.indices((len(direction),) * 2).reshape(2, -1)
    pair = np.sort([direction[rows], direction[columns]], axis=0)
    terms, equation = np.unique(
        np.column_stack([*pair, exponents[rows] + exponents[columns]]), axis=0, return_inverse=True
    )
    first, second, identity = terms[:, 0], terms[:, 1], np.eye(dimension, dtype=np.int64)
    powers = terms[:, 2:] + identity[first] + identity[second]
    index_by_power = {
        tuple(power): k for k, power in enumerate(build_monomial_basis(dimension, degree).exponents)
    }
    term_indices = np.arange(len(terms))
    first_exponent, second_exponent = powers[term_indices, first], powers[term_indices, second]
    return SosConvexCone(
        dimension=dimension,
        degree=degree,
        direction=direction,
        exponents=exponents,
        equation_index=equation.reshape(len(direction), -1),
        coefficient_index=np.array([index_by_power[tuple(power)] for power in powers]),
        factor=np.where(
            first == second, first_exponent * (first_exponent - 1.0), 2.0 * first_exponent * second_exponent
        ),
    )
