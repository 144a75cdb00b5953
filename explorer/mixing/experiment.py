"""The validated inputs of a total-variation computation."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.validation import validate_positive
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.geometry.body import Body
from explorer.limits import MIXING_STEPS

# Relative to the body's coordinates. A smaller step changes a double by under three digits; the maximum
# keeps powers of the radius finite.
_MIN_RELATIVE_RADIUS, _MAX_RELATIVE_RADIUS = 1e-13, 1e30
# An open-ended run stops at this fraction of `until`, so that its error band is below `until` too. Empirical.
_STOPPING_FRACTION = 0.7


@dataclass(frozen=True)
class DecayExperiment:
    """A ball walk from `start`, run for `steps` steps or, if that is None, to a distance of about `until`."""

    target: Target
    radius: float
    start: Body | Array
    lazy: bool
    steps: int | None
    until: float

    @property
    def last_step(self) -> int:
        """The largest step index that may be computed."""
        return MIXING_STEPS.max_value if self.steps is None else self.steps

    @property
    def stopping_distance(self) -> float:
        """The distance at which a run with `steps=None` stops."""
        return _STOPPING_FRACTION * self.until


def validate_radius(target: Target, radius: float) -> float:
    """Return `radius`, or raise `InputError` if floating point cannot add it to the body's coordinates."""
    radius, frame = validate_positive("radius", radius), target.body.rounding_frame
    magnitude = np.abs(frame.origin).max() + np.abs(frame.basis).max()
    if not _MIN_RELATIVE_RADIUS * magnitude <= radius <= _MAX_RELATIVE_RADIUS * magnitude:
        raise InputError(
            f"With radius {radius:g} and coordinates of about {magnitude:.2g}, one of the two is lost in "
            "rounding. Choose a radius nearer the body's size."
        )
    return radius
