"""Convex hulls: by Qhull in few dimensions, and by the double description method otherwise.

Qhull cannot be interrupted, and it triangulates: a facet of the n-cube becomes up to (n − 1)! simplices.
"""

from typing import TYPE_CHECKING

import numpy as np

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.progress import raise_if_cancelled
from explorer.errors import InputError
from explorer.geometry.double_description import (
    MAX_INTERMEDIATE_FACETS,
    HullSizeError,
    enumerate_facets,
    sort_for_insertion,
)

if TYPE_CHECKING:
    from scipy.spatial import ConvexHull

_MAX_QHULL_DIMENSION = 6
"""Above this, triangulating one facet can take longer than a cancellation may. Empirical."""
_MAX_VERTICES = 100_000
"""Past this, a polytope's support points come from linear programs. It bounds Qhull's time and memory."""
_FACET_DECIMALS = 11
"""Simplices whose equations agree to this many decimals belong to one facet. Empirical."""
_POINT_BLOCK_SIZE = 256
"""The number of points in one matrix product, which bounds its memory."""
_TOLERANCES = (1e-4, 1e-6, 1e-8, 1e-10, 1e-12)
"""Distances, relative to the hull's radius, within which a point may count as lying on a facet."""


def find_facets(points: Array) -> Array:
    """Return rows (a, c) with a·x + c ≤ 0 on the hull of centred, whitened, full-dimensional points."""
    dimension = points.shape[1]
    if dimension == 1:
        return np.array([[1.0, -points.max()], [-1.0, points.min()]])
    facets = None
    if dimension <= _MAX_QHULL_DIMENSION:
        simplices = _triangulate_boundary(points, MAX_INTERMEDIATE_FACETS)
        if simplices is not None:
            facets = simplices[
                np.unique(simplices.round(_FACET_DECIMALS) + 0.0, axis=0, return_index=True)[1]
            ]
    if facets is None or (dimension > 3 and len(facets) > limits.CONSTRAINTS.max_value):
        facets = _find_merged_facets(points)
    if len(facets) > limits.CONSTRAINTS.max_value:
        raise HullSizeError(
            f"The hull has too many facets: {len(facets):,}, and a body may have "
            f"{limits.CONSTRAINTS.max_value:,}. Use fewer points or dimensions."
        )
    # Merging and joggling move a facet slightly, so each offset is recomputed from the points.
    return np.column_stack([facets[:, :-1], -_compute_support(points, facets[:, :-1])])


def find_vertices(rows: Array) -> Array | None:
    """Return the vertices of the bounded, rounded set {y : rows · y ≤ 1}, or None if they are too many."""
    if rows.shape[1] == 1:
        return 1 / np.array([[rows.min()], [rows.max()]])
    # The facets of the polar body are this one's vertices.
    facets = _triangulate_boundary(rows, _MAX_VERTICES)
    return None if facets is None else np.asarray(-facets[:, :-1] / facets[:, -1:])


def run_qhull(points: Array) -> ConvexHull:
    """Return Qhull's hull of well-scaled points. On a precision error, retry with joggled input."""
    from scipy.spatial import ConvexHull, QhullError  # Slow to import, and most bodies never need it.

    raise_if_cancelled()
    try:
        return ConvexHull(points)
    except QhullError:
        raise_if_cancelled()
    try:
        return ConvexHull(points, qhull_options="QJ")
    except QhullError as error:
        raise InputError(f"Qhull cannot compute the convex hull: {str(error).splitlines()[0]}") from None


def _triangulate_boundary(points: Array, max_simplices: int) -> Array | None:
    """Return the equation of each boundary simplex, or None once a subset has more than `max_simplices`."""
    from scipy.linalg import qr

    point_count, dimension = points.shape
    if dimension <= 3:  # The number of simplices is linear in the number of points.
        return np.asarray(run_qhull(points).equations)
    # Growing the subset geometrically from a simplex bounds the time and memory of each call.
    pivots = qr(np.vstack([points.T, np.full(point_count, 1 / point_count)]), mode="r", pivoting=True)[1]
    simplex, outermost = pivots[: dimension + 1], np.argsort(-np.linalg.norm(points, axis=1))
    ordered = points[np.append(simplex, outermost[~np.isin(outermost, simplex)])]
    subset_size = int(max_simplices ** (1 / (dimension // 2)))  # k points have O(k^⌊n/2⌋) simplices.
    while True:
        equations = np.asarray(run_qhull(ordered[:subset_size]).equations)
        if subset_size >= point_count:
            return equations
        if len(equations) > max_simplices:
            return None
        subset_size += 2 * subset_size // dimension


def _find_merged_facets(points: Array) -> Array:
    """Return the facets at the smallest of `_TOLERANCES` that gives a hull within the limit."""
    radius = np.linalg.norm(points, axis=1).max()
    ordered = sort_for_insertion(points / radius)
    facets, residual = None, np.inf
    for tolerance in _TOLERANCES:
        if residual <= tolerance:
            continue
        try:
            result = enumerate_facets(ordered, tolerance)
        except HullSizeError:
            if facets is None:
                raise
            break
        if result is not None:
            if facets is not None and len(result.facets) > limits.CONSTRAINTS.max_value:
                break
            facets, residual = result
    if facets is None:
        raise InputError(
            "The hull's facets cannot be distinguished from rounding error: many points are nearly, but not "
            "exactly, coplanar. Give the points with more digits, or give inequalities."
        )
    return np.column_stack([facets[:, :-1], radius * facets[:, -1]])


def _compute_support(points: Array, normals: Array) -> Array:
    """Return the maximum over `points` of the product with each of `normals`."""
    support = np.full(len(normals), -np.inf)
    for start in range(0, len(points), _POINT_BLOCK_SIZE):
        raise_if_cancelled()
        support = np.maximum(support, (points[start : start + _POINT_BLOCK_SIZE] @ normals.T).max(axis=0))
    return support
