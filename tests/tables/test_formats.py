import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import explorer as ex
from explorer import limits
from tests.tables.files import (
    INPUT_DIRECTORY,
    create_archive,
    create_csv,
    create_ods,
    create_parquet,
    create_workbook,
    create_xlsb,
    replace_in_archive,
)

ROWS = [["code", "mass", "length"], ["02016", 1.234, 13], ["02029", 5.678, 40], ["10001", 2.345, 8]]
EXPECTED_COLUMNS = {name: list(cells) for name, *cells in zip(*ROWS, strict=True)}


def create_xlsx(rows, hidden_rows=()):
    def hide_rows(sheet):
        for number in hidden_rows:
            sheet.row_dimensions[number].hidden = True

    return create_workbook(hide_rows, A=rows)


def get_finding_rows(table):
    return {finding.code.value: finding.rows.tolist() for finding in table.findings}


@pytest.mark.parametrize("label_count", [1, 200])
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("shift_jis", "営業、名前"),
        ("euc_jp", "営業"),
        ("gbk", "费用亅"),
        ("gb18030", "费用€"),
        ("big5", "費用"),
        ("euc_kr", "비용"),
        ("cp1251", "Цена Ђѓ"),
        ("koi8_r", "Цена"),
        ("cp1250", "Šťáva Ź"),
        ("cp1253", "Τιμή"),
        ("cp1256", "سعر"),
        ("cp850", "Grün"),
        ("mac_roman", "Åsa è"),
    ],
)
def test_read_table_legacy_encoding_keeps_numbers(encoding, word, label_count):
    values = [index * 1.5 + 0.25 for index in range(200)]
    lines = [f"{word if index < label_count else 'a'},{value}" for index, value in enumerate(values)]
    table = ex.read_table("\n".join([f"{word},x {word}", *lines]).encode(encoding))
    assert table.frame[table.numeric[0]].tolist() == values


def test_read_table_shift_jis_file_matches_utf8():
    path = INPUT_DIRECTORY / "shift_jis.csv"
    pd.testing.assert_frame_equal(ex.read_table(path).frame, pd.read_csv(path, encoding="shift_jis"))


@pytest.mark.parametrize("header", ["°C", "año", "é à è", "µg/m³", "€"])
def test_read_table_cp1252_name_is_not_taken_for_another_encoding(header):
    frame = ex.read_table(f"{header},y\n€1.5,£2\n€4,£7\n".encode("cp1252")).frame
    assert frame.to_dict("list") == {header: [1.5, 4], "y": [2, 7]}


def test_read_table_binary_file_is_rejected():
    with pytest.raises(ex.InputError, match="not text"):
        ex.read_table(np.random.default_rng(0).bytes(5_000))


@pytest.mark.parametrize("create_file", [create_xlsx, create_ods, create_xlsb])
def test_read_table_each_workbook_format_keeps_cells_and_reports_hidden_rows(create_file):
    table = ex.read_table(create_file(ROWS, hidden_rows=[1, 3]))
    assert table.frame.to_dict("list") == EXPECTED_COLUMNS
    assert create_csv(table.cells.to_numpy()) == create_csv(ROWS[1:])
    assert get_finding_rows(table)["hidden_row"] == [3]
    assert "hidden_row" not in get_finding_rows(ex.read_table(create_file(ROWS)))


@pytest.mark.parametrize(
    "replacements", [{"workbook.xml": "workbook2.xml"}, {"xl/": "book/"}, {"sheet1.xml": "data.xml"}]
)
def test_read_table_relocated_parts_are_found_through_relationships(replacements):
    table = ex.read_table(replace_in_archive(create_xlsx(ROWS, hidden_rows=[3]), replacements))
    assert table.frame.to_dict("list") == EXPECTED_COLUMNS
    assert get_finding_rows(table)["hidden_row"] == [3]


def test_read_table_archive_without_workbook_is_rejected():
    with pytest.raises(ex.InputError, match="not a workbook"):
        ex.read_table(create_archive({"data.csv": "x\n1\n"}))


@pytest.mark.parametrize("create_file", [create_xlsx, create_ods])
def test_read_table_unsaved_formulas_are_reported(create_file):
    table = ex.read_table(create_file([["x", "y"], [1, "=A2"], [5, "=A3"]]))
    assert get_finding_rows(table) == {"unsaved_formula": [2, 3]}
    with pytest.raises(ex.InputError, match="rows 2 and 3 have no saved values"):
        ex.read_table(create_file([["x"], ["=1"], ["=5"]]))


@pytest.mark.parametrize(("saved_value", "expected"), [("0", [4, np.nan, 9]), ("5", [4, 5, 9])])
def test_read_table_placeholder_zero_of_formula_is_missing(saved_value, expected):
    content = create_xlsx([["x", "y"], [1, 4], [5, "=A3"], [2, 9]])
    table = ex.read_table(replace_in_archive(content, {"<v />": f"<v>{saved_value}</v>"}))
    np.testing.assert_array_equal(table.frame["y"], expected)
    assert bool(table.findings) == (saved_value == "0")


def test_read_table_numeric_identifier_cells_keep_displayed_digits():
    def format_codes(sheet):
        sheet["A2"].number_format = sheet["A3"].number_format = "00000"

    rows = [["a", "b", "x"], [2016, 777, 1.5], [10001, 888, 2.5]]
    accounts = ["4000123456789012301", "4000123456789012302"]
    long_values = {
        ">777<": f">{accounts[0]}<",
        ">888<": f">{accounts[1]}<",
        '"777"': f'"{accounts[0]}"',
        '"888"': f'"{accounts[1]}"',
    }
    for content in (
        create_workbook(format_codes, A=rows),
        replace_in_archive(create_ods(rows), {">2016<": ">02016<"}),
    ):
        frame = ex.read_table(replace_in_archive(content, long_values)).frame
        assert frame.to_dict("list") == {"a": ["02016", "10001"], "b": accounts, "x": [1.5, 2.5]}


@pytest.mark.parametrize(
    "content",
    [
        replace_in_archive(
            create_ods(ROWS), {'table:visibility="visible"': 'table:number-rows-repeated="9000000"'}
        ),
        create_xlsb(ROWS, last_row_number=99_999_999),
        replace_in_archive(create_xlsx(ROWS), {"sheet1.xml": "data.xml", 'r="C4"': 'r="C99999999"'}),
    ],
    ids=["ods", "xlsb", "xlsx"],
)
def test_read_table_oversized_sheet_raises_limit_error(content):
    with pytest.raises(ex.InputError, match=limits.TABLE_ROWS.description):
        ex.read_table(content)


def test_read_table_parquet_unnamed_index_is_not_numeric():
    table = ex.read_table(INPUT_DIRECTORY / "filtered_frame.parquet")
    assert table.numeric == ["cost", "hours"]
    assert table.frame["index"][:3].tolist() == ["3", "5", "6"]


@pytest.mark.parametrize("index", [pd.RangeIndex(2001, 2004, name="year"), pd.Index([7, 3, 12], name="year")])
def test_read_table_parquet_named_index_is_kept_but_not_default(index):
    table = ex.read_table(pd.DataFrame({"x": [1.5, 0.5, 4.0]}, index=index).to_parquet())
    assert table.frame.to_dict("list") == {"year": list(index), "x": [1.5, 0.5, 4.0]}
    assert table.select_default_columns() == ["x"]


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_read_table_parquet_durations_are_seconds_and_periods_are_text(unit):
    frame = pd.DataFrame(
        {
            "wait": pd.to_timedelta([90, None, 3600], unit="s").as_unit(unit),
            "month": pd.PeriodIndex(["2024-01", None, "2024-03"], freq="M"),
            "year": pd.period_range("2021", periods=3, freq="Y"),
        }
    )
    table = ex.read_table(frame.to_parquet())
    assert table.numeric == ["wait"] and "“wait” is in seconds." in table.notes
    np.testing.assert_array_equal(table.frame["wait"], [90, np.nan, 3600])
    assert table.cells["month"].tolist() == ["2024-01", "", "2024-03"]
    assert table.frame["year"].tolist() == ["2021", "2022", "2023"]
    assert table.cells["wait"].tolist() == ["0 days 00:01:30", "", "0 days 01:00:00"]


def test_read_table_parquet_unusable_columns_are_named():
    key = uuid.UUID(int=5)
    table = ex.read_table(
        create_parquet(
            x=[1.5, 2],
            image=[b"\xff\xd8", b"\xff"],
            tags=[[1], []],
            point=[{"a": 1}, {"a": 2}],
            key=pa.array([key.bytes, None], pa.uuid()),
        )
    )
    assert {finding.column for finding in table.findings} == {"image", "tags", "point"}
    assert table.cells.to_dict("list") == {"x": ["1.5", "2"], "key": [str(key), ""]}
