"""Bodies at the limits of the floating-point range give correct draws, or an error that names the cause."""

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.geometry.builders import from_inequalities


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y >= 1e200; -.5x + y <= 3; -7 <= x <= 1e200; -1e30 <= y <= 2", "empty|badly scaled"),
        ("1e-200x <= -1e200", "too far"),
        ("1e200x >= 1", "too near"),
        ("x + 3y >= -1e200", "too far"),
        ("-7x - 2y <= 2; x - .5y <= -1e30", "tail"),
    ],
)
def test_target_constraints_beyond_float_range_raises(text, message):
    with pytest.raises(ex.InputError, match=message):
        Target(ex.Gaussian(), from_inequalities(text)[0])


def test_target_density_narrower_than_float_spacing_raises():
    with pytest.raises(ex.InputError, match="too narrow"):
        Target(ex.Cauchy(m=1e150), ex.Box([0], [np.inf]))


def test_target_formula_on_huge_body_raises():
    with pytest.raises(ex.InputError, match="too large"):
        Target(ex.Formula("exp(-x^2)"), ex.Box([0], [1e300]))


def test_target_mode_at_vertex_of_huge_box_has_center_near_mode():
    assert np.abs(Target(ex.Gaussian(), ex.Box([0, 1], [1e40, 1e40])).center).max() < 5


@pytest.mark.parametrize("lower", [-1e300, 0])
def test_sample_fitted_target_with_huge_bounds_matches_data_mean(lower):
    data = np.random.default_rng(0).gamma(3, size=(200, 2))
    model = ex.fit(data, 4, support=ex.Box([lower, lower], [1e300, 1e300]))
    draws = ex.sample(model.target.density, model.target.body, draws=300, seed=0).draws.reshape(-1, 2)
    np.testing.assert_allclose(model.coordinates.to_data(draws).mean(axis=0), data.mean(axis=0), atol=0.25)
    assert Target(model.target.density, ex.Box([-1e300] * 2, [1e300] * 2)).center.tolist() == [0, 0]
