"""Conversion of typed linear inequalities and equalities to matrices."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from explorer import limits
from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.expressions.names import fold_name, parse_coordinate_index
from explorer.expressions.parser import Call, Node, list_variables, negate_tree
from explorer.expressions.polynomials import PolynomialTerms, expand_polynomial
from explorer.expressions.relations import INFINITY, ComparisonChain, parse_chains, prefix_line_number

_MIN_COEFFICIENT, _MAX_COEFFICIENT = 1e-300, 1e300
"""Exact coefficients must convert to normal floats, with a margin for later arithmetic."""


class LinearSystem(NamedTuple):
    """A·x ≤ b and A_eq·x = b_eq, with one column for each of `names`."""

    A: Array
    b: Array
    A_eq: Array
    b_eq: Array
    names: list[str]


def parse_linear_system(text: str) -> LinearSystem:
    """Return the system of the linear relations in `text`, one or more on each line."""
    chains = parse_chains(text)
    constants = {} if _is_pi_variable(chains) else {"pi": Fraction(math.pi)}
    inequalities: list[PolynomialTerms] = []
    equalities: list[PolynomialTerms] = []
    seen: dict[str, None] = {}
    for chain in chains:
        with prefix_line_number(chain.line_number):
            for left, sign, right in chain.iterate_comparisons():
                lesser, greater = (right, left) if sign[0] == ">" else (left, right)
                difference = Call("+", (lesser, negate_tree(greater)))
                variables = dict.fromkeys(list_variables(difference))
                seen |= variables
                if INFINITY in variables:
                    _check_infinite_bound(lesser, sign, greater)
                else:
                    terms = _validate_coefficients(
                        expand_polynomial(difference, require_linear=True, constants=constants)
                    )
                    (equalities if sign == "=" else inequalities).append(terms)
                limits.CONSTRAINTS.check_value(len(inequalities) + len(equalities))
    names = [name for name in seen if name != INFINITY and name not in constants]
    if not names:
        raise InputError(
            "There are no inequalities with variables. Type one on each line, such as x + 2y <= 3."
        )
    names = _order_variables(names)
    return LinearSystem(*_build_matrices(inequalities, names), *_build_matrices(equalities, names), names)


def _is_pi_variable(chains: list[ComparisonChain]) -> bool:
    """Return whether pi is compared with a number, as in 0 <= pi <= 1, which makes it a variable."""
    return any(
        {*list_variables(left), *list_variables(right)} == {"pi"}
        for chain in chains
        for left, _, right in chain.iterate_comparisons()
    )


def _check_infinite_bound(lesser: Node, sign: str, greater: Node) -> None:
    if sign == "=" or not (greater == INFINITY or lesser == negate_tree(INFINITY)):
        raise InputError("Infinity can only be an absent bound, as in -inf <= x <= inf.")


def _validate_coefficients(terms: PolynomialTerms) -> PolynomialTerms:
    if any(not _MIN_COEFFICIENT < abs(coefficient) < _MAX_COEFFICIENT for coefficient in terms.values()):
        raise InputError(
            f"A coefficient's magnitude must be between {_MIN_COEFFICIENT:g} and {_MAX_COEFFICIENT:g}. "
            "Rescale the variables."
        )
    return terms


def _order_variables(names: list[str]) -> list[str]:
    indices = [parse_coordinate_index(name) for name in names]
    if None in indices or len(set(indices)) < len(indices):
        limits.DIMENSION.check_value(len(names))
        # X, Y and x_1, x_2 are sorted too, but leave no gaps: x_11, x_12, x_21 are three variables.
        name_by_index = {parse_coordinate_index(fold_name(name)): name for name in names}
        return (
            [name_by_index[i] for i in range(len(names))]
            if set(name_by_index) == set(range(len(names)))
            else names
        )
    name_by_index = dict(zip(indices, names, strict=True))
    dimension = 1 + max(index or 0 for index in indices)
    limits.DIMENSION.check_value(dimension)
    is_lettered = all(len(name) == 1 for name in names)
    return [name_by_index.get(i, "xyz"[i] if is_lettered else f"x{i + 1}") for i in range(dimension)]


def _build_matrices(system: list[PolynomialTerms], names: list[str]) -> tuple[Array, Array]:
    column_by_name = {name: j for j, name in enumerate(names)}
    rows = np.zeros((len(system), len(names)))
    for row, terms in zip(rows, system, strict=True):
        for monomial in filter(None, terms):
            row[column_by_name[monomial[0]]] = terms[monomial]
    return rows, np.array([-terms.get((), Fraction(0)) for terms in system], dtype=float)
