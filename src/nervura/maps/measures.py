"""Quality measures for maps. Each uses the map's metric and lattice, in bounded memory.

The quantization error and the topographic error are methods of the map.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from sklearn.utils.validation import check_is_fitted

from nervura.data.memory import ArraySource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import limit_blas_threads, make_slices
from nervura.lattices.neighborhood_tables import build_distance_table
from nervura.lattices.neighborhoods import evaluate_neighborhood
from nervura.maps.base import BaseMap
from nervura.maps.trust import trustworthiness as trustworthiness
from nervura.search.distances import compute_distance_matrix
from nervura.search.metrics import EUCLIDEAN, Metric
from nervura.search.nearest import NearestPrototypes, find_nearest
from nervura.training.constraints import Real, check_parameter
from nervura.training.prototypes import average_assigned_rows

_MAX_BLOCK_SIZE = 2**20
"""The maximum number of distances in memory at one time."""


def distortion(som: BaseMap, X: Any, radius: float | None = None) -> float:
    """Compute the mean neighborhood-weighted sum of a row's distances to all units.

    Training approximately minimizes this objective. Euclidean distances are squared.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. Rows with no values are excluded.
    radius : float, default=None
        The radius of the neighborhood around each row's winner. None uses the final radius.

    Returns
    -------
    float
        The distortion per row.

    References
    ----------
    T. Kohonen, "Self-Organizing Maps", 3rd edition, Springer, 2001.
    """
    check_parameter("radius", radius, Real(1e-3) | None)
    source = som._make_evaluation_source(X)
    X, metric, units = source.X, source.metric, np.arange(len(som.prototypes_))
    result, radius = som._find_nearest(X), radius or som.radii(som.lattice_)[1]

    def compute_weights(winners: Ints) -> Floats:
        squared_distances = som.lattice_.get_squared_distances(winners[:, None], units)
        return evaluate_neighborhood(som.neighborhood, squared_distances, radius)

    if metric.code == EUCLIDEAN and not source.has_missing_values:
        return _compute_euclidean_distortion(source, som.prototypes_, result, compute_weights)
    totals = np.empty(X.shape[0])
    for chunk in make_slices(len(totals), _MAX_BLOCK_SIZE // len(units)):
        winners, inverse = np.unique(result.units[chunk, 0], return_inverse=True)
        costs = metric.to_costs(
            compute_distance_matrix(X[chunk], som.prototypes_, metric, som.n_jobs)
        )
        totals[chunk] = np.einsum("ij,ij->i", compute_weights(winners)[inverse], costs)
    return average_assigned_rows(totals, result)


def _compute_euclidean_distortion(
    source: ArraySource,
    prototypes: Floats,
    result: NearestPrototypes,
    compute_weights: Callable[[Ints], Floats],
) -> float:
    """Sum `|x - w|^2 = |x - c|^2 + |c - w|^2 + 2 (x - c).(c - w)` per winner `c`, not per row."""
    winners, metric, n_units = result.units[:, 0], source.metric, len(prototypes)
    sums = source.sum_by_winner(winners, n_units).table
    hits, squared_errors = sums[:, -1], np.bincount(winners, result.distances[:, 0] ** 2, n_units)
    residual_sums = metric.scale_features(sums[:, :-1] - hits[:, None] * prototypes)
    points = metric.scale_features(prototypes - prototypes.mean(axis=0))
    winning_units, total = np.flatnonzero(hits), 0.0
    for chunk in make_slices(len(winning_units), _MAX_BLOCK_SIZE // n_units):
        units = winning_units[chunk]
        unit_costs = compute_distance_matrix(points[units], points, Metric(), source.n_jobs) ** 2
        with limit_blas_threads():
            products = residual_sums[units] @ points.T
        cross_terms = products[np.arange(len(units)), units][:, None] - products
        costs = squared_errors[units, None] + hits[units, None] * unit_costs + 2 * cross_terms
        total += (compute_weights(units) * costs).sum()
    return float(total / len(winners))


def kaski_lagus_error(som: BaseMap, X: Any) -> float:
    """Compute the mean path length from a row, through its winner, to its second-nearest unit.

    From the winner on, the path is the shortest one along lattice edges, measured in feature
    space. The result therefore increases with both quantization error and folding.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. Rows with no values are excluded.

    Returns
    -------
    float
        The mean path length, in the map's metric.

    References
    ----------
    S. Kaski and K. Lagus, "Comparing self-organizing maps", International Conference on
    Artificial Neural Networks, 1996.
    """
    result = som._find_two_nearest(som._validate_fitted_input(X))
    n_units = len(som.prototypes_)
    graph = sparse.csr_array((som.edge_lengths() + 1e-300, som.edges_.T), (n_units, n_units))
    winners, runners_up = result.units[:, 0], result.units[:, -1]
    path_lengths = result.distances[:, 0].copy()
    for chunk in make_slices(n_units, _MAX_BLOCK_SIZE // n_units):
        rows = np.flatnonzero((winners >= chunk.start) & (winners < chunk.stop))
        shortest = dijkstra(graph, directed=False, indices=np.arange(chunk.start, chunk.stop))
        path_lengths[rows] += shortest[winners[rows] - chunk.start, runners_up[rows]]
    return average_assigned_rows(path_lengths, result)


def topographic_product(som: BaseMap) -> float:
    """Measure whether the lattice has the intrinsic dimension of the data.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.

    Returns
    -------
    float
        Zero for a perfect match, negative if the lattice has too few dimensions, and positive if
        it has too many.

    References
    ----------
    H.-U. Bauer and K. R. Pawelzik, "Quantifying the neighborhood preservation of self-organizing
    feature maps", IEEE Transactions on Neural Networks 3, 1992.
    """
    check_is_fitted(som)
    prototypes, n_units = som.prototypes_, len(som.prototypes_)
    units, table, total = np.arange(n_units), build_distance_table(som.lattice_), 0.0
    rank_dtype = np.min_scalar_type(len(table.squared_distances))
    offset_ranks = table.distance_indices.astype(rank_dtype)
    log_lattice_distances = np.log(np.maximum(table.squared_distances, 1)) / 2
    # The k-th neighbor contributes to the mean over the first j neighbors for every j >= k.
    neighbor_weights = np.cumsum(0.5 / units[:0:-1])[::-1]
    for chunk in make_slices(n_units, _MAX_BLOCK_SIZE // n_units):
        distances = compute_distance_matrix(prototypes[chunk], prototypes, som._metric, som.n_jobs)
        np.maximum(distances, 1e-300, out=distances)
        np.fill_diagonal(distances[:, chunk], 0)  # Each unit sorts first, and is then dropped.
        ranks = offset_ranks.take(som.lattice_.get_offset_indices(units[chunk, None], units))
        row_indices = np.arange(len(distances))[:, None]
        data_order = distances.argsort()[:, 1:] + row_indices * n_units
        sorted_distances = distances.take(data_order)
        if not np.diff(sorted_distances).all():  # Break ties by lattice distance.
            data_order = np.lexsort((ranks, distances))[:, 1:] + row_indices * n_units
        ranks = ranks.take(data_order)
        log_products = np.log(sorted_distances) + log_lattice_distances.take(ranks)
        lattice_order = ranks.argsort(kind="stable") + row_indices * (n_units - 1)
        log_ratios = log_products.take(lattice_order) - log_products
        total += float(log_ratios.sum(axis=0) @ neighbor_weights)
    return float(total / max(1, n_units * (n_units - 1)))


def explained_variance(som: BaseMap, X: Any) -> float:
    """Compute the fraction of the rows' dispersion about their mean that the winners explain.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. Rows with no values are excluded.

    Returns
    -------
    float
        One minus the ratio of the mean distance to the winner to the mean distance to the
        centroid. Euclidean distances are squared.
    """
    source = som._make_evaluation_source(X)
    metric, to_winner = source.metric, som._find_nearest(source.X)
    sums = source.sum_by_winner(np.zeros(len(to_winner.units), np.int64), 1)
    centroid = sums.compute_means(som.prototypes_[:1], metric)
    to_centroid = find_nearest(source.X, centroid, metric, n_jobs=som.n_jobs)
    residual, total = (
        average_assigned_rows(metric.to_costs(result.distances[:, 0]), result)
        for result in (to_winner, to_centroid)
    )
    return 1 - residual / total if total else 1.0


def count_labels(som: BaseMap, X: Any, y: Any) -> tuple[Any, Ints]:
    """Count the rows of each label that each unit wins.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. Rows with no values are excluded.
    y : array-like of shape (n_rows,)
        The labels.

    Returns
    -------
    labels : ndarray of shape (n_labels,)
        The sorted distinct labels.
    counts : ndarray of shape (n_pairs, 3)
        The unit, the index into `labels` and the row count, for each pair that occurs.
    """
    winners = som.nearest(X).units[:, 0]
    labels, label_indices = np.unique(np.ravel(y), return_inverse=True)
    if len(label_indices) != len(winners):
        raise NervuraError(
            f"y has {len(label_indices):,} labels, but X has {len(winners):,} rows. "
            "Pass one label per row."
        )
    keys = (winners * len(labels) + label_indices)[winners >= 0]
    keys, counts = np.unique(keys, return_counts=True)
    return labels, np.column_stack([*np.divmod(keys, len(labels)), counts])


def purity(som: BaseMap, X: Any, y: Any) -> float:
    """Compute the fraction of the rows that have their unit's most frequent label.

    Parameters
    ----------
    som : SOM
        A fitted map, or an estimator that derives from one.
    X : {array-like, sparse matrix} of shape (n_rows, n_features)
        The rows to evaluate. Rows with no values are excluded.
    y : array-like of shape (n_rows,)
        The labels.

    Returns
    -------
    float
        The fraction, from 0 to 1.

    Examples
    --------
    >>> from nervura import SOM
    >>> purity(SOM.from_prototypes([[0], [10]]), [[0], [1], [2], [9]], list("aabb"))
    0.75
    """
    units, _, counts = count_labels(som, X, y)[1].T
    majority_counts = np.zeros(len(som.prototypes_))
    np.maximum.at(majority_counts, units, counts)
    return float(majority_counts.sum() / counts.sum())
