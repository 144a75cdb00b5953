"""The data of the local conductance map."""

import math
from dataclasses import dataclass, replace

import numpy as np

from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.densities.target import Target
from explorer.mixing.grid_function import GridFunction
from explorer.mixing.theory.one_step import compute_local_conductance, sample_antithetic_offsets
from explorer.ui.mixing.figures.section import TargetSection, compute_section

# Pixels, and proposals per pixel, by dimension. Both fall as evaluations get more expensive. Empirical.
_CURVE_SHAPE, _HEATMAP_SHAPE, _HIGH_DIMENSION_HEATMAP_SHAPE = (300,), (52, 52), (36, 36)
_MAX_FULL_RESOLUTION_DIMENSION = 10
_PROPOSAL_COUNTS, _HIGH_DIMENSION_PROPOSAL_COUNT = {1: 4000, 2: 800}, 400


@dataclass(frozen=True)
class LocalConductanceMap:
    """The local conductance, and the fraction of proposals inside the body, over a section."""

    section: TargetSection
    local_conductance: GridFunction
    inside_fraction: GridFunction
    max_standard_error: float


def compute_local_conductance_map(
    target: Target, radius: float, seed: int = 0, progress: ProgressCallback = ignore_progress
) -> LocalConductanceMap:
    """Estimate the acceptance probability ℓ(x) over a section through the target's centre."""
    dimension, section = target.dimension, compute_section(target)
    heatmap_shape = (
        _HEATMAP_SHAPE if dimension <= _MAX_FULL_RESOLUTION_DIMENSION else _HIGH_DIMENSION_HEATMAP_SHAPE
    )
    shape = _CURVE_SHAPE if dimension == 1 else heatmap_shape
    proposal_count = _PROPOSAL_COUNTS.get(dimension, _HIGH_DIMENSION_PROPOSAL_COUNT)
    offsets = sample_antithetic_offsets(proposal_count, dimension, radius, np.random.default_rng(seed))
    points = section.compute_grid_points(shape)
    is_in_support = np.isfinite(target.log_density(points))
    values = np.full((2, len(points)), np.nan)
    values[:, is_in_support] = compute_local_conductance(target, offsets, points[is_in_support], progress)
    inside_fraction, acceptance = (replace(section.density, values=row.reshape(shape)) for row in values)
    return LocalConductanceMap(section, acceptance, inside_fraction, 0.5 / math.sqrt(len(offsets)))
