"""Data-parallel training on large minibatches.

The number of shards depends on the amount of work and not on the number of threads, so that the
rounding is the same for any `n_jobs`.
"""

import numpy as np

from nervura.kernels.arrays import Floats
from nervura.kernels.simd import LANES
from nervura.kernels.threads import make_slices, map_parallel
from nervura.perceptrons.activations import Activations
from nervura.perceptrons.gradient_descent import (
    OptimizerState,
    TrainingBatch,
    apply_gradients,
    make_optimizer_state,
    run_minibatch_steps,
)
from nervura.perceptrons.propagation import NetworkState, make_network_state

MIN_PARALLEL_WORK = 2.5e7
"""The product of rows and weights above which a minibatch amortizes two thread pool dispatches."""


def count_shards(network: NetworkState) -> int:
    """Return the number of shards per minibatch. 1 means that sharding would be slower."""
    work = network.capacity * len(network.weights)
    if work <= MIN_PARALLEL_WORK or network.capacity <= 16:
        return 1
    return 2 if work < 8 * MIN_PARALLEL_WORK else 4


class DataParallelOptimizer:
    """Computes each minibatch's gradient in shards, on a thread pool."""

    def __init__(
        self, network: NetworkState, optimizer: OptimizerState, n_shards: int, n_jobs: int | None
    ) -> None:
        weights, capacity = network.weights, network.capacity // n_shards + 1
        activations = Activations(
            network.hidden_activation, network.output_activation, network.steepness
        )
        self._networks = [
            make_network_state(weights, network.layout, activations, capacity)
            for _ in range(n_shards)
        ]
        self._optimizers = [
            make_optimizer_state(
                network,
                optimizer.first_moments,
                optimizer.second_moments,
                is_adamw=optimizer.is_adamw,
                momentum=optimizer.momentum,
                weight_decay=optimizer.weight_decay,
            )
            for _ in range(n_shards)
        ]
        vectors_per_shard = -(-len(weights) // (n_shards * LANES))
        self._weight_slices = make_slices(len(weights), vectors_per_shard * LANES)
        self._n_jobs = n_jobs

    def run_steps(
        self,
        batch: TrainingBatch,
        rates: Floats,
        n_previous_updates: int,
        dropout_masks: Floats,
        seed: int,
    ) -> None:
        """Update the weights in place, as `run_minibatch_steps` does."""
        n_shards, n_items = len(self._networks), len(batch.row_indices)
        all_bounds = np.linspace(0, n_items, len(rates) * n_shards + 1).astype(int).tolist()
        for index, rate in enumerate(rates):
            bounds = all_bounds[index * n_shards : (index + 1) * n_shards + 1]
            self._compute_gradients(batch, bounds, n_previous_updates + index, dropout_masks, seed)
            self._apply_gradients(rate, n_previous_updates + index + 1)

    def _compute_gradients(
        self,
        batch: TrainingBatch,
        bounds: list[int],
        n_previous_updates: int,
        dropout_masks: Floats,
        seed: int,
    ) -> None:
        def compute_shard_gradient(shard: int) -> None:
            items = slice(bounds[shard], bounds[shard + 1])
            fraction = (items.stop - items.start) / (bounds[-1] - bounds[0])
            shard_batch = batch._replace(
                row_indices=batch.row_indices[items],
                target_indices=batch.target_indices[items],
                sample_weights=batch.sample_weights[items] * fraction,
                losses=batch.losses[items],
            )
            run_minibatch_steps(
                self._networks[shard],
                self._optimizers[shard],
                shard_batch,
                np.zeros(1),
                n_previous_updates,
                dropout_masks,
                seed + shard,
            )

        map_parallel(compute_shard_gradient, range(len(self._networks)), self._n_jobs)

    def _apply_gradients(self, rate: float, step: int) -> None:
        """Sum the shards' gradients and update the weights, one slice of weights per task."""
        first, *others = self._optimizers

        def update_slice(weight_slice: slice) -> None:
            for other in others:
                first.gradients[weight_slice] += other.gradients[weight_slice]
            sliced_optimizer = first._replace(
                first_moments=first.first_moments[weight_slice],
                second_moments=first.second_moments[weight_slice],
                gradients=first.gradients[weight_slice],
            )
            apply_gradients(self._networks[0].weights[weight_slice], sliced_optimizer, rate, step)

        map_parallel(update_slice, self._weight_slices, self._n_jobs)
