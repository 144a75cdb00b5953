"""Compilation of the syntax tree of a density f to the tape of its potential, −log f."""

from fractions import Fraction
from functools import reduce
from typing import NamedTuple

import numpy as np

from explorer.errors import InputError
from explorer.expressions import tape
from explorer.expressions.log_domain import CONSTANTS, RADIUS, build_logarithm
from explorer.expressions.names import MAX_QUOTED_NAME_LENGTH, parse_coordinate_index
from explorer.expressions.parser import Call, Node
from explorer.expressions.tape import Tape

_OPERATIONS = {
    "/": tape.DIVIDE,
    "^": tape.POWER,
    "min": tape.MINIMUM,
    "max": tape.MAXIMUM,
    "abs": tape.ABS,
    "sqrt": tape.SQRT,
    "exp": tape.EXP,
    "log": tape.LOG,
    "sin": tape.SIN,
    "cos": tape.COS,
    "tanh": tape.TANH,
    "log cosh": tape.LOG_COSH,
    "sign": tape.SIGN,
}
_VARIABLE, _CONSTANT, _RESULT = range(3)


class _Register(NamedTuple):
    """A register's section (_VARIABLE, _CONSTANT or _RESULT), and its offset in that section."""

    section: int
    offset: int


def build_potential_tape(density: Node, dimension: int) -> Tape:
    """Return the tape of −log f in `dimension` variables."""
    compiler = _TapeCompiler(dimension)
    compiler.compile_tree(Call("*", (Fraction(-1), build_logarithm(density))))
    starts = (0, dimension, dimension + len(compiler.constants))
    instructions = [
        (operation, *(starts[section] + offset for section, offset in operands))
        for operation, operands in compiler.instructions
    ]
    registers = np.concatenate([np.zeros(dimension), list(compiler.constants), np.zeros(len(instructions))])
    return Tape(np.array(instructions, dtype=np.int64), registers)


class _TapeCompiler:
    """Emits instructions, with common subexpression elimination."""

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        self.constants: dict[float, int] = {}
        self.instructions: dict[tuple[int, tuple[_Register, ...]], int] = {}
        # Keyed by id: the log-domain tree shares subtrees, which hashing would traverse repeatedly.
        self._compiled: dict[int, tuple[Node, _Register]] = {}

    def compile_tree(self, tree: Node) -> _Register:
        if id(tree) not in self._compiled:
            self._compiled[id(tree)] = tree, self._compile_node(tree)
        return self._compiled[id(tree)][1]

    def _compile_node(self, tree: Node) -> _Register:
        if isinstance(tree, Fraction):
            return self._intern_constant(float(tree))
        if isinstance(tree, str):
            return self._compile_variable(tree)
        first, last = tree.arguments[0], tree.arguments[-1]
        if tree.name == "cosh":
            return self.compile_tree(Call("exp", (Call("log cosh", (first,)),)))
        if tree.name == "^" and last in (2, 3, 4):
            return reduce(self._emit_multiply_add, [self.compile_tree(first)] * int(str(last)))
        if tree.name == "^" and last == Fraction(1, 2):
            return self.compile_tree(Call("sqrt", (first,)))
        operands = [self.compile_tree(argument) for argument in tree.arguments]
        if tree.name == "plateau":
            return self._emit_instruction(tape.PLATEAU, *operands)
        if tree.name == "+":
            return reduce(
                lambda total, term: self._emit_multiply_add(term, self._intern_constant(1.0), total), operands
            )
        if tree.name == "*":
            return reduce(self._emit_multiply_add, operands)
        operation = _OPERATIONS[tree.name]
        if len(operands) == 1:
            return self._emit_instruction(operation, operands[0], operands[0])
        return reduce(lambda a, b: self._emit_instruction(operation, a, b), operands)

    def _compile_variable(self, name: str) -> _Register:
        if name in CONSTANTS:
            return self._intern_constant(CONSTANTS[name])
        if name == RADIUS:
            square = self._intern_constant(0.0)
            for i in range(self.dimension):
                square = self._emit_multiply_add(_Register(_VARIABLE, i), _Register(_VARIABLE, i), square)
            return self._emit_instruction(tape.SQRT, square, square)
        index = parse_coordinate_index(name)
        if index is None:
            raise InputError(
                f"There is no variable {name[:MAX_QUOTED_NAME_LENGTH]!r}. "
                "Use x1, x2, … (or x, y, z), and r for |x|."
            )
        if index >= self.dimension:
            raise InputError(f"The formula uses {name}, but the body's dimension is {self.dimension}.")
        return _Register(_VARIABLE, index)

    def _intern_constant(self, value: float) -> _Register:
        return _Register(_CONSTANT, self.constants.setdefault(value, len(self.constants)))

    def _emit_multiply_add(self, a: _Register, b: _Register, c: _Register | None = None) -> _Register:
        return self._emit_instruction(tape.MULTIPLY_ADD, a, b, c)

    def _emit_instruction(
        self, operation: int, a: _Register, b: _Register, c: _Register | None = None
    ) -> _Register:
        instruction = operation, (a, b, c or self._intern_constant(0.0))
        return _Register(_RESULT, self.instructions.setdefault(instruction, len(self.instructions)))
