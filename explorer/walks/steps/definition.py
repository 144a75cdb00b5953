"""What a walk declares about itself in order to be listed in the registry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from explorer._util.arrays import Array
from explorer._util.progress import ProgressCallback
from explorer.densities.target import Target, TargetData
from explorer.geometry.frames import AffineFrame
from explorer.walks.steps.state import WalkerState

type WalkSettings = tuple[Any, ...]
"""A walk's parameters, as a named tuple. Its class selects the compiled step function."""


class PilotChains(Protocol):
    """The part of `WalkerEnsemble` that a tuning function may use."""

    target: Target
    frame: AffineFrame
    data: TargetData
    walk: WalkSettings

    @property
    def work(self) -> float: ...

    def run_steps(self, step_count: int, progress: ProgressCallback = ...) -> float: ...


class TuningOptions(NamedTuple):
    """The arguments of a tuning function.

    `spread` is a working coordinate's typical standard deviation. `radius` fixes the step size; it is None
    if the step size is to be tuned or the walk has none.
    """

    spread: float
    radius: float | None
    progress: ProgressCallback


@dataclass(frozen=True, kw_only=True)
class WalkDefinition[Settings]:
    """The registry entry of one walk.

    Attributes
    ----------
    name : str
        The value of `walk=` and of the link parameter.
    title, summary : str
        The display name, and a plain-text description of one step.
    settings_type : type
        The named tuple of the walk's parameters. No two walks may share one.
    step : callable
        The `jit_inline` function `(settings, data, walker, step_index)`, which returns the step's outcome.
    tune : callable
        Returns settings that suit the target. It may run the pilot chains and replace their `walk`.
    has_radius : bool
        Whether the walk has a step size that `radius=` can fix. A walk without one accepts every step.
    thins_by_dimension : bool
        Whether pilot runs start with one draw in `dimension` steps instead of a draw at every step.
    cycles_axes : bool
        Whether steps visit the axes in turn, so that thinning is rounded to whole sweeps.
    polyline_point_count : int
        How many rows of `WalkerState.polyline` a traced step writes.
    has_trajectories : bool
        Whether those rows are the vertices of a trajectory instead of the ends of a chord.
    compute_ellipsoids : callable or None
        For a walk that proposes in an ellipsoid: `(settings, data, working_points)` to the matrices that map
        the unit ball onto it.
    has_varying_ellipsoids : bool
        Whether that returns a matrix for each point instead of one for all.
    adjust_for_recording : callable
        Maps tuned settings to those that are animated.
    """

    name: str
    title: str
    summary: str
    settings_type: type[Settings]
    step: Callable[[Settings, TargetData, WalkerState, int], int]
    tune: Callable[[PilotChains, TuningOptions], Settings]
    has_radius: bool
    thins_by_dimension: bool = False
    cycles_axes: bool = False
    polyline_point_count: int = 0
    has_trajectories: bool = False
    compute_ellipsoids: Callable[[Settings, TargetData, Array], Array] | None = None
    has_varying_ellipsoids: bool = False
    adjust_for_recording: Callable[[Settings], Settings] = lambda settings: settings
