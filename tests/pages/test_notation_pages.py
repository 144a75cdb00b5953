"""Pages render parsed input as LaTeX, and use the body's names."""

import numpy as np
import pytest

import explorer as ex
from explorer.ui.sample.export import build_reproduction_script

MIXTURE_SETTINGS = {
    "body": "inequalities",
    "body_text": "flour + sugar + butter = 1; flour, sugar, butter >= 0",
    "density": "formula",
    "density_formula": "flour*sugar",
}


def get_notation(page):
    return " ".join(element.value for element in page.markdown if "Read as" in element.value)


@pytest.mark.parametrize("name", ["walk", "sample", "mixing", "concavity", "isoperimetry"])
def test_page_named_body_with_equality_renders_notation(open_app, name):
    page = open_app(name, **MIXTURE_SETTINGS)
    assert not page.error
    assert r"f = \text{flour} \cdot \text{sugar}" in get_notation(page)
    assert r"\text{flour} + \text{sugar} + \text{butter} = 1" in get_notation(page)


@pytest.mark.parametrize(
    ("link", "expected"),
    [
        ({"polynomial": "a^2+3ab"}, "g = a^{2} + 3 a b"),
        ({"view": "squares", "squares": "u^2+uv"}, "g = u^{2} + u v"),
        ({"view": "projection", "project": "x²"}, "g = x^{2}"),
        ({"view": "conjecture", "function": "e^2x"}, r"f = \mathrm{e}^{2 x}"),
    ],
)
def test_certificates_page_typed_text_renders_notation(open_app, link, expected):
    assert expected in get_notation(open_app("certificates", **link))


def test_page_long_infeasible_system_renders_truncated_notation(open_app):
    text = "\n".join(["x <= -1", *(f"x >= {bound}" for bound in range(40))])
    page = open_app("walk", body="inequalities", body_text=text)
    assert "empty" in page.error[0].value and get_notation(page).endswith("and&nbsp;36&nbsp;more]")


def test_reproduction_script_named_body_reproduces_draws_and_names(open_app):
    problem = open_app("sample", task="maximise", **MIXTURE_SETTINGS).session_state["_problem"]
    options, namespace = {"draws": 60, "seed": 5}, {}
    exec(build_reproduction_script(problem, "sample", options), namespace)
    assert np.array_equal(namespace["run"].draws, ex.sample(problem.density, problem.body, **options).draws)
    assert namespace["run"].diagnostics.names[:3] == ("flour", "sugar", "butter")
