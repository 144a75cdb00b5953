"""Evaluation of polynomials and of weighted sums of monomials at many points, separated by degree.

Along a ray x = r·u, a monomial of degree k is rᵏ times its value at u. So the same two kernels serve the
data's rows and a quadrature's rays. Points have shape (p, N), so that the inner loops vectorise.
"""

from functools import cache

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.compilation import jit_kernel, jit_subroutine
from explorer.expressions.monomials import MonomialBasis, build_monomial_basis

_BLOCK_SIZE = 64
"""Points per block: enough to vectorise, and few enough that their monomials stay in the CPU cache."""


def evaluate_homogeneous_parts(coefficients: Array, degree: int, points: Array) -> Array:
    """Return the (degree + 1, N) array whose row k is the sum of the polynomial's terms of degree k."""
    basis, degrees = build_monomial_basis(len(points), degree), _compute_degrees(len(points), degree)
    return _evaluate_parts(basis, degrees, np.array(coefficients), np.ascontiguousarray(points))


def compute_power_sums(points: Array, degree: int, weights: Array) -> Array:
    """Return Σ weight·x^α for each monomial. `weights` is (N,), or (degree + 1, N) to vary by degree."""
    basis, degrees = build_monomial_basis(len(points), degree), _compute_degrees(len(points), degree)
    weights = np.ascontiguousarray(np.atleast_2d(weights))
    weight_indices = degrees if len(weights) > 1 else 0 * degrees
    return _sum_monomials(basis, weight_indices, np.ascontiguousarray(points), weights)


@cache
def compute_product_indices(variable_count: int, degree: int) -> Indices:
    """Return the index, in the basis of twice the degree, of each product of two non-constant monomials."""
    radix_powers = (2 * degree + 1) ** np.arange(variable_count)
    product_codes = build_monomial_basis(variable_count, 2 * degree).exponents @ radix_powers
    factor_codes = build_monomial_basis(variable_count, degree).exponents[1:] @ radix_powers
    order = np.argsort(product_codes)
    return order[np.searchsorted(product_codes, factor_codes[:, None] + factor_codes, sorter=order)]


@cache
def _compute_degrees(variable_count: int, degree: int) -> Indices:
    return build_monomial_basis(variable_count, degree).exponents.sum(axis=1)


@jit_subroutine
def _fill_block(basis: MonomialBasis, points: Array, start: int, count: int, values: Array) -> None:
    for k in range(1, len(values)):
        out, parent = values[k], values[basis.parent_indices[k]]
        factor = points[basis.variable_indices[k], start:]
        for i in range(count):
            out[i] = parent[i] * factor[i]


@jit_kernel
def _evaluate_parts(basis: MonomialBasis, degrees: Indices, coefficients: Array, points: Array) -> Array:
    parts = np.zeros((degrees[-1] + 1, points.shape[1]))
    values = np.ones((len(degrees), _BLOCK_SIZE))
    for start in range(0, points.shape[1], _BLOCK_SIZE):
        count = min(_BLOCK_SIZE, points.shape[1] - start)
        _fill_block(basis, points, start, count, values)
        for k in range(len(degrees)):
            out, value, coefficient = parts[degrees[k], start:], values[k], coefficients[k]
            for i in range(count):
                out[i] += coefficient * value[i]
    return parts


@jit_kernel
def _sum_monomials(basis: MonomialBasis, weight_indices: Indices, points: Array, weights: Array) -> Array:
    sums = np.zeros(len(weight_indices))
    values = np.ones((len(weight_indices), _BLOCK_SIZE))
    for start in range(0, points.shape[1], _BLOCK_SIZE):
        count = min(_BLOCK_SIZE, points.shape[1] - start)
        _fill_block(basis, points, start, count, values)
        for k in range(len(weight_indices)):
            weight, value, total = weights[weight_indices[k], start:], values[k], 0.0
            for i in range(count):
                total += weight[i] * value[i]
            sums[k] += total
    return sums
