"""The shape and mass of each mode of a formula, which walks need in order to jump between them."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.densities.target import Mode, Target
from explorer.geometry.frames import AffineFrame
from explorer.walks.formula_analysis.peaks import Peak, fit_widths
from explorer.walks.preconditioning import fit_frame
from explorer.walks.steps.coordinate import CoordinateHitAndRun
from explorer.walks.walkers import WalkerEnsemble

MAJOR_LOG_MASS = math.log(0.02)
"""A run that misses a mode with this fraction of the mass is not well mixed."""

# The remaining constants are empirical.
_MAX_MODE_COUNT = 64
"""The cost of a jump is proportional to the number of modes."""
_PILOT_CHAIN_COUNT, _MAX_STAGE_COUNT = 8, 14
_PILOT_WORK = 2e9
"""The budget for fitting all modes: about 2 s."""
# One stage of a fit, in sweeps, and the draws from which the mode's mass is then estimated.
_BURN_IN_SWEEPS, _BASE_DRAW_COUNT, _DRAWS_PER_DIMENSION = 20, 60, 3
_MASS_DRAW_COUNT = 16
_CONFINEMENT = 5.0
"""The standard deviation, in a mode's widths, of the Gaussian factor that keeps pilot chains in the mode."""
_NEGLIGIBLE_LOG_MASS = 16.0
"""A mode with under exp(−16), or 1e-7, of the mass would get no draw in any run."""
_LOG_MASS_MARGIN = 3.0
"""By how much, for each dimension, a peak's rough log-mass may be too low."""


def drop_negligible_peaks(peaks: list[Peak]) -> list[Peak]:
    """Return those of `peaks`, which come heaviest first, that may hold a noticeable fraction of the mass."""
    return [
        peak
        for peak in peaks
        if peak.log_mass > peaks[0].log_mass - _NEGLIGIBLE_LOG_MASS - _LOG_MASS_MARGIN * peak.frame.dimension
    ]


def fit_modes(peaks: list[Peak], seed: int, progress: ProgressCallback) -> list[Mode]:
    """Return a mode for each of `peaks` that the pilot chains of a heavier one did not already cover."""
    fitted: list[tuple[Mode, Peak]] = []
    work = _PILOT_WORK / min(len(peaks), _MAX_MODE_COUNT)
    for index, peak in enumerate(peaks):
        if len(fitted) < _MAX_MODE_COUNT and not any(
            other.term is peak.term and is_peak_covered(mode.frame, peak) for mode, other in fitted
        ):
            peak_progress = scale_progress(progress, index / len(peaks), (index + 1) / len(peaks))
            fitted.append((_fit_mode(peak, work, (seed, 22, index), peak_progress), peak))
    return [mode for mode, _ in fitted]


def attach_modes(target: Target, modes: list[Mode]) -> Target:
    """Return `target` with those of `modes` that hold mass, the heaviest first; none if only one does."""
    modes = sorted(modes, key=lambda mode: -mode.log_mass)
    total_log_mass = np.logaddexp.reduce([mode.log_mass for mode in modes])
    kept = [replace(mode, log_mass=mode.log_mass - total_log_mass) for mode in modes]
    kept = [mode for mode in kept if mode.log_mass > -_NEGLIGIBLE_LOG_MASS]
    return target.with_modes(kept if len(kept) > 1 else [], center=modes[0].point)


def find_missed_mode(modes: Sequence[Mode], draws: Array) -> Mode | None:
    """Return the heaviest major mode that none of `draws` lies in, if there is one."""
    for mode in modes:
        if mode.log_mass > MAJOR_LOG_MASS and not _are_in_bulk(mode.frame, draws).any():
            return mode
    return None


def build_mode(target: Target, frame: AffineFrame, points: Array) -> Mode:
    """Return the mode whose typical `points` are standardised by `frame`."""
    log_densities = target.density.log_density(points)
    median_index = np.argsort(log_densities)[len(points) // 2]
    # A Cholesky factor orients all modes alike, so that a jump takes a skewed mode onto a similar one.
    rounded = target.body.rounding_frame
    factor = np.linalg.qr(
        AffineFrame(0 * rounded.origin, rounded.basis).to_working(frame.basis.T), mode="r"
    ).T
    oriented = AffineFrame(frame.origin, rounded.basis @ (factor * np.sign(np.diag(factor))))
    return Mode(oriented, points[median_index], float(log_densities[median_index]) + frame.log_jacobian)


def is_peak_covered(frame: AffineFrame, peak: Peak) -> bool:
    """Return whether `peak` lies in the bulk of draws that `frame` standardises, and is about as wide."""
    is_near = _are_in_bulk(frame, peak.point)
    widths = fit_widths(peak.term, peak.point, frame.basis)
    return bool(is_near and widths.log_jacobian - frame.log_jacobian > -_LOG_MASS_MARGIN - frame.dimension)


def compute_bulk_radius(dimension: int) -> float:
    """Return a radius that contains nearly all of a standard Gaussian, whose norm is √dimension ± 0.7."""
    return 2 + 1.5 * math.sqrt(dimension)


def _are_in_bulk(frame: AffineFrame, points: Array) -> Mask:
    return np.asarray(
        np.linalg.norm(frame.to_working(points), axis=-1) < compute_bulk_radius(frame.dimension)
    )


def _fit_mode(peak: Peak, work: float, seed: tuple[int, ...], progress: ProgressCallback) -> Mode:
    """Refit a frame to pilot chains that start at `peak`, until it converges or `work` is spent."""
    dimension, walk = peak.frame.dimension, CoordinateHitAndRun(gaussian_precision=_CONFINEMENT**-2)
    chains = WalkerEnsemble(
        peak.term, np.tile(peak.point, (_PILOT_CHAIN_COUNT, 1)), walk, seed=seed, frame=peak.frame
    )
    for _ in range(_MAX_STAGE_COUNT):
        chains.run_steps(_BURN_IN_SWEEPS * dimension, progress)
        draws = chains.draw_working_points(
            _BASE_DRAW_COUNT + _DRAWS_PER_DIMENSION * dimension, dimension, progress
        )
        correction, is_converged = fit_frame(draws, may_rotate=True)
        work -= chains.work
        chains = chains.copy_to_frame(chains.frame.compose(correction))
        if is_converged or work < 0:
            break
    points = chains.draw_points(_MASS_DRAW_COUNT, dimension).reshape(-1, peak.term.dimension)
    return build_mode(peak.term, chains.frame, points)
