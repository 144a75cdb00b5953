"""Borell's and Bobkov's inequalities (Definition 2 and Theorem 2), on the half-spaces {x₁ ≤ level}."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.densities.power_means import compute_log_power_mean
from explorer.densities.target import Target
from explorer.mixing.findings import MixingFinding
from explorer.mixing.isoperimetry.marginals import MassEstimate, SampledMarginal, choose_draw_count
from explorer.mixing.simulation.reference_draws import ReferenceSampler

COMBINATION_WEIGHTS = np.linspace(0, 1, 41)
"""The values of λ in the Minkowski combination (1 − λ)A + λB."""
HALF_SPACE_MASSES = np.linspace(0.05, 0.95, 19)
"""The masses of the half-spaces whose boundaries are measured. A and B are the first and the last."""

_BAND_MASS = 0.04  # The bandwidth of the density estimate: a standard error of 3% from 30,000 draws.


@dataclass(frozen=True, eq=False)
class HalfSpaceEstimates:
    """Monte Carlo estimates of the left sides of both inequalities, with standard errors.

    Attributes
    ----------
    combination_mass : MassEstimate of shape (41,)
        π((1 − λ)A + λB) at `COMBINATION_WEIGHTS`, where the half-spaces A and B hold 5% and 95% of the mass.
    boundary_measure : MassEstimate of shape (19,)
        π(∂A) for the half-spaces that hold `HALF_SPACE_MASSES`, averaged over a band of 4% of the mass.
    median_norm : float
        The median m of |x|.
    findings : tuple of MixingFinding
        Limitations of the draws.
    """

    combination_mass: MassEstimate
    boundary_measure: MassEstimate
    median_norm: float
    findings: tuple[MixingFinding, ...]

    def compute_borell_bound(self, kappa: float) -> Array:
        """Return the lower bound on `combination_mass` for a `kappa`-concave measure."""
        log_first, log_last = np.log(self.combination_mass.value[[0, -1]])
        return np.exp(compute_log_power_mean(log_first, log_last, COMBINATION_WEIGHTS, kappa))

    def compute_bobkov_bound(self, kappa: float) -> Array:
        """Return min{π(A), 1 − π(A)}^(1 − κ) / m: Theorem 2's bound on `boundary_measure`, with c(κ) = 1."""
        smaller_masses = np.minimum(HALF_SPACE_MASSES, 1 - HALF_SPACE_MASSES)
        return np.asarray(smaller_masses ** (1 - kappa) / self.median_norm)


def half_spaces(
    target: Target, *, seed: SeedLike = 0, progress: ProgressCallback = ignore_progress
) -> HalfSpaceEstimates:
    """Estimate the left sides of Borell's and Bobkov's inequalities on half-spaces normal to the first axis.

    Parameters
    ----------
    target : Target
        The distribution π.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the draws.
    progress : callable, optional
        Called with the completed fraction and a label.

    Returns
    -------
    HalfSpaceEstimates
        The estimates. Its methods give the right sides for any κ.
    """
    seed = resolve_seed(seed)
    sampler = ReferenceSampler(target, choose_draw_count(target.dimension), seed, progress)
    draws = sampler.take_draws(sampler.remaining_count)
    values = np.sort(draws[:, 0])
    levels = np.interp(COMBINATION_WEIGHTS, [0, 1], np.quantile(values, HALF_SPACE_MASSES[[0, -1]]))
    masses, errors = SampledMarginal(values).compute_partition_masses(levels, levels)
    band_highs = np.quantile(values, HALF_SPACE_MASSES + _BAND_MASS / 2)
    band_lows = np.quantile(values, HALF_SPACE_MASSES - _BAND_MASS / 2)
    boundary_measure = _BAND_MASS / (band_highs - band_lows)
    return HalfSpaceEstimates(
        MassEstimate(masses[0], errors[0]),
        MassEstimate(boundary_measure, boundary_measure / np.sqrt(_BAND_MASS * len(values))),
        float(np.median(np.linalg.norm(draws, axis=1))),
        sampler.findings,
    )
