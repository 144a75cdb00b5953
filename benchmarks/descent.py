"""Stochastic gradient descent and the tent estimator: their time, and distance from reference values."""

from collections.abc import Iterator
from functools import partial

import explorer as ex
from benchmarks.report import Measurement, measure_seconds
from explorer.fitting.tent.estimator import log_concave_mle
from explorer.tables.catalog import EXAMPLE_FOLDER

# Table, columns, the box, and the mean log-likelihood at degree 4 from an exponential-cone program.
FITS = (
    ("faithful", ["waiting"], [35], [105], -3.90865),
    ("faithful", ["eruptions", "waiting"], [1, 35], [6, 105], -4.54133),
    ("penguins", ["bill_length_mm", "bill_depth_mm"], [28, 12], [64, 23], -5.02608),
    ("wdbc_pcs", ["pc1", "pc2"], [-8, -10], [20, 15], -4.7692),
)
# The mean log-likelihood from the R packages logcondens and LogConcDEAD.
TENTS = (
    ("faithful", ["eruptions"], -1.2167),
    ("faithful", ["eruptions", "waiting"], -4.3145),
    ("wdbc_pcs", ["pc1", "pc2"], -4.6345),
)


def run_benchmarks() -> Iterator[Measurement]:
    """Each time is taken after a first call, which loads CVXPY and the kernels."""
    for table, columns, lower, upper, reference in FITS:
        rows = ex.read_table(EXAMPLE_FOLDER / f"{table}.csv").frame[columns]
        task = partial(ex.fit, rows, degree=4, support=ex.Box(lower, upper), method="sgd")
        name = f"sgd, degree 4, {table} ({len(columns)}-D)"
        shortfall = max(reference - task(seed=seed).log_likelihood for seed in range(5))
        yield Measurement(f"{name}: shortfall", shortfall, "nats", max_goal=0.01, note="worst of 5 seeds")
        yield Measurement(f"{name}: time", measure_seconds(task), "s", max_goal=20)
    for table, columns, reference in TENTS:
        task = partial(log_concave_mle, ex.read_table(EXAMPLE_FOLDER / f"{table}.csv").frame[columns])
        name = f"Tent, {table} ({len(columns)}-D)"
        yield Measurement(
            f"{name}: difference", abs(task().log_likelihood - reference), "nats", max_goal=0.01
        )
        yield Measurement(f"{name}: time", measure_seconds(task), "s")
