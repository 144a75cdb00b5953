"""Slabs against closed forms, and Theorems 1 and 3 on random instances."""

import math

import numpy as np
import pytest

import explorer as ex
from explorer.densities.spectrum import compute_concavity_threshold
from explorer.geometry.builders import random_rotation
from explorer.mixing.isoperimetry.marginals import MassErrorKind
from explorer.mixing.isoperimetry.slabs import Slicer


def build_cube(n, half_width):
    return ex.Box(np.full(n, -half_width), half_width)


def compute_normal_cdf(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


@pytest.mark.parametrize(
    ("density", "body", "cdf"),
    [
        (ex.Gaussian(), build_cube(1, 100), compute_normal_cdf),
        (ex.Gaussian(), build_cube(2, 100), compute_normal_cdf),
        (ex.Gaussian(), build_cube(5, 100), compute_normal_cdf),
        (ex.Cauchy(), build_cube(2, math.inf), lambda x: 0.5 + math.atan(x) / math.pi),
        (
            ex.Uniform(),
            ex.Ball([0, 0], 1),
            lambda x: 0.5 + (math.asin(x) + x * math.sqrt(1 - x * x)) / math.pi,
        ),
        (ex.Uniform(), ex.Ball([0, 0, 0], 1), lambda x: (2 + 3 * x - x**3) / 4),
    ],
)
def test_slab_known_marginals_match_within_stated_errors(density, body, cdf):
    slab = Slicer(density, body).slab(np.arange(1, body.dimension + 1), -0.2, 0.5)
    deviations = np.abs(slab.masses - np.diff([0, cdf(-0.2), cdf(0.5), 1]))
    assert (deviations <= (1 if slab.error_kind == MassErrorKind.DISCRETIZATION else 4) * slab.errors).all()
    assert slab.errors.max() < 0.004


def test_slab_uniform_rectangle_matches_closed_forms():
    slab = Slicer(ex.Uniform(), ex.Box([0, 0], [3, 4])).slab([0, 2], 1, 1.5)
    assert [slab.mass[0], slab.theorem_1[0], slab.theorem_3[0]] == pytest.approx([1 / 8, 1 / 20, 1 / 40])


def test_slicer_bounded_support_has_exact_diameter_only_for_named_family():
    family, formula = (
        Slicer(ex.SConcave(1), build_cube(2, 50)),
        Slicer(ex.Formula("max(1 - r, 0)"), build_cube(2, 2)),
    )
    assert (family.diameter, family.is_diameter_exact) == (2, True)
    assert formula.diameter >= 2 and not formula.is_diameter_exact


def test_slab_ridge_thinner_than_grid_matches_closed_form():
    ridge = ex.Gaussian(covariance=[[1, 0.9999], [0.9999, 1]])
    slicer = Slicer(ridge, build_cube(2, 8))
    for direction, deviation in (([1, 0], 1), ([1, -1], 0.01)):
        mass, error = slicer.slab(direction, 0, deviation).mass
        assert abs(mass - (compute_normal_cdf(1) - 0.5)) <= 4 * error < 0.04


def build_random_body(n, rng):
    base_body = [ex.Simplex(n), ex.Cone(n), ex.CrossPolytope(n), build_cube(n, 1), ex.Ball(np.zeros(n), 1)][
        rng.integers(5)
    ]
    matrix = random_rotation(n, int(rng.integers(1000))) * 10 ** rng.uniform(-0.5, 1, n)
    return base_body.transformed(matrix, rng.normal(0, 1, n))


@pytest.mark.parametrize("seed", range(40))
def test_slab_random_instances_satisfy_theorems_1_and_3(seed):
    rng = np.random.default_rng(seed)
    n = (1, 2, 2, 3, 4)[seed % 5]
    s = max(compute_concavity_threshold(n), -5) * (1, 1, rng.random(), 0)[seed % 4]
    density = ex.Cauchy(m=rng.normal(0, 1, n)) if seed % 8 == 1 else ex.SConcave(s)
    slicer = Slicer(density, build_random_body(n, rng), seed=seed)
    for direction in rng.normal(size=(3, n)):
        faces = np.sort(rng.uniform(*slicer.compute_marginal(direction).extent, (2, 60)), axis=0)
        slabs = slicer.slab(direction, *faces)
        bound, error = slabs.theorem_1 if density.get_concavity(n) >= 0 else slabs.theorem_3
        assert bound.max() > 0 and slabs.masses.sum(axis=0) == pytest.approx(1)
        assert (slabs.mass[0] + 3 * (slabs.mass[1] + error) >= bound).all()


def test_slab_between_distant_modes_violates_theorem_3():
    slab = Slicer(ex.Formula("exp(-(x - 4)^2 - y^2) + exp(-(x + 4)^2 - y^2)"), build_cube(2, 6)).slab(
        [1, 0], -1, 1
    )
    assert slab.exceeds(slab.theorem_3) is False


@pytest.mark.parametrize(
    "call",
    [
        lambda: Slicer(ex.Uniform(), build_cube(2, 1)).slab([0, 0], 0, 1),
        lambda: Slicer(ex.Uniform(), build_cube(2, 1)).slab([1, 0, 0], 0, 1),
        lambda: Slicer(ex.Uniform(), build_cube(2, 1)).slab([1, 0], 1, 0),
    ],
)
def test_slab_invalid_input_raises(call):
    with pytest.raises(ex.InputError):
        call()
