"""Theorem 4's cone against values from adaptive quadrature, and its walkers."""

import math

import numpy as np
import pytest

import explorer as ex
from explorer.densities.chords import chord
from explorer.mixing.isoperimetry.cone import build_counterexamples, counterexample
from explorer.mixing.isoperimetry.crossing import crossing


@pytest.mark.parametrize(
    ("n", "epsilon", "delta", "t", "gap", "ratio"),
    [
        (5, 1, 0.001, 0.996004, 9.99044e-07, 0.0188305),
        (10, 1, 0.001, 0.991009, 0.000141441, 0.0454056),
        (10, 0.5, 1e-06, 0.999982, 5.48227e-08, 0.0103447),
        (20, 1, 9.5367431640625e-07, 0.999982, 2.08152e-07, 9.59021e-05),
    ],
)
def test_counterexample_reference_cases_match_quadrature(n, epsilon, delta, t, gap, ratio):
    cone = counterexample(n, epsilon, delta)
    assert cone.t == pytest.approx(t, abs=1e-6)
    assert [cone.gap / gap, cone.ratio / ratio] == pytest.approx([1, 1], rel=1e-5)


@pytest.mark.parametrize("epsilon", [0.2, 0.5, 1])
def test_ratio_default_delta_decays_at_theorem_4_rate_only_below_threshold(epsilon):
    cones = build_counterexamples(epsilon, (3, 4, 5, 10, 30, 60, 100, 150, 200))
    for cone in cones:
        assert cone.beyond.narrow_end_probability == pytest.approx(0.5)
        assert cone.ratio <= 6 * cone.rate
        assert cone.at_threshold.ratio >= 1 / 2
    slope = math.log(cones[-1].ratio / cones[-2].ratio) / 50
    assert slope == pytest.approx(epsilon * (math.log(4 / 3) / 50 - math.log1p(epsilon)), rel=0.02)


def test_build_target_on_axis_matches_formula_and_concavity():
    cone = counterexample(6, 0.5, 0.001)
    target, points = cone.beyond.build_target(), np.outer([0.1, 0.9], np.eye(6)[0])
    assert target.log_density(points) == pytest.approx(-4.5 * np.log(1 - 1.001 * points[:, 0]))
    assert chord(target.density, *points).largest_s == pytest.approx(-1 / 4.5)


@pytest.mark.parametrize("narrow", [False, True])
def test_sample_end_either_side_follows_marginal(narrow):
    cone = counterexample(7)
    starts = cone.sample_end(4000, np.random.default_rng(0), narrow=narrow)
    assert cone.beyond.build_target().body.contains(starts).all()
    assert ((starts[:, 0] > cone.t) == narrow).all()
    median = math.log(cone.pole - np.median(starts[:, 0]))
    low = cone.log_gap if narrow else cone.log_neck
    assert math.exp(
        cone.beyond.compute_log_mass(low, median) - cone.beyond.log_side_masses[0]
    ) == pytest.approx(0.5, abs=0.03)


def test_crossing_hit_and_run_mixes_at_threshold_but_not_below():
    cone = counterexample(6)
    below_threshold, at_threshold = (
        crossing(distribution, walkers=200) for distribution in (cone.beyond, cone.at_threshold)
    )
    assert below_threshold.across[0] == at_threshold.across[0] == 0
    assert (
        below_threshold.across[-1] < 0.25 * below_threshold.expected
        and at_threshold.across[-1] > 0.4 * at_threshold.expected
    )


def test_crossing_same_seed_gives_same_positions():
    distribution = counterexample(6).beyond
    first, second = (crossing(distribution, walk="ball", steps=20, seed=3).positions for _ in range(2))
    assert (first == second).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: counterexample(2), "n ≥ 2"),
        (lambda: counterexample(10, 1.5), "epsilon must be at most 1"),
        (lambda: counterexample(10, 0.1), "behind the cone's base"),
        (lambda: counterexample(10, 1, 0), "above 0"),
        (lambda: counterexample(10**6), "at most"),
        (lambda: crossing(counterexample(3).beyond), "too fine"),
        (lambda: crossing(counterexample(100).beyond), "too fine"),
        (lambda: crossing(counterexample(6).beyond, walk="dikin"), "hit-and-run"),
    ],
)
def test_cone_functions_invalid_input_raises_with_cause(call, message):
    with pytest.raises(ex.InputError, match=message):
        call()
