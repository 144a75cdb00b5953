"""Preset settings, each of which demonstrates one property of the algorithm."""

from collections.abc import Mapping

import streamlit as st

from explorer.ui.framework.links import open_page

_GEYSER_DATA = {"data": "faithful", "columns": ["waiting"]}

PRESETS: dict[str, Mapping[str, object]] = {
    "Default": {},
    "1/L is slow": _GEYSER_DATA | {"step": "paper", "iterations": 100},
    "Momentum accumulates noise": _GEYSER_DATA
    | {"step": "practical", "method": "both", "growth": 0.0, "samples": 10, "iterations": 200},
    "Growing samples fix it": _GEYSER_DATA
    | {"step": "practical", "method": "both", "samples": 10, "iterations": 200},
}


def render_preset_buttons() -> None:
    """Render a button for each preset, which reopens the page with its settings."""
    st.markdown("Presets", help="Each opens an example, with the settings that show it.")
    with st.container(horizontal=True, gap="xsmall"):
        for title, settings in PRESETS.items():
            if st.button(title, key=f"preset-{title}"):
                open_page("descent", settings)
