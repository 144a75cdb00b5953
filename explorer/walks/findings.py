"""The reasons for which a run is not well mixed, and the plain text that describes them."""

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from explorer.geometry.body import format_point


class ConvergenceCode(StrEnum):
    """The kind of a `ConvergenceFinding`.

    Attributes
    ----------
    FROZEN
        `value` chains accepted no step, out of `limit`.
    TOO_SHORT
        Each chain has `value` draws, and diagnostics need `limit`.
    CONSTANT
        No quantity varies by more than rounding errors.
    HIGH_RHAT
        `quantity` has the largest R-hat, `value`, which is not below `limit`.
    LOW_ESS
        `quantity` has the smallest bulk or tail effective sample size, `value`, which is below `limit`.
    MISSED_MODE
        No draw lies in the mode at `location`, which holds about the fraction `value` of the mass.
    """

    FROZEN = auto()
    TOO_SHORT = auto()
    CONSTANT = auto()
    HIGH_RHAT = auto()
    LOW_ESS = auto()
    MISSED_MODE = auto()


@dataclass(frozen=True)
class ConvergenceFinding:
    """One reason for which a run is not well mixed.

    Attributes
    ----------
    code : ConvergenceCode
        The kind of finding, which defines the other attributes.
    value, limit : float or None
        The measured value, and the value that it is compared with.
    quantity : str or None
        The name of the coordinate concerned, or of the radius.
    location : tuple of float or None
        A point in the user's coordinates.
    """

    code: ConvergenceCode
    value: float | None = None
    limit: float | None = None
    quantity: str | None = None
    location: tuple[float, ...] | None = None


_CAUSE_TEMPLATES = {
    ConvergenceCode.FROZEN: "Frozen: {value} of {limit} chains accepted no step.",
    ConvergenceCode.TOO_SHORT: "The chains are too short for diagnostics: {value} draws, fewer than {limit}.",
    ConvergenceCode.CONSTANT: "Not well mixed: the draws differ by no more than rounding errors.",
    ConvergenceCode.HIGH_RHAT: (
        "Not well mixed: the chains disagree on {quantity} (R-hat {value:.3f}, above {limit})."
    ),
    ConvergenceCode.LOW_ESS: (
        "Not well mixed: {quantity} has an effective sample size of {value:.0f}, under {limit}."
    ),
    ConvergenceCode.MISSED_MODE: (
        "Not well mixed: no chain reached the mode near {location}, which holds roughly {value:.0%} of the "
        "mass."
    ),
}
_REMEDIES = {
    ConvergenceCode.FROZEN: "Use a smaller radius, or omit radius.",
    ConvergenceCode.TOO_SHORT: "Increase draws.",
    ConvergenceCode.CONSTANT: "Omit radius.",
    ConvergenceCode.HIGH_RHAT: 'Increase draws or thin, or try walk="auto".',
    ConvergenceCode.LOW_ESS: 'Increase draws or thin, or try walk="auto".',
    ConvergenceCode.MISSED_MODE: "Omit radius, so that chains jump between modes.",
}


def format_convergence_cause(finding: ConvergenceFinding) -> str:
    """Return a sentence that states `finding`, with no remedy."""
    location = None if finding.location is None else format_point(np.array(finding.location))
    return _CAUSE_TEMPLATES[finding.code].format(
        value=finding.value, limit=finding.limit, quantity=finding.quantity, location=location
    )


def format_convergence_problem(finding: ConvergenceFinding) -> str:
    """Return the cause, and a remedy in terms of the parameters of `sample`."""
    return f"{format_convergence_cause(finding)} {_REMEDIES[finding.code]}"
