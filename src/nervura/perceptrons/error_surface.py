"""The error of a `Backprop` network as a function of selected weights."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import optimize
from sklearn.utils.validation import check_is_fitted

from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats
from nervura.perceptrons.backprop import Backprop
from nervura.perceptrons.weight_layout import get_layer_views

type WeightIndex = tuple[int, int, int]
"""The indices of a layer, of an input (-1 for the bias) and of a unit."""
type ErrorFunction = Callable[[Any], float]


def make_error_function(
    model: Backprop, X: Any, y: Any, weight_indices: Sequence[WeightIndex]
) -> ErrorFunction:
    """Return the mean error as a function of the selected weights. `model` is not modified."""
    check_is_fitted(model)
    model, X = copy.deepcopy(model), np.asarray(X, np.float64)
    model.__dict__.pop("feature_names_in_", None)
    model.weights_ = model.weights_.astype(np.float64)
    layers = get_layer_views(model.weights_, model.layout_)

    def compute_error(values: Any) -> float:
        for (layer, input_index, unit), value in zip(weight_indices, values, strict=True):
            try:
                layers[layer][input_index, unit] = value
            except IndexError:
                raise NervuraError(
                    f"The weight index {layer, input_index, unit} is out of range for layers of "
                    f"shapes {[matrix.shape for matrix in layers]}."
                ) from None
        return model.error(X, y)

    return compute_error


def run_gradient_descent(
    compute_error: ErrorFunction, start: Any, rate: float, n_steps: int = 200
) -> Floats:
    """Return the `(n_steps + 1, n_weights)` iterates of descent on finite-difference gradients."""
    path = [np.array(start, float, ndmin=1)]
    for _ in range(n_steps):
        path.append(path[-1] - rate * optimize.approx_fprime(path[-1], compute_error, 1e-6))
    return np.array(path)
