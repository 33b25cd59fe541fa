"""Compilation, caching, SIMD operations and threading for numeric kernels.

This is the only package that imports Numba or llvmlite.
"""
