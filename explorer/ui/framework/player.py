"""The animation player of `explorer.plotting.player`, as a Streamlit component."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from explorer.plotting.player.bundle import AUTO_SPEED, SPEED_LABELS, load_player_bundle
from explorer.ui.framework import controls, links

_COMPONENT_KEY = "player"
_BUNDLE = load_player_bundle()
_mount_component = st.components.v2.component(
    "walk_player", html=_BUNDLE.html, css=_BUNDLE.css, js=_BUNDLE.js
)


def render_player(payload: dict[str, Any], on_click: Callable[[list[float]], None]) -> None:
    """Play a `payload` from `build_animation_payload`. `on_click` gets a click's displayed coordinates."""
    speed = links.read_setting(
        "speed", AUTO_SPEED, lambda texts: controls.parse_option(list(SPEED_LABELS), texts[-1])
    )
    _mount_component(
        key=_COMPONENT_KEY,
        # Given a dict instead of bytes, Streamlit would import pandas to search it for DataFrames.
        data=json.dumps(payload | {"speed": speed}).encode(),
        on_start_change=_make_callback("start", on_click),
        on_speed_change=_make_callback(
            "speed", lambda value: links.write_setting("speed", value, AUTO_SPEED)
        ),
    )


def _make_callback(event_name: str, handler: Callable[[Any], None]) -> Callable[[], None]:
    """Return a Streamlit callback that passes the value of the player's event to `handler`."""

    def dispatch_event() -> None:
        if (value := st.session_state[_COMPONENT_KEY].get(event_name)) is not None:
            handler(value)

    return dispatch_event
