"""The Tour: lessons that open a page with preset controls, and the panel that accompanies them."""
