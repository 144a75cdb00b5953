"""The views of the Mixing page, and the controls, cached computations and metrics that they share."""
