"""Unoptimized reference implementations of the rules. This module imports nothing from nervura."""

import itertools

import numpy as np
from scipy.spatial.distance import cdist


def compute_distances(X, prototypes, metric="euclidean"):
    """Skip NaN features. A row that is all NaN, or all zero under cosine, gets NaN."""
    distances = np.full((len(X), len(prototypes)), np.nan)
    scipy_metric = "cityblock" if metric == "manhattan" else metric
    for i, x in enumerate(np.asarray(X, float)):
        is_present = ~np.isnan(x)
        if is_present.any() and (metric != "cosine" or x[is_present].any()):
            row_distances = cdist([x[is_present]], prototypes[:, is_present], scipy_metric)[0]
            distances[i] = np.nan_to_num(row_distances, nan=1)
    return distances


def find_winners(X, prototypes, metric="euclidean"):
    distances = compute_distances(X, prototypes, metric)
    return np.where(np.isnan(distances[:, 0]), -1, np.nan_to_num(distances).argmin(axis=1))


def compute_lattice_distances(shape, kind="hexagonal", toroid=False):
    layers, rows, columns = (1, 1, *shape)[-3:]
    pitch = np.sqrt(0.75) if kind == "hexagonal" else 1
    cells = itertools.product(range(layers), range(rows), range(columns))
    points = np.array([(c + r % 2 / 2 * (kind == "hexagonal"), r * pitch, z) for z, r, c in cells])
    shifts = itertools.product((-1, 0, 1), repeat=3) if toroid else [(0, 0, 0)]
    period = np.array([columns, rows * pitch, layers])
    squared = np.min([cdist(points, points + period * shift, "sqeuclidean") for shift in shifts], 0)
    return np.sqrt(squared.round(9))


def evaluate_neighborhood(name, distance, radius):
    gaussian = np.exp(-(distance**2) / (2 * radius**2))
    return {
        "gaussian": gaussian,
        "bubble": 1.0 * (distance <= radius),
        "cut_gaussian": gaussian * (distance <= radius),
        "epanechnikov": np.maximum(0, 1 - distance**2 / radius**2),
        "mexican_hat": (1 - distance**2 / (4 * radius**2)) * gaussian,
    }[name]


def normalize_rows(X):
    return X / np.sqrt(np.nansum(X**2, axis=-1, keepdims=True))


def run_batch_epoch(X, prototypes, neighborhood, metric="euclidean", weights=None):
    """`neighborhood[a, b]` is the neighborhood function between units a and b."""
    if metric == "cosine":
        X, prototypes = normalize_rows(X), normalize_rows(prototypes)
    row_weights = 1 if weights is None else weights[:, None]
    h = neighborhood[find_winners(X, prototypes, metric)] * row_weights
    sums, total_weights = h.T @ np.nan_to_num(X), h.T @ ~np.isnan(X)
    means = np.divide(sums, total_weights, out=prototypes.copy(), where=total_weights > 0)
    return normalize_rows(means) if metric == "cosine" else means


def run_online_steps(X, prototypes, lattice_distances, name, rates, radii, metric="euclidean"):
    """Cycle through the rows in order, with one step for each of `rates`."""
    if metric == "cosine":
        X, prototypes = normalize_rows(X), normalize_rows(prototypes)
    for x, rate, radius in zip(itertools.cycle(X), rates, radii):
        winner = find_winners([x], prototypes, metric)[0]
        h = evaluate_neighborhood(name, lattice_distances[winner], radius)
        prototypes = prototypes + rate * h[:, None] * np.nan_to_num(x - prototypes)
        if metric == "cosine":
            prototypes = normalize_rows(prototypes)
    return prototypes
