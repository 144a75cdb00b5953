"""The set outside which a fitted density is zero."""

from collections.abc import Callable

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer.errors import InputError
from explorer.fitting.alignment import has_placeholder_names
from explorer.fitting.coordinates import WorkingCoordinates, apply_log_scale
from explorer.geometry.bodies import Ball, Box, CrossPolytope, Simplex
from explorer.geometry.body import Body
from explorer.geometry.labels import make_default_names

type RayLengthFunction = Callable[[Array], Array]
"""Maps (R, p) working directions u to the largest t for which each t·u is in the support."""

_MAX_BOUND_DISTANCE = 1e30
"""In standard deviations. A farther bound, such as 1e300 for no bound, would overflow in a walk."""


def align_support(support: object, columns: tuple[str, ...], rows: Array) -> object:
    """Return a body with its coordinates in the order of `columns`, matched by name.

    If they share no name, and the body has generic names or the data have default ones, the order is kept.
    """
    if not isinstance(support, Body) or support.dimension != len(columns) or support.names == columns:
        return support
    names, defaults = support.names, make_default_names(len(columns))
    if sorted(names) != sorted(columns):
        is_generic = names == ("x", "y", "z")[: len(names)] or has_placeholder_names(columns)
        if names == defaults or (is_generic and set(names).isdisjoint(columns)):
            return support.with_names(defaults)
        unmatched = next(name for name in names if name not in columns)
        raise InputError(
            f"The support's variable “{unmatched}” is not among the "
            f"columns {', '.join(columns)}. Rename its variables with support.with_names(...)."
        )
    permuted = _permute_coordinates(support, [names.index(column) for column in columns])
    if names == defaults:
        # The body may be unnamed and positional. If only one interpretation contains the rows, use it.
        if permuted.with_names(defaults) == support or not permuted.contains(rows).all():
            return support
        if support.contains(rows).all():
            raise InputError(
                f"The support's variables {', '.join(names)} could match the columns {', '.join(columns)} by "
                f"name or by position. Reorder the columns, or pass support.with_names({list(columns)})."
            )
    return permuted.with_names(columns)


def disambiguate_support[B: Body](support: B, columns: tuple[str, ...]) -> B:
    """Return an unnamed, positional `support`, named by `columns` if these are x1, …, xn in another order."""
    return support.with_names(columns) if sorted(columns) == sorted(support.names) else support


def _permute_coordinates(body: Body, order: list[int]) -> Body:
    """Move coordinate `order[k]` of `body` to index k. A Box stays a Box, as log scales require."""
    if isinstance(body, Box):
        return Box(body.lower[order], body.upper[order])
    if isinstance(body, Ball):
        return Ball(body.center[order], body.radius)
    return body if isinstance(body, Simplex | CrossPolytope) else body.transformed(np.eye(len(order))[order])


def validate_support(support: object, log_scale: Mask) -> Body | None:
    """Return `support` if it is None or a body compatible with `log_scale`, or raise `InputError`."""
    if support is None:
        return None
    if not isinstance(support, Body):
        raise InputError("support must be a body, such as Box(lower, upper), or None for all of space.")
    if support.dimension != len(log_scale):
        raise InputError(
            f"The support has dimension {support.dimension} and the data have {len(log_scale)}. "
            "Give it one coordinate for each column."
        )
    if support.is_lower_dimensional:
        raise InputError("The support has no interior, so there is no density on it. Remove its equalities.")
    if log_scale.any() and not isinstance(support, Box):
        raise InputError("With log_scale, support may not be convex. Use a Box, or turn off the log scale.")
    return support


def transform_to_fitted_scale(support: Body | None, log_scale: Mask) -> Body:
    """Return the support with logarithms taken in the marked columns; all of space for None."""
    if support is None:
        return Box(np.full(len(log_scale), -np.inf), np.full(len(log_scale), np.inf))
    if not log_scale.any():
        return support
    bounds = np.array(support.bounds)
    return Box(*apply_log_scale(np.where(log_scale, np.maximum(bounds, 0), bounds), log_scale))


def transform_to_working_coordinates(support: Body | None, coordinates: WorkingCoordinates) -> Body:
    """Return the support in working coordinates. These mix the columns, so the body has default names."""
    body, inverse = transform_to_fitted_scale(support, coordinates.log_scale), coordinates.inverse_axes
    body = body.with_names(make_default_names(body.dimension))
    if support is not None and isinstance(body, Box):
        bounds = np.array([body.lower, body.upper])
        is_unbounded = np.abs(bounds - coordinates.center) / _MAX_BOUND_DISTANCE > np.abs(
            coordinates.axes
        ).max(axis=1)
        body = Box(*np.where(is_unbounded, [[-np.inf], [np.inf]], bounds))
    return body if support is None else body.transformed(inverse, -inverse @ coordinates.center)


def build_ray_length_function(support: Body | None, coordinates: WorkingCoordinates) -> RayLengthFunction:
    """Return the function that gives the lengths of rays from the working origin inside `support`."""
    if support is None:
        return lambda directions: np.full(len(directions), np.inf)
    body = transform_to_fitted_scale(support, coordinates.log_scale)

    def compute_ray_lengths(directions: Array) -> Array:
        return body.compute_chords(coordinates.center, directions @ coordinates.axes.T)[1].copy()

    return compute_ray_lengths
