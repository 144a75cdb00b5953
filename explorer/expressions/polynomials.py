"""Expansion of a syntax tree into a polynomial with exact rational coefficients."""

import math
from collections import defaultdict
from collections.abc import Mapping
from fractions import Fraction

from explorer import limits
from explorer.errors import InputError
from explorer.expressions.parser import Node

PolynomialTerms = dict[tuple[str, ...], Fraction]
"""Coefficients by monomial, which lists its variables in order with repeats: x²y is ("x", "x", "y")."""

_MAX_EXPONENT = 400
"""Bounds the cost of one power of a number, and exceeds the decimal exponent of every float."""


def expand_polynomial(
    tree: Node, *, require_linear: bool = False, constants: Mapping[str, Fraction] | None = None
) -> PolynomialTerms:
    """Return the nonzero terms of `tree`, with each name in `constants` replaced by its value.

    Raise InputError if it is not a polynomial, exceeds a limit, or is nonlinear and `require_linear` is set.
    """
    return _PolynomialExpander(require_linear, constants or {}).expand_tree(tree)


class _PolynomialExpander:
    """Expands a tree, and counts the products of terms to enforce `limits.TERM_PRODUCTS`."""

    def __init__(self, require_linear: bool, constants: Mapping[str, Fraction]) -> None:
        self._requires_linear, self._constants, self._product_count = require_linear, constants, 0

    def expand_tree(self, tree: Node) -> PolynomialTerms:
        if isinstance(tree, Fraction):
            return {(): tree} if tree else {}
        if isinstance(tree, str):
            return (
                self.expand_tree(self._constants[tree]) if tree in self._constants else {(tree,): Fraction(1)}
            )
        if tree.name not in "+*/^":
            raise InputError(
                f"{tree.name}(…) is not allowed here. Use only +, -, *, integer powers and numbers."
            )
        first, *rest = map(self.expand_tree, tree.arguments)
        if tree.name == "+":
            total: PolynomialTerms = defaultdict(Fraction)
            for terms in (first, *rest):
                for monomial, coefficient in terms.items():
                    total[monomial] += coefficient
            return _prune_terms(total)
        if tree.name == "/":
            return self._multiply_terms(first, self._compute_power(rest[0], -1))
        if tree.name == "^":
            exponent = rest[0].get((), Fraction(0))
            if any(rest[0]) or exponent.denominator != 1 or abs(exponent) > _MAX_EXPONENT:
                raise InputError(f"Each exponent must be an integer of magnitude {_MAX_EXPONENT} or less.")
            return self._compute_power(first, int(exponent))
        for factor in rest:
            first = self._multiply_terms(first, factor)
        return first

    def _check_degree(self, degree: int) -> None:
        if self._requires_linear and degree > 1:
            raise InputError(
                "It is not linear: variables cannot be multiplied together or raised to a power."
            )
        limits.POLYNOMIAL_DEGREE.check_value(degree)

    def _compute_power(self, base: PolynomialTerms, exponent: int) -> PolynomialTerms:
        if exponent < 0:
            if any(base) or not base:
                raise InputError("Division is only allowed by a number other than 0, not by a variable.")
            base = {(): 1 / base[()]}
        self._check_degree(abs(exponent) * max(map(len, base), default=0))
        if len(base) == 1:
            return _prune_terms(
                {tuple(sorted(m * abs(exponent))): c ** abs(exponent) for m, c in base.items()}
            )
        result: PolynomialTerms = {(): Fraction(1)}
        for _ in range(abs(exponent)):
            result = self._multiply_terms(result, base)
        return result

    def _multiply_terms(self, first: PolynomialTerms, second: PolynomialTerms) -> PolynomialTerms:
        self._check_degree(max(map(len, first), default=0) + max(map(len, second), default=0))
        self._product_count += len(first) * len(second)
        limits.TERM_PRODUCTS.check_value(self._product_count)
        product: PolynomialTerms = defaultdict(Fraction)
        for left, a in first.items():
            for right, b in second.items():
                product[tuple(sorted(left + right))] += a * b
        return _prune_terms(product)


def _prune_terms(terms: PolynomialTerms) -> PolynomialTerms:
    max_magnitude = max((max(abs(c.numerator), c.denominator) for c in terms.values()), default=1)
    limits.COEFFICIENT_DIGITS.check_value(int(math.log10(max_magnitude)) + 1)
    return {monomial: coefficient for monomial, coefficient in terms.items() if coefficient}
