"""The density's graph or contours at selected iterations of a descent, in the data's units."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.fitting.coordinates import select_subsample
from explorer.fitting.descent.course import DescentProblem
from explorer.fitting.descent.history import DescentHistory
from explorer.fitting.insight.importance_sampling import compute_weighted_quantiles
from explorer.fitting.single.likelihood import compute_energies

CONTOUR_MASSES = (0.5, 0.8, 0.95)
"""The probability inside each contour."""
_MAX_LINEAR_FRAMES = 30
"""Longer runs get up to twice this many frames, geometrically spaced, which bounds the figure's size."""
_MODE_CANDIDATE_COUNT = 1_000
"""Rows searched for the point from which the contours are traced."""

# Resolutions at which the curves look smooth.
_GRAPH_POINT_COUNT = 200
_ANGLES = np.linspace(0, 2 * np.pi, 97)
_RADII = np.linspace(0, 1, 81) ** 2


@dataclass(frozen=True, eq=False)
class DescentFrame:
    """One iteration's `lines`, from `compute_density_outline`, and the chain's `points`."""

    iteration: int
    lines: Array
    points: Array


def build_frames(course: DescentProblem, history: DescentHistory) -> list[DescentFrame]:
    """Return frames from the first iteration to the last, densest at the start, where changes are largest."""
    last = len(history.points)
    iterations = np.unique(np.round(np.geomspace(1, last + 1, 2 * _MAX_LINEAR_FRAMES)) - 1).astype(int)
    to_data = course.problem.coordinates.to_data
    return [
        DescentFrame(
            k,
            compute_density_outline(course, history.coefficients[k]),
            to_data(history.points[min(k, last - 1)]),
        )
        for k in (range(last + 1) if last <= _MAX_LINEAR_FRAMES else iterations.tolist())
    ]


def compute_density_outline(course: DescentProblem, coefficients: Array) -> Array:
    """Return the density's graph in one dimension, or its contours of `CONTOUR_MASSES` in two.

    The result has shape (line_count, point_count, 2).
    """
    problem = course.problem
    assert problem.support is not None  # `set_course` always uses a box
    coordinates = problem.coordinates

    def evaluate_potential(points: Array) -> Array:
        working = coordinates.to_working(points.reshape(-1, problem.dimension))
        return compute_energies(coefficients, problem.degree, 0.0, working.T).reshape(points.shape[:-1])

    if problem.dimension == 1:
        # Sinh spacing resolves the centre even if outliers make the box much wider than the density.
        low, high = np.arcsinh(coordinates.to_working(np.array(problem.support.bounds)))
        x = coordinates.to_data(np.sinh(np.linspace(low, high, _GRAPH_POINT_COUNT)))
        density = np.exp(
            -evaluate_potential(x) - course.compute_log_normalizer(coefficients) - coordinates.log_determinant
        )
        return np.column_stack([x, density])[None]

    rows = course.observations.values[
        :, select_subsample(course.observations.row_count, _MODE_CANDIDATE_COUNT)
    ].T
    mode = rows[evaluate_potential(rows).argmin()]
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) @ coordinates.axes.T
    radii = problem.support.compute_chords(mode, directions)[1][:, None] * _RADII
    ray_potentials = evaluate_potential(mode + radii[..., None] * directions[:, None])
    masses = (np.exp(ray_potentials.min() - ray_potentials) * radii * np.gradient(radii, axis=1))[1:].ravel()
    levels = compute_weighted_quantiles(
        ray_potentials[1:].ravel(), masses / masses.sum(), np.array(CONTOUR_MASSES)
    )
    # `mode` is approximate, so the potential may first decrease along a ray; interpolation needs it monotone.
    monotone_potentials = np.maximum.accumulate(ray_potentials, axis=1)
    contour_radii = np.array(
        [np.interp(levels, *ray) for ray in zip(monotone_potentials, radii, strict=True)]
    )
    return mode + contour_radii.T[..., None] * directions
