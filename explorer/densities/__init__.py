"""Densities, each a profile of a potential, and targets: a density restricted to a body.

- `density`, `families`, `formula`, `rewriting`: the density classes. `potential` evaluates them.
- `target`: the `Target`. `initial_point`, `validation` and `tails` initialise and check it.
- `exact_sampling`, `extent`: independent draws, and length scales.
- `power_means`, `chords`, `chord_search`, `spectrum`: tests of s-concavity, and the theorems' ranges of s.
"""
