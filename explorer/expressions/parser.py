"""The recursive-descent parser for all typed mathematics. It builds a syntax tree, and executes nothing."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from explorer import limits
from explorer.errors import InputError
from explorer.expressions.lexer import END, Token, TokenKind, scan_text
from explorer.expressions.name_resolution import BodyNameResolver, NameResolver
from explorer.expressions.names import MAX_QUOTED_NAME_LENGTH, VARIADIC_FUNCTIONS


class Call(NamedTuple):
    """One of `names.FUNCTIONS`, or "+", "*", "/" or "^", and its arguments.

    Sums and products are variadic. A divisor d is the factor Call("/", (1, d)).
    """

    name: str
    arguments: tuple[Node, ...]


Node = Fraction | str | Call
"""An exact number, a variable's name, or a call."""

NUMBER_HINT = "Use a point for decimals, and no separator for thousands."
_EULER = (TokenKind.CONSTANT, "e")


def parse_formula(text: str, resolver: NameResolver | None = None) -> Node:
    """Return the tree of a formula such as `exp(-abs(x1) - 2x2^2)`."""
    return parse_tokens(scan_formula(text), resolver or BodyNameResolver())


def scan_formula(text: str) -> list[Token]:
    """Return the tokens of one formula, or raise InputError."""
    if not isinstance(text, str):
        raise InputError(f"A formula must be text; got {type(text).__name__}.")
    limits.FORMULA_LENGTH.check_value(len(text))
    return scan_text(text)


def parse_tokens(tokens: Sequence[Token], resolver: NameResolver) -> Node:
    """Return the tree of one formula's tokens."""
    parser = Parser(tokens, resolver)
    tree = parser.parse_sum()
    parser.expect_operator(END.text)
    return tree


def list_variables(tree: Node) -> list[str]:
    """Return the variables' names, in order of first appearance."""
    if isinstance(tree, Call):
        return list(dict.fromkeys(name for argument in tree.arguments for name in list_variables(argument)))
    return [tree] if isinstance(tree, str) else []


def negate_tree(tree: Node) -> Node:
    """Return the tree of −`tree`."""
    return -tree if isinstance(tree, Fraction) else Call("*", (Fraction(-1), tree))


def _build_product(factors: Sequence[Node]) -> Node:
    return factors[0] if len(factors) == 1 else Call("*", tuple(factors))


def _build_reciprocal(tree: Node) -> Node:
    return Call("/", (Fraction(1), tree))


def _is_constant(tree: Node) -> bool:
    return set(list_variables(tree)) <= {"pi", "e"}


def _has_square(tree: Node) -> bool:
    """Return whether a sum or product contains the square of a variable, as a Gaussian's exponent does."""
    match tree:
        case Call("^", (base, exponent)):
            return exponent == 2 and not _is_constant(base)
        case Call("+" | "*", arguments):
            return any(map(_has_square, arguments))
    return False


class Parser:
    """Recursive descent, one method for each level of precedence."""

    def __init__(self, tokens: Sequence[Token], resolver: NameResolver) -> None:
        self._tokens, self._is_polynomial = resolver.resolve_tokens(tokens), resolver.is_polynomial
        self._index = self._depth = 0

    @property
    def token(self) -> Token:
        """The next token to be consumed."""
        return self.peek_token(0)

    def peek_token(self, offset: int) -> Token:
        """Return the token at `offset` from the next one."""
        index = self._index + offset
        return self._tokens[index] if 0 <= index < len(self._tokens) else END

    def consume_token(self) -> Token:
        """Consume the next token, and return it."""
        self._index += 1
        return self.peek_token(-1)

    def accept_operator(self, *operators: str) -> str | None:
        """Consume the next token if it is one of `operators`, and return its text."""
        return self.consume_token().text if self.token.is_operator(*operators) else None

    def expect_operator(self, operator: str) -> None:
        """Consume `operator`, or raise InputError."""
        if self.accept_operator(operator) is None:
            raise self._build_syntax_error(repr(operator) if operator else "an operator or the end")

    def parse_sum(self) -> Node:
        """Consume one expression."""
        terms = [self._parse_product()]
        while self.token.is_operator("+", "-"):
            terms.append(self._parse_product())
        return terms[0] if len(terms) == 1 else Call("+", tuple(terms))

    def _is_at_factor(self) -> bool:
        """Return whether the next token multiplies what precedes it, with no operator."""
        return self.token.is_operator("(") or self.token.kind not in (TokenKind.OPERATOR, TokenKind.NUMBER)

    def _is_at_unspaced(self, operator: str) -> bool:
        return (
            self.token.is_operator(operator)
            and not self.token.follows_space
            and not self.peek_token(1).follows_space
        )

    def _parse_product(self) -> Node:
        factors, follows_division = [self._parse_power()], False
        while (operator := self.accept_operator("*", "/")) or self._is_at_factor():
            # In a polynomial, 1/2x can only be half of x.
            is_coefficient = self._is_polynomial and len(factors) == 2 and not list_variables(factors[0])
            if follows_division and not operator and not is_coefficient:
                raise InputError(
                    "A product after a division, as in 1/2x, is ambiguous. Write 1/(2x) or (1/2)x."
                )
            follows_division = operator == "/"
            factors.append(
                _build_reciprocal(self._parse_power()) if follows_division else self._parse_power()
            )
        return _build_product(factors)

    def _parse_power(self) -> Node:
        self._depth += 1
        limits.FORMULA_DEPTH.check_value(self._depth)
        if sign := self.accept_operator("+", "-"):
            tree = negate_tree(self._parse_power()) if sign == "-" else self._parse_power()
        else:
            # 2*10^-3x has a coefficient in scientific notation.
            is_scale = self.token.text == "10" and self.peek_token(-1).is_operator("*")
            base, tree = self.token, self._parse_atom()
            if self.accept_operator("^"):
                tree = Call("^", (tree, self._parse_exponent(base, is_scale=is_scale)))
        self._depth -= 1
        return tree

    def _parse_exponent(self, base: Token, *, is_scale: bool) -> Node:
        first, exponent = self.token, self._parse_power()
        if first.is_operator("("):
            return exponent
        if base[:2] == _EULER:
            return self._extend_exponent(exponent, base.text)
        if base.kind is TokenKind.NUMBER:
            if self._is_polynomial:
                return exponent
            if not isinstance(exponent, Fraction):
                return exponent if _is_constant(exponent) else self._extend_exponent(exponent, base.text)
            if is_scale or self.token.follows_space or not self._is_at_factor():
                return exponent
            if exponent < 0 and base.text != "10":
                return self._extend_exponent(exponent, base.text)
            power = f"{float(exponent):g}"
            raise InputError(
                f"A power such as {base.text}^{power}x is ambiguous."
                f" Write {base.text}^({power}x) or {base.text}^{power} * x."
            )
        # x^3/2 is half of a cube, but x^1/2 and x^-3/2 are more often meant as roots.
        has_divisor = self._is_at_unspaced("/") and self.peek_token(1).kind is TokenKind.NUMBER
        if has_divisor and isinstance(exponent, Fraction) and (exponent == 1 or exponent < 0):
            power, divisor = f"{float(exponent):g}", self.peek_token(1).text
            raise InputError(
                f"A power such as x^{power}/{divisor} is ambiguous."
                f" Write x^({power}/{divisor}) or (x^{power})/{divisor}."
            )
        return exponent

    def _extend_exponent(self, first: Node, base: str) -> Node:
        """Consume the rest of an exponential's exponent, as in e^-2x and e^-x^2/2. A space ends it."""

        def build_error(head: str, tail: str) -> InputError:
            return InputError(
                f"The end of an exponent such as that of {base}^{head}{tail} is ambiguous."
                f" Write {base}^({head}{tail}) or {base}^({head}){tail}."
            )

        factors = [first]
        while self._is_at_factor() and not self.token.follows_space:
            if not _is_constant(_build_product(factors)):
                if self.token.kind is TokenKind.FUNCTION or self.token[:2] == _EULER:
                    break
                if self.token.is_operator("(") or self.peek_token(-1).is_operator(")"):
                    raise build_error("-x", "(1 + x)")
                if self.token.text in list_variables(_build_product(factors)):
                    raise build_error("-x", "x^2")
            factors.append(self._parse_power())
        exponent = _build_product(factors)
        if _is_constant(exponent):
            is_positive_integer = (
                isinstance(exponent, Fraction) and exponent > 0 and exponent.denominator == 1
            )
            if not is_positive_integer and (
                self._is_at_factor() or self._is_at_unspaced("*") or self._is_at_unspaced("/")
            ):
                raise build_error("-2", "/x" if self.token.is_operator("/") else "*x")
        elif self._is_at_unspaced("/") and self._is_at_literal_divisor():
            if not _has_square(exponent):
                raise build_error("-x", "/2")
            self.consume_token()
            exponent = _build_product([exponent, _build_reciprocal(self._parse_power())])
            if self._is_at_factor() and not self.token.follows_space:
                raise build_error("-x^2", "/(2y)")
        return exponent

    def _is_at_literal_divisor(self) -> bool:
        """Return whether the next / divides by numbers alone, unlike a normaliser such as sqrt(2pi)."""
        offset, depth = 1, 0
        while (token := self.peek_token(offset)) is not END and token.kind in (
            TokenKind.NUMBER,
            TokenKind.OPERATOR,
        ):
            depth += token.is_operator("(") - token.is_operator(")")
            if depth == 0:
                return True
            offset += 1
        return False

    def _parse_atom(self) -> Node:
        if self.accept_operator("("):
            tree = self.parse_sum()
            self.expect_operator(")")
            return tree
        if self.token.kind is TokenKind.OPERATOR:
            raise self._build_syntax_error("a number, a variable or '('")
        token = self.consume_token()
        if token.kind is TokenKind.NUMBER:
            limits.NUMBER_EXPONENT.check_value(abs(int(token.text.lower().partition("e")[2] or 0)))
            return Fraction(token.text)
        return self._parse_call(token.text) if token.kind is TokenKind.FUNCTION else token.text

    def _parse_call(self, name: str) -> Node:
        power = None
        if self.accept_operator("^"):
            power = self._parse_power() if self.token.kind is not TokenKind.FUNCTION else None
            if not isinstance(power, Fraction) or power <= 0:
                raise InputError(
                    f"Only a positive number may follow {name}^. Write {name}(x)^-1 for 1/{name}(x)."
                )
        if self.accept_operator("("):
            arguments = [self.parse_sum()]
            while self.accept_operator(","):
                arguments.append(self.parse_sum())
            self.expect_operator(")")
        else:
            arguments = [self._parse_bare_argument(name)]
        if name in VARIADIC_FUNCTIONS and len(arguments) < 2:
            raise InputError(f"{name} takes two or more arguments.")
        if name not in VARIADIC_FUNCTIONS and len(arguments) > 1:
            raise InputError(f"{name} takes one argument. {NUMBER_HINT}")
        call = Call(name, tuple(arguments))
        return call if power is None else Call("^", (call, power))

    def _parse_bare_argument(self, name: str) -> Node:
        """Consume the argument of sin x or sin 2x, which ends at an operator or at the next function."""
        factors = [self._parse_power()]
        while (
            self.token.kind in (TokenKind.VARIABLE, TokenKind.CONSTANT)
            and not self.token.follows_space
            and name != "sqrt"
        ):
            if self.token[:2] == _EULER:
                break
            factors.append(self._parse_power())
        argument = _build_product(factors)
        if (
            (self._is_at_factor() and self.token.kind is not TokenKind.FUNCTION and self.token[:2] != _EULER)
            or (self._is_at_unspaced("/") and self._is_at_literal_divisor())
            or (self._is_at_unspaced("*") and _is_constant(argument) and name != "sqrt")
        ):
            raise InputError(
                f"The end of the argument of {name} is ambiguous. Write {name}(…) with brackets."
            )
        return argument

    def _build_syntax_error(self, expected: str) -> InputError:
        is_number = self.token.kind is TokenKind.NUMBER
        quoted = repr(self.token.text[:MAX_QUOTED_NAME_LENGTH])
        actual = "the end" if self.token is END else "a number" if is_number else quoted
        splits_number = self.peek_token(-1).kind is TokenKind.NUMBER and (
            is_number or self.token.is_operator(",")
        )
        hint = NUMBER_HINT if splits_number else "Check the brackets and operators."
        return InputError(f"Expected {expected}, but found {actual}. {hint}")
