"""The animation of walkers in Theorem 4's cone, and the fraction of them across its neck.

The animation maps the cone to a rectangle, so that both ends are visible.
"""

from collections.abc import Mapping

import numpy as np
import plotly.graph_objects as go

from explorer.mixing.isoperimetry.cone import ConeCounterexample, ConeDistribution
from explorer.mixing.isoperimetry.crossing import NeckCrossingResult
from explorer.plotting.marks import build_band, build_line, build_reference_line
from explorer.plotting.scene import Scene
from explorer.plotting.style import BLUE, ORANGE, create_fixed_margin_figure
from explorer.ui.isoperimetry.figures.cone import compute_depth_marginal
from explorer.walks.watching.recording import WalkRecording

SCENE_AXIS_NAMES = ("−log₁₀ of the distance to the pole", "x₂ / the cone's radius")
_CAPTION = "The cone is stretched to a rectangle, with its base on the left. Click an end to start there."


def build_cone_scene(distribution: ConeDistribution) -> Scene:
    """Return the rectangle, with the exact density and marginals of `distribution` in its coordinates."""
    n = distribution.cone.n
    depths, depth_densities = compute_depth_marginal(distribution, is_uniform_grid=True)
    offsets = np.linspace(-1, 1, len(depths))
    offset_weights = (1 - offsets**2) ** (n / 2 - 1)  # A marginal of the unit ball in n − 1 dimensions.
    return Scene(
        axes=(0, 1),
        dimension=n,
        limits=np.array([depths[[0, -1]], [-1, 1]]),
        outline=np.column_stack([depths[[0, -1, -1, 0]], [-1, -1, 1, 1]]),
        edges=np.empty((0, 2)),
        density_grid=np.outer(offset_weights, depth_densities / depth_densities.max()),
        sample_points=np.empty((0, 2)),
        marginals=[
            (depths, depth_densities),
            (offsets, offset_weights / np.trapezoid(offset_weights, offsets)),
        ],
        has_exact_marginals=True,
        marginal_label="Exact marginal",
        caption=_CAPTION,
    )


def build_cone_recording(cone: ConeCounterexample, result: NeckCrossingResult, title: str) -> WalkRecording:
    """Return the walkers of `result` in the coordinates of the rectangle."""
    x1, x2 = np.moveaxis(result.positions, -1, 0)
    coordinates = np.stack([-np.log10(cone.pole - x1), x2 / (1 - x1)], axis=-1).astype(np.float32)
    return WalkRecording(title, np.zeros(2), coordinates, result.outcome_counts, result.cumulative_work)


def plot_crossing_fractions(results: Mapping[str, NeckCrossingResult]) -> go.Figure:
    """Plot the fraction of walkers across the neck against the step, for two named `results`."""
    traces = []
    for (name, result), color, dash in zip(results.items(), (BLUE, ORANGE), ("solid", "dash"), strict=True):
        low = (result.across - 2 * result.standard_errors).clip(0)
        high = (result.across + 2 * result.standard_errors).clip(max=1)
        traces += [
            build_band(name, result.steps, low, high, color),
            build_line(name, result.steps, result.across, color, dash),
        ]
    stationary_line = build_reference_line("Theorem 4's density, once mixed", y=0.5)
    return create_fixed_margin_figure(
        traces,
        x="Steps",
        y="Fraction across the neck",
        height=300,
        yaxis_range=[0, 1.03],
        shapes=[stationary_line],
    )
