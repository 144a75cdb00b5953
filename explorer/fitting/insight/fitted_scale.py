"""The fitted scale: the data's units, with logarithms taken in the columns that have a log scale.

Plots, regions and outlier ranks use the density on this scale, where each component is unimodal.
"""

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer.errors import InputError
from explorer.fitting.interface import DensityModel
from explorer.fitting.support import transform_to_fitted_scale


def compute_log_density(model: DensityModel, values: Array) -> Array:
    """Return the normalised log-density on the fitted scale, at (N, p) `values` on that scale."""
    coordinates = model.coordinates
    with np.errstate(all="ignore"):
        log_densities = model.compute_working_log_density(coordinates.whiten(values.T))
    is_inside = ~np.isnan(log_densities)
    if model.support is not None:
        is_inside &= transform_to_fitted_scale(model.support, coordinates.log_scale).contains(values)
    return np.where(is_inside, log_densities - coordinates.log_determinant, -np.inf)


def invert_log_scale(values: Array, log_scale: Mask | np.bool_) -> Array:
    """Convert `values` from the fitted scale to the data's units."""
    with np.errstate(over="ignore"):
        return np.where(log_scale, np.exp(values), values)


def compute_bounds(model: DensityModel) -> tuple[Array, Array]:
    """Return the lower and the upper bound of each column on the fitted scale. They may be infinite."""
    return transform_to_fitted_scale(model.support, model.coordinates.log_scale).bounds


def compute_column_scales(model: DensityModel) -> Array:
    """Return a scale estimate of each column on the fitted scale: the standard deviation if s = 0."""
    return np.hypot.reduce(model.coordinates.axes, axis=1)


def get_column_index(model: DensityModel, column: int | str) -> int:
    """Return the index of `column`, which is a name or an index."""
    if column in model.columns:
        return model.columns.index(column)
    if isinstance(column, int) and 0 <= column < model.dimension:
        return column
    raise InputError(f"The model has no column {column!r}. Choose one of {', '.join(model.columns)}.")
