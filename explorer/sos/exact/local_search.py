"""Find a small region where a form is negative, by multistart local minimisation.

Damped Newton steps run in floats first. A run that converges to zero within rounding error continues in
high-precision Decimals, which resolve a minimum of −10⁻⁸⁰.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from explorer._util.progress import ProgressCallback
from explorer.sos.exact.algebra import (
    Poly,
    get_dimension,
    get_support,
    get_terms,
    list_degrees,
    select_degrees,
    to_rational,
)
from explorer.sos.exact.curve_search import SignTester
from explorer.sos.exact.precision import (
    DECIMAL_DIGITS,
    NumberArray,
    factor_cholesky,
    solve_cholesky,
    to_number_array,
    use_high_precision,
)
from explorer.sos.exact.proofs import FormCounterexample

# The search effort, all empirical.
_START_COUNT, _MAX_DECIMAL_STARTS = 48, 16
_MAX_FLOAT_STEPS, _MAX_DECIMAL_STEPS = 200, 250
_HIGH_PRECISION_BUDGET = 250_000
"""Terms times steps in Decimals: one or two seconds."""
_STEP_OVERHEAD_IN_TERMS = 50
"""The fixed cost of a step, in units of the cost of one term."""
_MAX_STALLED_STEPS = 5
"""Consecutive steps that may decrease the value by under 0.1%."""
_STEP_MULTIPLES = range(1, 16, 2)
"""A zero of order k is k − 1 Newton steps away, and k is even and at most 16."""

_FLOAT_NOISE, _DECIMAL_GUARD_DIGITS = 1e-13, 20
"""The relative rounding error of a form's value in floats, and the digits that it may lose in Decimals."""
_NEAR_ZERO_TOLERANCE = 1e-7
"""A float run that ends below this relative value continues in Decimals; empirical."""
_INITIAL_DAMPING, _MAX_DAMPING, _DAMPING_INCREASE, _DAMPING_DECREASE = 1e-2, 1e6, 10, 30
"""The Levenberg–Marquardt damping schedule; empirical."""


class _Evaluation(NamedTuple):
    point: NumberArray
    term_values: NumberArray


class _LocalMinimum(NamedTuple):
    """A point, and the form's value there divided by the sum of its terms' absolute values."""

    point: NumberArray
    relative_value: Any


def search_local_minima(form: Poly, progress: ProgressCallback) -> FormCounterexample | None:
    """Minimise `form` and its highest and lowest homogeneous parts. Return a counterexample or None."""
    tester, term_degrees = SignTester(form), list_degrees(form)
    components = (
        [form]
        if len(term_degrees) == 1
        else [form, *(select_degrees(form, k, k) for k in (term_degrees[-1], term_degrees[0]))]
    )
    with use_high_precision(), np.errstate(all="ignore"):
        for component in components:
            for point in _FormMinimizer(component).generate_negative_points(progress):
                if counterexample := tester.check_point(point) or tester.search_curve(
                    [[0, entry] for entry in point]
                ):
                    return counterexample
    return None


class _FormMinimizer:
    """Minimises a form as a function of z = (x, v)."""

    def __init__(self, form: Poly) -> None:
        self.dimension, self.powers = get_dimension(form), get_support(form)
        self.is_homogeneous = len(list_degrees(form)) == 1
        coefficients = list(get_terms(form).values())
        largest = max(map(abs, coefficients))
        self.decimal_coefficients = to_number_array((c / largest for c in coefficients), high_precision=True)
        self.float_coefficients = self.decimal_coefficients.astype(float)
        self.remaining_decimal_steps = _HIGH_PRECISION_BUDGET // (len(self.powers) + _STEP_OVERHEAD_IN_TERMS)

    def generate_negative_points(self, progress: ProgressCallback) -> Iterator[list[fmpq]]:
        """Yield points x at which the form is numerically negative for some v. Callers verify them."""
        rng, near_zeros = np.random.default_rng(0), []
        for index in range(_START_COUNT):
            progress(index / _START_COUNT / 2, "Searching for a negative value")
            start = rng.normal(size=2 * self.dimension)
            start[: self.dimension] *= 4.0 ** (index % 4 - 1)
            end, relative_value = self._minimize(start, _FLOAT_NOISE, _MAX_FLOAT_STEPS, lambda: None)
            if relative_value < -_FLOAT_NOISE:
                yield [to_rational(entry) for entry in end[: self.dimension]]
            if relative_value < _NEAR_ZERO_TOLERANCE:
                near_zeros.append(end)
        for index, start in enumerate(near_zeros[:_MAX_DECIMAL_STARTS]):
            end, relative_value = self._minimize(
                np.array([Decimal(entry) for entry in start]),
                Decimal(10) ** (_DECIMAL_GUARD_DIGITS - DECIMAL_DIGITS),
                min(self.remaining_decimal_steps, _MAX_DECIMAL_STEPS),
                partial(progress, 0.5 + index / _MAX_DECIMAL_STARTS / 2, "Searching in high precision"),
            )
            if relative_value < 0:
                yield [to_rational(entry) for entry in end[: self.dimension]]

    def _evaluate_terms(self, z: NumberArray) -> NumberArray:
        table = np.cumprod([z * 0 + 1, *[z] * int(self.powers.max())], axis=0)
        coefficients = self.decimal_coefficients if z.dtype == object else self.float_coefficients
        return coefficients * table[self.powers, np.arange(len(z))].prod(axis=1)

    def _minimize(
        self, z: NumberArray, noise: Any, max_steps: int, report_progress: Callable[[], None]
    ) -> _LocalMinimum:
        """Take damped Newton steps from `z` until the relative value is within `noise`, or stalls."""
        high_precision, p = z.dtype == object, self.dimension
        # Fix one coordinate of v, and of x if the form is homogeneous, to exclude the minimum at 0.
        free = self.powers.max(axis=0) > 0
        for block in (slice(p, None), slice(p))[: 1 + self.is_homogeneous]:
            free[block][np.argmax(np.abs(z[block]) * free[block])] = False
        powers = self.powers[:, free].astype(z.dtype)
        values, damping, stall_count = (
            self._evaluate_terms(z),
            noise if high_precision else _INITIAL_DAMPING,
            0,
        )
        for _ in range(max_steps):
            value = values.sum()
            if (
                value <= noise * np.abs(values).sum()
                or stall_count > _MAX_STALLED_STEPS
                or not free.any()
                or not z[free].all()
            ):
                break
            report_progress()
            self.remaining_decimal_steps -= high_precision
            gradient = values @ powers / z[free]
            hessian = (powers.T * values) @ powers / np.outer(z[free], z[free]) - np.diag(gradient / z[free])
            ridge = np.diag(np.abs(hessian).sum(axis=1) + noise * value)
            while damping < _MAX_DAMPING:
                if (factor := factor_cholesky(hessian + damping * ridge)) is not None:
                    candidate, candidate_values = self._search_line(
                        z, free, -solve_cholesky(factor, gradient), value
                    )
                    if candidate_values.sum() < value:
                        z, values, damping = (
                            candidate,
                            candidate_values,
                            max(damping / _DAMPING_DECREASE, noise),
                        )
                        break
                damping *= _DAMPING_INCREASE
            stall_count = stall_count + 1 if 1000 * values.sum() > 999 * value else 0
        absolute_sum = np.abs(values).sum()
        return _LocalMinimum(z, values.sum() / absolute_sum if absolute_sum > 0 else 0)

    def _search_line(self, z: NumberArray, free: NumberArray, step: NumberArray, value: Any) -> _Evaluation:
        """Try increasing multiples of `step` while the value decreases and stays nonnegative."""
        best = _Evaluation(z, np.array([value]))
        for length in _STEP_MULTIPLES:
            candidate = z.copy()
            candidate[free] += length * step
            values = self._evaluate_terms(candidate)
            if not values.sum() < best.term_values.sum():
                break
            best = _Evaluation(candidate, values)
            if values.sum() < 0:
                break
        return best
