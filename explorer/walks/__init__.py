"""Markov chain sampling of a target: the walks, their tuning, `sample`, diagnostics, and recorded runs."""
