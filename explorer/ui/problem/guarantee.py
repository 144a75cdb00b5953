"""The sampling paper's mixing guarantee, as one line of Markdown."""

from explorer.mixing.theory.guarantee import GuaranteeCode, MixingGuarantee

_VERDICTS = {
    True: ":green[:material/check_circle: **Guaranteed to mix.**]",
    False: ":orange[:material/warning: **No guarantee.**]",
    None: ":gray[:material/help: **Guarantee unknown.**]",
}
_REASONS = {
    GuaranteeCode.THEOREM_5: "Theorem 5 holds, at a small enough radius.",
    GuaranteeCode.THEOREM_6: "Theorem 6 holds, at a small enough radius.",
    GuaranteeCode.CONCAVITY_UNKNOWN: "The paper needs *s* ≥ −1/(*n*−1), and a formula's *s* is not known.",
    GuaranteeCode.CONCAVITY_TOO_LOW: (
        "The paper needs *s* ≥ −1/(*n*−1). Below that a walk may mix slowly, or may not."
    ),
    GuaranteeCode.NOT_SMOOTH: "Theorem 5 needs a smooth density, and this one falls to zero in the body.",
    GuaranteeCode.UNBOUNDED_BODY: "On an unbounded body the paper covers only the Cauchy density.",
    GuaranteeCode.INSCRIBED_BALL_NOT_FOUND: (
        "Theorem 6 needs a ball of radius ‖*A*⁻¹‖ in the body, and none was found."
    ),
}


def format_guarantee(guarantee: MixingGuarantee) -> str:
    """Return the coloured verdict, followed by its reason."""
    return f"{_VERDICTS[guarantee.is_guaranteed]} {_REASONS[guarantee.code]}"
