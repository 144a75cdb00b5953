"""`concave-explorer fit`: fit a table, print a report, and save the model."""

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from explorer import limits
from explorer.cli.report import format_invalid_rows, format_model_report, sanitize_for_terminal
from explorer.errors import InputError
from explorer.fitting.findings import format_finding
from explorer.fitting.groups import GroupedObservations, format_group_label, make_file_suffixes
from explorer.fitting.row_errors import InvalidRowsError
from explorer.fitting.table_rows import fit_table_rows, format_row_exclusions, validate_table_rows
from explorer.geometry.bodies import Box
from explorer.tables.messages import quote_text
from explorer.tables.reader import read_table
from explorer.tables.table import AmbiguousTable, Table

_READER_OPTIONS = ("sheet", "separator", "decimal", "header", "totals")
_MAX_LISTED_COLUMNS = 30


def run_fit_command(arguments: list[str]) -> int:
    """Run the subcommand, and return its exit status: 2 for invalid input, 1 if memory runs out."""
    options = _build_parser().parse_args(arguments)
    try:
        for line in _fit_and_report(options):
            print(sanitize_for_terminal(line))
    except AmbiguousTable as error:
        choices = " or ".join(
            f"--{error.option} '{value}' ({meaning})" for meaning, value in error.answers.items()
        )
        print(sanitize_for_terminal(f"{error.question} Answer with {choices}."), file=sys.stderr)
        return 2
    except InputError as error:
        print(sanitize_for_terminal(str(error)), file=sys.stderr)
        return 2
    except MemoryError:
        print("Ran out of memory. Use fewer rows or --columns, or a lower --degree.", file=sys.stderr)
        return 1
    return 0


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "concave-explorer fit", description="Fit a log-sos-concave density to a table."
    )
    integer_or_auto, float_or_auto = _make_auto_parser(int), _make_auto_parser(float)
    add = parser.add_argument
    add("file", type=Path, help="CSV, TSV, text, Excel or Parquet")
    add(
        "--columns",
        nargs="+",
        metavar="NAME",
        help="1 to 6 columns (default: the numeric ones, but no identifier)",
    )
    add("--degree", type=integer_or_auto, default="auto", help="an even number, or auto (the default)")
    add("--s", type=float_or_auto, default=0.0, help="0 (the default), below 0 for heavy tails, or auto")
    add("--weights", metavar="NAME", help="a column of weights")
    add("--group", metavar="NAME", help="a column of labels; each label gets its own fit")
    add("--log-scale", nargs="+", default=[], metavar="NAME", help="columns to model on a log scale")
    add("--lower", nargs="+", type=float, metavar="X", help="each column's known lower bound; nan for none")
    add("--upper", nargs="+", type=float, metavar="X", help="each column's known upper bound; nan for none")
    add("--seed", type=int, default=0, help="sets the cross-validation folds and the integration points")
    add("--save", type=Path, metavar="MODEL.json", help="the model's path; a group's label is added to it")
    add = parser.add_argument_group("parsing the file (detected by default)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--separator", metavar="MARK", help="the separator of a text file")
    add("--decimal", choices=[".", ","], help="the decimal mark in ambiguous cells such as 1,234")
    add("--header", type=int, metavar="ROW", help="the row of column names, counted from 1; 0 for none")
    add("--totals", action=argparse.BooleanOptionalAction, help="whether the last row is a total")
    return parser


def _make_auto_parser(parse_number: Callable[[str], float]) -> Callable[[str], float | str]:
    def number_or_auto(text: str) -> float | str:  # argparse prints this name as the expected type.
        return text if text == "auto" else parse_number(text)

    return number_or_auto


def _fit_and_report(options: argparse.Namespace) -> Iterator[str]:
    """Yield each line of output as soon as it is known."""
    table = read_table(options.file, **{name: getattr(options, name) for name in _READER_OPTIONS})
    yield from table.notes
    try:
        yield from _fit_table(table, options)
    except InvalidRowsError as error:
        raise InputError(format_invalid_rows(table, error)) from None


def _fit_table(table: Table, options: argparse.Namespace) -> Iterator[str]:
    columns = _select_columns(table, options.columns, options.weights, options.group)
    grouped = validate_table_rows(
        table,
        columns,
        group_column=options.group,
        weight_column=options.weights,
        log_columns=options.log_scale,
        support=_build_support(options.lower, options.upper, len(columns)),
    )
    save_paths = _make_save_paths(grouped, options.save, options.file) if options.save else {}
    yield from format_row_exclusions(table, grouped.exclusions, options.group, options.weights)
    models = fit_table_rows(table, grouped, degree=options.degree, s=options.s, seed=options.seed)
    yield from map(str, models.skipped.values())
    for group in grouped.groups:
        if (model := models.get(group.label)) is None:
            continue
        if save_paths:
            model.save(save_paths[group.label])
        if options.group:
            yield f"\nGroup “{format_group_label(group.label)}”"
        yield from (format_finding(finding) for finding in model.findings if not finding.is_row_exclusion)
        yield from ("", *format_model_report(model, options.seed), "")
        yield from model.check_fit(group.observations, seed=options.seed).sentences
        if save_paths:
            yield f"Saved the model as {save_paths[group.label]}."


def _select_columns(
    table: Table, requested: list[str] | None, weight_column: str | None, group_column: str | None
) -> list[str]:
    available = _format_choices(table.numeric)
    for name in [*(requested or []), *filter(None, [weight_column])]:
        if name not in table.numeric:
            raise InputError(f"There is no numeric column named {quote_text(name)}. Choose from {available}.")
    if group_column and group_column not in table.frame.columns:
        choices = _format_choices(list(table.frame.columns))
        raise InputError(
            f"There is no column named {quote_text(group_column)}. Choose --group from {choices}."
        )
    columns = requested or [
        name for name in table.select_default_columns(weight_column=weight_column) if name != group_column
    ]
    if not columns:
        raise InputError(
            "Every numeric column is an identifier, a running index, the weights or the groups. "
            f"With --columns, choose from {available}."
        )
    if len(columns) > (max_count := limits.FIT_COLUMNS.max_value):
        raise InputError(f"A fit takes at most {max_count} columns. With --columns, choose from {available}.")
    return columns


def _format_choices(columns: list[str]) -> str:
    return ", ".join(map(quote_text, columns[:_MAX_LISTED_COLUMNS]))


def _make_save_paths(grouped: GroupedObservations, path: Path, data_path: Path) -> dict[object, Path]:
    """Return the model's path for each label: `path`, with the label before its extension."""
    labels = [group.label for group in grouped.groups]
    suffixes = make_file_suffixes([format_group_label(label) for label in labels])
    paths = [path.parent / f"{path.stem}{suffix}{path.suffix}" for suffix in suffixes]
    if any(each.resolve() == data_path.resolve() for each in paths):
        raise InputError("--save names the data file, which would be overwritten. Choose another path.")
    return dict(zip(labels, paths, strict=True))


def _build_support(lower: list[float] | None, upper: list[float] | None, column_count: int) -> Box | None:
    if lower is None and upper is None:
        return None
    return Box(_fill_bounds(lower, -math.inf, column_count), _fill_bounds(upper, math.inf, column_count))


def _fill_bounds(bounds: list[float] | None, default: float, column_count: int) -> list[float]:
    """Return `bounds`, with `default` for NaN or for an omitted option."""
    if bounds is None:
        return [default] * column_count
    if len(bounds) != column_count:
        raise InputError(
            f"--lower and --upper need one number for each of the {column_count} columns; got {len(bounds)}."
        )
    return [default if math.isnan(bound) else bound for bound in bounds]
