"""Validation of rows that are split into groups by a label."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import numpy as np

from explorer._util.arrays import Indices
from explorer.errors import InputError
from explorer.fitting.alignment import align_to_rows, convert_to_frame
from explorer.fitting.conversion import convert_log_scale, convert_to_table, split_column
from explorer.fitting.findings import FitFinding, FitFindingCode, format_column_names, format_finding
from explorer.fitting.observations import (
    Observations,
    RowExclusion,
    build_observations,
    classify_rows,
)
from explorer.fitting.row_validation import check_values, check_weights
from explorer.fitting.support import align_support, validate_support
from explorer.geometry.body import Body
from explorer.limits import FIT_GROUPS

_NUMERIC_LABEL = re.compile(r"[-+]?\d*[.,]?\d+")
_UNSAFE_FILE_CHARACTER = re.compile(r"[^\w.+-]")
_MAX_FILE_SUFFIX_LENGTH = 40


@dataclass(frozen=True, eq=False)
class ObservationGroup:
    """The rows with one `label`, which is None for ungrouped data. `index` is its rank among all labels."""

    label: Any
    index: int
    observations: Observations

    @property
    def positions(self) -> Indices:
        """The positions in the input of all the group's rows, including the excluded ones."""
        excluded = [exclusion.positions for exclusion in self.observations.exclusions]
        return np.sort(np.concatenate([self.observations.positions, *excluded]))


@dataclass(frozen=True, eq=False)
class SkippedGroup:
    """A group that has no fit. `str` gives its label and the cause as text.

    Attributes
    ----------
    label : object
        The group's label.
    positions : ndarray of int, shape (k,)
        The positions of its rows in the input.
    cause : str
        The message of the error that a fit of this group alone raises.
    """

    label: Any
    positions: Indices
    cause: str

    @property
    def finding(self) -> FitFinding:
        """The finding that the models of the other groups carry."""
        label = format_group_label(self.label)
        return FitFinding(FitFindingCode.SKIPPED_GROUP, len(self.positions), group=label, text=self.cause)

    def __str__(self) -> str:
        return format_finding(self.finding)


@dataclass(frozen=True, eq=False)
class GroupedObservations:
    """The valid `groups` and the `skipped` ones, sorted by label. All positions refer to the whole input.

    `exclusions` cover the whole input, and `findings` apply to the fit of every group.
    """

    groups: tuple[ObservationGroup, ...]
    exclusions: tuple[RowExclusion, ...]
    findings: tuple[FitFinding, ...] = ()
    skipped: tuple[SkippedGroup, ...] = ()


class GroupFits[Model](dict[Any, Model]):
    """A dict of the model of each group that has a fit, sorted by label.

    Parameters
    ----------
    models : mapping
        The model of each label.
    skipped : iterable of SkippedGroup, optional
        The groups that have no fit.

    Attributes
    ----------
    skipped : dict
        The `SkippedGroup` of each label that has no fit.
    """

    def __init__(self, models: Mapping[Any, Model], skipped: Iterable[SkippedGroup] = ()) -> None:
        super().__init__(models)
        self.skipped = {group.label: group for group in skipped}


def validate_groups(
    data: Any, groups: Any = None, *, weights: Any = None, log_scale: Any = False, support: Body | None = None
) -> GroupedObservations:
    """Validate each group of rows. The arguments are those of `fit_groups`; without `groups` there is one."""
    if groups is None:
        observations = build_observations(convert_to_table(data, weights), log_scale, support)
        return GroupedObservations((ObservationGroup(None, 0, observations),), observations.exclusions)
    data = convert_to_frame(data)
    if isinstance(groups, str):
        data, groups = split_column(data, groups, "groups")
    groups = align_to_rows(groups, data, "groups")
    table = convert_to_table(data, weights)
    if np.shape(groups) != (len(table.values),):
        raise InputError(f"groups must have one label for each of the {len(table.values):,} rows.")
    group_indices, labels = _factorize_labels(groups)
    if len(labels) == 0:
        raise InputError("No row has a group label. Group by another column.")
    is_unlabeled = group_indices < 0
    is_used, exclusions = classify_rows(table, is_unlabeled)
    # Invalid arguments and rows are refused for the whole input, so that they never skip a group.
    log_scale = convert_log_scale(log_scale, table.columns)
    aligned_support = align_support(support, table.columns, table.values[is_used])
    support = validate_support(aligned_support, log_scale)
    check_weights(table, is_used)
    check_values(table, is_used, log_scale, support)

    validated, skipped = [], []
    for index, label in enumerate(labels):
        positions = np.flatnonzero(group_indices == index)
        group_table = table._replace(values=table.values[positions], weights=table.weights[positions])
        try:
            observations = build_observations(
                group_table, log_scale, support, positions, is_support_aligned=True
            )
        except InputError as error:
            skipped.append(SkippedGroup(label, positions, str(error)))
        else:
            validated.append(ObservationGroup(label, index, observations))
    unlabeled_count = int(np.count_nonzero(is_unlabeled))
    findings = (FitFinding(FitFindingCode.UNLABELED_ROWS, row_count=unlabeled_count),)
    return GroupedObservations(
        tuple(validated), exclusions, findings if unlabeled_count else (), tuple(skipped)
    )


def format_skipped_groups(skipped: Iterable[SkippedGroup]) -> str:
    """Return each distinct cause once, after the labels of the groups that have it."""
    labels_by_cause: dict[str, list[str]] = {}
    for group in skipped:
        labels_by_cause.setdefault(group.cause, []).append(format_group_label(group.label))
    return " ".join(
        f"Group{'s' * (len(labels) > 1)} {format_column_names(labels)}: {cause}"
        for cause, labels in labels_by_cause.items()
    )


def format_group_label(label: Any) -> str:
    """Return `label` as text, or "" for None. pandas stores integers as floats if some are missing."""
    if label is None:
        return ""
    return str(label).removesuffix(".0") if isinstance(label, float) else str(label)


def make_file_suffixes(labels: Sequence[str]) -> list[str]:
    """Return "-label" for each label, safe in a file name and distinct even if case is ignored."""
    suffixes: dict[str, str] = {}
    for label in labels:
        escaped = _UNSAFE_FILE_CHARACTER.sub(lambda match: quote(match[0], safe=""), label.replace(" ", "-"))
        suffix = f"-{escaped[:_MAX_FILE_SUFFIX_LENGTH]}" if label else ""
        while suffix.casefold() in suffixes:
            suffix += "_"
        suffixes[suffix.casefold()] = suffix
    return list(suffixes.values())


def _factorize_labels(groups: Any) -> tuple[Indices, list[Any]]:
    """Return the index of each row's label, or −1, and the sorted labels. "2" precedes "10" and "a"."""
    import pandas as pd

    indices, unique_labels = pd.Series(groups).factorize(sort=True)
    FIT_GROUPS.check_value(len(unique_labels))
    labels = list(unique_labels)
    if unique_labels.inferred_type != "string":
        return indices, labels
    keys = [float(text.replace(",", ".")) if _NUMERIC_LABEL.fullmatch(text) else np.inf for text in labels]
    order = np.argsort(keys, kind="stable")
    return np.append(np.argsort(order), -1)[indices], [labels[index] for index in order]
