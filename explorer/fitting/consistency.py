"""A consistency experiment: the error of fits to samples from a known density, against the sample size."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.fitting.estimation import fit
from explorer.fitting.single.likelihood import FitFailedError

SAMPLE_SIZES = (30, 100, 300, 1_000, 3_000, 10_000, 30_000)
"""Half decades, for a logarithmic axis."""
_INVERSE_CDF_POINT_COUNT = 20_001
"""Enough that interpolation error is negligible beside the largest sample's sampling error."""
_GRID_POINTS_PER_AXIS = {1: 801, 2: 161}
"""The quadrature grid of the Hellinger distance, by dimension; empirical."""


class TabulatedDensity(NamedTuple):
    """A density's values on the grid `x`."""

    x: Array
    density: Array


@dataclass(frozen=True)
class ReferenceDistribution:
    """A univariate density, up to a constant, with negligible mass outside [`lower`, `upper`]."""

    unnormalized_pdf: Callable[[Array], Array]
    lower: float
    upper: float

    def tabulate_pdf(self, point_count: int) -> TabulatedDensity:
        """Return a uniform grid of `point_count` points, and the normalised density on it."""
        x = np.linspace(self.lower, self.upper, point_count)
        density = self.unnormalized_pdf(x)
        return TabulatedDensity(x, density / np.trapezoid(density, x))

    def sample(self, shape: tuple[int, int], rng: np.random.Generator) -> Array:
        """Return independent draws, by inverting the distribution function."""
        x, density = self.tabulate_pdf(_INVERSE_CDF_POINT_COUNT)
        cumulative = np.append(0, np.cumsum(density[1:] + density[:-1]))
        return np.interp(rng.random(shape), cumulative / cumulative[-1], x)


REFERENCE_DISTRIBUTIONS = {
    "gamma": ReferenceDistribution(lambda x: x**3 * np.exp(-x), 0, 22),
    "gaussian": ReferenceDistribution(lambda x: np.exp(-(x**2) / 2), -6, 6),
    "quartic": ReferenceDistribution(lambda x: np.exp(-(x**4)), -2.4, 2.4),
    "logistic": ReferenceDistribution(lambda x: 1 / np.cosh(x / 2) ** 2, -16, 16),
    "laplace": ReferenceDistribution(lambda x: np.exp(-np.abs(x)), -14, 14),
    "mixture": ReferenceDistribution(lambda x: np.cosh(2 * x) * np.exp(-(x**2) / 2), -8, 8),
}


@dataclass(frozen=True, eq=False)
class ConsistencyResult:
    """The errors of fits to a known density. Entries are NaN where fewer than two fits succeeded.

    Attributes
    ----------
    degrees : tuple of int
        The fitted degrees.
    distances, standard_errors : ndarray of shape (len(degrees), len(SAMPLE_SIZES))
        The mean Hellinger distance from the true density, and its standard error.
    x, true_density : ndarray of shape (point_count,)
        A grid, and the true density of one column on it.
    fitted_densities : ndarray of shape (len(degrees), len(SAMPLE_SIZES), point_count)
        The first column's fitted density in the first repetition, or NaN if that fit failed.
    """

    degrees: tuple[int, ...]
    distances: Array
    standard_errors: Array
    x: Array
    true_density: Array
    fitted_densities: Array


def measure_consistency(
    distribution: str,
    dimension: int = 1,
    degrees: Sequence[int] = (2, 4, 8),
    repeat_count: int = 4,
    seed: SeedLike = 0,
    *,
    progress: ProgressCallback = ignore_progress,
) -> ConsistencyResult:
    """Fit each of `degrees` to `repeat_count` samples of each of `SAMPLE_SIZES`.

    `distribution` is a key of `REFERENCE_DISTRIBUTIONS`, from which the columns are drawn independently. The
    error is the Hellinger distance √(½∫(√f − √f̂)²). Fits are affine equivariant, so correlated columns would
    give the same errors.
    """
    if distribution not in REFERENCE_DISTRIBUTIONS or dimension not in (1, 2) or not degrees:
        raise InputError(
            f"distribution must be one of {', '.join(REFERENCE_DISTRIBUTIONS)}, dimension must be 1 or 2, "
            "and degrees must have at least one degree."
        )
    repeat_count, seed = validate_integer("repeat_count", repeat_count, min_value=2), resolve_seed(seed)
    x, true_density = REFERENCE_DISTRIBUTIONS[distribution].tabulate_pdf(_GRID_POINTS_PER_AXIS[dimension])
    grid = np.stack(np.meshgrid(*[x] * dimension, indexing="ij"), axis=-1)
    root_density = np.sqrt(true_density if dimension == 1 else np.outer(true_density, true_density))
    cell_volume = (x[1] - x[0]) ** dimension
    distances = np.ma.masked_all((len(degrees), len(SAMPLE_SIZES), repeat_count))
    fitted_densities = np.full((len(degrees), len(SAMPLE_SIZES), len(x)), np.nan)
    for completed_count, (size_index, repeat) in enumerate(np.ndindex(len(SAMPLE_SIZES), repeat_count)):
        rows = REFERENCE_DISTRIBUTIONS[distribution].sample(
            (SAMPLE_SIZES[size_index], dimension), np.random.default_rng([seed, size_index, repeat])
        )
        for degree_index, degree in enumerate(degrees):
            progress(
                completed_count / (len(SAMPLE_SIZES) * repeat_count),
                f"Fitting {SAMPLE_SIZES[size_index]:,} rows",
            )
            with suppress(FitFailedError):
                density = fit(rows, degree).pdf(grid)
                mass_outside_grid = max(1 - cell_volume * density.sum(), 0)
                distances[degree_index, size_index, repeat] = math.sqrt(
                    (cell_volume * np.square(np.sqrt(density) - root_density).sum() + mass_outside_grid) / 2
                )
                if repeat == 0:
                    fitted_densities[degree_index, size_index] = (
                        density if dimension == 1 else np.trapezoid(density, x)
                    )
    standard_errors = distances.std(axis=2, ddof=1) / np.sqrt(distances.count(axis=2))
    means = np.ma.masked_where(np.ma.getmaskarray(standard_errors), distances.mean(axis=2))
    return ConsistencyResult(
        tuple(degrees),
        means.filled(np.nan),
        standard_errors.filled(np.nan),
        x,
        true_density,
        fitted_densities,
    )
