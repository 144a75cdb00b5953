"""The ball walk's transition operator on a Cartesian grid, in one or two dimensions."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from explorer._util.arrays import Array, Indices
from explorer.densities.target import Target
from explorer.geometry.bodies import compute_log_ball_volume
from explorer.geometry.body import Body
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode
from explorer.mixing.grid_function import GridFunction, compute_cell_centers
from explorer.mixing.metropolis import compute_acceptance_probability, get_proposal_probability
from explorer.mixing.operator.chain import CellChain, StartPartition
from explorer.mixing.operator.extrapolation import GridPair
from explorer.mixing.operator.window import GridWindow

DEFAULT_NONZERO_COUNT, MAX_NONZERO_COUNT = 1_500_000, 5_000_000
"""Budgets for the operator's nonzeros, before and after refinement. They bound its time and memory."""
MIN_OCCUPIED_CELL_COUNT = 16
"""Fewer cells with positive mass do not represent a body. Empirical."""

# Quadrature nodes of the unit cell: a Fibonacci lattice. No two have a common coordinate, so an axis-parallel
# boundary is located to 1/34 of a cell.
_UNIT_NODES = np.column_stack([np.arange(34) + 0.5, (21 * np.arange(34) + 0.5) % 34]) / 34
# Resolution of the fine grid: preferred (by dimension), minimum, and the factor of a refinement. Empirical.
_CELLS_PER_RADIUS, _CELLS_PER_AXIS = {1: 24, 2: 6}, {1: 400, 2: 48}
_MIN_CELLS_PER_RADIUS, _MIN_CELLS_PER_AXIS = 4, 20
_REFINEMENT_FACTOR = 3
_COARSENING_FACTOR = 0.95  # per iteration, until the operator fits its budget
_STENCIL_NODES_PER_CELL = 32  # of the midpoint rule; its error is well below the grid error
_PEAK_DISTANCES = np.geomspace(1e-12, 1, 160)  # in cells, where a peak's profile is evaluated
_MAX_LOG_RATIO = 50  # prevents overflow; a piece this much denser than its cell's nodes fills the cell


class _OccupiedCells(NamedTuple):
    flat_indices: Indices
    node_log_densities: Array
    """Shape (cell_count, node_count)."""


class _FirstStep(NamedTuple):
    cells: Indices
    node_probabilities: Array
    """The probability of an accepted move to each quadrature node of `cells`."""


@dataclass(frozen=True)
class CartesianGrid:
    """Equal cells over a box. The cells with positive mass are the states of `chain`."""

    target: Target
    radius: float
    lower: Array
    upper: Array
    shape: tuple[int, ...]

    @property
    def widths(self) -> Array:
        """The side lengths of a cell."""
        return (self.upper - self.lower) / self.shape

    @property
    def centers(self) -> Array:
        """The centre of each cell of the chain."""
        return compute_cell_centers(self.lower, self.upper, self.shape)[self._occupied.flat_indices]

    @property
    def volumes(self) -> Array:
        """The volume of the part of each cell that is inside the support."""
        return np.isfinite(self._occupied.node_log_densities).mean(axis=1) * self.widths.prod()

    @cached_property
    def chain(self) -> CellChain:
        """The chain on cells. A boundary cell is weighted by the fraction of it inside the support."""
        inside_fractions = self.volumes / self.widths.prod()
        log_density = self._occupied.node_log_densities.max(axis=1) + np.log(
            self._compute_node_weights().mean(axis=1) / inside_fractions
        )
        proposals = self._build_proposal_matrix()
        proposals.data *= inside_fractions[proposals.indices]
        return CellChain.from_proposals(proposals, np.log(inside_fractions), log_density)

    def to_grid_function(self, values: Array) -> GridFunction:
        """Arrange one value per cell of the chain in the grid's shape, with NaN outside the support."""
        grid_values = np.full(math.prod(self.shape), np.nan)
        grid_values[self._occupied.flat_indices] = values
        return GridFunction(self.lower, self.upper, grid_values.reshape(self.shape))

    def find_cells(self, points: Array) -> Indices:
        """Return the cell of the chain that contains each point, or else the nearest one."""
        occupied = self._occupied.flat_indices
        multi_indices = np.floor((points - self.lower) / self.widths).astype(int)
        flat_indices = np.ravel_multi_index(tuple(multi_indices.T), self.shape, mode="clip")
        cells = np.minimum(np.searchsorted(occupied, flat_indices), len(occupied) - 1)
        for index in np.flatnonzero(occupied[cells] != flat_indices):
            cells[index] = np.argmin(np.square(self.centers - points[index]).sum(axis=1))
        return cells

    def estimate_unresolved_mass(self, peak_points: Array) -> float:
        """Return the fraction of the target's mass in peaks that are narrower than a cell."""
        dimension = len(self.shape)
        distances = float(self.widths.max()) * _PEAK_DISTANCES
        offsets = distances[:, None, None] * np.vstack([np.eye(dimension), -np.eye(dimension)])
        values = self.target.log_density(peak_points[:, None, None] + offsets)
        values = np.where(np.isfinite(values), values, np.inf).min(axis=2)
        values = values[np.isfinite(values).all(axis=1) & (values[:, 0] > values[:, -1] + 1)]
        # Summing over superlevel sets gives the mass above the density at one cell's distance.
        log_volumes = compute_log_ball_volume(dimension) + dimension * np.log(
            (distances[:-1] + distances[1:]) / 2
        )
        with np.errstate(divide="ignore"):
            log_heights = values[:, :-1] + np.log(-np.expm1(np.minimum(np.diff(values, axis=1), 0)))
        log_total = logsumexp(self._occupied.node_log_densities) + np.log(
            self.widths.prod() / len(_UNIT_NODES)
        )
        return float(np.exp(np.minimum(log_heights + log_volumes - log_total, 0)).sum())

    def partition_start(self, start: Body | Array, is_small: bool) -> StartPartition:
        """Partition the target restricted to `start` by cell or, if `is_small`, by quadrature node."""
        if not isinstance(start, Body):
            return self._partition_points(start[np.newaxis], 0.0)
        if is_small:
            lower, upper = start.bounds
            points = lower + (upper - lower) * _UNIT_NODES[:, : len(lower)]
            points = points[start.contains(points) & np.isfinite(self.target.log_density(points))]
            partition = self._partition_points(
                points, np.prod((upper - lower) / self.widths) / len(_UNIT_NODES)
            )
        else:
            nodes, weights = self._compute_nodes(self.centers), self._compute_node_weights()
            is_covered = start.contains(nodes.reshape(-1, nodes.shape[-1])).reshape(weights.shape)
            cell_fractions = (weights * is_covered).sum(axis=1) / weights.sum(axis=1)
            partition = self.chain.restrict_stationary_distribution(cell_fractions)
        if not len(partition.weights):
            raise MethodNotApplicableError(MixingFinding(MixingFindingCode.START_TOO_THIN))
        return partition

    def compute_first_step_distance(self, point: Array, lazy: bool) -> float:
        """Return the distance to π after one step from `point`, by node: cells would blur the ball's edge."""
        cells, probabilities = self._compute_first_step(point)
        weights = self._compute_node_weights()[cells]
        node_mass = self.chain.mass[cells, np.newaxis] * weights / weights.sum(axis=1, keepdims=True)
        return 1 - float(np.minimum(probabilities * get_proposal_probability(lazy), node_mass).sum())

    def _compute_first_step(self, point: Array) -> _FirstStep:
        centers = self.centers
        cells = np.flatnonzero((np.abs(centers - point) <= self.radius + self.widths).all(axis=1))
        is_in_ball = np.square(self._compute_nodes(centers[cells]) - point).sum(axis=2) <= self.radius**2
        acceptance = compute_acceptance_probability(
            self.target.log_density(point), self._occupied.node_log_densities[cells]
        )
        probabilities = self._cell_to_ball_ratio / len(_UNIT_NODES) * is_in_ball * acceptance
        return _FirstStep(cells, probabilities / max(probabilities.sum(), 1))

    def _partition_points(self, points: Array, volume: float) -> StartPartition:
        """Return one piece at each point, with a `volume` in units of cells."""
        node_log_densities, log_density = self._occupied.node_log_densities, self.target.log_density(points)
        transitions = sparse.lil_array((len(points), len(node_log_densities)))
        for row, point in enumerate(points):
            first_step = self._compute_first_step(point)
            transitions[row, first_step.cells] = first_step.node_probabilities.sum(axis=1)
        cells = self.find_cells(points)
        weights = np.exp(log_density - log_density.max(initial=-np.inf))
        ratios = np.exp(np.minimum(log_density - node_log_densities[cells].max(axis=1), _MAX_LOG_RATIO))
        fractions = volume * len(_UNIT_NODES) * ratios / self._compute_node_weights()[cells].sum(axis=1)
        fractions /= np.maximum(np.bincount(cells, fractions)[cells], 1)
        return StartPartition(weights / weights.sum(), cells, fractions, transitions.tocsr())

    @cached_property
    def _occupied(self) -> _OccupiedCells:
        """The cells with positive mass, and the log-density at their quadrature nodes."""
        nodes = self._compute_nodes(compute_cell_centers(self.lower, self.upper, self.shape))
        log_densities = self.target.log_density(nodes.reshape(-1, nodes.shape[-1])).reshape(nodes.shape[:2])
        flat_indices = np.flatnonzero(np.isfinite(log_densities).any(axis=1))
        if len(flat_indices) < MIN_OCCUPIED_CELL_COUNT:
            raise MethodNotApplicableError(MixingFinding(MixingFindingCode.BODY_TOO_THIN))
        return _OccupiedCells(flat_indices, log_densities[flat_indices])

    @property
    def _cell_to_ball_ratio(self) -> float:
        """The volume of a cell divided by that of the proposal ball."""
        return math.exp(
            float(np.log(self.widths / self.radius).sum()) - compute_log_ball_volume(len(self.shape))
        )

    def _compute_nodes(self, centers: Array) -> Array:
        return centers[:, np.newaxis] + (_UNIT_NODES[:, : len(self.shape)] - 0.5) * self.widths

    def _compute_node_weights(self) -> Array:
        """Return the density at each node, relative to the largest in its cell."""
        log_densities = self._occupied.node_log_densities
        return np.exp(log_densities - log_densities.max(axis=1, keepdims=True))

    def _build_proposal_matrix(self) -> sparse.csr_array:
        """Return the probability that a proposal from a uniform point of one cell ends in another."""
        max_offsets = np.minimum(np.ceil(self.radius / self.widths), np.array(self.shape) - 1).astype(int)
        stencil = _integrate_stencil(self.radius / self.widths, max_offsets) * self._cell_to_ball_ratio
        stencil /= max(stencil.sum(), 1)

        occupied = self._occupied.flat_indices
        states = np.full(self.shape, -1, dtype=np.int32)
        states.flat[occupied] = np.arange(len(occupied))
        states = np.pad(states, np.column_stack([max_offsets, max_offsets]), constant_values=-1)
        origins = np.ravel_multi_index(np.unravel_index(occupied, self.shape), states.shape)
        offsets = np.ravel_multi_index(np.nonzero(stencil), states.shape)
        neighbors = states.ravel()[np.add.outer(origins.astype(np.int32), offsets.astype(np.int32))]
        is_occupied = neighbors >= 0
        row_starts = np.concatenate([[0], is_occupied.sum(axis=1).cumsum()]).astype(np.int32)
        probabilities = np.broadcast_to(stencil[stencil != 0], is_occupied.shape)[is_occupied]
        return sparse.csr_array(
            (probabilities, neighbors[is_occupied], row_starts), shape=(len(occupied), len(occupied))
        )


def build_nested_grids(
    target: Target, radius: float, window: GridWindow, nonzero_budget: float = DEFAULT_NONZERO_COUNT
) -> GridPair[CartesianGrid]:
    """Return a fine grid whose operator has at most about `nonzero_budget` nonzeros, and a coarse grid.

    A budget above the default also raises the preferred resolution. Raises `MethodNotApplicableError` if the
    minimum resolution needs more than `MAX_NONZERO_COUNT` nonzeros.
    """
    lower, upper = window.lower, window.upper
    widths_in_radii, dimension = (upper - lower) / radius, len(lower)
    min_cell_counts = np.maximum(_MIN_CELLS_PER_RADIUS * widths_in_radii, _MIN_CELLS_PER_AXIS)
    if _estimate_nonzero_count(min_cell_counts, widths_in_radii) > MAX_NONZERO_COUNT:
        values = {"width_in_radii": float(widths_in_radii.max())}
        raise MethodNotApplicableError(MixingFinding(MixingFindingCode.GRID_TOO_LARGE, values))
    cell_counts = np.maximum(_CELLS_PER_RADIUS[dimension] * widths_in_radii, _CELLS_PER_AXIS[dimension])
    cell_counts *= _REFINEMENT_FACTOR if nonzero_budget > DEFAULT_NONZERO_COUNT else 1
    while (
        _estimate_nonzero_count(cell_counts, widths_in_radii) > nonzero_budget
        and (cell_counts > min_cell_counts).any()
    ):
        cell_counts = np.maximum(_COARSENING_FACTOR * cell_counts, min_cell_counts)
    # Multiples of four put the centre of the window on a cell boundary of both grids.
    quarter_counts = np.ceil(cell_counts / 4 - 1e-9).astype(int)
    fine, coarse = (
        CartesianGrid(target, radius, lower, upper, tuple((factor * quarter_counts).tolist()))
        for factor in (4, 2)
    )
    return GridPair(fine, coarse)


def _estimate_nonzero_count(cell_counts: Array, widths_in_radii: Array) -> float:
    stencil_size = np.prod(2 * cell_counts / widths_in_radii + 2) * (np.pi / 4) ** (len(cell_counts) - 1)
    return float(cell_counts.prod() * max(min(stencil_size, cell_counts.prod()), len(_UNIT_NODES)))


def _integrate_stencil(radius: Array, max_offsets: Indices) -> Array:
    """Return ∫∫ 1[|x − y| ≤ r] over a cell and each of its neighbours, in units of cells.

    The difference of two uniform points has a triangular density along each axis. The last axis is integrated
    in closed form and the first by the midpoint rule.
    """
    last_offsets = np.arange(-max_offsets[-1], max_offsets[-1] + 1)
    if len(max_offsets) == 1:
        return _compute_triangular_mass(radius[0], last_offsets)
    nodes = (np.arange(2 * _STENCIL_NODES_PER_CELL) + 0.5) / _STENCIL_NODES_PER_CELL - 1
    positions = (np.arange(-max_offsets[0], max_offsets[0] + 1)[:, np.newaxis] + nodes) / radius[0]
    half_chords = radius[1] * np.sqrt(np.maximum(1 - positions**2, 0))
    masses = _compute_triangular_mass(half_chords[..., np.newaxis], last_offsets)
    return np.einsum("k,ikj->ij", (1 - np.abs(nodes)) / _STENCIL_NODES_PER_CELL, masses)


def _compute_triangular_mass(half_length: Array, center: Indices) -> Array:
    """Return the mass within `half_length` of 0 of the triangular density on `center` ± 1."""
    high, low = np.clip(half_length - np.abs(center), -1, 1), np.clip(-half_length - np.abs(center), -1, 1)
    return np.maximum(high * (1 - np.abs(high) / 2) - low * (1 - np.abs(low) / 2), 0)
