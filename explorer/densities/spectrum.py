"""The values of s at which the theorems begin to apply, and bounds on a density's largest s."""

import math
from dataclasses import dataclass

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.densities.chord_search import search_chords
from explorer.densities.density import Density
from explorer.geometry.body import Body

_FRACTION_TOLERANCE = 1e-12  # Allows for the rounding of fractions such as −1/n.


def compute_concavity_threshold(dimension: int) -> float:
    """Return −1/(n − 1), the smallest s for which Theorem 3 holds; −∞ (quasi-concavity) for n = 1."""
    return -1 / (dimension - 1) if dimension > 1 else -math.inf


def is_concavity_at_least(concavity: float, s: float) -> bool:
    """Return whether `concavity` ≥ `s`, up to rounding."""
    return concavity >= s - _FRACTION_TOLERANCE


def borell_kappa(s: float, dimension: int) -> float | None:
    """Compute the κ for which the measure of an s-concave density is κ-concave (Lemma 1).

    Parameters
    ----------
    s : float
        The density's concavity. It may be infinite.
    dimension : int
        The dimension n.

    Returns
    -------
    float or None
        κ = s/(1 + ns). It is −inf at s = −1/n, and None below that.

    Examples
    --------
    >>> borell_kappa(-0.25, 3)
    -1.0
    """
    if s == math.inf:
        return 1 / dimension
    denominator = 1 + dimension * s
    if denominator > _FRACTION_TOLERANCE:
        return s / denominator
    return -math.inf if denominator > -_FRACTION_TOLERANCE else None


@dataclass(frozen=True)
class ConcavityBounds:
    """Bounds on the largest s for which a density is s-concave on a body.

    Attributes
    ----------
    lower : float or None
        The s that is proved for the density's family, if any.
    upper : float
        The largest s that a chord search did not refute.
    """

    lower: float | None
    upper: float

    def is_concave(self, s: float) -> bool | None:
        """Return whether the density is `s`-concave, or None if that is neither proved nor refuted."""
        if self.lower is not None and is_concavity_at_least(self.lower, s):
            return True
        return False if self.upper < s or self.upper == -math.inf else None


def bound_concavity(
    density: Density, body: Body, *, seed: int = 0, progress: ProgressCallback = ignore_progress
) -> ConcavityBounds:
    """Bound the largest s on `body`. The family's s is a lower bound, since restriction can only raise s."""
    upper = search_chords(density, body, seed=seed, progress=progress).largest_s
    return ConcavityBounds(density.get_concavity(body.dimension), upper)
