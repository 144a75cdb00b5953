"""The Isoperimetry page, with one module for each view."""
