"""The Mixing page: each view's metrics, its controls, and its messages when a result is unavailable."""

import json

import pytest

SQUARE = {"density": "uniform", "size": 1.0, "radius": 0.2}


def get_metrics(page):
    return {metric.label: metric.value for metric in page.metric}


def get_trace_names(page, index=0):
    return [trace.get("name") for trace in json.loads(page.get("plotly_chart")[index].proto.spec)["data"]]


def test_overview_uniform_square_shows_theorem_and_measurement(open_app):
    page = open_app("mixing", **SQUARE)
    metrics = get_metrics(page)
    assert metrics["Steps to mix"].startswith("96 ±")
    assert "10¹³" in metrics["Theorem 5's steps"]
    assert metrics["Spectral gap λ"].startswith("0.0118")
    assert "Exact" in get_trace_names(page) and "Cut" in get_trace_names(page, 1)


def test_overview_pinned_run_persists_until_cleared(open_app):
    page = open_app("mixing", n=1, **SQUARE)
    page.button(key="pin").click().run()
    initial_step_count = int(get_metrics(page)["Steps to mix"].split()[0])
    page.toggle(key="lazy").set_value(True).run()
    assert int(get_metrics(page)["Steps to mix"].split()[0]) == pytest.approx(2 * initial_step_count, abs=3)
    assert "1: uniform, box 1, n = 1, r = 0.2, corner" in get_trace_names(page)
    page.button(key="unpin").click().run()
    assert len(get_trace_names(page)) == 2


def test_overview_three_dimensions_labels_results_as_bounds(open_app):
    page = open_app("mixing", n=3, density="uniform")
    metrics = get_metrics(page)
    assert " to " in metrics["Steps to mix"] and metrics["Conductance φ"].startswith("≤")
    assert "Spectral gap λ" not in metrics and "Exact" not in get_trace_names(page)


@pytest.mark.parametrize(
    "view",
    [
        {"view": "overview"},
        {"view": "cuts", "cut": "best"},
        {"view": "cuts", "floor": 0.1},
        {"view": "theorems", "result": "lemma-2"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("settings", "expected_gap", "expected_note"),
    [
        ({"density": "student", "density_df": 30.0, "body": "space"}, "0", "any exponential"),
        (
            {"density": "formula", "density_formula": "max(abs(x)-1,0)", "size": 2.0},
            "≤ ",
            "to within rounding",
        ),
    ],
)
def test_mixing_page_zero_gap_is_shown_and_explained(open_app, view, settings, expected_gap, expected_note):
    page = open_app("mixing", n=1, radius=1.0, **settings, **view)
    assert not page.error and not page.warning and get_trace_names(page)
    assert not any("undefined" in value for value in get_metrics(page).values())
    if view["view"] != "theorems":
        assert get_metrics(page)["Spectral gap λ"].startswith(expected_gap)
        assert any(expected_note in caption.value for caption in page.caption)


def test_cuts_view_mass_change_updates_conductance(open_app):
    page = open_app("mixing", view="cuts", angle=0, mass=0.5, **SQUARE)
    assert get_metrics(page)["Φ(S) / smaller side"].startswith("0.0408")
    page.slider(key="mass").set_value(0.25).run()
    assert get_metrics(page)["Φ(S) / smaller side"].startswith("0.0817")


@pytest.mark.parametrize(
    "settings",
    [
        {"view": "spreading", "start": "point"},
        {"view": "spreading", "n": 5, "body": "ball", "start": "warm"},
        {"view": "cuts", "n": 1, "cut": "best", "floor": 0.2},
        {"view": "local", "n": 1},
        {"view": "local", "n": 3, "body": "simplex", "s": 1.0},
        {"view": "overlap", "n": 1, "density": "cauchy"},
        {"view": "overlap", "n": 100},
        *(
            {"view": "theorems", "n": 1, "result": name}
            for name in ("theorem-5", "lemma-2", "lemma-5", "lemma-9")
        ),
        {"view": "theorems", "n": 1, "result": "cauchy", "density": "cauchy"},
        {"view": "sweeps", "n": 1},
        {"view": "sweeps", "n": 1, "against": "s"},
        {"view": "sweeps", "against": "dimension", "up-to": 8, "body": "ball", "start": "warm"},
    ],
    ids=str,
)
def test_mixing_page_each_view_shows_finite_metrics(open_app, settings):
    page = open_app("mixing", **settings)
    assert not page.error and not page.warning and not page.info
    assert get_trace_names(page)
    assert not any("undefined" in value for value in get_metrics(page).values())


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [
        ({"view": "spreading", "n": 3}, "radial problem"),
        ({"view": "theorems", "s": -2.0}, "gives no step count"),
        ({"view": "overlap", "radius": 1e6}, "smaller radius"),
    ],
)
def test_mixing_page_unavailable_result_shows_reason(open_app, settings, expected_message):
    page = open_app("mixing", **settings)
    assert any(expected_message in message.value for message in [*page.info, *page.error])


def test_theorems_view_failed_hypotheses_are_marked(open_app):
    page = open_app("mixing", view="theorems", s=-2.0, start="point")
    hypotheses = next(text.value for text in page.markdown if "The start is warm" in text.value)
    assert ["Fails" in line for line in hypotheses.splitlines()] == [True, False, True]


@pytest.mark.parametrize(
    "density", [{"density": "student", "density_df": 1.0}, {"density": "cauchy", "density_A": "0.5"}]
)
def test_theorems_view_cauchy_density_agrees_with_sidebar(open_app, density):
    page = open_app("mixing", view="theorems", result="cauchy", n=1, body="space", **density)
    assert any("Theorem 6 holds" in caption.value for caption in page.sidebar.caption)
    cauchy, ball, *_ = next(each.value for each in page.markdown if "is Cauchy" in each.value).splitlines()
    assert "Holds" in cauchy and "Holds" in ball
