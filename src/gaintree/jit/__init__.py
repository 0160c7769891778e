"""Kernels: loops that run as plain Python for small work, and compiled by Numba for the rest."""
