"""Disambiguation of scientific notation: `2e+3` is either 2000 or 2·e + 3 for a variable e."""

import re
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from explorer.errors import InputError
from explorer.expressions.lexer import COMPARISONS, END, Token, TokenKind, scan_text

_SCIENTIFIC = re.compile(r"([0-9.]+)([eE])([-+]?)([0-9]+)")
_MIN_USUAL_EXPONENT = 3  # 20 and 0.02 are shorter as decimals.


class _NumberContext(NamedTuple):
    """The tokens around a number, and whether its statement puts spaces around the other + and - signs."""

    previous: Token
    following: Token
    has_spaced_signs: bool


def split_false_exponents(tokens: Sequence[Token], variables: Container[str]) -> Iterator[Token]:
    """Yield `tokens`, with each number that is really a term in a variable e split into its parts."""
    if not any(token.kind is TokenKind.NUMBER and "e" in token.text.lower() for token in tokens):
        yield from tokens
        return
    has_spaced_signs = any(
        sign.is_operator("+", "-") and sign.follows_space and operand.follows_space
        for sign, operand in pairwise(tokens)
    )
    for previous, token, following in zip([END, *tokens], tokens, [*tokens[1:], END], strict=False):
        match = _SCIENTIFIC.fullmatch(token.text) if token.kind is TokenKind.NUMBER else None
        if match is None:
            yield token
            continue
        mantissa, letter, sign, exponent = match.groups()
        is_number = _is_scientific(match, variables, _NumberContext(previous, following, has_spaced_signs))
        if is_number is None:
            term = f"{mantissa}*{letter} {sign} {exponent}" if sign else f"{mantissa}*{letter}{exponent}"
            raise InputError(
                f"{token.text} is ambiguous. Write {mantissa}*10^{sign.strip('+')}{exponent} for the number,"
                f" or {term} for a term in the variable."
            )
        if is_number:
            yield token
        else:
            yield token._replace(text=mantissa)
            yield from scan_text(letter + sign + exponent)


def _is_scientific(match: re.Match[str], variables: Container[str], context: _NumberContext) -> bool | None:
    """Return whether `match` is one number, or None if both readings are plausible."""
    mantissa, letter, sign, exponent = match.groups()
    previous, following, has_spaced_signs = context
    if not sign:
        return True if letter + exponent not in variables else None if mantissa == "1" else False
    if exponent.startswith("0"):
        return True
    alphabet = "ABCDFGH" if letter == "E" else "abcdfgh"
    d, f = alphabet[3], alphabet[4]
    is_variable, has_neighbor = letter in variables, d in variables or f in variables
    factor = following.text if following.kind in (TokenKind.WORD, TokenKind.QUOTED) else ""
    is_in_unspaced_sum = previous.is_operator("+", "-") and not previous.follows_space
    # A coefficient of 1 is normally omitted, so 1e… suggests a number.
    has_coefficient = mantissa != "1"
    if sign == "+" and factor:
        # A positive exponent is typed without its sign, unless a program printed the number.
        if has_coefficient and (is_variable or factor == f):
            return False
        is_ambiguous = is_in_unspaced_sum and (has_neighbor or (has_coefficient and factor in set(alphabet)))
        return None if is_variable or is_ambiguous else True
    if not has_coefficient:
        return True
    if not is_variable:
        return None if has_neighbor and is_in_unspaced_sum else True
    if factor == f:
        return None if has_spaced_signs else False
    if is_in_unspaced_sum and not factor and (sign == "+" or int(exponent) < _MIN_USUAL_EXPONENT):
        return False
    is_bound = all(token.is_operator(END.text, ",", *COMPARISONS) for token in (previous, following))
    is_usual = "." in mantissa or (int(exponent) >= _MIN_USUAL_EXPONENT and not has_neighbor)
    return True if has_spaced_signs or (is_bound and is_usual) else None
