"""A target: a density restricted to a body. Every walk, plot and diagnostic works on one."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline_ir
from explorer.densities.density import Density
from explorer.densities.initial_point import find_initial_point
from explorer.densities.potential import TAPE_POTENTIAL, Potential, evaluate_log_density
from explorer.densities.rewriting import RewrittenFormula
from explorer.densities.tails import check_finite_mass
from explorer.densities.validation import validate_formula
from explorer.errors import InputError
from explorer.expressions.parser import Node
from explorer.geometry.body import Body
from explorer.geometry.frames import AffineFrame
from explorer.geometry.region import FeasibleRegion, is_inside

_INWARD_FRACTIONS = np.geomspace(1e-16, 1, 33)
"""Steps towards the body's centre, from machine precision up to the whole distance."""


class TargetData(NamedTuple):
    """A target as kernel data, in the working coordinates of one frame."""

    region: FeasibleRegion
    potential: Potential


class TargetWorkspace(NamedTuple):
    """Buffers for one evaluation: the point's images under both affine maps, and the tape's registers."""

    image: Array
    argument: Array
    registers: Array


@dataclass(frozen=True, eq=False)
class Mode:
    """One mode of a target: a frame that standardises it, a typical point, and an estimated log-mass."""

    frame: AffineFrame
    point: Array
    log_mass: float


class Target:
    """The probability distribution proportional to a density on a convex body.

    Parameters
    ----------
    density : Density
        The unnormalised density.
    body : Body
        The convex body to which it is restricted.
    require_finite_mass : bool, default True
        Whether infinite mass on an unbounded body is an error. Maximisation passes False.

    Attributes
    ----------
    density : Density
        The density, bound to the body's variable names.
    body : Body
        The body.
    dimension : int
        The number of coordinates.
    form : CanonicalForm
        The density's canonical form in that dimension.
    center : ndarray of shape (dimension,)
        A point of positive density, away from the body's boundary.
    modes : tuple of Mode
        The modes that warm-up attached, with masses that sum to 1. Every walk also jumps between them.

    Raises
    ------
    InputError
        If the mass is found to be zero or infinite, or a formula is negative or undefined in the body.
    """

    modes: tuple[Mode, ...] = ()

    def __init__(self, density: Density, body: Body, *, require_finite_mass: bool = True) -> None:
        validate_problem(density, body)
        density = density.bind_names(body.names)
        self.density, self.body, self.dimension = density, body, body.dimension
        self.form = density.build_form(body.dimension)
        if self.form.kind == TAPE_POTENTIAL:
            validate_formula(density, body)
        self.center = find_initial_point(density, body)
        if require_finite_mass and not body.is_bounded:
            check_finite_mass(density, body, self.center)

    def with_formula(self, tree: Node) -> Target:
        """Copy a formula's target with another formula, which is not validated.

        Parameters
        ----------
        tree : Node
            The new formula, in the variables of the current one.

        Returns
        -------
        Target
            The copy, with the same `body`, `center` and `modes`.
        """
        derived = copy.copy(self)
        vars(derived).pop("_default_kernel_data", None)
        derived.density = RewrittenFormula(self.density, tree)
        derived.form = derived.density.build_form(self.dimension)
        return derived

    def with_modes(self, modes: Sequence[Mode], *, center: Array) -> Target:
        """Copy the target with other modes.

        Parameters
        ----------
        modes : sequence of Mode
            The modes between which walks will jump.
        center : ndarray of shape (dimension,)
            The copy's `center`.

        Returns
        -------
        Target
            The copy.
        """
        derived = copy.copy(self)
        derived.modes, derived.center = tuple(modes), center
        return derived

    def move_points_inside(self, points: Array) -> Array:
        """Move points that rounding left outside the body just inside it.

        Parameters
        ----------
        points : ndarray of shape (..., dimension)
            The points, which may be overwritten.

        Returns
        -------
        ndarray of shape (..., dimension)
            The points, all in the body.
        """
        rows, interior_point = points.reshape(-1, self.dimension), self.body.rounding_frame.origin
        outside = np.flatnonzero(~self.body.contains(rows))
        for fraction in _INWARD_FRACTIONS:
            if len(outside) == 0:
                break
            rows[outside] += fraction * (interior_point - rows[outside])
            outside = outside[~self.body.contains(rows[outside])]
        return self.body.clip_to_bounds(rows).reshape(points.shape)

    def log_density(self, points: ArrayLike) -> Array:
        """Evaluate the unnormalised log-density.

        Parameters
        ----------
        points : array_like of shape (..., dimension)
            The points, with their coordinates along the last axis.

        Returns
        -------
        ndarray of shape (...)
            log f inside the body, and −inf outside it.
        """
        return np.where(self.body.contains(points), self.density.log_density(np.atleast_1d(points)), -np.inf)

    def get_kernel_data(self, frame: AffineFrame | None = None) -> TargetData:
        """Return the target as kernel data.

        Parameters
        ----------
        frame : AffineFrame, optional
            The working coordinates. The default is `body.affine_hull`, which preserves distances.

        Returns
        -------
        TargetData
            The feasible region and the potential in those coordinates.
        """
        if frame is None:
            return self._default_kernel_data
        return TargetData(self.body.constraints.build_region(frame), self.form.build_potential(frame))

    @cached_property
    def _default_kernel_data(self) -> TargetData:
        return self.get_kernel_data(self.body.affine_hull)


def validate_problem(density: object, body: object) -> None:
    """Raise `InputError` unless `density` is a `Density` and `body` is a `Body`."""
    if not isinstance(density, Density):
        raise InputError(
            f"The first argument must be a density, such as Uniform(); got {type(density).__name__}."
        )
    if not isinstance(body, Body):
        raise InputError(
            f"The second argument must be a body, such as Simplex(3); got {type(body).__name__}."
        )


def allocate_target_workspace(data: TargetData) -> TargetWorkspace:
    """Allocate the buffers for `evaluate_target_log_density`. Each thread needs its own."""
    return TargetWorkspace(
        np.empty(len(data.region.affine_map.offset)),
        np.empty(len(data.potential.map.offset)),
        data.potential.tape.registers.copy(),
    )


@jit_inline_ir
def evaluate_target_log_density(data: TargetData, point: Array, workspace: TargetWorkspace) -> float:
    """Return the unnormalised log-density at `point`, in working coordinates; −inf outside the body."""
    if not is_inside(data.region, point, workspace.image):
        return -math.inf
    return evaluate_log_density(data.potential, point, workspace.argument, workspace.registers)
