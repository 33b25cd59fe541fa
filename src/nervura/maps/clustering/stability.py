"""The stability of clusters: how well they recur when their method is run on a subsample."""

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.maps.clustering.candidates import MIXTURE_SAMPLE_SIZE, Candidate, CandidateSearch
from nervura.maps.clustering.centroids import renumber_labels
from nervura.maps.clustering.mixtures import MAX_EPOCHS

_TRIAL_COUNT = 3
_SUBSAMPLE_FRACTION = 0.8
_MAX_MIXTURE_POINTS = 1000
_HIGH_DIMENSION_EPOCHS = 10


def measure_stability(
    search: CandidateSearch, candidates: list[Candidate], rng: np.random.Generator
) -> list[Floats]:
    """Return each cluster's mean Jaccard index with its best match, for each of `candidates`."""
    points = search.points
    counts = [candidate.cluster_count for candidate in candidates]
    stabilities = [np.zeros(count) for count in counts]
    for _ in range(_TRIAL_COUNT):
        indices = rng.permutation(len(points))[: round(_SUBSAMPLE_FRACTION * len(points))]
        graph_search, compact_search = (
            CandidateSearch(points[indices[:size]], max(counts) + 1, rng, search.noise)
            for size in (None, _MAX_MIXTURE_POINTS)
        )
        for candidate, count, stability in zip(candidates, counts, stabilities, strict=True):
            trial = compact_search if candidate.graph_index is None else graph_search
            labels = _repeat_method(trial, candidate, count)
            stability += _match_clusters(candidate.labels[indices[: len(labels)]], labels, count)
    return [stability / _TRIAL_COUNT for stability in stabilities]


def _repeat_method(search: CandidateSearch, candidate: Candidate, count: int) -> Ints:
    """Partition the points of `search` by the method that produced `candidate`."""
    if candidate.graph_index is not None and search.graphs:
        labels = search.find_connected_labels(
            count, min(candidate.graph_index, len(search.graphs) - 1)
        )
    else:
        labels = search.find_compact_labels(count)
    if candidate.mixture is None:
        return labels
    epoch_count = candidate.mixture.epoch_count
    if epoch_count > 1:  # One epoch marks the slices of a continuum.
        epoch_count = MAX_EPOCHS if search.is_low_dimensional else _HIGH_DIMENSION_EPOCHS
    return search.fit_mixture(renumber_labels(labels[:MIXTURE_SAMPLE_SIZE]), epoch_count).labels


def _match_clusters(labels: Ints, new_labels: Ints, count: int) -> Floats:
    """Return the largest Jaccard index of each cluster of `labels` with one of `new_labels`."""
    overlaps = np.bincount(labels * count + new_labels, minlength=count**2).reshape(count, count)
    unions = overlaps.sum(axis=1, keepdims=True) + overlaps.sum(axis=0) - overlaps
    return np.asarray((overlaps / np.maximum(1, unions)).max(axis=1))
