"""Decide whether a form is a sum of squares: solve the semidefinite program, and round its iterates."""

import math

import numpy as np
from flint import fmpq, fmpq_mat

from explorer._util.arrays import Indices
from explorer._util.progress import ProgressCallback
from explorer.sos.exact.algebra import (
    Exponents,
    Poly,
    build_polynomial,
    estimate_log2,
    get_terms,
    multiply_monomials,
)
from explorer.sos.exact.basis import compute_row_exponents, encode_monomials, find_gram_basis
from explorer.sos.exact.facial_reduction import find_proof_on_face, round_to_dyadic
from explorer.sos.exact.precision import DECIMAL_DIGITS, NumberArray, to_number_array, use_high_precision
from explorer.sos.exact.proofs import DualWitness, SumOfSquares
from explorer.sos.exact.semidefinite import CentralPathIterate, GramEquations, follow_central_path

_MAX_HIGH_PRECISION_ROWS = 24
"""With more Gram rows, one step in Decimals takes over half a second."""
_MIN_FLOAT_GAP, _MIN_DECIMAL_GAP = 1e-14, 10.0 ** (-0.42 * DECIMAL_DIGITS)
"""The smallest duality gaps at which iterates are still accurate; empirical."""
_FLOAT_FACE_GAP, _DECIMAL_FACE_GAP, _FACE_GAP_REDUCTION = 1e-7, 1e-10, 1e-4
"""Facial reduction is first tried at this gap, and again after each such reduction; empirical."""
_MAX_BOUND_RATIO = 4
"""An iterate is rounded once its bound on the optimum is within this factor of the other bound."""
_GRAM_GUARD_BITS, _WITNESS_GUARD_BITS = (1, 5, 12), (2, 8, 16, 32)
"""Bits of precision beyond the margin, tried in increasing order to keep the certificate short."""


def decide_sos(
    form: Poly, progress: ProgressCallback, *, high_precision: bool = False
) -> SumOfSquares | DualWitness | None:
    """Return a verified sum of squares or dual witness for `form`, or None if neither is found.

    `high_precision` resolves much smaller margins, and is much slower.
    """
    ring, monomials = form.context(), find_gram_basis(form)
    if form == 0:
        return SumOfSquares(ring, [], fmpq_mat(0, 0))
    products = {multiply_monomials(a, b) for a in monomials for b in monomials}
    for power, coefficient in get_terms(form).items():
        if power not in products:
            return DualWitness(monomials, {power: -1 / coefficient})
    if high_precision and len(monomials) > _MAX_HIGH_PRECISION_ROWS:
        return None
    with use_high_precision(), np.errstate(all="ignore"):
        return _ScaledGramProgram(form, monomials, high_precision).solve(progress)


class _ScaledGramProgram:
    """The equations for a Gram matrix, with every row and every equation scaled by a power of two."""

    def __init__(self, form: Poly, monomials: list[Exponents], high_precision: bool) -> None:
        self.form, self.monomials, self.high_precision = form, monomials, high_precision
        powers, gram_size = np.array(monomials), len(monomials)
        _, first, index = np.unique(
            np.add.outer(encode_monomials(powers), encode_monomials(powers)),
            return_index=True,
            return_inverse=True,
        )
        index = index.reshape(gram_size, gram_size)
        self.products = [
            multiply_monomials(monomials[k // gram_size], monomials[k % gram_size]) for k in first
        ]
        row_log_scales = compute_row_exponents(form, powers, use_envelope=high_precision)
        term_map = get_terms(form)
        equation_log_scales = np.full(len(first), 2 * row_log_scales.min())
        np.maximum.at(equation_log_scales, index, np.add.outer(row_log_scales, row_log_scales))
        global_log_scale = (
            max(
                estimate_log2(term_map[e]) - k
                for e, k in zip(self.products, equation_log_scales, strict=True)
                if e in term_map
            )
            // 2
        )
        self.scales = _compute_powers_of_two(-equation_log_scales - 2 * global_log_scale - 2)
        self.coefficients = self.scales * [term_map.get(power, 0) for power in self.products]
        self.equations = GramEquations(
            index,
            _compute_powers_of_two(np.add.outer(row_log_scales, row_log_scales) - equation_log_scales[index]),
        )
        basis_scales = _compute_powers_of_two(row_log_scales + global_log_scale + 1)
        self.basis = [
            build_polynomial(form.context(), {m: c}) for m, c in zip(monomials, basis_scales, strict=True)
        ]

    def solve(self, progress: ProgressCallback) -> SumOfSquares | DualWitness | None:
        """Follow the central path until an iterate rounds to a proof."""
        high_precision, index = self.high_precision, self.equations.index
        numerical = GramEquations(
            index, to_number_array(self.equations.weights.flat, high_precision).reshape(index.shape)
        )
        min_gap = _MIN_DECIMAL_GAP if high_precision else _MIN_FLOAT_GAP
        face_search_gap = _DECIMAL_FACE_GAP if high_precision else _FLOAT_FACE_GAP
        iterate = None
        for iterate in follow_central_path(numerical, to_number_array(self.coefficients, high_precision)):
            shift, value = float(iterate.shift), float(iterate.value)
            gap = max(abs(shift), abs(value), min_gap)
            progress(min(max(math.log(gap) / math.log(min_gap), 0), 1), "Searching for a Gram matrix")
            result: SumOfSquares | DualWitness | None = None
            if shift < -min_gap and value < -_MAX_BOUND_RATIO * shift:
                result = self._round_to_squares(iterate)
            elif value < -min_gap and shift < -_MAX_BOUND_RATIO * value:
                result = self._round_to_witness(iterate)
            elif gap < face_search_gap:
                result = find_proof_on_face(self.form, self.basis, iterate.matrix)
                face_search_gap = gap * _FACE_GAP_REDUCTION
            if result or gap <= min_gap:
                return result
        if iterate is None:
            return None
        if iterate.shift < 0:
            result = self._round_to_squares(iterate)
        else:
            result = self._round_to_witness(iterate) if iterate.value < 0 else None
        return result or find_proof_on_face(self.form, self.basis, iterate.matrix)

    def _round_to_squares(self, iterate: CentralPathIterate) -> SumOfSquares | None:
        """Round the matrix, and project it onto the Gram equations (Peyrl and Parrilo, 2008)."""
        identity = np.eye(len(self.basis), dtype=np.int64).astype(iterate.matrix.dtype)
        unshifted = iterate.matrix - iterate.shift * identity
        for extra_bits in _GRAM_GUARD_BITS:
            gram = round_to_dyadic(unshifted, extra_bits - int(math.log2(-iterate.shift)))
            correction = self.equations.solve_min_norm(self.coefficients - self.equations.apply(gram))
            exact = fmpq_mat((gram + correction).tolist())
            proof = SumOfSquares.from_basis(self.form.context(), self.basis, exact)
            if proof.is_proof_of(self.form):
                return proof
        return None

    def _round_to_witness(self, iterate: CentralPathIterate) -> DualWitness | None:
        for extra_bits in _WITNESS_GUARD_BITS:
            moments = (
                round_to_dyadic(iterate.moments, extra_bits - int(math.log2(-iterate.value))) * self.scales
            )
            witness = DualWitness(self.monomials, dict(zip(self.products, moments, strict=True)))
            if witness.is_refutation_of(self.form):
                return witness
        return None


def _compute_powers_of_two(exponents: Indices) -> NumberArray:
    return np.frompyfunc(lambda exponent: fmpq(2) ** int(exponent), 1, 1)(exponents)
