"""The Concavity page, with one module for each view.

The Isoperimetry page reuses `hypothesis`, `notation` and `segment_input`. Nothing here imports from it.
"""
