"""Downloads: points as files, and a Python script that reproduces the run."""

import io
from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
import streamlit as st

import explorer
from explorer._util.arrays import Array
from explorer.geometry.body import Transformed
from explorer.ui.framework.text import escape_markdown
from explorer.ui.problem.sidebar import SidebarProblem

_MAX_DISPLAYED_ENTRIES = 150
"""A script with more matrix entries than this does not fit in the popover."""
_RESULT_NAMES_AND_OUTPUTS = {
    "sample": ("run", "print(run.draws.shape, run.diagnostics.well_mixed)  # (chain, draw, coordinate)"),
    "integrate": ("integral", "print(integral.log_value, integral.log_error)"),
    "maximize": ("best", "print(best.x, best.log_value)"),
}


def render_downloads(
    problem: SidebarProblem,
    function_name: str,
    options: Mapping[str, object],
    files: Mapping[str, Callable[[], bytes]],
) -> None:
    """Render a popover with a button for each of `files`, and the script. Files are encoded on a click."""
    script = partial(build_reproduction_script, problem, function_name, options)
    with st.popover("Download", icon=":material/download:", type="tertiary"):
        with st.container(horizontal=True):
            for name, encode_file in {
                **files,
                f"repeat_{function_name}.py": lambda: script().encode(),
            }.items():
                st.download_button(
                    escape_markdown(name), encode_file, name, on_click="ignore", icon=":material/download:"
                )
        if problem.body.constraints.matrix.size + problem.target.form.matrix.size <= _MAX_DISPLAYED_ENTRIES:
            st.code(script(), wrap_lines=True)
        else:
            st.caption(
                "The script repeats this run exactly. It is too long to show, since it defines the body."
            )


def build_reproduction_script(
    problem: SidebarProblem, function_name: str, options: Mapping[str, object]
) -> str:
    """Return Python that calls `function_name` as the page did. Users' text enters only through `repr`."""
    definitions = f"density = {problem.density!r}\nbody = {problem.body!r}"
    body, classes = problem.body, {type(problem.density), type(problem.body)}
    while type(body) is Transformed:
        body = body.body
        classes.add(type(body))
    public_names = sorted(cls.__name__ for cls in classes if cls.__name__ in explorer.__all__)
    imports = ["from math import inf\n"] if "inf" in definitions else []
    imports.append(f"from explorer import {', '.join([*public_names, function_name])}")
    imports += sorted(
        f"from {cls.__module__} import {cls.__name__}" for cls in classes if cls.__name__ not in public_names
    )
    keywords = "".join(f", {name}={value!r}" for name, value in options.items() if value is not None)
    result, output_statement = _RESULT_NAMES_AND_OUTPUTS[function_name]
    return "\n".join(
        [
            *imports,
            "",
            definitions,
            f"{result} = {function_name}(density, body{keywords})",
            output_statement,
            "",
        ]
    )


def encode_points_csv(
    leading_columns: Mapping[str, np.ndarray], names: Sequence[str], points: Array
) -> bytes:
    """Return CSV with `leading_columns`, then one for each coordinate."""
    # Imported on a click, so that the page does not wait for pandas.
    import pandas as pd

    from explorer.tables.downloads import csv_bytes
    from explorer.tables.header import make_unique_names

    columns = [*leading_columns.values(), *points.T]
    return csv_bytes(
        pd.DataFrame(dict(zip(make_unique_names([*leading_columns, *names]), columns, strict=True)))
    )


def encode_draws_csv(draws: Array, names: Sequence[str]) -> bytes:
    """Return (chain, draw, coordinate) draws as a row each, counting chains and draws from 1."""
    chain, draw = np.indices(draws.shape[:2]).reshape(2, -1) + 1
    return encode_points_csv({"chain": chain, "draw": draw}, names, draws.reshape(-1, draws.shape[2]))


def encode_draws_npy(draws: Array) -> bytes:
    """Return the array as a file for `numpy.load`."""
    file = io.BytesIO()
    np.save(file, draws, allow_pickle=False)
    return file.getvalue()
