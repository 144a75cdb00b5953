"""A call or link past a limit gives an error that names the limit, before any expensive work.

The requests run in one child process, with limits on its memory and on each request's CPU time.
"""

import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

import explorer as ex
from explorer import limits
from explorer.fitting.descent.history import descend
from explorer.fitting.estimation import fit_groups
from explorer.fitting.insight.bands import bootstrap_band
from explorer.fitting.tent.estimator import log_concave_mle
from explorer.geometry.builders import from_inequalities, from_points, random_polytope
from tests.serving import ROOT

resource = pytest.importorskip("resource")

MAX_MEMORY_BYTES = 4 * 2**30  # Libraries reserve much of this, and never use it.
MAX_CPU_SECONDS = 60  # A request may compile a kernel, but the work that it asks for would take hours.
OVERSIZE = 10**12
LIMITS = {name: limit for name, limit in vars(limits).items() if isinstance(limit, limits.Limit)}


def call_on_square(function, **options):
    return function(ex.Uniform(), ex.Box([0, 0], [1, 1]), **options)


def make_rows(row_count, column_count=1):
    return np.random.default_rng(0).normal(size=(row_count, column_count))


def make_workbook(cell, claimed_bytes=0):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.writestr("xl/worksheets/sheet1.xml", f'<c r="{cell}"><v>1</v></c>')
        archive.filelist[0].file_size = claimed_bytes
    return file.getvalue()


def parse_body(text):
    return from_inequalities(text)


FORMULAS = {
    "FORMULA_LENGTH": "x+" * 5_000 + "x",
    "FORMULA_DEPTH": "(" * 900 + "x" + ")" * 900,
    "NUMBER_LENGTH": "9" * 1_000,
    "NUMBER_EXPONENT": "1e999999999999",
    "DIMENSION": "x9999",
}
INEQUALITIES = {
    "INEQUALITIES_LENGTH": "x" * 500_001,
    "CONSTRAINTS": "x <= 1\n" * 5_001,
    "COEFFICIENT_DIGITS": "((9^400)^400)^400 * x <= 1",
}
POLYNOMIALS = {
    "POLYNOMIAL_VARIABLES": "a + b + c + d + f + g + h",
    "POLYNOMIAL_DEGREE": "(x + y + z)^400",
    "TERM_PRODUCTS": "(a + b + c + d + f + g + 1)^16",
    "GRAM_SIZE": "(a + b + c + d + 1)^8 + a^8 + b^8 + c^8 + d^8",
    "GRAM_DIGITS": "(1e-40x + y + 1)^16 + x^16",
}
CALLS = [
    ("FILE_BYTES", lambda: ex.read_table(bytes(limits.FILE_BYTES.max_value + 1))),
    ("UNPACKED_BYTES", lambda: ex.read_table(make_workbook("A1", OVERSIZE))),
    ("TABLE_ROWS", lambda: ex.read_table(make_workbook("A99999999"))),
    ("TABLE_COLUMNS", lambda: ex.read_table(b"1.5," * 100_000 + b"1\n")),
    ("TABLE_CELLS", lambda: ex.read_table(make_workbook("ZZ1000000"))),
    ("FIT_ROWS", lambda: ex.fit(np.broadcast_to(1.0, (OVERSIZE, 2)))),
    ("FIT_COLUMNS", lambda: ex.fit(make_rows(100, 50))),
    (
        "FIT_GROUPS",
        lambda: fit_groups(make_rows(5_000), np.arange(5_000) // 5),
    ),
    ("MODEL_BYTES", lambda: ex.load(b"[" * 10**7)),
    (
        "BOOTSTRAP_FITS",
        lambda: bootstrap_band(ex.fit(make_rows(9), 2), make_rows(9), fits=OVERSIZE),
    ),
    ("DESCENT_ITERATIONS", lambda: descend(None, None, OVERSIZE)),
    ("TENT_ROWS", lambda: log_concave_mle(make_rows(50_000, 2))),
    ("DIMENSION", lambda: ex.Simplex(OVERSIZE)),
    ("DIMENSION", lambda: ex.Ball(np.zeros(10**6), 1)),
    ("DIMENSION", lambda: ex.Box(np.zeros(10**6), 1)),
    ("DIMENSION", lambda: ex.Ellipsoid(np.zeros(10**6), np.ones(10**6))),
    ("DIMENSION", lambda: ex.Gaussian(np.zeros(10**6), np.ones(10**6))),
    ("DIMENSION", lambda: ex.Cauchy(np.ones(10**6))),
    ("CONSTRAINTS", lambda: random_polytope(3, OVERSIZE)),
    ("CONSTRAINTS", lambda: ex.Polytope(make_rows(10**5, 3), np.ones(10**5))),
    ("HULL_POINTS", lambda: from_points(make_rows(200_000, 9))),
    ("CHAINS", lambda: call_on_square(ex.sample, chains=OVERSIZE)),
    ("CHAINS", lambda: call_on_square(ex.tv_decay, radius=0.1, walkers=OVERSIZE)),
    ("STORED_NUMBERS", lambda: call_on_square(ex.sample, draws=OVERSIZE)),
    ("STORED_NUMBERS", lambda: call_on_square(ex.conductance, radius=0.1, draws=OVERSIZE)),
    ("STORED_NUMBERS", lambda: ex.fit(make_rows(9), 2).rvs(OVERSIZE)),
    ("WALK_STEPS", lambda: call_on_square(ex.sample, thin=OVERSIZE)),
    ("WALK_STEPS", lambda: call_on_square(ex.sample, warmup=10**400)),
    ("MIXING_STEPS", lambda: call_on_square(ex.tv_decay, radius=0.1, steps=OVERSIZE)),
    *((name, lambda text=text: ex.Formula(text)) for name, text in FORMULAS.items()),
    *((name, lambda text=text: parse_body(text)) for name, text in INEQUALITIES.items()),
    *((name, lambda text=text: ex.certify(text)) for name, text in POLYNOMIALS.items()),
]
LINKS = [
    *(
        (LIMITS[name].description, "walk", {"density": "formula", "density_formula": text})
        for name, text in FORMULAS.items()
    ),
    *(
        (LIMITS[name].description, "walk", {"body": "inequalities", "body_text": text})
        for name, text in INEQUALITIES.items()
    ),
    *((LIMITS[name].description, "certificates", {"polynomial": text}) for name, text in POLYNOMIALS.items()),
    (limits.DIMENSION.description, "walk", {"density": "cauchy", "density_A": "1 " * 100_000}),
    (
        limits.HULL_POINTS.description,
        "walk",
        {"body": "hull", "body_source": "typed", "body_hull": "1;" * 100_001},
    ),
    (limits.FIT_GROUPS.description, "fit", {"columns": "pc1", "group": "pc2"}),
    ("the degree is at most 8", "fit", {"degree": 12}),
    # A control ignores a value outside its range. The formula then ends the page before its usual work.
    ("from 1 to 200", "sample", {"n": OVERSIZE, "density": "formula", "density_formula": "?"}),
    (
        "to 5,000",
        "walk",
        {"body": "random", "body_walls": OVERSIZE, "density": "formula", "density_formula": "?"},
    ),
    ("to 5,000", "descent", {"iterations": OVERSIZE}),
    ("to 100,000", "mixing", {"view": "spreading", "n": 1, "step": OVERSIZE}),
]


def get_error_message(call):
    try:
        call()
    except ex.InputError as error:
        return str(error)
    except MemoryError:
        return "Out of memory."
    return "Accepted."


def get_page_errors(name, settings):
    from tests.conftest import open_app_page

    page = open_app_page(name, **settings)
    return " ".join(alert.value for alert in [*page.error, *page.warning]).replace("\\", "")


def run_requests_with_resource_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    requests = [(get_error_message, call) for _, call in CALLS] + [
        (get_page_errors, *link[1:]) for link in LINKS
    ]
    for get_message, *request in requests:
        used_seconds = int(sum(os.times()[:2]))
        resource.setrlimit(
            resource.RLIMIT_CPU, (used_seconds + MAX_CPU_SECONDS, resource.getrlimit(resource.RLIMIT_CPU)[1])
        )
        print(json.dumps(get_message(*request)), flush=True)


@pytest.fixture(scope="module")
def messages():
    command = [
        sys.executable,
        "-c",
        "from tests.test_limits import run_requests_with_resource_limits as run; run()",
    ]
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}  # Each thread reserves memory.
    child = subprocess.run(command, cwd=ROOT, env=os.environ | threads, capture_output=True, text=True)
    messages = list(map(json.loads, child.stdout.splitlines()))
    assert child.returncode == 0, (
        f"Request {len(messages)} exceeded a resource limit, or failed.\n{child.stderr[-3000:]}"
    )
    return messages


def test_calls_table_covers_every_limit():
    assert {name for name, _ in CALLS} == set(LIMITS)


def test_call_past_limit_raises_with_limit(messages):
    expected = [f"{LIMITS[name].description}: at most {LIMITS[name].max_value:,}" for name, _ in CALLS]
    mismatches = [pair for pair in zip(expected, messages, strict=False) if pair[0] not in pair[1]]
    assert not mismatches, str(mismatches)


def test_link_past_limit_shows_limit(messages):
    pairs = zip((link[0] for link in LINKS), messages[len(CALLS) :], strict=True)
    mismatches = [pair for pair in pairs if pair[0] not in pair[1]]
    assert not mismatches, str(mismatches)
