"""`SingleDensity`: the `FittedDensity` with one sos-convex potential."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer._util.threads import limit_blas_threads
from explorer.densities.families import PolynomialDensity
from explorer.densities.target import Target
from explorer.expressions.monomials import build_monomial_basis
from explorer.fitting.coordinates import compute_degrees_of_freedom, fit_coordinates
from explorer.fitting.interface import Hyperparameters
from explorer.fitting.model import FittedDensity
from explorer.fitting.notation import FormulaNotation, WorkingFormula
from explorer.fitting.observations import Observations
from explorer.fitting.selection import CrossValidationResult, HeavyTailEvidence
from explorer.fitting.serialization import write_common_fields
from explorer.fitting.single.likelihood import (
    CertifiedPolynomial,
    FitFailedError,
    LikelihoodProblem,
    LikelihoodSolution,
    build_problem,
    compute_energies,
)
from explorer.fitting.single.newton import solve_by_newton
from explorer.fitting.single.rejection_sampling import ShellEnvelope, build_envelope, sample_by_rejection
from explorer.fitting.single.search import search_hyperparameters
from explorer.fitting.single.tails import search_heavy_tails
from explorer.fitting.support import build_ray_length_function, transform_to_working_coordinates
from explorer.sos.cone import get_sos_convex_cone
from explorer.sos.gram import GramCertificate, check_gram

_VERSION_1_KEYS = (
    *("format", "version", "columns", "degree", "s", "log_normalizer"),
    *("log_likelihood", "gaussian_log_likelihood", "mass_error", "rows", "method", "steps", "notes"),
    *("log_scale", "center", "axes", "support", "support_is_named", "exponents", "coefficients", "gram"),
)
"""The keys of the model file, in order. Only "support_is_named" is optional."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SingleDensity(FittedDensity):
    """The density exp(−g(w))/Z, or (1 − s·g(w))^(1/s)/Z for s < 0, in working coordinates w.

    It also has the attributes and methods of `FittedDensity`.

    Attributes
    ----------
    degree : int
        The degree of the polynomial g.
    s : float
        0 for light tails, or negative for heavy tails.
    coefficients : ndarray of shape (K,)
        The coefficients of g, in the order of the model file's exponents.
    gram : ndarray of shape (M, M)
        The Gram matrix that proves g sos-convex.
    log_normalizer : float
        log Z.
    method : str
        The solver that `fit` used.
    iteration_count : int
        The number of iterations that the solver took.
    """

    degree: int
    s: float
    coefficients: Array = field(repr=False)
    gram: Array = field(repr=False)
    log_normalizer: float = field(repr=False)
    method: str = field(repr=False)
    iteration_count: int = field(repr=False)

    @cached_property
    def certificate(self) -> GramCertificate:
        """The proof that g is sos-convex, checked against `coefficients`."""
        return check_gram(get_sos_convex_cone(self.dimension, self.degree), self.coefficients, self.gram)

    @cached_property
    def target(self) -> Target:
        """The unnormalised density in working coordinates; `coordinates.to_data` maps a walk's points."""
        body = transform_to_working_coordinates(self.support, self.coordinates)
        return Target(PolynomialDensity(self.coefficients, self.dimension, self.degree, self.s), body)

    @property
    def is_unimodal(self) -> bool:
        return True

    @property
    def hyperparameters(self) -> tuple[Hyperparameters, ...]:
        return (Hyperparameters(self.degree, self.s),)

    @property
    def certificates(self) -> tuple[GramCertificate, ...]:
        return (self.certificate,)

    @property
    def term_count(self) -> int:
        return len(self.coefficients)

    @property
    def tail_exponent(self) -> float:
        return -self.degree / self.s if self.s else math.inf

    @property
    def degrees_of_freedom(self) -> float:
        return compute_degrees_of_freedom(self.s, self.dimension)

    def compute_working_log_density(self, points: Array) -> Array:
        return -compute_energies(self.coefficients, self.degree, self.s, points) - self.log_normalizer

    def sample_working_points(self, size: int, rng: np.random.Generator, progress: ProgressCallback) -> Array:
        def compute_log_density(points: Array) -> Array:
            values = -compute_energies(self.coefficients, self.degree, self.s, points.T)
            if self.support is not None:
                values[~self.support.contains(self.coordinates.to_data(points))] = -np.inf
            return values

        return sample_by_rejection(self._envelope, compute_log_density, size, rng, progress)

    def refit_observations(self, observations: Observations, progress: ProgressCallback) -> Self:
        with limit_blas_threads():
            try:
                problem = build_problem(observations, self.degree, self.s, self.coordinates)
                warm_start = CertifiedPolynomial(self.coefficients, self.certificate.gram)
                solution = solve_by_newton(problem, warm_start=warm_start, progress=progress)
            except FitFailedError:  # This model's coordinates may be ill-conditioned for the new rows.
                problem = build_problem(observations, self.degree, self.s)
                solution = solve_by_newton(problem, progress=progress)
            return build_model(type(self), observations, problem, solution, "newton")

    def cross_validate(
        self, observations: Observations, seed: int, progress: ProgressCallback
    ) -> CrossValidationResult:
        return search_hyperparameters(observations, self.degree, self.s, seed, progress)

    def compare_heavy_tails(
        self, observations: Observations, seed: int, progress: ProgressCallback
    ) -> HeavyTailEvidence | None:
        return search_heavy_tails(observations, self.degree, seed, progress)

    def build_formula(self, notation: FormulaNotation) -> WorkingFormula:
        exponents = build_monomial_basis(self.dimension, self.degree).exponents
        monomials = [
            notation.times.join(
                notation.variable.format("w", j) + (notation.power.format(power) if power > 1 else "")
                for j, power in enumerate(powers, start=1)
                if power
            )
            for powers in exponents
        ]
        # A tiny coefficient of low degree is rounding error. One of higher degree may determine the tails.
        is_negligible = (exponents.sum(axis=1) <= 2) & (np.abs(self.coefficients) < notation.zero_tolerance)
        potential = notation.format_sum(np.where(is_negligible, 0, self.coefficients), monomials)
        expression = notation.exponential.format("-g")
        if self.s:
            base = f"1 + {notation.format_number(-self.s)}{notation.times}g"
            expression = notation.bracketed_power.format(base, notation.format_number(1 / self.s))
        return WorkingFormula(-self.log_normalizer, expression, {"g": potential})

    def to_record(self) -> dict[str, Any]:
        record = write_common_fields(self) | {
            "version": 1,
            "degree": self.degree,
            "s": self.s,
            "log_normalizer": self.log_normalizer,
            "method": self.method,
            "steps": self.iteration_count,
            "exponents": build_monomial_basis(self.dimension, self.degree).exponents.tolist(),
            "coefficients": self.coefficients.tolist(),
            "gram": self.gram.tolist(),
        }
        return {key: record[key] for key in _VERSION_1_KEYS if key in record}

    @cached_property
    def _envelope(self) -> ShellEnvelope:
        compute_ray_lengths = build_ray_length_function(self.support, self.coordinates)
        return build_envelope(self.coefficients, self.degree, self.s, self.dimension, compute_ray_lengths)


def build_model[Model: SingleDensity](
    model_type: type[Model],
    observations: Observations,
    problem: LikelihoodProblem,
    solution: LikelihoodSolution,
    method: str,
) -> Model:
    """Return the model for a solved problem, or raise `FitFailedError` if its certificate does not hold."""
    mean_log_jacobian = float(np.sum(observations.weights * observations.compute_log_jacobians()))
    working_log_likelihood = -problem.compute_mean_energy(solution.coefficients) - solution.log_normalizer
    gaussian = fit_coordinates(observations.values, observations.weights, 0, observations.log_scale)
    standard_normal_entropy = problem.dimension / 2 * math.log(math.tau * math.e)
    model = model_type(
        columns=observations.columns,
        degree=problem.degree,
        s=problem.s,
        coefficients=solution.coefficients,
        gram=solution.gram,
        log_normalizer=solution.log_normalizer,
        coordinates=problem.coordinates,
        support=observations.support,
        rows=observations.row_count,
        log_likelihood=working_log_likelihood - problem.coordinates.log_determinant + mean_log_jacobian,
        gaussian_log_likelihood=mean_log_jacobian - gaussian.log_determinant - standard_normal_entropy,
        mass_error=solution.mass_error,
        method=method,
        iteration_count=solution.iteration_count,
        findings=observations.findings,
    )
    if not model.certificate.holds:
        raise FitFailedError(
            f"The fit of degree {model.degree} could not be proved sos-convex. Try a lower degree."
        )
    return model
