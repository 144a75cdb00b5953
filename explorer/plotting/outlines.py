"""Outlines of bodies. They use only support points and chords, so they work for every kind of body."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.geometry.body import Body
from explorer.geometry.hull import run_qhull

_OUTLINE_TOLERANCE = 3e-4  # relative to the body's width: a fraction of a pixel
_HULL_TOLERANCE = 1e-6  # in rounded coordinates; above the error of a linear program's solution
_MAX_HULL_VERTICES = 600  # empirical: a hull with this many looks smooth, and its body is treated as curved
# An edge is drawn where the cosine between adjacent normals is below these: 37° for a curved body, whose
# hull has many shallow edges, and any angle above rounding error for a polytope.
_CREASE_COSINE, _COPLANAR_COSINE = 0.8, 1 - 1e-8
_RAY_COUNT = 1440  # one ray every quarter of a degree
_MAX_RAY_LENGTH = 2.0  # in window widths, so that a truncated ray ends off screen


class Wireframe(NamedTuple):
    """The `vertices` of a body's convex hull, and the endpoints of the `edges` to draw."""

    vertices: Array
    edges: Array


def compute_projection_outline(
    body: Body, plane: Array, progress: ProgressCallback = ignore_progress
) -> Array:
    """Return points of a bounded `body`, of shape (m, n), whose images under `plane` outline its projection.

    `plane` has shape (2, n), and the images are in counterclockwise order. Each edge is split at the support
    point in its normal direction until that point lies on the edge, so a polygon's vertices are exact.
    """
    vertices = body.find_support_points(np.vstack([plane, -plane]))
    plane = plane / np.ptp(vertices @ plane.T, axis=0).clip(min=1e-300)[:, None]
    is_pending = np.ones(4, dtype=bool)
    while is_pending.any():
        progress(1 - is_pending.mean(), "Outlining the body")
        edge_indices = np.flatnonzero(is_pending)
        edge_vectors = (np.roll(vertices, -1, axis=0) - vertices)[edge_indices] @ plane.T
        lengths = np.hypot(*edge_vectors.T)
        is_long = lengths > _OUTLINE_TOLERANCE
        edge_indices, edge_vectors, lengths = edge_indices[is_long], edge_vectors[is_long], lengths[is_long]
        normals = (edge_vectors[:, ::-1] * [1, -1] / lengths[:, None]) @ plane
        support_points = body.find_support_points(normals) if len(edge_indices) else normals
        distances = np.einsum("ij,ij->i", support_points - vertices[edge_indices], normals)
        is_split = distances > _OUTLINE_TOLERANCE
        split_indices = edge_indices[is_split]
        is_pending[:] = False
        is_pending[split_indices] = True
        vertices = np.insert(vertices, split_indices + 1, support_points[is_split], axis=0)
        is_pending = np.insert(is_pending, split_indices + 1, True)
    return vertices


def compute_unbounded_outline(body: Body, interior_point: Array, window_widths: Array) -> Array:
    """Return the outline of an unbounded 2-D `body`, up to two `window_widths` from `interior_point`."""
    angles = np.linspace(0, 2 * np.pi, _RAY_COUNT, endpoint=False)
    rays = np.column_stack([np.cos(angles), np.sin(angles)]) * window_widths
    lengths = np.minimum(body.compute_chords(interior_point, rays)[1], _MAX_RAY_LENGTH)
    return interior_point + lengths[:, None] * rays


def compute_wireframe(body: Body, progress: ProgressCallback = ignore_progress) -> Wireframe:
    """Return the vertices, of shape (m, 3), and the edges, of shape (e, 2, 3), of a bounded 3-D `body`.

    For a curved body, the edges are its creases and three silhouettes.
    """
    if body.is_lower_dimensional:
        plane = np.vstack([body.affine_hull.basis.T, np.zeros((2, 3))])[:2]
        return Wireframe(compute_projection_outline(body, plane, progress), np.empty((0, 2, 3)))
    frame = body.rounding_frame
    inverse_basis = np.asarray(np.linalg.inv(frame.basis), dtype=float)
    initial_directions = np.array([signs for signs in product((-1.0, 0.0, 1.0), repeat=3) if any(signs)])
    hull = run_qhull(frame.to_working(body.find_support_points(initial_directions @ inverse_basis)))
    while len(hull.vertices) < _MAX_HULL_VERTICES:
        progress(len(hull.vertices) / _MAX_HULL_VERTICES, "Outlining the body")
        facets = np.unique(hull.equations.round(10), axis=0)
        support_points = frame.to_working(body.find_support_points(facets[:, :3] @ inverse_basis))
        is_outside = np.einsum("ij,ij->i", support_points, facets[:, :3]) + facets[:, 3] > _HULL_TOLERANCE
        if not is_outside.any():
            break
        hull = run_qhull(np.vstack([hull.points[hull.vertices], support_points[is_outside]]))
    is_curved = len(hull.vertices) >= _MAX_HULL_VERTICES
    normals = hull.equations[:, :3]
    cosines = np.einsum("fi,fki->fk", normals, normals[hull.neighbors])
    is_edge = cosines < (_CREASE_COSINE if is_curved else _COPLANAR_COSINE)
    # Neighbour k of a triangle is opposite its vertex k. The index comparison lists each edge once.
    triangles, opposite = np.nonzero(is_edge & (hull.neighbors > np.arange(len(normals))[:, None]))
    endpoint_indices = hull.simplices[triangles[:, None], (opposite[:, None] + [1, 2]) % 3]
    edges = [frame.to_user(hull.points[endpoint_indices])]
    for axis_pair in combinations(range(3), 2) if is_curved else ():
        silhouette = compute_projection_outline(body, inverse_basis[list(axis_pair)])
        edges.append(np.stack([silhouette, np.roll(silhouette, 1, axis=0)], axis=1))
    return Wireframe(frame.to_user(hull.points[hull.vertices]), np.concatenate(edges))
