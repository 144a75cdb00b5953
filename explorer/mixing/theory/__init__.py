"""The sampling paper's bounds on mixing, with their constants and hypotheses."""
