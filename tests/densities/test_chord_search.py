"""Power means, Definition 1 on a chord, and the search for the largest s."""

import math

import numpy as np
import pytest

import explorer as ex
from explorer.densities.chord_search import breaking_chord, search_chords
from explorer.densities.chords import chord, trim_to_support
from explorer.densities.power_means import compute_log_power_mean, invert_power_mean
from explorer.densities.spectrum import borell_kappa, bound_concavity, compute_concavity_threshold
from explorer.densities.target import Target


def build_cube(n, half_width=2.0):
    return ex.Box(np.full(n, -half_width), half_width)


@pytest.mark.parametrize(
    ("s", "mean"), [(1, 5), (0.5, 4), (0, 3), (1e-14, 3), (-1, 1.8), (-math.inf, 1), (math.inf, 9)]
)
def test_power_mean_classical_powers_match_closed_forms(s, mean):
    assert np.exp(compute_log_power_mean(0, math.log(9), [0, 0.5, 1], s)) == pytest.approx([1, mean, 9])


def test_invert_power_mean_with_underflowing_values_bounds_s_from_above():
    rng = np.random.default_rng(0)
    a, b = rng.normal(-5000, 3, (2, 50))
    weights = rng.uniform(0.1, 0.9, 50)
    for s in (-1.5, -0.01, 0.0, 0.7):
        powers = invert_power_mean(a, b, weights, compute_log_power_mean(a, b, weights, s) + 1e-11)
        assert (powers >= s).all() and powers == pytest.approx(s, abs=1e-6)
    assert invert_power_mean(0, 1, 0.5, [-0.1, 1.1]).tolist() == [-math.inf, math.inf]


@pytest.mark.parametrize("s", [1, 0.25, 0, -1 / 3, -2])
def test_chord_on_ray_of_s_family_refutes_only_larger_s(s):
    ray = chord(ex.SConcave(s), [0.06, 0.08], [0.54, 0.72])
    assert not ray.breaks(s).any()
    assert ray.breaks(s + 1e-3)[1:-1].all()


def test_chord_with_zero_density_endpoint_refutes_nothing_until_trimmed():
    density, ends = ex.SConcave(0.5), np.array([[0.0], [3.0]])
    assert chord(density, *ends).largest_s == math.inf
    assert chord(
        density, *trim_to_support(Target(density, build_cube(1, 3)), ends)
    ).largest_s == pytest.approx(0.5)
    with pytest.raises(ex.InputError, match="zero all along"):
        trim_to_support(Target(density, build_cube(1, 3)), np.array([[2.5], [3.0]]))


@pytest.mark.parametrize(
    ("density", "body", "expected_s"),
    [
        (ex.SConcave(1), build_cube(2, 100), 1),
        (ex.SConcave(0), ex.Simplex(3), 0),
        (ex.SConcave(-2), build_cube(100, 100), -2),
        (ex.Cauchy(), build_cube(10, math.inf), -1 / 11),
        (ex.StudentT(3, A=[[2, 1], [0, 1]], m=[40, -7]), build_cube(2, math.inf), -1 / 5),
        # On a body the tightest chord is at the point farthest from the mode.
        (ex.Gaussian(), build_cube(5), 1 / 20),
        (ex.Cauchy(), ex.Ball([0, 0], 3), (1 / 9 - 1) / 3),
        (ex.Gaussian(), ex.Polytope(-np.eye(3), np.zeros(3), [[1, 1, 1]], [3]), 1 / 6),
        (ex.Formula("exp(-abs(x1) - x2^2)"), build_cube(2), 0),
        (ex.Formula("max(1 - r^2, 0)^3"), build_cube(3), 1 / 3),
        (ex.Formula("1 / (1 + abs(x1 + 30*x2 - x7))^3"), build_cube(10), -1 / 3),
        (ex.Formula("1 / sqrt(r)"), build_cube(2), -2),
    ],
)
def test_search_chords_known_concavity_gives_tight_upper_bound(density, body, expected_s):
    search = search_chords(density, body)
    assert expected_s <= search.largest_s <= expected_s + 2e-4
    assert body.contains(search.tightest_chord.ends).all()
    assert breaking_chord(density, body, expected_s, search) is None


@pytest.mark.parametrize(
    ("formula", "n"),
    [
        ("1 / ((1 + x1^2) * (1 + x2^2))", 30),
        ("exp(-(x - 1.2)^2) + exp(-(x + 1.2)^2)", 1),
        ("exp(-r^2) + 0.02 * exp(-50 * ((x - 1)^2 + (y - 1)^2 + z^2))", 3),
    ],
)
def test_search_chords_nonconvex_level_sets_refutes_quasi_concavity(formula, n):
    assert search_chords(ex.Formula(formula), build_cube(n)).largest_s == -math.inf


def test_search_chords_uniform_density_refutes_nothing():
    assert search_chords(ex.Uniform(), ex.Ball([0, 0], 1)).largest_s == math.inf


def test_breaking_chord_cauchy_has_large_violation_and_search_is_reproducible():
    density, body = ex.Cauchy(), build_cube(3, 10)
    search = search_chords(density, body, seed=4)
    x, y = breaking_chord(density, body, 0, search, seed=4).ends
    f_x, f_y, f_midpoint = (1 / (1 + point @ point) ** 2 for point in (x, y, (x + y) / 2))
    assert math.sqrt(f_x * f_y) - f_midpoint > 0.02 * max(f_x, f_y)
    assert (search_chords(density, body, seed=4).tightest_chord.ends == search.tightest_chord.ends).all()


def test_bound_concavity_same_density_is_proved_only_for_named_family():
    formula_bounds, family_bounds = (
        bound_concavity(ex.Formula("exp(-r)"), build_cube(2)),
        bound_concavity(ex.SConcave(0), build_cube(2)),
    )
    assert [formula_bounds.is_concave(s) for s in (-1, 0, 0.1)] == [None, None, False]
    assert [family_bounds.is_concave(s) for s in (-1, 0, 0.1)] == [True, True, False]


def test_threshold_and_borell_kappa_reference_points_match_closed_forms():
    assert [compute_concavity_threshold(n) for n in (1, 2, 5)] == [-math.inf, -1, -0.25]
    kappas = [borell_kappa(s, 4) for s in (math.inf, 1, 0, -1 / 5, -1 / 4, -1 / 3)]
    assert kappas == [0.25, 0.2, 0, pytest.approx(-1), -math.inf, None]


@pytest.mark.parametrize(
    "call",
    [
        lambda: chord(ex.Gaussian(), [1, 1], [1, 1]),
        lambda: chord(ex.Gaussian(), [1, 1], [1, 2, 3]),
        lambda: chord(ex.Gaussian(), [0], [math.nan]),
        lambda: search_chords(build_cube(2), ex.Gaussian()),
        lambda: search_chords(ex.Formula("0 * x"), build_cube(2)),
    ],
)
def test_chord_functions_invalid_input_raises(call):
    with pytest.raises(ex.InputError):
        call()
