"""Tapes: straight-line programs that kernels evaluate, and differentiate in reverse mode."""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.compilation import jit_subroutine
from explorer.expressions.monomials import build_monomial_basis

MULTIPLY_ADD, DIVIDE, POWER, MINIMUM, MAXIMUM, ABS, SQRT, EXP, LOG, SIN, COS, TANH, LOG_COSH = range(13)
SIGN, PLATEAU = 13, 14
"""PLATEAU is c where |a| < b, and a elsewhere."""


class Tape(NamedTuple):
    """Registers hold the variables, then constants, then each instruction's result; the last is the value.

    Each row of `instructions` is (operation, a, b, c), where a, b and c are register indices. `registers`
    holds the initial values, so run the tape on a copy.
    """

    instructions: Indices
    registers: Array


EMPTY_TAPE = Tape(np.empty((0, 4), dtype=np.int64), np.empty(0))


def build_polynomial_tape(coefficients: Array, variable_count: int, degree: int) -> Tape:
    """Return Horner's rule for `coefficients` in the order of `build_monomial_basis`. Requires degree ≥ 1."""
    basis = build_monomial_basis(variable_count, degree)
    register_indices = list(range(variable_count, variable_count + len(coefficients)))
    instructions: list[tuple[int, int, int, int]] = []
    for k in range(len(coefficients) - 1, 0, -1):
        instructions.append(
            (
                MULTIPLY_ADD,
                register_indices[k],
                basis.variable_indices[k],
                register_indices[basis.parent_indices[k]],
            )
        )
        register_indices[basis.parent_indices[k]] = variable_count + len(coefficients) + len(instructions) - 1
    return Tape(
        np.array(instructions, dtype=np.int64),
        np.concatenate([np.zeros(variable_count), coefficients, np.zeros(len(instructions))]),
    )


@jit_subroutine
def run_tape(instructions: Indices, registers: Array) -> float:
    """Return the value at the point held in the first registers."""
    first_result = len(registers) - len(instructions)
    for i in range(len(instructions)):
        operation, a, b = (
            instructions[i, 0],
            registers[np.uint64(instructions[i, 1])],
            registers[np.uint64(instructions[i, 2])],
        )
        if operation == MULTIPLY_ADD:
            value = a * b + registers[np.uint64(instructions[i, 3])]
        elif operation == DIVIDE:
            value = a / b
        elif operation == POWER:
            value = a**b
        elif operation == MINIMUM:
            value = a if a < b or math.isnan(a) else b
        elif operation == MAXIMUM:
            value = a if a > b or math.isnan(a) else b
        elif operation == ABS:
            value = abs(a)
        elif operation == SQRT:
            value = math.sqrt(a)
        elif operation == EXP:
            value = math.exp(a)
        elif operation == LOG:
            value = math.log(a)
        elif operation == SIN:
            value = math.sin(a)
        elif operation == COS:
            value = math.cos(a)
        elif operation == TANH:
            value = math.tanh(a)
        elif operation == SIGN:
            value = 1.0 if a > 0 else -1.0 if a < 0 else a
        elif operation == PLATEAU:
            value = registers[np.uint64(instructions[i, 3])] if abs(a) < b else a
        else:
            value = abs(a) + math.log1p(math.exp(-2 * abs(a))) - math.log(2.0)
        registers[np.uint64(first_result + i)] = value
    return registers[len(registers) - 1]


@jit_subroutine
def differentiate_tape(instructions: Indices, registers: Array, adjoints: Array) -> None:
    """After `run_tape`, write ∂value/∂register to `adjoints`. The variables' entries are the gradient."""
    first_result = len(registers) - len(instructions)
    adjoints.fill(0.0)
    adjoints[len(adjoints) - 1] = 1.0
    for i in range(len(instructions) - 1, -1, -1):
        operation, a, b = instructions[i, 0], registers[instructions[i, 1]], registers[instructions[i, 2]]
        value, adjoint, partial_b = registers[first_result + i], adjoints[first_result + i], 0.0
        if adjoint == 0:
            continue
        if operation == MULTIPLY_ADD:
            partial_a, partial_b = b, a
            adjoints[instructions[i, 3]] += adjoint
        elif operation == DIVIDE:
            partial_a, partial_b = 1 / b, -value / b
        elif operation == POWER:
            partial_a, partial_b = b * a ** (b - 1), value * math.log(a) if a > 0 else 0.0
        elif operation in (MINIMUM, MAXIMUM):
            partial_a = 1.0 if value == a else 0.0
            partial_b = 1 - partial_a
        elif operation == ABS:
            partial_a = math.copysign(1.0, a)
        elif operation == SQRT:
            partial_a = 0.5 / value
        elif operation == EXP:
            partial_a = value
        elif operation == LOG:
            partial_a = 1 / a
        elif operation == SIN:
            partial_a = math.cos(a)
        elif operation == COS:
            partial_a = -math.sin(a)
        elif operation == TANH:
            partial_a = 1 - value * value
        elif operation == SIGN:
            continue
        elif operation == PLATEAU:
            partial_a = 0.0 if abs(a) < b else 1.0
        else:
            partial_a = math.tanh(a)
        adjoints[instructions[i, 1]] += adjoint * partial_a
        adjoints[instructions[i, 2]] += adjoint * partial_b
