"""A heatmap of a Gram matrix or a moment matrix."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import plotly.graph_objects as go
from flint import fmpq, fmpq_mat

from explorer._util.arrays import Array
from explorer.plotting import style
from explorer.sos.exact.precision import to_number_array
from explorer.sos.spelling import format_decimal

_COLOR_SCALE = (
    (0.0, style.apply_opacity(style.ORANGE, 0.35)),
    (0.5, style.apply_opacity(style.GRAY, 0.06)),
    (1.0, style.apply_opacity(style.BLUE, 0.4)),
)
# Beyond these sizes, text no longer fits in a cell or along an axis.
_MAX_ANNOTATED_ROWS = 9
_MAX_LABELED_ROWS = 20
_MAX_FRACTION_BITS = 10


def plot_matrix(matrix: fmpq_mat, labels: Sequence[str], height: int = 400) -> go.Figure:
    """Plot `matrix` scaled to a unit diagonal: blue if positive, and orange if negative."""
    names, has_labels = list(map(style.escape_html, labels)), len(labels) <= _MAX_LABELED_ROWS
    entries = [list(map(_format_entry, row)) for row in matrix.tolist()]
    cells = go.Heatmap(
        x=names,
        y=names,
        z=_scale_to_unit_diagonal(matrix),
        text=entries,
        zmin=-1,
        zmax=1,
        colorscale=_COLOR_SCALE,
        showscale=False,
        xgap=int(has_labels),
        ygap=int(has_labels),
        hovertemplate="%{y} by %{x}: %{text}<extra></extra>",
    )
    traces = [cells]
    if len(names) <= _MAX_ANNOTATED_ROWS:
        # A heatmap's built-in text colour ignores the theme.
        x, y = names * len(names), [name for name in names for _ in names]
        traces.append(go.Scatter(x=x, y=y, text=list(chain(*entries)), mode="text", hoverinfo="skip"))
    axis = {"type": "category", "showgrid": False, "showticklabels": has_labels, "dtick": 1}
    title = "" if has_labels else f"{len(names)} monomials"
    limits = [-0.5, len(names) - 0.5]
    x_axis, y_axis = axis | {"range": limits}, axis | {"range": limits[::-1]}
    return style.create_figure(
        traces, x=title, equal=True, height=height, xaxis=x_axis, yaxis=y_axis, margin={"t": 8}
    )


def _format_entry(entry: fmpq) -> str:
    return str(entry) if entry.height_bits() <= _MAX_FRACTION_BITS else format_decimal(entry, 3)


def _scale_to_unit_diagonal(matrix: fmpq_mat) -> Array:
    """Scale a positive semidefinite matrix symmetrically, so that its entries lie in [−1, 1]."""
    entries = to_number_array(matrix.entries(), high_precision=True).reshape(matrix.nrows(), matrix.nrows())
    roots = np.array([entry.sqrt() or 1 for entry in entries.diagonal()], dtype=object)
    return (entries / np.outer(roots, roots)).astype(float)
