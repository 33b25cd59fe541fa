"""Straightforward NumPy implementations of the operations that no peer library has."""

import numpy as np
from scipy import sparse, special
from sklearn.metrics import pairwise_distances


def compute_squared_distances(X, prototypes):
    """Compute squared distances by matrix products, skipping missing values."""
    W = prototypes.astype(X.dtype)
    if not (is_missing := np.isnan(X)).any():
        return (X * X).sum(axis=1)[:, None] - 2 * X @ W.T + (W * W).sum(axis=1)
    X = np.where(is_missing, 0, X)
    return (X * X).sum(axis=1)[:, None] - 2 * X @ W.T + ~is_missing @ (W * W).T


def compute_neighborhood(som, radius=1.0):
    return np.exp(-(pairwise_distances(som.lattice_.positions) ** 2) / (2 * radius**2))


def fit_batch_map(X, som, n_epochs):
    W, is_observed, X_filled = som.prototypes_, ~np.isnan(X), np.nan_to_num(X)
    for radius in np.geomspace(3, 1, n_epochs):
        if som.metric == "euclidean":
            winners = compute_squared_distances(X, W).argmin(axis=1)
        else:
            winners = pairwise_distances(X, W, som.metric).argmin(axis=1)
        members = np.eye(len(W), dtype=X.dtype)[winners].T
        weights = compute_neighborhood(som, radius)
        W = weights @ (members @ X_filled) / np.maximum(weights @ (members @ is_observed), 1e-30)
    return W


def run_online_pass(X, prototypes, compute_rates):
    """Run one epoch. `compute_rates(squared_distances)` returns each unit's learning rate."""
    W = prototypes.astype(X.dtype)
    for x in X:
        differences = x - W
        rates = compute_rates(np.einsum("ij,ij->i", differences, differences))
        updated_units = np.flatnonzero(rates > 1e-4)
        W[updated_units] += rates[updated_units, None] * differences[updated_units]
    return W


def compute_topographic_error(som, X):
    first, second = np.argpartition(compute_squared_distances(X, som.prototypes_), 1, axis=1)[
        :, :2
    ].T
    positions = som.lattice_.positions
    return np.mean(np.linalg.norm(positions[first] - positions[second], axis=1) > 1.5)


def compute_distortion(som, X):
    squared_distances = compute_squared_distances(X, som.prototypes_)
    return (
        (squared_distances * compute_neighborhood(som)[squared_distances.argmin(axis=1)])
        .sum(axis=1)
        .mean()
    )


def find_winners(X, prototypes):
    return compute_squared_distances(X, prototypes).argmin(axis=1)


def compute_kaski_lagus_error(som, X):
    squared_distances, (a, b), W = (
        compute_squared_distances(X, som.prototypes_),
        som.edges_.T,
        som.prototypes_,
    )
    first, second = np.argpartition(squared_distances, 1, axis=1)[:, :2].T
    graph = sparse.csr_array((np.linalg.norm(W[a] - W[b], axis=1), (a, b)), (len(W),) * 2)
    path_lengths = sparse.csgraph.dijkstra(graph, directed=False)[first, second]
    return np.mean(np.sqrt(squared_distances.min(axis=1).clip(0)) + path_lengths)


def compute_topographic_product(som):
    data_distances, lattice_distances = map(
        pairwise_distances, (som.prototypes_, som.lattice_.positions)
    )
    logs = np.log(data_distances * lattice_distances + np.eye(len(lattice_distances)))
    by_data, by_map = (
        np.take_along_axis(logs, d.argsort()[:, 1:], 1) for d in (data_distances, lattice_distances)
    )
    return np.mean((by_map - by_data).cumsum(axis=1) / (2 * np.arange(1, len(logs))))


def compute_explained_variance(som, X):
    return (
        1 - compute_squared_distances(X, som.prototypes_).min(axis=1).mean() / X.var(axis=0).sum()
    )


def count_votes(X, y, prototypes):
    bin_indices = find_winners(X, prototypes) * 3 + y
    return np.bincount(bin_indices, minlength=3 * len(prototypes)).reshape(-1, 3)


def compute_u_matrix(som):
    is_adjacent = np.isclose(pairwise_distances(som.lattice_.positions), 1)
    return (pairwise_distances(som.prototypes_) * is_adjacent).sum(axis=1) / is_adjacent.sum(axis=1)


def fit_local_models(X, y, som, n_epochs):
    """Fit a map, and for each unit a ridge regression weighted by the neighborhood."""
    winners, A = (
        find_winners(X, fit_batch_map(X, som, n_epochs)),
        np.column_stack([np.ones(len(X)), X, y]),
    )
    moments = np.array([A[winners == u].T @ A[winners == u] for u in range(len(som.prototypes_))])
    moments = np.tensordot(compute_neighborhood(som, 0.5), moments, 1)[:, :-1]
    return np.linalg.solve(moments[..., :-1] + np.eye(len(moments[0])), moments[..., -1:])


def predict_local_models(model, X):
    winners = find_winners(X, model.prototypes_)
    offsets = X - model.prototypes_[winners]
    return model.intercepts_[winners, 0] + np.einsum("if,if->i", model.slopes_[winners, 0], offsets)


def fit_hierarchy(X, tree):
    """Train each map of a fitted tree again, on the rows that reach it."""
    fit_batch_map(X, tree, tree.n_iter_)
    winners = find_winners(X, tree.prototypes_)
    return [fit_hierarchy(X[winners == unit], child) for unit, child in tree.children_.items()]


def find_leaves(X, tree):
    winners = find_winners(X, tree.prototypes_)
    return [
        find_leaves(X[winners == unit], child) for unit, child in tree.children_.items()
    ], winners


def fit_batch_neural_gas(X, prototypes, radii):
    for radius in radii:
        weights = np.exp(
            -compute_squared_distances(X, prototypes).argsort().argsort() / radius
        ).astype(X.dtype)
        prototypes = weights.T @ X / (weights.sum(axis=0)[:, None] + 1e-30)
    return prototypes


def fit_growing_neural_gas(X):
    W, ages, errors = X[:2].copy(), np.full((100, 100), -1), np.zeros(100)
    for t, x in enumerate(X, start=1):
        differences = x - W
        squared_distances = np.einsum("ij,ij->i", differences, differences)
        a, b = squared_distances.argpartition(1)[:2]
        near_values = np.flatnonzero(ages[a] >= 0)
        errors[a] += squared_distances[a]
        W[a] += 0.05 * differences[a]
        W[near_values] += 0.002 * differences[near_values]
        ages[a, near_values] = ages[near_values, a] = np.where(
            ages[a, near_values] < 50, ages[a, near_values] + 1, -1
        )
        ages[a, b] = ages[b, a] = 0
        if t % 100 == 0:
            a = errors.argmax()
            b, new = np.where(ages[a] >= 0, errors, -1).argmax(), len(W)
            W, errors[[a, b, new]] = np.vstack([W, (W[a] + W[b]) / 2]), errors[[a, b, a]] / 2
            ages[[a, b], [b, a]], ages[new, [a, b]], ages[[a, b], new] = -1, 0, 0
        errors *= 0.999
    return W


def fit_lvq(X, y, prototypes, prototype_labels):
    W = prototypes.astype(X.dtype)
    for x, label in zip(X, y, strict=True):
        differences = x - W
        unit = np.einsum("ij,ij->i", differences, differences).argmin()
        W[unit] += (0.03 if prototype_labels[unit] == label else -0.03) * differences[unit]
    return W


def fit_glvq(X, y, prototypes, prototype_labels, n_epochs):
    W = prototypes.astype(X.dtype)
    mean, square = np.zeros((2, *W.shape), X.dtype)
    for rows in np.array_split(np.arange(len(X)), -(-len(X) // 128)) * n_epochs:
        squared_distances, is_same_class = (
            compute_squared_distances(X[rows], W),
            prototype_labels == y[rows, None],
        )
        winners, impostors = (
            np.where(m, squared_distances, np.inf).argmin(axis=1)
            for m in (is_same_class, ~is_same_class)
        )
        row_indices, slopes = np.arange(len(rows)), np.zeros_like(squared_distances)
        near_values, far_values = (
            squared_distances[row_indices, winners],
            squared_distances[row_indices, impostors],
        )
        wrong = special.expit(15 * (near_values - far_values) / (near_values + far_values))
        slope = wrong * (1 - wrong) / (near_values + far_values) ** 2
        slopes[row_indices, winners], slopes[row_indices, impostors] = (
            slope * far_values,
            -slope * near_values,
        )
        gradient = slopes.sum(axis=0)[:, None] * W - slopes.T @ X[rows]
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        W -= 0.001 * mean / (np.sqrt(square) + 1e-8)
    return W


def complement_code(X):
    scaled = (X - X.min(axis=0)) / (np.ptp(X, axis=0) + 1e-30)
    return np.hstack([scaled, 1 - scaled])


def fit_art(X, y, vigilance):
    """Fit ARTMAP. With one label for all rows, this is Fuzzy ART."""
    rows = complement_code(X)
    W, sizes, prototype_labels, n = np.empty_like(rows), np.empty(len(X)), np.empty_like(y), 0
    for x, label in zip(rows, y, strict=True):
        overlaps, min_overlap, chosen = np.minimum(x, W[:n]).sum(axis=1), vigilance * X.shape[1], n
        for unit in (-overlaps / (0.001 + sizes[:n])).argsort():
            if overlaps[unit] >= min_overlap and prototype_labels[unit] == label:
                chosen = unit
                break
            min_overlap = max(min_overlap, overlaps[unit] + 1e-9)
        W[chosen] = x if chosen == n else np.minimum(x, W[chosen])
        sizes[chosen], prototype_labels[chosen], n = W[chosen].sum(), label, n + (chosen == n)
    return W[:n]


def predict_categories(rows, templates):
    """Apply the choice function, using 2 |min(x, w)| = |x| + |w| - |x - w| in the L1 norm."""
    sizes, manhattan_distances = (
        templates.sum(axis=1),
        pairwise_distances(rows, templates, "manhattan"),
    )
    return ((rows.sum(axis=1)[:, None] + sizes - manhattan_distances) / (0.001 + sizes)).argmax(
        axis=1
    )


def recall_patterns(weights, cues):
    """Update the units in order until convergence, vectorized over the cues."""
    states, previous_states = cues.astype(float), None
    while not np.array_equal(states, previous_states):
        previous_states = states.copy()
        for unit in range(len(weights)):
            states[:, unit] = np.where(states @ weights[unit] >= -1e-9, 1, -1)
    return states


def fit_madaline(X, y):
    rows = np.column_stack([(X - X.mean(axis=0)) / X.std(axis=0), np.ones(len(X))])
    W = np.random.default_rng(0).normal(size=(3, 5, rows.shape[1]))
    for x, targets in zip(rows, 2 * np.eye(3)[y] - 1, strict=True):
        sums = W @ x
        for output in np.flatnonzero(np.sign(sums).sum(axis=1) * targets < 0):
            wrong = np.flatnonzero(sums[output] * targets[output] < 0)
            flipped_units = wrong[np.abs(sums[output, wrong]).argsort()[: len(wrong) - 2]]
            W[output, flipped_units] += np.outer(
                0.3 * (targets[output] - sums[output, flipped_units]), x / (x @ x)
            )
    return W


def predict_madaline(model, X):
    W = model.weights_.reshape(15, -1)
    sums = (X - model.scaling_[0]) * model.scaling_[1] @ W[:, :-1].T + W[:, -1]
    return np.sign(sums).reshape(-1, 3, 5).sum(axis=2).argmax(axis=1)


def fit_backprop(X, y):
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(X.shape[1], 12)).astype(X.dtype), rng.normal(size=(12, 3))
    a, b = np.zeros(12), np.zeros(3)
    for x, targets in zip(X, np.eye(3)[y], strict=True):
        hidden = special.expit(x @ A + a)
        out = special.expit(hidden @ B + b)
        output_deltas = 0.3 * (targets - out) * out * (1 - out)
        hidden_deltas = B @ output_deltas * hidden * (1 - hidden)
        A += np.outer(x, hidden_deltas)
        B += np.outer(hidden, output_deltas)
        a, b = a + hidden_deltas, b + output_deltas
    return A, B


def predict_backprop(model, X):
    for weights, biases in zip(model.coefs_, model.intercepts_, strict=True):
        X = special.expit(X @ weights + biases)
    return X.argmax(axis=1)
