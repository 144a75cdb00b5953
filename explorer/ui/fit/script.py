"""Generate the script that repeats the page's fit. User-supplied text enters it only through `repr`."""

import math

from explorer.geometry.labels import make_default_names
from explorer.tables.catalog import EXAMPLES
from explorer.ui.datasets import DataSource
from explorer.ui.fit.settings import FitDataSettings, FitSettings

_PRINT_SUMMARY = 'print("Mean:", summary.mean.value, "SD:", summary.deviation.value)'


def generate_load_script(file_name: str) -> str:
    """Return a script that loads a saved model as `model`, and prints its summary."""
    lines = [f"model = ex.load({file_name!r})", "summary = model.summarize()", _PRINT_SUMMARY]
    return "\n".join(["import explorer as ex", "", *lines, ""])


def generate_fit_script(source: DataSource, settings: FitSettings) -> str:
    """Return a script that fits `model`, or `models` by group, and prints the summary and the verdict."""
    sections = [
        _generate_imports(source, settings.data),
        [*_generate_read_call(source, settings.data), *_generate_fit_call(settings)],
        _generate_report(settings),
    ]
    return "\n\n".join("\n".join(lines) for lines in sections) + "\n"


def _generate_imports(source: DataSource, data: FitDataSettings) -> list[str]:
    lines = ["import explorer as ex"]
    if data.group_column:
        lines.append("from explorer.fitting.estimation import fit_groups")
    if data.has_inequalities:
        lines.append("from explorer.geometry.builders import from_inequalities")
    elif data.has_bounds and any(map(math.isinf, data.lower + data.upper)):
        lines.insert(0, "from math import inf\n")
    if source.example:
        lines.append("from explorer.tables.catalog import EXAMPLES")
    return lines


def _generate_read_call(source: DataSource, data: FitDataSettings) -> list[str]:
    comments, path = [], repr(source.name)
    if source.example:
        title = next(title for title, example in EXAMPLES.items() if example == source.example)
        path = f"EXAMPLES[{title!r}].path"
    elif source.upload and source.upload.is_pasted:
        comments, path = ["# Save the cells that you pasted as cells.txt."], repr("cells.txt")
    options = "".join(f", {name}={value!r}" for name, value in source.reader_options.items())
    call = f"ex.read_table({path}{options})"
    if not data.group_column:
        return [*comments, f"frame = {call}.frame"]
    labels = f"labels = table.get_labels({data.group_column!r})"
    return [*comments, f"table = {call}", "frame = table.frame", labels]


def _generate_fit_call(settings: FitSettings) -> list[str]:
    data = settings.data
    arguments = [f"frame[{list(data.columns)!r}]"]
    if data.group_column:
        arguments.append("labels")
    arguments += [f"degree={settings.degree!r}", f"s={settings.s!r}"]
    if data.weight_column:
        arguments.append(f"weights=frame[{data.weight_column!r}]")
    if data.log_columns:
        arguments.append(f"log_scale={list(data.log_columns)!r}")
    if (support := data.build_support()) is not None:
        if data.has_inequalities:
            expression = f"from_inequalities({data.format_constraints()!r})[0]"
        else:
            expression = f"ex.Box({list(data.lower)!r}, {list(data.upper)!r})"
        if support.names != make_default_names(support.dimension):
            expression += f".with_names({list(support.names)!r})"
        arguments.append(f"support={expression}")
    arguments.append(f"seed={settings.seed}")
    opening = "models = fit_groups(" if data.group_column else "model = ex.fit("
    return [opening, *(f"    {argument}," for argument in arguments), ")"]


def _generate_report(settings: FitSettings) -> list[str]:
    data = settings.data
    rows = "rows" if data.group_column else "frame"
    weights = f", weights={rows}[{data.weight_column!r}]" if data.weight_column else ""
    lines = [
        f"summary = model.summarize(seed={settings.seed})",
        _PRINT_SUMMARY,
        f"print(*model.check_fit({rows}{weights}, seed={settings.seed}).sentences)",
    ]
    if not data.group_column:
        return lines
    body = ["print(label)", "rows = frame[labels == label]", *lines]
    loop = ["for label, model in models.items():", *(f"    {line}" for line in body)]
    return [*loop, "for skipped_group in models.skipped.values():", "    print(skipped_group)"]
