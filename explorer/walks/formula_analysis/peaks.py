"""The separate local maxima of a typed formula, found by ascent on it and on each of its terms."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer._util.progress import ProgressCallback, ignore_progress, scale_progress
from explorer.densities.target import Target
from explorer.expressions.tree_analysis import relax_cutoffs, split_mixture
from explorer.geometry.frames import AffineFrame
from explorer.walks.formula_analysis.ascent import run_ascent, scatter_starts

# Empirical. The search takes about 50 ms for all terms, with as many starts as that allows.
_SEARCH_WORK = 5e7
_MIN_START_COUNT, _MAX_START_COUNT = 8, 192
_SWEEP_COUNT = 32
_EVALUATIONS_PER_STEP = 12
_MAX_PEAKS_PER_TERM = 48
_MAX_ANTIMODE_DEPTH = 1.0
"""Two points belong to one peak if log f between them is nowhere lower than at both by more than this."""
# The fractions of a segment at which f is evaluated: dense near the ends, where a peak may be narrow.
_HALF_SEGMENT_FRACTIONS = np.append(np.geomspace(1e-9, 0.03, 16), np.linspace(0.06, 0.5, 12))
_SEGMENT_FRACTIONS = np.append(_HALF_SEGMENT_FRACTIONS, 1 - _HALF_SEGMENT_FRACTIONS)
_TRIAL_WIDTHS = np.geomspace(1e-13, 1e30, 130)
"""Three for each decade, from the rounding errors of a coordinate to the largest length scale."""


@dataclass(frozen=True, eq=False)
class Peak:
    """A local maximum of `term`, which is the whole formula or one term of a mixture.

    `frame` is centred on it, with each axis as long as log f takes to fall by 1.
    """

    term: Target
    frame: AffineFrame
    log_height: float

    @property
    def point(self) -> Array:
        return self.frame.origin

    @property
    def log_mass(self) -> float:
        """A rough estimate, which is too low for a peak that is oblique to the axes."""
        return self.log_height + self.frame.log_jacobian


def find_peaks(target: Target, seed: int = 0, progress: ProgressCallback = ignore_progress) -> list[Peak]:
    """Return the peaks of a formula, the heaviest first; none for another density, which has only one."""
    if target.form.tree is None:
        return []
    terms = [*map(target.with_formula, split_mixture(target.form.tree)), target]
    peaks: list[Peak] = []
    for index, term in enumerate(terms):
        term_progress = scale_progress(progress, index / len(terms), (index + 1) / len(terms))
        points = _run_multistart_ascent(term, _SEARCH_WORK / len(terms), seed, term_progress)
        for known_peak in peaks if term is target else ():
            points = points[~are_connected(target, points, known_peak.point)]
        for _ in range(_MAX_PEAKS_PER_TERM):
            if len(points) == 0:
                break
            log_height = float(term.density.log_density(points[0]))
            peaks.append(
                Peak(term, fit_widths(term, points[0], target.body.rounding_frame.basis), log_height)
            )
            points = points[1:][~are_connected(term, points[1:], points[0])]
    return sorted(peaks, key=lambda peak: -peak.log_mass)


def are_connected(target: Target, points: Array, peak: Array) -> Mask:
    """Return whether each of `points` is joined to `peak` by a segment with no antimode, and is no higher."""
    log_heights, peak_log_height = target.density.log_density(points), target.density.log_density(peak)
    segments = peak + _SEGMENT_FRACTIONS[:, None] * (points - peak)[:, None]
    segment_minima = target.density.log_density(segments).min(axis=1)
    return np.asarray(
        (segment_minima >= np.minimum(log_heights, peak_log_height) - _MAX_ANTIMODE_DEPTH)
        & (log_heights <= peak_log_height + _MAX_ANTIMODE_DEPTH)
    )


def fit_widths(target: Target, point: Array, basis: Array) -> AffineFrame:
    """Return a frame at `point` with the columns of `basis` scaled to where log f has first fallen by 1."""
    level = target.density.log_density(point) - 1
    widths = []
    for axis in basis.T:
        is_above = (
            target.log_density(point + np.multiply.outer([_TRIAL_WIDTHS, -_TRIAL_WIDTHS], axis)) >= level
        )
        widths.append(_TRIAL_WIDTHS[max(int(np.cumprod(is_above, axis=1).sum(axis=1).max()) - 1, 0)])
    return AffineFrame(point, basis * widths)


def _run_multistart_ascent(target: Target, work: float, seed: int, progress: ProgressCallback) -> Array:
    """Return the ends of as many ascents as `work` allows, the highest first."""
    step_work = _EVALUATIONS_PER_STEP * (20 + 3 * len(target.form.tape.instructions))
    count = int(
        np.clip(work / (_SWEEP_COUNT * target.dimension * step_work), _MIN_START_COUNT, _MAX_START_COUNT)
    )
    rng = np.random.default_rng((seed, 21))
    starts = scatter_starts(target, count, rng)
    if (tree := target.form.tree) is not None and (relaxed_tree := relax_cutoffs(tree)) != tree:
        relaxed = target.with_formula(relaxed_tree)
        relaxed_maxima = run_ascent(
            relaxed, scatter_starts(relaxed, count, rng), _SWEEP_COUNT, seed, ignore_progress
        )
        starts = np.vstack([starts, relaxed_maxima[np.isfinite(target.density.log_density(relaxed_maxima))]])
    points = target.move_points_inside(run_ascent(target, starts, _SWEEP_COUNT, seed, progress))
    log_heights = target.density.log_density(points)
    order = np.argsort(-log_heights, kind="stable")
    return points[order[np.isfinite(log_heights[order])]]
