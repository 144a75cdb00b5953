"""The Mixing page's work: time and memory at its defaults, and at the extremes of its controls."""

import math
import subprocess
import sys
from collections.abc import Iterator
from itertools import count

import explorer as ex
from benchmarks.report import Measurement, measure_seconds
from explorer.densities.target import Target
from explorer.mixing.cuts import Planes
from explorer.mixing.theory.theorems import constants
from explorer.ui.mixing.figures.decay import plot_decay
from explorer.ui.mixing.figures.maps import plot_cut
from explorer.ui.mixing.figures.section import compute_section
from explorer.walks.starts import build_boundary_patch
from explorer.walks.tuning.step_size import choose_default_radius


def compute_overview(n: int, s: float = 0.0, radius: float | None = None, seed: int = 0) -> str:
    """Compute and serialise what the page's first view draws, and return what it says of the mixing time."""
    density, body = ex.SConcave(s), ex.Box([-2] * n, [2] * n)
    target = Target(density, body)
    radius, start = radius or choose_default_radius(target), build_boundary_patch(target)
    run = {"radius": radius, "seed": seed}
    decay = ex.tv_decay(density, body, start=start, steps=None, until=0.007, method="best", **run)
    cut = ex.conductance(density, body, draws=4_000_000 // max(n, 10), **run).cut
    constants(density, body, start=start, seed=seed).theorem_5(0.25)
    plane = compute_section(target, cut.family.direction if isinstance(cut.family, Planes) else None)
    plot_decay(decay, 0.25, {}).to_json()
    plot_cut(plane, cut, ("x1", "x2")[:n], start).to_json()
    time = decay.mixing_time()
    return (
        f"{time.lower:,} steps or more"
        if time.upper == math.inf
        else f"{time.lower:,} to {time.upper:,} steps"
    )


def measure_peak_megabytes(n: int) -> float:
    """Return the peak memory of a fresh process that draws the first view."""
    peak = "next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1]"
    program = f"from benchmarks.mixing import compute_overview; compute_overview({n}); print({peak})"
    return int(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout) / 1024


def _time_overview(label: str, goal: float | None, **settings: float) -> Measurement:
    summaries, seeds = [], count()
    elapsed = measure_seconds(
        lambda: summaries.append(compute_overview(**settings, seed=next(seeds))),
        repeat_count=3 if goal else 1,
    )
    return Measurement(f"Mixing overview, {label}", elapsed, "s", max_goal=goal, note=summaries[-1])


def run_benchmarks() -> Iterator[Measurement]:
    compute_overview(10)  # loads or compiles the kernels
    for n, goal in ((1, 1), (2, 1), (10, 3)):
        yield _time_overview(f"n = {n}", goal, n=n)
    for n in (2, 10):
        yield Measurement(
            f"Mixing overview, n = {n}: peak memory", measure_peak_megabytes(n), "MB", max_goal=500
        )

    cube, corner = ex.Box([-1] * 10, [1] * 10), ex.Box([0.5] * 10, [1] * 10)
    time = ex.tv_decay(ex.Uniform(), cube, radius=0.6, start=corner, steps=400).mixing_time()
    note = f"{time.lower} to {time.upper} steps"
    yield Measurement(
        "Bracket on the 10-cube's mixing time", time.upper / time.lower, "×", max_goal=3, note=note
    )

    yield _time_overview("n = 2, r = 0.1", None, n=2, radius=0.1)
    yield _time_overview("n = 2, r = 0.0001", None, n=2, radius=1e-4)
    for s in (-2, 1):
        yield _time_overview(f"n = 100, s = {s}", None, n=100, s=s)
