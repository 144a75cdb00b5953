"""Test KL divergence of `fit(s="auto")`, over the best of a Gaussian, a kernel estimate and a mixture."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import integrate, stats
from sklearn.mixture import GaussianMixture

import explorer as ex
from benchmarks.report import Measurement
from explorer._util.arrays import Array

SEEDS = (1, 2, 3)
TEST_POINT_COUNT = 100_000


@dataclass(frozen=True)
class ReferenceDistribution:
    """A known density, and how many rows to fit."""

    row_count: int
    draw: Callable[[int, np.random.Generator], Array]
    logpdf: Callable[[Array], Array]


def build_product_distribution(
    row_count: int, marginal: stats.rv_continuous, dimension: int, degrees: float = 0
) -> ReferenceDistribution:
    """Independent coordinates, then rotated by `degrees` in each plane of two neighbouring axes."""
    rotation, angle = np.eye(dimension), np.radians(degrees)
    for axis in range(dimension - 1):
        first, second = rotation[axis : axis + 2].copy()
        rotation[axis] = np.cos(angle) * first - np.sin(angle) * second
        rotation[axis + 1] = np.sin(angle) * first + np.cos(angle) * second
    return ReferenceDistribution(
        row_count,
        lambda count, rng: marginal.rvs(size=(count, dimension), random_state=rng) @ rotation.T,
        lambda x: np.sum(marginal.logpdf(x @ rotation), axis=1),
    )


def build_joint_distribution(row_count: int, joint: stats.rv_continuous) -> ReferenceDistribution:
    return ReferenceDistribution(
        row_count, lambda count, rng: joint.rvs(size=count, random_state=rng), joint.logpdf
    )


def build_quartic_distribution() -> ReferenceDistribution:
    """exp(−x⁴ − y⁴ − (x + y)²/2), drawn by rejection from the product of its quartic factors."""
    log_mass = np.log(
        integrate.dblquad(lambda x, y: np.exp(-(x**4) - y**4 - (x + y) ** 2 / 2), -3, 3, -3, 3)[0]
    )

    def draw(count: int, rng: np.random.Generator) -> Array:
        proposals = stats.gennorm.rvs(4, size=(3 * count, 2), random_state=rng)
        return proposals[rng.exponential(size=3 * count) > proposals.sum(axis=1) ** 2 / 2][:count]

    return ReferenceDistribution(
        1000, draw, lambda x: -np.sum(x**4, axis=1) - x.sum(axis=1) ** 2 / 2 - log_mass
    )


def build_distributions() -> dict[str, ReferenceDistribution]:
    dirichlet = stats.dirichlet([2, 3, 4])
    return {
        "Gaussian, 2-D": build_joint_distribution(
            1000, stats.multivariate_normal([1, -2], [[1, 1.2], [1.2, 4]])
        ),
        "Gamma(3), 1-D": build_product_distribution(500, stats.gamma(3), 1),
        "Rotated gamma(2), 2-D": build_product_distribution(1000, stats.gamma(2), 2, 30),
        "Logistic, 2-D": build_product_distribution(1000, stats.logistic(), 2),
        "Quartic, 2-D": build_quartic_distribution(),
        "Dirichlet, 2-D": ReferenceDistribution(
            1000, lambda count, rng: dirichlet.rvs(count, rng)[:, :2], lambda x: dirichlet.logpdf(x.T)
        ),
        "Laplace, 1-D": build_product_distribution(500, stats.laplace(), 1),
        "Rotated gamma(2), 3-D": build_product_distribution(1000, stats.gamma(2), 3, 30),
        "Rotated gamma(2), 4-D": build_product_distribution(1000, stats.gamma(2), 4, 30),
        "Student-t(3), 2-D": build_joint_distribution(1000, stats.multivariate_t([0, 0], df=3)),
    }


def fit_best_mixture(rows: Array) -> GaussianMixture:
    """The Gaussian mixture of 1 to 10 components with the lowest BIC."""
    mixtures = (
        GaussianMixture(component_count, n_init=3, random_state=0).fit(rows)
        for component_count in range(1, 11)
    )
    return min(mixtures, key=lambda mixture: mixture.bic(rows))


ESTIMATORS: dict[str, Callable[[Array, Array], Array]] = {
    "ours": lambda rows, test: ex.fit(rows, s="auto").logpdf(test),
    "Gaussian": lambda rows, test: stats.multivariate_normal(*stats.multivariate_normal.fit(rows)).logpdf(
        test
    ),
    "kernel estimate": lambda rows, test: stats.gaussian_kde(rows.T).logpdf(test.T),
    "mixture": lambda rows, test: fit_best_mixture(rows).score_samples(test),
}


def run_benchmarks() -> Iterator[Measurement]:
    ratios = []
    for name, distribution in build_distributions().items():
        losses: dict[str, list[Array]] = {estimator: [] for estimator in ESTIMATORS}
        for seed in SEEDS:
            rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
            rows, test = (
                distribution.draw(distribution.row_count, rng),
                distribution.draw(TEST_POINT_COUNT, rng),
            )
            true_log_densities = distribution.logpdf(test)
            for estimator, logpdf in ESTIMATORS.items():
                losses[estimator].append(true_log_densities - logpdf(rows, test))
        own_losses = np.concatenate(losses.pop("ours"))
        peer = min(losses, key=lambda estimator: np.mean(losses[estimator]))
        peer_losses = np.concatenate(losses[peer])
        ratios.append(own_losses.mean() / peer_losses.mean())
        error = stats.sem(own_losses - ratios[-1] * peer_losses) / peer_losses.mean()
        own_kl, peer_kl = own_losses.mean(), peer_losses.mean()
        note = f"± {error:.2f} (test points); {own_kl:.4f} against the {peer}'s {peer_kl:.4f}"
        yield Measurement(name, ratios[-1], "× the best peer's KL", max_goal=1.25, note=note)
    yield Measurement("Geometric mean", float(stats.gmean(ratios)), "× the best peer's KL", max_goal=0.5)
