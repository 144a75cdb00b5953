"""Volumes of spherical caps and of ball intersections, and uniform samples of a ball, in any dimension."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, hyp2f1

from explorer._util.arrays import Array
from explorer.geometry.bodies import Ball, compute_log_ball_volume


def compute_cap_fraction(dimension: int, height: ArrayLike) -> Array:
    """Return the volume fraction of the unit ball with x₁ > `height`.

    >>> float(compute_cap_fraction(1, 0.5))
    0.25
    """
    beta_shape = (dimension + 1) / 2
    return betainc(beta_shape, beta_shape, (1 - np.clip(height, -1, 1)) / 2)


def compute_ball_intersection_fraction(
    dimension: int, radius: float, distance: Array, other_radius: Array
) -> Array:
    """Return the volume fraction of a ball of `radius` inside a ball of `other_radius` at `distance`."""
    distance, other_radius = np.broadcast_arrays(distance / radius, other_radius / radius)
    fraction = np.where(other_radius >= distance + 1, 1.0, 0.0)
    is_nested = other_radius <= 1 - distance
    fraction[is_nested] = other_radius[is_nested] ** dimension

    # Otherwise the intersection is a lens: one cap of each ball, on a common base.
    is_lens = ~is_nested & (np.abs(other_radius - distance) < 1)
    distance, other_radius = distance[is_lens], other_radius[is_lens]
    height = (1 + (distance - other_radius) * (distance + other_radius)) / (2 * distance)
    base_radius = np.sqrt(np.maximum(1 - height**2, 0))
    is_shallow = (base_radius < other_radius / 2) & (height < distance) & (other_radius > 1)
    other_cap = np.empty_like(other_radius)
    other_cap[is_shallow] = _compute_shallow_cap_volume(
        dimension, base_radius[is_shallow], other_radius[is_shallow]
    )
    other_cap[~is_shallow] = other_radius[~is_shallow] ** dimension * compute_cap_fraction(
        dimension, (distance - height)[~is_shallow] / other_radius[~is_shallow]
    )
    fraction[is_lens] = compute_cap_fraction(dimension, height) + other_cap
    return np.minimum(fraction, 1)


def _compute_shallow_cap_volume(dimension: int, base_radius: Array, radius: Array) -> Array:
    """Return the volume of a cap relative to the unit ball, by a series because radiusⁿ would overflow."""
    volume_ratio = math.exp(compute_log_ball_volume(dimension - 1) - compute_log_ball_volume(dimension))
    series = hyp2f1(0.5, (dimension + 1) / 2, (dimension + 3) / 2, (base_radius / radius) ** 2)
    return volume_ratio * base_radius ** (dimension + 1) / radius * series / (dimension + 1)


def sample_unit_ball(count: int, dimension: int, rng: np.random.Generator) -> Array:
    """Return `count` uniform points of the unit ball, one per row."""
    return np.asarray(Ball(np.zeros(dimension), 1.0).sample_uniform(count, rng))
