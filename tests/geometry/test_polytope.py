import itertools
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.geometry.builders import (
    from_inequalities,
    from_points,
    from_table,
    random_polytope,
    random_rotation,
)


def parse_body(text):
    return from_inequalities(text)[0]


def sample_body(body, walk, density=None):
    draws = ex.sample(density or ex.Uniform(), body, walk=walk, draws=2500, seed=0).draws.reshape(
        -1, body.dimension
    )
    assert body.contains(draws).all()
    return draws


@pytest.mark.parametrize("walk", ["auto", "markov", "ball", "hit-and-run", "dikin", "billiard"])
@pytest.mark.parametrize(
    ("text", "mean", "deviation"),
    [
        ("0 <= x <= 3; x = y", [1.5, 1.5], [0.866, 0.866]),
        ("x + y + z = 1; x, y, z >= 0", [1 / 3] * 3, [0.2357] * 3),
        ("0 <= x <= 1; 0 <= y <= 1; 0 <= z <= 1; z <= 0; z >= 0", [0.5, 0.5, 0], [0.2887, 0.2887, 0]),
        ("x >= 0.1; y >= 0.2; x + y <= 0.3; 0 <= z <= 1", [0.1, 0.2, 0.5], [0, 0, 0.2887]),
        ("-1 <= x + y <= 1; -1e-6 <= x - y <= 1e-6", [0, 0], [0.2887, 0.2887]),
        ("x >= 1e6; 1e16 x <= 2e22; 0 <= y <= 1e-3", [1.5e6, 5e-4], [2.887e5, 2.887e-4]),
        ("x, y >= 0; x/1e7 + 1e7 y <= 1; x <= 1e20", [1e7 / 3, 1e-7 / 3], [2.357e6, 2.357e-8]),
    ],
)
def test_sample_degenerate_polytope_matches_moments_in_user_coordinates(text, mean, deviation, walk):
    draws = sample_body(parse_body(text), walk)
    assert (np.abs(draws.mean(axis=0) - mean) <= 0.06 * np.array(deviation) + 1e-13).all()
    np.testing.assert_allclose(draws.std(axis=0), deviation, rtol=0.04, atol=1e-13)


@pytest.mark.parametrize("seed", range(12))
def test_affine_hull_rotated_and_scaled_implied_equalities_has_expected_dimension(seed):
    rng = np.random.default_rng(seed)
    free_count, equality_count = rng.integers(1, 6), rng.integers(0, 4)
    base = random_polytope(free_count, 3 * free_count + 1, seed)
    # No two of these rows are opposite, yet together they leave only the origin.
    implied_equalities = np.vstack(
        [np.eye(equality_count), -np.ones((min(equality_count, 1), equality_count))]
    )
    rows = np.block(
        [
            [base.A, np.zeros((len(base.A), equality_count))],
            [np.zeros((len(implied_equalities), free_count)), implied_equalities],
        ]
    )
    rows = rows @ (
        np.geomspace(1, 10 ** rng.uniform(0, 3), free_count + equality_count)[:, None]
        * random_rotation(free_count + equality_count, seed)
    )
    bounds = np.append(base.b, np.zeros(len(implied_equalities))) + rows @ rng.normal(
        0, 10, free_count + equality_count
    )
    units = 10 ** rng.uniform(-8, 8, len(rows))
    body = ex.Polytope(rows * units[:, None], bounds * units)
    assert body.affine_hull.dimension == free_count and body.is_bounded
    assert (sample_body(body, "auto") @ rows.T <= bounds + 1e-7).all()


def test_rounding_frame_repeated_constraint_stays_well_conditioned():
    angles = np.linspace(-0.05, 0.05, 2000)
    rows = np.vstack([np.eye(2), -np.eye(2), np.column_stack([np.cos(angles), np.sin(angles)])])
    rounding = ex.Polytope(rows, np.append(np.ones(4), np.full(2000, 1.1))).rounding_frame
    assert np.abs(rounding.origin).max() < 0.35
    assert np.linalg.cond(rounding.basis) < 1.5


@pytest.mark.parametrize(
    ("text", "direction_count"),
    [
        ("x, y >= 0", 2),
        ("x >= 0; 0 <= y <= 1", 1),
        ("-1 <= x - y <= 1", 1),
        ("x + y + z = 1", 2),
        ("x + y <= 1", 2),
    ],
)
def test_recession_directions_unbounded_polytope_span_recession_cone(text, direction_count):
    body = parse_body(text)
    assert (
        np.linalg.matrix_rank(body.recession_directions) == len(body.recession_directions) == direction_count
    )
    assert body.contains(body.rounding_frame.origin + 1e3 * body.recession_directions).all()
    with pytest.raises(ex.InputError, match="unbounded"):
        ex.sample(ex.Uniform(), body, seed=0)


@pytest.mark.parametrize("walk", ["auto", "markov", "coordinate", "hit-and-run"])
def test_sample_cauchy_on_quadrant_has_median_radius_sqrt_three(walk):
    radii = np.linalg.norm(sample_body(parse_body("x, y >= 0"), walk, ex.Cauchy()), axis=1)
    assert np.mean(radii < math.sqrt(3)) == pytest.approx(0.5, abs=0.025)


def test_from_points_known_vertices_matches_closed_form():
    rng = np.random.default_rng(0)
    vertices = np.array(list(itertools.product([0.0, 1.0], repeat=4)))
    cube = from_points(np.vstack([rng.random((50, 4)), vertices]) * [1, 1e6, 1e-4, 2])
    assert len(cube.b) == 8
    np.testing.assert_allclose(cube.bounds[1], [1, 1e6, 1e-4, 2])
    triangle = from_points(np.eye(3))
    assert triangle.affine_hull.dimension == 2 and math.exp(triangle.log_volume) == pytest.approx(
        math.sqrt(3) / 2
    )
    assert from_points(np.vstack([np.eye(40), np.zeros(40)])).log_volume == pytest.approx(-math.lgamma(41))


@pytest.mark.parametrize("residual", [1e-17, -1e-17, 1e-13, -1e-15, 1e-30])
@pytest.mark.parametrize("copy_count", [1, 3])
def test_inner_ball_bound_with_rounding_error_is_unaffected(residual, copy_count):
    rows, bounds = [[-1, 0]] * copy_count + [[0, -1], [3, 4]], [residual] * copy_count + [0, 12]
    triangle = ex.Polytope(rows, bounds)
    np.testing.assert_allclose(np.append(*triangle.inner_ball), 1, rtol=1e-6)
    assert np.linalg.cond(triangle.rounding_frame.basis) < 3


def test_builders_named_variables_keep_expected_order():
    assert from_inequalities("0 <= x3 <= 1; x1 = 2")[1] == ["x1", "x2", "x3"]
    assert from_inequalities("sugar + 2 flour ≤ 3  # a comment\nflour, sugar ≥ 0")[1] == ["sugar", "flour"]
    np.testing.assert_allclose(from_table([[1, 2], [-1, 0]]).bounds, [[0], [2]], atol=1e-15)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: parse_body("x <= 1; x >= 2"), "empty"),
        (lambda: parse_body("x <= 1; x >= 1.00000001; 0 <= y <= 1"), "empty"),
        (lambda: parse_body("x + y = 1; x + y = 2"), "empty"),
        (lambda: parse_body("x = 1; x <= 0; 0 <= y"), "empty"),
        (lambda: parse_body("x = 1; y = 2"), "single point"),
        (lambda: parse_body("x >= 0\nx*y <= 1"), "Line 2: It is not linear"),
        (lambda: parse_body("x + y"), "no comparison operator"),
        (lambda: parse_body("x <= 1,5"), "point for decimals"),
        (lambda: ex.Polytope([[1, 0]], [1, 2]), "1 rows and b has 2"),
        (lambda: ex.Polytope([[0, 0]], [-1]), "inequality 1"),
        (lambda: ex.Polytope(np.ones((5001, 2)), np.ones(5001)), "at most 5,000"),
        (lambda: from_points(np.random.default_rng(0).normal(size=(300, 25))), "too many facets"),
        (lambda: from_points([[1, 2], [1, 2]]), "two different points"),
    ],
)
def test_polytope_invalid_system_raises_with_cause(build, cause):
    with pytest.raises(ex.InputError, match=cause):
        build()


SIDE = st.lists(
    st.sampled_from(["x", "y", "-x", "2y", "z", "0", "1", "-3", "1e-9x", "1e12", "1e150y"]),
    min_size=1,
    max_size=3,
)
LINE = st.builds(
    lambda a, sign, b: " + ".join(a) + sign + " + ".join(b), SIDE, st.sampled_from(["<=", ">=", "="]), SIDE
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(LINE | st.text(max_size=6), max_size=6).map("\n".join))
@example("x <= 1 + 1e150y")
def test_from_inequalities_any_text_returns_body_or_raises_input_error(text):
    try:
        body = parse_body(text)
    except ex.InputError as error:
        assert str(error)
        return
    try:
        center = body.rounding_frame.origin
    except ex.InputError as error:
        # An unbounded body's distances are checked against the range of floats only when it is rounded.
        assert not body.is_bounded and "too near the origin, or too far" in str(error)
    else:
        assert body.contains(center)


@pytest.mark.parametrize(("n", "stretch"), [(2, 1), (3, 1e-4), (4, 30)])
def test_diameter_low_dimension_equals_max_vertex_distance(n, stretch):
    points = np.random.default_rng(n).normal(size=(200, n)) * np.geomspace(1, stretch, n) + 1000
    expected = np.linalg.norm(points[:, None] - points, axis=2).max()
    assert from_points(points).diameter == pytest.approx(expected, rel=1e-9)


def test_find_support_points_degenerate_vertices_matches_closed_form():
    # The cross-polytope: 32 facets meet at each vertex.
    scales = np.geomspace(1e-3, 1e3, 6)
    body = ex.Polytope(np.array(list(itertools.product((-1, 1), repeat=6))) / scales, np.ones(64))
    directions = np.random.default_rng(0).normal(size=(20, 6)) / scales
    support_points = body.find_support_points(directions)
    assert (support_points * directions).sum(axis=1) == pytest.approx(np.abs(directions * scales).max(axis=1))
    assert np.abs(support_points / scales).sum(axis=1) == pytest.approx(1)
    assert body.bounds[1] == pytest.approx(scales)
