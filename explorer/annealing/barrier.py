"""The logarithmic barrier of a body, which keeps a local optimiser in its interior."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer.geometry.region import L1_NORM, NO_NORM, FeasibleRegion

_NEWTON_ITERATION_COUNT = 6
"""Empirical: enough for the one-dimensional solve in the ℓ₁ barrier to converge."""


class BarrierValue(NamedTuple):
    """The barrier at a point. `value` is infinite unless the point is strictly inside."""

    value: float
    gradient: Array


class _BarrierTerms(NamedTuple):
    """A value, its gradient with respect to the constraints' image, and an R for which RᵀR is its Hessian."""

    value: float
    image_gradient: Array
    hessian_factor: Array


@dataclass(frozen=True, eq=False)
class LogBarrier:
    """The logarithmic barrier of `region` plus `precision` · |y|²/2, in working coordinates y.

    On an unbounded region it is bounded below only if `precision` is positive.
    """

    region: FeasibleRegion
    precision: float = 0.0

    def compute_value_and_gradient(self, point: Array) -> BarrierValue:
        terms = self._compute_terms(point, with_hessian=False)
        return BarrierValue(
            terms.value + self.precision * float(point @ point) / 2,
            terms.image_gradient @ self.region.affine_map.rows + self.precision * point,
        )

    def compute_hessian_factor(self, point: Array) -> Array:
        """Return R such that RᵀR is the Hessian. Forming that would lose distant facets to rounding."""
        factor = self._compute_terms(point, with_hessian=True).hessian_factor
        if not self.precision:
            return factor
        return np.vstack([factor, math.sqrt(self.precision) * np.eye(len(point))])

    def _compute_terms(self, point: Array, *, with_hessian: bool) -> _BarrierTerms:
        """The `hessian_factor` is in working coordinates, and is meaningless unless `with_hessian`."""
        region, slab_count = self.region, len(self.region.lower)
        rows = region.affine_map.rows
        image = region.affine_map.offset + rows @ point
        slacks = np.array([region.upper - image[:slab_count], image[:slab_count] - region.lower])
        norm_image, order = image[slab_count:], 1 if region.norm_type == L1_NORM else 2
        has_norm = region.norm_type != NO_NORM
        norm_slack = float(norm_image[0] - np.linalg.norm(norm_image[1:], order)) if has_norm else 1.0
        if not (norm_slack > 0 and (slacks > 0).all()):
            return _BarrierTerms(math.inf, np.zeros(len(rows)), rows)
        value, gradient = -float(np.log(slacks[slacks < np.inf]).sum()), 1 / slacks[0] - 1 / slacks[1]
        factor = rows[:slab_count] * np.hypot(*(1 / slacks))[:, None] if with_hessian else rows
        if not has_norm:
            return _BarrierTerms(value, gradient, factor)
        norm_terms = (_compute_l1_terms if order == 1 else _compute_l2_terms)(norm_image, norm_slack)
        if with_hessian:
            factor = np.vstack([factor, norm_terms.hessian_factor @ rows[slab_count:]])
        return _BarrierTerms(value + norm_terms.value, np.append(gradient, norm_terms.image_gradient), factor)


def _compute_l2_terms(image: Array, slack: float) -> _BarrierTerms:
    """For `image` = (h, w) and |w| ≤ h: −log(h² − |w|²)."""
    lorentz_norm = math.sqrt(slack * (2 * image[0] - slack))
    unit = np.append(image[0], -image[1:]) / lorentz_norm
    factor = np.eye(len(image)) + np.outer(unit, unit) / (1 + unit[0])
    factor[0] = factor[:, 0] = unit
    return _BarrierTerms(
        -2 * math.log(lorentz_norm), -2 * unit / lorentz_norm, math.sqrt(2) / lorentz_norm * factor
    )


def _compute_l1_terms(image: Array, slack: float) -> _BarrierTerms:
    """For `image` = (h, w), Σ|w| ≤ h and h fixed: the minimum over t of −log(h − Σt) − Σ log(t² − w²)."""
    w, count = image[1:], len(image)
    # The minimiser is t = σ + √(σ² + w²), where σ = h − Σt. Newton's method converges to σ from above.
    sigma = slack / count
    for _ in range(_NEWTON_ITERATION_COUNT):
        lengths = np.hypot(sigma, w)
        derivative = count + sigma * (1 / lengths).sum()
        sigma -= (count * sigma + sigma**2 * (1 / (lengths + np.abs(w))).sum() - slack) / derivative
    t = sigma + lengths
    factor = np.diag(np.append(0.0, 1 / np.sqrt(t * lengths)))
    factor[0, 1:] = w / lengths / (sigma * math.sqrt(derivative))
    value = -count * math.log(sigma) - float(np.log(t).sum())
    return _BarrierTerms(value, np.append(0.0, w / (sigma * t)), factor)
