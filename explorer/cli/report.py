"""The plain-text report on a fitted model, and on rows that a fit refuses."""

import math
from collections.abc import Iterator

import pandas as pd

from explorer._util.arrays import Array
from explorer.fitting.model import FittedDensity
from explorer.fitting.row_errors import InvalidRowsError
from explorer.tables.table import Table

_QUANTILE_LABELS = {0.05: "5%", 0.5: "median", 0.95: "95%"}
_MAX_INVALID_ROWS = 5
_MAX_CELL_LENGTH = 80


def format_model_report(model: FittedDensity, seed: int) -> Iterator[str]:
    """Yield the model's hyperparameters, its log-likelihood, and a table of summary statistics."""
    hyperparameters = "; ".join(
        f"Degree {component.degree}, "
        + (f"heavy tails, s = {component.s:.3g}" if component.s else "log-concave")
        for component in model.hyperparameters
    )
    selection = ", selected by cross-validation" if model.comparison else ""
    yield f"{hyperparameters}{selection}; fitted to {model.rows:,} rows."
    yield (
        f"Mean log-likelihood {model.log_likelihood:.4f} (± {model.mass_error:.0e} from integration), "
        f"beside a Gaussian's {model.gaussian_log_likelihood:.4f} (exact)."
    )
    if model.certificates:  # `fit` returns a model only if they hold.
        yield "The certificate of sos-convexity was checked and holds."
    summary = model.summarize(tuple(_QUANTILE_LABELS), seed=seed)
    cells = {
        "mode": [f"{mode:.6g}" for mode in summary.mode],
        "mean": _format_estimates(summary.mean.value, summary.mean.error),
        "deviation": _format_estimates(summary.deviation.value, summary.deviation.error),
    }
    for index, label in enumerate(_QUANTILE_LABELS.values()):
        cells[label] = _format_estimates(summary.quantiles.value[index], summary.quantiles.error[index])
    yield "\nStatistics of the fitted density, with their integration errors:"
    yield pd.DataFrame(cells, index=list(model.columns)).to_string()


def format_invalid_rows(table: Table, error: InvalidRowsError) -> str:
    """Return the message of `error`, and its first rows as typed, each after its number in the file."""
    positions = error.positions[:_MAX_INVALID_ROWS]
    cells = table.cells.iloc[positions].set_axis([f"row {number}" for number in table.rows[positions]])
    return f"{error}\n\n{cells.to_string(max_colwidth=_MAX_CELL_LENGTH)}"


def sanitize_for_terminal(text: str) -> str:
    """Replace control characters, so that a file's content cannot inject terminal escape sequences."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)


def _format_estimates(values: Array, errors: Array) -> list[str]:
    return [
        "none" if math.isnan(value) else f"{value:.6g} ± {error:.1g}"
        for value, error in zip(values, errors, strict=True)
    ]
