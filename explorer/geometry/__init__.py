"""Convex bodies: named bodies, polytopes and hulls, their rounding, and kernels for membership and chords."""
