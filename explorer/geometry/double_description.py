"""Facet enumeration by the double description method, which never triangulates a facet.

Points are inserted one at a time. A facet is a row (a, c), with |a| = 1 and a·x + c ≤ 0 on the hull.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer import limits
from explorer._util.arrays import Array, Indices, Mask
from explorer._util.progress import raise_if_cancelled
from explorer.errors import InputError

MAX_INTERMEDIATE_FACETS = 4 * limits.CONSTRAINTS.max_value
"""The hull of a subset of the points may have more facets than the final hull."""
_MAX_WORK = 1.2e10
"""In units of about a nanosecond. Unlike a timeout, it gives the same result on every machine."""
_OVERSIZE_WORK_DIVISOR = 6
"""An intermediate hull may exceed `limits.CONSTRAINTS` only until the work is `_MAX_WORK` over this."""
_INSERTION_WORK, _ADJACENCY_TEST_WORK = 150_000, 20_000
"""The overheads of inserting one point and of one pass of the adjacency test. Empirical."""
_BLOCK_ENTRIES, _BLOCK_SIZE = 2**21, 64
"""Pairs of facets, and points or facets, in one matrix product. They bound memory and cancellation delay."""
_MIN_OUTSIDE_DISTANCE, _MIN_REFIT_RESIDUAL = 1e-14, 1e-15
"""The distances, just above rounding error, past which a point is outside, and a facet is refitted."""
_MIN_SEPARATION_RATIO = 30
"""A distance between `tolerance` and this multiple of it may be rounding error, so its sign is unreliable."""

# The heuristic insertion order. Its constants are empirical, and affect only the work.
_FACET_SAMPLES_PER_DIMENSION, _MAX_SAMPLING_WORK = 16, 2 * 10**9
_INCIDENCE_TOLERANCE = 1e-4
_DISTANCE_LEVEL_COUNT = 997
"""A prime, so that no simple fraction falls on the boundary between two levels."""
_PIVOT_REGULARIZER = 1e-5
"""Breaks ties in favour of the largest rate, which is the best-conditioned pivot."""
_MIN_RELATIVE_PIVOT = 0.1
"""Threshold pivoting: the first simplex takes the earliest point with this fraction of the max residual."""


class HullSizeError(InputError):
    """The hull, or the hull of some of the points, is too large to enumerate."""


class FacetEnumeration(NamedTuple):
    """The facets of a hull, and the largest distance from a point to a facet that was treated as zero."""

    facets: Array
    residual: float


class _RidgeBlock(NamedTuple):
    """Pairs of a visible and a hidden facet that are adjacent, and the work of finding them."""

    visible_indices: Indices
    hidden_indices: Indices
    work: int


def enumerate_facets(points: Array, tolerance: float) -> FacetEnumeration | None:
    """Return the facets of the hull of `points`.

    A point within `tolerance` of a facet lies on it. Return None if some distance is too near `tolerance` to
    classify. `points` must be centred, of norm at most 1, and ordered by `sort_for_insertion`.
    """
    dimension = points.shape[1]
    homogeneous = np.column_stack([points, np.ones(len(points))])
    inserted_indices = _select_simplex(points)
    facets = _normalize_facets(-np.linalg.inv(homogeneous[inserted_indices]).T)
    # Bit j of row i is set if point inserted_indices[j] lies on facet i.
    incidence = np.packbits(~np.eye(dimension + 1, dtype=bool), axis=1)
    residual, work = 0.0, 0
    for block in np.array_split(np.arange(len(points)), -(-len(points) // _BLOCK_SIZE)):
        raise_if_cancelled()
        for index in block[(homogeneous[block] @ facets.T).max(axis=1) > _MIN_OUTSIDE_DISTANCE]:
            raise_if_cancelled()
            distances = facets @ homogeneous[index]
            is_visible, is_coplanar = distances > tolerance, np.abs(distances) <= tolerance
            residual = max(residual, np.abs(distances[is_coplanar]).max(initial=0.0))
            if not is_visible.any():
                continue
            if np.abs(distances[~is_coplanar]).min() < _MIN_SEPARATION_RATIO * tolerance:
                return None
            new_facets, new_incidence = [facets[~is_visible]], [incidence[~is_visible]]
            new_count = 0
            work += _INSERTION_WORK + 2 * incidence.size
            for visible_indices, hidden_indices, ridge_work in _find_ridges(
                incidence, is_visible, ~is_visible & ~is_coplanar, dimension
            ):
                combined = (
                    distances[visible_indices, None] * facets[hidden_indices]
                    - distances[hidden_indices, None] * facets[visible_indices]
                )
                new_facets.append(_normalize_facets(combined))
                new_incidence.append(incidence[visible_indices] & incidence[hidden_indices])
                new_count += len(visible_indices)
                work += ridge_work
                _check_size(len(new_facets[0]) + new_count, work, len(inserted_indices) + 1, points)
            contains_point = np.append(is_coplanar[~is_visible], np.ones(new_count, dtype=bool))
            facets, incidence = np.vstack(new_facets), np.vstack(new_incidence)
            if len(inserted_indices) % 8 == 0:
                incidence = np.pad(incidence, ((0, 0), (0, 1)))
            incidence[contains_point, -1] |= 128 >> len(inserted_indices) % 8
            inserted_indices.append(index)
    # A facet inherits the rounding error of its ancestors, so it is fitted again to its own points.
    vertices = homogeneous[inserted_indices]
    for facet, bits in zip(facets, incidence, strict=True):
        raise_if_cancelled()
        facet_vertices = vertices[np.flatnonzero(np.unpackbits(bits))]
        if np.abs(facet_vertices @ facet).max() > _MIN_REFIT_RESIDUAL:
            fitted = np.linalg.svd(np.linalg.qr(facet_vertices, mode="r")).Vh[-1]
            facet[:] = fitted * np.sign(fitted @ facet)
    return FacetEnumeration(_normalize_facets(facets), residual)


def sort_for_insertion(points: Array) -> Array:
    """Return centred points of norm at most 1 in an order that keeps the intermediate hulls small.

    Lexicographic order by distance to some facets completes one face before it starts the next, in any
    coordinates. Points on few of those facets follow, outermost first.
    """
    point_count, dimension = points.shape
    sample_count = min(
        _FACET_SAMPLES_PER_DIMENSION * dimension,
        _FACET_SAMPLES_PER_DIMENSION * (point_count - dimension),
        1 + _MAX_SAMPLING_WORK // (point_count * dimension * (dimension + 20)),
    )
    rng = np.random.default_rng(0)
    slacks = np.array([1 - points @ _find_random_facet(points, rng) for _ in range(sample_count)])
    slacks /= slacks.max(axis=1, keepdims=True)
    distinct = {(slack < _INCIDENCE_TOLERANCE).tobytes(): slack for slack in slacks}
    slacks = np.array(sorted(distinct.values(), key=lambda slack: -(slack < _INCIDENCE_TOLERANCE).sum()))
    # A vertex lies on at least n facets, though the sample may have missed some.
    facet_counts = np.minimum((slacks < _INCIDENCE_TOLERANCE).sum(axis=0), dimension)
    norms = np.linalg.norm(points, axis=1)
    priority = np.where(2 * facet_counts >= dimension, 1 + facet_counts, norms)
    levels = np.rint(_DISTANCE_LEVEL_COUNT * slacks).astype(np.int16)
    return points[np.lexsort([-norms, *levels[::-1], -priority])]


def _find_random_facet(points: Array, rng: np.random.Generator) -> Array:
    """Return y such that y·x = 1 is a facet, by rotating a hyperplane until n points fix it."""
    raise_if_cancelled()
    dimension = points.shape[1]
    normal, projector, slack = np.zeros(dimension), np.eye(dimension), np.ones(len(points))
    for _ in range(dimension):
        direction = projector @ rng.standard_normal(dimension)
        rates = points @ direction
        pivot = (rates / (slack.clip(min=0) + _PIVOT_REGULARIZER)).argmax()
        step = slack[pivot] / rates[pivot]
        normal, slack = normal + step * direction, slack - step * rates
        pivot_direction = projector @ points[pivot]
        projector -= np.outer(pivot_direction, pivot_direction) / (pivot_direction @ pivot_direction)
    return normal


def _select_simplex(points: Array) -> list[int]:
    """Return the indices of the earliest n + 1 points that form a well-conditioned simplex."""
    indices, residuals = [0], points - points[0]
    for _ in range(points.shape[1]):
        raise_if_cancelled()
        lengths = np.linalg.norm(residuals, axis=1)
        indices.append(int((lengths >= _MIN_RELATIVE_PIVOT * lengths.max()).argmax()))
        axis = residuals[indices[-1]] / lengths[indices[-1]]
        residuals -= np.outer(residuals @ axis, axis)
    return indices


def _find_ridges(
    incidence: NDArray[np.uint8], is_visible: Mask, is_hidden: Mask, dimension: int
) -> Iterator[_RidgeBlock]:
    """Yield, in blocks, the pairs of a visible and a hidden facet that share a ridge."""
    used_bits = np.bitwise_or.reduce(incidence[is_visible])
    used_bytes = np.flatnonzero(used_bits)
    shared_bits = incidence[:, used_bytes] & used_bits[used_bytes]
    # Only a facet with n − 1 points on visible facets can share a ridge with one.
    neighbors = np.flatnonzero(np.bitwise_count(shared_bits).sum(axis=1) >= dimension - 1)
    columns = np.unpackbits(shared_bits[neighbors], axis=1).astype(np.float32)
    is_simplex = np.bitwise_count(incidence[neighbors]).sum(axis=1) == dimension
    rows, is_hidden = np.flatnonzero(is_visible[neighbors]), is_hidden[neighbors]
    block_size = max(1, _BLOCK_ENTRIES // len(neighbors))
    for start in range(0, len(rows), block_size):
        raise_if_cancelled()
        block = rows[start : start + block_size]
        shared_counts = columns[block] @ columns.T
        is_candidate = shared_counts >= dimension - 1
        is_candidate[np.arange(len(block)), block] = False
        work = 3 * is_candidate.size
        # Two facets are adjacent if no third facet contains all the points that they share.
        for row in np.flatnonzero(~is_simplex[block] & (is_candidate & is_hidden).any(axis=1)):
            candidate_indices = np.flatnonzero(is_candidate[row])
            candidate_indices = candidate_indices[np.argsort(-shared_counts[row, candidate_indices])]
            shared_points = columns[candidate_indices][:, columns[block[row]] > 0]
            work += _ADJACENCY_TEST_WORK + 3 * shared_points.size
            while is_hidden[candidate_indices].any():
                raise_if_cancelled()
                is_contained = (
                    shared_points[:_BLOCK_SIZE] @ shared_points.T == shared_counts[row, candidate_indices]
                )
                np.fill_diagonal(is_contained, False)
                is_rejected = is_contained.any(axis=0)
                is_candidate[row, candidate_indices[is_rejected]] = False
                work += _ADJACENCY_TEST_WORK + 3 * shared_points.size
                is_pending = ~is_rejected & (np.arange(len(candidate_indices)) >= _BLOCK_SIZE)
                candidate_indices, shared_points = candidate_indices[is_pending], shared_points[is_pending]
        visible_indices, hidden_indices = np.divmod(np.flatnonzero(is_candidate & is_hidden), len(neighbors))
        yield _RidgeBlock(neighbors[block[visible_indices]], neighbors[hidden_indices], work)


def _check_size(facet_count: int, work: float, inserted_count: int, points: Array) -> None:
    """Raise if an intermediate hull is too large. `work` is the total so far."""
    subset = f"{inserted_count:,} of its {len(points):,} points in {points.shape[1]} dimensions"
    remedy = "Use fewer points or dimensions, or give inequalities."
    allows_oversize = work < _MAX_WORK / _OVERSIZE_WORK_DIVISOR
    if facet_count > (MAX_INTERMEDIATE_FACETS if allows_oversize else limits.CONSTRAINTS.max_value):
        raise HullSizeError(
            f"The hull has too many facets to enumerate: {subset} already give at least {facet_count:,}, "
            f"and a body may have {limits.CONSTRAINTS.max_value:,}. {remedy}"
        )
    if work > _MAX_WORK:
        raise HullSizeError(
            f"The hull has too many vertices on each facet to enumerate: the work limit was reached after "
            f"{subset}. {remedy}"
        )


def _normalize_facets(facets: Array) -> Array:
    return np.asarray(facets / np.linalg.norm(facets[:, :-1], axis=1, keepdims=True))
