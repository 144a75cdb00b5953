import csv
import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.tables.catalog import EXAMPLES
from explorer.tables.downloads import csv_bytes
from tests.tables.files import INPUT_DIRECTORY, create_csv, create_parquet, create_workbook

ROW_COUNT = 40
RNG = np.random.default_rng(0)
MEASUREMENTS = RNG.normal(50, 10, ROW_COUNT).round(1)
DISTINCT_INTEGERS = RNG.choice(90_000, ROW_COUNT, replace=False) + 10_000


def read_columns(**columns):
    return ex.read_table(create_csv([columns, *zip(*columns.values(), strict=True)]))


@pytest.mark.parametrize("name", ["identifiers.csv", "group_labels.csv"])
def test_read_table_identifiers_and_labels_stay_as_typed(name):
    table = ex.read_table(INPUT_DIRECTORY / name)
    expected = pd.read_csv(INPUT_DIRECTORY / name, dtype="str", keep_default_na=False)
    pd.testing.assert_frame_equal(table.cells, expected)
    pd.testing.assert_frame_equal(table.frame.iloc[:, :2].fillna(""), expected.iloc[:, :2])
    assert table.numeric == table.select_default_columns() == ["cost", "hours"]


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.from_regex(r"0[1-9][0-9]{3}", fullmatch=True) | st.just(""), min_size=3, max_size=8).filter(
        any
    )
    | st.lists(
        st.from_regex(r"[1-9][0-9]{17,18}[1-9]", fullmatch=True) | st.just(""), min_size=3, max_size=8
    ).filter(any)
)
def test_read_table_any_identifiers_survive_every_format(identifiers):
    values = MEASUREMENTS[: len(identifiers)].tolist()
    rows = [["a", "x"], *zip(identifiers, values, strict=True)]
    for content in (create_csv(rows), create_workbook(A=rows), create_parquet(a=identifiers, x=values)):
        table = ex.read_table(content)
        assert table.frame["a"].fillna("").tolist() == table.cells["a"].tolist() == identifiers
        assert table.identifiers == ["a"]


@pytest.mark.parametrize("dtype", [pa.int64(), pa.uint64(), pa.decimal128(19, 0)])
def test_read_table_parquet_long_integers_with_nulls_keep_digits(dtype):
    accounts = pa.array([4000123456789012301, None, 4000123456789012302], dtype)
    frame = ex.read_table(create_parquet(a=accounts, x=[1.5, 2, 7])).frame
    assert frame["a"].fillna("").tolist() == ["4000123456789012301", "", "4000123456789012302"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("a", range(ROW_COUNT)),
        ("a", range(ROW_COUNT, 0, -1)),
        ("a", range(1000, 1000 + 10 * ROW_COUNT, 10)),
        ("a", RNG.permutation(ROW_COUNT)),
        ("a", np.sort(RNG.choice(3 * ROW_COUNT, ROW_COUNT, replace=False))),
        ("", DISTINCT_INTEGERS),
        ("Unnamed: 0", DISTINCT_INTEGERS),
        ("Order No.", DISTINCT_INTEGERS),
        ("PatientID", DISTINCT_INTEGERS // 10_000),
        ("zip_code", DISTINCT_INTEGERS),
        ("a", [f"4000123456789{value}1.0" for value in DISTINCT_INTEGERS]),
        ("a", [f"{4000123456789000001 + value:_}".replace("_", " ") for value in DISTINCT_INTEGERS]),
        ("id", [*DISTINCT_INTEGERS[1:], "A17"]),
    ],
)
def test_select_default_columns_identifier_is_excluded(name, cells):
    table = read_columns(**{name: cells, "x": MEASUREMENTS})
    assert table.select_default_columns() == table.select_default_columns(2) == ["x"]
    assert table.frame.iloc[:, 0].astype("str").tolist() == list(map(str, cells))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("income", DISTINCT_INTEGERS),
        ("income", np.sort(RNG.lognormal(10, 1, ROW_COUNT).astype(int))),
        ("paid", DISTINCT_INTEGERS),
        ("price index", DISTINCT_INTEGERS),
        ("number of visits", RNG.poisson(30, ROW_COUNT)),
        ("ID", MEASUREMENTS),
        ("mass", [f"{value}{'0' * 20}" for value in DISTINCT_INTEGERS]),
        ("rating", [*RNG.integers(1, 4, ROW_COUNT - 10), *["refused"] * 10]),
    ],
)
def test_select_default_columns_measurement_is_included(name, cells):
    assert read_columns(**{name: cells, "x": MEASUREMENTS}).select_default_columns() == [name, "x"]


def test_select_default_columns_max_count_avoids_category_codes():
    table = read_columns(sex=[0, 1] * 20, x=MEASUREMENTS, y=MEASUREMENTS[::-1], z=DISTINCT_INTEGERS)
    assert table.select_default_columns(2) == ["x", "y"]


def test_select_default_columns_only_identifiers_returns_none():
    assert read_columns(id=range(5), name="abcde").select_default_columns() == []


def test_select_default_columns_frequency_table_returns_values():
    table = read_columns(value=range(6), count=[13, 320, 888, 1131, 929, 736])
    assert table.select_default_columns(weight_column="count") == ["value"]


@pytest.mark.parametrize("has_header", [True, False])
@pytest.mark.parametrize("control_count", [1, 3, 6, 10])
def test_read_table_leading_text_labels_are_data(control_count, has_header):
    doses = ["control"] * control_count + ["10", "20"] * 6
    rows = list(zip(doses, MEASUREMENTS, strict=False))
    if has_header or control_count > 1:
        table = ex.read_table(create_csv([["dose", "x"]] * has_header + rows))
        assert table.get_labels(table.frame.columns[0]).tolist() == doses
    else:
        assert list(ex.read_table(create_csv(rows)).frame) == ["control", str(MEASUREMENTS[0])]


def test_get_labels_na_is_missing_only_as_marker_of_file():
    assert ex.read_table(EXAMPLES["Penguins"].path).get_labels("sex").nunique() == 2
    table = read_columns(
        region=["EU", "NA", "NA", "EU"], x=[1.5, "NA", 7, 3], level=["1.0", "1.10", "1.1", "NA"]
    )
    assert table.get_labels("region").tolist() == ["EU", "NA", "NA", "EU"]
    assert table.get_labels("level").dropna().tolist() == ["1.0", "1.10", "1.1"]


def test_label_columns_lists_columns_with_few_labels():
    assert ex.read_table(INPUT_DIRECTORY / "group_labels.csv").label_columns == ["region", "dose"]
    assert ex.read_table(EXAMPLES["Penguins"].path).label_columns == ["species", "island", "sex", "year"]


def test_csv_bytes_signed_numbers_are_not_escaped():
    numbers = ["-5", "+5", "-1,5", "-1 234.5", "-1e-3", "-.5", "-5%", "-$5", "-5 kg", "-inf", "-", "--"]
    formulas = ["-5+A1", "-A1", "=5", "+cmd|x", "-1\n=2", "-2(3)"]
    text = csv_bytes(pd.DataFrame({"x": numbers + formulas})).decode("utf-8-sig")
    cells = [row[0] for row in csv.reader(io.StringIO(text))][1:]
    assert cells == numbers + [f"'{formula}" for formula in formulas]
