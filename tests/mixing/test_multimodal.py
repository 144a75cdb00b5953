"""Distances and sampled cuts on targets with several modes, named variables, and seeds."""

import numpy as np
import pytest

import explorer as ex
from tests.mixing.dense_operator import DenseOperator


@pytest.mark.parametrize(
    ("dimension", "start", "expected"), [(1, 15.0, 1 / 101), (2, 0.0, 100 / 101), (4, 15.0, 1 / 101)]
)
def test_tv_decay_distant_mode_converges_to_its_mass(dimension, start, expected):
    square = "+".join(f"(x{axis + 1}-15)^2" for axis in range(dimension))
    density = ex.Formula(f"exp(-r^2/2)+100exp(-({square})/2)")
    body = ex.Box([-30] * dimension, [30] * dimension)
    tv = ex.tv_decay(density, body, radius=1.5, start=[start] * dimension, steps=200, walkers=3000)
    assert expected - 0.05 < tv.lower[-1] <= expected <= tv.upper[-1] < expected + 0.03
    if dimension <= 2:
        assert tv.exact[-1] == pytest.approx(expected, abs=1e-3)


def test_tv_decay_narrow_mode_in_wide_body_is_in_the_window():
    density = ex.Formula("exp(-x^2)+10exp(-100(x-900)^2)")
    tv = ex.tv_decay(density, ex.Box([-5000], [5000]), radius=1, start=[0], steps=60, method="best")
    assert tv.exact[-1] == pytest.approx(0.5, abs=1e-3)


def test_tv_decay_mode_narrower_than_a_cell_has_no_exact_curve():
    density = ex.Formula("1+1e7*exp(-1e14*(x-0.3)^2)")
    tv = ex.tv_decay(density, ex.Box([0], [1]), radius=0.5, start=ex.Box([0.5], [1]), steps=30, walkers=1000)
    assert tv.exact is None
    assert tv.lower[-1] <= np.sqrt(np.pi) / (1 + np.sqrt(np.pi)) <= tv.upper[-1]


def test_tv_decay_connected_modes_matches_dense_operator():
    dense = DenseOperator(
        lambda x: np.logaddexp(-((x - 2) ** 2), np.log(5) - (x + 2) ** 2), [-6], [6], 1, 0.02
    )
    density, start = ex.Formula("exp(-(x-2)^2)+5exp(-(x+2)^2)"), ex.Box([2], [3])
    tv = ex.tv_decay(density, ex.Box([-6], [6]), radius=1, start=start, steps=300, method="best")
    assert tv.exact == pytest.approx(dense.compute_distances(start, 300), abs=0.002)


def test_tv_decay_radial_disconnected_support_converges_to_outer_mass():
    density, ball = ex.Formula("max(1-r,0)+max(0.5-abs(r-3),0)/100"), ex.Ball([0] * 3, 5)
    inner, outer = 1 / 12, (9 / 4 + 1 / 96) / 100
    tv = ex.tv_decay(density, ball, radius=0.5, start=[0] * 3, steps=200, walkers=2000)
    assert tv.exact[-1] == pytest.approx(outer / (inner + outer), abs=0.002)
    assert (tv.lower <= tv.exact + tv.error).all() and (tv.exact - tv.error <= tv.upper).all()


def test_conductance_unequal_modes_in_three_dimensions_cuts_at_antimode():
    density = ex.Formula("exp(-(x-6)^2-y^2-z^2)+0.31exp(-(x+6)^2-y^2-z^2)")
    phi = ex.conductance(density, ex.Box([-10] * 3, [10] * 3), radius=1, draws=20_000)
    assert phi.lower == 0 and phi.upper < 0.002
    assert min(phi.cut.mass, 1 - phi.cut.mass) == pytest.approx(0.31 / 1.31, abs=0.02)


def test_mixing_named_body_with_equalities_binds_formula_by_name():
    body = ex.Polytope(-np.eye(3), np.zeros(3), A_eq=[[1, 1, 1]], b_eq=[1])
    problems = [
        (ex.Formula("flour*sugar^2"), body.with_names(["sugar", "butter", "flour"])),
        (ex.Formula("x3*x1^2"), body),
    ]
    start = body.scaled(0.3, [0.1, 0.1, 0.8])
    named, positional = (
        ex.tv_decay(*each, radius=0.3, start=start, steps=10, walkers=500) for each in problems
    )
    assert named.exact == pytest.approx(positional.exact)
    assert (named.lower <= named.exact + named.error).all() and (named.exact <= named.upper).all()
    gaps = [ex.conductance(*each, radius=0.3).spectral_gap for each in problems]
    assert gaps[0] == pytest.approx(gaps[1])


def test_tv_decay_start_with_default_names_uses_the_body_names():
    body, start = ex.Box([0, 0], [3, 1]).with_names(["t", "x"]), ex.Box([0, 0], [3, 0.5])
    tv = ex.tv_decay(ex.Formula("x"), body, radius=0.5, start=start, steps=3, walkers=2000)
    assert tv.exact[0] == pytest.approx(0.75, abs=0.005) and 0.6 < tv.lower[0] <= 0.75


@pytest.mark.parametrize("function", [ex.tv_decay, ex.conductance])
def test_mixing_seed_generator_repeats_and_differs(function):
    options = {"steps": 20, "walkers": 500} if function is ex.tv_decay else {"draws": 20_000}
    first, repeated, other = (
        function(ex.Uniform(), ex.Simplex(3), radius=0.3, seed=seed, **options).upper
        for seed in (np.random.default_rng(1), np.random.default_rng(1), np.random.default_rng(2))
    )
    assert np.array_equal(first, repeated) and not np.array_equal(first, other)
    with pytest.raises(ex.InputError, match="Generator"):
        function(ex.Uniform(), ex.Simplex(3), radius=0.3, seed=1.5)


@pytest.mark.parametrize("function", [ex.tv_decay, ex.conductance])
def test_mixing_nonintegrable_pole_raises(function):
    with pytest.raises(ex.InputError, match="infinite"):
        function(ex.Formula("1+0.001/x"), ex.Box([0], [1]), radius=0.2)
