"""Stated integration errors cover the error against closed forms and independent cubature."""

import numpy as np
import pytest
from scipy import stats

import explorer as ex
from explorer.fitting.insight.curves import marginals
from explorer.fitting.insight.rows import least_likely
from explorer.fitting.insight.summary import summarize
from tests.fitting.reference_mass import (
    compute_reference_mass,
    map_to_box,
    map_to_cross_polytope,
    map_to_orthant,
    map_to_simplex,
)


def build_case(kind, dimension, rng):
    """Return rows, their support, and a map from the unit cube onto it."""
    shape = (400, dimension)
    simplex_rows = rng.dirichlet(np.ones(dimension + 1), shape[0])[:, 1:]
    return {
        "simplex": (simplex_rows, ex.Simplex(dimension), map_to_simplex),
        "cross": (
            simplex_rows * rng.choice([-1, 1], shape),
            ex.CrossPolytope(dimension),
            map_to_cross_polytope,
        ),
        "box": (rng.random(shape), ex.Box(np.zeros(dimension), 1), map_to_box),
        "orthant": (rng.exponential(size=shape), ex.Box(np.zeros(dimension), np.inf), map_to_orthant),
    }[kind]


@pytest.mark.parametrize(
    ("kind", "dimension", "degree", "s"),
    [
        ("box", 1, 6, -0.2),
        ("simplex", 2, 4, 0),
        ("cross", 3, 4, 0),
        ("box", 4, 2, -0.1),
        ("orthant", 4, 2, 0),
        ("simplex", 5, 2, 0),
        ("simplex", 6, 2, 0),
        ("box", 6, 2, 0),
    ],
)
def test_fit_mass_error_covers_reference_mass(kind, dimension, degree, s):
    rows, support, cube_map = build_case(kind, dimension, np.random.default_rng(dimension))
    model = ex.fit(rows, degree, s, support)
    mass, reference_error = compute_reference_mass(model, cube_map, 16 if dimension == 2 else 13)
    assert abs(mass - 1) <= model.mass_error + 4 * reference_error
    assert reference_error < model.mass_error / 4
    assert model.mass_error < (1e-3 if dimension > 3 else 1e-4)
    assert ex.load(model.to_json().encode()).mass_error == model.mass_error


def fit_student_t(degrees_of_freedom):
    """Return a degree 2 model of one column, and the SciPy distribution with the same density."""
    s = -2 / (degrees_of_freedom + 1)
    model = ex.fit(np.random.default_rng(0).standard_t(degrees_of_freedom, 500), 2, s)
    _, linear, quadratic = model.coefficients
    mode = -linear / (2 * quadratic)
    scale = np.sqrt((1 - s * linear * mode / 2) / (-s * quadratic * degrees_of_freedom))
    unit = model.coordinates.axes[0, 0]
    return model, stats.t(degrees_of_freedom, model.coordinates.center[0] + unit * mode, unit * scale)


@pytest.mark.parametrize("degrees_of_freedom", [2.3, 8])
def test_summarize_student_t_errors_cover_closed_forms(degrees_of_freedom):
    model, expected = fit_student_t(degrees_of_freedom)
    for seed in range(5):
        summary = summarize(model, seed=seed)
        assert abs(summary.deviation.value[0] - expected.std()) <= 4 * summary.deviation.error[0]
        deviations = np.abs(summary.quantiles.value[:, 0] - expected.ppf(summary.probabilities))
        assert (deviations <= 4 * summary.quantiles.error[:, 0]).all()


def test_least_likely_far_rows_error_covers_tail_probability():
    model, expected = fit_student_t(8)
    rows = expected.mean() + np.array([300.0, 30, 7, 4, 2])
    for seed in range(5):
        probabilities = least_likely(model, rows, seed=seed).tail_probabilities
        assert (np.abs(probabilities.value - 2 * expected.sf(rows)) <= 4 * probabilities.error).all()


def test_marginals_gaussian_error_covers_smoothing_bias():
    rows = np.random.default_rng(0).normal(size=(500, 2))
    curve = marginals(ex.fit(rows, 2))[0]
    expected = stats.norm.pdf(curve.x, rows[:, 0].mean(), rows[:, 0].std())
    assert (np.abs(curve.density - expected) <= 3 * curve.error).all()
    assert curve.error.max() < 0.005 * expected.max()
