"""Numba kernels and array routines. No I/O."""
