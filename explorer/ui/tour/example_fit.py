"""An example fit for the last lesson, used if the session has no fit of its own."""

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.fitting.estimation import fit
from explorer.tables.catalog import EXAMPLES
from explorer.tables.reader import read_table
from explorer.ui.framework.jobs import compute
from explorer.ui.problem.last_fit import FittedTarget, get_last_fit, make_working_names, set_last_fit


def ensure_example_fit() -> None:
    """Set the session's last fit to a fit of the tumour data, unless it already has one."""
    if get_last_fit() is None:
        set_last_fit(compute(_fit_tumor_example))


def _fit_tumor_example(progress: ProgressCallback = ignore_progress) -> FittedTarget:
    example = EXAMPLES["Tumours"]
    model = fit(read_table(example.path).frame[list(example.columns)], degree=6, progress=progress)
    description = f"An example: {model.rows} tumours, degree {model.degree}"
    return FittedTarget(model.target, make_working_names(model.columns), description)
