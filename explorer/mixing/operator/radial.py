"""The transition operator of |x|, which is itself a Markov chain when the whole problem is radial.

Its distance to stationarity equals the walk's in any dimension. Its gap does not: angular modes are missing.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import softmax

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.geometry.bodies import Ball
from explorer.geometry.body import Body
from explorer.mixing.balls import compute_ball_intersection_fraction
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.mixing.grid_function import GridFunction
from explorer.mixing.metropolis import compute_acceptance_probability
from explorer.mixing.operator.chain import CellChain, StartPartition
from explorer.mixing.operator.extrapolation import GridPair
from explorer.mixing.operator.window import NEGLIGIBLE_LOG_DENSITY_DROP

_MAX_NONZERO_COUNT = 2_000_000  # bounds the time and memory of the operator
# Resolution of the fine grid: preferred, minimum, and the factor of a refinement. Empirical.
_SHELLS_PER_STEP, _SHELLS_PER_DIMENSION, _BASE_SHELL_COUNT = 6, 8, 300
_MIN_SHELLS_PER_STEP = 3
_REFINEMENT_FACTOR = 3
_NODES_PER_SHELL = 32  # of the reference quadrature that detects unresolved mass; empirical
# Nodes and iterations of the search for the extent of the mass. A formula may have thin rings.
_FAMILY_NODE_COUNT, _FORMULA_NODE_COUNT, _MAX_ZOOM_COUNT = 2000, 40_000, 20
_MIN_RELATIVE_PROBABILITY = 1e-15  # smaller proposal probabilities are rounding error
_ZERO_DENSITY_LOG_DROP = 1e4  # represents f = 0 by a finite value whose acceptance probability underflows


def is_radial(target: Target, start: Body | Array) -> bool:
    """Return whether the density, the body and the start are invariant under rotations about the origin."""
    is_start_centered = _is_centered_ball(start) if isinstance(start, Body) else not start.any()
    return target.density.is_radial(target.dimension) and _is_centered_ball(target.body) and is_start_centered


def _is_centered_ball(body: Body) -> bool:
    return isinstance(body, Ball) and not body.center.any()


@dataclass(frozen=True)
class RadialGrid:
    """Spherical shells of equal thickness, from the origin to `extent`."""

    target: Target
    radius: float
    extent: float
    shell_count: int

    @property
    def edges(self) -> Array:
        """The radii that delimit the shells."""
        return np.linspace(0, self.extent, self.shell_count + 1)

    @property
    def widths(self) -> Array:
        """The thickness of a shell, shape (1,)."""
        return self.edges[1:2]

    @property
    def volumes(self) -> Array:
        """The length of each shell along the axis of |x|."""
        return np.diff(self.edges)

    def to_grid_function(self, values: Array) -> GridFunction:
        """Arrange one value per shell along the axis of |x|."""
        return GridFunction(np.zeros(1), np.array([self.extent]), values)

    @cached_property
    def centers(self) -> Array:
        """The mean of |x| over each shell's volume."""
        n, ratios = self.target.dimension, self.edges[:-1] / self.edges[1:]
        return self.edges[1:] * n / (n + 1) * (1 - ratios ** (n + 1)) / (1 - ratios**n)

    @cached_property
    def chain(self) -> CellChain:
        """The chain on shells. Outward proposals are exact, and reversibility gives the inward ones."""
        dimension, edges, shell_count = self.target.dimension, self.edges, self.shell_count
        log_volume = dimension * np.log(edges[1:]) + np.log1p(-((edges[:-1] / edges[1:]) ** dimension))
        max_offset = min(math.ceil(self.radius / edges[1]) + 1, shell_count)
        sources = np.arange(shell_count)[:, np.newaxis]
        edge_indices = np.minimum(sources + np.arange(max_offset + 1), shell_count)
        cumulative = compute_ball_intersection_fraction(
            dimension, self.radius, self.centers[sources], edges[edge_indices]
        )
        probabilities = np.diff(cumulative, axis=1)
        min_probabilities = _MIN_RELATIVE_PROBABILITY * probabilities.max(axis=1, keepdims=True)
        sources, offsets = np.nonzero(probabilities > min_probabilities)
        outward, destinations = probabilities[sources, offsets], sources + offsets
        inward = outward * np.exp(log_volume[sources] - log_volume[destinations]) * (offsets > 0)
        # A row sum may exceed 1 by rounding. Scaling both directions equally preserves reversibility.
        row_sums = np.bincount(sources, outward, shell_count) + np.bincount(destinations, inward, shell_count)
        divisors = np.tile(np.maximum(np.maximum(row_sums[sources], row_sums[destinations]), 1), 2)
        indices = np.concatenate([sources, destinations]), np.concatenate([destinations, sources])
        proposals = sparse.csr_array((np.concatenate([outward, inward]) / divisors, indices))
        return CellChain.from_proposals(proposals, log_volume, self._log_densities)

    @cached_property
    def _log_densities(self) -> Array:
        """The log-density on each shell. Where f is 0 it is finite, but too low for any move to enter."""
        values = _evaluate_radial_log_density(self.target, self.centers)
        is_finite = np.isfinite(values)
        return np.where(is_finite, values, values.min(initial=0, where=is_finite) - _ZERO_DENSITY_LOG_DROP)

    def estimate_unresolved_mass(self) -> float:
        """Return the fraction of the target's mass in rings that are thinner than a shell."""
        if self.target.density.get_concavity(self.target.dimension) is not None:
            return 0.0  # an s-concave radial density is monotone in |x|
        radii = _compute_midpoints(self.extent, self.shell_count * _NODES_PER_SHELL)
        mass = softmax(_compute_radial_log_mass(self.target, radii)).reshape(self.shell_count, -1).sum(axis=1)
        return float(np.abs(mass - self.chain.mass).sum() / 2)

    def partition_start(self, start: Body | Array, is_small: bool) -> StartPartition:
        """Partition a centred ball or the origin by shell. This is exact, so `is_small` is ignored."""
        dimension, edges = self.target.dimension, self.edges
        if isinstance(start, Body):
            inner_ratios, start_ratios = (
                edges[:-1] / edges[1:],
                np.minimum(start.bounds.upper[0] / edges[1:], 1),
            )
            fractions = np.maximum(start_ratios**dimension - inner_ratios**dimension, 0) / (
                1 - inner_ratios**dimension
            )
            if fractions.any():
                return self.chain.restrict_stationary_distribution(fractions)
        origin_log_density = _evaluate_radial_log_density(self.target, np.zeros(1))
        acceptance = compute_acceptance_probability(origin_log_density, self._log_densities)
        probabilities = np.diff(np.minimum(edges / self.radius, 1) ** dimension) * acceptance
        transitions = sparse.csr_array(probabilities[np.newaxis])
        return StartPartition(np.ones(1), np.zeros(1, dtype=int), np.zeros(1), transitions)


def build_nested_radial_grids(
    target: Target, radius: float, is_refined: bool = False
) -> GridPair[RadialGrid]:
    """Return shells that resolve both a step and the target's mass, and shells twice as thick."""
    dimension, extent = target.dimension, _find_mass_extent(target)
    # A step changes |x| by about r/√(n + 2), and a uniform ball's mass lies within R/n of its surface.
    extent_in_steps = extent / radius * math.sqrt(dimension + 2)
    preferred_count = max(
        _SHELLS_PER_STEP * extent_in_steps, _SHELLS_PER_DIMENSION * dimension, _BASE_SHELL_COUNT
    )
    nonzero_fraction = 2 * min(radius / extent, 0.5)
    shell_count = min(
        preferred_count * (_REFINEMENT_FACTOR if is_refined else 1),
        math.sqrt(_MAX_NONZERO_COUNT / nonzero_fraction),
    )
    if shell_count < _MIN_SHELLS_PER_STEP * extent_in_steps:
        values = {"width_in_radii": float(2 * extent / radius)}
        raise MethodNotApplicableError(MixingFinding(MixingFindingCode.GRID_TOO_LARGE, values))
    coarse_count = math.ceil(shell_count / 2)
    return GridPair(
        RadialGrid(target, radius, extent, 2 * coarse_count), RadialGrid(target, radius, extent, coarse_count)
    )


def _find_mass_extent(target: Target) -> float:
    """Return the distance from the origin beyond which the density of |x| is negligible."""
    extent = float(target.body.bounds.upper[0])
    is_formula = target.density.get_concavity(target.dimension) is None
    node_count = _FORMULA_NODE_COUNT if is_formula else _FAMILY_NODE_COUNT
    for _ in range(_MAX_ZOOM_COUNT):
        radii = _compute_midpoints(extent, node_count)
        log_mass = _compute_radial_log_mass(target, radii)
        last_index = np.flatnonzero(log_mass >= log_mass.max() - NEGLIGIBLE_LOG_DENSITY_DROP)[-1]
        if last_index > 0.99 * node_count and np.isfinite(log_mass[-1]):
            break
        extent = radii[last_index] + extent / node_count / 2
    return extent


def _compute_midpoints(extent: float, interval_count: int) -> Array:
    return (np.arange(interval_count) + 0.5) * extent / interval_count


def _compute_radial_log_mass(target: Target, radii: Array) -> Array:
    """Return the unnormalised log-density of |x| at `radii`."""
    return _evaluate_radial_log_density(target, radii) + (target.dimension - 1) * np.log(radii)


def _evaluate_radial_log_density(target: Target, radii: Array) -> Array:
    """Return the target's log-density at each distance from the origin."""
    return target.log_density(np.outer(radii, np.eye(1, target.dimension)))
