"""The data source for NumPy arrays, memory maps and CSR matrices."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import sparse

from nervura.data.base import BaseSource
from nervura.data.sums import UnitSums
from nervura.kernels.arrays import Floats, Ints, Rows, make_readonly, take_rows
from nervura.kernels.compiler import kernel
from nervura.kernels.threads import count_threads, make_slices, map_parallel, partition_rows
from nervura.search.metrics import COSINE, compute_row_norms
from nervura.search.nearest import PreparedSearch, allocate_nearest


@dataclass(frozen=True)
class ArraySource(BaseSource):
    """A `DataSource` whose `X` is addressable by this process."""

    def take(self, positions: Ints | slice = slice(None)) -> Rows:
        """Copy the rows at `positions`. Under cosine, they have unit norm."""
        if isinstance(positions, slice):
            rows = take_rows(self.X, self.row_indices[positions])
        else:
            rows = take_rows(self.X, self.get_row_indices(positions))
        if self.metric.code != COSINE:
            return rows
        factors = 1 / compute_row_norms(rows, self.metric)
        if sparse.issparse(rows):
            return sparse.diags_array(factors) @ rows
        return (rows * factors[:, None]).astype(rows.dtype, copy=False)

    def compute_sums(
        self, prototypes: Floats, order: Ints | None = None, rank_weights: Sequence[float] = (1.0,)
    ) -> UnitSums:
        """Sum the rows by nearest prototype, with the same rounding on any number of threads."""
        row_indices, n_nearest = (
            None if self._uses_all_rows else self.row_indices,
            len(rank_weights),
        )
        search = PreparedSearch(self.X, row_indices, prototypes, self.metric, n_nearest, order)

        def sum_chunk(chunk: slice) -> UnitSums:
            rows = search.get_rows(chunk)
            nearest = allocate_nearest(chunk.stop - chunk.start, n_nearest)
            search(rows, nearest)
            weights = np.ones(rows.shape[0]) if self.weights is None else self.weights[chunk]
            table = self._allocate_table(len(prototypes))
            for units, factor in zip(nearest.units.T, rank_weights, strict=True):
                scaled_weights = weights if factor == 1 else weights * factor
                self._accumulate_rows(rows, make_readonly(units), scaled_weights, table)
            return UnitSums(table, *_sum_errors(nearest.distances, make_readonly(weights)))

        # Batching limits how many per-chunk tables exist at once. They are added in chunk order.
        chunks = partition_rows(search.n_rows, search.work_per_row, min_rows=2 * len(prototypes))
        batch_size = max(count_threads(self.n_jobs), 2**22 // prototypes.size)
        chunk_sums = (
            sums
            for batch in make_slices(len(chunks), batch_size - batch_size % 2)
            for sums in map_parallel(sum_chunk, chunks[batch], self.n_jobs)
        )
        return reduce(operator.iadd, chunk_sums)

    def sum_by_winner(self, winners: Ints, n_units: int) -> UnitSums:
        """Sum the rows without weights, given the winner of each row of `X`."""
        table = self._allocate_table(n_units)
        for chunk in self._make_chunks():
            indices = chunk if self._uses_all_rows else self.row_indices[chunk]
            rows = self.X[indices] if sparse.issparse(self.X) else make_readonly(self.X[indices])
            units = make_readonly(winners[indices])
            self._accumulate_rows(rows, units, np.ones(rows.shape[0]), table)
        return UnitSums(table)

    def _allocate_table(self, n_units: int) -> Floats:
        n_features = self.X.shape[1]
        return np.zeros((n_units, 2 * n_features if self.has_missing_values else n_features + 1))

    def _accumulate_rows(self, rows: Rows, units: Ints, weights: Floats, table: Floats) -> None:
        """Add `rows[i]` with `weights[i]` to row `units[i]` of a `UnitSums.table`."""
        factors = weights
        if self.metric.code == COSINE:
            factors = weights / compute_row_norms(rows, self.metric)
        if sparse.issparse(rows):
            stored_counts = np.diff(rows.indptr)
            indices = units.repeat(stored_counts), rows.indices
            np.add.at(table, indices, rows.data * factors.repeat(stored_counts))
            table[:, -1] += np.bincount(units, weights, len(table))
        else:
            weights, factors = make_readonly(weights), make_readonly(factors)
            _accumulate_dense_rows(rows, units, weights, factors, self.has_missing_values, table)


@kernel
def _sum_errors(distances: Floats, weights: Floats) -> tuple[float, float]:
    """Return `weights @ distances[:, 0]` and `weights.sum()`."""
    error = total_weight = 0.0
    for i in range(len(weights)):
        error, total_weight = error + weights[i] * distances[i, 0], total_weight + weights[i]
    return error, total_weight


@kernel
def _accumulate_dense_rows(
    X: Floats,
    units: Ints,
    weights: Floats,
    factors: Floats,
    has_missing_values: bool,
    table: Floats,
) -> None:
    """Add `factors[i] * X[i]` and `weights[i]` to `table[units[i]]`, skipping NaN."""
    for i in range(len(X)):
        x, factor, weight = X[i], factors[i], weights[i]
        sums, total_weights = table[units[i]], table[units[i]][len(x) :]
        for f in range(len(x)):
            sums[f] += factor * x[f] if x[f] == x[f] else 0.0
        if has_missing_values:
            for f in range(len(x)):
                total_weights[f] += weight if x[f] == x[f] else 0.0
        else:
            total_weights[0] += weight
