"""Connected clusters: the neighbor graph of the points, and its density valleys."""

from functools import cached_property

import numpy as np
from scipy import sparse, spatial

from nervura.kernels.arrays import Floats, Ints
from nervura.maps.clustering.linkage import Hierarchy, build_hierarchy
from nervura.search.nearest import NearestPrototypes, find_nearest

_MAX_TREE_DIMENSION = 4
_SMOOTHING_STEPS = 10


class NeighborGraph:
    """A competitive Hebbian graph, in which each point is linked to its nearest neighbors."""

    def __init__(self, neighbors: NearestPrototypes, neighbor_count: int, max_count: int) -> None:
        indices = neighbors.units[:, :neighbor_count]
        distances = neighbors.distances[:, :neighbor_count]
        self._spacings = distances.mean(axis=1) + 1e-12
        self._weights = _link_neighbors(indices, distances, self._spacings)
        self._degrees = self._weights.sum(axis=1)
        self._max_count = max_count
        self._labels: dict[int, Ints] = {}

    @cached_property
    def _hierarchy(self) -> Hierarchy:
        return build_hierarchy(self._weights, self._max_count)

    @property
    def valley_count(self) -> int:
        """The number of parts that density valleys separate. It is 1 if there is no valley."""
        return self._hierarchy.valley_count

    def find_labels(self, count: int) -> Ints:
        """Return each point's part in the partition into `count` parts, with smooth boundaries."""
        if count not in self._labels:
            labels = self._hierarchy.get_labels(count)
            memberships = np.eye(count).take(labels, axis=0)
            for _ in range(_SMOOTHING_STEPS):
                memberships = self._weights @ memberships / self._degrees[:, None]
            smoothed = memberships.argmax(axis=1)
            self._labels[count] = (
                smoothed if np.bincount(smoothed, minlength=count).all() else labels
            )
        return self._labels[count]

    def measure_cut(self, labels: Ints) -> float:
        """Return the mean fraction of a part's edge weight that leaves it."""
        outward_weights = np.bincount(labels, self._sum_outward_weights(labels))
        return float((outward_weights / np.bincount(labels, self._degrees)).mean())

    def measure_boundary_spacing(self, labels: Ints) -> float:
        """Return the spacing of the points on the parts' boundaries, relative to all points'."""
        outward_weights = self._sum_outward_weights(labels)
        if not outward_weights.any():
            return np.inf
        logarithms = np.log(self._spacings)
        part_means = np.bincount(labels, logarithms) / np.maximum(1, np.bincount(labels))
        return float(np.exp(np.average(logarithms - part_means[labels], weights=outward_weights)))

    def count_isolated_parts(self) -> int:
        """Return the number of parts with almost no edge between them, or 1 if any is small.

        Random spacings along a curve isolate parts of all sizes.
        """
        sizes = np.array([len(self._degrees)])
        for count in sorted(self._hierarchy.partitions)[1:]:
            labels = self._hierarchy.get_labels(count)
            if self._sum_outward_weights(labels).sum() > self._degrees.mean() / 2:
                break
            sizes = np.bincount(labels)
        return len(sizes) if sizes.min() >= sizes.sum() / 10 else 1

    def _sum_outward_weights(self, labels: Ints) -> Floats:
        """Return the weight of each point's edges to points with another label."""
        offsets, targets = self._weights.indptr, self._weights.indices
        is_outward = np.repeat(labels, np.diff(offsets)) != labels.take(targets)
        return np.asarray(np.add.reduceat(self._weights.data * is_outward, offsets[:-1]))


def find_neighbors(points: Floats, count: int) -> NearestPrototypes:
    """Return the `count` nearest other points of each point, or all others if there are fewer."""
    count = min(count + 1, len(points))
    if points.shape[1] <= _MAX_TREE_DIMENSION:
        distances, neighbors = spatial.KDTree(points).query(points, count)
    else:
        neighbors, distances = find_nearest(points, points, n_nearest=count, n_jobs=1)
    return NearestPrototypes(neighbors[:, 1:], distances[:, 1:])


def _link_neighbors(neighbors: Ints, distances: Floats, spacings: Floats) -> sparse.csr_array:
    """Return symmetric edge weights, which decay with distance relative to the local spacing."""
    point_count, neighbor_count = neighbors.shape
    values = np.exp(-0.5 * distances**2 / (spacings[:, None] * spacings[neighbors])) + 1e-9
    offsets = np.arange(point_count + 1) * neighbor_count
    weights = sparse.csr_array((values.ravel(), neighbors.ravel(), offsets), (point_count,) * 2)
    return weights + weights.T
