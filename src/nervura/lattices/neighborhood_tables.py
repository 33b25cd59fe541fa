"""Lookup tables through which online kernels evaluate a neighborhood."""

from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import inline
from nervura.lattices.lattice import ROW_PITCH, Lattice
from nervura.lattices.neighborhoods import evaluate_neighborhood


class DistanceTable(NamedTuple):
    """A lattice's distinct distances, and the index of each offset's distance."""

    squared_distances: Floats
    """In ascending order."""
    distance_indices: Ints
    """Indexed as `Lattice.squared_offsets` is."""
    unit_coordinates: Ints
    """Each unit's layer, row and column, of shape `(3, n_units)`."""
    row_pitch: float
    toroid: bool


def build_distance_table(lattice: Lattice) -> DistanceTable:
    """Group the offsets of `lattice` by their distance."""
    squared_distances, distance_indices = np.unique(lattice.squared_offsets, return_inverse=True)
    return DistanceTable(
        squared_distances,
        distance_indices.reshape(lattice.squared_offsets.shape).astype(np.uint32),
        lattice.indices,
        ROW_PITCH if lattice.hexagonal else 1.0,
        lattice.toroid,
    )


def tabulate_neighborhood(
    table: DistanceTable, neighborhood: str, radii: Floats, dtype: np.dtype
) -> tuple[Floats, Ints]:
    """Return the weights by radius and distance, and each radius's non-zero extent in cells.

    Weights that are too small to change a prototype of type `dtype` are set to zero.
    """
    weights = evaluate_neighborhood(neighborhood, table.squared_distances, radii[:, None])
    weights[np.abs(weights) < np.finfo(dtype).eps * 100] = 0
    squared_extents = table.squared_distances[::-1][(weights[:, ::-1] != 0).argmax(axis=1)]
    extents = np.sqrt(squared_extents / table.row_pitch**2 + 1e-6).astype(np.int64)
    return weights.astype(dtype), extents


@inline
def _clip_window(center: int, extent: int, length: int, toroid: bool) -> tuple[int, int]:
    """Return the index range around `center`. A window that wraps covers the whole axis."""
    start, stop = center - extent, center + extent + 1
    wraps = toroid and (start < 0 or stop > length)
    return (0, length) if wraps else (max(0, start), min(length, stop))


@inline
def write_unit_rates(
    table: DistanceTable, winner: int, weights: Floats, extent: int, rate: float, out: Floats
) -> None:
    """Write `rate` times the neighborhood weight to `out`, for the units within `extent` cells."""
    _, layers, rows, columns = table.distance_indices.shape
    layers, rows, columns = layers // 2 + 1, rows // 2 + 1, columns // 2 + 1
    coordinates = table.unit_coordinates
    z, y, x = coordinates[0, winner], coordinates[1, winner], coordinates[2, winner]
    front, back = _clip_window(z, extent, layers, table.toroid)
    top, bottom = _clip_window(y, extent, rows, table.toroid)
    left, right = _clip_window(x, extent, columns, table.toroid)
    for layer in range(front, back):
        for row in range(top, bottom):
            indices = table.distance_indices[y % 2, layer - z + layers - 1, row - y + rows - 1]
            shift = np.uint64(columns - 1 - x)
            first_unit = np.uint64((layer * rows + row) * columns)
            for column in range(np.uint64(left), np.uint64(right)):
                out[first_unit + column] = rate * weights[indices[shift + column]]
