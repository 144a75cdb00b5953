"""The background of a walk's plot: the window, the body's outline, the density and its marginals."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.densities.potential import ZERO_POTENTIAL
from explorer.densities.target import Target
from explorer.geometry.body import Body
from explorer.plotting.outlines import (
    Wireframe,
    compute_projection_outline,
    compute_unbounded_outline,
    compute_wireframe,
)
from explorer.walks.watching.long_run import ReferenceSample
from explorer.walks.watching.marginals import exact_marginal

# These constants are empirical, and affect only the plot's appearance.
_DENSITY_GRID_SIZE = 161  # odd, so that a peak at the window's centre is on a node
_BIN_COUNT = 96  # on each axis, for the kernel density estimates
_SAMPLE_POINT_COUNT = 1500  # enough to show a density in 3-D without hiding the walkers
_UNIFORM_DENSITY_LEVEL = 0.12  # a light shade, since a uniform density would be at its peak everywhere
_MIN_LOG_DENSITY = -30  # relative to the peak; keeps the support distinguishable from zero
_MAX_ASPECT_RATIO = 5  # a more elongated window gets a separate scale on each axis
_MAX_OUTLINE_MATRIX_SIZE = 4_000  # entries of A; an outline solves about a hundred linear programs
_MASS_PERCENTILES = (0.2, 50, 99.8)  # the lower end, centre and upper end of a zoomed window
_ZOOM_PADDING = 1.25  # multiplies the distance from the median to the farther of those ends
_MAX_ZOOM_HALF_WIDTH = 5  # in interquartile ranges, which limits the window for heavy tails
_AUTO_ZOOM_RATIO = 5  # a projection is zoomed if the body is this many times wider than the mass
_BOUNDARY_MARGIN = 1.2  # a zoomed window extends to a boundary within this many half-widths
_MIN_BANDWIDTH = 0.3  # in bins; at this width the kernel is nearly the identity

_NORMAL_IQR = 1.35  # the interquartile range of the standard normal distribution


@dataclass(frozen=True, eq=False)
class Scene:
    """A target projected onto k = 1, 2 or 3 of its coordinates. All points have those k coordinates."""

    axes: tuple[int, ...]
    """The indices of the displayed coordinates."""
    dimension: int
    """The dimension of the target."""
    limits: Array
    """The window, of shape (k, 2): the lower and upper limit of each axis."""
    outline: Array
    """Shape (m, k): the body's endpoints in 1-D, its polygon in 2-D, or the vertices of its hull in 3-D."""
    edges: Array
    """Shape (2e, k): in 3-D, consecutive pairs of rows are the wireframe's segments. Otherwise empty."""
    density_grid: Array | None
    """In 2-D, the density over the window as a fraction of its peak, indexed by (y, x). Otherwise None."""
    sample_points: Array
    """In 3-D, draws from the target. Otherwise empty."""
    marginals: list[tuple[Array, Array]]
    """The nodes and densities of each axis's marginal."""
    has_exact_marginals: bool
    marginal_label: str
    caption: str

    @property
    def has_equal_scales(self) -> bool:
        """Whether all axes are drawn to the same scale."""
        return _is_aspect_ratio_moderate(self.limits)


def build_scene(
    target: Target,
    reference: ReferenceSample,
    axes: tuple[int, ...],
    *,
    zoom: bool | None = None,
    progress: ProgressCallback = ignore_progress,
) -> Scene:
    """Return the scene of `target` in the coordinates `axes`.

    The window covers the body if `zoom` is False, and most of the mass if it is True. With None, it is
    zoomed only above three dimensions, when the mass occupies a small part of the body's projection.
    """
    axis_list = list(axes)
    draws, iqrs = reference.draws[:, axis_list], reference.interquartile_ranges[axis_list]
    limits = _choose_limits(target, draws, iqrs, axis_list, zoom)
    outline, edges = _compute_outline(target, axis_list, limits, progress)

    exact_marginals = [exact_marginal(target, axis, iqr) for axis, iqr in zip(axes, iqrs, strict=True)]
    marginals = [
        _crop_curve(*curve, *limits[row]) for row, curve in enumerate(exact_marginals) if curve is not None
    ]
    has_exact_marginals = len(marginals) == len(axes)
    if not has_exact_marginals:
        marginals = [_estimate_marginal(draws[:, row], *limits[row]) for row in range(len(axes))]

    if len(axes) != 2:
        density_grid = None
    elif _is_planar(target):
        density_grid = _evaluate_density_grid(target, limits)
    else:
        density_grid = _estimate_density_grid(draws, limits)

    is_cropped = target.body.is_bounded and (outline > limits[:, 1] + 0.01 * np.ptp(limits, axis=1)).any()
    return Scene(
        axes=axes,
        dimension=target.dimension,
        limits=limits,
        outline=outline,
        edges=edges,
        density_grid=density_grid,
        sample_points=draws[:: len(draws) // _SAMPLE_POINT_COUNT] if len(axes) == 3 else draws[:0],
        marginals=marginals,
        has_exact_marginals=has_exact_marginals,
        marginal_label="Exact marginal" if has_exact_marginals else _format_estimate_label(reference),
        caption=_format_caption(target, limits) + (" Zoomed in on the mass." if is_cropped else ""),
    )


def _is_planar(target: Target) -> bool:
    """Return whether `target` has a density with respect to area in the plane."""
    return target.dimension == 2 and not target.body.is_lower_dimensional


def _is_outline_expensive(body: Body) -> bool:
    """Return whether `body` is a general polytope whose support points need large linear programs."""
    return (
        body.log_volume is None
        and body.dimension > 4
        and body.constraints.matrix.size > _MAX_OUTLINE_MATRIX_SIZE
    )


def _choose_limits(target: Target, draws: Array, iqrs: Array, axes: list[int], zoom: bool | None) -> Array:
    lower, upper = np.full(len(axes), -np.inf), np.full(len(axes), np.inf)
    if not _is_outline_expensive(target.body):
        directions = np.eye(target.dimension)[axes]
        lower, upper = (
            np.diag(target.body.find_support_points(sign * directions)[:, axes]) for sign in (-1, 1)
        )
    mass_lower, median, mass_upper = np.percentile(draws, _MASS_PERCENTILES, axis=0)
    half_width = np.minimum(
        _ZOOM_PADDING * np.maximum(mass_upper - median, median - mass_lower), _MAX_ZOOM_HALF_WIDTH * iqrs
    )
    if zoom is None:
        is_concentrated = (upper - lower > _AUTO_ZOOM_RATIO * (mass_upper - mass_lower)).all()
        zoom = target.dimension > 3 and bool(is_concentrated)
    max_distance = _BOUNDARY_MARGIN * half_width
    lower = np.where((np.isinf(lower) | zoom) & (lower < median - max_distance), median - half_width, lower)
    upper = np.where((np.isinf(upper) | zoom) & (upper > median + max_distance), median + half_width, upper)
    # A coordinate that equalities fix gets the width of the widest other axis.
    is_constant = upper - lower <= 1e-12 * np.abs(upper)
    padding = is_constant * (np.max((upper - lower)[~is_constant], initial=0) or 1.0) / 2
    return np.column_stack([lower - padding, upper + padding])


def _compute_outline(target: Target, axes: list[int], limits: Array, progress: ProgressCallback) -> Wireframe:
    """Return the values of `Scene.outline` and `Scene.edges`."""
    body, empty = target.body, np.empty((0, len(axes)))
    if target.dimension == 1:
        endpoints = np.array(body.bounds)
        is_visible = (limits[0, 0] <= endpoints[:, 0]) & (endpoints[:, 0] <= limits[0, 1])
        return Wireframe(endpoints[is_visible], empty)
    if _is_outline_expensive(body) or not (body.is_bounded or _is_planar(target)):
        return Wireframe(empty, empty)
    if not body.is_bounded:
        return Wireframe(compute_unbounded_outline(body, target.center, np.ptp(limits, axis=1)), empty)
    if len(axes) == 3:
        vertices, edges = compute_wireframe(body, progress)
        return Wireframe(vertices, edges.reshape(-1, 3))
    vertices = compute_projection_outline(body, np.eye(target.dimension)[axes], progress)
    return Wireframe(vertices[:, axes], empty)


def _evaluate_density_grid(target: Target, limits: Array) -> Array:
    """Evaluate the density outside the body too, so that clipping to the outline leaves a sharp edge."""
    if target.form.kind == ZERO_POTENTIAL:
        return np.full((2, 2), _UNIFORM_DENSITY_LEVEL)
    nodes = (np.linspace(lower, upper, _DENSITY_GRID_SIZE) for lower, upper in limits)
    points = np.stack(np.meshgrid(*nodes), axis=-1)
    log_densities = np.nan_to_num(target.density.log_density(points), nan=-np.inf, neginf=-np.inf)
    log_peak = np.max(
        log_densities[target.body.contains(points)], initial=float(target.log_density(target.center))
    )
    densities = np.exp(np.clip(log_densities - log_peak, _MIN_LOG_DENSITY, 0))
    return np.where(log_densities > -np.inf, densities, 0.0)


def _estimate_density_grid(draws: Array, limits: Array) -> Array:
    """Return a binned kernel density estimate from 2-D `draws`, as a fraction of its peak."""
    counts = np.histogram2d(draws[:, 0], draws[:, 1], bins=_BIN_COUNT, range=limits)[0]
    bandwidth = 1.5 * len(draws) ** (-1 / 6)  # Scott's rule, widened for smoother contours
    x_kernel, y_kernel = (
        _build_smoothing_matrix(draws[:, row], np.ptp(limits[row]), bandwidth) for row in range(2)
    )
    density = (x_kernel @ counts @ y_kernel.T).T
    return np.asarray(density / max(density.max(), 1e-300))


def _estimate_marginal(values: Array, lower: float, upper: float) -> tuple[Array, Array]:
    """Return the nodes and densities of a binned kernel density estimate, with Scott's bandwidth."""
    counts, edges = np.histogram(values, _BIN_COUNT, (lower, upper))
    kernel = _build_smoothing_matrix(values, upper - lower, len(values) ** (-1 / 5))
    return (edges[1:] + edges[:-1]) / 2, kernel @ counts / (len(values) * (edges[1] - edges[0]))


def _build_smoothing_matrix(values: Array, window_width: float, bandwidth: float) -> Array:
    """Return a row-normalised Gaussian kernel over the bins. `bandwidth` is in standard deviations."""
    robust_deviation = np.subtract(*np.percentile(values, [75, 25])) / _NORMAL_IQR
    bandwidth_in_bins = max(bandwidth * robust_deviation * _BIN_COUNT / window_width, _MIN_BANDWIDTH)
    bins = np.arange(_BIN_COUNT)
    weights = np.exp(-(((bins[:, None] - bins) / bandwidth_in_bins) ** 2) / 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _crop_curve(nodes: Array, densities: Array, lower: float, upper: float) -> tuple[Array, Array]:
    cropped_nodes = np.unique(nodes.clip(lower, upper))
    return cropped_nodes, np.interp(cropped_nodes, nodes, densities)


def _is_aspect_ratio_moderate(limits: Array) -> bool:
    widths = np.ptp(limits, axis=1)
    return bool(widths.max() <= _MAX_ASPECT_RATIO * widths.min())


def _format_estimate_label(reference: ReferenceSample) -> str:
    if reference.is_exact:
        return f"Estimate from {len(reference.draws):,} exact draws"
    return "Long-run estimate" if reference.is_converged else "Long-run estimate, not converged"


def _format_caption(target: Target, limits: Array) -> str:
    if len(limits) == 1:
        caption = "The curve is the density. Click to set the start."
    elif len(limits) == 3:
        caption = "Blue dots are draws from the density. Drag to rotate the body, and click to set the start."
    elif target.dimension == 2 and target.form.kind == ZERO_POTENTIAL:
        caption = "The density is uniform. Click the plot to set the start."
    elif target.dimension == 2:
        caption = "Shading shows the density. Click the plot to set the start."
    elif _is_outline_expensive(target.body) or not target.body.is_bounded:
        caption = f"A projection of {target.dimension} dimensions, with its estimated density but no outline."
    else:
        caption = (
            f"A projection of {target.dimension} dimensions, with its estimated density: "
            "a proposal inside this outline may be outside the body."
        )
    if not target.body.is_bounded:
        caption += " The body is unbounded."
    if not _is_aspect_ratio_moderate(limits):
        caption += " The axes have different scales."
    return caption
