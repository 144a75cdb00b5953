"""The result of `read_table`, and the error that it raises for an ambiguous file."""

from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer import limits
from explorer._util.arrays import Indices
from explorer.errors import InputError
from explorer.tables.cells import format_cells, match_cells
from explorer.tables.findings import TableFinding, TableLayout
from explorer.tables.identifiers import has_identifier_name
from explorer.tables.messages import (
    format_exclusion,
    format_exclusion_reason,
    format_layout,
    format_table_finding,
    quote_text,
)
from explorer.tables.number_parsing import MISSING_TEXT_PATTERN

_SAMPLE_SIZE = 2_000
_MAX_CATEGORY_COUNT = 10  # A column with no more distinct values than this is taken for category codes.


class AmbiguousTable(InputError):
    """A file can be parsed in two ways. Call `read_table` again with `option` set to one of the `answers`.

    Parameters
    ----------
    question : str
        The ambiguity as a question, with an example from the file.
    option : {"decimal", "separator"}
        The keyword of `read_table` that resolves it.
    answers : dict of str to str
        For each interpretation, the value of `option` that selects it.

    Attributes
    ----------
    question, option, answers
        As in Parameters.
    """

    def __init__(self, question: str, option: str, answers: dict[str, str]) -> None:
        choices = " or ".join(f"{option}={value!r} ({meaning})" for meaning, value in answers.items())
        super().__init__(f"{question} Answer with {choices}.")
        self.question, self.option, self.answers = question, option, answers


@dataclass(frozen=True)
class ExcludedRows:
    """Rows of a file that are excluded for one reason. `str` gives both as a sentence.

    Attributes
    ----------
    rows : ndarray of int, shape (k,)
        The row numbers, counted from 1 as a spreadsheet shows them.
    reason : str
        The reason, as a plain-text phrase.
    """

    rows: Indices
    reason: str

    def __str__(self) -> str:
        return format_exclusion(self.rows, self.reason)


@dataclass(frozen=True, eq=False)
class Table:
    r"""The data in a file, with a record of how `read_table` parsed it.

    Attributes
    ----------
    frame : pandas.DataFrame, shape (N, k)
        The data, with unique column names and a default index. A column in which most cells are numbers
        has dtype int64 or float64, with NaN for a missing value. All others, dates included, are text,
        and so are identifiers and labels that a number would alter, such as 02016.
    cells : pandas.DataFrame, shape (N, k)
        The same rows and columns, with every cell as the string that was typed. An empty cell is "".
    rows : ndarray of int, shape (N,)
        For each row of `frame`, its number in the file, counted from 1 as a spreadsheet shows it.
    layout : TableLayout
        The file format, separator, sheet and header row that were used.
    findings : tuple of TableFinding
        The excluded rows, in file order, and then the reader's assumptions. Each has a `code`.
    numeric : list of str
        The names of the numeric columns.
    identifiers : list of str
        The names of the columns of identifiers and running indices, numeric or not.
    label_columns : list of str
        The names of the columns that have few enough distinct labels to group a fit.
    left_out : tuple of ExcludedRows
        The excluded rows, grouped by reason.
    notes : tuple of str
        One plain-text sentence for `layout`, and one for each of `findings`.

    Examples
    --------
    >>> from explorer import read_table
    >>> table = read_table(b"site,mass\nA,2 kg\n\nB,3 kg\n")
    >>> table.numeric, table.rows.tolist()
    (['mass'], [2, 4])
    >>> [finding.code.value for finding in table.findings]
    ['blank_row', 'column_unit']
    """

    frame: pd.DataFrame
    rows: Indices
    layout: TableLayout
    findings: tuple[TableFinding, ...]
    identifiers: list[str]
    _source_cells: pa.Table = field(repr=False)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The rows and columns of `frame`, with every cell as the string that was typed."""
        source = self._source_cells
        return pd.DataFrame(
            {name: pd.Series(format_cells(source[name]), dtype="str") for name in source.column_names}
        )

    @cached_property
    def label_columns(self) -> list[str]:
        """The names of the columns that have few enough distinct labels to group a fit."""
        max_count = min(limits.FIT_GROUPS.max_value, len(self.frame) // 2)
        return [
            str(name)
            for name, column in self.frame.items()
            if column.iloc[:_SAMPLE_SIZE].nunique() <= max_count
            and 2 <= self.get_labels(name).nunique() <= max_count
        ]

    @property
    def numeric(self) -> list[str]:
        """The names of the numeric columns."""
        return [str(name) for name, dtype in self.frame.dtypes.items() if dtype.kind in "if"]

    @property
    def left_out(self) -> tuple[ExcludedRows, ...]:
        """The excluded rows, grouped by reason."""
        return tuple(
            ExcludedRows(finding.rows, format_exclusion_reason(finding))
            for finding in self.findings
            if finding.is_exclusion
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """One plain-text sentence for `layout`, and one for each of `findings`."""
        return (format_layout(self.layout, *self.frame.shape), *map(format_table_finding, self.findings))

    def get_labels(self, name: str) -> pd.Series:
        r"""Return a column as group labels, spelled as in the file.

        Parameters
        ----------
        name : str
            The name of a column, numeric or not.

        Returns
        -------
        pandas.Series of str, shape (N,)
            The labels. Empty cells and the file's markers of missing values are NaN.

        Raises
        ------
        InputError
            If there is no such column.

        Examples
        --------
        >>> from explorer import read_table
        >>> read_table(b"dose,x\n0.50,7\n10,3\ncontrol,5\n").get_labels("dose").tolist()
        ['0.50', '10', 'control']
        """
        if name not in self.frame:
            raise InputError(f"name must be a column of the table; got {quote_text(name)}.")
        if name not in self.numeric:
            return self.frame[name]
        cells = format_cells(self._source_cells[name].combine_chunks())
        return pd.Series(
            pc.if_else(match_cells(cells, MISSING_TEXT_PATTERN), None, cells), dtype="str", name=name
        )

    def select_default_columns(
        self, max_count: int | None = None, *, weight_column: str | None = None
    ) -> list[str]:
        r"""Return the numeric columns to fit by default, which exclude identifiers and running indices.

        Parameters
        ----------
        max_count : int, optional
            Return at most this many, and category codes only if there is nothing else. By default, all.
        weight_column : str, optional
            The column of weights, which is excluded. If only consecutive integers remain, they are the values
            of a frequency table and not an index.

        Returns
        -------
        list of str
            The names, in the file's order. Empty if every numeric column is an identifier.

        Examples
        --------
        >>> from explorer import read_table
        >>> read_table(b"id,mass\n17,2.5\n4,3.1\n").select_default_columns()
        ['mass']
        """
        numeric = [name for name in self.numeric if name != weight_column]
        names = [name for name in numeric if name not in self.identifiers]
        if weight_column is not None and not names:
            names = [name for name in numeric if not has_identifier_name(name)][-1:]
        if max_count is None:
            return names
        return ([name for name in names if not self._has_category_codes(name)] or names)[:max_count]

    def _has_category_codes(self, name: str) -> bool:
        sample = self.frame[name].iloc[:: len(self.frame) // _SAMPLE_SIZE + 1]
        return bool(sample.nunique() <= min(_MAX_CATEGORY_COUNT, sample.count() // 2))
