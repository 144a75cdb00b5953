"""Initial distributions of a walk: a point, or the target restricted to a smaller body."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.validation import validate_array
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.bodies import Ball
from explorer.geometry.body import Body
from explorer.mixing.affine_hull import restrict_start_to_affine_hull
from explorer.walks.starts import build_boundary_patch, find_boundary_point

# Uniform points of the start and of the body, used to test that the two overlap. Empirical.
_OVERLAP_TEST_POINT_COUNT = 2000


@dataclass(frozen=True)
class Start:
    """A start defined relative to the target, so that one value serves every case of a sweep.

    Parameters
    ----------
    kind : {"corner", "point", "warm"}, default "corner"
        The target restricted to a patch near the boundary, a single point, or the target restricted to the
        body scaled about its centre.
    fraction : float, default 0.5
        For ``"point"``, the position from the centre (0) to the corner patch (1). For ``"warm"``, the scale
        factor. Ignored for ``"corner"``.
    """

    kind: Literal["corner", "point", "warm"] = "corner"
    fraction: float = 0.5

    def resolve_for_target(self, target: Target) -> Body | Array:
        """Return this start in the form that `tv_decay` takes.

        Parameters
        ----------
        target : Target
            A density on a full-dimensional body.

        Returns
        -------
        Body or ndarray, shape (dimension,)
            The body to which the target is restricted, or the starting point.
        """
        if self.kind == "corner":
            return build_boundary_patch(target)
        if self.kind == "point":
            return interpolate_toward_corner(target, self.fraction)
        if target.body.is_bounded:
            return target.body.scaled(self.fraction, target.center)
        # Scaling may leave an unbounded body unchanged. Use a ball inside the hull of the axis chords.
        chords = target.body.compute_chords(target.center, np.eye(target.dimension))
        inradius = np.abs(chords).min() / target.dimension**0.5
        boundary_distance = np.linalg.norm(find_boundary_point(target) - target.center)
        return Ball(target.center, self.fraction * min(inradius, boundary_distance))


def interpolate_toward_corner(target: Target, fraction: float) -> Array:
    """Return the point at `fraction` of the segment from the target's centre to its boundary patch."""
    return target.center + fraction * (build_boundary_patch(target).inner_ball.center - target.center)


def validate_start(target: Target, body: Body, start: Body | ArrayLike | None) -> Body | Array:
    """Convert `start` from the coordinates of `body` to those of `target`, or raise `InputError`.

    `target` is the result of `restrict_to_affine_hull` for `body`.
    """
    if start is None:
        return build_boundary_patch(target).with_names(target.body.names)
    if not isinstance(start, Body):
        start = validate_array("start", start, ndim=1)
    dimension = start.dimension if isinstance(start, Body) else len(start)
    if dimension != body.dimension:
        raise InputError(f"start has {dimension} dimensions and body has {body.dimension}. They must match.")
    start = restrict_start_to_affine_hull(start, body)
    if isinstance(start, Body):
        # The density is evaluated on the start too, and binds to its names.
        start, rng = start.with_names(target.body.names), np.random.default_rng(0)
        samples = [region.sample_uniform(_OVERLAP_TEST_POINT_COUNT, rng) for region in (start, target.body)]
        points = np.vstack(
            [target.center, start.rounding_frame.origin, *(each for each in samples if each is not None)]
        )
        points = points[start.contains(points)]
    else:
        points = start[np.newaxis]
    if not np.isfinite(target.log_density(points)).any():
        raise InputError("start is outside the body, or the density is 0 there. Move it into the support.")
    return start
