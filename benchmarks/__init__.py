"""Measurements of speed and accuracy, beside peers in the same run."""
