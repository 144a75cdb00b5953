"""The sidebar's controls for the body: a named shape, or one that the user defines."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import streamlit as st

from explorer import limits
from explorer._util.arrays import Array
from explorer.errors import InputError
from explorer.geometry.bodies import Ball, Box, Cone, CrossPolytope, Ellipsoid, Simplex
from explorer.geometry.body import Body
from explorer.geometry.builders import (
    from_inequalities,
    from_points,
    from_table,
    random_polytope,
    random_rotation,
)
from explorer.ui.framework import controls, links
from explorer.ui.framework.array_input import parse_matrix
from explorer.ui.framework.jobs import compute
from explorer.ui.framework.notation import render_inequalities
from explorer.ui.framework.text import escape_markdown


class _MatrixBodyInput(NamedTuple):
    """A kind of body that is built from a typed or uploaded matrix."""

    label: str
    default_text: str
    build_body: Callable[[Array], Body]


BODY_LABELS = {
    "box": "Box",
    "ball": "Ball",
    "simplex": "Simplex",
    "cross-polytope": "Cross-polytope",
    "ellipsoid": "Ellipsoid",
    "cone": "Cone",
    "random": "Random polytope",
    "space": "All of space",
    "inequalities": "Your inequalities",
    "table": "Your A and b",
    "hull": "Hull of your points",
}
_DIMENSION_OPTIONS = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200)
_SIZE_OPTIONS = (0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 3.0, 4.0, 5.0, 7.0, 10.0, 15.0, 20.0, 50.0, 100.0)
_STRETCH_OPTIONS = (1.0, 1.5, 2.0, 3.0, 5.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
_FACETS_PER_DIMENSION_OPTIONS = (2, 3, 4, 6, 10, 25)
_ELLIPSOID_AXIS_RATIO = 0.4  # shortest to longest semi-axis: visibly not a ball, yet well conditioned
_MAX_LISTED_COLUMNS = 5  # keeps the caption short
_DEFAULT_INEQUALITIES = "x + 2y <= 3\nx - y <= 2\nx >= -2\ny >= -1.5"
_MATRIX_INPUTS = {
    "table": _MatrixBodyInput("Rows of A, each followed by b", "1 2 3\n1 -1 2\n-1 0 2\n0 -1 1.5", from_table),
    "hull": _MatrixBodyInput("Points, one a row", "-2 -1\n1.5 -2\n2.5 0.5\n0 2\n-1.5 1", from_points),
}
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


@dataclass(frozen=True)
class BodySelection:
    """A body, with its coordinates' display names. `private` is True if it came from an upload."""

    body: Body
    names: tuple[str, ...]
    private: bool = False


def render_body_controls(max_dimension: int) -> BodySelection:
    """Render the controls, and return their body. Only a user-defined body may exceed `max_dimension`."""
    kind = controls.render_choice("Body", "body", BODY_LABELS)
    if kind == "inequalities":
        return _render_inequality_controls()
    if kind in _MATRIX_INPUTS:
        return _render_matrix_controls(kind)
    dimensions = [option for option in _DIMENSION_OPTIONS if option <= max_dimension]
    dimension = controls.render_select_slider("Dimension *n*", "n", dimensions, default=2)
    if kind == "space":
        return _attach_default_names(Box(np.full(dimension, -np.inf), np.inf))
    size_help = "The distance to each facet." if kind == "random" else "Half of the body's width along x₁."
    size = controls.render_select_slider("Size", "size", _SIZE_OPTIONS, default=2.0, help=size_help)
    facet_count = 0
    if kind == "random":
        facet_count = controls.render_select_slider(
            "Facets",
            "body_walls",
            [multiple * dimension for multiple in _FACETS_PER_DIMENSION_OPTIONS],
            default=4 * dimension,
            link_range=(dimension + 1, limits.CONSTRAINTS.max_value),
        )
    with st.expander("Stretch and rotate", type="compact"):
        stretch = controls.render_select_slider(
            "Stretch",
            "body_stretch",
            _STRETCH_OPTIONS,
            default=1.0,
            help="The factor by which the last axis shrinks.",
        )
        is_rotated = controls.render_toggle("Rotate at random", "body_rotate")
        seed = controls.render_number_input("Seed of the body", "body_seed", 0, controls.MAX_SEED, default=0)
    body = compute(_build_transformed_body, kind, dimension, size, facet_count, stretch, is_rotated, seed)
    return _attach_default_names(body)


def build_named_body(kind: str, dimension: int, size: float) -> Body:
    """Return the body `kind` with width 2 · `size` along x₁, and its centroid at the origin.

    Raise `InputError` if `kind` is not box, ball, ellipsoid, cross-polytope, simplex or cone.
    """
    ones, origin = np.ones(dimension), np.zeros(dimension)
    # Moves the centroid of the scaled simplex, or of the scaled cone along its axis, to the origin.
    offset = -2 * size / (dimension + 1)
    match kind:
        case "box":
            return Box(-size * ones, size * ones)
        case "ball":
            return Ball(origin, size)
        case "ellipsoid":
            return Ellipsoid(origin, size * np.geomspace(1, _ELLIPSOID_AXIS_RATIO, dimension))
        case "cross-polytope":
            return CrossPolytope(dimension).transformed(np.diag(size * ones), origin)
        case "simplex":
            return Simplex(dimension).transformed(np.diag(2 * size * ones), offset * ones)
        case "cone":
            axis = np.eye(dimension)[0]
            return Cone(dimension).transformed(np.diag(size * (ones + axis)), offset * axis)
    raise InputError(f"kind must be box, ball, ellipsoid, cross-polytope, simplex or cone, not {kind!r}.")


def _build_transformed_body(
    kind: str, dimension: int, size: float, facet_count: int, stretch: float, is_rotated: bool, seed: int
) -> Body:
    if kind == "random":
        body = random_polytope(dimension, facet_count, seed).scaled(size)
    else:
        body = build_named_body(kind, dimension, size)
    if stretch == 1 and not is_rotated:
        return body
    scaling = np.diag(np.geomspace(1, 1 / stretch, dimension))
    return body.transformed(random_rotation(dimension, seed) @ scaling if is_rotated else scaling)


def _attach_default_names(body: Body) -> BodySelection:
    names = tuple(f"x{axis + 1}".translate(_SUBSCRIPTS) for axis in range(body.dimension))
    return BodySelection(body, names)


def _render_inequality_controls() -> BodySelection:
    text = controls.render_text_input(
        "Inequalities and equalities",
        "body_text",
        default=_DEFAULT_INEQUALITIES,
        line_count=4,
        help="One a line, in any variables: `x + 2y <= 3`, `0 <= z <= 1`, `a + b + c = 1`, `a, b, c >= 0`.",
    )
    render_inequalities(text)
    body, names = compute(from_inequalities, text)
    return BodySelection(body, tuple(names))


def _render_matrix_controls(kind: str) -> BodySelection:
    label, default_text, build_body = _MATRIX_INPUTS[kind]
    source = controls.render_choice(
        "Source",
        "body_source",
        {"typed": "Typed", "file": "From a file"},
        widget="buttons",
        **controls.HIDDEN_LABEL,
    )
    if source == "typed":
        text = controls.render_text_input(label, f"body_{kind}", default=default_text, line_count=4)
        return _attach_default_names(compute(build_body, parse_matrix("The body's table", text)))
    matrix, column_names = _render_matrix_upload(label, kind)
    body = compute(_build_uploaded_body, kind, matrix, column_names, private=True)
    return BodySelection(body, body.names, private=True)


def _build_uploaded_body(kind: str, matrix: Array, column_names: tuple[str, ...]) -> Body:
    body = _MATRIX_INPUTS[kind].build_body(matrix)
    return body.with_names(column_names[: body.dimension])


def _render_matrix_upload(label: str, kind: str) -> tuple[Array, tuple[str, ...]]:
    """Render a file uploader, and return the values and names of the file's numeric columns."""
    # The table reader imports pandas, which is slow.
    from explorer.ui import uploads

    uploads.render_file_uploader(label, kind)
    upload = uploads.use_upload(kind)
    if upload is None and links.get_file_id(kind):
        raise InputError(uploads.MISSING_FILE_MESSAGE)
    if upload is None:
        raise InputError(f"The body needs a file. Upload one in the sidebar: {label[0].lower()}{label[1:]}.")
    default_options = {"totals": False} if kind == "table" else {}  # A constraint may be the sum of others.
    table = uploads.read_upload(upload, default_options | uploads.render_reader_controls(upload))
    notes = list(table.notes)
    if text_columns := [str(name) for name in table.frame.columns if name not in table.numeric]:
        notes.append(f"Non-numeric columns ignored: {', '.join(text_columns[:_MAX_LISTED_COLUMNS])}.")
    st.caption(escape_markdown(f"{upload.name}: {' '.join(notes)}"))
    return table.frame[table.numeric].to_numpy(dtype=float), tuple(table.numeric)
