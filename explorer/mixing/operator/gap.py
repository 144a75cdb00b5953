"""The walk's spectral gap in one or two dimensions.

The gap is an infimum over all functions, so a region of any mass can determine it: a low mode, a slowly
decaying tail, or a point that rejects most proposals.
"""

from dataclasses import dataclass, replace

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer.densities.target import Target
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.mixing.operator.chain import GAP_TOLERANCE
from explorer.mixing.operator.extrapolation import extrapolate_grid_limit
from explorer.mixing.operator.grid import (
    DEFAULT_NONZERO_COUNT,
    MAX_NONZERO_COUNT,
    MIN_OCCUPIED_CELL_COUNT,
    CartesianGrid,
    build_nested_grids,
)
from explorer.mixing.operator.min_acceptance import MinAcceptance
from explorer.mixing.operator.peaks import PeakLocations
from explorer.mixing.operator.tails import TailEnvelope
from explorer.mixing.operator.window import NEGLIGIBLE_LOG_DENSITY_DROP, GridWindow, find_superlevel_window

# Refinement stops at the first relative error, and a gap with more than the second is discarded. Empirical.
_TARGET_RELATIVE_ERROR, _MAX_RELATIVE_ERROR = 0.07, 0.2
_ROUNDING_ERROR = 1e-13  # of an eigenvalue, relative to the largest acceptance probability
_SMALL_GAP = 1e-4  # below this an absolute error is informative, whatever the relative error
# Cells added along each axis to move the cell boundaries, by dimension. A 2-D solve is too slow to repeat.
_EXTRA_CELL_COUNTS = {1: (1, 2, 3, 5), 2: (1,)}


@dataclass(frozen=True)
class GapEstimate:
    """The gap of the non-lazy walk and its error, with the grids and the fine grid's eigenfunction."""

    value: float
    error: float
    fine: CartesianGrid
    coarse: CartesianGrid
    eigenfunction: Array


def estimate_gap(
    target: Target,
    radius: float,
    peaks: PeakLocations,
    envelopes: list[TailEnvelope],
    min_acceptance: MinAcceptance,
    progress: ProgressCallback,
) -> GapEstimate:
    """Return the spectral gap, or raise `MethodNotApplicableError`."""
    known_points = np.vstack([peaks.reference, peaks.points])
    peak_log_density = float(target.log_density(known_points).min())
    known_points = np.vstack([known_points, *(envelope.points for envelope in envelopes)])
    tail_log_densities = [each.find_slowest_log_density(NEGLIGIBLE_LOG_DENSITY_DROP) for each in envelopes]
    log_density = min([peak_log_density, *tail_log_densities])
    window, half_window = (
        find_superlevel_window(target, radius, known_points, log_density - drop)
        for drop in (NEGLIGIBLE_LOG_DENSITY_DROP, NEGLIGIBLE_LOG_DENSITY_DROP / 2)
    )

    for nonzero_budget in (DEFAULT_NONZERO_COUNT, MAX_NONZERO_COUNT):
        progress(0, "Building the transition operator")
        fine, coarse = build_nested_grids(target, radius, window, nonzero_budget)
        coarse_gap = coarse.chain.compute_spectral_gap(progress).gap
        fine_gap, eigenfunction = fine.chain.compute_spectral_gap(progress, expected_gap=coarse_gap)
        gap, error = map(float, extrapolate_grid_limit(fine_gap, coarse_gap))
        if target.density.get_concavity(target.dimension) is None:
            error = max(error, _estimate_alignment_error(coarse, fine_gap, progress))
        excess = _estimate_truncation_excess(coarse, coarse_gap, window, half_window, progress)
        gap, error = gap * (1 - excess), error + gap * (excess + GAP_TOLERANCE)
        # The gap is at most the acceptance probability, to which grids converge only linearly at a vertex.
        if min_acceptance.upper < gap:
            error = max(error, gap - min_acceptance.upper) + min_acceptance.error
            gap = min_acceptance.value
        rounding_error = _ROUNDING_ERROR * float(fine.chain.acceptance_probabilities.max())
        if fine_gap <= rounding_error:
            return GapEstimate(0.0, 2 * rounding_error, fine, coarse, eigenfunction)
        if error <= _TARGET_RELATIVE_ERROR * gap:
            break
    if error >= _MAX_RELATIVE_ERROR * gap:
        if gap + 2 * error > _SMALL_GAP:
            raise MethodNotApplicableError(MixingFinding(MixingFindingCode.GAP_NOT_CONVERGED))
        error = max(2 * error, gap)
    return GapEstimate(gap, error + rounding_error, fine, coarse, eigenfunction)


def _estimate_alignment_error(coarse: CartesianGrid, fine_gap: float, progress: ProgressCallback) -> float:
    """Return the grid error against coarse grids with other cell boundaries.

    Nested grids have common boundaries, so they can make the same error at a kink or at the support's edge.
    """
    grids = (
        replace(coarse, shape=tuple(count + extra_count for count in coarse.shape))
        for extra_count in _EXTRA_CELL_COUNTS[len(coarse.shape)]
    )
    return max(abs(grid.chain.compute_spectral_gap(progress, fine_gap).gap - fine_gap) / 2 for grid in grids)


def _estimate_truncation_excess(
    grid: CartesianGrid, gap: float, window: GridWindow, half_window: GridWindow, progress: ProgressCallback
) -> float:
    """Return the fraction of `gap` that comes from truncating the tails at `window`.

    Truncating an exponential tail at length L raises the gap by c/L². `half_window` halves L, so its gap is
    higher by three times the excess. For lighter tails the two gaps agree.
    """
    cells = np.flatnonzero(half_window.contains(grid.centers))
    is_truncated = not np.array_equal(grid.target.body.bounds, [window.lower, window.upper])
    if not is_truncated or not MIN_OCCUPIED_CELL_COUNT <= len(cells) < len(grid.chain.mass) or gap <= 0:
        return 0.0
    half_window_gap = grid.chain.select_cells(cells).compute_spectral_gap(progress, expected_gap=gap).gap
    return min(abs(half_window_gap / gap - 1) / 3, 1.0)
