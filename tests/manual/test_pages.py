"""The docstrings' examples give what they show, the manual's links resolve, and it states every limit."""

import doctest
import re
from importlib import import_module
from pathlib import Path

import pytest

from explorer import limits

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts)
    for path in sorted((ROOT / "explorer").rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


def find_all(pattern):
    return [
        (page, match) for page in PAGES for match in re.findall(pattern, page.read_text(encoding="utf-8"))
    ]


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_docstring_examples_give_the_shown_output(name):
    result = doctest.testmod(import_module(name), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert result.attempted and not result.failed


def test_manual_links_lead_to_files():
    links = find_all(r"\]\((?!https?:)([^)#\s]+)")
    assert (
        links and [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
    )


def test_manual_paths_exist():
    paths = find_all(r"`((?:explorer|tests|pages)/[\w/.]*)`")
    assert paths and [f"{page.name}: {path}" for page, path in paths if not (ROOT / path).exists()] == []


def test_limits_page_states_every_limit():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = [
        f"| {limit.description} | {limit.max_value:,} |"
        for limit in vars(limits).values()
        if isinstance(limit, limits.Limit)
    ]
    assert rows and [row for row in rows if row not in page] == []
