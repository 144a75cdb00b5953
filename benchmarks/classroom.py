"""Thirty visitors change a Walk control every five seconds for four minutes, while another runs long fits.

Thirty browsers would themselves fill the machine, so each visitor speaks Streamlit's protocol directly.
A response is timed from the change to the last byte of the page.
"""

import asyncio
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.report import Measurement
from tests.serving import Server, start_server

VISITOR_COUNT, PERIOD, DURATION = 30, 5.0, 240.0
LONG_FIT = "data=eustock_returns&columns=DAX&columns=SMI&columns=CAC&columns=FTSE&tails=auto"


class Visitor:
    """One session: it remembers the controls that it was sent, and counts the errors."""

    def __init__(self, socket: ClientConnection, page: str, link: str = "") -> None:
        self.socket, self.page, self.link = socket, page, link
        self.controls: dict[str, Any] = {}
        self.error_count = 0

    async def request_page(self, change: WidgetState | None = None) -> float:
        """Request the page, and return the seconds until its last message arrives."""
        request = BackMsg()
        request.rerun_script.page_name, request.rerun_script.query_string = self.page, self.link
        request.rerun_script.widget_states.widgets.extend([change] if change else [])
        start_time = time.perf_counter()
        await self.socket.send(request.SerializeToString())
        while (message := ForwardMsg.FromString(await self.socket.recv())).WhichOneof(
            "type"
        ) != "script_finished":
            element = message.delta.new_element
            kind = element.WhichOneof("type")
            self.error_count += kind == "exception" or (
                kind == "alert" and element.alert.format == Alert.ERROR
            )
            if kind in ("slider", "selectbox", "number_input"):
                self.controls[getattr(element, kind).id.rpartition("-")[2]] = getattr(element, kind)
        return time.perf_counter() - start_time

    def generate_widget_state(self, name: str, rng: np.random.Generator) -> WidgetState:
        """Return a new value, at random, for the control of that name."""
        control = self.controls[name]
        state = WidgetState(id=control.id)
        if name == "seed":
            state.double_value = rng.integers(10**6)
        elif name == "body":
            state.string_value = rng.choice(control.options[:6])
        else:
            state.string_array_value.data.append(rng.choice(control.options))
        return state


def run_benchmarks() -> Iterator[Measurement]:
    with start_server() as server:
        latencies, errors, fits, memory = asyncio.run(_simulate_class(server))
    note = f"{len(latencies)} responses, median {np.median(latencies):.2f} s, beside {fits} fits"
    yield Measurement(
        "95th percentile of response times", float(np.quantile(latencies, 0.95)), "s", max_goal=2, note=note
    )
    yield Measurement("errors", errors, "", max_goal=0)
    minutes = ", ".join(
        f"{np.median(minute):,.0f}" for minute in np.array_split(memory, round(DURATION / 60))
    )
    note = f"median of each minute: {minutes}"
    yield Measurement("server's memory at its peak", max(memory), "MB", max_goal=2000, note=note)


async def _simulate_class(server: Server) -> tuple[list[float], int, int, list[float]]:
    address = server.address.replace("http", "ws") + "/_stcore/stream"
    sockets = [await connect(address, max_size=None, compression=None) for _ in range(VISITOR_COUNT + 1)]
    analyst, students = Visitor(sockets[0], "fit", LONG_FIT), [Visitor(socket, "") for socket in sockets[1:]]
    for visitor in (*students, analyst):
        await visitor.request_page()
    latencies, fits, memory, end = [], [], [], time.perf_counter() + DURATION

    async def change_controls(index: int) -> None:
        rng, student = np.random.default_rng(index), students[index]
        await asyncio.sleep(rng.uniform(0, PERIOD))
        while time.perf_counter() < end:
            latencies.append(
                latency := await student.request_page(
                    student.generate_widget_state(rng.choice(["s", "n", "body", "radius", "seed"]), rng)
                )
            )
            await asyncio.sleep(PERIOD - latency)

    async def repeat_fits() -> None:
        rng = np.random.default_rng(VISITOR_COUNT)
        while time.perf_counter() < end:
            fits.append(await analyst.request_page(analyst.generate_widget_state("seed", rng)))

    async def sample_memory() -> None:
        while time.perf_counter() < end:
            memory.append(int(Path(f"/proc/{server.pid}/statm").read_text().split()[1]) * 4096 / 2**20)
            await asyncio.sleep(1)

    await asyncio.wait_for(
        asyncio.gather(repeat_fits(), sample_memory(), *map(change_controls, range(VISITOR_COUNT))),
        3 * DURATION,
    )
    for socket in sockets:
        await socket.close()
    return latencies, sum(visitor.error_count for visitor in (analyst, *students)), len(fits), memory
