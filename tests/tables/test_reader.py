import io
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer import limits
from explorer.tables.catalog import EXAMPLES
from explorer.tables.downloads import csv_bytes
from explorer.tables.findings import TableFindingCode, TableLayout
from explorer.tables.table import AmbiguousTable
from tests.tables.files import INPUT_DIRECTORY, create_ods, create_parquet, create_workbook, create_xlsb

MASS, LENGTH = [1.83, 1204.5, -0.25, 7.0], [13, 2500, 40, 8]
DATA_ROWS = "1.83,13\n1204.5,2500\n-0.25,40\n7,8\n"
CLEAN = "mass,length\n" + DATA_ROWS

EQUIVALENT_FILES = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  mass  length\n  1.83      13\n1204.5    2500\n -0.25      40\n     7       8\n",
    "numpy header": "# " + CLEAN.replace(",", " "),
    "old mac": CLEAN.replace("\n", "\r"),
    "thousands commas": 'mass,length\n1.83,13\n"1,204.5","2,500"\n-0.25,40\n7,8\n',
    "thousands points": "mass;length\n1,83;13\n1.204,5;2.500\n-0,25;40\n7;8\n",
    "thousands spaces": "mass;length\n1,83;13\n1\u202f204,5;2\u00a0500\n-0,25;40\n7;8\n",
    "swiss": "mass;length\n1.83;13\n1'204.5;2'500\n-0.25;40\n7;8\n",
    "accounts": 'mass,length\n$1.83,13\n"$1,204.50",2500\n($0.25),40\n$7.00,8\n',
    "units in cells": "mass,length\n1.83 kg,13\n1204.5 kg,2500\n−0.25 kg,40\n7 kg,8\n",
    "title": "Trial 7, final\n\n" + CLEAN,
    "export details": "Exported,2024-01-05\nRows,4\n\n" + CLEAN,
    "comments": "# by the lab, 2024\n" + CLEAN.replace("-0.25", "# recalibrated\n-0.25"),
    "units row": "mass,length\nkg,cm\n" + DATA_ROWS,
    "two-row header": "Size,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n") + ",\n,\n",
    "header again": CLEAN.replace("-0.25", "mass,length\n-0.25"),
    "bare totals": CLEAN + "1213.08,2561\n",
    "labelled totals": CLEAN + "Total,2561\n",
    "footnote": CLEAN + "\nSource: the lab\n",
    "second table": CLEAN + "\nwidth,depth\n5,6\n7,9\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "quoted with spaces": '"mass", "length"\n' + DATA_ROWS.replace(",", ', "').replace("\n", '"\n'),
    "excel's sep line": "sep=;\n" + CLEAN.replace(",", ";"),
}


def read_text(text, **options):
    return ex.read_table(text.encode(), **options)


def assert_matches_clean_frame(frame):
    assert frame.to_dict("list") == {"mass": MASS, "length": LENGTH}


@pytest.mark.parametrize("variant", EQUIVALENT_FILES)
def test_read_table_irregular_format_matches_clean_frame(variant):
    assert_matches_clean_frame(read_text(EQUIVALENT_FILES[variant]).frame)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_read_table_each_encoding_preserves_names(encoding):
    frame = ex.read_table(("Größe µm,€\n" + DATA_ROWS).encode(encoding)).frame
    assert frame.to_dict("list") == {"Größe µm": MASS, "€": LENGTH}


@pytest.mark.parametrize("name", EXAMPLES)
def test_read_table_example_dataset_matches_pandas(name):
    table = ex.read_table(EXAMPLES[name].path)
    pd.testing.assert_frame_equal(table.frame, pd.read_csv(EXAMPLES[name].path))
    assert set(EXAMPLES[name].columns) <= set(table.numeric)
    assert not table.left_out


def test_read_table_european_format_matches_base_file():
    european, base = (ex.read_table(INPUT_DIRECTORY / name).frame for name in ("european.csv", "base.csv"))
    assert list(european) == ["Größe µm", "id"]
    assert european["Größe µm"].tolist() == base["x"].tolist()


@pytest.mark.parametrize(
    "name",
    [
        f"{stem}.csv"
        for stem in (
            "base",
            "bounded",
            "collinear",
            "constant",
            "huge_offset",
            "missing",
            "nan_zero_weight",
            "one_weight",
            "ties",
            "too_few_rows",
            "total_is_data",
            "constraints_total",
        )
    ],
)
def test_read_table_degenerate_data_keeps_every_row(name):
    expected = pd.read_csv(INPUT_DIRECTORY / name)
    pd.testing.assert_frame_equal(ex.read_table(INPUT_DIRECTORY / name).frame, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,83;13,0\n2,5;14\n", {"column 1": [1.83, 2.5], "column 2": [13, 14]}),
        ("a,1.5\nb,2\n", {"column 1": ["a", "b"], "column 2": [1.5, 2]}),
        ("x,x,\n1,2,3\n4,5,7\n", {"x": [1, 4], "x (2)": [2, 5], "column 3": [3, 7]}),
        ("x\n1,5\n2\n3,25\n", {"x": [1.5, 2, 3.25]}),
        ("x\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("x y\na 1 2\nb 3 5\n", {"column 1": ["a", "b"], "x": [1, 3], "y": [2, 5]}),
        ("bill length  body mass\n1.5  2\n3  4\n", {"bill length": [1.5, 3], "body mass": [2, 4]}),
        ("0,1\n.5,.25\n1.5,2\n3,4\n", {"0": [0.5, 1.5, 3], "1": [0.25, 2, 4]}),
        ("land,2019,2020\na,1,2\nb,3,5\nc,4,4\n", {"land": [*"abc"], "2019": [1, 3, 4], "2020": [2, 5, 4]}),
        ('note,x\n"a,\nb",1\nc,2\n', {"note": ["a,\nb", "c"], "x": [1, 2]}),
        ("day,x\n31.01.2024,1\n01.02.2024,2\n", {"day": ["31.01.2024", "01.02.2024"], "x": [1, 2]}),
        ("Room no,x\nRoom 101,5\nRoom 102,7\n", {"Room no": ["Room 101", "Room 102"], "x": [5, 7]}),
        ("31 Jan 2024,5\n28 Feb 2024,7\n", {"column 1": ["31 Jan 2024", "28 Feb 2024"], "column 2": [5, 7]}),
        ("day,x\n1 Jan,5\n2 Jan,7\n", {"day": ["1 Jan", "2 Jan"], "x": [5, 7]}),
        ("x y\n1,5 2,5\n3,5 4\n", {"x": [1.5, 3.5], "y": [2.5, 4]}),
        ("2024\nx,y\n1,2\n3,5\n", {"x": [1, 3], "y": [2, 5]}),
        ("Trial, final\nx\n1,5\n2,5\n", {"x": [1.5, 2.5]}),
        ("name,2019\na,1\nb,2\nc,4\n", {"name": [*"abc"], "2019": [1, 2, 4]}),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 5 |\n", {"a": [1, 3], "b": [2, 5]}),
        (
            "Day,Sales,\n,Web,Shop\nMon,1,2\nTue,3,5\n",
            {"Day": ["Mon", "Tue"], "Web": [1, 3], "Shop": [2, 5]},
        ),
        (
            "Day,Tax,Sales,\n,,Web,Shop\nMon,1,2,4\nTue,3,5,6\n",
            {"Day": ["Mon", "Tue"], "Tax": [1, 3], "Sales Web": [2, 5], "Sales Shop": [4, 6]},
        ),
        (
            ",2025,,2026,\nk,a,b,a,b\nu,1,2,3,4\nv,5,6,7,9\n",
            {"k": ["u", "v"], "2025 a": [1, 5], "2025 b": [2, 6], "2026 a": [3, 7], "2026 b": [4, 9]},
        ),
        ("Trial 7,\nx,x\n1,2\n3,5\n", {"x": [1, 3], "x (2)": [2, 5]}),
        (
            "Call,Time\nDay,Wait\n2026-01-01,1\n2026-01-02,4\n",
            {"Day": ["2026-01-01", "2026-01-02"], "Wait": [1, 4]},
        ),
        ("Call,Time\nDesk,Wait\na,1\na,4\na,2\n", {"Desk": [*"aaa"], "Wait": [1, 4, 2]}),
        ("id,x\nr1,1\nr2,2\n", {"id": ["r1", "r2"], "x": [1, 2]}),
        ("id\n12345678901234567\n3\n", {"id": [12345678901234567, 3]}),
        ("x\n1\n2\n3\n6\n", {"x": [1, 2, 3, 6]}),
        ("grade,x\ngood,1\npoor,9\naverage,3\n", {"grade": ["good", "poor", "average"], "x": [1, 9, 3]}),
        ("k,x\na,1\nb,2\nSubtotal,3\nc,4\nd,6\nSubtotal,10\nTotal,13\n", {"k": [*"abcd"], "x": [1, 2, 4, 6]}),
        ("k,x\na,1\nb,2\nc,6\nMean,3\nMax,6\n", {"k": [*"abc"], "x": [1, 2, 6]}),
    ],
)
def test_read_table_each_layout_returns_expected_columns(text, expected):
    assert read_text(text).frame.to_dict("list") == expected


def test_read_table_excluded_rows_have_spreadsheet_numbers():
    table = read_text("Report\nname,x,y\na,1,2\n\nb,1,250,3\nc,oops,5\nd,2,9\ne,4\nTotal,7,16\n")
    assert table.rows.tolist() == [3, 6, 7, 8]
    assert [(group.rows.tolist(), group.reason.split()[0]) for group in table.left_out] == [
        ([1], "above"),
        ([4], "blank"),
        ([5], "more"),
        ([9], "totals"),
    ]
    assert "such as “oops”: row 6" in table.notes[-1]
    np.testing.assert_array_equal(table.frame["x"], [1, np.nan, 2, 4])


FINDING_CASES = {
    "above_table": ("Trial 7\n" + CLEAN, {}, [1], "Left out row 1: above the table."),
    "units_row": ("mass,length\nkg,cm\n" + DATA_ROWS, {}, [2], "units or a second line"),
    "blank_row": ("x,y\n1,2\n\n3,5\n\n4,4\n", {}, [3, 5], "Left out rows 3 and 5: blank."),
    "header_too_wide": ("a b c\n1 2\n3 5\n", {"separator": " "}, [1], "more names than"),
    "too_many_cells": (CLEAN + "1,2,3\n", {}, [6], "more cells than the table's 2"),
    "too_few_cells": ("x y\n1 2\n3\n4 7\n6 5\n", {"separator": " "}, [3], "fewer cells than the table's 2"),
    "repeated_header": (EQUIVALENT_FILES["header again"], {}, [4], "the header again"),
    "second_table": (EQUIVALENT_FILES["second table"], {}, [7, 8, 9], "a second table"),
    "text_below_table": (EQUIVALENT_FILES["footnote"], {}, [7], "text below the table"),
    "text_between_rows": (EQUIVALENT_FILES["comments"], {}, [5], "text between the rows"),
    "declared_total": (CLEAN, {"totals": True}, [5], "Left out row 5: totals."),
    "summary_row": (EQUIVALENT_FILES["labelled totals"], {}, [6], "other summaries"),
    "multiple_sheets": (create_workbook(A=[["x"], [1], [2]], B=[]), {}, [], "Its sheets are “A”, “B”."),
    "padded_row": ("x,y,z\n1,2,3\n4,5\n6,8,7\n", {}, [3], "absent from the end of row 3"),
    "merged_header": ("Day,Tax,Sales,\n,,Web,Shop\nMon,1,2,4\nTue,3,5,6\n", {}, [], "header's other row"),
    "possible_total": ("x\n1\n2\n3\n6\n", {}, [5], "Row 5 equals the sum"),
    "unmatched_summary_label": ("k,x\na,1\nb,2\nc,7\nAverage,3.6\n", {}, [5], "Kept row 5: labelled"),
    "decimal_comma": (EQUIVALENT_FILES["decimal commas"], {}, [], "Commas are read as decimal marks."),
    "thousands_separator": (
        EQUIVALENT_FILES["thousands commas"],
        {},
        [],
        "“length”, “2,500” is read as 2500.",
    ),
    "column_unit": (EQUIVALENT_FILES["units in cells"], {}, [], "“mass” is in kg."),
    "non_numeric_cell": (CLEAN + "oops,1\n", {}, [6], "such as “oops”: row 6."),
    "text_column": ("zip,x\n02016,1\n10001,5\n", {}, [], "“zip” holds identifiers or labels"),
    "unusable_column": (create_parquet(x=[1, 5], tags=[[1], [2]]), {}, [], "Left out column “tags”"),
    "hidden_row": (create_xlsb([["x"], [1], [5], [3]], hidden_rows=[3]), {}, [3], "are included: row 3."),
    "unsaved_formula": (create_workbook(A=[["x", "y"], [1, 4], [5, "=A3"]]), {}, [3], "no saved values"),
}


@pytest.mark.parametrize("code", TableFindingCode)
def test_read_table_each_finding_has_rows_and_matching_note(code):
    content, options, expected_rows, expected_text = FINDING_CASES[code]
    table = ex.read_table(content.encode() if isinstance(content, str) else content, **options)
    index = [finding.code for finding in table.findings].index(code)
    finding, note = table.findings[index], table.notes[index + 1]
    assert finding.rows.tolist() == expected_rows
    assert expected_text in note
    assert finding.is_exclusion == (note in map(str, table.left_out))
    assert finding.is_exclusion == bool(set(expected_rows) - set(table.rows))


@pytest.mark.parametrize(
    ("content", "expected_layout", "expected_source"),
    [
        (b"1;2\n3;5\n", TableLayout("text", ";"), "semicolon-separated text, with no header"),
        (
            create_workbook(A=[["x", "y"], [1, 2], [3, 5]]),
            TableLayout("excel", sheet="A", header_row=1),
            "sheet “A” of an Excel workbook, with names in row 1",
        ),
        (create_parquet(x=[1, 3], y=[2, 5]), TableLayout("parquet"), "a Parquet file"),
    ],
    ids=["text", "excel", "parquet"],
)
def test_read_table_each_format_reports_layout(content, expected_layout, expected_source):
    table = ex.read_table(content)
    assert table.layout == expected_layout
    assert table.notes == (f"Read 2 rows and 2 columns from {expected_source}.",)


def test_read_table_text_in_only_numeric_column_is_not_header():
    frame = read_text("day,x\n2026-01-01,absent\n2026-01-02,1\n2026-01-03,4\n").frame
    assert list(frame) == ["day", "x"] and frame["x"].dropna().tolist() == [1, 4]


def test_read_table_mismatched_average_is_kept_with_note():
    table = read_text("k,x\na,1\nb,2\nc,7\nAverage,3.6\n")
    assert len(table.frame) == 4 and "Kept row 5: labelled like a summary" in table.notes[-1]


def test_read_table_possible_total_is_kept_with_note():
    assert "Row 5 equals the sum" in read_text("x\n1\n2\n3\n6\n").notes[-1]


def test_read_table_cell_in_other_unit_is_missing():
    table = read_text("x,y\n1 kg,1\n2 kg,10²\n500 g,2\n3 kg,4\n")
    np.testing.assert_array_equal(table.frame.to_numpy(), [[1, 1], [2, np.nan], [np.nan, 2], [3, 4]])


@pytest.mark.parametrize(
    ("text", "option", "expected_values"),
    [
        ("x;y\n1,234;1\n5,678;2\n", "decimal", {",": [1.234, 5.678], ".": [1234, 5678]}),
        ("x;y\n1.234;1\n750;2\n", "decimal", {".": [1.234, 750], ",": [1234, 750]}),
        ("1,83\n2,05\n", "separator", {",": [1, 2], "": [1.83, 2.05]}),
    ],
)
def test_read_table_ambiguous_file_raises_with_valid_answers(text, option, expected_values):
    with pytest.raises(AmbiguousTable) as raised:
        read_text(text)
    assert raised.value.option == option
    assert set(raised.value.answers.values()) == set(expected_values)
    for answer, values in expected_values.items():
        assert read_text(text, **{option: answer}).frame.iloc[:, 0].tolist() == values


def test_read_table_explicit_options_override_detection():
    assert len(read_text(CLEAN + "1213.08,2561\n", totals=False).frame) == 5
    assert len(read_text(CLEAN, totals=True).frame) == 3
    assert list(read_text(CLEAN, header=2).frame) == ["1.83", "13"]
    assert len(read_text("0,1\n.5,.25\n1.5,2\n3,4\n", header=0).frame) == 4
    assert list(read_text(CLEAN + "\nwidth,depth\n5,6\n7,9\n", header=7).frame) == ["width", "depth"]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "empty"),
        (b"x,y\n", "no rows"),
        (b"a,b\nc,d\n", "No column holds numbers"),
        (b'k,x\na,1\n"b,2\nc,3\nd,4\n', "Row 3 opens a quotation mark"),
        (b"x,y\n1,5,2,5\n3,5,4,25\n", "has 2 cells, but the rows below it have 4"),
        (b"PK\x03\x04 torn", "damaged"),
        (b"PAR1\0 torn", "damaged"),
        ("no/such/file.csv", "no readable file"),
        (7, "path, bytes"),
    ],
)
def test_read_table_invalid_source_error_names_cause(content, expected_message):
    with pytest.raises(ex.InputError, match=expected_message):
        ex.read_table(content)


def test_read_table_workbook_selects_first_numeric_or_named_sheet():
    data = [
        ["Trial 7"],
        [],
        [None, "mass", "length"],
        *([None, *row] for row in zip(MASS, LENGTH, strict=True)),
    ]
    content = create_workbook(
        About=[["Read me"]], Data=data, Other=[["z", "text"], [1.234, "2,5"], [5.678, "3,5"]]
    )
    assert_matches_clean_frame(ex.read_table(content).frame)
    assert ex.read_table(content).rows.tolist() == [4, 5, 6, 7]
    assert ex.read_table(content, sheet="Other").frame.to_dict("list") == {
        "z": [1.234, 5.678],
        "text": [2.5, 3.5],
    }
    with pytest.raises(ex.InputError, match="“About”, “Data”, “Other”"):
        ex.read_table(content, sheet="Missing")


def test_read_table_parquet_keeps_types_and_parses_numeric_text():
    content = create_parquet(
        a=[1, None], b=[Decimal("1.5"), Decimal("2.5")], c=["1,5", "2"], d=["x", None], e=[[1], [2]]
    )
    frame = ex.read_table(content).frame
    np.testing.assert_array_equal(frame[["a", "b", "c"]], [[1, 1.5, 1.5], [np.nan, 2.5, 2]])
    assert frame["d"].isna().tolist() == [False, True]


def test_read_table_oversized_file_raises_before_allocation(tmp_path):
    large_file = tmp_path / "large_file.csv"
    with large_file.open("wb") as file:
        file.truncate(limits.FILE_BYTES.max_value + 1)
    sparse_workbook = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(create_workbook(A=[[1], [2]]))) as old,
        zipfile.ZipFile(sparse_workbook, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'r="A2"', b'r="ZZZ1000000"'))
    long_text = pa.DictionaryArray.from_arrays(np.zeros(20_000, np.int32), ["x" * 100_000])
    for source, limit in [
        (large_file, limits.FILE_BYTES),
        (b"1.5," * 2500 + b"1\n", limits.TABLE_COLUMNS),
        (sparse_workbook.getvalue(), limits.TABLE_COLUMNS),
        (create_parquet(text=long_text), limits.UNPACKED_BYTES),
    ]:
        with pytest.raises(ex.InputError, match=limit.description):
            ex.read_table(source)


def test_csv_bytes_round_trip_keeps_digits_and_escapes_formulas():
    frame = pd.DataFrame({"=cmd": ["=1+1", "@a", " -x", "plain"], "x": [-1 / 3, 1e-300, 2.0, np.nan]})
    restored = ex.read_table(csv_bytes(frame)).frame
    assert restored["'=cmd"].tolist() == ["'=1+1", "'@a", "' -x", "plain"]
    np.testing.assert_array_equal(restored["x"], frame["x"])


TOKENS = [
    *',,;\t |\n\n\n\r"#-.()$%\0',
    "1",
    "23",
    "1,234",
    "4.5",
    "1e999",
    "x",
    "NA",
    "Total",
    "é",
    "٣",
    "kg",
]
VALID_FILES = [
    create_workbook(A=[["x", "y"], [1, 2.5], [3, "a"]]),
    create_parquet(x=[1.0, 2.0], y=["a", "b"]),
    create_ods([["x", "y"], [1, 2.5], [3, "a"]]),
    create_xlsb([["x", "y"], [1, 2.5], [3, "a"]]),
]


@st.composite
def generate_corrupt_file(draw):
    content = bytearray(draw(st.sampled_from(VALID_FILES)))
    for _ in range(draw(st.integers(1, 4))):
        content[draw(st.integers(4, len(content) - 1))] = draw(st.integers(0, 255))
    return bytes(content)


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(
    st.binary()
    | st.lists(st.sampled_from(TOKENS), max_size=60).map("".join).map(str.encode)
    | generate_corrupt_file(),
    st.sampled_from([{}, {}, {"header": 0}, {"header": 2}, {"totals": True}, {"separator": " "}]),
)
def test_read_table_arbitrary_bytes_returns_table_or_input_error(content, options):
    try:
        table = ex.read_table(content, **options)
    except ex.InputError:
        return
    assert len(table.frame) == len(table.rows) > 0
    assert table.numeric
    assert table.frame.columns.is_unique
    assert table.cells.shape == table.frame.shape
    assert not set(table.select_default_columns()) & set(table.identifiers)
    assert set(table.label_columns) <= set(table.frame)
    assert len(table.notes) == len(table.findings) + 1
