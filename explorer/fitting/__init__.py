"""Maximum-likelihood log-sos-concave densities. Each item below imports only from later ones.

- `estimation`, `storage`: the entry points `fit` and `load`. `tent/` and `descent/` study the estimator.
- `single/`: one sos-concave density. Each kind of model has such a package.
- `model`: `FittedDensity`, the base class of every kind, with the methods for analysts.
- `insight/`: analyses of any kind of model.
- `interface`: `DensityModel`, the members that a kind implements and that analyses may use.
- The other modules: validated rows, findings, cross-validation results, coordinates and supports.
"""
