"""SIMD operations on a tile: `LANES` quantized rows, one per lane."""

import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.kernels.compiler import as_signed, as_unsigned, inline, subroutine
from nervura.kernels.row_operations import prefetch_row
from nervura.kernels.simd import (
    LANES,
    Vector,
    absolute,
    broadcast,
    compare_less,
    convert_to_float,
    fma,
    fma_pairs,
    load,
    maximum,
    minimum,
    pack_pairs,
    select_less,
    splat,
    sqrt,
    store,
    subtract_pairs,
)
from nervura.search.quantization import GROUP_SIZE, Grid

# Indices into `Tile.scores`.
ROW_OFFSET = 0  # The term of every score that depends only on the row.
BEST_SCORE = 1
SECOND_SCORE = 2
BEST_POINT = 3

# Indices into `Tile.radii`, in grid cells. They are NaN for a row outside the grid.
MARGIN = 0  # The allowance for quantization error.
SEARCH_RADIUS = 1  # The distance to the best point, plus the margin.
SQUARED_CUTOFF = 2  # A point at a greater squared distance cannot be the winner.


class Tile(NamedTuple):
    """One thread's working memory. All arrays but `group_starts` have a last axis of `LANES`."""

    values: Floats  # One vector per feature, unquantized.
    pairs: Ints  # One vector per two features, quantized.
    present_masks: Ints  # Like `pairs`, with all bits set for each value that is not NaN.
    scores: Ints
    radii: Floats
    group_minima: Ints  # The minimum score of each scanned group of points.
    group_starts: Ints  # The first point of each scanned group.


def allocate_tile(grid: Grid) -> Tile:
    """Allocate a tile with the dimensions of `grid`."""
    n_pairs, n_groups = grid.pairs.shape[1], grid.first_small_ball // GROUP_SIZE
    floats = allocate_aligned((3 + 2 * n_pairs, LANES), grid.center.dtype)
    integers = allocate_aligned((4 + 2 * n_pairs + n_groups, LANES), np.int32)
    floats[-1] = 0  # Pads the last pair if the feature count is odd.
    return Tile(
        values=floats[3:],
        pairs=integers[4 : 4 + n_pairs],
        present_masks=integers[4 + n_pairs : 4 + 2 * n_pairs],
        scores=integers[:4],
        radii=floats[:3],
        group_minima=integers[4 + 2 * n_pairs :],
        group_starts=np.empty(n_groups, np.int64),
    )


@inline
def _scale_feature(grid: Grid, tile: Tile, f: int) -> tuple[Vector, Vector]:
    """Return feature `f` in grid cells, and a mask of -1. Both are 0 where the value is NaN."""
    value, zero = load(tile.values, (f,)), splat(0, tile.values)
    cells = (value - broadcast(grid.center, (f,))) * splat(grid.scale, zero)
    mask = splat(-1, zero)
    if not grid.has_missing_values:
        return cells, mask
    infinity = splat(math.inf, zero)
    return select_less(value, infinity, cells, zero), select_less(value, infinity, mask, zero)


@subroutine
def load_tile(X: Floats, row_indices: Ints, grid: Grid, tile: Tile) -> None:
    """Quantize `X[row_indices[:LANES]]` into `tile`, reset its scores, and prefetch more rows."""
    for f in range(X.shape[1]):
        for lane in range(LANES):
            tile.values[f, lane] = X[row_indices[lane], f]
    for lane in range(min(LANES, len(row_indices) - LANES)):
        prefetch_row(X, as_signed(row_indices[LANES + lane]))
    squared_norms, row_offsets = splat(0, tile.values), splat(0, tile.pairs)
    for p in range(len(tile.pairs)):
        low, low_mask = _scale_feature(grid, tile, 2 * p)
        high, high_mask = _scale_feature(grid, tile, 2 * p + 1)
        pair, squared_norms = pack_pairs(low, high), fma(low, low, fma(high, high, squared_norms))
        store(tile.pairs, (p,), pair)
        if grid.has_missing_values:
            store(tile.present_masks, (p,), pack_pairs(low_mask, high_mask))
        else:
            row_offsets = fma_pairs(pair, pair, row_offsets)
    margin, nan = splat(2 * grid.cell_diagonal + 4, squared_norms), splat(math.nan, squared_norms)
    margin = select_less(squared_norms, splat(grid.max_norm**2, squared_norms), margin, nan)
    # A row without values has a norm of 0, and must not get a winner.
    store(tile.radii, (MARGIN,), select_less(splat(0, squared_norms), squared_norms, margin, nan))
    store(tile.scores, (ROW_OFFSET,), row_offsets)
    for lane in range(LANES):
        tile.scores[ROW_OFFSET, lane] >>= 1
    store(tile.scores, (BEST_SCORE,), splat(2**31 - 1, row_offsets))
    store(tile.scores, (SECOND_SCORE,), splat(2**31 - 1, row_offsets))


@inline
def _add_masked_squares(total: Vector, x: Vector, mask: Vector, point: Vector) -> Vector:
    differences = subtract_pairs(x, point) & mask
    return fma_pairs(differences, differences, total)


@inline
def score_group(grid: Grid, tile: Tile, i: int) -> tuple[Vector, Vector, Vector, Vector]:
    """Score points i to i + 3 as `|w|^2 / 2 - x.w` or, with missing values, as `|x - w|^2`."""
    a, b = broadcast(grid.offsets, (i,)), broadcast(grid.offsets, (i + 1,))
    c, d = broadcast(grid.offsets, (i + 2,)), broadcast(grid.offsets, (i + 3,))
    if grid.has_missing_values:
        for p in range(len(tile.pairs)):
            x, mask = load(tile.pairs, (p,)), load(tile.present_masks, (p,))
            a = _add_masked_squares(a, x, mask, broadcast(grid.pairs, (i, p)))
            b = _add_masked_squares(b, x, mask, broadcast(grid.pairs, (i + 1, p)))
            c = _add_masked_squares(c, x, mask, broadcast(grid.pairs, (i + 2, p)))
            d = _add_masked_squares(d, x, mask, broadcast(grid.pairs, (i + 3, p)))
    else:
        for p in range(len(tile.pairs)):
            x = load(tile.pairs, (p,))
            a = fma_pairs(broadcast(grid.pairs, (i, p)), x, a)
            b = fma_pairs(broadcast(grid.pairs, (i + 1, p)), x, b)
            c = fma_pairs(broadcast(grid.pairs, (i + 2, p)), x, c)
            d = fma_pairs(broadcast(grid.pairs, (i + 3, p)), x, d)
    return a, b, c, d


@inline
def to_squared_distance(grid: Grid, tile: Tile, score: Vector) -> Vector:
    """Convert `score` to a squared distance in grid cells, which may be up to 2 too small."""
    factor = splat(2 - grid.has_missing_values, tile.values)
    return convert_to_float(score + load(tile.scores, (ROW_OFFSET,)), factor) * factor


@inline
def _update_best_two(
    score: Vector, point: int, best: Vector, second: Vector, best_point: Vector
) -> tuple[Vector, Vector, Vector]:
    best_point = select_less(score, best, splat(point, best_point), best_point)
    return minimum(score, best), minimum(maximum(score, best), second), best_point


@inline
def scan_points(grid: Grid, tile: Tile, start: int, stop: int, n_groups: int) -> int:
    """Score the points from `start` to `stop`, and update the best scores and search radii.

    `n_groups` is the number of groups scanned so far. Return its new value.
    """
    best, second = load(tile.scores, (BEST_SCORE,)), load(tile.scores, (SECOND_SCORE,))
    best_point = load(tile.scores, (BEST_POINT,))
    for i in range(start, stop, GROUP_SIZE):
        a, b, c, d = score_group(grid, tile, i)
        best, second, best_point = _update_best_two(a, i, best, second, best_point)
        best, second, best_point = _update_best_two(b, i + 1, best, second, best_point)
        best, second, best_point = _update_best_two(c, i + 2, best, second, best_point)
        best, second, best_point = _update_best_two(d, i + 3, best, second, best_point)
        store(tile.group_minima, (n_groups,), minimum(minimum(a, b), minimum(c, d)))
        tile.group_starts[as_unsigned(n_groups)] = i
        n_groups += 1
    store(tile.scores, (BEST_SCORE,), best)
    store(tile.scores, (SECOND_SCORE,), second)
    store(tile.scores, (BEST_POINT,), best_point)
    best_distance = sqrt(absolute(to_squared_distance(grid, tile, best)))
    store(tile.radii, (SEARCH_RADIUS,), best_distance + load(tile.radii, (MARGIN,)))
    return n_groups


@inline
def _is_in_range(grid: Grid, tile: Tile, ball: int, score: Vector) -> bool:
    radius = load(tile.radii, (SEARCH_RADIUS,)) + splat(grid.radii[as_unsigned(ball)], tile.values)
    return bool(compare_less(to_squared_distance(grid, tile, score), radius * radius))


@inline
def find_balls_in_range(grid: Grid, tile: Tile, i: int) -> int:
    """Return a bit mask of the balls i to i + 3 that intersect any row's search radius."""
    a, b, c, d = score_group(grid, tile, i)
    mask = _is_in_range(grid, tile, i, a) + 2 * _is_in_range(grid, tile, i + 1, b)
    return mask + 4 * _is_in_range(grid, tile, i + 2, c) + 8 * _is_in_range(grid, tile, i + 3, d)
