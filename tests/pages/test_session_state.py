"""Uploads and settings under page changes, Back, Forward and reloads, in Chromium on the real app."""

import io
import re
from urllib.parse import parse_qs, urlencode, urlsplit

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from explorer.ui.framework.query_length import MAX_QUERY_LENGTH
from tests.serving import wait_until_rendered

DECIMAL_COMMA_FILE = b"x;name\n1,234;a\n2,500;b\n4,125;c\n7,141;d\n"  # mean 3.75
THOUSANDS_FILE = b'x,name\n"67,877",a\n"12,123",b\n"45,500",c\n"34,500",d\n'  # mean 40,000
TRIANGLE = "x >= 0\ny >= 0\nx + y <= 1"


def create_frame(seed, columns=("a", "b", "c", "w")):
    values = np.random.default_rng(seed).uniform(1, 9, (40, len(columns))).round(2)
    return pd.DataFrame(values, columns=list(columns)).assign(kind=["u", "v"] * 20)


def create_csv(seed):
    return create_frame(seed).to_csv(index=False).encode()


def create_workbook(seed):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as writer:
        create_frame(seed).to_excel(writer, sheet_name="First", index=False)
        create_frame(seed + 1, ("p", "q", "r", "w")).to_excel(writer, sheet_name="Second", index=False)
    return buffer.getvalue()


def get_query(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def get_main(page):
    return page.get_by_test_id("stMain")


def upload_file(page, name, content):
    page.locator("input[type=file]").set_input_files(
        {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    )


def expect_page(page, title):
    expect(page.locator("h1")).to_have_text(title)
    wait_until_rendered(page)
    expect(page.get_by_text("link was ignored")).to_have_count(0)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def open_page(page, title):
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
    expect_page(page, title)


def choose_option(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option, exact=True).click()


def expect_choice(page, label, option):
    expect(page.get_by_role("combobox", name=label)).to_have_value(option)


def enter_text(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.get_by_label(label, exact=True).blur()


def expect_columns(page, x_column, y_column):
    """Assert that the chart and the sidebar both show these columns."""
    expect(page.locator(".xtitle").first).to_have_text(x_column)
    expect(page.locator(".ytitle").first).to_have_text(y_column)
    expect(page.get_by_test_id("stMultiSelect").first).to_have_text(f"Columns{x_column}{y_column}")
    wait_until_rendered(page)


def expect_mean(page, pattern):
    expect(page.get_by_role("row").filter(has_text="Mean").first).to_contain_text(re.compile(pattern))
    wait_until_rendered(page)


def expect_question(page, example):
    expect(page.get_by_test_id("stAlert").filter(has_text=example)).to_be_visible()
    wait_until_rendered(page)


def answer_decimal_comma(page):
    expect_question(page, "1,234")
    page.get_by_role("button", name="Three decimals").click()


def test_decimal_answer_back_after_second_upload_stays_with_its_file(visit):
    page = visit("/fit?degree=2&view=summary")
    upload_file(page, "commas.csv", DECIMAL_COMMA_FILE)
    answer_decimal_comma(page)
    expect_mean(page, r"3\.7")
    open_page(page, "Tour")
    open_page(page, "Fit")
    upload_file(page, "thousands.csv", THOUSANDS_FILE)
    expect_question(page, "67,877")

    page.go_back()
    expect_mean(page, r"3\.7")
    expect_choice(page, "Data", "commas.csv")
    page.go_forward()
    expect_question(page, "67,877")
    expect_choice(page, "Data", "thousands.csv")
    page.get_by_role("button", name="It means 67877").click()
    expect_mean(page, "40,?0|39,?9")
    page.evaluate("history.go(-4)")
    expect_mean(page, r"3\.7")
    expect_page(page, "Fit")


def test_fit_settings_replaced_file_with_same_columns_starts_from_defaults(visit):
    settings = {"sheet": "Second", "columns": ["r", "p"], "group": "kind", "weights": "w"}
    settings |= {"log": "r", "min.p": "0", "header": "1"}
    page = visit(f"/fit?degree=2&data=upload&{urlencode(settings, doseq=True)}")
    upload_file(page, "first.xlsx", create_workbook(0))
    expect(get_main(page)).to_contain_text("sheet “Second”")
    expect_choice(page, "Group by", "kind")
    expect_page(page, "Fit")
    first_query = get_query(page)
    assert set(first_query) == {*settings, "degree", "data", "file"}

    upload_file(page, "second.xlsx", create_workbook(2))
    expect_columns(page, "a", "b")
    expect_choice(page, "Data", "second.xlsx")
    assert set(get_query(page)) == {"degree", "data", "file"}
    choose_option(page, "Sheet", "Second")
    expect_columns(page, "p", "q")
    expect_choice(page, "Group by", "None")
    assert set(get_query(page)) == {"degree", "data", "file", "sheet"}

    page.evaluate("history.go(-2)")
    expect_choice(page, "Data", "first.xlsx")
    expect_choice(page, "Group by", "kind")
    expect_page(page, "Fit")
    assert get_query(page) == first_query


def test_body_upload_second_file_does_not_inherit_answer(visit):
    page = visit("/?body=hull&body_source=file")
    upload_file(page, "commas.csv", DECIMAL_COMMA_FILE)
    answer_decimal_comma(page)
    expect(page).to_have_url(re.compile("decimal=comma"))
    open_page(page, "Tour")
    open_page(page, "Walk")
    upload_file(page, "thousands.csv", THOUSANDS_FILE)
    expect_question(page, "67,877")
    page.go_back()
    expect(page.get_by_test_id("stSidebar")).to_contain_text("commas.csv: Read")
    page.reload()
    expect(get_main(page)).to_contain_text("Upload the file again")
    upload_file(page, "thousands.csv", THOUSANDS_FILE)
    expect_question(page, "67,877")
    expect_page(page, "Walk")


def test_upload_after_page_visit_can_be_removed(visit):
    page = visit("/fit?degree=2")
    upload_file(page, "first.csv", create_csv(0))
    expect_columns(page, "a", "b")
    open_page(page, "Tour")
    open_page(page, "Fit")
    page.get_by_role("button", name="Remove first.csv").click()
    expect_columns(page, "pc1", "pc2")
    expect(page.get_by_text("first.csv")).to_have_count(0)
    page.go_back()
    expect(get_main(page)).to_contain_text("Upload the file again")


def test_reload_with_upload_asks_for_file_and_keeps_its_settings(visit):
    page = visit("/fit?degree=2&data=upload&columns=c&columns=a")
    upload_file(page, "first.csv", create_csv(0))
    expect_columns(page, "c", "a")
    page.get_by_text("Weights, scales and bounds").click()
    enter_text(page, "Linear constraints", "x1 + x2 <= 50")
    expect(page).to_have_url(re.compile("support="))
    query = get_query(page)

    page.reload()
    expect(get_main(page)).to_contain_text("Upload the file again")
    expect_page(page, "Fit")
    expect(page.get_by_test_id("stPlotlyChart")).to_have_count(0)
    open_page(page, "Tour")
    open_page(page, "Fit")
    upload_file(page, "other.csv", create_csv(1))
    expect_columns(page, "a", "b")
    assert "support" not in get_query(page)
    upload_file(page, "renamed.csv", create_csv(0))
    expect_columns(page, "c", "a")
    expect_page(page, "Fit")
    assert get_query(page) == query


def test_history_several_pages_restores_each_page_and_problem(visit):
    page = visit("/?body=inequalities")
    field = page.get_by_label("Inequalities and equalities", exact=True)
    expect(field).not_to_have_value("")
    default_text = field.input_value()
    field.fill(TRIANGLE)  # The click on the next page commits it.
    open_page(page, "Mixing")
    expect(field).to_have_value(TRIANGLE)
    open_page(page, "Concavity")
    choose_option(page, "Body", "Ball")
    expect(field).to_have_count(0)
    open_page(page, "Tour")
    entries = [("Walk", default_text), ("Walk", TRIANGLE), ("Mixing", TRIANGLE), ("Concavity", TRIANGLE)]
    entries += [("Concavity", None), ("Tour", None)]
    index = len(entries) - 1
    for step in (-1, -1, -1, -1, -1, 1, 1, 2, -3, 4):
        index += step
        page.evaluate(f"history.go({step})")
        title, text = entries[index]
        expect(field).to_have_value(text) if text else expect(field).to_have_count(0)
        expect_page(page, title)


def test_long_inequalities_stay_in_session_and_reload_names_them(visit):
    angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
    text = "\n".join(f"{np.cos(angle):.12f} oil + {np.sin(angle):.12f} gas <= 1" for angle in angles)
    page = visit("/?body=inequalities&seed=3")
    field = page.get_by_label("Inequalities and equalities", exact=True)
    enter_text(page, "Inequalities and equalities", text)
    expect(get_main(page)).to_contain_text("Too long for the address: “Inequalities and equalities”")
    assert len(page.url) < MAX_QUERY_LENGTH < len(text)
    enter_text(page, "Inequalities and equalities", TRIANGLE)
    expect(page.get_by_text("Too long for the address")).to_have_count(0)
    page.go_back()
    expect(field).to_have_value(text)

    page.reload()
    expect(get_main(page)).to_contain_text("Missing from this address: “Inequalities and equalities”")
    expect(field).to_have_value("")
    expect(page.locator("canvas")).to_have_count(0)
    enter_text(page, "Inequalities and equalities", TRIANGLE)
    expect(page.get_by_text("Missing from this address")).to_have_count(0)
    expect_page(page, "Walk")
    assert get_query(page) == {"body": ["inequalities"], "seed": ["3"], "body_text": [TRIANGLE]}


def test_descent_after_upload_on_fit_uses_same_sheet_and_columns(visit):
    page = visit("/descent?iterations=5")
    upload_file(page, "book.xlsx", create_workbook(0))
    expect_choice(page, "Data", "book.xlsx")
    open_page(page, "Fit")
    choose_option(page, "Sheet", "Second")
    expect_columns(page, "p", "q")
    page.get_by_role("combobox", name="Columns").press("Backspace")
    expect(page).to_have_url(re.compile("columns=p"))
    choose_option(page, "Columns", "r")
    page.keyboard.press("Escape")
    expect_columns(page, "p", "r")
    choose_option(page, "Group by", "kind")
    expect(page).to_have_url(re.compile("group=kind"))

    open_page(page, "Descent")
    expect_choice(page, "Data", "book.xlsx")
    expect_choice(page, "Sheet", "Second")
    expect_columns(page, "p", "r")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Set on Fit, and not used here: groups.")
    assert get_query(page)["group"] == ["kind"]
