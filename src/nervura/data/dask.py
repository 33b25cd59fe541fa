"""The data source for Dask arrays and data frames. Workers run the in-memory kernels per block."""

import functools
import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from nervura.data import validation
from nervura.data.memory import ArraySource
from nervura.data.remote import RemoteSource
from nervura.data.source import DataSource, Seed, find_usable_rows
from nervura.data.sums import UnitSums
from nervura.errors import NervuraError, import_extra
from nervura.kernels.arrays import Bools, Floats, Ints, as_floats, make_readonly
from nervura.kernels.threads import make_slices
from nervura.search.metrics import Metric
from nervura.search.nearest import NearestPrototypes, allocate_nearest, find_nearest

dask = import_extra("dask", "dask")
_REDUCTION_FAN_IN = 8


@dataclass(frozen=True)
class DaskSource(RemoteSource):
    """A `DataSource` that transfers only sums and sampled rows to the client.

    Block lengths may be unknown, so `row_indices` is a range that numbers the usable rows.
    """

    blocks: Sequence[Any] = ()
    usable_counts: Sequence[int] = ()  # The number of usable rows in each block.

    @staticmethod
    def make_placeholder(X: Any) -> Any:
        """Return a local input with the columns of `X` and no rows."""
        if hasattr(X, "columns"):
            return import_extra("pandas", "dask").DataFrame(columns=X.columns)
        return RemoteSource.make_placeholder(X)

    @classmethod
    def from_array(cls, X: Any, metric: Metric, weights: Any) -> tuple[Self, Bools]:
        """Validate `X` in one pass. Return the source and a mask of its nonempty columns."""
        if weights is not None:
            raise NervuraError(
                "sample_weight is not supported when X is a Dask collection. Omit it, or repeat "
                "rows instead."
            )
        X = _to_row_blocks(X)
        blocks = list(X.to_delayed().ravel())
        scans = dask.compute(*(dask.delayed(_scan_block)(block, metric) for block in blocks))
        missing_flags, counts, column_masks = zip(*scans, strict=True)
        row_indices: Any = range(sum(counts))
        source = cls(X, any(missing_flags), row_indices, None, metric, -1, None, blocks, counts)
        return source, np.any(column_masks, axis=0)

    @staticmethod
    def find_nearest(
        X: Any,
        prototypes: Floats,
        metric: Metric,
        *,
        n_nearest: int,
        order: Ints | None,
        n_jobs: int | None,
    ) -> NearestPrototypes:
        """Return the nearest prototypes as lazy arrays. Each block is searched on one thread."""
        X = _to_row_blocks(X)
        search = functools.partial(
            find_nearest,
            prototypes=prototypes,
            metric=metric,
            n_nearest=n_nearest,
            order=order,
            n_jobs=None,
        )
        results = X.map_blocks(
            _search_block,
            dask.delayed(search, traverse=False),
            n_nearest,
            chunks=(X.chunks[0], (n_nearest,)),
            meta=np.empty((0, 0)),
        )
        return NearestPrototypes(
            results.map_blocks(operator.itemgetter(0), meta=np.empty((0, 0), np.int64)),
            results.map_blocks(operator.itemgetter(1), meta=np.empty((0, 0), np.float64)),
        )

    @staticmethod
    def gather_by_unit(table: Floats, units: Any) -> Any:
        """Return `table[units]` as a lazy array."""
        chunks, new_axes = (units.chunks[0], *zip(table.shape[1:])), list(range(1, table.ndim))
        return units.map_blocks(table.__getitem__, chunks=chunks, new_axis=new_axes, meta=table[:0])

    def get_row_indices(self, positions: Ints) -> Ints:
        """Return `positions`, which equal `row_indices[positions]`."""
        return positions

    def select_rows(self, selection: Bools | Ints) -> DataSource:
        """Copy the rows that a mask, or ascending positions, select to an in-memory source."""
        return self._fetch_source(np.arange(len(self.row_indices))[selection])

    def iterate_samples(self, requests: Sequence[tuple[int, Seed]]) -> Iterator[DataSource]:
        """Yield the samples after fetching them together, to save scheduler round trips."""
        positions = [
            self._draw_positions(n_rows, seed)
            for n_rows, seed in requests
            if n_rows < len(self.row_indices)
        ]
        fetched, start = self._fetch_source(np.concatenate(positions)) if positions else self, 0
        for n_rows, _ in requests:
            if n_rows < len(self.row_indices):
                yield fetched.select_rows(np.arange(start, start + n_rows))
                start += n_rows
            else:
                yield self

    def compute_sums(
        self, prototypes: Floats, order: Ints | None = None, rank_weights: Sequence[float] = (1.0,)
    ) -> UnitSums:
        """Sum the rows by nearest prototype."""
        call = operator.methodcaller("compute_sums", prototypes, order, rank_weights)
        sum_block, nonempty = dask.delayed(call, traverse=False), np.flatnonzero(self.usable_counts)
        sums: UnitSums = _reduce_tree([self._make_task(sum_block, int(i)) for i in nonempty])
        return sums

    def count_hits(self, labels: Any, n_units: int) -> Any:
        """Return the number of rows that each unit wins."""
        bincount, blocks = dask.delayed(np.bincount), (labels + 1).to_delayed()
        return _reduce_tree([bincount(block, minlength=n_units + 1) for block in blocks])[1:]

    def find_distinct(self, keys: Any) -> Ints:
        """Return the sorted distinct keys that are not negative."""
        distinct = _reduce_tree(list(map(dask.delayed(np.unique), keys.to_delayed())), np.union1d)
        return np.asarray(distinct[distinct >= 0])

    def _make_sample(self, positions: Ints) -> DataSource:
        return self._fetch_source(positions)  # A sample is small, and faster to search locally.

    def _make_task(self, function: Any, block_index: int, *arguments: Any) -> Any:
        """Return a delayed call of `function` on the `ArraySource` of one block."""
        block, usable_count = self.blocks[block_index], self.usable_counts[block_index]
        return dask.delayed(_call_on_block)(
            function, self.metric, self.has_missing_values, block, usable_count, *arguments
        )

    def _fetch_rows(self, positions: Ints) -> Floats:
        block_ends, order = np.cumsum(self.usable_counts), np.argsort(positions, kind="stable")
        by_block = np.split(positions[order], np.searchsorted(positions[order], block_ends[:-1]))
        tasks = [
            self._make_task(_take_raw_rows, i, selected - block_ends[i] + self.usable_counts[i])
            for i, selected in enumerate(by_block)
            if len(selected)
        ]
        return np.asarray(np.vstack(dask.compute(*tasks, optimize_graph=False))[np.argsort(order)])


def _to_row_blocks(X: Any) -> Any:
    """Return `X` as a Dask array in which every block has all the columns."""
    if hasattr(X, "columns"):
        return X.map_partitions(_to_float_array, meta=np.empty((0, X.shape[1])))
    return X.rechunk({1: -1})


def _reduce_tree(tasks: list[Any], combine: Callable[[Any, Any], Any] = operator.add) -> Any:
    """Compute and combine `tasks` in a fixed order, so rounding is independent of scheduling."""
    reduce_group = dask.delayed(functools.partial(functools.reduce, combine), name="total")
    while len(tasks) > 1:
        tasks = [reduce_group(tasks[group]) for group in make_slices(len(tasks), _REDUCTION_FAN_IN)]
    return tasks[0].compute()


def _to_float_array(block: Any) -> Floats:
    if hasattr(block, "to_numpy"):
        is_float32 = (block.dtypes == np.float32).all()
        block = block.to_numpy(np.float32 if is_float32 else np.float64, na_value=np.nan)
    return as_floats(np.asarray(block))  # type: ignore[no-any-return]


def _scan_block(block: Any, metric: Metric) -> tuple[bool, int, Bools]:
    """Return whether `block` has NaN, its usable row count, and a mask of its nonempty columns."""
    X = _to_float_array(block)
    has_missing_values = validation.check_magnitudes(X, None)
    is_usable = find_usable_rows(X, has_missing_values, None, metric)
    return has_missing_values, int(is_usable.sum()), validation.find_nonempty_columns(X, is_usable)


@functools.lru_cache(2)
def _get_all_indices(n_rows: int) -> Ints:
    """Cached, because a worker's allocator returns large arrays to the OS and refaults them."""
    return make_readonly(np.arange(n_rows))


def _call_on_block(
    function: Callable[..., Any],
    metric: Metric,
    has_missing_values: bool,
    block: Any,
    usable_count: int,
    *arguments: Any,
) -> Any:
    """Return `function(source, *arguments)`, where `source` wraps `block` and uses one thread."""
    X = _to_float_array(block)
    if usable_count == len(X):
        row_indices = _get_all_indices(len(X))
    else:
        row_indices = np.flatnonzero(find_usable_rows(X, has_missing_values, None, metric))
    return function(ArraySource(X, has_missing_values, row_indices, None, metric, None), *arguments)


def _take_raw_rows(source: ArraySource, positions: Ints) -> Floats:
    return np.asarray(source.X[source.row_indices[positions]])


def _search_block(
    block: Any, search: Callable[[Floats], NearestPrototypes], n_nearest: int
) -> NearestPrototypes:
    X = _to_float_array(block)
    validation.check_magnitudes(X, None)
    return search(X) if len(X) else allocate_nearest(0, n_nearest)
