"""Lists of a theorem's hypotheses with their verdicts, and captions made of notes."""

from collections.abc import Iterable
from typing import NamedTuple

import streamlit as st

_VERDICTS = {
    True: ":green[:material/check_circle: **Holds**]",
    False: ":red[:material/cancel: **Fails**]",
    None: ":orange[:material/help: **Unknown**]",
}


class HypothesisStatement(NamedTuple):
    """A hypothesis in Markdown, and whether it holds (None if unknown)."""

    markdown: str
    is_satisfied: bool | None


def render_hypotheses(*statements: HypothesisStatement) -> None:
    """Render one line for each hypothesis, starting with its verdict."""
    lines = (
        f"{_VERDICTS[None if is_satisfied is None else bool(is_satisfied)]} &nbsp;{markdown}"
        for markdown, is_satisfied in statements
    )
    st.markdown("  \n".join(lines))


def render_notes(notes: Iterable[str]) -> None:
    """Render the distinct `notes` as one caption, or nothing if there are none."""
    if caption := " ".join(dict.fromkeys(notes)):
        st.caption(caption)
