import inspect

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.geometry.builders import from_inequalities, random_polytope, random_rotation
from explorer.walks.diagnostics import MixingWarning
from explorer.walks.findings import ConvergenceCode
from explorer.walks.starts import build_boundary_patch, draw_boundary_starts

pytestmark = pytest.mark.filterwarnings("error::explorer.walks.diagnostics.MixingWarning")

SQUARE = ex.Box([0, 0], [1, 1])
PLANE = ex.Box([-np.inf] * 2, [np.inf] * 2)


@pytest.mark.parametrize(("n", "second_moment"), [(2, 2.35606), (10, 1.72744), (50, 1.299)])
@pytest.mark.parametrize("walk", ["auto", "markov", "ball"])
def test_sample_cauchy_on_cube_matches_second_moment(n, second_moment, walk):
    squares = (
        ex.sample(ex.Cauchy(), ex.Box([-5] * n, [5] * n), walk=walk, draws=500, seed=0).draws ** 2
    ).mean(axis=2)
    batches = squares.reshape(40, -1).mean(axis=1)
    error = batches.std(ddof=1) / np.sqrt(40)
    assert error < 0.05 * second_moment
    assert squares.mean() == pytest.approx(second_moment, abs=3.5 * error)


def test_sample_cauchy_on_interval_matches_probability():
    draws = ex.sample(ex.Cauchy(), ex.Box([-1], [1]), walk="ball", radius=0.7, draws=10_000, seed=0).draws
    assert np.mean((draws > 0) & (draws < 0.5)) == pytest.approx(0.2952, abs=0.01)


def test_sample_ill_conditioned_box_is_well_mixed():
    rotation, sides = random_rotation(100), np.geomspace(1, 1000, 100)
    run = ex.sample(
        ex.Uniform(), ex.Polytope(np.vstack([rotation, -rotation]), np.tile(sides, 2)), walk="markov", seed=0
    )
    assert run.diagnostics.well_mixed
    np.testing.assert_allclose((run.draws @ rotation.T).std(axis=(0, 1)), sides / np.sqrt(3), rtol=0.05)


@pytest.mark.parametrize(
    ("density", "body", "mean", "deviation"),
    [
        (ex.Formula("exp(-1e4 (x - y)^2 - (x + y)^2/100)"), PLANE, 0, 3.5355),
        (ex.Formula("exp(-(x - 1000)^2 - y^2)"), PLANE, 1000, 0.7071),
        (ex.Formula("exp(-(x - 8)^2) + exp(-(x + 8)^2)"), ex.Box([-20], [20]), 0, 8.031),
        (ex.Gaussian(), ex.Box([30] * 5, [np.inf] * 5), 30.0333, 0.0332),
        (ex.Gaussian([3, 4], 1e-8), ex.Box([-1e5] * 2, [1e5] * 2), 3, 1e-4),
    ],
)
def test_sample_shifted_or_scaled_target_matches_moments(density, body, mean, deviation):
    first = ex.sample(density, body, walk="markov", seed=0).draws[..., 0]
    assert first.mean() == pytest.approx(mean, abs=0.08 * deviation)
    assert first.std() == pytest.approx(deviation, rel=0.08)


@pytest.mark.parametrize("body", [ex.Simplex(4), random_polytope(8, 30)], ids=["exact", "chain"])
def test_sample_same_seed_is_independent_of_thread_count(body):
    single_threaded, multithreaded, other_seed = (
        ex.sample(ex.Uniform(), body, draws=40_000, thin=8, threads=threads, seed=seed).draws
        for threads, seed in [(1, 5), (3, 5), (3, 6)]
    )
    np.testing.assert_array_equal(single_threaded, multithreaded)
    assert not np.isin(single_threaded[..., 0], other_seed[..., 0]).any()


def test_sample_radius_without_warmup_runs_plain_ball_walk():
    run = ex.sample(ex.Uniform(), SQUARE, radius=0.1, start=[0.2, 0.9], thin=1, warmup=0, draws=300, seed=0)
    steps = np.linalg.norm(np.diff(run.draws, axis=1, prepend=np.tile([0.2, 0.9], (4, 1, 1))), axis=2)
    assert run.walk == "ball" and 0.099 < steps.max() <= 0.1
    assert run.acceptance == pytest.approx(np.mean(steps > 0))
    assert "Not well mixed" in run.diagnostics.problem


@pytest.mark.parametrize("walk", ["auto", "ball", "coordinate", "dikin"])
def test_sample_start_at_vertex_moves_to_interior(walk):
    draws = ex.sample(ex.Uniform(), SQUARE, start=[0, 0], walk=walk, seed=0).draws
    assert draws.min() > 0 and draws.mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("thin", [None, 1])
def test_sample_frozen_chains_warns_and_has_no_ess(thin):
    with pytest.warns(MixingWarning, match="Frozen") as caught:
        run = ex.sample(ex.Uniform(), SQUARE, radius=1e6, thin=thin, seed=0)
    assert caught[0].filename == __file__ and str(caught[0].message) == run.diagnostics.problem
    assert run.diagnostics.frozen and np.isnan(run.diagnostics.bulk_ess).all()


def test_sample_chains_in_separate_modes_warns():
    bimodal = ex.Formula("exp(-(x - 9)^2) + exp(-(x + 9)^2)")
    with pytest.warns(MixingWarning, match="disagree"):
        ex.sample(
            bimodal, ex.Box([-20], [20]), radius=1, start=[[-9], [9]], chains=2, draws=400, warmup=0, seed=0
        )


def test_sample_short_chains_have_no_diagnostics():
    diagnostics = ex.sample(ex.Uniform(), SQUARE, walk="ball", draws=10, seed=0).diagnostics
    assert "too short" in diagnostics.problem and np.isnan(diagnostics.rhat).all()
    assert [finding.code for finding in diagnostics.findings] == [ConvergenceCode.TOO_SHORT]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": [2, 2]}, "outside"),
        ({"start": [0.5] * 3}, "3 coordinates, and the body has 2"),
        ({"start": [[0.5, 0.5]] * 3}, "3 starts for 4 chains"),
        ({"walk": "moon"}, "no walk called"),
        ({"walk": "coordinate", "radius": 1}, "has no radius"),
        ({"radius": 0}, "above 0"),
        ({"draws": 1.5}, "an integer"),
        ({"draws": 10**12}, "at most"),
        ({"thin": 10**12}, "Steps in a run"),
        ({"seed": -1}, "seed"),
    ],
)
def test_sample_invalid_option_raises(options, message):
    with pytest.raises(ex.InputError, match=message):
        ex.sample(ex.Uniform(), SQUARE, **options)


@pytest.mark.parametrize("density", [ex.Cauchy(), ex.SConcave(1)], ids=repr)
@pytest.mark.parametrize("body", [ex.Box([-3] * 30, [3] * 30), random_polytope(4, 12), PLANE], ids=type)
def test_draw_boundary_starts_gives_off_center_points_in_support(density, body):
    target = Target(density, body)
    starts = draw_boundary_starts(target, 200)
    assert np.isfinite(target.log_density(starts)).all() and len(np.unique(starts, axis=0)) == 200
    assert build_boundary_patch(target).contains(starts).all() and not build_boundary_patch(target).contains(
        target.center
    )


@pytest.mark.parametrize("walk", ["coordinate", "billiard"])
def test_scheduler_time_slices_do_not_change_draws(walk, monkeypatch):
    def draw_chains(threads):
        return ex.sample(
            ex.Cauchy(), ex.Simplex(3), walk=walk, chains=3, thin=90, threads=threads, seed=0
        ).draws

    sliced_draws = draw_chains(2)
    monkeypatch.setattr("explorer.walks.scheduler._MAX_SLICES_PER_GROUP", 1)
    assert np.array_equal(sliced_draws, draw_chains(1))


@pytest.mark.parametrize("walk", ["auto", "coordinate"])
def test_sample_without_a_seed_differs_between_calls(walk):
    first, second = (ex.sample(ex.Uniform(), SQUARE, walk=walk, draws=5, seed=None).draws for _ in range(2))
    assert not np.isin(first, second).any()
    assert inspect.signature(ex.sample).parameters["seed"].default is None


def test_sample_with_a_generator_advances_it_and_repeats():
    def draw_twice(rng):
        return [ex.sample(ex.Uniform(), SQUARE, draws=5, seed=rng).draws for _ in range(2)]

    first, second = draw_twice(np.random.default_rng(1))
    assert not np.isin(first, second).any()
    np.testing.assert_array_equal([first, second], draw_twice(np.random.default_rng(1)))


@pytest.mark.parametrize("walk", ["auto", "markov"])
def test_sample_variable_fixed_by_other_constraints_meets_its_bounds_exactly(walk):
    body, _ = from_inequalities("a + b + c + d = 1; a, b, c, d >= 0; a + b <= 0.3; c + d <= 0.7; d <= 0")
    draws = ex.sample(ex.Uniform(), body, walk=walk, seed=0).draws
    assert draws.min() == 0 and not draws[..., 3].any()
