"""The parser of formulas, inequalities and polynomials, and its back ends: tapes, matrices and LaTeX."""
