"""How each public function's time and memory grow at ten times a usual size."""

import tracemalloc
import warnings
from collections.abc import Callable, Iterator

import numpy as np

import explorer as ex
from benchmarks.report import Measurement, measure_seconds
from explorer.geometry.builders import random_polytope

TaskFactory = Callable[[int], Callable[[], object]]
"""Maps a size to the task to time, with its input already built."""


def iterate_cases() -> Iterator[tuple[str, int, float, TaskFactory]]:
    """Yield a label, the base size, the growth that ten times the size requires, and the task factory."""
    square, polytope = ex.Box([-1, -1], [1, 1]), random_polytope(10, 40)

    def build_cube(n: int) -> object:
        return ex.Box([-1] * n, [1] * n)

    def generate_rows(count: int) -> np.ndarray:
        return np.random.default_rng(0).gamma(3, size=(count, 2))

    def generate_csv(count: int) -> bytes:
        return ("a,b\n" + "".join(f"{a:.5f},{b:.5f}\n" for a, b in generate_rows(count))).encode()

    def bind_input(build_input: Callable[[int], object], task: Callable[..., object]) -> TaskFactory:
        return lambda size: lambda argument=build_input(size): task(argument)  # noqa: B008

    model = ex.fit(generate_rows(1000), degree=6)
    yield (
        "Polytope, facets",
        400,
        10,
        lambda facet_count: lambda: random_polytope(20, facet_count).rounding_frame,
    )
    yield (
        "sample, draws",
        10_000,
        10,
        bind_input(int, lambda draws: ex.sample(ex.Cauchy(), polytope, draws=draws, walk="markov", seed=0)),
    )
    yield (
        "sample, dimension",
        10,
        10,
        bind_input(
            build_cube, lambda body: ex.sample(ex.Gaussian(), body, walk="markov", draws=5000, seed=0)
        ),
    )
    yield (
        "integrate, 1/error²",
        10_000,
        10,
        bind_input(int, lambda size: ex.integrate(ex.Cauchy(), polytope, error=size**-0.5)),
    )
    yield (
        "maximize, dimension",
        10,
        100,
        bind_input(build_cube, lambda body: ex.maximize(ex.Gaussian(mean=2.0), body)),
    )
    yield (
        "tv_decay, steps",
        200,
        10,
        bind_input(int, lambda steps: ex.tv_decay(ex.Cauchy(), square, radius=0.2, steps=steps)),
    )
    yield (
        "conductance, dimension",
        10,
        10,
        bind_input(build_cube, lambda body: ex.conductance(ex.Uniform(), body, radius=0.3)),
    )
    yield "read_table, rows", 100_000, 10, bind_input(generate_csv, ex.read_table)
    yield "fit, rows", 100_000, 10, bind_input(generate_rows, lambda data: ex.fit(data, degree=6))
    yield (
        "fit with heavy tails, rows",
        20_000,
        10,
        bind_input(generate_rows, lambda data: ex.fit(data, degree=4, s=-0.1)),
    )
    yield "logpdf, points", 100_000, 10, bind_input(generate_rows, model.logpdf)
    yield "rvs, draws", 100_000, 10, bind_input(int, model.rvs)
    yield (
        "certify, terms",
        5,
        10,
        bind_input(lambda terms: " + ".join(f"(x + {k}y - 1)^4" for k in range(terms)), ex.certify),
    )


def run_benchmarks() -> Iterator[Measurement]:
    warnings.simplefilter("ignore")
    for label, size, expected_growth, build_task in iterate_cases():
        small_task, large_task = build_task(size), build_task(10 * size)
        small_task()  # loads the kernels
        growth = measure_seconds(large_task, repeat_count=2) / measure_seconds(small_task)
        memory_growth = _measure_peak_bytes(large_task) / _measure_peak_bytes(small_task)
        note = f"memory {memory_growth:.1f}×; the task requires {expected_growth}×"
        yield Measurement(f"{label}: {size:,} to {10 * size:,}", growth, "× the time", note=note)


def _measure_peak_bytes(task: Callable[[], object]) -> int:
    tracemalloc.start()
    task()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak
