"""Conversion of any network in this package to plain matrices, for plots and for export."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from nervura.kernels.arrays import Floats
from nervura.perceptrons.madaline import Madaline
from nervura.perceptrons.threshold import ThresholdNetwork


def get_weight_matrices(model: Any) -> list[Floats]:
    """Return each layer as a `(fan_in + 1, fan_out)` matrix, with the biases in the last row.

    The first matrix applies to the input in its original units.
    """
    if isinstance(model, ThresholdNetwork):
        return [np.vstack([weights.T, -thresholds]) for weights, thresholds in model.layers]
    check_is_fitted(model)
    if hasattr(model, "coef_"):
        return [np.vstack([model.coef_.T, model.intercept_])]
    if isinstance(model, Madaline):
        first_layer, *later_layers = _merge_madaline_networks(model)
    else:
        first_layer, *later_layers = (
            np.vstack(pair) for pair in zip(model.coefs_, model.intercepts_, strict=True)
        )
    mean, factors = model.scaling_
    coef = first_layer[:-1] * factors[:, None]
    return [np.vstack([coef, first_layer[-1] - mean @ coef]), *later_layers]


def _merge_madaline_networks(model: Madaline) -> list[Floats]:
    """Return one hidden layer for all outputs' networks, and a block-diagonal output layer."""
    n_outputs, hidden_layer = len(model.votes_), model.weights_.reshape(-1, model.weights_.shape[2])
    votes = np.eye(n_outputs)[:, :, None] * model.votes_[:, :-1]
    return [hidden_layer.T, np.vstack([votes.reshape(n_outputs, -1).T, model.votes_[:, -1]])]
