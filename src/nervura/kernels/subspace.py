"""Randomized subspace iteration for the leading principal axes of a matrix."""

import numpy as np
from scipy import linalg

from nervura.kernels.arrays import Floats, Rows


def estimate_principal_axes(points: Rows, n_axes: int, n_iterations: int) -> Floats:
    """Return `n_axes` orthonormal rows that approximate the leading right singular subspace.

    `points` is an array, a sparse matrix or a linear operator, and is not centered here. The seed
    is fixed, so the result is deterministic.
    """
    test_matrix = np.random.default_rng(0).standard_normal((points.shape[0], n_axes))
    axes = _orthonormalize_columns(points.T @ test_matrix)
    for _ in range(n_iterations):
        axes = _orthonormalize_columns(points.T @ (points @ axes))
    return axes.T


def _orthonormalize_columns(matrix: Floats) -> Floats:
    basis: Floats = linalg.qr(matrix, mode="economic", check_finite=False)[0]
    return basis
