"""Both sides of Theorems 1 and 3, when S₃ is a slab between two parallel hyperplanes."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from explorer._util.arrays import Array
from explorer._util.numerics import exp_relative_to_max
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_array
from explorer.densities.density import Density
from explorer.densities.extent import estimate_ray_extents
from explorer.densities.potential import QUADRATIC_POTENTIAL
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.bodies import normalize_rows
from explorer.geometry.body import Body, validate_vector
from explorer.mixing.affine_hull import restrict_to_affine_hull
from explorer.mixing.findings import MixingFinding
from explorer.mixing.isoperimetry.marginals import (
    GridMarginal,
    Marginal,
    MassErrorKind,
    MassEstimate,
    SampledMarginal,
    choose_draw_count,
)
from explorer.mixing.simulation.reference_draws import ReferenceSampler

_ERROR_MULTIPLE = 3  # An inequality is decided only by a margin of this many errors.

# The quadrature, with empirical values. Cell counts are for each side of the centre.
_MAX_GRID_ERROR = 0.02  # Above this L¹ error, draws are used instead.
_CELL_COUNT_1D, _CELL_COUNT_2D, _SLICE_CELL_COUNT = 4000, 300, 80
_SCALE_LOG_DROP = 1.0  # The grid is nearly uniform until log f has dropped by this.
_SCALE_RAYS = normalize_rows(
    np.array([[1.0, 0], [-1, 0], [0, 1], [0, -1], [1, 1], [-1, 1], [1, -1], [-1, -1]])
)
_BOUNDARY_MARGIN = 1e-10  # Keeps nodes inside the body despite rounding.

_DIAMETER_ITERATION_COUNT = 3  # Empirical: ascent steps towards the farthest pair of points.
_DIAMETER_TOLERANCE = 1e-9  # Relative; allows for rounding in the support points.


@dataclass(frozen=True, eq=False)
class Slab:
    """The partition into S₁ = {u · x < low}, S₃ = {low ≤ u · x ≤ high} and S₂ = {u · x > high}.

    Attributes
    ----------
    low, high : ndarray of shape (...)
        The positions of the slab's faces along the unit vector u. The shape is () for one slab.
    diameter : float
        D, an upper bound on the diameter of the support.
    masses : ndarray of shape (3, ...)
        π(S₁), π(S₃) and π(S₂), in that order.
    errors : ndarray of shape (3, ...)
        The errors of `masses`.
    error_kind : MassErrorKind
        Whether they are discretisation errors or standard errors.
    """

    low: Array
    high: Array
    diameter: float
    masses: Array
    errors: Array
    error_kind: MassErrorKind

    @classmethod
    def from_marginal(cls, marginal: Marginal, low: ArrayLike, high: ArrayLike, diameter: float) -> Slab:
        """Partition a marginal distribution.

        Parameters
        ----------
        marginal : GridMarginal or SampledMarginal
            The distribution of u · x.
        low, high : float or array_like
            The positions of the faces, with `low` ≤ `high`. Arrays are broadcast together.
        diameter : float
            An upper bound on the diameter of the support.

        Returns
        -------
        Slab
            The partition, with its masses.
        """
        lows, highs = np.broadcast_arrays(validate_array("low", low), validate_array("high", high))
        if (lows > highs).any():
            raise InputError("low must be at most high. Swap the slab's faces.")
        return cls(
            lows, highs, diameter, *marginal.compute_partition_masses(lows, highs), marginal.error_kind
        )

    @property
    def mass(self) -> MassEstimate:
        """π(S₃), the left side of both theorems, as (value, error)."""
        return MassEstimate(self.masses[1], self.errors[1])

    @property
    def theorem_3(self) -> MassEstimate:
        """(d/D) min{π(S₁), π(S₂)} with d = high − low, as (value, error)."""
        relative_width = (self.high - self.low) / self.diameter
        is_first_smaller = self.masses[0] < self.masses[2]
        return MassEstimate(
            relative_width * np.where(is_first_smaller, self.masses[0], self.masses[2]),
            relative_width * np.where(is_first_smaller, self.errors[0], self.errors[2]),
        )

    @property
    def theorem_1(self) -> MassEstimate:
        """(2d/D) min{π(S₁), π(S₂)}, as (value, error)."""
        bound, error = self.theorem_3
        return MassEstimate(2 * bound, 2 * error)

    def exceeds(self, bound: tuple[Array, Array]) -> bool | None:
        """Test whether the mass of a single slab is at least a bound.

        Parameters
        ----------
        bound : (value, error)
            The bound, such as `theorem_1` or `theorem_3`.

        Returns
        -------
        bool or None
            None if the difference is within three times the sum of the errors.
        """
        value, error = bound
        margin, tolerance = self.mass.value - value, _ERROR_MULTIPLE * (self.mass.error + error)
        if margin >= tolerance or value + error == 0:
            return True
        return False if margin < -tolerance else None


class Slicer:
    """Computes the masses of slabs: by quadrature on a bounded body with n ≤ 2, and otherwise from draws.

    Parameters
    ----------
    density : Density
        The unnormalised density.
    body : Body
        The convex body. If it has equality constraints, directions are in the coordinates of its affine hull.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the draws.
    progress : callable, optional
        Called with the completed fraction and a label.

    Attributes
    ----------
    target : Target
        The distribution, restricted to the body's affine hull.
    diameter : float
        An upper bound on the diameter of the support.
    is_diameter_exact : bool
        Whether that bound is known to be attained.
    draws : ndarray of shape (draw_count, dimension) or None
        The draws, or None if quadrature is used.
    findings : tuple of MixingFinding
        Limitations of the draws.

    Examples
    --------
    >>> import explorer as ex
    >>> slab = Slicer(ex.Uniform(), ex.Box([0, 0], [3, 4])).slab([1, 0], 1, 2)
    >>> f"{slab.mass.value:.4f} ≥ {slab.theorem_1.value:.4f}"
    '0.3333 ≥ 0.1333'
    """

    def __init__(
        self,
        density: Density,
        body: Body,
        *,
        seed: SeedLike = 0,
        progress: ProgressCallback = ignore_progress,
    ) -> None:
        seed = resolve_seed(seed)
        self.target = target = restrict_to_affine_hull(density, body)
        self.diameter, self.is_diameter_exact = _bound_support_diameter(target)
        self.draws: Array | None = None
        self.findings: tuple[MixingFinding, ...] = ()
        dimension = target.dimension
        if dimension <= 2 and body.is_bounded:
            rays = _SCALE_RAYS if dimension == 2 else _SCALE_RAYS[:2, :1]
            extents = estimate_ray_extents(target.density, target.body, target.center, rays, _SCALE_LOG_DROP)
            self._scale = float(np.median(extents))
            if all(self._integrate_marginal(axis).error < _MAX_GRID_ERROR for axis in np.eye(dimension)):
                return
        sampler = ReferenceSampler(target, choose_draw_count(dimension), seed, progress)
        self.draws, self.findings = sampler.take_draws(sampler.remaining_count), sampler.findings

    def compute_marginal(self, direction: ArrayLike) -> Marginal:
        """Compute the distribution of u · x, where u is the unit vector along `direction`.

        Parameters
        ----------
        direction : array_like of shape (dimension,)
            A non-zero vector.

        Returns
        -------
        GridMarginal or SampledMarginal
            The marginal distribution.
        """
        normal = normalize_rows(validate_vector("direction", direction, self.target.dimension)[None])[0]
        if not normal.any():
            raise InputError("direction is zero. Give a vector that is normal to the slab's faces.")
        if self.draws is None:
            return self._integrate_marginal(normal)
        return SampledMarginal(np.sort(self.draws @ normal))

    def slab(self, direction: ArrayLike, low: ArrayLike, high: ArrayLike) -> Slab:
        """Compute the masses of S₃ = {low ≤ u · x ≤ high} and of its two sides.

        Parameters
        ----------
        direction : array_like of shape (dimension,)
            A non-zero vector, which is normalised to u.
        low, high : float or array_like
            The positions of the faces. Arrays are broadcast together, and give many slabs.

        Returns
        -------
        Slab
            The masses, and the bounds of Theorems 1 and 3.
        """
        return Slab.from_marginal(self.compute_marginal(direction), low, high, self.diameter)

    def _integrate_marginal(self, normal: Array) -> GridMarginal:
        target = self.target
        # A polyline from one extreme point through the centre to the other meets every slice inside the body.
        extreme_points = target.body.find_support_points(np.array([-normal, normal]))
        polyline = np.insert(extreme_points, 1, target.center, axis=0)
        polyline += _BOUNDARY_MARGIN * (target.center - polyline)
        levels = polyline @ normal
        cell_count = _CELL_COUNT_2D if len(normal) == 2 else _CELL_COUNT_1D
        backward, forward = self._build_sinh_grid(np.abs(levels[[0, 2]] - levels[1]), cell_count)
        nodes = levels[1] + np.append(-backward[:0:-1], forward)
        origins = np.column_stack([np.interp(nodes, levels, coordinate) for coordinate in polyline.T])
        if len(normal) == 1:
            values = _compute_relative_density(target.density, origins)
            return GridMarginal.from_unnormalized(nodes, values, values[::2])
        # Each slice is integrated in both directions from its point on the polyline.
        tangents = np.outer([1, -1], [-normal[1], normal[0]])
        lengths = target.body.compute_chords(origins[:, None], tangents)[1].clip(min=0)
        distances = self._build_sinh_grid(lengths, _SLICE_CELL_COUNT)
        points = origins[:, None, None] + (1 - _BOUNDARY_MARGIN) * distances[..., None] * tangents[:, None]
        values = _compute_relative_density(target.density, points)
        fine = np.asarray(np.trapezoid(values, distances)).sum(axis=1)
        coarse = np.asarray(np.trapezoid(values[::2, :, ::2], distances[::2, :, ::2])).sum(axis=1)
        return GridMarginal.from_unnormalized(nodes, fine, coarse)

    def _build_sinh_grid(self, lengths: Array, cell_count: int) -> Array:
        """Return nodes from 0 to each length: uniform within the density's scale, and geometric beyond it."""
        max_arguments = np.arcsinh(lengths / self._scale)[..., None]
        return self._scale * np.sinh(max_arguments * np.linspace(0, 1, cell_count + 1))


def _compute_relative_density(density: Density, points: Array) -> Array:
    """Return f over its largest finite value. A node at a pole gets 0, which shows in the grid error."""
    log_densities = density.log_density(points)
    return exp_relative_to_max(np.where(log_densities == np.inf, -np.inf, log_densities))


class _DiameterBound(NamedTuple):
    value: float
    is_exact: bool


def _bound_support_diameter(target: Target) -> _DiameterBound:
    """Return an upper bound on the support's diameter. It is exact if two points are found that far apart."""
    body, form = target.body, target.form
    diameter, candidate_pairs = body.diameter, []
    if body.is_bounded:
        directions = np.vstack([np.eye(body.dimension)[[0, -1]], np.cos(np.arange(body.dimension))])
        for _ in range(_DIAMETER_ITERATION_COUNT):
            ends = body.find_support_points(directions), body.find_support_points(-directions)
            directions = ends[0] - ends[1]
        candidate_pairs += list(np.stack(ends, axis=1))
    if form.is_elliptical and form.s > 0:
        _, singular_values, axes = np.linalg.svd(form.matrix)
        argument_radius = math.sqrt(2 / form.s) if form.kind == QUADRATIC_POTENTIAL else 1 / form.s
        radius = argument_radius / singular_values[-1]
        diameter = min(diameter, 2 * radius)
        candidate_pairs.append(form.center + radius * np.array([axes[-1], -axes[-1]]))
    if diameter == math.inf:
        return _DiameterBound(diameter, form.is_elliptical)
    is_attained = any(
        np.linalg.norm(pair[0] - pair[1]) > (1 - _DIAMETER_TOLERANCE) * diameter
        and np.isfinite(target.log_density(pair + _DIAMETER_TOLERANCE * (target.center - pair))).all()
        for pair in candidate_pairs
    )
    return _DiameterBound(float(diameter), is_attained)
