"""Both sides of isoperimetric inequalities on slabs, needles and half-spaces, and Theorem 4's cone."""
