"""Time for an integral to 2%, how often its error bars hold, and time for a maximum."""

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

import explorer as ex
from benchmarks.report import Measurement, measure_seconds
from explorer.densities.density import Density
from explorer.geometry.bodies import compute_log_ball_volume
from explorer.geometry.body import Body
from explorer.geometry.builders import random_polytope, random_rotation

_SEED_COUNT = 50


def _build_cube(n: int, half_width: float = 1.0) -> Body:
    return ex.Polytope(np.vstack([np.eye(n), -np.eye(n)]), np.full(2 * n, half_width))


def _iterate_problems() -> Iterator[tuple[str, Density, Body, float]]:
    """Yield a name, a target, and the log of its integral."""
    n, uniform = 20, ex.Uniform()
    yield "cube 20", uniform, _build_cube(n), n * math.log(2)
    yield "ball 20", uniform, ex.Ball(np.zeros(n), 1), compute_log_ball_volume(n)
    rows = np.vstack([-np.eye(n), np.ones(n)])
    yield (
        "simplex 20",
        uniform,
        ex.Polytope(rows @ random_rotation(n), np.eye(n + 1)[n]),
        -math.lgamma(n + 1),
    )
    signs = list(itertools.product([-1, 1], repeat=10))
    yield "cross-polytope 10", uniform, ex.Polytope(signs, np.ones(1024)), math.log(1024 / math.factorial(10))
    yield "Cauchy on a cube 10", ex.Cauchy(), _build_cube(10, 5), 1.99336


def run_benchmarks() -> Iterator[Measurement]:
    for name, density, body, expected in _iterate_problems():
        task = partial(ex.integrate, density, body, error=0.016)
        runs = [task(seed=seed) for seed in range(_SEED_COUNT)]
        deviations, errors = np.array([(run.log_value - expected, run.log_error) for run in runs]).T
        note = f"RMS error {np.sqrt(np.mean(deviations**2)):.1%}; largest stated {errors.max():.1%}"
        yield Measurement(f"Integral to 2%, {name}", measure_seconds(task), "s", max_goal=1, note=note)
        covered = 100 * float(np.mean(np.abs(deviations) < 2 * errors))
        yield Measurement(
            f"Within two standard errors, {name}", covered, "%", min_goal=90, note=f"{_SEED_COUNT} seeds"
        )

    for name, body in [
        ("random polytope 50, 200 facets", random_polytope(50, 200)),
        ("cube 200", _build_cube(200)),
    ]:
        task = partial(ex.integrate, ex.Uniform(), body)
        note = f"standard error {task().log_error:.1%}"
        yield Measurement(
            f"Volume at the defaults, {name}", measure_seconds(task, repeat_count=1), "s", note=note
        )
        maximization = partial(ex.maximize, ex.Cauchy(m=np.linspace(-9, 9, body.dimension)), body)
        yield Measurement(f"Maximum on a facet, {name}", measure_seconds(maximization), "s")
