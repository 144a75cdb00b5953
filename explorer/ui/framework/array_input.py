"""Parses the text of an input field as a scalar, a vector or a matrix."""

import re

import numpy as np

from explorer._util.arrays import Array
from explorer._util.validation import validate_array


def parse_matrix(name: str, text: str) -> Array:
    """Parse rows separated by newlines or semicolons, and entries by commas or spaces. Errors cite `name`."""
    lines = re.split(r"[;\n]|\]\s*,", text.replace("−", "-"))
    rows = [cells for line in lines if (cells := re.findall(r"[^\s,\[\]()]+", line))]
    return validate_array(name, rows, ndim=2)


def parse_optional_array(name: str, text: str) -> Array | None:
    """Return `parse_matrix` without its axes of length 1, or None if `text` is blank."""
    return np.squeeze(parse_matrix(name, text)) if text.strip() else None
