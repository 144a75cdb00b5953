import numpy as np
import pytest

from explorer._util.seeds import resolve_seed
from explorer._util.validation import validate_array, validate_finite, validate_integer, validate_positive
from explorer.errors import InputError


@pytest.mark.parametrize(
    ("validate", "value", "expected"),
    [
        (validate_integer, np.int32(0), 0),
        (validate_finite, -2, -2.0),
        (validate_positive, np.float32(1), 1.0),
    ],
)
def test_scalar_validator_valid_value_returns_builtin_type(validate, value, expected):
    result = validate("value", value)
    assert result == expected and type(result) is type(expected)


@pytest.mark.parametrize(
    ("validate", "value", "cause"),
    [
        (validate_integer, True, "an integer"),
        (validate_integer, 2.0, "an integer"),
        (validate_integer, -1, "0 or more; got -1"),
        (validate_finite, np.inf, "finite"),
        (validate_finite, "1", "finite"),
        (validate_positive, np.nan, "finite"),
        (validate_positive, 0, "above 0"),
        (validate_array, [[1, 2], [3]], "equal length"),
        (validate_array, [1, np.inf], "infinite"),
    ],
)
def test_validator_invalid_value_raises_with_name_and_cause(validate, value, cause):
    with pytest.raises(InputError, match=f"^radius .*{cause}"):
        validate("radius", value)


def test_validate_array_ndim_adds_missing_axes_and_rejects_extra_axes():
    assert validate_array("A", [1, 2], ndim=2).shape == (1, 2)
    with pytest.raises(InputError, match=r"a vector; got an array of shape \(1, 2\)"):
        validate_array("b", [[1, 2]], ndim=1)


def test_validate_array_allow_infinite_still_rejects_nan():
    assert validate_array("b", [np.inf], allow_infinite=True).tolist() == [np.inf]
    with pytest.raises(InputError, match="missing"):
        validate_array("b", [np.nan], allow_infinite=True)


def test_resolve_seed_generator_is_reproducible_and_advances():
    rng = np.random.default_rng(0)
    assert resolve_seed(rng) == resolve_seed(np.random.default_rng(0)) != resolve_seed(rng)


@pytest.mark.parametrize("seed", [-1, 1.5, "0"])
def test_resolve_seed_invalid_seed_raises_with_accepted_types(seed):
    with pytest.raises(InputError, match="a NumPy Generator or None"):
        resolve_seed(seed)
