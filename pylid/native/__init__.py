"""Numba kernels: how they are compiled, and the vector arithmetic that they share."""
