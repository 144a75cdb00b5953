"""`sample`: draws from a density on a body."""

import math
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, label_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer._util.validation import validate_integer, validate_positive
from explorer.densities.density import Density
from explorer.densities.exact_sampling import ExactSampler, build_exact_sampler
from explorer.densities.target import Mode, Target
from explorer.errors import InputError
from explorer.geometry.body import Body
from explorer.walks.diagnostics import (
    MIN_DRAW_COUNT,
    MIN_ESS,
    ChainDiagnostics,
    MixingWarning,
    check_frozen_chains,
    diagnose_chains,
)
from explorer.walks.findings import ConvergenceCode, ConvergenceFinding, format_convergence_problem
from explorer.walks.formula_analysis.modes import find_missed_mode
from explorer.walks.starts import move_starts_to_interior, validate_starts
from explorer.walks.steps.ball import BallWalk
from explorer.walks.steps.registry import WALK_DEFINITIONS
from explorer.walks.tuning.planning import measure_walk, plan_walk
from explorer.walks.tuning.step_size import PILOT_CHAIN_COUNT, tune_walk
from explorer.walks.walkers import WalkerEnsemble, resolve_thread_count

_AUTOMATIC_CHOICES = ("auto", "markov")
WALK_CHOICES = (*_AUTOMATIC_CHOICES, *WALK_DEFINITIONS)

# The default thinning and warm-up, in autocorrelation times. Empirical: draws are then nearly independent.
_THINNING_TIMES = 0.8
_WARM_START_TIMES, _COLD_START_TIMES = 5, 30
# Their work budgets for each chain: about 5 ms for a draw, and 1 s for the warm-up.
_MAX_DRAW_WORK, _MAX_WARMUP_WORK = 5e6, 1e9
# A walk that needs over 10 budgets for an effective draw gets 1/20 of one, so that it fails quickly.
_MAX_BUDGET_OVERRUN, _OVERRUN_BUDGET_DIVISOR = 10, 20
_DEVIATIONS_PER_MAD = 1.5
"""A Gaussian's standard deviation is 1.48 median absolute deviations."""
_EXACT_BLOCK_SIZE = 2**19
"""The numbers that one generator produces. It is fixed, so that exact draws do not depend on `threads`."""
# A run is checked only if it has twice the draws that the diagnostics need, and is subsampled to about the
# default size for that: if a part of a run is well mixed, so is the whole.
_MIN_CHECKED_TOTAL, _MIN_CHECKED_DRAWS = 2 * MIN_ESS, 2 * MIN_DRAW_COUNT
_CHECKED_CHAINS, _CHECKED_DRAWS = 4, 1000


@dataclass(frozen=True)
class SamplingResult:
    """The draws of `sample`, and how they were made.

    Attributes
    ----------
    draws : ndarray of shape (chains, draws, dimension)
        In the user's coordinates.
    walk : str
        The walk that ran, or "exact" for independent draws.
    thin : int
        The steps between two draws.
    warmup : int
        The steps that were discarded before the first draw.
    acceptance : float
        The fraction of proposals that were accepted after warm-up.
    setup_seconds, draw_seconds : float
        The process's CPU time before and during the draws.
    names : tuple of str
        The body's variables.
    missed_mode : Mode or None
        A mode with at least 2% of the mass that contains no draw.
    """

    draws: Array = field(repr=False)
    walk: str
    thin: int
    warmup: int
    acceptance: float
    setup_seconds: float
    draw_seconds: float
    names: tuple[str, ...]
    missed_mode: Mode | None = field(default=None, repr=False)

    @cached_property
    def diagnostics(self) -> ChainDiagnostics:
        """Effective sample sizes, R-hat and findings, computed on first use."""
        diagnostics = diagnose_chains(self.draws, names=self.names, is_independent=self.walk == "exact")
        return replace(diagnostics, findings=diagnostics.findings + _check_missed_mode(self.missed_mode))


class _SamplingOptions(NamedTuple):
    """The validated arguments of `sample`."""

    walk: str
    radius: float | None
    thin: int | None
    warmup: int | None
    starts: Array | None
    chain_count: int
    seed: int
    thread_count: int


class _PreparedChains(NamedTuple):
    """Walkers at their starts, with their schedule in steps, and the modes that they should visit."""

    walk_name: str
    walkers: WalkerEnsemble
    thin: int
    warmup: int
    modes: tuple[Mode, ...]


@limit_blas_threads()
def sample(
    density: Density,
    body: Body,
    *,
    draws: int = 1000,
    chains: int = 4,
    walk: str = "auto",
    radius: float | None = None,
    thin: int | None = None,
    warmup: int | None = None,
    start: ArrayLike | None = None,
    seed: SeedLike = None,
    threads: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> SamplingResult:
    """Draw from the distribution proportional to `density` on `body`.

    Parameters
    ----------
    density : Density
        It need not be normalised, but its mass on `body` must be finite.
    body : Body
        The convex set to which the density is restricted.
    draws : int, default 1000
        The number of draws in each chain.
    chains : int, default 4
        The number of independent chains.
    walk : str, default "auto"
        "ball", "hit-and-run", "coordinate", "dikin" or "billiard". "markov" selects the walk that mixes
        fastest in pilot runs. "auto" makes exact draws if they are cheap and neither `radius` nor `start` is
        given, and otherwise equals "markov".
    radius : float, optional
        A fixed step size. The walk ("ball", unless one is named) then runs in the user's coordinates. By
        default it runs in preconditioned coordinates with a tuned step size.
    thin : int, optional
        The steps between two draws. By default, enough to make them nearly independent.
    warmup : int, optional
        The steps to discard before the first draw. By default, a multiple of the autocorrelation time.
    start : array_like of shape (dimension,) or (chains, dimension), optional
        The initial points. One on the boundary is moved inwards, unless `radius` is given and `warmup` is 0.
    seed : int, numpy.random.Generator or None, default None
        An integer repeats the draws exactly, on any number of threads.
    threads : int, optional
        By default one for each core, up to 8.
    progress : callable, optional
        Called with the fraction done and a label. It may raise to cancel the work.

    Returns
    -------
    SamplingResult
        Its `draws` have shape (chains, draws, dimension).

    Raises
    ------
    InputError
        If an argument is invalid, the mass is infinite, or the run exceeds a limit.

    Warns
    -----
    MixingWarning
        If a chain is frozen, or if a run of at least 800 draws with the default `thin` is not well mixed.

    Examples
    --------
    >>> from explorer import Simplex, Uniform
    >>> sample(Uniform(), Simplex(3), draws=500).draws.shape
    (4, 500, 3)
    """
    start_time = time.process_time()
    draw_count = validate_integer("draws", draws, min_value=1)
    chain_count = validate_integer("chains", chains, min_value=1)
    thin = None if thin is None else validate_integer("thin", thin, min_value=1)
    warmup = None if warmup is None else validate_integer("warmup", warmup)
    radius = None if radius is None else validate_positive("radius", radius)
    seed, thread_count = resolve_seed(seed), resolve_thread_count(threads)
    if walk not in WALK_CHOICES:
        raise InputError(f"There is no walk called {walk!r}. Choose from {', '.join(WALK_CHOICES)}.")
    target = Target(density, body)
    limits.CHAINS.check_value(chain_count)
    limits.STORED_NUMBERS.check_value(draw_count * chain_count * target.dimension)
    limits.WALK_STEPS.check_value(chain_count * (draw_count * (thin or 1) + (warmup or 0)))
    starts = None if start is None else validate_starts(target, start, chain_count)

    sampler = build_exact_sampler(target) if walk == "auto" and radius is None and starts is None else None
    if sampler is not None:
        ready_time = time.process_time()
        shape = chain_count, draw_count, target.dimension
        return SamplingResult(
            draws=_draw_exactly(sampler, shape, seed, thread_count, progress),
            walk="exact",
            thin=1,
            warmup=0,
            acceptance=1.0,
            setup_seconds=ready_time - start_time,
            draw_seconds=time.process_time() - ready_time,
            names=body.names,
        )

    if starts is not None and not (radius and warmup == 0):
        starts = move_starts_to_interior(target, starts)
    options = _SamplingOptions(walk, radius, thin, warmup, starts, chain_count, seed, thread_count)
    prepared = _prepare_chains(target, options, label_progress("Tuning the walk", progress, 0, 0.3))
    walkers = prepared.walkers
    limits.WALK_STEPS.check_value(chain_count * (draw_count * prepared.thin + prepared.warmup))
    walkers.run_steps(prepared.warmup, label_progress("Warming up", progress, 0.3, 0.35))
    ready_time, warmup_accepted_count = time.process_time(), walkers.accepted_count
    points = walkers.draw_points(draw_count, prepared.thin, label_progress("Drawing", progress, 0.35, 1))
    result = SamplingResult(
        draws=points,
        walk=prepared.walk_name,
        thin=prepared.thin,
        warmup=prepared.warmup,
        acceptance=(walkers.accepted_count - warmup_accepted_count)
        / (chain_count * draw_count * prepared.thin),
        setup_seconds=ready_time - start_time,
        draw_seconds=time.process_time() - ready_time,
        names=body.names,
        missed_mode=find_missed_mode(prepared.modes, points),
    )
    if findings := _check_mixing(result, has_default_thinning=thin is None):
        warnings.warn(format_convergence_problem(findings[0]), MixingWarning, stacklevel=3)
    return result


def _prepare_chains(target: Target, options: _SamplingOptions, progress: ProgressCallback) -> _PreparedChains:
    """Tune the walk, and choose the starts, thinning and warm-up that `options` leave open."""
    is_automatic, seed, starts = options.walk in _AUTOMATIC_CHOICES, options.seed, options.starts
    if options.radius is None:
        plan = plan_walk(target, "auto" if is_automatic else options.walk, seed=seed, progress=progress)
        target, warm_starts, modes = plan.target, plan.points, plan.target.modes
    else:
        name, modes, ball_walk = "ball" if is_automatic else options.walk, (), BallWalk(options.radius)
        if target.form.tree is not None:
            plan = plan_walk(target, seed=seed, progress=progress)
            # A fixed radius selects the paper's walk, which does not jump between modes.
            target = plan.target.with_modes([], center=target.center)
            warm_starts, modes = plan.points, plan.target.modes
        if starts is not None and name == "ball" and options.thin and options.warmup is not None:
            walkers = WalkerEnsemble(target, starts, ball_walk, seed=seed, threads=options.thread_count)
            return _PreparedChains(name, walkers, options.thin, options.warmup, modes)
        if target.form.tree is None:
            warm_starts = _draw_warm_starts(
                target, max(options.chain_count, PILOT_CHAIN_COUNT), seed, progress
            )
        pilot_chains = WalkerEnsemble(target, warm_starts[:PILOT_CHAIN_COUNT], ball_walk, seed=(seed, 5))
        points = pilot_chains.working_points
        spread = _DEVIATIONS_PER_MAD * float(np.median(np.abs(points - np.median(points, axis=0))))
        tune_walk(name, pilot_chains, spread=spread, radius=options.radius, progress=progress)
        is_single_pass = options.thin is not None and starts is None
        plan = measure_walk(name, pilot_chains, progress, is_single_pass=is_single_pass)

    draw_budget = _MAX_DRAW_WORK
    if plan.work_per_effective_draw > _MAX_BUDGET_OVERRUN * _MAX_DRAW_WORK:
        draw_budget /= _OVERRUN_BUDGET_DIVISOR
    thin = plan.round_thinning(min(_THINNING_TIMES * plan.autocorrelation_time, draw_budget / plan.step_work))
    is_cold_start = starts is not None or options.chain_count > len(warm_starts)
    warmup_times = _COLD_START_TIMES if is_cold_start else _WARM_START_TIMES
    warmup = math.ceil(min(warmup_times * plan.autocorrelation_time, _MAX_WARMUP_WORK / plan.step_work))
    if starts is None:
        starts = np.resize(warm_starts, (options.chain_count, target.dimension))
    return _PreparedChains(
        walk_name=plan.name,
        walkers=WalkerEnsemble(
            target, starts, plan.walk, seed=seed, frame=plan.frame, threads=options.thread_count
        ),
        thin=options.thin or thin,
        warmup=warmup if options.warmup is None else options.warmup,
        modes=modes,
    )


def _draw_warm_starts(target: Target, count: int, seed: int, progress: ProgressCallback) -> Array:
    """Return `count` exact draws if they are cheap, and otherwise the pilot chains' last positions."""
    sampler = build_exact_sampler(target)
    if sampler is None:
        return plan_walk(target, seed=seed, progress=progress).points
    return sampler(count, np.random.default_rng((seed, 6)))


def _draw_exactly(
    sampler: ExactSampler,
    shape: tuple[int, int, int],
    seed: int,
    thread_count: int,
    progress: ProgressCallback,
) -> Array:
    """Return (chain, draw, coordinate) draws, filled in blocks that each have their own generator."""
    draws = np.empty((shape[0] * shape[1], shape[2]))
    blocks = np.array_split(draws, math.ceil(draws.size / _EXACT_BLOCK_SIZE))

    def fill_block(index: int) -> None:
        blocks[index][:] = sampler(len(blocks[index]), np.random.default_rng((seed, index)))

    with ThreadPoolExecutor(min(thread_count, len(blocks))) as executor:
        for index, _ in enumerate(executor.map(fill_block, range(len(blocks)))):
            progress((index + 1) / len(blocks), "Drawing")
    return draws.reshape(shape)


def _check_missed_mode(mode: Mode | None) -> tuple[ConvergenceFinding, ...]:
    if mode is None:
        return ()
    location = tuple(mode.frame.origin.tolist())
    return (ConvergenceFinding(ConvergenceCode.MISSED_MODE, math.exp(mode.log_mass), location=location),)


def _check_mixing(result: SamplingResult, *, has_default_thinning: bool) -> tuple[ConvergenceFinding, ...]:
    """Return the findings that merit a warning. A run that the user thinned is only checked for freezing."""
    chain_count, draw_count, _ = result.draws.shape
    if (
        has_default_thinning
        and chain_count * draw_count >= _MIN_CHECKED_TOTAL
        and draw_count >= _MIN_CHECKED_DRAWS
    ):
        stride = max(draw_count * min(chain_count, _CHECKED_CHAINS) // (_CHECKED_CHAINS * _CHECKED_DRAWS), 1)
        subsample = result.draws[:PILOT_CHAIN_COUNT, ::stride]
        if subsample.shape == result.draws.shape:
            return result.diagnostics.findings
        return diagnose_chains(subsample, names=result.names).findings + _check_missed_mode(
            result.missed_mode
        )
    return check_frozen_chains(result.draws) if draw_count * result.thin >= MIN_DRAW_COUNT else ()
