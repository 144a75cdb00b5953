"""A fitted density's normaliser, from independent randomised ray rules, with a confidence bound on its error.

The difference between two fixed rules is no error bound: at a support's edges the rules converge slowly and
irregularly, so two of them often agree by chance.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import compute_standard_error
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.fitting.coordinates import WorkingCoordinates
from explorer.fitting.single.cone_partition import build_cone_partition
from explorer.fitting.single.quadrature import RayRule, build_sphere_rule
from explorer.fitting.support import build_ray_length_function, transform_to_working_coordinates
from explorer.geometry.body import Body

type RuleSampler = Callable[[int, np.random.Generator], tuple[Array, Array]]
"""Returns the directions and weights of a random, unbiased rule with about the given number of rays."""

_REPLICATE_COUNT = 12
"""Enough for a usable standard error, and few enough that each rule can be fine. Empirical."""
_COVERAGE_FACTOR = 5.0
"""Standard errors in the bound. Student's t with 11 degrees of freedom exceeds 5 with probability 4e-4."""

_RAY_COUNTS = {
    1: (2,),
    2: (32, 128, 512, 2048, 8192),
    3: (288, 1152, 4608, 18_432, 73_728),
    4: (1024, 4394, 16_000, 65_536, 250_000),
    5: (1250, 4802, 20_000, 76_832, 260_642),
    6: (2048, 6250, 15_552, 65_536, 322_102),
}
"""By dimension, the rays in a replicate at each stage."""
_ROUTINE_RAY_COUNT = 20_000
"""Larger replicates are used only while the error exceeds `max_error`."""
_BATCH_RAY_COUNT = 30_000
"""Bounds the memory of one kernel call, and the time between checks for cancellation."""
_COARSE_PANELS, _FINE_PANELS = 0, 2
"""The levels of the radial rules whose difference estimates the radial error."""
_RADIAL_ERROR_RAY_COUNT = 500
"""That difference varies little between rays, so a subset is enough."""
_LIGHT_TRUNCATION_ERROR, _HEAVY_TRUNCATION_ERROR = 1e-9, 1e-6
"""Ten times the remainder at which `quadrature` ends a ray, for s = 0 and for s < 0."""
_MIN_CONE_ADVANTAGE = 2
"""The spherical rule converges faster, so the cones' initial error must be this much smaller. Empirical."""


class LogNormalizer(NamedTuple):
    """An estimate of log ∫f, and a bound on its error. Both are infinite if f is not integrable."""

    value: float
    error: float


@dataclass(frozen=True, eq=False)
class RayIntegrand:
    """f = (1 − s·g)^(1/s) in working `coordinates`, on a `support` in the data's units."""

    coefficients: Array
    degree: int
    s: float
    coordinates: WorkingCoordinates
    support: Body | None

    def compute_ray_masses(self, directions: Array, panel_level: int = _FINE_PANELS) -> Array:
        """Return ∫ f(r·u)·r^(p−1) dr for each row u of `directions`."""
        lengths = build_ray_length_function(self.support, self.coordinates)(directions)
        transposed, weights = np.ascontiguousarray(directions.T), np.ones(len(directions))
        rule = RayRule(panel_level, np.eye(len(transposed)), transposed, weights, lengths)
        return rule.compute_masses(self.coefficients, self.degree, self.s)


def estimate_log_normalizer(
    integrand: RayIntegrand,
    shape: Array,
    tolerance: float,
    max_error: float,
    progress: ProgressCallback = ignore_progress,
) -> LogNormalizer:
    """Add rays until the error is below `tolerance` or, if that is slow, below `max_error`.

    `shape` is from `RayRule.estimate_mass_and_shape`. The result depends on the arguments alone.
    """
    dimension, rng = len(shape), np.random.default_rng(0)
    ray_counts = _RAY_COUNTS[dimension]
    sampler: RuleSampler = partial(_sample_sphere_rule, shape)
    estimate = _integrate_replicates(integrand, sampler, ray_counts[0], rng, progress)
    if tolerance < estimate.error < math.inf and dimension > 2 and integrand.support is not None:
        constraints = transform_to_working_coordinates(integrand.support, integrand.coordinates).constraints
        if (partition := build_cone_partition(constraints, integrand.compute_ray_masses)) is not None:
            cone_estimate = _integrate_replicates(
                integrand, partition.sample_rule, ray_counts[0], rng, progress
            )
            if _MIN_CONE_ADVANTAGE * cone_estimate.error < estimate.error:
                sampler, estimate = partition.sample_rule, cone_estimate
    for ray_count in ray_counts[1:]:
        if not (tolerance if ray_count <= _ROUTINE_RAY_COUNT else max_error) < estimate.error < math.inf:
            break
        estimate = _integrate_replicates(integrand, sampler, ray_count, rng, progress)
    return estimate


def _sample_sphere_rule(shape: Array, ray_count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Return the product Gauss rule under a uniformly random rotation, stretched by `shape`."""
    dimension = len(shape)
    unit_vectors, weights = build_sphere_rule(
        dimension, round((ray_count / 2) ** (1 / max(dimension - 1, 1)))
    )
    rotation, triangular = np.linalg.qr(rng.standard_normal((dimension, dimension)))
    rotation *= np.sign(triangular.diagonal())
    return unit_vectors @ (shape @ rotation).T, weights * abs(np.linalg.det(shape))


def _integrate_replicates(
    integrand: RayIntegrand,
    sampler: RuleSampler,
    ray_count: int,
    rng: np.random.Generator,
    progress: ProgressCallback,
) -> LogNormalizer:
    """Average independent rules. The error adds the directions', the radial panels' and the truncation's."""
    replicates: list[float] = []
    for batch in batched(range(_REPLICATE_COUNT), max(_BATCH_RAY_COUNT // ray_count, 1), strict=False):
        progress(0.0, "Checking the mass")
        directions, weights = map(np.concatenate, zip(*(sampler(ray_count, rng) for _ in batch), strict=True))
        masses = integrand.compute_ray_masses(directions)
        replicates.extend((weights * masses).reshape(len(batch), -1).sum(axis=1))
    if not 0 < (mass := float(np.mean(replicates))) < math.inf:
        return LogNormalizer(math.inf, math.inf)
    subset = slice(None, None, 1 + len(directions) // _RADIAL_ERROR_RAY_COUNT)
    coarse = integrand.compute_ray_masses(directions[subset], _COARSE_PANELS)
    radial_error = weights[subset] @ np.abs(coarse - masses[subset]) / (weights[subset] @ masses[subset])
    truncation_error = _HEAVY_TRUNCATION_ERROR if integrand.s else _LIGHT_TRUNCATION_ERROR
    direction_error = _COVERAGE_FACTOR * compute_standard_error(np.array(replicates) / mass)
    return LogNormalizer(math.log(mass), float(direction_error + radial_error + truncation_error))
