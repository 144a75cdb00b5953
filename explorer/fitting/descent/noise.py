"""The error ξ of the chain's gradient estimate, against the number of samples S."""

from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer._util.numerics import compute_standard_error
from explorer._util.progress import ProgressCallback, ignore_progress
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.threads import limit_blas_threads
from explorer.expressions.monomials import build_monomial_basis, evaluate_monomials
from explorer.fitting.descent.chain import TrackingChain
from explorer.fitting.descent.course import DescentProblem

_BATCH_SIZES = 2 ** np.arange(3, 15)
"""Powers of two, so that the batches of each size are pairs of those of the previous size."""
_BLOCK_COUNT = 24
"""Nearly independent blocks of the largest batch size, from which standard errors are estimated."""
_IS_ASYMPTOTIC = _BATCH_SIZES >= 128
"""Batch sizes well above the chain's autocorrelation time, to which the slope is fitted."""


@dataclass(frozen=True, eq=False)
class GradientNoise:
    """The gradient's error at the optimum, for each batch size.

    Attributes
    ----------
    batch_sizes : ndarray of shape (size_count,)
        The sample sizes S.
    mean_norms, standard_errors : ndarray of shape (size_count,)
        The mean of ‖ξ‖, and its standard error.
    slope, slope_error : float
        The slope of log `mean_norms` against log S, and its standard error.
    independent_rms : ndarray of shape (size_count,)
        The exact root mean square of ‖ξ‖ for independent draws.
    sample_count : int
        The length of the chain.
    z_scores : ndarray of shape (coefficient_count - 1,)
        Each entry of ξ over the whole chain, divided by its standard error.
    """

    batch_sizes: Array
    mean_norms: Array
    standard_errors: Array
    slope: float
    slope_error: float
    independent_rms: Array
    sample_count: int
    z_scores: Array


@limit_blas_threads()
def gradient_noise(
    course: DescentProblem, seed: SeedLike = 0, *, progress: ProgressCallback = ignore_progress
) -> GradientNoise:
    """Run one chain at θ*, split it into batches of each size, and compare their gradients with quadrature.

    Parameters
    ----------
    course : DescentProblem
        The result of `set_course`.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the chain.
    progress : callable, optional
        Called with the completed fraction and a label. It may raise to cancel.

    Returns
    -------
    GradientNoise
        The mean error at each batch size, and the fitted power of S.
    """
    problem, optimum = course.problem, course.optimum.coefficients
    exact = course.compute_expansion(optimum)
    assert exact is not None  # the optimum has mass 1
    chain = TrackingChain(problem, resolve_seed(seed))
    chain.set_density(optimum)
    basis = build_monomial_basis(problem.dimension, problem.degree)
    norms = np.empty((_BLOCK_COUNT, len(_BATCH_SIZES)))
    block_errors = np.empty((_BLOCK_COUNT, len(optimum) - 1))
    for block in range(_BLOCK_COUNT):
        progress(block / _BLOCK_COUNT, "Sampling")
        values = evaluate_monomials(basis, chain.draw_samples(int(_BATCH_SIZES[-1])))
        batch_gradients = (
            problem.mean_monomials - values.reshape(-1, _BATCH_SIZES[0], len(optimum)).mean(axis=1)
        )[:, 1:]
        batch_errors = batch_gradients - exact.gradient
        block_errors[block] = batch_errors.mean(axis=0)
        for size_index in range(len(_BATCH_SIZES)):
            norms[block, size_index] = np.linalg.norm(batch_errors, axis=1).mean()
            batch_errors = (batch_errors[::2] + batch_errors[1::2]) / 2
    mean_norms, log_sizes = norms.mean(axis=0), np.log(_BATCH_SIZES[_IS_ASYMPTOTIC])
    block_slopes = np.polyfit(log_sizes, (norms / mean_norms)[:, _IS_ASYMPTOTIC].T, 1)[0]
    return GradientNoise(
        batch_sizes=_BATCH_SIZES.astype(float),
        mean_norms=mean_norms,
        standard_errors=compute_standard_error(norms),
        slope=float(np.polyfit(log_sizes, np.log(mean_norms[_IS_ASYMPTOTIC]), 1)[0]),
        slope_error=float(compute_standard_error(block_slopes)),
        independent_rms=np.sqrt(np.trace(exact.hessian) / _BATCH_SIZES),
        sample_count=_BLOCK_COUNT * int(_BATCH_SIZES[-1]),
        z_scores=block_errors.mean(axis=0) / compute_standard_error(block_errors),
    )
