"""How long a fit takes, from a thousand rows to ten million."""

import tracemalloc
from collections.abc import Iterator

import numpy as np

import explorer as ex
from benchmarks.fit_accuracy import build_distributions, fit_best_mixture
from benchmarks.report import Measurement, measure_seconds


def run_benchmarks() -> Iterator[Measurement]:
    rng = np.random.default_rng(7)
    distribution = build_distributions()["Rotated gamma(2), 2-D"]
    rows = distribution.draw(1000, rng)
    ex.fit(rows, s="auto").rvs(1)  # compile

    yield Measurement(
        "1,000 rows, 2-D, degree 4", 1000 * measure_seconds(lambda: ex.fit(rows, 4)), "ms", max_goal=50
    )
    fit_seconds, mixture_seconds = (
        measure_seconds(lambda: ex.fit(rows, 6)),
        measure_seconds(lambda: fit_best_mixture(rows)),
    )
    note = f"{1000 * fit_seconds:.1f} ms against {1000 * mixture_seconds:.0f} ms"
    yield Measurement(
        "1,000 rows, 2-D, degree 6",
        fit_seconds / mixture_seconds,
        "× the mixture sweep",
        max_goal=0.5,
        note=note,
    )
    yield Measurement(
        "1,000 rows, 2-D, automatic degree", measure_seconds(lambda: ex.fit(rows)), "s", max_goal=1
    )
    yield Measurement(
        "1,000 rows, 2-D, automatic degree and s",
        measure_seconds(lambda: ex.fit(rows, s="auto")),
        "s",
        max_goal=3,
    )
    wide = rng.gamma(2, size=(1000, 6))
    yield Measurement(
        "1,000 rows, 6-D, degree 4",
        measure_seconds(lambda: ex.fit(wide, 4), repeat_count=1),
        "s",
        max_goal=30,
    )
    model = ex.fit(rows)
    yield Measurement(
        "A million draws from a 2-D fit", measure_seconds(lambda: model.rvs(10**6), repeat_count=1), "s"
    )

    large_sample = distribution.draw(10**7, rng)
    million_row_seconds = measure_seconds(lambda: ex.fit(large_sample[: 10**6]))
    yield Measurement("A million rows, 2-D, automatic degree", million_row_seconds, "s", max_goal=5)
    tracemalloc.start()
    ex.fit(large_sample[: 10**6])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield Measurement("The same, memory allocated at its peak", peak / 2**20, "MB", max_goal=1024)
    ten_million_row_seconds = measure_seconds(lambda: ex.fit(large_sample), repeat_count=1)
    yield Measurement(
        "Ten million rows",
        ten_million_row_seconds / million_row_seconds,
        "× the time of a million",
        max_goal=11,
        note=f"{ten_million_row_seconds:.1f} s",
    )
