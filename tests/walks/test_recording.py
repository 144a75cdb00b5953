import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.walks.tuning.step_size import choose_default_radius
from explorer.walks.watching.long_run import long_run
from explorer.walks.watching.recording import estimate_stationary_acceptance, move_start_into_support, record


@pytest.fixture(scope="module")
def square():
    target = Target(ex.SConcave(-0.5), ex.Box([-2, -2], [2, 2]))
    return target, long_run(target)


def get_positions(recording):
    return recording.offsets + recording.origin


def test_record_ball_walk_outcomes_match_positions(square):
    (walk,) = record(*square, ["ball"], radius=0.7, seed=3)
    points = get_positions(walk)[:, 0]
    accepted, rejected, outside = np.diff(walk.tallies, axis=0).T == 1
    assert np.linalg.norm(walk.proposals - points[:-1], axis=1).max() == pytest.approx(0.7, abs=1e-3)
    assert points[1:] == pytest.approx(np.where(accepted[:, None], walk.proposals, points[:-1]), abs=1e-6)
    assert np.array_equal(outside, np.abs(walk.proposals).max(axis=1) > 2)
    has_lower_density = np.linalg.norm(walk.proposals, axis=1) > np.linalg.norm(points[:-1], axis=1)
    assert rejected.any() and has_lower_density[rejected].all()


def test_record_same_seed_repeats(square):
    first, repeated, other = (record(*square, ["ball"], radius=1, seed=seed)[0].offsets for seed in (1, 1, 2))
    assert np.array_equal(first, repeated) and not np.array_equal(first, other)


def test_record_cloud_from_patch_converges_to_target(square):
    (cloud,) = record(*square, ["ball"], radius=0.5, cloud=True, start=np.array([1.9, -1.9]))
    first, last = get_positions(cloud)[[0, -1]]
    assert np.abs(first - [1.9, -1.9]).max() < 0.3 and len(last) == 2000
    assert last.mean(axis=0) == pytest.approx(0, abs=0.08)
    assert last.std(axis=0) == pytest.approx(square[1].draws.std(axis=0), rel=0.05)


@pytest.mark.parametrize("cloud", [False, True])
def test_record_two_walks_share_start_and_work(square, cloud):
    ball, dikin = record(*square, ["ball", "dikin"], radius=1, cloud=cloud)
    assert np.array_equal(ball.offsets[0], dikin.offsets[0])
    assert ball.cumulative_work[-1] == pytest.approx(dikin.cumulative_work[-1], rel=0.1)
    assert ball.tallies[-1].sum() > 1.5 * dikin.tallies[-1].sum()


def test_record_dikin_walk_proposals_lie_in_ellipsoids(square):
    (walk,) = record(*square, ["dikin"], radius=1)
    moves = walk.proposals - get_positions(walk)[:-1, 0]
    lengths = np.linalg.norm(np.linalg.solve(walk.ellipsoids, moves[..., None]), axis=1)
    assert lengths.max() == pytest.approx(1, abs=0.01)


def test_move_start_into_support_zero_density_moves_to_boundary():
    target = Target(ex.SConcave(1), ex.Box([-2, -0.5], [2, 0.5]))
    assert move_start_into_support(target, np.array([0.3, 0.2])) == pytest.approx([0.3, 0.2])
    assert move_start_into_support(target, np.array([1.5, 0.0])) == pytest.approx([0.999, 0], abs=1e-6)
    assert move_start_into_support(target, np.array([0.0, -1e9])) == pytest.approx([0, -0.4995], abs=1e-6)


def test_record_default_start_in_high_dimension_accepts_steps():
    target = Target(ex.Uniform(), ex.Simplex(60))
    (walk,) = record(target, long_run(target), ["ball"], radius=choose_default_radius(target))
    assert walk.tallies[1000, 0] > 50


def test_stationary_acceptance_on_interval_matches_closed_form():
    target = Target(ex.Uniform(), ex.Box([0], [1]))
    rate, error = estimate_stationary_acceptance(target, long_run(target), "ball", 0.4)
    assert abs(rate - 0.8) < 3 * error < 0.015
