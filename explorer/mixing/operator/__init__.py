"""The discretised transition operator: exact distances and spectral gaps, on Cartesian or radial grids."""
