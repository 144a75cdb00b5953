"""Reading and verifying a saved `SingleDensity`. `SingleDensity.to_record` is the inverse."""

import numpy as np

from explorer._util.validation import validate_integer
from explorer.errors import InputError
from explorer.expressions.monomials import build_monomial_basis
from explorer.fitting.serialization import JsonRecord, read_array, read_common_fields, read_number
from explorer.fitting.single.model import SingleDensity
from explorer.fitting.single.normalization import RayIntegrand, estimate_log_normalizer
from explorer.fitting.single.quadrature import build_ray_rule, iterate_log_masses
from explorer.fitting.support import build_ray_length_function
from explorer.limits import MAX_FIT_DEGREE
from explorer.sos.cone import get_sos_convex_cone

_LOG_MASS_TOLERANCES = (1e-3, 1e-2)
"""For up to three columns, then for more: about three times the largest `mass_error` that a fit accepts."""


def read_single_density(record: JsonRecord) -> SingleDensity:
    """Return the model in `record`, or raise `InputError` for an invalid field, certificate or mass."""
    common_fields = read_common_fields(record)
    dimension = len(common_fields["columns"])
    degree = validate_integer("degree", record["degree"], min_value=2)
    if degree % 2 or degree > MAX_FIT_DEGREE[dimension]:
        raise InputError(f"there is no model of degree {degree} in {dimension} columns.")
    if record["exponents"] != build_monomial_basis(dimension, degree).exponents.tolist():
        raise InputError("its exponents are not those of its degree, in order.")
    if (s := read_number(record, "s")) > 0:
        raise InputError("its s is above 0.")
    if not isinstance(record["method"], str):
        raise InputError("method must be a string.")
    cone = get_sos_convex_cone(dimension, degree)
    model = SingleDensity(
        degree=degree,
        s=s,
        coefficients=read_array(record, "coefficients", cone.coefficient_count),
        gram=read_array(record, "gram", cone.gram_size, cone.gram_size),
        log_normalizer=read_number(record, "log_normalizer"),
        method=record["method"],
        iteration_count=validate_integer("steps", record["steps"]),
        **common_fields,
    )
    if not model.certificate.holds:
        raise InputError("its certificate does not prove its polynomial sos-convex.")
    if not _has_unit_mass(model):
        raise InputError("its density does not have mass 1.")
    return model


def _has_unit_mass(model: SingleDensity) -> bool:
    """Return whether a fixed rule, or else the fit's more accurate method, confirms the normaliser."""
    density, shape = (model.coefficients, model.degree, model.s), np.eye(model.dimension)
    compute_ray_lengths = build_ray_length_function(model.support, model.coordinates)
    tolerance = _LOG_MASS_TOLERANCES[model.dimension > 3]
    log_masses = iterate_log_masses(*density, shape, compute_ray_lengths)
    if any(abs(log_mass - model.log_normalizer) < tolerance for log_mass in log_masses):
        return True
    integrand = RayIntegrand(*density, model.coordinates, model.support)
    shape = build_ray_rule(1, shape, compute_ray_lengths).estimate_mass_and_shape(*density).shape
    estimate = estimate_log_normalizer(integrand, shape, tolerance / 2, tolerance / 2)
    return abs(estimate.value - model.log_normalizer) < tolerance
