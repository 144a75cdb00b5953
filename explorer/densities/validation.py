"""The check that a formula is defined and non-negative on a body, at a fixed set of probe points."""

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.density import Density
from explorer.errors import InputError
from explorer.geometry.body import Body, format_point

_MAX_BODY_SCALE = 1e150  # Formulas square their variables, which must not overflow.

# The probe points, with empirical values: over a thousand points, from near the origin to near the boundary.
_RANDOM_RAY_COUNT = 64
_RAY_FRACTIONS = np.array([1e-3, 0.01, 0.05, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 0.999])
_MAX_UNBOUNDED_RAY_LENGTH = 30.0
_CENTER_OFFSET = 1e-4
"""Moves the probes off the exact centre, where a removable singularity, as in sin(x)/x, tends to lie."""


def validate_formula(density: Density, body: Body) -> None:
    """Raise `InputError` if `density` is negative or undefined at a probe point of `body`."""
    # A density of known concavity is defined everywhere, even where it overflows.
    if density.get_concavity(body.dimension) is not None:
        return
    if np.abs(body.rounding_frame.basis).max() > _MAX_BODY_SCALE:
        raise InputError(
            f"The body is too large to evaluate a formula on: its scale exceeds {_MAX_BODY_SCALE:g}. Shrink "
            "it, or leave a side unbounded."
        )
    dimension = body.affine_hull.dimension
    offset = _CENTER_OFFSET * np.random.default_rng(0).uniform(0.5, 1, dimension) / dimension
    probes = build_probe_points(body, body.rounding_frame.to_user(offset))
    invalid_points = probes[np.isnan(density.compute_potential(probes))]
    if len(invalid_points):
        raise InputError(
            f"The formula is negative or undefined at {format_point(invalid_points[0])}, inside the body. "
            "Shrink the body, or cut the formula off at zero with max(…, 0)."
        )


def build_probe_points(body: Body, origin: Array) -> Array:
    """Return points of `body`, as rows, on rays from `origin` along the axes and fixed random directions."""
    dimension = body.affine_hull.dimension
    random_rays = np.random.default_rng(0).standard_normal((_RANDOM_RAY_COUNT, dimension))
    rays = np.vstack([np.eye(dimension), random_rays])
    rays = np.vstack([rays, -rays]) @ body.affine_hull.basis.T
    max_length = np.inf if body.is_bounded else _MAX_UNBOUNDED_RAY_LENGTH
    lengths = np.minimum(body.compute_chords(origin, rays)[1], max_length)
    return (origin + np.einsum("s,r,rn->srn", _RAY_FRACTIONS, lengths, rays)).reshape(-1, body.dimension)
