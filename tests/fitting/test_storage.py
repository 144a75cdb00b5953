"""Saving and loading models. Version 0.1.0 wrote the files in saved/; do not regenerate them."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explorer as ex
from explorer.fitting.findings import FitFindingCode
from explorer.fitting.single import loading

SAVED = Path(__file__).parent / "saved" / "version_1.json"
RECORD = json.loads(SAVED.read_text())
ROWS = np.random.default_rng(0).uniform(0.05, 0.4, (60, 2))
SUPPORTS = {
    "unbounded": None,
    "box": ex.Box([0, -np.inf], [np.inf, 1]),
    "ball": ex.Ball([0, 0], 1),
    "ellipsoid": ex.Ellipsoid([0, 0], [[1, 0], [0, 2]]),
    "simplex": ex.Simplex(2),
    "cross_polytope": ex.CrossPolytope(2),
    "cone": ex.Cone(2, end=0.5),
    "polytope": ex.Polytope([[-1, 0], [1, 1]], [0, 1]),
    "transformed": ex.Simplex(2).transformed([[2, 0], [0.1, 2]], -0.1),
}
RELEASED_LOG_DENSITIES = {
    "unbounded": [2.324069939, 1.7566379191],
    "box": [2.5103994436, 1.3810794335],
    "ball": [2.4364612247, 1.3713744359],
    "ellipsoid": [2.4613756574, 1.3283976888],
    "simplex": [2.360274771, 1.5018394032],
    "cross_polytope": [2.4583079192, 1.324797337],
    "cone": [2.40529302, 1.3859565262],
    "polytope": [2.4499420278, 1.3103861668],
    "transformed": [2.4235916636, 1.3937466544],
}


def test_load_version_1_file_gives_saved_density():
    model = ex.load(SAVED)
    assert model.columns == ("bill_length_mm", "body_mass_g")
    assert model.logpdf([[45, 4200], [35, 3000], [29, 3000]]) == pytest.approx(
        [-10.226428408, -11.111272427, -np.inf]
    )


@pytest.mark.parametrize("name", SUPPORTS)
def test_load_released_file_restores_every_field(name):
    path = SAVED.with_name(f"version_1_{name}.json")
    model = ex.load(path)
    assert model.to_json() == path.read_text(encoding="utf-8")
    assert model.support == SUPPORTS[name]
    assert model.logpdf([[0.2, 0.3], [0.35, 0.1]]) == pytest.approx(RELEASED_LOG_DENSITIES[name], abs=1e-9)
    assert model.notes == ("Left out 1 row with a missing or infinite value.",)
    assert [finding.code for finding in model.findings] == [FitFindingCode.SAVED_NOTE]


@pytest.mark.parametrize("name", SUPPORTS)
def test_to_json_every_support_keeps_version_1_keys(name):
    actual = json.loads(ex.fit(ROWS, 2, support=SUPPORTS[name]).to_json())
    expected = json.loads(SAVED.with_name(f"version_1_{name}.json").read_text(encoding="utf-8"))
    assert list(actual) == list(expected)
    for key in ("format", "version", "support"):
        assert json.dumps(actual[key]) == json.dumps(expected[key])


def test_to_json_body_subclass_raises():
    class CustomBall(ex.Ball):
        pass

    with pytest.raises(ex.InputError, match="CustomBall cannot be saved"):
        ex.fit(ROWS, 2, support=CustomBall([0, 0], 1)).to_json()


@pytest.mark.parametrize("name", ["read_common_fields", "_has_unit_mass"])
def test_load_memory_error_is_not_reported_as_damage(monkeypatch, name):
    def raise_memory_error(*arguments):
        raise MemoryError

    monkeypatch.setattr(loading, name, raise_memory_error)
    with pytest.raises(MemoryError):
        ex.load(SAVED)


@pytest.mark.parametrize("support", SUPPORTS.values(), ids=SUPPORTS)
def test_save_then_load_gives_identical_model(support, tmp_path):
    model = ex.fit(ROWS, 4, -0.1, support)
    model.save(tmp_path / "model.json")
    loaded, points = ex.load(str(tmp_path / "model.json")), 5 * ROWS - 0.7
    assert loaded.to_json() == model.to_json()
    assert np.array_equal(loaded.logpdf(points), model.logpdf(points))
    assert np.array_equal(loaded.rvs(3, seed=0), model.rvs(3, seed=0))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "later version"),
        ({"format": "other"}, "not a model file"),
        ({"log_normalizer": RECORD["log_normalizer"] + 0.01}, "mass 1"),
        ({"coefficients": [*RECORD["coefficients"][:-1], -1]}, "certificate"),
        ({"degree": 1000}, "degree 1000"),
        ({"support": {"kind": "load"}}, "unknown kind"),
        ({"center": [0, 0]}, "outside"),
        ({"columns": ["a", "\ud800"]}, "wrong kind"),
        ({"mass_error": -1}, "below 0"),
        ({"center": [1e150, 8], "support": None}, "precision"),
        ({"axes": [[1e-308, 0], [0, 1]], "support": None}, "precision"),
        ({"axes": [[1e308, 0], [0, 1]], "support": None}, "range"),
    ],
)
def test_load_edited_file_raises_naming_cause(change, message):
    with pytest.raises(ex.InputError, match=message):
        ex.load(json.dumps(RECORD | change).encode())


@pytest.mark.parametrize(
    "source",
    [b"", b"\xff\xfe\x00", b"[" * 100_000, b" " * 6_000_000, SAVED.with_name("absent"), 3],
    ids=range(6),
)
def test_load_non_model_source_raises(source):
    with pytest.raises(ex.InputError):
        ex.load(source)


def iterate_entries(value):
    """Yield (container, key) for every value in a JSON document, but only two items of each list."""
    keys = value if isinstance(value, dict) else range(min(len(value), 2)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from iterate_entries(value[key])


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.just(10**400) | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=4,
)


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(st.integers(0, len(list(iterate_entries(RECORD))) - 1), JSON_VALUES, st.booleans())
def test_load_mutated_file_raises_or_gives_valid_density(index, replacement, is_deleted):
    record = json.loads(SAVED.read_text())
    container, key = list(iterate_entries(record))[index]
    if is_deleted:
        del container[key]
    else:
        container[key] = replacement
    try:
        model = ex.load(json.dumps(record).encode())
    except ex.InputError:
        return
    assert model.certificate.holds
    assert model.logpdf([45, 4200]) < np.inf
