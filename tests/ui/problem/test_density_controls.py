"""The registry of density families behind the sidebar's Density menu."""

import pytest

import explorer as ex
from explorer.ui.framework import controls
from explorer.ui.problem.density_controls import (
    DENSITY_FAMILIES,
    DENSITY_LABELS,
    DensityFamily,
    render_density_controls,
)


@pytest.fixture
def render_family(monkeypatch):
    """Return a function that builds a family's density, from stub controls that return the given values."""

    def render_with_values(kind, **values):
        def render_stub(label, key, *options, default="", **widget_options):
            return values.get(key, default)

        monkeypatch.setattr(controls, "render_text_input", render_stub)
        monkeypatch.setattr(controls, "render_select_slider", render_stub)
        return render_density_controls(kind, ("x1", "x2"))

    return render_with_values


def test_density_labels_link_values_match_released_ones():
    assert list(DENSITY_LABELS) == ["s", "uniform", "gaussian", "cauchy", "student", "formula", "fitted"]


@pytest.mark.parametrize(
    ("kind", "values", "expected"),
    [
        ("s", {"s": -0.333333333333}, ex.SConcave(-1 / 3)),
        ("uniform", {}, ex.Uniform()),
        ("gaussian", {"density_m": "1, 2", "density_covariance": "3, 4"}, ex.Gaussian([1, 2], [3, 4])),
        ("cauchy", {"density_m": "1, 2", "density_A": "3, 4"}, ex.Cauchy([3, 4], [1, 2])),
        ("student", {"density_df": 5.0, "density_m": "1, 2"}, ex.StudentT(5, m=[1, 2])),
        ("formula", {"density_formula": "exp(-r)"}, ex.Formula("exp(-r)")),
    ],
)
def test_render_density_controls_control_values_reach_constructor(render_family, kind, values, expected):
    assert render_family(kind, **values) == expected


def test_render_density_controls_one_new_entry_adds_family(render_family, monkeypatch):
    def render_variance_controls(names):
        return {"covariance": controls.render_select_slider("Variance", "variance", (1.0, 4.0), default=1.0)}

    family = DensityFamily("Isotropic Gaussian", ex.Gaussian, render_variance_controls)
    monkeypatch.setitem(DENSITY_FAMILIES, "isotropic", family)
    assert render_family("isotropic", variance=4.0) == ex.Gaussian(covariance=4.0)


@pytest.mark.parametrize("kind", ["laplace", "fitted"])
def test_render_density_controls_unknown_family_raises(kind):
    with pytest.raises(ex.InputError, match=f"density must be one of 's', .*; got '{kind}'"):
        render_density_controls(kind, ("x1", "x2"))
