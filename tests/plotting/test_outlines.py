import numpy as np
import pytest

import explorer as ex
from explorer.plotting.outlines import (
    compute_projection_outline,
    compute_unbounded_outline,
    compute_wireframe,
)


def compute_polygon_area(points):
    x, y = points.T
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


@pytest.mark.parametrize(
    ("body", "expected", "tolerance"),
    [
        (ex.Box([0, 0, 0, 0], [2, 3, 1, 1]), 6, 1e-12),
        (ex.Simplex(7), 0.5, 1e-12),
        (ex.CrossPolytope(4), 2, 1e-12),
        (ex.Cone(5), 1, 1e-12),
        (ex.Ellipsoid([5, 5], [1000, 0.001]), np.pi, 2e-3),
    ],
)
def test_projection_outline_named_bodies_has_expected_area(body, expected, tolerance):
    outline = compute_projection_outline(body, np.eye(2, body.dimension))[:, :2]
    assert compute_polygon_area(outline) == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize(
    ("body", "vertex_count", "edge_count"),
    [(ex.Box([0, 0, 0], [1, 2, 300]), 8, 12), (ex.Simplex(3), 4, 6), (ex.CrossPolytope(3), 6, 12)],
)
def test_wireframe_polytope_has_edges_and_no_diagonals(body, vertex_count, edge_count):
    assert tuple(map(len, compute_wireframe(body))) == (vertex_count, edge_count)


def test_wireframe_ball_has_three_great_circles():
    _, edges = compute_wireframe(ex.Ball([0, 0, 0], 2))
    assert np.linalg.norm(edges, axis=2) == pytest.approx(2)
    assert np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1).sum() == pytest.approx(3 * 4 * np.pi, rel=1e-3)


def test_unbounded_outline_half_plane_is_truncated_to_half_disc():
    outline = compute_unbounded_outline(
        ex.Box([0, -np.inf], [np.inf, np.inf]), np.array([1e-9, 0.0]), np.ones(2)
    )
    assert compute_polygon_area(outline) == pytest.approx(2 * np.pi, rel=5e-3)
