"""Invariants of a fit: maximum likelihood, unit mass, and affine equivariance."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, optimize, stats

import explorer as ex
from explorer.fitting.estimation import fit_groups, refit
from explorer.fitting.single.likelihood import FitFailedError
from explorer.sos import interior_point

RNG = np.random.default_rng(0)
SKEWED = RNG.gamma(2, size=(400, 6))
PAIRS = SKEWED[:, :2]


def estimate_mass(model, rows):
    """Use importance sampling, which shares no code with the fit's quadrature."""
    dimension = model.dimension
    cube = stats.qmc.Sobol(dimension + 1, rng=0).random(2**18).clip(1e-12, 1 - 1e-12)
    proposal = stats.multivariate_t(rows.mean(axis=0), np.atleast_2d(np.cov(rows.T)), df=4)
    standard = stats.norm.ppf(cube[:, :dimension]) / np.sqrt(stats.chi2.ppf(cube[:, dimension:], 4) / 4)
    points = proposal.loc + standard @ np.linalg.cholesky(proposal.shape).T
    return np.mean(np.exp(model.logpdf(points) - proposal.logpdf(points)))


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
def test_fit_degree_two_equals_gaussian_mle(dimension):
    rows = SKEWED[:, :dimension]
    model, gaussian = ex.fit(rows, degree=2), stats.multivariate_normal(*stats.multivariate_normal.fit(rows))
    assert model.logpdf(rows) == pytest.approx(gaussian.logpdf(rows), abs=1e-6)
    assert model.gaussian_log_likelihood == pytest.approx(gaussian.logpdf(rows).mean(), abs=1e-9)


@pytest.mark.parametrize("degrees_of_freedom", [1, 4])
def test_fit_degree_two_heavy_tails_equals_student_t_mle(degrees_of_freedom):
    rows = stats.t(degrees_of_freedom, 3, 2).rvs(500, random_state=1)
    optimum = optimize.minimize(
        lambda v: -stats.t.logpdf(rows, degrees_of_freedom, *v).mean(), [3, 2], tol=1e-10
    )
    model = ex.fit(rows, degree=2, s=-2 / (degrees_of_freedom + 1))
    assert model.log_likelihood == pytest.approx(-optimum.fun, abs=1e-6)
    assert model.logpdf([0, 1e6]) == pytest.approx(
        stats.t.logpdf([0, 1e6], degrees_of_freedom, *optimum.x), abs=2e-3
    )


@pytest.mark.parametrize(
    ("dimension", "degree", "s", "support"),
    [
        (1, 12, 0, None),
        (1, 8, -0.7, ex.Box([0], [np.inf])),
        (2, 8, 0, None),
        (2, 6, -0.4, None),
        (2, 4, 0, ex.Box([0, -np.inf], [np.inf, 12])),
        (2, 4, 0, ex.Ball([4, 4], 8)),
        (2, 4, -0.2, ex.Polytope([[-1, 0], [0, -1], [1, 1]], [0, 0, 16])),
        (3, 6, 0, None),
        (3, 4, -0.2, ex.Box([0] * 3, [np.inf] * 3)),
        (4, 4, -0.1, None),
        (6, 4, 0, None),
    ],
)
def test_fit_any_support_and_s_has_unit_mass(dimension, degree, s, support):
    model = ex.fit(SKEWED[:, :dimension], degree, s, support)
    assert estimate_mass(model, SKEWED[:, :dimension]) == pytest.approx(
        1, abs=1e-3 if dimension < 4 else 1e-2
    )
    assert model.certificate.holds


def test_fit_higher_degree_has_higher_likelihood():
    likelihoods = [ex.fit(SKEWED[:, 0], degree).log_likelihood for degree in range(2, 13, 2)]
    assert np.all(np.diff(likelihoods) > 0)


@pytest.mark.parametrize("s", [0, -0.3])
@pytest.mark.parametrize(("scale", "shift"), [([1e-9, 1e12], 0), ([-1, 1.8], [1.7e9, 32])])
def test_fit_rescaled_columns_is_equivariant(scale, shift, s):
    original, transformed = ex.fit(PAIRS, 6, s), ex.fit(PAIRS * scale + shift, 6, s)
    jacobian = np.log(np.abs(scale)).sum()
    assert transformed.log_likelihood + jacobian == pytest.approx(original.log_likelihood, abs=1e-6)
    assert transformed.logpdf(PAIRS * scale + shift) + jacobian == pytest.approx(
        original.logpdf(PAIRS), abs=2e-3
    )


@pytest.mark.parametrize("s", [0, -0.3])
def test_fit_integer_weights_equal_repeated_rows(s):
    repeats = np.arange(len(PAIRS)) % 4
    weighted, repeated = ex.fit(PAIRS, 4, s, weights=1e200 * repeats), ex.fit(PAIRS.repeat(repeats, 0), 4, s)
    assert weighted.log_likelihood == pytest.approx(repeated.log_likelihood, abs=1e-6)


def test_fit_log_scale_degree_two_equals_lognormal_mle():
    frame = pd.DataFrame({"size": SKEWED[:, 0]})
    model, logs = ex.fit(frame, 2, log_scale=["size"]), np.log(frame["size"])
    lognormal = stats.lognorm(logs.std(ddof=0), scale=np.exp(logs.mean()))
    assert model.logpdf([-1, 0, 0.5, 9]) == pytest.approx(lognormal.logpdf([-1, 0, 0.5, 9]), abs=1e-6)
    assert model.log_likelihood == pytest.approx(model.gaussian_log_likelihood, abs=1e-7)


def test_fit_log_scale_with_bounds_has_unit_mass():
    model = ex.fit(SKEWED[:, 0], 4, support=ex.Box([0], [11]), log_scale=True)
    assert integrate.quad(model.pdf, 0, 11)[0] == pytest.approx(1, abs=1e-6)
    assert model.pdf(11.01) == 0


@pytest.mark.parametrize("s", [0, -0.2])
@pytest.mark.parametrize("support", [None, ex.Box([0, 0], [np.inf, 20])])
def test_target_in_working_coordinates_matches_logpdf(support, s):
    model = ex.fit(PAIRS, 4, s, support, log_scale=[True, False])
    x = np.vstack([PAIRS[:20], [[1, -0.5]]])
    working = model.target.log_density(model.coordinates.to_working(x)) - model.log_normalizer
    assert working + model.coordinates.compute_log_jacobian(x) == pytest.approx(model.logpdf(x))


def test_fit_auto_s_is_robust_to_extreme_outlier():
    rows = np.random.default_rng(3).normal(size=(500, 2))
    model = ex.fit(np.vstack([rows, [[1e9, 1e9]]]), s="auto")
    assert model.s < 0
    assert model.logpdf(rows).mean() > ex.fit(rows, 2).log_likelihood - 0.1


@pytest.mark.parametrize(("dimension", "degree"), [(1, 12), (2, 6)])
def test_fit_very_skewed_data_converges(dimension, degree):
    rows = np.random.default_rng(4).lognormal(0, 2.5, (1000, dimension))
    assert ex.fit(rows, degree).log_likelihood > ex.fit(rows, degree - 2).log_likelihood


def test_fit_unconverged_solver_raises(monkeypatch):
    monkeypatch.setattr(interior_point, "_MAX_EVALUATIONS", 4)
    with pytest.raises(FitFailedError, match="did not converge"):
        ex.fit(PAIRS, 6)


@pytest.mark.parametrize("s", [0, -0.3])
def test_refit_new_weights_matches_cold_fit(s):
    weights = np.random.default_rng(5).poisson(size=len(PAIRS))
    refitted, expected = refit(ex.fit(PAIRS, 6, s), PAIRS, weights), ex.fit(PAIRS, 6, s, weights=weights)
    assert refitted.log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-6)


def test_fit_groups_labelled_rows_match_separate_fits():
    frame = pd.DataFrame({"x": SKEWED[:, 0], "w": SKEWED[:, 1], "kind": ["b", "a", None, "a"] * 100})
    models = fit_groups(frame, "kind", weights="w", degree=4)
    expected = ex.fit(frame.x[::4], 4, weights=frame.w[::4])
    assert list(models) == ["a", "b"]
    assert models["b"].log_likelihood == pytest.approx(expected.log_likelihood, abs=1e-9)
    assert "100" in models["a"].notes[-1]


def test_pdf_any_input_shape_gives_matching_output_shape():
    univariate, bivariate = ex.fit(SKEWED[:, 0], 4), ex.fit(pd.DataFrame(PAIRS, columns=["a", "b"]), 4)
    assert [np.shape(univariate.pdf(x)) for x in (1, [1, 2], [[1], [2]], [])] == [(), (2,), (2,), (0,)]
    assert [np.shape(bivariate.pdf(x)) for x in ([1, 2], np.ones((3, 4, 2)))] == [(), (3, 4)]
    assert bivariate.logpdf(pd.DataFrame({"b": [2], "c": ["text"], "a": [1]})) == bivariate.logpdf([[1, 2]])
    np.testing.assert_equal(bivariate.pdf([[np.nan, 1], [np.inf, 1], [1e200, -1e200]]), [np.nan, 0, 0])
    with pytest.raises(ex.InputError, match=r"\(N, 2\)"):
        bivariate.pdf([1, 2, 3])
