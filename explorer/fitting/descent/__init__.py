"""Projected stochastic gradient descent, as in section 4 of Hu and Cytrynbaum.

`chain` estimates gradients, `iteration` takes the steps, and `solver` implements `fit(method="sgd")`.
`course` builds a reference problem, on which `history`, `bounds` and `noise` measure the algorithm.
"""
