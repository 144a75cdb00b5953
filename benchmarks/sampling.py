"""Sampling beside hopsy: one thread, CPU time, bodies given as plain A and b, set-up left out of both."""

import hashlib
import math
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import hopsy
import numpy as np
from arviz_stats.base import array_stats

import explorer as ex
from benchmarks.report import Measurement, measure_seconds
from explorer._util.arrays import Array
from explorer.geometry.builders import random_polytope, random_rotation

SEEDS = (1, 2, 3)


@dataclass(frozen=True)
class SamplingCase:
    """A polytope, with a Student-t density on it if `df` is set, and the goals as multiples of hopsy."""

    name: str
    A: Array
    b: Array
    radius: float
    step_goal: float
    ess_goal: float
    df: float | None = None
    center: float = 0.0

    @property
    def dimension(self) -> int:
        return self.A.shape[1]

    def sample(self, **options: object) -> ex.SamplingResult:
        density = ex.Uniform() if self.df is None else ex.StudentT(self.df, m=self.center)
        return ex.sample(density, ex.Polytope(self.A, self.b), threads=1, **{"seed": 0} | options)

    def log_density(self, point: Array) -> float:
        """hopsy has no heavy-tailed model, so it calls this."""
        offset = point - self.center if self.center else point
        return -(self.df + self.dimension) / 2 * math.log1p(offset.dot(offset) / self.df)

    def build_hopsy_chain(
        self, proposal: type, seed: int
    ) -> tuple[hopsy.MarkovChain, hopsy.RandomNumberGenerator]:
        problem = hopsy.Problem(self.A, self.b) if self.df is None else hopsy.Problem(self.A, self.b, self)
        start = self.sample(draws=1, chains=1, seed=seed).draws[0, 0]
        return hopsy.MarkovChain(problem, proposal, start), hopsy.RandomNumberGenerator(seed)


def iterate_cases() -> Iterator[SamplingCase]:
    """Yield the targets with stated goals, then shapes that nothing was tuned to."""

    def build_cube(n: int, half_width: float = 1.0) -> tuple[Array, Array]:
        return np.vstack([np.eye(n), -np.eye(n)]), np.full(2 * n, half_width)

    for n, goals in ((10, (4, 3.3)), (50, (2.5, 2))):
        yield SamplingCase(f"cube {n}", *build_cube(n), 3 / math.sqrt(n), *goals)
    for n, goals in ((10, (4, 3)), (50, (3, 2))):
        facets = np.vstack([-np.eye(n), np.ones(n)])
        yield SamplingCase(
            f"simplex {n}", facets, np.eye(n + 1)[n], 3 / (n + math.sqrt(n)) / math.sqrt(n), *goals
        )
    yield SamplingCase(
        "rotated cube 50",
        build_cube(50)[0] @ random_rotation(50, 1),
        np.ones(100),
        3 / math.sqrt(50),
        2.4,
        4.8,
    )
    for n, goals in ((10, (5, 45)), (50, (4, 52))):
        yield SamplingCase(f"Cauchy {n}", *build_cube(n, 5.0), 3.0, *goals, df=1.0)
    for n, facets in ((6, 30), (20, 200), (60, 180)):
        body = random_polytope(n, facets, seed=n)
        yield SamplingCase(f"random polytope {n}, {facets} facets", body.A, body.b, 3 / math.sqrt(n), 2, 2)
    body = random_polytope(25, 80, seed=25)
    yield SamplingCase("off-centre Student-t 25, 80 facets", body.A, body.b, 0.5, 2, 2, df=3.0, center=0.6)


def run_benchmarks() -> Iterator[Measurement]:
    warnings.simplefilter("ignore")
    for case in iterate_cases():
        own_result, peer_result = np.median([_measure_ball_step_rates(case, seed) for seed in SEEDS], axis=0)
        note = f"{own_result / 1e6:.1f}M against {peer_result / 1e6:.2f}M"
        yield Measurement(
            f"{case.name}: ball-walk steps/s",
            own_result / peer_result,
            "× hopsy",
            min_goal=case.step_goal,
            note=note,
        )
        yield _compare_ess_rates(case)
    yield from _measure_thread_speedup()

    sides = np.tile(np.geomspace(1, 1000, 100), 2)
    box = SamplingCase("", np.vstack([np.eye(100), -np.eye(100)]) @ random_rotation(100, 2), sides, 0, 0, 0)
    for walk in ("auto", "markov"):
        diagnostics = box.sample(walk=walk).diagnostics
        note = f"R-hat {diagnostics.rhat.max():.3f}, ESS {diagnostics.bulk_ess.min():,.0f}"
        elapsed = measure_seconds(lambda walk=walk: box.sample(walk=walk))
        yield Measurement(
            f'rotated box 100, sides 1 to 1,000, walk="{walk}"', elapsed, "s", max_goal=10, note=note
        )


def _measure_ball_step_rates(case: SamplingCase, seed: int) -> tuple[float, float]:
    run = case.sample(walk="ball", radius=case.radius, draws=500, chains=1, thin=1000, seed=seed)
    chain, rng = case.build_hopsy_chain(hopsy.BallWalkProposal, seed)
    chain.proposal.stepsize = case.radius
    return 500_000 / run.draw_seconds, 100_000 / measure_seconds(
        lambda: chain.draw(rng, 100_000), repeat_count=1
    )


def _compare_ess_rates(case: SamplingCase) -> Measurement:
    peer_result = max(
        (
            np.median([_measure_hopsy_ess_rates(case, *choice, seed) for seed in SEEDS], axis=0)
            for choice in _list_hopsy_walks(case)
        ),
        key=lambda rates: rates[0],
    )
    described, ratios = [], []
    for walk in ("auto", "markov"):
        runs = [case.sample(walk=walk, draws=20_000, chains=1, seed=seed) for seed in SEEDS]
        worst, square = (
            np.median([_compute_ess_rates(run.draws[0], run.draw_seconds) for run in runs], axis=0)
            / peer_result
        )
        setup = statistics.median(run.setup_seconds for run in runs)
        ratios.append(worst)
        described.append(f"{runs[0].walk} {worst:.1f}×, ‖x‖² {square:.1f}×, set-up {1000 * setup:.0f} ms")
        if runs[0].walk != "exact":
            break
    note = f"{'; '.join(described)}; hopsy {peer_result[0] / 1000:.1f}k"
    return Measurement(f"{case.name}: worst ESS/s", ratios[0], "× hopsy", min_goal=case.ess_goal, note=note)


def _list_hopsy_walks(case: SamplingCase) -> list[tuple[type, int]]:
    """Return hopsy's walks to try, each with its thinning: its best is coordinate hit-and-run."""
    sweeps = (1, 2) if np.count_nonzero(case.A) <= 3 * case.dimension else (2, 6)
    return [(hopsy.UniformCoordinateHitAndRunProposal, count * case.dimension) for count in sweeps]


def _measure_hopsy_ess_rates(case: SamplingCase, proposal: type, thin: int, seed: int) -> tuple[float, float]:
    chain, rng = case.build_hopsy_chain(proposal, seed)
    start_time = time.process_time()
    draws = [chain.draw(rng, thin)[1] for _ in range(4000)]
    elapsed = time.process_time() - start_time
    return _compute_ess_rates(np.array(draws), elapsed)


def _compute_ess_rates(draws: Array, elapsed: float) -> tuple[float, float]:
    """Return bulk ESS per second of the worst coordinate, and of |x|²."""
    series = np.vstack([draws.T, (draws**2).sum(axis=1)])
    ess = array_stats.ess(series[:, None, :], method="bulk")
    return ess[:-1].min() / elapsed, ess[-1] / elapsed


def _measure_thread_speedup() -> Iterator[Measurement]:
    body, draws, block = random_polytope(30, 120, seed=3), {}, bytes(2**26)
    options = {"walk": "ball", "radius": 0.4, "thin": 1000, "warmup": 0, "start": np.zeros(30), "draws": 500}

    def run_walk(threads: int) -> None:
        draws[threads] = ex.sample(ex.Cauchy(), body, threads=threads, seed=0, **options).draws

    def hash_in_parallel(threads: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(hashlib.sha512, [block] * 4))

    def measure_speedup(task: Callable[[int], None]) -> float:
        one, two = (
            measure_seconds(partial(task, threads), repeat_count=1, clock=time.perf_counter)
            for threads in (1, 2)
        )
        return one / two

    # Shared cores may not scale at all, so independent hashing is timed alternately as a reference.
    own_result, reference_speedup = np.median(
        [(measure_speedup(run_walk), measure_speedup(hash_in_parallel)) for _ in range(7)], axis=0
    )
    same = "identical draws" if np.array_equal(draws[1], draws[2]) else "THE DRAWS DIFFER"
    note = f"{same}; hashing on two threads gains {reference_speedup:.2f}×"
    yield Measurement("two threads, by the wall clock", own_result, "× one", min_goal=1.7, note=note)
