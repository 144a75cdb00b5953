"""The Tour page's contents: a card for each lesson, grouped by chapter."""

from pathlib import Path

import streamlit as st

from explorer.ui.tour.lesson_panel import get_current_lesson, open_lesson
from explorer.ui.tour.lessons import CHAPTERS, LESSONS, Lesson

_PICTURES_DIRECTORY = Path(__file__).parent / "pictures"


def render_start_button() -> None:
    """Render the button that starts the tour, or resumes it at the current lesson."""
    lesson = get_current_lesson()
    label = f"Continue with lesson {LESSONS.index(lesson) + 1}" if lesson else "Start the tour"
    if st.button(label, key="start-tour", type="primary", icon=":material/play_arrow:"):
        open_lesson(lesson or LESSONS[0])


def render_chapters() -> None:
    """Render each chapter's introduction above its cards."""
    for number, chapter in enumerate(CHAPTERS, start=1):
        with st.container(key=f"chapter-{number}"):
            with st.container(horizontal=True, gap="small"):
                st.header(chapter.title, anchor=False, width="content")
                st.markdown(chapter.introduction)
            for lesson in chapter.lessons:
                _render_card(lesson)


def _render_card(lesson: Lesson) -> None:
    with st.container(key=f"card-{lesson.name}", gap=None):
        svg = (_PICTURES_DIRECTORY / f"{lesson.name}.svg").read_text(encoding="utf-8")
        # As Markdown, since `st.html` strips SVG.
        st.markdown(f"<div>{svg.strip()}</div>", unsafe_allow_html=True)
        title = f":primary[{LESSONS.index(lesson) + 1}]&ensp;{lesson.title}"
        if st.button(title, key=f"open-{lesson.name}", type="tertiary"):
            open_lesson(lesson)
        st.markdown(lesson.question)
