"""Warm-up: pilot chains tune the step size, fit the working coordinates and select the walk."""
