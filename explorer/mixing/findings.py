"""Findings of a mixing computation (why a result is missing, what it assumes) and their plain-text form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from explorer.errors import InputError


class MixingFindingCode(StrEnum):
    """The kind of a `MixingFinding`."""

    # No exact distance or spectral gap is available.
    NOT_RADIAL = auto()
    GAP_DIMENSION_TOO_HIGH = auto()
    GRID_TOO_LARGE = auto()
    TAIL_TOO_LONG = auto()
    BODY_TOO_THIN = auto()
    START_TOO_THIN = auto()
    DISTANCE_NOT_CONVERGED = auto()
    GAP_NOT_CONVERGED = auto()
    EIGENSOLVER_FAILED = auto()
    TOO_MANY_STEPS = auto()

    # The spectral gap is 0.
    HEAVY_TAIL = auto()
    POLE = auto()
    GAP_BELOW_ROUNDING_ERROR = auto()

    # The simulated bounds are conditional, weak or missing.
    MCMC_REFERENCE = auto()
    REFERENCE_NOT_MIXED = auto()
    START_OVERLAP_TOO_SMALL = auto()
    COUPLING_INCOMPLETE = auto()

    # The run ended before the distance reached `until`.
    BUDGET_EXHAUSTED = auto()


_MESSAGE_TEMPLATES = {
    MixingFindingCode.NOT_RADIAL: (
        "Above two dimensions the exact distance needs a radial problem: a ball, a density and a start that "
        "are all centred on the origin."
    ),
    MixingFindingCode.GAP_DIMENSION_TOO_HIGH: (
        "Above two dimensions the spectral gap is not computed, so the only lower bound is 0."
    ),
    MixingFindingCode.GRID_TOO_LARGE: (
        "The body is {width_in_radii:,.0f} radii across, too many for a grid to resolve. "
        "A larger radius has an exact answer."
    ),
    MixingFindingCode.TAIL_TOO_LONG: (
        "The density's tail extends too far for a grid. A bounded body has an exact answer."
    ),
    MixingFindingCode.BODY_TOO_THIN: "The body is too thin for the grid. Use a rounder body.",
    MixingFindingCode.START_TOO_THIN: "The start is too thin for the grid. Use a rounder start, or a point.",
    MixingFindingCode.DISTANCE_NOT_CONVERGED: (
        "The density changes too sharply for a grid. Try a smaller body."
    ),
    MixingFindingCode.GAP_NOT_CONVERGED: (
        "The density changes too sharply for a grid to give the spectral gap. Try a smaller body."
    ),
    MixingFindingCode.EIGENSOLVER_FAILED: (
        "The eigensolver did not converge: the spectral gap is too small to compute. Try a larger radius."
    ),
    MixingFindingCode.TOO_MANY_STEPS: (
        "The transition operator is too large for this many steps. Set steps to {max_step_count:,} at most."
    ),
    MixingFindingCode.HEAVY_TAIL: (
        "The density decays more slowly than any exponential on an unbounded body. The probability of "
        "leaving a set far out in the tail tends to 0, so the spectral gap and the conductance are both 0. "
        "A walk that starts in the bulk can still come close to the target quickly."
    ),
    MixingFindingCode.POLE: (
        "The density is unbounded. Near its pole almost every proposal is rejected, so the spectral gap and "
        "the conductance are both 0."
    ),
    MixingFindingCode.GAP_BELOW_ROUNDING_ERROR: (
        "The spectral gap is 0 to within rounding error: the walk never, or almost never, moves between two "
        "parts of the target. A radius that spans the distance between them connects them."
    ),
    MixingFindingCode.MCMC_REFERENCE: (
        "The target's draws came from long runs of another walk, so the bounds assume that it mixed."
    ),
    MixingFindingCode.REFERENCE_NOT_MIXED: (
        "No walk mixed quickly enough to give reference draws of the target. "
        "Try fewer dimensions, or lighter tails."
    ),
    MixingFindingCode.START_OVERLAP_TOO_SMALL: (
        "The start and the body overlap too little to sample from. Put the start inside the body."
    ),
    MixingFindingCode.COUPLING_INCOMPLETE: (
        "Most coupled pairs did not meet, as is usual in high dimensions, so the upper bound is weak."
    ),
    MixingFindingCode.BUDGET_EXHAUSTED: (
        "The walk mixes slowly: the computation budget ran out at step {last_step:,}. Try another radius."
    ),
}


@dataclass(frozen=True)
class MixingFinding:
    """A reason why part of a result is missing, or an assumption behind it. `str` gives a sentence.

    Attributes
    ----------
    code : MixingFindingCode
        The kind of finding.
    values : mapping of str to float
        ``width_in_radii`` for ``GRID_TOO_LARGE``, ``max_step_count`` for ``TOO_MANY_STEPS`` and
        ``last_step`` for ``BUDGET_EXHAUSTED``. Empty for the other codes.
    """

    code: MixingFindingCode
    values: Mapping[str, float] = field(default_factory=dict, hash=False)

    def __str__(self) -> str:
        return _MESSAGE_TEMPLATES[self.code].format_map(self.values)


class MethodNotApplicableError(InputError):
    """A numerical method cannot handle this problem. Its one argument is a `MixingFinding`."""

    @property
    def finding(self) -> MixingFinding:
        """The reason, which a caller with a fallback method adds to its result."""
        return self.args[0]


def format_findings(findings: Iterable[MixingFinding]) -> tuple[str, ...]:
    """Return the plain-text message of each finding."""
    return tuple(map(str, findings))
