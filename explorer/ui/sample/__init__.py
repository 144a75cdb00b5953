"""The Sample page: one module for each of its three tasks, with their diagnostics and downloads."""
