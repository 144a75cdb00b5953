"""The upper convex hull of points in the plane with heights, and the integral of its exponential.

Points are inserted incrementally, each replacing the triangles that it lies above. Their coordinates are
integers, so orientation tests are exact. The triangles therefore tile the convex hull despite rounding in the
heights, and despite collinear or coplanar points.
"""

from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.compilation import jit_inline, jit_subroutine

GRID_SIZE = 2**26
"""Coordinates run from 0 to this, so that their products are exact in floating point."""

_NONE, _REMOVED = -1, -2
"""Entries of `apex` for an edge with no triangle, and for one removed by the current insertion."""
_MAX_SERIES_RISE, _MAX_LINEARIZED_RISE = 0.03, 1e-3
"""Below these height differences, Taylor expansions replace formulas that would suffer cancellation."""


class TentTriangulation(NamedTuple):
    """The points, and preallocated arrays for their triangulation.

    The first `hull_vertex_count` points are the convex hull's vertices, anticlockwise. `apex[a, b]` is the
    third vertex of the triangle on the left of the edge from a to b, and `edges` is a workspace.
    """

    x: Array
    y: Array
    hull_vertex_count: int
    apex: Indices
    edges: Indices
    triangles: Indices


def allocate_triangulation(points: Array) -> tuple[TentTriangulation, Indices]:
    """Return an empty triangulation of distinct grid `points`, and their indices in insertion order."""
    hull = _compute_convex_hull(points)
    interior = np.random.default_rng(0).permutation(np.setdiff1d(np.arange(len(points)), hull))
    # Biased randomised insertion: rounds of growing size keep each update small, and a serpentine order
    # within each round keeps point location short.
    rounds = np.log2(1 + np.arange(len(interior))) // 2
    x_ranks, y_ranks = points[interior].argsort(axis=0).argsort(axis=0).T
    strips = x_ranks * 2**rounds // max(len(interior), 1)
    order = np.concatenate([hull, interior[np.lexsort((y_ranks * (-1) ** strips, strips, rounds))]])
    x, y = np.ascontiguousarray(points[order].T)
    point_count = len(points)
    apex = np.full((point_count, point_count), _NONE, dtype=np.int64)
    edges, triangles = np.empty((6 * point_count + 3, 2), np.int64), np.empty((2 * point_count, 3), np.int64)
    return TentTriangulation(x, y, len(hull), apex, edges, triangles), order


def _compute_convex_hull(points: Array) -> Indices:
    """Return the hull by Andrew's monotone chain. Qhull would merge nearly collinear vertices."""
    order, rows = np.lexsort(points.T[::-1]).tolist(), points.tolist()
    hull: list[int] = []
    for half in (order, order[::-1]):
        chain: list[int] = []
        for index in half:
            while len(chain) > 1:
                (ax, ay), (bx, by), (cx, cy) = rows[chain[-2]], rows[chain[-1]], rows[index]
                if (bx - ax) * (cy - ay) > (by - ay) * (cx - ax):
                    break
                chain.pop()
            chain.append(index)
        hull += chain[:-1]
    return np.array(hull)


@jit_inline
def _compute_signed_area(mesh: TentTriangulation, a: int, b: int, c: int) -> float:
    """Return twice the triangle's area, negative if its vertices are clockwise."""
    x, y = mesh.x, mesh.y
    return (x[b] - x[a]) * (y[c] - y[a]) - (y[b] - y[a]) * (x[c] - x[a])


@jit_inline
def _is_above(mesh: TentTriangulation, heights: Array, point: int, a: int, b: int, c: int) -> bool:
    """Whether `point`, at its height, lies above the plane through the anticlockwise triangle a, b, c."""
    point_height = heights[point]
    term_a = (point_height - heights[a]) * _compute_signed_area(mesh, point, b, c)
    term_b = (point_height - heights[b]) * _compute_signed_area(mesh, point, c, a)
    term_c = (point_height - heights[c]) * _compute_signed_area(mesh, point, a, b)
    return term_a + term_b + term_c > 0


@jit_inline
def _add_triangle(mesh: TentTriangulation, a: int, b: int, c: int) -> None:
    mesh.apex[a, b], mesh.apex[b, c], mesh.apex[c, a] = c, a, b


@jit_inline
def _remove_triangle(mesh: TentTriangulation, a: int, b: int, edge_count: int, marker: int) -> int:
    """Remove the triangle on the left of a → b, append its edges to `mesh.edges`, and return their count."""
    c = mesh.apex[a, b]
    for _ in range(3):
        mesh.apex[a, b] = marker
        mesh.edges[edge_count, 0], mesh.edges[edge_count, 1] = a, b
        a, b, c, edge_count = b, c, a, edge_count + 1
    return edge_count


@jit_subroutine
def _triangulate_hull(mesh: TentTriangulation, heights: Array) -> None:
    """Triangulate the upper hull of the convex hull's vertices, using `mesh.edges` as a stack."""
    edges, stack_size = mesh.edges, 1
    edges[0, 0], edges[0, 1] = 0, mesh.hull_vertex_count - 1
    while stack_size:
        stack_size -= 1
        first, last = edges[stack_size, 0], edges[stack_size, 1]
        if last - first > 1:
            best = first + 1
            for vertex in range(first + 2, last):
                if _is_above(mesh, heights, vertex, first, best, last):
                    best = vertex
            _add_triangle(mesh, first, best, last)
            edges[stack_size, 1] = best
            edges[stack_size + 1, 0], edges[stack_size + 1, 1] = best, last
            stack_size += 2


@jit_subroutine
def _locate_point(mesh: TentTriangulation, point: int, a: int, b: int) -> tuple[int, int]:
    """Walk from the triangle on the left of a → b, and return an edge of the one that contains `point`."""
    random_state = point
    while True:
        c = mesh.apex[a, b]
        # A linear congruential generator picks the first edge to test, since a fixed order can cycle.
        random_state = (random_state * 75 + 74) % 65537
        if random_state & 16:
            a, b, c = b, c, a
        if _compute_signed_area(mesh, point, a, b) < 0:
            a, b = b, a
        elif _compute_signed_area(mesh, point, b, c) < 0:
            a = c
        elif _compute_signed_area(mesh, point, c, a) < 0:
            b = c
        else:
            return a, b


@jit_subroutine
def _insert_point(mesh: TentTriangulation, heights: Array, point: int, a: int, b: int) -> tuple[int, int]:
    """Replace the triangles below `point`, starting from the one left of a → b. Return a new edge."""
    apex, edges = mesh.apex, mesh.edges
    edge_count, visited_count = _remove_triangle(mesh, a, b, 0, _REMOVED), 0
    while visited_count < edge_count:
        start, end = edges[visited_count, 0], edges[visited_count, 1]
        opposite = apex[end, start]
        if opposite >= 0 and (
            _compute_signed_area(mesh, point, start, end) <= 0
            or _is_above(mesh, heights, point, end, start, opposite)
        ):
            edge_count = _remove_triangle(mesh, end, start, edge_count, _REMOVED)
        visited_count += 1
    for k in range(edge_count):
        start, end = edges[k, 0], edges[k, 1]
        if apex[end, start] != _REMOVED and _compute_signed_area(mesh, point, start, end) > 0:
            _add_triangle(mesh, start, end, point)
            a, b = start, end
    for k in range(edge_count):
        if apex[edges[k, 0], edges[k, 1]] == _REMOVED:
            apex[edges[k, 0], edges[k, 1]] = _NONE
    return a, b


@jit_subroutine
def triangulate_upper_hull(mesh: TentTriangulation, heights: Array) -> int:
    """Write the upper hull's triangles for these `heights` to `mesh.triangles`, and return their count."""
    _triangulate_hull(mesh, heights)
    a, b = 0, 1
    for point in range(mesh.hull_vertex_count, len(heights)):
        a, b = _locate_point(mesh, point, a, b)
        if _is_above(mesh, heights, point, a, b, mesh.apex[a, b]):
            a, b = _insert_point(mesh, heights, point, a, b)
    # Collecting the triangles also clears the table for the next call.
    edge_count, visited_count = _remove_triangle(mesh, a, b, 0, _NONE), 0
    while visited_count < edge_count:
        start, end = mesh.edges[visited_count, 0], mesh.edges[visited_count, 1]
        mesh.triangles[visited_count // 3, visited_count % 3] = start
        if mesh.apex[end, start] >= 0:
            edge_count = _remove_triangle(mesh, end, start, edge_count, _NONE)
        visited_count += 1
    return edge_count // 3


@jit_inline
def _integrate_weighted_segment(rise: float, start_value: float, end_value: float) -> float:
    """Return ∫(1 − t)·f over [0, 1], where f(0) = `start_value`, f(1) = `end_value` and log f is linear.

    `rise` is log f(1) − log f(0).
    """
    if abs(rise) < _MAX_SERIES_RISE:
        return start_value * (1 / 2 + rise * (1 / 6 + rise * (1 / 24 + rise * (1 / 120 + rise / 720))))
    return (end_value - start_value - rise * start_value) / rise**2


@jit_subroutine
def integrate_tent(
    mesh: TentTriangulation, triangle_count: int, heights: Array, values: Array, masses: Array
) -> float:
    """Return ∫exp(tent), with the grid as the unit square, and write its gradient into `masses`.

    `values` is exp(heights), or a multiple that scales both results. Each triangle's terms are divided
    differences of exp at its three heights.
    """
    masses.fill(0.0)
    for k in range(triangle_count):
        a, b, c = mesh.triangles[k, 0], mesh.triangles[k, 1], mesh.triangles[k, 2]
        area = _compute_signed_area(mesh, a, b, c) / GRID_SIZE**2
        if heights[a] > heights[b]:
            a, b = b, a
        if heights[b] > heights[c]:
            b, c = c, b
        if heights[a] > heights[b]:
            a, b = b, a
        lower, upper = heights[b] - heights[a], heights[c] - heights[b]
        rise = lower + upper
        if rise < _MAX_LINEARIZED_RISE:
            for vertex in (a, b, c):
                masses[vertex] += area / 24 * (values[a] + values[b] + values[c] + values[vertex])
        else:
            # Each name lists the nodes of a divided difference.
            aab = _integrate_weighted_segment(lower, values[a], values[b])
            abb = _integrate_weighted_segment(-lower, values[b], values[a])
            bbc = _integrate_weighted_segment(upper, values[b], values[c])
            bcc = _integrate_weighted_segment(-upper, values[c], values[b])
            abc = (bbc + bcc - aab - abb) / rise
            masses[a] += area * (abc - aab) / rise
            masses[b] += area * (bbc - abb) / rise
            masses[c] += area * (bcc - abc) / rise
    total = 0.0
    for mass in masses:
        total += mass
    return total
