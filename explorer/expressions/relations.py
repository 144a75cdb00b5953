"""Parsing of inequalities and equalities into chains of comparisons between syntax trees."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise, product
from typing import NamedTuple

from explorer import limits
from explorer.errors import InputError
from explorer.expressions.lexer import COMPARISONS, END, Token, TokenKind, scan_text
from explorer.expressions.parser import NUMBER_HINT, Node, Parser, list_variables
from explorer.expressions.variable_inference import LinearNameResolver

INFINITY = "inf"

_STATEMENT = re.compile(r'(?:"[^"]*"|`[^`]*`|[^;#])+|#.*')
# 1,000 and 1,500,000 cannot be decimals, but 1,500 can.
_THOUSANDS = re.compile(r"(?<![\w.,])[1-9][0-9]{0,2}(?:(?:,[0-9]{3}){2,}|,000)(?![0-9]|,[0-9])")


class ComparisonChain(NamedTuple):
    """Comparisons such as 0 <= x, y <= 1, typed on line `line_number`. Each side lists its expressions."""

    sides: tuple[tuple[Node, ...], ...]
    signs: tuple[str, ...]
    line_number: int

    def iterate_comparisons(self) -> Iterator[tuple[Node, str, Node]]:
        """Yield each (left, sign, right) that the chain states."""
        for sign, sides in zip(self.signs, pairwise(self.sides), strict=True):
            yield from ((left, sign, right) for left, right in product(*sides))


@contextmanager
def prefix_line_number(line_number: int) -> Iterator[None]:
    """Prefix the message of any InputError from the block with `line_number`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Line {line_number}: {error}") from None


def parse_chains(text: str) -> list[ComparisonChain]:
    """Return the relations in `text`, which lines, semicolons, commas and `and` separate."""
    if not isinstance(text, str):
        raise InputError(f"Inequalities must be text; got {type(text).__name__}.")
    limits.INEQUALITIES_LENGTH.check_value(len(text))
    statements: list[tuple[int, list[Token]]] = []
    for line_number, line in enumerate(text.splitlines(), 1):
        with prefix_line_number(line_number):
            for part in _STATEMENT.findall(line):
                if part.strip() and not part.startswith("#"):
                    statements += [(line_number, tokens) for tokens in _scan_statements(part)]
        limits.CONSTRAINTS.check_value(len(statements))
    resolver = LinearNameResolver([tokens for _, tokens in statements])
    chains: list[ComparisonChain] = []
    for line_number, tokens in statements:
        with prefix_line_number(line_number):
            chains += _join_lists(_parse_items(Parser(tokens, resolver), line_number))
    return chains


def _scan_statements(text: str) -> list[list[Token]]:
    statements: list[list[Token]] = [[]]
    for token in scan_text(_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)):
        keyword = token.text.lower() if token.kind is TokenKind.WORD else ""
        if keyword == "or":
            raise InputError("A body satisfies all of its inequalities, so they cannot be joined by 'or'.")
        if keyword == "and":
            statements.append([])
        else:
            statements[-1].append(token._replace(text=INFINITY) if keyword in ("inf", "infinity") else token)
    return statements


def _parse_items(parser: Parser, line_number: int) -> list[ComparisonChain]:
    """Return the comma-separated items of one statement. A bare name is a chain with no signs."""
    items: list[ComparisonChain] = []
    splits_number = False
    while True:
        sides, signs = [parser.parse_sum()], []
        while sign := parser.accept_operator(*COMPARISONS):
            signs.append(sign)
            sides.append(parser.parse_sum())
        items.append(ComparisonChain(tuple((side,) for side in sides), tuple(signs), line_number))
        if not parser.accept_operator(","):
            break
        splits_number |= (
            parser.peek_token(-2).kind is parser.token.kind is TokenKind.NUMBER
            and not parser.token.follows_space
        )
    parser.expect_operator(END.text)
    # 0 <= 1,5x <= 3 would otherwise pass as 0 <= 1 and 5x <= 3.
    comparisons = (comparison for item in items for comparison in item.iterate_comparisons())
    if splits_number and (
        any(not item.signs and not _is_name(item.sides[0]) for item in items)
        or any(not list_variables(left) and not list_variables(right) for left, _, right in comparisons)
    ):
        raise InputError(f"A comma between digits is ambiguous. {NUMBER_HINT}")
    return items


def _join_lists(items: Sequence[ComparisonChain]) -> list[ComparisonChain]:
    """Give each name in `x, y >= 0` or `0 <= x, y <= 1` the bounds of its list."""
    chains: list[ComparisonChain] = []
    names: list[Node] = []
    for item in items:
        if not item.signs and _is_name(item.sides[0]):
            names += item.sides[0]
            continue
        if not item.signs or (names and not _is_name(item.sides[0])):
            raise _build_comparison_error()
        chain = item._replace(sides=((*names, *item.sides[0]), *item.sides[1:]))
        if chains and (names or len(items) == 2) and _is_interval(chains[-1], item):
            lower = chains.pop()
            sides = (lower.sides[0], (*lower.sides[1], *chain.sides[0]), chain.sides[1])
            chain = chain._replace(sides=sides, signs=lower.signs + chain.signs)
        chains.append(chain)
        names = []
    if names:
        if not chains or not _is_bound(chains[-1].sides):
            raise _build_comparison_error()
        bound, listed = chains[-1].sides
        chains[-1] = chains[-1]._replace(sides=(bound, (*listed, *names)))
    return chains


def _is_name(side: tuple[Node, ...]) -> bool:
    return isinstance(side[0], str)


def _is_bound(sides: Sequence[tuple[Node, ...]]) -> bool:
    """Return whether `sides` are a constant and a name."""
    return len(sides) == 2 and set(list_variables(sides[0][0])) <= {"pi", INFINITY} and _is_name(sides[1])


def _is_interval(first: ComparisonChain, last: ComparisonChain) -> bool:
    same_direction = first.signs[0][0] == last.signs[0][0] != "="
    return same_direction and _is_bound(first.sides) and _is_bound(last.sides[::-1])


def _build_comparison_error() -> InputError:
    return InputError("The expression has no comparison operator. Use <=, >= or =, as in x + 2y <= 3.")
