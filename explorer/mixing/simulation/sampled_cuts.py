"""Ergodic flows across cuts, estimated from draws of the target in any dimension.

The walk is reversible, so the flow out of a set is half the probability that a stationary step crosses its
boundary. Averaging over a narrow band of cuts keeps the variance bounded however short the steps are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.numerics import compute_standard_error
from explorer._util.progress import ProgressCallback
from explorer.densities.target import Target
from explorer.mixing.balls import sample_unit_ball
from explorer.mixing.cuts import Cut, Planes, Profile, Spheres
from explorer.mixing.metropolis import compute_acceptance_probability, get_proposal_probability
from explorer.mixing.simulation.confidence import (
    CONFIDENCE_LEVEL,
    compute_clopper_pearson_lower,
    compute_hoeffding_upper,
)
from explorer.mixing.simulation.reference_draws import ReferenceSampler

# Empirical sizes of the pilot sample: draws × dimension, and proposals per draw when draws are scarce.
_PILOT_COORDINATE_BUDGET, _MAX_PROPOSALS_PER_DRAW = 1_000_000, 16
_CHUNK_COORDINATE_COUNT = 400_000  # bounds the memory and the time between progress reports
_BAND_COUNT = 40  # one cut for each 2.5% of the mass
_BATCH_COUNT = 16  # for batch-means standard errors
_COORDINATE_AXIS_COUNT, _PRINCIPAL_AXIS_COUNT = 3, 2  # the widest axes tried as normals; empirical
_ANTIMODE_QUANTILES = np.arange(2, 999) / 1000  # resolves a mode that holds a few thousandths of the mass
_ANTIMODE_BAND = np.array([0.35, 0.65])  # of the sparsest interval, whose ends touch the modes
# The error rate is split between the flow and the masses of the two sides, which need less of it.
_FLOW_ERROR_FRACTION, _MASS_ERROR_FRACTION = 0.8, 0.1


@dataclass(frozen=True)
class ProposalSample:
    """One proposal from each stationary point in `sources`, with its acceptance probability."""

    sources: Array
    proposals: Array
    acceptance_probabilities: Array

    def compute_level_ranges(self, family: Planes | Spheres) -> tuple[Array, Array]:
        """Return the lowest and the highest level that each proposal crosses."""
        current, proposed = family.compute_levels(self.sources), family.compute_levels(self.proposals)
        return np.minimum(current, proposed), np.maximum(current, proposed)


class AntimodeBand(NamedTuple):
    """The two levels that delimit a band of cuts, and a conservative estimate of its conductance."""

    levels: Array
    conductance: float


class CutMeasurement(NamedTuple):
    """The mean cut of a band, and an upper confidence bound on the conductance φ."""

    cut: Cut
    conductance_upper: float


def get_pilot_draw_count(target: Target) -> int:
    """Return the size of the sample on which cuts are compared."""
    return _PILOT_COORDINATE_BUDGET // max(target.dimension, 10)


def sample_pilot_proposals(sampler: ReferenceSampler, radius: float, max_fraction: float) -> ProposalSample:
    """Return proposals from at most `max_fraction` of the remaining draws. Scarce draws are reused."""
    requested_count = get_pilot_draw_count(sampler.target)
    draw_count = int(min(requested_count, max_fraction * sampler.remaining_count))
    # A multiple of the batch count keeps each draw's proposals in one batch, so batches stay independent.
    points = sampler.take_draws(draw_count // _BATCH_COUNT * _BATCH_COUNT)
    repeat_count = min(max(requested_count // len(points), 1), _MAX_PROPOSALS_PER_DRAW)
    return _sample_proposals(sampler.target, radius, np.tile(points, (repeat_count, 1)), sampler.rng)


def build_candidate_families(target: Target, points: Array) -> list[Planes | Spheres]:
    """Return planes normal to the widest coordinate and principal axes of `points`, and then spheres."""
    covariance = np.atleast_2d(np.cov(points.T))
    coordinate_axes = np.eye(target.dimension)[np.argsort(-np.diag(covariance))[:_COORDINATE_AXIS_COUNT]]
    principal_axes = np.linalg.eigh(covariance)[1].T[-_PRINCIPAL_AXIS_COUNT:]
    return [*map(Planes, coordinate_axes), *map(Planes, principal_axes), Spheres(target.center)]


def estimate_profile(sample: ProposalSample, family: Planes | Spheres, lazy: bool) -> Profile:
    """Return the mean flow over each of the equal-mass bands of `family`, with its standard error."""
    masses = np.arange(1, 2 * _BAND_COUNT) / (2 * _BAND_COUNT)
    quantiles = np.quantile(family.compute_levels(sample.sources), masses)
    edges, levels = quantiles[::2], quantiles[1::2]
    low, high = np.clip(sample.compute_level_ranges(family), edges[0], edges[-1])
    first_band, last_band = np.minimum(np.searchsorted(edges, [low, high], side="right"), _BAND_COUNT - 1) - 1
    batch_offsets = np.arange(len(low)) % _BATCH_COUNT * _BAND_COUNT

    def sum_by_band(bands: Indices, fractions: Array) -> Array:
        weights = sample.acceptance_probabilities * fractions
        sums = np.bincount(batch_offsets + bands, weights, _BATCH_COUNT * _BAND_COUNT)
        return sums.astype(float).reshape(_BATCH_COUNT, -1)

    # A proposal covers part of its first and last bands, and all of the bands between them.
    widths, spans_bands = np.diff(edges), last_band > first_band
    crossings = sum_by_band(first_band, (np.minimum(high, edges[first_band + 1]) - low) / widths[first_band])
    crossings += sum_by_band(last_band, spans_bands * (high - edges[last_band]) / widths[last_band])
    crossings += (sum_by_band(first_band + 1, spans_bands) - sum_by_band(last_band, spans_bands)).cumsum(
        axis=1
    )
    flows = np.maximum(crossings[:, :-1], 0) * _BATCH_COUNT / len(low) * _get_flow_per_crossing(lazy)
    errors = compute_standard_error(flows)
    return Profile(family, levels, np.arange(1, _BAND_COUNT) / _BAND_COUNT, flows.mean(axis=0), errors)


def find_antimode_band(
    sample: ProposalSample, family: Planes | Spheres, radius: float, lazy: bool
) -> AntimodeBand:
    """Return the band of `family` with the lowest density of levels relative to its smaller side's mass."""
    edges = np.quantile(family.compute_levels(sample.sources), _ANTIMODE_QUANTILES)
    smaller_side_masses = np.minimum(_ANTIMODE_QUANTILES[:-1], 1 - _ANTIMODE_QUANTILES[1:])
    index = int(np.argmax(np.diff(edges) * smaller_side_masses))
    band = edges[index] + (edges[index + 1] - edges[index]) * _ANTIMODE_BAND
    if (width := band[1] - band[0]) <= 0:
        return AntimodeBand(band, np.inf)
    low, high = np.clip(sample.compute_level_ranges(family), *band)
    total, max_fraction = (
        float(sample.acceptance_probabilities @ (high - low)) / width,
        min(radius / width, 1),
    )
    mean_upper = compute_hoeffding_upper(total / max_fraction, len(low), 1 - CONFIDENCE_LEVEL)
    flow = max_fraction * mean_upper * _get_flow_per_crossing(lazy)
    return AntimodeBand(band, float(flow / smaller_side_masses[index]))


def measure_cut(
    sampler: ReferenceSampler,
    draw_count: int,
    radius: float,
    family: Planes | Spheres,
    band: Array,
    lazy: bool,
    progress: ProgressCallback,
) -> CutMeasurement:
    """Measure the cuts between the two levels of `band` on `draw_count` unused draws."""
    width = band[1] - band[0]
    max_fraction = min(radius / width, 1)
    below_count = above_count = 0
    total = sum_of_squares = 0.0
    chunk_size = _CHUNK_COORDINATE_COUNT // sampler.target.dimension
    for completed_count in range(0, draw_count, chunk_size):
        progress(completed_count / draw_count, "Measuring the flow across the best cut")
        points = sampler.take_draws(min(chunk_size, draw_count - completed_count))
        levels = family.compute_levels(points)
        below_count += int((levels <= band[0]).sum())
        above_count += int((levels > band[1]).sum())
        nearby_points = points[np.abs(levels - band.mean()) <= radius + width / 2]
        sample = _sample_proposals(sampler.target, radius, nearby_points, sampler.rng)
        low, high = np.clip(sample.compute_level_ranges(family), *band)
        fractions = sample.acceptance_probabilities * (high - low) / width
        total, sum_of_squares = total + fractions.sum(), sum_of_squares + fractions @ fractions

    error_rate, flow_per_crossing = 1 - CONFIDENCE_LEVEL, _get_flow_per_crossing(lazy)
    mean_upper = compute_hoeffding_upper(total / max_fraction, draw_count, _FLOW_ERROR_FRACTION * error_rate)
    flow_upper = flow_per_crossing * max_fraction * mean_upper
    smaller_count = min(below_count, above_count)
    mass_lower = float(
        compute_clopper_pearson_lower(smaller_count, draw_count, _MASS_ERROR_FRACTION * error_rate)
    )
    squared_deviations = max(sum_of_squares - total**2 / draw_count, max_fraction**2)
    flow_error = flow_per_crossing * np.sqrt(squared_deviations) / draw_count
    mass = (below_count + draw_count - above_count + 1) / (2 * draw_count + 2)
    flow = flow_per_crossing * total / draw_count
    cut = Cut(family, float(band.mean()), float(mass), float(flow), float(flow_error))
    return CutMeasurement(cut, min(flow_upper / max(mass_lower, 1e-300), 1.0))


def _sample_proposals(
    target: Target, radius: float, sources: Array, rng: np.random.Generator
) -> ProposalSample:
    proposals = sources + radius * sample_unit_ball(len(sources), target.dimension, rng)
    probabilities = compute_acceptance_probability(target.log_density(sources), target.log_density(proposals))
    return ProposalSample(sources, proposals, probabilities)


def _get_flow_per_crossing(lazy: bool) -> float:
    """Return Φ(S) divided by the probability that an accepted proposal crosses in either direction."""
    return get_proposal_probability(lazy) / 2
