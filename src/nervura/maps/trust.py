"""The trustworthiness measure of a map."""

from typing import Any

import numpy as np

from nervura.checks import require_memory
from nervura.kernels.arrays import Floats, Ints, to_dense
from nervura.kernels.compiler import as_unsigned, inline, kernel
from nervura.kernels.threads import make_slices, map_parallel
from nervura.maps.base import BaseMap
from nervura.search.distances import make_distance_writer
from nervura.training.constraints import Integer, check_parameter


def trustworthiness(som: BaseMap, X: Any, n_neighbors: int = 5, max_rows: int = 3000) -> float:
    """Measure how far a row's neighbors on the map are also its neighbors in feature space.

    Ranks are averaged over ties, both on the map and in feature space.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. Rows with no values are excluded.
    n_neighbors : int, default=5
        The neighborhood size. It must be less than half of the row count.
    max_rows : int, default=3000
        The time is quadratic in the row count, so a larger `X` is reduced to a fixed random sample
        of this size.

    Returns
    -------
    float
        A value from 0 to 1. A random layout scores about 0.5.

    References
    ----------
    J. Venna and S. Kaski, "Neighborhood preservation in nonlinear projection methods: an
    experimental study", International Conference on Artificial Neural Networks, 2001.
    """
    check_parameter("max_rows", max_rows, Integer(3) | None)
    X = som._validate_fitted_input(X)
    winners = som._find_nearest(X).units[:, 0]
    row_indices = np.random.default_rng(0).permutation(np.flatnonzero(winners >= 0))[:max_rows]
    n, k = len(row_indices), n_neighbors
    check_parameter("n_neighbors", k, Integer(1, (n - 1) // 2))
    require_memory(16.0 * n * X.shape[1], "Trustworthiness", "Lower max_rows.")
    X = X[row_indices]
    units, row_units = np.unique(winners[row_indices], return_inverse=True)
    unit_sizes = np.bincount(row_units)
    write_distances = make_distance_writer(to_dense(som._impute_rows(X)), som._metric)
    # A rank's penalty is its excess over k. The row itself has the last rank, and no penalty.
    cumulative_penalties = np.maximum(0.0, np.r_[np.arange(n) - k, 0]).cumsum()

    def compute_chunk_penalty(chunk: slice) -> float:
        chunk_units, query_units = np.unique(row_units[chunk], return_inverse=True)
        lattice_distances = som.lattice_.get_squared_distances(units[chunk_units, None], units)
        distances = np.empty((len(query_units), n))
        write_distances(X[chunk], distances)
        np.fill_diagonal(distances[:, chunk], np.inf)
        memberships = _compute_memberships(lattice_distances, unit_sizes, k)
        return _sum_rank_penalties(
            distances, np.sort(distances), memberships, query_units, row_units, cumulative_penalties
        )

    chunks = make_slices(n, max(48, 2**17 // n))
    penalty = sum(map_parallel(compute_chunk_penalty, chunks, som.n_jobs))
    return float(1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1)))


def _compute_memberships(lattice_distances: Floats, unit_sizes: Ints, k: int) -> Floats:
    """Return the probability that a row of unit j is among the k map neighbors of one of unit i."""
    candidate_counts = unit_sizes - (lattice_distances == 0)
    order = lattice_distances.argsort(axis=1)
    cumulative_counts = np.take_along_axis(candidate_counts, order, 1).cumsum(axis=1)
    kth_units = np.take_along_axis(order, (cumulative_counts >= k).argmax(axis=1, keepdims=True), 1)
    kth_distances = np.take_along_axis(lattice_distances, kth_units, 1)
    is_closer, is_tied = lattice_distances < kth_distances, lattice_distances == kth_distances
    n_closer = (candidate_counts * is_closer).sum(axis=1, keepdims=True)
    n_tied = (candidate_counts * is_tied).sum(axis=1, keepdims=True)
    return np.asarray(is_closer + is_tied * (k - n_closer) / n_tied)


@inline
def _count_below(sorted_values: Floats, value: float, or_equal: bool) -> int:
    """Count the entries below `value` by branchless binary search."""
    low, length = 0, len(sorted_values)
    while length > 1:
        half = length // 2
        pivot = sorted_values[as_unsigned(low + half - 1)]
        low += half * ((pivot < value) | (or_equal & (pivot == value)))
        length -= half
    return int(low + ((sorted_values[low] < value) | (or_equal & (sorted_values[low] == value))))


@kernel
def _sum_rank_penalties(
    distances: Floats,
    sorted_distances: Floats,
    memberships: Floats,
    query_units: Ints,
    row_units: Ints,
    cumulative_penalties: Floats,
) -> float:
    """Sum the feature-space rank penalties of the map neighbors. Ties get their mean penalty."""
    total = 0.0
    for i in range(len(distances)):
        for j in range(len(row_units)):
            membership = memberships[query_units[i], row_units[j]]
            if membership > 0:
                low = _count_below(sorted_distances[i], distances[i, j], False)
                high = _count_below(sorted_distances[i], distances[i, j], True)
                penalty = cumulative_penalties[high] - cumulative_penalties[low]
                total += membership * penalty / (high - low)
    return total
