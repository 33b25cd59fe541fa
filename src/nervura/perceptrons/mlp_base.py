"""The parameters, initialization and early stopping that the multilayer perceptrons share."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from itertools import pairwise
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array
from nervura.data.source import DataSource
from nervura.data.statistics import DataStatistics
from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.perceptrons.activations import ACTIVATION_CODES, Activations
from nervura.perceptrons.mlp_solvers import run_lbfgs_epoch, run_minibatch_epoch
from nervura.perceptrons.network import DenseNetwork
from nervura.perceptrons.weight_layout import (
    HIDDEN_LAYER_SIZES,
    build_layout,
    flatten_layers,
    parse_hidden_layer_sizes,
)
from nervura.training.adam import Moments
from nervura.training.base import TrainableEstimator
from nervura.training.constraints import (
    Boolean,
    Constraints,
    Integer,
    Options,
    Real,
    check_parameter,
)
from nervura.training.context import FitArguments, FitContext
from nervura.training.trainers import EpochTrainer, Record, Trainer

DEFAULT_NOISE_FRACTION = 1 / 6
MIN_VALIDATION_ROWS = 5
FRACTION = Real(0, 0.9999)

type EpochRowSelector = Callable[[int], DataSource]
"""Maps an epoch index to the rows that the epoch trains on."""


@dataclass(eq=False, repr=False)
class BaseMLP(TrainableEstimator):
    """The base class of `MLPClassifier` and `MLPRegressor`, which document its parameters."""

    hidden_layer_sizes: Any = None
    _: KW_ONLY
    activation: str = "relu"
    solver: str = "adamw"
    learning_rate: float | None = None
    schedule: str = "one_cycle"
    momentum: float = 0.9
    weight_decay: float | None = None
    dropout: float | None = None
    batch_size: int | None = None
    n_epochs: int | None = None
    scale: bool = True
    early_stopping: bool = False
    validation_fraction: float = 0.15
    patience: int = 15

    _constraints: ClassVar[Constraints] = {
        "hidden_layer_sizes": HIDDEN_LAYER_SIZES | None,
        "activation": Options("identity", "relu", "leaky_relu", "sigmoid", "tanh", "silu"),
        "solver": Options("adamw", "sgd", "lbfgs"),
        "learning_rate": Real(1e-12) | None,
        "schedule": Options("one_cycle", "cosine", "constant"),
        "momentum": FRACTION,
        "weight_decay": Real(0) | None,
        "dropout": FRACTION | None,
        "batch_size": Integer(1) | None,
        "n_epochs": Integer(0) | None,
        "scale": Boolean(),
        "early_stopping": Boolean(),
        "validation_fraction": FRACTION,
        "patience": Integer(1),
    }
    _output_activation: ClassVar[int]

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, validation: Any = None) -> Self:
        """Train a new network, discarding any earlier one.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,) or (n_rows, n_outputs)
            The labels or the regression targets.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.
        validation : tuple of (X, y), default=None
            Rows and targets for early stopping, which they enable regardless of `early_stopping`.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(FitArguments(X, y, sample_weight, validation=validation))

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

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        self._network.check_arrays(self.n_features_in_)
        self.moments_.require_size(len(self.weights_))
        check_parameter("batch_size_", self.batch_size_, Integer(1))
        check_parameter("dropout_", self.dropout_, FRACTION)
        check_parameter("weight_decay_", self.weight_decay_, Real(0))
        if self.best_checkpoint_ is not None:
            require_array("best_checkpoint_", self.best_checkpoint_[2], self.weights_.shape)

    @abstractmethod
    def _initialize_targets(self, context: FitContext) -> int:
        """Set the fitted attributes that describe the targets, and return the number of outputs."""

    @abstractmethod
    def _encode_targets(self, targets: Any) -> tuple[Floats, Ints]:
        """Return the result of `pad_targets`, and each row's index into it."""

    @abstractmethod
    def _compute_validation_loss(self, source: DataSource) -> float:
        """Return the mean loss, without weight decay or label smoothing."""

    @abstractmethod
    def _select_validation_rows(self, source: DataSource) -> Bools:
        """Return a mask of the rows that `early_stopping` holds out."""

    def _make_row_selector(self, context: FitContext) -> EpochRowSelector:
        """Return the selector for training without validation rows."""
        return lambda _: context.source

    def _calibrate_outputs(self, holdout: DataSource) -> None:
        """Calibrate the outputs on rows that the network has not been trained on."""

    def _estimate_noise_fraction(self, source: DataSource) -> float:
        """Return the fraction of the targets' variance that cannot be predicted."""
        return DEFAULT_NOISE_FRACTION

    @property
    def _network(self) -> DenseNetwork:
        activations = Activations(ACTIVATION_CODES[self.activation], self._output_activation)
        return DenseNetwork(self.weights_, self.layout_, self.scaling_, activations)

    def _initialize(self, context: FitContext) -> int:
        n_rows = len(context.source.row_indices)
        self.scaling_: Floats = self._compute_scaling(context.source)
        hidden_sizes, n_outputs = (
            self._choose_hidden_sizes(n_rows),
            self._initialize_targets(context),
        )
        self._initialize_weights([self.n_features_in_, *hidden_sizes, n_outputs])
        self.best_checkpoint_: tuple[float, int, Floats] | None = None  # Loss, epoch and weights.
        self.batch_size_: int = self.batch_size or int(np.clip(n_rows // 100, 32, 256))
        n_batches = -(-n_rows // self.batch_size_)
        n_epochs = self._choose_epoch_count(n_batches)
        self.n_updates_planned_: int = n_epochs * n_batches
        self._choose_regularization(context)
        return n_epochs

    def _compute_scaling(self, source: DataSource) -> Floats:
        if not self.scale:
            return np.outer([0.0, 1.0], np.ones(self.n_features_in_))
        statistics = DataStatistics(source)
        if sparse.issparse(source.X):  # Standardizing each feature would amplify the rare ones.
            rms = math.sqrt(np.mean(statistics.deviations**2 + statistics.mean**2)) or 1
            return np.outer([0.0, 1 / rms], np.ones(self.n_features_in_))
        return statistics.scaling

    def _choose_hidden_sizes(self, n_rows: int) -> list[int]:
        if self.hidden_layer_sizes is not None:
            return parse_hidden_layer_sizes(self.hidden_layer_sizes)
        if self.solver == "lbfgs":
            return [32]
        return [128, 128] if n_rows < 2000 else [256, 256]

    def _initialize_weights(self, layer_sizes: list[int]) -> None:
        self.layout_: Ints = build_layout(layer_sizes)
        rng = np.random.default_rng(self.seed_)
        layers = [
            rng.uniform(-1, 1, (fan_in + 1, fan_out)) / math.sqrt(fan_in)
            for fan_in, fan_out in pairwise(layer_sizes)
        ]
        dtype = np.float64 if self.solver == "lbfgs" else np.float32
        self.weights_: Floats = flatten_layers(layers, self.layout_, dtype)
        self.moments_: Moments = Moments.zeros(len(self.weights_), dtype)

    def _choose_epoch_count(self, n_batches: int) -> int:
        if self.n_epochs is not None:
            return self.n_epochs
        if self.solver == "lbfgs":
            return 10
        return int(np.clip(50, 600 / n_batches, max(3, 30_000 / n_batches)))

    def _choose_regularization(self, context: FitContext) -> None:
        """Set `weight_decay_` and `dropout_`. Their defaults grow with noise divided by rows."""
        n_rows, noise_fraction = len(context.source.row_indices), DEFAULT_NOISE_FRACTION
        if self.weight_decay is None and self.solver == "adamw" and not context.incremental:
            noise_fraction = self._estimate_noise_fraction(context.source)
        strength = noise_fraction / n_rows
        max_decay = 4 if noise_fraction > DEFAULT_NOISE_FRACTION else 0.5
        defaults = {"adamw": min(max_decay, 1200 * strength), "sgd": 1e-4, "lbfgs": 3 * strength}
        weight_decay = defaults[self.solver] if self.weight_decay is None else self.weight_decay
        dropout = min(0.1, 600 * strength) if self.dropout is None else self.dropout
        self.weight_decay_: float = float(weight_decay)
        self.dropout_: float = float(dropout)

    def _make_trainer(self, context: FitContext) -> Trainer:
        training, validation = self._split_validation_rows(context)
        n_batches = -(-len(training.row_indices) // self.batch_size_)
        if validation is not None:
            run_epoch = functools.partial(
                self._run_validated_epoch, training, validation, n_batches
            )
            return EpochTrainer(self, context, run_epoch)
        select_rows = self._make_row_selector(context)
        return EpochTrainer(
            self,
            context,
            lambda epoch: ({"loss": self._run_solver(select_rows(epoch), n_batches, epoch)}, None),
        )

    def _split_validation_rows(self, context: FitContext) -> tuple[DataSource, DataSource | None]:
        """Return the training rows, and the validation rows if early stopping is enabled."""
        source = context.source
        if context.validation is not None:
            X, y = context.validation
            return source, self._make_validation_source(X, y)
        if not self.early_stopping or context.incremental:
            return source, None
        is_held_out = self._select_validation_rows(source)
        if is_held_out.sum() < MIN_VALIDATION_ROWS:
            raise NervuraError(
                f"{len(is_held_out)} rows are too few for early stopping: validation_fraction="
                f"{self.validation_fraction} holds out {is_held_out.sum()}, and the minimum is "
                f"{MIN_VALIDATION_ROWS}. Set early_stopping=False."
            )
        return source.select_rows(~is_held_out), source.select_rows(is_held_out)

    def _make_validation_source(self, X: Any, y: Any) -> DataSource:
        return self._make_source(FitArguments(X, y), reset=False)

    def _run_solver(self, source: DataSource, n_batches: int, epoch: int) -> float:
        """Train for one epoch, and return its mean loss."""
        if self.solver == "lbfgs":
            return run_lbfgs_epoch(self, source)
        return run_minibatch_epoch(self, source, n_batches, epoch)

    def _run_validated_epoch(
        self, training: DataSource, validation: DataSource, n_batches: int, epoch: int
    ) -> tuple[Record, str | None]:
        """Train for one epoch. If it is the last, restore the weights of lowest validation loss."""
        loss = self._run_solver(training, n_batches, epoch)
        validation_loss = self._compute_validation_loss(validation)
        if self.best_checkpoint_ is None or validation_loss < self.best_checkpoint_[0]:
            self.best_checkpoint_ = validation_loss, epoch, self.weights_.copy()
        _, best_epoch, best_weights = self.best_checkpoint_
        should_stop = epoch - best_epoch >= self.patience
        if should_stop or epoch + 1 == self.n_planned_:
            self.weights_, self.best_checkpoint_ = best_weights, None
            self._calibrate_outputs(validation)
        record = {"loss": loss, "validation_loss": validation_loss}
        return record, "no better on validation" if should_stop else None
