"""The ball walk as a finite Markov chain on cells: its stationary distribution and its spectral gap."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh
from scipy.special import logsumexp

from explorer._util.arrays import Array, Indices
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer.mixing.findings import MethodNotApplicableError, MixingFinding, MixingFindingCode

GAP_TOLERANCE = 1e-3
"""The eigensolver's relative tolerance. A tighter one fails where eigenvalues cluster at the gap."""
_MIN_LANCZOS_TOLERANCE = 1e-11  # attainable in double precision
_MAX_FACTORIZATION_WORK = 1e9  # cells × bandwidth²; beyond it plain Lanczos iteration is faster
_SHIFT = 1e-10  # makes the singular Laplacian positive definite for shift-invert iteration
# ARPACK's `ncv` for each mode, and its `maxiter`. Empirical.
_LANCZOS_BASIS_SIZE, _SHIFT_INVERT_BASIS_SIZE, _MAX_RESTART_COUNT = 40, 20, 150
_MAX_EXPONENT = 700  # exp overflows just above 709
_MIN_RELATIVE_ROOT_MASS = 1e-8  # below it, an eigenvector's entry divided by √π is rounding noise


@dataclass(frozen=True)
class StartPartition:
    """An initial distribution, partitioned into pieces that each lie in one cell.

    A walker that has never moved is still inside its piece. Tracking that mass separately keeps the distance
    correct for a start that is smaller than a cell, such as a point.
    """

    weights: Array
    cell_indices: Indices
    cell_fractions: Array
    """The fraction of its cell's stationary mass that each piece covers: 0 for a point."""
    transitions: sparse.csr_array
    """The probability that a step from each piece is accepted and ends in each cell."""


class SecondEigenpair(NamedTuple):
    """The spectral gap 1 − λ₂, and the eigenfunction of λ₂, scaled to −1 where its magnitude is largest."""

    gap: float
    eigenfunction: Array


@dataclass(frozen=True)
class CellChain:
    """A reversible chain. `transitions[i, j]` is the probability of an accepted move from i to j."""

    log_mass: Array
    transitions: sparse.csr_array

    @classmethod
    def from_proposals(cls, proposals: sparse.csr_array, log_volume: Array, log_density: Array) -> CellChain:
        """Apply the Metropolis rule, in place, to `proposals` that are reversible for the cell volumes."""
        log_ratios = log_density[proposals.indices]
        log_ratios -= np.repeat(log_density, np.diff(proposals.indptr))
        proposals.data *= np.exp(np.minimum(log_ratios, 0, out=log_ratios), out=log_ratios)
        log_mass = log_volume + log_density
        return cls(log_mass - logsumexp(log_mass), proposals)

    @cached_property
    def mass(self) -> Array:
        """The stationary distribution π."""
        return np.exp(self.log_mass)

    @cached_property
    def acceptance_probabilities(self) -> Array:
        """The probability that a step from each cell is accepted: its local conductance."""
        return self.transitions.sum(axis=1)

    def restrict_stationary_distribution(self, cell_fractions: Array) -> StartPartition:
        """Return π restricted to a set that covers the given fraction of each cell's mass."""
        cells = np.flatnonzero(cell_fractions)
        log_weights = self.log_mass[cells] + np.log(cell_fractions[cells])
        weights = np.exp(log_weights - logsumexp(log_weights))
        return StartPartition(weights, cells, cell_fractions[cells], self.transitions[cells])

    def select_cells(self, cells: Indices) -> CellChain:
        """Return the chain on `cells` alone, which rejects every move out of them."""
        log_mass = self.log_mass[cells]
        return CellChain(log_mass - logsumexp(log_mass), self.transitions[cells][:, cells])

    def compute_spectral_gap(
        self, progress: ProgressCallback = ignore_progress, expected_gap: float = 0.0
    ) -> SecondEigenpair:
        """Return the spectral gap and its eigenfunction. `expected_gap` sets the solver's tolerance."""
        transitions, scale = self.transitions, self.acceptance_probabilities.max()
        entries = np.repeat(self.log_mass / 2, np.diff(transitions.indptr))
        entries -= (self.log_mass / 2)[transitions.indices]
        # A transition whose probability underflows to 0 must not be multiplied by infinity.
        np.exp(np.minimum(entries, _MAX_EXPONENT, out=entries), out=entries)
        entries *= transitions.data / scale
        symmetric = sparse.csr_array(
            (entries, transitions.indices, transitions.indptr), shape=transitions.shape
        )
        diagonal = self.acceptance_probabilities / scale
        root_mass, cell_count = np.exp(self.log_mass / 2), len(self.log_mass)
        initial_vector = np.random.default_rng(0).normal(size=cell_count)
        first_columns = np.minimum.reduceat(transitions.indices, transitions.indptr[:-1])
        bandwidth = int((np.arange(cell_count) - first_columns).max())

        def deflate_vector(vector: Array) -> Array:
            return vector - root_mass * (root_mass @ vector)

        def apply_laplacian(vector: Array) -> Array:
            return diagonal * vector - symmetric @ vector

        # ARPACK skips an operator's null space, so the required eigenvalue is made the largest.
        def apply_operator(vector: Array) -> Array:
            progress(0.5, "Computing the spectral gap")
            vector = deflate_vector(vector)
            if cholesky_factor is None:
                return deflate_vector(2 * vector - apply_laplacian(vector))
            return deflate_vector(cho_solve_banded((cholesky_factor, True), vector, check_finite=False))

        try:
            cholesky_factor, basis_size = None, _LANCZOS_BASIS_SIZE
            tolerance = max(GAP_TOLERANCE / 2 * expected_gap / scale, _MIN_LANCZOS_TOLERANCE)
            if cell_count * bandwidth**2 < _MAX_FACTORIZATION_WORK:
                cholesky_factor = _factorize_banded(diagonal + _SHIFT, symmetric, bandwidth)
                basis_size, tolerance = _SHIFT_INVERT_BASIS_SIZE, GAP_TOLERANCE
            operator = LinearOperator(transitions.shape, apply_operator, dtype=float)
            _, vectors = eigsh(
                operator,
                k=1,
                which="LA",
                v0=initial_vector,
                ncv=basis_size,
                tol=tolerance,
                maxiter=_MAX_RESTART_COUNT,
            )
        except ArpackNoConvergence, np.linalg.LinAlgError:
            raise MethodNotApplicableError(MixingFinding(MixingFindingCode.EIGENSOLVER_FAILED)) from None
        vector = vectors[:, 0]
        min_root_mass = _MIN_RELATIVE_ROOT_MASS * root_mass[np.abs(vector).argmax()] + 1e-160
        eigenfunction = vector / np.maximum(root_mass, min_root_mass)
        eigenfunction /= -eigenfunction[np.abs(eigenfunction).argmax()]
        return SecondEigenpair(max(float(vector @ apply_laplacian(vector) * scale), 0.0), eigenfunction)


def _factorize_banded(diagonal: Array, symmetric: sparse.csr_array, bandwidth: int) -> Array:
    """Return the lower Cholesky factor of diag(`diagonal`) − `symmetric`, in LAPACK's band storage."""
    triangle = sparse.tril(symmetric, format="coo")
    bands = np.zeros((bandwidth + 1, len(diagonal)), order="F")
    bands[triangle.row - triangle.col, triangle.col] = -triangle.data
    bands[0] += diagonal
    return np.asarray(cholesky_banded(bands, overwrite_ab=True, lower=True, check_finite=False))
