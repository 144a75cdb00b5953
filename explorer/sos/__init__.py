"""The cone of sos-convex polynomials: optimisation over it, projection onto it, and certificates.

`cone`, `interior_point` and `gram` serve the fits. `projection`, `nearest` and `approximation` solve conic
programs with CVXPY. `certification` is the entry point to the rational arithmetic in `exact`, which imports
nothing else from this package. `polynomial` parses the input, and `spelling` formats the output.
"""
