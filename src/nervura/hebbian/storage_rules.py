"""Rules that store bipolar (-1 and 1) patterns in a symmetric matrix with a zero diagonal."""

import numpy as np
from scipy import linalg

from nervura.kernels.arrays import Floats


def apply_hebb_rule(weights: Floats, patterns: Floats) -> Floats:
    """Return `weights` plus each pattern's outer product divided by the number of units."""
    # Without the copy, NumPy calls the symmetric BLAS product, which is slower for this shape.
    result = patterns.T @ patterns.copy()
    result /= len(weights)
    result += weights
    np.fill_diagonal(result, 0)
    return result


def apply_storkey_rule(weights: Floats, patterns: Floats) -> Floats:
    """Return `weights` after Hebbian updates that subtract each pattern's local fields."""
    n_units, weights = len(weights), weights.copy()
    for pattern in patterns:
        residual = (pattern / 2 - weights @ pattern) / n_units
        weights *= 1 + 2 / n_units
        weights += np.column_stack([pattern, residual]) @ np.vstack([residual, pattern])
        np.fill_diagonal(weights, 0)
    return (weights + weights.T) / 2


def compute_projection_weights(patterns: Floats) -> Floats:
    """Return the projector onto the span of `patterns`, which suits correlated patterns too."""
    basis = linalg.orth(patterns.T)
    weights: Floats = basis @ basis.T
    np.fill_diagonal(weights, 0)
    return weights
