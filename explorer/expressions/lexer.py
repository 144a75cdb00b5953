"""The lexer. It leaves words and ambiguous scientific notation for a `NameResolver` to interpret."""

import re
import unicodedata
from enum import Enum, auto
from typing import NamedTuple

from explorer import limits
from explorer.errors import InputError


class TokenKind(Enum):
    """The lexer yields the first four. A `NameResolver` turns WORD and QUOTED into the others."""

    NUMBER = auto()
    OPERATOR = auto()
    WORD = auto()
    QUOTED = auto()
    VARIABLE = auto()
    CONSTANT = auto()
    FUNCTION = auto()


class Token(NamedTuple):
    """`follows_space` is recorded because white space ends an exponent, as in `2^-x y`."""

    kind: TokenKind
    text: str
    follows_space: bool = False

    def is_operator(self, *texts: str) -> bool:
        """Return whether this is one of the operators or brackets in `texts`."""
        return self.kind is TokenKind.OPERATOR and self.text in texts


END = Token(TokenKind.OPERATOR, "", follows_space=True)
COMPARISONS = ("<", "<=", ">", ">=", "=")

_OPERATOR_SPELLINGS = (
    {"**": "^", "==": "=", "=<": "<=", "=>": ">=", "≤": "<=", "⩽": "<=", "≥": ">=", "⩾": ">=", "÷": "/"}
    | dict.fromkeys("−–", "-")
    | dict.fromkeys("×·⋅∗", "*")
    | dict.fromkeys("[{", "(")
    | dict.fromkeys("]}", ")")
)
_WORD_SPELLINGS = {"π": "pi", "√": "sqrt", "∞": "inf"}
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ"
_FRACTIONS = "¼-¾⅐-⅞"
_WORD_CHARACTER = rf"[^\Wπ{_SUPERSCRIPTS}{_FRACTIONS}]"
_TOKEN = re.compile(
    # An exponent is an integer, so 2e+0.5f is a sum. 1e-2.5 is not one, and fails as two numbers.
    r"(?P<number>1[eE][-+][0-9]+|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-−–+]?[0-9]++(?!\.[0-9]))?)"
    rf"|(?P<superscript>[{_SUPERSCRIPTS}]+)|(?P<fraction>[{_FRACTIONS}])"
    r"|(?P<indexed>[a-zA-Z](?:\[[0-9]+\]|\([0-9]+\)))"
    rf"|(?P<word>(?![\d_]){_WORD_CHARACTER}+(?:(?<=_)\{{[\w,]+\}})?|[π√∞])"
    r'|(?P<quoted>"[^"\n]+"|“[^”\n]+”|`[^`\n]+`)'
    r"|(?P<operator>\*\*|[<>=]=|=[<>]|[-+*/^(),<>=≤⩽≥⩾÷−–×·⋅∗\[\]{}])|(?P<other>\S)"
)
_CHARACTER_HINTS = {"|": " Write abs(x) for |x|.", '"': " Close the quotation marks around the name."}


def scan_text(text: str) -> list[Token]:
    """Return the tokens of `text`, with each operator in its canonical spelling."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        source, follows_space = match[0], text[match.start() - 1 : match.start()].isspace()
        match match.lastgroup:
            case "number":
                limits.NUMBER_LENGTH.check_value(len(source))
                tokens.append(Token(TokenKind.NUMBER, re.sub("[−–]", "-", source), follows_space))
            case "superscript":
                tokens += scan_text(f"^({unicodedata.normalize('NFKC', source)})")
            case "fraction":
                tokens += scan_text(
                    f"{' ' * follows_space}({unicodedata.normalize('NFKC', source).replace('⁄', '/')})"
                )
                if match.start() and text[match.start() - 1].isdecimal():
                    raise InputError(f"A number before {source} is ambiguous. Write it as a decimal.")
            case "indexed":
                tokens.append(Token(TokenKind.WORD, source[0] + source[2:-1], follows_space))
            case "word":
                word = _WORD_SPELLINGS.get(source) or unicodedata.normalize("NFKC", source)
                tokens.append(
                    Token(TokenKind.WORD, re.sub("[{}]", "", word).replace(",", "_"), follows_space)
                )
            case "quoted":
                tokens.append(Token(TokenKind.QUOTED, source[1:-1], follows_space))
            case "operator":
                tokens.append(
                    Token(TokenKind.OPERATOR, _OPERATOR_SPELLINGS.get(source, source), follows_space)
                )
            case _:
                hint = _CHARACTER_HINTS.get(source, "")
                raise InputError(f"The character {source!r} has no meaning here.{hint}")
    return tokens
