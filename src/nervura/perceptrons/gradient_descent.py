"""The kernels that train a layered network, one row or one minibatch at a time."""

from typing import NamedTuple

from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.simd import LANES, fma, load, splat, store
from nervura.perceptrons.propagation import (
    NetworkState,
    accumulate_row_gradient,
    compute_gradients,
    compute_loss,
    run_backward_pass,
    run_forward_pass,
    set_input_row,
)
from nervura.perceptrons.weight_layout import FAN_OUT
from nervura.training.adam import apply_adamw_update, flush_subnormals


class TrainingBatch(NamedTuple):
    """Training items: item i is `X[row_indices[i]]`, with `targets[target_indices[i]]`."""

    X: Floats
    scaling: Floats  # The input layer is (x - scaling[0]) * scaling[1].
    row_indices: Ints
    targets: Floats  # From pad_targets.
    target_indices: Ints
    sample_weights: Floats
    losses: Floats  # The kernels write each item's unweighted loss here.


class OptimizerState(NamedTuple):
    """The hyperparameters and buffers of AdamW, or of SGD with momentum."""

    is_adamw: bool
    momentum: float
    weight_decay: float
    first_moments: Floats  # For SGD, the previous update.
    second_moments: Floats  # Unused by SGD.
    gradients: Floats
    transpose_buffer: Floats


def make_optimizer_state(
    network: NetworkState,
    first_moments: Floats,
    second_moments: Floats,
    *,
    is_adamw: bool = False,
    momentum: float = 0.0,
    weight_decay: float = 0.0,
) -> OptimizerState:
    """Allocate the optimizer's work buffers. The moments are not copied."""
    dtype = network.weights.dtype
    gradients = allocate_aligned(network.weights.shape, dtype)
    gradients[:] = 0
    transpose_buffer = allocate_aligned((int(network.layout[:, FAN_OUT].max()) * LANES,), dtype)
    return OptimizerState(
        is_adamw,
        float(momentum),
        float(weight_decay),
        first_moments,
        second_moments,
        gradients,
        transpose_buffer,
    )


@inline
def _compute_deltas(
    network: NetworkState,
    batch: TrainingBatch,
    start: int,
    n_rows: int,
    loss_factor: float,
    dropout_masks: Floats,
    seed: int,
    transpose_buffer: Floats,
) -> None:
    """Run the forward and backward passes on `n_rows` items of `batch`, from index `start`."""
    for row in range(n_rows):
        set_input_row(network, row, batch.X[batch.row_indices[start + row]], batch.scaling)
    run_forward_pass(network, n_rows, dropout_masks, seed)
    for row in range(n_rows):
        i = start + row
        targets = batch.targets[batch.target_indices[i]]
        batch.losses[i] = compute_loss(network, row, targets, batch.sample_weights[i] * loss_factor)
    run_backward_pass(network, n_rows, transpose_buffer)


@kernel
def run_online_steps(
    network: NetworkState, optimizer: OptimizerState, batch: TrainingBatch, rate: float
) -> None:
    """Apply the generalized delta rule after each row, updating the weights in place."""
    weights, update = network.weights, optimizer.first_moments
    for i in range(len(batch.row_indices)):
        _compute_deltas(network, batch, i, 1, 1.0, weights[:0], 0, optimizer.transpose_buffer)
        if not optimizer.momentum:
            accumulate_row_gradient(network, 1.0, -rate, weights)
            continue
        accumulate_row_gradient(network, optimizer.momentum, -rate, update)
        for index in range(len(weights) // LANES):
            store(weights, (index,), load(weights, (index,)) + load(update, (index,)))


@kernel
def run_minibatch_steps(
    network: NetworkState,
    optimizer: OptimizerState,
    batch: TrainingBatch,
    rates: Floats,
    n_previous_updates: int,
    dropout_masks: Floats,
    seed: int,
) -> None:
    """Split `batch` into one minibatch per rate, and update the weights in place after each.

    A rate of zero updates nothing, but leaves the mean loss's gradient in `optimizer.gradients`.
    """
    n_items, n_minibatches = len(batch.row_indices), len(rates)
    for index in range(n_minibatches):
        start, step = index * n_items // n_minibatches, n_previous_updates + index + 1
        n_rows = (index + 1) * n_items // n_minibatches - start
        step_seed = (seed + step * 2654435761) & 0x7FFFFFFF
        buffer = optimizer.transpose_buffer
        _compute_deltas(network, batch, start, n_rows, 1 / n_rows, dropout_masks, step_seed, buffer)
        compute_gradients(network, n_rows, optimizer.gradients)
        if rates[index]:
            apply_gradients(network.weights, optimizer, rates[index], step)


@kernel
def apply_gradients(weights: Floats, optimizer: OptimizerState, rate: float, step: int) -> None:
    """Update `weights` and the moments in place. `step` counts the updates from 1."""
    if optimizer.is_adamw:
        moments = optimizer.first_moments, optimizer.second_moments
        apply_adamw_update(
            weights, optimizer.gradients, moments, rate, optimizer.weight_decay, step
        )
        return
    negated_rate, momentum = splat(-rate, weights), splat(optimizer.momentum, weights)
    for index in range(len(weights) // LANES):
        w = load(weights, (index,))
        gradient = fma(w, splat(optimizer.weight_decay, w), load(optimizer.gradients, (index,)))
        previous_update = load(optimizer.first_moments, (index,))
        update = flush_subnormals(fma(gradient, negated_rate, previous_update * momentum))
        store(optimizer.first_moments, (index,), update)
        store(weights, (index,), w + update)
