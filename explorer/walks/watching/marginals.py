"""The exact density of one coordinate, where a closed form or a quadrature gives it."""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import compute_gauss_legendre_rule, exp_relative_to_max
from explorer.densities.potential import QUADRATIC_POTENTIAL, ZERO_POTENTIAL
from explorer.densities.target import Target
from explorer.geometry.bodies import Ball, Box, Cone, CrossPolytope, Simplex
from explorer.geometry.body import Body, Transformed

_MAX_DISTANCE = 1e12
"""An unbounded side is cut off this many spreads away, beyond all but 0.1% of even very heavy tails."""
# Empirical. Nodes are uniform in x and in asinh(x / spread), densely enough for a smooth curve in a plot.
_MIN_NODE_COUNT, _NODES_PER_UNIT = 97, 16
# The end nodes are inset, since f may be singular on the boundary, by this fraction of at most these spreads.
_RELATIVE_INSET, _MAX_INSET_SPREADS = 1e-7, 100
_MAX_QUADRATURE_DIMENSION = 3
_QUADRATURE_TOLERANCE = 0.005
"""The largest L¹ distance between the results of two rules: about a line's width in a plot."""
# Empirical: the (radius, angle) node counts of the coarse and fine rules, for planar sections and for others.
_POLAR_RULES, _RADIAL_RULES = ((10, 45), (14, 67)), ((56, 2), (80, 2))
_ANGLE_OFFSET = 0.1
"""Keeps rays off the axes, along which formulas and bodies tend to be non-smooth."""
_CONE_NODE_COUNT = 64
"""Empirical. The integrand is smooth except at one end."""
# A log-uniform grid over the mixing precision of a Student-t. An unbounded box needs far smaller precisions.
_MIN_BOUNDED_PRECISION, _MIN_UNBOUNDED_PRECISION, _MAX_PRECISION, _PRECISION_COUNT = 1e-16, 1e-30, 1e3, 1200


class MarginalCurve(NamedTuple):
    """A coordinate's normalised `densities` at increasing `nodes`."""

    nodes: Array
    densities: Array


def exact_marginal(target: Target, axis: int, spread: float) -> MarginalCurve | None:
    """Compute the marginal density of one coordinate, if a closed form or a quadrature gives it.

    It is known in one dimension, and for a bounded body in up to three. In any dimension it is known for a
    uniform density on a named body, a radial one on a centred ball, and a Gaussian or Student-t on a box
    (or all of space) that shares its axes.

    Parameters
    ----------
    target : Target
        The density and the body.
    axis : int
        The coordinate's index, from 0.
    spread : float
        The approximate width of the marginal. It only determines where the nodes are dense.

    Returns
    -------
    MarginalCurve or None
        The pair (nodes, densities), each of shape (node_count,), or None if the marginal is not known.
    """
    body = target.body
    if body.is_lower_dimensional or (body.dimension > _MAX_QUADRATURE_DIMENSION and body.log_volume is None):
        return None
    if not (body.is_bounded or body.dimension == 1 or isinstance(body, Box)):
        return None
    center = target.center[axis]
    low, high = (side[axis] for side in body.bounds)
    low, high = max(low, center - _MAX_DISTANCE * spread), min(high, center + _MAX_DISTANCE * spread)
    first, last = (math.asinh((side - center) / spread) for side in (low, high))
    node_count = max(_MIN_NODE_COUNT, round(_NODES_PER_UNIT * (last - first)))
    central_nodes = center + spread * np.sinh(np.linspace(first, last, node_count))
    margin = _RELATIVE_INSET * min(high - low, _MAX_INSET_SPREADS * spread)
    nodes = np.unique(
        np.clip(
            [center, *central_nodes, *np.linspace(low, high, _MIN_NODE_COUNT)], low + margin, high - margin
        )
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        densities = _compute_closed_form_marginal(target, axis, nodes)
        if densities is None:
            densities = _integrate_sections(target, axis, nodes, spread)
        if densities is None:
            return None
        densities = densities / np.trapezoid(densities, nodes)
    return MarginalCurve(nodes, densities) if np.isfinite(densities).all() else None


def _compute_closed_form_marginal(target: Target, axis: int, nodes: Array) -> Array | None:
    body, form = target.body, target.form
    if target.dimension == 1:
        return exp_relative_to_max(target.density.log_density(nodes[:, None]))
    if form.kind == ZERO_POTENTIAL:
        return _compute_section_volumes(body, axis, (nodes - nodes[0]) / (nodes[-1] - nodes[0]))
    if not (
        isinstance(body, Box)
        and form.kind == QUADRATIC_POTENTIAL
        and form.s <= 0
        and _is_diagonal(form.matrix)
    ):
        return None
    scales = np.abs(np.diag(form.matrix))
    potential = (scales[axis] * (nodes - form.center[axis])) ** 2 / 2
    if form.s == 0:
        return exp_relative_to_max(-potential)
    # (1 − s·g)^(1/s) is a gamma mixture of Gaussians exp(−w·g), and each of those is a product on the box.
    from scipy.special import erf

    min_precision = _MIN_BOUNDED_PRECISION if body.is_bounded else _MIN_UNBOUNDED_PRECISION
    w = np.geomspace(min_precision, _MAX_PRECISION, _PRECISION_COUNT)[:, None]
    lower, upper = (np.delete(scales * (side - form.center), axis) * np.sqrt(w / 2) for side in body.bounds)
    log_other_factors = np.log((erf(upper) - erf(lower)) / np.sqrt(w)).sum(axis=1, keepdims=True)
    return np.asarray(
        exp_relative_to_max((w - np.log(w)) / form.s + log_other_factors - w * potential).sum(axis=0)
    )


def _compute_section_volumes(body: Body, axis: int, fractions: Array) -> Array | None:
    """Return the relative volume of a named body's sections, at `fractions` of its extent along `axis`."""
    n, offsets = body.dimension, np.abs(2 * fractions - 1)
    if isinstance(body, Transformed):
        is_axis_aligned = _is_diagonal(body.matrix) and body.matrix[axis, axis] > 0
        return (
            _compute_section_volumes(body.body, axis, fractions)
            if is_axis_aligned or isinstance(body.body, Ball)
            else None
        )
    if isinstance(body, Box):
        return np.ones_like(fractions)
    if isinstance(body, Ball):
        return (1 - offsets**2) ** ((n - 1) / 2)
    if isinstance(body, Simplex):
        return (1 - fractions) ** (n - 1)
    if isinstance(body, CrossPolytope):
        return (1 - offsets) ** (n - 1)
    if not isinstance(body, Cone):
        return None
    if axis == 0:
        return (1 - body.end * fractions) ** (n - 1)
    min_radii = np.maximum(offsets, 1 - body.end)[:, None]
    rule_nodes, weights = compute_gauss_legendre_rule(_CONE_NODE_COUNT)
    section_radii = min_radii + (1 - min_radii) * rule_nodes
    return np.asarray((1 - min_radii) * (section_radii**2 - offsets[:, None] ** 2) ** (n / 2 - 1) @ weights)


def _integrate_sections(target: Target, axis: int, nodes: Array, spread: float) -> Array | None:
    body, n = target.body, target.dimension
    has_radial_sections = isinstance(body, Ball) and not body.center.any() and target.density.is_radial(n)
    if not body.is_bounded or (n > _MAX_QUADRATURE_DIMENSION and not has_radial_sections):
        return None
    # Each section is integrated in polar coordinates about its point on the path end, centre, end.
    ends = body.find_support_points(np.outer([-1.0, 1.0], np.eye(n)[axis]))
    path = np.array([ends[0], target.center, ends[1]])
    section_centers = np.column_stack([np.interp(nodes, path[:, axis], coordinate) for coordinate in path.T])
    section_basis = np.delete(np.eye(n), axis, axis=0)

    def apply_quadrature(radius_count: int, angle_count: int) -> Array:
        if has_radial_sections:
            rays = section_basis[:1]
        elif n == 2:
            rays = np.array([section_basis[0], -section_basis[0]])
        else:
            angles = np.linspace(0, 2 * math.pi, angle_count, endpoint=False) + _ANGLE_OFFSET
            rays = np.column_stack([np.cos(angles), np.sin(angles)]) @ section_basis
        max_parameters = np.arcsinh(
            body.compute_chords(section_centers[:, None], rays)[1].clip(min=0) / spread
        )[..., None]
        rule_nodes, weights = compute_gauss_legendre_rule(radius_count)
        distances = spread * np.sinh(max_parameters * rule_nodes)
        points = section_centers[:, None, None] + distances[..., None] * rays[:, None]
        log_integrands = target.density.log_density(points) + np.log(distances.clip(min=1e-300)) * (n - 2)
        masses = (
            exp_relative_to_max(log_integrands) * max_parameters * np.hypot(spread, distances) @ weights
        ).sum(axis=1)
        return np.asarray(masses / np.trapezoid(masses, nodes))

    coarse, fine = (apply_quadrature(*rule) for rule in (_POLAR_RULES if n == 3 else _RADIAL_RULES))
    discrepancy = np.trapezoid(np.abs(coarse - fine), nodes)
    return fine if discrepancy <= _QUADRATURE_TOLERANCE else None


def _is_diagonal(matrix: Array) -> bool:
    return np.count_nonzero(matrix) == np.count_nonzero(np.diag(matrix))
