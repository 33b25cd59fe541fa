"""Compact clusters: batch competitive learning for every cluster count, and the silhouette."""

from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.compiler import kernel

_MAX_EPOCHS = 20
_TOLERANCE = 1e-3
_CANDIDATE_COUNT = 32
"""The number of rows that are tried as the position of each new centroid."""


class Codebook(NamedTuple):
    """Centroids, each point's winner among them, and the sum of the squared distances."""

    centroids: Floats
    labels: Ints
    error: float


def compute_squared_distances(centroids: Floats, points: Floats) -> Floats:
    """Return the (n_centroids, n_points) squared distances. The points must be centered."""
    distances = (-2 * centroids) @ points.T
    distances += np.einsum("ij,ij->i", centroids, centroids)[:, None]
    distances += np.einsum("ij,ij->i", points, points)
    return np.maximum(distances, 0, out=distances)


def compute_centroids(points: Floats, labels: Ints) -> Floats:
    """Return the mean of the points of each label. Every label up to the largest must occur."""
    sizes = np.bincount(labels)
    return np.asarray(np.eye(len(sizes)).take(labels, axis=0).T @ points / sizes[:, None])


def renumber_labels(labels: Ints) -> Ints:
    """Return `labels` renumbered from 0 without unused values, in the same order."""
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


@kernel
def _assign_points(
    coordinates: Floats, centroids: Floats, labels: Ints, costs: Floats, sums: Floats
) -> None:
    """Write each point's winner to `labels`, with ties to the lowest index, and add to its `sums`.

    `coordinates` has one column per point, so the loops over points vectorize. `costs` is a
    buffer of shape (2, n_points), and the last column of `sums` counts the points.
    """
    dimension, point_count = coordinates.shape
    best_costs, unit_costs = costs[0], costs[1]
    for unit in range(len(centroids)):
        for point in range(point_count):
            unit_costs[point] = 0.0
        for axis in range(dimension):
            values, center = coordinates[axis], centroids[unit, axis]
            for point in range(point_count):
                unit_costs[point] += (values[point] - center) * (values[point] - center)
        for point in range(point_count):
            is_nearer = (unit == 0) | (unit_costs[point] < best_costs[point])
            best_costs[point] = unit_costs[point] if is_nearer else best_costs[point]
            labels[point] = unit if is_nearer else labels[point]
    for point in range(point_count):
        for axis in range(dimension):
            sums[labels[point], axis] += coordinates[axis, point]
        sums[labels[point], dimension] += 1.0


def refine_codebook(points: Floats, centroids: Floats, max_epochs: int = _MAX_EPOCHS) -> Codebook:
    """Move each centroid to the mean of the points that it wins, until the error converges.

    A centroid that wins no point is removed.
    """
    coordinates = np.ascontiguousarray(points.T, np.float32)
    labels, costs = np.zeros(len(points), np.int32), np.empty((2, len(points)), np.float32)
    total_squares, error = float(np.vdot(points, points)), np.inf
    for _ in range(max_epochs):
        sums = np.zeros((len(centroids), len(coordinates) + 1))
        _assign_points(
            coordinates, np.ascontiguousarray(centroids, np.float32), labels, costs, sums
        )
        sums, previous_error = sums[sums[:, -1] > 0], error
        centroids = sums[:, :-1] / sums[:, -1:]
        error = total_squares - float(np.vdot(centroids, sums[:, :-1]))
        if previous_error - error <= _TOLERANCE * error / len(centroids):
            break
    return Codebook(centroids, renumber_labels(labels), error)


def find_compact_partitions(
    points: Floats, max_count: int, rng: np.random.Generator
) -> dict[int, Ints]:
    """Return the k-means labels for each count up to `max_count` that has distinct centroids.

    The codebook first grows by one centroid at a time, and then shrinks by merging its closest
    pair. Each count keeps the better of its two codebooks, which avoids most local optima.
    """
    codebooks = {1: refine_codebook(points, points[:1])}
    for count in range(2, max_count + 1):
        codebook = refine_codebook(points, _add_centroid(points, codebooks[count - 1], rng))
        if len(codebook.centroids) < count:
            break
        codebooks[count] = codebook
    for count in range(len(codebooks) - 1, 1, -1):
        codebook = refine_codebook(points, _merge_centroids(codebooks[count + 1]))
        if len(codebook.centroids) == count and codebook.error < codebooks[count].error:
            codebooks[count] = codebook
    return {count: codebook.labels for count, codebook in codebooks.items()}


def _add_centroid(points: Floats, codebook: Codebook, rng: np.random.Generator) -> Floats:
    """Append the candidate point that reduces the error most, or nothing if the error is 0."""
    residuals = points - codebook.centroids[codebook.labels]
    errors = np.einsum("ij,ij->i", residuals, residuals)
    if errors.sum() <= 1e-12 * np.vdot(points, points):
        return codebook.centroids
    candidates = points[rng.choice(len(points), _CANDIDATE_COUNT, p=errors / errors.sum())]
    remaining_errors = np.minimum(compute_squared_distances(candidates, points), errors)
    return np.vstack([codebook.centroids, candidates[remaining_errors.sum(axis=1).argmin()]])


def _merge_centroids(codebook: Codebook) -> Floats:
    """Merge the pair of centroids that increases the error least (Ward's criterion)."""
    centroids, sizes = codebook.centroids.copy(), np.bincount(codebook.labels)
    costs = compute_squared_distances(centroids, centroids) / (1 / sizes + 1 / sizes[:, None])
    np.fill_diagonal(costs, np.inf)
    pair = list(divmod(costs.argmin(), len(costs)))
    centroids[pair[0]] = np.average(centroids[pair], axis=0, weights=sizes[pair])
    return np.delete(centroids, pair[1], axis=0)


def estimate_silhouette(points: Floats, labels: Ints) -> float:
    """Return the mean silhouette, with root-mean-square distances to each cluster's points.

    Those follow from the centroids and variances, so the time is linear in the point count.
    """
    labels = renumber_labels(labels)
    sizes, indices = np.bincount(labels), np.arange(len(points))
    if len(sizes) == 1:
        return 0.0
    squares = compute_squared_distances(compute_centroids(points, labels), points)
    squares += (np.bincount(labels, squares[labels, indices]) / sizes)[:, None]
    own_sizes = sizes[labels]
    inner = np.sqrt(squares[labels, indices] * own_sizes / np.maximum(own_sizes - 1, 1))
    squares[labels, indices] = np.inf
    outer = np.sqrt(squares.min(axis=0))
    values = (outer - inner) / np.maximum(np.maximum(inner, outer), 1e-300)
    return float(np.where(own_sizes > 1, values, 0).mean())
