"""The Python examples of the manual, and of the released manual, run unchanged and give what they state."""

import math
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import explorer as ex

ROOT = Path(__file__).resolve().parents[2]
CODE_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def check_readme(ns):
    assert ns.run.draws.shape == (4, 1000, 2) and ns.triangle.contains(ns.run.draws).all()
    assert abs(ns.area.log_value - math.log(6)) < 4 * ns.area.log_error
    assert ns.tv.lower[-1] <= ns.tv.exact[-1] <= ns.tv.upper[-1] < 1
    assert ns.model.pdf([[2.0, 3.0]]) == pytest.approx(9 * math.exp(-5), rel=0.2)


def check_certificates(ns):
    # The released page uses other variable names.
    verdicts = [value.verdict for value in vars(ns).values() if isinstance(value, ex.PolynomialCertificate)]
    assert verdicts == ["sos-convex", "not convex", "nonnegative"]
    (projection,) = (value for value in vars(ns).values() if hasattr(value, "after"))
    assert ns.motzkin.evidence.multiplier is not None
    assert sorted(19 * projection.after.coefficients(4))[-3:] == pytest.approx([3, 3, 18], abs=0.01)
    assert 0 < ns.best.error < 0.1


def check_concavity(ns):
    assert -1 / 3 <= ns.tail.largest_s < 0 and ns.search.largest_s == pytest.approx(-1 / 4)


def check_descent(ns):
    assert ns.model.certificate.holds and len(ns.history.gaps) == 21
    assert ns.history.gaps[-1] < ns.history.gaps[0] and np.isfinite(ns.tent.logpdf([[3.0, 3.0]])).all()


def check_fit(ns):
    assert ns.summary.mean.value == pytest.approx(ns.data[["pc1", "pc2"]].mean().to_numpy(), abs=0.02)
    assert ns.scores.fit.value > ns.scores.gaussian.value and ns.verdict.sentences
    assert (ns.band.lower <= ns.band.upper).all() and len(ns.band.x) == len(ns.band.lower)


def check_fitting_method(ns):
    assert ns.draws.shape == (1000, 2) and ns.model.log_likelihood > ns.model.gaussian_log_likelihood
    assert ns.same.logpdf(ns.draws) == pytest.approx(ns.model.logpdf(ns.draws))
    assert set(ns.by_batch) == {"early", "late"} and ns.resampled.degree == ns.model.degree
    assert np.median(ns.walked[..., 0]) == pytest.approx(ns.data["length"].median(), rel=0.15)


def check_formulas(ns):
    assert ns.body.names == ("flour", "sugar") and ns.decay.log_density([1.0, 3.0]) == pytest.approx(-6)


def check_isoperimetry(ns):
    assert not ns.below.unimodal and ns.cone.ratio == pytest.approx(9.59e-05, rel=1e-3)
    assert ns.cone.at_threshold.ratio == pytest.approx(2.79, abs=0.005)
    assert ns.run.across[-1] < ns.run.expected


def check_mixing(ns):
    assert ns.tv.exact[100] == pytest.approx(0.237, abs=0.001)
    assert (ns.phi.lower, ns.phi.upper, ns.phi.spectral_gap) == pytest.approx(
        (0.0058, 0.041, 0.0119), rel=0.02
    )
    assert f"{math.exp(ns.log_steps):.0e} {math.exp(ns.log_radius):.0e}" == "9e+13 7e-04"


def check_model_format(ns):
    assert ns.saved["version"] == 1 and ns.log_density == pytest.approx(ns.model.logpdf(ns.x))


def check_sample(ns):
    assert ns.area.value == pytest.approx(6, rel=0.04) and ns.mass.value == pytest.approx(
        math.pi / 2, rel=0.02
    )
    assert ns.best.x == pytest.approx([1.25, 0], abs=0.005)


def check_sampling(ns):
    assert list(ns.names) == ["flour", "sugar", "butter"]
    assert (*ns.center, ns.radius) == pytest.approx((1, 1, 1))
    assert ns.plain.walk == "ball" and 0.5 < ns.plain.acceptance < 1
    assert ns.found.names == ("x1", "x2", "radius") and ns.found.well_mixed == (ns.found.problem is None)


def check_tables(ns):
    assert ns.table.frame.to_dict("list") == {"mass": [1.5, 2.25], "length": [20, 31]}
    assert list(ns.table.numeric) == ["mass", "length"] and list(ns.table.rows) == [4, 5]


def check_walk(ns):
    assert (
        ns.target.body.contains(ns.path).all()
        and ns.accepted + ns.walk.tallies[-1, 1] + ns.outside == len(ns.path) - 1
    )
    assert np.trapezoid(ns.exact_marginal(ns.target, 0, 1.0)[1], ns.nodes) == pytest.approx(1)


def collect_examples():
    """Return a test case for each page's examples; a released page that is unchanged runs once."""
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    scripts = {page.name: "\n".join(CODE_BLOCK.findall(page.read_text(encoding="utf-8"))) for page in pages}
    for path in sorted((Path(__file__).parent / "released").glob("*.txt")):
        if (script := path.read_text(encoding="utf-8")) not in scripts.values():
            scripts[f"released/{path.name}"] = script
    return [pytest.param(Path(name).stem, script, id=name) for name, script in scripts.items() if script]


@pytest.mark.parametrize(("page", "script"), collect_examples())
def test_manual_example_gives_the_stated_values(page, script, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The examples leave `seed` at its default, so fix the entropy that it stands for.
    default_rng = np.random.default_rng
    monkeypatch.setattr(np.random, "default_rng", lambda seed=None: default_rng(0 if seed is None else seed))
    Path("example.py").write_text(script, encoding="utf-8")
    check = globals()[f"check_{page.lower().replace('-', '_')}"]
    check(SimpleNamespace(**runpy.run_path("example.py")))
