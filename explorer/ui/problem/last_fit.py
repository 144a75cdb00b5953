"""The session's last fitted density, which the Fit page passes to the pages with the problem sidebar."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import streamlit as st

from explorer.densities.target import Target
from explorer.ui.framework.links import open_page

_SESSION_KEY = "_fitted"


@dataclass(frozen=True)
class FittedTarget:
    """A fitted density in working coordinates. `names` and `description` are unescaped user text."""

    target: Target
    names: tuple[str, ...]
    description: str


def get_last_fit() -> FittedTarget | None:
    """Return the target of the sidebar's "Your fit" option, if this session has one."""
    return st.session_state.get(_SESSION_KEY)


def set_last_fit(fitted: FittedTarget) -> None:
    """Store `fitted` as the target of the sidebar's "Your fit" option, for this session only."""
    st.session_state[_SESSION_KEY] = fitted


def open_walk_page(target: Target, names: Sequence[str], description: str) -> NoReturn:
    """Store `target` as the last fit, and open the Walk page on it."""
    set_last_fit(FittedTarget(target, tuple(names), description))
    open_page("walk", {"density": "fitted"})


def make_working_names(columns: Sequence[str]) -> tuple[str, ...]:
    """Return the axis names for the working coordinates of a fit to `columns`."""
    return tuple(f"{name} ({'whitened' if index else 'standardised'})" for index, name in enumerate(columns))
