"""Hulls of degenerate and nearly degenerate points."""

from contextvars import copy_context

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist

import explorer as ex
from explorer._util.progress import cancellation_check
from explorer.geometry.builders import from_points, random_rotation
from explorer.geometry.double_description import enumerate_facets, sort_for_insertion
from explorer.plotting.outlines import compute_wireframe
from tests.geometry import vertex_sets


def shuffle_and_rotate(points):
    return np.random.default_rng(0).permutation(points) @ random_rotation(points.shape[1], seed=1)


@pytest.mark.parametrize(
    ("points", "facet_count"),
    [
        (vertex_sets.make_cube(8), 16),
        (vertex_sets.make_cube(10), 20),
        (vertex_sets.make_cross_polytope(10), 1024),
        (vertex_sets.make_simplex_product(12, 12), 26),
        (vertex_sets.make_simplex_product(3, 3, 3, 3), 16),
        (vertex_sets.make_birkhoff_polytope(5), 25),
        (vertex_sets.make_hypersimplex(10, 4), 20),
        (vertex_sets.make_cut_polytope(6), 368),
        (np.vstack([np.eye(25), np.random.default_rng(0).dirichlet(np.full(25, 0.1), 500)]), 25),
    ],
)
def test_from_points_degenerate_polytope_has_known_facet_count(points, facet_count):
    points = shuffle_and_rotate(points)
    body = from_points(points)
    slack = body.b - points @ body.A.T
    assert len(body.b) == facet_count and slack.min() > -1e-12
    assert ((slack < 1e-10).sum(axis=0) >= body.affine_hull.dimension).all()


@pytest.mark.parametrize("decimals", [6, 8, 11])
def test_from_points_rounded_cube_merges_coplanar_facets(decimals):
    body = from_points(shuffle_and_rotate(vertex_sets.make_cube(8)).round(decimals))
    rotation = random_rotation(8, seed=1)
    assert len(body.b) == 16
    assert np.diag(body.find_support_points(rotation) @ rotation.T) == pytest.approx(
        1, abs=10 * 10.0**-decimals
    )


def test_from_points_slightly_displaced_vertex_is_not_merged():
    points = vertex_sets.make_cube(7)
    points[-1, 0] += 1e-5
    assert len(from_points(points).b) == 13 + 6


@pytest.mark.parametrize("seed", range(12))
def test_enumerate_facets_lattice_points_matches_qhull(seed):
    points = np.random.default_rng(seed).integers(0, 2 + seed % 3, (22, 4 + seed % 4)).astype(float)
    points -= points.mean(axis=0)
    points /= np.linalg.norm(points, axis=1).max()

    def list_incidences(facets):
        return [(np.abs(points @ facet[:-1] + facet[-1]) < 1e-9).tobytes() for facet in facets]

    facets, _ = enumerate_facets(sort_for_insertion(points), 1e-10)
    assert sorted(list_incidences(facets)) == sorted(set(list_incidences(ConvexHull(points).equations)))


@pytest.mark.parametrize("decimals", [6, 8, 10, 12])
@pytest.mark.parametrize(
    "make_points", [vertex_sets.make_120_cell, vertex_sets.make_600_cell, vertex_sets.make_24_cell]
)
def test_diameter_rounded_regular_polytope_is_longest_distance(make_points, decimals):
    points = make_points().round(decimals)
    body = from_points(points)
    assert body.diameter == pytest.approx(pdist(points).max(), rel=1e-8)
    assert body.bounds[1] == pytest.approx(points.max(axis=0), rel=1e-8)


def test_diameter_million_vertices_is_upper_bound():
    angles = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    polygon = np.column_stack([np.cos(angles), np.sin(angles)])
    assert 8**0.5 <= ex.Polytope(block_diag(polygon, polygon), np.ones(2000)).diameter <= 4 + 1e-9


def test_wireframe_rounded_cube_has_eight_vertices():
    points = shuffle_and_rotate(vertex_sets.make_cube(3)).round(12)
    vertices, edges = compute_wireframe(from_points(points))
    assert np.linalg.norm(points[:, None] - vertices, axis=2).min(axis=1).max() < 1e-8
    assert (np.linalg.norm(edges[:, 0] - edges[:, 1], axis=1) > 0.99).sum() == 12


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (vertex_sets.make_cross_polytope(13), "too many facets: 8,192"),
        (vertex_sets.make_cross_polytope(24), "too many facets to enumerate"),
        (np.random.default_rng(0).integers(0, 2, (60, 24)), "too many facets to enumerate"),
    ],
)
def test_from_points_too_many_facets_raises_with_count(points, cause):
    with pytest.raises(ex.InputError, match=cause):
        from_points(points)


def test_from_points_cancelled_raises_from_cancellation_check():
    remaining = iter(range(500))

    def check_cancellation():
        if next(remaining, None) is None:
            raise InterruptedError

    context = copy_context()
    context.run(cancellation_check.set, check_cancellation)
    with pytest.raises(InterruptedError):
        context.run(from_points, vertex_sets.make_birkhoff_polytope(6))


def test_from_points_work_limit_reached_raises_with_cause(monkeypatch):
    monkeypatch.setattr("explorer.geometry.double_description._MAX_WORK", 1e7)
    with pytest.raises(ex.InputError, match=r"work limit was reached after \d+ of its 720 points in 25 dim"):
        from_points(vertex_sets.make_birkhoff_polytope(6))
