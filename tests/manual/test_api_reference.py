"""The API reference matches the docstrings, the docstrings match the signatures, and types are exported."""

import inspect
import re
from importlib.metadata import version

import pytest

import explorer as ex
from docs import generate_api

OBJECTS = {
    name: value for section in generate_api.collect_sections().values() for name, value in section.items()
}
METHODS = {
    f"{name}.{member_name}": member
    for name, value in OBJECTS.items()
    if inspect.isclass(value)
    for member_name, member in generate_api.iterate_members(value)
    if inspect.isfunction(member)
}


def test_api_page_matches_the_docstrings():
    page = (generate_api.DOCS_DIRECTORY / "api.md").read_text(encoding="utf-8")
    assert page == generate_api.format_reference(), "Run `make docs`."


@pytest.mark.parametrize("name", OBJECTS | METHODS)
def test_public_docstring_lists_parameters_and_result(name):
    value = (OBJECTS | METHODS)[name]
    docstring = generate_api.parse_docstring(value)
    entries = [entry.arg_name for entry in docstring.params if entry.args[0] == "param"]
    assert docstring.short_description
    assert set(re.findall(r"\w+", " ".join(entries))) == {
        each.name for each in generate_api.get_parameters(value)
    }
    if not inspect.isclass(value) and inspect.signature(value).return_annotation is not None:
        assert docstring.many_returns


def test_top_level_functions_return_exported_types():
    functions = generate_api.collect_sections()["Functions"].values()
    returned = {inspect.signature(function).return_annotation for function in functions}
    assert returned <= {getattr(ex, name) for name in ex.__all__}


def test_version_matches_the_distribution():
    assert ex.__version__ == version("concave-explorer")
