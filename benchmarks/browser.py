"""Timing a page in real Chromium, from an action to the finished rendering."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Browser

from tests.serving import IS_RENDERED_SCRIPT, TIMEOUT_SECONDS, wait_until_rendered

# Runs in the browser, so that no round trip to this process is counted.
START_TIMER_SCRIPT = f"""() => {{
    const isDrawn = {IS_RENDERED_SCRIPT}, app = document.querySelector('[data-test-script-state]');
    const nextFrame = () => new Promise(requestAnimationFrame);
    const nextEvent = name =>
        new Promise(resolve => addEventListener(name, resolve, {{once: true, capture: true}}));
    const state = {{attributeFilter: ['data-test-script-state']}};
    const findCharts = () => [...document.querySelectorAll('[data-testid="stPlotlyChart"]')];
    const oldCharts = findCharts();
    let chartObserver;
    const running = new Promise(resolve => {{
        new MutationObserver(resolve).observe(app, state);
        // A quick run can begin and end within one rendering, and show only by its new chart.
        const checkCharts = () => findCharts().some(chart => !oldCharts.includes(chart)) && resolve();
        chartObserver = new MutationObserver(checkCharts);
        chartObserver.observe(app, {{childList: true, subtree: true}});
    }});
    window.timing = (async () => {{
        const startTime = (await Promise.race(['pointerup', 'keyup', 'change'].map(nextEvent))).timeStamp;
        let progress = null, line = null, due = null;
        await running;
        chartObserver.disconnect();
        await nextFrame();
        const waiting = document.getAnimations().find(animation => animation.animationName === 'waiting');
        do {{
            await nextFrame();
            if (document.querySelector('.st-key-job-progress')) progress ??= performance.now() - startTime;
            // The line was seen if it fell due while the last frame, which had it, was on the screen.
            if (due && due < performance.now()) line ??= due - startTime;
            due = app.dataset.testScriptState === 'running' && waiting?.startTime
                && waiting.startTime + waiting.effect.getTiming().delay;
        }} while (!isDrawn());
        await nextFrame();
        return [performance.now() - startTime, line, progress];
    }})();
}}"""

# About a seventh of the way along, so that no value repeats and no result is already cached.
NEXT_SLIDER_POSITION_SCRIPT = """({min, max, step, value}) => {
    const stepCount = Math.round((max - min) / step) + 1;
    return (Math.round((value - min) / step) + Math.ceil(stepCount / 7)) % stepCount / (stepCount - 1);
}"""


class ResponseTiming(NamedTuple):
    """Milliseconds to the finished picture, the waiting line and the progress bar; and the bytes sent."""

    finished_ms: float
    waiting_line_ms: float | None
    progress_bar_ms: float | None
    byte_count: int


class TimedPage:
    """A page, open and drawn. `max_byte_count` is the largest payload received for one action."""

    def __init__(self, browser: Browser, address: str) -> None:
        self.page, self._frame_sizes = browser.new_page(viewport={"width": 1366, "height": 768}), []
        self.page.on(
            "websocket",
            lambda socket: socket.on("framereceived", lambda frame: self._frame_sizes.append(len(frame))),
        )
        self.page.goto(address)
        wait_until_rendered(self.page)
        self.max_byte_count = sum(self._frame_sizes)

    def change_control(self, name: str, iteration: int = 0) -> ResponseTiming:
        """Give the control of that name another value."""
        control = self.page.locator(f".st-key-{name}")
        self.page.wait_for_timeout(300)
        if control.get_by_role("slider").count():
            track = control.get_by_role("group").first.bounding_box()
            offset = 8 + (track["width"] - 16) * control.get_by_role("slider").evaluate(
                NEXT_SLIDER_POSITION_SCRIPT
            )
            return self._time_action(
                lambda: self.page.mouse.click(track["x"] + offset, track["y"] + track["height"] / 2)
            )
        if control.get_by_role("combobox").count():
            return self.select_option(name, (iteration + 1) % 4)
        if control.get_by_role("textbox").count():
            text_input = control.get_by_role("textbox")
            text_input.fill(
                f"{text_input.input_value()} + ({iteration + 1}/8){text_input.input_value().strip('(')[0]}^2"
            )
            return self._time_action(lambda: text_input.press("Enter"))
        return self._time_action(control.get_by_role("button").last.click)

    def select_option(self, name: str, option: int | str) -> ResponseTiming:
        """Choose from a menu, by position or by label."""
        self.page.locator(f".st-key-{name}").get_by_role("combobox").click()
        if isinstance(option, int):
            option_locator = self.page.get_by_role("option").nth(option)
        else:
            option_locator = self.page.get_by_role("option", name=option, exact=True)
        option_locator.wait_for()
        timing = self._time_action(option_locator.click)
        self.page.keyboard.press("Escape")
        return timing

    def select_view(self, label: str) -> ResponseTiming:
        """Switch to one of the page's views."""
        return self._time_action(self.page.locator(".st-key-view").get_by_text(label, exact=True).click)

    def upload_file(self, path: Path) -> ResponseTiming:
        """Upload the file at `path`."""
        return self._time_action(lambda: self.page.locator("input[type=file]").set_input_files(path))

    def _time_action(self, action: Callable[[], None]) -> ResponseTiming:
        self._frame_sizes.clear()
        self.page.evaluate(START_TIMER_SCRIPT)
        action()
        timeout = f"new Promise((_, reject) => setTimeout(reject, {1000 * TIMEOUT_SECONDS}))"
        finished, line, progress = self.page.evaluate(f"Promise.race([window.timing, {timeout}])")
        self.max_byte_count = max(self.max_byte_count, sum(self._frame_sizes))
        return ResponseTiming(finished, line, progress, sum(self._frame_sizes))
