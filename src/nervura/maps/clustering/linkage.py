"""Agglomerative clustering of a weighted graph, which merges across density valleys last."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from nervura.kernels.arrays import Floats, Ints

_MAX_NODES = 200
"""The graph is contracted to this many nodes, which are then merged one pair at a time."""


class Hierarchy(NamedTuple):
    """Nested partitions of a graph's points."""

    nodes: Ints  # Each point's node in the contracted graph.
    partitions: dict[int, Ints]  # Each node's part, by the number of parts.
    valley_count: int  # The number of parts at which only valleys remain to be crossed.

    def get_labels(self, count: int) -> Ints:
        """Return each point's part in the partition into `count` parts."""
        return self.partitions[count][self.nodes]


def build_hierarchy(weights: sparse.csr_array, max_count: int) -> Hierarchy:
    """Partition the graph with symmetric edge `weights` into each count up to `max_count`."""
    nodes, cuts = _contract_graph(weights)
    return Hierarchy(nodes, *_merge_nodes(cuts, weights.sum() / len(nodes), max_count))


def _sum_weights(weights: sparse.csr_array, labels: Ints) -> sparse.csr_array:
    """Return the total edge weight between each pair of labels."""
    membership = sparse.csr_array((np.ones(len(labels)), labels, np.arange(len(labels) + 1)))
    return membership.T.tocsr() @ (weights @ membership)


def _contract_graph(weights: sparse.csr_array) -> tuple[Ints, Floats]:
    """Join nodes to their closest neighbors. Return each point's node, and the nodes' weights."""
    nodes = np.arange(weights.shape[0])
    while (count := weights.shape[0]) > _MAX_NODES:
        degrees, starts = weights.sum(axis=1), weights.indptr[:-1]
        sources, targets = np.repeat(np.arange(count), np.diff(weights.indptr)), weights.indices
        affinities = (sources != targets) * weights.data / (degrees[sources] * degrees[targets])
        maxima = np.maximum.reduceat(affinities, starts)
        edges = np.flatnonzero((affinities == maxima[sources]) & (affinities > 0))
        edges = edges[np.argsort(-affinities[edges], kind="stable")]
        edges = edges[: min(count // 2, count - _MAX_NODES)]
        if not len(edges):
            break
        links = sparse.csr_array(
            (affinities[edges], (sources[edges], targets[edges])), (count,) * 2
        )
        labels = connected_components(links, directed=False)[1]
        weights, nodes = _sum_weights(weights, labels), labels[nodes]
    return nodes, weights.toarray()


def _compute_valley_limit(peaks: Floats) -> Floats:
    """Return the largest cut that is a valley between parts whose strongest inner cut is `peaks`.

    Both are in units of one point's edge weight. Between wide parts, a valley has under two thirds
    of their density, less an allowance for chance. Thin parts need an almost empty gap.
    """
    return np.maximum(0.65 * peaks - 1.7, 0.1 * peaks - 0.05)


def _merge_nodes(cuts: Floats, degree: float, max_count: int) -> tuple[dict[int, Ints], int]:
    """Merge the nodes by average linkage, and cross a valley only if no other pair remains.

    `degree` is the mean edge weight of one point. Return each node's part for every count up to
    `max_count`, and the count that only valleys separate.
    """
    node_count, volumes = len(cuts), cuts.sum(axis=1)
    peaks = np.zeros(node_count)  # The strongest cut inside each part.
    indices, is_active = np.arange(node_count), np.ones(node_count, bool)
    labels = indices.copy()

    def compute_priorities(node: Any) -> Floats:
        """Return the priority of merging `node`, an index or a column of them, with each node."""
        cut, volume = cuts[node, indices], volumes[node]
        linkages = cut / (volume * volumes) + 1e-12 / (volume + volumes)
        is_valley = cut < degree * _compute_valley_limit(np.minimum(peaks[node], peaks) / degree)
        priorities = np.where(is_valley, -1 / linkages, linkages) - 1e15 * (cut == 0)
        return np.where(is_active & (indices != node), priorities, -np.inf)

    priorities = compute_priorities(indices[:, None])
    partitions: dict[int, Ints] = {node_count: labels.copy()}
    valley_count = 1
    for count in range(node_count - 1, 0, -1):
        kept, removed = divmod(int(priorities.argmax()), node_count)
        if priorities[kept, removed] < 0:
            valley_count = max(valley_count, count + 1)
        peaks[kept] = max(peaks[kept], peaks[removed], cuts[kept, removed])
        volumes[kept] += volumes[removed]
        cuts[:, kept] = cuts[kept] = cuts[kept] + cuts[removed]
        is_active[removed], labels[labels == removed] = False, kept
        priorities[removed] = priorities[:, removed] = -np.inf
        priorities[kept] = priorities[:, kept] = compute_priorities(kept)
        if count <= max_count:
            partitions[count] = np.unique(labels, return_inverse=True)[1]
    return partitions, valley_count
