"""Static analysis of a formula's syntax tree: mixture terms, possible poles, and length scale."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product

from explorer.expressions.log_domain import CONSTANTS, evaluate_rational, is_nonnegative
from explorer.expressions.parser import Call, Node, list_variables

_MAX_TERMS = 64
"""A product is not distributed past this many terms, each of which costs a search for modes."""
_MAX_LENGTH_SCALE = Fraction(10**120)
"""Leaves a margin below 1e150, past which squared distances overflow."""


def split_mixture(tree: Node) -> list[Node]:
    """Return the terms of `tree`, with products distributed over each sum or maximum that has a peaked term.

    A search of the sum can miss a narrow mode in the tail of a wide one; a search of its term finds it.
    """
    terms = _distribute_products(tree)
    return [Call("abs", (term,)) for term in terms] if len(terms) > 1 else []


def find_singular_arguments(tree: Node) -> list[Node]:
    """Return the subformulas at whose zeros `tree` may be infinite, innermost first."""
    arguments = dict.fromkeys(_iterate_singular_arguments(tree))
    return [argument for argument in arguments if not _is_constant(argument) and not _is_positive(argument)]


def relax_cutoffs(tree: Node) -> Node:
    """Return `tree` with each max(u, 0) replaced by exp(u), which leads a search to where u is positive."""
    if not isinstance(tree, Call):
        return tree
    arguments = tuple(map(relax_cutoffs, tree.arguments))
    if tree.name == "max" and 0 in arguments:
        return Call(
            "exp", (Call("max", tuple(argument for argument in arguments if argument != 0) or arguments),)
        )
    return Call(tree.name, arguments)


def estimate_length_scale(tree: Node) -> float:
    """Return the largest magnitude among the numbers in `tree` and their reciprocals."""
    if isinstance(tree, Call):
        return max(map(estimate_length_scale, tree.arguments))
    if isinstance(tree, str) or tree == 0:
        return 1.0
    return float(min(max(abs(tree), 1 / abs(tree)), _MAX_LENGTH_SCALE))


def substitute_subtree(tree: Node, old: Node, new: Node) -> Node:
    """Return `tree` with `new` in place of each occurrence of `old`."""
    if tree == old:
        return new
    if not isinstance(tree, Call):
        return tree
    return Call(tree.name, tuple(substitute_subtree(argument, old, new) for argument in tree.arguments))


def _distribute_products(tree: Node) -> list[Node]:
    if not isinstance(tree, Call) or not _has_peak_operation(tree):
        return [tree]
    if tree.name in ("+", "max"):
        terms = [
            term for argument in tree.arguments if argument != 0 for term in _distribute_products(argument)
        ]
        return terms if len(terms) > 1 else [tree]
    if tree.name == "*":
        choices: list[list[Node]] = []
        term_count = 1
        for factor in tree.arguments:
            terms = _distribute_products(factor)
            choices.append(terms if term_count * len(terms) <= _MAX_TERMS else [factor])
            term_count *= len(choices[-1])
        return [Call("*", factors) for factors in product(*choices)]
    if tree.name in ("abs", "sqrt") or (tree.name == "^" and (evaluate_rational(tree.arguments[1]) or 0) > 0):
        base, *rest = tree.arguments
        return [Call(tree.name, (Call("abs", (term,)), *rest)) for term in _distribute_products(base)]
    return [tree]


def _has_peak_operation(tree: Node) -> bool:
    """Return whether `tree` has an operation that can make a localised peak, which a polynomial cannot."""
    if not isinstance(tree, Call) or _is_constant(tree):
        return False
    if tree.name in ("exp", "max") or (tree.name == "/" and not _is_constant(tree.arguments[1])):
        return True
    return _has_negative_power(tree) or any(map(_has_peak_operation, tree.arguments))


def _has_negative_power(tree: Call) -> bool:
    """Return whether `tree` is a power whose exponent is, or may be, negative."""
    if tree.name != "^":
        return False
    exponent = evaluate_rational(tree.arguments[1])
    return exponent is None or exponent < 0


def _iterate_singular_arguments(tree: Node) -> Iterator[Node]:
    if not isinstance(tree, Call):
        return
    for argument in tree.arguments:
        yield from _iterate_singular_arguments(argument)
    if tree.name == "/":
        yield from _iterate_factors(tree.arguments[1])
    elif tree.name == "log" or _has_negative_power(tree):
        yield from _iterate_factors(tree.arguments[0])


def _iterate_factors(tree: Node) -> Iterator[Node]:
    """Yield the simplest subformulas whose zeros are those of `tree`."""
    if not isinstance(tree, Call):
        yield tree
    elif tree.name == "*":
        for factor in tree.arguments:
            yield from _iterate_factors(factor)
    elif tree.name in ("abs", "sqrt", "/") or (tree.name == "^" and not _has_negative_power(tree)):
        yield from _iterate_factors(tree.arguments[0])
    else:
        yield tree


def _is_constant(tree: Node) -> bool:
    return set(list_variables(tree)) <= set(CONSTANTS)


def _is_positive(tree: Node) -> bool:
    if not isinstance(tree, Call):
        return tree > 0 if isinstance(tree, Fraction) else tree in CONSTANTS
    if tree.name == "+":
        return is_nonnegative(tree) and any(map(_is_positive, tree.arguments))
    if tree.name in ("*", "/", "min", "max"):
        return (any if tree.name == "max" else all)(map(_is_positive, tree.arguments))
    return _is_positive(tree.arguments[0]) if tree.name in ("^", "sqrt") else tree.name in ("exp", "cosh")
