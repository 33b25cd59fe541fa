"""Online backpropagation, as textbooks define it."""

from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, make_readonly, to_dense
from nervura.perceptrons.activations import ACTIVATION_CODES, CROSS_ENTROPY_SIGMOID, Activations
from nervura.perceptrons.classifier import ScoreClassifier
from nervura.perceptrons.divergence import check_divergence
from nervura.perceptrons.gradient_descent import (
    TrainingBatch,
    make_optimizer_state,
    run_online_steps,
)
from nervura.perceptrons.network import DenseNetwork
from nervura.perceptrons.propagation import NetworkState, make_network_state, pad_targets
from nervura.perceptrons.weight_layout import (
    FAN_OUT,
    HIDDEN_LAYER_SIZES,
    OUTPUT_OFFSET,
    build_layout,
    copy_to_layout,
    flatten_layers,
    get_layer_views,
    parse_hidden_layer_sizes,
    resize_output_layer,
)
from nervura.training.adam import copy_to_vectors
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import (
    ArrayLike,
    Constraints,
    Integer,
    Options,
    Real,
    check_parameter,
)
from nervura.training.context import FitContext
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps


class LayerTrace(NamedTuple):
    """The values of one layer during one training step.

    Parameters
    ----------
    nets : ndarray of shape (fan_out,)
        The weighted sums, including the biases.
    outputs : ndarray of shape (fan_out,)
        The activations.
    deltas : ndarray of shape (fan_out,)
        The negated derivatives of the loss with respect to `nets`.
    changes : ndarray of shape (fan_in + 1, fan_out)
        The weight updates, with those of the biases in the last row.
    """

    nets: Floats
    outputs: Floats
    deltas: Floats
    changes: Floats


@dataclass(eq=False, repr=False)
class Backprop(ScoreClassifier):
    """A layered network that applies `w_ij += rate * delta_j * o_i` after every row.

    The rule is gradient descent on `E = sum((t - o)^2) / 2`, with one-hot targets `t` and unscaled
    input. Use it to study backpropagation. `MLPClassifier` is more accurate.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=(12,)
        The number of units in each hidden layer.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    activation : {"sigmoid", "ramp", "step"}, default="sigmoid"
        The sigmoid is `1 / (1 + exp(-k net))`, and the ramp is `k net + 1/2` clipped to [0, 1].
        The step function has derivative 0, so only its output layer learns.
    steepness : float, default=1.0
        The factor `k` of the activation.
    learning_rate : float, default=0.3
        The step size.
    momentum : float, default=0.0
        The fraction of the previous update that is added to each update.
    loss : {"squared", "cross_entropy"}, default="squared"
        "cross_entropy" uses sigmoid outputs with delta `k (t - o)`, so that a saturated unit with
        a wrong output still learns. The reported error is `E` in both cases.
    init : list of array-like of shape (fan_in + 1, fan_out), default=None
        Each layer's initial weights, with the biases in the last row. It overrides
        `hidden_layer_sizes`. Two classes may share one output. None draws small random weights.
    target_error : float, default=None
        Training stops after an epoch whose mean `E` is at most this value.
    n_epochs : int, default=None
        The maximum number of passes over the rows. None plans about 60,000 steps,
        but at least 10 epochs.
    n_steps : int, default=None
        The number of single-row steps, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether to present the rows in a new random order in each epoch.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coefs_ : list of ndarray of shape (fan_in, fan_out)
        Each layer's weights.
    intercepts_ : list of ndarray of shape (fan_out,)
        Each layer's biases.
    weights_ : ndarray of shape (n_padded_weights,)
        All weights and biases in one padded array.
    layout_ : ndarray of shape (n_layers, 6)
        The size and position of each layer in `weights_`.

    References
    ----------
    D. E. Rumelhart, G. E. Hinton and R. J. Williams, "Learning representations by
    back-propagating errors", Nature 323, 1986.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> Backprop(4, random_state=0).fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    hidden_layer_sizes: Any = (12,)
    _: KW_ONLY
    activation: str = "sigmoid"
    steepness: float = 1.0
    learning_rate: float = 0.3
    momentum: float = 0.0
    loss: str = "squared"
    init: Any = None
    target_error: float | None = None
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "hidden_layer_sizes": HIDDEN_LAYER_SIZES,
        "activation": Options("sigmoid", "ramp", "step"),
        "steepness": Real(1e-12),
        "learning_rate": Real(1e-12),
        "momentum": Real(0, 0.9999),
        "loss": Options("squared", "cross_entropy"),
        "init": ArrayLike() | None,
        "target_error": Real(0) | None,
        **ONLINE_CONSTRAINTS,
    }

    @property
    def coefs_(self) -> list[Floats]:
        """A writable view of each layer's weights, of shape (fan_in, fan_out)."""
        check_is_fitted(self)
        return self._network.get_coefficients()

    @property
    def intercepts_(self) -> list[Floats]:
        """A writable view of each layer's biases, which are its negated thresholds."""
        check_is_fitted(self)
        return self._network.get_intercepts()

    def layer_outputs(self, X: Any) -> list[Floats]:
        """Compute the outputs of every layer.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The input rows.

        Returns
        -------
        list of ndarray of shape (n_rows, n_units)
            One array per layer, from the first hidden layer to the output layer.
        """
        X = self._validate_fitted_input(X)
        return self._network.compute_layer_outputs(X, self.n_jobs)

    def error(self, X: Any, y: Any) -> float:
        """Compute the mean of `E = sum((t - o)^2) / 2` over the rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The input rows.
        y : array-like of shape (n_rows,)
            Their labels, which must be in `classes_`.

        Returns
        -------
        float
            The mean error.
        """
        X = self._validate_fitted_input(X)
        outputs = self._network.compute_outputs(X, self.n_jobs)
        targets = self._make_class_targets()[self._encode_labels(y)]
        return float(((targets - outputs) ** 2).sum(axis=1).mean() / 2)

    def trace(self, x: Any, label: Any) -> list[LayerTrace]:
        """Compute one training step, layer by layer, without changing the model.

        Parameters
        ----------
        x : array-like of shape (n_features,)
            One input row.
        label : object
            Its label, which must be in `classes_`.

        Returns
        -------
        list of LayerTrace
            The `nets`, `outputs`, `deltas` and `changes` of each layer, from first to last.
        """
        inputs = make_readonly(to_dense(self._validate_fitted_input(np.reshape(x, (1, -1)))))
        trained = self._train_copy(inputs, self._encode_labels([label]), np.ones(1))[0]
        old_layers = get_layer_views(self.weights_, self.layout_)
        new_layers = get_layer_views(trained.weights, self.layout_)
        traces = []
        for layer, old, new in zip(self.layout_, old_layers, new_layers, strict=True):
            units = slice(layer[OUTPUT_OFFSET], layer[OUTPUT_OFFSET] + layer[FAN_OUT])
            nets, outputs = np.append(inputs, 1) @ old, trained.outputs[units]
            traces.append(LayerTrace(nets, outputs, 0 - trained.deltas[units], new - old))
            inputs = outputs
        return traces

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        self._network.check_arrays(self.n_features_in_)
        require_array("last_update_", self.last_update_, self.weights_.shape)
        valid_counts = Integer(self._n_outputs, len(self.classes_))
        check_parameter("The number of outputs", self._network.n_outputs, valid_counts)

    @property
    def _network(self) -> DenseNetwork:
        hidden = ACTIVATION_CODES[self.activation]
        output = hidden if self.loss == "squared" else CROSS_ENTROPY_SIGMOID
        activations = Activations(hidden, output, float(self.steepness))
        return DenseNetwork(self.weights_, self.layout_, self.scaling_, activations)

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self._initialize_classes(source)
        layers = self._make_random_layers() if self.init is None else self._validate_init()
        self.layout_: Ints = build_layout([self.n_features_in_, *(w.shape[1] for w in layers)])
        self.weights_: Floats = flatten_layers(layers, self.layout_, source.X.dtype)
        self.last_update_ = np.zeros_like(self.weights_)
        self.scaling_ = np.outer([0.0, 1.0], np.ones(self.n_features_in_))
        n_rows = len(source.row_indices)
        return plan_steps(self, n_rows, n_rows * max(10, 60_000 // n_rows))

    def _make_random_layers(self) -> list[Floats]:
        hidden_sizes = parse_hidden_layer_sizes(self.hidden_layer_sizes)
        sizes = [self.n_features_in_, *hidden_sizes, len(self.classes_)]
        build_layout(sizes)  # Rejects a network that exceeds memory, before it is allocated.
        rng = np.random.default_rng(self.seed_)
        return [
            rng.uniform(-1, 1, (fan_in + 1, fan_out)) * min(1, 2 * fan_in**-0.5)
            for fan_in, fan_out in pairwise(sizes)
        ]

    def _validate_init(self) -> list[Floats]:
        layers: list[Floats] = [np.array(layer, np.float64) for layer in self.init]
        width = self.n_features_in_
        for index, layer in enumerate(layers):
            require_array(f"init[{index}]", layer, (width + 1, None))
            width = layer.shape[1]
        if not layers or width not in (len(self.classes_), self._n_outputs):
            raise NervuraError(
                f"init has {width if layers else 0} outputs, but y has {len(self.classes_)} "
                "classes. Give its last matrix one column per class."
            )
        return layers

    def _add_outputs(self, class_indices: Ints) -> None:
        output_indices = class_indices[-self._network.n_outputs :]
        layout = resize_output_layer(self.layout_, len(self.classes_))
        self.weights_ = copy_to_layout(self.weights_, self.layout_, layout, output_indices)
        self.layout_, self.last_update_ = layout, np.zeros_like(self.weights_)

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(
            self,
            context,
            self._update_weights,
            work_per_step=6 * len(self.weights_),
            record_key="squared_error",
            target_error=self.target_error,
        )

    def _update_weights(self, batch: OnlineBatch) -> Floats:
        """Apply the rule to each row of `batch`, and return each row's `E`."""
        X = batch.get_rows(batch.source.X.dtype)
        trained, last_update, errors = self._train_copy(X, batch.targets, batch.weights)
        check_divergence(trained.weights, "Lower learning_rate, or scale the columns of X")
        self.weights_, self.last_update_ = trained.weights, last_update
        return errors

    def _train_copy(
        self, X: Floats, y: Ints, sample_weights: Floats
    ) -> tuple[NetworkState, Floats, Floats]:
        """Train a copy of the weights. Return it, its last update and each row's `E`."""
        weights = copy_to_vectors(self.weights_).ravel()
        update, errors = copy_to_vectors(self.last_update_).ravel(), np.empty(len(X))
        state = make_network_state(weights, self.layout_, self._network.activations, 1)
        targets = pad_targets(self._make_class_targets(), weights.dtype)
        batch = TrainingBatch(
            X, self.scaling_, np.arange(len(X)), targets, y, sample_weights, errors
        )
        optimizer = make_optimizer_state(state, update, update, momentum=self.momentum)
        run_online_steps(state, optimizer, batch, float(self.learning_rate))
        return state, update, errors

    def _make_class_targets(self) -> Floats:
        """Return each class's target vector. A single output's target is 1 for `classes_[1]`."""
        return np.eye(len(self.classes_))[:, -self.layout_[-1, FAN_OUT] :]

    def _encode_labels(self, labels: Any) -> Ints:
        if not (is_known := np.isin(labels, self.classes_)).all():
            raise NervuraError(
                f"The label {np.asarray(labels)[~is_known].tolist()[0]!r} is not in classes_, "
                f"which is {self.classes_.tolist()}."
            )
        return np.asarray(np.searchsorted(self.classes_, labels))

    def _compute_raw_scores(self, X: Rows) -> Floats:
        return self._network.compute_outputs(X, self.n_jobs) - 0.5
