import math

import numpy as np
import pytest

import explorer as ex
from explorer.geometry.builders import random_polytope, random_rotation

BODIES = [
    ex.Box([-1, 0, 2], [1, 3, 2.5]),
    ex.Ball([1, -1, 0], 2),
    ex.Simplex(3),
    ex.CrossPolytope(3),
    ex.Ellipsoid([0, 1, 0], [1, 2, 0.5]),
    ex.Cone(3),
    ex.Cone(3, end=0.3),
    ex.Cone(1),
    ex.Simplex(2).transformed(random_rotation(2) * [1, 3], [4, 5]),
    ex.Polytope([[-1, 0], [0, -1], [3, 4]], [0, 0, 12]),
    ex.Polytope([[1, 1], [-1, -1], [1, -2], [-1, 2]], [1, 0, 2, 1]),
]


def sample_bounding_box(body, draw_count=200_000):
    lower, upper = body.bounds
    return np.random.default_rng(0).uniform(lower, upper, (draw_count, body.dimension))


@pytest.mark.parametrize("body", BODIES, ids=repr)
def test_sample_uniform_closed_form_body_matches_rejection_sampling(body):
    points = sample_bounding_box(body)
    inside = points[body.contains(points)]
    volume = np.prod(body.bounds[1] - body.bounds[0]) * len(inside) / len(points)
    assert volume == pytest.approx(math.exp(body.log_volume), rel=0.02)
    draws = body.sample_uniform(50_000, np.random.default_rng(1))
    assert body.contains(draws).all()
    assert np.abs((draws.mean(axis=0) - inside.mean(axis=0)) / inside.std(axis=0)).max() < 0.03
    np.testing.assert_allclose(draws.std(axis=0), inside.std(axis=0), rtol=0.02)


@pytest.mark.parametrize("body", [*BODIES, random_polytope(3, 12), random_polytope(5, 15)], ids=repr)
def test_compute_chords_any_body_ends_on_boundary_within_support(body):
    rng = np.random.default_rng(2)
    center, radius = body.inner_ball
    directions = rng.standard_normal((40, body.dimension))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    assert np.abs(body.compute_chords(center, directions)).min() >= radius * (1 - 1e-7)
    points = center + 0.9 * radius * directions[::-1]
    for time in body.compute_chords(points, directions):
        assert body.contains(points + (1 - 1e-9) * time[:, None] * directions).all()
        assert not body.contains(points + (1 + 1e-9) * time[:, None] * directions).any()
    support_points, endpoints = body.find_support_points(directions), points + time[:, None] * directions
    assert body.contains(support_points + 1e-6 * (center - support_points)).all()
    assert ((support_points * directions).sum(axis=1) >= (endpoints @ directions.T).max(axis=0) - 1e-7).all()
    assert np.linalg.norm(support_points[:, None] - support_points, axis=2).max() <= body.diameter * (
        1 + 1e-9
    )


@pytest.mark.parametrize("body", BODIES, ids=repr)
def test_body_same_arguments_is_equal(body):
    rebuilt = type(body)(**body._arguments)
    assert rebuilt == body and hash(rebuilt) == hash(body) and repr(rebuilt) == repr(body)
    assert body != body.scaled(2)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: ex.Box([0, 1], [1, 1]), "coordinate 2"),
        (lambda: ex.Box([0, 0], [1, 1, 1]), "2 coordinates and upper has 3"),
        (lambda: ex.Box([0, math.nan], [1, 1]), "missing"),
        (lambda: ex.Ball([0, 0], -1), "above 0"),
        (lambda: ex.Ball(["a"], 1), "numbers only"),
        (lambda: ex.Simplex(0), "1 or more"),
        (lambda: ex.Simplex(10**9), "at most 200"),
        (lambda: ex.Ellipsoid([0, 0], [[1, 1], [2, 2]]), "singular"),
        (lambda: ex.Cone(3, end=2), "at most 1"),
    ],
)
def test_body_invalid_arguments_raises_with_cause(build, cause):
    with pytest.raises(ex.InputError, match=cause):
        build()
