"""Informal notation parses to its intended meaning, or raises an error that gives the explicit form."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.expressions.latex import LatexFormatter, format_latex_name
from explorer.expressions.linear_systems import parse_linear_system
from explorer.expressions.relations import parse_chains
from explorer.sos.polynomial import parse_polynomial, read_polynomial
from explorer.sos.spelling import PolynomialFormatter

POINTS = np.random.default_rng(0).uniform(0.2, 0.7, (8, 2))
X, Y = POINTS.T

FORMULAS = {
    "e^-2x": np.exp(-2 * X),
    "e^2x": np.exp(2 * X),
    "e^-x^2/2": np.exp(-(X**2) / 2),
    "e^-x²/2": np.exp(-(X**2) / 2),
    "e^-(x^2+y^2)/2": np.exp(-(X**2 + Y**2) / 2),
    "e^-x^2/sqrt(2pi)": np.exp(-(X**2)) / math.sqrt(2 * math.pi),
    "e^-x / 2": np.exp(-X) / 2,
    "e^x/(1+e^x)^2": np.exp(X) / (1 + np.exp(X)) ** 2,
    "e^-2(x+y)": np.exp(-2 * (X + Y)),
    "e^-2abs(x)": np.exp(-2 * X),
    "e^-xe^-2y": np.exp(-X - 2 * Y),
    "e^xsin(y)": np.exp(X) * np.sin(Y),
    "e^(-2)x": X / math.e**2,
    "e^{-2x}y": np.exp(-2 * X) * Y,
    "xe^-x": X * np.exp(-X),
    "x^2e^-x": X**2 * np.exp(-X),
    "2^-x y": 2**-X * Y,
    "2^-2x": 4**-X,
    "2*10^-3x": 0.002 * X,
    "x^2y": X**2 * Y,
    "x^3/2": X**3 / 2,
    "x⁻¹": 1 / X,
    "e⁻²ˣ": np.exp(-2 * X),
    "2e-3x": 0.002 * X,
    "1e3x": 1000 * X,
    "2e-x": 2 * math.e - X,
    "2e^x": 2 * np.exp(X),
    "pix": math.pi * X,
    "xsin(y)": X * np.sin(Y),
    "sinx/x": np.sin(X) / X,
    "sin 2x cos y": np.sin(2 * X) * np.cos(Y),
    "sin^2 x + sin²(y)": np.sin(X) ** 2 + np.sin(Y) ** 2,
    "√x + ½y": np.sqrt(X) + Y / 2,
    "x_1x_{2} + x₂ + x[2] + x(2)": X * Y + 3 * Y,
    "EXP(-X^2) Pi": np.exp(-(X**2)) * math.pi,
}


@pytest.mark.parametrize("text", FORMULAS)
def test_formula_informal_notation_has_intended_value(text):
    np.testing.assert_allclose(np.exp(ex.Formula(text).log_density(POINTS)), FORMULAS[text], rtol=1e-12)


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("x^1/2", "x^(1/2)"),
        ("(1+x)^-3/2", "x^(-3/2)"),
        ("e^-x/2", "e^(-x/2)"),
        ("e^-x^2/2y", "ambiguous"),
        ("e^-0.5*x^2", "e^(-2*x)"),
        ("e^-1/x", "e^(-2/x)"),
        ("e^-x(1+x)", "e^(-x)(1 + x)"),
        ("2^3x", "2^(3x)"),
        ("10^-2x", "10^(-2x)"),
        ("sin x/2", "brackets"),
        ("sin^-1(x)", "positive"),
        ("exp(-0,5x)", "point for decimals"),
        ("tan(x)", "no function 'tan'"),
    ],
)
def test_formula_ambiguous_notation_raises_with_remedy(text, remedy):
    with pytest.raises(ex.InputError) as error:
        ex.Formula(text)
    assert remedy in str(error.value)


@pytest.mark.parametrize("text", ["a^2+3ab", "x_1^2+x_2^2+3x_1x_2", "u^2+v^2+3uv", "X^2+3XY", "x1^2+3x1y1"])
def test_certify_juxtaposed_product_is_not_convex(text):
    assert ex.certify(text).verdict == "not convex"


@pytest.mark.parametrize(
    ("text", "explicit", "names"),
    [
        ("2ab^2", "2*a*b^2", "a b"),
        ("ad-bc", "a*d - b*c", "a b c d"),
        ("ax^2+bx+c", "a*x^2 + b*x + c", "a b c x"),
        ("s^2+3stu", "s^2 + 3*s*t*u", "s t u"),
        ("x^2+xyt", "x^2 + x*y*t", "t x y"),
        ("ab(a+b)", "a*b*(a + b)", "a b"),
        ("α^2+αβ", "α^2 + α*β", "α β"),
        ("x_{1}^2+x1x_2", "x1^2 + x1*x2", "x_1 x_2"),
        ("d^2+2e+3f", "d^2 + 2*e + 3*f", "d e f"),
        ("e^2-2e+1", "(e - 1)^2", "e"),
        ("1/2x^2", "x^2/2", "x"),
        ("yield^2+cost*y+t", "d^2 + a*c + b", "cost t y yield"),
        ("x^2+tax^2+mu", "c^2 + b^2 + a", "mu tax x"),
        ('"ab"^2+a+ab', "b^2 + a + b", "a ab"),
    ],
)
def test_read_polynomial_juxtaposition_matches_explicit_form(text, explicit, names):
    polynomial = read_polynomial(text)
    assert polynomial.names == tuple(names.split())
    assert polynomial.exact == read_polynomial(explicit).exact


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("ht^2+wt^2", '"ht"'),
        ("a^2+3abd", "a*b*d"),
        ("x2+3xy+y2", "x^2"),
        ("sinx", "not allowed"),
        ("pix", "exact"),
    ],
)
def test_read_polynomial_ambiguous_word_raises_with_remedy(text, remedy):
    with pytest.raises(ex.InputError) as error:
        read_polynomial(text)
    assert remedy in str(error.value)


@pytest.mark.parametrize("text", ['"ab"^2 + a*b', '"unit cost"^2 + x', "flour^2 + x_1"])
def test_polynomial_text_any_names_round_trips(text):
    polynomial = read_polynomial(text)
    restored = read_polynomial(PolynomialFormatter(polynomial.names).format_text(polynomial.exact))
    assert (restored.names, restored.exact) == (polynomial.names, polynomial.exact)


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("d+2e+3f<=6", "d e f", [[1, 2, 3, 6]]),
        ("D+2E+3F<=6", "D E F", [[1, 2, 3, 6]]),
        ("d+2e-3f<=6; e>=0", "d e f", [[1, 2, -3, 6], [0, -1, 0, 0]]),
        ("0.5d+0.2e+0.3f<=1", "d e f", [[0.5, 0.2, 0.3, 1]]),
        ("2e1+3e2<=1; e1+e2<=2", "e1 e2", [[2, 3, 1], [1, 1, 2]]),
        ("1e-6x <= 1", "x", [[1e-6, 1]]),
        ("1e-6x <= 1; e <= 2", "x e", [[1e-6, 0, 1], [0, 1, 2]]),
        ("2e+3 >= x", "x", [[1, 2000]]),
        ("2e+3 >= x; e <= 2.5e-3", "x e", [[1, 0, 2000], [0, 1, 0.0025]]),
        ("d + 2e-3f <= 2e3", "d f", [[1, 0.002, 2000]]),
        ("0 <= x, y <= 1", "x y", [[-1, 0, 0], [0, -1, 0], [1, 0, 1], [0, 1, 1]]),
        ("0 <= x, y", "x y", [[-1, 0, 0], [0, -1, 0]]),
        ("x>=0,2x+y<=3", "x y", [[-1, 0, 0], [2, 1, 3]]),
        ("x <= 1,000 and 1/2y =< 1,500,000", "x y", [[1, 0, 1000], [0, 0.5, 1.5e6]]),
        ("-inf <= x <= 2pi; y <= ∞", "x y", [[1, 0, 2 * math.pi]]),
        ("pi <= 1; pi + r <= 2", "pi r", [[1, 0, 1], [1, 1, 2]]),
        ("2x_2 + x_{1} <= 1; x1 <= 3", "x_1 x_2", [[1, 2, 1], [1, 0, 3]]),
        ("x_21 + 2x_11 <= 1", "x_21 x_11", [[1, 2, 1]]),
        ("x[1] + 2x[2] <= 1", "x1 x2", [[1, 2, 1]]),
        ("ab + 2bc <= 1", "ab bc", [[1, 2, 1]]),
        ('a + 2b + 3"ab" <= 1 # a; comment', "a b ab", [[1, 2, 3, 1]]),
    ],
)
def test_parse_linear_system_informal_notation_has_intended_rows(text, names, rows):
    system = parse_linear_system(text)
    assert system.names == names.split()
    assert np.column_stack([system.A, system.b]).tolist() == rows


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("d+2e-3f<=6", "2*e - 3"),
        ("a+2e+3b<=6", "2*10^3"),
        ("d+2e+3f<=6; 2e+1<=d", "Line 1: 2e+1"),
        ("x <= 1e-2.5", "a number"),
        ("x <= 2e+1; e >= 0", "2*e + 1"),
        ("0 <= 1,5x <= 3", "point for decimals"),
        ("x <= 1,500", "thousands"),
        ("x <= 1 000", "thousands"),
        ("a + b <= 1; ab <= 0.1", '"ab"'),
        ("x_1x_2 <= 1", "not linear"),
        ("Flour <= 1; flour >= 0", "case"),
        ("x <= 0 or x >= 1", "'or'"),
        ("x >= inf", "absent bound"),
    ],
)
def test_parse_linear_system_ambiguous_notation_raises_with_remedy(text, remedy):
    with pytest.raises(ex.InputError) as error:
        parse_linear_system(text)
    assert remedy in str(error.value)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a^2+3ab", "a^{2} + 3 a b"),
        ("-(a - b)^2 - 1e-10a", "-(a - b)^{2} - 10^{-10} a"),
        ("(-2)^2 a*-1", "(-2)^{2} a (-1)"),
        ("a - (b + c) - -d", "a - (b + c) - (-d)"),
        ("(a + 1)/2*b - 1/3", r"\frac{a + 1}{2} b - \frac{1}{3}"),
        ("2*3flour*alpha_1", r"2 \cdot 3\, \text{flour} \cdot \alpha_{1}"),
    ],
)
def test_format_tree_polynomial_keeps_signs_and_brackets(text, expected):
    assert LatexFormatter().format_tree(parse_polynomial(text)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("e^-x^2/2", r"\mathrm{e}^{-x^{2}/2}"),
        ("2^(x/(2y)*z)", "2^{(x/(2 y)) z}"),
        ("(" + "+".join("x" * 12) + ")/(1+y)", "(" + " + ".join("x" * 12) + ")/(1 + y)"),
    ],
)
def test_formula_latex_small_or_wide_fraction_uses_slash(text, expected):
    assert ex.Formula(text).render_latex() == expected


def test_format_chain_long_sum_is_abbreviated():
    (chain,) = parse_chains(" + ".join(f"x{index}" for index in range(1, 100)) + " <= 1")
    assert LatexFormatter(max_terms=4).format_chain(chain) == r"x_{1} + x_{2} + \cdots + x_{99} \le 1"


def test_format_latex_name_markup_becomes_code_points():
    assert format_latex_name(r"$\a}") == r'\text{\char"24{}\char"5C{}a\char"7D{}}'


FRAGMENTS = ["a", "b", "x", "e", "f", "_1", "2", "0", "pi", "inf", "sin", '"', "<=", *"+-*/^(),;²= "]


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join))
def test_parsers_any_text_format_or_raise_input_error(text):
    readers = (
        lambda: LatexFormatter().format_tree(parse_polynomial(text)),
        lambda: ex.Formula(text, ["a", "e"]).render_latex(),
        lambda: LatexFormatter().format_chain(parse_chains(f"{text} <= 1")[0]),
    )
    for read in readers:
        try:
            latex = read()
        except ex.InputError as error:
            assert str(error)
        else:
            assert latex.count("{") == latex.count("}") and "$" not in latex
