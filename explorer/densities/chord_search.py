"""A search over chords for a density's largest s on a body. It can refute s-concavity, but not prove it.

An array of chords has shape (chord_count, 2, dimension).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_finite
from explorer.densities.chords import Chord, chord, compute_midpoint_log_densities
from explorer.densities.density import Density
from explorer.densities.extent import estimate_ray_extents
from explorer.densities.initial_point import find_initial_point
from explorer.densities.potential import TAPE_POTENTIAL
from explorer.densities.power_means import compute_log_power_mean, invert_power_mean
from explorer.densities.target import validate_problem
from explorer.errors import InputError
from explorer.geometry.bodies import normalize_rows
from explorer.geometry.body import Body

_Objective = Callable[[Array], Array]
"""Takes an array of chords, and returns a score for each. Lower is better."""

# The search's budget, with empirical values.
_ANCHOR_COUNT = 400  # Points through which the initial chords pass.
_VERTEX_COUNT = 12  # Support points towards which a quarter of the anchors lie.
_CURVATURE_ANCHOR_COUNT = 24  # Anchors at which the Hessian is computed.
_SCAN_VALUE_COUNT, _MIN_SCAN_NODE_COUNT = 400, 24  # Coordinates and points on each scanned line.
_POPULATION_SIZE, _GENERATION_COUNT = 32, 16
_CURVATURE_INTERVAL, _CURVATURE_PARENT_COUNT = 6, 4  # Generations between Hessians at the best chords.
_TAPE_BUDGET_FACTOR = 3  # A named density is tightest along rays from its mode; a formula may be anywhere.

# Lengths, with empirical values. The density's scale is the median distance at which log f has dropped by 6.
_SCALE_RAY_COUNT, _SCALE_LOG_DROP = 16, 6.0
_BULK_RADIUS = 1.5  # In units of the density's scale.
_MAX_DISTANCE = 1e5  # In units of the density's scale, on an unbounded body.
_DIFFERENCE_STEP = 1e-5  # In units of the density's scale; about the cube root of machine precision.
_BOUNDARY_GAP_RANGE = 1e-4, 1.0  # These three are fractions of the distance to the boundary.
_CENTER_GAP_RANGE = 1e-6, 1.0
_HALF_LENGTH_RANGE = 1e-3, 1.0
_MUTATION_RANGE = 1e-3, 2.0  # Relative to a chord's length, or to its distance from the centre.
_BOUNDARY_MARGIN = 1e-9  # Keeps endpoints inside the body despite rounding.

_MAX_DERIVATIVE = 1e100  # Its square does not overflow.
_MIN_RELATIVE_EIGENVALUE = 1e-6  # Regularises the Newton direction.
_RELATIVE_GAP_EXPONENT = 0.95
"""At 1, a violation is scored relative to f at the endpoints. Just below, ties go to larger values of f."""


@dataclass(frozen=True, eq=False)
class ChordSearchResult:
    """The result of `search_chords`.

    Attributes
    ----------
    tightest_chord : Chord
        The chord that gave the lowest upper bound on s.
    chord_count : int
        The number of chords that were scored.
    """

    tightest_chord: Chord
    chord_count: int

    @property
    def largest_s(self) -> float:
        """The s above which all are refuted: ∞ if none was, and −∞ if even quasi-concavity was."""
        return self.tightest_chord.largest_s


def search_chords(
    density: Density, body: Body, *, seed: SeedLike = 0, progress: ProgressCallback = ignore_progress
) -> ChordSearchResult:
    """Search for the chord that gives the lowest upper bound on a density's concavity s.

    Parameters
    ----------
    density : Density
        The density to test.
    body : Body
        The body in which the chords lie. It may be unbounded.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the search.
    progress : callable, optional
        Called with the completed fraction and a label.

    Returns
    -------
    ChordSearchResult
        The tightest chord. Its `largest_s` is an upper bound: a chord that was missed may refute a smaller s.

    Examples
    --------
    >>> import explorer as ex
    >>> plane = ex.Box([-math.inf] * 2, [math.inf] * 2)
    >>> round(search_chords(ex.Cauchy(), plane).largest_s, 5)
    -0.33333
    """
    seed = resolve_seed(seed)
    optimizer = _EvolutionarySearch(density, body, seed)

    def compute_largest_s(chords: Array) -> Array:
        first, last, midpoint = compute_midpoint_log_densities(optimizer.density, chords)
        return invert_power_mean(first, last, 0.5, midpoint)

    tightest_chord = optimizer.minimize(compute_largest_s, optimizer.build_initial_chords(), progress)
    return ChordSearchResult(tightest_chord, optimizer.evaluation_count)


def breaking_chord(
    density: Density,
    body: Body,
    s: float,
    search: ChordSearchResult,
    *,
    seed: SeedLike = 0,
    progress: ProgressCallback = ignore_progress,
) -> Chord | None:
    """Find a chord near the bulk of the density that violates s-concavity by a large relative margin.

    Parameters
    ----------
    density : Density
        The density to test.
    body : Body
        The body in which the chords lie.
    s : float
        The concavity to refute. It may be −inf.
    search : ChordSearchResult
        The result of `search_chords` for the same density and body.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the search.
    progress : callable, optional
        Called with the completed fraction and a label.

    Returns
    -------
    Chord or None
        A chord on which f falls below the power mean M_s, or None if `search` did not refute `s`.
    """
    seed = resolve_seed(seed)
    s = s if s == -math.inf else validate_finite("s", s)
    if not search.tightest_chord.breaks(s).any():
        return None
    optimizer = _EvolutionarySearch(density, body, seed)

    def score_violations(chords: Array) -> Array:
        """Return a penalty on the distance from the centre, less the log of the relative violation."""
        first, last, midpoint = compute_midpoint_log_densities(optimizer.density, chords)
        log_mean = compute_log_power_mean(first, last, 0.5, s)
        with np.errstate(all="ignore"):
            log_gap = log_mean + np.log(-np.expm1(midpoint - log_mean))
            log_relative_gap = log_gap - _RELATIVE_GAP_EXPONENT * np.maximum(first, last)
        distances = np.linalg.norm(chords - optimizer.center, axis=2).max(axis=1) / optimizer.scale
        return np.where(midpoint < log_mean, np.log1p(distances**2) - log_relative_gap, np.inf)

    initial_chords = np.concatenate([search.tightest_chord.ends[None], optimizer.build_initial_chords()])
    result = optimizer.minimize(score_violations, initial_chords, progress)
    return result if result.breaks(s).any() else search.tightest_chord


class _EvolutionarySearch:
    """Minimises an objective over chords by selection and mutation.

    A continuous f is s-concave if it is so at all midpoints, so objectives evaluate only those.
    """

    def __init__(self, density: Density, body: Body, seed: int) -> None:
        validate_problem(density, body)
        if body.affine_hull.dimension == 0:
            raise InputError("The equalities leave a single point, which has no chords. Remove one of them.")
        density = density.bind_names(body.names)
        self.density, self.body, self.evaluation_count = density, body, 0
        self._rng = np.random.default_rng(seed)
        self.center = find_initial_point(density, body)
        rays = self._sample_directions(_SCALE_RAY_COUNT)
        self.scale = float(np.median(estimate_ray_extents(density, body, self.center, rays, _SCALE_LOG_DROP)))
        has_tape = density.build_form(body.dimension).kind == TAPE_POTENTIAL
        self._budget_factor = _TAPE_BUDGET_FACTOR if has_tape else 1

    def build_initial_chords(self) -> Array:
        """Return long and short chords through anchors near the centre, the boundary and the vertices."""
        count = _ANCHOR_COUNT * self._budget_factor
        rays = self._sample_directions(count)
        if self.body.is_bounded:
            vertex_offsets = self.body.find_support_points(rays[:_VERTEX_COUNT]) - self.center
            rays[: count // 4] = np.resize(normalize_rows(vertex_offsets), (count // 4, self.body.dimension))
        max_distances = np.minimum(self.body.compute_chords(self.center, rays)[1], _MAX_DISTANCE * self.scale)
        distances = np.choose(
            self._rng.integers(4, size=count),
            [
                max_distances * self._rng.random(count),
                max_distances * (1 - self._sample_log_uniform(count, *_BOUNDARY_GAP_RANGE)),
                max_distances * self._sample_log_uniform(count, *_CENTER_GAP_RANGE),
                np.minimum(max_distances, _BULK_RADIUS * self.scale) * self._rng.random(count),
            ],
        )
        anchors = self.center + distances[:, None] * rays
        random_pairs = np.stack([anchors, self._rng.permutation(anchors)], axis=1)
        direction_sets = rays, self._sample_directions(count), self._compute_ascent_directions(anchors)
        return np.concatenate(
            [
                random_pairs,
                *(self._sample_chords_through(anchors, directions) for directions in direction_sets),
                self._build_curvature_chords(anchors[-_CURVATURE_ANCHOR_COUNT:]),
                self._scan_lines(anchors[: count // 2]),
            ]
        )

    def minimize(self, objective: _Objective, chords: Array, progress: ProgressCallback) -> Chord:
        """Return the chord with the lowest score, starting from `chords`."""
        population, scores = chords[:0], np.empty(0)
        generation_count = _GENERATION_COUNT * self._budget_factor
        for generation in range(generation_count):
            progress(generation / generation_count, "Searching over chords")
            chords = self._clip_to_body(chords)
            self.evaluation_count += len(chords)
            population, scores = np.concatenate([population, chords]), np.append(scores, objective(chords))
            selected = np.argsort(scores, kind="stable")[:_POPULATION_SIZE]
            population, scores = population[selected], scores[selected]
            if scores[0] == -np.inf:
                break
            chords = self._mutate_chords(population)
            if generation % _CURVATURE_INTERVAL == 0:
                midpoints = population[:_CURVATURE_PARENT_COUNT].mean(axis=1)
                chords = np.concatenate([chords, self._build_curvature_chords(midpoints)])
        return chord(self.density, *population[0])

    def _mutate_chords(self, chords: Array) -> Array:
        """Return eight variants of each chord: translated, rotated, rescaled, or along the gradient."""
        count, midpoints = len(chords), chords.mean(axis=1, keepdims=True)
        half_chords, offsets = chords - midpoints, chords - self.center
        half_lengths = np.linalg.norm(half_chords[:, :1], axis=2)
        distances = np.linalg.norm(offsets[:, :1], axis=2)

        def sample_steps() -> Array:
            magnitudes = self._sample_log_uniform(count, *_MUTATION_RANGE)
            return (magnitudes * self._rng.choice([-1, 1], count))[:, None, None]

        displacements = (half_lengths * self._sample_directions(count))[:, None]
        ascent_half_chords = (half_lengths * self._compute_ascent_directions(midpoints[:, 0]))[:, None]
        return np.concatenate(
            [
                chords + sample_steps() * (distances * self._sample_directions(count))[:, None],
                chords + sample_steps() * displacements,
                chords + sample_steps() * displacements * [[-1], [1]],
                chords + 2 * sample_steps() * half_chords[:, :1],
                chords[:, :1] + np.exp(sample_steps()) * (chords - chords[:, :1]),
                chords[:, 1:] + np.exp(sample_steps()) * (chords - chords[:, 1:]),
                self.center + np.exp(sample_steps()) * offsets,
                midpoints + ascent_half_chords * [[-1], [1]],
            ]
        )

    def _scan_lines(self, anchors: Array) -> Array:
        """Return the chord with the largest second difference of log f on a random line through each anchor.

        This finds features that are too small for random chords to meet.
        """
        directions = self._sample_directions(len(anchors))
        min_steps, max_steps = self._compute_step_limits(anchors, directions)
        node_count = max(_SCAN_VALUE_COUNT // self.body.dimension, _MIN_SCAN_NODE_COUNT)
        steps = np.linspace(min_steps, max_steps, node_count, axis=1)
        points = anchors[:, None] + steps[..., None] * directions[:, None]
        with np.errstate(invalid="ignore"):
            second_differences = np.nan_to_num(np.diff(self.density.log_density(points), 2), nan=-np.inf)
        end_indices = second_differences.argmax(axis=1)[:, None] + np.array([0, 2], dtype=np.intp)
        return np.take_along_axis(points, end_indices[..., None], axis=1)

    def _build_curvature_chords(self, anchors: Array) -> Array:
        """Return chords in directions that minimise −φ″/φ′², the bound on s of a short chord (φ = log f)."""
        basis, step = self.body.affine_hull.basis, _DIFFERENCE_STEP * self.scale
        with np.errstate(invalid="ignore", over="ignore"):
            gradients = self.density.compute_gradient(anchors) @ basis
            shifted_gradients = self.density.compute_gradient(anchors[:, None] + step * basis.T) @ basis
            hessians = (shifted_gradients - gradients[:, None]) / step
            is_finite = (np.abs(hessians) < _MAX_DERIVATIVE).all(axis=(1, 2))
        anchors, hessians = anchors[is_finite], hessians[is_finite]
        gradients = normalize_rows(gradients[is_finite])
        eigenvalues, eigenvectors = np.linalg.eigh(hessians + hessians.mT)
        eigenvalues /= np.abs(eigenvalues).max(axis=1, keepdims=True).clip(min=1e-300)
        regularized = np.copysign(np.abs(eigenvalues).clip(min=_MIN_RELATIVE_EIGENVALUE), eigenvalues)
        components = np.einsum("pij,pi->pj", eigenvectors, gradients) / regularized
        newton_directions = np.einsum("pij,pj->pi", eigenvectors, components)
        # Positive curvature tangent to a level set refutes even quasi-concavity.
        top_eigenvectors = eigenvectors[..., -1]
        tangents = top_eigenvectors - gradients * np.einsum("pi,pi->p", top_eigenvectors, gradients)[:, None]
        # Each of the two directions gets three chords of random length.
        directions = normalize_rows(np.tile(np.vstack([newton_directions, tangents]), (3, 1))) @ basis.T
        return self._sample_chords_through(np.tile(anchors, (6, 1)), directions)

    def _sample_chords_through(self, anchors: Array, directions: Array) -> Array:
        fractions = self._sample_log_uniform(len(anchors), *_HALF_LENGTH_RANGE)
        steps = self._compute_step_limits(anchors, directions) * fractions
        return anchors[:, None] + steps.T[..., None] * directions[:, None]

    def _compute_step_limits(self, anchors: Array, directions: Array) -> Array:
        """Return the most negative and the most positive step from each anchor, as two rows."""
        max_steps = self.scale + np.linalg.norm(anchors - self.center, axis=1)
        return np.array(self.body.compute_chords(anchors, directions)).clip(-max_steps, max_steps)

    def _clip_to_body(self, chords: Array) -> Array:
        """Move endpoints towards the centre until they are in the body, and drop chords of length 0."""
        offsets = chords - self.center
        if self.body.is_lower_dimensional:
            # Rounding errors would otherwise accumulate, and move the chords off the affine hull.
            offsets = offsets @ self.body.affine_hull.basis @ self.body.affine_hull.basis.T
        max_distance = np.inf if self.body.is_bounded else _MAX_DISTANCE * self.scale
        max_factors = np.minimum(
            (1 - _BOUNDARY_MARGIN) * self.body.compute_chords(self.center, offsets)[1],
            max_distance / np.linalg.norm(offsets, axis=2).clip(min=1e-100),
        )
        chords = self.center + np.minimum(max_factors, 1)[..., None] * offsets
        return chords[(chords[:, 0] != chords[:, 1]).any(axis=1)]

    def _compute_ascent_directions(self, points: Array) -> Array:
        basis = self.body.affine_hull.basis
        gradients = np.nan_to_num(self.density.compute_gradient(points))
        return normalize_rows(gradients.clip(-_MAX_DERIVATIVE, _MAX_DERIVATIVE) @ basis) @ basis.T

    def _sample_directions(self, count: int) -> Array:
        """Return unit vectors that are isotropic in the body's rounding frame."""
        basis = self.body.rounding_frame.basis
        return normalize_rows(self._rng.standard_normal((count, basis.shape[1])) @ basis.T)

    def _sample_log_uniform(self, count: int, low: float, high: float) -> Array:
        return np.exp(self._rng.uniform(math.log(low), math.log(high), count))
