"""Random numbers for kernels. Each walker owns a four-word stream, so its path is independent of threading.

The generator is xoshiro256++ (Blackman and Vigna, 2021), and normals come from Marsaglia and Tsang's
ziggurat (2000). NumPy's generators cannot be inlined into a kernel, and the ball walk is mostly normals.
"""

import math

import numpy as np
from numpy.typing import NDArray

from explorer._util.arrays import Array
from explorer._util.compilation import jit_inline, jit_subroutine
from explorer.geometry.affine import dot

RandomStream = NDArray[np.uint64]
StreamSeed = int | tuple[int, ...]
_GeneratorState = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

_LAYER_COUNT = 1024
_TAIL_START = 4.038849846109505
"""The abscissa for which `_LAYER_COUNT` layers of equal area end exactly at the peak of exp(−x²/2)."""
_TAIL_AREA = math.sqrt(math.pi / 2) * math.erfc(_TAIL_START / math.sqrt(2))
_LAYER_AREA = _TAIL_START * math.exp(-(_TAIL_START**2) / 2) + _TAIL_AREA


def create_streams(seed: StreamSeed, count: int) -> RandomStream:
    """Return `count` independent streams, as rows. The leading rows do not depend on `count`."""
    return np.random.default_rng(seed).integers(1, 2**64, (count, 4), dtype=np.uint64)


def _compute_layer_widths() -> Array:
    """Return the half-widths of the layers of equal area under exp(−x²/2), from the base up."""
    widths = [_LAYER_AREA / math.exp(-(_TAIL_START**2) / 2), _TAIL_START]
    while len(widths) < _LAYER_COUNT:
        widths.append(math.sqrt(-2 * math.log(_LAYER_AREA / widths[-1] + math.exp(-(widths[-1] ** 2) / 2))))
    return np.array([*widths, 0.0])


_LAYER_WIDTHS = _compute_layer_widths()
_LAYER_HEIGHTS = np.exp(-(_LAYER_WIDTHS**2) / 2)


@jit_inline
def _rotate_left(word: np.uint64, bit_count: int) -> np.uint64:
    return (word << np.uint64(bit_count)) | (word >> np.uint64(64 - bit_count))


@jit_inline
def _advance_state(state: _GeneratorState) -> tuple[np.uint64, _GeneratorState]:
    """Return the output word of xoshiro256++ and its next state."""
    a, b, c, d = state[0], state[1], state[2] ^ state[0], state[3] ^ state[1]
    return _rotate_left(a + state[3], 23) + a, (a ^ d, b ^ c, c ^ (b << np.uint64(17)), _rotate_left(d, 45))


@jit_inline
def _load_state(stream: RandomStream) -> _GeneratorState:
    return stream[0], stream[1], stream[2], stream[3]


@jit_inline
def _store_state(stream: RandomStream, state: _GeneratorState) -> None:
    stream[0], stream[1], stream[2], stream[3] = state


@jit_inline
def draw_word(stream: RandomStream) -> np.uint64:
    """Return 64 random bits."""
    word, state = _advance_state(_load_state(stream))
    _store_state(stream, state)
    return word


@jit_inline
def draw_uniform(stream: RandomStream) -> float:
    """Return a uniform variate in the open interval (0, 1)."""
    return float((np.int64(draw_word(stream) >> np.uint64(12)) + 0.5) * 2.0**-52)


@jit_inline
def _decode_layer_point(word: np.uint64) -> tuple[np.uint64, float]:
    """Return a layer from the low 10 bits of `word`, and a signed abscissa in it from the high 53."""
    layer = word & np.uint64(_LAYER_COUNT - 1)
    return layer, (np.int64(word) >> 11) * 2.0**-52 * _LAYER_WIDTHS[layer]


@jit_inline
def _draw_normal_from_state(stream: RandomStream, state: _GeneratorState) -> tuple[float, _GeneratorState]:
    """Return a normal and the next state, which stays in registers except on the slow path."""
    word, state = _advance_state(state)
    layer, x = _decode_layer_point(word)
    if abs(x) < _LAYER_WIDTHS[layer + np.uint64(1)]:
        return x, state
    _store_state(stream, state)
    return _draw_normal_slow_path(stream, layer, x), _load_state(stream)


@jit_inline
def draw_normal(stream: RandomStream) -> float:
    """Return a standard normal variate."""
    value, state = _draw_normal_from_state(stream, _load_state(stream))
    _store_state(stream, state)
    return value


@jit_subroutine
def _draw_normal_slow_path(stream: RandomStream, layer: np.uint64, x: float) -> float:
    """Apply the rejection test to an `x` in the wedge of `layer`; in the base layer, sample the tail."""
    while layer > 0:
        bottom = _LAYER_HEIGHTS[layer]
        height = bottom + draw_uniform(stream) * (_LAYER_HEIGHTS[layer + np.uint64(1)] - bottom)
        if height < math.exp(-x * x / 2):
            return x
        layer, x = _decode_layer_point(draw_word(stream))
        if abs(x) < _LAYER_WIDTHS[layer + np.uint64(1)]:
            return x
    while True:
        excess = -math.log(draw_uniform(stream)) / _TAIL_START
        if -2 * math.log(draw_uniform(stream)) > excess * excess:
            return math.copysign(_TAIL_START + excess, x)


@jit_inline
def fill_normal(stream: RandomStream, vector: Array) -> float:
    """Fill `vector` with standard normals, and return its squared norm."""
    state = _load_state(stream)
    for i in range(len(vector)):
        value, state = _draw_normal_from_state(stream, state)
        vector[i] = value
    _store_state(stream, state)
    return dot(vector, vector)


@jit_inline
def draw_ball_direction(stream: RandomStream, vector: Array) -> float:
    """Fill `vector` with normals, and return the factor that makes it a uniform point of the unit ball."""
    # The first n coordinates of a uniform point on the sphere in n + 2 dimensions are uniform in the ball.
    extra_squares = draw_normal(stream) ** 2 + draw_normal(stream) ** 2
    return 1 / math.sqrt(fill_normal(stream, vector) + extra_squares)


@jit_inline
def fill_ball(stream: RandomStream, vector: Array, radius: float) -> None:
    """Fill `vector` with a uniform point of the ball of `radius` around the origin."""
    scale = radius * draw_ball_direction(stream, vector)
    for i in range(len(vector)):
        vector[i] *= scale
