"""A multilayer perceptron that is trained once, as a member of an ensemble.

Unlike `MLPClassifier`, it keeps no optimizer state and holds out no rows for calibration, and it
has an output for a class that its training rows lack.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from nervura.checks import require_array
from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.threads import MAX_TASK_WORK, make_slices
from nervura.perceptrons.activations import IDENTITY, SILU, SOFTMAX, Activations
from nervura.perceptrons.gradient_descent import (
    TrainingBatch,
    make_optimizer_state,
    run_minibatch_steps,
)
from nervura.perceptrons.mlp_solvers import sample_dropout_masks
from nervura.perceptrons.network import DenseNetwork
from nervura.perceptrons.propagation import make_network_state, pad_targets
from nervura.perceptrons.weight_layout import FAN_IN, build_layout, flatten_layers
from nervura.training.adam import compute_one_cycle_rates, copy_to_vectors

_WEIGHT_DECAY = 0.1


@dataclass(frozen=True)
class EnsembleNetwork:
    """Dense layers with SiLU hidden units and linear outputs."""

    weights: Floats
    layout: Ints

    @property
    def n_features(self) -> int:
        """The number of inputs."""
        return int(self.layout[0, FAN_IN])

    @property
    def n_outputs(self) -> int:
        """The number of outputs."""
        return self.layers.n_outputs

    @property
    def layers(self) -> DenseNetwork:
        """The network that the kernels evaluate."""
        scaling = np.outer([0.0, 1.0], np.ones(self.n_features))
        return DenseNetwork(self.weights, self.layout, scaling, Activations(SILU, IDENTITY))

    def compute_scores(self, X: Floats) -> Floats:
        """Return the logits or standardized predictions, of shape (n_rows, n_outputs)."""
        return self.layers.compute_outputs(X, None)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded arrays are safe to pass to the kernels."""
        require_array("layout", self.layout, (None, 6), "i")
        require_array("weights", self.weights, (None,))
        self.layers.check_arrays(min(self.n_features, len(self.weights)))


@dataclass(frozen=True)
class NetworkRecipe:
    """The hyperparameters of `train_ensemble_network`."""

    hidden_layer_sizes: Sequence[int]
    learning_rate: float
    dropout: float
    batch_size: int


def train_ensemble_network(
    X: Floats,
    targets: Floats,
    recipe: NetworkRecipe,
    n_steps: int,
    rng: np.random.Generator,
    should_stop: Callable[[], bool],
) -> EnsembleNetwork:
    """Fit `targets` by AdamW: one-hot classes, or one column of standardized numbers.

    Training ends before `n_steps` minibatches once `should_stop` returns True.
    """
    sizes = [X.shape[1], *recipe.hidden_layer_sizes, targets.shape[1]]
    layers = [rng.uniform(-1, 1, (m + 1, n)) / math.sqrt(m) for m, n in pairwise(sizes)]
    if is_softmax := targets.shape[1] > 1:  # A short run could not reach a rare class's prior.
        priors = np.log(targets.sum(axis=0) + 0.5)
        layers[-1][-1] = priors - priors.mean()
    layout = build_layout(sizes)
    network = EnsembleNetwork(flatten_layers(layers, layout, np.float32), layout)
    activations = Activations(SILU, SOFTMAX if is_softmax else IDENTITY)
    state = make_network_state(network.weights, layout, activations, recipe.batch_size)
    means, squares = (copy_to_vectors(0 * network.weights).ravel() for _ in range(2))
    optimizer = make_optimizer_state(
        state, means, squares, is_adamw=True, weight_decay=_WEIGHT_DECAY
    )
    rates = recipe.learning_rate * compute_one_cycle_rates(np.arange(n_steps), n_steps, 0.2)
    epoch_count = -(-n_steps * recipe.batch_size // len(X))
    order = np.concatenate([rng.permutation(len(X)) for _ in range(epoch_count)])
    X, padded_targets = make_readonly(X), pad_targets(targets, np.float32)
    steps_per_call = int(MAX_TASK_WORK / 3) // (recipe.batch_size * len(network.weights))
    for steps in make_slices(n_steps, steps_per_call):
        rows = order[steps.start * recipe.batch_size : steps.stop * recipe.batch_size]
        weights, losses = np.ones(len(rows)), np.empty(len(rows))
        batch = TrainingBatch(
            X, network.layers.scaling, rows, padded_targets, rows, weights, losses
        )
        masks, seed = sample_dropout_masks(recipe.dropout, rng), int(rng.integers(2**31))
        run_minibatch_steps(state, optimizer, batch, rates[steps], steps.start, masks, seed)
        if should_stop():
            break
    return network
