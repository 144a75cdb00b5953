"""The Markov kernels: one file for each walk, their registry, and the compiled loop that runs them."""
