"""Concave Explorer. Start it with `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from explorer.ui.shell import run_page
from explorer.ui.startup import lifespan


def main() -> None:
    """Render the navigation bar, the shared sidebar and the selected page."""
    run_page(Path(__file__).resolve().parent / "pages")


# Given a function, Streamlit routes every request through it, even a deep link to a fresh server.
app = st.App(main, lifespan=lifespan)
