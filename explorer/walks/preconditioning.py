"""Working coordinates in which a target is about isotropic, from its constraints or from pilot draws."""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.geometry.frames import AffineFrame
from explorer.geometry.region import NO_NORM
from explorer.walks.autocorrelation import estimate_autocorrelation_times

_UNBOUNDED_BODY_WEIGHT = 1e-3
"""An unbounded body's rounding has an arbitrary scale, so it only regularises the density's precision."""
_ROUNDING_TOLERANCE = 1e-14
"""Relative entries of a triangular factor below this are rounding errors, and are zeroed to keep sparsity."""
_RANK_TOLERANCE = 1e-9
"""Facet normals whose pivots have a smaller ratio are treated as linearly dependent."""

_ONE_SIGMA_QUANTILES = (0.16, 0.5, 0.84)
"""A Gaussian's mean and mean ± one standard deviation. Unlike moments, they exist under heavy tails."""
# The limits of one correction, which keep it invertible when the chains have not moved.
_MIN_SCALE, _MIN_RELATIVE_VARIANCE = 1e-6, 1e-12
# Empirical. A frame has converged when it is right to a factor of 2 in scale and 1.5 units in location.
_MAX_LOG_SCALE_ERROR, _MAX_CENTER_ERROR = 0.7, 1.5
_WINSORIZING_QUANTILE = 0.8
"""Empirical. The norms of draws are capped at this quantile before their covariance is estimated."""
# Empirical. A significant eigenvalue is beyond an edge of the Marchenko-Pastur law by these factors.
_UPPER_EDGE_FACTOR, _LOWER_EDGE_FACTOR = 2, 3


class FrameFit(NamedTuple):
    """The `correction` that standardises some draws, and whether they were nearly standardised already."""

    correction: AffineFrame
    is_converged: bool


def build_initial_frame(target: Target) -> AffineFrame:
    """Return the body's rounding frame, centred on the target and scaled to an elliptical density."""
    basis, form = target.body.rounding_frame.basis, target.form
    if form.is_elliptical:
        body_rows = np.eye(basis.shape[1]) * (1.0 if target.body.is_bounded else _UNBOUNDED_BODY_WEIGHT)
        factor = np.linalg.qr(np.vstack([form.matrix @ basis, body_rows]), mode="r")
        is_nonzero = np.abs(factor) > _ROUNDING_TOLERANCE * np.linalg.norm(factor, axis=0)
        basis = basis @ np.linalg.inv(np.where(is_nonzero, factor, 0))
    return AffineFrame(target.center, basis)


def build_facet_frame(target: Target, rounded: AffineFrame) -> AffineFrame | None:
    """Return coordinates that are the slacks of the nearest facets, or None if the body has too many.

    In them most constraints are bounds on one coordinate, so a step along an axis is cheap and long.
    """
    from scipy.linalg import qr

    body, dimension = target.body, rounded.dimension
    constraints = body.constraints
    if constraints.norm_type != NO_NORM or not dimension <= len(constraints.lower) <= 2 * dimension:
        return None
    image = constraints.offset + constraints.matrix @ rounded.origin
    slacks = np.minimum(constraints.upper - image, image - constraints.lower).clip(min=1e-290)
    rows = constraints.matrix / slacks[:, None]
    # Among facets that are about equally near, prefer those that are sparse in the user's variables.
    sparsity_weights = 1 + 1 / np.count_nonzero(rows, axis=1)
    factor, pivots = qr((rows @ rounded.basis).T * sparsity_weights, mode="r", pivoting=True)
    if abs(factor[dimension - 1, dimension - 1]) < _RANK_TOLERANCE * abs(factor[0, 0]):
        return None
    selected_rows = rows[np.sort(pivots[:dimension])]
    basis = body.affine_hull.basis @ np.linalg.inv(selected_rows @ body.affine_hull.basis)
    return AffineFrame(rounded.origin, basis * np.linalg.norm(selected_rows @ rounded.basis, axis=1))


def fit_frame(draws: Array, *, may_rotate: bool) -> FrameFit:
    """Return the frame that standardises (chain, draw, coordinate) `draws`.

    Axes are rotated only for significant correlations, because a rotation makes every sparse row dense.
    """
    dimension = draws.shape[2]
    low, median, high = np.quantile(draws, _ONE_SIGMA_QUANTILES, axis=(0, 1))
    scales = np.maximum((high - low) / 2, _MIN_SCALE)
    is_converged = (
        np.abs(np.log(scales)).max() < _MAX_LOG_SCALE_ERROR and np.abs(median).max() < _MAX_CENTER_ERROR
    )
    diagonal_fit = FrameFit(AffineFrame(median, np.diag(scales)), bool(is_converged))
    if not may_rotate or dimension == 1:
        return diagonal_fit

    scores = (draws - median) / scales
    norms = np.linalg.norm(scores, axis=2, keepdims=True).clip(min=1e-300)
    scores *= np.minimum(1, np.quantile(norms, _WINSORIZING_QUANTILE) / norms)
    rows = scores.reshape(-1, dimension)
    variances, axes = np.linalg.eigh(rows.T @ rows)
    variances = (variances / max(variances.mean(), 1e-300)).clip(min=_MIN_RELATIVE_VARIANCE)
    # The eigenvalues of pure noise lie between (1 − noise)² and (1 + noise)².
    noise = np.sqrt(dimension * np.median(estimate_autocorrelation_times(scores @ axes)) / len(rows))
    is_significant = (variances > _UPPER_EDGE_FACTOR * (1 + noise) ** 2) | (
        variances < max(1 - noise, 0) ** 2 / _LOWER_EDGE_FACTOR
    )
    if not is_significant.any():
        return diagonal_fit
    basis = scales[:, None] * axes * np.sqrt(np.where(is_significant, variances, np.median(variances)))
    return FrameFit(AffineFrame(median, basis), is_converged=False)
