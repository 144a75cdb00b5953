"""The data of the Mixing page's local conductance map."""

import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.ui.mixing.figures.local_conductance import compute_local_conductance_map


def test_local_conductance_map_square_is_half_at_edge_and_quarter_at_vertex():
    target = Target(ex.Uniform(), ex.Box([-1, -1], [1, 1]))
    values = compute_local_conductance_map(target, 0.9).local_conductance.values
    assert values[[26, 0, 0], [26, 26, 0]] == pytest.approx([1, 0.5, 0.25], abs=0.05)
