"""Robbins-Monro adaptation of a proposal radius to a target acceptance rate."""

import math
from collections.abc import Callable

from explorer._util.progress import ProgressCallback
from explorer.walks.steps.definition import PilotChains, WalkSettings

TUNING_WORK = 3e8
"""The work budget of one tuning run: about 0.3 s."""

_TARGET_ACCEPTANCE = 0.3
"""Between the optimal rates of random-walk Metropolis in one dimension (0.44) and in many (0.234)."""

# Empirical. The gain decays only in rounds whose acceptance rate is informative, so that a radius of the
# wrong order of magnitude changes geometrically.
_MIN_INFORMATIVE_ACCEPTANCE, _MAX_INFORMATIVE_ACCEPTANCE = 0.05, 0.8
_INITIAL_GAIN, _GAIN_HALVING_ROUNDS = 3, 3
_INFORMATIVE_ROUND_COUNT, _MAX_ROUND_COUNT = 12, 60
_STEPS_PER_ROUND = 40


def tune_radius(
    build_settings: Callable[[float], WalkSettings],
    pilot_chains: PilotChains,
    initial_radius: float,
    progress: ProgressCallback,
) -> float:
    """Return the radius at which the walk `build_settings(radius)` has about the target acceptance rate."""
    radius, informative_rounds, initial_work = initial_radius, 0, pilot_chains.work
    for _ in range(_MAX_ROUND_COUNT):
        pilot_chains.walk = build_settings(radius)
        acceptance = pilot_chains.run_steps(_STEPS_PER_ROUND, progress)
        informative_rounds += _MIN_INFORMATIVE_ACCEPTANCE < acceptance < _MAX_INFORMATIVE_ACCEPTANCE
        gain = _INITIAL_GAIN / (1 + informative_rounds / _GAIN_HALVING_ROUNDS)
        radius *= math.exp(gain * (acceptance - _TARGET_ACCEPTANCE))
        is_over_budget = pilot_chains.work - initial_work > TUNING_WORK
        if informative_rounds == _INFORMATIVE_ROUND_COUNT or (informative_rounds and is_over_budget):
            break
    return radius
