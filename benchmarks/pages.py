"""Starting the server, and moving each page's main controls at its defaults, by the wall clock."""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator

from playwright.sync_api import Browser, sync_playwright

from benchmarks.browser import TimedPage
from benchmarks.report import Measurement
from tests.serving import find_chromium, start_server

CONTROL_CHANGES = (  # the label, the page, the control, and the goal in milliseconds
    ("Walk, s", "", "s", 300),
    ("Walk, dimension", "", "n", 300),
    ("Walk, radius", "", "radius", 300),
    ("Concavity, tested s", "concavity", "test", 300),
    ("Concavity, s", "concavity", "s", 300),
    ("Isoperimetry, slab", "isoperimetry", "position", 300),
    ("Isoperimetry, angle", "isoperimetry", "angle", 300),
    ("Isoperimetry, dimension", "isoperimetry", "n", 300),
    ("Isoperimetry, s", "isoperimetry", "s", 300),
    ("Mixing, s", "mixing", "s", 1000),
    ("Sample, s", "sample", "s", 1000),
    ("Fit, degree", "fit", "degree", 1000),
    ("Fit, data", "fit", "data", 1000),
    ("Descent, seed", "descent", "seed", 1000),
    ("Certificates, polynomial", "certificates", "polynomial", 1000),
)


def run_benchmarks() -> Iterator[Measurement]:
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as empty_cache:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        environment = os.environ | {"NUMBA_CACHE_DIR": empty_cache}
        yield Measurement(
            "Server start to a moving walk, the very first time",
            _time_startup(browser, environment),
            "s",
            max_goal=12,
        )
        yield Measurement(
            "Server start to a moving walk", _time_startup(browser, environment), "s", max_goal=4
        )
        with start_server() as server:
            for label, page, control, goal in CONTROL_CHANGES:
                tab = TimedPage(browser, f"{server.address}/{page}")
                times = [tab.change_control(control, iteration).finished_ms for iteration in range(5)]
                tab.page.close()
                note = f"{min(times):,.0f} to {max(times):,.0f} ms; {tab.max_byte_count / 1e3:,.0f} kB"
                yield Measurement(label, statistics.median(times), "ms", max_goal=goal, note=note)


def _time_startup(browser: Browser, environment: dict[str, str]) -> float:
    tab, start_time = browser.new_page(), time.perf_counter()
    with start_server(environment=environment) as server:
        tab.goto(server.address)
        tab.wait_for_selector('.player[data-state="playing"]', timeout=120_000)
        elapsed = time.perf_counter() - start_time
    tab.close()
    return elapsed
