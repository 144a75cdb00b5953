"""The reasons for which an integral's standard error is unreliable, and their plain-text descriptions."""

from dataclasses import dataclass
from enum import StrEnum, auto


class IntegrationCode(StrEnum):
    """The kind of an `IntegrationFinding`.

    Attributes
    ----------
    FEW_EFFECTIVE_CHAINS
        The importance weights leave `value` effective chains, fewer than `limit`.
    LARGE_ERROR
        The standard error of the log-integral is `value`, which is not below `limit`.
    """

    FEW_EFFECTIVE_CHAINS = auto()
    LARGE_ERROR = auto()


@dataclass(frozen=True)
class IntegrationFinding:
    """One reason for which an integral's standard error is unreliable.

    Attributes
    ----------
    code : IntegrationCode
        The kind of finding, which defines the other attributes.
    value, limit : float
        The measured value, and the value that it is compared with.
    """

    code: IntegrationCode
    value: float
    limit: float


_DETAIL_TEMPLATES = {
    IntegrationCode.FEW_EFFECTIVE_CHAINS: "{value:.1f} effective chains, under {limit}",
    IntegrationCode.LARGE_ERROR: "standard error {value:.2f} in the logarithm, above {limit}",
}


def format_integration_cause(finding: IntegrationFinding) -> str:
    """Return a sentence that states `finding`, with no remedy."""
    detail = _DETAIL_TEMPLATES[finding.code].format(value=finding.value, limit=finding.limit)
    return f"The chains disagree ({detail}), so the standard error may be an underestimate."


def format_integration_problem(finding: IntegrationFinding) -> str:
    """Return the cause, and a remedy in terms of the parameters of `integrate`."""
    return f"{format_integration_cause(finding)} Pass a smaller error, which takes longer."
