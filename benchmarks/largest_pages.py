"""Pages at their largest inputs, by the wall clock: the picture, the progress bar, Stop, and what is sent."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, sync_playwright

from benchmarks.browser import ResponseTiming, TimedPage
from benchmarks.report import Measurement
from tests.serving import Server, find_chromium, start_server

POLYNOMIAL = "(a^2 + b^2 + c^2 + d^2 + f^2 + 1)^3 + a^6 - 2a^2*b^2*c^2 + 5a^4 + 5f^4 + 20a^2*f^2"
MANY_FACETS = "body=random&body_walls=5000"
CONTROL_CHANGES = (  # the label, the link, and the control
    ("Walk, a race of clouds in 3 dimensions", "?n=3&walkers=cloud&rival=billiard", "s"),
    ("Walk, a cloud in 100 dimensions", "?n=100&walkers=cloud", "s"),
    ("Walk, 100 dimensions, 5,000 facets", f"?n=100&{MANY_FACETS}", "s"),
    ("Mixing, 100 dimensions", "mixing?n=100", "s"),
    ("Mixing, radius 0.05", "mixing?radius=0.05", "s"),
    ("Concavity, search in 100 dimensions, 5,000 facets", f"concavity?n=100&view=search&{MANY_FACETS}", "s"),
    ("Isoperimetry, 100 dimensions, 5,000 facets", f"isoperimetry?n=100&{MANY_FACETS}", "s"),
    ("Sample, 200 dimensions, 5,000 facets", f"sample?n=200&density=uniform&{MANY_FACETS}", "seed"),
    ("Descent, 1,000 iterations", "descent?iterations=1000&growth=0", "seed"),
    ("Descent, degree 8", "descent?degree=8", "seed"),
    ("Descent, the tent on 569 rows", "descent?view=tent", "degree"),
    ("Certificates, five variables", f"certificates?polynomial={quote(POLYNOMIAL)}", "polynomial"),
)
CANCELLATIONS = (
    ("an integral in 200 dimensions", "sample?task=integrate&n=200&body=simplex&density=uniform"),
    ("a Dikin cloud among 5,000 facets", f"?n=100&{MANY_FACETS}&walkers=cloud&walk=dikin"),
    ("the diameter among 5,000 facets", f"isoperimetry?n=100&{MANY_FACETS}&body_seed=1"),
)


def run_benchmarks() -> Iterator[Measurement]:
    with (
        sync_playwright() as playwright,
        start_server() as server,
        tempfile.TemporaryDirectory() as directory,
    ):
        browser, payloads = playwright.chromium.launch(executable_path=find_chromium()), []
        for label, link, control in CONTROL_CHANGES:
            tab = TimedPage(browser, f"{server.address}/{link}")
            yield _build_row(label, tab.change_control(control))
            tab.page.close()
            payloads.append(tab.max_byte_count)

        tab = TimedPage(browser, f"{server.address}/fit")
        uploading = tab.upload_file(_write_largest_file(Path(directory)))
        note = "the uploader shows its own progress"
        yield Measurement(
            "Fit, uploading 99 MB with 1.8 million rows", uploading.finished_ms / 1000, "s", note=note
        )
        *_, sixth = (tab.select_option("columns", name) for name in "cdef")
        yield _build_row("Fit, its sixth column", sixth)
        yield _build_row("Fit, then another view", tab.select_view("Marginals"))
        tab.page.close()
        yield Measurement(
            "Most sent for one action", max(*payloads, tab.max_byte_count) / 1e6, "MB", max_goal=5
        )

        for label, link in CANCELLATIONS:
            message_delay, idle = _time_cancellation(browser, server, link)
            note = f"the page says so at {1000 * message_delay:,.0f} ms"
            yield Measurement(
                f"Stop, to an idle server: {label}", 1000 * idle, "ms", max_goal=1000, note=note
            )


def _build_row(label: str, timing: ResponseTiming) -> Measurement:
    indicators = {"waiting line": timing.waiting_line_ms, "progress bar": timing.progress_bar_ms}
    shown = (
        ", ".join(f"{indicator} at {delay:,.0f} ms" for indicator, delay in indicators.items() if delay)
        or "no progress shown"
    )
    return Measurement(
        label, timing.finished_ms / 1000, "s", note=f"{shown}; {timing.byte_count / 1e3:,.0f} kB"
    )


def _write_largest_file(directory: Path) -> Path:
    rng = np.random.default_rng(0)
    rows = rng.gamma(4, size=(1_800_000, 6)) @ (np.eye(6) + 0.3 * rng.random((6, 6)))
    pd.DataFrame(rows, columns=list("abcdef")).to_csv(
        directory / "large.csv", index=False, float_format="%.6f"
    )
    return directory / "large.csv"


def _time_cancellation(browser: Browser, server: Server, link: str) -> tuple[float, float]:
    """Press Stop. Return the seconds until the page says so, and until the server's work has ended."""
    page = browser.new_page()
    page.goto(f"{server.address}/{link}")
    page.wait_for_timeout(6000)
    button = page.locator(".st-key-job-progress").get_by_role("button", name="Stop")
    button.hover()
    start_time = time.perf_counter()
    button.click()
    page.get_by_text("Stopped.").wait_for()
    message_delay = time.perf_counter() - start_time
    while True:
        idle_time, tick_count = time.perf_counter(), _read_cpu_ticks(server)
        time.sleep(0.05)
        if _read_cpu_ticks(server) - tick_count <= 1:
            page.close()
            return message_delay, idle_time - start_time


def _read_cpu_ticks(server: Server) -> int:
    """Return the server's CPU time, in hundredths of a second."""
    return sum(map(int, Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
