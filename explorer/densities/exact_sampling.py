"""Independent draws from a target, by direct or rejection sampling where the acceptance rate allows it."""

from collections.abc import Callable

import numpy as np

from explorer._util.arrays import Array
from explorer._util.progress import raise_if_cancelled
from explorer.densities.density import CanonicalForm
from explorer.densities.potential import QUADRATIC_POTENTIAL, ZERO_POTENTIAL
from explorer.densities.target import Target
from explorer.geometry.bodies import normalize_rows
from explorer.geometry.frames import AffineFrame

ExactSampler = Callable[[int, np.random.Generator], Array]
"""Takes a draw count and a generator, and returns that many draws as rows."""

_BatchSampler = Callable[[int, np.random.Generator], Array | None]
"""Takes a proposal count and a generator. Returns the accepted draws, or None if it is not applicable."""

_PILOT_PROPOSAL_COUNT = 512  # Empirical: enough to compare acceptance rates of a few per cent.
_MAX_BATCH_VALUES = 2**15  # A batch of this many floats stays in the processor's cache.
_EXTRA_PROPOSAL_COUNT = 16  # Empirical: saves a series of tiny batches at the end.
_MIN_GAMMA_SHAPE = 0.02  # Empirical: gamma variates of a smaller shape often underflow.
_MIN_GAMMA_VARIATE = 1e-290  # Keeps the quotient of two gamma variates finite.


def build_exact_sampler(target: Target, min_acceptance_rate: float = 0.03) -> ExactSampler | None:
    """Return the sampler with the highest acceptance rate, or None if none reaches `min_acceptance_rate`."""
    sample_batch, acceptance_rate = None, min_acceptance_rate
    for candidate in _build_batch_samplers(target):
        accepted = candidate(_PILOT_PROPOSAL_COUNT, np.random.default_rng(0))
        if accepted is not None and len(accepted) >= acceptance_rate * _PILOT_PROPOSAL_COUNT:
            sample_batch, acceptance_rate = candidate, len(accepted) / _PILOT_PROPOSAL_COUNT
    if sample_batch is None:
        return None

    def sample_target(draw_count: int, rng: np.random.Generator) -> Array:
        draws, filled_count = np.empty((draw_count, target.dimension)), 0
        while filled_count < draw_count:
            raise_if_cancelled()
            proposal_count = int((draw_count - filled_count) / acceptance_rate) + _EXTRA_PROPOSAL_COUNT
            accepted = sample_batch(min(_MAX_BATCH_VALUES // target.dimension, proposal_count), rng)
            assert accepted is not None
            accepted = accepted[: draw_count - filled_count]
            draws[filled_count : filled_count + len(accepted)] = accepted
            filled_count += len(accepted)
        return target.body.clip_to_bounds(draws)

    return sample_target


def _build_batch_samplers(target: Target) -> list[_BatchSampler]:
    """Return the candidates: they propose uniformly from the body, or from the unrestricted density."""
    body, form = target.body, target.form
    if form.kind == ZERO_POTENTIAL:
        return [body.sample_uniform]
    if not form.is_elliptical:
        return []
    argument_frame = AffineFrame(form.center, np.asarray(np.linalg.inv(form.matrix)))

    def sample_from_body(proposal_count: int, rng: np.random.Generator) -> Array | None:
        points = body.sample_uniform(proposal_count, rng)
        if points is None:
            return None
        return points[-rng.standard_exponential(proposal_count) < target.density.log_density(points)]

    def sample_from_density(proposal_count: int, rng: np.random.Generator) -> Array | None:
        arguments = _sample_unrestricted_arguments(form, proposal_count, rng)
        if arguments is None:
            return None
        points = argument_frame.to_user(arguments)
        return points[body.contains(points)]

    return [sample_from_body] if body.is_lower_dimensional else [sample_from_body, sample_from_density]


def _sample_unrestricted_arguments(
    form: CanonicalForm, draw_count: int, rng: np.random.Generator
) -> Array | None:
    """Return draws of the potential's argument w on all of space, or None if the mass there is infinite."""
    dimension, s = len(form.center), form.s
    # g has the density g^(shape − 1) · (1 − s·g)₊^(1/s): a gamma, beta or beta-prime distribution.
    shape = dimension / 2 if form.kind == QUADRATIC_POTENTIAL else dimension
    if s < 0 and -1 / s - shape < _MIN_GAMMA_SHAPE:
        return None
    g = rng.standard_gamma(shape, draw_count)
    if s > 0:
        g /= s * (g + rng.standard_gamma(1 / s + 1, draw_count))
    elif s < 0:
        g /= -s * rng.standard_gamma(-1 / s - shape, draw_count).clip(min=_MIN_GAMMA_VARIATE)
    norms = np.sqrt(2 * g) if form.kind == QUADRATIC_POTENTIAL else g
    return np.asarray(normalize_rows(rng.standard_normal((draw_count, dimension))) * norms[:, None])
