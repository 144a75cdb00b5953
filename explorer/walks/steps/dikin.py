"""The Dikin walk: a ball walk in the metric of the body's barrier (Kannan and Narayanan, 2012).

With a Metropolis filter for the density, as in Narayanan and Rakhlin (2013).
"""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_nonallocating_kernel, jit_subroutine
from explorer.densities.potential import ZERO_POTENTIAL, evaluate_log_density
from explorer.densities.target import TargetData
from explorer.geometry.affine import add_scaled, add_scaled_row, copy_into, dot, map_point
from explorer.geometry.region import (
    L1_NORM,
    NO_NORM,
    FeasibleRegion,
    compute_norm_normal,
    compute_norm_slack,
    is_inside,
)
from explorer.walks.steps.definition import PilotChains, TuningOptions, WalkDefinition
from explorer.walks.steps.radius_tuning import tune_radius
from explorer.walks.steps.rng import fill_ball
from explorer.walks.steps.state import (
    ACCEPTED,
    IS_CACHE_VALID,
    OUTSIDE,
    REJECTED,
    WORK,
    WalkerState,
    apply_metropolis_filter,
    estimate_density_work,
)

_INSCRIBED_RADIUS = 1.0
"""Up to this radius the proposal ellipsoid lies inside the body (Dikin's theorem)."""
_MIN_RELATIVE_SLACK = 1e-12
"""Keeps the metric finite on the boundary of a norm constraint."""


class DikinWalk(NamedTuple):
    """Propose uniformly in the ellipsoid dᵀH(x)d ≤ radius², which is narrow normal to nearby facets.

    H is the Hessian of the logarithmic barrier plus `regularization` times the identity, which limits steps
    to the density's scale where the boundary is distant or absent.
    """

    radius: float
    regularization: float = 0.0


@jit_inline
def take_dikin_step(walk: DikinWalk, data: TargetData, walker: WalkerState, step_index: int) -> int:
    region, proposed, scalars = data.region, walker.proposed, walker.cached_scalars
    displacement, normal = walker.vectors[0], walker.vectors[1]
    factor, proposed_factor = walker.matrices[0], walker.matrices[1]
    dimension = len(displacement)
    if not scalars[IS_CACHE_VALID]:
        _factor_metric(region, walker.current.image, walk.regularization, normal, factor)
        scalars[IS_CACHE_VALID] = 1.0

    fill_ball(walker.stream, displacement, walk.radius)
    for i in range(dimension - 1, -1, -1):
        displacement[i] = (displacement[i] - dot(factor[i, i + 1 :], displacement[i + 1 :])) / factor[i, i]
    copy_into(walker.proposal, walker.point)
    add_scaled(walker.proposal, 1.0, displacement)
    scalars[WORK] += 20 + dimension * (8 + 0.1 * dimension) + region.affine_map.cost
    if not is_inside(region, walker.proposal, proposed.image):
        return OUTSIDE

    _factor_metric(region, proposed.image, walk.regularization, normal, proposed_factor)
    scalars[WORK] += (
        estimate_density_work(data)
        + dimension * (20 + dimension + 0.03 * dimension**2)
        + region.affine_map.cost * (2 + dimension / 2)
    )
    squared_reverse_distance = log_volume_ratio = 0.0
    for i in range(dimension):
        squared_reverse_distance += dot(proposed_factor[i, i:], displacement[i:]) ** 2
        log_volume_ratio += math.log(proposed_factor[i, i] / factor[i, i])
    if not squared_reverse_distance <= walk.radius**2:
        return REJECTED
    log_density = evaluate_log_density(data.potential, walker.proposal, proposed.argument, proposed.registers)
    outcome = apply_metropolis_filter(walker, log_density, log_volume_ratio)
    if outcome == ACCEPTED:
        for i in range(dimension):
            copy_into(factor[i], proposed_factor[i])
    return outcome


@jit_subroutine
def _factor_metric(
    region: FeasibleRegion, image: Array, regularization: float, normal: Array, factor: Array
) -> None:
    """Write into `factor` the upper triangular U with UᵀU = H at the point that has this `image`."""
    affine_map, slab_count, dimension = region.affine_map, len(region.lower), len(normal)
    for i in range(dimension):
        factor[i].fill(0.0)
        factor[i, i] = regularization
    curvature = 0.0
    if region.norm_type != NO_NORM:
        # The norm constraint adds its tangent plane as a facet, and its curvature as slabs whose width is
        # that of the tangential chord.
        norm_bound = image[slab_count]
        slack = max(
            compute_norm_slack(region.norm_type, image[slab_count:]), _MIN_RELATIVE_SLACK * norm_bound
        )
        curvature = (len(image) - slab_count if region.norm_type == L1_NORM else 1) / (slack * norm_bound)
        compute_norm_normal(region, image, normal)
        for i in range(dimension):
            add_scaled(factor[i], normal[i] / slack**2, normal)
    for row in range(len(image)):
        weight = curvature
        if row < slab_count:
            weight = 1 / (region.upper[row] - image[row]) ** 2 + 1 / (image[row] - region.lower[row]) ** 2
        for j in range(affine_map.row_ranges[row, 0], affine_map.row_ranges[row, 1]):
            add_scaled_row(affine_map, row, weight * affine_map.rows[row, j], factor[j])
    for i in range(dimension):
        inverse_pivot = 1 / math.sqrt(factor[i, i])
        for j in range(dimension):
            factor[i, j] = factor[i, j] * inverse_pivot if j >= i else 0.0
        for k in range(i + 1, dimension):
            if factor[i, k] != 0:
                add_scaled(factor[k, k:], -factor[i, k], factor[i, k:])


@jit_nonallocating_kernel
def _factor_metrics(
    region: FeasibleRegion, regularization: float, points: Array, image: Array, normal: Array, factors: Array
) -> None:
    for i in range(len(points)):
        map_point(region.affine_map, points[i], image)
        _factor_metric(region, image, regularization, normal, factors[i])


def compute_proposal_ellipsoids(walk: DikinWalk, data: TargetData, points: Array) -> Array:
    """Return, for each working point, the matrix E for which proposals fill point + E · (unit ball)."""
    point_count, dimension = points.shape
    image, normal = np.empty(len(data.region.affine_map.offset)), np.empty(dimension)
    factors = np.empty((point_count, dimension, dimension))
    _factor_metrics(data.region, walk.regularization, np.ascontiguousarray(points), image, normal, factors)
    return np.asarray(walk.radius * np.linalg.inv(factors))


def _tune_settings(pilot_chains: PilotChains, options: TuningOptions) -> DikinWalk:
    regularization = 0.0 if pilot_chains.target.form.kind == ZERO_POTENTIAL else 1 / options.spread**2

    def build_settings(radius: float) -> DikinWalk:
        return DikinWalk(radius, regularization)

    return build_settings(
        options.radius or tune_radius(build_settings, pilot_chains, _INSCRIBED_RADIUS, options.progress)
    )


def _limit_radius(walk: DikinWalk) -> DikinWalk:
    return walk._replace(radius=min(walk.radius, _INSCRIBED_RADIUS))


DEFINITION = WalkDefinition(
    name="dikin",
    title="Dikin walk",
    summary="Propose in an ellipsoid that narrows near the boundary, and apply the Metropolis filter.",
    settings_type=DikinWalk,
    step=take_dikin_step,
    tune=_tune_settings,
    has_radius=True,
    compute_ellipsoids=compute_proposal_ellipsoids,
    has_varying_ellipsoids=True,
    adjust_for_recording=_limit_radius,
)
