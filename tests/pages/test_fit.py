import base64
import io
import json
import runpy
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import streamlit as st
from scipy import stats

import explorer as ex
from explorer.fitting.groups import GroupFits
from explorer.tables.catalog import EXAMPLES
from explorer.ui.datasets import DataSource
from explorer.ui.fit import views
from explorer.ui.fit.export import export_scored_rows
from explorer.ui.fit.script import generate_load_script
from explorer.ui.fit.settings import FitDataSettings, FitSettings
from explorer.ui.fit.state import fit_layers, validate_table
from tests.conftest import find_control
from tests.fitting.test_interface import MIXTURE, ROWS

ROOT = Path(__file__).resolve().parents[2]
INPUT_DIRECTORY = ROOT / "tests/tables/inputs"
VIEWS = ["density", "marginals", "slices", "summary", "checks", "unusual", "table", "download"]
MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
MASSES = (0.5, 0.9, 0.99)
PENGUINS = pd.read_csv(EXAMPLES["Penguins"].path)


def upload_file(page, name, content=None):
    content = (INPUT_DIRECTORY / name).read_bytes() if content is None else content
    page.file_uploader[0].set_value((name, content, "application/octet-stream")).run()
    assert not page.exception, page.exception[0].stack_trace
    return page


@pytest.fixture(autouse=True)
def record_rendered_model(monkeypatch):
    render_source_caption = views.render_source_caption

    def record_and_render(state):
        st.session_state["_model"] = state.layers[0].model
        render_source_caption(state)

    monkeypatch.setattr(views, "render_source_caption", record_and_render)


def get_model(page):
    return page.session_state["_model"]


def get_text(page):
    kinds = (page.markdown, page.caption, page.error, page.warning, page.info, page.success)
    return (
        " ".join(element.value for kind in kinds for element in kind).replace("\\", "").replace("\u2060", "")
    )


def click_button(page, label):
    return next(button for button in page.button if button.label == label).click().run()


def select_view(page, view):
    page.segmented_control(key="view").set_value(view).run()
    assert not page.exception, page.exception[0].stack_trace
    assert not page.error, page.error[0].value


def parse_number(text):
    return float(text.split()[0].replace("−", "-").replace(",", ""))


def test_fit_page_default_settings_shows_fitted_example(open_app):
    page = open_app("fit")
    assert len(page.get("plotly_chart")) == 1
    assert "No evidence of a second mode" in page.success[0].value
    fitted, gaussian = (parse_number(metric.value) for metric in page.metric[:2])
    assert fitted > gaussian + 0.2
    assert "Wolberg" in get_text(page)


def get_charts(page):
    return [json.loads(chart.proto.spec) for chart in page.get("plotly_chart")]


def get_traces(chart, name):
    return [trace for trace in chart["data"] if trace.get("name") == name]


def decode_array(values):
    """Return an array that Plotly serialised as a list or as base64."""
    if isinstance(values, dict):
        return np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"]).astype(float)
    return np.array(values, float)


def decode_points(trace):
    return np.column_stack([decode_array(trace[axis]) for axis in "xyz" if axis in trace])


def open_gaussian_fit(open_app, dimension, **settings):
    """Return the page for a fit of degree 2, the rows, and the same Gaussian from SciPy."""
    columns = MEASUREMENTS[:dimension]
    rows = PENGUINS[columns].dropna().to_numpy()
    page = open_app("fit", data="penguins", columns=columns, degree=2, **settings)
    assert not page.error, page.error[0].value
    return page, rows, stats.multivariate_normal(rows.mean(axis=0), np.cov(rows.T, bias=True))


def get_marginal(gaussian, column):
    return stats.norm(gaussian.mean[column], np.sqrt(gaussian.cov[column, column]))


def compute_enclosed_masses(points, mean, covariance):
    """Return the Gaussian's mass inside the contour through each point."""
    offsets = points - mean
    return stats.chi2.cdf(np.sum(offsets @ np.linalg.inv(covariance) * offsets, axis=1), len(mean))


def assert_curve_matches(trace, distribution, tolerance):
    x, y = decode_points(trace).T
    np.testing.assert_allclose(y, distribution.pdf(x), atol=tolerance * y.max())
    assert np.trapezoid(y, x) == pytest.approx(1, abs=0.02)


def test_density_view_one_column_plots_curve_histogram_and_intervals(open_app):
    page, rows, gaussian = open_gaussian_fit(open_app, 1)
    (chart,) = get_charts(page)
    assert chart["layout"]["xaxis"]["title"]["text"] == MEASUREMENTS[0]
    marginal = get_marginal(gaussian, 0)
    assert_curve_matches(*get_traces(chart, "Fit"), marginal, 1e-3)
    x, y = decode_points(*get_traces(chart, "Data")).T
    np.testing.assert_allclose(y[1:-1:2], np.histogram(rows, x[::2], density=True)[0], atol=1e-5)
    for mass in MASSES:
        interval = decode_points(*get_traces(chart, f"{mass:.0%}"))[[0, -1], 0]
        np.testing.assert_allclose(interval, marginal.interval(mass), atol=0.05)


def test_density_view_bootstrap_band_contains_curve(open_app):
    page, _, gaussian = open_gaussian_fit(open_app, 1, band=True)
    (chart,) = get_charts(page)
    upper, lower = np.split(decode_points(*get_traces(chart, "95% bootstrap band")), 2)
    expected = gaussian.pdf(upper[:, 0])
    assert (lower[::-1, 1] < expected).all() and (expected < upper[:, 1]).all()
    assert upper[:, 1].max() < 1.15 * expected.max()


@pytest.mark.parametrize(("dimension", "look"), [(2, "flat"), (3, "3d")])
def test_density_view_regions_enclose_stated_masses(open_app, dimension, look):
    page, rows, gaussian = open_gaussian_fit(open_app, dimension, look=look)
    (chart,) = get_charts(page)
    np.testing.assert_allclose(decode_points(*get_traces(chart, "Data")), rows, rtol=1e-6)
    for mass in MASSES:
        edge = decode_points(*get_traces(chart, f"{mass:.0%} of the mass"))
        np.testing.assert_allclose(
            compute_enclosed_masses(edge, gaussian.mean, gaussian.cov), mass, atol=0.01
        )


def test_density_view_surface_heights_match_pdf(open_app):
    page, _, gaussian = open_gaussian_fit(open_app, 2, look="3d")
    (chart,) = get_charts(page)
    points = decode_points(*chart["data"])
    np.testing.assert_allclose(points[:, 2], gaussian.pdf(points[:, :2]), rtol=1e-3)
    assert points[:, 2].max() == pytest.approx(gaussian.pdf(gaussian.mean), rel=0.01)


def test_density_view_four_columns_plots_each_pair_and_marginal(open_app):
    page, rows, gaussian = open_gaussian_fit(open_app, 4)
    (chart,) = get_charts(page)
    scatters = [trace for trace in get_traces(chart, "Data") if trace["mode"] == "markers"]
    pairs = map(list, combinations(range(4), 2))
    for pair, scatter, contour in zip(pairs, scatters, get_traces(chart, "90% of the mass"), strict=True):
        np.testing.assert_allclose(decode_points(scatter), rows[:, pair], rtol=1e-6)
        covariance = gaussian.cov[np.ix_(pair, pair)]
        masses = compute_enclosed_masses(decode_points(contour), gaussian.mean[pair], covariance)
        np.testing.assert_allclose(masses, 0.9, atol=0.03)
    for column, curve in zip(range(4), get_traces(chart, "Fit"), strict=True):
        assert_curve_matches(curve, get_marginal(gaussian, column), 0.03)


def test_density_view_groups_plots_each_group_separately(open_app):
    page, _, _ = open_gaussian_fit(open_app, 2, group="species")
    (chart,) = get_charts(page)
    for species, group in PENGUINS.groupby("species"):
        rows = group[MEASUREMENTS[:2]].dropna().to_numpy()
        scatter, *contours = get_traces(chart, species)
        np.testing.assert_allclose(decode_points(scatter), rows, rtol=1e-6)
        for mass, contour in zip(reversed(MASSES), contours, strict=True):
            masses = compute_enclosed_masses(decode_points(contour), rows.mean(0), np.cov(rows.T, bias=True))
            np.testing.assert_allclose(masses, mass, atol=0.01)


def test_marginals_view_gaussian_fit_plots_normal_marginals(open_app):
    page, _, gaussian = open_gaussian_fit(open_app, 2, view="marginals")
    (chart,) = get_charts(page)
    assert [chart["layout"][axis]["title"]["text"] for axis in ("xaxis", "xaxis2")] == MEASUREMENTS[:2]
    for column, curve in zip(range(2), get_traces(chart, "Fit"), strict=True):
        assert_curve_matches(curve, get_marginal(gaussian, column), 0.02)


def test_slices_view_gaussian_fit_plots_normal_conditional(open_app):
    page, _, gaussian = open_gaussian_fit(open_app, 2, view="slices", **{"at.bill_length_mm": 95})
    (chart,) = get_charts(page)
    marginal = get_marginal(gaussian, 1)
    correlation = gaussian.cov[0, 1] / np.sqrt(np.diag(gaussian.cov).prod())
    mean = marginal.mean() + correlation * marginal.std() * stats.norm.ppf(0.95)
    expected = stats.norm(mean, marginal.std() * np.sqrt(1 - correlation**2))
    assert_curve_matches(*get_traces(chart, "Conditional"), expected, 0.005)
    assert_curve_matches(*get_traces(chart, "Marginal"), marginal, 0.02)
    interval = decode_points(*get_traces(chart, "Central 90%"))[[0, -1], 0]
    np.testing.assert_allclose(interval, expected.interval(0.9), atol=0.02)


def test_summary_view_gaussian_fit_shows_sample_moments(open_app):
    page, rows, gaussian = open_gaussian_fit(open_app, 2, view="summary")
    statistics, covariance, correlation = (table.value.map(parse_number) for table in page.table)
    for name in ("Mode", "Mean", "Median"):
        np.testing.assert_allclose(statistics.loc[name], gaussian.mean, atol=0.02)
    np.testing.assert_allclose(statistics.loc["Standard deviation"], rows.std(axis=0), atol=0.02)
    np.testing.assert_allclose(covariance, gaussian.cov, rtol=0.01)
    np.testing.assert_allclose(correlation, np.corrcoef(rows.T), atol=0.002)


def test_goodness_of_fit_view_gaussian_fit_plots_normal_quantiles(open_app):
    page, rows, gaussian = open_gaussian_fit(open_app, 2, view="checks")
    (chart,) = get_charts(page)
    expected_probabilities = (np.arange(25) + 0.5) / len(rows)  # The 25 lowest rows are never thinned.
    for column, trace in zip(range(2), get_traces(chart, "Data"), strict=True):
        x, y = decode_points(trace)[:25].T
        np.testing.assert_allclose(y, np.sort(rows[:, column])[:25], rtol=1e-6)
        np.testing.assert_allclose(get_marginal(gaussian, column).cdf(x), expected_probabilities, atol=1e-3)
    scores = page.table[0].value["Score"].map(parse_number)
    assert scores["This fit"] == scores["Gaussian"] == pytest.approx(gaussian.logpdf(rows).mean(), abs=0.05)


def test_goodness_of_fit_view_automatic_degree_plots_candidate_scores(open_app):
    page = open_app("fit", view="checks")
    chart, model = get_charts(page)[1], get_model(page)
    scores = {candidate.degree: candidate.score for candidate in model.comparison.candidates}
    expected = [[degree, score - scores[model.degree]] for degree, score in scores.items()]
    np.testing.assert_allclose(decode_points(*get_traces(chart, "Light tails")), expected, atol=1e-5)
    assert decode_points(*get_traces(chart, "Selected")).tolist() == [[model.degree, 0]]


def test_outliers_view_missing_rows_lists_lowest_densities_by_file_row(open_app):
    page, _, gaussian = open_gaussian_fit(open_app, 2, view="unusual")
    shown = page.dataframe[0].value
    rows = PENGUINS[MEASUREMENTS[:2]].dropna()
    expected = pd.Series(gaussian.logpdf(rows), rows.index + 2).sort_values(kind="stable")[:50]
    assert shown["row"].tolist() == expected.index.tolist()
    np.testing.assert_allclose(shown["log-density"], expected, atol=1e-3)


def test_table_view_long_table_shows_first_and_last_rows(open_app):
    page, _, _ = open_gaussian_fit(open_app, 2, view="table")
    shown = page.dataframe[0].value
    assert shown["row"].tolist() == [*range(2, 202), *range(341, 346)]
    np.testing.assert_array_equal(shown[MEASUREMENTS], PENGUINS.loc[shown["row"] - 2, MEASUREMENTS])
    assert "Left out rows 5 and 273: a value is missing" in get_text(page)


@pytest.mark.parametrize(
    ("settings", "expected_density_types"),
    [
        ({"columns": MEASUREMENTS[:1], "band": True, "degree": 2}, {"scatter"}),
        (
            {"columns": MEASUREMENTS[2:], "look": "3d", "group": "species"}
            | {"log": MEASUREMENTS[3:], "weights": "year"},
            {"mesh3d"},
        ),
        (
            {"columns": MEASUREMENTS[:3], "look": "3d", "degree": 2}
            | {"tails": "heavy", "min.bill_length_mm": "32.1"},
            {"mesh3d", "scatter3d"},
        ),
        ({"columns": MEASUREMENTS, "degree": 2}, {"scatter"}),
        (
            {
                "columns": MEASUREMENTS[:2],
                "degree": 4,
                "support": "x1 >= 1.5*x2",
                "max.bill_depth_mm": "21.5",
            },
            {"scatter"},
        ),
    ],
)
def test_fit_page_varied_settings_renders_every_view(open_app, settings, expected_density_types):
    page = open_app("fit", data="penguins", **settings)
    assert "ignored" not in get_text(page)
    assert {trace.get("type", "scatter") for trace in get_charts(page)[0]["data"]} == expected_density_types
    columns = settings["columns"]
    is_degree_automatic = "degree" not in settings
    expected_counts = {  # charts, tables, data frames and LaTeX or code blocks
        "density": (1, 0, 0, 0),
        "marginals": (1, 0, 0, 0),
        "slices": (1, 0, 0, 0),
        "summary": (0, 3 if len(columns) > 1 else 2, 0, 0),
        "checks": (1 + is_degree_automatic, 1, 0, 0),
        "unusual": (0, 0, 1, 0),
        "table": (0, 0, 1, 0),
        "download": (0, 0, 0, 2),
    }
    for view in VIEWS if len(columns) > 1 else [VIEWS[0], *VIEWS[3:]]:
        select_view(page, view)
        main = page.main
        counts = len(get_charts(page)), len(main.table), len(main.dataframe), len(main.code) + len(main.latex)
        assert counts == expected_counts[view], view
        for chart in get_charts(page):
            assert all(np.isfinite(decode_points(trace)).all() for trace in chart["data"]), view
        if view in ("density", "marginals", "checks"):
            assert all(name in json.dumps(get_charts(page)[0]["layout"]) for name in columns), view
        assert not any("undefined" in table.value.to_string() for table in page.table)


def test_fit_page_other_model_kind_renders_through_interface(open_app, monkeypatch):
    page = open_app("fit", degree=2)
    monkeypatch.setattr("explorer.ui.fit.state.fit_table_rows", lambda *_, **__: GroupFits({None: MIXTURE}))
    upload_file(page, "mixture.csv", pd.DataFrame(ROWS, columns=["x"]).to_csv(index=False).encode())
    assert not page.error and page.success
    x, y = decode_points(*get_traces(get_charts(page)[0], "Fit")).T
    np.testing.assert_allclose(y, MIXTURE.pdf(x), rtol=1e-4)
    assert "Walk on this fit" not in [button.label for button in page.button]
    for view in ("summary", "unusual", "table", "download"):
        select_view(page, view)


def test_export_scored_rows_groups_score_fitted_rows_with_own_model():
    frame = pd.DataFrame({"x": [1, 2, 4, 9, 11, 12, 15, None, 3, 5], "group": [*"aaaabbbb", None, "b"]})
    table = ex.read_table(frame.assign(weight=[1, 1, 1, 0, 1, 1, 1, 1, 1, None]).to_csv(index=False).encode())
    data = FitDataSettings(("x",), (-np.inf,), (np.inf,), group_column="group", weight_column="weight")
    layers = fit_layers(table, validate_table(table, data), FitSettings(data, degree=2)).layers
    first, second = (stats.norm(np.mean(rows), np.std(rows)) for rows in ([1, 2, 4], [11, 12, 15]))
    expected = [*first.logpdf([1, 2, 4]), np.nan, *second.logpdf([11, 12, 15]), np.nan, np.nan, np.nan]
    scored = pd.read_csv(io.BytesIO(export_scored_rows(DataSource(), table, layers)))
    np.testing.assert_allclose(scored["log_density"], expected, rtol=1e-4)


def test_heavy_tails_button_click_refits_with_negative_s(open_app):
    page = open_app("fit", data="eustock_returns", columns=["DAX"], degree=2)
    assert "The data have heavy tails" in page.warning[0].value
    click_button(page, "Use heavy tails")
    assert get_model(page).s < 0 and page.success and not page.warning


def test_bound_button_click_removes_mass_below_zero(open_app):
    waits = np.random.default_rng(0).gamma(2, size=60)
    page = upload_file(open_app("fit", degree=2), "waits.csv", "\n".join(["wait", *map(str, waits)]).encode())
    assert "No row has wait below 0" in get_text(page)
    click_button(page, "Bound it at 0")
    assert get_model(page).pdf(-0.1) == 0 and "below 0" not in get_text(page)


def test_default_columns_identifier_column_is_skipped(open_app):
    frame = pd.DataFrame({"order": 1000 + 3 * np.arange(30), "x": np.random.default_rng(0).normal(size=30)})
    page = upload_file(open_app("fit", degree=2), "orders.csv", frame.to_csv(index=False).encode())
    assert get_model(page).columns == ("x",)


@pytest.mark.parametrize("name", ["european.csv", "missing.csv", "huge_offset.csv", "nan_zero_weight.csv"])
def test_fit_page_irregular_table_matches_base_fit(open_app, name):
    page = upload_file(open_app("fit", degree=2), name)
    if name == "nan_zero_weight.csv":
        find_control(page.selectbox, "weights").set_value("w").run()
        assert "rows 10 and 11: weight 0" in get_text(page)
    if name == "missing.csv":
        assert "Left out rows 6 and 7" in get_text(page)
    base = ex.fit([1, 2, 2.5, 3, 3.5, 4, 5, 7], degree=2)
    assert get_model(page).log_likelihood == pytest.approx(base.log_likelihood, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "expected_message"),
    [("collinear.csv", "“x” and “y”"), ("constant.csv", "constant"), ("too_few_rows.csv", "at least 3 rows")],
)
def test_fit_page_degenerate_table_shows_error_and_preview(open_app, name, expected_message):
    page = upload_file(open_app("fit", degree=4), name)
    assert expected_message in page.error[0].value
    assert page.dataframe and page.selectbox(key="degree").value == 4


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"degree": 12}, "Use degree 8"),
        ({"columns": []}, "at least one column"),
        ({"min.pc1": "zero"}, "not a number"),
        ({"min.pc1": "3", "max.pc1": "2"}, "below its upper bound"),
        ({"min.pc1": "0"}, "outside"),
        ({"log": ["pc1"]}, "above 0"),
        ({"support": "x3 <= 5"}, "only x1, x2"),
        ({"support": "x1 <="}, "Line 1"),
        ({"columns": ["pc1"], "group": "pc2"}, "Groups in a fit"),
    ],
)
def test_fit_page_invalid_setting_error_names_cause(open_app, settings, expected_message):
    assert expected_message in open_app("fit", **settings).error[0].value


def test_fit_page_ambiguous_file_prompts_again_for_next_upload(open_app):
    content = b"x;name\n1,234;a\n2,500;b\n4,125;c\n"
    page = upload_file(open_app("fit"), "doubt.csv", content)
    assert "1,234" in page.info[0].value and not page.get("plotly_chart")
    assert get_model(click_button(page, "It means 1234")).coordinates.center[0] == pytest.approx(7859 / 3)
    assert upload_file(page, "another.csv", content.replace(b"500", b"750")).info


def test_fit_page_pasted_cells_are_fitted(open_app):
    page = open_app("fit", data="pasted")
    page.text_area[0].set_value("a\tb\n1,5\t2\n2,5\t7\n4\t3\n0\t1\n").run()
    assert get_model(page).columns == ("a", "b")
    np.testing.assert_allclose(get_model(page).coordinates.center, [2, 3.25])
    select_view(page, "download")
    assert "Save the cells that you pasted" in page.code[0].value


def test_upload_after_page_change_persists_in_own_session_only(open_app):
    page = upload_file(open_app("fit"), "secret.csv", b"salary\n1\n2\n4\n8\n")
    click_button(page, "Walk on this fit")
    assert not page.exception and page.title[0].value == "Walk"
    page.switch_page(str(ROOT / "pages/fit.py")).run()
    assert "secret.csv" in get_text(page) and get_model(page).columns == ("salary",)
    other_session = open_app("fit", data="upload")
    assert "secret" not in get_text(other_session) and "Upload the file again" in other_session.info[0].value


def test_fit_page_saved_model_upload_renders_views_without_data(open_app):
    saved = ex.fit(np.random.default_rng(0).gamma(3, size=(200, 2)), degree=4)
    page = upload_file(open_app("fit"), "model.json", saved.to_json().encode())
    np.testing.assert_array_equal(get_model(page).coefficients, saved.coefficients)
    for view in ["marginals", "slices", "summary", "download"]:
        select_view(page, view)
    duplicate_names = json.dumps(json.loads(saved.to_json()) | {"columns": ["a", "a"]}).encode()
    upload_file(page, "duplicate_names.json", duplicate_names).segmented_control(key="view").set_value(
        "slices"
    ).run()
    assert not page.exception and get_model(page).columns == ("a", "a (2)")
    assert upload_file(page, "other.json", b'{"a": 1}').error


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"support": "x1 <= 240"},
        {"group": "sex", "weights": "year", "log": MEASUREMENTS[3:], "min.body_mass_g": "2500"},
    ],
)
def test_fit_script_each_setting_reproduces_model(open_app, tmp_path, capsys, settings):
    page = open_app("fit", data="penguins", view="download", seed=3, **settings)
    (tmp_path / "repeat.py").write_text(page.code[0].value, encoding="utf-8")
    namespace = runpy.run_path(str(tmp_path / "repeat.py"))
    repeated = namespace["models"]["female"] if "group" in settings else namespace["model"]
    np.testing.assert_allclose(repeated.coefficients, get_model(page).coefficients, atol=1e-9)
    assert capsys.readouterr().out.count("Mean:") == (2 if "group" in settings else 1)


def test_generate_load_script_saved_model_prints_summary(tmp_path, capsys):
    model_path, script_path = tmp_path / "it's.json", tmp_path / "load.py"
    ex.fit([1, 2, 4, 5], degree=2).save(model_path)
    script_path.write_text(generate_load_script(str(model_path)), encoding="utf-8")
    assert runpy.run_path(str(script_path))["summary"].mean.value == pytest.approx([3], abs=0.01)
    assert capsys.readouterr().out.startswith("Mean:")


def test_fit_page_browser_upload_downloads_match_model(visit):
    from playwright.sync_api import expect

    page = visit("/fit?degree=4")
    page.locator("input[type=file]").set_input_files(EXAMPLES["Penguins"].path)
    expect(page.get_by_text("fitted to 342 rows")).to_be_visible()
    expect(page.locator(".xtitle", has_text="bill_length_mm")).to_be_visible()
    expect(page.locator(".scatterlayer .point")).to_have_count(342)
    expect(page.get_by_text("Convexity certificate: verified")).to_be_visible()

    page.get_by_role("radio", name="Download").click()
    files = {}
    for label in ("Model", "Scored rows", "New draws"):
        with page.expect_download() as download:
            page.get_by_test_id("stDownloadButton").get_by_text(label, exact=True).click()
        files[label] = Path(download.value.path()).read_bytes()
    assert json.loads(files["Model"])
    model, rows = ex.load(files["Model"]), pd.read_csv(io.BytesIO(files["Scored rows"]))
    assert len(rows) == 344
    np.testing.assert_allclose(rows["log_density"], model.logpdf(rows[MEASUREMENTS[:2]]))
    np.testing.assert_allclose(ex.read_table(files["New draws"]).frame, model.rvs(1000, seed=0))
