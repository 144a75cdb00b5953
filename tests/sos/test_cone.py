"""The sos-convex cone, minimisation over it, and the verification of a Gram matrix."""

import numpy as np
import pytest

from explorer.expressions.monomials import build_monomial_basis, evaluate_monomials
from explorer.sos.cone import get_sos_convex_cone
from explorer.sos.gram import check_gram
from explorer.sos.interior_point import minimize_quadratic

CONE_SIZES = [(1, 2), (1, 12), (2, 8), (3, 6), (4, 4)]


@pytest.mark.parametrize(("dimension", "degree"), CONE_SIZES)
def test_build_gram_random_unknowns_matches_hessian_form(dimension, degree):
    cone, rng = get_sos_convex_cone(dimension, degree), np.random.default_rng(0)
    unknowns = rng.normal(size=cone.pencil.unknown[-1] + 1)
    coefficients, gram = np.append(0, unknowns[: cone.coefficient_count - 1]), cone.build_gram(unknowns)
    x, y = rng.uniform(-1, 1, (2, dimension))
    steps = np.linspace(-1, 1, degree + 1)
    line_values = (
        evaluate_monomials(build_monomial_basis(dimension, degree), x + steps[:, None] * y) @ coefficients
    )
    curvature = 2 * np.polynomial.polynomial.polyfit(steps, line_values, degree)[2]
    products = y[cone.direction] * np.prod(x**cone.exponents, axis=1)
    assert products @ gram @ products == pytest.approx(curvature, rel=1e-7)
    assert cone.pack_unknowns(coefficients, gram) == pytest.approx(unknowns)


@pytest.mark.parametrize(("dimension", "degree"), CONE_SIZES)
def test_check_gram_radial_polynomial_holds(dimension, degree):
    cone = get_sos_convex_cone(dimension, degree)
    assert check_gram(cone, *cone.build_radial_polynomial(1e-6 ** np.arange(degree // 2))).holds


def test_check_gram_slightly_nonconvex_polynomial_fails():
    cone = get_sos_convex_cone(1, 4)
    assert check_gram(cone, np.array([0, 0, 1e-10, 0, 1]), np.diag([2e-10, 12])).holds
    assert not check_gram(cone, np.array([0, 0, -1e-10, 0, 1]), np.diag([2e-10, 12])).holds
    assert not check_gram(cone, np.array([0, 0, -1e-10, 0, 1]), np.diag([-2e-10, 12])).holds


@pytest.mark.parametrize("scale", [1e-6, 1, 1e6])
@pytest.mark.parametrize(
    ("dimension", "polynomial", "expected"),
    [
        (1, [5, 0, -1, 0, 1], [5, 0, 0, 0, 1]),
        (1, [0, 0, 0, 1, 1], [0, 0, 0.25404, 0.84774, 1.06084]),
        (2, [0] * 12 + [1, 0, 0], [0] * 10 + [3 / 19, 0, 18 / 19, 0, 3 / 19]),
    ],
)
def test_minimize_quadratic_zero_gradient_matches_reference_projection(
    dimension, polynomial, expected, scale
):
    cone, unknown_count = get_sos_convex_cone(dimension, 4), len(polynomial) - 1
    minimum = minimize_quadratic(
        cone, np.eye(unknown_count), np.zeros(unknown_count), scale * np.array(polynomial, dtype=float)
    )
    assert minimum.coefficients / scale == pytest.approx(expected, abs=5e-5)
    assert check_gram(cone, minimum.coefficients, minimum.gram).holds
