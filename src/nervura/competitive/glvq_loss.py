"""The GLVQ loss, `sigmoid(steepness * (d+ - d-) / (d+ + d-))`, and its gradients.

d+ is the squared distance to the nearest prototype of the row's class, and d- to the nearest of any
other class. Both are measured after a projection, which is None, diagonal (1-D) or a matrix (2-D).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from nervura.kernels.arrays import Floats, Ints, Rows, make_readonly, to_dense
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.row_operations import add_row, sum_row_squares, to_kernel_matrix


class MiniBatch(NamedTuple):
    """The rows, class indices and sample weights of one gradient step."""

    X: Rows
    y: Ints
    weights: Floats


def apply_projection(X: Rows, projection: Floats | None) -> Rows:
    """Multiply `X` by a `(n_components, n_features)` matrix, or by one factor per feature."""
    if projection is None:
        return X
    if projection.ndim == 2:
        return X @ projection.T
    return (X @ sparse.diags_array(projection)).tocsr() if sparse.issparse(X) else X * projection


def compute_loss_and_gradients(
    batch: MiniBatch,
    prototypes: Floats,
    prototype_classes: Ints,
    projection: Floats | None,
    steepness: float,
    is_cosine: bool,
) -> tuple[float, Floats, Floats | None]:
    """Return the weighted sum of the loss, and its gradients for `prototypes` and `projection`.

    If `is_cosine` and `projection` is None, the rows must have unit norm.
    """
    rows, points = batch.X, apply_projection(prototypes, projection)
    if has_projection := projection is not None:
        rows = to_dense(apply_projection(rows, projection))
    if is_cosine:
        points, point_norms = _normalize_vectors(points)
        rows, row_norms = _normalize_vectors(rows) if has_projection else (rows, 1)
    dot_products = np.ascontiguousarray(rows @ points.T)
    point_gradients = np.zeros(points.shape)
    row_gradients = np.zeros((len(dot_products), points.shape[1] if has_projection else 0))
    loss = _accumulate_gradients(
        to_kernel_matrix(rows),
        batch.y,
        batch.weights,
        make_readonly(points),
        prototype_classes,
        steepness,
        dot_products,
        np.zeros((2, len(points))),
        point_gradients,
        row_gradients,
    )
    if is_cosine:
        point_gradients = _remove_radial_components(point_gradients, points) / point_norms
    if projection is None:
        return loss, point_gradients, None
    if is_cosine:
        row_gradients = _remove_radial_components(row_gradients, rows) / row_norms
    if projection.ndim == 2:
        matrix_gradient = point_gradients.T @ prototypes + row_gradients.T @ batch.X
        return loss, point_gradients @ projection, matrix_gradient
    diagonal_gradient = np.einsum("ij,ij->j", point_gradients, prototypes)
    diagonal_gradient += np.einsum("ij,ij->j", row_gradients, to_dense(batch.X))
    return loss, point_gradients * projection, diagonal_gradient


def _normalize_vectors(vectors: Floats) -> tuple[Floats, Floats]:
    """Return the unit vectors, and the norms as a column."""
    norms = np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
    return vectors / norms, norms


def _remove_radial_components(gradients: Floats, unit_vectors: Floats) -> Floats:
    """Subtract from each gradient its component along the corresponding unit vector."""
    radial: Floats = unit_vectors * np.einsum("ij,ij->i", gradients, unit_vectors)[:, None]
    return gradients - radial


@inline
def _find_nearest_pair(
    dot_products: Floats, squared_norms: Floats, prototype_classes: Ints, label: int
) -> tuple[int, int, float, float]:
    """Return the nearest unit of class `label`, the nearest of any other class, and their costs.

    A cost is the squared distance minus the row's squared norm. A missing unit is -1.
    """
    correct_unit, wrong_unit, correct_cost, wrong_cost = -1, -1, math.inf, math.inf
    for unit in range(len(prototype_classes)):
        cost = squared_norms[unit] - 2 * dot_products[unit]
        if prototype_classes[unit] == label:
            if cost < correct_cost:
                correct_unit, correct_cost = unit, cost
        elif cost < wrong_cost:
            wrong_unit, wrong_cost = unit, cost
    return correct_unit, wrong_unit, correct_cost, wrong_cost


@kernel
def _accumulate_gradients(
    rows: Any,
    y: Ints,
    weights: Floats,
    points: Floats,
    prototype_classes: Ints,
    steepness: float,
    dot_products: Floats,
    buffers: Floats,
    point_gradients: Floats,
    row_gradients: Floats,
) -> float:
    """Add to `point_gradients` and `row_gradients`, and return the loss.

    `buffers` must be zero. `row_gradients` is skipped if it has no columns. Ties go to the lowest
    index.
    """
    loss, squared_norms, coefficient_sums = 0.0, buffers[0], buffers[1]
    for unit in range(len(points)):
        squared_norms[unit] = sum_row_squares(points, unit)
    for i in range(len(y)):
        correct_unit, wrong_unit, d_plus, d_minus = _find_nearest_pair(
            dot_products[i], squared_norms, prototype_classes, y[i]
        )
        row_squared_norm = sum_row_squares(rows, i)
        d_plus, d_minus = max(0.0, d_plus + row_squared_norm), max(0.0, d_minus + row_squared_norm)
        if correct_unit < 0 or wrong_unit < 0 or d_plus + d_minus <= 1e-12:
            continue
        sigmoid = 1 / (1 + math.exp(-steepness * (d_plus - d_minus) / (d_plus + d_minus)))
        loss += weights[i] * sigmoid
        slope = 4 * weights[i] * steepness * sigmoid * (1 - sigmoid) / (d_plus + d_minus) ** 2
        for unit, coefficient in (correct_unit, slope * d_minus), (wrong_unit, -slope * d_plus):
            coefficient_sums[unit] += coefficient
            add_row(rows, i, -coefficient, point_gradients[unit])
            if row_gradients.shape[1]:
                add_row(rows, i, coefficient, row_gradients[i])
                add_row(points, unit, -coefficient, row_gradients[i])
    for unit in range(len(points)):
        add_row(points, unit, coefficient_sums[unit], point_gradients[unit])
    return loss
