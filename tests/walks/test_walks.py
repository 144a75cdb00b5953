"""Each registered walk leaves each kind of target invariant, and that check detects incorrect walks."""

import numpy as np
import pytest
from scipy import stats

import explorer as ex
from explorer.densities.families import PolynomialDensity
from explorer.densities.target import Target
from explorer.geometry.builders import random_polytope
from explorer.walks.steps.coordinate import CoordinateHitAndRun
from explorer.walks.steps.dikin import compute_proposal_ellipsoids
from explorer.walks.steps.registry import WALK_DEFINITIONS
from explorer.walks.steps.state import ACCEPTED, OUTSIDE, REJECTED
from explorer.walks.tuning.step_size import build_default_walk
from explorer.walks.walkers import WalkerEnsemble

BODIES = {
    "box": ex.Box([-1, -2, 0], [2, 1, 1]),
    "ball": ex.Ball([0.5, 0, 0], 2),
    "simplex": ex.Simplex(3).scaled(3),
    "cross-polytope": ex.CrossPolytope(3).scaled(2.5),
    "ellipsoid": ex.Ellipsoid([0, 0.5, 0], [[2, 1, 0], [0, 1, 0], [0, 1, 0.7]]),
    "cone": ex.Cone(3, end=0.8).scaled(2),
    "polytope": random_polytope(3, 14),
}
DENSITIES = {
    "uniform": ex.Uniform(),
    "concave": ex.SConcave(0.5),
    "exponential": ex.SConcave(0),
    "heavy": ex.SConcave(-0.8),
    "gaussian": ex.Gaussian([0.5, 0, 0], [[1, 0.5, 0], [0.5, 1, 0], [0, 0, 0.5]]),
    "cauchy": ex.Cauchy(A=[1, 0.5, 1.5], m=[0.3, 0.3, 0.3]),
    "formula": ex.Formula("exp(-abs(x1) - x2^2) (2 + sin(3 x3))/3"),
    "polynomial": PolynomialDensity([0, 0, 0, 0, 1, 0.5, 0, 1, 0, 1], 3, 2, s=-0.2),
}
WALKER_COUNT = 3000


def draw_by_rejection(target, count, seed):
    """Return exact draws by a method independent of the walks. The density must be at most 1."""
    rng, accepted = np.random.default_rng(seed), []
    while sum(map(len, accepted)) < count:
        points = rng.uniform(*target.body.bounds, (100_000, target.dimension))
        accepted.append(points[np.log(rng.random(len(points))) < target.log_density(points)])
    return np.vstack(accepted)[:count]


def compute_max_z_score(target, draws, exact_draws):
    def compute_features(points):
        boundary_distance = np.abs(target.body.compute_chords(points, [1.0, 0.3, -0.2])).min(axis=0)
        return np.column_stack(
            [points, points**2, points[:, 0] * points[:, 1], target.log_density(points), boundary_distance]
        )

    actual, expected = compute_features(draws), compute_features(exact_draws)
    error = np.sqrt(actual.var(axis=0) / len(actual) + expected.var(axis=0) / len(expected))
    return np.abs((actual.mean(axis=0) - expected.mean(axis=0)) / error.clip(min=1e-12)).max()


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize("body", BODIES)
def test_registered_walks_preserve_target(body, density):
    target = Target(DENSITIES[density], BODIES[body])
    starts, exact_draws = np.split(draw_by_rejection(target, 3 * WALKER_COUNT, 0), [WALKER_COUNT])
    for walk in [
        *(build_default_walk(name, target) for name in WALK_DEFINITIONS),
        CoordinateHitAndRun(dilation_scale=0.5),
    ]:
        walkers = WalkerEnsemble(target, starts, walk, seed=1)
        assert walkers.run_steps(30) > 0.05, walk
        assert compute_max_z_score(target, walkers.points, exact_draws) < 4.5, walk


@pytest.mark.parametrize(
    ("name", "density"),
    [("ball", "cauchy"), ("dikin", "uniform"), ("dikin", "gaussian"), ("billiard", "gaussian")],
)
def test_invariance_check_without_metropolis_filter_fails(name, density):
    target = Target(DENSITIES[density], BODIES["box"])
    starts, exact_draws = np.split(draw_by_rejection(target, 3 * WALKER_COUNT, 0), [WALKER_COUNT])
    walk = build_default_walk(name, target)
    walkers = WalkerEnsemble(
        target,
        starts,
        walk._replace(leapfrog_step_count=1, duration=1.5) if name == "billiard" else walk,
        seed=1,
    )
    for _ in range(30):
        step = walkers.record_trace(1)
        is_rejected = step.outcomes[:, 0] == REJECTED
        walkers.working_points[is_rejected] = step.proposals[is_rejected, 0]
    assert compute_max_z_score(target, walkers.points, exact_draws) > 4.5


@pytest.mark.parametrize("name", ["hit-and-run", "coordinate"])
def test_invariance_check_chord_walk_ignoring_density_fails(name):
    target = Target(DENSITIES["cauchy"], BODIES["box"])
    starts, exact_draws = np.split(draw_by_rejection(target, 3 * WALKER_COUNT, 0), [WALKER_COUNT])
    walkers = WalkerEnsemble(
        target, starts, build_default_walk(name, target)._replace(inverse_temperature=0.0), seed=1
    )
    walkers.run_steps(30)
    assert compute_max_z_score(target, walkers.points, exact_draws) > 4.5


@pytest.mark.parametrize("n", [1, 2, 7])
def test_ball_walk_proposals_are_uniform_in_ball(n):
    target = Target(ex.Uniform(), ex.Box([-1e4] * n, [1e4] * n))
    path = WalkerEnsemble(target, np.zeros(n), build_default_walk("ball", target, radius=0.5)).draw_points(
        200_000
    )[0]
    displacements = np.diff(path, axis=0) / 0.5
    assert stats.kstest(np.linalg.norm(displacements, axis=1) ** n, "uniform").pvalue > 1e-3
    assert stats.kstest((displacements[:, 0] + 1) / 2, stats.beta((n + 1) / 2, (n + 1) / 2).cdf).pvalue > 1e-3


def test_record_trace_outcomes_match_proposals():
    target = Target(ex.Cauchy(), BODIES["box"])
    walk = build_default_walk("dikin", target, radius=2.0)
    trace = WalkerEnsemble(target, target.center, walk).record_trace(500)
    previous_points, proposals, outcomes = (
        np.vstack([target.center, trace.points[0, :-1]]),
        trace.proposals[0],
        trace.outcomes[0],
    )
    assert set(outcomes) == {ACCEPTED, REJECTED, OUTSIDE}
    assert ((outcomes == OUTSIDE) == ~target.body.contains(proposals)).all()
    np.testing.assert_array_equal(
        trace.points[0], np.where((outcomes == ACCEPTED)[:, None], proposals, previous_points)
    )
    ellipsoids = compute_proposal_ellipsoids(walk, target.get_kernel_data(), previous_points)
    assert (
        0.99
        < np.linalg.norm(np.linalg.solve(ellipsoids, (proposals - previous_points)[..., None]), axis=1).max()
        <= 1
    )
