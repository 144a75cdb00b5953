"""Internal utilities: array types, Numba compilation, progress, seeds, threads, validation, value objects."""
