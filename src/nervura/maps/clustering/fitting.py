"""Fitting of partitions on a sample of rows."""

from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.maps.clustering.candidates import MIXTURE_SAMPLE_SIZE, Candidate, CandidateSearch
from nervura.maps.clustering.embedding import Embedding, impute_rows
from nervura.maps.clustering.partitions import (
    MIN_AVERAGED_ROWS,
    GaussianPartition,
    Partition,
    PrototypePartition,
)
from nervura.maps.clustering.selection import MAX_CLUSTERS, ClusterSelector, Separation
from nervura.maps.clustering.stability import measure_stability
from nervura.maps.smoothing import smooth_sparse_units
from nervura.maps.som import SOM
from nervura.search.metrics import Metric

MAX_SAMPLE_SIZE = 6000
_MAX_SAMPLE_VALUES = 1_000_000
"""Wide data is fitted on fewer rows, down to half of `MIXTURE_SAMPLE_SIZE`."""


class FittedPartitions(NamedTuple):
    """The partitions and their clusters' stabilities by count, and the selected count."""

    partitions: dict[int, Partition]
    stabilities: dict[int, Floats]
    selected_count: int
    separation: Separation


def fit_partitions(
    X: Floats,
    metric: Metric,
    count: int | None,
    extra_counts: list[int],
    split_continuum: bool,
    rng: np.random.Generator,
) -> FittedPartitions:
    """Partition `X`, whose rows are in random order, into `count` clusters and `extra_counts`."""
    X = _select_rows(X)
    som = SOM(metric=metric.name, feature_weights=metric.feature_weights, n_jobs=1)
    donors = (
        som.set_params(random_state=rng.integers(2**31)).fit(X[:MIXTURE_SAMPLE_SIZE]).prototypes_
    )

    def complete_rows(rows: Floats) -> Floats:
        rows, is_incomplete = rows.copy(), np.isnan(rows).any(axis=1)
        if is_incomplete.any():
            rows[is_incomplete] = impute_rows(rows[is_incomplete], donors, metric).mean(axis=0)
        return rows

    def embed_rows(rows: Floats) -> Floats:
        rows = complete_rows(rows)
        return Embedding.from_rows(rows, metric).transform(rows, metric)

    rows = complete_rows(X)
    embedding = Embedding.from_rows(rows, metric)
    # The count above the largest lets k-means reach that one by a merge too.
    # With extra counts, selection always runs, so that no partition depends on `count`.
    is_selected = count is None or bool(extra_counts)
    max_count = max([count or 0, MAX_CLUSTERS * is_selected, *extra_counts]) + 1
    noise = embedding.estimate_rounding_noise(X[:MIXTURE_SAMPLE_SIZE], metric)
    search = CandidateSearch(embedding.transform(rows, metric), max_count, rng, noise)
    selector = ClusterSelector(X, search, embed_rows, rng)
    points, limit = search.points, len(search.compact_labels)
    count = count and min(count, limit)
    first = selection = selector.select(None if is_selected else count, split_continuum)
    first_count = first.candidate.cluster_count
    if count not in (None, first_count) and is_selected:
        selection = selector.select(count, split_continuum)
    selected_count = selection.candidate.cluster_count
    candidates = {selected_count: selection.candidate} | {
        extra: first.candidate if extra == first_count else selector.select_partition(extra)
        for extra in extra_counts
        if extra <= limit and extra != selected_count
    }

    smooth_sparse_units(som, X[:MIXTURE_SAMPLE_SIZE], MIN_AVERAGED_ROWS)  # A model stores it.

    def build_partition(candidate: Candidate) -> Partition:
        if candidate.mixture:
            return GaussianPartition(embedding, candidate.mixture.coefficients, som.prototypes_)
        return PrototypePartition.from_labels(rows[: len(points)], points, candidate.labels, metric)

    ordered = [_order_clusters(candidate, points) for candidate in candidates.values()]
    return FittedPartitions(
        dict(zip(candidates, map(build_partition, ordered), strict=True)),
        dict(zip(candidates, measure_stability(search, ordered, rng), strict=True)),
        selected_count,
        selection.separation,
    )


def _select_rows(X: Floats) -> Floats:
    """Drop the rows with under half the usual number of values, which would form a false cluster.

    A feature that the first rows all lack becomes constant, because a map needs a value for each.
    """
    observed_counts = (~np.isnan(X)).sum(axis=1)
    max_rows = max(MIXTURE_SAMPLE_SIZE // 2, _MAX_SAMPLE_VALUES // X.shape[1])
    selected = X[observed_counts >= np.quantile(observed_counts, 0.75) / 2][:max_rows]
    is_empty = np.isnan(selected[:MIXTURE_SAMPLE_SIZE]).all(axis=0)
    selected[:, is_empty] = 0
    return np.asarray(selected)


def _order_clusters(candidate: Candidate, points: Floats) -> Candidate:
    """Number the clusters along the first principal axis, so that all counts have one order."""
    labels, count = candidate.labels, candidate.cluster_count
    sizes = np.maximum(1, np.bincount(labels, minlength=count))
    order = np.argsort(np.bincount(labels, points[:, 0], count) / sizes, kind="stable")
    mixture = candidate.mixture
    if mixture:
        mixture = mixture._replace(coefficients=mixture.coefficients[order])
    return candidate._replace(labels=np.argsort(order)[labels], mixture=mixture)
