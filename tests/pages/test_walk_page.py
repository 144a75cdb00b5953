"""The Walk page and the shared problem controls, without a browser."""

import json
from pathlib import Path

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.ui.problem.last_fit import FittedTarget
from explorer.walks.steps.registry import WALK_DEFINITIONS

PAGES_DIRECTORY = Path(__file__).resolve().parents[2] / "pages"


def get_payload(page):
    assert not page.exception and not page.error
    (player,) = page.get("bidi_component")
    assert player.proto.ByteSize() < 5e6
    return json.loads(player.proto.bytes, parse_constant=pytest.fail)


def get_problem(page):
    return page.session_state["_problem"]


@pytest.mark.parametrize("body", ["box", "ball", "simplex", "cross-polytope", "ellipsoid", "cone"])
@pytest.mark.parametrize(("n", "density"), [(1, "cauchy"), (2, "s"), (3, "gaussian"), (100, "uniform")])
def test_walk_page_named_bodies_have_exact_marginals(open_app, body, n, density):
    scene = get_payload(open_app("walk", body=body, n=n, density=density, view="body"))["scene"]
    assert scene["hasExactMarginals"] and len(scene["marginals"]) == (2 if n > 3 else n)
    assert scene["limits"][0][1] - scene["limits"][0][0] == pytest.approx(4)
    assert ("projection" in scene["caption"]) == (n > 3)


def test_walk_page_no_exact_marginal_is_labelled_as_estimate(open_app):
    scene = get_payload(open_app("walk", body="simplex", n=5))["scene"]
    assert not scene["hasExactMarginals"] and "stimate" in scene["marginalLabel"]


def test_walk_page_largest_payload_is_under_size_limit(open_app):
    tracks = get_payload(open_app("walk", n=3, walkers="cloud", rival="ball"))["tracks"]
    assert [track["walkerCount"] for track in tracks] == [2000, 2000]


@pytest.mark.parametrize(
    ("walk", "shape"),
    [("dikin", "ellipsoid"), ("hit-and-run", "chord"), ("coordinate", "chord"), ("billiard", "path")],
)
def test_walk_page_each_walk_has_its_proposal_shape(open_app, walk, shape):
    assert [track["proposalShape"] for track in get_payload(open_app("walk", rival=walk))["tracks"]] == [
        "ellipsoid",
        shape,
    ]


def test_walk_page_explanation_describes_every_registered_walk(open_app):
    markdown = " ".join(element.value for element in open_app("walk").markdown)
    assert [walk.title for walk in WALK_DEFINITIONS.values() if walk.summary not in markdown] == []


@pytest.mark.parametrize(("rival", "expected_count"), [("dikin", 2), ("ball", 1), ("hit-and-run", 1)])
def test_walk_page_race_shows_acceptance_rate_of_each_metropolis_walk(open_app, rival, expected_count):
    assert len(open_app("walk", rival=rival).metric) == expected_count


def test_walk_page_axis_change_keeps_run(open_app):
    page = open_app("walk", n=5)
    before = get_payload(page)
    after = get_payload(page.selectbox(key="x").set_value(4).run())
    assert after["runId"] == before["runId"] and after["scene"]["axisNames"] == ["x₄", "x₁"]


def test_sidebar_page_switch_keeps_settings(open_app):
    page = open_app("walk", n=3, body="ball", s=-0.4, radius=0.25, seed=7, walkers="cloud")
    problem = get_problem(page)
    assert (problem.density, problem.body) == (ex.SConcave(-0.4), ex.Ball([0, 0, 0], 2))
    page.switch_page(str(PAGES_DIRECTORY / "fit.py")).run()
    assert "body" not in page.query_params
    page.switch_page(str(PAGES_DIRECTORY / "walk.py")).run()
    assert get_problem(page) == problem and set(page.query_params) == {
        "n",
        "body",
        "s",
        "radius",
        "seed",
        "walkers",
    }


def test_sidebar_threshold_in_link_is_restored_exactly(open_app):
    page = open_app("walk", n=4, s=-1 / 3)
    assert get_problem(page).density.s == -1 / 3
    assert {"−1/3", "−1/5", "0", "−2", "1"} <= set(page.select_slider(key="s").options)


@pytest.mark.parametrize(
    ("settings", "expected_properties", "expected_names"),
    [
        (
            {"body": "inequalities", "body_text": "a, b, c >= 0\na + b + c = 1"},
            (3, True, True),
            ["a", "b", "c"],
        ),
        ({"body": "inequalities", "body_text": "x >= 0; y >= x"}, (2, False, False), ["x", "y"]),
        ({"body": "table", "body_table": "1, 2; -1, 2"}, (1, True, False), ["x₁"]),
        ({"body": "hull", "body_hull": "0 0\n1 1"}, (2, True, True), ["x₁", "x₂"]),
        (
            {"body": "random", "n": 3, "body_stretch": 30, "body_rotate": True},
            (3, True, False),
            ["x₁", "x₂", "x₃"],
        ),
    ],
)
def test_walk_page_user_defined_body_renders_with_its_names(
    open_app, settings, expected_properties, expected_names
):
    page = open_app("walk", **settings)
    actual = get_problem(page).body
    assert (actual.dimension, actual.is_bounded, actual.is_lower_dimensional) == expected_properties
    assert get_payload(page)["scene"]["axisNames"] == expected_names and not page.warning


def test_sidebar_uploaded_body_keeps_names_and_is_private(open_app):
    page = open_app("walk", body="table", body_source="file")
    assert "needs a file" in page.error[0].value
    page.file_uploader[0].set_value(("facets.csv", b"oil,gas,b\n1,1,3\n-1,0,1\n0,-1,1\n", "text/csv")).run()
    assert get_payload(page)["scene"]["axisNames"] == ["oil", "gas"] and get_problem(page).private
    assert np.ravel(get_problem(page).body.bounds) == pytest.approx([-1, -1, 4, 4])
    assert open_app("walk", **page.query_params).error


@pytest.mark.parametrize(
    ("settings", "density", "verdict"),
    [
        ({"n": 4, "s": -1 / 3}, ex.SConcave(-1 / 3), "Theorem 5 holds"),
        ({"n": 4, "s": -0.34}, ex.SConcave(-0.34), "No guarantee"),
        ({"s": 1}, ex.SConcave(1), "falls to zero"),
        ({"s": 0.25}, ex.SConcave(0.25), "Theorem 5 holds"),
        ({"density": "student", "body": "space"}, ex.StudentT(3), "No guarantee"),
        ({"density": "cauchy", "body": "space", "density_A": "0.1"}, ex.Cauchy(0.1), "Theorem 6 holds"),
        (
            {"density": "cauchy", "density_A": "[[2, 1], [1, 2]]", "density_m": "1 −1"},
            ex.Cauchy([[2, 1], [1, 2]], [1, -1]),
            "Theorem 5 holds",
        ),
        ({"density": "formula", "density_formula": "1 + x^2"}, ex.Formula("1 + x^2"), "unknown"),
    ],
)
def test_sidebar_each_density_states_expected_guarantee(open_app, settings, density, verdict):
    page = open_app("walk", **settings)
    assert get_problem(page).density == density and verdict in page.sidebar.caption[-1].value


def test_sidebar_fitted_density_supplies_body_and_names(open_app):
    page = open_app("walk", density="fitted")
    assert "no fit here yet" in page.error[0].value
    target = Target(ex.Gaussian(), ex.Box([0, -np.inf], [1, np.inf]))
    page.session_state["_fitted"] = FittedTarget(target, ("<b>mass", "![](beak)"), "birds_*.csv")
    assert get_payload(page.run())["scene"]["axisNames"] == ["<b>mass", "![](beak)"]
    assert (
        get_problem(page).body == target.body.with_names(["<b>mass", "![](beak)"])
        and get_problem(page).private
    )
    assert page.sidebar.caption[0].value.startswith(r"birds\_\*.csv")


def test_sidebar_empty_body_shows_error_and_keeps_other_settings(open_app):
    page = open_app("walk", body="inequalities", body_text="x >= 1; x <= 0", s=-0.25, walkers="cloud")
    assert "empty" in page.error[0].value and not page.warning
    page.text_area(key="body_text").set_value("0 <= x <= 1").run()
    assert (
        get_problem(page).density == ex.SConcave(-0.25)
        and get_payload(page)["tracks"][0]["walkerCount"] == 2000
    )


def test_walk_page_invalid_start_shows_error_and_keeps_text(open_app):
    page = open_app("walk", start="1, two", body="cone")
    assert "start must be numbers" in page.error[0].value
    assert page.text_input(key="start").value == "1, two" and page.selectbox(key="body").value == "cone"
