"""Compiled evaluation of a density f = (1 − s·g(w))₊^(1/s), where w is an affine image of the point.

The `evaluate_*` functions take one point and are called from kernels. The `compute_*` functions take arrays
of points and are called from Python.
"""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_inline_ir, jit_nonallocating_kernel
from explorer.expressions.tape import Tape, differentiate_tape, run_tape
from explorer.geometry.affine import AffineMap, add_scaled_row, copy_into, dot, map_point

ZERO_POTENTIAL, NORM_POTENTIAL, QUADRATIC_POTENTIAL, TAPE_POTENTIAL = range(4)
"""The values of `Potential.kind`: g(w) is 0, |w|, |w|²/2, or the output of a tape."""

_MIN_NORM = 1e-290  # Avoids 0/0 in the gradient w/|w| at w = 0.


class Potential(NamedTuple):
    """A density as kernel data. `map` takes a point to the argument w of the potential g."""

    map: AffineMap
    kind: int
    s: float
    tape: Tape


@jit_inline
def evaluate_log_profile(s: float, g: float) -> float:
    """Return log (1 − s·g)₊^(1/s), which is −g at s = 0. Return −inf if `g` is NaN."""
    if s == 0:
        return -g if g == g else -math.inf
    return math.log1p(-s * g) / s if s * g < 1 else -math.inf


@jit_inline_ir
def evaluate_potential(potential: Potential, argument: Array, registers: Array) -> float:
    """Return g(w) for w = `argument`. `registers` is a writable copy of `potential.tape.registers`."""
    if potential.kind == TAPE_POTENTIAL:
        copy_into(registers, argument)
        return run_tape(potential.tape.instructions, registers)
    squared_norm = dot(argument, argument)
    return math.sqrt(squared_norm) if potential.kind == NORM_POTENTIAL else 0.5 * squared_norm


@jit_inline_ir
def evaluate_log_density(potential: Potential, point: Array, argument: Array, registers: Array) -> float:
    """Return the unnormalised log-density at `point`, and write its w to `argument`."""
    if potential.kind == ZERO_POTENTIAL:
        return 0.0
    map_point(potential.map, point, argument)
    return evaluate_log_profile(potential.s, evaluate_potential(potential, argument, registers))


@jit_inline
def evaluate_log_density_gradient(
    potential: Potential, point: Array, argument: Array, registers: Array, adjoints: Array, gradient: Array
) -> float:
    """Return log f at `point` and write ∇ log f to `gradient`. `adjoints` has the length of `registers`."""
    map_point(potential.map, point, argument)
    g = evaluate_potential(potential, argument, registers)
    chain_factor = -1 / (1 - potential.s * g)
    if potential.kind == TAPE_POTENTIAL:
        differentiate_tape(potential.tape.instructions, registers, adjoints)
    elif potential.kind == NORM_POTENTIAL:
        chain_factor /= max(g, _MIN_NORM)
    gradient.fill(0.0)
    for row in range(len(argument)):
        derivative = adjoints[row] if potential.kind == TAPE_POTENTIAL else argument[row]
        add_scaled_row(potential.map, row, chain_factor * derivative, gradient)
    return evaluate_log_profile(potential.s, g)


def compute_potentials_and_log_densities(potential: Potential, points: Array) -> Array:
    """Return g and log f at each row of `points`, with shape (2, point_count)."""
    values = np.empty((2, len(points)))
    _fill_values(potential, points, *_allocate_buffers(potential), values)
    return values


def compute_log_density_gradients(potential: Potential, points: Array) -> Array:
    """Return the gradient of log f at each row of `points`."""
    gradients = np.empty(points.shape)
    argument, registers = _allocate_buffers(potential)
    _fill_gradients(potential, points, argument, registers, np.empty_like(registers), gradients)
    return gradients


def bound_rounding_errors(potential: Potential, points: Array) -> Array:
    """Return a first-order bound on the rounding error of a tape potential g at each row of `points`."""
    errors, (argument, registers) = np.empty(len(points)), _allocate_buffers(potential)
    _fill_error_bounds(potential, points, argument, registers, np.empty_like(registers), errors)
    return errors * np.finfo(float).eps


def _allocate_buffers(potential: Potential) -> tuple[Array, Array]:
    """Return the `argument` and `registers` arrays for one thread."""
    return np.empty(len(potential.map.offset)), potential.tape.registers.copy()


@jit_nonallocating_kernel
def _fill_values(
    potential: Potential, points: Array, argument: Array, registers: Array, values: Array
) -> None:
    for i in range(len(points)):
        map_point(potential.map, points[i], argument)
        values[0, i] = evaluate_potential(potential, argument, registers)
        values[1, i] = evaluate_log_profile(potential.s, values[0, i])


@jit_nonallocating_kernel
def _fill_gradients(
    potential: Potential, points: Array, argument: Array, registers: Array, adjoints: Array, gradients: Array
) -> None:
    for i in range(len(points)):
        evaluate_log_density_gradient(potential, points[i], argument, registers, adjoints, gradients[i])


@jit_nonallocating_kernel
def _fill_error_bounds(
    potential: Potential, points: Array, argument: Array, registers: Array, adjoints: Array, errors: Array
) -> None:
    first_result = len(registers) - len(potential.tape.instructions)
    for i in range(len(points)):
        map_point(potential.map, points[i], argument)
        evaluate_potential(potential, argument, registers)
        differentiate_tape(potential.tape.instructions, registers, adjoints)
        errors[i] = 0.0
        for k in range(first_result, len(registers)):
            if adjoints[k] != 0:
                errors[i] += abs(adjoints[k] * registers[k])
