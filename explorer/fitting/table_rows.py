"""Validation and fitting of a `Table`, with rows named by their numbers in the file."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from explorer.fitting.estimation import fit_grouped_observations
from explorer.fitting.groups import GroupedObservations, GroupFits, validate_groups
from explorer.fitting.observations import ExclusionReason, RowExclusion
from explorer.fitting.row_errors import InvalidRowsError
from explorer.fitting.single.model import SingleDensity
from explorer.geometry.body import Body
from explorer.tables.messages import format_exclusion, quote_text
from explorer.tables.table import Table


def validate_table_rows(
    table: Table,
    columns: Sequence[str],
    *,
    group_column: str | None = None,
    weight_column: str | None = None,
    log_columns: Sequence[str] = (),
    support: Body | None = None,
) -> GroupedObservations:
    """Call `validate_groups`. An `InvalidRowsError` has the row's number in the file and its typed cells."""
    try:
        return validate_groups(
            table.frame[list(columns)],
            table.get_labels(group_column) if group_column else None,
            weights=table.frame[weight_column] if weight_column else None,
            log_scale=log_columns,
            support=support,
        )
    except InvalidRowsError as error:
        raise _rename_rows(table, error) from None


def fit_table_rows(table: Table, grouped: GroupedObservations, **options: Any) -> GroupFits[SingleDensity]:
    """Call `fit_grouped_observations` on the result of `validate_table_rows`, naming rows as that does."""
    return fit_grouped_observations(grouped, rename_rows=partial(_rename_rows, table), **options)


def format_row_exclusions(
    table: Table, exclusions: Iterable[RowExclusion], group_column: str | None, weight_column: str | None
) -> list[str]:
    """Return one sentence for each of `exclusions`, with the rows' numbers in the file."""
    reasons = {
        ExclusionReason.ZERO_WEIGHT: f"weight 0 in {quote_text(weight_column)}",
        ExclusionReason.MISSING_VALUE: "a value is missing or infinite",
        ExclusionReason.MISSING_WEIGHT: f"no weight in {quote_text(weight_column)}",
        ExclusionReason.MISSING_LABEL: f"no label in {quote_text(group_column)}",
    }
    return [format_exclusion(table.rows[positions], reasons[reason]) for reason, positions in exclusions]


def _rename_rows(table: Table, error: InvalidRowsError) -> InvalidRowsError:
    position = error.positions[0]
    cells = {name: table.cells[name].iloc[position] for name in error.cells}
    return InvalidRowsError(
        error.violation, error.positions, error.columns, cells, f"Row {table.rows[position]}"
    )
