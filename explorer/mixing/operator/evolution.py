"""The distribution of a chain over time: by single steps at first, and then by Chebyshev expansions."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from explorer._util.arrays import Array, Indices
from explorer.mixing.metropolis import get_proposal_probability
from explorer.mixing.operator.chain import CellChain, StartPartition

_TRUNCATION_ERROR = 1e-13  # of an expansion, in total mass; close to the accumulated rounding error
_FIRST_EXPANSION_STEP = 100  # k steps cost about 8√k products, which saves little below this
# One expansion triples the step index and is evaluated at 24 steps, which are then about 5% apart.
_EXPANSION_GROWTH_FACTOR, _OUTPUTS_PER_EXPANSION = 3, 24
_MAX_LOG_NORM = math.log(1e6)  # a larger ‖σ/π‖ would amplify the rounding error of an expansion too much
_BLOCK_SIZE = 32  # Chebyshev terms accumulated by one matrix product


class EvolvedDistribution(NamedTuple):
    """The total-variation distance to π, and the mass in each cell, after `step` steps."""

    step: int
    distance: float
    mass: Array


def evolve_distribution(
    chain: CellChain, start: StartPartition, lazy: bool, last_step: int, on_product: Callable[[], None]
) -> Iterator[EvolvedDistribution]:
    """Yield the distribution at every early step, and then at steps about 5% apart, up to `last_step`.

    `on_product` is called for each matrix-vector product.
    """
    cell_count, proposal_probability = len(chain.mass), get_proposal_probability(lazy)
    cell_inflow, start_inflow = chain.transitions.T, start.transitions.T
    cell_holding = 1 - proposal_probability * chain.acceptance_probabilities
    start_holding = np.maximum(1 - proposal_probability * start.transitions.sum(axis=1), 0)
    uncovered_fractions = np.maximum(1 - np.bincount(start.cell_indices, start.cell_fractions, cell_count), 0)

    # A state is the mass that has moved, by cell, followed by the mass that has not, by piece of the start.
    def apply_transition(state: Array) -> Array:
        on_product()
        moved, unmoved = state[:cell_count], state[cell_count:]
        arrivals = cell_inflow @ moved
        if np.abs(unmoved).max() < _TRUNCATION_ERROR:
            return np.concatenate([cell_holding * moved + proposal_probability * arrivals, 0 * unmoved])
        arrivals = arrivals + start_inflow @ unmoved
        return np.concatenate(
            [cell_holding * moved + proposal_probability * arrivals, start_holding * unmoved]
        )

    def summarize_state(step: int, state: Array) -> EvolvedDistribution:
        excess, unmoved = state[:cell_count] - chain.mass, state[cell_count:]
        start_excess = np.maximum(unmoved + start.cell_fractions * excess[start.cell_indices], 0).sum()
        distance = min(float(start_excess + uncovered_fractions @ np.maximum(excess, 0)), 1.0)
        mass = np.maximum(state[:cell_count] + np.bincount(start.cell_indices, unmoved, cell_count), 0)
        return EvolvedDistribution(step, distance, mass)

    step, state = 0, np.concatenate([np.zeros(cell_count), start.weights])
    yield summarize_state(step, state)
    while step < last_step:
        log_norm = _bound_log_norm(chain, state[:cell_count]) if step >= _FIRST_EXPANSION_STEP else math.inf
        if log_norm < _MAX_LOG_NORM:
            end_step = min(_EXPANSION_GROWTH_FACTOR * step, last_step)
            output_steps = np.geomspace(step, end_step, _OUTPUTS_PER_EXPANSION).round().astype(int)
            powers = np.unique(output_steps - step)[1:]
            steps = (step + powers).tolist()
            states = _apply_chebyshev_powers(apply_transition, state, powers, max(log_norm, 0))
        else:
            steps, states = [step + 1], apply_transition(state)[np.newaxis]
        for step, state in zip(steps, states, strict=True):
            yield summarize_state(step, state)


def _bound_log_norm(chain: CellChain, mass: Array) -> float:
    """Bound ln ‖σ/π‖ in L²(π). That norm amplifies the truncation error of an expansion."""
    log_terms = 2 * np.log(np.abs(mass).clip(min=1e-300)) - chain.log_mass
    return float(log_terms.max() + math.log(len(log_terms))) / 2


def _apply_chebyshev_powers(
    apply_transition: Callable[[Array], Array], state: Array, powers: Indices, log_norm: float
) -> Array:
    """Return σPᵏ for each k in `powers`, from about 8√k products.

    xᵏ = E[T_|J|(x)], where J is the position of a simple random walk after k steps, so the tail of the
    expansion is sub-Gaussian. A reversible chain's spectrum lies in [−1, 1], where each |T_j| is at most 1.
    """
    max_power = int(powers[-1])
    degree = min(
        max_power, math.ceil(math.sqrt(2 * max_power * (log_norm + math.log(2 / _TRUNCATION_ERROR))))
    )
    trials, degrees = powers[:, np.newaxis], np.arange(degree + 1)
    successes = np.minimum((trials + degrees) / 2, trials)
    weights = np.exp(
        gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1) - trials * math.log(2)
    )
    weights *= np.where(degrees, 2, 1) * (degrees <= trials) * ((trials + degrees) % 2 == 0)
    weights /= weights.sum(axis=1, keepdims=True)

    total, previous_term, term = np.outer(weights[:, 0], state), state, apply_transition(state)
    for first_degree in range(1, degree + 1, _BLOCK_SIZE):
        block = np.empty((min(_BLOCK_SIZE, degree + 1 - first_degree), len(state)))
        for row in block:
            row[:] = term
            previous_term, term = term, 2 * apply_transition(term) - previous_term
        total += weights[:, first_degree : first_degree + len(block)] @ block
    return total
