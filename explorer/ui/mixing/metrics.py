"""Labelled numbers and captions that several views of the Mixing page show."""

import math

from explorer.mixing.conductance import ConductanceResult
from explorer.mixing.cuts import Cut
from explorer.mixing.theory.theorems import TheoremConstants
from explorer.mixing.total_variation import TotalVariationResult
from explorer.ui.framework import numbers
from explorer.ui.framework.numbers import LabeledNumber, format_from_log, format_number

NOT_APPLICABLE = "does not apply here"
"""The `kind` of a bound whose hypotheses fail."""
_MIN_PERCENTAGE_MASS = 0.01  # a smaller side below this would be shown as 0% or 1%
_ROUNDING_ERROR = 1e-9  # ln H with a smaller error came from a ratio of exact volumes


def label_mixing_time(decay: TotalVariationResult, tolerance: float) -> LabeledNumber:
    """Label the mixing time as exact, as an interval, or as a lower bound."""
    time, label = decay.mixing_time(tolerance), "Steps to mix"
    help_text = f"The first step at which the total-variation distance is at most {tolerance:g}."
    if time.exact is not None:
        error = max(time.exact - time.lower, int(time.upper) - time.exact)
        value = f"{time.exact:,} ± {error:,}" if error else f"{time.exact:,}"
        return LabeledNumber(label, value, "exact ± grid error" if error else "exact", help_text)
    if time.upper < math.inf:
        return LabeledNumber(label, f"{time.lower:,} to {time.upper:,}", "bounds, 99% confidence", help_text)
    return LabeledNumber(label, f"≥ {time.lower:,}", "lower bound", help_text)


def label_conductance(phi: ConductanceResult) -> list[LabeledNumber]:
    """Label the bounds on φ, and the spectral gap if it is known."""
    phi_label, gap_label = "Conductance φ", "Spectral gap λ"
    phi_help = "The smallest probability of leaving a set of mass 1/2 or less in one step."
    if phi.spectral_gap is None or phi.gap_error is None:
        phi_help += " Any cut bounds it from above; this holds with 99% confidence."
        return [numbers.label_upper_bound(phi_label, phi.upper, help=phi_help)]
    gap_help = (
        "1 − λ₂ of the transition operator: the fraction by which the slowest mode decays at each step."
    )
    if phi.gap_error == 0:
        return [
            numbers.label_exact(phi_label, phi.upper, help=phi_help),
            numbers.label_exact(gap_label, phi.spectral_gap, help=gap_help),
        ]
    if phi.lower == 0:
        return [
            numbers.label_upper_bound(phi_label, phi.upper, help=phi_help),
            numbers.label_upper_bound(gap_label, phi.spectral_gap + phi.gap_error, help=gap_help),
        ]
    phi_help += " It lies between Cheeger's λ/2 and the best cut."
    return [
        numbers.label_interval(phi_label, phi.lower, phi.upper, help=phi_help),
        numbers.label_estimate(
            gap_label, phi.spectral_gap, phi.gap_error, error_name="grid error", help=gap_help
        ),
    ]


def label_cut_estimate(
    label: str, value: float, error: float, phi: ConductanceResult, help: str | None = None
) -> LabeledNumber:
    """Label an estimate with the kind of error of the method behind `phi`: a grid or simulation."""
    error_name = "standard error" if phi.is_simulated else "grid error"
    return numbers.label_estimate(label, value, error, error_name=error_name, help=help)


def label_theorem_5_steps(constants: TheoremConstants, tolerance: float) -> LabeledNumber:
    """Label Theorem 5's step count at its own radius, or name the hypothesis that fails."""
    label, bound = "Theorem 5's steps", constants.theorem_5(tolerance)
    if bound is not None:
        help_text = (
            "It holds only at the theorem's own, far smaller radius. The Theorems view has the details."
        )
        kind = "upper bound," if constants.is_sufficiently_concave else "if s ≥ −1/(n−1), a bound"
        step_count, radius = format_from_log(bound.log_step_count), format_from_log(bound.log_radius)
        return LabeledNumber(label, step_count, f"{kind} at r = {radius}", help_text)
    if constants.is_sufficiently_concave is False:
        return LabeledNumber(label, "None", "s is below −1/(n−1)")
    if constants.log_alpha == math.inf:
        return LabeledNumber(label, "None", "f is not smooth")
    if constants.log_warmness is None:
        return LabeledNumber(label, "Unknown", "H could not be computed")
    return LabeledNumber(
        label, "None", "a point is not warm" if constants.diameter < math.inf else "D is infinite"
    )


def label_warmness(constants: TheoremConstants) -> LabeledNumber:
    """Label H, with its relative error."""
    label, help_text = "Warmness H", "The start is nowhere more than H times as dense as the target."
    if constants.log_warmness is None:
        return LabeledNumber(label, "Unknown", "the integrals did not converge", help_text)
    warmness = format_from_log(constants.log_warmness)
    if constants.log_warmness_error < _ROUNDING_ERROR:
        return numbers.label_exact(label, warmness, help=help_text)
    value = f"{warmness} ± {format_number(100 * constants.log_warmness_error, 1)}%"
    return LabeledNumber(label, value, "estimate ± standard error", help_text)


def format_cut_caption(cut: Cut | None, dimension: int) -> str:
    """Return the caption of a cut's figure, or an empty string if there is no cut."""
    if cut is None:
        return ""
    if cut.smaller_side_mass < _MIN_PERCENTAGE_MASS:
        caption = f"The cut's smaller side has mass {format_number(cut.smaller_side_mass, 2)}."
    else:
        caption = (
            f"The cut leaves {cut.mass:.0%} of the mass on one side, and {1 - cut.mass:.0%} on the other."
        )
    return caption + (" The picture is a section through the centre." if dimension > 2 else "")
