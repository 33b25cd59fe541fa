"""K-means clustering of a map's prototypes."""

import warnings
from collections.abc import Iterable

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from nervura.kernels.arrays import Ints
from nervura.kernels.subspace import estimate_principal_axes
from nervura.maps.base import BaseMap


def cluster_units(som: BaseMap, cluster_counts: Iterable[int], n_init: int = 10) -> dict[int, Ints]:
    """Return each unit's cluster, for each of `cluster_counts`.

    Prototypes are weighted by their hit counts. Clusters are numbered by their mean position on
    the lattice's first axis.
    """
    points = som.prototypes_ - som.prototypes_.mean(axis=0)
    if points.shape[1] > 64:  # A map is smooth, so a few axes hold nearly all of its variance.
        points = points @ estimate_principal_axes(points, 32, n_iterations=2).T
    hits = getattr(som, "hits_", np.ones(len(points)))
    has_hits = hits > 0
    clusterings = {}
    for count in cluster_counts:
        kmeans = KMeans(min(count, has_hits.sum()), n_init=n_init, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            labels = kmeans.fit(points[has_hits], sample_weight=hits[has_hits]).predict(points)
        sizes = np.maximum(1, np.bincount(labels, minlength=count))
        mean_positions = np.bincount(labels, som.lattice_.positions[:, 0], count) / sizes
        clusterings[count] = np.argsort(np.argsort(mean_positions, kind="stable"))[labels]
    return clusterings
