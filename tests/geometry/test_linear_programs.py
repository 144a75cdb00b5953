"""An unbounded linear program is a valid result; a solver failure is retried, and then reported."""

import numpy as np
import pytest
import scipy.optimize

import explorer as ex
from tests.geometry.vertex_sets import make_cube


def make_cross_polytope():
    return ex.Polytope(2 * make_cube(5) - 1, np.ones(32))


def make_quadrant():
    return ex.Polytope(-np.eye(2), [0, 0])


def inject_failure(monkeypatch, status, methods=("highs", "highs-ds", "highs-ipm")):
    linprog = scipy.optimize.linprog

    def solve_or_fail(*arguments, method, **keywords):
        if method in methods:
            return scipy.optimize.OptimizeResult(status=status, success=False, message="Injected failure.")
        return linprog(*arguments, method=method, **keywords)

    monkeypatch.setattr(scipy.optimize, "linprog", solve_or_fail)


@pytest.mark.parametrize("status", [1, 2, 3, 4])
@pytest.mark.parametrize("methods", [["highs"], ["highs", "highs-ds"]])
def test_bounded_polytope_one_method_fails_uses_next(monkeypatch, status, methods):
    inject_failure(monkeypatch, status, methods)
    body = make_cross_polytope()
    assert body.bounds[1] == pytest.approx(1)
    assert body.inner_ball[1] == pytest.approx(5**-0.5)


@pytest.mark.parametrize("attribute", ["bounds", "diameter", "inner_ball"])
@pytest.mark.parametrize("status", [1, 2, 4])
def test_bounded_polytope_all_methods_fail_raises_with_status(monkeypatch, status, attribute):
    body = make_cross_polytope()
    inject_failure(monkeypatch, status)
    with pytest.raises(ex.InputError, match=f"HiGHS.*status {status}: Injected failure"):
        getattr(body, attribute)


def test_unbounded_polytope_all_methods_fail_raises_with_status(monkeypatch):
    body = make_quadrant()
    assert body.rounding_frame.dimension == 2
    inject_failure(monkeypatch, 4)
    with pytest.raises(ex.InputError, match="status 4"):
        body.find_support_points(-np.eye(2))


def test_polytope_interior_search_fails_raises_with_status(monkeypatch):
    inject_failure(monkeypatch, 4)
    with pytest.raises(ex.InputError, match="status 4"):
        ex.Polytope([[1, 0], [-1, 0], [0, 1]], [0, 0, 1])


@pytest.mark.parametrize("distance", [1e3, 1e12, 1e30])
def test_bounds_unbounded_polytope_with_distant_inequality_is_finite_there(distance):
    rows = [[-1, 0, 0], [0, -1, 0], [0, 0, -1], [0, 0, 1], [1, 0, 0]]
    lower, upper = ex.Polytope(rows, [0, 0, 0, 1, distance]).bounds
    assert upper == pytest.approx([distance, np.inf, 1])
    assert lower == pytest.approx(0, abs=1e-15 * distance)
