"""One density (1 − s·g)^(1/s) with g sos-convex: its likelihood, solver, quadrature, sampler and file."""
