"""The figures of the Concavity page."""
