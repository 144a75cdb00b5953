import pytest

from explorer.ui.framework import numbers


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (0, "0"),
        (0.012345, "0.0123"),
        (-2.5, "−2.5"),
        (12345.6, "12,346"),
        (100, "100"),
        (9.999e13, "1 × 10¹⁴"),
    ],
)
def test_format_number_default_digits_matches_expected_text(value, expected):
    assert numbers.format_number(value) == expected


def test_bound_labels_inexact_digits_round_outwards():
    assert numbers.label_interval("φ", 0.12399, 0.45601).value == "0.123 to 0.457"
    assert numbers.label_upper_bound("φ", 0.25).value == "≤ 0.25"


@pytest.mark.parametrize(
    ("value", "error", "expected"),
    [
        (0.412345, 0.0312, "0.412 ± 0.031"),
        (0.869, 0.003, "0.8690 ± 0.0030"),
        (1.23456e12, 3.21e10, "1.235 × 10¹² ± 3.2 × 10¹⁰"),
    ],
)
def test_label_estimate_any_magnitude_rounds_to_two_digits_of_error(value, error, expected):
    assert numbers.label_estimate("p", value, error).value == expected
