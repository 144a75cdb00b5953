"""Back and Forward in Chromium, on two small pages inside the app's shell."""

import re
import sys

import pytest

from tests.serving import start_server

MAIN_SOURCE = """
from pathlib import Path
from explorer.ui import shell
from explorer.ui.framework.navigation import PageSpec

shell.PAGES = PageSpec("first", "First", "home"), PageSpec("second", "Second", "home")
shell.run_page(Path(__file__).parent)
"""
PAGE_SOURCE = """
import time
from pathlib import Path
import streamlit as st
from explorer.ui.framework import controls, links

st.title("Page")
note = controls.render_text_input("Note", "note", default="default")
if st.button("Count"):
    st.session_state["clicks"] = st.session_state.get("clicks", 0) + 1
if st.button("Open second"):
    links.open_page("second", {"note": "carried"})
st.text(f"{Path(__file__).stem} {note} {st.session_state.get('clicks', 0)}")
while note == "busy":
    st.session_state.get("clicks")  # lets Streamlit interrupt the run
    time.sleep(0.01)
"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("history")
    for name, source in {"main": MAIN_SOURCE, "first": PAGE_SOURCE, "second": PAGE_SOURCE}.items():
        (directory / f"{name}.py").write_text(source)
    with start_server(
        (sys.executable, "-m", "streamlit", "run", str(directory / "main.py"))
    ) as running_server:
        yield running_server.address


def enter_note(page, text):
    page.get_by_label("Note").fill(text)
    page.keyboard.press("Enter")


def expect_state(page, page_name, note, click_count=0):
    from playwright.sync_api import expect

    expect(page.get_by_test_id("stText")).to_have_text(f"{page_name} {note} {click_count}")
    expect(page.get_by_label("Note")).to_have_value(note)
    expect(page).to_have_url(re.compile(r"^[^?]*$" if note == "default" else rf"\?note={note}$"))


def test_history_back_and_forward_restore_each_setting(visit):
    page = visit("/")
    for note in ("one", "two"):
        enter_note(page, note)
        expect_state(page, "first", note)
    for step, note in [(-1, "one"), (-1, "default"), (1, "one"), (1, "two"), (-2, "default")]:
        page.evaluate(f"history.go({step})")
        expect_state(page, "first", note)


def test_history_back_after_open_page_restores_own_settings(visit):
    page = visit("/?note=own")
    page.get_by_role("button", name="Open second").click()
    expect_state(page, "second", "carried")
    page.go_back()
    expect_state(page, "first", "own")
    page.go_forward()
    expect_state(page, "second", "carried")


def test_history_back_during_run_restores_setting(visit):
    page = visit("/?note=one")
    enter_note(page, "busy")
    expect_state(page, "first", "busy")
    page.go_back()
    expect_state(page, "first", "one")


def test_history_click_with_stale_query_string_keeps_setting(visit):
    page = visit("/?note=one")
    page.get_by_label("Note").fill("two")
    # The browser is blocked between the two events, so it sends the click before it can update the URL.
    page.get_by_role("button", name="Count").evaluate(
        """async button => {
            const send = WebSocket.prototype.send;
            WebSocket.prototype.send = function (message) {
                WebSocket.prototype.send = send;
                send.call(this, message);
                for (const end = Date.now() + 300; Date.now() < end; );
                queueMicrotask(() => button.click());
            };
            document.activeElement.blur();
        }"""
    )
    expect_state(page, "first", "two", click_count=1)
