"""The Metropolis acceptance rule, and the lazy form of the walk."""

import numpy as np

from explorer._util.arrays import Array


def compute_acceptance_probability(current_log_density: Array, proposed_log_density: Array) -> Array:
    """Return min(1, f(y)/f(x)) for current points x and proposals y."""
    return np.exp(np.minimum(proposed_log_density - current_log_density, 0))


def get_proposal_probability(lazy: bool) -> float:
    """Return the probability that a step makes a proposal, which scales every flow and the spectral gap."""
    return 0.5 if lazy else 1.0
