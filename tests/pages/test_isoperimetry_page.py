"""The Isoperimetry page: its results at default and extreme settings."""

import pytest


def get_metrics(page):
    return {metric.label: metric.value for metric in page.metric}


def test_slab_view_formula_leaves_both_hypotheses_unproved(open_app):
    page = open_app("isoperimetry", density="formula", density_formula="exp(-r)")
    text = " ".join(element.value for element in [*page.markdown, *page.caption])
    assert text.count("which is no proof") == 2


def test_needle_view_s_across_threshold_changes_shape(open_app):
    pages = (open_app("isoperimetry", view="needle", s=s) for s in (0, -1, -1.1))
    assert [get_metrics(page)["Shape of *h*"] for page in pages] == ["Unimodal", "Flat", "Not unimodal"]


def test_cone_view_reference_cone_shows_ratio(open_app):
    page = open_app("isoperimetry", view="cone", delta="1e-3")
    assert get_metrics(page)["Ratio π(∂S) / smaller side"] == "0.04541"


def test_cone_view_neck_outside_cone_shows_error(open_app):
    page = open_app("isoperimetry", view="cone", epsilon=0.1)
    assert "behind the cone's base" in page.error[0].value


@pytest.mark.parametrize(
    "settings",
    [
        {"n": 1, "s": -2, "position": 0, "width": 0.01},
        {"n": 100, "s": 1, "size": 100},
        {"view": "needle", "n": 100, "s": 1, "hardest": False, "taper": -1},
        {"view": "needle", "body": "simplex", "density": "uniform"},
        {"view": "cone", "cone_n": 200},
        {"view": "walkers", "walk_n": 20, "start": "narrow", "steps": 200},
    ],
)
def test_page_extreme_settings_shows_results(open_app, settings):
    page = open_app("isoperimetry", **settings)
    assert not page.error and not page.warning
    assert page.get("plotly_chart") and "undefined" not in str(get_metrics(page))
