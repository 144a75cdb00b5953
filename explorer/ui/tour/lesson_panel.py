"""The panel that shows the current lesson beside every page, until the user closes it."""

import re
from typing import NoReturn

import streamlit as st

from explorer.ui.framework import controls, links
from explorer.ui.framework.navigation import PAGES, PageSpec
from explorer.ui.framework.page import catch_page_errors
from explorer.ui.tour.lessons import LESSONS, Lesson

_LESSONS_BY_NAME = {lesson.name: lesson for lesson in LESSONS}
# The spaces around these become non-breaking, so that the narrow panel does not wrap inside a formula.
_SPACED_OPERATOR = re.compile(" ([=≥×]) ")


def open_lesson(lesson: Lesson) -> NoReturn:
    """Switch to the lesson's page, with the lesson's settings and all others at their defaults."""
    links.open_page(lesson.page, lesson.link_settings)


def get_current_lesson() -> Lesson | None:
    """Return the lesson that the `lesson` setting names, or None."""
    name = links.read_setting(
        "lesson", "", lambda texts: controls.parse_option(list(_LESSONS_BY_NAME), texts[-1])
    )
    return _LESSONS_BY_NAME.get(name)


def render_tour_panel(page: PageSpec, lesson: Lesson | None) -> None:
    """Render the panel of `lesson` or, on the landing page without a lesson, a button that opens the Tour."""
    if lesson and page.name != "tour":
        with st.container(key="lesson", gap="small"):
            _render_lesson(lesson, is_lesson_page=page.name == lesson.page)
    elif page == PAGES[0]:
        with st.container(key="tour-link", width="content"):
            if st.button("New here? Take the tour", icon=":material/school:", key="take-tour"):
                links.open_page("tour", {})
    else:
        st.empty()  # Later elements keep their indices, and are not remounted, when the panel closes.


def _close_lesson() -> None:
    links.write_setting("lesson", "", default="")


def _render_lesson(lesson: Lesson, *, is_lesson_page: bool) -> None:
    index = LESSONS.index(lesson)
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.caption(f"Lesson {index + 1} of {len(LESSONS)}", width="content")
        st.button(
            "Close", key="lesson-close", icon=":material/close:", type="tertiary", on_click=_close_lesson
        )
    with st.container(key="lesson-text", gap="small"):
        st.header(lesson.title, anchor=False)
        st.markdown(_SPACED_OPERATOR.sub("\u00a0\\1\u00a0", lesson.explanation))
        with st.container(key="lesson-exercise"):
            st.markdown(f"**Try it.** {lesson.exercise}")
        reset_label = "Reset the page" if is_lesson_page else "Return to the lesson's page"
        if st.button(reset_label, key="lesson-reset", icon=":material/replay:", type="tertiary"):
            open_lesson(lesson)
    _render_navigation_buttons(index)
    if lesson.settings.get("density") == "fitted" and is_lesson_page:
        # Imported here, so that the other lessons do not load pandas and the solver.
        from explorer.ui.tour.example_fit import ensure_example_fit

        with catch_page_errors():
            ensure_example_fit()


def _render_navigation_buttons(index: int) -> None:
    # Shortcuts use Alt, because Streamlit ignores an unmodified key while a slider has the focus.
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Back", key="lesson-back", shortcut="Alt+B", disabled=index == 0, width="stretch"):
            open_lesson(LESSONS[index - 1])
        is_last = index == len(LESSONS) - 1
        next_label = "Finish" if is_last else "Next"
        if st.button(next_label, key="lesson-next", shortcut="Alt+N", type="primary", width="stretch"):
            if is_last:
                _close_lesson()
                links.open_page("tour", {})
            open_lesson(LESSONS[index + 1])
