"""The entry point of the search, which selects a strategy and runs it on several threads."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from nervura.kernels.arrays import Floats, Ints, Rows, as_floats, make_readonly, take_rows
from nervura.kernels.simd import HAS_FAST_FMA_PAIRS
from nervura.kernels.threads import limit_blas_threads, map_parallel, partition_rows
from nervura.search.codebook import build_codebook
from nervura.search.direct import MAX_DIRECT_ROWS, DirectSearch
from nervura.search.full import FullSearch
from nervura.search.metrics import EUCLIDEAN, MANHATTAN, Metric
from nervura.search.quantization import MAX_GRID_FEATURES, order_by_similarity
from nervura.search.sparse import SparseSearch
from nervura.search.subspace import N_AXES, SubspaceSearch
from nervura.search.tiled import TileSearch

_MIN_ACCELERATED_ROWS = 1500
"""With fewer rows, the set-up of `SubspaceSearch` or `TileSearch` costs more than it saves."""
_MIN_SUBSPACE_WORK = 3e8
"""The multiply-add count above which `SubspaceSearch` is tried on a sample."""
_MIN_BALL_TREE_UNITS = 512
"""The prototype count from which pruning with a ball tree outweighs sorting the rows."""
_ROW_OVERHEAD = 128
"""The fixed work for each row, as an equivalent number of prototypes."""


class NearestPrototypes(NamedTuple):
    """The nearest prototypes of each row, sorted by distance.

    Attributes
    ----------
    units : ndarray of shape (n_rows, n_nearest)
        Prototype indices, with ties to the lowest index. A row without values has -1.
    distances : ndarray of shape (n_rows, n_nearest)
        The distance to each of `units`. A row without values has NaN.
    """

    units: Ints
    distances: Floats


def allocate_nearest(n_rows: int, n_nearest: int = 1) -> NearestPrototypes:
    """Return uninitialized output arrays for a search."""
    shape = n_rows, n_nearest
    return NearestPrototypes(np.empty(shape, np.int64), np.empty(shape))


class SearchStrategy(Protocol):
    """A single-threaded exact search among fixed prototypes."""

    def __call__(self, X: Rows, units: Ints, costs: Floats) -> float:
        """Fill `units` and `costs`, and return the work relative to `FullSearch`."""


class PreparedSearch:
    """A search among `prototypes`, with the strategy that suits `X[row_indices]`.

    If `row_indices` is None, it covers all of `X`. Threads can share one instance.
    """

    def __init__(
        self,
        X: Rows,
        row_indices: Ints | None,
        prototypes: Floats,
        metric: Metric,
        n_nearest: int = 1,
        order: Ints | None = None,
    ) -> None:
        self._X, self._row_indices, self._metric = X, row_indices, metric
        self.n_rows = X.shape[0] if row_indices is None else len(row_indices)
        points = metric.scale_features(prototypes)
        self._strategy: SearchStrategy
        if sparse.issparse(X):
            self._strategy = SparseSearch(points, metric.code, X)
            work_per_unit = 1 + 4 * X.nnz / X.shape[0]
        elif self.n_rows <= MAX_DIRECT_ROWS:
            self._strategy, work_per_unit = DirectSearch(points, metric.code), 1
        else:
            self._strategy = self._choose_dense_strategy(points, n_nearest, order)
            work_per_unit = X.shape[1] * (0.3 if isinstance(self._strategy, TileSearch) else 1)
        self.work_per_row = (len(prototypes) + _ROW_OVERHEAD) * work_per_unit

    def _choose_dense_strategy(
        self, points: Floats, n_nearest: int, order: Ints | None
    ) -> SearchStrategy:
        (n_units, n_features), code = points.shape, self._metric.code
        if self.n_rows < _MIN_ACCELERATED_ROWS or code == MANHATTAN:
            return FullSearch(build_codebook(points, code))
        sample = self.get_rows(slice(None, None, self.n_rows // 120))
        sample = make_readonly(self._metric.scale_features(sample))
        if min(points.shape) >= 5 * N_AXES and self.n_rows * points.size > _MIN_SUBSPACE_WORK:
            with limit_blas_threads():
                subspace_search = SubspaceSearch(build_codebook(points, code))
            if subspace_search(sample, *allocate_nearest(len(sample), n_nearest)) < 0.8:
                return subspace_search
        if n_nearest == 1 and code == EUCLIDEAN and n_features <= MAX_GRID_FEATURES:
            can_order = order is not None or self.n_rows > 20 * n_units
            if n_units >= _MIN_BALL_TREE_UNITS and can_order:
                order = order_by_similarity(points) if order is None else order
                return TileSearch(points, sample, order)
            if HAS_FAST_FMA_PAIRS and n_features < 2 * n_units + 100:
                return TileSearch(points, sample)
        return FullSearch(build_codebook(points, code))

    def get_rows(self, chunk: slice) -> Rows:
        """Return `X[row_indices[chunk]]` as read-only floats."""
        if self._row_indices is None:
            rows = as_floats(self._X[chunk])
        else:
            rows = take_rows(self._X, self._row_indices[chunk])
        return rows if sparse.issparse(rows) else make_readonly(rows)

    def __call__(self, rows: Rows, out: NearestPrototypes) -> None:
        """Search for `rows`, a result of `get_rows`, on the calling thread, and fill `out`."""
        rows = self._metric.scale_features(rows)
        self._strategy(rows if sparse.issparse(rows) else make_readonly(rows), *out)
        self._metric.from_costs(out.distances)


def find_nearest(
    X: Rows,
    prototypes: Floats,
    metric: Metric = Metric(),  # noqa: B008 (Metric is immutable)
    *,
    n_nearest: int = 1,
    order: Ints | None = None,
    n_jobs: int | None = -1,
) -> NearestPrototypes:
    """Find the exact nearest prototypes of each row, with ties to the lowest index.

    Parameters
    ----------
    X : ndarray or CSR matrix of shape (n_rows, n_features)
        Validated rows. Distances skip NaN.
    prototypes : ndarray of shape (n_units, n_features)
        The prototypes to search.
    metric : Metric, default=Metric()
        The distance and its feature weights.
    n_nearest : int, default=1
        The number of prototypes to return for each row.
    order : ndarray of shape (n_units,), default=None
        A permutation in which similar prototypes are adjacent. It speeds up large searches and
        does not affect the result.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.

    Returns
    -------
    NearestPrototypes
        A row without values has unit -1 and distance NaN. Ranks beyond `n_units` have unit -1 and
        infinite distance.

    Examples
    --------
    >>> nearest = find_nearest(np.array([[0.9, np.nan]]), np.array([[0.0, 0.0], [1.0, 5.0]]))
    >>> nearest.units, nearest.distances
    (array([[1]]), array([[0.1]]))
    """
    search = PreparedSearch(X, None, prototypes, metric, n_nearest, order)
    units, distances = nearest = allocate_nearest(search.n_rows, n_nearest)

    def search_chunk(chunk: slice) -> None:
        search(search.get_rows(chunk), NearestPrototypes(units[chunk], distances[chunk]))

    map_parallel(search_chunk, partition_rows(search.n_rows, search.work_per_row), n_jobs)
    return nearest
