"""The forward pass, the loss, the backward pass and the gradients of a layered network."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.kernels.compiler import as_unsigned, inline, subroutine
from nervura.kernels.matmul import BlockedMatrix, StridedVectors, multiply_batch, multiply_row
from nervura.kernels.simd import (
    LANES,
    broadcast,
    exp,
    fma,
    load,
    minimum,
    reduce_min,
    reduce_sum,
    select_less,
    splat,
    store,
)
from nervura.perceptrons.activations import SOFTMAX, STEP, Activations, apply_activation
from nervura.perceptrons.weight_layout import (
    FAN_IN,
    FAN_OUT,
    INPUT_OFFSET,
    OUTPUT_OFFSET,
    STRIDE,
    WEIGHT_OFFSET,
    count_activations,
    pad_width,
)


class NetworkState(NamedTuple):
    """A network's weights, with work buffers for a batch of at most `capacity` rows."""

    weights: Floats
    layout: Ints
    hidden_activation: int
    output_activation: int
    steepness: float
    capacity: int
    outputs: Floats  # The input and every layer's output, in the layout of BlockedMatrix.
    deltas: Floats  # Activation derivatives after the forward pass; dE/dz after the backward pass.


def make_network_state(
    weights: Floats, layout: Ints, activations: Activations, capacity: int
) -> NetworkState:
    """Allocate zeroed work buffers for batches of at most `capacity` rows."""
    outputs, deltas = allocate_aligned((2, capacity * count_activations(layout)), weights.dtype)
    outputs[:] = deltas[:] = 0
    return NetworkState(weights, layout, *activations, capacity, outputs, deltas)


def pad_targets(targets: Floats, dtype: DTypeLike) -> Floats:
    """Convert `(n, n_outputs)` targets to the `(n, 2, padded_width)` input of `compute_loss`.

    Each item holds the zero-padded targets, and a mask that is 1 for outputs and 0 for padding.
    """
    n_outputs = targets.shape[1]
    padded = np.zeros((len(targets), 2, pad_width(n_outputs)), dtype)
    padded[:, 0, :n_outputs], padded[:, 1, :n_outputs] = targets, 1
    return padded


@inline
def _count_blocks(width: int) -> int:
    return (width + LANES - 1) // LANES


@inline
def get_buffer_index(state: NetworkState, offset: int, row: int, unit: int) -> int:
    """Return the index into `outputs` or `deltas` of a unit in the layer at `offset`."""
    return as_unsigned(((offset + unit) // LANES * state.capacity + row) * LANES + unit % LANES)


@inline
def set_input_row(state: NetworkState, row: int, x: Floats, scaling: Floats) -> None:
    """Write `(x - scaling[0]) * scaling[1]` to one row of the input layer."""
    for offset in range(0, len(x), LANES):
        index, first = get_buffer_index(state, offset, row, 0), as_unsigned(offset)
        for lane in range(as_unsigned(min(LANES, len(x) - offset))):
            feature = first + lane
            state.outputs[index + lane] = (x[feature] - scaling[0, feature]) * scaling[1, feature]


@subroutine
def run_forward_pass(state: NetworkState, n_rows: int, dropout_masks: Floats, seed: int) -> None:
    """Fill `state.outputs` and `state.deltas` with each layer's activations and derivatives.

    Each hidden vector is multiplied by a random vector of `dropout_masks`, unless that is empty.
    """
    steepness, n_masks = splat(state.steepness, state.weights), len(dropout_masks) // LANES
    for layer_index in range(len(state.layout)):
        layer, is_output = state.layout[layer_index], layer_index == len(state.layout) - 1
        activation = state.output_activation if is_output else state.hidden_activation
        stride = layer[STRIDE] // LANES
        inputs = BlockedMatrix(state.outputs, layer[INPUT_OFFSET] // LANES, state.capacity, False)
        for block in range(_count_blocks(layer[FAN_OUT])):
            first_weight = layer[WEIGHT_OFFSET] // LANES + block
            first_output = (layer[OUTPUT_OFFSET] // LANES + block) * state.capacity
            weights = StridedVectors(state.weights, first_weight, stride)
            bias = load(state.weights, (first_weight + layer[FAN_IN] * stride,))
            if n_rows == 1:
                sums = multiply_row(inputs, layer[FAN_IN], weights, bias)
                store(state.outputs, (first_output,), sums)
            else:
                out = StridedVectors(state.outputs, first_output, 1)
                multiply_batch(inputs, n_rows, layer[FAN_IN], weights, bias, out, False)
            for index in range(first_output, first_output + n_rows):
                z = load(state.outputs, (index,)) * steepness
                output, derivative = apply_activation(activation, z)
                if n_masks and not is_output:
                    seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF  # Linear congruential.
                    mask = load(dropout_masks, (seed * n_masks >> 31,))
                    output, derivative = output * mask, derivative * mask
                store(state.outputs, (index,), output)
                store(state.deltas, (index,), derivative * steepness)


@inline
def compute_loss(state: NetworkState, row: int, targets: Floats, weight: float) -> float:
    """Return one row's unweighted loss, and set its output deltas, multiplied by `weight`.

    The loss is the cross-entropy for a softmax output, and half the squared error otherwise.
    `targets` is one item of `pad_targets`.
    """
    layer = state.layout[len(state.layout) - 1]
    first = layer[OUTPUT_OFFSET] // LANES * state.capacity + row
    n_blocks = _count_blocks(layer[FAN_OUT])
    if state.output_activation == SOFTMAX:
        return _compute_cross_entropy(state, first, n_blocks, targets, weight)
    return _compute_squared_error(state, first, n_blocks, targets, weight)


@inline
def _compute_squared_error(
    state: NetworkState, first: int, n_blocks: int, targets: Floats, weight: float
) -> float:
    factor = splat(weight, state.weights)
    loss = splat(0, factor)
    for block in range(n_blocks):
        index, mask = first + block * state.capacity, load(targets[1], (block,))
        error = (load(state.outputs, (index,)) - load(targets[0], (block,))) * mask
        # A step function has derivative 0, so an output step uses the perceptron rule instead.
        derivative = mask if state.output_activation == STEP else load(state.deltas, (index,))
        store(state.deltas, (index,), error * derivative * factor)
        loss = fma(error, error, loss)
    return float(reduce_sum(loss) / 2)


@inline
def _compute_cross_entropy(
    state: NetworkState, first: int, n_blocks: int, targets: Floats, weight: float
) -> float:
    factor = splat(weight, state.weights)
    target_logits = exp_sums = zero = splat(0, factor)
    shift = splat(math.inf, factor)  # Becomes the negated maximum logit, so exp cannot overflow.
    for block in range(n_blocks):
        negated = zero - load(state.outputs, (first + block * state.capacity,))
        shift = minimum(select_less(zero, load(targets[1], (block,)), negated, shift), shift)
    shift = splat(reduce_min(shift), factor)
    for block in range(n_blocks):
        index = first + block * state.capacity
        logits = load(state.outputs, (index,)) + shift
        exponentials = exp(logits) * load(targets[1], (block,))
        store(state.deltas, (index,), exponentials)
        exp_sums = exp_sums + exponentials
        target_logits = fma(logits, load(targets[0], (block,)), target_logits)
    normalizer = reduce_sum(exp_sums)
    for block in range(n_blocks):
        index = first + block * state.capacity
        probabilities = load(state.deltas, (index,)) * splat(1 / normalizer, factor)
        store(state.deltas, (index,), (probabilities - load(targets[0], (block,))) * factor)
    return float(math.log(normalizer) - reduce_sum(target_logits))


@subroutine
def run_backward_pass(state: NetworkState, n_rows: int, transpose_buffer: Floats) -> None:
    """Propagate the output deltas to every hidden layer's `state.deltas`, in place."""
    zero = splat(0, transpose_buffer)
    for layer_index in range(len(state.layout) - 1, 0, -1):
        layer = state.layout[layer_index]
        if n_rows == 1:
            _backpropagate_single_row(state, layer)
            continue
        deltas = BlockedMatrix(state.deltas, layer[OUTPUT_OFFSET] // LANES, state.capacity, False)
        for block in range(_count_blocks(layer[FAN_IN])):
            n_lanes = min(LANES, layer[FAN_IN] - block * LANES)
            for unit in range(layer[FAN_OUT]):
                store(transpose_buffer, (unit,), zero)
                first = layer[WEIGHT_OFFSET] + block * LANES * layer[STRIDE] + unit
                for lane in range(n_lanes):
                    weight = state.weights[as_unsigned(first + lane * layer[STRIDE])]
                    transpose_buffer[as_unsigned(unit * LANES + lane)] = weight
            first_delta = (layer[INPUT_OFFSET] // LANES + block) * state.capacity
            out = StridedVectors(state.deltas, first_delta, 1)
            transposed = StridedVectors(transpose_buffer, 0, 1)
            multiply_batch(deltas, n_rows, layer[FAN_OUT], transposed, zero, out, True)


@inline
def _backpropagate_single_row(state: NetworkState, layer: Ints) -> None:
    first_weight, stride = layer[WEIGHT_OFFSET] // LANES, layer[STRIDE] // LANES
    fan_in, input_offset = layer[FAN_IN], layer[INPUT_OFFSET]
    first_block, n_blocks = layer[OUTPUT_OFFSET] // LANES, _count_blocks(layer[FAN_OUT])
    for unit in range(fan_in):
        total = splat(0, state.weights)
        for block in range(n_blocks):
            delta = load(state.deltas, ((first_block + block) * state.capacity,))
            total = fma(load(state.weights, (first_weight + unit * stride + block,)), delta, total)
        state.deltas[get_buffer_index(state, input_offset, 0, unit)] *= reduce_sum(total)
    for unit in range(fan_in, _count_blocks(fan_in) * LANES):
        state.deltas[get_buffer_index(state, input_offset, 0, unit)] = 0


@subroutine
def accumulate_row_gradient(state: NetworkState, decay: float, factor: float, out: Floats) -> None:
    """For a batch of one row, set `out` to `decay * out + factor * gradient`."""
    decays = splat(decay, out)
    for layer_index in range(len(state.layout)):
        layer = state.layout[layer_index]
        fan_in, stride, input_offset = layer[FAN_IN], layer[STRIDE] // LANES, layer[INPUT_OFFSET]
        for block in range(_count_blocks(layer[FAN_OUT])):
            delta = load(state.deltas, ((layer[OUTPUT_OFFSET] // LANES + block) * state.capacity,))
            delta, index = delta * splat(factor, out), layer[WEIGHT_OFFSET] // LANES + block
            for unit in range(fan_in):
                value = broadcast(state.outputs, (get_buffer_index(state, input_offset, 0, unit),))
                store(out, (index,), fma(value, delta, load(out, (index,)) * decays))
                index += stride
            store(out, (index,), fma(load(out, (index,)), decays, delta))


@subroutine
def compute_gradients(state: NetworkState, n_rows: int, out: Floats) -> None:
    """Write the gradient of the batch's loss to `out`, which has the layout of the weights."""
    zero = splat(0, out)
    for layer_index in range(len(state.layout)):
        layer = state.layout[layer_index]
        stride = layer[STRIDE] // LANES
        inputs = BlockedMatrix(state.outputs, layer[INPUT_OFFSET] // LANES, state.capacity, True)
        for block in range(_count_blocks(layer[FAN_OUT])):
            first_delta = (layer[OUTPUT_OFFSET] // LANES + block) * state.capacity
            first_weight = layer[WEIGHT_OFFSET] // LANES + block
            deltas = StridedVectors(state.deltas, first_delta, 1)
            gradients = StridedVectors(out, first_weight, stride)
            multiply_batch(inputs, layer[FAN_IN], n_rows, deltas, zero, gradients, False)
            bias_gradient = zero
            for row in range(n_rows):
                bias_gradient = bias_gradient + load(state.deltas, (first_delta + row,))
            store(out, (first_weight + layer[FAN_IN] * stride,), bias_gradient)
