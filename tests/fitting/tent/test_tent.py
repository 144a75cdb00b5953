"""The Cule-Samworth-Stewart estimator, against other programs, closed forms and its optimality conditions."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import ConvexHull

from explorer.errors import InputError
from explorer.fitting.tent.estimator import log_concave_mle
from explorer.fitting.tent.ladder import climb
from explorer.tables.catalog import EXAMPLE_FOLDER

LATTICE = np.indices((7, 7)).reshape(2, -1).T


def load_example(table, columns):
    return pd.read_csv(EXAMPLE_FOLDER / f"{table}.csv")[columns]


@pytest.mark.parametrize(
    ("table", "columns", "expected"),
    [  # From the R packages LogConcDEAD and logcondens, accurate to 0.001.
        ("faithful", ["eruptions"], -1.2167),
        ("faithful", ["eruptions", "waiting"], -4.3145),
        ("penguins", ["body_mass_g"], -8.0061),
        ("penguins", ["bill_length_mm", "bill_depth_mm"], -4.8837),
        ("wdbc_pcs", ["pc1", "pc2"], -4.6345),
    ],
)
def test_log_concave_mle_example_data_matches_reference_likelihood(table, columns, expected):
    assert log_concave_mle(load_example(table, columns)).log_likelihood == pytest.approx(expected, abs=1e-3)


def test_log_concave_mle_univariate_satisfies_optimality_conditions():
    """Dümbgen and Rufibach: ∫F never exceeds the data's, and equals it at each knot."""
    rng = np.random.default_rng(0)
    rows, weights = rng.gamma(3, size=300).round(1), rng.dirichlet(np.ones(300))
    tent = log_concave_mle(rows, weights)
    x = np.linspace(rows.min(), rows.max(), 100_001)
    density = np.exp(tent.logpdf(x))

    def compute_excess(point):
        return np.trapezoid(np.maximum(point - x, 0) * density, x) - weights @ np.maximum(point - rows, 0)

    assert np.trapezoid(density, x) == pytest.approx(1, abs=1e-7)
    assert max(map(compute_excess, np.unique(rows))) < 1e-6
    assert [compute_excess(knot) for knot in tent.knots[:, 0]] == pytest.approx(
        np.zeros(len(tent.knots)), abs=1e-6
    )
    assert (np.diff(np.diff(tent.log_densities) / np.diff(tent.knots[:, 0])) < 0).all()


def test_log_concave_mle_bivariate_is_concave_with_unit_mass_and_sample_mean():
    rows = np.random.default_rng(1).gamma(3, size=(40, 2))
    tent = log_concave_mle(rows)
    steps = np.ptp(rows, axis=0) / 150
    grid = rows.min(axis=0) + (np.indices((150, 150)).reshape(2, -1).T + 0.5) * steps
    masses = np.exp(tent.logpdf(grid)) * steps.prod()
    assert masses.sum() == pytest.approx(1, abs=3e-3)
    assert masses @ grid / masses.sum() == pytest.approx(rows.mean(axis=0), abs=0.01)
    a, b = rows[np.random.default_rng(2).integers(40, size=(2, 500))]
    middle = 0.999 * (a + b) / 2 + 0.001 * rows.mean(axis=0)
    assert (tent.logpdf(middle) >= (tent.logpdf(a) + tent.logpdf(b)) / 2 - 0.01).all()
    assert tent.logpdf([[-5, 0], [np.inf, 1]]).tolist() == [-np.inf, -np.inf]


@pytest.mark.parametrize("rows", [LATTICE, [[0, 0], [2, 0], [0, 1]], np.exp(1j * np.arange(9) * np.pi / 4.5)])
def test_log_concave_mle_evenly_spaced_points_gives_uniform_density(rows):
    rows = np.column_stack([rows.real, rows.imag]) if np.iscomplexobj(rows) else np.array(rows)
    assert log_concave_mle(rows).log_likelihood == pytest.approx(-np.log(ConvexHull(rows).volume), abs=1e-4)


@pytest.mark.parametrize(("shear", "offset"), [(0.3, 0), (1.7, 1e6), (1e3, -5)])
def test_log_concave_mle_sheared_collinear_points_keeps_likelihood(shear, offset):
    rows = np.array([*([k, 0] for k in range(50)), [10, 6]])
    transformed = log_concave_mle(rows @ [[1, shear], [0, 1]] + offset)
    assert transformed.log_likelihood == pytest.approx(log_concave_mle(rows).log_likelihood, abs=1e-4)


def test_log_concave_mle_repeated_rows_match_weights():
    counts = np.random.default_rng(0).poisson(30 * np.exp(-np.abs(LATTICE - 3).sum(axis=1) / 2))
    repeated = log_concave_mle(np.repeat(LATTICE, 5 * counts, axis=0))
    assert repeated.observations.row_count > 600
    assert repeated.log_likelihood == pytest.approx(log_concave_mle(LATTICE, counts).log_likelihood, abs=1e-4)


@pytest.mark.parametrize(("shape", "cause"), [((601, 2), "at most 600"), ((20, 3), "one or two columns")])
def test_log_concave_mle_over_limit_raises(shape, cause):
    with pytest.raises(InputError, match=cause):
        log_concave_mle(np.random.default_rng(0).normal(size=shape))


@pytest.mark.parametrize("columns", [["waiting"], ["eruptions", "waiting"]])
def test_climb_increasing_degree_approaches_tent_likelihood(columns):
    sweep = climb(load_example("faithful", columns))
    gaps = [sweep.tent.log_likelihood - model.log_likelihood for model in sweep.models.values()]
    assert gaps == sorted(gaps, reverse=True)
    assert 0 < gaps[-1] < gaps[0] / 3
