"""Interrupts and failures of the conic solvers."""

import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import cvxpy as cp
import numpy as np
import pytest
import scs

import explorer as ex
from explorer.sos.cone import get_sos_convex_cone
from explorer.sos.projection import project, solve_conic_problem

ROWS = np.random.default_rng(0).gamma(4, size=100)


def set_scs_status(monkeypatch, code, text):
    """Make every SCS solve end with this status."""
    solve = scs.solve

    def solve_with_status(*arguments, **options):
        result = solve(*arguments, **options)
        result["info"].update(status_val=code, status=text)
        return result

    monkeypatch.setattr(scs, "solve", solve_with_status)


def test_fit_sgd_interrupted_scs_raises_keyboard_interrupt(monkeypatch):
    set_scs_status(monkeypatch, scs.SIGINT, "interrupted")
    with pytest.raises(KeyboardInterrupt):
        ex.fit(ROWS, 4, method="sgd")


def test_project_interrupted_in_worker_thread_forwards_signal(monkeypatch):
    set_scs_status(monkeypatch, scs.SIGINT, "interrupted")
    raised_signals = []
    monkeypatch.setattr(signal, "raise_signal", raised_signals.append)
    with ThreadPoolExecutor(1) as pool:
        error = pool.submit(project, get_sos_convex_cone(1, 4), np.array([0.0, 0, -1, 0, 1])).exception()
    assert isinstance(error, KeyboardInterrupt)
    assert raised_signals == [signal.SIGINT]


def test_fit_sgd_failed_scs_names_status(monkeypatch):
    set_scs_status(monkeypatch, scs.INFEASIBLE, "infeasible")
    with pytest.raises(ex.InputError, match=r"iteration 1 \(SCS status: infeasible\)"):
        ex.fit(ROWS, 4, method="sgd")


@pytest.mark.parametrize(("solver", "status"), [(cp.SCS, "infeasible"), (cp.CLARABEL, "PrimalInfeasible")])
def test_solve_conic_problem_infeasible_names_status(solver, status):
    x = cp.Variable()
    with pytest.raises(ex.InputError, match=f"{solver} status: {status}") as raised:
        solve_conic_problem(cp.Problem(cp.Minimize(x), [x >= 1, x <= 0]), solver)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
