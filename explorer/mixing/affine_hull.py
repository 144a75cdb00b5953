"""A target with equality constraints, in orthonormal coordinates of its affine hull, where the walk runs."""

from dataclasses import dataclass, field, replace

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.density import CanonicalForm, Density
from explorer.densities.families import Uniform
from explorer.densities.potential import Potential
from explorer.densities.target import Target, validate_problem
from explorer.errors import InputError
from explorer.geometry.body import Body, InscribedBall
from explorer.geometry.frames import AffineFrame
from explorer.geometry.region import Constraints


def restrict_to_affine_hull(density: Density, body: Body) -> Target:
    """Return the target of `density` on `body`, in the coordinates of `body.affine_hull` if it is smaller."""
    validate_problem(density, body)
    if not body.is_lower_dimensional:
        return Target(density, body)
    if body.affine_hull.dimension == 0:
        raise InputError("The equalities reduce body to a single point, so no walk can move. Remove one.")
    if not isinstance(density, Uniform):
        density = _RestrictedDensity(density.bind_names(body.names), body)
    return Target(density, _RestrictedBody(body, body))


def restrict_start_to_affine_hull(start: Body | Array, body: Body) -> Body | Array:
    """Return `start` in the coordinates that `restrict_to_affine_hull` uses for `body`."""
    if not body.is_lower_dimensional:
        if isinstance(start, Body) and start.is_lower_dimensional:
            raise InputError(
                "start has equalities, so its mass is 0. Give a full-dimensional body, or a point."
            )
        return start
    hull = body.affine_hull
    if not isinstance(start, Body):
        if body.contains(start):
            return hull.to_working(start)
    elif start.affine_hull.dimension == hull.dimension:
        frame = start.rounding_frame
        spanning_points = frame.origin + np.vstack([np.zeros(start.dimension), frame.basis.T])
        if np.allclose(hull.to_user(hull.to_working(spanning_points)), spanning_points):
            return _RestrictedBody(start, body)
    raise InputError("start must be in the body, with the same equalities. Try body.scaled(0.2, point).")


class _RestrictedBody(Body):
    """`body` in the coordinates of the affine hull of `parent`, which contains it."""

    def __init__(self, body: Body, parent: Body) -> None:
        self._body, self._frame, self.dimension = body, parent.affine_hull, parent.affine_hull.dimension
        super().__init__(body=body, parent=parent)

    @property
    def constraints(self) -> Constraints:
        return self._body.constraints.pull_back(self._frame.basis, self._frame.origin)

    @property
    def diameter(self) -> float:
        return self._body.diameter

    @property
    def inner_ball(self) -> InscribedBall:
        center, radius = self._body.inner_ball
        return InscribedBall(self._frame.to_working(center), radius)

    @property
    def rounding_frame(self) -> AffineFrame:
        frame = self._body.rounding_frame
        return AffineFrame(self._frame.to_working(frame.origin), self._frame.basis.T @ frame.basis)

    @property
    def recession_directions(self) -> Array:
        return self._body.recession_directions @ self._frame.basis

    def find_support_points(self, directions: Array) -> Array:
        points = self._body.find_support_points(directions @ self._frame.basis.T)
        is_unbounded = ~np.isfinite(points).all(axis=1, keepdims=True)
        return np.where(
            is_unbounded,
            np.copysign(np.inf, directions),
            self._frame.to_working(np.nan_to_num(points, posinf=0, neginf=0)),
        )


class _RestrictedDensity(Density):
    """`density` in the coordinates of the affine hull of `parent`."""

    def __init__(self, density: Density, parent: Body) -> None:
        self._density, self._parent = density, parent
        super().__init__(density=density, parent=parent)

    def build_form(self, dimension: int) -> CanonicalForm:
        ambient_form, hull = self._density.build_form(self._parent.dimension), self._parent.affine_hull
        return _RestrictedForm(
            ambient_form.kind,
            ambient_form.s,
            ambient_form.matrix @ hull.basis,
            hull.to_working(ambient_form.center),
            ambient_form.tape,
            tree=ambient_form.tree,
            ambient_form=ambient_form,
            affine_hull=hull,
        )

    def get_concavity(self, dimension: int) -> float | None:
        return self._density.get_concavity(self._parent.dimension)


@dataclass(frozen=True, eq=False)
class _RestrictedForm(CanonicalForm):
    ambient_form: CanonicalForm = field(kw_only=True)
    affine_hull: AffineFrame = field(kw_only=True)

    @property
    def is_elliptical(self) -> bool:
        return False  # the mode may be outside the affine hull

    def build_potential(self, frame: AffineFrame) -> Potential:
        return replace(self.ambient_form, tape=self.tape).build_potential(self.affine_hull.compose(frame))
