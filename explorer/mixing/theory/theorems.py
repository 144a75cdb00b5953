"""The sampling paper's bounds, with their constants computed for one problem.

Theorem 5's radius and step count overflow easily, so they are given as natural logarithms.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer.densities.density import Density
from explorer.densities.spectrum import compute_concavity_threshold, is_concavity_at_least
from explorer.geometry.body import Body
from explorer.mixing.affine_hull import restrict_to_affine_hull
from explorer.mixing.starts import validate_start
from explorer.mixing.theory.smoothness import compute_uncorrected_radius, lemma_5_radius, log_alpha
from explorer.mixing.theory.warmness import estimate_log_warmness

_DELTA_CANDIDATE_COUNT = 8  # the inradius and its first seven halvings; empirical


class Theorem5Bound(NamedTuple):
    """The conclusion of Theorem 5: m steps of radius r bring the walk within the tolerance.

    Attributes
    ----------
    log_radius : float
        ln r.
    log_step_count : float
        ln m.
    """

    log_radius: float
    log_step_count: float


@dataclass(frozen=True)
class TheoremConstants:
    """The result of `constants`: the quantities that appear in the paper's bounds.

    Attributes
    ----------
    dimension : int
        The dimension n of the body's affine hull.
    concavity : float or None
        The density's s, capped at 1. None if it is unknown.
    diameter : float
        The diameter D of the body, or an upper bound on it.
    delta : float
        The radius δ of a ball inside the body: the inradius, halved until α is finite.
    log_alpha : float
        ln α, for that δ.
    log_warmness : float or None
        ln H. Infinite for a point start, and None if it could not be computed.
    log_warmness_error : float
        The standard error of `log_warmness`.
    """

    dimension: int
    concavity: float | None
    diameter: float
    delta: float
    log_alpha: float
    log_warmness: float | None
    log_warmness_error: float

    @property
    def concavity_threshold(self) -> float:
        """−1/(n − 1), the smallest s that the paper covers."""
        return compute_concavity_threshold(self.dimension)

    @property
    def is_sufficiently_concave(self) -> bool | None:
        """Whether s ≥ −1/(n − 1). None if s is unknown."""
        return (
            None
            if self.concavity is None
            else is_concavity_at_least(self.concavity, self.concavity_threshold)
        )

    @property
    def smoothness_radius(self) -> float:
        """Lemma 5's corrected radius for a factor of 2."""
        return lemma_5_radius(self.assumed_s, self.log_alpha, self.delta)

    @property
    def uncorrected_smoothness_radius(self) -> float:
        """Lemma 5's radius for a factor of 2, as the paper prints it."""
        return compute_uncorrected_radius(self.assumed_s, self.log_alpha, self.delta)

    @property
    def assumed_s(self) -> float:
        """The density's s or, if that is unknown, the smallest that the paper covers, but at least −1."""
        return max(self.concavity_threshold, -1.0) if self.concavity is None else self.concavity

    def theorem_5(self, tolerance: float) -> Theorem5Bound | None:
        """Compute Theorem 5's r = min(εδ / (16 H √n), Lemma 5's radius) and m = 2¹⁹ n D² r⁻² ln(2H/ε).

        Parameters
        ----------
        tolerance : float
            The total-variation distance ε.

        Returns
        -------
        Theorem5Bound or None
            The named tuple ``(log_radius, log_step_count)``. None if a hypothesis fails or H is unknown.
        """
        log_h = self.log_warmness
        if (
            log_h is None
            or self.is_sufficiently_concave is False
            or math.inf in (log_h, self.diameter, self.log_alpha)
        ):
            return None
        log_warm_start_radius = math.log(tolerance * self.delta / (16 * math.sqrt(self.dimension))) - log_h
        log_radius = min(log_warm_start_radius, math.log(self.smoothness_radius))
        numerator = 2**19 * self.dimension * self.diameter**2 * (math.log(2 / tolerance) + log_h)
        return Theorem5Bound(log_radius, math.log(numerator) - 2 * log_radius)

    def compute_theorem_6_radius(self, tolerance: float) -> float:
        """Compute the radius at which Theorem 6 holds.

        Parameters
        ----------
        tolerance : float
            The total-variation distance ε.

        Returns
        -------
        float
            ε / (8√n).
        """
        return tolerance / (8 * math.sqrt(self.dimension))

    def compute_theorem_6_log_order(self, tolerance: float) -> float | None:
        """Compute the order of Theorem 6's step count for the Cauchy density.

        Parameters
        ----------
        tolerance : float
            The total-variation distance ε.

        Returns
        -------
        float or None
            The logarithm of n³ (H/ε)⁴ ln(2H/ε). None if H is infinite or unknown.
        """
        log_h, n = self.log_warmness, self.dimension
        if log_h is None or log_h == math.inf:
            return None
        return math.log(n**3 * (math.log(2 / tolerance) + log_h)) + 4 * (log_h - math.log(tolerance))

    def compute_lemma_2_bound(self, mass_floor: float, s_conductance: float, steps: Array) -> Array:
        """Compute Lemma 2's upper bound on the total-variation distance of the lazy walk.

        Parameters
        ----------
        mass_floor : float
            The lemma's s, above 0.
        s_conductance : float
            The s-conductance φ_s.
        steps : ndarray, shape (step_count,)
            The step counts m.

        Returns
        -------
        ndarray, shape (step_count,)
            H_s + (H_s / s)(1 − φ_s² / 2)ᵐ.
        """
        start_mass = 0.0 if self.log_warmness is None else math.exp(-self.log_warmness)
        # Over sets of mass s, σ₀(S) − π(S) is largest inside the start, and smallest outside it.
        max_excess = (1.0 if mass_floor >= start_mass else mass_floor / start_mass) * (1 - start_mass)
        h_s = max(max_excess, min(mass_floor, 1 - start_mass))
        return h_s + h_s / mass_floor * np.exp(steps * math.log1p(-(min(s_conductance, 1) ** 2) / 2))

    def compute_lemma_6_bound(self, radii: Array, corrected: bool = True) -> Array:
        """Compute Lemma 6's lower bound on π(K_r).

        Parameters
        ----------
        radii : ndarray, shape (radius_count,)
            The radii r.
        corrected : bool, default True
            Replace δ by Lemma 5's radius. Without this the bound fails for steep densities.

        Returns
        -------
        ndarray, shape (radius_count,)
            1 − 4r√n/δ, which may be negative.
        """
        delta = self.smoothness_radius if corrected else self.delta
        return 1 - 4 * radii * math.sqrt(self.dimension) / max(delta, 1e-300)

    def compute_lemma_9_radius(self, mass_floor: float) -> float:
        """Compute the largest radius at which Lemma 9 holds.

        Parameters
        ----------
        mass_floor : float
            The lemma's ε₁.

        Returns
        -------
        float
            ε₁δ / (8√n), with Lemma 5's radius for δ.
        """
        return mass_floor * self.smoothness_radius / (8 * math.sqrt(self.dimension))

    def compute_lemma_9_bound(self, radius: float, mass_floor: float, smaller_side_mass: Array) -> Array:
        """Compute Lemma 9's lower bound on the ergodic flow Φ(S).

        Parameters
        ----------
        radius : float
            The radius r of the proposal ball.
        mass_floor : float
            The lemma's ε₁.
        smaller_side_mass : ndarray, shape (cut_count,)
            min(π(S), 1 − π(S)) for each set S.

        Returns
        -------
        ndarray, shape (cut_count,)
            r (min(π(S), 1 − π(S)) − ε₁) / (2⁹ √n D).
        """
        return radius * (smaller_side_mass - mass_floor) / (2**9 * math.sqrt(self.dimension) * self.diameter)


def constants(
    density: Density,
    body: Body,
    *,
    start: Body | Array | None = None,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> TheoremConstants:
    """Compute the constants s, D, δ, α and H of the paper's bounds.

    Parameters
    ----------
    density : Density
        The density of the target.
    body : Body
        The support of the target.
    start : Body or ndarray, shape (dimension,), optional
        The start, as `tv_decay` takes it. By default, a patch near the boundary.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the integrals that give H.
    progress : callable, optional
        Called with the completed fraction and a description of the current stage.

    Returns
    -------
    TheoremConstants
        The constants, with a method for each bound.

    Examples
    --------
    >>> import explorer as ex
    >>> square = constants(ex.Uniform(), ex.Box([-1, -1], [1, 1]), start=ex.Box([0.5, 0.5], [1, 1]))
    >>> f"{math.exp(square.theorem_5(0.25).log_step_count):.0e}"
    '9e+13'
    """
    seed = resolve_seed(seed)
    target = restrict_to_affine_hull(density, body)
    deltas = body.inner_ball.radius / 2.0 ** np.arange(_DELTA_CANDIDATE_COUNT)
    log_alphas = log_alpha(target, deltas)
    index = np.argmax(np.isfinite(log_alphas))
    concavity = target.density.get_concavity(target.dimension)
    log_warmness = estimate_log_warmness(target, validate_start(target, body, start), seed, progress)
    return TheoremConstants(
        dimension=target.dimension,
        concavity=None if concavity is None else min(concavity, 1.0),
        diameter=body.diameter,
        delta=float(deltas[index]),
        log_alpha=float(log_alphas[index]),
        log_warmness=None if log_warmness is None else log_warmness.value,
        log_warmness_error=math.inf if log_warmness is None else log_warmness.error,
    )
