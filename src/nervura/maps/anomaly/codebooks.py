"""Small codebooks, and the kernel that searches all of them in one pass over the rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Bools, Floats, Ints, allocate_aligned, make_readonly
from nervura.kernels.compiler import kernel
from nervura.kernels.simd import (
    LANES,
    broadcast,
    fma,
    load,
    minimum,
    select_less,
    splat,
    sqrt,
    store,
)

_LLOYD_ITERATIONS = 2


class CodebookMatches(NamedTuple):
    """The result of `search_codebooks`."""

    distances: Floats  # (n_rows,) The mean over the codebooks of the distance to the winner.
    blocked_winners: Floats  # (n_blocks, n_codebooks, LANES)

    @property
    def winners(self) -> Ints:
        """The index of each row's nearest prototype, of shape (n_codebooks, n_rows)."""
        block_count, codebook_count, _ = self.blocked_winners.shape
        winners = self.blocked_winners.transpose(1, 0, 2).reshape(
            codebook_count, block_count * LANES
        )
        return winners[:, : len(self.distances)].astype(np.int64)


def search_codebooks(
    X: Floats, prototypes: Floats, stops: Ints | Sequence[int], missing_costs: Floats | None = None
) -> CodebookMatches:
    """Find each row's winner in each codebook, by Euclidean distance in float32.

    The codebooks are consecutive in `prototypes`, and end at `stops`. A missing value adds its
    feature's item of `missing_costs` to the squared distance.
    """
    block_count, feature_count = -(-len(X) // LANES), X.shape[1]
    distances = np.empty((block_count, LANES), np.float32)
    winners = np.empty((block_count, len(stops), LANES), np.float32)
    _search_blocks(
        make_readonly(X, np.float32),
        make_readonly(prototypes, np.float32),
        make_readonly(np.asarray(stops), np.int64),
        make_readonly(np.zeros(feature_count) if missing_costs is None else missing_costs, "f4"),
        allocate_aligned((feature_count + 1, 2, LANES)),
        distances,
        winners,
    )
    return CodebookMatches(distances.ravel()[: len(X)], winners)


def quantize_rows(X: Floats, size: int, min_rows: int) -> Bools:
    """Run Lloyd's algorithm from the first `size` rows, and drop the cells of under `min_rows`.

    Return the membership matrix of shape (n_cells, n_rows).
    """
    prototypes = np.nan_to_num(X[:size])
    for _ in range(_LLOYD_ITERATIONS):
        winners = search_codebooks(X, prototypes, [len(prototypes)]).winners[0]
        memberships = winners == np.unique(winners)[:, None]
        prototypes = average_cells(memberships, X, 0.0)
    counts = memberships.sum(axis=1)
    return np.asarray(memberships[counts >= min(min_rows, counts.max())])


def average_cells(
    memberships: Bools, X: Floats, default: Floats | float, min_values: int = 1
) -> Floats:
    """Return the mean of each cell's rows, with `default` for a feature with under `min_values`."""
    is_present, weights = ~np.isnan(X), memberships.astype(X.dtype)
    sums, counts = weights @ np.where(is_present, X, 0), weights @ is_present
    return np.where(counts >= min_values, sums / np.maximum(counts, 1), default)


@kernel
def _search_blocks(
    X: Floats,
    prototypes: Floats,
    stops: Ints,
    missing_costs: Floats,
    block: Floats,
    distances: Floats,
    winners: Floats,
) -> None:
    """Write `distances` and `winners`, with one row in each lane. Ties go to the lowest index.

    `block[f]` is scratch space for feature f: its values, and -1 where they are present. Its last
    item holds the cost of each row's missing values.
    """
    feature_count = X.shape[1]
    for b in range(len(distances)):
        for lane in range(LANES):
            i, missing_cost = min(b * LANES + lane, len(X) - 1), np.float32(0)
            for f in range(feature_count):
                is_present = X[i, f] == X[i, f]
                block[f, 0, lane] = X[i, f] if is_present else 0
                block[f, 1, lane] = -1 if is_present else 0
                if not is_present:
                    missing_cost += missing_costs[f]
            block[feature_count, 0, lane] = missing_cost
        total, start = splat(0, block), 0
        for codebook in range(len(stops)):
            best_cost, winner = splat(np.inf, block), splat(start, block)
            for unit in range(start, stops[codebook]):
                cost = load(block, (feature_count, 0))
                for f in range(feature_count):
                    coordinate = broadcast(prototypes, (unit, f))
                    difference = fma(load(block, (f, 1)), coordinate, load(block, (f, 0)))
                    cost = fma(difference, difference, cost)
                winner = select_less(cost, best_cost, splat(unit, block), winner)
                best_cost = minimum(cost, best_cost)
            store(winners, (b, codebook), winner)
            total, start = total + sqrt(best_cost), stops[codebook]
        store(distances, (b,), total / splat(len(stops), block))
