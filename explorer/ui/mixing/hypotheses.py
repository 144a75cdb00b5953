"""The Markdown statement of each hypothesis that the Mixing page checks."""

import math
from typing import assert_never

from explorer.mixing.theory.hypotheses import HypothesisCheck, HypothesisCode
from explorer.ui.framework.hypotheses import HypothesisStatement, render_hypotheses
from explorer.ui.framework.numbers import format_from_log, format_number


def render_hypothesis_checks(*checks: HypothesisCheck) -> None:
    """Render each hypothesis with its verdict."""
    render_hypotheses(
        *(HypothesisStatement(format_hypothesis(check), check.is_satisfied) for check in checks)
    )


def format_hypothesis(check: HypothesisCheck) -> str:
    """Return the hypothesis in Markdown, with the values that were compared."""
    values = check.values

    def format_comparison(name: str, bound_name: str) -> str:
        return f"{format_number(values[name])} against {format_number(values[bound_name])}"

    def format_radius_bound(formula: str) -> str:
        return f"$r \\le$ {formula}: here {format_comparison('radius', 'max_radius')}"

    match check.code:
        case HypothesisCode.CONCAVITY_THRESHOLD:
            if check.is_satisfied is None:
                return "$f$ is $-1/(n-1)$-concave: its $s$ is not known"
            return f"$s \\ge -1/(n-1)$: here {format_comparison('s', 'min_s')}"
        case HypothesisCode.KNOWN_CONCAVITY:
            return f"$f$ is $s$-concave, with $s$ = {format_number(values['s'])}"
        case HypothesisCode.SMOOTHNESS:
            if values["log_alpha"] == math.inf:
                return "$f$ is $(α, δ)$-smooth: it falls to 0 in or near the body, so no $α$ is finite"
            alpha, delta = format_from_log(values["log_alpha"]), format_number(values["delta"])
            parameters = f"α\u00a0=\u00a0{alpha}, δ\u00a0=\u00a0{delta}"
            return f"$f$ is $(α, δ)$-smooth, and a ball of radius $δ$ fits: {parameters}"
        case HypothesisCode.WARM_START:
            if check.is_satisfied is None:
                return "The start is warm: $H$ is finite, but could not be computed"
            return f"The start is warm: $H$ = {format_from_log(values['log_warmness'])}"
        case HypothesisCode.LAZY_WALK:
            return "The walk is lazy: it stays in place at each step with probability 1/2"
        case HypothesisCode.CAUCHY_DENSITY:
            return "The density is Cauchy"
        case HypothesisCode.INSCRIBED_BALL:
            comparison = format_comparison("inradius", "min_inradius")
            return f"The body contains a ball of radius $\\|A^{{-1}}\\|_2$: {comparison}"
        case HypothesisCode.INTERIOR_PAIR:
            fractions = f"{values['inside_fraction_u']:.0%} and {values['inside_fraction_v']:.0%}"
            return f"$u, v \\in K_r$: {fractions} of their balls are inside"
        case HypothesisCode.CLOSE_PAIR:
            return "$|u - v| < r/(16\\sqrt n)$"
        case HypothesisCode.THEOREM_5_RADIUS:
            radius, max_radius = format_number(values["radius"]), format_from_log(values["log_max_radius"])
            return f"Your radius is the theorem's or less: {radius} against {max_radius}"
        case HypothesisCode.THEOREM_6_RADIUS:
            return format_radius_bound("$ε/(8\\sqrt n)$, in the units of $A$")
        case HypothesisCode.LEMMA_8_RADIUS:
            return format_radius_bound("Lemma 5's radius, for Lemma 8")
        case HypothesisCode.LEMMA_9_RADIUS:
            return format_radius_bound("$ε_1δ/(8\\sqrt n)$, with Lemma 5's $δ$")
        case HypothesisCode.LEMMA_10_RADIUS:
            return format_radius_bound("$1/\\sqrt n$, for Lemma 10")
        case _:
            assert_never(check.code)
