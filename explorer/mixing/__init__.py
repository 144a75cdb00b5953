"""Mixing of the Metropolis ball walk: total-variation distance, conductance, and the paper's bounds.

The entry points are `total_variation`, `conductance` and `sweeps`. They use `operator` for exact results
and `simulation` for confidence bounds. `theory` and `isoperimetry` evaluate the paper's inequalities.
"""
