"""Syntax trees formatted as LaTeX. Variable names are escaped, so that they cannot inject commands."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Context, Decimal
from fractions import Fraction
from itertools import pairwise

from explorer import limits
from explorer.expressions.names import GREEK_LETTERS
from explorer.expressions.parser import Call, Node
from explorer.expressions.relations import ComparisonChain

_SIGNS = {"<": "<", "<=": r"\le", ">": ">", ">=": r"\ge", "=": "="}
_MAX_NAME_LENGTH = 30  # A longer name is truncated, to fit the sidebar.
_POSITIONAL_EXPONENTS = range(-4, 7)  # Other powers of ten get scientific notation, much as with %g.
_MAX_FRACTION_WIDTH = 22  # A wider one gets a slash, so that it can wrap in the sidebar.
_DECIMAL_CONTEXT = Context(prec=limits.NUMBER_LENGTH.max_value)


def format_latex_name(name: str) -> str:
    """Return a letter with its index as a symbol, and any other name as upright text."""
    if match := re.fullmatch(r"([a-zA-Zα-ω]|[a-z]{2,7})(?:_?([0-9]{1,9})|_([a-zA-Z]))?", name):
        stem, index = match[1], match[2] or match[3]
        if len(stem) == 1 or stem in GREEK_LETTERS:
            return (stem if len(stem) == 1 else f"\\{stem}") + (f"_{{{index}}}" if index else "")
    text = " ".join(name.split())
    text = text if len(text) <= _MAX_NAME_LENGTH else text[: _MAX_NAME_LENGTH - 1] + "…"
    # A code point means nothing to LaTeX, nor to the Markdown around it.
    escaped = re.sub("[^a-zA-Z0-9 ]", lambda character: rf'\char"{ord(character[0]):X}{{}}', text)
    return rf"\text{{{escaped}}}"


@dataclass(frozen=True)
class LatexFormatter:
    """`symbols` overrides the LaTeX of some names. A sum or list longer than `max_terms` is elided."""

    symbols: Mapping[str, str] = field(default_factory=dict)
    max_terms: int = 16
    is_in_exponent: bool = False

    def format_tree(self, tree: Node) -> str:
        """Return an expression, with only the brackets that it needs."""
        if isinstance(tree, Fraction):
            return _format_number(tree)
        if isinstance(tree, str):
            return self.symbols.get(tree) or format_latex_name(tree)
        match tree:
            case Call("+", terms):
                first, *rest = self._abbreviate_terms([self._format_operand(term) for term in terms])
                return first + "".join(f" - {term[1:]}" if term[0] == "-" else f" + {term}" for term in rest)
            case Call("*" | "/", _):
                return self._format_product(tree)
            case Call("^", (base, exponent)):
                text, power = self.format_tree(base), replace(self, is_in_exponent=True).format_tree(exponent)
                is_atom = isinstance(base, str) or re.fullmatch("[0-9.]+", text)
                is_delimited = isinstance(base, Call) and base.name not in "+*/^" and base.name != "sqrt"
                return f"{text if is_atom or is_delimited else _add_brackets(text)}^{{{power}}}"
            case Call("sqrt", (argument,)):
                return rf"\sqrt{{{self.format_tree(argument)}}}"
            case Call("abs", (argument,)):
                return _add_brackets(self.format_tree(argument), r"\lvert ", r"\rvert ")
        return f"\\{tree.name}" + _add_brackets(", ".join(map(self.format_tree, tree.arguments)))

    def format_chain(self, chain: ComparisonChain) -> str:
        """Return comparisons such as 0 ≤ x, y ≤ 1."""
        first, *rest = (
            ", ".join(self._abbreviate_terms(list(map(self.format_tree, side)))) for side in chain.sides
        )
        return first + "".join(
            f" {_SIGNS[sign]} {side}" for sign, side in zip(chain.signs, rest, strict=True)
        )

    def _abbreviate_terms(self, terms: list[str]) -> list[str]:
        return terms if len(terms) <= self.max_terms else [*terms[: self.max_terms - 2], r"\cdots", terms[-1]]

    def _format_operand(self, tree: Node) -> str:
        text = self.format_tree(tree)
        return _add_brackets(text) if isinstance(tree, Call) and tree.name == "+" else text

    def _format_product(self, tree: Call) -> str:
        """Return a product, in which the numerator of each divisor is all of the preceding factors."""
        is_negative, factors = _flatten_product(tree)
        formatted: list[str] = []
        for index, factor in enumerate(factors):
            if isinstance(factor, Call) and factor.name == "/":
                divisor = factor.arguments[1]
                numerator = self.format_tree(factors[0]) if index == 1 else _join_factors(formatted)
                denominator = self.format_tree(divisor)
                if (
                    self.is_in_exponent
                    or max(map(_estimate_width, (numerator, denominator))) > _MAX_FRACTION_WIDTH
                ):
                    is_compound = (
                        divisor.name in ("+", "*") if isinstance(divisor, Call) else " " in denominator
                    )
                    denominator = _add_brackets(denominator) if is_compound else denominator
                    quotient = f"{_join_factors(formatted)}/{denominator}"
                    formatted = [quotient if index == len(factors) - 1 else _add_brackets(quotient)]
                else:
                    formatted = [rf"\frac{{{numerator}}}{{{denominator}}}"]
            else:
                text = self._format_operand(factor)
                needs_brackets = text[0] == "-" or (isinstance(factor, Call) and factor.name == "*")
                formatted.append(_add_brackets(text) if needs_brackets else text)
        return "-" * is_negative + _join_factors(formatted)


def _estimate_width(latex: str) -> int:
    """Return the approximate typeset width of `latex`, in characters."""
    return len(
        re.sub(r"\\(text|mathrm|mathbf|left|right|frac)|[{}^_ ]|(?<=\\[a-zA-Z])[a-zA-Z]+|\\", "", latex)
    )


def _flatten_product(tree: Node) -> tuple[bool, list[Node]]:
    """Return whether a product has a leading minus sign, and its factors without that."""
    match tree:
        case Call("*", (Fraction() as first, second, *rest)) if first == -1 and not _is_divisor(second):
            return True, [second, *rest]
        case Call("*", (first, *rest)):
            is_negative, factors = _flatten_product(first)
            return is_negative, [*factors, *rest]
        case Fraction() if tree < 0:
            return True, [-tree]
    return False, [tree]


def _is_divisor(tree: Node) -> bool:
    return isinstance(tree, Call) and tree.name == "/"


def _join_factors(factors: list[str]) -> str:
    """Join `factors`, with a dot where juxtaposition is ambiguous: before a number, or beside a word."""
    text = "".join(factors[:1])
    for previous, factor in pairwise(factors):
        has_word = previous.startswith(r"\text") or factor.startswith(r"\text")
        is_coefficient = re.fullmatch(r"[0-9.]+", previous) or previous.startswith(r"\frac")
        if factor[0].isdigit() or factor.startswith(r"\frac") or (has_word and not is_coefficient):
            text += r" \cdot " + factor
        else:
            text += (r"\, " if has_word or previous.startswith(r"\sqrt") else " ") + factor
    return text


def _add_brackets(text: str, opening: str = "(", closing: str = ")") -> str:
    # A line cannot break between \left and \right, so only tall contents get them.
    return rf"\left{opening}{text}\right{closing}" if r"\frac" in text else f"{opening}{text}{closing}"


def _format_number(number: Fraction) -> str:
    """Every number in a tree was typed as a decimal, so this is exact."""
    value = _DECIMAL_CONTEXT.normalize(_DECIMAL_CONTEXT.divide(Decimal(number.numerator), number.denominator))
    if value.adjusted() in _POSITIONAL_EXPONENTS:
        return f"{value:f}"
    mantissa, _, exponent = f"{value:e}".partition("e")
    return re.sub(r"^(-?)1 \\cdot ", r"\1", rf"{mantissa} \cdot 10^{{{int(exponent)}}}")
