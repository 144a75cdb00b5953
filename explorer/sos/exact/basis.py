"""The monomial basis of a form's Gram matrix, and the scaling of its variables and rows."""

from itertools import product

import numpy as np

from explorer._util.arrays import Indices
from explorer.expressions.monomials import build_monomial_basis
from explorer.sos.exact.algebra import Exponents, Poly, estimate_log2, get_dimension, get_support, get_terms

_ENCODING_BASE = 32
"""Exceeds every exponent, so that a monomial is one integer and a product is a sum."""
_WEIGHT_PER_VARIABLE = 0.1
"""The factor on a term's least-squares weight for each variable in it; empirical."""
_RANK_TOLERANCE = 1e-9
"""Relative singular values below this are rounding error: the exponents are small integers."""
_MIN_BALANCING_EXPONENT = 1.5
"""Smaller scale exponents are set to 0, since they hardly affect conditioning."""
_MIN_ENVELOPE_DEVIATION_BITS = 16
"""The concave envelope replaces linear scaling only if they differ by more than this; empirical."""


def find_newton_monomials(form: Poly) -> Indices:
    """Return a superset of the monomials in half the form's Newton polytope, which contains every square's.

    For each vᵢ, the polytope of the coefficient of vᵢ² is bounded along all vectors of −1, 0 and 1.
    """
    p, powers = get_dimension(form), get_support(form)
    normals = np.array(list(product((-1.0, 0.0, 1.0), repeat=p))).T
    blocks = [np.zeros((0, 2 * p), dtype=np.int64)]
    for direction in np.unique(powers[:, p:], axis=0):
        if not (direction % 2).any():
            block_powers = powers[(powers[:, p:] == direction).all(axis=1), :p]
            candidates = build_monomial_basis(p, int(block_powers.sum(axis=1).max()) // 2).exponents
            candidates = candidates[
                (2 * candidates @ normals <= (block_powers @ normals).max(axis=0)).all(axis=1)
            ]
            blocks.append(np.column_stack([candidates, np.tile(direction // 2, (len(candidates), 1))]))
    return np.vstack(blocks)


def find_gram_basis(form: Poly) -> list[Exponents]:
    """Return every monomial that can occur in a square, the highest first.

    A monomial is removed if its square is neither a term of the form nor a product of two other monomials,
    since its diagonal entry is then zero in every Gram matrix.
    """
    basis, term_codes = find_newton_monomials(form), encode_monomials(get_support(form))
    while True:
        basis_codes = encode_monomials(basis)
        product_codes = np.add.outer(basis_codes, basis_codes)[np.triu_indices(len(basis_codes), 1)]
        is_needed = np.isin(2 * basis_codes, term_codes) | np.isin(2 * basis_codes, product_codes)
        if is_needed.all():
            return sorted(map(tuple, basis.tolist()), key=lambda power: (sum(power), power), reverse=True)
        basis = basis[is_needed]


def encode_monomials(powers: Indices) -> Indices:
    """Return one integer for each row of exponents."""
    return powers @ _ENCODING_BASE ** np.arange(powers.shape[1])


def compute_balancing_exponents(poly: Poly) -> Indices:
    """Return k such that substituting 2^kᵢ·zᵢ for each variable zᵢ equalises the even terms' magnitudes."""
    powers = get_support(poly)
    log_magnitudes = np.array([estimate_log2(c) for c in get_terms(poly).values()], dtype=float)
    is_even = ~(powers % 2).any(axis=1)
    if not is_even.any():
        return np.zeros(powers.shape[1], dtype=np.int64)
    # The terms in fewest variables are the vertices of the Newton polytope, which set the scales.
    weights = _WEIGHT_PER_VARIABLE ** np.count_nonzero(powers[is_even, : get_dimension(poly)], axis=1).clip(1)
    centered = powers[is_even] - np.average(powers[is_even], axis=0, weights=weights)
    excess = log_magnitudes[is_even] - np.average(log_magnitudes[is_even], weights=weights)
    fitted = np.linalg.lstsq(weights[:, None] * centered, -weights * excess, rcond=_RANK_TOLERANCE)[0]
    return np.where(np.abs(fitted) > _MIN_BALANCING_EXPONENT, np.rint(fitted), 0).astype(np.int64)


def compute_row_exponents(form: Poly, rows: Indices, *, use_envelope: bool) -> Indices:
    """Estimate log₂ of the magnitude of each monomial's coefficients in the squares, up to a constant.

    Rescaling the variables gives an estimate that is linear in the exponents. With `use_envelope`, the
    concave envelope of the terms' log-magnitudes replaces it where the two differ widely.
    """
    linear = -rows @ compute_balancing_exponents(form)
    if not use_envelope:
        return linear
    from scipy.optimize import linprog  # slow to import, and seldom needed

    powers, costs = get_support(form), [-estimate_log2(c) for c in get_terms(form).values()]
    constraints = np.vstack([powers.T, np.ones(len(powers))])
    solutions = [linprog(costs, A_eq=constraints, b_eq=[*2 * row, 1]) for row in rows]
    if not all(solution.success for solution in solutions):
        return linear
    envelope = np.array([round(-solution.fun / 2) for solution in solutions])
    return envelope if np.ptp(envelope - linear) > _MIN_ENVELOPE_DEVIATION_BITS else linear
