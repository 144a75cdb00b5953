"""`integrate`: the mass of a density on a body, by annealing from a Gaussian whose mass is known."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, label_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer._util.validation import validate_positive
from explorer.annealing.chains import AnnealingChains
from explorer.annealing.estimator import (
    PhaseEstimates,
    allocate_work,
    estimate_log_ratios,
    run_annealing_pass,
)
from explorer.annealing.findings import IntegrationCode, IntegrationFinding, format_integration_problem
from explorer.annealing.reference import fit_reference_frame
from explorer.annealing.schedule import PlannedPhase, plan_phases
from explorer.densities.density import Density
from explorer.densities.target import Target
from explorer.geometry.body import Body
from explorer.walks.diagnostics import MixingWarning

# The default error is what about 0.3 s of work gives, within these bounds. Its work is capped at about 10 s.
_MIN_DEFAULT_ERROR, _MAX_DEFAULT_ERROR = 0.01, 0.017
_DEFAULT_WORK, _MAX_DEFAULT_WORK = 3e8, 1e10

# The remaining constants are empirical.
# Many chains help to reach every mode. In high dimension, fewer and longer chains equilibrate better.
_MULTIMODAL_CHAIN_COUNT, _MAX_MULTIMODAL_DIMENSION = 256, 10
_LOW_DIMENSION_CHAIN_COUNT, _MAX_LOW_DIMENSION = 64, 30
_HIGH_DIMENSION_CHAIN_COUNT = 32
_VARIANCE_MARGIN = 1.2
"""The pilot run tends to underestimate the variance."""
_COMPLETE_FRACTION, _EXHAUSTED_FRACTION = 0.9, 0.8
"""The fractions of the planned work and of the cap beyond which another pass is not worthwhile."""
_ERROR_TOLERANCE = 1.2
"""Only a larger ratio of error to goal extends the run: stopping on a low error would bias it downwards."""
_MAX_EXTENSION, _MAX_TOTAL_EXTENSION = 4.0, 50
"""The factors by which the planned work may grow at once, and in all."""
_MIN_EFFECTIVE_CHAINS, _MAX_RELIABLE_ERROR = 12, 0.3
"""Beyond either of these the jackknife error is unreliable."""


@dataclass(frozen=True, eq=False)
class AnnealingPhase:
    """One density of an integral's schedule: f^power · exp(−pull · |y|²/2), in preconditioned coordinates y.

    Phase 0 is the Gaussian on all of space, whose integral is exact. The others are restricted to the body.

    Attributes
    ----------
    power : float
        The inverse temperature, from 0 to 1.
    pull : float
        The precision of the Gaussian factor, which is 0 in the last phase.
    log_value : float
        The estimated log of the phase's integral.
    log_error : float
        The standard error of `log_value`.
    draws : ndarray of shape (400, dimension)
        Some of the phase's draws, in the user's coordinates.
    """

    power: float
    pull: float
    log_value: float
    log_error: float
    draws: Array = field(repr=False)


@dataclass(frozen=True, eq=False)
class IntegrationResult:
    """An estimate of ∫ f, with its standard error.

    Attributes
    ----------
    log_value : float
        The estimate of log ∫ f.
    log_error : float
        The standard error of `log_value`, which is about the relative error of `value`.
    phases : tuple of AnnealingPhase
        The schedule, from the Gaussian to the target.
    findings : tuple of IntegrationFinding
        The reasons for which `log_error` is unreliable, if any.
    """

    log_value: float
    log_error: float
    phases: tuple[AnnealingPhase, ...] = field(repr=False)
    findings: tuple[IntegrationFinding, ...]

    @property
    def value(self) -> float:
        """The integral, which may underflow or overflow where `log_value` does not."""
        with np.errstate(over="ignore"):
            return float(np.exp(self.log_value))

    @property
    def problem(self) -> str | None:
        """The first finding and its remedy as plain text, or None if `log_error` is reliable."""
        return format_integration_problem(self.findings[0]) if self.findings else None


class _ProductionRun(NamedTuple):
    estimates: PhaseEstimates
    display_draws: list[Array]


@limit_blas_threads()
def integrate(
    density: Density,
    body: Body,
    *,
    error: float | None = None,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> IntegrationResult:
    """Estimate the integral of `density` over `body`, which for a uniform density is the volume.

    Parameters
    ----------
    density : Density
        It is integrated as written, with no normalising constant.
    body : Body
        The domain. If it has equalities, the measure is that of its affine hull.
    error : float, optional
        The relative standard error to aim for. By default 1% where that is quick, under 2% where it takes
        longer, and on the largest problems whatever a fixed amount of work gives.
    seed : int, numpy.random.Generator or None, default 0
        An integer repeats the estimate exactly, on any number of threads.
    progress : callable, optional
        Called with the fraction done and a label. It may raise to cancel the work.

    Returns
    -------
    IntegrationResult
        The estimate, its standard error, and the phases.

    Raises
    ------
    InputError
        If an argument is invalid, the integral is infinite, or `error` needs more steps than the limit.

    Warns
    -----
    MixingWarning
        If the standard error is unreliable.

    Examples
    --------
    >>> from explorer import Simplex, Uniform
    >>> round(integrate(Uniform(), Simplex(3)).value, 1)
    0.2
    """
    seed = resolve_seed(seed)
    error = None if error is None else validate_positive("error", error)
    target = Target(density, body)
    may_be_multimodal = density.get_concavity(body.dimension) is None
    plan, frame = fit_reference_frame(target, seed, label_progress("Rounding the target", progress, 0, 0.1))
    chain_count = _choose_chain_count(frame.dimension, may_be_multimodal=may_be_multimodal)
    chains = AnnealingChains(plan, frame, chain_count, seed)
    schedule = plan_phases(
        chains,
        may_be_multimodal=may_be_multimodal,
        progress=label_progress("Choosing phases", progress, 0.1, 0.25),
    )
    estimates, display_draws = _run_until_accurate(
        chains, schedule, error, label_progress("Annealing", progress, 0.25, 1)
    )

    initial_precision = schedule[0].parameters.gaussian_precision
    log_gaussian_mass = frame.log_jacobian + frame.dimension / 2 * math.log(2 * math.pi / initial_precision)
    phases = tuple(
        AnnealingPhase(
            power=phase.parameters.inverse_temperature,
            pull=phase.parameters.gaussian_precision,
            log_value=float(log_gaussian_mass + estimates.log_ratios[index]),
            log_error=float(estimates.errors[index]),
            draws=target.move_points_inside(draws) if index else draws,
        )
        for index, (phase, draws) in enumerate(zip(schedule, map(frame.to_user, display_draws), strict=True))
    )
    result = IntegrationResult(
        phases[-1].log_value, phases[-1].log_error, phases, tuple(_check_reliability(estimates))
    )
    if result.problem:
        warnings.warn(result.problem, MixingWarning, stacklevel=3)
    return result


def _choose_chain_count(dimension: int, *, may_be_multimodal: bool) -> int:
    if may_be_multimodal and dimension <= _MAX_MULTIMODAL_DIMENSION:
        return _MULTIMODAL_CHAIN_COUNT
    return _LOW_DIMENSION_CHAIN_COUNT if dimension <= _MAX_LOW_DIMENSION else _HIGH_DIMENSION_CHAIN_COUNT


def _run_until_accurate(
    chains: AnnealingChains, schedule: list[PlannedPhase], error: float | None, progress: ProgressCallback
) -> _ProductionRun:
    """Run annealing passes until the standard error is about `error`, or the default's budget is spent."""
    # Under the optimal allocation, the product of the variance and the work is a constant.
    root_product = sum(math.sqrt(phase.variance * phase.sweep_work) for phase in schedule)
    variance_work_product = max(_VARIANCE_MARGIN * root_product**2, 1e-9)
    max_work = _MAX_DEFAULT_WORK if error is None else math.inf
    if error is None:
        error = min(
            max(math.sqrt(variance_work_product / _DEFAULT_WORK), _MIN_DEFAULT_ERROR), _MAX_DEFAULT_ERROR
        )
    planned_work = min(variance_work_product / max(error, 1e-100) ** 2, max_work)
    if max_work == math.inf:
        step_limit = replace(limits.WALK_STEPS, remedy="Choose a larger error.")
        step_limit.check_value(chains.dimension * planned_work / schedule[-1].sweep_work)

    passes, spent_work = [], 0.0
    while True:
        allocation = allocate_work(schedule, chains, planned_work - spent_work)
        pass_progress = scale_progress(
            progress, spent_work / planned_work, min((spent_work + allocation.work) / planned_work, 1.0)
        )
        passes.append(run_annealing_pass(chains, schedule, allocation, pass_progress))
        estimates = estimate_log_ratios(schedule, passes)
        spent_work += allocation.work
        if spent_work >= _COMPLETE_FRACTION * planned_work:
            if (
                estimates.errors[-1] <= _ERROR_TOLERANCE * error
                or spent_work >= _EXHAUSTED_FRACTION * max_work
                or planned_work > _MAX_TOTAL_EXTENSION * variance_work_product / error**2
            ):
                return _ProductionRun(estimates, passes[-1].display_draws)
            planned_work = min(
                spent_work * min((estimates.errors[-1] / error) ** 2, _MAX_EXTENSION), max_work
            )


def _check_reliability(estimates: PhaseEstimates) -> Iterator[IntegrationFinding]:
    # The comparisons are negated so that NaN gives a finding.
    chain_count, error = estimates.effective_chain_count, float(estimates.errors[-1])
    if not chain_count >= _MIN_EFFECTIVE_CHAINS:
        yield IntegrationFinding(IntegrationCode.FEW_EFFECTIVE_CHAINS, chain_count, _MIN_EFFECTIVE_CHAINS)
    if not error < _MAX_RELIABLE_ERROR:
        yield IntegrationFinding(IntegrationCode.LARGE_ERROR, error, _MAX_RELIABLE_ERROR)
