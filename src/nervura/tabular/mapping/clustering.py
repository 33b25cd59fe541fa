"""Clustering of a table's rows into groups, for the selected count and the explorer's others."""

import copy
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import silhouette_score

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import limit_blas_threads
from nervura.maps.clusterer import SOMClusterer
from nervura.maps.som import SOM

EXPLORER_GROUP_COUNTS = tuple(range(2, 9))
MAX_GROUPS = 30
_SILHOUETTE_SAMPLE_SIZE = 1000
_MAX_REFITS = 10

SMALL_GROUPS = DiagnosticCode(
    "small-groups",
    "A group has under {min_size} rows, which the model would reveal. Pass a smaller {@groups}.",
)
TOO_MANY_GROUPS = DiagnosticCode(
    "too-many-groups", "{@groups} must be from 1 to {limit} for this table, not {value}."
)


@dataclass(frozen=True)
class MapClustering:
    """A clusterer with a partition for each of the explorer's group counts."""

    clusterer: SOMClusterer
    groups: Ints  # Of the training rows, for the selected count.
    confidences: Floats
    silhouette: float

    def copy_selected(self) -> SOMClusterer:
        """Return the clusterer for a saved model, without other counts or per-row data."""
        clusterer, count = copy.copy(self.clusterer), self.clusterer.n_clusters_
        clusterer.extra_counts = ()
        clusterer.partitions_ = {count: clusterer.partitions_[count]}
        clusterer.stability_ = {count: clusterer.stability_[count]}
        del clusterer.labels_, clusterer.confidences_
        return clusterer


def cluster_rows(
    som: SOM, X: Floats, group_count: int | None, seed: int | None, min_group_size: int = 1
) -> MapClustering:
    """Cluster `X` under the metric of `som`. A `group_count` of None is selected."""
    clusterer = SOMClusterer(
        group_count,
        metric=som.metric,
        feature_weights=som.feature_weights,
        split_continuum=True,
        extra_counts=EXPLORER_GROUP_COUNTS,
        random_state=seed,
    ).fit(X)
    if min_group_size > 1:
        _dissolve_small_groups(clusterer, X, min_group_size)
    if group_count and clusterer.n_clusters_ < group_count:
        raise NervuraError(TOO_MANY_GROUPS(limit=clusterer.n_clusters_, value=group_count))
    groups = clusterer.labels_
    indices = sample_indices(groups >= 0, _SILHOUETTE_SAMPLE_SIZE)
    silhouette = 0.0
    if 1 < len(np.unique(groups[indices])) < len(indices):
        with limit_blas_threads():  # Rounding errors depend on the thread count.
            silhouette = float(silhouette_score(som.impute(X[indices]), groups[indices]))
    return MapClustering(clusterer, groups, clusterer.confidences_, silhouette)


def _dissolve_small_groups(clusterer: SOMClusterer, X: Floats, min_size: int) -> None:
    """Refit without the rows of any smaller group, whose parameters would reveal those rows."""
    is_fitted = clusterer.labels_ >= 0
    for _ in range(_MAX_REFITS):
        sizes = np.bincount(clusterer.labels_[is_fitted], minlength=clusterer.n_clusters_)
        if not (is_small := is_fitted & (sizes[clusterer.labels_] < min_size)).any():
            return
        is_fitted &= ~is_small
        if is_fitted.sum() < min_size:
            break
        clusterer.fit(X, sample_weight=is_fitted.astype(float))
    raise NervuraError(SMALL_GROUPS(min_size=min_size))


def sample_indices(mask: np.ndarray, max_count: int) -> Ints:
    """Return the ascending indices at which `mask` is set, or a fixed sample of `max_count`."""
    indices = np.flatnonzero(mask)
    if len(indices) <= max_count:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, max_count, replace=False))


def find_unit_groups(prototype_groups: Ints, units: Ints, groups: Ints, group_count: int) -> Ints:
    """Return each unit's commonest group. Its prototype's group decides a tie or an empty unit."""
    is_assigned = (units >= 0) & (groups >= 0)
    pairs = (units * group_count + groups)[is_assigned]
    votes = 2 * np.bincount(pairs, minlength=len(prototype_groups) * group_count)
    votes = votes.reshape(-1, group_count) + (prototype_groups[:, None] == np.arange(group_count))
    return np.asarray(votes.argmax(axis=1))
