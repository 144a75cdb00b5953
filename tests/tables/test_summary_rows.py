import numpy as np
import pandas as pd
import pytest

import explorer as ex
from tests.tables.files import INPUT_DIRECTORY, create_csv

SEEDS = range(6)


def build_report(seed, position, label, is_rounded):
    """Return the rows of a report with totals at `position`, and the row numbers of its data."""
    rng = np.random.default_rng(seed)
    column_count = rng.integers(2, 4)
    sections = [rng.normal(50, 12, (size, column_count)) for size in rng.integers(3, 9, size=4)]
    if not is_rounded:
        sections = [section.round(1) for section in sections]

    def build_total(*summed_sections):
        return [[label, *np.vstack(summed_sections).sum(axis=0).round(1)]]

    data = [[["item", *row] for row in section.round(1)] for section in sections]
    trailing = [rows + build_total(section) for rows, section in zip(data, sections, strict=True)]
    leading = [build_total(section) + rows for rows, section in zip(data, sections, strict=True)]
    total = build_total(*sections)
    blocks = {
        "first": [total, *data],
        "middle": [*data[:2], total, *data[2:]],
        "last": [*data, total],
        "both ends": [total, *data, total],
        "below sections": trailing,
        "above sections": leading,
        "below sections and last": [*trailing, total],
        "below sections and first": [total, *trailing],
        "above sections and last": [*leading, total],
        "nested": [
            *trailing[:2],
            build_total(*sections[:2]),
            *trailing[2:],
            build_total(*sections[2:]),
            total,
        ],
    }[position]
    rows = [["name", *"xyz"[:column_count]], *(row for block in blocks for row in block)]
    return rows, [number for number, row in enumerate(rows, start=1) if row[0] == "item"]


@pytest.mark.parametrize("is_rounded", [False, True])
@pytest.mark.parametrize("label", ["Total", "", "North"])
@pytest.mark.parametrize(
    "position",
    [
        "first",
        "middle",
        "last",
        "both ends",
        "below sections",
        "above sections",
        "below sections and last",
        "below sections and first",
        "above sections and last",
        "nested",
    ],
)
def test_read_table_totals_at_any_position_are_excluded(position, label, is_rounded):
    for seed in SEEDS:
        rows, expected = build_report(seed, position, label, is_rounded)
        assert ex.read_table(create_csv(rows)).rows.tolist() == expected


GENERATORS = {
    "small integers": lambda rng, shape: rng.integers(0, 5, shape),
    "signed integers": lambda rng, shape: rng.integers(-3, 4, shape),
    "sparse": lambda rng, shape: rng.integers(0, 3, shape) * (rng.random(shape) < 0.3),
    "centred": lambda rng, shape: ((values := rng.normal(size=shape)) - values.mean(axis=0)).round(2),
    "heavy tails": lambda rng, shape: rng.pareto(1, shape).round(2),
    "round numbers": lambda rng, shape: 50 * rng.integers(1, 8, shape),
}


@pytest.mark.parametrize("kind", GENERATORS)
@pytest.mark.parametrize("row_count", [3, 5, 12, 200])
def test_read_table_ordinary_data_keeps_every_row(kind, row_count):
    for seed in SEEDS:
        values = GENERATORS[kind](np.random.default_rng(seed), (row_count, 1 + seed % 3))
        rows = [
            ["name", "year", "zero", *"xyz"[: values.shape[1]]],
            *(["a", 2024, 0, *row] for row in values),
        ]
        assert len(ex.read_table(create_csv(rows)).frame) == row_count


@pytest.mark.parametrize("label", ["Total", "Total hip replacement", "Sum", "Mean", "Max", "All"])
@pytest.mark.parametrize("index", [0, 5, 11])
def test_read_table_label_without_arithmetic_keeps_row(label, index):
    for seed in SEEDS:
        values = np.random.default_rng(seed).normal(50, 12, (12, 2)).round(1)
        rows = [[label if number == index else "a", 2024, *row] for number, row in enumerate(values)]
        assert len(ex.read_table(create_csv([["name", "year", "x", "y"], *rows])).frame) == 12


@pytest.mark.parametrize("name", ["total_first.csv", "total_unlabelled.csv"])
def test_read_table_report_with_total_matches_its_data(name):
    table, expected = (
        ex.read_table(INPUT_DIRECTORY / name),
        pd.read_csv(INPUT_DIRECTORY / "total_is_data.csv"),
    )
    pd.testing.assert_frame_equal(table.frame[table.numeric], expected[["cost", "hours"]])
    assert table.findings[0].code == "summary_row"


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [
        ("id,x,y\nTotal,61.5,98\n1,10.5,31\n2,30.5,20\n3,20.5,47\n", [3, 4, 5]),
        ("id,x,y\n1,10.5,31\n2,30.5,20\n3,20.5,47\n4,61.5,98\n", [2, 3, 4]),
        (
            "k,people,rate\nUS,9001003,4.1\na,2000001,3.2\nb,3000400,5.5\nc,2500600,2.9\nd,1500002,6.1\n",
            [3, 4, 5, 6],
        ),
        ("k,x,y\na,9,4\nb,5,8\nc,12,31\nd,17,22\nSubtotal,29,53\ne,3,4\n", [2, 3, 4, 5, 7]),
        ("k,x\na,12.5\nSubtotal,12.5\nb,4\nc,7\nSubtotal,11\nTotal,23.5\n", [2, 4, 5]),
        ("k,share\na,33.3\nb,41.7\nc,24.9\nTotal,100\n", [2, 3, 4]),
        ("k,x,y\nMean,3,20\nTotal,9,60\na,1,12\nb,2,31\nc,6,17\n", [4, 5, 6]),
        ("k,x\na,1.5\nb,2\nc,7\nOverall,10.5\nBy accounts,\nTotal,21\n", [2, 3, 4]),
        ("k,x\na,1\nb,2\nc,7\nTotal,99\n", [2, 3, 4, 5]),
        ("x,y\n1,2\n2,4\n3,6\n6,12\n", [2, 3, 4, 5]),
        ("x\n" + "".join(f"{2**power}\n" for power in range(20)), list(range(2, 22))),
        ("x\n" + "1\n" * 50 + "50\n", list(range(2, 53))),
        ("x,y\n" + "2.37,5.11\n" * 4 + "1.5,9.25\n", [2, 3, 4, 5, 6]),
    ],
)
def test_read_table_each_summary_layout_keeps_expected_rows(text, expected_rows):
    assert ex.read_table(text.encode()).rows.tolist() == expected_rows


def test_read_table_parquet_margin_is_excluded():
    content = pd.DataFrame({"x": [10.5, 30.5, 20.5, 61.5]}, index=["a", "b", "c", "All"]).to_parquet()
    assert ex.read_table(content).rows.tolist() == [1, 2, 3]
    assert len(ex.read_table(content, totals=False).frame) == 4
