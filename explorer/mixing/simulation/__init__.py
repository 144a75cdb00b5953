"""Confidence bounds on the distance and the conductance from simulated walkers, in any dimension."""
