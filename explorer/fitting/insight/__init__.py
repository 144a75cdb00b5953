"""Summaries, marginals, regions, outliers and goodness of fit, for any `DensityModel`."""
