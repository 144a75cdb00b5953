"""The total-variation distance between the ball walk and its target, as a function of the step."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer._util.validation import validate_integer, validate_positive
from explorer.densities.density import Density
from explorer.errors import InputError
from explorer.geometry.body import Body
from explorer.limits import CHAINS, MIXING_STEPS, WALK_STEPS
from explorer.mixing.affine_hull import restrict_to_affine_hull
from explorer.mixing.experiment import DecayExperiment, validate_radius
from explorer.mixing.findings import (
    MethodNotApplicableError,
    MixingFinding,
    MixingFindingCode,
    format_findings,
)
from explorer.mixing.operator.exact_decay import DensitySnapshots, ExactDecay, compute_exact_decay
from explorer.mixing.simulation.bracket import DistanceBracket, simulate_bracket
from explorer.mixing.starts import validate_start
from explorer.walks.formula_analysis.poles import regularize_poles

_METHODS = ("both", "best", "bracket")
_MIN_WALKER_COUNT = 40  # leaves the held-out test ten points to choose its set on


@dataclass(frozen=True)
class MixingTime:
    """The first step at which the total-variation distance is within a tolerance.

    Attributes
    ----------
    lower : int
        A lower bound: from the grid error where the distance is exact, and otherwise at 99% confidence.
    upper : float
        The matching upper bound. Infinite if the tolerance was not reached in the steps computed.
    exact : int or None
        The step at which the exact curve reaches the tolerance. None without an exact curve, or if `upper`
        is infinite.
    """

    lower: int
    upper: float
    exact: int | None


@dataclass(frozen=True)
class TotalVariationResult:
    """The result of `tv_decay`: the distance d_tv(σ_t, π) at steps t = 0, 1, ..., `steps`.

    Attributes
    ----------
    lower, upper : ndarray, shape (steps + 1,)
        Bounds on the distance. Simulated bounds hold at all steps simultaneously with 99% confidence.
    exact : ndarray, shape (steps + 1,), or None
        The distance computed from the transition operator. None if that method does not apply.
    error : ndarray, shape (steps + 1,), or None
        The estimated grid error of `exact`.
    snapshots : DensitySnapshots or None
        The walk's density at selected steps, where `exact` is available.
    findings : tuple of MixingFinding
        Why `exact` is None, followed by the assumptions and limitations of the bounds.
    is_simulated : bool
        Whether `lower` and `upper` come from simulated walkers. Otherwise they are `exact` ∓ `error`.
    """

    lower: Array
    upper: Array
    exact: Array | None = None
    error: Array | None = None
    snapshots: DensitySnapshots | None = None
    findings: tuple[MixingFinding, ...] = ()
    is_simulated: bool = True

    @property
    def notes(self) -> tuple[str, ...]:
        """The plain-text message of each finding."""
        return format_findings(self.findings)

    def mixing_time(self, tolerance: float = 0.25) -> MixingTime:
        """Find the first step at which the distance is at most `tolerance`.

        Parameters
        ----------
        tolerance : float, default 0.25
            The distance at which the walk counts as mixed.

        Returns
        -------
        MixingTime
            Bounds on the step, and its exact value where there is an exact curve.
        """
        lower, upper, exact_step = self.lower, self.upper, math.inf
        if self.exact is not None and self.error is not None:
            lower, upper = self.exact - self.error, self.exact + self.error
            exact_step = _find_first_step_within(self.exact, tolerance)
        min_step = min(_find_first_step_within(lower, tolerance), len(lower))
        max_step = _find_first_step_within(upper, tolerance)
        is_exact = max_step < math.inf and exact_step < math.inf
        return MixingTime(int(min_step), max_step, int(exact_step) if is_exact else None)


@limit_blas_threads()
def tv_decay(
    density: Density,
    body: Body,
    *,
    radius: float,
    start: Body | ArrayLike | None = None,
    steps: int | None = 200,
    seed: SeedLike = 0,
    lazy: bool = False,
    until: float = 0.01,
    method: str = "both",
    walkers: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> TotalVariationResult:
    """Compute the total-variation distance sup_A |σ_t(A) − π(A)| at each step of the Metropolis ball walk.

    The distance is exact in one or two dimensions and for radial problems. In any dimension it can be
    bracketed by simulation, with a held-out test from below and a coupling from above.

    Parameters
    ----------
    density : Density
        The density of the target π.
    body : Body
        The support of the target. With equality constraints, the walk runs in its affine hull.
    radius : float
        The radius of the proposal ball.
    start : Body or array_like, shape (dimension,), optional
        A body to which the target is restricted, or a point. By default, a patch near the boundary.
    steps : int or None, default 200
        The number of steps. With None, the run ends when the distance is about `until`, or when a budget of
        a few seconds' computation is exhausted.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the simulation. None uses fresh entropy.
    lazy : bool, default False
        Use the lazy walk, which stays in place at each step with probability 1/2.
    until : float, default 0.01
        The distance at which a run with ``steps=None`` ends. Above 0 and below 1.
    method : {"both", "best", "bracket"}, default "both"
        ``"both"`` computes the exact curve where possible and also simulates. ``"best"`` simulates only if
        there is no exact curve. ``"bracket"`` only simulates.
    walkers : int, optional
        The number of simulated walkers, at least 40. By default up to 8,000, and fewer for long runs or in
        high dimensions.
    progress : callable, optional
        Called with the completed fraction and a description of the current stage.

    Returns
    -------
    TotalVariationResult
        The bounds and the exact curve, each of shape (steps + 1,).

    Raises
    ------
    InputError
        If an argument is invalid, the start is outside the support, or the target has infinite mass.

    Examples
    --------
    >>> import explorer as ex
    >>> tv = ex.tv_decay(ex.Uniform(), ex.Box([-1], [1]), radius=0.2, start=ex.Box([0.8], [1]), steps=100)
    >>> round(float(tv.exact[100]), 3)
    0.121
    """
    target = restrict_to_affine_hull(density, body)
    regularize_poles(target)  # raises if the mass is infinite
    radius = validate_radius(target, radius)
    seed, until = resolve_seed(seed), validate_positive("until", until)
    if until >= 1:
        raise InputError(f"until must be below 1, the largest distance; got {until:g}.")
    if method not in _METHODS:
        raise InputError(f"method must be one of {', '.join(_METHODS)}; got {method!r}.")
    if steps is not None:
        MIXING_STEPS.check_value(steps := validate_integer("steps", steps))
    if walkers is not None:
        CHAINS.check_value(walkers := validate_integer("walkers", walkers, min_value=_MIN_WALKER_COUNT))
        WALK_STEPS.check_value(walkers * (steps or 0))
    experiment = DecayExperiment(
        target, radius, validate_start(target, body, start), bool(lazy), steps, until
    )

    exact: ExactDecay | None = None
    findings: tuple[MixingFinding, ...] = ()
    if method != "bracket":
        try:
            exact = compute_exact_decay(
                experiment, scale_progress(progress, 0, 1 if method == "best" else 0.5)
            )
        except MethodNotApplicableError as error:
            findings = (error.finding,)
        else:
            experiment = replace(experiment, steps=len(exact.distance) - 1)
            progress = scale_progress(progress, 0.5, 1)
    if exact is not None and method == "best":
        lower, upper = np.clip([exact.distance - exact.error, exact.distance + exact.error], 0, 1)
        findings = _check_run_completed(lower, until) if steps is None else ()
        return TotalVariationResult(
            lower, upper, exact.distance, exact.error, exact.snapshots, findings, is_simulated=False
        )

    try:
        bracket = simulate_bracket(experiment, walkers, seed, progress)
    except MethodNotApplicableError as error:
        length = (experiment.steps or 0) + 1
        bracket = DistanceBracket(np.zeros(length), np.ones(length), (error.finding,))
    if exact is None:
        findings += _check_run_completed(bracket.lower, until) if steps is None else ()
        return TotalVariationResult(bracket.lower, bracket.upper, findings=findings + bracket.findings)
    return TotalVariationResult(
        bracket.lower, bracket.upper, exact.distance, exact.error, exact.snapshots, bracket.findings
    )


def _check_run_completed(lower: Array, until: float) -> tuple[MixingFinding, ...]:
    """Return a finding if an open-ended run stopped with its lower bound still above `until`."""
    if lower[-1] <= until:
        return ()
    return (MixingFinding(MixingFindingCode.BUDGET_EXHAUSTED, {"last_step": len(lower) - 1}),)


def _find_first_step_within(distance: Array, tolerance: float) -> float:
    steps = np.flatnonzero(distance <= tolerance)
    return int(steps[0]) if len(steps) else math.inf
