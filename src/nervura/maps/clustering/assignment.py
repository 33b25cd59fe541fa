"""The assignment of any number of rows to the clusters of a partition, in chunks."""

from collections.abc import Callable

import numpy as np

from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.kernels.missing_values import count_missing_values
from nervura.kernels.threads import CHUNK_SIZE, limit_blas_threads, make_slices, map_parallel
from nervura.maps.clustering.partitions import Partition
from nervura.search.metrics import COSINE, Metric

_MIN_CHUNK_WIDTH = 128
"""Narrow rows expand to about this many terms or costs, which also must fit in the cache."""


def compute_probabilities(
    partition: Partition, X: Floats, metric: Metric, n_jobs: int | None
) -> Floats:
    """Return the (n_rows, n_clusters) probabilities of `X`."""
    result = np.empty((len(X), partition.shape[0]))

    def store_chunk(chunk: slice) -> None:
        result[chunk] = _compute_chunk(partition, X[chunk], metric)[0]

    _run_chunks(store_chunk, X, n_jobs)
    return result


def assign_rows(
    partition: Partition, X: Floats, metric: Metric, n_jobs: int | None
) -> tuple[Ints, Floats]:
    """Return each row's most probable cluster and its probability, or -1 and 0."""
    labels, confidences = np.empty(len(X), np.int64), np.empty(len(X))

    def store_chunk(chunk: slice) -> None:
        probabilities, is_valid = _compute_chunk(partition, X[chunk], metric)
        labels[chunk] = np.where(is_valid, probabilities.argmax(axis=1), -1)
        confidences[chunk] = np.where(is_valid, probabilities.max(axis=1), 0)

    _run_chunks(store_chunk, X, n_jobs)
    return labels, confidences


def _run_chunks(function: Callable[[slice], None], X: Floats, n_jobs: int | None) -> None:
    chunks = make_slices(len(X), CHUNK_SIZE // max(_MIN_CHUNK_WIDTH, X.shape[1]))
    with limit_blas_threads():
        map_parallel(function, chunks, n_jobs)


def _compute_chunk(partition: Partition, X: Floats, metric: Metric) -> tuple[Floats, Bools]:
    """Return the probabilities, and whether each row has a distance under `metric`.

    The squared fraction of a row's missing values is the weight of a uniform distribution, which
    lowers the confidence and leaves the most probable cluster unchanged.
    """
    count, missing_fractions = partition.shape[0], count_missing_values(X) / X.shape[1]
    is_valid = metric.find_valid_rows(X) if metric.code == COSINE else missing_fractions < 1
    probabilities = np.full((count, len(X)), 1 / count).T
    if count > 1 and is_valid.any():
        rows = slice(None) if is_valid.all() else is_valid
        weights = 1 - missing_fractions[rows, None] ** 2
        posteriors = partition.compute_probabilities(X[rows], missing_fractions[rows] > 0, metric)
        probabilities[rows] = weights * posteriors + (1 - weights) / count
    return probabilities, is_valid
