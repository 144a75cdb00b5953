"""The vertices of polytopes whose facets are known."""

from itertools import combinations, permutations, product

import numpy as np

PHI = (1 + 5**0.5) / 2


def make_simplex_product(*dimensions):
    factors = [np.eye(dimension + 1)[:, 1:] for dimension in dimensions]
    return np.array([np.concatenate(parts) for parts in product(*factors)])


def make_cube(dimension):
    return make_simplex_product(*[1] * dimension)


def make_cross_polytope(dimension):
    return np.vstack([np.eye(dimension), -np.eye(dimension)])


def make_birkhoff_polytope(n):
    return np.array([np.eye(n)[list(order)].ravel() for order in permutations(range(n))])


def make_hypersimplex(n, weight):
    cube = make_cube(n)
    return cube[cube.sum(axis=1) == weight]


def make_cut_polytope(node_count):
    sides = make_cube(node_count)[: 2 ** (node_count - 1)]
    return np.column_stack([sides[:, i] != sides[:, j] for i, j in combinations(range(node_count), 2)]) * 1.0


def _make_orbit(generators, *, is_even):
    orders = [p for p in permutations(range(4)) if not is_even or np.linalg.det(np.eye(4)[list(p)]) > 0]
    signed = (np.array(generators)[:, None] * (2 * make_cube(4) - 1)).reshape(-1, 4)
    return np.unique(signed[:, orders].reshape(-1, 4) + 0.0, axis=0)


def make_24_cell():
    return _make_orbit([[0.5**0.5, 0.5**0.5, 0, 0]], is_even=False)


def make_600_cell():
    return _make_orbit([[1, 1, 1, 1], [2, 0, 0, 0], [PHI, 1, 1 / PHI, 0]], is_even=True) / 2


def make_120_cell():
    root = 5**0.5
    symmetric = [[0, 0, 2, 2], [1, 1, 1, root], [PHI**-2, PHI, PHI, PHI], [1 / PHI] * 3 + [PHI**2]]
    chiral = [[0, PHI**-2, 1, PHI**2], [0, 1 / PHI, PHI, root], [1 / PHI, 1, PHI, 2]]
    return np.vstack([_make_orbit(symmetric, is_even=False), _make_orbit(chiral, is_even=True)]) / 8**0.5
