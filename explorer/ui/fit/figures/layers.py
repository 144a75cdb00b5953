"""One group's model and rows in a figure, with its colour, markers and legend entries."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer._util.arrays import Array
from explorer.fitting.model import FittedDensity
from explorer.fitting.observations import Observations
from explorer.plotting import style
from explorer.plotting.marks import Trace
from explorer.ui.fit.figures.clipping import tag_data_trace

_COLORS = (*style.SERIES_COLORS[:6], "#9a7bd8", "#8aa021", "#b5793d", "#e0648c", "#2aa7b8", style.GRAY)
_SYMBOLS = ("circle", "diamond", "square", "cross", "x", "triangle-up")
_SYMBOLS_3D = _SYMBOLS[:4]
_MIN_DENSE_POINT_COUNT = 800  # Empirical: from here markers overlap, and are drawn more transparent.


@dataclass(frozen=True, eq=False)
class FitLayer:
    """The model of one group, and its rows. A saved model has no `observations` and no `sample`."""

    model: FittedDensity
    observations: Observations | None = None
    """Every row that was fitted."""
    sample: Observations | None = None
    """The subset of `observations` that figures and held-out scores use."""
    name: str = ""
    """The group's label, or "" if the rows are not grouped."""
    index: int = 0
    """The group's index among all labels, which selects its colour."""

    @property
    def values(self) -> Array:
        """The (N, p) rows of `sample`, in the data's units."""
        return np.empty((0, self.model.dimension)) if self.sample is None else self.sample.data_values

    @property
    def weights(self) -> Array:
        """The (N,) weights of `sample`, scaled so that equal weights are exactly 1."""
        return np.empty(0) if self.sample is None else self.sample.weights / self.sample.weights.max()

    @property
    def color(self) -> str:
        """The colour of the fit."""
        return _COLORS[self.index % len(_COLORS)]

    @property
    def data_color(self) -> str:
        """The colour of the rows."""
        return self.color if self.name else style.GRAY

    def build_legend_entry(self, role: str, *, is_visible: bool = True) -> Trace:
        """Return a trace's legend keys. A group has one entry; an ungrouped fit has one for each `role`."""
        if self.name:
            return {
                "name": style.escape_html(self.name),
                "legendgroup": str(self.index),
                "showlegend": is_visible and role == "Fit",
                "hoverlabel": {"namelength": -1},  # By default Plotly truncates a name to 15 characters.
            }
        return {"name": role, "legendgroup": role, "showlegend": is_visible}

    def build_data_trace(self, columns: tuple[int, ...], max_count: int, marker_size: float) -> Trace:
        """Return a scatter trace of two or three `columns`, with at most `max_count` rows.

        Weights set the marker areas or, if there are more rows than that, the sampling probabilities.
        """
        values, weights = self.values, self.weights
        sizes = np.full(len(values), marker_size)
        if len(values) > max_count:
            # Weighted sampling without replacement (Efraimidis and Spirakis, 2006).
            keys = np.random.default_rng(0).standard_exponential(len(values)) / weights
            values, sizes = values[np.argpartition(keys, max_count)[:max_count]], sizes[:max_count]
        elif len(values):
            sizes *= np.sqrt(weights / weights.mean()).clip(0.5, 3)
        symbols = _SYMBOLS_3D if self.model.dimension == 3 else _SYMBOLS
        marker: dict[str, Any] = {
            "size": sizes if len(np.unique(sizes)) > 1 else marker_size,
            "color": self.data_color,
            "opacity": 0.75 if len(values) < _MIN_DENSE_POINT_COUNT else 0.35,
            "symbol": symbols[self.index % len(symbols)],
            "line": {"width": 0},
        }
        column_by_axis = dict(zip("xyz", columns, strict=False))
        coordinates = {letter: values[:, column] for letter, column in column_by_axis.items()}
        legend = self.build_legend_entry("Data", is_visible=bool(len(values)))
        return coordinates | {"mode": "markers", "marker": marker} | legend | tag_data_trace(**column_by_axis)
