import pytest

import explorer as ex
from explorer.ui.problem.body_controls import build_named_body


@pytest.mark.parametrize(
    ("kind", "expected_lower"),
    [("box", -2), ("ball", -2), ("ellipsoid", -2), ("cross-polytope", -2), ("simplex", -1), ("cone", -1)],
)
def test_build_named_body_size_two_has_width_four_around_centroid(kind, expected_lower):
    lower, upper = build_named_body(kind, 3, 2.0).bounds
    assert (lower[0], upper[0]) == pytest.approx((expected_lower, expected_lower + 4))


@pytest.mark.parametrize("kind", ["torus", "random", ""])
def test_build_named_body_unknown_kind_raises(kind):
    with pytest.raises(ex.InputError, match=f"not {kind!r}"):
        build_named_body(kind, 3, 2.0)
