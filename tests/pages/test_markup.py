"""User-supplied text is escaped wherever a real browser shows it, and in every download."""

import csv
import io
import json
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import openpyxl
import pytest

import explorer as ex
from explorer.plotting import style
from explorer.ui.framework.charts import export_traces_csv
from tests.serving import wait_until_rendered

# Parsed as markup, these would create an element whose text is "probe" or whose URL is the app's /probe.
FIRST_COLUMN = '=<a href="/probe">probe</a> **probe**'
SECOND_COLUMN = "@![x](/probe) <b>probe</b> `probe`"
GROUP_LABEL = "+[probe](/probe) <img src=/probe> :red[probe] $probe$"
FIND_INJECTED_ELEMENTS = """() => [...document.querySelectorAll('*')].filter(node =>
    ['href', 'xlink:href', 'src'].some(name => /^[^?]*\\/probe$/.test(node.getAttribute(name) ?? ''))
    || (node.textContent === 'probe' && !node.closest('pre'))).map(node => node.outerHTML)"""


def create_markup_workbook():
    workbook = openpyxl.Workbook()
    workbook.active.title = "__probe__ <b>probe"
    workbook.create_sheet("`probe`")
    points = np.random.default_rng(0).normal(size=(60, 2)).tolist()
    rows = [
        [FIRST_COLUMN, SECOND_COLUMN, "kind"],
        *([*row, GROUP_LABEL if i % 2 else "b"] for i, row in enumerate(points)),
    ]
    for row in [*rows, [GROUP_LABEL, 1.0, "b"]]:
        workbook.active.append(row)
    workbook.active["A1"].data_type = "s"
    file = io.BytesIO()
    workbook.save(file)
    return file.getvalue()


def assert_no_injection(page):
    """Wait for the rerun that an action starts, and assert that it injected no element."""
    page.wait_for_timeout(400)
    wait_until_rendered(page)
    assert page.evaluate(FIND_INJECTED_ELEMENTS) == []
    assert not page.get_by_test_id("stException").count()


def upload_file(page, name, content):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "text/plain", "buffer": content}
    )


def wait_for_text(page, text):
    page.wait_for_function(
        "text => document.body.innerText.replaceAll('\\u2060', '').includes(text)", arg=text
    )
    assert_no_injection(page)


def open_view(page, name):
    page.get_by_role("radio", name=name, exact=True).click()
    assert_no_injection(page)


def open_page(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).click()
    page.get_by_role("heading", name=title, exact=True).wait_for()
    assert_no_injection(page)


def download_file(page, label):
    with page.expect_download() as download:
        page.get_by_test_id("stDownloadButton").get_by_text(label, exact=True).first.click()
    return Path(download.value.path()).read_bytes()


def read_escaped_cells(content):
    """Return the user-supplied cells of a CSV file, and assert that none is a formula."""
    cells = {
        cell
        for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))
        for cell in row
        if "probe" in cell
    }
    assert cells and not [cell for cell in cells if cell[0] in "=+-@"]
    return cells


@pytest.fixture
def fit_page(visit):
    page = visit("/fit?degree=2", viewport={"width": 1600, "height": 900})
    upload_file(page, "**probe** ![x](probe).xlsx", create_markup_workbook())
    wait_for_text(page, "fitted to 60 rows")
    return page


def test_fit_page_markup_in_workbook_is_escaped_in_every_view(fit_page, visit):
    page = fit_page
    wait_for_text(
        page, "**probe** ![x](probe).xlsx: Read 61 rows and 3 columns from sheet “__probe__ <b>probe”"
    )
    assert page.locator(".xtitle").text_content() == FIRST_COLUMN
    page.get_by_text("Weights, scales and bounds").click()
    page.get_by_role("combobox", name="Group by").click()
    page.get_by_role("option", name="kind").click()
    page.locator(".legendtext", has_text=GROUP_LABEL).wait_for()
    assert f"'{GROUP_LABEL}" in read_escaped_cells(download_file(page, "Data"))
    for view in ("Marginals", "Slices", "Summary", "Goodness of fit", "Outliers", "Table", "Download"):
        open_view(page, view)
    assert read_escaped_cells(download_file(page, "Scored rows")) == {
        f"'{FIRST_COLUMN}",
        f"'{SECOND_COLUMN}",
        f"'{GROUP_LABEL}",
    }
    assert read_escaped_cells(download_file(page, "New draws")) == {f"'{FIRST_COLUMN}", f"'{SECOND_COLUMN}"}

    record = json.loads(download_file(page, "Model")) | {"notes": [GROUP_LABEL], "method": GROUP_LABEL}
    upload_file(page, "`probe`.json", json.dumps(record).encode())
    wait_for_text(page, "The saved model in `probe`.json")
    open_view(page, "Density")
    wait_for_text(page, GROUP_LABEL)
    assert ex.load(json.dumps(record).encode()).columns == (FIRST_COLUMN, SECOND_COLUMN)

    other_session = visit(page.url[page.url.index("/fit") :])
    wait_for_text(other_session, "Upload the file again")
    assert "probe" not in other_session.locator("body").inner_text()


def test_fit_page_markup_in_skipped_group_and_invalid_row_is_escaped(visit):
    page = visit("/fit?degree=2", viewport={"width": 1600, "height": 1200})
    label, content = f"] {GROUP_LABEL}", io.StringIO()
    csv.writer(content).writerows([[FIRST_COLUMN, "kind"], *([x, "b"] for x in (1.5, 4, 2, 7)), [-3, label]])
    upload_file(page, "kinds.csv", content.getvalue().encode())
    wait_for_text(page, "fitted to 5 rows")
    page.get_by_role("combobox", name="Group by").click()
    page.get_by_role("option", name="kind").click()
    wait_for_text(page, f"Group “{label}”: A fit of “{FIRST_COLUMN}”")
    page.get_by_text("Weights, scales and bounds").click()
    page.get_by_placeholder("−∞").fill("0")
    page.keyboard.press("Enter")
    wait_for_text(page, f"Row 6 has “{FIRST_COLUMN}” = -3")


def test_last_fit_markup_in_names_is_escaped_on_other_pages(fit_page):
    page = fit_page
    page.get_by_role("button", name="Walk on this fit").click()
    wait_for_text(page, "**probe** ![x](probe).xlsx, degree 2")
    open_page(page, "Mixing")
    open_page(page, "Sample")
    page.locator(".xtitle", has_text=FIRST_COLUMN).first.wait_for()
    open_view(page, "Maximise")
    wait_for_text(page, FIRST_COLUMN)
    open_page(page, "Descent")
    page.get_by_role("combobox", name="Data").click()
    page.get_by_role("option", name="probe").click()
    page.locator(".ytitle", has_text=SECOND_COLUMN).wait_for()
    assert_no_injection(page)


def test_body_upload_markup_in_names_is_escaped(visit):
    page = visit("/sample?body=hull&body_source=file&density=uniform")
    upload_file(page, "**probe**.xlsx", create_markup_workbook())
    wait_for_text(page, "missing or infinite")
    vertices = io.StringIO()
    csv.writer(vertices).writerows(
        [[FIRST_COLUMN, SECOND_COLUMN, GROUP_LABEL], [0, 0, "a"], [1, 0, "b"], [0, 2, "c"]]
    )
    upload_file(page, "**probe**.csv", vertices.getvalue().encode())
    wait_for_text(page, f"Non-numeric columns ignored: {GROUP_LABEL}")
    assert page.locator(".xtitle", has_text=FIRST_COLUMN).count()


def test_link_markup_in_parameters_is_escaped(visit):
    settings = {
        GROUP_LABEL: SECOND_COLUMN,
        "body": FIRST_COLUMN,
        "density": "formula",
        "density_formula": f"_probe_{SECOND_COLUMN}",
    }
    page = visit(f"/walk?{urlencode(settings)}")
    wait_for_text(page, "Part of this link was ignored")
    wait_for_text(page, "has no meaning here")


def test_export_traces_csv_escaped_series_name_is_restored():
    figure = style.create_figure([{"x": [1], "y": [2], "name": style.escape_html(FIRST_COLUMN)}])
    assert read_escaped_cells(export_traces_csv(figure)) == {f"'{FIRST_COLUMN}"}
