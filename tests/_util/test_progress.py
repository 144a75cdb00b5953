from contextvars import copy_context

import numpy as np
import pytest

import explorer as ex
from explorer._util.progress import cancellation_check, ignore_progress, label_progress, scale_progress
from explorer.densities.target import Target
from explorer.geometry.builders import random_polytope
from explorer.walks.steps.ball import BallWalk
from explorer.walks.walkers import WalkerEnsemble


class CancelledError(BaseException):
    pass


def raise_cancelled(*_):
    raise CancelledError


def test_scale_progress_nested_stages_maps_fractions_linearly():
    reports = []
    progress = scale_progress(scale_progress(lambda *report: reports.append(report), 0.5, 1.0), 0.0, 0.5)
    progress(0.0, "First")
    progress(1.0, "Last")
    assert reports == [(0.5, "First"), (0.75, "Last")]


def test_label_progress_decreasing_fraction_reports_running_maximum():
    reports = []
    progress = label_progress("Stage", lambda *report: reports.append(report), 0.0, 0.5)
    for fraction in (0.5, 0.25, 1.0):
        progress(fraction, "Inner loop")
    assert reports == [(0.25, "Stage"), (0.25, "Stage"), (0.5, "Stage")]


def test_ignore_progress_cancelled_raises():
    context = copy_context()
    context.run(cancellation_check.set, raise_cancelled)
    with pytest.raises(CancelledError):
        context.run(ignore_progress, 0.5, "Stage")


@pytest.mark.parametrize(
    "computation",
    [lambda: random_polytope(6, 30).diameter, lambda: ex.read_table(b"a,b\n1,2\n3,4\n")],
    ids=["linear programs", "a table"],
)
def test_cancellation_check_without_progress_callback_cancels_computation(computation):
    context = copy_context()
    context.run(cancellation_check.set, raise_cancelled)
    with pytest.raises(CancelledError):
        context.run(computation)
    computation()


@pytest.mark.parametrize("thread_count", [1, 2])
def test_run_steps_expensive_ensemble_cancels_within_one_step(thread_count):
    target = Target(ex.Uniform(), random_polytope(100, 2000))
    walkers = WalkerEnsemble(target, np.zeros((20_000, 100)), BallWalk(0.1), threads=thread_count)
    with pytest.raises(CancelledError):
        walkers.run_steps(1, raise_cancelled)
    assert 0 < walkers.outcome_counts.sum() < 20_000
