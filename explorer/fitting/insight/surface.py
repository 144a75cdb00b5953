"""The density of two columns on a grid."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.seeds import SeedLike
from explorer.errors import InputError
from explorer.fitting.insight.curves import build_column_grid
from explorer.fitting.insight.fitted_scale import compute_log_density, invert_log_scale
from explorer.fitting.insight.importance_sampling import build_weighted_sample
from explorer.fitting.interface import DensityModel

_TAIL_PROBABILITY = 0.004
"""The mass beyond each side of the grid, before its margin. Chosen for display."""


@dataclass(frozen=True, eq=False)
class DensitySurface:
    """The exact density of two columns on a grid.

    Attributes
    ----------
    x, y : ndarray of shape (M,)
        The grids of the first and the second column, in the data's units.
    density : ndarray of shape (M, M)
        The density on the fitted scale, indexed by (y, x).
    """

    x: Array
    y: Array
    density: Array


def surface(model: DensityModel, point_count: int = 90, seed: SeedLike = 0) -> DensitySurface:
    """Evaluate the density on a grid that covers nearly all of its mass.

    Parameters
    ----------
    model : FittedDensity
        A model of two columns.
    point_count : int, default 90
        The number of grid points along each column.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the estimate of the grid's range.

    Returns
    -------
    DensitySurface
        The grid and the densities.
    """
    if model.dimension != 2:
        raise InputError(f"surface needs a model of two columns; got {model.dimension}. Use pair_regions.")
    sample = build_weighted_sample(model, seed)
    grids = [build_column_grid(model, sample, column, point_count, _TAIL_PROBABILITY) for column in range(2)]
    log_densities = compute_log_density(model, np.stack(np.meshgrid(*grids), axis=-1).reshape(-1, 2))
    x, y = map(invert_log_scale, grids, model.coordinates.log_scale, strict=True)
    return DensitySurface(x, y, np.exp(log_densities).reshape(point_count, point_count))
