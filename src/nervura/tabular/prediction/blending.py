"""Blend weights that minimize a proper scoring rule: the log loss or the squared error."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from nervura.kernels.arrays import Floats, Ints

_MAX_CELLS = 50_000
"""Rows times outputs. A dozen weights need no more."""
_PENALTY = 1.0
"""In nats. It prefers equal weights where few rows tell the candidates apart."""
_MIN_WEIGHT_FRACTION = 0.03
"""A candidate with a smaller part of the blend is not worth its time in prediction."""


class Blend(NamedTuple):
    """The blended scores are `scores @ weights + biases`."""

    weights: Floats
    biases: Floats
    loss: float  # On the rows that chose the weights, so it is not for reporting.

    def combine_scores(self, scores: Floats) -> Floats:
        """Blend `scores` of shape (n_rows, n_outputs, n_candidates)."""
        return scores @ self.weights + self.biases


def fit_blend(scores: Floats, targets: Floats) -> Blend:
    """Fit non-negative weights to out-of-fold `scores` (n_rows, n_outputs, n_candidates).

    `targets` are one-hot classes or one column of numbers. The weights need not sum to 1, so they
    also calibrate: with zero weights, the blend predicts the class frequencies or the mean.
    """
    step = -(-targets.size // _MAX_CELLS)
    if is_classification := targets.shape[1] > 1:
        intercepts, unit = np.log(targets.sum(axis=0) + 0.5), 1.0
        centers = np.tile(intercepts[:, None], scores.shape[2])
    else:
        intercepts, centers = targets.mean(axis=0), scores.mean(axis=0)
        # In units of the best candidate's error, half the squared error is a log likelihood.
        errors = np.sqrt(((scores - targets[:, :, None]) ** 2).mean(axis=(0, 1)))
        unit = float(max(errors.min(), 1e-3 * targets.std())) or 1.0
    deviations = ((scores[::step] - centers) / unit).reshape(-1, scores.shape[2])
    expected = targets[::step] if is_classification else (targets[::step] - intercepts) / unit

    def compute_loss(weights: Floats) -> tuple[float, Floats]:
        outputs, spread = (deviations @ weights).reshape(expected.shape), weights - weights.mean()
        if is_classification:
            logs = special.log_softmax(outputs + intercepts, axis=1)
            loss, residuals = -np.vdot(logs, expected), np.exp(logs) - expected
        else:
            residuals = outputs - expected
            loss = np.vdot(residuals, residuals) / 2
        gradient = residuals.ravel() @ deviations + 2 * _PENALTY * spread
        return float(loss + _PENALTY * spread @ spread), gradient

    count = scores.shape[2]
    weights = np.full(count, 1 / count)
    for _ in range(2):  # The second pass refits without the negligible candidates.
        is_kept = weights >= _MIN_WEIGHT_FRACTION * weights.sum()
        bounds = [(0, 3 * int(kept)) for kept in is_kept]
        result = optimize.minimize(compute_loss, weights, jac=True, bounds=bounds, tol=1e-5)
        weights = result.x
    biases = intercepts - centers @ weights
    if not is_classification and targets.min() >= 0 > biases[0]:
        # Subtracting a constant would take the smallest prices to zero.
        weights, biases = weights * intercepts / (centers @ weights), 0 * biases
    return Blend(weights, biases, result.fun * unit**2 / len(expected))


def cross_fit_blend(scores: Floats, targets: Floats, row_folds: Ints) -> Floats:
    """Blend each fold's scores with weights that were fitted on the rows of the other folds."""
    blended = np.empty(targets.shape)
    for fold in np.unique(row_folds):
        is_test = row_folds == fold
        blend = fit_blend(scores[~is_test], targets[~is_test])
        blended[is_test] = blend.combine_scores(scores[is_test])
    return blended
