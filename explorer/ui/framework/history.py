"""Reads and writes the browser's URL, so that each action of the user makes one entry in its history."""

import json
from pathlib import Path
from uuid import uuid4

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from explorer.ui.framework.scopes import Query

_REPLACE_MARKER = "replace-entry"
_SCRIPT = (Path(__file__).parent.parent / "assets" / "history.js").read_text(encoding="utf-8")


def render_history_script(page_names: list[str]) -> None:
    """Render the script that `replace_url_query` needs. `page_names` starts with the landing page."""
    source = f"{{ const pageNames = {json.dumps(page_names)};\n{_SCRIPT} }}"
    st.html(f"<script>{source}</script>", unsafe_allow_javascript=True)


def read_url_query() -> Query:
    """Return the query that the browser sent, or the last one written in this run."""
    return {key: st.query_params.get_all(key) for key in st.query_params if key != _REPLACE_MARKER}


def push_url_query(query: Query) -> None:
    """Add a history entry with `query`, unless the browser already shows it."""
    st.query_params.from_dict(query)


def replace_url_query(query: Query, page_name: str) -> None:
    """Replace the query of the current history entry, once that is at the page `page_name`."""
    st.query_params.from_dict(mark_as_replacement(query, page_name))
    st.query_params.from_dict(query)  # removes the marker from Streamlit's own copies


def mark_as_replacement(query: Query, page_name: str) -> Query:
    """Return `query` with the marker that makes it replace the history entry of `page_name`."""
    return query | {_REPLACE_MARKER: [page_name]}


def is_back_or_forward(placeholder: DeltaGenerator) -> bool:
    """Return whether Back or Forward caused this run, by rendering a temporary widget in `placeholder`.

    On such a run, a bound widget whose parameter is absent from the URL is reset to its default. On any
    other, it keeps the value assigned to it. The key is new each time, which keeps that value out of the URL.
    """
    key = f"history-probe-{uuid4().hex}"
    st.session_state[key] = True
    has_kept_value = placeholder.checkbox("History probe", key=key, bind="query-params")
    placeholder.empty()
    del st.session_state[key]
    return not has_kept_value
