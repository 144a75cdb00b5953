"""The Descent page: each view, the presets, an upload and bad input."""

import numpy as np
import pytest

from explorer.ui.descent.presets import PRESETS

GEYSER = {"data": "faithful", "columns": ["waiting"]}


def get_metrics(page):
    assert not page.exception and not page.error and not page.warning
    return {metric.label: metric.value for metric in page.metric}


def test_descent_view_default_shows_converged_run(open_app):
    page = open_app("descent")
    assert float(get_metrics(page)["Gap left"].split()[0]) < 0.002
    assert len(page.get("plotly_chart")) == 2


@pytest.mark.parametrize(
    ("settings", "label", "expected_prefix"),
    [
        (GEYSER | {"view": "bounds", "step": "paper", "method": "both", "iterations": 5}, "L", "18,971"),
        (GEYSER | {"view": "noise"}, "Measured power of S", ("−0.4", "−0.5")),
        ({"view": "tent", "data": "faithful", "columns": ["eruptions"]}, "Tent", "−1.217"),
        ({"view": "tent", "data": "faithful", "log": False}, "Tent", "≥ −4.315"),
        (
            {"view": "consistency", "law": "mixture", "degrees": [2], "p": 2},
            "Degree 2, at 30,000 rows",
            "0.3",
        ),
    ],
)
def test_descent_page_each_view_shows_expected_metric(open_app, settings, label, expected_prefix):
    assert get_metrics(open_app("descent", **settings))[label].startswith(expected_prefix)


def test_preset_click_sets_controls(open_app):
    page = open_app("descent", iterations=5)
    page.button(key="preset-1/L is slow").click().run()
    assert page.selectbox(key="step").value == "paper"
    assert float(get_metrics(page)["Gap left"]) > 1.5


@pytest.mark.parametrize("title", PRESETS)
def test_preset_as_link_renders_without_error(open_app, title):
    assert get_metrics(open_app("descent", **{**PRESETS[title], "iterations": 5}))


def test_descent_view_uploaded_column_name_is_escaped(open_app):
    rows = np.random.default_rng(0).normal(size=60).round(3)
    page = open_app("descent", iterations=5)
    content = "\n".join(["<b>size</b>", *map(str, rows)]).encode()
    page.file_uploader[0].set_value(("a.csv", content, "text/csv")).run()
    assert get_metrics(page)["Samples"] == "1,500"
    assert "<b>" not in page.get("plotly_chart")[0].proto.spec.replace("\\u003c", "<").replace("\\u003e", ">")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"columns": []}, "Choose one or two columns"),
        ({"view": "consistency", "degrees": []}, "at least one degree"),
        ({"iterations": 5_000, "growth": 2.5}, "at most"),
    ],
)
def test_descent_page_invalid_settings_show_cause(open_app, settings, cause):
    assert cause in open_app("descent", **settings).error[0].value
