"""An integral's reference distribution: coordinates in which a standard Gaussian resembles the target."""

import math
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.densities.potential import ZERO_POTENTIAL
from explorer.densities.target import Target
from explorer.geometry.frames import AffineFrame
from explorer.walks.formula_analysis.modes import compute_bulk_radius
from explorer.walks.tuning.planning import WalkPlan, plan_walk
from explorer.walks.tuning.step_size import PILOT_CHAIN_COUNT
from explorer.walks.walkers import WalkerEnsemble

_MIN_COVERED_LOG_MASS = math.log(1e-4)
"""A lighter mode changes the integral by a hundredth of the default error."""
# Empirical: the draws of each pilot chain that locate the centre, and their work budget of about 0.2 s.
_CENTERING_DRAW_COUNT, _CENTERING_WORK = 50, 2e8
_MAX_COVERING_POINTS = 32
"""Empirical: enough to determine the covariance of the modes' centres roughly."""


class ReferenceFit(NamedTuple):
    """A walk that suits the target, and a frame that is centred on its mass and covers its modes."""

    plan: WalkPlan
    frame: AffineFrame


def fit_reference_frame(target: Target, seed: int, progress: ProgressCallback) -> ReferenceFit:
    """Run the warm-up of an integral."""
    # Only a uniform density can be annealed by the billiard walk, and only "auto" adds dilation moves.
    name = "auto" if target.form.kind == ZERO_POTENTIAL or target.form.s < 0 else "coordinate"
    plan = plan_walk(target, name, seed=seed, progress=scale_progress(progress, 0, 0.9))
    pilot_chains = WalkerEnsemble(plan.target, plan.points, plan.walk, seed=(seed, 12), frame=plan.frame)
    dimension = plan.frame.dimension
    max_thin = int(_CENTERING_WORK / (_CENTERING_DRAW_COUNT * PILOT_CHAIN_COUNT * plan.step_work))
    thin = max(min(math.ceil(plan.autocorrelation_time / 2), max_thin), 1)
    draws = pilot_chains.draw_working_points(_CENTERING_DRAW_COUNT, thin, scale_progress(progress, 0.9, 1))
    draws = draws.reshape(-1, dimension)
    # Unlike a coordinate-wise median, a weighted mean lies in the body. The weights allow for heavy tails.
    distances = np.linalg.norm(draws - np.median(draws, axis=0), axis=1)
    weights = 1 / np.maximum(distances, 2 * np.median(distances) + 1e-100) ** 2
    frame = plan.frame.compose(AffineFrame(np.average(draws, axis=0, weights=weights), np.eye(dimension)))
    centers = [mode.frame.origin for mode in plan.target.modes if mode.log_mass > _MIN_COVERED_LOG_MASS]
    working_centers = frame.to_working(np.reshape(centers, (-1, target.dimension)))
    return ReferenceFit(plan, _stretch_over_modes(frame, working_centers))


def _stretch_over_modes(frame: AffineFrame, centers: Array) -> AffineFrame:
    """Return `frame`, stretched to cover those working `centers` that are outside its Gaussian's bulk."""
    dimension = frame.dimension
    uncovered = centers[np.linalg.norm(centers, axis=1) > compute_bulk_radius(dimension)]
    if len(uncovered) == 0:
        return frame
    # Farthest-point selection gives an isolated mode as much weight as a cluster of modes.
    selected, distances = [np.zeros(dimension)], np.linalg.norm(uncovered, axis=1)
    while distances.max() > 2 + math.sqrt(dimension) and len(selected) < _MAX_COVERING_POINTS:
        selected.append(uncovered[distances.argmax()])
        distances = np.minimum(distances, np.linalg.norm(uncovered - selected[-1], axis=1))
    mean = np.mean(selected, axis=0)
    variances, axes = np.linalg.eigh((selected - mean).T @ (selected - mean) / len(selected))
    return frame.compose(AffineFrame(mean, axes * np.sqrt(1 + variances.clip(min=0))))
