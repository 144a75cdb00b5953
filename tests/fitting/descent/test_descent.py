"""Projected stochastic gradient descent, against reference values, Newton's method and quadrature."""

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.fitting.descent import solver
from explorer.fitting.descent.bounds import error_sums, lemma_bound, starting_distance
from explorer.fitting.descent.chain import TrackingChain
from explorer.fitting.descent.course import set_course
from explorer.fitting.descent.history import descend
from explorer.fitting.descent.iteration import Plan, paper_constants
from explorer.fitting.descent.noise import gradient_noise
from explorer.tables.catalog import EXAMPLE_FOLDER


def load_example(table, columns):
    return pd.read_csv(EXAMPLE_FOLDER / f"{table}.csv")[columns]


@pytest.fixture(scope="module")
def geyser_course():
    return set_course(load_example("faithful", ["waiting"]))


@pytest.fixture(scope="module")
def tumor_course():
    return set_course(load_example("wdbc_pcs", ["pc1", "pc2"]))


@pytest.mark.parametrize(
    ("table", "columns", "lower", "upper", "expected"),
    [
        ("faithful", ["waiting"], [35], [105], -3.90865),
        ("faithful", ["eruptions", "waiting"], [1, 35], [6, 105], -4.54133),
        ("penguins", ["bill_length_mm", "bill_depth_mm"], [28, 12], [64, 23], -5.02608),
        ("wdbc_pcs", ["pc1", "pc2"], [-8, -10], [20, 15], -4.7692),
    ],
)
def test_fit_sgd_example_data_matches_reference_likelihood(table, columns, lower, upper, expected):
    model = ex.fit(load_example(table, columns), degree=4, support=ex.Box(lower, upper), method="sgd")
    assert expected - 0.002 < model.log_likelihood < expected + 2e-5
    assert model.certificate.holds and model.method == "sgd"


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 4},
        {"degree": 8},
        {"degree": 4, "weights": np.arange(1000) % 5},
        {"degree": 4, "s": -0.3},
        {"degree": 4, "log_scale": True},
        {"degree": 4, "support": ex.Box([0], [np.inf])},
    ],
)
def test_fit_sgd_each_option_matches_newton(options, tmp_path):
    rows = np.random.default_rng(0).lognormal(sigma=0.7, size=1000)
    model = ex.fit(rows, method="sgd", **options)
    assert model.log_likelihood == pytest.approx(ex.fit(rows, **options).log_likelihood, abs=0.002)
    x = np.sinh(np.linspace(0 if {"support", "log_scale"} & set(options) else -9, 9, 40_001))
    assert np.trapezoid(model.pdf(x), x) == pytest.approx(1, abs=1e-5)
    model.save(tmp_path / "model.json")
    assert ex.load(tmp_path / "model.json").certificate.holds


def test_fit_sgd_same_seed_repeats_exactly():
    rows = np.random.default_rng(0).gamma(3, size=100)
    first, other_seed, repeated = (ex.fit(rows, degree=4, method="sgd", seed=seed) for seed in (1, 2, 1))
    assert np.array_equal(first.coefficients, repeated.coefficients)
    assert not np.array_equal(first.coefficients, other_seed.coefficients)


def test_fit_sgd_not_converged_raises(monkeypatch):
    monkeypatch.setattr(solver, "_CHECK_ITERATIONS", (1,))
    with pytest.raises(ex.InputError, match="did not converge"):
        ex.fit(load_example("wdbc_pcs", ["pc1", "pc2"]), degree=4, method="sgd")


def test_tracking_chain_changing_density_matches_exact_gradient(tumor_course):
    chain = TrackingChain(tumor_course.problem, seed=0)
    for coefficients in (tumor_course.start, tumor_course.optimum.coefficients, tumor_course.start / 4):
        batches = np.array([chain.estimate_expansion(coefficients, 2_000).gradient for _ in range(30)])
        errors = batches.mean(axis=0) - tumor_course.compute_expansion(coefficients).gradient
        assert np.abs(errors / (batches.std(axis=0, ddof=1) / np.sqrt(30))).max() < 4


def test_gradient_noise_at_optimum_has_monte_carlo_rate(geyser_course):
    noise = gradient_noise(geyser_course)
    assert noise.slope == pytest.approx(-0.5, abs=3 * noise.slope_error)
    assert noise.slope_error < 0.04
    assert np.abs(noise.z_scores).max() < 4


def test_paper_constants_univariate_data_match_closed_form(geyser_course):
    rows = load_example("faithful", ["waiting"]).to_numpy()
    radius = (rows.mean() - rows.min() + 0.15 * np.ptp(rows)) / rows.std()
    constants = paper_constants(geyser_course.problem)
    assert constants.gradient_bound == pytest.approx(2 * radius**4 * 2)
    assert constants.lipschitz == pytest.approx(2 * radius**8 * 4)


@pytest.mark.parametrize("accelerated", [False, True])
def test_descend_paper_step_converges_slowly_within_bounds(geyser_course, accelerated):
    history, constants = (
        descend(geyser_course, Plan("paper", accelerated), 30),
        paper_constants(geyser_course.problem),
    )
    assert 0.9 * history.gaps[0] < history.gaps[-1] < history.gaps[0]
    distance, lipschitz, errors = (
        starting_distance(geyser_course),
        constants.lipschitz,
        history.gradient_errors,
    )
    bound = lemma_bound(history, distance, lipschitz)
    if accelerated:
        expected = 2 * lipschitz / 31**2 * (distance + 2 / lipschitz * np.arange(1, 31) @ errors) ** 2
    else:
        expected = lipschitz / 60 * (distance + 2 / lipschitz * errors.sum()) ** 2
    assert bound[-1] == pytest.approx(expected)
    assert (history.gaps[1:] < bound).all()
    sums = error_sums(history, constants.gradient_bound)
    assert (sums.measured < sums.published_bound).all()
    assert (sums.published_bound <= sums.corrected_bound + 1e-9).all()
    assert sums.measured[-1] > 1.5 * sums.published_mean[-1]


def test_descend_accelerated_accumulates_noise_unless_samples_grow(geyser_course):
    basic, noisy, growing = (
        descend(geyser_course, Plan("practical", accelerated, 10, growth), 200).gaps
        for accelerated, growth in ((False, 0), (True, 0), (True, 1))
    )
    assert noisy.min() < basic.min() / 5
    assert noisy[100:].mean() > 2 * basic[100:].mean()
    assert growing[100:].mean() < 0.01


@pytest.mark.parametrize("plan", [{"step": "fast"}, {"samples": 0}, {"growth": -1}])
def test_plan_invalid_argument_names_parameter(plan):
    with pytest.raises(ex.InputError, match=next(iter(plan))):
        Plan(**plan)


@pytest.mark.parametrize(("plan", "iterations"), [(Plan(), 5_001), (Plan(growth=3), 5_000)])
def test_descend_over_limit_raises(geyser_course, plan, iterations):
    with pytest.raises(ex.InputError, match="at most"):
        descend(geyser_course, plan, iterations)
