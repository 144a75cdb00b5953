"""Linear programs solved by HiGHS, with solver failures distinguished from infeasibility."""

from collections.abc import Collection
from typing import Any

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import MIN_DIVISOR
from explorer._util.progress import raise_if_cancelled
from explorer.errors import InputError

_OPTIMAL, _INFEASIBLE = 0, 2  # Status codes of scipy.optimize.linprog.
_MAX_INTERIOR_POINT_ITERATIONS = 10_000
"""Far more than convergence takes. It ends a stalled solve, which cannot be cancelled."""
_MAX_COST = 1e12
"""HiGHS loses accuracy on larger costs, and reads 1e20 as infinity."""
_RESCALED_COST = 1e6
"""The value to which the smallest active clipped cost is rescaled: the square root of `_MAX_COST`."""
_MIN_ACTIVE_MULTIPLIER = 1e-12
"""A smaller dual variable is rounding error. Empirical."""


class LinearProgramError(InputError):
    """Every method of HiGHS failed on a linear program."""


def solve_linear_program(
    costs: Array,
    *,
    presolve: bool = True,
    accepted_statuses: Collection[int] = (_OPTIMAL,),
    **constraints: Any,
) -> Any:
    """Try each method of `linprog`, and return the first result whose status is in `accepted_statuses`."""
    from scipy.optimize import linprog  # Slow to import, and most bodies never need it.

    for method, options in (
        ("highs", {"presolve": presolve}),
        ("highs-ds", {"presolve": not presolve}),
        ("highs-ipm", {"maxiter": _MAX_INTERIOR_POINT_ITERATIONS}),
    ):
        raise_if_cancelled()
        result = linprog(costs, method=method, options=options, **constraints)
        if result.status in accepted_statuses:
            return result
    raise LinearProgramError(
        f"HiGHS failed on a linear program over the body, with status {result.status}: {result.message} "
        "State equalities as equalities, and put the variables in comparable units."
    )


def maximize_linear_objective(
    objective: Array, normals: Array, distances: Array, *, is_bounded: bool
) -> Array | None:
    """Return a maximiser of objective · y subject to normals · y ≤ distances, or None if it is unbounded.

    `normals` must have length 1, since HiGHS drops entries below 1e-9, and `distances` must be positive.
    """
    objective = objective / max(np.abs(objective).max(), MIN_DIVISOR)
    if len(normals) == 0:
        return None if objective.any() else objective
    # The dual has a row for each variable, not for each inequality, and is solved several times as fast.
    # It is infeasible exactly when the primal is unbounded, so on a bounded set that status is a failure.
    statuses, scale = (_OPTIMAL,) if is_bounded else (_OPTIMAL, _INFEASIBLE), 1.0
    while True:
        costs = np.minimum(distances / scale, _MAX_COST)
        dual = solve_linear_program(
            costs, presolve=False, accepted_statuses=statuses, A_eq=normals.T, b_eq=objective
        )
        if dual.status == _INFEASIBLE:
            return None
        is_clipped = (costs == _MAX_COST) & (dual.x > _MIN_ACTIVE_MULTIPLIER)
        if not is_clipped.any():
            return np.asarray(scale * dual.eqlin.marginals)
        scale = distances[is_clipped].min() / _RESCALED_COST
