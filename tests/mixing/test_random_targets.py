"""The order of the bounds on seeded random problems, multimodal and heavy-tailed ones included."""

import math

import numpy as np
import pytest

import explorer as ex


def build_random_problem(seed):
    """Return a density, a body, a radius, a start and whether the walk is lazy."""
    rng = np.random.default_rng([12, seed])
    dimension, half_width = 1 + (seed % 3 == 2), round(rng.uniform(3, 9), 1)
    lower, upper = np.full(dimension, -half_width), np.full(dimension, half_width)
    kind = seed % 7
    if kind < 4:
        terms = []
        for _ in range(rng.integers(2, 4)):
            center = rng.uniform(-0.6, 0.6, dimension) * half_width
            square = "+".join(f"(x{axis + 1}-({value:.2f}))^2" for axis, value in enumerate(center))
            square = f"({square})/{rng.uniform(0.3, 2):.2f}"
            shape = [f"exp(-{square})", f"(1+{square})^(-3)", f"max(1-{square},0)", f"exp(-sqrt(9*{square}))"]
            terms.append(f"{10 ** rng.uniform(-2, 1):.3f}*{shape[kind]}")
        density = ex.Formula("+".join(terms))
    else:
        named = [ex.StudentT(rng.choice([1, 4, 30])), ex.SConcave(rng.uniform(-0.3, 0.3)), ex.Gaussian()]
        density, center = named[kind - 4], np.zeros(dimension)
    bodies = [
        ex.Box(lower, upper),
        ex.Ball(np.zeros(dimension), half_width),
        ex.Box(lower, np.inf * upper),
        ex.Box(np.inf * lower, np.inf * upper),
    ]
    starts = [center + 0.1, ex.Box(center - 0.4, center + 0.3), ex.Ball(center, rng.uniform(0.5, 2))]
    radius = rng.uniform(0.3, 2.5) + 0.5 * (dimension - 1)
    return density, bodies[rng.integers(4)], radius, starts[rng.integers(3)], bool(rng.integers(2))


@pytest.mark.parametrize("seed", range(7))
def test_tv_decay_random_problem_bounds_contain_exact(seed):
    density, body, radius, start, lazy = build_random_problem(seed)
    tv = ex.tv_decay(density, body, radius=radius, start=start, steps=40, lazy=lazy, walkers=2000, seed=seed)
    assert (tv.lower >= 0).all() and (tv.lower <= tv.upper).all() and (tv.upper <= 1).all()
    assert tv.lower[0] > 0 or tv.exact[0] < 0.25
    if tv.exact is None:
        assert not body.bounded
    else:
        assert (tv.lower <= tv.exact + tv.error).all() and (tv.exact - tv.error <= tv.upper).all()


@pytest.mark.parametrize("seed", range(7, 14))
def test_conductance_random_problem_satisfies_cheeger(seed):
    density, body, radius, _, lazy = build_random_problem(seed)
    phi = ex.conductance(density, body, radius=radius, lazy=lazy, draws=5000, seed=seed)
    assert 0 <= phi.lower <= phi.upper <= 1
    for mass_floor in (0.0, 0.1):
        value, error, _ = phi.s_conductance(mass_floor)
        assert phi.lower <= value + error
    if phi.spectral_gap is None:
        assert phi.lower == 0 and phi.notes
        return
    assert phi.lower <= phi.spectral_gap / 2
    assert phi.upper <= math.sqrt(2 * (phi.spectral_gap + phi.gap_error))
    if not phi.is_simulated:
        assert phi.cut.conductance - phi.cut.error <= math.sqrt(2 * (phi.spectral_gap + phi.gap_error))
