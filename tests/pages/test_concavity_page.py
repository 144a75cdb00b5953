"""The Concavity page: its results at default and extreme settings."""

import pytest


def get_metrics(page):
    return {metric.label: metric.value for metric in page.metric}


def test_chord_view_lower_tested_s_changes_verdict_to_holds(open_app):
    page = open_app("concavity")
    assert get_metrics(page)["Definition 1"] == "Fails"
    page.select_slider(key="test").set_value(0.0).run()
    assert get_metrics(page)["Definition 1"] == "Holds"


def test_search_view_cauchy_s_rounded_by_link_is_not_refuted(open_app):
    page = open_app("concavity", view="search", density="cauchy", everywhere=True, test=-1 / 3)
    assert get_metrics(page)["Largest *s* not refuted"] == "≤ −0.33333"
    assert get_metrics(page)["*s* = −1/3"] == "Not refuted"
    text = " ".join(element.value for element in page.markdown)
    assert "This chord refutes $s$ = −0.3." in text and "refute, but not prove" in text


def test_chord_view_chord_outside_support_shows_error_and_keeps_chart(open_app):
    page = open_app("concavity", body="ball", from_across=1, from_up=0.9, to_across=0.9, to_up=1)
    assert "zero all along" in page.error[0].value and len(page.get("plotly_chart")) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"n": 1, "s": 1, "size": 100, "test": "-inf"},
        {"view": "search", "n": 100, "s": -2, "test": 1},
        {"view": "spectrum", "n": 3, "density": "uniform"},
    ],
)
def test_page_extreme_settings_shows_results(open_app, settings):
    page = open_app("concavity", **settings)
    assert not page.error and not page.warning
    assert page.get("plotly_chart") and "undefined" not in str(get_metrics(page))


def test_chord_view_drag_across_chart_sets_endpoints(visit):
    page = visit("/concavity")
    chart = page.locator(".st-key-segment_chart .nsewdrag")
    chart.hover()
    box = chart.bounding_box()
    page.mouse.move(box["x"] + 0.8 * box["width"], box["y"] + 0.5 * box["height"])
    page.mouse.down()
    page.mouse.move(box["x"] + 0.2 * box["width"], box["y"] + 0.5 * box["height"], steps=8)
    page.mouse.up()
    page.wait_for_url("**from_across=0.6*to_across=-0.6*")
    page.get_by_text("along this chord").wait_for()
