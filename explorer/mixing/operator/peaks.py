"""The points that a grid must cover: a target's local maxima and poles."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.densities.target import Target
from explorer.errors import InputError
from explorer.walks.formula_analysis.peaks import find_peaks
from explorer.walks.formula_analysis.poles import check_bounded


@dataclass(frozen=True)
class PeakLocations:
    """A target's local maxima, one per row."""

    points: Array
    reference: Array
    """A point whose density is typical of the bulk of the mass."""


def locate_peaks(target: Target) -> PeakLocations:
    """Return the peaks of `target`. That of a named density is omitted if it is outside the body."""
    form = target.form
    points = [form.center] if form.is_elliptical else [peak.point for peak in find_peaks(target)]
    points = [point for point in points if np.isfinite(target.log_density(point))]
    reference = points[0] if points and not has_pole(target) else target.center
    return PeakLocations(np.reshape(points, (-1, target.dimension)), reference)


def has_pole(target: Target) -> bool:
    """Return whether the density is unbounded on the body."""
    try:
        check_bounded(target)
    except InputError:
        return True
    return False
