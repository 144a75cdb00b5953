"""Maximise the minimum eigenvalue of a Gram matrix, by a primal-dual interior-point method.

The primal minimises τ such that X ⪰ 0 and X − τI is a Gram matrix of the form. The dual finds moments w,
whose matrix Z ⪰ 0 has trace 1, with the minimum value on the form. Unlike a library solver, this one runs in
floats or Decimals and yields every iterate, so the caller can stop at the first that rounds to a proof.
"""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from explorer._util.arrays import Indices
from explorer.sos.exact.precision import NumberArray, factor_cholesky, solve_cholesky, solve_lower_triangular

_MAX_STEPS = 120
"""Enough to reach the high-precision gap, at up to a factor of 10 in each step."""
_FRACTION_TO_BOUNDARY = 0.9
"""The maximum step, as a fraction of the distance to a singular matrix; a conventional value."""
_MIN_CENTERING = 0.05
"""The lower limit on Mehrotra's centring parameter, which keeps iterates near the central path."""
_MAX_STEP_NORM = 1e100
"""A larger step means that the linear system is numerically singular."""


class CentralPathIterate(NamedTuple):
    """The optimal minimum eigenvalue lies between −`shift` and, once the moments are feasible, `value`."""

    matrix: NumberArray
    shift: Any
    moments: NumberArray
    value: Any


class GramEquations:
    """Entry (i, j) of a Gram matrix adds `weights[i, j]` times itself to coefficient `index[i, j]`."""

    def __init__(self, index: Indices, weights: NumberArray) -> None:
        self.index, self.weights = index, weights
        counts = np.bincount(index.ravel())
        self._order = np.argsort(index.ravel(), kind="stable")
        self._starts = np.cumsum(counts) - counts
        self._entries = [
            np.divmod(flat_indices, len(index)) for flat_indices in np.split(self._order, self._starts[1:])
        ]

    def apply(self, matrix: NumberArray) -> NumberArray:
        """Return the coefficients of mᵀ·matrix·m."""
        return np.add.reduceat((self.weights * matrix).ravel()[self._order], self._starts)

    def apply_adjoint(self, moments: NumberArray) -> NumberArray:
        """Return the moment matrix: the adjoint of `apply`."""
        return self.weights * moments[self.index]

    def solve_min_norm(self, coefficients: NumberArray) -> NumberArray:
        """Return the matrix of minimum norm that `apply` maps to `coefficients`."""
        return self.apply_adjoint(coefficients / self.apply(self.weights))

    def build_normal_matrix(self, left: NumberArray, right: NumberArray) -> NumberArray:
        """Return the matrix of the map from moments w to apply(left·apply_adjoint(w)·right)."""
        return np.array([self.apply(left[i].T * self.weights[i, j] @ right[j]) for i, j in self._entries])


def follow_central_path(equations: GramEquations, coefficients: NumberArray) -> Iterator[CentralPathIterate]:
    """Yield iterates until a factorisation fails. `coefficients` must be scaled to magnitudes up to 1."""
    scalar_type: Any = Decimal if coefficients.dtype == object else float
    gram_size = len(equations.index)
    identity = np.eye(gram_size, dtype=np.int64).astype(coefficients.dtype) * scalar_type(1)
    trace = equations.apply(identity)
    start = equations.solve_min_norm(coefficients)
    shift = 2 * np.abs(start).sum(axis=1).max()
    matrix, dual, moments = start + shift * identity, identity / gram_size, 0 * coefficients

    def compute_step_length(inverse_factor: NumberArray, change: NumberArray) -> Any:
        min_eigenvalue = np.linalg.eigvalsh((inverse_factor @ change @ inverse_factor.T).astype(float))[0]
        return scalar_type(_FRACTION_TO_BOUNDARY / max(-min_eigenvalue, _FRACTION_TO_BOUNDARY))

    for _ in range(_MAX_STEPS):
        primal_factor, dual_factor = factor_cholesky(matrix), factor_cholesky(dual)
        if primal_factor is None or dual_factor is None:
            return
        yield CentralPathIterate(matrix, shift, moments, coefficients @ moments)
        inverse_factor = solve_lower_triangular(primal_factor, identity)
        dual_inverse_factor = solve_lower_triangular(dual_factor, identity)
        inverse = dual_inverse_factor.T @ dual_inverse_factor
        factor = factor_cholesky(equations.build_normal_matrix(matrix, inverse))
        if factor is None:
            return
        trace_solution, dual_residual = solve_cholesky(factor, trace), equations.apply_adjoint(moments) - dual
        gap, target = (matrix * dual).sum(), 0 * identity
        base_right_hand_side = (
            equations.apply(-matrix @ dual_residual @ inverse) - coefficients - shift * trace
        )
        # Mehrotra's predictor, then the corrector, both in the HKM direction.
        for _ in range(2):
            moment_change = solve_cholesky(factor, base_right_hand_side + equations.apply(target))
            shift_change = (trace @ (moments + moment_change) - 1) / (trace @ trace_solution)
            moment_change = moment_change - shift_change * trace_solution
            dual_change = equations.apply_adjoint(moment_change) + dual_residual
            change = target - matrix - matrix @ dual_change @ inverse
            change = (change + change.T) / 2
            if not np.abs(change).sum() < _MAX_STEP_NORM:
                return
            length = compute_step_length(inverse_factor, change)
            dual_length = compute_step_length(dual_inverse_factor, dual_change)
            gap_ratio = ((matrix + length * change) * (dual + dual_length * dual_change)).sum() / gap
            centering = max(gap_ratio**2, scalar_type(_MIN_CENTERING))
            target = (centering * gap / gram_size * identity - change @ dual_change) @ inverse
        matrix, shift = matrix + length * change, shift + length * shift_change
        dual, moments = dual + dual_length * dual_change, moments + dual_length * moment_change
