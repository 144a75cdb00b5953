"""The notices that say how the URL differs from the page's settings."""

import streamlit as st

from explorer.ui.framework import links

_MAX_LISTED_ITEMS = 8  # a link may have any number of parameters


def render_link_notices(report: links.LinkReport) -> None:
    """Render a notice for each kind of difference in `report`."""
    if report.ignored:
        st.warning(
            f"Part of this link was ignored: {_format_items(report.ignored)}.", icon=":material/link_off:"
        )
    if report.missing:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(
                f"Missing from this address: {_format_items(report.missing)}. That was too long for a link, "
                "and stayed in the session where it was entered. Enter it again.",
                icon=":material/link_off:",
            )
            st.button("Use the default", key="reset-missing", on_click=links.reset_missing_settings)
    if report.shortened:
        st.info(
            f"Too long for the address: {_format_items(report.shortened)}. That is kept in this session "
            "only, so a reload or a copied link will not have it.",
            icon=":material/link_off:",
        )


def _format_items(items: list[str]) -> str:
    remainder = [f"and {len(items) - _MAX_LISTED_ITEMS} more"] if len(items) > _MAX_LISTED_ITEMS else []
    return "; ".join([*items[:_MAX_LISTED_ITEMS], *remainder])
