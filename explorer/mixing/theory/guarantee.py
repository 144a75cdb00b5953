"""Whether Theorem 5 or Theorem 6 of the sampling paper covers a target."""

from dataclasses import dataclass
from enum import StrEnum, auto

import numpy as np

from explorer.densities.spectrum import compute_concavity_threshold, is_concavity_at_least
from explorer.densities.target import Target
from explorer.mixing.theory import cauchy
from explorer.mixing.theory.smoothness import log_alpha

_VANISHING_TEST_DELTA = 1e-9  # at so small a δ, α is infinite only if f reaches 0 in the body itself


class GuaranteeCode(StrEnum):
    """The theorem that applies, or the first hypothesis that fails or cannot be checked."""

    THEOREM_5 = auto()
    THEOREM_6 = auto()
    CONCAVITY_UNKNOWN = auto()
    CONCAVITY_TOO_LOW = auto()
    NOT_SMOOTH = auto()
    UNBOUNDED_BODY = auto()
    INSCRIBED_BALL_NOT_FOUND = auto()


@dataclass(frozen=True)
class MixingGuarantee:
    """Whether the paper proves rapid mixing at a small enough radius (None if unknown), and why."""

    is_guaranteed: bool | None
    code: GuaranteeCode


def check_mixing_guarantee(target: Target) -> MixingGuarantee:
    """Check the hypotheses of Theorems 5 and 6 that depend only on the density and the body."""
    density, body = target.density, target.body
    concavity = density.get_concavity(target.dimension)
    if concavity is None:
        return MixingGuarantee(None, GuaranteeCode.CONCAVITY_UNKNOWN)
    if not is_concavity_at_least(concavity, compute_concavity_threshold(body.affine_hull.dimension)):
        return MixingGuarantee(False, GuaranteeCode.CONCAVITY_TOO_LOW)
    if body.is_bounded:
        if target.form.s > 0 and np.isinf(log_alpha(target, np.array([_VANISHING_TEST_DELTA]))).any():
            return MixingGuarantee(False, GuaranteeCode.NOT_SMOOTH)
        return MixingGuarantee(True, GuaranteeCode.THEOREM_5)
    if (required_inradius := cauchy.compute_scale(density, target.dimension)) is None:
        return MixingGuarantee(False, GuaranteeCode.UNBOUNDED_BODY)
    if cauchy.has_inscribed_ball(body, required_inradius):
        return MixingGuarantee(True, GuaranteeCode.THEOREM_6)
    return MixingGuarantee(None, GuaranteeCode.INSCRIBED_BALL_NOT_FOUND)
