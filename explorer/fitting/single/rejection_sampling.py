"""Rejection sampling from a single density, under an envelope that is constant on ellipsoidal shells."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import exp_relative_to_max
from explorer._util.progress import ProgressCallback
from explorer.fitting.single.power_sums import evaluate_homogeneous_parts
from explorer.fitting.single.quadrature import build_ray_rule
from explorer.fitting.support import RayLengthFunction

# These values are empirical. They trade the acceptance rate against the cost of the envelope.
_RULE_LEVELS = {1: 0, 2: 5, 3: 4, 4: 3, 5: 2, 6: 2}
"""By dimension, the level of the rule whose rays set the envelope."""
_SHAPE_ITERATION_COUNT = 2
_MIN_RADIUS, _MAX_RADIUS, _RADIUS_RATIO = 1e-4, 1e30, 1.05
_LOG_MASS_CUTOFF = 25
"""The last shell has about e⁻²⁵ times the mass of the heaviest one."""
_LOG_MARGIN = math.log(1.1)
_BATCH_SIZE = 50_000


@dataclass(frozen=True, eq=False)
class ShellEnvelope:
    """A log-height for each shell between `radii`, in coordinates z where a working point is shape·z."""

    shape: Array
    radii: Array
    log_heights: Array


def build_envelope(
    coefficients: Array, degree: int, s: float, dimension: int, compute_ray_lengths: RayLengthFunction
) -> ShellEnvelope:
    """Return an envelope of f = (1 − s·g)^(1/s), where g has these `coefficients` and g(0) = 0.

    A shell's height is the maximum of f over the rays, at all radii from two shells further in. Superlevel
    sets are convex, so that offset covers the gaps between the rays.
    """
    shape = np.eye(dimension)
    for _ in range(_SHAPE_ITERATION_COUNT):
        _, shape = build_ray_rule(0, shape, compute_ray_lengths).estimate_mass_and_shape(
            coefficients, degree, s
        )
    rule = build_ray_rule(_RULE_LEVELS[dimension], shape, compute_ray_lengths)
    polynomials, lengths = evaluate_homogeneous_parts(coefficients, degree, rule.directions), rule.lengths
    log_maxima, max_log_mass = [0.0], -math.inf
    while len(lengths) and (radius := _MIN_RADIUS * _RADIUS_RATIO ** (len(log_maxima) - 1)) < _MAX_RADIUS:
        potentials = np.polynomial.polynomial.polyval(np.minimum(radius, lengths), polynomials, tensor=False)
        min_potential = float(potentials.min())
        log_maxima.append(math.log1p(-s * min_potential) / s if s else -min_potential)
        log_mass = log_maxima[-1] + dimension * math.log(radius)
        if log_mass < (max_log_mass := max(max_log_mass, log_mass)) - _LOG_MASS_CUTOFF:
            break
        if (has_ended := lengths < radius).any():
            polynomials, lengths = polynomials[:, ~has_ended], lengths[~has_ended]
    outer_maxima = np.maximum.accumulate(log_maxima[::-1])[::-1]
    # A vertex of the support may lie between rays, well beyond the longest of them.
    padding = np.full(0 if len(lengths) else 2 * dimension, outer_maxima[-1])
    log_heights = np.concatenate([outer_maxima[:1], outer_maxima[:1], outer_maxima, padding]) + _LOG_MARGIN
    radii = np.append(0.0, _MIN_RADIUS * _RADIUS_RATIO ** np.arange(len(log_heights)))
    return ShellEnvelope(shape, radii, log_heights)


def sample_by_rejection(
    envelope: ShellEnvelope,
    compute_log_density: Callable[[Array], Array],
    size: int,
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> Array:
    """Return (size, p) working points. If a proposal exceeds the envelope, raise it and discard all draws."""
    dimension = len(envelope.shape)
    radii, log_heights = envelope.radii, envelope.log_heights.copy()
    inner_volume_ratios = (radii[:-1] / radii[1:]) ** dimension
    log_volumes = dimension * np.log(radii[1:]) + np.log1p(-inner_volume_ratios)
    draws, draw_count = np.empty((size, dimension)), 0
    while draw_count < size:
        progress(draw_count / size, "Drawing")
        shell_masses = exp_relative_to_max(log_heights + log_volumes)
        shells = rng.choice(len(log_heights), _BATCH_SIZE, p=shell_masses / shell_masses.sum())
        proposal_radii = radii[shells + 1] * rng.uniform(inner_volume_ratios[shells], 1) ** (1 / dimension)
        normal = rng.standard_normal((_BATCH_SIZE, dimension))
        proposals = normal * (proposal_radii / np.linalg.norm(normal, axis=1))[:, None] @ envelope.shape.T
        log_densities = compute_log_density(proposals)
        if (is_above := log_densities > log_heights[shells]).any():
            next_shells = np.minimum(shells[is_above] + 1, len(log_heights) - 1)
            np.maximum.at(log_heights, next_shells, log_densities[is_above] + _LOG_MARGIN)
            log_heights, draw_count = np.maximum.accumulate(log_heights[::-1])[::-1], 0
            continue
        is_accepted = log_densities - log_heights[shells] > -rng.standard_exponential(_BATCH_SIZE)
        accepted = proposals[is_accepted][: size - draw_count]
        draws[draw_count : draw_count + len(accepted)] = accepted
        draw_count += len(accepted)
    return draws
