"""The Sample page's figures: draws, the phases of an integral, and the path to a maximum."""
