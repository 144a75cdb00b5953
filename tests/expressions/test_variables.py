"""A formula's names resolve to its body's variables."""

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.densities.chord_search import search_chords
from explorer.geometry.builders import from_inequalities, from_points, from_table
from explorer.mixing.isoperimetry.slabs import Slicer
from explorer.walks.diagnostics import diagnose_chains

POINT = np.array([2.0, 3.0, 5.0])
RECIPES = "0 <= flour <= 1; 0 <= sugar <= 2"
MIXTURES = "flour + sugar + butter = 1; flour, sugar, butter >= 0"


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (["t", "x"], "x", 3),
        (["t", "x"], "xt^2", 12),
        (["t", "x"], "x1 + 10x", 32),
        (["y", "x"], "x", 3),
        (["x0", "x1"], "x1", 3),
        (["X", "Y"], "y", 3),
        (["flour", "sugar"], "Flour(1 + sugar)", 8),
        (["flour", "sugar"], "x1 x2^2", 18),
        (["flour", "sugar"], "xy^2", 18),
        (["a", "b", "ab"], "ab + a b", 11),
        (["a", "b"], "2ab^2", 36),
        (["e", "r", "pi"], "e^2r + pi", 17),
        (["d", "e", "f"], "d+2e+3f", 23),
        (["cost", "t"], "cost", 2),
        (["max", "log"], "max(max, log) + log*2", 9),
        (["Mass (g)", "m²"], '"Mass (g)" + mass_g*"m²"', 8),
    ],
)
def test_formula_bind_named_body_resolves_variables(names, text, expected):
    bound = ex.Formula(text).bind_names(names)
    assert np.exp(bound.log_density(POINT[: len(names)])) == pytest.approx(expected)
    assert bound.bind_names(names) is bound and bound == ex.Formula(text, names)


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["t", "x"], "y"),
        (["t", "x"], "cost"),
        (["x0", "x1"], "x2"),
        (["flour", "sugar"], "flour*x"),
        (["flour", "sugar"], "rye"),
        (["flour", "sugar"], "x3"),
        (["x1", "x2"], "flour"),
    ],
)
def test_formula_bind_unknown_name_raises_listing_names(names, text):
    with pytest.raises(ex.InputError, match=f"variables are {', '.join(names)}"):
        ex.Formula(text).bind_names(names)


def test_formula_bind_other_body_follows_names():
    bound = ex.Formula("x", ["t", "x"])
    assert bound.bind_names(["x", "t"]).log_density([2.0, 3.0]) == pytest.approx(np.log(2))
    assert bound.bind_names(["x1", "x2"]) is bound
    assert bound != ex.Formula("x") == ex.Formula("x", ["x1", "x2"])


def test_formula_log_density_unbound_name_raises():
    with pytest.raises(ex.InputError, match="no variable 'w'"):
        ex.Formula("w + 1").log_density([1.0])


@pytest.mark.parametrize(
    ("inequalities", "text", "expected"),
    [("0<=t<=10; 0<=x<=1", "x", 5), (RECIPES, "flour*sugar", 1), (MIXTURES, "flour*sugar", 3**0.5 / 24)],
)
def test_integrate_named_body_matches_closed_form(inequalities, text, expected):
    integral = ex.integrate(ex.Formula(text), from_inequalities(inequalities)[0], error=0.01, seed=0)
    assert abs(integral.log_value - np.log(expected)) < 4 * integral.log_error < 0.1


@pytest.mark.parametrize("inequalities", [RECIPES, MIXTURES], ids=["full-dimensional", "lower-dimensional"])
@pytest.mark.parametrize(
    "compute_result",
    [
        lambda *problem: ex.sample(*problem, draws=20, seed=0).draws,
        lambda *problem: ex.maximize(*problem, seed=0).x,
        lambda *problem: ex.tv_decay(*problem, radius=0.3, steps=3, seed=0).upper,
        lambda *problem: ex.conductance(*problem, radius=0.3, seed=0).upper,
        lambda *problem: search_chords(*problem, seed=0).largest_s,
        lambda *problem: Slicer(*problem, seed=0).slab([1, 0], 0.1, 0.3).mass,
    ],
    ids=["sample", "maximize", "tv_decay", "conductance", "search_chords", "Slicer"],
)
def test_entry_point_named_formula_equals_positional_formula(inequalities, compute_result):
    body, names = from_inequalities(inequalities)
    unnamed = body.with_names([f"x{index + 1}" for index in range(len(names))])
    np.testing.assert_array_equal(
        compute_result(ex.Formula("sugar^2*flour"), body), compute_result(ex.Formula("x2^2*x1"), unnamed)
    )


def test_builders_data_frame_columns_become_names():
    frame = pd.DataFrame({"flour": [1, -1, 0], "sugar": [1, 0, -1], "limit": [1, 0, 0]})
    assert from_table(frame).names == from_points(frame[["flour", "sugar"]]).names == ("flour", "sugar")


def test_diagnostics_named_variables_appear_in_problem():
    draws = np.random.default_rng(0).normal(size=(4, 300, 2))
    draws[0, :, 1] += 5
    draws[1, :, 1] -= 5
    diagnostics = diagnose_chains(draws, names=["flour", "radius"])
    assert len(set(diagnostics.names)) == 3 and diagnostics.names[:2] == ("flour", "radius")
    assert "disagree on radius" in diagnostics.problem
