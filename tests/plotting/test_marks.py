import numpy as np
import pytest

from explorer.plotting.marks import build_grid_mesh


def compute_area(trace):
    x, y = (trace[axis][np.array([trace[corner] for corner in "ijk"])] for axis in "xy")
    return abs(((x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])).sum()) / 2


def test_build_grid_mesh_min_height_covers_cells_above_it_once():
    x, y = np.meshgrid(np.arange(5.0), np.arange(4.0))
    grid = np.dstack([x, y, x])
    assert compute_area(build_grid_mesh(grid)) == pytest.approx(12)
    assert compute_area(build_grid_mesh(grid, min_height=1.5)) == pytest.approx(6)
