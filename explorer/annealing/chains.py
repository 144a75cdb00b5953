"""Independent chains that sample the phases f^β · exp(−a·|y|²/2) of an integral, on a body."""

import math
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer._util.progress import ProgressCallback
from explorer.densities.families import Gaussian
from explorer.densities.potential import TAPE_POTENTIAL, ZERO_POTENTIAL, compute_potentials_and_log_densities
from explorer.errors import InputError
from explorer.geometry.frames import AffineFrame
from explorer.geometry.region import compute_membership
from explorer.walks.steps.billiard import BilliardWalk
from explorer.walks.steps.coordinate import CoordinateHitAndRun, choose_dilation_scale
from explorer.walks.tuning.planning import WalkPlan
from explorer.walks.walkers import WalkerEnsemble

DIVERGENT_INTEGRAL_MESSAGE = (
    "The density's mass diverges during annealing, so its integral seems to be infinite. Exclude the "
    "formula's poles from the body, and bound the body in directions where the formula does not decay."
)

_BLOCK_SIZE = 2**16
"""Gaussian variates drawn at once: 512 kB, which stays in the cache."""
_JUMP_WARMUP_SWEEPS = 16
"""Empirical. A sweep has one jump attempt."""
_MAX_DURATION_PER_DEVIATION = 1.3
"""Keeps a billiard trajectory under the Gaussian factor's quarter period, π/2 standard deviations."""
_LEAPFROG_STEP_COUNTS = (1, 2, 3, 5, 8, 13, 21, 34)
_MIN_BILLIARD_ACCEPTANCE = 0.7
"""Empirical. Each phase takes the first of the counts whose acceptance rate exceeds this."""


@dataclass(frozen=True)
class PhaseParameters:
    """The density f^inverse_temperature · exp(−gaussian_precision · |y|²/2), in working coordinates y."""

    inverse_temperature: float
    gaussian_precision: float


@dataclass(frozen=True, eq=False)
class PhaseDraws:
    """Draws of one phase by (chain, draw), with log f and |y|²/2 at each, and the `work` that they cost.

    Each chain made `attempt_count` draws. Those outside the target's support are omitted, and rows are padded
    with a log-density of −inf.
    """

    parameters: PhaseParameters
    points: Array
    log_densities: Array
    half_squared_norms: Array
    attempt_count: int
    work: float

    @property
    def is_supported(self) -> Mask:
        """Whether each entry is a draw and not padding."""
        return self.log_densities > -np.inf

    @property
    def supported_count(self) -> int:
        return int(self.is_supported.sum())

    def compute_log_ratios(self, other: PhaseParameters) -> Array:
        """Return the log of the density of `other` over that of this phase, at each draw."""
        is_supported = self.is_supported
        temperature_change = other.inverse_temperature - self.parameters.inverse_temperature
        precision_change = other.gaussian_precision - self.parameters.gaussian_precision
        density_terms = temperature_change * np.where(is_supported, self.log_densities, 0.0)
        return np.where(is_supported, density_terms - precision_change * self.half_squared_norms, -np.inf)


class AnnealingChains:
    """`chain_count` chains in `frame`. They start from exact Gaussian draws, and use a walk from then on."""

    def __init__(self, plan: WalkPlan, frame: AffineFrame, chain_count: int, seed: int) -> None:
        target = plan.target
        self.chain_count, self.dimension = chain_count, frame.dimension
        self.is_heavy_tailed = target.form.s < 0 or target.form.kind == TAPE_POTENTIAL
        self.rng = np.random.default_rng((seed, 13))
        self._walkers = WalkerEnsemble(
            target, np.tile(frame.origin, (chain_count, 1)), plan.walk, seed=(seed, 14), frame=frame
        )
        self._data = self._walkers.data
        is_uniform = target.form.kind == ZERO_POTENTIAL
        self._billiard_walk = plan.walk if is_uniform and isinstance(plan.walk, BilliardWalk) else None
        self._tuned_billiard_walks: dict[PhaseParameters, BilliardWalk] = {}
        self._standard_gaussian = Gaussian().build_form(self.dimension)

    def draw_gaussian(self, precision: float, attempt_count: int, progress: ProgressCallback) -> PhaseDraws:
        """Return those of each chain's exact draws from exp(−precision · |y|²/2) that are in the support."""
        total_count, block_rows = self.chain_count * attempt_count, _BLOCK_SIZE // self.dimension
        blocks = []
        for start in range(0, total_count, block_rows):
            shape = min(block_rows, total_count - start), self.dimension
            points = self.rng.standard_normal(shape) / math.sqrt(precision)
            indices = np.flatnonzero(compute_membership(self._data.region, points))
            values = self._compute_log_densities(points[indices])
            indices, values = indices[values > -np.inf], values[values > -np.inf]
            blocks.append(((start + indices) // attempt_count, points[indices], values))
            progress(start / total_count, "Drawing")
        chain_indices, supported_points, values = map(np.concatenate, zip(*blocks, strict=True))
        draw_indices = np.arange(len(chain_indices)) - np.searchsorted(chain_indices, chain_indices)
        shape = self.chain_count, 1 + draw_indices.max(initial=0)
        points, log_densities = np.zeros((*shape, self.dimension)), np.full(shape, -np.inf)
        points[chain_indices, draw_indices] = supported_points
        log_densities[chain_indices, draw_indices] = values
        work = total_count * (20 + 12 * self.dimension + self._data.region.affine_map.cost)
        parameters = PhaseParameters(0.0, precision)
        half_squared_norms = _compute_half_squared_norms(points)
        return PhaseDraws(parameters, points, log_densities, half_squared_norms, attempt_count, work)

    def resample_positions(self, draws: PhaseDraws, weights: Array) -> None:
        """Move each chain to one of its own `draws`, chosen by `weights`. One with none copies another."""
        cumulative_weights = weights.cumsum(axis=1)
        levels = self.rng.random((self.chain_count, 1)) * cumulative_weights[:, -1:]
        points = draws.points[np.arange(self.chain_count), (cumulative_weights < levels).sum(axis=1)]
        is_empty = cumulative_weights[:, -1] == 0
        points[is_empty] = points[self.rng.choice(np.flatnonzero(~is_empty), is_empty.sum())]
        self._walkers.working_points = points

    def draw_phase(
        self, parameters: PhaseParameters, draw_count: int, thin: int, progress: ProgressCallback
    ) -> PhaseDraws:
        """Return `draw_count` draws of each chain, `thin` sweeps of the axes or billiard steps apart."""
        walkers = self._walkers
        if self._billiard_walk is None:
            walkers.walk = CoordinateHitAndRun(
                choose_dilation_scale(self.dimension) if self.is_heavy_tailed else 0.0,
                parameters.inverse_temperature,
                parameters.gaussian_precision,
            )
            steps_per_draw = thin * self.dimension
        else:
            self._configure_billiard(self._billiard_walk, parameters, progress)
            steps_per_draw = thin
        initial_work = walkers.work
        if walkers.target.modes:
            # Importance weights cannot correct for a mode that no chain has reached.
            walkers.run_steps(_JUMP_WARMUP_SWEEPS * self.dimension, progress)
        points = walkers.draw_working_points(draw_count, steps_per_draw, progress)
        log_densities = self._compute_log_densities(points.reshape(-1, self.dimension)).reshape(
            points.shape[:2]
        )
        work = walkers.work - initial_work + 3 * points.size + 40 * log_densities.size
        half_squared_norms = _compute_half_squared_norms(points)
        return PhaseDraws(parameters, points, log_densities, half_squared_norms, draw_count, work)

    def _configure_billiard(
        self, walk: BilliardWalk, parameters: PhaseParameters, progress: ProgressCallback
    ) -> None:
        """Make the Gaussian factor the walkers' density, and tune the leapfrog steps once for each phase."""
        walkers = self._walkers
        walkers.data = self._data
        if parameters.gaussian_precision > 0:
            inverse_deviation = math.sqrt(parameters.gaussian_precision)
            scaling = AffineFrame(np.zeros(self.dimension), inverse_deviation * np.eye(self.dimension))
            walkers.data = self._data._replace(potential=self._standard_gaussian.build_potential(scaling))
            walk = walk._replace(duration=min(walk.duration, _MAX_DURATION_PER_DEVIATION / inverse_deviation))
        if parameters not in self._tuned_billiard_walks:
            for leapfrog_step_count in _LEAPFROG_STEP_COUNTS:
                walkers.walk = walk = walk._replace(leapfrog_step_count=leapfrog_step_count)
                if walkers.run_steps(1, progress) > _MIN_BILLIARD_ACCEPTANCE:
                    break
            self._tuned_billiard_walks[parameters] = walk
        walkers.walk = self._tuned_billiard_walks[parameters]

    def _compute_log_densities(self, points: Array) -> Array:
        if self._data.potential.kind == ZERO_POTENTIAL:
            return np.zeros(len(points))
        log_densities = compute_potentials_and_log_densities(self._data.potential, points)[1]
        if (log_densities == np.inf).any():
            raise InputError(DIVERGENT_INTEGRAL_MESSAGE)
        return np.asarray(log_densities)


def _compute_half_squared_norms(points: Array) -> Array:
    return np.asarray(np.einsum("cdi,cdi->cd", points, points) / 2)
