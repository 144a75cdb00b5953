import io
import os
import subprocess
import sys
from contextlib import redirect_stdout

import numpy as np
import pytest

import explorer as ex
from explorer.cli.main import main
from tests.fitting.test_interface import MIXTURE, ROWS


@pytest.fixture
def table_path(tmp_path):
    rows = np.random.default_rng(0).gamma(3, size=(200, 2))
    path = tmp_path / "trial.csv"
    path.write_text(
        "mass\x1b[2J;length;site\n" + "".join(f"{a:.2f};{b:.2f};A\n".replace(".", ",") for a, b in rows)
    )
    return path


def test_main_fit_with_save_prints_summary_and_writes_model(table_path, tmp_path, capsys):
    model_path = tmp_path / "model.json"
    assert (
        main(
            [
                "fit",
                str(table_path),
                "--columns",
                "length",
                "--degree",
                "4",
                "--lower",
                "0",
                "--save",
                str(model_path),
            ]
        )
        == 0
    )
    expected = ex.fit(ex.read_table(table_path).frame[["length"]], degree=4, support=ex.Box([0], [np.inf]))
    assert f"Mean log-likelihood {expected.log_likelihood:.4f}" in capsys.readouterr().out
    np.testing.assert_allclose(ex.load(model_path).logpdf([-1, 1, 4]), expected.logpdf([-1, 1, 4]))


def test_main_default_columns_fits_all_numeric_and_escapes_controls(table_path, capsys):
    assert main(["fit", str(table_path)]) == 0
    output = capsys.readouterr().out
    assert "length" in output and "mass" in output and "\x1b" not in output


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--columns", "site"], "no numeric column"),
        (["--degree", "3"], "even degree"),
        (["--lower", "0"], "each of"),
    ],
)
def test_main_invalid_option_prints_cause_and_returns_2(table_path, options, expected_message, capsys):
    assert main(["fit", str(table_path), *options]) == 2
    assert expected_message in capsys.readouterr().err


def test_main_other_model_kind_prints_report(tmp_path, monkeypatch, capsys):
    path = tmp_path / "mixture.csv"
    np.savetxt(path, ROWS, header="x")
    monkeypatch.setattr("explorer.fitting.estimation.fit", lambda *_, **__: MIXTURE)
    assert main(["fit", str(path)]) == 0
    output = capsys.readouterr().out
    assert "Degree 2, log-concave; Degree 2, log-concave" in output and "certificate" not in output


@pytest.mark.parametrize(
    ("options", "expected_cell"),
    [
        (["--log-scale", "x"], "“x” = 0.00"),
        (["--lower", "1"], "“x” = 0.00"),
        (["--weights", "w"], "“w” = -2"),
    ],
)
def test_main_invalid_row_is_printed_with_file_number(tmp_path, options, expected_cell, capsys):
    path = tmp_path / "survey.csv"
    path.write_text("Survey\n\ncode,x,w\n007,,1\n008,5.5,3\n012,0.00,-2\n031,7.5,1\n")
    assert main(["fit", str(path), "--columns", "x", *options]) == 2
    lines = capsys.readouterr().err.splitlines()
    assert lines[0].startswith(f"Row 6 has {expected_cell}")
    assert lines[-1].split() == ["row", "6", "012", "0.00", "-2"]


def test_main_small_group_is_reported_and_others_are_saved(tmp_path, capsys):
    path = tmp_path / "sites.csv"
    path.write_text("site,x\n01,1.5\n1,4\n01,2.5\nNA,3\n1,8\n01,5\n")
    assert main(["fit", str(path), "--group", "site", "--save", str(tmp_path / "model.json")]) == 0
    assert "Group “NA” (1 row) was not fitted" in capsys.readouterr().out
    centers = {each.name: ex.load(each).coordinates.center[0] for each in tmp_path.glob("*.json")}
    assert centers == pytest.approx({"model-01.json": 3, "model-1.json": 6})


def test_main_far_outlier_in_one_group_is_named_by_file_row(tmp_path, capsys):
    lines = [
        f"{x},{y},{'ab'[i % 2]}" for i, (x, y) in enumerate(np.random.default_rng(0).normal(size=(200, 2)))
    ]
    path = tmp_path / "far.csv"
    path.write_text("\n".join(["x,y,kind", *lines, "1E30,1E30,b"]))
    assert main(["fit", str(path), "--group", "kind", "--degree", "4", "--s", "-0.2"]) == 0
    output = capsys.readouterr().out
    assert "Group “b” (101 rows) was not fitted. Row 202 has “x” = 1E30" in output and "Group “a”\n" in output


def test_main_default_columns_omit_identifiers_and_running_index(tmp_path):
    path, model_path = tmp_path / "orders.csv", tmp_path / "model.json"
    costs = np.random.default_rng(0).normal(size=12)
    lines = [f"{index},0{2016 + index**2},{cost}" for index, cost in enumerate(costs, start=1)]
    path.write_text("\n".join(["n,code,cost", *lines]))
    assert main(["fit", str(path), "--degree", "2", "--save", str(model_path)]) == 0
    assert ex.load(model_path).columns == ("cost",)


def test_main_only_running_index_asks_for_columns(tmp_path, capsys):
    path = tmp_path / "names.csv"
    path.write_text("id,name\n" + "".join(f"{index},n{index}\n" for index in range(1, 13)))
    assert main(["fit", str(path)]) == 2
    assert "With --columns" in capsys.readouterr().err


def test_main_save_to_data_path_leaves_file_unchanged(table_path):
    original_content = table_path.read_bytes()
    assert main(["fit", str(table_path), "--save", str(table_path)]) == 2
    assert table_path.read_bytes() == original_content


def test_package_import_all_names_does_not_load_streamlit():
    program = "import sys; from explorer import *; print('streamlit' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "False\n"


def test_main_memory_error_names_memory(table_path, monkeypatch, capsys):
    monkeypatch.setattr("explorer.cli.fit.read_table", lambda *_, **__: np.empty(2**58))
    assert main(["fit", str(table_path)]) == 1
    assert "out of memory" in capsys.readouterr().err


@pytest.fixture
def greek_table_path(tmp_path):
    path = tmp_path / "greek.csv"
    values = np.random.default_rng(0).normal(size=100)
    path.write_text("Δt\n" + "".join(f"{value:.3f}\n" for value in values), encoding="utf-8")
    return path


@pytest.mark.parametrize(("encoding", "expected"), [("cp1252", r"\u0394t"), ("utf-8", "Δt")])
def test_main_output_encoding_escapes_only_missing_characters(greek_table_path, encoding, expected):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, write_through=True)
    with redirect_stdout(stream):
        assert main(["fit", str(greek_table_path), "--degree", "2"]) == 0
    output = stream.buffer.getvalue().decode(encoding)
    assert expected in output and "±" in output


def test_main_ascii_locale_prints_reports_and_saves(greek_table_path, tmp_path):
    model_path = tmp_path / "model.json"
    program = """
import sys
from explorer import load
from explorer.cli.main import main
table, model = sys.argv[1:]
assert main(["fit", table, "--degree", "2", "--save", model]) == main(["--help"]) == 0
assert main(["fit", table, "--columns", "absent"]) == 2
assert list(load(model).columns) == ["\\u0394t"]
main(["fit", "--help"])
"""
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    command = [sys.executable, "-c", program, greek_table_path, model_path]
    result = subprocess.run(command, env=environment, capture_output=True, encoding="ascii")
    assert result.returncode == 0, result.stderr
    assert r"\u0394t" in result.stdout and r"\u0394t" in result.stderr and "--log-scale" in result.stdout
