"""The fields of the model file that every kind has. docs/model-format.md specifies the file.

Keys and body kinds are string literals, so that renaming an attribute or a class cannot change the format.
"""

import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from explorer._util.arrays import Array
from explorer._util.validation import validate_array, validate_finite, validate_integer
from explorer.errors import InputError
from explorer.fitting.coordinates import WorkingCoordinates
from explorer.fitting.findings import FitFinding, FitFindingCode
from explorer.fitting.interface import DensityModel
from explorer.fitting.support import validate_support
from explorer.geometry.bodies import Ball, Box, Cone, CrossPolytope, Ellipsoid, Simplex
from explorer.geometry.body import Body, Transformed
from explorer.geometry.labels import make_default_names
from explorer.geometry.polytope import Polytope
from explorer.limits import FIT_COLUMNS

type JsonRecord = dict[str, Any]

FORMAT_NAME = "concave-explorer-model"

_CHECKED_RADIUS = 4
"""Working points within this radius, in the maximum norm, must be representable on the fitted scale."""
_MAX_LOG_MAGNITUDE = 745
"""Bounds |log x| for every positive float, and so also the mean and the deviation of such logarithms."""
_MIN_RELATIVE_SCALE = 1e-22
"""Far below the ratio of scale to centre that distinct floats can have, even with uneven weights."""


class _BodyFormat(NamedTuple):
    body_type: type[Body]
    write: Callable[[Any], JsonRecord]
    read: Callable[[JsonRecord], Body]


_BODY_FORMATS = {
    "Box": _BodyFormat(
        Box,
        lambda body: {"lower": _write_bounds(body.lower), "upper": _write_bounds(body.upper)},
        lambda record: Box(_read_bounds(record["lower"], -math.inf), _read_bounds(record["upper"], math.inf)),
    ),
    "Ball": _BodyFormat(
        Ball,
        lambda body: {"center": body.center.tolist(), "radius": body.radius},
        lambda record: Ball(record["center"], record["radius"]),
    ),
    "Ellipsoid": _BodyFormat(
        Ellipsoid,
        lambda body: {"center": body.center.tolist(), "axes": body.axes.tolist()},
        lambda record: Ellipsoid(record["center"], record["axes"]),
    ),
    "Simplex": _BodyFormat(
        Simplex,
        lambda body: {"dimension": body.dimension},
        lambda record: Simplex(record["dimension"]),
    ),
    "CrossPolytope": _BodyFormat(
        CrossPolytope,
        lambda body: {"dimension": body.dimension},
        lambda record: CrossPolytope(record["dimension"]),
    ),
    "Cone": _BodyFormat(
        Cone,
        lambda body: {"dimension": body.dimension, "end": body.end},
        lambda record: Cone(record["dimension"], record["end"]),
    ),
    "Polytope": _BodyFormat(
        Polytope,
        lambda body: {"A": body.A.tolist(), "b": _write_bounds(body.b)},
        lambda record: Polytope(record["A"], record["b"]),
    ),
    "Transformed": _BodyFormat(
        Transformed,
        lambda body: {
            "body": _write_body(body.body),
            "matrix": body.matrix.tolist(),
            "shift": body.shift.tolist(),
        },
        lambda record: Transformed(_read_body(record["body"]), record["matrix"], record["shift"]),
    ),
}
"""By the value of a body's "kind" key."""


def format_record(record: JsonRecord) -> str:
    """Return `record` as JSON text with one top-level key a line."""
    lines = (f"  {json.dumps(key)}: {json.dumps(value, allow_nan=False)}" for key, value in record.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


def write_common_fields(model: DensityModel) -> JsonRecord:
    """Return the fields of `DensityModel` under their keys in the file."""
    record = {
        "format": FORMAT_NAME,
        "columns": list(model.columns),
        "log_likelihood": model.log_likelihood,
        "gaussian_log_likelihood": model.gaussian_log_likelihood,
        "mass_error": model.mass_error,
        "rows": model.rows,
        "notes": list(model.notes),
        "log_scale": model.coordinates.log_scale.tolist(),
        "center": model.coordinates.center.tolist(),
        "axes": model.coordinates.axes.tolist(),
        "support": None,
    }
    if model.support is not None:
        positional_support = model.support.with_names(make_default_names(model.dimension))
        record["support"] = _write_body(positional_support)
        if model.support != positional_support:
            record["support_is_named"] = True
    return record


def read_common_fields(record: JsonRecord) -> dict[str, Any]:
    """Return the validated keyword arguments of `DensityModel`. A missing key raises `KeyError`."""
    columns = _read_list(record, "columns", str)
    FIT_COLUMNS.check_value(len(columns))
    coordinates = _read_coordinates(record, len(columns))
    support = None if record["support"] is None else _read_body(record["support"])
    if support is not None and record.get("support_is_named") is True:
        support = support.with_names(columns)
    support = validate_support(support, coordinates.log_scale)
    if support is not None and not support.contains(coordinates.to_data(np.zeros(len(columns)))):
        raise InputError("its center is outside its support.")
    if (mass_error := read_number(record, "mass_error")) < 0:
        raise InputError("its mass_error is below 0.")
    return {
        "columns": columns,
        "coordinates": coordinates,
        "support": support,
        "rows": validate_integer("rows", record["rows"], min_value=1),
        "log_likelihood": read_number(record, "log_likelihood"),
        "gaussian_log_likelihood": read_number(record, "gaussian_log_likelihood"),
        "mass_error": mass_error,
        "findings": tuple(
            FitFinding(FitFindingCode.SAVED_NOTE, text=note) for note in _read_list(record, "notes", str)
        ),
    }


def read_number(record: JsonRecord, key: str) -> float:
    """Return the finite number at `key`."""
    return validate_finite(key, record[key])


def read_array(record: JsonRecord, key: str, *shape: int) -> Array:
    """Return the finite array of the given `shape` at `key`."""
    array = validate_array(key, record[key])
    if array.shape != shape:
        raise InputError(f"{key} must have shape {shape}, and has {array.shape}.")
    return array


def _read_list(record: JsonRecord, key: str, item_type: type) -> tuple[Any, ...]:
    if not isinstance(record[key], list) or not all(isinstance(item, item_type) for item in record[key]):
        raise InputError(f"{key} must be a list of {item_type.__name__}.")
    return tuple(record[key])


def _read_coordinates(record: JsonRecord, dimension: int) -> WorkingCoordinates:
    center, axes = read_array(record, "center", dimension), read_array(record, "axes", dimension, dimension)
    log_scale = np.array(_read_list(record, "log_scale", bool), dtype=bool)
    if len(log_scale) != dimension:
        raise InputError(f"log_scale must have {dimension} flags, and has {len(log_scale)}.")
    if np.triu(axes, 1).any() or (axes.diagonal() <= 0).any():
        raise InputError("axes must be lower triangular, with a positive diagonal.")
    coordinates = WorkingCoordinates(center, axes, log_scale)
    if not np.isfinite(coordinates.inverse_axes).all():
        raise InputError("axes is numerically singular.")
    magnitudes = np.abs(center) + _CHECKED_RADIUS * np.abs(axes).sum(axis=1)
    is_in_range = magnitudes < np.where(log_scale, (1 + _CHECKED_RADIUS) * _MAX_LOG_MAGNITUDE, np.inf)
    if not (is_in_range & (axes.diagonal() > _MIN_RELATIVE_SCALE * np.abs(center))).all():
        raise InputError("center and axes exceed the range or the precision of floating-point numbers.")
    return coordinates


def _write_body(body: Body) -> JsonRecord:
    for kind, body_format in _BODY_FORMATS.items():
        if type(body) is body_format.body_type:
            return {"kind": kind, **body_format.write(body)}
    raise InputError(
        f"A support of type {type(body).__name__} cannot be saved. Fit with a Polytope or a built-in body."
    )


def _read_body(record: JsonRecord) -> Body:
    if record["kind"] not in _BODY_FORMATS:
        raise InputError("its support is of an unknown kind.")
    return _BODY_FORMATS[record["kind"]].read(record)


def _write_bounds(bounds: Array) -> list[float | None]:
    """JSON has no infinity, so an open side is null."""
    return [None if math.isinf(bound) else bound for bound in bounds.tolist()]


def _read_bounds(bounds: list[Any], infinity: float) -> list[Any]:
    return [infinity if bound is None else bound for bound in bounds]
