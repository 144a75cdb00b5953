"""Each lesson opens as written, and its page's numbers are those that the lesson quotes."""

import base64
import json
import re

import numpy as np
import pytest
from scipy.integrate import cumulative_trapezoid

import explorer as ex
from explorer.densities.target import Target
from explorer.ui.framework.links import encode_query_values
from explorer.ui.problem.last_fit import FittedTarget
from explorer.ui.tour.lessons import LESSONS
from tests.serving import ROOT

LESSONS_BY_NAME = {lesson.name: lesson for lesson in LESSONS}
TO_ASCII_NUMBER = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")


class LessonPage:
    """Reads the displayed values of a lesson's page from its AppTest."""

    def __init__(self, lesson, page):
        self.lesson, self.page = lesson, page
        self.assert_rendered()

    def assert_rendered(self):
        assert not self.page.exception and not self.page.error and not self.page.warning
        assert self.page.header[0].value == self.lesson.title

    def assert_text_contains(self, *phrases):
        """Assert that the lesson contains `phrases`, so that its text and the checks change together."""
        text = f"{self.lesson.explanation} {self.lesson.exercise}"
        assert [phrase for phrase in phrases if phrase not in text] == []

    def run_exercise(self, widget_type, key, value, phrase):
        """Set the control `key` to `value`, as `phrase` in the lesson's exercise instructs."""
        control = self.page.get_by_key(key)
        assert control.type == widget_type and phrase in self.lesson.exercise
        if widget_type == "select_slider":
            assert control.format_func(value) in control.options
        control.set_value(value).run()
        self.assert_rendered()

    def get_metric_text(self, label):
        return next(metric.value for metric in self.page.metric if metric.label.startswith(label))

    def get_metric_number(self, label, index=0):
        text = self.get_metric_text(label).replace(" × 10", "e").translate(TO_ASCII_NUMBER)
        return float(re.findall(r"-?[\d.]+(?:e-?\d+)?", text)[index])

    def get_curve(self, name):
        traces = json.loads(self.page.get("plotly_chart")[0].proto.spec)["data"]
        trace = next(trace for trace in traces if trace.get("name") == name)
        return dict(
            zip(*(decode_array(trace[axis]["bdata"], trace[axis]["dtype"]) for axis in "xy"), strict=True)
        )

    @property
    def problem(self):
        return self.page.session_state["_problem"]

    @property
    def payload(self):
        return json.loads(self.page.get("bidi_component")[0].proto.bytes)

    @property
    def positions(self):
        (track,) = self.payload["tracks"]
        encoded, shape = track["positions"], (track["frameCount"], track["walkerCount"], 2)
        levels = decode_array(encoded["base64"], encoded["dtype"]).reshape(shape)
        return encoded["offset"] + levels * encoded["scale"]

    def compute_marginal_distance(self, points):
        """Return the largest Kolmogorov distance between `points` and the displayed marginals."""
        distances = []
        for values, curve in zip(points.T, self.payload["scene"]["marginals"], strict=True):
            cdf = cumulative_trapezoid(curve["densities"], curve["nodes"], initial=0)
            distances.append(np.abs((values[:, None] <= curve["nodes"]).mean(axis=0) - cdf / cdf[-1]).max())
        return max(distances)


def decode_array(text, dtype):
    return np.frombuffer(base64.b64decode(text), dtype).astype(float)


def check_walk_lesson(tour):
    tour.assert_text_contains("grow to match the blue curves", "never outside")
    path = tour.positions[:, 0]
    assert tour.compute_marginal_distance(path) < 0.06 < tour.compute_marginal_distance(path[:100])
    assert np.abs(path).max() < 2.001
    tour.run_exercise("button_group", "walkers", "cloud", "Cloud of 2,000")
    cloud = tour.positions
    assert cloud.shape[1] == 2000 and cloud[0].min() > 0.99
    assert tour.compute_marginal_distance(cloud[-1]) < 0.05


def check_corners_lesson(tour):
    def get_unmoved_fraction():
        return (tour.positions[-1] == tour.positions[0]).all(axis=1).mean()

    tour.assert_text_contains("1 in 1,024", "after 300 steps about a fifth have never moved")
    assert 2**tour.problem.body.dimension == 1024 and tour.lesson.settings["steps"] == 300
    assert get_unmoved_fraction() == pytest.approx(0.2, abs=0.03)
    tour.run_exercise("select_slider", "n", 2, "down to 2. Now every walker gets away")
    assert get_unmoved_fraction() == 0


def check_mixing_lesson(tour):
    tour.assert_text_contains("under 0.25", "about 100 steps", "about 4%")
    steps, crossing = tour.get_metric_number("Steps to mix"), tour.get_metric_number("Conductance", 1)
    assert tour.page.get_by_key("tolerance").value == 0.25
    assert (steps, crossing) == pytest.approx((100, 0.04), rel=0.1)
    tour.run_exercise(
        "select_slider", "radius", 0.2, "to 0.2. Half as many cross, and mixing takes four times"
    )
    ratios = (
        tour.get_metric_number("Conductance", 1) / crossing,
        tour.get_metric_number("Steps to mix") / steps,
    )
    assert ratios == pytest.approx((0.5, 4), rel=0.1)


def check_radius_lesson(tour):
    tour.assert_text_contains("side 4", "over 200", "about 50", "own width needs only 4")
    steps, best = list(tour.get_curve("Exact").values()), tour.get_metric_number("Fastest radius")
    assert tour.problem.body == ex.Box([-2, -2], [2, 2])
    assert steps[0] > 200 and min(steps) == 4 and (steps[-1], best) == pytest.approx((50, 4), rel=0.15)
    tour.run_exercise("select_slider", "size", 1.0, "**Size** to 1")
    assert tour.get_metric_number("Fastest radius") == pytest.approx(best / 2, rel=0.05)


def check_dimension_lesson(tour):
    tour.assert_text_contains("6 steps in one dimension, and about 70 in 24")
    steps = tour.get_curve("Exact")
    assert steps[1] == 6 and steps[24] == pytest.approx(70, rel=0.1)
    tour.run_exercise("select_slider", "up-to", 48, "to 48. Twice the dimensions take under three times")
    assert steps[24] < tour.get_curve("Exact")[48] < 3 * steps[24]


def check_tails_lesson(tour):
    tour.assert_text_contains("Along the orange chord it sags")
    assert tour.page.get_by_key("test").value == 0 and tour.get_metric_text("Definition 1") == "Fails"
    tour.run_exercise("select_slider", "test", -1 / 3, "to −1/3. The red is gone")
    assert "−0.33333" not in tour.page.get_by_key("test").options
    assert tour.get_metric_text("Definition 1") == "Holds" and tour.problem.density.get_concavity(2) == -1 / 3


def check_limit_lesson(tour):
    tour.assert_text_contains(
        "10-dimensional cone has *s* = −1/8", "0.04 here, against 2.8", "stays near 2.8"
    )
    ratio = tour.get_metric_number("Ratio")
    assert tour.page.get_by_key("cone_n").value == 10 and tour.get_metric_text("Concavity") in (
        "−1/8",
        "−0.125",
    )
    assert (round(ratio, 2), round(tour.get_metric_number("Same cone"), 1)) == (0.04, 2.8)
    tour.run_exercise("select_slider", "cone_n", 20, "to 20. The neck gets over 400 times tighter")
    assert (
        400 < ratio / tour.get_metric_number("Ratio") < 500
        and round(tour.get_metric_number("Same cone"), 1) == 2.8
    )


def check_bounds_lesson(tour):
    tour.assert_text_contains("about 4 × 10¹⁴", "lesson 1 takes about 40", "the line marked *Fails*")
    measured, bound = tour.get_metric_number("Steps to mix"), tour.get_metric_number("Theorem 5")
    assert set(tour.lesson.settings) == {"view"} and not LESSONS[0].settings
    assert (measured, bound) == pytest.approx((40, 4e14), rel=0.12)
    (failing,) = re.findall(r":red\[.*Fails.*", "\n".join(text.value for text in tour.page.markdown))
    assert "Your radius" in failing
    tour.run_exercise("select_slider", "tolerance", 0.05, "to 0.05. The real walk takes about twice as long")
    tour.assert_text_contains("over 30 times")
    assert (
        round(tour.get_metric_number("Steps to mix") / measured) == 2
        and 30 < tour.get_metric_number("Theorem 5") / bound < 40
    )


def check_tent_lesson(tour):
    tour.assert_text_contains("569 tumours", "falls 0.17 short")
    assert "569" in tour.page.sidebar.caption[-1].value
    assert tour.get_metric_number("Tent") - tour.get_metric_number("Degree 2") == pytest.approx(
        0.17, abs=0.005
    )
    tour.run_exercise(
        "slider", "degree", 12, "to 12. The blue curve leans into the tent, and the gap falls below 0.01"
    )
    assert 0 < tour.get_metric_number("Gap") < 0.01


def check_squares_lesson(tour):
    tour.assert_text_contains("this one is convex", "it has no such sum", "**A tilted bowl**")
    assert tour.page.info[0].value.startswith("**Convex, but not sos-convex.**")
    next(button for button in tour.page.button if button.label == "A tilted bowl").click().run()
    tour.assert_rendered()
    assert tour.page.success[0].value.startswith("**Sos-convex.**")


def check_descent_lesson(tour):
    tour.assert_text_contains("After 30 rounds", "within 0.001", "stays above 2")
    assert tour.page.get_by_key("iterations").value == 30 and tour.get_metric_number("Gap left") < 0.001
    tour.run_exercise("selectbox", "step", "paper", "The paper's 1/L")
    assert tour.get_metric_number("Gap left") > 2


def check_own_fit_lesson(tour):
    tour.assert_text_contains(
        "a fit to the tumours", "until the grey bars match the blue curves", "log-concave"
    )
    assert "tumours" in tour.page.sidebar.caption[0].value and tour.problem.density.get_concavity(2) == 0
    assert (
        tour.compute_marginal_distance(tour.positions[0]) > 0.5
        and tour.compute_marginal_distance(tour.positions[-1]) < 0.05
    )


CHECKS = (
    check_walk_lesson,
    check_corners_lesson,
    check_mixing_lesson,
    check_radius_lesson,
    check_dimension_lesson,
    check_tails_lesson,
    check_limit_lesson,
    check_bounds_lesson,
    check_tent_lesson,
    check_squares_lesson,
    check_descent_lesson,
    check_own_fit_lesson,
)


@pytest.mark.parametrize(
    ("lesson", "check_claims"), list(zip(LESSONS, CHECKS, strict=True)), ids=list(LESSONS_BY_NAME)
)
def test_lesson_link_opens_fully_and_quoted_numbers_match(open_app, lesson, check_claims):
    tour = LessonPage(lesson, open_app(lesson.page, **lesson.link_settings))
    query = {name: encode_query_values(value) for name, value in tour.page.query_params.items()}
    assert query == {name: encode_query_values(value) for name, value in lesson.link_settings.items()}
    check_claims(tour)


def test_tour_card_click_opens_lesson(open_app):
    page = open_app("tour")
    assert {f"open-{name}" for name in LESSONS_BY_NAME} < {button.key for button in page.button}
    tour = LessonPage(LESSONS_BY_NAME["limit"], page.button(key="open-limit").click().run())
    assert tour.page.get_by_key("view").value == "cone"


def test_lesson_panel_page_switch_persists_until_closed(open_app):
    page = open_app("isoperimetry", **LESSONS_BY_NAME["limit"].link_settings)
    page.switch_page(str(ROOT / "pages/certificates.py")).run()
    assert page.button(key="lesson-reset").label.startswith("Return") and set(page.query_params) == {"lesson"}
    page.button(key="lesson-close").click().run()
    assert not page.query_params and "lesson-next" not in {button.key for button in page.button}


def test_tour_unknown_lesson_shows_warning(open_app):
    assert "lesson=calculus" in open_app("tour", lesson="calculus").warning[0].value


def test_last_lesson_existing_fit_is_kept(open_app):
    page = open_app("tour")
    user_fit = FittedTarget(Target(ex.Gaussian(), ex.Box([-3, -3], [3, 3])), ("height", "weight"), "mine")
    page.session_state["_fitted"] = user_fit
    tour = LessonPage(LESSONS[-1], page.button(key="open-own-fit").click().run())
    assert tour.payload["scene"]["axisNames"] == ["height", "weight"]


def test_lesson_shortcut_and_back_update_panel_and_controls(visit):
    from playwright.sync_api import expect

    page = visit("/")
    page.get_by_role("button", name="Take the tour").click()
    page.locator(".st-key-card-corners").click()
    slider, title = page.locator(".st-key-n"), page.locator(".st-key-lesson h2")
    expect(slider.get_by_test_id("stSliderThumbValue")).to_have_text("10")
    expect(page.locator(".player .canvas")).to_be_in_viewport(ratio=1)
    slider.get_by_role("slider").focus()
    page.keyboard.press("Alt+n")
    expect(title).to_have_text(LESSONS_BY_NAME["mixing"].title)
    expect(slider.get_by_test_id("stSliderThumbValue")).to_have_text("2")
    expect(page.locator(".st-key-figure-distance")).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(title).to_have_text(LESSONS_BY_NAME["corners"].title)
    expect(slider.get_by_test_id("stSliderThumbValue")).to_have_text("10")
