"""Walks recorded for animation, and the reference draws and marginals that they are compared with."""
