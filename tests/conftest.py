"""Fixtures for testing pages: without a browser (`open_app`), and in Chromium on a real server (`visit`)."""

import os
import re

import pytest

from tests.serving import ROOT, TIMEOUT_SECONDS, find_chromium, start_server


def _run_app():
    from app import main

    main()


def open_app_page(name, /, **settings):
    """Run the page `name` in a new session, with `settings` in its query string, and return the AppTest."""
    from streamlit.testing.v1 import AppTest

    from explorer.ui.framework.links import encode_query_values

    page = AppTest.from_function(_run_app, default_timeout=TIMEOUT_SECONDS)
    page.query_params.update({key: encode_query_values(value) for key, value in settings.items()})
    page.switch_page(str(ROOT / "pages" / f"{name}.py")).run()
    assert not page.exception, page.exception[0].stack_trace
    return page


def find_control(widgets, key):
    """Return the item of `widgets` for the query parameter `key`. A file's widget keys have a suffix."""
    return next(widget for widget in widgets if widget.key.partition("@")[0] == key)


@pytest.fixture
def open_app():
    """`open_app("mixing", n=3, body="ball")` follows that link in a new session, and returns the AppTest.

    A control's key is its query parameter: `page.selectbox(key="body").set_value("cone").run()`. To switch
    page, `page.switch_page(str(ROOT / "pages/fit.py")).run()`.
    """
    return open_app_page


@pytest.fixture(scope="session")
def browser():
    chromium = find_chromium()
    if chromium is None:
        if os.environ.get("CI"):
            pytest.fail("CI must run the browser tests, and chromium is not on PATH.")
        pytest.skip("Browser tests need chromium on PATH.")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="session")
def server(browser):
    """The address of a real server, which the tests share."""
    with start_server() as running_server:
        yield running_server.address


@pytest.fixture
def fresh_server(browser):
    """The address of a server that has served no request."""
    with start_server() as running_server:
        yield running_server.address


@pytest.fixture
def visit(browser, request):
    """`visit("/fit?degree=4")` opens that address at 1366 x 768, and returns the page once it has run.

    Keywords go to the browser context (`color_scheme`, `viewport`...). The test fails if the page throws an
    error, or requests anything from outside the app.
    """
    from playwright.sync_api import expect

    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    origin = request.getfixturevalue("fresh_server" if "fresh_server" in request.fixturenames else "server")
    contexts, errors = [], []

    def abort_external_request(route):
        errors.append(f"request to {route.request.url}")
        route.abort()

    def open_path(path, **context_options):
        default_options = {"viewport": {"width": 1366, "height": 768}}
        contexts.append(browser.new_context(**default_options | context_options))
        page = contexts[-1].new_page()
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.route(re.compile(f"^(?!{re.escape(origin)}/)https?:"), abort_external_request)
        page.on("pageerror", lambda error: errors.append(f"script error: {error}"))
        page.goto(origin + path)
        page.wait_for_selector("h1")
        page.wait_for_selector('[data-test-script-state="notRunning"]')
        return page

    yield open_path
    for context in contexts:
        context.close()
    assert not errors
