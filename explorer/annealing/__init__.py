"""`integrate` and `maximize`: chains that pass through a sequence of tempered densities."""
