"""The least-mean-squares (LMS) update, which Adaline and Madaline share."""

from nervura.kernels.arrays import Floats
from nervura.kernels.compiler import inline
from nervura.kernels.row_operations import add_row, dot_row


@inline
def standardize_row(x: Floats, scaling: Floats, inputs: Floats) -> float:
    """Write `(x - scaling[0]) * scaling[1]` to `inputs`, and return the squared norm of `inputs`.

    `inputs` has shape `(1, n_features + 1)`. Its last element is the constant 1 of the bias.
    """
    for feature in range(len(x)):
        inputs[0, feature] = (x[feature] - scaling[0, feature]) * scaling[1, feature]
    return float(dot_row(inputs, 0, inputs[0]))


@inline
def apply_lms_update(weights: Floats, inputs: Floats, target: float, rate: float) -> float:
    """Update one unit's `weights` in place for `inputs[0]`. Return the error before the update."""
    error: float = target - dot_row(inputs, 0, weights)
    add_row(inputs, 0, rate * error, weights)
    return error
