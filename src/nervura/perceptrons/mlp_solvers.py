"""One epoch of each solver of the multilayer perceptrons: AdamW, SGD and L-BFGS."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy import optimize, sparse

from nervura.checks import require_memory
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, make_readonly, to_dense
from nervura.kernels.threads import make_slices
from nervura.perceptrons.data_parallel import DataParallelOptimizer, count_shards
from nervura.perceptrons.divergence import check_divergence
from nervura.perceptrons.gradient_descent import (
    TrainingBatch,
    make_optimizer_state,
    run_minibatch_steps,
)
from nervura.perceptrons.propagation import make_network_state
from nervura.perceptrons.weight_layout import get_layer_sizes
from nervura.training.adam import Moments, compute_one_cycle_rates, copy_to_vectors

if TYPE_CHECKING:
    from nervura.perceptrons.mlp_base import BaseMLP

DROPOUT_POOL_SIZE = 2**13
"""The number of mask values drawn per epoch, from which the forward pass samples vectors."""
LBFGS_ITERATIONS_PER_EPOCH = 50


def run_minibatch_epoch(model: BaseMLP, source: DataSource, n_batches: int, epoch: int) -> float:
    """Update `model.weights_` and `model.moments_` by AdamW or SGD, and return the mean loss."""
    rng, n_rows = np.random.default_rng((model.seed_, epoch)), len(source.row_indices)
    order, n_batches = rng.permutation(n_rows), min(n_batches, n_rows)
    dropout_masks = sample_dropout_masks(model.dropout_, rng)
    n_updates = model.moments_.n_updates
    rates = _compute_learning_rates(model, n_updates + np.arange(n_batches))
    weights, means, squares = (
        copy_to_vectors(values).ravel()
        for values in (model.weights_, model.moments_.means, model.moments_.squares)
    )
    capacity = -(-n_rows // n_batches) + 1
    run_steps = _make_step_function(model, weights, means, squares, capacity)
    # Short kernel calls keep Ctrl-C responsive, and bound the dense copy of sparse rows.
    row_width = model.n_features_in_ + model._network.n_outputs
    rows_per_call = min(3 * 10**9 // len(weights), 2**24 // row_width)
    total_loss = 0.0
    for batches in make_slices(n_batches, rows_per_call // capacity):
        positions = order[batches.start * n_rows // n_batches : batches.stop * n_rows // n_batches]
        batch = _make_training_batch(model, source, positions)
        run_steps(batch, rates[batches], n_updates + batches.start, dropout_masks, model.seed_)
        total_loss += float(batch.losses @ batch.sample_weights)
    check_divergence(weights)
    model.weights_, model.moments_ = weights, Moments(means, squares, n_updates + n_batches)
    return total_loss / n_rows


def run_lbfgs_epoch(model: BaseMLP, source: DataSource) -> float:
    """Update `model.weights_` by L-BFGS on all rows, and return the loss with weight decay."""
    n_rows = len(source.row_indices)
    n_bytes = 24.0 * n_rows * sum(get_layer_sizes(model.layout_))
    require_memory(n_bytes, f"L-BFGS on {n_rows:,} rows", 'Use solver="adamw".')
    result = optimize.minimize(
        functools.partial(compute_loss_and_gradient, model, source),
        model.weights_,
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": LBFGS_ITERATIONS_PER_EPOCH},
    )
    model.weights_ = result.x
    return float(result.fun)


def compute_loss_and_gradient(
    model: BaseMLP, source: DataSource, weights: Floats
) -> tuple[float, Floats]:
    """Return the mean loss at `weights` plus the L2 penalty, and the gradient of that sum."""
    n_rows, weight_decay = len(source.row_indices), model.weight_decay_
    batch = _make_training_batch(model, source, np.arange(n_rows))
    state = make_network_state(np.array(weights), model.layout_, model._network.activations, n_rows)
    optimizer = make_optimizer_state(state, state.weights, state.weights)  # Moments are unused.
    run_minibatch_steps(state, optimizer, batch, np.zeros(1), 0, state.weights[:0], 0)
    loss = batch.losses @ batch.sample_weights / n_rows + weight_decay * weights @ weights / 2
    return float(loss), optimizer.gradients + weight_decay * weights


def _make_step_function(
    model: BaseMLP, weights: Floats, means: Floats, squares: Floats, capacity: int
) -> Callable[[TrainingBatch, Floats, int, Floats, int], None]:
    """Bind `run_minibatch_steps`, or its data-parallel equivalent, to the arrays to update."""
    state = make_network_state(weights, model.layout_, model._network.activations, capacity)
    optimizer = make_optimizer_state(
        state,
        means,
        squares,
        is_adamw=model.solver == "adamw",
        momentum=model.momentum,
        weight_decay=model.weight_decay_,
    )
    if (n_shards := count_shards(state)) > 1:
        return DataParallelOptimizer(state, optimizer, n_shards, model.n_jobs).run_steps
    return functools.partial(run_minibatch_steps, state, optimizer)


def _make_training_batch(model: BaseMLP, source: DataSource, positions: Ints) -> TrainingBatch:
    X, row_indices = source.X, source.row_indices[positions]
    targets, target_indices = model._encode_targets(source.targets[row_indices])
    if sparse.issparse(X):
        X, row_indices = to_dense(X[row_indices]), np.arange(len(row_indices))
    return TrainingBatch(
        make_readonly(X),
        model.scaling_,
        row_indices,
        targets,
        target_indices,
        source.relative_weights[positions],
        np.empty(len(row_indices)),
    )


def sample_dropout_masks(dropout: float, rng: np.random.Generator) -> Floats:
    """Return inverted-dropout factors, or an empty array if `dropout` is zero."""
    is_kept = rng.random(DROPOUT_POOL_SIZE if dropout else 0, np.float32) >= dropout
    return is_kept / np.float32(1 - dropout)


def _compute_learning_rates(model: BaseMLP, update_indices: Ints) -> Floats:
    peak_rate = model.learning_rate or (0.01 if model.solver == "adamw" else 0.03)
    if model.schedule == "constant":
        return np.full(len(update_indices), model.learning_rate or peak_rate / 10)
    warmup = 0.25 if model.schedule == "one_cycle" else 1e-9
    return peak_rate * compute_one_cycle_rates(update_indices, model.n_updates_planned_, warmup)
