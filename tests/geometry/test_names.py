"""Variable names on bodies, and pandas arguments matched by label."""

import numpy as np
import pandas as pd
import pytest

import explorer as ex
from explorer.geometry.body import Transformed

NAMES = ("flour", "sugar")
NAMESPACE = {name: getattr(ex, name) for name in ("Ball", "Box", "Cone", "Ellipsoid", "Polytope", "Simplex")}
BODIES = [
    ex.Box([0, 0], [1, 2]),
    ex.Ball([0, 0], 1),
    ex.Ellipsoid([0, 0], [1, 2]),
    ex.Simplex(2),
    ex.Cone(2),
    ex.Polytope([[-1, 0], [0, -1], [3, 4]], [0, 0, 12]),
    ex.Simplex(2).scaled(2),
]
A = pd.DataFrame([[-1, 0], [0, -1], [3, 4]], columns=NAMES, index=["low", "left", "budget"])


@pytest.mark.parametrize("body", BODIES, ids=repr)
def test_with_names_any_body_changes_equality_and_repr(body):
    hash(body)
    named = body.with_names(NAMES)
    assert (body.names, named.names) == (("x1", "x2"), NAMES)
    assert named != body and type(named) is type(body)
    assert named.with_names(["x1", "x2"]) == body
    rebuilt = eval(repr(named), NAMESPACE | {"Transformed": Transformed})
    assert rebuilt == named and hash(rebuilt) == hash(named)
    assert named.scaled(0.5) == body.scaled(0.5).with_names(NAMES)
    assert named.transformed([[1, 1], [0, 1]]).names == NAMES


@pytest.mark.parametrize("names", ["ab", ["a"], ["a", "a"], ["a", 1], ["a", " "], {"a", "b"}, 2, None])
def test_with_names_invalid_names_raises_input_error(names):
    with pytest.raises(ex.InputError, match="names"):
        ex.Simplex(2).with_names(names)


def test_polytope_permuted_labels_matches_by_label():
    b = pd.Series({"budget": 12, "low": 0, "left": 0})
    expected = ex.Polytope(A.to_numpy(), [0, 0, 12], [[1, -2]], [0], names=NAMES)
    assert ex.Polytope(A, b, pd.DataFrame({"sugar": [-2], "flour": [1]}), [0]) == expected
    assert ex.Polytope(A, b, pd.Series({"sugar": -2, "flour": 1}), [0]) == expected
    assert ex.Polytope(A, pd.Series([0, 0, 12]), [[1, -2]], [0]) == expected


def test_polytope_names_with_dataframe_reorders_or_renames():
    assert np.array_equal(ex.Polytope(A, [0, 0, 12], names=NAMES[::-1]).A, A.to_numpy()[:, ::-1])
    assert np.array_equal(ex.Polytope(A, [0, 0, 12], names=["u", "v"]).A, A)
    assert ex.Polytope(pd.DataFrame(A.to_numpy()), [0, 0, 12]).names == ("x1", "x2")


def test_polytope_mismatched_labels_raises_input_error():
    with pytest.raises(ex.InputError, match=r"b cannot be matched.*'budget'"):
        ex.Polytope(A, pd.Series({"cost": 12, "low": 0, "left": 0}))
    with pytest.raises(ex.InputError, match=r"A_eq cannot be matched.*'sugar'"):
        ex.Polytope(A, [0, 0, 12], pd.DataFrame({"salt": [1], "flour": [1]}), [1])


def test_named_bodies_from_series_match_by_label():
    zeros, sizes = pd.Series({"flour": 0, "sugar": 0}), pd.Series({"sugar": 2, "flour": 1})
    assert ex.Box(zeros, sizes) == ex.Box([0, 0], [1, 2]).with_names(NAMES)
    assert ex.Box(0, sizes).names == NAMES[::-1]
    assert ex.Ball(zeros, 1).names == NAMES
    assert ex.Ellipsoid(zeros, sizes) == ex.Ellipsoid([0, 0], [1, 2]).with_names(NAMES)
    with pytest.raises(ex.InputError, match=r"upper cannot be matched.*'sugar'"):
        ex.Box(zeros, sizes.rename({"sugar": "salt"}))


def test_body_methods_with_pandas_points_match_by_label():
    box, point = ex.Box([0, 0], [1, 4]).with_names(NAMES), pd.Series({"sugar": 3, "flour": 0.5})
    assert box.contains(point) and box.contains(point.to_frame().T).all()
    assert box.compute_chords(point, pd.Series({"sugar": 1, "flour": 0})) == pytest.approx((-3, 1))
    assert box.scaled(0.5, about=point) == box.scaled(0.5, about=[0.5, 3])


def test_density_bind_with_pandas_parameters_matches_by_label():
    center = pd.Series({"sugar": 5.0, "flour": 1.0})
    matrix = pd.DataFrame([[2.0, 1.0], [1.0, 3.0]], index=NAMES, columns=NAMES)
    for density, expected in (
        (ex.Gaussian(center, matrix), ex.Gaussian([1, 5], matrix.to_numpy())),
        (ex.StudentT(3, matrix, center), ex.StudentT(3, matrix.to_numpy(), [1, 5])),
        (ex.Cauchy(2, center), ex.Cauchy(2, [1, 5])),
    ):
        assert density.bind_names(NAMES) == expected
        assert density.bind_names(("x1", "x2")) is density
        assert eval(repr(density), {type(density).__name__: type(density)}) == density
        with pytest.raises(ex.InputError, match="'salt'"):
            density.bind_names(("flour", "salt"))
