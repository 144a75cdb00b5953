"""Symbolic rewriting of log f, so that it stays finite where f underflows or overflows."""

import math
from fractions import Fraction
from typing import NamedTuple

from explorer.expressions.parser import Call, Node

CONSTANTS = {"pi": math.pi, "e": math.e}
RADIUS = "r"

_ZERO, _ONE = Fraction(0), Fraction(1)
_MAX_DIRECT_DEGREE = 8
"""Higher powers, and products of more factors, are evaluated through logarithms."""
_MAX_EXPONENT = Fraction(10**300)
"""The bound on the shift in a log-sum-exp. It is near the largest float."""
_MAX_EXACT_BASE_SIZE = 2**16
"""The limit on |numerator| + denominator of a base whose power is evaluated exactly. It bounds the cost."""


class _ScaledTree(NamedTuple):
    """The value mantissa · exp(exponent). The mantissa carries the sign."""

    mantissa: Node
    exponent: Node = _ZERO


def build_logarithm(tree: Node) -> Node:
    """Return the tree of log(tree). It evaluates to NaN where `tree` is negative or undefined."""
    return _build_scaled_logarithm(_split_exponent(tree))


def is_nonnegative(tree: Node) -> bool:
    """Return whether the structure of `tree` proves that it is never negative."""
    if not isinstance(tree, Call):
        return tree >= 0 if isinstance(tree, Fraction) else tree in (RADIUS, *CONSTANTS)
    if tree.name == "^":
        base, exponent = tree.arguments[0], evaluate_rational(tree.arguments[1])
        # A fractional power is undefined, not negative, where its base is negative.
        return is_nonnegative(base) or exponent is None or exponent % 2 != 1
    if tree.name in ("+", "*", "/", "min", "max"):
        return (any if tree.name == "max" else all)(map(is_nonnegative, tree.arguments))
    return tree.name in ("abs", "sqrt", "exp", "cosh")


def evaluate_rational(tree: Node) -> Fraction | None:
    """Return the exact value of arithmetic on numbers, or None for any other tree."""
    if not isinstance(tree, Call) or tree.name not in ("+", "*", "/", "^"):
        return tree if isinstance(tree, Fraction) else None
    values = [value for value in map(evaluate_rational, tree.arguments) if value is not None]
    if len(values) < len(tree.arguments) or (tree.name == "/" and values[1] == 0):
        return None
    if tree.name == "/":
        return values[0] / values[1]
    if tree.name == "^":
        base, power = values
        is_small = (
            power in range(_MAX_DIRECT_DEGREE + 1)
            and abs(base.numerator) + base.denominator < _MAX_EXACT_BASE_SIZE
        )
        return base ** int(power) if is_small else None
    return sum(values, _ZERO) if tree.name == "+" else math.prod(values, start=_ONE)


def _split_exponent(tree: Node) -> _ScaledTree:
    if not isinstance(tree, Call):
        return _ScaledTree(tree)
    first = tree.arguments[0]
    match tree.name:
        case "exp":
            return _ScaledTree(_ONE, _rewrite_logarithms(first))
        case "cosh":
            return _ScaledTree(_ONE, Call("log cosh", (_rewrite_logarithms(first),)))
        case "sqrt":
            return _split_power(first, Fraction(1, 2))
        case "^":
            return _split_power(first, tree.arguments[1])
        case "abs":
            mantissa, exponent = _split_exponent(first)
            return _ScaledTree(Call("abs", (mantissa,)), exponent)
        case "/":
            numerator, denominator = map(_split_exponent, tree.arguments)
            exponent = _build_sum(numerator.exponent, _build_product(-_ONE, denominator.exponent))
            return _ScaledTree(Call("/", (numerator.mantissa, denominator.mantissa)), exponent)
        case "*":
            mantissas, exponents = zip(*map(_split_exponent, tree.arguments), strict=True)
            return _ScaledTree(_build_product(*mantissas), _build_sum(*exponents))
        case "+" | "min" | "max":
            return _split_homogeneous(tree.name, list(map(_split_exponent, tree.arguments)))
    return _ScaledTree(_rewrite_logarithms(tree))


def _split_power(base: Node, power: Node) -> _ScaledTree:
    scaled, value = _split_exponent(base), evaluate_rational(power)
    if value is not None and abs(value) <= _MAX_DIRECT_DEGREE:
        return _ScaledTree(Call("^", (scaled.mantissa, value)), _build_product(value, scaled.exponent))
    sign: Node = _ONE
    if value is not None and value.denominator == 1 and not is_nonnegative(scaled.mantissa):
        sign = Call("sign", (scaled.mantissa,)) if value % 2 else _ONE
        scaled = scaled._replace(mantissa=Call("abs", (scaled.mantissa,)))
    return _ScaledTree(sign, _build_product(_rewrite_logarithms(power), _build_scaled_logarithm(scaled)))


def _split_homogeneous(name: str, terms: list[_ScaledTree]) -> _ScaledTree:
    """Factor the largest exponential out of a sum, a minimum or a maximum."""
    if all(term.exponent == 0 for term in terms):
        return _ScaledTree(Call(name, tuple(term.mantissa for term in terms)))
    terms = [
        _ScaledTree(_ONE, _build_scaled_logarithm(term)) if is_nonnegative(term.mantissa) else term
        for term in terms
    ]
    exponents = tuple(term.exponent for term in terms)
    if name != "+" and all(term.mantissa == 1 for term in terms):
        return _ScaledTree(_ONE, Call(name, exponents))
    # A finite shift avoids ∞ − ∞ where a term is infinite, or all of them are zero.
    shift = Call("min", (Call("max", (*exponents, -_MAX_EXPONENT)), _MAX_EXPONENT))
    shifted = (
        _build_product(term.mantissa, Call("exp", (_build_sum(term.exponent, _build_product(-_ONE, shift)),)))
        for term in terms
    )
    return _ScaledTree(Call(name, tuple(shifted)), shift)


def _rewrite_logarithms(tree: Node) -> Node:
    if not isinstance(tree, Call):
        return tree
    if tree.name == "log":
        return build_logarithm(tree.arguments[0])
    return Call(tree.name, tuple(map(_rewrite_logarithms, tree.arguments)))


def _build_scaled_logarithm(scaled: _ScaledTree) -> Node:
    return _build_sum(_build_mantissa_logarithm(scaled.mantissa), scaled.exponent)


def _build_mantissa_logarithm(tree: Node) -> Node:
    """Return log(tree), distributed over products, quotients and powers wherever that is valid."""
    if tree == "e":
        return _ONE
    if isinstance(tree, Fraction) and tree > 0:
        return Fraction(math.log(tree.numerator) - math.log(tree.denominator))
    if not isinstance(tree, Call):
        return Call("log", (tree,))
    first, last = tree.arguments[0], tree.arguments[-1]
    if tree.name == "^" and isinstance(last, Fraction):
        if last == 0:
            return _ZERO
        is_even = last % 2 == 0 and not is_nonnegative(first)
        return _build_product(last, _build_mantissa_logarithm(Call("abs", (first,)) if is_even else first))
    if tree.name == "/" and is_nonnegative(first):
        return _build_sum(
            _build_mantissa_logarithm(first), _build_product(-_ONE, _build_mantissa_logarithm(last))
        )
    if tree.name == "*":
        logs = [_build_mantissa_logarithm(factor) for factor in tree.arguments if is_nonnegative(factor)]
        signed = [factor for factor in tree.arguments if not is_nonnegative(factor)]
        if len(signed) > _MAX_DIRECT_DEGREE:
            logs += [Call("log", (Call("abs", (factor,)),)) for factor in signed]
            signed = [Call("sign", (factor,)) for factor in signed]
        return _build_sum(*logs, Call("log", (_build_product(*signed),)) if signed else _ZERO)
    return Call("log", (tree,))


def _build_sum(*terms: Node) -> Node:
    operands = tuple(term for term in terms if term != 0)
    return Call("+", operands) if len(operands) > 1 else operands[0] if operands else _ZERO


def _build_product(*factors: Node) -> Node:
    operands = tuple(factor for factor in factors if factor != 1)
    if all(isinstance(factor, Fraction) for factor in operands) and _ZERO in operands:
        return _ZERO
    return Call("*", operands) if len(operands) > 1 else operands[0] if operands else _ONE
