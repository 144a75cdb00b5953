"""The figures of the Isoperimetry page."""
