"""The weights between two neighbouring phases: importance weights, and those of Bennett's bridge (1976)."""

import numpy as np

from explorer._util.arrays import Array
from explorer.annealing.chains import PhaseDraws, PhaseParameters

_MIN_LOG_RATIO = -700
"""exp(700) does not overflow."""
_MAX_LOG_WEIGHT = 5.0
"""Empirical. Importance weights of mean about 1 are truncated here, which keeps their variance finite."""


def compute_bridge_weights(log_ratios: Array) -> Array:
    """Return r / (1 + r) for each normalised density ratio r. They are bounded, even under heavy tails."""
    return np.asarray(1 / (1 + np.exp(-log_ratios.clip(min=_MIN_LOG_RATIO))))


def compute_backward_weights(draws: PhaseDraws, previous: PhaseParameters, log_mass_ratio: float) -> Array:
    """Return the bridge weights of `draws` towards `previous`, whose log-mass is `log_mass_ratio` lower."""
    return compute_bridge_weights(draws.compute_log_ratios(previous) + log_mass_ratio)


def compute_importance_weights(log_ratios: Array) -> Array:
    """Return the truncated weights with which chains are resampled for the next phase."""
    return np.asarray(np.exp(log_ratios.clip(max=_MAX_LOG_WEIGHT)))
