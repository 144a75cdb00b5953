"""Parse text into a polynomial with rational coefficients and named variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from flint import fmpq

from explorer import limits
from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.expressions.monomials import build_monomial_basis
from explorer.expressions.names import normalize_name
from explorer.expressions.parser import Call, Node, list_variables, parse_tokens, scan_formula
from explorer.expressions.polynomials import expand_polynomial
from explorer.expressions.variable_inference import PolynomialNameResolver
from explorer.sos.exact.algebra import Poly, build_polynomial, get_ring, get_terms, to_rational
from explorer.sos.exact.precision import to_number_array


@dataclass(frozen=True, eq=False)
class ExactPolynomial:
    """A polynomial with rational coefficients.

    Attributes
    ----------
    names : tuple of str
        The variables' names, in natural order.
    exact : flint.fmpq_mpoly
        The expanded polynomial, with the variables renamed x1, x2, … in the order of `names`.
    summands : tuple of flint.fmpq_mpoly
        The top-level terms of the input text, which sum to `exact`.
    """

    names: tuple[str, ...]
    exact: Poly
    summands: tuple[Poly, ...] = ()

    @property
    def degree(self) -> int:
        """The highest total degree of a term."""
        return max(int(self.exact.total_degree()), 0)

    def coefficients(self, degree: int) -> Array:
        """Return the coefficients, rounded to floats.

        Parameters
        ----------
        degree : int
            The maximum total degree of the monomials to include.

        Returns
        -------
        ndarray of shape (coefficient_count,)
            One coefficient for each monomial, in graded order with the constant first.
        """
        term_map, direction_exponents = get_terms(self.exact), [0] * len(self.names)
        powers = build_monomial_basis(len(self.names), degree).exponents.tolist()
        return to_number_array(
            (term_map.get((*power, *direction_exponents), fmpq(0)) for power in powers), high_precision=False
        )

    def with_coefficients(self, coefficients: Array, degree: int) -> ExactPolynomial:
        """Return a polynomial in the same variables with other coefficients.

        Parameters
        ----------
        coefficients : ndarray of shape (coefficient_count,)
            Coefficients in graded order with the constant first. The floats are taken exactly.
        degree : int
            The maximum total degree of their monomials.

        Returns
        -------
        ExactPolynomial
            The new polynomial.
        """
        powers = build_monomial_basis(len(self.names), degree).exponents.tolist()
        direction_exponents = [0] * len(self.names)
        term_map = {
            (*power, *direction_exponents): to_rational(c)
            for power, c in zip(powers, coefficients.tolist(), strict=True)
        }
        return ExactPolynomial(self.names, build_polynomial(self.exact.context(), term_map))


def parse_polynomial(text: str) -> Node:
    """Return the syntax tree of a polynomial, inferring its variables from `text`."""
    tokens = scan_formula(text)
    return parse_tokens(tokens, PolynomialNameResolver(tokens))


def read_polynomial(text: str) -> ExactPolynomial:
    """Parse and expand text such as `(x + y)^4 - 1e-10 x^2`. Decimals are exact.

    >>> read_polynomial("(b - a)^2").exact
    x1^2 - 2*x1*x2 + x2^2
    """
    tree = parse_polynomial(text)
    names = tuple(sorted(list_variables(tree), key=_get_natural_sort_key)) or ("x",)
    limits.POLYNOMIAL_VARIABLES.check_value(len(names))
    if "pi" in names:
        raise InputError("Coefficients must be exact. Write pi as a decimal, such as 3.14159.")
    ring = get_ring(len(names))

    def expand_exactly(node: Node) -> Poly:
        terms = expand_polynomial(node).items()
        return build_polynomial(
            ring, {(*map(m.count, names), *[0] * len(names)): to_rational(c) for m, c in terms}
        )

    return ExactPolynomial(names, expand_exactly(tree), tuple(map(expand_exactly, _iterate_summands(tree))))


def _get_natural_sort_key(name: str) -> tuple[str, int, str]:
    name = normalize_name(name)
    return re.sub("[0-9]+$", "", name), len(name), name


def _iterate_summands(tree: Node) -> Iterator[Node]:
    """Yield the terms of a sum, distributing a constant factor over a nested sum."""
    if isinstance(tree, Call) and tree.name == "+":
        for argument in tree.arguments:
            yield from _iterate_summands(argument)
    elif (
        isinstance(tree, Call)
        and tree.name == "*"
        and sum(map(bool, map(list_variables, tree.arguments))) == 1
    ):
        *constants, varying = sorted(tree.arguments, key=lambda factor: bool(list_variables(factor)))
        multiple = expand_polynomial(Call("*", tuple(constants))).get((), Fraction(0))
        yield from (Call("*", (multiple, summand)) for summand in _iterate_summands(varying))
    else:
        yield tree
