"""The mass of a fitted density by cubature in the data's units, sharing no code with the fit's ray rules."""

import math
from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.stats import qmc

from explorer._util.arrays import Array
from explorer.fitting.model import FittedDensity

type CubeMap = Callable[[Array], tuple[Array, Array]]
"""Maps points of the unit cube to points of a support, and returns them with the Jacobian determinant."""


def map_to_box(cube: Array) -> tuple[Array, Array]:
    """Map onto [0, 1]ᵖ."""
    return cube, np.ones(len(cube))


def map_to_simplex(cube: Array) -> tuple[Array, Array]:
    """Map onto the standard simplex, by stick breaking."""
    dimension = cube.shape[1]
    remaining = np.cumprod(cube ** (1 / np.arange(dimension, 0, -1)), axis=1)
    return -np.diff(remaining, prepend=1), np.full(len(cube), 1 / math.factorial(dimension))


def map_to_cross_polytope(cube: Array) -> tuple[Array, Array]:
    """Map onto the unit l1 ball, with one copy of the points in each orthant."""
    points, jacobians = map_to_simplex(cube)
    signs = np.array(list(product([-1, 1], repeat=cube.shape[1])))
    return np.concatenate(signs[:, None] * points), np.tile(jacobians, len(signs))


def map_to_orthant(cube: Array) -> tuple[Array, Array]:
    """Map onto x ≥ 0, as exponential variables of mean 1.2."""
    return -1.2 * np.log1p(-cube), np.prod(1.2 / (1 - cube), axis=1)


def compute_reference_mass(model: FittedDensity, cube_map: CubeMap, log2_count: int) -> tuple[float, float]:
    """Return the mass and its standard error, from 8 scrambled Sobol sets of 2^`log2_count` points."""
    masses = []
    for seed in range(8):
        cube = qmc.Sobol(model.dimension, rng=seed, bits=50).random_base2(log2_count)
        points, jacobians = cube_map(cube)
        masses.append(model.pdf(points) @ jacobians / len(cube))
    return float(np.mean(masses)), float(np.std(masses, ddof=1) / math.sqrt(len(masses)))
