"""Transition operators: their invariants on random problems, and closed forms."""

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.mixing.balls import compute_ball_intersection_fraction, sample_unit_ball
from explorer.mixing.operator.evolution import evolve_distribution
from explorer.mixing.operator.grid import build_nested_grids
from explorer.mixing.operator.peaks import locate_peaks
from explorer.mixing.operator.radial import build_nested_radial_grids
from explorer.mixing.operator.window import find_mass_window
from explorer.mixing.starts import Start

BODIES = [
    ex.Box([-1], [2]),
    ex.Box([-1, -0.5], [1, 2]),
    ex.Ball([0.2, 0], 1),
    ex.Simplex(2),
    ex.CrossPolytope(2),
    ex.Ellipsoid([0, 0], [1.5, 0.6]),
    ex.Cone(2),
    ex.Polytope([[1, 2], [-1, 0], [0, -1], [1, -1]], [2, 1, 1, 1]),
]


def build_random_problem(index):
    rng = np.random.default_rng(index)
    densities = [ex.SConcave(rng.uniform(-2, 1)), ex.Cauchy(), ex.Gaussian(), ex.Uniform()]
    body = BODIES[index % len(BODIES)]
    return Target(densities[index % 3 + index // 8], body), body.diameter * rng.uniform(0.08, 0.4)


def build_coarse_grid(target, radius):
    return build_nested_grids(target, radius, find_mass_window(target, radius, locate_peaks(target))).coarse


def assert_stochastic_and_reversible(chain):
    assert chain.transitions.min() >= 0 and chain.acceptance_probabilities.max() <= 1 + 1e-12
    assert chain.mass.sum() == pytest.approx(1)
    flows = chain.transitions.multiply(chain.mass[:, None]).tocsr()
    assert abs(flows - flows.T).max() <= 1e-10 * flows.max()


@pytest.mark.parametrize("index", range(12))
def test_grid_chain_each_body_is_reversible_and_conserves_mass(index):
    target, radius = build_random_problem(index)
    grid = build_coarse_grid(target, radius)
    assert_stochastic_and_reversible(grid.chain)
    start = Start(("corner", "point", "warm")[index % 3]).resolve_for_target(target)
    states = list(
        evolve_distribution(grid.chain, grid.partition_start(start, False), index % 2 == 0, 150, lambda: None)
    )
    assert [state.mass.sum() for state in states] == pytest.approx([1] * len(states))
    assert np.diff([state.distance for state in states]).max() < 1e-9


@pytest.mark.parametrize("index", range(8))
def test_mixing_each_body_satisfies_cheeger_and_bracket(index):
    target, radius = build_random_problem(index)
    phi = ex.conductance(target.density, target.body, radius=radius)
    assert 0 < phi.lower <= phi.cut.conductance <= np.sqrt(2 * phi.spectral_gap)

    start, lazy = Start(("point", "corner", "warm")[index % 3]).resolve_for_target(target), index % 2 == 1
    tv = ex.tv_decay(target.density, target.body, radius=radius, start=start, steps=40, lazy=lazy, seed=index)
    assert (np.diff(tv.exact) <= 0).all()
    assert (tv.lower <= tv.exact + tv.error).all() and (tv.exact - tv.error <= tv.upper).all()
    assert tv.lower[2] > tv.exact[2] - 0.25


@pytest.mark.parametrize(
    ("dimension", "s", "radius"), [(2, 0.5, 0.3), (3, -2, 3), (30, 0, 0.4), (100, -0.01, 0.3)]
)
def test_radial_chain_any_dimension_is_stochastic_and_reversible(dimension, s, radius):
    target = Target(ex.SConcave(s), ex.Ball([0] * dimension, 3))
    assert_stochastic_and_reversible(build_nested_radial_grids(target, radius).coarse.chain)


@pytest.mark.parametrize("start", [np.zeros(2), ex.Ball([0, 0], 0.5), ex.Ball([0, 0], 0.02)])
def test_radial_grid_disc_matches_cartesian_grid(start):
    target = Target(ex.Cauchy(), ex.Ball([0, 0], 2))
    cartesian = ex.tv_decay(target.density, target.body, radius=0.5, start=start, steps=30, method="best")
    radial_grid = build_nested_radial_grids(target, 0.5).fine
    states = evolve_distribution(
        radial_grid.chain, radial_grid.partition_start(start, False), False, 30, lambda: None
    )
    assert cartesian.exact == pytest.approx([state.distance for state in states], abs=0.006)


@pytest.mark.parametrize("dimension", [1, 2, 10, 200])
def test_ball_intersection_fraction_any_dimension_matches_simulation(dimension):
    offsets = sample_unit_ball(4000, dimension, np.random.default_rng(dimension))
    for distance in (0.01, 0.7, 60.0):
        lengths = np.linalg.norm(offsets + distance * np.eye(1, dimension), axis=1)
        fractions = compute_ball_intersection_fraction(
            dimension, 1.0, np.array([distance]), np.quantile(lengths, [0.1, 0.5, 0.9])
        )
        assert fractions == pytest.approx([0.1, 0.5, 0.9], abs=0.03)


@pytest.mark.parametrize(("lazy", "holding_probability"), [(False, 0.75), (True, 0.875)])
def test_tv_decay_radius_covering_body_equals_unmoved_mass(lazy, holding_probability):
    line = ex.Box([0], [1])
    tv = ex.tv_decay(ex.Uniform(), line, radius=2, start=[0.3], steps=20, lazy=lazy, method="best")
    assert tv.exact == pytest.approx(holding_probability ** np.arange(21), abs=1e-4)
    assert ex.conductance(ex.Uniform(), line, radius=2, lazy=lazy).spectral_gap == pytest.approx(
        1 - holding_probability
    )


def test_evolve_distribution_chebyshev_expansion_matches_matrix_power():
    grid = build_coarse_grid(Target(ex.Cauchy(), ex.Box([-6], [6])), 0.3)
    chain, start = grid.chain, grid.partition_start(ex.Box([4], [6]), False)
    step, _, evolved_mass = list(evolve_distribution(chain, start, False, 1000, lambda: None))[-1]
    transitions = chain.transitions.toarray() + np.diag(1 - chain.acceptance_probabilities)
    mass = np.bincount(start.cell_indices, start.weights, len(chain.mass))
    assert evolved_mass == pytest.approx(mass @ np.linalg.matrix_power(transitions, step), abs=1e-11)


def test_spectral_gap_small_radius_matches_diffusion_limit():
    radius = 0.005
    phi = ex.conductance(ex.Uniform(), ex.Box([0], [1]), radius=radius)
    assert phi.spectral_gap == pytest.approx(np.pi**2 * radius**2 / 6, rel=0.005)


def test_tv_decay_rotated_thin_body_is_unchanged():
    rotation = np.array([[0.8, -0.6], [0.6, 0.8]])
    box, start = ex.Box([-2, -0.1], [2, 0.1]), ex.Box([1, -0.1], [2, 0.1])
    aligned, rotated = (
        ex.tv_decay(ex.Cauchy(), body, radius=0.4, start=patch, steps=150, method="best")
        for body, patch in [(box, start), (box.transformed(rotation), start.transformed(rotation))]
    )
    assert (np.abs(rotated.exact - aligned.exact) <= rotated.error + aligned.error).all()
    assert rotated.exact == pytest.approx(aligned.exact, abs=0.005)


def test_mixing_body_with_equalities_matches_body_in_affine_hull():
    embedded = ex.Polytope(-np.eye(3), np.zeros(3), A_eq=[[1, 1, 1]], b_eq=[1])
    vertices = np.sqrt(2) * np.array([[1, 0.5], [0, np.sqrt(3) / 2]])
    triangle = ex.Simplex(2).transformed(vertices, -vertices.sum(axis=1) / 3)
    # The plane is 1/√3 from the origin, so a standard Gaussian on it is one about the triangle's centre.
    gaps = [ex.conductance(ex.Gaussian(), body, radius=0.25).spectral_gap for body in (embedded, triangle)]
    assert gaps[0] == pytest.approx(gaps[1], rel=0.005)
    embedded_tv = ex.tv_decay(
        ex.Gaussian(), embedded, radius=0.25, start=[1 / 3] * 3, steps=10, method="best"
    )
    planar_tv = ex.tv_decay(ex.Gaussian(), triangle, radius=0.25, start=[0, 0], steps=10, method="best")
    assert embedded_tv.exact == pytest.approx(planar_tv.exact, abs=0.005)


def test_spectral_gap_unbounded_body_matches_wide_interval():
    bounded_gap, unbounded_gap = (
        ex.conductance(ex.Gaussian(), ex.Box([-half_width], [half_width]), radius=0.5).spectral_gap
        for half_width in (7, np.inf)
    )
    assert unbounded_gap == pytest.approx(bounded_gap, rel=1e-3)
