"""The certificate search: fast methods for common cases first, then slow high-precision ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product
from operator import add

import numpy as np
from flint import fmpq

from explorer import limits
from explorer._util.progress import ProgressCallback, scale_progress
from explorer.sos.exact.algebra import (
    DIGITS_PER_BIT,
    Poly,
    differentiate_along_direction,
    get_dimension,
    get_support,
    list_degrees,
    select_degrees,
)
from explorer.sos.exact.basis import find_newton_monomials
from explorer.sos.exact.catalecticant import build_catalecticant, extract_leading_powers
from explorer.sos.exact.coordinates import RationalAffineMap, find_aligned_coordinates
from explorer.sos.exact.curve_search import SignTester, generate_test_curves
from explorer.sos.exact.local_search import search_local_minima
from explorer.sos.exact.proofs import DualWitness, FormCounterexample, SumOfSquares
from explorer.sos.exact.sos_program import decide_sos

_FIRST_CURVE_COUNT, _SECOND_CURVE_COUNT = 3, 30
"""Curves tested before the solver runs (one of each kind), and after it fails; empirical."""


@dataclass(frozen=True, eq=False)
class CertificateEvidence:
    """The evidence about a form. Attributes that do not apply are None.

    Attributes
    ----------
    squares : SumOfSquares or None
        Squares that sum to the form, times `multiplier` if there is one.
    multiplier : flint.fmpq_mpoly or None
        A polynomial that is positive almost everywhere.
    counterexample : FormCounterexample or None
        A point and direction at which the form is negative.
    witness : DualWitness or None
        A proof that the form, expressed in `coordinates`, is not a sum of squares.
    coordinates : RationalAffineMap or None
        The witness's change of variables, usually the identity.
    """

    squares: SumOfSquares | None = None
    multiplier: Poly | None = None
    counterexample: FormCounterexample | None = None
    witness: DualWitness | None = None
    coordinates: RationalAffineMap | None = None


def build_form(poly: Poly, use_hessian: bool) -> Poly:
    """Return vᵀ∇²poly·v if `use_hessian`, and otherwise `poly` itself."""
    return differentiate_along_direction(differentiate_along_direction(poly)) if use_hessian else poly


def search_certificate(
    poly: Poly, summands: Sequence[Poly], use_hessian: bool, progress: ProgressCallback
) -> CertificateEvidence:
    """Gather evidence on whether the form of `poly` is a sum of squares, or at least nonnegative."""
    poly = _drop_irrelevant_terms(poly, use_hessian)
    # Dividing by the content gives every positive multiple of a polynomial the same verdict.
    content = abs(reduce(fmpq.gcd, poly.coeffs(), fmpq(0))) or fmpq(1)
    if poly.total_degree() % 2 == 0:
        _check_size_limits(build_form(poly / content, use_hessian))
    evidence = _CertificateSearch(poly / content, use_hessian).run(
        [summand / content for summand in summands], progress
    )
    if evidence.squares is None:
        return evidence
    return replace(evidence, squares=replace(evidence.squares, gram=evidence.squares.gram * content))


class _CertificateSearch:
    """The search state for one polynomial. A dual witness, once found, enables the multiplier methods."""

    def __init__(self, poly: Poly, use_hessian: bool) -> None:
        self.poly, self.use_hessian, self.form = poly, use_hessian, build_form(poly, use_hessian)
        self.witness: DualWitness | None = None

    @cached_property
    def coordinates(self) -> RationalAffineMap:
        """The aligned coordinates, computed lazily because the fastest methods do not need them."""
        return find_aligned_coordinates(self.poly)

    @cached_property
    def aligned_form(self) -> Poly:
        """The form in those coordinates."""
        return self.coordinates.substitute(self.form)

    def run(self, summands: Sequence[Poly], progress: ProgressCallback) -> CertificateEvidence:
        """Try each method in order, and return the first conclusive evidence."""
        methods = (
            lambda _: self._prove_as_power_sums(),
            lambda stage_progress: self._search_curves(_FIRST_CURVE_COUNT, stage_progress),
            lambda stage_progress: self._prove_by_summands(summands, stage_progress),
            lambda stage_progress: self._prove_by_solver(stage_progress, high_precision=False),
            lambda stage_progress: self._search_curves(_SECOND_CURVE_COUNT, stage_progress),
            lambda stage_progress: self._prove_with_multiplier((1,), stage_progress, high_precision=False),
            self._search_local_minima,
            lambda stage_progress: self._prove_by_solver(stage_progress, high_precision=True),
            lambda stage_progress: self._prove_with_multiplier((2, 3), stage_progress, high_precision=False),
            lambda stage_progress: self._prove_with_multiplier((1, 2), stage_progress, high_precision=True),
        )
        for index, method in enumerate(methods):
            match method(scale_progress(progress, index / len(methods), (index + 1) / len(methods))):
                case FormCounterexample() as counterexample:
                    return CertificateEvidence(
                        counterexample=SignTester(self.form).simplify_counterexample(counterexample)
                    )
                case SumOfSquares() as proof:
                    return CertificateEvidence(squares=proof)
                case CertificateEvidence() as evidence:
                    return evidence
        return CertificateEvidence(witness=self.witness, coordinates=self.coordinates)

    def _prove_as_power_sums(self) -> SumOfSquares | None:
        """Prove a sum of even powers of affine functions, subtracting one degree at a time."""
        remainder = self.poly
        proofs: list[SumOfSquares] = []
        while remainder == 0 or remainder.total_degree() % 2 == 0:
            if (last := self._prove_by_catalecticant(remainder)) is not None:
                return reduce(add, proofs, last)
            leading = extract_leading_powers(remainder)
            proof = self._prove_by_catalecticant(leading)
            if proof is None or (remainder - leading).total_degree() >= remainder.total_degree():
                break
            remainder = _drop_irrelevant_terms(remainder - leading, self.use_hessian)
            proofs.append(proof)
        return None

    def _prove_by_catalecticant(self, poly: Poly) -> SumOfSquares | None:
        proof = build_catalecticant(poly, use_hessian=self.use_hessian)
        return proof if proof.is_proof_of(build_form(poly, self.use_hessian)) else None

    def _search_curves(self, curve_count: int, progress: ProgressCallback) -> FormCounterexample | None:
        tester = SignTester(self.form)
        for index, curve in enumerate(generate_test_curves(tester.dimension, curve_count)):
            progress(index / curve_count, "Searching along curves")
            if counterexample := tester.search_curve(curve):
                return counterexample
            if not self.coordinates.is_identity and (
                counterexample := SignTester(self.aligned_form).search_curve(curve)
            ):
                return self.coordinates.map_counterexample_back(counterexample)
        return None

    def _search_local_minima(self, progress: ProgressCallback) -> FormCounterexample | None:
        if counterexample := search_local_minima(self.aligned_form, progress):
            return self.coordinates.map_counterexample_back(counterexample)
        return None if self.coordinates.is_identity else search_local_minima(self.form, progress)

    def _prove_by_summands(self, summands: Sequence[Poly], progress: ProgressCallback) -> SumOfSquares | None:
        """Prove each of `summands` with several terms separately, and then the remainder."""
        remainder, proofs = self.poly, []
        for summand in summands:
            if len(summands) > 1 and len(summand) > 1 and (proof := self._prove_summand(summand, progress)):
                remainder -= summand
                proofs.append(proof)
        last = self._prove_summand(remainder, progress) if proofs else None
        return None if last is None else reduce(add, proofs, last)

    def _prove_summand(self, poly: Poly, progress: ProgressCallback) -> SumOfSquares | None:
        poly = _drop_irrelevant_terms(poly, self.use_hessian)
        if not _is_within_gram_limit(build_form(poly, self.use_hessian)):
            return None
        search = _CertificateSearch(poly, self.use_hessian)
        return search._prove_as_power_sums() or search._prove_by_solver(progress, high_precision=False)

    def _prove_by_solver(self, progress: ProgressCallback, *, high_precision: bool) -> SumOfSquares | None:
        if self.witness is not None or not _is_within_gram_limit(self.aligned_form):
            return None
        result = _prove_without_square_factor(self.aligned_form, high_precision, progress) or decide_sos(
            self.aligned_form, progress, high_precision=high_precision
        )
        if isinstance(result, SumOfSquares):
            return self.coordinates.map_squares_back(result)
        self.witness = result
        return None

    def _prove_with_multiplier(
        self, exponents: Sequence[int], progress: ProgressCallback, *, high_precision: bool
    ) -> CertificateEvidence | None:
        if self.witness is None:
            return None
        for exponent, base in product(exponents, _generate_multipliers(self.aligned_form)):
            multiplied = base**exponent * self.aligned_form
            if _is_within_gram_limit(multiplied) and isinstance(
                result := decide_sos(multiplied, progress, high_precision=high_precision), SumOfSquares
            ):
                return CertificateEvidence(
                    squares=self.coordinates.map_squares_back(result),
                    multiplier=self.coordinates.invert().substitute(base**exponent),
                    witness=self.witness,
                    coordinates=self.coordinates,
                )
        return None


def _drop_irrelevant_terms(poly: Poly, use_hessian: bool) -> Poly:
    """Remove the affine terms if `use_hessian`, since they do not affect the Hessian form."""
    return select_degrees(poly, 2, int(poly.total_degree())) if use_hessian else poly


def _check_size_limits(form: Poly) -> None:
    row_count = len(find_newton_monomials(form))
    limits.GRAM_SIZE.check_value(row_count)
    digit_count = max((DIGITS_PER_BIT * c.height_bits() for c in form.coeffs()), default=0)
    limits.GRAM_DIGITS.check_value(row_count**2 * digit_count)


def _is_within_gram_limit(form: Poly) -> bool:
    return len(find_newton_monomials(form)) <= limits.GRAM_SIZE.max_value


def _prove_without_square_factor(
    form: Poly, high_precision: bool, progress: ProgressCallback
) -> SumOfSquares | None:
    """Prove s²·r by proving r, since rounding cannot recover irrational zeros of s."""
    ring = form.context()
    root = reduce(Poly.__mul__, (f ** (k // 2) for f, k in form.factor_squarefree()[1]), ring.constant(1))
    root /= root.term_content()
    if len(root) == 1 or any(root.degrees()[get_dimension(form) :]):
        return None
    result = decide_sos(form / root**2, progress, high_precision=high_precision)
    if not isinstance(result, SumOfSquares):
        return None
    return SumOfSquares.from_basis(ring, [root * element for element in result.basis], result.gram)


def _generate_multipliers(form: Poly) -> Iterator[Poly]:
    """Yield 1 + |x|² and |x|², over all variables that occur and over each connected component of them."""
    ring, occurs = form.context(), get_support(form)[:, : get_dimension(form)] > 0
    connected = np.linalg.matrix_power(occurs.T @ occurs, get_dimension(form))
    groups = dict.fromkeys(
        tuple(row) for row in np.vstack([connected.max(axis=0), connected]) if row.sum() > 1
    )
    for group in groups:
        square = sum((ring.gen(i) ** 2 for i in np.flatnonzero(group).tolist()), ring.constant(0))
        if len(list_degrees(form)) > 1:
            yield 1 + square
        yield square
