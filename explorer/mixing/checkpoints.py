"""Geometrically spaced step indices, at which a long run is evaluated."""

import math

import numpy as np

from explorer._util.arrays import Indices


def build_geometric_checkpoints(last_step: int, growth_factor: float) -> Indices:
    """Return 0, the distinct integer parts of the powers of `growth_factor`, and `last_step`."""
    powers = growth_factor ** np.arange(math.log(max(last_step, 1), growth_factor))
    return np.unique([0, *powers.astype(int), last_step])
