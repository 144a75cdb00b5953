"""Name resolution: the `NameResolver` interface, and the resolver for a formula on a body."""

import re
from abc import ABC, abstractmethod
from collections.abc import Container, Sequence

from explorer import limits
from explorer.errors import InputError
from explorer.expressions.lexer import COMPARISONS, END, Token, TokenKind
from explorer.expressions.names import (
    FUNCTIONS,
    MAX_QUOTED_NAME_LENGTH,
    VARIADIC_FUNCTIONS,
    fold_name,
    format_names,
    get_function,
    normalize_name,
    parse_coordinate_index,
    split_word,
)
from explorer.expressions.scientific_notation import split_false_exponents

# Before a bracket these are never products, even where each of their letters is a variable.
_UNSUPPORTED_FUNCTIONS = frozenset(
    {"tan", "cot", "sec", "csc", "sinh", "sech", "sinc", "asin", "acos", "atan", "erf", "pow", "sgn", "sign"}
)
BUILT_IN_NAMES = {"pi": TokenKind.CONSTANT, "e": TokenKind.CONSTANT, "r": TokenKind.VARIABLE}


class NameResolver(ABC):
    """Resolves each word to variables, constants and functions."""

    variables: Container[str]
    """The variables' normalised names."""
    is_polynomial = False
    """Whether the text must be a polynomial, so that no variable can be in an exponent or a divisor."""

    def resolve_tokens(self, tokens: Sequence[Token]) -> list[Token]:
        """Return the lexer's tokens, with no WORD or QUOTED left."""
        tokens = list(split_false_exponents(tokens, self.variables))
        resolved: list[Token] = []
        for token, following in zip(tokens, [*tokens[1:], END], strict=False):
            if token.kind not in (TokenKind.WORD, TokenKind.QUOTED):
                resolved.append(token)
            elif token.kind is TokenKind.WORD and (function := self._match_function(token.text, following)):
                resolved.append(Token(TokenKind.FUNCTION, function, token.follows_space))
            else:
                first, *rest = self._resolve_name(token, following)
                resolved += [first._replace(follows_space=token.follows_space), *rest]
        return resolved

    @abstractmethod
    def _resolve_name(self, token: Token, following: Token) -> list[Token]:
        """Return the factors of a word or a quoted name."""

    def _match_function(self, word: str, following: Token) -> str | None:
        function = get_function(word)
        if following.is_operator("("):
            if word.lower() in _UNSUPPORTED_FUNCTIONS and word not in self.variables:
                raise build_function_error(word)
            return function
        has_no_argument = following.is_operator("*", "/", "+", ")", ",", END.text, *COMPARISONS)
        return (
            None if has_no_argument or function in VARIADIC_FUNCTIONS or word in self.variables else function
        )


def build_function_error(word: str) -> InputError:
    """Return the error for an unknown `word` before a bracket."""
    name = word[:MAX_QUOTED_NAME_LENGTH]
    return InputError(f"There is no function {name!r}. Use {', '.join(FUNCTIONS)}, or * to multiply.")


class BodyNameResolver(NameResolver):
    """Resolves a body's `names` to x1, x2, …. They take precedence over pi, e, r and positional names.

    With no `names` the body is not known yet, and x, y, z and unknown words stay in the tree as they are.
    """

    def __init__(self, names: Sequence[str] | None = None) -> None:
        self._names = names
        indexed = list(enumerate(names or ()))
        self._indices = {normalize_name(name): i for i, name in indexed} | {name: i for i, name in indexed}
        self.variables = self._indices
        self._folded_indices: dict[str, list[int]] = {}
        for index, name in indexed:
            self._folded_indices.setdefault(fold_name(name), []).append(index)
        # A positional name is rejected where it could be confused with one of `names`.
        similar = [(i, fold_name(name)) for i, name in indexed if re.fullmatch(r"[xyz]\d*", fold_name(name))]
        self._allows_numbered = all(name == f"x{i + 1}" for i, name in similar if re.match(r"x\d", name))
        self._allows_lettered = all(name == f"x{i + 1}" for i, name in similar)
        self._lettered_word = self._declared_word = ""
        self._unknown_words: list[tuple[str, Token]] = []

    def resolve_tokens(self, tokens: Sequence[Token]) -> list[Token]:
        resolved = super().resolve_tokens(tokens)
        # flour(1 - sugar) may be a product on some body, but gamma(x) is a call.
        if self._unknown_words and all(
            len(word) > 1 and following.is_operator("(") for word, following in self._unknown_words
        ):
            raise build_function_error(self._unknown_words[0][0])
        return resolved

    def _resolve_name(self, token: Token, following: Token) -> list[Token]:
        word = token.text
        splits: list[tuple[str, ...]] = [(word,)] if self._look_up_token(word) else []
        if not splits and token.kind is TokenKind.WORD:
            splits = split_word(
                word, lambda factor: bool(self._look_up_token(factor) or get_function(factor))
            )
            splits = [split for split in splits if self._is_product(split, following)]
        if len(splits) > 1:
            raise InputError(f"{word} is ambiguous. Write {' or '.join(map('*'.join, splits))}.")
        if not splits:
            if self._names is None:
                self._unknown_words.append((word, following))
                return [Token(TokenKind.VARIABLE, word)]
            raise self._build_name_error(word, following, self._names)
        for factor in splits[0]:
            self._check_naming_consistency(factor)
        return [
            self._look_up_token(name) or Token(TokenKind.FUNCTION, str(get_function(name)))
            for name in splits[0]
        ]

    def _look_up_token(self, word: str) -> Token | None:
        index = self._find_declared_index(word)
        if index is None:
            name = "pi" if word.lower() == "pi" else word
            if name in BUILT_IN_NAMES:
                return Token(BUILT_IN_NAMES[name], name)
            index = self._find_positional_index(word)
            if self._names is None and word in ("x", "y", "z"):
                return Token(TokenKind.VARIABLE, word)
        return None if index is None else Token(TokenKind.VARIABLE, f"x{index + 1}")

    def _find_declared_index(self, word: str) -> int | None:
        index = self._indices.get(word, self._indices.get(normalize_name(word)))
        # t and T are different variables, but flour and Flour are not.
        if index is None and (len(word) > 1 or word in "xyzXYZ") and word.strip("_") == word:
            matches = self._folded_indices.get(fold_name(word), [])
            return matches[0] if len(matches) == 1 else None
        return index

    def _find_positional_index(self, word: str) -> int | None:
        index = parse_coordinate_index(normalize_name(word).lower())
        if index is None or self._names is None:
            return index
        is_allowed = self._allows_lettered if len(word) == 1 else self._allows_numbered
        return index if is_allowed and index < len(self._names) else None

    def _is_product(self, factors: tuple[str, ...], following: Token) -> bool:
        """Accept xe^x, xsin(x) and sinx, but not words that split by chance, such as rye and cost."""
        for factor, successor in zip(factors, [*factors[1:], following.text], strict=True):
            token = self._look_up_token(factor)
            if token is None and not re.fullmatch(r"[(^r]|pi|[xyzXYZ][_\d]*", successor):
                return following.follows_space and factor == factors[-1] and following is not END
            if token == Token(TokenKind.CONSTANT, "e") and successor != "^":
                return False
        return True

    def _check_naming_consistency(self, word: str) -> None:
        """Raise InputError for a formula such as flour*x, which mixes the body's names with x, y or z."""
        if self._find_declared_index(word) is None:
            self._lettered_word = word if word.lower() in ("x", "y", "z") else self._lettered_word
        elif parse_coordinate_index(fold_name(word)) is None:
            self._declared_word = word
        if self._lettered_word and self._declared_word:
            raise self._build_name_error(self._lettered_word, END, self._names or ())

    def _build_name_error(self, word: str, following: Token, names: Sequence[str]) -> InputError:
        listing = f"The body's variables are {format_names(names)}."
        if following.is_operator("(") and len(word) > 1:
            return InputError(f"{build_function_error(word)} {listing}")
        if re.fullmatch(r"[^\W\d][2-9]", word) and self._look_up_token(word[0]):
            listing += f" For a power, write {word[0]}^{word[1]}."
        dimension = 1 + (parse_coordinate_index(normalize_name(word)) or 0)
        limits.DIMENSION.check_value(dimension)
        if dimension > len(names):
            return InputError(f"The formula uses {word}, but the body's dimension is {len(names)}. {listing}")
        return InputError(f"There is no variable {word[:MAX_QUOTED_NAME_LENGTH]!r}. {listing}")
