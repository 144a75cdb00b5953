"""A body's constraints as data, and the kernels for membership, chords and normals.

All of them read the `image` z = offset + matrix · x of a point, and the `change` of z along a direction.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explorer._util.arrays import Array, Mask
from explorer._util.compilation import jit_inline, jit_inline_ir, jit_nonallocating_kernel, jit_subroutine
from explorer._util.values import Immutable
from explorer.geometry.affine import (
    AffineMap,
    add_scaled_row,
    build_affine_map,
    get_column_runs,
    map_direction,
    map_point,
)
from explorer.geometry.frames import AffineFrame

NO_NORM, L1_NORM, L2_NORM = 0, 1, 2

_INDEX_MASK = 2**13 - 1
"""The low bits of an exit rate that hold a slab's index. It must exceed `limits.CONSTRAINTS`."""
_MIN_DENOMINATOR = 1e-290
"""Replaces a slack or norm of zero, and keeps the quotient finite for numerators up to 1e18."""
_L1_EXIT_TOLERANCE = 1e-15
"""The relative violation of a 1-norm constraint, a few ulps, at which Newton's method stops."""


@dataclass(frozen=True, eq=False)
class Constraints(Immutable):
    """The inequalities of a body, in terms of z = offset + matrix · x.

    The first s entries of z are slabs, lower ≤ z ≤ upper. If there is a norm, the remaining entries (h, w)
    satisfy ‖w‖ ≤ h, which describes balls, ellipsoids, cones and cross-polytopes.

    Attributes
    ----------
    matrix : ndarray of shape (m, n)
        The linear part of z.
    offset : ndarray of shape (m,)
        The constant part of z.
    lower, upper : ndarray of shape (s,)
        The bounds of the slabs. One of a slab's two bounds may be infinite.
    norm_type : int
        NO_NORM, L1_NORM or L2_NORM.
    """

    matrix: Array
    offset: Array
    lower: Array
    upper: Array
    norm_type: int = NO_NORM

    def pull_back(self, matrix: Array, shift: Array) -> Constraints:
        """Return the constraints on u, where x = shift + matrix · u."""
        return replace(self, matrix=self.matrix @ matrix, offset=self.offset + self.matrix @ shift)

    def build_region(self, frame: AffineFrame) -> FeasibleRegion:
        """Return the constraints as kernels take them, in the working coordinates of `frame`."""
        affine_map = build_affine_map(self.matrix, self.offset, frame)
        lower, upper = np.array(self.lower, dtype=float), np.array(self.upper, dtype=float)
        return FeasibleRegion(affine_map, lower, upper, self.norm_type)


class FeasibleRegion(NamedTuple):
    """`Constraints` in working coordinates, as a kernel argument. `affine_map` computes z."""

    affine_map: AffineMap
    lower: Array
    upper: Array
    norm_type: int


@jit_inline_ir
def is_inside(region: FeasibleRegion, point: Array, image: Array) -> bool:
    """Return whether `point` satisfies the constraints, and write its image to `image`."""
    map_point(region.affine_map, point, image)
    slab_count, satisfied_count = len(region.lower), 0
    for i in range(slab_count):
        satisfied_count += (region.lower[i] <= image[i]) & (image[i] <= region.upper[i])
    if satisfied_count < slab_count:
        return False
    return region.norm_type == NO_NORM or compute_norm_slack(region.norm_type, image[slab_count:]) >= 0


@jit_subroutine
def compute_norm_slack(norm_type: int, block: Array) -> float:
    """Return h − ‖w‖ for block = (h, w)."""
    total = 0.0
    for i in range(1, len(block)):
        total += abs(block[i]) if norm_type == L1_NORM else block[i] * block[i]
    return block[0] - (total if norm_type == L1_NORM else math.sqrt(total))


@jit_inline
def _compute_exit_rate_bits(lower: float, upper: float, value: float, change: float) -> int:
    """Return the bits of 1/(exit time from a slab). They preserve its order, and integer maxima vectorise."""
    slack = upper - value if change > 0 else value - lower
    return int(np.float64(abs(change) / max(slack, _MIN_DENOMINATOR)).view(np.int64))


@jit_inline
def _decode_exit_time(rate_bits: int) -> float:
    return float(1.0 / np.int64(rate_bits).view(np.float64))


@jit_inline
def compute_chord(region: FeasibleRegion, image: Array, change: Array, column: int) -> tuple[float, float]:
    """Return the minimum and maximum t for which image + t · change is feasible.

    `change` must be zero outside the runs of `column`. For a dense direction, pass the number of columns.
    """
    slab_count, runs = len(region.lower), region.affine_map.column_runs
    forward_rate = backward_rate = 0
    for run in get_column_runs(region.affine_map, column):
        for i in range(runs[run, 0], min(runs[run, 1], np.uint64(slab_count))):
            forward_rate = max(
                forward_rate, _compute_exit_rate_bits(region.lower[i], region.upper[i], image[i], change[i])
            )
            backward_rate = max(
                backward_rate, _compute_exit_rate_bits(region.lower[i], region.upper[i], image[i], -change[i])
            )
    min_time, max_time = -_decode_exit_time(backward_rate), _decode_exit_time(forward_rate)
    if region.norm_type != NO_NORM:
        min_time = max(
            min_time,
            -_compute_norm_exit_time(region.norm_type, image[slab_count:], change[slab_count:], -1.0),
        )
        max_time = min(
            max_time, _compute_norm_exit_time(region.norm_type, image[slab_count:], change[slab_count:], 1.0)
        )
    return min_time, max_time


@jit_inline
def find_first_exit(region: FeasibleRegion, image: Array, change: Array) -> tuple[float, int]:
    """Return the t ≥ 0 at which image + t · change exits, and the index of the active constraint.

    The index of the norm constraint is the number of slabs.
    """
    slab_count = len(region.lower)
    max_rate = 0
    for i in range(slab_count):
        rate = _compute_exit_rate_bits(region.lower[i], region.upper[i], image[i], change[i])
        # Packing the index into the low bits turns an argmax into a maximum, which vectorises.
        max_rate = max(max_rate, (rate & ~_INDEX_MASK) | i)
    time, index = math.inf, max_rate & _INDEX_MASK
    if slab_count:
        time = _decode_exit_time(
            _compute_exit_rate_bits(region.lower[index], region.upper[index], image[index], change[index])
        )
    if region.norm_type != NO_NORM:
        norm_time = _compute_norm_exit_time(region.norm_type, image[slab_count:], change[slab_count:], 1.0)
        if norm_time < time:
            return norm_time, slab_count
    return time, index


@jit_inline
def compute_norm_normal(region: FeasibleRegion, image: Array, normal: Array) -> None:
    """Write the gradient of ‖w‖ − h, in working coordinates, to `normal`."""
    first_row = len(region.lower)
    length = max(image[first_row] - compute_norm_slack(region.norm_type, image[first_row:]), _MIN_DENOMINATOR)
    normal.fill(0.0)
    add_scaled_row(region.affine_map, first_row, -1.0, normal)
    for row in range(first_row + 1, len(image)):
        slope = math.copysign(1.0, image[row]) if region.norm_type == L1_NORM else image[row] / length
        add_scaled_row(region.affine_map, row, slope, normal)


@jit_inline
def compute_quadratic_exit_time(a: float, b: float, c: float) -> float:
    """Return the first t ≥ 0 at which a·t² + 2b·t + c becomes positive, given c ≤ 0."""
    c = min(c, 0.0)
    root = math.sqrt(max(b * b - a * c, 0.0))
    if b > 0:
        return -c / (b + root)
    return (root - b) / a if a > 0 else math.inf


@jit_subroutine
def _compute_norm_exit_time(norm_type: int, block: Array, change: Array, sign: float) -> float:
    """Return the t ≥ 0 at which (h, w) = block + t · sign · change reaches ‖w‖ = h."""
    if norm_type == L2_NORM:
        a, b, c = -change[0] * change[0], -block[0] * change[0], -block[0] * block[0]
        for i in range(1, len(block)):
            a += change[i] * change[i]
            b += block[i] * change[i]
            c += block[i] * block[i]
        return compute_quadratic_exit_time(a, sign * b, c)
    # ‖w‖₁ is convex and piecewise linear in t, so Newton's method from an infeasible t terminates exactly.
    speed = 0.0
    for i in range(1, len(block)):
        speed += abs(change[i])
    time = 2 * block[0] / speed
    for _ in range(len(block) + 2):
        violation, slope = -block[0], 0.0
        for i in range(1, len(block)):
            value = block[i] + time * sign * change[i]
            violation += abs(value)
            slope += sign * change[i] if value > 0 else -sign * change[i]
        if not (violation > _L1_EXIT_TOLERANCE * block[0] and slope > 0):
            break
        time -= violation / slope
    return max(time, 0.0)


def compute_membership(region: FeasibleRegion, points: Array) -> Mask:
    """Return whether each row of `points` satisfies the constraints."""
    is_member = np.empty(len(points), dtype=np.bool_)
    _fill_membership(region, points, np.empty(len(region.affine_map.offset)), is_member)
    return is_member


def compute_chords(region: FeasibleRegion, points: Array, directions: Array) -> Array:
    """Return the minimum and maximum feasible t on each line point + t · direction, with shape (2, m)."""
    endpoints, (image, change) = np.empty((2, len(points))), np.empty((2, len(region.affine_map.offset)))
    _fill_chords(region, points, directions, image, change, endpoints)
    return endpoints


@jit_nonallocating_kernel
def _fill_membership(region: FeasibleRegion, points: Array, image: Array, is_member: Mask) -> None:
    for i in range(len(points)):
        is_member[i] = is_inside(region, points[i], image)


@jit_nonallocating_kernel
def _fill_chords(
    region: FeasibleRegion, points: Array, directions: Array, image: Array, change: Array, endpoints: Array
) -> None:
    for i in range(len(points)):
        map_point(region.affine_map, points[i], image)
        map_direction(region.affine_map, directions[i], change)
        endpoints[0, i], endpoints[1, i] = compute_chord(region, image, change, points.shape[1])
