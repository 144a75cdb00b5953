"""Theorem 4's cone, truncated before the pole of its density so that the mass is finite.

With f = (1 − (1 + δ)x₁)^−p, a = δ/(1 + δ) and u the distance to the pole, the marginal of x₁ is proportional
to (u + a)ⁿ⁻¹ u^−p. Its binomial expansion has positive terms with closed-form integrals, which are summed in
logarithms. A position along the cone is given as log u, because u underflows in high dimensions.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.validation import validate_positive
from explorer.densities.families import PolynomialDensity
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.bodies import Ball, Cone, validate_dimension

_MIN_WALK_GAP = 1e-11  # Near x₁ = 1, floats resolve this distance to about five digits.
_MIN_DELTA = 1e-100  # Empirical: below (1 + ε)^−n for every supported n, and far above underflow.
_MIN_NECK_COORDINATE = 1e-6  # Empirical: keeps the neck distinct from the base, x₁ = 0.
_MIN_RATE = 1e-280  # Gives the limit of (1 − exp(−rate · x))/rate at rate = 0, without a special case.
_LOG_LOG_BRACKET, _BISECTION_COUNT = (-25.0, 600.0), 52  # Resolves log(log_neck − log_gap) to 1.4e-13.
_CDF_NODE_COUNT = 4001  # Empirical: the grid on which `sample_end` inverts the distribution function.
_LOG_END_MARGIN = 1e-3  # Keeps draws inside the narrow end despite rounding.


@dataclass(frozen=True)
class ConeDistribution:
    """The distribution proportional to (1 − (1 + δ)x₁)^−`power` on the truncated cone.

    Attributes
    ----------
    cone : ConeCounterexample
        The cone, with its neck and its far end.
    power : float
        The exponent p.
    """

    cone: ConeCounterexample
    power: float

    @property
    def s(self) -> float:
        """The density's concavity."""
        return -1 / self.power

    def compute_unnormalized_log_marginal(self, log_distance: ArrayLike) -> Array:
        """Return the log of the unnormalised marginal density of x₁, at `log_distance` from the pole."""
        log_u = np.asarray(log_distance, dtype=float)
        return np.asarray((self.cone.n - 1) * np.logaddexp(log_u, self.cone.log_offset) - self.power * log_u)

    def compute_log_mass(self, low: float, high: float) -> float:
        """Return the log of the unnormalised mass between the log-distances `low` and `high`."""
        exponents = np.arange(self.cone.n) - self.power + 1
        rates = np.maximum(np.abs(exponents), _MIN_RATE)
        log_integrals = exponents * np.where(exponents > 0, high, low) + np.log(
            -np.expm1(rates * (low - high)) / rates
        )
        return float(np.logaddexp.reduce(self.cone.log_coefficients + log_integrals))

    @cached_property
    def log_side_masses(self) -> tuple[float, float]:
        """The logs of the unnormalised masses of the wide end and the narrow end."""
        cone = self.cone
        return self.compute_log_mass(cone.log_neck, cone.log_base), self.compute_log_mass(
            cone.log_gap, cone.log_neck
        )

    def compute_log_marginal(self, log_distance: ArrayLike) -> Array:
        """Return the log of the probability density of x₁, at `log_distance` from the pole."""
        return np.asarray(
            self.compute_unnormalized_log_marginal(log_distance) - np.logaddexp(*self.log_side_masses)
        )

    @property
    def narrow_end_probability(self) -> float:
        """The probability of the region between the neck and the far end."""
        return math.exp(self.log_side_masses[1] - np.logaddexp(*self.log_side_masses))

    @property
    def ratio(self) -> float:
        """π(∂S) / min{π(S), π(T)} for the cut at the neck."""
        return math.exp(
            float(self.compute_unnormalized_log_marginal(self.cone.log_neck)) - min(self.log_side_masses)
        )

    def build_target(self) -> Target:
        """Return the distribution as a `Target`. Raise `InputError` if floats cannot resolve `cone.gap`."""
        cone = self.cone
        if cone.gap < _MIN_WALK_GAP:
            raise InputError(
                f"This cone ends less than {_MIN_WALK_GAP:g} before the pole, which is too fine for "
                "floating-point coordinates. Choose a dimension from 5 to about 30, or a larger δ."
            )
        coefficients = -self.power * (1 + cone.delta) * np.eye(cone.n + 1)[1]
        return Target(PolynomialDensity(coefficients, cone.n, 1, self.s), Cone(cone.n, cone.pole - cone.gap))


@dataclass(frozen=True)
class ConeCounterexample:
    """A −1/(n − 1 − ε)-concave density on a cone, with half of its mass on each side of a bottleneck.

    The neck is the cross-section x₁ = `t` at which the marginal density of x₁ is lowest. `beyond` is
    Theorem 4's distribution, and `at_threshold` is the −1/(n − 1)-concave one on the same cone.

    Attributes
    ----------
    n : int
        The dimension.
    epsilon : float
        The ε in the exponent n − 1 − ε.
    delta : float
        The δ in the pole's position, x₁ = 1/(1 + δ).
    """

    n: int
    epsilon: float
    delta: float

    @property
    def pole(self) -> float:
        """The x₁ at which the density would be infinite."""
        return 1 / (1 + self.delta)

    @property
    def log_offset(self) -> float:
        """The log of a, the distance between the pole and the cone's apex."""
        return math.log(self.delta) + self.log_base

    @property
    def log_base(self) -> float:
        """The log-distance from the pole to the base, x₁ = 0."""
        return -math.log1p(self.delta)

    @property
    def log_neck(self) -> float:
        """The log-distance from the pole to the neck."""
        return self.log_offset + math.log(self.beyond.power / self.epsilon)

    @property
    def t(self) -> float:
        """The neck's x₁: 1 − a(n − 1)/ε."""
        return self.pole - math.exp(self.log_neck)

    @cached_property
    def log_gap(self) -> float:
        """The log-distance from the pole to the far end, which gives both sides of the neck equal mass."""
        log_neck, distribution = self.log_neck, self.beyond
        log_wide_mass = distribution.compute_log_mass(log_neck, self.log_base)
        # At n = 2 + ε the mass grows only like the log of the gap, so bisect on a log of a log.
        low, high = _LOG_LOG_BRACKET
        for _ in range(_BISECTION_COUNT):
            midpoint = (low + high) / 2
            is_too_short = (
                distribution.compute_log_mass(log_neck - math.exp(midpoint), log_neck) < log_wide_mass
            )
            low, high = (midpoint, high) if is_too_short else (low, midpoint)
        return log_neck - math.exp(high)

    @property
    def gap(self) -> float:
        """The distance from the far end to the pole. It may underflow, where `log_gap` does not."""
        return math.exp(self.log_gap)

    @cached_property
    def beyond(self) -> ConeDistribution:
        """Theorem 4's density, with p = n − 1 − ε."""
        return ConeDistribution(self, self.n - 1 - self.epsilon)

    @cached_property
    def at_threshold(self) -> ConeDistribution:
        """The density with p = n − 1 on the same cone, to which Theorem 3 applies."""
        return ConeDistribution(self, self.n - 1)

    @property
    def ratio(self) -> float:
        """The isoperimetric ratio of `beyond` at the neck: the left side of Theorem 4."""
        return self.beyond.ratio

    @property
    def rate(self) -> float:
        """The right side of Theorem 4 without its constant: n(1 + ε)^(−εn)."""
        return self.n * (1 + self.epsilon) ** (-self.epsilon * self.n)

    @cached_property
    def log_coefficients(self) -> Array:
        """The logs of the coefficients of (u + a)ⁿ⁻¹, from u⁰ up."""
        log_binomials = [math.log(math.comb(self.n - 1, k)) for k in range(self.n)]
        return np.asarray(log_binomials + self.log_offset * np.arange(self.n)[::-1])

    def sample_end(self, draw_count: int, rng: np.random.Generator, *, narrow: bool = False) -> Array:
        """Return draws of `beyond` on the wide side of the neck, or on the `narrow` one, as rows."""
        log_end = self.log_gap + _LOG_END_MARGIN if narrow else self.log_base
        edges = np.linspace(self.log_neck, log_end, _CDF_NODE_COUNT)
        midpoints = (edges[1:] + edges[:-1]) / 2
        cdf = np.append(0, np.exp(self.beyond.compute_log_marginal(midpoints) + midpoints).cumsum())
        axial = self.pole - np.exp(np.interp(cdf[-1] * rng.random(draw_count), cdf, edges))
        transverse = Ball(np.zeros(self.n - 1), 1).sample_uniform(draw_count, rng)
        return np.column_stack([axial, (1 - axial)[:, None] * transverse])


def counterexample(n: int, epsilon: float = 1.0, delta: float | None = None) -> ConeCounterexample:
    """Build Theorem 4's cone, whose isoperimetric ratio is exponentially small in n.

    Parameters
    ----------
    n : int
        The dimension, at least 2 + `epsilon`.
    epsilon : float, default 1
        The density is −1/(n − 1 − ε)-concave, with 0 < ε ≤ 1.
    delta : float, optional
        The density's pole is at x₁ = 1/(1 + δ). The default, (1 + ε)^−n, gives the paper's rate.

    Returns
    -------
    ConeCounterexample
        The cone, with its neck `t`, its `gap` to the pole and its `ratio`.

    Raises
    ------
    InputError
        If a parameter is out of range, or the neck would lie outside the cone.

    Examples
    --------
    >>> cone = counterexample(10, epsilon=1, delta=0.001)
    >>> round(cone.t, 6), round(cone.ratio, 4)
    (0.991009, 0.0454)
    """
    n, epsilon = validate_dimension(n), validate_positive("epsilon", epsilon)
    if epsilon > 1:
        raise InputError(f"epsilon must be at most 1; got {epsilon:g}.")
    if n < 2 + epsilon:
        raise InputError(
            "The narrow end can hold half of the mass only if n ≥ 2 + ε. Use 3 dimensions or more."
        )
    cone = ConeCounterexample(
        n, epsilon, (1 + epsilon) ** -n if delta is None else validate_positive("delta", delta)
    )
    if cone.delta < _MIN_DELTA:
        raise InputError(f"delta must be at least {_MIN_DELTA:g}; got {cone.delta:g}.")
    if cone.t <= _MIN_NECK_COORDINATE:
        raise InputError(
            f"With n = {n}, ε = {epsilon:g} and δ = {cone.delta:.3g}, the neck would lie behind the "
            f"cone's base. Choose a larger ε, or δ below {epsilon / cone.beyond.power:.3g}"
            f"{', as a larger n would give' * (delta is None)}."
        )
    return cone


def build_counterexamples(epsilon: float, dimensions: tuple[int, ...]) -> list[ConeCounterexample]:
    """Return the cone with the default δ in each of `dimensions` for which it exists and has t ≥ 1/2.

    With the neck close to the base, the wide side is thin and the ratio is not yet asymptotic.
    """
    cones = []
    for n in dimensions:
        with suppress(InputError):
            cones.append(counterexample(n, epsilon))
    return [cone for cone in cones if cone.t >= 1 / 2]
