"""Bodies and densities key caches, so no operation may change one."""

import copy
import inspect
import pickle

import numpy as np
import pytest

import explorer as ex
from explorer._util.values import Immutable
from explorer.densities import potential
from explorer.densities.density import Density
from explorer.densities.families import PolynomialDensity
from explorer.geometry import region
from explorer.walks.steps import stepping

VALUES = [
    ex.Box([0, 0], [1, np.inf]),
    ex.Ball([0, 0], 1).with_names(["u", "v"]),
    ex.Ellipsoid([0, 0], [1, 2]),
    ex.Simplex(2),
    ex.CrossPolytope(2),
    ex.Cone(2),
    ex.Polytope(-np.eye(3), np.zeros(3), [[1, 1, 1]], [1], names=["a", "b", "c"]),
    ex.Simplex(2).scaled(2),
    ex.Uniform(),
    ex.SConcave(-0.5),
    ex.Gaussian([0, 1], 2),
    ex.StudentT(3, np.eye(2), [0, 1]),
    ex.Cauchy(m=[0, 1]),
    ex.Formula("exp(-x^2)"),
    PolynomialDensity([0, 0, 0, 1, 0, 1], 2, 2),
]


def collect_arrays(value):
    """Yield every array that is reachable through public attributes."""
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, tuple):
        for item in value:
            yield from collect_arrays(item)
    elif isinstance(value, Immutable):
        yield from collect_arrays(tuple(getattr(value, name) for name in dir(value) if name[0] != "_"))
        if isinstance(value, Density):
            yield from collect_arrays(value.build_form(2))


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("original", VALUES, ids=lambda value: type(value).__name__)
def test_value_copied_or_unpickled_is_equal_and_immutable(original, duplicate):
    value = duplicate(original)
    assert value == original and hash(value) == hash(original) and repr(value) == repr(original)
    arrays = list(collect_arrays(value))
    assert arrays
    for array in arrays:
        with pytest.raises(ValueError, match="read-only"):
            array[...] = 0
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)
    for name in [*vars(value), "new_attribute"]:
        with pytest.raises(AttributeError, match="immutable"):
            setattr(value, name, 1)
        with pytest.raises(AttributeError, match="immutable"):
            delattr(value, name)


def test_density_after_rejected_assignment_leaves_cache_correct():
    density = ex.SConcave(-0.5)
    with pytest.raises(AttributeError, match="'s'"):
        density.s = -0.1
    for instance in (density, ex.SConcave(-0.5)):
        assert instance.log_density([3.0, 4.0]) == pytest.approx(-2 * np.log(3.5))


def test_constructor_array_arguments_are_copied_and_stay_writable():
    vector, matrix = np.ones(2), np.eye(2)

    def build_values():
        bodies = ex.Box(-vector, vector), ex.Ellipsoid(vector, matrix), ex.Polytope(matrix, vector)
        return *bodies, ex.Simplex(2).transformed(matrix, vector), ex.Gaussian(vector, matrix)

    values, expected = build_values(), repr(build_values())
    vector += 1
    matrix *= 2
    assert repr(values) == expected


def test_constructor_signature_lists_its_parameters():
    assert list(inspect.signature(ex.Ball).parameters) == ["center", "radius"]


def test_kernels_with_read_only_arrays_keep_one_signature():
    body = pickle.loads(pickle.dumps(ex.Ball([0, 0], 1)))
    body.contains(body.center)
    body.compute_chords(body.center, body.rounding_frame.basis)
    for density in (ex.Gaussian([0, 0.5]), ex.Formula("exp(-x^2)")):
        density.log_density(body.center)
        density.compute_gradient(body.center)
        ex.sample(density, body, walk="hit-and-run", start=body.center, draws=10, seed=0)
    kernels = region._fill_membership, region._fill_chords, potential._fill_values, potential._fill_gradients
    assert [len(kernel.signatures) for kernel in kernels] == [1] * 4
    walk_types = [signature[0] for signature in stepping.take_steps.signatures]
    assert len(walk_types) == len(set(walk_types)) > 0
