"""One-dimensional marginals, from quadrature or from draws, and the masses of their three-way partitions."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from explorer._util.arrays import Array

_TAIL_MASS = 1e-3  # Excluded from `extent` on each side, which heavy tails would otherwise dominate.
_ROUNDING_ERROR = 1e-12  # Allows for the rounding of a cumulative sum.
_MAX_DRAW_COUNT = 30_000  # Gives a mass a standard error below 0.003.
_MAX_DRAW_VALUES = 1_000_000  # Empirical: bounds the time and memory in high dimensions.


class MassErrorKind(StrEnum):
    """How the error of a mass was estimated."""

    DISCRETIZATION = auto()
    """The difference from a quadrature rule with half as many cells."""
    SAMPLING = auto()
    """The standard error of a Monte Carlo estimate."""


class MassEstimate(NamedTuple):
    """An estimate of a mass or a related measure, and its error. Both fields have the same shape."""

    value: Array
    error: Array


@dataclass(frozen=True, eq=False)
class GridMarginal:
    """A probability density that is linear between `nodes`, with its discretisation error at each node."""

    nodes: Array
    densities: Array
    discretization_errors: Array
    error_kind: ClassVar[MassErrorKind] = MassErrorKind.DISCRETIZATION

    @classmethod
    def from_unnormalized(cls, nodes: Array, fine: Array, coarse: Array) -> GridMarginal:
        """Normalise the values `fine` at an odd number of `nodes`. `coarse` has values at `nodes[::2]`."""
        total = np.trapezoid(fine, nodes)
        return cls(nodes, fine / total, np.abs(fine - np.interp(nodes, nodes[::2], coarse)) / total)

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The quantiles at 0.1% and 99.9%."""
        cdf = self._integrate_up_to(self.densities, self.nodes)
        low, high = np.interp([_TAIL_MASS, 1 - _TAIL_MASS], cdf, self.nodes)
        return float(low), float(high)

    @property
    def error(self) -> float:
        """The L¹ distance between the fine and the coarse rule."""
        return float(np.trapezoid(self.discretization_errors, self.nodes))

    def compute_partition_masses(self, low: Array, high: Array) -> MassEstimate:
        """Return the masses below `low`, between `low` and `high`, and above `high`, along the first axis."""
        limits = np.array([np.full_like(low, -np.inf), low, high, np.full_like(low, np.inf)])
        masses = np.diff(self._integrate_up_to(self.densities, limits), axis=0)
        errors = np.diff(self._integrate_up_to(self.discretization_errors, limits), axis=0)
        return MassEstimate(masses.clip(0, 1), errors + masses * self.error + _ROUNDING_ERROR)

    def _integrate_up_to(self, values: Array, limits: Array) -> Array:
        """Integrate the linear interpolant of `values` from the first node to each of `limits`."""
        limits = limits.clip(self.nodes[0], self.nodes[-1])
        cumulative = np.append(0, np.cumsum(np.diff(self.nodes) * (values[1:] + values[:-1]) / 2))
        cells = np.searchsorted(self.nodes, limits, side="right") - 1
        remainder = (limits - self.nodes[cells]) * (values[cells] + np.interp(limits, self.nodes, values)) / 2
        return np.asarray(cumulative[cells] + remainder)


@dataclass(frozen=True, eq=False)
class SampledMarginal:
    """The empirical distribution of independent draws. `values` is sorted."""

    values: Array
    error_kind: ClassVar[MassErrorKind] = MassErrorKind.SAMPLING

    @cached_property
    def extent(self) -> tuple[float, float]:
        """The quantiles at 0.1% and 99.9%."""
        low, high = np.quantile(self.values, [_TAIL_MASS, 1 - _TAIL_MASS])
        return float(low), float(high)

    def compute_partition_masses(self, low: Array, high: Array) -> MassEstimate:
        """Return the masses below `low`, between `low` and `high`, and above `high`, along the first axis."""
        draw_count = len(self.values)
        counts = np.diff(np.searchsorted(self.values, [low, high]), axis=0, prepend=0, append=draw_count)
        masses = counts / draw_count
        return MassEstimate(masses, compute_proportion_error(masses, draw_count))


Marginal = GridMarginal | SampledMarginal


def compute_proportion_error(proportions: Array, draw_count: int) -> Array:
    """Return the binomial standard errors of `proportions`, inflated to be positive at 0 and 1."""
    return np.sqrt((proportions * (1 - proportions) + 1 / draw_count) / draw_count)


def choose_draw_count(dimension: int) -> int:
    """Return the number of draws from which to estimate a marginal."""
    return min(_MAX_DRAW_COUNT, _MAX_DRAW_VALUES // dimension)
