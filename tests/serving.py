"""Starts a Streamlit server on the loopback interface and finds Chromium, for tests and benchmarks."""

import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
TIMEOUT_SECONDS = 180  # the first request may have to compile kernels

IS_RENDERED_SCRIPT = """() => document.querySelector('h1')
    && document.querySelector('[data-test-script-state="notRunning"]')
    && !document.querySelector('[data-testid="stSkeleton"]')
    && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')]
        .every(chart => !chart.offsetParent
            || chart.querySelector('.main-svg')?.checkVisibility({visibilityProperty: true}))"""


class Server(NamedTuple):
    address: str
    pid: int


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def start_server(
    command=(sys.executable, "-m", "streamlit", "run", "app.py"), working_directory=ROOT, environment=None
):
    """Run `command` on a free port, yield its `Server` once it accepts connections, and then kill it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = [f"--server.port={port}", "--server.headless=true"]
    process = subprocess.Popen(
        [*command, *options], cwd=working_directory, env=environment, stdout=subprocess.DEVNULL
    )
    try:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, "The server did not start."
            time.sleep(0.02)
        yield Server(f"http://127.0.0.1:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


def wait_until_rendered(page):
    page.wait_for_function(IS_RENDERED_SCRIPT, timeout=TIMEOUT_SECONDS * 1000)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
