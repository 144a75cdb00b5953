"""The named families against SciPy, exact sampling, and the construction of a target."""

import numpy as np
import pytest
from scipy import stats

import explorer as ex
from explorer.densities.exact_sampling import build_exact_sampler
from explorer.densities.potential import compute_potentials_and_log_densities
from explorer.densities.target import Target

PLANE = ex.Box([-np.inf] * 2, [np.inf] * 2)
STRIP = ex.Box([-np.inf, 0], [np.inf, 1])
CENTER, SCALE_MATRIX = np.array([1.0, -2.0]), np.array([[2.0, 0.6], [0.6, 1.0]])
WHITENING_MATRIX = np.linalg.inv(np.linalg.cholesky(SCALE_MATRIX))


@pytest.mark.parametrize(
    ("density", "reference"),
    [
        (ex.Gaussian(CENTER, SCALE_MATRIX), stats.multivariate_normal(CENTER, SCALE_MATRIX)),
        (ex.StudentT(4, WHITENING_MATRIX, CENTER), stats.multivariate_t(CENTER, SCALE_MATRIX, 4)),
        (ex.Cauchy(WHITENING_MATRIX, CENTER), stats.multivariate_t(CENTER, SCALE_MATRIX, 1)),
    ],
)
def test_log_density_named_family_matches_scipy_relative_to_mode(density, reference):
    points = np.random.default_rng(0).normal(0, 3, (50, 2))
    np.testing.assert_allclose(
        density.log_density(points), reference.logpdf(points) - reference.logpdf(CENTER)
    )


@pytest.mark.parametrize(
    "density", [*map(ex.SConcave, (1, 0.3, 0, -0.3)), ex.Gaussian(), ex.Cauchy()], ids=repr
)
@pytest.mark.parametrize("radius", [0.5, 6.0])
def test_exact_sampler_on_disk_has_radial_distribution(density, radius):
    draws = build_exact_sampler(Target(density, ex.Ball([0, 0], radius)))(20_000, np.random.default_rng(0))
    radii = (np.arange(4000) + 0.5) / 4000 * radius
    mass = np.cumsum(radii * np.exp(density.log_density(radii[:, None] * [1, 0])))
    assert (
        stats.kstest(
            np.linalg.norm(draws, axis=1), lambda norm: np.interp(norm, radii, mass / mass[-1])
        ).pvalue
        > 1e-3
    )


@pytest.mark.parametrize(
    ("density", "body"),
    [
        (ex.SConcave(-0.9), STRIP),
        (ex.SConcave(-0.49), PLANE),
        (ex.Formula("1/(1 + x^2)"), STRIP),
        (ex.Formula("max(1 - (x - 3)^2, 0)"), ex.Box([-5], [5])),
        (ex.SConcave(1), ex.Box([0.6, -1], [0.9, 30])),
        (ex.SConcave(1), ex.Simplex(100).scaled(500)),
    ],
)
def test_target_finite_mass_has_center_of_positive_density(density, body):
    target = Target(density, body)
    assert np.isfinite(target.log_density(target.center))


@pytest.mark.parametrize(
    ("density", "body", "message"),
    [
        (ex.SConcave(-0.5), PLANE, "infinite"),
        (ex.SConcave(-1), STRIP, "infinite"),
        (ex.Formula("exp(-x^2)"), PLANE, "infinite"),
        (ex.Formula("exp(-(x - y)^2)"), PLANE, "infinite"),
        (ex.Formula("1/(1 + r^2)"), PLANE, "infinite"),
        (ex.SConcave(1), ex.Box([2, 2], [3, 3]), "zero"),
        (ex.Formula("x"), ex.Box([-1], [1]), "negative or undefined"),
        (ex.Formula("exp(-x3)"), ex.Simplex(2), "uses x3"),
        (ex.Cauchy(m=[0, 0, 0]), ex.Simplex(2), "3 coordinates, and the body has 2"),
        (ex.Simplex(2), ex.Uniform(), "must be a density"),
    ],
)
def test_target_invalid_problem_raises_with_cause(density, body, message):
    with pytest.raises(ex.InputError, match=message):
        Target(density, body)


def test_with_formula_after_kernel_data_was_cached_uses_new_formula():
    target = Target(ex.Formula("exp(-x^2)"), ex.Box([-1], [1]))
    target.get_kernel_data()
    derived = target.with_formula(ex.Formula("exp(-3abs(x))").build_form(1).tree)
    _, log_densities = compute_potentials_and_log_densities(
        derived.get_kernel_data().potential, target.body.affine_hull.to_working(np.array([[0.5]]))
    )
    assert log_densities == pytest.approx([-1.5])
