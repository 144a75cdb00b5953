"""The `concave-explorer` command: `main` dispatches, `fit` fits a file, and `report` formats the result."""
