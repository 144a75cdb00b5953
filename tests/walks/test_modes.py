"""Formulas with several modes: each mode gets its fraction of the draws and of the integral."""

import math

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.walks.diagnostics import MixingWarning
from explorer.walks.findings import ConvergenceCode
from explorer.walks.watching.long_run import long_run

pytestmark = pytest.mark.filterwarnings("error::explorer.walks.diagnostics.MixingWarning")

PI = math.pi
HEAVY_FAR_MODE = "exp(-r^2/2) + 100exp(-((x-15)^2+(y-15)^2)/2)"
SHIFTED_SQUARE = "+".join(f"(x{i + 1}-5)^2" for i in range(10))


def build_cube(dimension, half_width):
    return ex.Box([-half_width] * dimension, [half_width] * dimension)


# The formula, the body, the mass beyond x1 = threshold as a fraction, and the total mass.
MIXTURES = {
    "heavy far mode": (HEAVY_FAR_MODE, build_cube(2, 30), 7.5, 100 / 101, 202 * PI),
    "unbounded": (HEAVY_FAR_MODE, build_cube(2, np.inf), 7.5, 100 / 101, 202 * PI),
    "spike in a tail": ("exp(-r^2/2) + 3e8exp(-1e8((x-6)^2+(y-1)^2)/2)", build_cube(2, 30), 5, 0.75, 8 * PI),
    "no sum": (
        "exp(-min(r^2, (x-20)^2+(y-20)^2-1))",
        build_cube(2, 40),
        10,
        math.e / (1 + math.e),
        PI * (1 + math.e),
    ),
    "crossed ridges": (
        "exp(-(x+y)^2/8-500(x-y)^2) + exp(-500(x+y-30)^2-(x-y)^2/8)",
        build_cube(2, 40),
        7.5,
        0.5,
        PI / math.sqrt(500 / 8),
    ),
    "small supports": (
        "max(1-(x-30)^2-(y-30)^2, 0) + 2max(1-(x+30)^2-(y+10)^2, 0)",
        build_cube(2, 50),
        0,
        1 / 3,
        1.5 * PI,
    ),
    "ten dimensions": (
        f"exp(-r^2/2) + 3*2^10*exp(-2({SHIFTED_SQUARE}))",
        build_cube(10, 10),
        3,
        0.75,
        4 * (2 * PI) ** 5,
    ),
}


@pytest.mark.parametrize(("text", "body", "threshold", "fraction", "mass"), MIXTURES.values(), ids=MIXTURES)
def test_sample_and_integrate_mixture_match_mode_masses(text, body, threshold, fraction, mass):
    run = ex.sample(ex.Formula(text), body, draws=4000, seed=0)
    assert run.diagnostics.well_mixed
    error = math.sqrt(fraction * (1 - fraction) / run.diagnostics.bulk_ess[0])
    assert (run.draws[..., 0] > threshold).mean() == pytest.approx(fraction, abs=5 * error)
    integral = ex.integrate(ex.Formula(text), body, error=0.03)
    assert abs(integral.log_value - math.log(mass)) < 3.5 * integral.log_error


def test_sample_spike_without_antimode_gets_its_mass():
    # The spike's mass is 1e-4·π times the integral of (exp(10·exp(−u)) − 1) over u > 0.
    spike = 1e-4 * PI * sum(10**k / (k * math.factorial(k)) for k in range(1, 60))
    formula = ex.Formula("exp(10exp(-1e4((x-0.3)^2 + y^2)))")
    draws = ex.sample(formula, build_cube(2, 1), draws=4000, seed=0).draws
    in_spike = np.hypot(draws[..., 0] - 0.3, draws[..., 1]) < 0.04
    assert in_spike.mean() == pytest.approx((spike + PI * 0.04**2) / (spike + 4), abs=0.02)


def test_sample_named_walk_jumps_between_modes():
    draws = ex.sample(ex.Formula(HEAVY_FAR_MODE), build_cube(2, 30), walk="ball", draws=4000, seed=0).draws
    assert (draws[..., 0] < 7.5).mean() == pytest.approx(1 / 101, abs=0.005)


def test_sample_plain_ball_walk_in_one_mode_is_not_well_mixed():
    with pytest.warns(MixingWarning, match=r"no chain reached the mode near \(1[45]"):
        run = ex.sample(
            ex.Formula(HEAVY_FAR_MODE), build_cube(2, 30), radius=1.5, start=[0, 0], thin=None, seed=0
        )
    assert not run.diagnostics.well_mixed
    (finding,) = run.diagnostics.findings
    assert finding.code is ConvergenceCode.MISSED_MODE and finding.value > 0.9
    assert finding.location == pytest.approx((15, 15), abs=0.5)


def test_long_run_mixture_visits_both_modes():
    draws = long_run(Target(ex.Formula(HEAVY_FAR_MODE), build_cube(2, 30))).draws
    assert (draws[:, 0] < 7.5).mean() == pytest.approx(1 / 101, abs=0.005)


def test_maximize_spike_in_a_tail_is_found():
    result = ex.maximize(ex.Formula("exp(-r^2/2) + 2exp(-1e6((x-15)^2+(y-15)^2))"), build_cube(2, 30))
    assert result.x == pytest.approx([15, 15]) and result.value == pytest.approx(2)
