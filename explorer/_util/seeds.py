"""The `seed` argument of the public functions."""

import numpy as np

from explorer._util.validation import validate_integer
from explorer.errors import InputError

type SeedLike = int | np.random.Generator | None


def resolve_seed(seed: SeedLike) -> int:
    """Return `seed` as an integer: unchanged, drawn from a `Generator`, or from fresh entropy if None."""
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(2**63))
    try:
        return validate_integer("seed", seed)
    except InputError:
        raise InputError(
            f"seed must be an integer, 0 or more, a NumPy Generator or None; got {seed!r}."
        ) from None
