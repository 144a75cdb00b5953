"""Applies seeded random changes to every page's controls, favouring the ends of each range.

`SETTING_CHANGE_COUNT=200 pytest tests/pages/test_random_settings.py` runs a longer search.
"""

import base64
import json
import os
import random
import re
import time

import numpy as np
import pytest
import streamlit as st

from explorer.ui.framework import jobs
from explorer.ui.framework.navigation import PAGES
from explorer.ui.framework.page import PageHalted

CHANGE_COUNT = int(os.environ.get("SETTING_CHANGE_COUNT", 4))
MAX_PAGE_BYTES = 5e6
OPTION_WIDGET_TYPES = ("selectbox", "radio", "segmented_control", "select_slider", "multiselect")
WIDGET_TYPES = (*OPTION_WIDGET_TYPES, "slider", "number_input", "toggle", "text_input", "text_area")
TEXT_INPUTS = ("", "0", "-1", "3", "1e150", "1e-150", "1, 2", "x", "x^4 + y^4", "x1 <= 1e9", "max(1 - r, 0)")
TEXT_ELEMENT_TYPES = ("markdown", "caption", "error", "warning", "info", "success", "metric", "latex")
NAN_PATTERN = re.compile(r"\bnan\b", re.IGNORECASE)


def record_widget_options(monkeypatch):
    """Return a dict that receives each rendered widget's options, by key. AppTest has only their labels."""
    options_by_key = {}

    def wrap_widget(render_widget):
        def record_and_render(label, options, *args, **kwargs):
            options_by_key[kwargs.get("key")] = list(options)
            return render_widget(label, options, *args, **kwargs)

        return record_and_render

    for widget_type in OPTION_WIDGET_TYPES:
        monkeypatch.setattr(st, widget_type, wrap_widget(getattr(st, widget_type)))
    return options_by_key


def limit_job_cpu_time(monkeypatch, max_seconds):
    """Halt the page, as Stop does, once a job has used `max_seconds` of CPU time."""
    report_progress = jobs._Job.report_progress

    def report_or_halt(job, fraction, label):
        if time.thread_time() - vars(job).setdefault("start_cpu_time", time.thread_time()) > max_seconds:
            raise PageHalted
        report_progress(job, fraction, label)

    monkeypatch.setattr(jobs._Job, "report_progress", report_or_halt)


def change_random_widget(page, options_by_key, rng):
    """Set one enabled widget to a random value, and return its key and that value."""
    widgets = [widget for name in WIDGET_TYPES for widget in getattr(page, name) if not widget.proto.disabled]
    # Button groups get more weight, because they select views, each with its own widgets.
    widget = rng.choices(widgets, [4 if widget.type == "button_group" else 1 for widget in widgets])[0]
    if widget.type == "toggle":
        value = not widget.value
    elif widget.type.startswith("text"):
        value = rng.choice([*TEXT_INPUTS, widget.proto.default])
    elif widget.type in ("slider", "number_input"):
        interior = widget.min + widget.step * rng.randint(0, int((widget.max - widget.min) / widget.step))
        value = type(widget.value)(rng.choice([widget.min, widget.max, min(interior, widget.max)]))
    elif widget.type == "multiselect":
        options = options_by_key[widget.key]
        value = rng.sample(options, rng.randint(0, min(len(options), widget.max_selections or 6)))
    else:
        options = options_by_key[widget.key]
        extremes = [options[0], options[-1]] * (widget.type == "select_slider")
        value = rng.choice([rng.choice(options), *extremes])
    widget.set_value(value).run()
    return widget.key, value


def has_points(values):
    if isinstance(values, dict):
        return np.isfinite(np.frombuffer(base64.b64decode(values["bdata"]), values["dtype"])).any()
    return any(map(has_points, values)) if isinstance(values, list) else values is not None


def find_defects(page):
    """Return a message for each exception, empty chart, oversized response or displayed NaN."""
    defects = [f"{error.message} {error.stack_trace}" for error in page.exception]
    texts = [str(element.value) for name in TEXT_ELEMENT_TYPES for element in getattr(page, name)]
    texts += [table.value.to_string() for table in page.table]
    for chart in page.get("plotly_chart"):
        figure = json.loads(chart.proto.spec)
        coordinates = [[trace[axis] for axis in "xyz" if axis in trace] for trace in figure["data"]]
        if not any(axes and all(map(has_points, axes)) for axes in coordinates):
            defects.append(f"empty chart {chart.proto.id}")
        texts += [trace.get("name", "") for trace in figure["data"]]
        texts += [annotation.get("text", "") for annotation in figure["layout"].get("annotations", [])]
    byte_count = sum(element.proto.ByteSize() for element in page if getattr(element, "proto", None))
    if byte_count > MAX_PAGE_BYTES:
        defects.append(f"{byte_count:,} bytes sent")
    return defects + [f"NaN in {text}" for text in texts if NAN_PATTERN.search(text)]


@pytest.mark.parametrize("name", [page.name for page in PAGES if page.name != "tour"])
def test_page_random_settings_has_no_defects(open_app, monkeypatch, name):
    options_by_key, rng, changes = record_widget_options(monkeypatch), random.Random(name), []
    page = open_app(name)
    limit_job_cpu_time(monkeypatch, 0.3 if CHANGE_COUNT < 10 else 3)
    for _ in range(CHANGE_COUNT):
        changes.append(change_random_widget(page, options_by_key, rng))
        assert find_defects(page) == [], changes
        if page.error:  # An input error hides the rest of the page, so start again.
            page, changes = open_app(name), []
