"""Bounds on the total-variation distance: a held-out test from below, and a coupling from above."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.geometry.body import Body
from explorer.mixing.checkpoints import build_geometric_checkpoints
from explorer.mixing.experiment import DecayExperiment
from explorer.mixing.findings import MixingFinding, MixingFindingCode
from explorer.mixing.simulation.confidence import CONFIDENCE_LEVEL, compute_clopper_pearson_upper
from explorer.mixing.simulation.coupling import CoupledWalkers
from explorer.mixing.simulation.held_out import HeldOutTest
from explorer.mixing.simulation.reference_draws import ReferenceSampler, sample_restricted_target

# One step of one walker costs dimension + overhead units of work. Measured: about 2e8 units a second.
_STEP_OVERHEAD = 8
_WORK_BUDGET, _WORK_PER_PROGRESS_REPORT = 1e9, 2e7
# Empirical sample sizes. By default, walkers × dimension is at most the coordinate budget.
_MIN_WALKER_COUNT, _MAX_WALKER_COUNT, _COORDINATE_BUDGET = 400, 8000, 80_000
_MAX_PAIR_COUNT = 3000
# The error rate is split over geometric grids of steps and of pair counts: finer grids widen each bound.
_STEP_GROWTH_FACTOR, _PAIR_COUNT_GROWTH_FACTOR = 1.06, 1.02
# With t the last step that had a positive lower bound, the test stops after step factor × t + offset, and an
# open-ended run after the second such limit. Empirical.
_TEST_HORIZON_FACTOR, _TEST_HORIZON_OFFSET = 1.5, 4
_RUN_HORIZON_FACTOR, _RUN_HORIZON_OFFSET = 6, 60
_MIN_STEP_COUNT = 4  # of an open-ended run, as for the exact curve


@dataclass(frozen=True)
class DistanceBracket:
    """Bounds that hold at all steps simultaneously, with probability `CONFIDENCE_LEVEL`."""

    lower: Array
    upper: Array
    findings: tuple[MixingFinding, ...]


def simulate_bracket(
    experiment: DecayExperiment, requested_walker_count: int | None, seed: int, progress: ProgressCallback
) -> DistanceBracket:
    """Run walkers from the start, some of them coupled to stationary partners.

    Raises `MethodNotApplicableError` if the target or the start cannot be sampled.
    """
    target, start, last_step = experiment.target, experiment.start, experiment.last_step
    walker_count = requested_walker_count or min(_MAX_WALKER_COUNT, _COORDINATE_BUDGET // target.dimension)
    sampler = ReferenceSampler(target, walker_count, seed, scale_progress(progress, 0, 0.15))
    reference, step_cost = sampler.take_draws(walker_count), target.dimension + _STEP_OVERHEAD

    # A long run gets fewer walkers. Its length is estimated as the diffusion time across the target.
    width = np.ptp(np.quantile(reference, [0.1, 0.9], axis=0), axis=0).max()
    expected_step_count = experiment.steps or (target.dimension + 2) * (width / experiment.radius) ** 2
    if requested_walker_count is None or experiment.steps is None:
        affordable_count = _WORK_BUDGET / step_cost / (2 * expected_step_count + 1)
        walker_count = int(min(walker_count, max(affordable_count, _MIN_WALKER_COUNT)))
    if experiment.steps is None:
        chain_count = walker_count + min(walker_count, _MAX_PAIR_COUNT)
        last_step = min(last_step, int(_WORK_BUDGET / step_cost / chain_count))
    findings = sampler.findings
    if isinstance(start, Body):
        start_seed = int(sampler.rng.integers(2**63))
        starts, start_findings = sample_restricted_target(
            target, start, walker_count, start_seed, scale_progress(progress, 0.15, 0.2)
        )
        findings = tuple(dict.fromkeys(findings + start_findings))
    else:
        starts = np.tile(start, (walker_count, 1))
    partners = reference[: min(_MAX_PAIR_COUNT, len(starts))]
    test = HeldOutTest(target, reference, starts)
    walkers = CoupledWalkers(target, experiment.radius, starts, partners, experiment.lazy, sampler.rng)

    checkpoints = build_geometric_checkpoints(last_step, _STEP_GROWTH_FACTOR)
    error_rate = (1 - CONFIDENCE_LEVEL) / 2
    steps_per_report = max(int(_WORK_PER_PROGRESS_REPORT / step_cost / len(starts)), 1)
    lower, last_positive_step = np.zeros(last_step + 1), 0
    for step in checkpoints:
        while walkers.step_count < step:
            fraction = max(walkers.step_count / last_step, 1 - walkers.unmet_pair_count / len(partners))
            progress(0.2 + 0.8 * fraction, f"Simulating coupled pairs: step {walkers.step_count:,}")
            walkers.run_steps(min(steps_per_report, step - walkers.step_count))
        if step <= _TEST_HORIZON_FACTOR * last_positive_step + _TEST_HORIZON_OFFSET:
            lower[step] = test.compute_lower_bound(walkers.points, error_rate / len(checkpoints))
            last_positive_step = step if lower[step] else last_positive_step
        is_finished = (
            walkers.unmet_pair_count <= experiment.stopping_distance * len(partners)
            or step > _RUN_HORIZON_FACTOR * last_positive_step + _RUN_HORIZON_OFFSET
        )
        if not walkers.unmet_pair_count or (experiment.steps is None and is_finished):
            break

    length = (max(walkers.step_count, _MIN_STEP_COUNT) if experiment.steps is None else last_step) + 1
    # The distance is non-increasing, so a lower bound at one step holds at all earlier steps.
    lower = np.maximum.accumulate(lower[::-1])[::-1][:length]
    if walkers.unmet_pair_count > len(partners) / 2 and not lower[-1]:
        findings += (MixingFinding(MixingFindingCode.COUPLING_INCOMPLETE),)
    return DistanceBracket(
        lower, _compute_survival_upper(walkers.meeting_times, length, error_rate), findings
    )


def _compute_survival_upper(meeting_times: Array, length: int, error_rate: float) -> Array:
    """Bound P(meeting time > t), which is at least the distance, simultaneously for all t < `length`.

    Each count of unmet pairs is rounded up to a fixed grid, with a Bonferroni correction over that grid.
    """
    pair_count = len(meeting_times)
    unmet_counts = pair_count - np.searchsorted(np.sort(meeting_times), np.arange(length), side="right")
    count_grid = build_geometric_checkpoints(pair_count, _PAIR_COUNT_GROWTH_FACTOR)
    bounds = compute_clopper_pearson_upper(count_grid, pair_count, error_rate / len(count_grid))
    return bounds[np.searchsorted(count_grid, unmet_counts)]
