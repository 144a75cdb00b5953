"""Loads the landing page's kernels when the server starts, to shorten the first request."""

import gc
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

# Importing and compiling allocate about a million objects, which the collector would scan repeatedly.
_WARM_UP_GC_THRESHOLD = 100_000


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    """Start a background thread that loads the kernels, or compiles them if they are not cached."""
    threading.Thread(target=_warm_up_kernels, name="warm-up", daemon=True).start()
    yield


def _warm_up_kernels() -> None:
    original_thresholds = gc.get_threshold()
    gc.set_threshold(_WARM_UP_GC_THRESHOLD)
    try:
        _compute_landing_page()
    finally:
        gc.set_threshold(*original_thresholds)


def _compute_landing_page() -> None:
    # Imported here, so that the server starts listening meanwhile. The sidebar imports `jobs`, whose
    # compilation listener must be registered before Numba starts compiling.
    import explorer.ui.problem.sidebar  # noqa: F401
    from explorer.densities.families import SConcave
    from explorer.densities.target import Target
    from explorer.geometry.bodies import Box
    from explorer.plotting.scene import build_scene
    from explorer.walks.tuning.step_size import choose_default_radius
    from explorer.walks.watching.long_run import long_run
    from explorer.walks.watching.recording import record

    target = Target(SConcave(0), Box([-1, -1], [1, 1]))
    radius = choose_default_radius(target)
    reference = long_run(target)
    record(target, reference, ["ball"], radius=radius)
    build_scene(target, reference, (0, 1))
