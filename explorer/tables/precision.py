"""Infer from a number's digits how coarsely it was rounded."""

import numpy as np

from explorer._util.arrays import Array

_MAX_SIGNIFICANT_DIGITS = 13
_REPRESENTATION_ERROR = 1e-14  # Relative; covers the scaling of a float64 by a power of ten.


def compute_rounding_units(values: Array) -> Array:
    """Return the place value of each number's last nonzero digit: 0.01 for 3.25, 100 for 1200, 0 for 0."""
    magnitudes = np.abs(values)[..., None]
    units = 10.0 ** (np.floor(np.log10(magnitudes)) - np.arange(_MAX_SIGNIFICANT_DIGITS))
    is_multiple = (
        np.abs(np.rint(magnitudes / units) * units - magnitudes) <= _REPRESENTATION_ERROR * magnitudes
    )
    is_multiple[..., -1] = True
    return np.nan_to_num(np.where(is_multiple, units, 0.0).max(axis=-1), posinf=0.0)


def compute_grid_step(values: Array) -> float:
    """Return the greatest common divisor of nonzero decimal `values`, such as 0.5 for 1, 2.5 and 4."""
    unit = float(compute_rounding_units(values).min())
    if not np.abs(values).max() < unit * 2**53:
        return unit
    return unit * int(np.gcd.reduce(np.rint(values / unit).astype(np.int64)))
