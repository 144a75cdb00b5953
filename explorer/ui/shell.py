"""Runs a page inside the app's common parts: navigation, style sheets, link handling, tour and sidebar."""

from pathlib import Path

import streamlit as st

from explorer.ui.framework import links
from explorer.ui.framework.history import render_history_script
from explorer.ui.framework.link_notices import render_link_notices
from explorer.ui.framework.navigation import PAGES, PageSpec
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.framework.progress_bar import reserve_progress_bar
from explorer.ui.tour.lesson_panel import get_current_lesson, render_tour_panel

_ASSETS_DIRECTORY = Path(__file__).parent / "assets"
_LOGO = (_ASSETS_DIRECTORY / "logo.svg").read_text(encoding="utf-8")
_ICON = (_ASSETS_DIRECTORY / "icon.svg").read_text(encoding="utf-8")
_STYLE_SHEETS = {path.stem: path.read_text(encoding="utf-8") for path in _ASSETS_DIRECTORY.glob("*.css")}


def run_page(pages_directory: Path) -> None:
    """Run the script in `pages_directory` that the URL selects."""
    # Set first, or the browser would fetch the page's Material symbol from the network as its favicon.
    st.set_page_config(page_icon=_ICON, layout="wide")
    scripts = {
        page.name: st.Page(
            pages_directory / f"{page.name}.py", title=page.title, icon=f":material/{page.icon}:"
        )
        for page in PAGES
    }
    hidden_container = st.container()  # app.css hides the first element
    with hidden_container:
        links.prepare_navigation()
    selected_script = st.navigation(list(scripts.values()), position="top")
    page = next(page for page in PAGES if page.title == selected_script.title)
    st.set_page_config(f"{page.title} · Concave Explorer")
    st.logo(_LOGO, icon_image=_ICON, size="large")

    links.begin_run(page, scripts)
    lesson = get_current_lesson()
    # As Markdown the style applies immediately; `st.html` would first load a script of its own.
    css = _build_css(page, has_lesson=lesson is not None)
    hidden_container.markdown(f"<style>{css}</style>", unsafe_allow_html=True)
    with hidden_container:
        render_history_script(list(scripts))
    with reserve_progress_bar():
        notice_placeholder = st.empty()
        render_tour_panel(page, lesson)
        if page.max_dimension:
            # Imported here, so that the other pages do not load the walks.
            from explorer.ui.problem.sidebar import render_problem_controls

            with st.sidebar:
                render_problem_controls(page)
        with catch_page_errors():
            selected_script.run()
    if any(report := links.end_run()):
        with notice_placeholder.container(key="link-notices"):
            render_link_notices(report)


def _build_css(page: PageSpec, *, has_lesson: bool) -> str:
    """Concatenate only the style sheets that `page` needs, since each one slows the browser's restyling."""
    names = ["app"]
    if page.name == "tour":
        names.append("tour")
    elif has_lesson:
        names.append("lesson")
    if page.has_slow_charts:
        names.append("waiting")
    return "".join(_STYLE_SHEETS[name] for name in names)
