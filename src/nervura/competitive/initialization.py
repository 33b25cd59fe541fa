"""Selection of the initial prototypes."""

from typing import Any, Final

import numpy as np
from sklearn.cluster import kmeans_plusplus

from nervura.checks import require_memory
from nervura.data.source import DataSource
from nervura.data.validation import check_initial_prototypes
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Rows, to_dense
from nervura.search.metrics import COSINE, normalize_rows
from nervura.training.constraints import ArrayLike, Options

INIT_CONSTRAINT: Final = Options("sample", "k-means++") | ArrayLike()
"""The values that `initialize_prototypes` accepts as `init`."""


def initialize_prototypes(
    init: Any, n_units: int, source: DataSource, mean: Floats, seed: int
) -> Floats:
    """Return the prototypes in `init`, or at most `n_units` rows selected by the method it names.

    Missing values in the selected rows are replaced by `mean`.
    """
    if not isinstance(init, str):
        return validate_initial_prototypes(init, source)
    n_units, n_features = min(n_units, len(source.row_indices)), source.X.shape[1]
    require_memory(80.0 * n_units * n_features, f"Training {n_units:,} units", "Use fewer units.")
    if init == "sample":
        return impute_rows(source.sample(n_units, (seed,)).take(), mean)
    n_candidates = n_units * max(2, min(30, 20_000 // n_features))
    candidates = impute_rows(source.sample(n_candidates, (seed,)).take(), mean)
    centered = source.metric.scale_features(candidates - mean)
    scaled = centered / (np.abs(centered).max() or 1)  # Squared distances must not overflow.
    _, indices = kmeans_plusplus(scaled, n_units, random_state=seed)
    return np.asarray(candidates[indices])


def validate_initial_prototypes(prototypes: Any, source: DataSource) -> Floats:
    """Return user-supplied prototypes as an array, normalized if the metric is cosine."""
    array = check_initial_prototypes(prototypes)
    if array.shape[1] != source.X.shape[1]:
        raise NervuraError(
            f"init has {array.shape[1]} features, but X has {source.X.shape[1]}. Pass prototypes "
            "with the same columns as X."
        )
    return normalize_rows(array) if source.metric.code == COSINE else array


def run_k_means(n_units: int, source: DataSource, mean: Floats, seed: int) -> Floats:
    """Return at most `n_units` centroids, from 8 Lloyd iterations on a sample of the rows."""
    prototypes = initialize_prototypes("k-means++", n_units, source, mean, seed)
    sample = source.sample(max(2000, 100 * n_units), (seed,))
    for _ in range(8 if n_units > 1 else 1):
        prototypes = sample.compute_sums(prototypes).compute_means(prototypes, sample.metric)
    return prototypes


def impute_rows(rows: Rows, mean: Floats) -> Floats:
    """Return `rows` as a dense float64 array, with `mean` in place of missing values."""
    rows = to_dense(rows)
    return np.where(np.isnan(rows), mean, rows).astype(np.float64)
