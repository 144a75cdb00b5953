"""The check of a theorem's hypothesis that the sidebar's density is s-concave."""

import math

from explorer.densities.spectrum import bound_concavity, is_concavity_at_least
from explorer.ui.concavity.notation import format_concavity, format_concavity_bound
from explorer.ui.framework.hypotheses import HypothesisStatement
from explorer.ui.framework.jobs import compute
from explorer.ui.problem.sidebar import SidebarProblem


def check_concavity_hypothesis(problem: SidebarProblem, s: float, statement: str) -> HypothesisStatement:
    """Return `statement` with its verdict: proved by the density's family, or tested by a chord search."""
    n = problem.body.dimension
    family_s = problem.density.get_concavity(n)
    if family_s is not None and is_concavity_at_least(family_s, s):
        return HypothesisStatement(
            f"{statement}: this family has $s$ = {format_concavity(family_s, n)}.", True
        )
    bounds = compute(
        bound_concavity, problem.density, problem.body, seed=problem.seed, private=problem.private
    )
    if bounds.is_concave(s) is None:
        return HypothesisStatement(f"{statement}: no chord was found to violate it, which is no proof.", None)
    if bounds.upper == -math.inf:
        refuted = "even quasi-concavity"
    else:
        refuted = f"every $s$ above {format_concavity_bound(bounds.upper, n)}"
    return HypothesisStatement(f"{statement}: a chord refutes {refuted}.", False)
