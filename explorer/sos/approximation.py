"""Minimax approximation of a convex function on [−1, 1]ᵖ by sos-convex polynomials (Conjecture 5.1)."""

from dataclasses import dataclass
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.densities.formula import Formula
from explorer.errors import InputError
from explorer.expressions.monomials import build_monomial_basis, evaluate_monomials
from explorer.expressions.parser import parse_formula
from explorer.sos.cone import SosConvexCone, get_sos_convex_cone
from explorer.sos.projection import build_gram_constraint, move_to_interior, solve_conic_problem

_GRID_POINTS_PER_AXIS = {1: 2001, 2: 81}
"""By dimension. Both are odd, so that the grid contains the origin."""
_MAX_FUNCTION_VALUE = 1e100
"""Larger values are refused, so that their products cannot overflow."""
_CHORD_COUNT = 40_000
"""Random chords on which midpoint convexity is tested; empirical."""
_CONVEXITY_TOLERANCE = 1e-12
"""Rounding allowance in that test, relative to max |f|."""

# Parameters of the exchange method, all empirical.
_MAX_EXCHANGE_ITERATIONS = 8
_INITIAL_POINTS_PER_COEFFICIENT = 6
_RANDOM_POINTS_PER_COEFFICIENT = 2
_EXTRA_POINT_COUNT = 40
"""Added to both counts, since low degrees have few coefficients."""
_VIOLATION_RATIO, _VIOLATION_TOLERANCE = 1.005, 1e-8
"""A grid point is violated if its error exceeds ratio·lower_bound + tolerance."""
_ACTIVE_FRACTION = 0.5
"""A point stays active while its error exceeds this fraction of the lower bound."""

_MIN_RELATIVE_UNCERTAINTY, _MIN_SCALED_UNCERTAINTY = 1e-3, 1e-7
"""Lower limits on `uncertainty`, relative to the error and to the range of f; they cover solver error."""


@dataclass(frozen=True, eq=False)
class Approximant:
    """The minimax polynomial of one degree.

    Attributes
    ----------
    degree : int
        The maximum total degree.
    coefficients : ndarray of shape (coefficient_count,)
        Coefficients in graded order, the constant first.
    values : ndarray of shape (n,) or (n, n)
        The polynomial on the grid.
    error : float
        The maximum absolute error on the grid.
    uncertainty : float
        The solver's estimate of how far `error` exceeds the minimum for this degree and constraint.
    """

    degree: int
    coefficients: Array
    values: Array
    error: float
    uncertainty: float


@dataclass(frozen=True, eq=False)
class ApproximationResult:
    """The minimax approximations of a function, for each even degree.

    Attributes
    ----------
    axis : ndarray of shape (n,)
        The grid coordinates of each variable.
    values : ndarray of shape (n,) or (n, n)
        The function on the grid.
    sos_convex : list of Approximant
        The best sos-convex polynomials of degree 2, 4, ….
    unconstrained : list of Approximant
        The best polynomials of the same degrees, without the constraint.
    """

    axis: Array
    values: Array
    sos_convex: list[Approximant]
    unconstrained: list[Approximant]


class _FunctionTable(NamedTuple):
    axis: Array
    points: Array
    values: Array


class _MinimaxSolution(NamedTuple):
    coefficients: Array
    error_lower_bound: float


def approximate_convex(function: str, *, progress: ProgressCallback = ignore_progress) -> ApproximationResult:
    """Minimise max |f − g| over sos-convex g of each even degree, and over all g for comparison.

    The maximum degree is that of a fit in the same dimension. Each sos-convex polynomial is verified with its
    Gram matrix.

    Parameters
    ----------
    function : str
        A formula for f in x, or in x and y, that is convex on [−1, 1] or [−1, 1]².
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    ApproximationResult
        The function on a grid, and both approximants of each degree.

    Raises
    ------
    InputError
        If `function` has more than two variables, or is undefined or not convex on the grid.

    Examples
    --------
    >>> round(approximate_convex("abs(x)").sos_convex[0].error, 3)  # x² + 1/8
    0.125
    """
    axis, points, values = _tabulate_function(function)
    dimension, offset, scale = values.ndim, values.mean(), np.ptp(values) or 1.0
    degrees = range(2, limits.MAX_FIT_DEGREE[dimension] + 1, 2)
    monomial_table = evaluate_monomials(build_monomial_basis(dimension, degrees[-1]), points)
    approximants: dict[bool, list[Approximant]] = {True: [], False: []}
    for degree in degrees:
        cone = get_sos_convex_cone(dimension, degree)
        for is_convex, lower_degrees in approximants.items():
            features = monomial_table[:, : cone.coefficient_count]
            scaled_coefficients, lower_bound = _solve_minimax(
                cone, features, (values.ravel() - offset) / scale, is_convex, progress
            )
            coefficients = scale * scaled_coefficients + offset * (np.arange(cone.coefficient_count) == 0)
            fitted_values = (features @ coefficients).reshape(values.shape)
            error = float(np.abs(fitted_values - values).max())
            if lower_degrees and lower_degrees[-1].error < error:
                # The lower degree's solution is feasible here, and solver error can make it the better one.
                previous = lower_degrees[-1]
                coefficients = np.pad(
                    previous.coefficients, (0, cone.coefficient_count - len(previous.coefficients))
                )
                fitted_values, error = previous.values, previous.error
            uncertainty = max(
                error - scale * lower_bound,
                _MIN_RELATIVE_UNCERTAINTY * error,
                _MIN_SCALED_UNCERTAINTY * scale,
            )
            lower_degrees.append(Approximant(degree, coefficients, fitted_values, error, uncertainty))
    return ApproximationResult(axis, values, approximants[True], approximants[False])


def _tabulate_function(function: str) -> _FunctionTable:
    """Evaluate `function` on the grid. Raise `InputError` if a random chord shows that it is not convex."""
    parse_formula(function)  # rejects unbalanced brackets, which could match those added below
    formula = Formula(f"exp(-({function}))")
    dimension = formula.min_dimension
    if dimension not in _GRID_POINTS_PER_AXIS:
        raise InputError("The function may have one or two variables. Use x, or x and y.")
    axis = np.linspace(-1, 1, _GRID_POINTS_PER_AXIS[dimension])
    points = np.column_stack(
        [coordinate.ravel() for coordinate in np.meshgrid(*[axis] * dimension, indexing="ij")]
    )
    values = formula.compute_potential(points).reshape((len(axis),) * dimension)
    if not (np.abs(values) < _MAX_FUNCTION_VALUE).all():
        raise InputError("The function is undefined or too large somewhere between −1 and 1. Choose another.")
    endpoints = np.random.default_rng(0).integers(len(axis), size=(2, dimension, _CHORD_COUNT))
    # Endpoint indices of equal parity put the midpoint on the grid.
    endpoints[1] = np.where((endpoints[0] + endpoints[1]) % 2, np.abs(endpoints[1] - 1), endpoints[1])
    midpoint_excess = (
        values[*endpoints.sum(axis=0) // 2] - (values[*endpoints[0]] + values[*endpoints[1]]) / 2
    )
    if midpoint_excess.max() > _CONVEXITY_TOLERANCE * np.abs(values).max():
        location = ", ".join(
            f"{axis[k]:.3g}" for k in endpoints.sum(axis=0)[:, midpoint_excess.argmax()] // 2
        )
        raise InputError(
            f"The function is not convex: at ({location}) it is above a chord. Choose a convex one."
        )
    return _FunctionTable(axis, points, values)


def _solve_minimax(
    cone: SosConvexCone, features: Array, values: Array, is_convex: bool, progress: ProgressCallback
) -> _MinimaxSolution:
    """Solve by the exchange method: optimise on an active set of points, then add the violated ones."""
    rng = np.random.default_rng(0)
    initial_count = _INITIAL_POINTS_PER_COEFFICIENT * cone.coefficient_count + _EXTRA_POINT_COUNT
    random_count = _RANDOM_POINTS_PER_COEFFICIENT * cone.coefficient_count + _EXTRA_POINT_COUNT
    active = rng.choice(len(values), initial_count, replace=False)
    coefficients, max_error = cp.Variable(cone.coefficient_count), cp.Variable()
    gram, gram_constraint = build_gram_constraint(cone, coefficients[1:])
    for _ in range(_MAX_EXCHANGE_ITERATIONS):
        progress((cone.degree / limits.MAX_FIT_DEGREE[cone.dimension]) ** 3, f"Degree {cone.degree}")
        residual = features[active] @ coefficients - values[active]
        problem = cp.Problem(
            cp.Minimize(max_error),
            [residual <= max_error, -residual <= max_error, *[gram_constraint] * is_convex],
        )
        solution = solve_conic_problem(problem, cp.CLARABEL)
        best, lower_bound = solution.primal_vars[coefficients.id], max(float(solution.opt_val), 0.0)
        errors = np.abs(features @ best - values)
        violated = np.flatnonzero(errors > _VIOLATION_RATIO * lower_bound + _VIOLATION_TOLERANCE)
        if not len(violated):
            break
        worst = violated[np.argsort(errors[violated])[-cone.coefficient_count :]]
        nearly_active = active[errors[active] > _ACTIVE_FRACTION * lower_bound]
        active = np.unique(
            [
                *nearly_active,
                *worst,
                *rng.choice(violated, random_count),
                *active[: cone.coefficient_count],
            ]
        )
    if is_convex:
        best = move_to_interior(cone, best, solution.primal_vars[gram.id])
    return _MinimaxSolution(best, lower_bound)
