"""The reference problem for a descent: program (3.2) on a box, with its optimum and exact gradients."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.errors import InputError
from explorer.fitting.observations import Observations, validate_observations
from explorer.fitting.single.estimator import fit_single_density
from explorer.fitting.single.likelihood import LikelihoodProblem, build_problem
from explorer.fitting.single.model import SingleDensity
from explorer.fitting.single.quadrature import RayRule, build_ray_rule, get_max_level
from explorer.fitting.support import disambiguate_support
from explorer.geometry.bodies import Box
from explorer.sos.interior_point import TaylorExpansion

_BOX_MARGIN = 0.15
"""The fraction of each column's range added on either side, so that both tails are visible."""
_START_SCALE, _START_LINEAR_TERMS = 2, (-2.5, 1.5)
"""θ₀ is the usual initial point scaled and shifted by these, so that it is far from the optimum."""
_QUADRATURE_LEVEL = 4
"""The ray rule that measures each iterate; `descend` estimates its error with the finest level."""


@dataclass(frozen=True, eq=False)
class DescentProblem:
    """A likelihood problem with a known optimum.

    Attributes
    ----------
    observations : Observations
        The validated rows.
    problem : LikelihoodProblem
        Program (3.2) in working coordinates, with s = 0 and a box as its support.
    optimum : SingleDensity
        The solution θ* from Newton's method.
    start : ndarray of shape (coefficient_count,)
        The initial point θ₀.
    rule : RayRule
        The quadrature rule for F and its derivatives.
    """

    observations: Observations
    problem: LikelihoodProblem
    optimum: SingleDensity
    start: Array
    rule: RayRule

    def compute_expansion(self, coefficients: Array) -> TaylorExpansion | None:
        """Return F, ∇F and ∇²F by quadrature, or None if the quadrature fails."""
        return self.problem.expand_by_quadrature(self.rule, coefficients)

    def compute_gap(self, coefficients: Array) -> float:
        """Return F(θ) − F(θ*), the maximum mean log-likelihood minus that of `coefficients`."""
        return self._compute_objective(coefficients) - self._min_objective

    def compute_log_normalizer(self, coefficients: Array) -> float:
        """Return the log of the normaliser."""
        return self.rule.estimate_mass_and_shape(coefficients, self.problem.degree, 0.0).log_mass

    def _compute_objective(self, coefficients: Array) -> float:
        return self.problem.compute_mean_energy(coefficients) + self.compute_log_normalizer(coefficients)

    @cached_property
    def _min_objective(self) -> float:
        return self._compute_objective(self.optimum.coefficients)


def build_padded_box(data: Any) -> Box:
    """Return the experiments' support K: the range of each column, extended by `_BOX_MARGIN`."""
    observations = validate_observations(data)
    values = observations.values
    if len(values) > 2:
        raise InputError(f"data must have one or two columns; got {len(values)}. Choose fewer.")
    margin = _BOX_MARGIN * np.ptp(values, axis=1)
    return disambiguate_support(
        Box(values.min(axis=1) - margin, values.max(axis=1) + margin), observations.columns
    )


def set_course(data: Any, degree: int = 4, *, progress: ProgressCallback = ignore_progress) -> DescentProblem:
    """Build the reference problem for a descent, and solve it by Newton's method.

    The support is the range of each column, extended by 15% on either side.

    Parameters
    ----------
    data : array_like or DataFrame of shape (row_count,), (row_count, 1) or (row_count, 2)
        The observations, as for `fit`.
    degree : int, default 4
        The even degree of the polynomial.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    DescentProblem
        The `problem`, its `optimum`, and a `start` far from the optimum.

    Raises
    ------
    InputError
        If `data` has more than two columns, or cannot be fitted at this degree.
    """
    support = build_padded_box(data)
    observations = validate_observations(data, support=support)
    optimum = fit_single_density(observations, degree, progress=progress)
    problem = build_problem(observations, optimum.degree, 0.0)
    start = _START_SCALE * problem.build_initial_point().coefficients
    start[1 : 1 + problem.dimension] = _START_LINEAR_TERMS[: problem.dimension]
    rule = build_ray_rule(
        min(_QUADRATURE_LEVEL, get_max_level(problem.dimension)),
        np.eye(problem.dimension),
        problem.ray_length_function,
    )
    return DescentProblem(observations, problem, optimum, start, rule)
