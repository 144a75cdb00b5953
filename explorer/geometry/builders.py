"""Constructors of polytopes from typed inequalities, a table of A and b, points, or a random seed."""

import numpy as np
from numpy.typing import ArrayLike

from explorer import limits
from explorer._util.arrays import Array
from explorer._util.seeds import SeedLike, resolve_seed
from explorer._util.validation import validate_array, validate_integer
from explorer.errors import InputError
from explorer.expressions.linear_systems import parse_linear_system
from explorer.geometry.bodies import normalize_rows, validate_dimension
from explorer.geometry.hull import find_facets
from explorer.geometry.labels import get_labels, infer_names
from explorer.geometry.polytope import Polytope

_RANK_TOLERANCE = 1e-10
"""A singular value of the points below this fraction of the largest gives an equality. Empirical."""
_COEFFICIENT_TOLERANCE = 1e-13
"""A facet's coefficient below this fraction of its largest, about 500 ulps, is rounding error."""


def from_inequalities(text: str) -> tuple[Polytope, list[str]]:
    """Build a polytope from linear inequalities and equalities.

    Parameters
    ----------
    text : str
        Relations such as ``0 <= x + 2y <= 3`` or ``a + b = 1``, separated by newlines, semicolons, commas
        or ``and``. x1, x2, … and x, y, z keep their positions; other names are in order of first appearance.

    Returns
    -------
    body : Polytope
        The set of solutions.
    names : list of str
        The variable names in the order of the coordinates, as in ``body.names``.

    Raises
    ------
    InputError
        If `text` is ambiguous or not linear, or the set is empty or a single point.

    Examples
    --------
    >>> from_inequalities("x + 2y <= 3; x >= 0; 0 <= y <= 1")[1]
    ['x', 'y']
    """
    system = parse_linear_system(text)
    return Polytope(system.A, system.b, system.A_eq, system.b_eq, names=system.names), system.names


def from_table(table: ArrayLike) -> Polytope:
    """Build the polytope A·x ≤ b from the augmented matrix [A | b].

    Parameters
    ----------
    table : array_like of shape (m, n + 1)
        One inequality in each row, with b in the last column. A DataFrame's other columns give `names`.

    Returns
    -------
    Polytope
        A body with n coordinates.
    """
    rows = validate_array("The table of A and b", table, ndim=2, allow_infinite=True)
    if rows.shape[1] < 2:
        raise InputError("The table needs a column for each variable, and then one for b.")
    names = infer_names((get_labels(table) or ())[:-1])
    return Polytope(rows[:, :-1], rows[:, -1], names=names)


def from_points(points: ArrayLike) -> Polytope:
    """Build the convex hull of points.

    Parameters
    ----------
    points : array_like of shape (m, n)
        One point in each row, at least two of them distinct. A DataFrame's columns give `names`.

    Returns
    -------
    Polytope
        The hull, with one inequality for each facet. It has equality constraints if the points' affine hull
        has fewer than n dimensions.

    Raises
    ------
    InputError
        If the hull has more than 5,000 facets, or is too expensive or ill-conditioned to enumerate.
    """
    point_array = validate_array("points", points, ndim=2)
    limits.HULL_POINTS.check_value(len(point_array))
    if not point_array.size:
        raise InputError("There are no points. Give one point in each row.")
    validate_dimension(point_array.shape[1])
    centroid, widths = point_array.mean(axis=0), np.ptp(point_array, axis=0)
    if not widths.any():
        raise InputError("A hull needs at least two different points, one in each row.")
    widths[widths == 0] = 1.0
    _, singular_values, axes = np.linalg.svd(np.linalg.qr((point_array - centroid) / widths, mode="r"))
    rank = int((singular_values > _RANK_TOLERANCE * singular_values[0]).sum())
    whitening, A_eq = axes[:rank] / singular_values[:rank, None] / widths, axes[rank:] / widths
    facets = find_facets((point_array - centroid) @ whitening.T)
    A = facets[:, :-1] @ whitening
    contributions = np.abs(A * widths)
    A[contributions < _COEFFICIENT_TOLERANCE * contributions.max(axis=1, keepdims=True)] = 0
    names = infer_names(get_labels(points))
    return Polytope(A, A @ centroid - facets[:, -1], A_eq, A_eq @ centroid, names=names)


def random_polytope(dimension: int, walls: int, seed: SeedLike = 0) -> Polytope:
    """Build a bounded polytope whose facets are tangent to the unit ball in random directions.

    Parameters
    ----------
    dimension : int
        The number of coordinates, 1 or more.
    walls : int
        The number of constraints, at least ``dimension + 1``.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the normals.

    Returns
    -------
    Polytope
        A·x ≤ 1, where A has shape (walls, dimension) and rows of length 1.
    """
    seed = resolve_seed(seed)
    dimension = validate_dimension(dimension)
    constraint_count = validate_integer("The number of constraints (walls)", walls, min_value=dimension + 1)
    limits.CONSTRAINTS.check_value(constraint_count)
    rng = np.random.default_rng(seed)
    normals = rng.standard_normal((constraint_count, dimension))
    # Normals that span ℝⁿ and sum to zero leave no recession direction.
    return Polytope(normalize_rows(normals - normals.mean(axis=0)), np.ones(constraint_count))


def random_rotation(dimension: int, seed: SeedLike = 0) -> Array:
    """Draw an orthogonal matrix from the Haar measure, for use with `Body.transformed`.

    Parameters
    ----------
    dimension : int
        The order of the matrix, 1 or more.
    seed : int, numpy.random.Generator or None, default 0
        The seed of the draw.

    Returns
    -------
    ndarray of shape (dimension, dimension)
        The matrix. Its determinant is 1 or −1.
    """
    seed = resolve_seed(seed)
    dimension = validate_dimension(dimension)
    rng = np.random.default_rng(seed)
    orthogonal, triangular = np.linalg.qr(rng.standard_normal((dimension, dimension)))
    return np.asarray(orthogonal * np.sign(np.diag(triangular)))
