"""Poles of a typed formula: whether it has a maximum, and whether its mass near them is finite.

A formula can be infinite only where a denominator, a logarithm's argument or the base of a negative power is
zero. Each such zero is located by ascent and approached along a ray, one decade of distance at a time. If f
grows like distance^−order near a zero set of codimension k, its mass there is finite exactly when order < k.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import compute_standard_error
from explorer._util.progress import ignore_progress
from explorer.densities.tails import is_summable
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.expressions.log_domain import build_logarithm
from explorer.expressions.parser import Call, Node
from explorer.expressions.tree_analysis import find_singular_arguments, substitute_subtree
from explorer.geometry.body import format_point
from explorer.geometry.frames import AffineFrame
from explorer.walks.formula_analysis.ascent import run_ascent, scatter_starts
from explorer.walks.steps.coordinate import CoordinateHitAndRun
from explorer.walks.walkers import WalkerEnsemble

_START_COUNT, _SWEEP_COUNT = 32, 120
"""Empirical: enough for the ascent to locate a zero to machine precision."""
_GUIDE_EXPONENT = Fraction(1, 100)
"""The power of f in the ascent's objective. It is small, so that the zero dominates."""
_LOG_DECADE = math.log(10)
_LOG_DISTANCES = -_LOG_DECADE * np.arange(101)
_ZERO_TOLERANCE, _RELATIVE_RESOLUTION = 1e-14, 1e-10
"""Relative to the coordinates: where one is rounded to 0, and how near its zero a power law must reach."""
# Empirical. Over 3 decades, a power law's order varies by under the first and exceeds the second.
_POWER_LAW_TOLERANCE, _MIN_ARGUMENT_ORDER = 2e-4, 0.01
# Empirical. A significant increase of log f exceeds this multiple of the noise, and rounding errors.
_NOISE_FACTOR, _MIN_LOG_INCREASE = 30, 1e-13
_MAX_LOG_DENSITY = 1e300
_OVERFLOW_LOG_INCREMENTS = 1e3 * np.arange(3.0)
"""Those of a pole at which log f overflows: its order exceeds every codimension."""
_CODIMENSION_DECADES = 9
"""The codimension is measured this many decades inside the pole, where the zero set is locally a cone."""
# Empirical. An estimate is rounded to a fraction within these standard errors plus this tolerance.
_CODIMENSION_STANDARD_ERRORS, _CODIMENSION_TOLERANCE = 4, 0.1
_PLATEAU_DECADES = 11
"""A strong pole is flattened this many decades inside its own scale, well above rounding errors."""
_STRONG_POLE_MARGIN = 0.35
"""With codimension − order above this, under 2e-4 of the mass would lie on the plateau, so none is made."""
_POLE_ADVICE = "Exclude that point from the body, or cap the formula with min(…, 1000)."


@dataclass(frozen=True, eq=False)
class _Pole:
    """f is unbounded at `points[-1]`, a zero of `argument`.

    `points` approach it by decades, for as long as rounding leaves the argument a power law.
    """

    argument: Node
    points: Array
    log_arguments: Array
    log_densities: Array
    log_increments: Array
    """The logs of f's increments over the last three decades, which a constant term does not affect."""

    @property
    def order(self) -> float:
        return float(self.log_increments[-1] - self.log_increments[-2]) / _LOG_DECADE

    @property
    def argument_order(self) -> float:
        return float(self.log_arguments[-2] - self.log_arguments[-1]) / _LOG_DECADE


def check_bounded(target: Target) -> None:
    """Raise `InputError` if the formula has a pole in the body."""
    for pole in _find_poles(target):
        raise InputError(
            f"The density has a pole near {_format_location(pole)}, so it has no maximum. {_POLE_ADVICE}"
        )


def regularize_poles(target: Target) -> Target:
    """Return a target whose poles walks can resolve, or raise `InputError` if one is not integrable.

    A strong pole, such as that of x^−0.95, has much of its mass within a rounding error of itself. The
    density is there replaced by its mean, which preserves the mass.
    """
    poles, tree = list(_find_poles(target)), target.form.tree
    if tree is None or not poles:
        return target
    # Poles that are integrable separately may not be so at their intersection.
    combined = Call("+", tuple(Call("abs", (pole.argument,)) for pole in poles))
    if len(poles) > 1 and (intersection := _find_pole(target, tree, combined)):
        _check_integrable(target, intersection)

    flattened: list[tuple[Node, float]] = []
    # Outermost first, since a substitution changes each subformula around it.
    for pole in reversed(poles):
        codimension = _check_integrable(target, pole)
        if codimension - pole.order > _STRONG_POLE_MARGIN or any(
            _evaluate_log_magnitude(target, argument, pole.points[-1]) <= log_width
            for argument, log_width in flattened
        ):
            continue
        log_shell_masses = pole.log_densities + codimension * _LOG_DISTANCES[: len(pole.points)]
        plateau_index = min(int(log_shell_masses.argmax()) + _PLATEAU_DECADES, len(pole.points) - 1)
        width = math.exp(pole.log_arguments[plateau_index])
        # The value of the argument at which the power law takes its mean over |argument| < width.
        level = width * (1 - pole.order / codimension) ** (pole.argument_order / pole.order)
        is_negative = np.isnan(
            target.with_formula(pole.argument).density.compute_potential(pole.points[plateau_index])
        )
        plateau = Call(
            "plateau", (pole.argument, Fraction(width), Fraction(-level if is_negative else level))
        )
        tree = substitute_subtree(tree, pole.argument, plateau)
        flattened.append((pole.argument, math.log(width)))
    return target.with_formula(tree) if flattened else target


def _check_integrable(target: Target, pole: _Pole) -> float:
    """Return the codimension of `pole`, or 1 if its order is too low to need it. Raise if not integrable."""
    codimension = 1.0
    if pole.order > 1 - _STRONG_POLE_MARGIN and target.body.affine_hull.dimension > 1:
        codimension = _estimate_codimension(target, pole)
    if not is_summable(pole.log_increments + codimension * _LOG_DISTANCES[:3], len(pole.points) - 1):
        raise InputError(
            f"The density has a non-integrable pole near {_format_location(pole)}, so its mass is infinite. "
            f"{_POLE_ADVICE}"
        )
    return codimension


def _find_poles(target: Target) -> Iterator[_Pole]:
    """Yield the strongest pole of each subformula that causes one."""
    if (tree := target.form.tree) is not None:
        for argument in find_singular_arguments(tree):
            if pole := _find_pole(target, tree, argument):
                yield pole


def _find_pole(target: Target, tree: Node, argument: Node) -> _Pole | None:
    # The second factor is weak and capped: it only keeps the search where f is not negligible.
    cap = Fraction(float(target.density.log_density(target.center)))
    guide = Call("exp", (Call("*", (_GUIDE_EXPONENT, Call("min", (build_logarithm(tree), cap)))),))
    objective = target.with_formula(Call("*", (Call("^", (argument, Fraction(-2))), guide)))
    starts = scatter_starts(objective, _START_COUNT, np.random.default_rng(0))
    if len(starts) == 0:
        return None
    zeros = run_ascent(objective, starts, _SWEEP_COUNT, 0, ignore_progress)
    # Floats are dense near 0, so a zero on a coordinate plane can be approached much more closely.
    zeros[np.abs(zeros) < _ZERO_TOLERANCE * np.abs(target.center).max()] = 0.0
    directions = np.roll(starts, 1, axis=0) - zeros
    rays = zeros[:, None] + np.exp(_LOG_DISTANCES)[:, None] * directions[:, None]
    log_arguments = _evaluate_log_magnitude(target, argument, rays)
    is_zero = np.isneginf(np.column_stack([log_arguments, _evaluate_log_magnitude(target, argument, zeros)]))
    magnitudes = np.where(zeros == 0, 0.0, np.maximum(np.abs(zeros), np.abs(target.center))).max(axis=1)
    resolutions = np.where(is_zero.any(axis=1), np.inf, _RELATIVE_RESOLUTION * magnitudes)
    poles = (
        _analyze_approach(argument, *approach)
        for approach in zip(rays, log_arguments, target.density.log_density(rays), resolutions, strict=True)
    )
    # The highest order, and among equal orders the longest power law.
    return max(
        filter(None, poles), key=lambda pole: round(pole.order, 2) + len(pole.points) / 1e6, default=None
    )


def _analyze_approach(
    argument: Node, ray: Array, log_arguments: Array, log_densities: Array, resolution: float
) -> _Pole | None:
    """Return the pole at the end of `ray`, if the argument tends to zero along it and f to infinity."""
    with np.errstate(invalid="ignore"):
        orders = np.lib.stride_tricks.sliding_window_view(-np.diff(log_arguments) / _LOG_DECADE, 3)
        noise = np.ptp(orders, axis=1)
        windows = np.flatnonzero((noise < _POWER_LAW_TOLERANCE) & (orders[:, 0] > _MIN_ARGUMENT_ORDER))
    if len(windows) == 0:
        return None
    end = windows[-1] + 4
    # A power law that ends well above the rounding of the coordinates belongs to a peak, as in 1/(x + 1e-9).
    if np.abs(ray[end - 1] - ray[-1]).max() > resolution:
        return None
    # f may overflow even in logarithms, as exp(exp(1/x)) does.
    final_values = log_densities[end - 4 : end].clip(-_MAX_LOG_DENSITY, _MAX_LOG_DENSITY)
    if final_values[-1] == _MAX_LOG_DENSITY:
        return _Pole(argument, ray[:end], log_arguments[:end], log_densities[:end], _OVERFLOW_LOG_INCREMENTS)
    increases = np.diff(final_values)
    min_increase = _NOISE_FACTOR * noise[windows[-1]] * np.minimum(increases.max(), 1) + _MIN_LOG_INCREASE
    if not (increases > min_increase).all():
        return None
    log_increments = final_values[1:] + np.log(-np.expm1(-increases))
    if is_summable(log_increments, end - 1):
        return None
    return _Pole(argument, ray[:end], log_arguments[:end], log_densities[:end], log_increments)


def _estimate_codimension(target: Target, pole: _Pole) -> float:
    """Return the k with which the volume around the zero set grows like distance^k.

    By equipartition, the mean of |u|/T under exp(−|u|/T) is k over the order with which u vanishes.
    """
    outer_index = int(np.abs(pole.log_densities - pole.log_densities[0]).argmin())
    index = min(len(pole.points) - 3, outer_index + _CODIMENSION_DECADES)
    energy = Call("*", (Fraction(-math.exp(-pole.log_arguments[index])), Call("abs", (pole.argument,))))
    boltzmann, start = target.with_formula(Call("exp", (energy,))), pole.points[index]
    frame = AffineFrame(start, target.body.rounding_frame.basis)
    walkers = WalkerEnsemble(boltzmann, np.tile(start, (_START_COUNT, 1)), CoordinateHitAndRun(), frame=frame)
    walkers.run_steps(_SWEEP_COUNT * frame.dimension)
    energies = -boltzmann.density.log_density(walkers.draw_points(_SWEEP_COUNT, frame.dimension)).mean(axis=1)
    estimates = pole.argument_order * energies
    # A smooth zero set has an integer codimension, and one like that of x² + y⁴ a simple fraction.
    for denominator in (1, 2, 6):
        nearest = round(denominator * estimates.mean()) / denominator
        sampling_error = _CODIMENSION_STANDARD_ERRORS * compute_standard_error(estimates)
        if abs(estimates.mean() - nearest) < sampling_error + _CODIMENSION_TOLERANCE / denominator:
            break
    return max(nearest, 1.0)


def _evaluate_log_magnitude(target: Target, argument: Node, points: Array) -> Array:
    return target.with_formula(Call("abs", (argument,))).density.log_density(points)


def _format_location(pole: _Pole) -> str:
    return format_point(pole.points[-1].round(8))
