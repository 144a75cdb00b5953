"""Every documented `seed` takes an integer, a NumPy generator or None."""

import numpy as np
import pytest

import explorer as ex
from explorer.densities.chord_search import search_chords
from explorer.geometry.builders import random_polytope, random_rotation
from explorer.mixing.isoperimetry.cone import counterexample
from explorer.mixing.isoperimetry.crossing import crossing
from explorer.mixing.isoperimetry.slabs import Slicer

PROBLEM = ex.Cauchy(), ex.Box([-2] * 3, [2] * 3)
CALLS = {
    "random_polytope": lambda seed: random_polytope(3, 8, seed).A,
    "random_rotation": lambda seed: random_rotation(3, seed),
    "integrate": lambda seed: ex.integrate(*PROBLEM, error=0.1, seed=seed).log_value,
    "maximize": lambda seed: ex.maximize(*PROBLEM, seed=seed).path,
    "search_chords": lambda seed: search_chords(*PROBLEM, seed=seed).largest_s,
    "Slicer": lambda seed: Slicer(*PROBLEM, seed=seed).slab([1, 1, 1], 0, 0.5).mass,
    "crossing": lambda seed: crossing(counterexample(6).beyond, steps=5, walkers=10, seed=seed).across,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_seed_generator_is_advanced_and_repeats(call):
    rng = np.random.default_rng(3)
    np.testing.assert_array_equal(call(rng), call(np.random.default_rng(3)))
    assert rng.random() != np.random.default_rng(3).random()


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_seed_negative_is_refused(call):
    with pytest.raises(ex.InputError, match="seed"):
        call(-1)
