"""A Metropolis move between modes, by the affine map that takes one mode's shape to another's.

This is the deterministic jump of Pompe, Holmes and Łatuszyński (2020), with each point assigned to the mode
under which it is likeliest. Unlike an independent proposal, it stays efficient in many dimensions.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_subroutine
from explorer.densities.potential import evaluate_log_density
from explorer.densities.target import Mode, TargetData, evaluate_target_log_density
from explorer.geometry.affine import dot
from explorer.geometry.frames import AffineFrame
from explorer.walks.steps.rng import draw_normal, draw_uniform
from explorer.walks.steps.state import (
    ACCEPTED,
    LOG_DENSITY,
    WORK,
    WalkerState,
    apply_metropolis_filter,
    estimate_density_work,
    refresh_cached_state,
)

_DEGREES_OF_FREEDOM = 8.0
"""Of the Student-t densities that assign points to modes."""
_OPTIMAL_SCALING = 2.38
"""Of a random-walk Metropolis step (Roberts, Gelman and Gilks, 1997)."""
_UNIFORM_FRACTION = 0.3
"""Empirical. This fraction of jumps has a uniform destination, since the masses are only rough."""


class ModeJumps(NamedTuple):
    """Mode k is centers[k] + factors[k] · z in working coordinates, and is proposed with `probabilities[k]`.

    The target is f^inverse_temperature · exp(−gaussian_precision · |y|²/2), as for the coordinate walk.
    """

    centers: Array
    factors: Array
    inverse_factors: Array
    log_determinants: Array
    probabilities: Array
    inverse_temperature: float = 1.0
    gaussian_precision: float = 0.0


def build_jumps(modes: Sequence[Mode], frame: AffineFrame) -> ModeJumps:
    """Return the kernels' form of `modes`, in the working coordinates of `frame`."""
    directions = AffineFrame(np.zeros_like(frame.origin), frame.basis)
    factors = np.array([directions.to_working(mode.frame.basis.T).T for mode in modes])
    masses = np.exp([mode.log_mass for mode in modes])
    return ModeJumps(
        np.array([frame.to_working(mode.frame.origin) for mode in modes]),
        factors,
        np.ascontiguousarray(np.linalg.inv(factors)),
        np.linalg.slogdet(factors).logabsdet,
        (1 - _UNIFORM_FRACTION) * masses + _UNIFORM_FRACTION / len(modes),
    )


@jit_inline
def attempt_jump(jumps: ModeJumps, data: TargetData, walker: WalkerState) -> None:
    point, proposal, standardized = walker.point, walker.proposal, walker.vectors[0]
    destination, remaining = 0, draw_uniform(walker.stream)
    while destination < len(jumps.probabilities) - 1 and remaining > jumps.probabilities[destination]:
        remaining -= jumps.probabilities[destination]
        destination += 1
    source = _assign_mode(jumps, point, standardized)
    walker.cached_scalars[WORK] += len(jumps.centers) * (
        30 + len(point) * (4 + len(point))
    ) + 3 * estimate_density_work(data)
    _standardize_point(jumps, source, point, standardized)
    if source == destination:
        # The local walk's coordinates cannot suit every mode, so take a random-walk step in this mode's own.
        for i in range(len(point)):
            standardized[i] += _OPTIMAL_SCALING / math.sqrt(len(point)) * draw_normal(walker.stream)
    for i in range(len(point)):
        proposal[i] = jumps.centers[destination, i] + dot(jumps.factors[destination, i], standardized)
    if _assign_mode(jumps, proposal, standardized) != destination:
        return  # The reverse jump would be impossible.
    current_log_density = evaluate_log_density(
        data.potential, point, walker.proposed.argument, walker.proposed.registers
    )
    proposed_log_density = evaluate_target_log_density(data, proposal, walker.proposed)
    log_correction = (
        jumps.log_determinants[destination]
        - jumps.log_determinants[source]
        + math.log(jumps.probabilities[source] / jumps.probabilities[destination])
        + (jumps.inverse_temperature - 1) * (proposed_log_density - current_log_density)
        - jumps.gaussian_precision * (dot(proposal, proposal) - dot(point, point)) / 2
    )
    walker.cached_scalars[LOG_DENSITY] = current_log_density
    if apply_metropolis_filter(walker, proposed_log_density, log_correction) == ACCEPTED:
        refresh_cached_state(data, walker)


@jit_subroutine
def _assign_mode(jumps: ModeJumps, point: Array, workspace: Array) -> int:
    best_mode, best_score = 0, -math.inf
    for mode in range(len(jumps.centers)):
        _standardize_point(jumps, mode, point, workspace)
        squared_norm = dot(workspace, workspace)
        potential = (_DEGREES_OF_FREEDOM + len(point)) / 2 * math.log1p(squared_norm / _DEGREES_OF_FREEDOM)
        score = -jumps.log_determinants[mode] - potential
        if score > best_score:
            best_mode, best_score = mode, score
    return best_mode


@jit_subroutine
def _standardize_point(jumps: ModeJumps, mode: int, point: Array, standardized: Array) -> None:
    for i in range(len(point)):
        total = 0.0
        for j in range(len(point)):
            total += jumps.inverse_factors[mode, i, j] * (point[j] - jumps.centers[mode, j])
        standardized[i] = total
