"""Convergence diagnostics: rank-normalised effective sample sizes and R-hat (Vehtari et al., 2021)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from explorer._util.arrays import Array
from explorer.walks.findings import ConvergenceCode, ConvergenceFinding, format_convergence_problem

MAX_RHAT, MIN_ESS = 1.01, 400
"""The thresholds that Vehtari et al. recommend."""
MIN_DRAW_COUNT = 50
"""For each chain. Empirical: the estimates from shorter chains are mostly noise."""

_TAIL_PROBABILITIES = (0.05, 0.95)
_CONSTANT_TOLERANCE = 1e-14
"""A quantity with a smaller relative range is constant up to rounding errors."""


class MixingWarning(UserWarning):
    """The chains behind a sample or an integral did not converge, so the result is unreliable."""


@dataclass(frozen=True)
class ChainDiagnostics:
    """Convergence diagnostics for each coordinate and for the radius |x − median|.

    An estimate is NaN where it is undefined: for a coordinate that equalities fix, and for a run that is too
    short or frozen.

    Attributes
    ----------
    names : tuple of str
        The coordinates' names, then the radius's.
    bulk_ess, tail_ess : ndarray of shape (dimension + 1,)
        The effective sample sizes for the centre of the distribution, and for its 5% and 95% quantiles.
    rhat : ndarray of shape (dimension + 1,)
        The rank-normalised split R-hat.
    findings : tuple of ConvergenceFinding
        The reasons for which the run is not well mixed, the most severe first.
    """

    names: tuple[str, ...]
    bulk_ess: Array
    tail_ess: Array
    rhat: Array
    findings: tuple[ConvergenceFinding, ...]

    @property
    def well_mixed(self) -> bool:
        """Whether there are no findings."""
        return not self.findings

    @property
    def frozen(self) -> bool:
        """Whether some chain accepted no step."""
        return any(finding.code is ConvergenceCode.FROZEN for finding in self.findings)

    @property
    def problem(self) -> str | None:
        """The first finding and its remedy as plain text, or None if the run is well mixed."""
        return format_convergence_problem(self.findings[0]) if self.findings else None


def append_radius(draws: Array) -> Array:
    """Return (chain, draw, coordinate) `draws` with one more column: the distance from their median."""
    radius = np.linalg.norm(draws - np.median(draws, axis=(0, 1)), axis=2, keepdims=True)
    return np.concatenate([draws, radius], axis=2)


def count_frozen_chains(draws: Array) -> int:
    """Return the number of chains that have several draws, of which the first and last are equal."""
    return int((draws[:, 0] == draws[:, -1]).all(axis=1).sum()) if draws.shape[1] > 1 else 0


def check_frozen_chains(draws: Array) -> tuple[ConvergenceFinding, ...]:
    """Return one finding if any chain is frozen, and otherwise none."""
    frozen_count = count_frozen_chains(draws)
    return (ConvergenceFinding(ConvergenceCode.FROZEN, frozen_count, len(draws)),) if frozen_count else ()


def diagnose_chains(
    draws: Array, *, names: Sequence[str] = (), is_independent: bool = False
) -> ChainDiagnostics:
    """Return the diagnostics of (chain, draw, coordinate) `draws`.

    `names` are the coordinates' names: x1, x2, … by default. If `is_independent`, no threshold is applied.
    """
    chain_count, draw_count, dimension = draws.shape
    coordinate_names = tuple(names) or tuple(f"x{i + 1}" for i in range(dimension))
    names = (*coordinate_names, "radius |x − median|" if "radius" in coordinate_names else "radius")
    bulk_ess, tail_ess, rhat = np.full((3, len(names)), np.nan)
    if findings := check_frozen_chains(draws):
        return ChainDiagnostics(names, bulk_ess, tail_ess, rhat, findings)
    if draw_count < MIN_DRAW_COUNT:
        too_short = ConvergenceFinding(ConvergenceCode.TOO_SHORT, draw_count, MIN_DRAW_COUNT)
        return ChainDiagnostics(names, bulk_ess, tail_ess, rhat, () if is_independent else (too_short,))

    from arviz_stats.base import array_stats  # Takes a second to import.

    series = np.moveaxis(append_radius(draws), 2, 0)
    is_varying = np.ptp(series, axis=(1, 2)) > _CONSTANT_TOLERANCE * np.abs(series).max(axis=(1, 2))
    series = np.ascontiguousarray(series[is_varying])
    tail_ess[is_varying] = array_stats.ess(series, method="tail", prob=_TAIL_PROBABILITIES)
    # Equal to ArviZ's "bulk" and "rank" methods, with a faster ranking, which dominates their cost.
    series = np.delete(series, np.s_[draw_count // 2 : (draw_count + 1) // 2], axis=2)
    scores = _compute_normal_scores(series)
    folded_scores = _compute_normal_scores(np.abs(series - np.median(series, axis=(1, 2), keepdims=True)))
    bulk_ess[is_varying] = array_stats.ess(scores, method="mean")
    # R-hat needs two chains, so a single chain is split into halves.
    rhat_shape = (len(series), max(chain_count, 2), series[:1].size // max(chain_count, 2))
    rhat[is_varying] = np.fmax(
        *(array_stats.rhat(values.reshape(rhat_shape), method="split") for values in (scores, folded_scores))
    )
    findings = () if is_independent else tuple(_check_thresholds(names, np.minimum(bulk_ess, tail_ess), rhat))
    return ChainDiagnostics(names, bulk_ess, tail_ess, rhat, findings)


def compute_rank_autocorrelation(draws: Array, max_lag: int = 50) -> Array:
    """Return the (coordinate, lag) autocorrelation of ranks, averaged over chains. Ranks suit heavy tails."""
    from arviz_stats.base import array_stats
    from scipy.stats import rankdata

    ranks = rankdata(np.moveaxis(draws, 2, 0), axis=2)
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.nan_to_num(array_stats.autocorr(ranks), nan=1.0).mean(axis=1)[:, : max_lag + 1]


def _compute_normal_scores(series: Array) -> Array:
    """Replace each of (series, chain, draw) by the normal quantile of its rank. Ties get their mean rank."""
    from scipy.special import ndtri

    count = series.shape[1] * series.shape[2]
    # Mean ranks are multiples of ½. The offsets are Blom's: (rank − 3/8) / (count + 1/4).
    scores_by_half_rank = ndtri((np.arange(2 * count - 1) / 2 + 5 / 8) / (count + 1 / 4))
    scores = np.empty((len(series), count))
    for values, row in zip(series.reshape(-1, count), scores, strict=True):
        _, inverse, tie_counts = np.unique(values, return_inverse=True, return_counts=True)
        row[:] = scores_by_half_rank[2 * tie_counts.cumsum() - tie_counts - 1][inverse]
    return scores.reshape(series.shape)


def _check_thresholds(names: tuple[str, ...], ess: Array, rhat: Array) -> Iterator[ConvergenceFinding]:
    if np.isnan(rhat).all():
        yield ConvergenceFinding(ConvergenceCode.CONSTANT)
        return
    if (rhat >= MAX_RHAT).any():
        index = int(np.nanargmax(rhat))
        yield ConvergenceFinding(ConvergenceCode.HIGH_RHAT, float(rhat[index]), MAX_RHAT, names[index])
    if (ess < MIN_ESS).any():
        index = int(np.nanargmin(ess))
        yield ConvergenceFinding(ConvergenceCode.LOW_ESS, float(ess[index]), MIN_ESS, names[index])
