"""The extent of a density along rays: the length scale on which to search, integrate or plot it."""

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.density import Density
from explorer.geometry.body import Body

_UNBOUNDED_RAY_LENGTH = 1e4  # Empirical.
_RAY_FRACTIONS = np.append(np.geomspace(1e-9, 1e-3, 20, endpoint=False), np.geomspace(1e-3, 1 - 1e-9, 60))
"""Spaced by a factor of 2 near the centre and by 12% in the last three decades. All are inside the body."""


def estimate_ray_extents(density: Density, body: Body, center: Array, rays: Array, log_drop: float) -> Array:
    """Return the distance along each ray beyond which log f stays `log_drop` below its value at `center`.

    The distance is at most that to the boundary of `body`.
    """
    exit_distances = body.compute_chords(center, rays)[1]
    ray_lengths = np.where(np.isinf(exit_distances), _UNBOUNDED_RAY_LENGTH, exit_distances)
    distances = ray_lengths[:, None] * _RAY_FRACTIONS
    log_densities = density.log_density(center + distances[..., None] * rays[:, None])
    is_negligible = ~(log_densities[:, ::-1] > density.log_density(center) - log_drop)
    trailing_counts = np.cumprod(is_negligible, axis=1).sum(axis=1)
    return distances[np.arange(len(rays)), len(_RAY_FRACTIONS) - np.maximum(trailing_counts, 1)]
