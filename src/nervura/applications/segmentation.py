"""Unsupervised image segmentation by texture and color."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations, starmap
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, ndimage
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from nervura.errors import NervuraError
from nervura.features.texture import GaborEnergy
from nervura.io.images import resize_channel
from nervura.kernels.arrays import Floats, Ints
from nervura.maps.som import SOM
from nervura.maps.unit_clustering import cluster_units
from nervura.training.constraints import Integer, check_parameter

MAX_ANALYSIS_SIZE = 800
"""An image with a longer side, in pixels, is downscaled before texture filtering."""
_MIN_IMAGE_SIZE, _MAX_ASPECT_RATIO = 32, 25
_GRID_SIZE = 96
"""The number of cells along the shorter side of the grid that features are pooled on."""
_WINDOWS = 2.5, 3.5, 5.0, 6.5
"""The candidate standard deviations of the smoothing window, in cells."""
_MIN_SEPARATION = 4.5
"""Clusters count as distinct above this. The halves of a uniform distribution score 3.5."""


class Segments(NamedTuple):
    """The result of `segment`.

    Parameters
    ----------
    labels : ndarray of shape (height, width)
        The segment of each pixel, numbered from 0 in order of decreasing area.
    window : float
        The standard deviation, in pixels, of the Gaussian window in which texture was measured.
        It is 0 for a constant image and for ``n_segments=1``.
    """

    labels: Ints
    window: float


class _FeatureGrids(NamedTuple):
    """Gabor energies and colors, each of shape (grid height, grid width, n_channels)."""

    energies: Floats
    colors: Floats


class _Clustering(NamedTuple):
    separation: float  # Of the two closest clusters.
    window: float
    labels: Ints


def segment(picture: Any, n_segments: int | None = None, *, random_state: int = 0) -> Segments:
    """Segment an image by texture and color.

    For each of four window sizes, a self-organizing map is trained on local Gabor energies and
    colors, and its units are clustered. The clustering with the most well-separated clusters is
    selected, and linear discriminant analysis refines its boundaries.

    Parameters
    ----------
    picture : array-like of shape (height, width) or (height, width, n_channels)
        A grayscale or color image. Channels after the third are ignored. Each side must have at
        least 32 pixels, and the aspect ratio must be at most 25.
    n_segments : int or None, default=None
        The number of segments, from 1 to 30. None selects a number from 2 to 6.
    random_state : int, default=0
        The seed of the maps.

    Returns
    -------
    Segments
        A named tuple of `labels`, the (height, width) segment indices in order of decreasing
        area, and `window`, the standard deviation of the selected window in pixels.

    References
    ----------
    .. [1] A. K. Jain and F. Farrokhnia, "Unsupervised texture segmentation using Gabor filters",
       Pattern Recognition 24(12), 1991.

    Examples
    --------
    >>> image = np.zeros((40, 90))
    >>> image[:, 60:] = 1
    >>> labels = segment(image, 2).labels
    >>> labels[20, [10, 80]].tolist()
    [0, 1]
    """
    check_parameter("n_segments", n_segments, Integer(1, 30) | None)
    image = np.atleast_3d(np.asarray(picture, np.float32))[..., :3]
    height, width, _ = image.shape
    shorter_side, longer_side = sorted((height, width))
    if shorter_side < _MIN_IMAGE_SIZE or longer_side > _MAX_ASPECT_RATIO * shorter_side:
        raise NervuraError(
            f"The image has {width} x {height} pixels, but segmentation needs at least "
            f"{_MIN_IMAGE_SIZE} on each side and an aspect ratio of at most {_MAX_ASPECT_RATIO}."
        )
    if n_segments == 1 or not np.ptp(image, axis=(0, 1)).any():
        return Segments(np.zeros((height, width), np.uint8), 0)
    grids = _pool_features(image)
    cluster_counts = [n_segments] if n_segments else range(2, 7)
    with warnings.catch_warnings(action="ignore"):
        candidates = [
            clustering
            for window in _WINDOWS
            for clustering in _cluster_cells(grids, window, cluster_counts, random_state)
        ]
        best = max(candidates, key=_rank_clustering)
        scores = _refine_boundaries(grids, best.window, best.labels)
    return Segments(
        _upsample_labels(scores, width, height), best.window * height / len(grids.energies)
    )


def _pool_features(image: Floats) -> _FeatureGrids:
    """Compute normalized texture and color channels, downsampled to a coarse grid."""
    size = np.array(image.shape[1::-1])
    analysis_size = np.round(size * min(1, MAX_ANALYSIS_SIZE / size.max())).astype(int)
    gray = resize_channel(image.mean(axis=2), *analysis_size)
    grid_scale = min(1, _GRID_SIZE / size.min(), 4 * _GRID_SIZE / size.max())
    grid_size = np.round(size * grid_scale).astype(int)
    energies, colors = (
        np.dstack([resize_channel(channel, *grid_size) for channel in np.moveaxis(channels, 2, 0)])
        for channels in (GaborEnergy().transform(gray), image)
    )
    centered_colors = colors - colors.mean(axis=(0, 1))
    return _FeatureGrids(
        energies / (gray.std() or 1), centered_colors / image.std(axis=(0, 1)).max()
    )


def _smooth_grid(grid: Floats, window: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter(grid, (window, window, 0)))


def _compute_cell_features(grids: _FeatureGrids, window: float) -> Floats:
    """Return a grid of smoothed log energies and colors, each scaled by its channel count."""
    energies, colors = grids
    log_energies = np.log(_smooth_grid(energies, window) + 0.005) / np.sqrt(energies.shape[2])
    return np.dstack([log_energies, 0.3 * _smooth_grid(colors, window) / np.sqrt(colors.shape[2])])


def _flatten_grid(grid: Floats) -> Floats:
    return grid.reshape(-1, grid.shape[2])


def _project_cell_features(grids: _FeatureGrids, window: float, n_axes: int) -> Floats:
    """Project the cells on the `n_axes` axes with the highest ratio of global to local variance."""
    grid = _compute_cell_features(grids, window / 2)
    lag, n_features = min(round(2 * window), min(grid.shape[:2]) // 3), grid.shape[2]
    differences = np.vstack(
        [_flatten_grid(grid[lag:] - grid[:-lag]), _flatten_grid(grid[:, lag:] - grid[:, :-lag])]
    )
    local_covariance = differences.T @ differences / (2 * len(differences))
    ridge = 0.03 * np.trace(local_covariance) / n_features + 1e-9
    local_covariance += np.eye(n_features) * ridge
    X = _flatten_grid(_smooth_grid(grid, window))
    return np.asarray(X @ linalg.eigh(np.cov(X.T), local_covariance)[1][:, -n_axes:])


def _cluster_cells(
    grids: _FeatureGrids, window: float, cluster_counts: Sequence[int], seed: int
) -> Iterator[_Clustering]:
    """Train a map on the cells, and yield their clustering for each of `cluster_counts`."""
    X = _project_cell_features(grids, window, max(cluster_counts))
    som = SOM((10, 10), final_radius=0.5, random_state=seed).fit(X)
    for unit_clusters in cluster_units(som, cluster_counts).values():
        labels = np.unique(unit_clusters[som.labels_], return_inverse=True)[1]
        clusters = [X[labels == label] for label in range(labels.max() + 1)]
        separation = min(starmap(_measure_separation, combinations(clusters, 2)), default=0)
        yield _Clustering(separation, window, labels)


def _measure_separation(first: Floats, second: Floats) -> float:
    """Return the distance between two clusters' means, in pooled standard deviations along it."""
    direction = first.mean(axis=0) - second.mean(axis=0)
    variance = ((first @ direction).var() + (second @ direction).var()) / 2
    return float(direction @ direction / np.sqrt(variance + 1e-30))


def _rank_clustering(clustering: _Clustering) -> tuple[int, float]:
    """Return a sort key that prefers more clusters if they are distinct, and then separation."""
    is_distinct = clustering.separation > _MIN_SEPARATION
    return clustering.labels.max() * is_distinct, clustering.separation


def _refine_boundaries(grids: _FeatureGrids, window: float, labels: Ints) -> Floats:
    """Return a grid of scores per segment, from repeated LDA on features of a narrower window."""
    grid_shape = grids.energies.shape[:2]
    X = _flatten_grid(_compute_cell_features(grids, window / 3))
    X += np.random.default_rng(0).normal(scale=1e-4, size=X.shape)  # LDA needs nonzero variance.
    scores: Floats = np.ones((*grid_shape, 1))
    for _ in range(4):
        if np.ptp(labels):
            probabilities = LinearDiscriminantAnalysis().fit(X, labels).predict_proba(X)
            scores = _smooth_grid(probabilities.reshape(*grid_shape, -1), window)
            labels = scores.argmax(axis=2).ravel()
    return scores


def _upsample_labels(scores: Floats, width: int, height: int) -> Ints:
    """Return the argmax of the resized `scores`, holding one full-size channel at a time."""
    best_scores = np.full((height, width), -np.inf, np.float32)
    labels = np.zeros((height, width), np.uint8)
    for label, channel in enumerate(np.argsort(-scores.sum(axis=(0, 1)))):
        channel_scores = resize_channel(scores[..., channel], width, height)
        labels[channel_scores > best_scores] = label
        best_scores = np.maximum(best_scores, channel_scores)
    return labels
