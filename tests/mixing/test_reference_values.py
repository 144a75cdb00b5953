"""The non-lazy ball walk against reference values from transition matrices refined to convergence."""

import numpy as np
import pytest

import explorer as ex
from explorer.densities.exact_sampling import build_exact_sampler
from explorer.densities.target import Target
from explorer.mixing.conductance import compute_plane_profile
from explorer.mixing.cuts import Spheres
from explorer.mixing.findings import MixingFindingCode
from explorer.walks.steps.ball import BallWalk
from explorer.walks.walkers import WalkerEnsemble


def build_cube(low, high, dimension):
    return ex.Box([low] * dimension, [high] * dimension)


PROBLEMS = {
    "uniform line": (ex.Uniform(), build_cube(-1, 1, 1), 0.2),
    "cauchy line": (ex.Cauchy(), build_cube(-5, 5, 1), 1),
    "uniform square": (ex.Uniform(), build_cube(-1, 1, 2), 0.2),
    "cauchy square": (ex.Cauchy(), build_cube(-4, 4, 2), 1),
    "cauchy 10-ball": (ex.Cauchy(), ex.Ball([0] * 10, 5), 1),
}


@pytest.mark.parametrize(
    ("name", "start", "distances"),
    [
        ("uniform line", build_cube(0.8, 1, 1), {10: 0.5862, 50: 0.2759, 100: 0.1207, 200: 0.0232}),
        ("cauchy line", build_cube(4, 5, 1), {10: 0.745, 50: 0.1396, 100: 0.0168}),
        ("uniform square", build_cube(0.5, 1, 2), {10: 0.752, 50: 0.448, 100: 0.237, 200: 0.068}),
        ("cauchy square", build_cube(2, 4, 2), {10: 0.758, 50: 0.162, 100: 0.019}),
        ("cauchy 10-ball", ex.Ball([0] * 10, 1), {10: 0.744, 50: 0.378, 100: 0.184, 200: 0.045}),
    ],
)
def test_tv_decay_reference_problem_matches_reference_distances(name, start, distances):
    density, body, radius = PROBLEMS[name]
    tv = ex.tv_decay(density, body, radius=radius, start=start, steps=200, seed=0)
    assert tv.exact.shape == tv.lower.shape == tv.upper.shape == (201,)
    assert tv.exact[list(distances)] == pytest.approx(list(distances.values()), abs=0.002)
    assert (tv.lower <= tv.exact).all() and (tv.exact <= tv.upper).all()
    assert tv.lower[50] > tv.exact[50] - 0.1 and tv.upper[100] < 0.6


@pytest.mark.parametrize(
    ("name", "gap", "center_conductance"),
    [
        ("uniform line", 0.016347, 0.05),
        ("cauchy line", 0.039788, 0.1444),
        ("uniform square", 0.01184, 0.04085),
        ("cauchy square", 0.0408, 0.1181),
    ],
)
def test_conductance_reference_problem_matches_reference_gap_and_cut(name, gap, center_conductance):
    density, body, radius = PROBLEMS[name]
    phi = ex.conductance(density, body, radius=radius)
    assert phi.spectral_gap == pytest.approx(gap, rel=0.005)
    assert 0.47 * gap < phi.lower <= gap / 2
    assert phi.upper <= 1.01 * center_conductance
    assert phi.upper >= center_conductance or name == "cauchy square"
    median_cut = compute_plane_profile(density, body, np.eye(body.dimension)[0], radius=radius).at_mass(0.5)
    assert median_cut.conductance == pytest.approx(center_conductance, rel=0.005)


def test_conductance_cauchy_square_prefers_circle_to_center_plane():
    density, body, radius = PROBLEMS["cauchy square"]
    cut, rng = ex.conductance(density, body, radius=radius).cut, np.random.default_rng(0)
    assert isinstance(cut.family, Spheres) and cut.conductance < 0.95 * 0.1181

    target = Target(density, body)
    draws = build_exact_sampler(target)(400_000, rng)
    walkers = WalkerEnsemble(target, draws, BallWalk(float(radius)))
    walkers.run_steps(1)
    before, after = (np.linalg.norm(points, axis=1) <= cut.level for points in (draws, walkers.points))
    assert before.mean() == pytest.approx(cut.mass, abs=0.005)
    assert (before != after).mean() / 2 == pytest.approx(cut.flow, rel=0.02)


def test_conductance_ten_cube_matches_reference_cut():
    phi = ex.conductance(ex.Uniform(), build_cube(-1, 1, 10), radius=0.6)
    assert phi.spectral_gap is None and phi.lower == 0
    assert 0.03725 <= phi.upper <= 1.03 * 0.03725
    assert phi.cut.conductance == pytest.approx(0.03725, abs=4 * phi.cut.error)


def test_bracket_ten_cube_is_within_factor_of_three():
    tv = ex.tv_decay(ex.Uniform(), build_cube(-1, 1, 10), radius=0.6, start=build_cube(0.5, 1, 10), steps=320)
    assert tv.findings[0].code is MixingFindingCode.NOT_RADIAL
    assert tv.exact is None and "radial" in tv.notes[0]
    time = tv.mixing_time(0.25)
    assert time.lower < time.upper <= 3 * time.lower
