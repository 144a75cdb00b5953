"""The bivariate tent function, by Shor's r-algorithm, as in Cule, Samworth and Stewart (2010).

It minimises log ∫exp(tent) − Σ wᵢ·yᵢ over the heights y at the data points. That objective is convex, and
non-smooth where the triangulation changes, so each step dilates space along the last change of subgradient.
"""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Indices
from explorer._util.compilation import jit_nonallocating_kernel
from explorer._util.progress import ProgressCallback
from explorer.fitting.tent.triangulation import (
    TentTriangulation,
    allocate_triangulation,
    integrate_tent,
    triangulate_upper_hull,
)

_DILATION_WEIGHT = 1 - 1 / 6**2
"""1 − 1/α², for the space dilation coefficient α = 6; empirical."""
_OBJECTIVE_TOLERANCE = 2e-4
"""The search ends after a round whose objective values are all within this of the minimum."""
_MIN_SQUARED_NORM = 1e-20
"""Squared norms below this are treated as zero, to avoid dividing by them."""

# Iteration counts and the line search's schedule, all empirical.
_MAX_ROUNDS, _TYPICAL_ROUNDS = 200, 14
_MIN_STEPS_PER_ROUND, _POINTS_PER_EXTRA_STEP = 30, 3
_MAX_LINE_SEARCH_TRIALS = 99
_STEP_GROWTH, _TRIALS_PER_GROWTH = 1.2, 3


class BivariateTent(NamedTuple):
    """The `triangles`, as rows of point indices, and the normalised log-density at each point."""

    triangles: Indices
    heights: Array


def fit_bivariate_tent(
    points: Array, weights: Array, start: Array, progress: ProgressCallback
) -> BivariateTent:
    """Fit distinct `points` with integer coordinates, from the concave initial heights `start`."""
    mesh, order = allocate_triangulation(points)
    weights, heights = weights[order], start[order]
    point_count = len(points)
    metric, workspace = np.eye(point_count), np.empty((2, point_count))

    def evaluate_objective(heights: Array) -> tuple[float, Array]:
        log_mass = _compute_log_mass(mesh, heights, workspace)[0]
        return log_mass - float(weights @ heights), workspace[1] - weights

    min_value, gradient = evaluate_objective(heights)
    best, scaled_gradient, dilation, step_length = heights, gradient.copy(), np.zeros(point_count), 1.0
    for round_index in range(_MAX_ROUNDS):
        progress(min(round_index / _TYPICAL_ROUNDS, 0.95), "Fitting the tent")
        max_value = min_value
        for _ in range(_MIN_STEPS_PER_ROUND + point_count // _POINTS_PER_EXTRA_STEP):
            slope = float(gradient @ scaled_gradient)
            if not slope > _MIN_SQUARED_NORM:
                break
            direction, previous_gradient = scaled_gradient / math.sqrt(slope), gradient
            for trial in range(1, _MAX_LINE_SEARCH_TRIALS + 1):
                heights = heights - step_length * direction
                value, gradient = evaluate_objective(heights)
                max_value = max(max_value, value)
                if value < min_value:
                    min_value, best = value, heights
                step_length *= _STEP_GROWTH if trial % _TRIALS_PER_GROWTH == 0 else 1.0
                if not direction @ gradient > 0:
                    break
            metric_gradient = np.zeros(point_count)
            _update_metric_and_multiply(metric, dilation, gradient, metric_gradient)
            dilation = metric_gradient - scaled_gradient
            dilation *= math.sqrt(
                _DILATION_WEIGHT / max(float(dilation @ (gradient - previous_gradient)), _MIN_SQUARED_NORM)
            )
            scaled_gradient = metric_gradient - dilation * (dilation @ gradient)
        if max_value - min_value < _OBJECTIVE_TOLERANCE:
            break
    log_mass, triangle_count = _compute_log_mass(mesh, best, workspace)
    return BivariateTent(order[mesh.triangles[:triangle_count]], (best - log_mass)[np.argsort(order)])


@jit_nonallocating_kernel
def _compute_log_mass(mesh: TentTriangulation, heights: Array, workspace: Array) -> tuple[float, int]:
    """Return log ∫exp(tent) and the number of triangles, and write the gradient to `workspace[1]`."""
    values, masses, max_height = workspace[0], workspace[1], heights[0]
    for height in heights:
        max_height = max(max_height, height)
    for i in range(len(heights)):
        values[i] = math.exp(heights[i] - max_height)
    triangle_count = triangulate_upper_hull(mesh, heights)
    mass = integrate_tent(mesh, triangle_count, heights, values, masses)
    for i in range(len(masses)):
        masses[i] /= mass
    return max_height + math.log(mass), triangle_count


@jit_nonallocating_kernel
def _update_metric_and_multiply(metric: Array, dilation: Array, vector: Array, product: Array) -> None:
    """Subtract dilation·dilationᵀ from the lower triangle of `metric`, and add metric·vector to `product`."""
    for i in range(len(vector)):
        row, dilation_entry, vector_entry, total = metric[i], dilation[i], vector[i], 0.0
        for j in range(i):
            entry = row[j] - dilation_entry * dilation[j]
            row[j] = entry
            total += entry * vector[j]
            product[j] += entry * vector_entry
        row[i] -= dilation_entry * dilation_entry
        product[i] += total + row[i] * vector_entry
