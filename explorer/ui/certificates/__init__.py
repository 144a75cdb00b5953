"""The Certificates page: one module for each view, with shared `inputs` and `evidence`."""
