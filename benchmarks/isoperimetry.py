"""The Concavity and Isoperimetry pages: a rerun after moving a control, and the work behind it."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

import explorer as ex
from benchmarks.report import Measurement, measure_seconds
from explorer.densities.chord_search import search_chords
from explorer.mixing.isoperimetry.cone import counterexample
from explorer.mixing.isoperimetry.slabs import Slicer

_PAGES = Path(__file__).resolve().parent.parent / "pages"
_CONTROL_CHANGES = (
    ("concavity", "chord", "test", (0.1, 0.2, 0.3, 0.4)),
    ("concavity", "chord", "to_up", (0.1, 0.2, 0.3, 0.4)),
    ("concavity", "chord", "s", (0.1, 0.2, 0.3, 0.4)),
    ("concavity", "search", "test", (0.1, 0.2, 0.3, 0.4)),
    ("concavity", "spectrum", "test", (-0.1, -0.2, -0.3, -0.4)),
    ("isoperimetry", "slab", "position", (0.1, 0.2, 0.3, 0.4)),
    ("isoperimetry", "slab", "angle", (10, 20, 40, 50)),
    ("isoperimetry", "slab", "s", (0.5, 0.6, 0.7, 0.8)),
    ("isoperimetry", "needle", "alpha", (0.1, 0.2, 0.3, 0.4)),
    ("isoperimetry", "cone", "epsilon", (0.6, 0.7, 0.8, 0.9)),
    ("isoperimetry", "walkers", "epsilon", (0.6, 0.7, 0.8, 0.9)),
)


def _run_app() -> None:
    from app import main

    main()


def _time_rerun(name: str, view: str, control: str, values: tuple[float, ...]) -> float:
    """Each value is new, so nothing that depends on it is cached."""
    page = AppTest.from_function(_run_app, default_timeout=180)
    page.query_params["view"] = view
    page.switch_page(str(_PAGES / f"{name}.py")).run()
    remaining_values = iter(values)

    def change_slider() -> None:
        slider = next(widget for widget in [*page.slider, *page.select_slider] if widget.key == control)
        slider.set_value(next(remaining_values)).run()
        assert not page.exception and not page.error

    return measure_seconds(change_slider, repeat_count=len(values))


def _compute_slab_mass(density: ex.SConcave, body: ex.Box) -> None:
    Slicer(density, body).slab(np.ones(body.dimension), 0, 0.5)


def run_benchmarks() -> Iterator[Measurement]:
    """Times are CPU times on the server, without the browser's drawing."""
    for name, view, control, values in _CONTROL_CHANGES:
        elapsed = _time_rerun(name, view, control, values)
        yield Measurement(
            f"{name.capitalize()}, {view} view: moving `{control}`", 1000 * elapsed, "ms", max_goal=300
        )
    for (label, task), n in itertools.product(
        (("Chord search", search_chords), ("Slab", _compute_slab_mass)), (2, 10, 100)
    ):
        elapsed = measure_seconds(partial(task, ex.SConcave(-1 / n), ex.Box(np.full(n, -2), 2)))
        yield Measurement(
            f"{label}, s = −1/n on a cube, n = {n}", elapsed, "s", max_goal={2: 1, 10: 3}.get(n)
        )
    largest_s = search_chords(ex.Cauchy(), ex.Box(np.full(50, -np.inf), np.inf)).largest_s
    yield Measurement(
        "Chord search: distance from Cauchy's −1/(n+1), n = 50", abs(largest_s + 1 / 51), "", max_goal=1e-6
    )
    yield Measurement(
        "Theorem 4's cone, n = 200",
        1000 * measure_seconds(lambda: counterexample(200).at_threshold.ratio),
        "ms",
    )
