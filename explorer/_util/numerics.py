"""Small numerical routines that several packages use."""

import math
from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array

MIN_DIVISOR = 1e-300
"""The floor on a norm that is used as a divisor, so that a zero vector stays zero."""


class GaussLegendreRule(NamedTuple):
    """Quadrature nodes on [0, 1], and weights that sum to 1."""

    nodes: Array
    weights: Array


def exp_relative_to_max(log_values: Array) -> Array:
    """Return exp(log_values) divided by its maximum, without overflow."""
    return np.exp(log_values - log_values.max())


def compute_standard_error(replicates: Array) -> Array:
    """Return the standard error of the mean of independent `replicates`, along the first axis."""
    return replicates.std(axis=0, ddof=1) / np.sqrt(len(replicates))


@cache
def compute_gauss_legendre_rule(node_count: int) -> GaussLegendreRule:
    """Return the rule with `node_count` nodes. The result is cached, so do not modify its arrays."""
    nodes, weights = np.polynomial.legendre.leggauss(node_count)
    return GaussLegendreRule((nodes + 1) / 2, weights / 2)


def compute_multinomial_coefficient(total: int, parts: Collection[int]) -> int:
    """Return total! / ((total − Σ parts)! · Π parts!), so `parts` may sum to less than `total`."""
    return math.perm(total, sum(parts)) // math.prod(map(math.factorial, parts))
