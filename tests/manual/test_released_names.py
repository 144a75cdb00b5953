"""The keyword arguments and fields that the released manual shows outside its examples still exist."""

import inspect

import numpy as np
import pytest

import explorer as ex
from explorer.fitting.insight import bands, curves, rows, scores, summary, verdict

KEYWORDS = {
    "Box": "lower upper",
    "Ball": "center radius",
    "Ellipsoid": "center axes",
    "Simplex": "n",
    "CrossPolytope": "n",
    "Cone": "n end",
    "Polytope": "A b A_eq b_eq",
    "SConcave": "s",
    "Gaussian": "mean covariance",
    "StudentT": "df A m",
    "Cauchy": "A m",
    "Formula": "text",
    "sample": "draws chains walk radius thin warmup start seed threads",
    "integrate": "error seed",
    "maximize": "seed",
    "tv_decay": "radius start steps until lazy method walkers seed",
    "conductance": "radius lazy draws",
    "read_table": "sheet separator decimal header totals",
    "fit": "data degree s support weights method seed log_scale progress",
}
DATA = np.random.default_rng(0).gamma(3, size=200)
PROBLEM = ex.Cauchy(), ex.Box([-1], [1])


def find_missing(result, fields):
    return [field for field in fields.split() if not hasattr(result, field)]


@pytest.mark.parametrize(("name", "keywords"), KEYWORDS.items())
def test_public_callable_accepts_released_keywords(name, keywords):
    function = getattr(ex, name)
    parameters = inspect.signature(function.__init__ if inspect.isclass(function) else function).parameters
    assert [keyword for keyword in keywords.split() if keyword not in parameters] == []


def test_sampling_results_have_released_fields():
    run, integral = ex.sample(*PROBLEM, seed=0), ex.integrate(*PROBLEM)
    assert find_missing(run, "draws walk acceptance diagnostics") == []
    assert find_missing(run.diagnostics, "names bulk_ess tail_ess rhat well_mixed problem") == []
    assert find_missing(integral, "log_value value log_error phases problem") == []
    assert find_missing(integral.phases[0], "power pull log_value log_error draws") == []
    fields = "x log_value value exact single_peak path path_log_values annealed"
    assert find_missing(ex.maximize(*PROBLEM), fields) == []


def test_mixing_results_have_released_fields():
    decay, conductance = ex.tv_decay(*PROBLEM, radius=0.5, steps=5), ex.conductance(*PROBLEM, radius=0.5)
    assert find_missing(decay, "exact error lower upper mixing_time notes") == []
    assert find_missing(conductance, "lower upper spectral_gap cut notes") == []
    assert find_missing(conductance.cut, "family mass") == []


def test_model_and_analyses_have_released_fields():
    model = ex.fit(DATA)
    fields = (
        "logpdf pdf rvs save to_json columns degree s support rows notes log_likelihood comparison "
        "certificate gaussian_log_likelihood mass_error coordinates coefficients log_normalizer target"
    )
    assert find_missing(model, fields) == []
    assert find_missing(model.certificate, "gram least_eigenvalue residual holds") == []
    assert list(inspect.signature(model.rvs).parameters)[:2] == ["size", "seed"]
    assert find_missing(verdict.judge(model, DATA), "suits valley heavy_tails sentences") == []
    assert (
        find_missing(summary.summarize(model), "mode mean deviation covariance correlation quantiles") == []
    )
    assert find_missing(scores.held_out_scores(model, DATA), "fit gaussian kernel") == []
    assert find_missing(curves.marginals(model)[0], "x density error") == []
    assert find_missing(rows.quantile_pairs(model, DATA)[0], "expected observed lower upper") == []
    assert find_missing(bands.bootstrap_band(model, DATA, fits=20), "x lower upper") == []
