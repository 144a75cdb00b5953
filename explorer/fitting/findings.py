"""Findings about a fit or its data, and the one table that converts them to plain text."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np


class FitFindingCode(StrEnum):
    """The type of a `FitFinding`. Each comment lists the fields that the finding sets."""

    # In a model's findings.
    MISSING_VALUE_ROWS = auto()  # row_count
    ZERO_WEIGHT_ROWS = auto()  # row_count
    UNLABELED_ROWS = auto()  # row_count
    SKIPPED_GROUP = auto()  # group, row_count, text
    TIED_VALUES = auto()  # column, fraction
    CROSS_VALIDATION_FAILED = auto()
    CANDIDATE_FAILED = auto()  # degree, s
    SAVED_NOTE = auto()  # text; the model file stores sentences and no codes

    # In the findings of a goodness-of-fit test.
    MULTIMODAL = auto()  # column and value, or neither if the antimode is along an oblique direction
    HEAVY_TAILS = auto()  # degree, s
    NO_EVIDENCE_OF_MISFIT = auto()
    NO_EVIDENCE_OF_MULTIMODALITY = auto()
    NO_EVIDENCE_OF_HEAVY_TAILS = auto()
    LOW_POWER = auto()  # row_count


@dataclass(frozen=True)
class FitFinding:
    """One fact about a fit or its data. Fields that do not apply to `code` are None.

    Attributes
    ----------
    code : FitFindingCode
        The type of finding.
    row_count : int or None
        The number of rows concerned.
    column : str or None
        The name of the column concerned.
    fraction : float or None
        The fraction of the rows that share one value.
    value : float or None
        The location of an antimode in the data's units, rounded for display.
    degree : int or None
        The degree of the candidate concerned.
    s : float or None
        The tail parameter of the candidate concerned.
    text : str or None
        A note that was read from a model file, or the cause of a skipped group.
    group : str or None
        The label of the group concerned.
    """

    code: FitFindingCode
    row_count: int | None = None
    column: str | None = None
    fraction: float | None = None
    value: float | None = None
    degree: int | None = None
    s: float | None = None
    text: str | None = None
    group: str | None = None

    @property
    def is_row_exclusion(self) -> bool:
        """Whether the finding counts rows that the fit did not use."""
        return self.code in (
            FitFindingCode.MISSING_VALUE_ROWS,
            FitFindingCode.ZERO_WEIGHT_ROWS,
            FitFindingCode.UNLABELED_ROWS,
            FitFindingCode.SKIPPED_GROUP,
        )


_TEMPLATES = {
    FitFindingCode.MISSING_VALUE_ROWS: "Left out {rows} with a missing or infinite value.",
    FitFindingCode.ZERO_WEIGHT_ROWS: "Left out {rows} of weight 0.",
    FitFindingCode.UNLABELED_ROWS: "Rows with no group, left out of every fit: {row_count:,}.",
    FitFindingCode.SKIPPED_GROUP: "Group “{group}” ({rows}) was not fitted. {text}",
    FitFindingCode.TIED_VALUES: (
        "The values of “{column}” are heavily tied: {fraction:.0%} of the rows share one value. "
        "A density smooths over ties, so read its peak with care."
    ),
    FitFindingCode.CROSS_VALIDATION_FAILED: (
        "No candidate could be scored on held-out rows, so this is the simplest model."
    ),
    FitFindingCode.CANDIDATE_FAILED: "Degree {degree} with s = {s:g} gave no fit on all the rows.",
    FitFindingCode.SAVED_NOTE: "{text}",
    FitFindingCode.MULTIMODAL: (
        "The data are multimodal: there is an antimode {location}, with a mode on either side. "
        "A unimodal fit bridges that gap. If the rows come from different groups, fit each group separately."
    ),
    FitFindingCode.HEAVY_TAILS: (
        "The data have heavy tails: outliers are more frequent than this fit predicts. "
        "A heavy-tailed fit has a higher held-out likelihood."
    ),
    FitFindingCode.NO_EVIDENCE_OF_MISFIT: "No evidence of a second mode or of heavy tails.",
    FitFindingCode.NO_EVIDENCE_OF_MULTIMODALITY: "No evidence of a second mode.",
    FitFindingCode.NO_EVIDENCE_OF_HEAVY_TAILS: "No evidence of heavy tails.",
    FitFindingCode.LOW_POWER: "With only {rows}, the tests have low power.",
}


def format_finding(finding: FitFinding) -> str:
    """Return the finding as plain text. Column names are not escaped."""
    location = "along a linear combination of the columns"
    if finding.value is not None:
        location = f"in “{finding.column}” near {np.format_float_positional(finding.value, trim='-')}"
    rows = format_row_count(finding.row_count or 0)
    return _TEMPLATES[finding.code].format(rows=rows, location=location, **vars(finding))


def format_row_count(row_count: int) -> str:
    """Return "1 row" or "1,000 rows"."""
    return "1 row" if row_count == 1 else f"{row_count:,} rows"


def format_column_names(names: Iterable[str]) -> str:
    """Return the quoted names, separated by commas and a final "and"."""
    *others, last = (f"“{name}”" for name in names)
    return f"{', '.join(others)} and {last}" if others else last
