"""The production run of an integral: allocation of work to phases, annealing passes, and the estimate."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import exp_relative_to_max
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.annealing.chains import AnnealingChains
from explorer.annealing.schedule import PlannedPhase
from explorer.annealing.weights import (
    compute_backward_weights,
    compute_bridge_weights,
    compute_importance_weights,
)

_DISPLAY_DRAW_COUNT = 400
"""Draws of each phase that the result keeps for plots."""
_MAX_NUMBERS_PER_PHASE = 4e6
"""32 MB. More work than fits is split into several passes."""
_TEMPORARIES_PER_DRAW = 8
"""About how many numbers are stored for a draw besides its coordinates."""
_DRAWS_PER_AUTOCORRELATION_TIME = 3
"""Empirical: keeping more draws adds little information."""
_MIN_AUTOCORRELATION_TIMES = 4
"""Empirical. A chain needs this long to equilibrate in a phase, however little variance the phase adds."""
_CANCELLATION_TOLERANCE = 1e-15
"""A leave-one-out sum below this fraction of the total is a rounding error."""


class WorkAllocation(NamedTuple):
    """For each phase, one chain's number of draws and the sweeps between them; and the work of the pass."""

    draw_counts: list[int]
    thinnings: list[int]
    work: float


class AnnealingPass(NamedTuple):
    """What one set of independent chains measured.

    `log_weights`, `forward_means` and `backward_means` are by (chain, transition between phases): a chain's
    importance weight after the transition, and its mean bridge weights before and after. `display_draws` are
    working points for each phase.
    """

    log_weights: Array
    forward_means: Array
    backward_means: Array
    display_draws: list[Array]


class PhaseEstimates(NamedTuple):
    """For each phase, the log of its integral over that of phase 0, and the standard error."""

    log_ratios: Array
    errors: Array
    effective_chain_count: float


def allocate_work(phases: list[PlannedPhase], chains: AnnealingChains, max_work: float) -> WorkAllocation:
    """Divide about `max_work`, or as much as fits in memory, among `phases` by Neyman allocation."""
    variances, sweep_work, times = np.array(
        [(phase.variance, phase.sweep_work, phase.autocorrelation_time) for phase in phases]
    ).T
    proportions = np.sqrt((variances + 1e-12) / sweep_work)
    sweeps = proportions * max_work / (proportions @ sweep_work) / chains.chain_count
    kept_draws = _DRAWS_PER_AUTOCORRELATION_TIME * sweeps / times.clip(min=_DRAWS_PER_AUTOCORRELATION_TIME)
    stored_numbers = kept_draws.max() * chains.chain_count * (chains.dimension + _TEMPORARIES_PER_DRAW)
    sweeps /= math.ceil(stored_numbers / _MAX_NUMBERS_PER_PHASE)
    sweeps = np.maximum(sweeps, _MIN_AUTOCORRELATION_TIMES * times)
    thinnings = np.append(1, times[1:] // _DRAWS_PER_AUTOCORRELATION_TIME).clip(min=1).astype(int)
    draw_counts = np.ceil(sweeps / thinnings).astype(int)
    work = chains.chain_count * float(draw_counts * thinnings @ sweep_work)
    return WorkAllocation(draw_counts.tolist(), thinnings.tolist(), work)


def run_annealing_pass(
    chains: AnnealingChains,
    phases: list[PlannedPhase],
    allocation: WorkAllocation,
    progress: ProgressCallback,
) -> AnnealingPass:
    """Restart `chains` from the Gaussian, and run them through every phase."""
    draw_counts, thinnings, rng = allocation.draw_counts, allocation.thinnings, chains.rng
    phase_work = np.multiply(draw_counts, thinnings) * [phase.sweep_work for phase in phases]
    cumulative_work = np.cumsum([0, *phase_work])
    phase_progress = [
        scale_progress(progress, *span) for span in pairwise(cumulative_work / cumulative_work[-1])
    ]

    precision = phases[0].parameters.gaussian_precision
    draws = chains.draw_gaussian(precision, draw_counts[0], phase_progress[0])
    display_draws = [rng.standard_normal((_DISPLAY_DRAW_COUNT, chains.dimension)) / math.sqrt(precision)]
    log_weights, forward_means, backward_means = np.empty((3, chains.chain_count, len(phases) - 1))
    current_log_weights = np.zeros(chains.chain_count)
    for index, (phase, next_phase) in enumerate(pairwise(phases)):
        log_ratios = draws.compute_log_ratios(next_phase.parameters) - phase.log_ratio
        weights = compute_importance_weights(log_ratios)
        with np.errstate(divide="ignore"):
            current_log_weights += np.log(weights.sum(axis=1) / draws.attempt_count)
        log_weights[:, index] = current_log_weights
        forward_means[:, index] = compute_bridge_weights(log_ratios).sum(axis=1) / draws.attempt_count
        chains.resample_positions(draws, weights)
        draws = chains.draw_phase(
            next_phase.parameters, draw_counts[index + 1], thinnings[index + 1], phase_progress[index + 1]
        )
        backward_means[:, index] = compute_backward_weights(draws, phase.parameters, phase.log_ratio).mean(
            axis=1
        )
        chain_weights = exp_relative_to_max(current_log_weights)
        chain_indices = rng.choice(
            chains.chain_count, _DISPLAY_DRAW_COUNT, p=chain_weights / chain_weights.sum()
        )
        draw_indices = rng.integers(draws.attempt_count, size=_DISPLAY_DRAW_COUNT)
        display_draws.append(draws.points[chain_indices, draw_indices])
    return AnnealingPass(log_weights, forward_means, backward_means, display_draws)


def estimate_log_ratios(phases: list[PlannedPhase], passes: Sequence[AnnealingPass]) -> PhaseEstimates:
    """Combine `passes` into bridge estimates, with jackknife errors over their independent chains.

    Chains are weighted as in annealed importance sampling (Neal, 2001), which corrects for those that have
    not equilibrated or are confined to one mode.
    """
    log_weights = np.vstack([result.log_weights for result in passes])
    forward_means = np.vstack([result.forward_means for result in passes])
    backward_means = np.vstack([result.backward_means for result in passes])
    chain_count = len(log_weights)
    weights_after = np.exp(log_weights - log_weights.max(axis=0))
    weights_before = np.column_stack([np.ones(chain_count), weights_after[:, :-1]])
    increments = (
        _compute_jackknife_log_sums(weights_before * forward_means)
        - _compute_jackknife_log_sums(weights_before)
        - _compute_jackknife_log_sums(weights_after * backward_means)
        + _compute_jackknife_log_sums(weights_after)
    )
    increments += [phase.log_ratio for phase in phases[:-1]]
    log_ratios = np.column_stack([np.zeros(chain_count + 1), increments.cumsum(axis=1)])
    effective_chain_count = float((weights_after.sum(axis=0) ** 2 / (weights_after**2).sum(axis=0)).min())
    # The error is itself an estimate, so it is inflated by its own relative standard error.
    inflation = 1 + 1 / math.sqrt(2 * effective_chain_count)
    errors = inflation * math.sqrt(chain_count - 1) * log_ratios[1:].std(axis=0)
    return PhaseEstimates(log_ratios[0], errors, effective_chain_count)


def _compute_jackknife_log_sums(terms: Array) -> Array:
    """Return the log of the sum over all chains in row 0, and over all but chain c in row c + 1."""
    total = terms.sum(axis=0)
    sums = np.vstack([total, total - terms])
    return np.asarray(np.log(sums.clip(min=_CANCELLATION_TOLERANCE * total + 1e-300)))
