"""An integral's schedule: a pilot run chooses the phases, and measures their cost and variance."""

import math
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.annealing.chains import DIVERGENT_INTEGRAL_MESSAGE, AnnealingChains, PhaseDraws, PhaseParameters
from explorer.annealing.weights import (
    compute_backward_weights,
    compute_bridge_weights,
    compute_importance_weights,
)
from explorer.errors import InputError

_TARGET_PHASE = PhaseParameters(1.0, 0.0)
_NEGLIGIBLE_INVERSE_TEMPERATURE = 1e-12
"""At this value only the density's support affects a walk."""

# The remaining constants are empirical.
# Phase 0 is the widest of these Gaussians that has this fraction of a trial's draws in the support.
_INITIAL_PRECISIONS = np.append(1.15 ** np.arange(20), 16 * 1.5 ** np.arange(1, 40))
_SUFFICIENT_ACCEPTANCE, _TRIAL_DRAW_COUNT = 0.05, 500
_MIN_ASSUMED_ACCEPTANCE = 1 / _TRIAL_DRAW_COUNT
_MIN_SUPPORTED_DRAWS = 20
"""With fewer draws of phase 0 in the support, the next phase cannot be chosen."""

# The pilot run of each phase: its draws in all and for each chain, its length in autocorrelation times, and
# its work budget of about 0.3 s.
_PILOT_DRAW_COUNT, _MIN_DRAWS_PER_CHAIN = 1024, 12
_PILOT_AUTOCORRELATION_TIMES = 8
_PILOT_WORK = 3e8
_MAX_PHASE_COUNT = 400
"""A schedule that does not reach the target in this many phases indicates an infinite integral."""

# The step to the next phase shrinks by this factor until the reweighted draws keep this effective fraction.
_MIN_EFFECTIVE_FRACTION, _STEP_REDUCTION, _MIN_STEP = 0.45, 0.88, 1e-15
_MAX_TEMPERATURE_STEP = 0.4
"""A few short phases cost little more than one long one, and show the annealing path."""
# Draws cannot reveal a heavy tail that the Gaussian factor suppresses. So while that factor's mean exponent
# exceeds the first value, a step covers at most the second's fraction of the way to the target.
_NEGLIGIBLE_GAUSSIAN_EXPONENT, _MAX_HEAVY_TAIL_STEP = 0.004, 0.8


@dataclass(frozen=True)
class PlannedPhase:
    """A phase, as the pilot run measured it.

    Attributes
    ----------
    parameters : PhaseParameters
    log_ratio : float
        A rough estimate of the log of the next phase's integral over this one's.
    variance : float
        N sweeps of this phase add `variance` / N to the variance of the log-integral.
    autocorrelation_time : float
        In sweeps.
    sweep_work : float
        The work of one sweep of one chain.
    """

    parameters: PhaseParameters
    log_ratio: float
    variance: float
    autocorrelation_time: float
    sweep_work: float


def plan_phases(
    chains: AnnealingChains, *, may_be_multimodal: bool, progress: ProgressCallback
) -> list[PlannedPhase]:
    """Return the phases: a Gaussian on all of space, then densities on the body, up to the target."""
    draws = _draw_initial_phase(chains, scale_progress(progress, 0, 0.1))
    waypoints = [_TARGET_PHASE]
    if may_be_multimodal and draws.parameters.gaussian_precision > 1:
        # Chains pass between modes only at a low inverse temperature, so the Gaussian is widened first.
        waypoints.insert(0, PhaseParameters(_NEGLIGIBLE_INVERSE_TEMPERATURE, 1.0))
    phases: list[PlannedPhase] = []
    draw_count = max(_PILOT_DRAW_COUNT // chains.chain_count, _MIN_DRAWS_PER_CHAIN)
    thin, backward_weights = 1, np.zeros(1)
    while waypoints:
        if len(phases) == _MAX_PHASE_COUNT:
            raise InputError(DIVERGENT_INTEGRAL_MESSAGE)
        parameters = _choose_next_phase(draws, waypoints[0], is_heavy_tailed=chains.is_heavy_tailed)
        log_ratios = draws.compute_log_ratios(parameters)
        log_ratio = _compute_log_mean_exp(log_ratios[log_ratios > -np.inf])
        forward_weights = compute_bridge_weights(log_ratios - log_ratio)
        phase = _measure_phase(draws, thin, log_ratio, forward_weights, backward_weights)
        phases.append(phase)
        if len(phases) > 1:
            max_thin = _PILOT_WORK / (phase.sweep_work * draw_count * chains.chain_count)
            required_thin = _PILOT_AUTOCORRELATION_TIMES * phase.autocorrelation_time / draw_count
            thin = max(round(min(required_thin, max_thin)), 1)
        chains.resample_positions(draws, compute_importance_weights(log_ratios - log_ratio))
        # The number of phases is unknown, so the reported fraction approaches 1 geometrically.
        progress_range = 1 - 0.9 * 0.93 ** np.arange(len(phases) - 1, len(phases) + 1)
        draws = chains.draw_phase(parameters, draw_count, thin, scale_progress(progress, *progress_range))
        backward_weights = compute_backward_weights(draws, phase.parameters, log_ratio)
        if parameters == waypoints[0]:
            del waypoints[0]
    return [*phases, _measure_phase(draws, thin, 0.0, np.ones_like(backward_weights), backward_weights)]


def _draw_initial_phase(chains: AnnealingChains, progress: ProgressCallback) -> PhaseDraws:
    best_precision, best_acceptance = 1.0, 0.0
    trial_count = math.ceil(_TRIAL_DRAW_COUNT / chains.chain_count)
    for precision in _INITIAL_PRECISIONS.tolist():
        supported_count = chains.draw_gaussian(precision, trial_count, progress).supported_count
        acceptance = supported_count / (trial_count * chains.chain_count)
        if acceptance > best_acceptance:
            best_precision, best_acceptance = precision, acceptance
        if acceptance >= _SUFFICIENT_ACCEPTANCE:
            break
    attempt_count = _PILOT_DRAW_COUNT / max(best_acceptance, _MIN_ASSUMED_ACCEPTANCE) / chains.chain_count
    draws = chains.draw_gaussian(best_precision, math.ceil(attempt_count), progress)
    if draws.supported_count < _MIN_SUPPORTED_DRAWS:
        raise InputError(
            "The density is positive on too small a part of the body to integrate. Shrink the body around "
            "each component of the support, and sum the integrals."
        )
    return draws


def _choose_next_phase(draws: PhaseDraws, goal: PhaseParameters, *, is_heavy_tailed: bool) -> PhaseParameters:
    """Return the farthest parameters on the segment to `goal` to which `draws` can be reweighted."""
    current, is_supported = draws.parameters, draws.is_supported
    log_ratios = draws.compute_log_ratios(goal)[is_supported]
    log_ratios = log_ratios - log_ratios.max()
    temperature_change = goal.inverse_temperature - current.inverse_temperature
    step = min(_MAX_TEMPERATURE_STEP / max(temperature_change, _NEGLIGIBLE_INVERSE_TEMPERATURE), 1.0)
    if is_heavy_tailed and goal == _TARGET_PHASE:
        gaussian_exponent = current.gaussian_precision * draws.half_squared_norms[is_supported].mean()
        if gaussian_exponent > _NEGLIGIBLE_GAUSSIAN_EXPONENT:
            step = min(step, _MAX_HEAVY_TAIL_STEP)
    while (
        step > _MIN_STEP and _compute_effective_fraction(np.exp(step * log_ratios)) < _MIN_EFFECTIVE_FRACTION
    ):
        step *= _STEP_REDUCTION
    if step == 1:
        return goal
    return PhaseParameters(
        current.inverse_temperature + step * temperature_change,
        current.gaussian_precision + step * (goal.gaussian_precision - current.gaussian_precision),
    )


def _compute_effective_fraction(weights: Array) -> float:
    """Return Kish's effective sample size over the number of `weights`."""
    return float(weights.mean() ** 2 / (weights**2).mean())


def _compute_log_mean_exp(values: Array) -> float:
    return float(values.max() + np.log(np.exp(values - values.max()).mean()))


def _measure_phase(
    draws: PhaseDraws, thin: int, log_ratio: float, forward_weights: Array, backward_weights: Array
) -> PlannedPhase:
    """Estimate a phase's variance from the spread between chains of their influence on the log-integral."""
    total_count = len(forward_weights) * draws.attempt_count
    sweep_work = draws.work / (total_count * thin)
    if draws.parameters.inverse_temperature == 0:
        # Gaussian draws are independent, but only those in the support count.
        mean, mean_square = (terms.sum() / total_count for terms in (forward_weights, forward_weights**2))
        variance = float(mean_square / mean**2 - 1)
        autocorrelation_time = total_count / draws.supported_count
    else:
        influence = forward_weights / forward_weights.mean() - backward_weights / backward_weights.mean()
        variance = float(influence.mean(axis=1).var(ddof=1)) * draws.attempt_count * thin
        autocorrelation_time = max(variance / max(influence.var(), 1e-300), 1.0)
    return PlannedPhase(draws.parameters, log_ratio, variance, autocorrelation_time, sweep_work)
