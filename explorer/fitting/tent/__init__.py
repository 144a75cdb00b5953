"""The log-concave maximum-likelihood estimator of Cule, Samworth and Stewart.

Its logarithm is a tent function: concave and piecewise linear. `estimator` is the entry point to the
`univariate` and `bivariate` solvers, and `ladder` compares the result with polynomial fits of each degree.
"""
