"""Figures of the Descent page, and the data that only they use."""
