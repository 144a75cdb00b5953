"""The Certificates page: each view, each example's verdict, and unusual input."""

import pytest

from explorer.sos.examples import CONVEXITY_EXAMPLES, SOS_EXAMPLES
from explorer.ui.certificates.example_titles import EXAMPLE_TITLES

# The kind of alert and its opening words, for each verdict.
VERDICT_ALERTS = {
    "sos-convex": ("success", "**Sos-convex.**"),
    "convex": ("info", "**Convex, but not sos-convex.**"),
    "not convex": ("warning", "**Not convex.**"),
    "sos": ("success", "**A sum of squares,**"),
    "nonnegative": ("info", "**Nonnegative, but not a sum of squares.**"),
    "negative somewhere": ("warning", "**Not a sum of squares:**"),
}


def count_charts(page):
    return len(page.get("plotly_chart"))


def assert_verdict(page, verdict):
    """Assert that the page's only alert states `verdict`."""
    assert not page.exception
    alerts = [*page.success, *page.info, *page.warning, *page.error]
    expected_kind, expected_prefix = VERDICT_ALERTS[verdict]
    assert [alert.type for alert in alerts] == [expected_kind]
    assert alerts[0].value.startswith(expected_prefix)


def test_convexity_view_example_click_updates_verdict_and_link(open_app):
    page = open_app("certificates")
    assert "Sos-convex" in page.success[0].value
    assert count_charts(page) == 2
    next(button for button in page.button if button.label == "Two local minima").click().run()
    assert "Not convex" in page.warning[0].value
    assert "h &= -4 < 0" in page.latex[0].value
    assert page.query_params["polynomial"] in ("x^4 + y^4 - 2x^2 + xy + y^2", ["x^4 + y^4 - 2x^2 + xy + y^2"])


def test_gap_view_counterexample_click_shows_multiplier_and_witness(open_app):
    page = open_app("certificates", view="gap")
    page.button(key="gap-plane").click().run()
    assert "not sos-convex" in page.info[0].value
    assert count_charts(page) == 2


def test_sos_view_default_shows_nonnegative_verdict(open_app):
    assert "Nonnegative, but not a sum of squares" in open_app("certificates", view="squares").info[0].value


def test_projection_view_default_shows_distance_and_both_polynomials(open_app):
    page = open_app("certificates", view="projection")
    assert page.metric[0].value.startswith("0.2294")
    assert count_charts(page) == 2


def test_conjecture_view_bivariate_function_shows_minimax_error(open_app):
    page = open_app("certificates", view="conjecture", function="abs(x) + abs(y)", degree=2)
    assert float(page.metric[0].value.split()[0]) == pytest.approx(0.25, abs=2e-3)
    assert count_charts(page) == 2


@pytest.mark.parametrize(("view", "examples"), [("convexity", CONVEXITY_EXAMPLES), ("squares", SOS_EXAMPLES)])
def test_verdict_views_each_example_shows_its_verdict(open_app, view, examples):
    page = open_app("certificates", view=view)
    for key, example in examples.items():
        next(button for button in page.button if button.label == EXAMPLE_TITLES[key]).click().run()
        assert page.text_input[0].value == example.text
        assert_verdict(page, example.verdict)


@pytest.mark.parametrize(
    ("text", "convexity_verdict", "sos_verdict"),
    [
        ("0", "sos-convex", "sos"),
        ("-5", "sos-convex", "negative somewhere"),
        ("x^3", "not convex", "negative somewhere"),
        ("1e200^2 v^4 - 1e-200^2 v^2", "not convex", "negative somewhere"),
        ("a_b^2 + é^4 - c^2", "not convex", "negative somewhere"),
    ],
)
def test_verdict_views_unusual_polynomial_shows_correct_verdict(
    open_app, text, convexity_verdict, sos_verdict
):
    assert_verdict(open_app("certificates", view="convexity", polynomial=text), convexity_verdict)
    assert_verdict(open_app("certificates", view="squares", squares=text), sos_verdict)


def test_convexity_view_over_limit_shows_error_and_keeps_text(open_app):
    page = open_app("certificates", polynomial="x^40")
    assert "at most 16" in page.error[0].value
    assert page.text_input(key="polynomial").value == "x^40"
