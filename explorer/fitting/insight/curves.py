"""The marginal and conditional densities of one column."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.seeds import SeedLike
from explorer._util.validation import validate_finite
from explorer.errors import InputError
from explorer.fitting.alignment import is_record
from explorer.fitting.coordinates import apply_log_scale
from explorer.fitting.insight.fitted_scale import (
    compute_bounds,
    compute_log_density,
    get_column_index,
    invert_log_scale,
)
from explorer.fitting.insight.importance_sampling import (
    WeightedSample,
    build_weighted_sample,
    compute_weighted_quantiles,
)
from explorer.fitting.interface import DensityModel

# The grid of a curve. These values are chosen for display.
_GRID_POINT_COUNT = 320
_GRID_MARGIN = 0.1
_MARGINAL_TAIL_PROBABILITY = 0.001
_MAX_IQR_DISTANCE = 6
"""The grid ends this many interquartile ranges beyond the quartiles, or heavy tails would hide the mode."""
_GRID_STRIDE, _BANDWIDTH_STRIDE = 7, 31
"""Rough quantiles use a subsample. Prime strides do not alias the lattice."""

# The smoothed histogram of a marginal. These values are empirical.
_BANDWIDTH_IQR_FRACTION = 0.06
_MIN_BANDWIDTH, _KERNEL_RADIUS = 0.7, 40.0
"""In bins."""
_SPARSE_POINT_COUNT = 10
"""Where a kernel covers fewer points than this, the replicates' standard error is unreliable."""

# The midpoint rule of a conditional, in asinh of the standardised value. These values are empirical.
_NODE_COUNT = 20_000
_MAX_ASINH = 20
_ADAPTATION_COUNT = 3
_MIN_SCALE_RATIO = 1e-6


@dataclass(frozen=True, eq=False)
class DensityCurve:
    """The density of one column on a grid.

    Attributes
    ----------
    x : ndarray of shape (M,)
        The grid, in the data's units.
    density : ndarray of shape (M,)
        The density; per unit of ln x if the column has a log scale.
    error : ndarray of shape (M,)
        The standard error combined with the smoothing bias; 0 for an exact curve.
    """

    x: Array
    density: Array
    error: Array


@dataclass(frozen=True, eq=False)
class ConditionalDensity:
    """The density of one column, given the values of all the others.

    Attributes
    ----------
    curve : DensityCurve
        The density on a grid.
    quantiles : ndarray of shape (3,)
        The 5%, 50% and 95% quantiles, in the data's units.
    """

    curve: DensityCurve
    quantiles: Array


def marginals(model: DensityModel, seed: SeedLike = 0) -> list[DensityCurve]:
    """Compute the marginal density of each column.

    Parameters
    ----------
    model : FittedDensity
        The model.
    seed : int, numpy.random.Generator or None, default 0
        Randomises the integration rule.

    Returns
    -------
    list of DensityCurve
        One curve for each column: exact for a model of one column, and otherwise an estimate.

    Examples
    --------
    >>> from explorer import fit
    >>> round(float(marginals(fit([-1, 1, -1, 1], degree=2))[0].density.max()), 3)
    0.399
    """
    sample = build_weighted_sample(model, seed)
    return [_estimate_marginal(model, sample, column) for column in range(model.dimension)]


def conditional(model: DensityModel, column: int | str, given: Mapping[str, float]) -> ConditionalDensity:
    """Compute the density of one column, given the values of all the others.

    Parameters
    ----------
    model : FittedDensity
        The model.
    column : int or str
        The index or the name of the free column.
    given : dict or Series
        The value of every other column by name, in the data's units.

    Returns
    -------
    ConditionalDensity
        The density on a grid, and three quantiles.

    Examples
    --------
    >>> from explorer import fit
    >>> model = fit([[0, 0], [1, 2], [2, 1], [3, 3]], degree=2)
    >>> round(float(conditional(model, "x2", {"x1": 2.5}).quantiles[1]), 3)
    2.3
    """
    index, coordinates = get_column_index(model, column), model.coordinates
    point = apply_log_scale(_validate_given(model, index, given), coordinates.log_scale)[0]
    point[index] = coordinates.center[index]

    def compute_line_log_density(values: Array) -> Array:
        points = np.tile(point, (len(values), 1))
        points[:, index] = values
        return compute_log_density(model, points)

    # Start from the conditional of a standard Gaussian in working coordinates, then adapt to the quantiles.
    direction = coordinates.inverse_axes[:, index]
    scale = 1 / np.hypot.reduce(direction)
    median = (
        coordinates.center[index] - scale * (scale * direction) @ coordinates.whiten(point[:, None])[:, 0]
    )
    lower, upper = (bounds[index] for bounds in compute_bounds(model))
    for _ in range(_ADAPTATION_COUNT):
        start, stop = np.arcsinh((np.array([lower, upper]) - median) / scale).clip(-_MAX_ASINH, _MAX_ASINH)
        edges = np.linspace(start, stop, _NODE_COUNT + 1)
        nodes = median + scale * np.sinh((edges[1:] + edges[:-1]) / 2)
        log_densities = compute_line_log_density(nodes) if np.isfinite(median) else np.array([-np.inf])
        if not np.isfinite(max_log_density := log_densities.max()):
            raise InputError("The density is zero along this slice. Choose values inside the bounds.")
        masses = np.exp(log_densities - max_log_density) * scale * np.diff(np.sinh(edges))
        grid_start, lower_quantile, median, upper_quantile, grid_stop = compute_weighted_quantiles(
            nodes, masses, np.array([0.002, 0.05, 0.5, 0.95, 0.998])
        )
        scale = max((upper_quantile - lower_quantile) / 4, _MIN_SCALE_RATIO * scale)
    grid = _build_grid(grid_start, grid_stop, lower, upper, _GRID_POINT_COUNT)
    density = np.exp(compute_line_log_density(grid) - max_log_density) / masses.sum()
    is_log = coordinates.log_scale[index]
    return ConditionalDensity(
        DensityCurve(invert_log_scale(grid, is_log), density, np.zeros(len(grid))),
        invert_log_scale(np.array([lower_quantile, median, upper_quantile]), is_log),
    )


def build_column_grid(
    model: DensityModel, sample: WeightedSample, column: int, point_count: int, tail_probability: float
) -> Array:
    """Return a uniform grid on the fitted scale that covers a column but for `tail_probability` a side."""
    probabilities = np.array([tail_probability, 0.25, 0.75, 1 - tail_probability])
    subsample = sample.select_points(slice(None, None, _GRID_STRIDE))
    start, first_quartile, third_quartile, stop = subsample.compute_quantiles(column, probabilities)
    max_distance = _MAX_IQR_DISTANCE * (third_quartile - first_quartile)
    start, stop = max(start, first_quartile - max_distance), min(stop, third_quartile + max_distance)
    lower, upper = (bounds[column] for bounds in compute_bounds(model))
    return _build_grid(start, stop, lower, upper, point_count)


def _validate_given(model: DensityModel, free_index: int, given: Mapping[str, float]) -> Array:
    """Return `given` as a (1, p) point, with 1 in the free column."""
    expected = [name for name in model.columns if name != model.columns[free_index]]
    if not is_record(given):
        raise InputError(f"given must be a dict or Series with a value for each of: {', '.join(expected)}.")
    labels = [str(label) for label, _ in given.items()]
    for name in (*expected, *labels):
        if labels.count(name) != (name in expected):
            reason = (
                "is missing" if name not in labels else "is repeated" if name in expected else "is not one"
            )
            raise InputError(
                f"given must hold a value for each of the other columns: {', '.join(expected)}. "
                f"“{name}” {reason}."
            )
    values = {str(label): value for label, value in given.items()}
    return np.array([[validate_finite(name, values.get(name, 1.0)) for name in model.columns]])


def _estimate_marginal(model: DensityModel, sample: WeightedSample, column: int) -> DensityCurve:
    grid = build_column_grid(model, sample, column, _GRID_POINT_COUNT, _MARGINAL_TAIL_PROBABILITY)
    x = invert_log_scale(grid, model.coordinates.log_scale[column])
    if model.dimension == 1:
        return DensityCurve(x, np.exp(compute_log_density(model, grid[:, None])), np.zeros(len(x)))
    bin_width = grid[1] - grid[0]
    subsample = sample.select_points(slice(None, None, _BANDWIDTH_STRIDE))
    first_quartile, third_quartile = subsample.compute_quantiles(column, np.array([0.25, 0.75]))
    bandwidth = max(_BANDWIDTH_IQR_FRACTION * (third_quartile - first_quartile) / bin_width, _MIN_BANDWIDTH)
    offsets = np.arange(-_KERNEL_RADIUS, _KERNEL_RADIUS + 1)
    kernels = [np.exp(-0.5 * (offsets / width) ** 2) for width in (bandwidth, 2 * bandwidth)]

    def smooth_histogram(replicate: WeightedSample) -> Array:
        bins = np.floor((replicate.values[:, column] - grid[0]) / bin_width + 0.5).clip(-1, len(grid))
        histogram = np.bincount(bins.astype(int) + 1, replicate.weights, len(grid) + 2)[1:-1] / bin_width
        return np.array([_smooth_local_linear(histogram, kernel, offsets) for kernel in kernels])

    estimate = sample.estimate_statistic(smooth_histogram)
    density, oversmoothed = estimate.value
    # The bias is common to all replicates, and proportional to the kernel's variance plus the bin's 1/12.
    bias = (oversmoothed - density) * (bandwidth**2 + 1 / 12) / (3 * bandwidth**2)
    # Where points are sparse, all replicates can miss the large weights, so one weight bounds the error.
    resolution = sample.weights.max() / (bin_width * kernels[0].sum())
    resolution *= np.exp(-density / (_SPARSE_POINT_COUNT * resolution))
    return DensityCurve(x, density, np.hypot(bias, np.hypot(estimate.error[0], resolution)))


def _smooth_local_linear(histogram: Array, kernel: Array, offsets: Array) -> Array:
    """Local linear regression, which unlike a local mean has no first-order bias at a bound."""
    ones = np.ones(len(histogram))
    s0, s1, s2 = (np.correlate(ones, kernel * offsets**power, "same") for power in range(3))
    t0, t1 = (np.correlate(histogram, kernel * offsets**power, "same") for power in range(2))
    return np.maximum((s2 * t0 - s1 * t1) / (s0 * s2 - s1**2), 0)


def _build_grid(start: float, stop: float, lower: float, upper: float, point_count: int) -> Array:
    """Return the midpoints of equal cells that cover `start` to `stop` and a margin, within the bounds."""
    margin = _GRID_MARGIN * (stop - start)
    edges = np.linspace(max(start - margin, lower), min(stop + margin, upper), point_count + 1)
    return (edges[1:] + edges[:-1]) / 2
