"""The reference values of the concavity s, and the text and LaTeX with which pages show them."""

import math
from typing import NamedTuple

from explorer.densities.spectrum import compute_concavity_threshold
from explorer.ui.framework.numbers import format_number

NAMED_CONCAVITIES = {1.0: "concave", 0.0: "log-concave", -1.0: "harmonic", -math.inf: "quasi-concave"}
THEOREM_1_LATEX = r"$π(S_3) \ge (2d/D) \min\{π(S_1), π(S_2)\}$"
THEOREM_3_LATEX = r"$π(S_3) \ge (d/D) \min\{π(S_1), π(S_2)\}$"

_DECIMAL_COUNT = 5
_SEARCH_TOLERANCE = 1e-8  # Empirical: the excess that bisection and rounding allowances add to a bound on s.


class ConcavityTick(NamedTuple):
    """A reference value of s, as its exact `text` (such as "−1/3") and its `name`."""

    text: str
    name: str


def build_concavity_ticks(n: int) -> dict[float, ConcavityTick]:
    """Return the reference values of s in dimension `n`, sorted. Equal values join their names."""
    ticks: dict[float, ConcavityTick] = {}
    for s, text, name in (
        (-math.inf, "−∞", "quasi-concave"),
        (-1.0, "−1", "harmonic"),
        (compute_concavity_threshold(n), f"−1/{n - 1}", "−1/(n−1)"),
        (-1 / n, f"−1/{n}", "−1/n"),
        (-1 / (n + 1), f"−1/{n + 1}", "Cauchy"),
        (0.0, "0", "log-concave"),
        (1.0, "1", "concave"),
    ):
        if s in ticks:
            text, name = ticks[s].text, f"{ticks[s].name}, {name}"
        ticks[s] = ConcavityTick(text, name)
    return dict(sorted(ticks.items()))


def format_concavity(s: float, dimension: int) -> str:
    """Format a reference value as a fraction, and any other `s` to five decimals."""
    ticks = build_concavity_ticks(dimension)
    return ticks[s].text if s in ticks else format_number(round(s, _DECIMAL_COUNT), _DECIMAL_COUNT)


def format_concavity_bound(s: float, dimension: int) -> str:
    """Format the upper bound `s` from a chord search, rounded up at the fifth decimal."""
    scale = 10.0**_DECIMAL_COUNT
    return format_concavity(math.ceil(scale * (s - _SEARCH_TOLERANCE)) / scale, dimension)
