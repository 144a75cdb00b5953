"""Ergodic flows across cuts, from the transition operator in one or two dimensions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from explorer._util.arrays import Array, Indices
from explorer.mixing.cuts import Contours, Planes, Profile, Spheres
from explorer.mixing.metropolis import get_proposal_probability
from explorer.mixing.operator.chain import CellChain
from explorer.mixing.operator.extrapolation import extrapolate_grid_limit
from explorer.mixing.operator.grid import CartesianGrid

_STANDARD_MASSES = np.arange(1, 200) / 200  # one cut for each 0.5% of the mass
_MIN_MASS, _MAX_MASS = 1e-250, 1 - 1e-12  # beyond these, the smaller side underflows or cancels
_RELATIVE_ROUNDING_ERROR = 1e-14  # of a cell's flows
_MIN_RELATIVE_GRID_ERROR = 1e-3  # added because two grids can agree by accident; empirical
_BOTTLENECK_RATIO = 0.9  # of a cut's conductance to that at the standard masses around it; empirical
_MASS_TOLERANCE = 0.05  # between a bottleneck's masses on the two grids, in log-odds; empirical
_DIRECTION_COUNT = 24  # normals 7.5° apart, including the axes and the diagonals
_TIE_RATIO = 1.002  # conductances this close differ by less than the coarse grid's error
_LEVEL_RESOLUTION = 1e-9  # relative to the range of the levels; smaller differences are rounding error


@dataclass(frozen=True)
class _SweepCuts:
    """The sublevel sets of a function on cells, by increasing mass. `flow` includes its `rounding_error`."""

    level: Array
    mass: Array
    flow: Array
    rounding_error: Array

    @cached_property
    def conductance(self) -> Array:
        """Φ(S) / min(π(S), 1 − π(S)), or +inf where the smaller side's mass is lost to rounding."""
        is_valid = (self.mass > _MIN_MASS) & (self.mass < _MAX_MASS)
        return np.where(
            is_valid, self.flow / np.minimum(self.mass, 1 - self.mass).clip(min=_MIN_MASS), np.inf
        )

    @cached_property
    def standard_flow(self) -> Array:
        """The flow interpolated at the standard masses."""
        return np.interp(_STANDARD_MASSES, self.mass, self.flow)

    @property
    def standard_conductance(self) -> Array:
        """The conductance at the standard masses."""
        return self.standard_flow / np.minimum(_STANDARD_MASSES, 1 - _STANDARD_MASSES)

    def find_bottlenecks(self) -> Indices:
        """Return the index of each set with clearly lower conductance than the adjacent standard masses."""
        standard = self.standard_conductance
        adjacent = np.minimum(np.append(standard, np.inf), np.append(np.inf, standard))
        intervals = np.searchsorted(_STANDARD_MASSES, self.mass)
        order = np.lexsort((self.conductance, intervals))
        minima = order[np.unique(intervals[order], return_index=True)[1]]
        return minima[self.conductance[minima] < _BOTTLENECK_RATIO * adjacent[intervals[minima]]]

    def compute_min_conductance(self) -> float:
        """Return the smallest conductance over the standard masses and the bottlenecks."""
        return float(self.conductance[self.find_bottlenecks()].min(initial=self.standard_conductance.min()))

    def estimate_flow_near(self, mass: float) -> float:
        """Return the flow at `mass` that corresponds to the smallest conductance at about that mass."""
        is_near = np.abs(logit(self.mass.clip(0, 1)) - logit(mass)) < _MASS_TOLERANCE
        min_flow = self.conductance.min(initial=np.inf, where=is_near) * min(mass, 1 - mass)
        return min(float(min_flow), float(np.interp(mass, self.mass, self.flow)))


def compute_family_profile(
    fine: CartesianGrid, coarse: CartesianGrid, family: Planes | Spheres, lazy: bool
) -> Profile:
    """Return the flows across a family of planes or spheres, extrapolated from two grids."""
    fine_cuts, coarse_cuts = (
        _compute_sweep_cuts(grid.chain, _round_levels(family.compute_levels(grid.centers)))
        for grid in (fine, coarse)
    )
    return _extrapolate_profile(fine_cuts, coarse_cuts, family, lazy)


def compute_eigenfunction_profile(
    fine: CartesianGrid, coarse: CartesianGrid, eigenfunction: Array, lazy: bool
) -> Profile:
    """Return the flows across the contours of an eigenfunction of the fine grid."""
    parents, weights = coarse.find_cells(fine.centers), fine.chain.mass + 1e-300
    cell_count = len(coarse.chain.mass)
    coarse_eigenfunction = np.bincount(parents, weights * eigenfunction, cell_count) / (
        np.bincount(parents, weights, cell_count) + 1e-300
    )
    fine_cuts = _compute_sweep_cuts(fine.chain, _break_ties(eigenfunction))
    coarse_cuts = _compute_sweep_cuts(coarse.chain, _break_ties(coarse_eigenfunction))
    return _extrapolate_profile(fine_cuts, coarse_cuts, Contours(fine.to_grid_function(eigenfunction)), lazy)


def find_min_conductance_planes(grid: CartesianGrid) -> Planes:
    """Return the family of parallel planes that contains the cut with the smallest conductance."""
    if len(grid.shape) == 1:
        return Planes(np.ones(1))
    angles = np.arange(_DIRECTION_COUNT) * np.pi / _DIRECTION_COUNT
    directions = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    sweeps = [
        _compute_sweep_cuts(grid.chain, _round_levels(levels)) for levels in directions @ grid.centers.T
    ]
    minima = np.array([cuts.compute_min_conductance() for cuts in sweeps])
    # A tie, such as the two axes of a square, goes to the first direction.
    return Planes(directions[np.argmax(minima <= _TIE_RATIO * minima.min())])


def _extrapolate_profile(
    fine: _SweepCuts, coarse: _SweepCuts, family: Planes | Spheres | Contours, lazy: bool
) -> Profile:
    # An antimode holds almost no mass, so the standard masses alone would skip it.
    bottlenecks = fine.find_bottlenecks()
    mass = np.append(_STANDARD_MASSES, fine.mass[bottlenecks])
    level = np.append(np.interp(_STANDARD_MASSES, fine.mass, fine.level), fine.level[bottlenecks])
    flow, error = extrapolate_grid_limit(
        np.append(fine.standard_flow, fine.flow[bottlenecks]),
        np.append(coarse.standard_flow, [*map(coarse.estimate_flow_near, fine.mass[bottlenecks])]),
    )
    error += _MIN_RELATIVE_GRID_ERROR * flow + np.interp(mass, fine.mass, fine.rounding_error)
    order, scale = np.argsort(mass, kind="stable"), get_proposal_probability(lazy)
    return Profile(family, level[order], mass[order], scale * flow[order], scale * error[order])


def _round_levels(levels: Array) -> Array:
    """Remove rounding noise, so that all the cells on one cut enter the set together."""
    resolution = _LEVEL_RESOLUTION * np.ptp(levels)
    return resolution * np.round(levels / resolution)


def _break_ties(levels: Array) -> Array:
    """Order equal levels by index: interpolating across a plateau would give a cut that does not exist."""
    return levels + 1e-12 * np.abs(levels).clip(min=1e-200) * np.linspace(0, 1, len(levels))


def _compute_sweep_cuts(chain: CellChain, levels: Array) -> _SweepCuts:
    """Return the mass and the flow of the sublevel set between each two consecutive distinct `levels`."""
    distinct_levels, ranks = np.unique(levels, return_inverse=True)
    transitions, ranks = chain.transitions, ranks.astype(np.int32)
    # A cell that enters the set adds its flow to later cells, and cancels the flow from earlier ones.
    signs = np.sign(ranks[transitions.indices] - np.repeat(ranks, np.diff(transitions.indptr)))
    net_flows = chain.mass * np.add.reduceat(signs * transitions.data, transitions.indptr[:-1])
    mass, change, magnitude = (
        np.bincount(ranks, values) for values in (chain.mass, net_flows, np.abs(net_flows))
    )
    mass = np.append(0, mass.cumsum())
    # Summing from the smaller side preserves the relative precision of a small flow.
    is_smaller_side = mass <= 0.5
    flow = np.where(
        is_smaller_side, np.append(0, change.cumsum()), -np.append(change[::-1].cumsum()[::-1], 0)
    )
    rounding_error = _RELATIVE_ROUNDING_ERROR * np.where(
        is_smaller_side, np.append(0, magnitude.cumsum()), np.append(magnitude[::-1].cumsum()[::-1], 0)
    )
    midpoints = (distinct_levels[1:] + distinct_levels[:-1]) / 2
    cut_levels = np.concatenate([distinct_levels[:1], midpoints, distinct_levels[-1:]])
    return _SweepCuts(cut_levels, mass, flow.clip(min=0) + rounding_error, rounding_error)
