"""Borell's inequality and the boundary measure of half-spaces, for the Cauchy density."""

import math

import pytest

import explorer as ex
from explorer.densities.spectrum import borell_kappa
from explorer.densities.target import Target
from explorer.mixing.isoperimetry.half_spaces import half_spaces


def test_half_spaces_cauchy_satisfies_borell_at_own_kappa_only():
    estimates = half_spaces(Target(ex.Cauchy(), ex.Box([-math.inf] * 3, math.inf)))
    mass, error = estimates.combination_mass
    assert (mass + 3 * error >= estimates.compute_borell_bound(borell_kappa(-1 / 4, 3))).all()
    assert (mass + 3 * error < estimates.compute_borell_bound(1)).any()
    assert estimates.boundary_measure[0][9] == pytest.approx(
        1 / math.pi, abs=4 * estimates.boundary_measure[1][9]
    )
