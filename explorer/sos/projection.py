"""Projection onto the sos-convex cone: program (4.2) of Hu and Cytrynbaum, solved with CVXPY and SCS."""

import signal
import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import scs
from cvxpy.reductions.solution import Solution
from scipy import sparse

from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.sos.cone import SosConvexCone
from explorer.sos.gram import check_gram

_MAX_SCS_ITERATIONS = 20_000
"""Bounds the time of one projection, which cannot be cancelled; empirical."""
_INTERIOR_SHIFTS = np.logspace(-14, 0, 29)
"""Relative weights of the radial polynomial to try: half decades, from rounding error up to 1."""
_MAX_CACHED_PROGRAMS = 32
"""Bounds the memory of compiled programs."""


class ConicSolverError(InputError):
    """A conic solver returned no solution. The arguments are the solver's name and its status string."""

    @property
    def cause(self) -> str:
        """The solver's name and status, for a message."""
        return "{} status: {}".format(*self.args)

    def __str__(self) -> str:
        return f"The solver failed ({self.cause}). Use a lower degree."


@dataclass(frozen=True, eq=False)
class ConeProjection:
    """A numerical projection, which may lie outside the cone by about the solver's tolerance.

    Attributes
    ----------
    coefficients : ndarray of shape (coefficient_count,)
        The nearest polynomial, the constant first.
    gram : ndarray of shape (gram_size, gram_size)
        A Gram matrix of its Hessian form.
    distance : float
        Its distance from the input, in the requested norm.
    has_converged : bool
        False if SCS reached its iteration limit before the tolerance.
    """

    coefficients: Array
    gram: Array
    distance: float
    has_converged: bool


class GramConstraint(NamedTuple):
    """A positive semidefinite matrix variable, and the equations that make it a polynomial's Gram matrix."""

    gram: cp.Variable
    equations: cp.Constraint


class _ProgramSolution(NamedTuple):
    coefficients: Array
    gram: Array
    has_converged: bool


def project(
    cone: SosConvexCone, coefficients: Array, *, norm: Array | None = None, tolerance: float = 1e-7
) -> ConeProjection:
    """Minimise (θ − γ)ᵀH(θ − γ) over the coefficients θ of sos-convex polynomials.

    The function is thread-safe, and its result does not depend on earlier calls.

    Parameters
    ----------
    cone : SosConvexCone
        The cone, from `explorer.sos.cone.get_sos_convex_cone(dimension, degree)`.
    coefficients : ndarray of shape (coefficient_count,)
        The polynomial γ in graded order. The constant term comes first, and is kept.
    norm : ndarray of shape (coefficient_count - 1, coefficient_count - 1), optional
        The positive definite matrix H, without the constant term. The default is the identity.
    tolerance : float, default 1e-7
        The absolute and relative tolerance of SCS, on the problem scaled to unit size.

    Returns
    -------
    ConeProjection
        The minimiser, its Gram matrix and its distance from γ.

    Raises
    ------
    InputError
        If SCS returns no solution.

    Examples
    --------
    >>> from explorer.sos.cone import get_sos_convex_cone
    >>> round(project(get_sos_convex_cone(1, 4), np.array([0.0, 0, -1, 0, 1])).distance, 4)  # x⁴ − x²
    1.0
    """
    norm_factor = np.eye(cone.coefficient_count - 1) if norm is None else np.linalg.cholesky(norm).T
    # The cone is scale-invariant, and the solver's tolerances assume magnitudes near 1.
    scaled_factor = norm_factor / np.exp(np.log(norm_factor.diagonal()).mean())
    target = scaled_factor @ coefficients[1:]
    scale = float(np.abs(target).max()) or 1.0
    nearest, gram, has_converged = _get_program(cone, norm is not None).solve(
        scaled_factor, target / scale, tolerance
    )
    distance = scale * float(np.linalg.norm(norm_factor @ (nearest - coefficients[1:] / scale)))
    return ConeProjection(
        np.concatenate([coefficients[:1], scale * nearest]), scale * gram, distance, has_converged
    )


def move_to_interior(cone: SosConvexCone, coefficients: Array, gram: Array) -> Array:
    """Add the smallest tested multiple of |x|² + |x|⁴ + … for which the Gram matrix passes `check_gram`.

    `coefficients` and `gram` must come from a problem scaled to unit size.
    """
    radial, radial_gram = cone.build_radial_polynomial(np.ones(cone.degree // 2))
    for weight in max(np.abs(coefficients[1:]).max(), 1.0) * _INTERIOR_SHIFTS:
        if check_gram(cone, shifted := coefficients + weight * radial, gram + weight * radial_gram).holds:
            return shifted
    raise InputError("The solver's solution could not be proved sos-convex. Use a lower degree.")


def build_gram_constraint(cone: SosConvexCone, coefficients: cp.Expression) -> GramConstraint:
    """Constrain `coefficients`, which omit the constant term, to be sos-convex."""
    gram = cp.Variable((cone.gram_size, cone.gram_size), PSD=True)
    entry_count = cone.gram_size**2
    summation = sparse.csr_array(
        (np.ones(entry_count), (cone.equation_index.ravel(), np.arange(entry_count)))
    )
    gram_form = summation @ cp.vec(gram, order="C")
    hessian_form = cp.multiply(cone.factor, coefficients[cone.coefficient_index - 1])
    return GramConstraint(gram, gram_form == hessian_form)


def solve_conic_problem(problem: cp.Problem, solver: str, **options: float) -> Solution:
    """Solve `problem` without the warm start and warnings of `problem.solve`, so that results repeat."""
    data, chain, inverse = problem.get_problem_data(solver, solver_opts=options)
    result = chain.solve_via_data(problem, data, solver_opts=options)
    if solver == cp.SCS and result["info"]["status_val"] == scs.SIGINT:
        # SCS replaces the process's SIGINT handler while it runs, so the main thread has not seen the signal.
        if threading.current_thread() is not threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        raise KeyboardInterrupt
    solution = chain.invert(result, inverse)
    if solution.status not in cp.settings.SOLUTION_PRESENT:
        raise ConicSolverError(solver, result["info"]["status"] if solver == cp.SCS else str(result.status))
    return solution


class _ProjectionProgram:
    """Minimise |Rθ − target|² over the cone. R and the target are parameters, so CVXPY compiles it once."""

    def __init__(self, cone: SosConvexCone, is_weighted: bool) -> None:
        unknown_count = cone.coefficient_count - 1
        self._lock = threading.Lock()
        self._nearest, self._target = cp.Variable(unknown_count), cp.Parameter(unknown_count)
        self._norm_factor = cp.Parameter((unknown_count, unknown_count)) if is_weighted else None
        image = self._nearest if self._norm_factor is None else self._norm_factor @ self._nearest
        self._gram, gram_constraint = build_gram_constraint(cone, self._nearest)
        self._problem = cp.Problem(cp.Minimize(cp.sum_squares(image - self._target)), [gram_constraint])

    def solve(self, norm_factor: Array, target: Array, tolerance: float) -> _ProgramSolution:
        options = {"eps_abs": tolerance, "eps_rel": tolerance, "max_iters": _MAX_SCS_ITERATIONS}
        with self._lock:
            self._target.value = target
            if self._norm_factor is not None:
                self._norm_factor.value = norm_factor
            solution = solve_conic_problem(self._problem, cp.SCS, **options)
        values = solution.primal_vars
        return _ProgramSolution(
            values[self._nearest.id], values[self._gram.id], solution.status == cp.OPTIMAL
        )


_get_program = lru_cache(maxsize=_MAX_CACHED_PROGRAMS)(_ProjectionProgram)
