"""Inference with a fitted network of dense layers."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from nervura.checks import require_array
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, make_readonly, to_dense
from nervura.kernels.compiler import kernel
from nervura.kernels.threads import MIN_TASK_WORK, make_slices, map_parallel, partition_rows
from nervura.perceptrons.activations import Activations
from nervura.perceptrons.propagation import (
    NetworkState,
    get_buffer_index,
    run_forward_pass,
    set_input_row,
)
from nervura.perceptrons.weight_layout import (
    FAN_OUT,
    OUTPUT_OFFSET,
    build_layout,
    count_activations,
    count_weights,
    get_layer_sizes,
    get_layer_views,
)

INFERENCE_BATCH_SIZE = 48


class DenseNetwork(NamedTuple):
    """A view of the fitted state of `Backprop` or of a multilayer perceptron."""

    weights: Floats
    layout: Ints
    scaling: Floats  # The input layer is (x - scaling[0]) * scaling[1].
    activations: Activations

    @property
    def n_outputs(self) -> int:
        """The number of output units."""
        return int(self.layout[-1, FAN_OUT])

    def get_coefficients(self) -> list[Floats]:
        """Return a view of shape `(fan_in, fan_out)` of each layer's weights."""
        return [layer[:-1] for layer in get_layer_views(self.weights, self.layout)]

    def get_intercepts(self) -> list[Floats]:
        """Return a view of each layer's biases."""
        return [layer[-1] for layer in get_layer_views(self.weights, self.layout)]

    def compute_outputs(self, X: Rows, n_jobs: int | None) -> Floats:
        """Return the output layer's values for the validated rows `X`. Softmax is not applied."""
        weights, layout, scaling, (hidden, output, steepness) = self
        outputs = np.empty((X.shape[0], layout[-1, FAN_OUT]))
        n_activations = count_activations(layout)

        def fill_outputs(rows: Rows, out: Floats) -> None:
            capacity = min(len(out), INFERENCE_BATCH_SIZE)
            buffers = np.empty((2, capacity * n_activations), weights.dtype)
            rows = make_readonly(to_dense(rows))
            _run_inference(weights, layout, hidden, output, steepness, rows, scaling, buffers, out)

        if len(outputs) * len(weights) < MIN_TASK_WORK:
            fill_outputs(X, outputs)
            return outputs
        row_slices = partition_rows(len(outputs), len(weights))
        if sparse.issparse(X) or not X.flags.c_contiguous:  # Bound the size of each dense copy.
            row_slices = make_slices(len(outputs), min(row_slices[0].stop, 2**21 // X.shape[1]))
        map_parallel(lambda rows: fill_outputs(X[rows], outputs[rows]), row_slices, n_jobs)
        return outputs

    def compute_layer_outputs(self, X: Rows, n_jobs: int | None) -> list[Floats]:
        """Return the values of each hidden layer and of the output layer."""
        hidden_only = self.activations._replace(output=self.activations.hidden)
        truncated_networks = [
            self._replace(layout=self.layout[:n_layers], activations=hidden_only)
            for n_layers in range(1, len(self.layout))
        ]
        return [network.compute_outputs(X, n_jobs) for network in (*truncated_networks, self)]

    def check_arrays(self, n_features: int) -> None:
        """Raise NervuraError unless the arrays describe a network with `n_features` inputs."""
        require_array("layout_", self.layout, (None, 6), "i")
        sizes = [n_features, *get_layer_sizes(self.layout)[1:]]
        if min(sizes) < 1 or not np.array_equal(self.layout, build_layout(sizes)):
            raise NervuraError(f"layout_ is not the layout of a network with layer sizes {sizes}.")
        require_array("weights_", self.weights, (count_weights(self.layout),))
        require_array("scaling_", self.scaling, (2, n_features))


@kernel
def _run_inference(
    weights: Floats,
    layout: Ints,
    hidden_activation: int,
    output_activation: int,
    steepness: float,
    X: Floats,
    scaling: Floats,
    buffers: Floats,
    out: Floats,
) -> None:
    """Write the output layer's values to `out`, overwriting `buffers`.

    The fields of NetworkState are separate arguments, because Numba takes microseconds to unbox a
    tuple.
    """
    offset, capacity = layout[len(layout) - 1, OUTPUT_OFFSET], min(len(X), INFERENCE_BATCH_SIZE)
    outputs, deltas = buffers[0], buffers[1]
    state = NetworkState(
        weights, layout, hidden_activation, output_activation, steepness, capacity, outputs, deltas
    )
    for start in range(0, len(X), capacity):
        n_rows = min(capacity, len(X) - start)
        for row in range(n_rows):
            set_input_row(state, row, X[start + row], scaling)
        run_forward_pass(state, n_rows, weights[:0], 0)
        for row in range(n_rows):
            for unit in range(out.shape[1]):
                out[start + row, unit] = outputs[get_buffer_index(state, offset, row, unit)]
