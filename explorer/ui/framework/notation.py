"""Renders parsed input as LaTeX, so that the user can check how it was read."""

from collections.abc import Sequence

import streamlit as st

from explorer.densities.formula import Formula
from explorer.errors import InputError
from explorer.expressions.latex import LatexFormatter
from explorer.expressions.parser import Node
from explorer.expressions.relations import INFINITY, parse_chains
from explorer.ui.framework.jobs import compute

_MAX_RELATIONS = 6  # about three lines of the sidebar
_RELATION_FORMATTER = LatexFormatter({INFINITY: r"\infty"}, max_terms=6)


def render_formula(formula: Formula) -> None:
    """Render `formula` with the variable names that it is bound to."""
    _render_expressions("formula", [f"f = {formula.render_latex()}"])


def render_polynomial(tree: Node) -> None:
    """Render the syntax `tree` of a polynomial, without expanding it."""
    _render_expressions("polynomial", [f"g = {LatexFormatter().format_tree(tree)}"])


def render_inequalities(text: str) -> None:
    """Render the first relations of `text`, or nothing if it is invalid: building the body reports that."""
    try:
        relations, omitted_count = compute(_format_relations, text)
    except InputError:
        return
    if relations:
        suffix = f" :gray[and&nbsp;{omitted_count:,}&nbsp;more]" if omitted_count else ""
        _render_expressions("inequalities", relations, suffix)


def _format_relations(text: str) -> tuple[list[str], int]:
    """Return the LaTeX of the first relations of `text`, and the number omitted."""
    chains = parse_chains(text)
    displayed = chains if len(chains) <= _MAX_RELATIONS else chains[: _MAX_RELATIONS - 1]
    return list(map(_RELATION_FORMATTER.format_chain, displayed)), len(chains) - len(displayed)


def _render_expressions(name: str, expressions: Sequence[str], suffix: str = "") -> None:
    # Inline mathematics wraps at its operators, which display mathematics does not.
    separated = [*(f"{expression};" for expression in expressions[:-1]), expressions[-1]]
    markdown = " ".join(rf"$\displaystyle {expression}$" for expression in separated)
    st.container(key=f"notation-{name}").markdown(f":gray[Read as] {markdown}{suffix}")
