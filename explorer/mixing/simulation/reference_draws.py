"""Reference draws of the target: from an exact sampler if that is cheap, and otherwise by MCMC."""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.densities.exact_sampling import ExactSampler, build_exact_sampler
from explorer.densities.target import Target
from explorer.geometry.body import Body
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.walks.autocorrelation import estimate_max_autocorrelation_time
from explorer.walks.tuning.planning import plan_walk
from explorer.walks.walkers import WalkerEnsemble

# All of these are empirical. A rejection sampler with the first acceptance rate supplies any number of draws.
# At the lower rates it is used if the budget of proposed coordinates yields enough draws.
_UNLIMITED_ACCEPTANCE_RATE, _LIMITED_ACCEPTANCE_RATES = 0.5, (0.1, 0.02, 0.004)
_PROPOSED_COORDINATE_BUDGET, _SUFFICIENT_EXACT_DRAW_COUNT = 40_000_000, 20_000
# MCMC aims for the first budget, in the planner's units of work, and fails if its minimum exceeds the second.
_MCMC_WORK_BUDGET, _MAX_MCMC_WORK = 6e8, 2e10
_CHAIN_COUNT, _MIN_DRAWS_PER_CHAIN, _BURN_IN_DRAW_COUNT = 16, 40, 8
# Thinning intervals to try, in autocorrelation times, until the first draws of each chain are nearly
# uncorrelated (independent draws have an autocorrelation time of 1).
_THINNING_FACTORS = (1.5, 6)
_DIAGNOSTIC_DRAW_COUNT, _MAX_AUTOCORRELATION_TIME = 200, 1.6
_MIN_START_COUNT = 100  # fewer walkers give no useful bracket


class ReferenceSampler:
    """A supply of up to about `requested_count` independent draws, of which `remaining_count` are unused.

    Raises `MethodNotApplicableError` if there is no exact sampler and no walk mixes within the budget.
    """

    def __init__(self, target: Target, requested_count: int, seed: int, progress: ProgressCallback) -> None:
        self.target, self.rng = target, np.random.default_rng(seed)
        self._exact_sampler, self.remaining_count = _select_exact_sampler(target, requested_count)
        self.findings: tuple[MixingFinding, ...] = ()
        if self._exact_sampler is None:
            self._mcmc_draws = _sample_by_mcmc(target, requested_count, seed, progress)
            self.remaining_count = len(self._mcmc_draws)
            self.findings = (MixingFinding(MixingFindingCode.MCMC_REFERENCE),)

    def take_draws(self, count: int) -> Array:
        """Return min(`count`, `remaining_count`) unused draws, one per row."""
        count = min(count, self.remaining_count)
        self.remaining_count -= count
        if self._exact_sampler is None:
            return self._mcmc_draws[self.remaining_count : self.remaining_count + count]
        return self._exact_sampler(count, self.rng)


class RestrictedSample(NamedTuple):
    """Draws of a target restricted to a region, and the assumptions behind them."""

    points: Array
    findings: tuple[MixingFinding, ...]


def sample_restricted_target(
    target: Target, region: Body, requested_count: int, seed: int, progress: ProgressCallback
) -> RestrictedSample:
    """Return up to `requested_count` draws of `target` restricted to `region`."""
    for sampled_body, filter_body in ((region, target.body), (target.body, region)):
        if sampled_body.is_bounded or sampled_body is target.body:
            sampler = ReferenceSampler(Target(target.density, sampled_body), requested_count, seed, progress)
            points = sampler.take_draws(requested_count)
            points = points[filter_body.contains(points)]
            if len(points) >= min(_MIN_START_COUNT, requested_count):
                return RestrictedSample(points, sampler.findings)
    raise MethodNotApplicableError(MixingFinding(MixingFindingCode.START_OVERLAP_TOO_SMALL))


def _select_exact_sampler(target: Target, requested_count: int) -> tuple[ExactSampler | None, int]:
    """Return an exact sampler, or None, and the number of draws that it supplies within the budget."""
    if sampler := build_exact_sampler(target, _UNLIMITED_ACCEPTANCE_RATE):
        return sampler, requested_count
    min_count = min(requested_count, _SUFFICIENT_EXACT_DRAW_COUNT)
    for rate in _LIMITED_ACCEPTANCE_RATES:
        count = min(int(_PROPOSED_COORDINATE_BUDGET * rate / max(target.dimension, 5)), requested_count)
        if count >= min_count and (sampler := build_exact_sampler(target, rate)):
            return sampler, count
    return None, 0


def _sample_by_mcmc(target: Target, requested_count: int, seed: int, progress: ProgressCallback) -> Array:
    """Return the concatenated draws of several chains, thinned until they are nearly uncorrelated."""

    def report_progress(fraction: float, _: str) -> None:
        progress(fraction, "Drawing from the target")

    plan = plan_walk(target, seed=seed, progress=scale_progress(report_progress, 0, 0.4))
    starts = np.resize(plan.points, (_CHAIN_COUNT, target.dimension))
    chains = WalkerEnsemble(plan.target, starts, plan.walk, seed=(seed, 7), frame=plan.frame)
    requested_per_chain = -(-requested_count // _CHAIN_COUNT)
    for factor in _THINNING_FACTORS:
        thinning = plan.round_thinning(factor * plan.autocorrelation_time)
        work_per_draw = _CHAIN_COUNT * thinning * plan.step_work
        if _MIN_DRAWS_PER_CHAIN * work_per_draw > _MAX_MCMC_WORK:
            break
        draws_per_chain = int(
            max(min(requested_per_chain, _MCMC_WORK_BUDGET / work_per_draw), _MIN_DRAWS_PER_CHAIN)
        )
        chains.run_steps(_BURN_IN_DRAW_COUNT * thinning, scale_progress(report_progress, 0.4, 0.5))
        draws = chains.draw_working_points(draws_per_chain, thinning, scale_progress(report_progress, 0.5, 1))
        if estimate_max_autocorrelation_time(draws[:, :_DIAGNOSTIC_DRAW_COUNT]) < _MAX_AUTOCORRELATION_TIME:
            return plan.frame.to_user(draws.reshape(-1, plan.frame.dimension))
    raise MethodNotApplicableError(MixingFinding(MixingFindingCode.REFERENCE_NOT_MIXED))
