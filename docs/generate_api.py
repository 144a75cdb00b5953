"""Write docs/api.md from the public docstrings: `make docs`."""

import ast
import inspect
import re
from collections.abc import Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

import docstring_parser

import explorer

DOCS_DIRECTORY = Path(__file__).resolve().parent
_CODE_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
_HEADER = """\
# API reference

`make docs` generates this page from the docstrings. With `import explorer as ex`, the names of the first
three sections are attributes of `ex`. Bad input raises `ex.InputError`.
"""


def collect_sections() -> dict[str, dict[str, Any]]:
    """Return the public objects by section title and name: the top level, then what the manual imports."""
    public = {name: getattr(explorer, name) for name in explorer.__all__}
    classes = {name: value for name, value in public.items() if inspect.isclass(value)}
    inputs = {
        name: value for name, value in classes.items() if issubclass(value, explorer.Body | explorer.Density)
    }
    imported = {
        f"{node.module}.{alias.name}": getattr(import_module(node.module), alias.name)
        for page in DOCS_DIRECTORY.glob("*.md")
        for block in _CODE_BLOCK.findall(page.read_text(encoding="utf-8"))
        for node in ast.parse(block).body
        if isinstance(node, ast.ImportFrom) and node.module and node.module.startswith("explorer.")
        for alias in node.names
    }
    return {
        "Functions": {name: value for name, value in public.items() if name not in classes},
        "Bodies and densities": inputs,
        "Results, errors and warnings": {name: classes[name] for name in classes if name not in inputs},
        "In submodules": {
            name: value
            for name, value in sorted(imported.items())
            if callable(value) and value not in public.values()
        },
    }


def iterate_members(owner: type) -> Iterator[tuple[str, Any]]:
    """Yield the documented public methods and properties of `owner` that no exported base class lists."""
    exported = [getattr(explorer, name) for name in explorer.__all__]
    listed = {name for base in owner.__mro__[1:] if base in exported for name in dir(base)}
    for name, member in inspect.getmembers_static(owner):
        is_member = inspect.isfunction(member) or isinstance(member, property | cached_property)
        is_ours = any(name in vars(base) for base in owner.__mro__ if base.__module__.startswith("explorer"))
        if is_member and is_ours and member.__doc__ and not name.startswith("_") and name not in listed:
            yield name, member


def parse_docstring(value: Any) -> docstring_parser.Docstring:
    return docstring_parser.parse(inspect.getdoc(value) or "", docstring_parser.Style.NUMPYDOC)


def get_parameters(value: Any) -> list[inspect.Parameter]:
    """Return the parameters of a function, or of a class whose docstring lists some, without `self`."""
    if inspect.isclass(value):
        if not any(entry.args[0] == "param" for entry in parse_docstring(value).params):
            return []
        value = value.__init__
    return [parameter for name, parameter in inspect.signature(value).parameters.items() if name != "self"]


def format_reference() -> str:
    """Return the whole page as Markdown."""
    parts = [_HEADER]
    for title, objects in collect_sections().items():
        parts.append(f"## {title}\n")
        for name, value in objects.items():
            parts += _format_entry(f"### `{name}`", name.rpartition(".")[2], value)
            if inspect.isclass(value):
                for member_name, member in iterate_members(value):
                    if inspect.isfunction(member):
                        parts += _format_entry(f"#### `{value.__name__}.{member_name}`", member_name, member)
    return "\n".join(parts)


def _format_entry(heading: str, name: str, value: Any) -> list[str]:
    docstring, parameters = parse_docstring(value), get_parameters(value)
    parts = [f"{heading}\n"]
    if parameters or not inspect.isclass(value):
        parts.append(f"`{name}({_format_parameters(parameters)})`\n")
    parts += [f"{text}\n" for text in (docstring.short_description, docstring.long_description) if text]
    rows: dict[str, list[tuple[str | None, ...]]] = {"Parameter": [], "Attribute": []}
    for entry in docstring.params:
        kind = "Parameter" if entry.args[0] == "param" else "Attribute"
        rows[kind].append((f"`{entry.arg_name}`", entry.type_name, entry.description))
    listed = {word for entry in docstring.params for word in re.findall(r"\w+", entry.arg_name)}
    for member_name, member in iterate_members(value) if inspect.isclass(value) else ():
        if not inspect.isfunction(member) and member_name not in listed:
            rows["Attribute"].append(
                (f"`{member_name}`", "property", parse_docstring(member).short_description)
            )
    parts += [_format_table(kind, entries) for kind, entries in rows.items() if entries]
    for entry in docstring.many_returns:
        label = f"`{entry.return_name}`, " if entry.return_name else ""
        parts.append(f"**Returns** {label}`{entry.type_name}`. {entry.description}\n")
    return parts


def _format_parameters(parameters: list[inspect.Parameter]) -> str:
    """Return the signature without annotations, and with a default function by its name."""
    bare = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    return re.sub(r"<function (\w+) at \w+>", r"\1", str(bare))[1:-1]


def _format_table(kind: str, rows: list[tuple[str | None, ...]]) -> str:
    cells = ([" ".join((cell or "").split()).replace("|", r"\|") for cell in row] for row in rows)
    lines = [f"| {kind} | Type | Meaning |", "|---|---|---|", *(f"| {' | '.join(row)} |" for row in cells)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (DOCS_DIRECTORY / "api.md").write_text(format_reference(), encoding="utf-8")
