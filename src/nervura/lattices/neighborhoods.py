"""Neighborhood functions, and their convolution with per-unit values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.devices import copy_to_device, get_namespace
from nervura.kernels.threads import make_slices
from nervura.lattices.lattice import Lattice

_MAX_DENSE_UNITS = 160
"""Up to this unit count, one product with the full neighborhood matrix is fastest."""


def _evaluate_gaussian(u: Floats) -> Floats:
    # The tail is truncated, because products with it would be subnormal and therefore slow.
    return np.where(u < 400, np.exp(-0.5 * np.minimum(u, 400)), 0.0)


NEIGHBORHOODS: dict[str, Callable[[Floats], Floats]] = {
    "gaussian": _evaluate_gaussian,
    "bubble": lambda u: (u <= 1).astype(float),
    "cut_gaussian": lambda u: _evaluate_gaussian(u) * (u <= 1),
    "epanechnikov": lambda u: np.maximum(0, 1 - u),
    "mexican_hat": lambda u: (1 - u / 4) * _evaluate_gaussian(u),
}
"""The neighborhoods, as functions of `u = (distance / radius) ** 2`."""


def evaluate_neighborhood(
    neighborhood: str, squared_distances: Floats, radius: float | Floats
) -> Floats:
    """Return the neighborhood's weights at the given squared lattice distances.

    >>> evaluate_neighborhood("epanechnikov", np.array([0.0, 1.0, 4.0]), radius=2)
    array([1.  , 0.75, 0.  ])
    """
    return NEIGHBORHOODS[neighborhood](squared_distances / np.square(radius))


def convolve_neighborhood(
    lattice: Lattice, values: Any, radius: float, neighborhood: str = "gaussian"
) -> Any:
    """Return each unit's neighborhood-weighted sum of `values`, whose first axis is the unit.

    `values` can be on any device. Only a small lattice allocates an `(n_units, n_units)` matrix.
    """
    xp = get_namespace(values)
    if lattice.n_units <= _MAX_DENSE_UNITS:
        units = np.arange(lattice.n_units)
        weights = evaluate_neighborhood(neighborhood, lattice.squared_offsets, radius)
        matrix = weights.take(lattice.get_offset_indices(units[:, None], units))
        result = copy_to_device(values, matrix) @ xp.reshape(values, (len(units), -1))
        return xp.reshape(result, values.shape)
    grid = xp.reshape(values, (*lattice.shape_3d, -1))
    if neighborhood == "gaussian":
        result = _convolve_separable(xp, lattice, grid, radius)
    else:
        weights = evaluate_neighborhood(neighborhood, lattice.squared_offsets, radius)
        result = _convolve_by_row(xp, grid, weights)
    return xp.reshape(result, values.shape)


def _convolve_1d(xp: Any, weights: Floats, values: Any) -> Any:
    """Convolve the second-to-last axis with `weights`, which has one entry per offset."""
    length = values.shape[-2]
    # A Toeplitz view, whose row i starts at the weight for offset -i.
    matrix = np.ndarray((length, length), float, weights.copy(), 8 * (length - 1), strides=(-8, 8))
    blocks = [
        copy_to_device(values, matrix[rows].copy()) @ values
        for rows in make_slices(length, 2**20 // length)
    ]
    return blocks[0] if len(blocks) == 1 else xp.concat(blocks, axis=-2)


def _convolve_separable(xp: Any, lattice: Lattice, grid: Any, radius: float) -> Any:
    """Apply a Gaussian axis by axis. On hexagons, it is separable within each row parity."""
    layers, rows, columns = lattice.shape_3d
    z, y, x = layers - 1, rows - 1, columns - 1

    def evaluate_weights(*index: int | slice) -> Floats:
        return evaluate_neighborhood("gaussian", lattice.squared_offsets[index], radius)

    def convolve_axis(weights: Floats, values: Any, *leading_shape: int) -> Any:
        result = _convolve_1d(xp, weights, xp.reshape(values, (*leading_shape, -1)))
        return xp.reshape(result, values.shape)

    if layers > 1:
        grid = convolve_axis(evaluate_weights(0, slice(None), y, x), grid, layers)
    aligned = _convolve_1d(xp, evaluate_weights(0, z, y), grid)
    row_weights = evaluate_weights(0, z, slice(None), x)
    if not lattice.hexagonal or rows == 1:
        return convolve_axis(row_weights, aligned, layers, rows)
    shifted = xp.empty_like(grid)  # Each row, convolved at the other parity's x coordinates.
    for parity in (0, 1):
        weights = evaluate_weights(1 - parity, z, y + 1)
        shifted[:, parity::2, ...] = _convolve_1d(
            xp, weights / (weights[x] or 1), grid[:, parity::2, ...]
        )
    is_odd_offset = np.arange(-y, rows) % 2
    same_parity = convolve_axis(row_weights * (1 - is_odd_offset), aligned, layers, rows)
    return same_parity + convolve_axis(row_weights * is_odd_offset, shifted, layers, rows)


def _convolve_by_row(xp: Any, grid: Any, weights: Floats) -> Any:
    """Sum one 1-D convolution per layer and row offset that has a non-zero weight."""
    layers, rows = grid.shape[:2]
    result = xp.zeros_like(grid)
    for parity, z, y in np.argwhere(weights.any(axis=-1)).tolist():
        dz, dy = z - layers + 1, y - rows + 1
        z0, z1, y0, y1 = max(0, -dz), layers - max(0, dz), max(0, -dy), rows - max(0, dy)
        y0 += (y0 + parity) % 2
        if y0 < y1:
            neighbors = grid[z0 + dz : z1 + dz, y0 + dy : y1 + dy : 2, ...]
            result[z0:z1, y0:y1:2, ...] += _convolve_1d(xp, weights[parity, z, y], neighbors)
    return result
