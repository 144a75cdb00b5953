"""Name resolvers for text with undeclared variables, which decide whether `ab` is a name or a product."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

from explorer.errors import InputError
from explorer.expressions.lexer import END, Token, TokenKind
from explorer.expressions.name_resolution import NameResolver, build_function_error
from explorer.expressions.names import (
    GREEK_LETTERS,
    MAX_PRODUCT_LENGTH,
    MAX_QUOTED_NAME_LENGTH,
    get_function,
    normalize_name,
    split_word,
)
from explorer.expressions.scientific_notation import split_false_exponents

_SYMBOL = re.compile(r"Δ?[a-zA-Zα-ωΑ-Ω](?:_?[0-9]+|_[a-z](?=[a-zA-Z]_|$))?")
"""A letter and its index, if it has one."""
_COORDINATE = re.compile(r"[xyzXYZ](?:_?[0-9]+)?")
_MAX_ALPHABET_DISTANCE = 3
"""Two unknown letters this close are a product, as in the determinant ad − bc."""


class InferringNameResolver(NameResolver):
    """Takes its variables from `statements`, the tokens of the whole text. A quoted name is never split."""

    is_polynomial = True

    def __init__(self, statements: Sequence[Sequence[Token]]) -> None:
        pairs = [pair for tokens in statements for pair in pairwise([*tokens, END])]
        self._quoted = {token.text for token, _ in pairs if token.kind is TokenKind.QUOTED}
        self._words = list(
            dict.fromkeys(
                token.text
                for token, following in pairs
                if token.kind is TokenKind.WORD
                and not get_function(token.text)
                and not following.is_operator("(")
            )
        )
        self._known = set(map(normalize_name, [*self._words, *self._quoted]))
        self.variables = self._known
        # The e of d+2e+3f is a variable in the other statements too. Errors are raised later, by line.
        for tokens in statements:
            with suppress(InputError):
                split_tokens = split_false_exponents(tokens, self._known)
                self._known |= {token.text for token in split_tokens if token.kind is TokenKind.WORD} & {
                    "e",
                    "E",
                }
        self._spellings: dict[str, str] = {}
        self._factors: dict[str, tuple[str, ...]] = {}

    def _resolve_name(self, token: Token, following: Token) -> list[Token]:
        word = token.text
        if word not in self._factors:
            self._factors[word] = (word,) if word in self._quoted else self._split_into_factors(word)
        factors = self._factors[word]
        if token.kind is TokenKind.WORD and following.is_operator("(") and not self._is_known(factors[-1]):
            is_symbol = _SYMBOL.fullmatch(factors[-1]) and factors[-1] not in ("f", "g", "h")
            if not (is_symbol or factors[-1] == "pi" or get_function(factors[-1])):
                raise build_function_error(word)
        return [
            Token(TokenKind.FUNCTION, str(get_function(factor)))
            if len(factors) > 1 and get_function(factor)
            else Token(TokenKind.VARIABLE, self._spellings.setdefault(normalize_name(factor), factor))
            for factor in factors
        ]

    def _split_into_factors(self, word: str) -> tuple[str, ...]:
        """Return the factors of `word`, or itself if it is a name. Words like xy and pix are split."""
        splits = split_word(word, lambda factor: factor == "pi" or bool(_COORDINATE.fullmatch(factor)))
        return splits[0] if splits else (word,)

    def _is_known(self, name: str) -> bool:
        return normalize_name(name) in self._known

    def _split_into_variables(self, word: str) -> tuple[str, ...] | None:
        splits = split_word(word, lambda factor: factor != word and self._is_known(factor))
        return splits[0] if splits else None


class LinearNameResolver(InferringNameResolver):
    """A linear system has no products of variables, so a word is a name unless it concatenates others."""

    def __init__(self, statements: Sequence[Sequence[Token]]) -> None:
        super().__init__(statements)
        self._words_by_casefold: dict[str, str] = {}

    def _split_into_factors(self, word: str) -> tuple[str, ...]:
        factors = super()._split_into_factors(word)
        if len(factors) > 1:
            return factors
        if product := self._split_into_variables(word):
            raise InputError(
                f"{word} is ambiguous: the product {'*'.join(product)} is not linear."
                f' If it is another variable, write "{word}" in quotation marks.'
            )
        other = self._words_by_casefold.setdefault(word.casefold(), word)
        if other != word and word.isalpha() and len(word) > 2:
            raise InputError(
                f"{other[:MAX_QUOTED_NAME_LENGTH]} and {word[:MAX_QUOTED_NAME_LENGTH]} differ only in case."
                " Use one spelling, or if they are two variables, put one in quotation marks."
            )
        return factors


class PolynomialNameResolver(InferringNameResolver):
    """A word is a product if its spelling or the other variables show that."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        super().__init__([tokens])
        # Each product adds its factors to the variables, which may decide another word.
        pending = [word for word in self._words if word not in self._quoted]
        while products := {
            word: factors for word in pending if len(factors := self._infer_factors(word) or ()) > 1
        }:
            self._factors |= products
            self._known.update(normalize_name(factor) for factors in products.values() for factor in factors)
            pending = [word for word in pending if word not in products]
        for word in self._words:
            for factor in self._factors.get(word, (word,)):
                self._check_not_power(factor)

    def _split_into_factors(self, word: str) -> tuple[str, ...]:
        factors = self._infer_factors(word)
        if factors is None:
            raise InputError(
                f"{word} could be one variable or a product. Write {'*'.join(_SYMBOL.findall(word))} for the"
                f' product, or "{word}" in quotation marks for the variable.'
            )
        return factors

    def _infer_factors(self, word: str) -> tuple[str, ...] | None:
        """Return the factors of `word`, or None if it is ambiguous."""
        if word.lower() in GREEK_LETTERS or _SYMBOL.fullmatch(word) or len(word) > MAX_PRODUCT_LENGTH:
            return (word,)
        splits = split_word(
            word, lambda factor: factor == "pi" or bool(_COORDINATE.fullmatch(factor) or get_function(factor))
        )
        if splits and not {"min", "max"} & set(splits[0]):
            return splits[0]
        if product := self._split_into_variables(word):
            return product
        symbols = tuple(_SYMBOL.findall(word))
        if "".join(symbols) != word:
            return (word,)
        is_product = self._is_product(symbols)
        return None if is_product is None else symbols if is_product else (word,)

    def _is_product(self, symbols: tuple[str, ...]) -> bool | None:
        """Return whether `symbols`, not all of them known variables, are a product; None if ambiguous."""
        unknown = {symbol for symbol in symbols if not self._is_known(symbol)}
        known = set(symbols) - unknown
        letters = [symbol[0].lower() for symbol in symbols]
        distances = [ord(second) - ord(first) for first, second in pairwise(letters)]
        if unknown & {"o", "O"}:  # It looks like zero, so it is not used as a variable.
            return False
        if all(len(symbol) > 1 for symbol in symbols[:-1]) or set(distances) == {1}:  # x1y1, abc
            return True
        if re.fullmatch("[a-c][xyz]+|.?(xy|xz|yz|xyz).?", "".join(letters)):  # ax, xyt
            return True
        if len(symbols) == 2:
            return True if known or 0 < distances[0] <= _MAX_ALPHABET_DISTANCE else None
        # Monomials are written in alphabetical order, and words have vowels.
        resembles_monomial = min(distances) >= 0 or not set(letters) & set("aeiou")
        if len(known) >= len(unknown):
            return True if resembles_monomial and len(unknown) == 1 else None
        return None if known and resembles_monomial and len(symbols) == 3 else False

    def _check_not_power(self, name: str) -> None:
        """Raise InputError for x2 in a text with x and no x1, such as a pasted x2 + 3xy + y2."""
        if (
            re.fullmatch("[a-zA-Z][2-9]", name)
            and name not in self._quoted
            and self._is_known(name[0])
            and not self._is_known(f"{name[0]}1")
        ):
            raise InputError(
                f"{name} beside {name[0]} is ambiguous. Write {name[0]}^{name[1]} for the power,"
                f" or {name[0]}_{name[1]} for another variable."
            )
