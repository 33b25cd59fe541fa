"""Probability calibration by temperature scaling on held-out rows."""

import numpy as np
from scipy import optimize, special

from nervura.data.source import DataSource
from nervura.kernels.arrays import Bools, Floats, Ints

MAX_HOLDOUT_ROWS = 2000


def select_holdout_rows(classes: Ints, fraction: float, seed: int) -> Bools:
    """Mask `fraction` of each class's rows, rounded down, and at most `MAX_HOLDOUT_ROWS`."""
    fraction = min(fraction, MAX_HOLDOUT_ROWS / len(classes))
    order = np.random.default_rng(seed).permutation(len(classes))
    keys = classes.astype(np.min_scalar_type(classes.max()))  # NumPy radix-sorts narrow integers.
    order = order[keys[order].argsort(kind="stable")]
    class_sizes = np.bincount(classes)
    ranks = np.arange(len(classes)) - (class_sizes.cumsum() - class_sizes)[classes[order]]
    is_holdout = np.empty(len(classes), bool)
    is_holdout[order] = ranks + 1 <= fraction * class_sizes[classes[order]]
    return is_holdout


def split_calibration_rows(source: DataSource, seed: int) -> tuple[DataSource, DataSource]:
    """Split off 15% of the rows for calibration. If that is under 8 rows, return `source` twice."""
    is_holdout = select_holdout_rows(source.targets[source.row_indices], 0.15, seed)
    if is_holdout.sum() < 8:
        return source, source
    return source.select_rows(~is_holdout), source.select_rows(is_holdout)


def fit_inverse_temperature(
    scores: Floats, classes: Ints, weights: Floats, prior_median: float, prior_log_std: float
) -> float:
    """Return the factor on `scores` that maximizes the softmax's posterior given `classes`.

    As in Platt scaling, the labels are smoothed, so that a few correctly classified rows do not
    yield probabilities of 1. The factor has a log-normal prior, which dominates for few rows.
    """
    scores = np.asarray(scores, float) - scores.max(axis=1, keepdims=True)
    target_scores = scores[np.arange(len(scores)), classes]
    if scores.shape[1] > 1:
        runner_up = np.partition(scores, -2, axis=1)[:, -2]
        target_scores += (runner_up - target_scores) * (target_scores == 0) / (len(scores) + 2)

    def compute_loss(log_factor: float) -> float:
        factor = np.exp(log_factor)
        log_losses = np.log(np.exp(factor * scores).sum(axis=1)) - factor * target_scores
        penalty = ((log_factor - np.log(prior_median)) / prior_log_std) ** 2 / 2
        return float(weights @ log_losses + penalty)

    result = optimize.minimize_scalar(
        compute_loss, bounds=(-3, 7), method="bounded", options={"xatol": 0.02}
    )
    return float(np.exp(result.x))


def compute_probabilities(scores: Floats, inverse_temperature: float) -> Floats:
    """Return the row-wise softmax of `scores * inverse_temperature`, in float64."""
    return np.asarray(special.softmax(np.asarray(scores, float) * inverse_temperature, axis=1))
