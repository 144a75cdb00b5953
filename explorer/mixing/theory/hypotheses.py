"""The hypotheses of the sampling paper's mixing results, each checked for one problem."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum, auto

from explorer.geometry.body import Body
from explorer.mixing.theory import cauchy
from explorer.mixing.theory.one_step import MIN_INSIDE_FRACTION
from explorer.mixing.theory.theorems import TheoremConstants

_RADIUS_TOLERANCE = 1e-9  # relative; a radius equal to its bound must pass despite rounding


class HypothesisCode(StrEnum):
    """A hypothesis of one or more of the paper's results."""

    CONCAVITY_THRESHOLD = auto()
    KNOWN_CONCAVITY = auto()
    SMOOTHNESS = auto()
    WARM_START = auto()
    LAZY_WALK = auto()
    CAUCHY_DENSITY = auto()
    INSCRIBED_BALL = auto()
    INTERIOR_PAIR = auto()
    CLOSE_PAIR = auto()
    THEOREM_5_RADIUS = auto()
    THEOREM_6_RADIUS = auto()
    LEMMA_8_RADIUS = auto()
    LEMMA_9_RADIUS = auto()
    LEMMA_10_RADIUS = auto()


@dataclass(frozen=True)
class HypothesisCheck:
    """A hypothesis, whether it holds (None if unknown), and the quantities that were compared."""

    code: HypothesisCode
    is_satisfied: bool | None
    values: Mapping[str, float] = field(default_factory=dict, hash=False)


def check_concavity_threshold(constants: TheoremConstants) -> HypothesisCheck:
    """Check that s ≥ −1/(n − 1)."""
    if constants.concavity is None:
        return HypothesisCheck(HypothesisCode.CONCAVITY_THRESHOLD, None)
    values = {"s": constants.concavity, "min_s": constants.concavity_threshold}
    return HypothesisCheck(HypothesisCode.CONCAVITY_THRESHOLD, constants.is_sufficiently_concave, values)


def check_known_concavity(constants: TheoremConstants) -> HypothesisCheck:
    """Check that f is s-concave for the s used in Lemma 5, which for a formula is only assumed."""
    is_satisfied = None if constants.concavity is None else True
    return HypothesisCheck(HypothesisCode.KNOWN_CONCAVITY, is_satisfied, {"s": constants.assumed_s})


def check_smoothness(constants: TheoremConstants) -> HypothesisCheck:
    """Check that f is (α, δ)-smooth, with a finite α, on the body enlarged by δ."""
    values = {"log_alpha": constants.log_alpha, "delta": constants.delta}
    return HypothesisCheck(HypothesisCode.SMOOTHNESS, constants.log_alpha != math.inf, values)


def check_warm_start(constants: TheoremConstants) -> HypothesisCheck:
    """Check that the warmness H is finite."""
    if (log_warmness := constants.log_warmness) is None:
        return HypothesisCheck(HypothesisCode.WARM_START, None)
    return HypothesisCheck(
        HypothesisCode.WARM_START, bool(log_warmness < math.inf), {"log_warmness": log_warmness}
    )


def check_inscribed_ball(body: Body, min_inradius: float) -> HypothesisCheck:
    """Check that `body` contains a ball of radius `min_inradius`, as Theorem 6 requires."""
    values = {"inradius": cauchy.estimate_inradius(body), "min_inradius": min_inradius}
    return HypothesisCheck(
        HypothesisCode.INSCRIBED_BALL, cauchy.has_inscribed_ball(body, min_inradius), values
    )


def check_interior_pair(inside_fraction_u: float, inside_fraction_v: float) -> HypothesisCheck:
    """Check that u and v are in K_r, given the fraction of each proposal ball that is inside the body."""
    is_satisfied = bool(min(inside_fraction_u, inside_fraction_v) >= MIN_INSIDE_FRACTION)
    values = {"inside_fraction_u": inside_fraction_u, "inside_fraction_v": inside_fraction_v}
    return HypothesisCheck(HypothesisCode.INTERIOR_PAIR, is_satisfied, values)


def check_close_pair(separation: float, max_separation: float) -> HypothesisCheck:
    """Check that |u − v| is below `max_separation`, as Lemmas 8 and 10 require."""
    values = {"separation": separation, "max_separation": max_separation}
    return HypothesisCheck(HypothesisCode.CLOSE_PAIR, bool(separation < max_separation), values)


def check_radius(code: HypothesisCode, radius: float, max_radius: float) -> HypothesisCheck:
    """Check that `radius` is at most `max_radius`, the bound of the result that `code` names."""
    is_satisfied = bool(radius <= max_radius * (1 + _RADIUS_TOLERANCE))
    return HypothesisCheck(code, is_satisfied, {"radius": radius, "max_radius": max_radius})


def check_theorem_5_radius(radius: float, log_max_radius: float) -> HypothesisCheck:
    """Check `radius` against Theorem 5's, which is given as a logarithm because it can underflow."""
    values = {"radius": radius, "log_max_radius": log_max_radius}
    return HypothesisCheck(HypothesisCode.THEOREM_5_RADIUS, bool(math.log(radius) <= log_max_radius), values)
