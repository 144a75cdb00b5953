"""The Sample page, without a browser."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.ui.sample import diagnostics
from explorer.ui.sample.export import build_reproduction_script, encode_draws_csv, encode_draws_npy
from explorer.walks.findings import ConvergenceCode
from explorer.walks.steps.registry import WALK_DEFINITIONS


def read_metrics_and_text(page):
    """Return the page's metrics by label, and all of its Markdown."""
    assert not page.exception and not page.error
    return {metric.label: metric.value for metric in page.metric}, " ".join(
        element.value for element in page.markdown
    )


def read_charts(page):
    return [json.loads(chart.proto.spec) for chart in page.get("plotly_chart")]


def test_sample_page_default_shows_exact_draws_and_marginals(open_app):
    page = open_app("sample")
    metrics, text = read_metrics_and_text(page)
    assert "Exact draws" in text and float(metrics["Max R-hat"]) < 1.01
    assert [trace["name"] for trace in read_charts(page)[1]["data"]] == ["Draws", "Exact marginal"]


def test_sample_page_view_change_reuses_draws(open_app, monkeypatch):
    page = open_app("sample", walk="coordinate", n=4, density="cauchy")
    assert "Well mixed" in read_metrics_and_text(page)[1]
    monkeypatch.setattr("explorer.walks.sampling.Target", None)
    page.button_group(key="view").set_value("traces").run()
    page.selectbox(key="x").set_value(3).run()
    assert [chart["layout"]["yaxis"]["title"]["text"] for chart in read_charts(page)[::2]] == [
        "x₃",
        "radius |x − median|",
    ]
    table = page.button_group(key="view").set_value("table").run().dataframe[0].value
    assert len(table) == 5 and (table[["Bulk ESS", "Tail ESS"]] > 400).all(axis=None)


@pytest.mark.filterwarnings("ignore::explorer.walks.diagnostics.MixingWarning")
@pytest.mark.parametrize("view", ["draws", "traces", "table"])
def test_sample_page_frozen_run_shows_no_ess(open_app, view):
    metrics, text = read_metrics_and_text(open_app("sample", walk="ball", step=1e9, thin=10, view=view))
    assert "Frozen" in text and not any("ESS" in label for label in metrics)


def test_sample_page_unmixed_run_shows_warning(open_app):
    text = read_metrics_and_text(open_app("sample", walk="ball", step=0.01, thin=1))[1]
    assert "Do not trust" in text and "Well mixed." not in text
    assert "the chains disagree on" in text and "automatic choice of walk" in text and "walk=" not in text


def test_sample_page_every_finding_has_a_remedy():
    assert set(diagnostics._REMEDIES) == set(ConvergenceCode)


@pytest.mark.parametrize("name", WALK_DEFINITIONS)
def test_sample_page_radius_control_follows_registry(open_app, name):
    page = open_app("sample", walk=name, draws=100)
    assert page.number_input(key="step").disabled != WALK_DEFINITIONS[name].has_radius


def test_sample_page_uniform_integral_shows_exact_volume(open_app):
    metrics, _ = read_metrics_and_text(open_app("sample", task="integrate", density="uniform", n=3))
    value, error = map(float, metrics["Volume"].split("±"))
    assert metrics["Volume by formula"] == "64" and abs(value - 64) < 3.5 * error < 3


def test_sample_page_maximum_on_facet_shows_lower_bound(open_app):
    link = {"body": "inequalities", "body_text": "x >= 1; y >= -1", "density": "gaussian"}
    metrics, text = read_metrics_and_text(open_app("sample", task="maximise", **link))
    assert "global maximum" in text and (metrics["x"], metrics["y"]) == ("1", "0")
    assert metrics["Maximum of f"] == "≥ 0.60653"


@pytest.mark.parametrize("task", ["sample", "integrate", "maximise"])
@pytest.mark.parametrize(
    "link",
    [
        {"n": 1, "s": 1},
        {"body": "space", "density": "cauchy", "n": 3},
        {"body": "inequalities", "body_text": "0 <= x <= 3; y = 1", "density": "uniform"},
    ],
    ids=["line", "unbounded", "lower-dimensional"],
)
def test_sample_page_each_task_and_body_renders_charts(open_app, task, link):
    page = open_app("sample", task=task, **link)
    assert not any(
        word in value for value in read_metrics_and_text(page)[0].values() for word in ("nan", "undefined")
    )
    assert read_charts(page) and all(chart["data"] for chart in read_charts(page))


@pytest.mark.parametrize(
    "link",
    [
        {"body": "simplex", "body_rotate": True, "density": "student"},
        {"body": "space", "density": "formula"},
        {"body": "ellipsoid"},
        {"body": "inequalities", "body_text": "x + y + z = 1; x >= 0; y >= 0; z >= 0"},
    ],
)
def test_reproduction_script_executed_repeats_draws(open_app, link):
    problem = open_app("sample", task="maximise", **link).session_state["_problem"]
    options, namespace = {"draws": 60, "walk": "coordinate", "thin": None, "seed": 5}, {}
    exec(build_reproduction_script(problem, "sample", options), namespace)
    assert np.array_equal(namespace["run"].draws, ex.sample(problem.density, problem.body, **options).draws)


def test_encode_draws_round_trip_preserves_values_and_columns():
    draws = np.random.default_rng(0).random((2, 3, 2))
    assert np.array_equal(np.load(io.BytesIO(encode_draws_npy(draws))), draws)
    table = pd.read_csv(io.BytesIO(encode_draws_csv(draws, ["chain", "=A1"])))
    assert list(table) == ["chain", "draw", "chain (2)", "'=A1"]
    assert table.iloc[4].tolist() == [2, 2, *draws[1, 1]]
