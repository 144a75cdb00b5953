"""Needles against closed forms, and Proposition 1 and Lemma 4 on random instances."""

import numpy as np
import pytest

import explorer as ex
from explorer.densities.spectrum import compute_concavity_threshold
from explorer.mixing.isoperimetry.needles import needle


@pytest.mark.parametrize("n", [2, 3, 10, 100])
def test_needle_s_family_is_unimodal_exactly_down_to_threshold(n):
    ends = np.zeros(n), np.full(n, 3.0)
    above, at, below = (
        needle(ex.SConcave(factor * compute_concavity_threshold(n)), *ends) for factor in (0.99, 1, 1.01)
    )
    assert [above.unimodal, at.unimodal, below.unimodal] == [True, True, False]
    assert np.ptp(at.log_weight) < 1e-10


def test_needle_random_instances_satisfy_proposition_1_and_lemma_4():
    rng = np.random.default_rng(0)
    for n in rng.integers(2, 30, 60):
        density = ex.SConcave(compute_concavity_threshold(n)) if n % 2 else ex.Cauchy()
        result = needle(density, *rng.normal(0, 5, (2, n)), taper=rng.choice([None, -1, rng.uniform(-1, 1)]))
        partitions = result.lemma_4(*np.sort(rng.random((2, 20)), axis=0))
        assert result.unimodal and (partitions.mass[0] + partitions.mass[1] >= partitions.theorem_3[0]).all()


def test_needle_known_weights_match_closed_form_antimode_and_masses():
    # h = (1 + 8t)/√(1 + 80t) has its minimum at t = 1/10, where it is 3/5.
    assert needle(ex.SConcave(-2), [0, 0], [40, 0]).valley == pytest.approx((0.1, 0.4))
    partition = needle(ex.Uniform(), [0, 0, 0], [1, 0, 0], taper=1).lemma_4(0.5, 0.8)
    assert partition.masses == pytest.approx(np.diff([0, 0.5**3, 0.8**3, 1]), abs=1e-6)


@pytest.mark.parametrize(
    "call",
    [
        lambda: needle(ex.SConcave(1), [0, 0], [2, 0]),
        lambda: needle(ex.Uniform(), [0, 0], [2, 0], taper=1.5),
    ],
)
def test_needle_invalid_input_raises(call):
    with pytest.raises(ex.InputError):
        call()
