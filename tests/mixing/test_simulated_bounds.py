"""Simulated bounds: coverage, extreme parameters, sweeps, and invalid arguments."""

import math

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.mixing.findings import MixingFindingCode
from explorer.mixing.simulation.confidence import (
    compute_clopper_pearson_lower,
    compute_clopper_pearson_upper,
    compute_hoeffding_upper,
)
from explorer.mixing.simulation.coupling import CoupledWalkers
from explorer.mixing.starts import Start
from explorer.mixing.sweeps import Case, SweepResult, sweep
from explorer.mixing.total_variation import MixingTime

LINE, SQUARE = ex.Box([-1], [1]), ex.Box([-1, -1], [1, 1])


def test_bracket_many_seeds_covers_all_steps_simultaneously():
    problem = {"radius": 0.5, "start": ex.Box([0.6], [1]), "steps": 25}
    exact = ex.tv_decay(ex.Uniform(), LINE, method="best", **problem).exact
    runs = [
        ex.tv_decay(ex.Uniform(), LINE, method="bracket", walkers=300, seed=seed, **problem)
        for seed in range(60)
    ]
    assert all(run.exact is None and run.lower[0] > 0.4 and run.upper[-1] < 0.3 for run in runs)
    assert sum((run.lower > exact).any() or (run.upper < exact).any() for run in runs) <= 1


def test_bracket_mcmc_reference_draws_contains_exact_distance():
    ball, start = ex.Ball([0] * 4, 3), ex.Ball([0] * 4, 0.5)
    exact = ex.tv_decay(ex.SConcave(0), ball, radius=0.8, start=start, steps=60, method="best").exact
    formula = ex.Formula("exp(-sqrt(x1^2 + x2^2 + x3^2 + x4^2))")
    tv = ex.tv_decay(formula, ball, radius=0.8, start=start, steps=60, walkers=3000)
    assert tv.findings[-1].code is MixingFindingCode.MCMC_REFERENCE
    assert "assume that it mixed" in tv.notes[-1]
    assert (tv.lower <= exact).all() and (exact <= tv.upper).all() and tv.lower[5] > exact[5] - 0.15


def test_coupled_walkers_stationary_partners_remain_stationary():
    rng = np.random.default_rng(0)
    target = Target(ex.Gaussian(), ex.Box([-50] * 3, [50] * 3))
    pairs = CoupledWalkers(target, 1.5, np.full((20_000, 3), 4.0), rng.normal(size=(20_000, 3)), False, rng)
    pairs.run_steps(25)
    assert 0.05 < pairs.unmet_pair_count / 20_000 < 0.95
    partners = np.where(np.isinf(pairs.meeting_times)[:, None], pairs.partners, pairs.points)
    assert partners.mean(axis=0) == pytest.approx([0] * 3, abs=0.03)
    assert partners.var(axis=0) == pytest.approx([1] * 3, abs=0.04)


def test_confidence_bounds_extreme_counts_match_closed_forms():
    assert compute_clopper_pearson_upper(0, 50, 0.01) == pytest.approx(1 - 0.01 ** (1 / 50))
    assert compute_clopper_pearson_lower(50, 50, 0.01) == pytest.approx(0.01 ** (1 / 50))
    assert compute_hoeffding_upper(0, 50, 0.01) == pytest.approx(1 - 0.01 ** (1 / 50))
    assert (
        compute_clopper_pearson_upper(20, 100, 0.01)
        < compute_hoeffding_upper(20, 100, 0.01)
        < 0.2 + math.sqrt(math.log(100) / 200)
    )


def test_mixing_tiny_radius_reports_finding_and_valid_bounds():
    tv = ex.tv_decay(ex.Uniform(), SQUARE, radius=1e-6, start=ex.Box([0.5, 0.5], [1, 1]), steps=20)
    assert tv.findings[0].code is MixingFindingCode.GRID_TOO_LARGE
    assert tv.findings[0].values == pytest.approx({"width_in_radii": 2e6})
    assert tv.exact is None and "2,000,000 radii across" in tv.notes[0]
    assert 0.88 < tv.lower[-1] <= 15 / 16 <= tv.upper[-1]
    assert tv.mixing_time() == MixingTime(21, math.inf, None)

    phi = ex.conductance(ex.Uniform(), SQUARE, radius=1e-6, draws=300_000)
    center_conductance = 2e-6 / (3 * np.pi)
    assert phi.spectral_gap is None and center_conductance <= phi.upper < 1.4 * center_conductance


@pytest.mark.parametrize("s", [-2, 1])
def test_tv_decay_100_dimensions_extreme_s_bounds_contain_exact(s):
    problem = {"radius": 0.2, "start": ex.Ball([0] * 100, 0.5), "steps": 60, "walkers": 400}
    tv = ex.tv_decay(ex.SConcave(s), ex.Ball([0] * 100, 1.0), **problem)
    assert (tv.lower <= tv.exact + tv.error).all() and (tv.exact <= tv.upper + tv.error).all()
    assert tv.exact[0] == pytest.approx(1) and tv.exact[-1] < 0.95


def test_tv_decay_same_seed_returns_identical_bounds():
    first, repeated, other = (
        ex.tv_decay(ex.Uniform(), ex.Simplex(3), radius=0.2, steps=20, walkers=500, seed=seed)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first.lower, repeated.lower) and np.array_equal(first.upper, repeated.upper)
    assert not np.array_equal(first.lower, other.lower)


def test_sweep_over_radii_finds_fastest_radius():
    cases = [Case(radius, ex.Uniform(), LINE, radius) for radius in (0.1, 0.2, 2, 20)]
    result = sweep(cases, Start())
    assert result.find_fastest_index() == 2
    assert result.steps[0] == pytest.approx(4 * result.steps[1], rel=0.05)


def test_fit_power_law_exact_and_bounded_times_uses_last_kind():
    times = [MixingTime(50, 50, 50), *(MixingTime(3 * n**2, math.inf, None) for n in (2, 4, 8))]
    assert SweepResult((1, 2, 4, 8), tuple(times)).fit_power_law() == pytest.approx((2, 0, 3), abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"radius": 0}, "radius must be above 0"),
        ({"radius": math.nan}, "radius must be a finite"),
        ({"radius": 1e-30}, "lost in rounding"),
        ({"radius": 1e200}, "lost in rounding"),
        ({"steps": -1}, "steps must be an integer"),
        ({"steps": 10**9}, "at most 100,000"),
        ({"start": [2, 2]}, "outside the body"),
        ({"start": ex.Box([2, 2], [3, 3])}, "outside the body"),
        ({"start": [0, 0, 0]}, "3 dimensions"),
        ({"method": "guess"}, "method must be"),
    ],
)
def test_tv_decay_invalid_argument_raises_with_cause(arguments, expected_message):
    with pytest.raises(ex.InputError, match=expected_message):
        ex.tv_decay(ex.Uniform(), SQUARE, **{"radius": 0.2} | arguments)


@pytest.mark.parametrize("steps", [0, 1])
def test_tv_decay_zero_or_one_step_returns_matching_lengths(steps):
    tv = ex.tv_decay(ex.Uniform(), LINE, radius=0.2, start=ex.Box([0.5], [3]), steps=steps)
    assert len(tv.lower) == len(tv.upper) == len(tv.exact) == steps + 1
    assert tv.lower[0] <= 0.75 == pytest.approx(tv.exact[0])
