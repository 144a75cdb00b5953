"""Certificates in rational arithmetic.

`search` runs the methods in order. Floating-point methods only propose candidates, which `proofs` verifies.
"""
