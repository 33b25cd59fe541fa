"""Distances between given rows and prototypes, without a search."""

from collections.abc import Callable

import numpy as np

from nervura.checks import require_memory
from nervura.kernels.arrays import Floats, Ints, Rows, make_readonly, to_dense
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.missing_values import scan_values
from nervura.kernels.simd import LANES, Vector, absolute, broadcast, fma, load, splat, sqrt, store
from nervura.kernels.threads import make_slices, map_parallel
from nervura.search.codebook import pack_lanes
from nervura.search.metrics import COSINE, MANHATTAN, Metric, compute_fast_cost

_TILE_ROWS = 3


def compute_paired_distances(
    X: Floats, prototypes: Floats, row_indices: Ints, units: Ints, metric: Metric
) -> Floats:
    """Return the distance from each `X[row_indices[i]]` to `prototypes[units[i]]`."""
    costs = np.empty(len(row_indices))
    _write_paired_costs(
        make_readonly(metric.scale_features(X)),
        make_readonly(metric.scale_features(prototypes)),
        make_readonly(row_indices),
        make_readonly(units),
        metric.code,
        costs,
    )
    return metric.from_costs(costs)


def compute_distance_matrix(
    X: Rows, prototypes: Floats, metric: Metric, n_jobs: int | None
) -> Floats:
    """Return distances of shape (n_rows, n_units). A row without values gets NaN throughout."""
    (n_rows, n_features), n_units = X.shape, len(prototypes)
    require_memory(
        8.0 * n_rows * n_units,
        f"A distance matrix of {n_rows:,} rows by {n_units:,} units",
        "Pass fewer rows in each call.",
    )
    distances = np.empty((n_rows, n_units))
    write_distances = make_distance_writer(prototypes, metric, use_simd=n_rows > _TILE_ROWS)
    chunks = make_slices(n_rows, min(2**17 // max(n_features, n_units), 2**26 // prototypes.size))
    map_parallel(lambda chunk: write_distances(X[chunk], distances[chunk]), chunks, n_jobs)
    return distances


def make_distance_writer(
    prototypes: Floats, metric: Metric, use_simd: bool = True
) -> Callable[[Rows, Floats], None]:
    """Return a function `(X, out)` that writes the distance matrix of `X` to `out`.

    `use_simd` repacks `prototypes` for a faster kernel, which is worthwhile beyond a few rows.
    """
    points = make_readonly(metric.scale_features(prototypes), np.float64)
    blocks = pack_lanes(points, 0, np.float64) if use_simd and metric.code != COSINE else None

    def write_distances(X: Rows, out: Floats) -> None:
        scaled = make_readonly(metric.scale_features(to_dense(X)), np.float64)
        if blocks is None or scan_values(scaled)[1]:
            _write_cost_matrix(scaled, points, metric.code, out)
            out[~metric.find_valid_rows(to_dense(X))] = np.nan
            metric.from_costs(out)
        else:
            _write_distance_tiles(scaled, blocks, metric.code, np.empty((_TILE_ROWS, LANES)), out)

    return write_distances


@kernel
def _write_paired_costs(
    X: Floats, prototypes: Floats, row_indices: Ints, units: Ints, metric: int, costs: Floats
) -> None:
    for i in range(len(row_indices)):
        costs[i] = compute_fast_cost(X[row_indices[i]], prototypes, units[i], metric)


@kernel
def _write_cost_matrix(X: Floats, prototypes: Floats, metric: int, costs: Floats) -> None:
    for i in range(len(X)):
        for unit in range(len(prototypes)):
            costs[i, unit] = compute_fast_cost(X[i], prototypes, unit, metric)


@inline
def _add_cost_term(total: Vector, difference: Vector, metric: int) -> Vector:
    if metric == MANHATTAN:
        return total + absolute(difference)
    return fma(difference, difference, total)


@kernel
def _write_distance_tiles(
    X: Floats, blocks: Floats, metric: int, tile: Floats, distances: Floats
) -> None:
    """Fill `distances` for rows without NaN. Three rows share each load of `blocks`."""
    last = len(X) - 1
    for block in range(len(blocks)):
        block_units = slice(block * LANES, (block + 1) * LANES)
        for i in range(0, len(X), _TILE_ROWS):
            j, k = min(i + 1, last), min(i + 2, last)
            a = b = c = splat(0, blocks)
            for f in range(X.shape[1]):
                w = load(blocks, (block, f))
                a = _add_cost_term(a, broadcast(X, (i, f)) - w, metric)
                b = _add_cost_term(b, broadcast(X, (j, f)) - w, metric)
                c = _add_cost_term(c, broadcast(X, (k, f)) - w, metric)
            if metric != MANHATTAN:
                a, b, c = sqrt(a), sqrt(b), sqrt(c)
            store(tile, (0,), a)
            store(tile, (1,), b)
            store(tile, (2,), c)
            for row in range(k - i + 1):
                out = distances[i + row][block_units]
                for lane in range(len(out)):
                    out[lane] = tile[row, lane]
