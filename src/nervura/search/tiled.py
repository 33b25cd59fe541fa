"""A search strategy for many rows, which scores tiles of rows on an int16 grid.

Integer distances are exact and take half as many instructions as float32 ones. Quantization moves
a point by at most half a cell diagonal, so a grid distance minus one diagonal is a lower bound on
the true distance.

With a ball tree, rows are first sorted by their nearest large ball, so that the rows of a tile are
similar. A ball is then skipped if it lies outside the search radius of every row in the tile.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import as_signed, as_unsigned, inline, kernel, subroutine
from nervura.kernels.simd import (
    LANES,
    compare_less,
    find_first_lane,
    load,
    select_less,
    splat,
    sqrt,
    store,
)
from nervura.search.codebook import build_codebook
from nervura.search.direct import MAX_DIRECT_ROWS, DirectSearch
from nervura.search.full import FullSearch
from nervura.search.metrics import EUCLIDEAN, compute_fast_cost
from nervura.search.quantization import (
    GROUP_SIZE,
    LARGE_BALL_SIZE,
    SMALL_BALL_SIZE,
    Grid,
    build_grid,
)
from nervura.search.refinement import insert_unit
from nervura.search.tile import (
    BEST_POINT,
    SEARCH_RADIUS,
    SECOND_SCORE,
    SQUARED_CUTOFF,
    Tile,
    allocate_tile,
    find_balls_in_range,
    load_tile,
    scan_points,
    score_group,
    to_squared_distance,
)

_CHUNK_ROWS = 4096
"""The number of rows that are sorted together, limited so that they stay in the CPU cache."""
_ALL_LANES = (1 << LANES) - 1


class RowQueue(NamedTuple):
    """The order in which the rows of a chunk are loaded into tiles."""

    row_indices: Ints  # The last index is repeated to pad its tile.
    nearest_balls: Ints  # The nearest large ball of each row.
    bucket_ends: Ints  # The counters of the counting sort, one per large ball.


class TileSearch:
    """A `SearchStrategy` for the single nearest prototype under the Euclidean metric.

    The grid is fitted to the rows in `sample`. `order` enables the ball tree, and lists the
    prototypes so that similar ones are adjacent.
    """

    def __init__(self, prototypes: Floats, sample: Floats, order: Ints | None = None) -> None:
        self.prototypes = make_readonly(prototypes, np.float64)
        self.grid = build_grid(self.prototypes, sample, order)

    @functools.cached_property
    def _full_search(self) -> FullSearch:
        return FullSearch(build_codebook(self.prototypes, EUCLIDEAN))

    def __call__(self, X: Floats, units: Ints, costs: Floats) -> float:
        """Fill `units` and `costs`, and return the work relative to `FullSearch`."""
        grid, prototypes = self.grid, self.prototypes
        queue_size = max(_CHUNK_ROWS, len(prototypes) // LARGE_BALL_SIZE + 1)
        queue = RowQueue(*np.empty((3, queue_size), np.uint32))
        n_groups, n_unresolved = _search_tiles(
            X, prototypes, grid, allocate_tile(grid), queue, units, costs
        )
        if n_unresolved:
            indices = np.flatnonzero(units < 0)
            results = np.empty((len(indices), 1), np.int64), np.empty((len(indices), 1))
            is_large = n_unresolved > 2 * MAX_DIRECT_ROWS
            fallback = self._full_search if is_large else DirectSearch(prototypes, EUCLIDEAN)
            fallback(make_readonly(X.take(indices, axis=0)), *results)
            units[indices], costs[indices] = results
        return (n_unresolved + n_groups * GROUP_SIZE * LANES / (2 * len(prototypes))) / len(X)


@subroutine
def _scan_range(grid: Grid, tile: Tile, start: int, stop: int) -> int:
    return scan_points(grid, tile, start, stop, as_signed(0))


@subroutine
def _scan_prototypes(grid: Grid, tile: Tile, nearest_balls: Ints, row_indices: Ints) -> int:
    """Scan the prototypes that may be winners, and return the number of groups scanned.

    With a ball tree, scan the rows' nearest large balls, then every other small ball in range.
    """
    if grid.first_large_ball == grid.first_small_ball:
        return _scan_range(grid, tile, as_signed(0), grid.first_small_ball)
    first = as_signed(nearest_balls[row_indices[0]])
    last = max(first, min(first + 2, as_signed(nearest_balls[row_indices[LANES - 1]])))
    n_groups = _scan_range(grid, tile, first * LARGE_BALL_SIZE, (last + 1) * LARGE_BALL_SIZE)
    for i in range(grid.first_large_ball, len(grid.radii), GROUP_SIZE):
        large_mask = find_balls_in_range(grid, tile, i)
        while large_mask:
            ball = i - grid.first_large_ball + find_first_lane(large_mask)
            large_mask &= large_mask - 1
            is_scanned = first <= ball <= last
            first_child = grid.first_small_ball + ball * GROUP_SIZE
            small_mask = 0 if is_scanned else find_balls_in_range(grid, tile, first_child)
            while small_mask:
                start = ball * LARGE_BALL_SIZE + find_first_lane(small_mask) * SMALL_BALL_SIZE
                small_mask &= small_mask - 1
                n_groups = scan_points(grid, tile, start, start + SMALL_BALL_SIZE, n_groups)
    return n_groups


@inline
def _enqueue_rows(X: Floats, grid: Grid, tile: Tile, queue: RowQueue) -> int:
    """Fill `queue`, sorted by nearest large ball if there is a ball tree. Return `len(X)`."""
    padded_length = -(-len(X) // LANES) * LANES
    n_balls = (grid.first_large_ball - grid.first_small_ball) // GROUP_SIZE
    for i in range(padded_length):
        queue.row_indices[i] = min(i, len(X) - 1)
    if not n_balls:
        return len(X)
    for ball in range(n_balls):
        queue.bucket_ends[ball] = 0
    for start in range(0, len(X), LANES):
        load_tile(X, queue.row_indices[start:], grid, tile)
        _scan_range(grid, tile, grid.first_large_ball, len(grid.radii))
        for lane in range(min(LANES, len(X) - start)):
            best_ball = tile.scores[BEST_POINT, lane] - grid.first_large_ball
            nearest_ball = as_unsigned(max(0, min(n_balls - 1, best_ball)))
            queue.nearest_balls[start + lane] = nearest_ball
            queue.bucket_ends[nearest_ball] += 1
    for ball in range(1, n_balls):
        queue.bucket_ends[ball] += queue.bucket_ends[ball - 1]
    for row in range(len(X)):
        queue.bucket_ends[queue.nearest_balls[row]] -= 1
        queue.row_indices[queue.bucket_ends[queue.nearest_balls[row]]] = row
    for i in range(len(X), padded_length):
        queue.row_indices[i] = queue.row_indices[len(X) - 1]
    return len(X)


@subroutine
def _rank_tile_candidates(
    X: Floats,
    row_indices: Ints,
    prototypes: Floats,
    grid: Grid,
    tile: Tile,
    n_groups: int,
    units: Ints,
    costs: Floats,
) -> bool:
    """Rank each scanned prototype within a row's cutoff. Return False if there are too many."""
    cutoffs, n_evaluations = load(tile.radii, (SQUARED_CUTOFF,)), 0
    for group in range(n_groups):
        group_minima = load(tile.group_minima, (group,))
        if not compare_less(to_squared_distance(grid, tile, group_minima), cutoffs):
            continue
        start = tile.group_starts[group]
        scores = score_group(grid, tile, start)
        for k in range(min(GROUP_SIZE, len(prototypes) - start)):
            lanes = compare_less(to_squared_distance(grid, tile, scores[k]), cutoffs)
            while lanes:
                lane, lanes = find_first_lane(lanes), lanes & lanes - 1
                if start + k != tile.scores[BEST_POINT, lane]:
                    i, unit = row_indices[lane], grid.units[start + k]
                    insert_unit(X[i], prototypes, EUCLIDEAN, unit, units[i], costs[i])
                    n_evaluations += 1
        if n_evaluations > len(prototypes) + LANES:
            return False
    return True


@inline
def _refine_tile(
    X: Floats,
    row_indices: Ints,
    prototypes: Floats,
    grid: Grid,
    tile: Tile,
    n_groups: int,
    units: Ints,
    costs: Floats,
) -> int:
    """Write the tile's winners, and return a bit mask of the lanes that need a fallback search."""
    for lane in range(LANES):
        i, point = row_indices[lane], np.uint32(tile.scores[BEST_POINT, lane])
        units[i, 0] = unit = grid.units[min(point, np.uint32(len(prototypes) - 1))]
        costs[i, 0] = cost = compute_fast_cost(X[i], prototypes, as_unsigned(unit), EUCLIDEAN)
        tile.radii[SQUARED_CUTOFF, lane] = cost * grid.scale**2
    search_radii, nan = load(tile.radii, (SEARCH_RADIUS,)), splat(math.nan, tile.radii)
    radii = sqrt(load(tile.radii, (SQUARED_CUTOFF,))) + splat(grid.cell_diagonal, nan)
    unresolved: int = ~compare_less(radii, search_radii) & _ALL_LANES
    cutoffs = select_less(radii, search_radii, radii * radii, nan)
    second_best = to_squared_distance(grid, tile, load(tile.scores, (SECOND_SCORE,)))
    if not compare_less(second_best, cutoffs):
        return unresolved
    store(tile.radii, (SQUARED_CUTOFF,), select_less(second_best, cutoffs, cutoffs, nan))
    is_ranked = _rank_tile_candidates(
        X, row_indices, prototypes, grid, tile, n_groups, units, costs
    )
    return unresolved if is_ranked else _ALL_LANES


@kernel
def _search_tiles(
    X: Floats,
    prototypes: Floats,
    grid: Grid,
    tile: Tile,
    queue: RowQueue,
    units: Ints,
    costs: Floats,
) -> tuple[int, int]:
    """Fill `units` and `costs`, with unit -1 for each row that the grid cannot resolve.

    Return the number of groups scanned and the number of unresolved lanes.
    """
    total_groups = n_unresolved = 0
    for offset in range(0, len(X), _CHUNK_ROWS):
        chunk = slice(offset, offset + _CHUNK_ROWS)
        for start in range(0, _enqueue_rows(X[chunk], grid, tile, queue), LANES):
            indices, unresolved = queue.row_indices[start:], _ALL_LANES
            # If over a third of the rows are unresolved, the grid is too coarse to save time.
            if n_unresolved < 8 * LANES + (offset + start) // 3:
                load_tile(X[chunk], indices, grid, tile)
                n_groups = _scan_prototypes(grid, tile, queue.nearest_balls, indices)
                unresolved = _refine_tile(
                    X[chunk], indices, prototypes, grid, tile, n_groups, units[chunk], costs[chunk]
                )
                total_groups += n_groups
            while unresolved:
                units[offset + indices[find_first_lane(unresolved)], 0] = -1
                unresolved, n_unresolved = unresolved & unresolved - 1, n_unresolved + 1
    return total_groups, n_unresolved
