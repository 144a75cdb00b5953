"""The sampling paper's inequalities: their constants, and both of their sides."""

import math

import numpy as np
import pytest

import explorer as ex
from explorer.densities.target import Target
from explorer.mixing.conductance import compute_plane_profile
from explorer.mixing.theory import cauchy, one_step
from explorer.mixing.theory.smoothness import compute_uncorrected_radius, lemma_5_radius, log_alpha
from explorer.mixing.theory.theorems import constants

SQUARE, CORNER = ex.Box([-1, -1], [1, 1]), ex.Box([0.5, 0.5], [1, 1])


def test_theorem_5_uniform_square_matches_closed_form():
    problem_constants = constants(ex.Uniform(), SQUARE, start=CORNER)
    assert (problem_constants.delta, problem_constants.log_alpha) == (1, 0)
    assert math.exp(problem_constants.log_warmness) == pytest.approx(16)
    radius = 0.25 / (16 * 16 * math.sqrt(2))
    steps = 2**19 * 2 * 8 / radius**2 * math.log(128)
    assert np.exp(problem_constants.theorem_5(0.25)) == pytest.approx([radius, steps])


@pytest.mark.parametrize(
    ("density", "start"), [(ex.SConcave(-1.5), CORNER), (ex.SConcave(1), None), (ex.Uniform(), np.zeros(2))]
)
def test_theorem_5_failed_hypothesis_returns_none(density, start):
    assert constants(density, SQUARE, start=start).theorem_5(0.25) is None


def test_warmness_centered_ball_matches_radial_operator():
    ball, start = ex.Ball([0] * 10, 5), ex.Ball([0] * 10, 1)
    problem_constants = constants(ex.Cauchy(), ball, start=start)
    start_mass = 1 - ex.tv_decay(ex.Cauchy(), ball, radius=1, start=start, steps=0, method="best").exact[0]
    assert problem_constants.log_warmness == pytest.approx(
        -math.log(start_mass), abs=4 * problem_constants.log_warmness_error
    )
    assert problem_constants.log_warmness_error < 0.07


def test_log_alpha_gaussian_on_cube_is_attained_at_vertex():
    result = log_alpha(Target(ex.Gaussian(), ex.Box([-2] * 9, [2] * 9)), np.array([1.0]))
    assert result == pytest.approx((7**2 - 6**2) / 2)


@pytest.mark.parametrize("seed", range(25))
def test_lemma_5_radius_random_instance_bounds_density_ratio(seed):
    rng = np.random.default_rng(seed)
    dimension = int(rng.integers(1, 7))
    density = [ex.SConcave(rng.uniform(-1, 0.1)), ex.Gaussian(), ex.Cauchy(), ex.StudentT(3)][seed % 4]
    body = ex.Box(-rng.uniform(0.5, 2, dimension), rng.uniform(0.5, 2, dimension))
    delta = rng.uniform(0.2, 1.5)
    log_alpha_value = log_alpha(Target(density, body), np.array([delta]))[0]
    factor = math.exp(rng.uniform(0.05, 0.95) * log_alpha_value)
    radius = lemma_5_radius(density.get_concavity(dimension), log_alpha_value, delta, factor)

    points = body.sample_uniform(3000, rng) * rng.random((3000, 1))
    outward = radius * points / np.linalg.norm(points, axis=1, keepdims=True)
    drops = density.log_density(points) - density.log_density(points + outward)
    assert drops.max() <= math.log(factor) + 1e-9


def test_lemma_5_radius_s_family_is_tight_only_when_corrected():
    def compute_ratio(distance):
        return math.exp(-ex.SConcave(-0.5).log_density([[distance]])[0])

    assert compute_ratio(18) == pytest.approx(100)
    assert compute_ratio(compute_uncorrected_radius(-0.5, math.log(100), 18)) == pytest.approx(4)
    assert compute_ratio(lemma_5_radius(-0.5, math.log(100), 18)) == pytest.approx(2)
    assert lemma_5_radius(1e-9, 3, 1) == pytest.approx(lemma_5_radius(0, 3, 1))


def test_lemma_2_lazy_walk_bounds_exact_distance():
    line, start = ex.Box([-1], [1]), ex.Box([0], [1])
    tv = ex.tv_decay(ex.Uniform(), line, radius=0.8, start=start, steps=1500, lazy=True, method="best")
    phi = ex.conductance(ex.Uniform(), line, radius=0.8, lazy=True)
    s_conductance, _, cut = phi.s_conductance(0.1)
    assert s_conductance == pytest.approx(0.05 / 0.4, rel=0.01) and cut.mass == 0.5
    bound = constants(ex.Uniform(), line, start=start).compute_lemma_2_bound(
        0.1, s_conductance, np.arange(1501)
    )
    assert (tv.exact <= bound).all() and bound[[0, -1]] == pytest.approx([1.1, 0.1], abs=1e-4)


def test_roomy_mass_uniform_interval_matches_closed_form():
    line, radii = ex.Box([-1], [1]), np.array([0.05, 0.2, 0.8])
    interior = one_step.roomy_mass(Target(ex.Uniform(), line), radii)
    assert (np.abs(interior.mass - (1 - radii / 2)) < 4 * interior.mass_error).all()
    assert (np.abs(interior.mean_acceptance - (1 - radii / 4)) < 4 * interior.mean_acceptance_error).all()
    assert (interior.mass > constants(ex.Uniform(), line).compute_lemma_6_bound(radii)).all()


def test_lemma_6_steep_density_holds_only_when_corrected():
    density, body, radii = ex.Formula("exp(-20 * x1)"), ex.Box([0], [2]), np.array([0.003, 0.03])
    problem_constants, interior_mass = constants(density, body), np.exp(-20 * radii / 2)
    assert problem_constants.log_alpha == pytest.approx(20)
    assert (problem_constants.compute_lemma_6_bound(radii) <= interior_mass).all()
    assert (problem_constants.compute_lemma_6_bound(radii, corrected=False) > interior_mass).all()


@pytest.mark.parametrize("dimension", [1, 2, 10, 100])
def test_lemma_7_any_dimension_brackets_cap_fraction(dimension):
    lower_bound, cap_fraction, upper_bound = one_step.lemma_7(dimension, np.linspace(0.01, 4, 50))
    assert (lower_bound <= cap_fraction + 1e-12).all() and (cap_fraction < upper_bound).all()


def test_overlap_interior_balls_matches_intersection_volume():
    dimension, separations = 5, np.array([0.05, 0.3, 0.9])
    target = Target(ex.Uniform(), ex.Ball([0] * dimension, 5))
    estimate = one_step.overlap(target, 1.0, np.zeros(dimension), np.eye(dimension)[0], separations)
    intersection_fraction = one_step.lemma_7(
        dimension, separations / 2 * math.sqrt(dimension)
    ).doubled_cap_fraction
    assert (np.abs(estimate.distance - (1 - intersection_fraction)) < 4 * estimate.error).all()


def test_overlap_coincident_points_equals_rejection_probability():
    target = Target(ex.SConcave(0), ex.Box([-5], [5]))
    estimate = one_step.overlap(target, 1.0, np.zeros(1), np.ones(1), np.array([1e-9]))
    assert estimate.distance[0] == pytest.approx(math.exp(-1), abs=4 * estimate.error[0])


def test_lemma_9_max_radius_bounds_flow():
    problem_constants = constants(ex.Cauchy(), ex.Simplex(3))
    radius = problem_constants.compute_lemma_9_radius(0.1)
    profile = compute_plane_profile(ex.Cauchy(), ex.Simplex(3), [1, 0, 0], radius=radius)
    assert (
        profile.flow > 10 * problem_constants.compute_lemma_9_bound(radius, 0.1, profile.smaller_side_mass)
    ).all()


def test_plane_profile_wide_slab_matches_closed_form():
    # In a wide slab, the flow across x₁ = c is the density 1/2 times E[max(z₁, 0)] = 3r/16 for a step z.
    slab = ex.Box([-1, -1e4, -1e4], [1, 1e4, 1e4])
    profile = compute_plane_profile(ex.Uniform(), slab, [1, 0, 0], radius=0.2)
    central_cuts = slice(5, -5)
    assert (np.abs(profile.flow - 0.2 * 3 / 32)[central_cuts] < 5 * profile.flow_error[central_cuts]).all()


@pytest.mark.parametrize("dimension", [1, 2, 10, 100])
def test_cauchy_propositions_any_dimension_hold(dimension):
    distance = np.geomspace(0.01, 1e4, 60)
    tail, bound = cauchy.tail(dimension, distance)
    assert (tail <= bound).all()
    ratio, lower_bound = cauchy.least_ratio(dimension, 0.03 / math.sqrt(dimension), distance)
    assert (lower_bound <= ratio).all() and ratio.min() < 0.99


def test_cauchy_tail_and_scale_known_cases_match_closed_forms():
    assert cauchy.tail(1, np.array([3.0])).probability == pytest.approx(1 - 2 * math.atan(3) / math.pi)
    assert cauchy.compute_scale(ex.Cauchy(A=[2, 0.25]), 2) == pytest.approx(4)
    assert cauchy.compute_scale(ex.Gaussian(), 2) is None
