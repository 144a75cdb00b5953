"""What samplers must know about a typed formula, found by multi-start ascent: its peaks, modes and poles."""
