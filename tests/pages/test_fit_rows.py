"""The Fit page accounts for every row: refused, skipped, outside a chart, or scored."""

import csv
import io
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import explorer as ex
from explorer.ui.datasets import DataSource
from explorer.ui.fit.export import export_scored_rows
from explorer.ui.fit.settings import FitDataSettings, FitSettings
from explorer.ui.fit.state import fit_layers, validate_table
from explorer.ui.uploads import Upload
from tests.conftest import find_control
from tests.pages.test_fit import (
    INPUT_DIRECTORY,
    decode_points,
    get_charts,
    get_text,
    get_traces,
    select_view,
    upload_file,
)

SMALL_GROUP = b"""site,cost,hours
01,54.5,54.2
1,69.1,36.0
01,55.0,47.3
NA,32.5,37.0
1,47.5,31.7
01,46.8,80.6
1,9.2,43.0
01,51.4,44.1
"""


def set_control(page, kind, key, value):
    find_control(getattr(page, kind), key).set_value(value).run()
    assert not page.exception, page.exception[0].stack_trace


def read_scored_rows(content, columns, **settings):
    table = ex.read_table(content)
    data = FitDataSettings(columns, (-np.inf,) * len(columns), (np.inf,) * len(columns), **settings)
    layers = fit_layers(table, validate_table(table, data), FitSettings(data, degree=2)).layers
    return parse_csv(export_scored_rows(DataSource(upload=Upload("table.csv", content)), table, layers))


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


@pytest.mark.parametrize(
    ("kind", "key", "value", "expected_cells"),
    [
        ("multiselect", "log", ["hours"], "“hours” = 0.00,"),
        ("text_input", "max.cost", "80", "“cost” = 90.50,"),
        ("text_area", "support", "x1 - x2 <= 80", "“cost” = 90.50 and “hours” = 0.00,"),
        ("selectbox", "weights", "w", "“w” = -2,"),
    ],
)
def test_fit_page_invalid_rows_are_named_and_shown_as_typed(open_app, kind, key, value, expected_cells):
    content = (
        b"Survey\n\ncode,cost,hours,w\n007,,3.5,1\n008,5.5,2.5,3\n\n012,90.50,0.00,-2\n"
        b"031,7.5,4.25,1\n044,95.25,-1.5,-1\n050,3.5,8.5,2\n"
    )
    page = upload_file(open_app("fit", degree=2), "survey.csv", content)
    set_control(page, kind, key, value)
    (error,) = page.error
    assert error.value.startswith(f"Row 7 has {expected_cells}") and "1 more row" in error.value
    shown = page.dataframe[0].value
    assert shown["row"].tolist() == [7, 9]
    assert shown.iloc[0, 1:].tolist() == ["012", "90.50", "0.00", "-2"]


def test_fit_page_small_group_is_reported_and_script_reproduces_others(
    open_app, tmp_path, monkeypatch, capsys
):
    page = upload_file(open_app("fit", degree=2), "sites.csv", SMALL_GROUP)
    set_control(page, "selectbox", "group", "site")
    assert not page.error and re.search("Not fitted.*Group “NA”.*at least 3 rows", get_text(page))
    (chart,) = get_charts(page)
    assert {trace["name"] for trace in chart["data"]} == {"01", "1"}
    centers = {label: decode_points(get_traces(chart, label)[0]).mean(axis=0) for label in ("01", "1")}
    select_view(page, "download")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sites.csv").write_bytes(SMALL_GROUP)
    (tmp_path / "repeat.py").write_text(page.code[0].value, encoding="utf-8")
    models = runpy.run_path("repeat.py")["models"]
    assert list(models) == ["01", "1"] and "Group “NA” (1 row) was not fitted" in capsys.readouterr().out
    for label, model in models.items():
        np.testing.assert_allclose(model.coordinates.center, centers[label], rtol=1e-6)


def test_bootstrap_band_small_group_does_not_block_others(open_app):
    values = np.random.default_rng(0).normal(size=32)
    content = pd.DataFrame({"x": values, "kind": ["a"] * 30 + ["b"] * 2}).to_csv(index=False).encode()
    page = upload_file(open_app("fit", degree=2), "kinds.csv", content)
    set_control(page, "selectbox", "group", "kind")
    set_control(page, "toggle", "band", True)
    (chart,) = get_charts(page)
    assert [trace["name"] for trace in chart["data"] if trace.get("fill") == "toself"] == ["a"]
    assert not page.error and "Group “b” has no band" in get_text(page)


@pytest.mark.parametrize(
    ("dimension", "settings", "expected"),
    [
        (1, {}, "1 row is outside the axes: row 12."),
        (2, {}, "2 rows are outside the axes (1 in “a”, 1 in “b”): rows 12 and 22."),
        (2, {"view": "marginals"}, "2 rows are outside the axes (1 in “a”, 1 in “b”): rows 12 and 22."),
        (3, {}, "2 rows are outside the axes (1 in “a”, 1 in “b”, 1 in “c”): rows 12 and 22."),
        (3, {"look": "3d"}, "2 rows are outside the axes (1 in “a”, 1 in “b”, 1 in “c”): rows 12 and 22."),
        (2, {"view": "checks"}, None),
        (2, {"look": "3d"}, None),
    ],
)
def test_fit_chart_far_rows_are_counted_if_outside_its_axes(open_app, dimension, settings, expected):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    frame.loc[10, "a"], frame.loc[20, ["b", "c"]] = 500, -500
    page = open_app("fit", degree=2, tails="heavy", **settings)
    upload_file(page, "far.csv", frame.to_csv(index=False).encode())
    set_control(page, "multiselect", "columns", list("abc"[:dimension]))
    assert not page.error and get_charts(page)
    assert expected in get_text(page) if expected else "outside the axes" not in get_text(page)


def test_fit_chart_log_axis_counts_rows_beyond_the_plotted_sample(open_app, monkeypatch):
    monkeypatch.setattr("explorer.ui.fit.state._MAX_SAMPLE_ROWS", 100)
    values = np.exp(np.random.default_rng(0).standard_t(2, size=2_000))
    page = upload_file(
        open_app("fit", degree=2, tails="heavy"), "x.csv", "\n".join(["x", *map(str, values)]).encode()
    )
    set_control(page, "multiselect", "log", ["x"])
    for view, axis in [("density", "xaxis"), ("checks", "yaxis")]:
        select_view(page, view)
        lower, upper = 10 ** np.array(get_charts(page)[0]["layout"][axis]["range"])
        expected_count = np.count_nonzero((values < lower) | (values > upper))
        assert expected_count > 1 and f" {expected_count} rows are outside the axes" in get_text(page)


def test_histogram_outlier_within_another_groups_range_is_drawn(open_app):
    rng = np.random.default_rng(0)
    values = [*rng.normal(size=199), 300, *rng.normal(0, 500, size=200)]
    content = pd.DataFrame({"x": values, "kind": np.repeat(["a", "b"], 200)}).to_csv(index=False).encode()
    page = upload_file(open_app("fit", degree=2, tails="heavy"), "kinds.csv", content)
    set_control(page, "selectbox", "group", "kind")
    x, y = decode_points(get_traces(get_charts(page)[0], "a")[0]).T
    assert np.trapezoid(y, x) == pytest.approx(1, abs=1e-4) and x.max() >= 300
    assert "outside the axes" not in get_text(page)


@pytest.mark.parametrize("view", ["table", "unusual"])
@pytest.mark.parametrize("name", ["identifiers.csv", "group_labels.csv"])
def test_row_views_identifiers_and_labels_stay_as_typed(open_app, name, view):
    page = upload_file(open_app("fit", degree=2, view=view), name)
    header, *rows = parse_csv((INPUT_DIRECTORY / name).read_bytes())
    shown = page.dataframe[0].value.sort_values("row")
    assert shown[header[:2]].to_numpy().tolist() == [row[:2] for row in rows]


@pytest.mark.parametrize("name", ["identifiers.csv", "group_labels.csv"])
def test_export_scored_rows_keeps_cells_as_typed(name):
    content = (INPUT_DIRECTORY / name).read_bytes()
    scored = read_scored_rows(content, ("cost", "hours"))
    assert [row[:-2] for row in scored] == parse_csv(content)
    assert [row[-2] for row in scored] == ["row", *map(str, range(2, 14))]


def test_export_scored_rows_total_row_stays_without_score():
    content = (INPUT_DIRECTORY / "total_first.csv").read_bytes()
    scored = read_scored_rows(content, ("cost",))
    assert [row[:-2] for row in scored] == parse_csv(content) and scored[1][-2:] == ["2", ""]
    costs, log_densities = np.array([[row[1], row[-1]] for row in scored[2:]], float).T
    np.testing.assert_allclose(log_densities, stats.norm(costs.mean(), costs.std()).logpdf(costs), rtol=1e-4)


def test_export_scored_rows_unfitted_rows_and_clashing_names_are_kept():
    content = b"row,log_density,x,kind\nr1,+4,-5,a\nr2,-0.50,1.50,a\nr3,=1+1,n/a,a\nr4,7,-2e0,a\nr5,8,3,b\n"
    scored = read_scored_rows(content, ("x",), group_column="kind")
    assert [row[:4] for row in scored] == parse_csv(content.replace(b"=", b"'="))
    assert scored[0][4:] == ["row (2)", "log_density (2)"]
    assert [bool(row[5]) for row in scored[1:]] == [True, True, False, True, False]
