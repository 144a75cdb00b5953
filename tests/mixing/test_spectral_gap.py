"""The gap and the conductance where a region of little mass determines them: antimodes, tails and poles."""

import math

import numpy as np
import pytest

import explorer as ex
from tests.mixing.dense_operator import DenseOperator

LINE, PLANE = ex.Box([-np.inf], [np.inf]), ex.Box([-np.inf] * 2, [np.inf] * 2)
HALF_LINE = ex.Box([0], [np.inf])


def build_cube(half_width, dimension):
    return ex.Box([-half_width] * dimension, [half_width] * dimension)


@pytest.mark.parametrize(
    ("formula", "body"),
    [
        ("exp(-(x-6)^2-y^2)+exp(-(x+6)^2-y^2)", build_cube(10, 2)),
        ("exp(-x^2)+2exp(-(x-20)^2)+3exp(-(x+7)^2)", build_cube(100, 1)),
        ("exp(-x^2)+1e-30*exp(-(x-20)^2)", LINE),
        ("exp(-x^2)+exp(-100(x-900)^2)", build_cube(5000, 1)),
        ("max(abs(x)-1,0)", build_cube(2, 2)),
        ("max(1-r,0)+max(1-abs(r-4),0)", build_cube(5, 2)),
    ],
)
def test_conductance_separated_modes_is_zero_to_rounding(formula, body):
    phi = ex.conductance(ex.Formula(formula), body, radius=1)
    assert phi.lower == phi.spectral_gap == 0 and phi.gap_error < 1e-12
    assert 0 <= phi.upper < 1e-12


@pytest.mark.parametrize(
    ("formula", "log_density", "half_width"),
    [
        (
            "exp(-(x-3)^2)+0.31exp(-(x+3)^2)",
            lambda x: np.logaddexp(-((x - 3) ** 2), np.log(0.31) - (x + 3) ** 2),
            8,
        ),
        (
            "exp(-x^2)+1e-20*exp(-(x-10)^2)",
            lambda x: np.logaddexp(-(x**2), np.log(1e-20) - (x - 10) ** 2),
            15,
        ),
        ("(1+x^2/30)^(-15.5)", lambda x: -15.5 * np.log1p(x**2 / 30), 50),
        ("exp(-x^2)+1e-30", lambda x: np.logaddexp(-(x**2), np.log(1e-30)), 25),
        ("2+sin(3x)", lambda x: np.log(2 + np.sin(3 * x)), 5),
    ],
)
def test_conductance_interval_matches_dense_operator(formula, log_density, half_width):
    dense = DenseOperator(log_density, [-half_width], [half_width], 1, half_width / 500)
    gap = dense.compute_gap()
    min_conductance = min(dense.compute_conductance(dense.points[:, 0] < x) for x in dense.points[5::5, 0])
    for lazy, proposal_probability in ((False, 1), (True, 0.5)):
        phi = ex.conductance(ex.Formula(formula), build_cube(half_width, 1), radius=1, lazy=lazy)
        assert phi.spectral_gap == pytest.approx(proposal_probability * gap, rel=0.02)
        assert 0 < phi.lower <= proposal_probability * min_conductance and phi.upper == pytest.approx(
            proposal_probability * min_conductance, rel=0.06
        )


@pytest.mark.parametrize(
    ("formula", "log_density"),
    [
        ("exp(-2(r-2.5)^2)", lambda x, y: -2 * (np.hypot(x, y) - 2.5) ** 2),
        (
            "exp(-(x-2)^2-y^2)+0.1exp(-(x+2)^2-y^2)",
            lambda x, y: np.logaddexp(-((x - 2) ** 2), np.log(0.1) - (x + 2) ** 2) - y**2,
        ),
    ],
)
def test_conductance_square_matches_dense_operator(formula, log_density):
    expected = DenseOperator(log_density, [-4, -4], [4, 4], 1.5, 0.2).compute_gap()
    phi = ex.conductance(ex.Formula(formula), build_cube(4, 2), radius=1.5)
    assert phi.spectral_gap == pytest.approx(expected, rel=0.04)
    assert 0 < phi.lower <= expected / 2 <= phi.upper


@pytest.mark.parametrize(
    ("density", "body"),
    [
        (ex.StudentT(30), LINE),
        (ex.StudentT(1e6), PLANE),
        (ex.StudentT(30), build_cube(np.inf, 5)),
        (ex.Cauchy(), HALF_LINE),
        (ex.SConcave(-0.01), ex.Box([0, -1], [np.inf, 1])),
        (ex.Formula("exp(-abs(x)^0.9)"), LINE),
        (ex.Formula("exp(-x^2)+1e-30/(1+x^2)"), LINE),
        (ex.Formula("exp(-(x-2y)^2)/(1+x^2)^20"), PLANE),
        (ex.Formula("x^(-0.1)"), ex.Box([0], [1])),
        (ex.Formula("-log(x)"), ex.Box([0], [1])),
    ],
    ids=str,
)
def test_conductance_heavy_tail_or_pole_is_exactly_zero(density, body):
    phi = ex.conductance(density, body, radius=1, draws=2000)
    assert phi.lower == phi.upper == phi.spectral_gap == phi.gap_error == 0
    assert phi.s_conductance(0.1)[0] > 0.001


@pytest.mark.parametrize(
    ("density", "body", "rate"),
    [
        (ex.SConcave(0), LINE, 1),
        (ex.Formula("exp(-3x)"), HALF_LINE, 3),
        (ex.Formula("exp(-x^2)+1e-30*exp(-abs(x)/2)"), LINE, 0.5),
    ],
    ids=str,
)
def test_conductance_exponential_tail_matches_essential_spectrum(density, body, rate):
    # The spectrum of the tail e^(−ax) starts at ½ E(1 − e^(−a|z|/2))², for a step z.
    expected = (1 + 4 * math.expm1(-rate / 2) / rate - math.expm1(-rate) / rate) / 2
    phi = ex.conductance(density, body, radius=1)
    assert phi.spectral_gap == pytest.approx(expected, abs=phi.gap_error)
    assert 0.45 * expected < phi.lower <= expected / 2


def test_conductance_heavy_tail_beyond_any_grid_has_no_lower_bound():
    phi = ex.conductance(ex.StudentT(30), build_cube(1000, 2), radius=1, draws=2000)
    assert phi.lower == 0 and phi.spectral_gap is None


def test_conductance_radius_spanning_support_gives_acceptance_at_peak():
    density = ex.Formula("0.025max(1-(x+3.18)^2/1.8,0)+0.227max(1-(x+3.47)^2/0.79,0)")
    dense = DenseOperator(lambda x: density.log_density(x[:, None]), [-5], [-1.5], 2.23, 0.005)
    phi = ex.conductance(density, build_cube(6.1, 1), radius=2.23)
    assert phi.spectral_gap == pytest.approx(dense.compute_gap(), rel=0.005)


def test_conductance_narrow_spike_is_bounded_by_its_acceptance():
    phi = ex.conductance(ex.Formula("1+1000exp(-1e8*(x-0.3)^2)"), ex.Box([0], [1]), radius=0.2, draws=2000)
    acceptance = (1 + 1000 * math.sqrt(math.pi) * 1e-4 / 0.4) / 1001
    assert phi.lower <= acceptance / 2 and phi.upper == pytest.approx(acceptance, rel=0.05)


def test_s_conductance_three_modes_skips_antimode_below_mass_floor():
    density = ex.Formula("0.02exp(-(x+10)^2)+exp(-x^2)+0.7exp(-(x-6)^2)")
    phi = ex.conductance(density, build_cube(15, 1), radius=1)
    masses = [phi.s_conductance(mass_floor)[2].mass for mass_floor in (0.0, 0.1)]
    # The second cut is an interval about the middle mode, which leaves both others outside.
    assert np.minimum(masses, np.subtract(1, masses)) == pytest.approx([0.02 / 1.72, 0.72 / 1.72], rel=0.01)
