"""Display titles of the polynomials in `explorer.sos.examples`, by key."""

EXAMPLE_TITLES = {
    "interior": "A tilted bowl",
    "boundary": "On the cone's boundary",
    "two_minima": "Two local minima",
    "perturbed": "Non-convex by 10⁻¹⁰",
    "octic": "Ahmadi–Parrilo octic",
    "sextic": "Ahmadi–Parrilo sextic",
    "plane": "Their sextic, in the plane",
    "quartic": "Ahmadi–Parrilo quartic",
    "motzkin": "Motzkin's polynomial",
    "robinson": "Robinson's form",
    "expanded": "An expanded sum of squares",
    "lowered_motzkin": "Motzkin's, minus 10⁻⁶",
}
