"""The kernels' random numbers: known answers for the generator, and the distribution of each variate."""

import math
from itertools import islice
from typing import NamedTuple

import numba
import numpy as np
import pytest
from scipy import stats

from explorer.walks.steps import rng

# The first outputs of xoshiro256++ from the state (1, 2, 3, 4), as published in the tests of Rust's
# rand_xoshiro crate, which took them from the authors' reference implementation.
PUBLISHED_OUTPUTS = [
    41943041,
    58720359,
    3588806011781223,
    3591011842654386,
    9228616714210784205,
    9973669472204895162,
    14011001112246962877,
    12406186145184390807,
    15849039046786891736,
    10450023813501588000,
]
WORD_MASK = 2**64 - 1
MIN_P_VALUE = 1e-3
NORMAL_COUNT, BLOCK_SIZE = 100_000_000, 1_000_000
BINS_PER_UNIT, MAX_BINNED_VALUE = 32, 8


def generate_reference_words(state):
    """Yield the outputs of xoshiro256++, following its specification with Python integers."""

    def rotate_left(word, bit_count):
        return (word << bit_count | word >> (64 - bit_count)) & WORD_MASK

    s = [int(word) for word in state]
    while True:
        yield (rotate_left((s[0] + s[3]) & WORD_MASK, 23) + s[0]) & WORD_MASK
        shifted = s[1] << 17 & WORD_MASK
        s[2] ^= s[0]
        s[3] ^= s[1]
        s[1] ^= s[2]
        s[0] ^= s[3]
        s[2] ^= shifted
        s[3] = rotate_left(s[3], 45)


# Python cannot call the inlined functions, so these wrap them.
@numba.njit
def draw_words(stream, count):
    return np.array([rng.draw_word(stream) for _ in range(count)])


@numba.njit
def draw_uniforms(stream, count):
    return np.array([rng.draw_uniform(stream) for _ in range(count)])


@numba.njit
def draw_single_normals(stream, count):
    return np.array([rng.draw_normal(stream) for _ in range(count)])


@numba.njit
def fill_normals(stream, vector):
    return rng.fill_normal(stream, vector)


@numba.njit
def fill_ball_points(stream, points, radius):
    for i in range(len(points)):
        rng.fill_ball(stream, points[i], radius)


def create_stream(seed):
    return rng.create_streams(seed, 1)[0]


def assert_count_matches(count, trial_count, probability):
    assert stats.binomtest(int(count), trial_count, probability).pvalue > MIN_P_VALUE


class NormalSummary(NamedTuple):
    bin_counts: np.ndarray
    tail_values: np.ndarray


@pytest.fixture(scope="module")
def normals():
    """A histogram of 10⁸ normals, and the 5,400 or so that come from the ziggurat's tail sampler."""
    stream, block, tails = create_stream(0), np.empty(BLOCK_SIZE), []
    bin_counts = np.zeros(2 * MAX_BINNED_VALUE * BINS_PER_UNIT, dtype=int)
    for _ in range(NORMAL_COUNT // BLOCK_SIZE):
        fill_normals(stream, block)
        bin_indices = ((block + MAX_BINNED_VALUE) * BINS_PER_UNIT).astype(int)
        bin_counts += np.bincount(bin_indices, minlength=len(bin_counts))
        tails.append(block[np.abs(block) > rng._TAIL_START])
    return NormalSummary(bin_counts, np.concatenate(tails))


def test_draw_word_reference_state_gives_published_outputs():
    assert list(islice(generate_reference_words([1, 2, 3, 4]), 10)) == PUBLISHED_OUTPUTS
    assert draw_words(np.array([1, 2, 3, 4], dtype=np.uint64), 10).tolist() == PUBLISHED_OUTPUTS


@pytest.mark.parametrize("state", [create_stream(0), create_stream((1, 2)), np.full(4, WORD_MASK, np.uint64)])
def test_draw_word_across_calls_matches_reference_implementation(state):
    expected, stream = list(islice(generate_reference_words(state), 10_000)), state.copy()
    assert [*draw_words(stream, 3000).tolist(), *draw_words(stream, 7000).tolist()] == expected


def test_create_streams_larger_count_keeps_leading_streams():
    streams = rng.create_streams(5, 100)
    np.testing.assert_array_equal(streams[:3], rng.create_streams(5, 3))
    assert len(np.unique([streams, rng.create_streams(6, 100)])) == 800


def test_draw_uniform_any_word_gives_midpoint_of_its_interval():
    words = islice(generate_reference_words(create_stream(1)), 1000)
    assert draw_uniforms(create_stream(1), 1000).tolist() == [((word >> 12) + 0.5) / 2**52 for word in words]


@pytest.mark.parametrize(("last_word", "expected"), [(0, 2.0**-53), (WORD_MASK, 1 - 2.0**-53)])
def test_draw_uniform_extreme_word_stays_in_open_interval(last_word, expected):
    # With a first word of 0, the output is the last word, rotated.
    assert draw_uniforms(np.array([0, 1, 1, last_word], dtype=np.uint64), 1)[0] == expected


def test_draw_uniform_long_sequence_is_uniform_in_pairs_and_tails():
    values = draw_uniforms(create_stream(2), 2_000_000)
    assert stats.kstest(values, "uniform").pvalue > MIN_P_VALUE
    pair_counts = np.histogram2d(values[::2], values[1::2], bins=32, range=[[0, 1], [0, 1]])[0]
    assert stats.chisquare(pair_counts.ravel()).pvalue > MIN_P_VALUE
    for is_in_tail in (values < 1e-4, values > 1 - 1e-4):
        assert_count_matches(is_in_tail.sum(), len(values), 1e-4)


def test_ziggurat_layers_including_base_and_top_have_equal_area():
    widths, heights = rng._LAYER_WIDTHS, rng._LAYER_HEIGHTS
    base_area = widths[1] * heights[1] + math.sqrt(2 * math.pi) * stats.norm.sf(widths[1])
    assert widths[0] * heights[1] == pytest.approx(base_area, rel=1e-12)
    assert widths[1:-1] * np.diff(heights[1:]) == pytest.approx(base_area, rel=1e-8)


def test_fill_normal_histogram_matches_gaussian(normals):
    edges = np.linspace(-MAX_BINNED_VALUE, MAX_BINNED_VALUE, len(normals.bin_counts) + 1)
    expected = NORMAL_COUNT * np.diff(stats.norm.cdf(edges))
    is_large = expected > 20
    observed, expected = (np.append(x[is_large], x[~is_large].sum()) for x in (normals.bin_counts, expected))
    assert stats.chisquare(observed, expected).pvalue > MIN_P_VALUE


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("threshold", [4.04, 4.5, 5.0])
def test_fill_normal_beyond_base_layer_has_gaussian_tail_probability(normals, threshold, sign):
    count = (sign * normals.tail_values > threshold).sum()
    assert_count_matches(count, NORMAL_COUNT, stats.norm.sf(threshold))


def test_fill_normal_beyond_base_layer_matches_truncated_gaussian(normals):
    magnitudes, expected = np.abs(normals.tail_values), stats.truncnorm(rng._TAIL_START, np.inf)
    assert stats.kstest(magnitudes, expected.cdf).pvalue > MIN_P_VALUE
    # The mean distinguishes the tail from the exponential proposals that it is sampled from.
    assert magnitudes.mean() == pytest.approx(
        expected.mean(), abs=3.3 * expected.std() / len(magnitudes) ** 0.5
    )


def test_fill_normal_same_stream_matches_single_draws():
    vector_stream, scalar_stream, vector = create_stream(3), create_stream(3), np.empty(200_000)
    squared_norm = fill_normals(vector_stream, vector)
    assert vector == pytest.approx(draw_single_normals(scalar_stream, len(vector)), rel=1e-14)
    np.testing.assert_array_equal(vector_stream, scalar_stream)
    assert squared_norm == pytest.approx(vector @ vector, rel=1e-12)
    assert abs(np.corrcoef(vector[:-1], vector[1:])[0, 1]) < 3.3 / math.sqrt(len(vector))


@pytest.mark.parametrize("dimension", [1, 2, 3, 10, 50])
def test_fill_ball_any_dimension_is_uniform_up_to_boundary(dimension):
    points, radius = np.empty((200_000, dimension)), 2.5
    fill_ball_points(create_stream(4), points, radius)
    volume_fractions = (np.linalg.norm(points, axis=1) / radius) ** dimension
    assert volume_fractions.max() < 1
    assert stats.kstest(volume_fractions, "uniform").pvalue > MIN_P_VALUE
    for is_in_tail in (volume_fractions < 1e-3, volume_fractions > 1 - 1e-3):
        assert_count_matches(is_in_tail.sum(), len(points), 1e-3)
    marginal = stats.beta((dimension + 1) / 2, (dimension + 1) / 2, loc=-radius, scale=2 * radius)
    for projection in (points[:, 0], points[:, -1], points.sum(axis=1) / math.sqrt(dimension)):
        assert stats.kstest(projection, marginal.cdf).pvalue > MIN_P_VALUE
