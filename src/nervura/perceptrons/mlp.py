"""Multilayer perceptrons for classification and regression."""

import functools
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy import special
from sklearn.base import MultiOutputMixin, RegressorMixin, clone

from nervura.checks import require_array
from nervura.data.source import DataSource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Ints, Rows
from nervura.perceptrons.activations import IDENTITY, SOFTMAX
from nervura.perceptrons.classifier import ScoreClassifier
from nervura.perceptrons.mlp_base import DEFAULT_NOISE_FRACTION, BaseMLP, EpochRowSelector
from nervura.perceptrons.propagation import pad_targets
from nervura.perceptrons.weight_layout import copy_to_layout, resize_output_layer
from nervura.training.adam import Moments
from nervura.training.calibration import (
    compute_probabilities,
    fit_inverse_temperature,
    select_holdout_rows,
    split_calibration_rows,
)
from nervura.training.constraints import CLASS_WEIGHT, Constraints, Real, check_parameter
from nervura.training.context import FitArguments, FitContext
from nervura.training.labels import check_regression_targets

CALIBRATION_EPOCH_FRACTION = 0.7
"""The fraction of the epochs that exclude the calibration rows. Calibration runs after them."""


@dataclass(eq=False, repr=False, kw_only=True)
class MLPClassifier(ScoreClassifier, BaseMLP):
    """A multilayer perceptron with calibrated class probabilities.

    By default it standardizes its input, and chooses its size, epochs and regularization from the
    number of rows.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=None
        The number of units in each hidden layer. None uses two layers of 128 units, or of 256 from
        2,000 rows on. With L-BFGS it uses one layer of 32.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    activation : {"relu", "leaky_relu", "silu", "tanh", "sigmoid", "identity"}, default="relu"
        The activation of the hidden layers.
    solver : {"adamw", "sgd", "lbfgs"}, default="adamw"
        The optimizer. "lbfgs" suits very small tables. Its epoch is 50 iterations on all rows.
    learning_rate : float, default=None
        The peak of the schedule. None uses 0.01 for AdamW and 0.03 for SGD, or a tenth of that
        with a constant schedule.
    schedule : {"one_cycle", "cosine", "constant"}, default="one_cycle"
        The learning rate schedule. "one_cycle" is a linear warm-up followed by cosine decay.
    momentum : float, default=0.9
        The momentum of SGD.
    weight_decay : float, default=None
        The weight decay. None uses a larger value for fewer rows.
    dropout : float, default=None
        The dropout probability of hidden units. None uses at most 0.1, and less for many rows.
    batch_size : int, default=None
        The number of rows per update. None uses 1% of the rows, clipped to [32, 256].
    n_epochs : int, default=None
        The number of passes over the rows. None uses 50, adjusted to give from 600 to 30,000
        updates. With L-BFGS it uses 10.
    scale : bool, default=True
        Whether to standardize the input. Sparse input is scaled by one factor for all features.
    early_stopping : bool, default=False
        Whether to stop when the loss on held-out rows no longer falls, and restore the best
        weights. `fit` also accepts explicit `validation` rows.
    validation_fraction : float, default=0.15
        The fraction of the rows that `early_stopping` holds out, up to 2,000 rows.
    patience : int, default=15
        The number of epochs without a lower validation loss after which training stops.
    label_smoothing : float, default=0.1
        The fraction of each one-hot target that is distributed evenly over all classes.
    class_weight : "balanced" or dict, default=None
        A weight for each label. "balanced" gives all classes the same total weight.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coefs_ : list of ndarray of shape (fan_in, fan_out)
        Each layer's weights. The first layer applies to the scaled input.
    intercepts_ : list of ndarray of shape (fan_out,)
        Each layer's biases.
    weights_ : ndarray of shape (n_padded_weights,)
        All weights and biases in one padded array.
    layout_ : ndarray of shape (n_layers, 6)
        The size and position of each layer in `weights_`.
    scaling_ : ndarray of shape (2, n_features)
        The scaled input is `(x - scaling_[0]) * scaling_[1]`.
    sharpness_ : float
        The inverse temperature: the factor on the logits that calibrates their softmax.

    References
    ----------
    I. Loshchilov and F. Hutter, "Decoupled weight decay regularization", ICLR, 2019.

    C. Guo, G. Pleiss, Y. Sun and K. Q. Weinberger, "On calibration of modern neural networks",
    ICML, 2017.

    Examples
    --------
    >>> X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["no", "yes", "yes", "no"]
    >>> MLPClassifier(random_state=0).fit(X, y).predict(X).tolist()
    ['no', 'yes', 'yes', 'no']
    """

    label_smoothing: float = 0.1
    class_weight: Any = None

    _constraints: ClassVar[Constraints] = {
        "label_smoothing": Real(0, 0.99),
        "class_weight": CLASS_WEIGHT,
    }
    _output_activation = SOFTMAX

    def predict_proba(self, X: Any) -> Floats:
        """Compute calibrated class probabilities.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, in the order of `classes_`.
        """
        return compute_probabilities(self._compute_scores(X), self.sharpness_)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_outputs = self._network.n_outputs
        require_array("classes_", self.classes_, (n_outputs,), self.classes_.dtype.kind)
        check_parameter("sharpness_", self.sharpness_, Real(0))

    def _make_source(self, arguments: FitArguments, *, reset: bool) -> DataSource:
        source = super()._make_source(arguments, reset=reset)
        return self._apply_class_weight(source, self.class_weight)

    def _make_validation_source(self, X: Any, y: Any) -> DataSource:
        source = super()._make_validation_source(X, y)
        if unknown_labels := np.setdiff1d(self.classes_, self.output_classes_).tolist():
            raise NervuraError(
                f"validation has the class {unknown_labels[0]!r}, which is not in y. "
                "Use a stratified split."
            )
        return source

    def _initialize_targets(self, context: FitContext) -> int:
        self._initialize_classes(context.source)
        self.sharpness_ = 1.0
        return len(self.classes_)

    def _add_outputs(self, class_indices: Ints) -> None:
        layout, moments = resize_output_layer(self.layout_, len(self.classes_)), self.moments_
        self.weights_, means, squares = (
            copy_to_layout(values, self.layout_, layout, class_indices)
            for values in (self.weights_, moments.means, moments.squares)
        )
        self.layout_, self.moments_ = layout, Moments(means, squares, moments.n_updates)

    def _encode_targets(self, targets: Any) -> tuple[Floats, Ints]:
        n_classes, smoothing = len(self.classes_), self.label_smoothing
        class_targets = np.eye(n_classes) * (1 - smoothing) + smoothing / n_classes
        return pad_targets(class_targets, self.weights_.dtype), targets

    def _select_validation_rows(self, source: DataSource) -> Bools:
        y = source.targets[source.row_indices]
        return select_holdout_rows(y, self.validation_fraction, self.seed_)

    def _make_row_selector(self, context: FitContext) -> EpochRowSelector:
        """Return a selector that holds out calibration rows, and calibrates before using them."""
        source, calibration_epoch = (
            context.source,
            round(CALIBRATION_EPOCH_FRACTION * self.n_planned_),
        )
        split_rows = functools.cache(lambda: split_calibration_rows(source, self.seed_))

        def select_rows(epoch: int) -> DataSource:
            if context.incremental:  # A new batch is a holdout set until it has been trained on.
                if epoch and len(source.row_indices) >= 50:
                    self._calibrate_outputs(source.sample(2000, (self.seed_,)))
            elif epoch <= calibration_epoch and self.n_planned_ >= 10:
                training, holdout = split_rows()
                if epoch < calibration_epoch:
                    return training
                self._calibrate_outputs(holdout)
            return source

        return select_rows

    def _calibrate_outputs(self, holdout: DataSource) -> None:
        logits, y = self._compute_raw_scores(holdout.take()), holdout.targets[holdout.row_indices]
        self.sharpness_ = fit_inverse_temperature(logits, y, holdout.relative_weights, 1.1, 0.25)

    def _compute_validation_loss(self, source: DataSource) -> float:
        log_probabilities = special.log_softmax(self._compute_raw_scores(source.take()), axis=1)
        y = source.targets[source.row_indices]
        return -float(np.average(log_probabilities[np.arange(len(y)), y], weights=source.weights))

    def _compute_raw_scores(self, X: Rows) -> Floats:
        return self._network.compute_outputs(X, self.n_jobs)


@dataclass(eq=False, repr=False, kw_only=True)
class MLPRegressor(MultiOutputMixin, RegressorMixin, BaseMLP):
    """A multilayer perceptron for regression on one or several targets.

    It standardizes its targets and, by default, its input. With 40 to 4,999 rows, a preliminary
    network estimates the noise in the targets, which sets the default weight decay and dropout.

    Parameters
    ----------
    hidden_layer_sizes : int or sequence of int, default=None
        The number of units in each hidden layer. None uses two layers of 128 units, or of 256 from
        2,000 rows on. With L-BFGS it uses one layer of 32.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    activation : {"relu", "leaky_relu", "silu", "tanh", "sigmoid", "identity"}, default="silu"
        The activation of the hidden layers.
    solver : {"adamw", "sgd", "lbfgs"}, default="adamw"
        The optimizer. "lbfgs" suits very small tables. Its epoch is 50 iterations on all rows.
    learning_rate : float, default=None
        The peak of the schedule. None uses 0.01 for AdamW and 0.03 for SGD, or a tenth of that
        with a constant schedule.
    schedule : {"one_cycle", "cosine", "constant"}, default="one_cycle"
        The learning rate schedule. "one_cycle" is a linear warm-up followed by cosine decay.
    momentum : float, default=0.9
        The momentum of SGD.
    weight_decay : float, default=None
        The weight decay. None uses a larger value for fewer rows.
    dropout : float, default=None
        The dropout probability of hidden units. None uses at most 0.1, and less for many rows.
    batch_size : int, default=None
        The number of rows per update. None uses 1% of the rows, clipped to [32, 256].
    n_epochs : int, default=None
        The number of passes over the rows. None uses 50, adjusted to give from 600 to 30,000
        updates. With L-BFGS it uses 10.
    scale : bool, default=True
        Whether to standardize the input. Sparse input is scaled by one factor for all features.
    early_stopping : bool, default=False
        Whether to stop when the loss on held-out rows no longer falls, and restore the best
        weights. `fit` also accepts explicit `validation` rows.
    validation_fraction : float, default=0.15
        The fraction of the rows that `early_stopping` holds out, up to 2,000 rows.
    patience : int, default=15
        The number of epochs without a lower validation loss after which training stops.

    Attributes
    ----------
    coefs_ : list of ndarray of shape (fan_in, fan_out)
        Each layer's weights. The first layer applies to the scaled input.
    intercepts_ : list of ndarray of shape (fan_out,)
        Each layer's biases.
    weights_ : ndarray of shape (n_padded_weights,)
        All weights and biases in one padded array.
    layout_ : ndarray of shape (n_layers, 6)
        The size and position of each layer in `weights_`.
    scaling_ : ndarray of shape (2, n_features)
        The scaled input is `(x - scaling_[0]) * scaling_[1]`.
    target_scaling_ : ndarray of shape (2,) or (2, n_outputs)
        A prediction is `output * target_scaling_[1] + target_scaling_[0]`.

    References
    ----------
    I. Loshchilov and F. Hutter, "Decoupled weight decay regularization", ICLR, 2019.

    Examples
    --------
    >>> X = np.linspace(-1, 1, 200)[:, None]
    >>> MLPRegressor(random_state=0).fit(X, 100 * X[:, 0] ** 2).predict([[0.7]]).round(-1)
    array([50.])
    """

    activation: str = "silu"

    _output_activation = IDENTITY
    _supports_partial_fit = True

    def predict(self, X: Any) -> Floats:
        """Predict the targets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The input rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
            The predictions, with as many dimensions as the training targets had.
        """
        X = self._validate_fitted_input(X)
        outputs, (mean, scale) = self._network.compute_outputs(X, self.n_jobs), self.target_scaling_
        return np.asarray((outputs if np.ndim(mean) else outputs[:, 0]) * scale + mean)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_outputs = self._network.n_outputs
        is_scalar = n_outputs == 1 and np.ndim(self.target_scaling_) == 1
        require_array(
            "target_scaling_", self.target_scaling_, (2,) if is_scalar else (2, n_outputs)
        )

    def _validate_targets(self, X: Rows, arguments: FitArguments, *, reset: bool) -> Floats:
        targets = check_regression_targets(self, X, arguments.y)
        if not reset and targets[0].size != self._network.n_outputs:
            raise NervuraError(
                f"y has {targets[0].size} outputs, but the network has {self._network.n_outputs}."
            )
        return targets

    def _initialize_targets(self, context: FitContext) -> int:
        targets, weights = (
            context.source.targets[context.source.row_indices],
            context.source.weights,
        )
        mean = np.average(targets, axis=0, weights=weights)
        scale = np.sqrt(np.average((targets - mean) ** 2, axis=0, weights=weights))
        # A target that is constant in the first batch of partial_fit may vary in later ones.
        constant_scale = (1 if context.incremental else 1e-6) * np.maximum(1, np.abs(mean))
        scale = np.where(scale > 1e-12 * np.abs(mean), scale, constant_scale)
        self.target_scaling_ = np.array([mean, scale])
        return int(np.size(mean))

    def _estimate_noise_fraction(self, source: DataSource) -> float:
        """On a small table, return the mean squared error of a preliminary fit on a holdout."""
        if not 40 <= len(source.row_indices) < 5000 or self.n_epochs is not None:
            return DEFAULT_NOISE_FRACTION
        is_held_out = self._sample_holdout_rows(source, 0.25)
        training, holdout = source.select_rows(~is_held_out), source.select_rows(is_held_out)
        preliminary = clone(self).set_params(
            weight_decay=min(1, 300 / len(training.row_indices)),
            early_stopping=False,
            random_state=self.seed_,
            verbose=False,
        )
        preliminary.fit(training.take(), training.targets[training.row_indices], training.weights)
        error = 2 * preliminary._compute_validation_loss(holdout) / self._network.n_outputs
        return float(np.clip(error, 0.02, 1))

    def _standardize_targets(self, targets: Floats) -> Floats:
        mean, scale = self.target_scaling_
        return np.asarray((targets.reshape(len(targets), -1) - mean) / scale)

    def _encode_targets(self, targets: Any) -> tuple[Floats, Ints]:
        padded_targets = pad_targets(self._standardize_targets(targets), self.weights_.dtype)
        return padded_targets, np.arange(len(targets))

    def _sample_holdout_rows(self, source: DataSource, fraction: float) -> Bools:
        single_stratum = np.zeros(len(source.row_indices), int)
        return select_holdout_rows(single_stratum, fraction, self.seed_)

    def _select_validation_rows(self, source: DataSource) -> Bools:
        return self._sample_holdout_rows(source, self.validation_fraction)

    def _compute_validation_loss(self, source: DataSource) -> float:
        outputs = self._network.compute_outputs(source.take(), self.n_jobs)
        errors = outputs - self._standardize_targets(source.targets[source.row_indices])
        return float(np.average((errors**2).sum(axis=1) / 2, weights=source.weights))
