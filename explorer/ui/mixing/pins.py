"""Pinned results, which stay on a chart for comparison while the settings change."""

from typing import Any

import streamlit as st

from explorer.ui.mixing.figures.decay import PIN_COLORS
from explorer.ui.mixing.run_controls import MixingRunSettings
from explorer.ui.problem.sidebar import SidebarProblem

_MAX_PIN_COUNT = len(PIN_COLORS)


def get_pinned_results(chart_name: str) -> dict[str, Any]:
    """Return the results pinned to a chart, by legend label, oldest first."""
    return st.session_state.setdefault("_pins", {}).setdefault(chart_name, {})


def render_pin_buttons(
    chart_name: str, problem: SidebarProblem, settings: MixingRunSettings, result: object
) -> None:
    """Render a button that pins `result` to a chart, and one that clears the chart's pins."""
    pins = get_pinned_results(chart_name)
    help_text = "Keep this curve on the chart, then change a setting to compare."
    arguments = pins, _format_run_label(problem, settings), result
    st.button(
        "Pin this run", icon=":material/keep:", key="pin", on_click=_add_pin, args=arguments, help=help_text
    )
    if pins:
        st.button("Clear pins", key="unpin", type="tertiary", on_click=pins.clear)


def _add_pin(pins: dict[str, Any], label: str, result: object) -> None:
    # Runs may differ in settings that the label omits, so each gets a serial number.
    st.session_state["_pin_count"] = serial_number = st.session_state.get("_pin_count", 0) + 1
    pins[f"{serial_number}: {label}"] = result
    for expired_label in list(pins)[:-_MAX_PIN_COUNT]:
        del pins[expired_label]


def _format_run_label(problem: SidebarProblem, settings: MixingRunSettings) -> str:
    state, start = st.session_state, settings.start
    density = f"s = {state['s']:.3g}" if state["density"] == "s" else state["density"]
    body = " ".join(f"{state[key]}".removesuffix(".0") for key in ("body", "size") if key in state)
    start_label = start.kind + ("" if start.kind == "corner" else f" {start.fraction:g}")
    parts = [density, body, f"n = {problem.body.dimension}", f"r = {problem.radius:g}", start_label]
    return ", ".join(filter(None, [*parts, "lazy" if settings.lazy else ""]))
