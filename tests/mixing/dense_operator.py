"""A reference implementation of the ball walk: a dense matrix on a lattice over a whole box."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax


class DenseOperator:
    """The Metropolis chain on the midpoints of cells of side `spacing`, for a NumPy `log_density`."""

    def __init__(self, log_density, lower, upper, radius, spacing):
        axes = [np.arange(low + spacing / 2, high, spacing) for low, high in zip(lower, upper, strict=True)]
        points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
        with np.errstate(divide="ignore"):
            values = log_density(*points.T)
        self.points, self.log_densities = points[np.isfinite(values)], values[np.isfinite(values)]
        self.mass = softmax(self.log_densities)
        # A point on the ball's surface counts for half.
        coverage = np.clip((radius - cdist(self.points, self.points)) / spacing + 0.5, 0, 1)
        self.proposals = coverage * (spacing / radius) ** len(axes) / (2, np.pi)[len(axes) - 1]
        self.log_ratios = self.log_densities - self.log_densities[:, np.newaxis]
        self.transitions = self.proposals * np.exp(np.minimum(self.log_ratios, 0))
        self.transitions += np.diag(1 - self.transitions.sum(axis=1))

    def compute_gap(self):
        laplacian = -self.proposals * np.exp(-np.abs(self.log_ratios) / 2)
        np.fill_diagonal(laplacian, 1 - np.diag(self.transitions))
        return float(eigh(laplacian, eigvals_only=True, subset_by_index=[1, 1])[0])

    def compute_conductance(self, inside):
        flow = self.mass[inside] @ self.transitions[np.ix_(inside, ~inside)].sum(axis=1)
        return float(flow / min(self.mass[inside].sum(), self.mass[~inside].sum()))

    def compute_distances(self, start, step_count):
        """Return the total-variation distance at each step, from the target restricted to a body."""
        mass, distances = softmax(np.where(start.contains(self.points), self.log_densities, -np.inf)), []
        for _ in range(step_count + 1):
            distances.append(np.abs(mass - self.mass).sum() / 2)
            mass = mass @ self.transitions
        return np.array(distances)
