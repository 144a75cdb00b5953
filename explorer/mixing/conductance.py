"""The ball walk's conductance φ = inf Φ(S) / π(S), over the sets with π(S) ≤ 1/2, and its spectral gap."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer._util.validation import validate_array, validate_integer
from explorer.densities.density import Density
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.body import Body
from explorer.limits import STORED_NUMBERS
from explorer.mixing.affine_hull import restrict_to_affine_hull
from explorer.mixing.cuts import Cut, Planes, Profile, Spheres
from explorer.mixing.experiment import validate_radius
from explorer.mixing.findings import (
    MethodNotApplicableError,
    MixingFinding,
    MixingFindingCode,
    format_findings,
)
from explorer.mixing.metropolis import get_proposal_probability
from explorer.mixing.operator.gap import GapEstimate, estimate_gap
from explorer.mixing.operator.grid import build_nested_grids
from explorer.mixing.operator.grid_cuts import (
    compute_eigenfunction_profile,
    compute_family_profile,
    find_min_conductance_planes,
)
from explorer.mixing.operator.min_acceptance import estimate_min_acceptance
from explorer.mixing.operator.peaks import has_pole, locate_peaks
from explorer.mixing.operator.tails import compute_tail_envelopes
from explorer.mixing.operator.window import find_mass_window
from explorer.mixing.simulation.reference_draws import ReferenceSampler
from explorer.mixing.simulation.sampled_cuts import (
    build_candidate_families,
    estimate_profile,
    find_antimode_band,
    get_pilot_draw_count,
    measure_cut,
    sample_pilot_proposals,
)
from explorer.walks.formula_analysis.poles import regularize_poles

# Draws × dimension for measuring the best cut. Empirical: the bound on a 10-cube is then within 3%.
_MEASUREMENT_COORDINATE_BUDGET = 20_000_000
_MIN_DRAW_COUNT = 100  # fewer give no useful confidence bound
_MAX_PILOT_FRACTION = 0.3  # of the available draws; the rest measure the cut that the pilot chose
_MAX_UNRESOLVED_MASS = 0.005  # the spacing of the masses in a grid profile
_MAX_RIDGE_DISTANCE = 1e6  # in radii; beyond it, rounding error exceeds the width of a ridge
# An antimode replaces the best profile cut if its conductance is below this fraction of it. Empirical.
_ANTIMODE_CONDUCTANCE_RATIO = 0.5
# Half the mass of the measured band: a minimum, plus a number of draws, up to half a band of the profile.
_MIN_BAND_HALF_MASS, _BAND_HALF_DRAW_COUNT, _MAX_BAND_HALF_MASS = 0.0015, 50, 0.0125
_TIE_RATIO = 1.003  # conductances this close differ by less than a typical grid error


class SConductance(NamedTuple):
    """The smallest Φ(S) / (π(S) − mass floor) among the cuts tried.

    Attributes
    ----------
    value : float
        The ratio. Infinite if no cut was evaluated.
    error : float
        Its grid error or standard error.
    cut : Cut or None
        The cut that attains it.
    """

    value: float
    error: float
    cut: Cut | None


@dataclass(frozen=True)
class ConductanceResult:
    """The result of `conductance`: bounds on φ, the spectral gap, and the cuts that were evaluated.

    Attributes
    ----------
    lower : float
        Cheeger's bound λ/2, less the grid error. It is 0 if the spectral gap is unknown.
    upper : float
        The minimum of √(2λ), the smallest acceptance probability found and the best cut's conductance, each
        plus its grid error or a margin for 99% confidence.
    spectral_gap : float or None
        λ = 1 − λ₂. Available in one or two dimensions, and in any dimension if a pole or a named density's
        heavy tail makes it 0.
    gap_error : float or None
        The grid, truncation and rounding error of `spectral_gap`. It is 0 if the gap is exactly 0.
    cut : Cut or None
        The cut with the smallest conductance. None if no draws of the target could be obtained.
    profiles : tuple of Profile
        The best family of each kind: planes, spheres and, on a grid, contours of the second eigenfunction.
    findings : tuple of MixingFinding
        Why `spectral_gap` is None or 0, and the assumptions of the bounds.
    is_simulated : bool
        Whether the cuts were estimated from draws, with standard errors. Otherwise they come from a grid.
    """

    lower: float
    upper: float
    spectral_gap: float | None = None
    gap_error: float | None = None
    cut: Cut | None = None
    profiles: tuple[Profile, ...] = ()
    findings: tuple[MixingFinding, ...] = ()
    is_simulated: bool = False

    @property
    def notes(self) -> tuple[str, ...]:
        """The plain-text message of each finding."""
        return format_findings(self.findings)

    def s_conductance(self, mass_floor: float) -> SConductance:
        """Minimise Φ(S) / (π(S) − `mass_floor`) over the cuts tried.

        The paper's φ_s is the infimum over all sets, so it lies between `lower` and this value.

        Parameters
        ----------
        mass_floor : float
            The paper's s: sets with at most this mass are ignored. At least 0 and below 1/2.

        Returns
        -------
        SConductance
            The named tuple ``(value, error, cut)``.
        """
        candidates = []
        for profile in self.profiles:
            cut = profile.find_best_cut(mass_floor)
            excess_mass = cut.smaller_side_mass - mass_floor
            candidates.append(SConductance(cut.flow / excess_mass, cut.flow_error / excess_mass, cut))
        return min(
            candidates, key=lambda each: each.value + each.error, default=SConductance(math.inf, 0.0, None)
        )


@limit_blas_threads()
def conductance(
    density: Density,
    body: Body,
    *,
    radius: float,
    seed: SeedLike = 0,
    lazy: bool = False,
    draws: int | None = None,
    progress: ProgressCallback = ignore_progress,
) -> ConductanceResult:
    """Bound the conductance φ of the Metropolis ball walk, and compute its spectral gap λ.

    In one or two dimensions the transition operator gives λ, and λ/2 ≤ φ ≤ the best cut's conductance. In
    higher dimensions the best plane or sphere is chosen on one sample and measured on an independent one.

    Parameters
    ----------
    density : Density
        The density of the target.
    body : Body
        The support of the target. With equality constraints, the walk runs in its affine hull.
    radius : float
        The radius of the proposal ball.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the draws. None uses fresh entropy.
    lazy : bool, default False
        Use the lazy walk, which stays in place at each step with probability 1/2.
    draws : int, optional
        The maximum number of draws on which a simulated cut is measured, at least 100. By default
        20,000,000 / max(dimension, 10).
    progress : callable, optional
        Called with the completed fraction and a description of the current stage.

    Returns
    -------
    ConductanceResult
        The bounds, the spectral gap where it is available, and the best cut.

    Raises
    ------
    InputError
        If an argument is invalid, or the target has infinite mass.

    Examples
    --------
    >>> import explorer as ex
    >>> phi = ex.conductance(ex.Uniform(), ex.Box([-1], [1]), radius=0.2)
    >>> round(phi.spectral_gap, 4), round(phi.upper, 3)
    (0.0163, 0.05)
    """
    target = restrict_to_affine_hull(density, body)
    regularize_poles(target)  # raises if the mass is infinite
    radius = validate_radius(target, radius)
    seed = resolve_seed(seed)
    if draws is None:
        draws = _MEASUREMENT_COORDINATE_BUDGET // max(target.dimension, 10)
    STORED_NUMBERS.check_value(validate_integer("draws", draws, min_value=_MIN_DRAW_COUNT) * target.dimension)

    def simulate_cuts(finding: MixingFinding) -> ConductanceResult:
        try:
            result = _estimate_from_draws(target, radius, lazy, seed, draws, progress)
        except MethodNotApplicableError as error:
            return ConductanceResult(0.0, 1.0, findings=(finding, error.finding))
        return replace(result, findings=(finding, *result.findings))

    def build_zero_result(code: MixingFindingCode) -> ConductanceResult:
        return replace(simulate_cuts(MixingFinding(code)), upper=0.0, spectral_gap=0.0, gap_error=0.0)

    if not target.body.is_bounded and target.form.is_elliptical and target.form.s < 0:
        return build_zero_result(MixingFindingCode.HEAVY_TAIL)
    if has_pole(target):
        return build_zero_result(MixingFindingCode.POLE)
    if target.dimension > 2:
        return simulate_cuts(MixingFinding(MixingFindingCode.GAP_DIMENSION_TOO_HIGH))

    peaks = locate_peaks(target)
    concavity = target.density.get_concavity(target.dimension)
    is_log_concave = concavity is not None and concavity >= 0
    envelopes = [] if is_log_concave else compute_tail_envelopes(target, radius, peaks.reference)
    if not target.body.is_bounded and any(envelope.is_subexponential for envelope in envelopes):
        return build_zero_result(MixingFindingCode.HEAVY_TAIL)

    ridges = [each.points[each.distances < _MAX_RIDGE_DISTANCE * radius] for each in envelopes]
    min_acceptance = estimate_min_acceptance(
        target, radius, np.vstack([peaks.reference, peaks.points, *ridges])
    )
    try:
        gap = estimate_gap(target, radius, peaks, envelopes, min_acceptance, progress)
        result = _compute_from_operator(gap, lazy, progress)
    except MethodNotApplicableError as error:
        result = simulate_cuts(error.finding)
    return replace(result, upper=min(result.upper, min_acceptance.upper * get_proposal_probability(lazy)))


def compute_plane_profile(
    density: Density,
    body: Body,
    direction: ArrayLike,
    *,
    radius: float,
    seed: SeedLike = 0,
    lazy: bool = False,
    progress: ProgressCallback = ignore_progress,
) -> Profile:
    """Return the ergodic flow across the planes normal to `direction`, from a grid if possible.

    >>> import explorer as ex
    >>> square = ex.Box([-1, -1], [1, 1])
    >>> round(compute_plane_profile(ex.Uniform(), square, [1, 0], radius=0.2).at_mass(0.5).conductance, 3)
    0.041
    """
    target = restrict_to_affine_hull(density, body)
    radius = validate_radius(target, radius)
    seed = resolve_seed(seed)
    normal = validate_array("direction", direction, ndim=1)
    if len(normal) != body.dimension or not (normal := normal @ body.affine_hull.basis).any():
        raise InputError(
            f"direction must have {body.dimension} entries, and not be normal to the body's affine hull."
        )
    planes = Planes(normal / np.linalg.norm(normal))
    if target.dimension <= 2:
        try:
            peaks = locate_peaks(target)
            fine, coarse = build_nested_grids(target, radius, find_mass_window(target, radius, peaks))
            if fine.estimate_unresolved_mass(peaks.points) <= _MAX_UNRESOLVED_MASS:
                return compute_family_profile(fine, coarse, planes, lazy)
        except MethodNotApplicableError:
            pass  # fall back to simulation
    sampler = ReferenceSampler(target, get_pilot_draw_count(target), seed, progress)
    return estimate_profile(sample_pilot_proposals(sampler, radius, max_fraction=1), planes, lazy)


def _compute_from_operator(
    estimate: GapEstimate, lazy: bool, progress: ProgressCallback
) -> ConductanceResult:
    fine, coarse, proposal_probability = estimate.fine, estimate.coarse, get_proposal_probability(lazy)
    gap, error = proposal_probability * estimate.value, proposal_probability * estimate.error
    progress(0.8, "Sweeping cuts")
    profiles = (
        compute_family_profile(fine, coarse, find_min_conductance_planes(coarse), lazy),
        compute_family_profile(fine, coarse, Spheres(fine.target.center), lazy),
        compute_eigenfunction_profile(fine, coarse, estimate.eigenfunction, lazy),
    )
    cut = _select_best_cut(profiles)
    upper = min(_compute_conductance_upper(cut), math.sqrt(2 * (gap + error)), 1.0)
    findings = () if gap else (MixingFinding(MixingFindingCode.GAP_BELOW_ROUNDING_ERROR),)
    return ConductanceResult(max(gap - error, 0.0) / 2, upper, gap, error, cut, profiles, findings)


def _estimate_from_draws(
    target: Target, radius: float, lazy: bool, seed: int, draw_count: int, progress: ProgressCallback
) -> ConductanceResult:
    """Choose a band of cuts on a pilot sample, and measure it on at most `draw_count` independent draws."""
    total_count = get_pilot_draw_count(target) + draw_count
    sampler = ReferenceSampler(target, total_count, seed, scale_progress(progress, 0, 0.5))
    pilot = sample_pilot_proposals(sampler, radius, _MAX_PILOT_FRACTION)
    families = build_candidate_families(target, pilot.sources)
    *plane_profiles, sphere_profile = (estimate_profile(pilot, family, lazy) for family in families)
    plane_profile = min(plane_profiles, key=lambda each: _compute_conductance_upper(each.find_best_cut()))
    profiles = (plane_profile, sphere_profile)
    pilot_cut = _select_best_cut(profiles)
    family = pilot_cut.family
    assert isinstance(family, Planes | Spheres)

    draw_count = min(draw_count, sampler.remaining_count)
    half_mass = min(_MIN_BAND_HALF_MASS + _BAND_HALF_DRAW_COUNT / draw_count, _MAX_BAND_HALF_MASS)
    band = np.quantile(
        family.compute_levels(pilot.sources), [pilot_cut.mass - half_mass, pilot_cut.mass + half_mass]
    )
    # The bands of a profile are too wide to locate an antimode.
    min_conductance = _ANTIMODE_CONDUCTANCE_RATIO * pilot_cut.conductance
    for candidate in families:
        antimode = find_antimode_band(pilot, candidate, radius, lazy)
        if antimode.conductance < min_conductance:
            family, band, min_conductance = candidate, antimode.levels, antimode.conductance
    cut, upper = measure_cut(
        sampler, draw_count, radius, family, band, lazy, scale_progress(progress, 0.5, 1)
    )
    return ConductanceResult(
        0.0, upper, cut=cut, profiles=profiles, findings=sampler.findings, is_simulated=True
    )


def _select_best_cut(profiles: tuple[Profile, ...]) -> Cut:
    """Return the cut with the smallest conductance. A tie goes to the earlier, simpler family."""
    cuts = [profile.find_best_cut() for profile in profiles]
    min_upper = min(map(_compute_conductance_upper, cuts))
    return next(cut for cut in cuts if _compute_conductance_upper(cut) <= _TIE_RATIO * min_upper)


def _compute_conductance_upper(cut: Cut) -> float:
    return cut.conductance + cut.error
