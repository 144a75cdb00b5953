"""Controls, links and error handling, on two minimal pages inside the app's shell."""

import pytest
from streamlit.testing.v1 import AppTest

FIRST_PAGE_SOURCE = """
import streamlit as st
from explorer.errors import InputError
from explorer.ui.framework import controls, links

degree = controls.render_slider("Degree", "degree", 2, 8, default=4, step=2)
if degree == 8:
    raise InputError("Too *steep*.")
st.session_state["values"] = (
    degree,
    controls.render_select_slider("Rate", "rate", [0.1, 1.0, 10.0], default=1.0),
    controls.render_number_input("Count", "count", 0, 99, default=5),
    controls.render_choice("View", "view", {"flat": "Flat", "deep": "Deep"}, widget="buttons"),
    controls.render_multiselect("Columns", "columns", ["a", "b", "c"], default=["a"], max_selections=2),
    controls.render_toggle("Grid", "grid"),
    controls.render_text_input("Note", "note", default="hello"),
)
st.button("Preset", on_click=controls.set_value, args=("note", "preset"))
if st.button("Lesson"):
    links.open_page("second", {"degree": 12})
"""
SECOND_PAGE_SOURCE = """
import streamlit as st
from explorer.ui.framework import controls

st.session_state["values"] = controls.render_slider("Degree", "degree", 10, 20, default=10)
"""
DEFAULTS = (4, 1.0, 5, "flat", ["a"], False, "hello")


@pytest.fixture
def open_link(tmp_path, monkeypatch):
    from explorer.ui import shell
    from explorer.ui.framework.navigation import PageSpec

    monkeypatch.setattr(
        shell, "PAGES", (PageSpec("first", "First", "home"), PageSpec("second", "Second", "home"))
    )
    (tmp_path / "first.py").write_text(FIRST_PAGE_SOURCE)
    (tmp_path / "second.py").write_text(SECOND_PAGE_SOURCE)
    (tmp_path / "main.py").write_text(
        "from pathlib import Path\nfrom explorer.ui.shell import run_page\nrun_page(Path(__file__).parent)"
    )

    def open_with_query(**query):
        page = AppTest.from_file(tmp_path / "main.py", default_timeout=60)
        page.query_params.update(query)
        assert not page.run().exception
        return page

    return open_with_query


def test_query_string_every_control_type_round_trips(open_link):
    page = open_link()
    assert page.session_state["values"] == DEFAULTS and not page.query_params
    page.slider(key="degree").set_value(6)
    page.select_slider(key="rate").set_value(0.1)
    page.number_input(key="count").set_value(0)
    page.button_group(key="view").set_value("deep")
    page.multiselect(key="columns").set_value(["c", "b"])
    page.toggle(key="grid").set_value(True)
    page.text_input(key="note").set_value("").run()
    expected = (6, 0.1, 0, "deep", ["c", "b"], True, "")
    assert page.session_state["values"] == expected
    assert open_link(**page.query_params).session_state["values"] == expected


def test_link_invalid_parameters_warns_and_keeps_valid_ones(open_link):
    page = open_link(degree="5", rate="nan", count="7", view="![](x)", columns=["a", "b", "c"], unknown="1")
    assert page.session_state["values"] == (4, 1.0, 7, *DEFAULTS[3:])
    for part in ("degree=5", "rate=nan", "` view=![](x) `", "at most 2", "unknown"):
        assert part in page.warning[0].value
    assert list(page.query_params) == ["count"]
    assert not page.run().warning


def test_settings_same_key_on_two_pages_are_independent(open_link):
    page = open_link(degree="6")
    assert page.switch_page("second.py").run().session_state["values"] == 10
    assert not page.query_params and not page.warning
    page.slider(key="degree").set_value(15).run()
    assert page.switch_page("first.py").run().session_state["values"][0] == 6
    assert page.slider(key="degree").value == 6 and list(page.query_params) == ["degree"]


def test_buttons_set_value_and_open_page_apply_settings(open_link):
    page = open_link()
    assert page.button[0].click().run().text_input(key="note").value == "preset"
    assert page.button[1].click().run().session_state["values"] == 12


def test_input_error_is_escaped_and_keeps_unread_settings(open_link):
    page = open_link(degree="8", count="7")
    assert page.error[0].value == r"Too \*steep\*." and not page.warning
    assert page.slider(key="degree").set_value(2).run().number_input(key="count").value == 7
