"""How long exact verdicts take, and how often there is none."""

import random
import time
from collections.abc import Iterator
from functools import partial

from benchmarks.report import Measurement, measure_seconds
from explorer.sos import examples
from explorer.sos.approximation import approximate_convex
from explorer.sos.certification import UNDECIDED, certify, certify_sos
from explorer.sos.nearest import nearest_sos_convex
from explorer.ui.certificates.example_titles import EXAMPLE_TITLES

_SIZES = ((1, 8), (2, 4), (2, 6), (2, 8), (3, 4), (3, 6), (4, 4))
_TRIAL_COUNT = 100


def run_benchmarks() -> Iterator[Measurement]:
    """Time the examples and a polynomial near the size limit, then count the undecided in random families."""
    for decide, group in ((certify, examples.CONVEXITY_EXAMPLES), (certify_sos, examples.SOS_EXAMPLES)):
        for key, example in group.items():
            elapsed = measure_seconds(partial(decide, example.text))
            yield Measurement(
                f"Certify: {EXAMPLE_TITLES[key]}", 1000 * elapsed, "ms", max_goal=1000, note=example.verdict
            )
    large = "(a^2 + b^2 + c^2 + d^2 + f^2 + 1)^3 + 5a^4*b^2 + a*b^2*c"
    yield Measurement("Certify: 105 Gram rows", measure_seconds(partial(certify, large), repeat_count=1), "s")
    yield Measurement("Project x²y²", 1000 * measure_seconds(partial(nearest_sos_convex, "x^2y^2")), "ms")
    for function in ("abs(x)", "max(x, y, -x - y)"):
        yield Measurement(
            f"Approximate {function} at every degree",
            measure_seconds(partial(approximate_convex, function)),
            "s",
        )
    for family in ("powers", "non-convex powers", "norms", "perturbed"):
        rng, start_time = random.Random(0), time.process_time()
        undecided_count = sum(
            certify(_generate_polynomial(family, rng)).verdict == UNDECIDED for _ in range(_TRIAL_COUNT)
        )
        note = f"{1000 * (time.process_time() - start_time) / _TRIAL_COUNT:.0f} ms each"
        yield Measurement(
            f"Undecided among {_TRIAL_COUNT} random {family}", undecided_count, "", max_goal=2, note=note
        )


def _generate_polynomial(family: str, rng: random.Random) -> str:
    variable_count, degree = rng.choice(_SIZES)
    names = [f"x{k + 1}" for k in range(variable_count)]

    def generate_power_sum(count: int, exponent: int) -> str:
        affine = ("+".join(f"({rng.randint(-30, 30) / 10})*{x}" for x in [*names, "1"]) for _ in range(count))
        return "+".join(f"({term})^{exponent}" for term in affine)

    def generate_monomial() -> str:
        return "*".join(rng.choices(names, k=rng.randint(2, degree)))

    if family == "norms":
        quadratic = generate_power_sum(rng.randint(1, variable_count), 2)
        return f"({quadratic})^{degree // 2} + {generate_power_sum(1, 4)}"
    if family == "perturbed":
        power_sum = generate_power_sum(3 * variable_count, degree)
        return f"{power_sum} - {rng.choice([0.1, 1, 10])}*{generate_monomial()}"
    degenerate = generate_power_sum(rng.randrange(1, 2 * variable_count), degree)
    return (
        degenerate if family == "powers" else f"{degenerate} - 1e-{rng.randint(6, 30)}*{generate_monomial()}"
    )
