"""Rosenblatt's perceptron."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nervura.checks import require_array, require_memory
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, to_dense
from nervura.kernels.compiler import inline, kernel, subroutine
from nervura.kernels.row_operations import add_row, dot_row, prefetch_row, to_kernel_matrix
from nervura.perceptrons.divergence import check_divergence
from nervura.perceptrons.linear import LinearClassifier
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import RATE, ArrayLike, Boolean, Constraints, Options
from nervura.training.context import FitContext
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps

VARIANTS = ("plain", "averaged", "pocket")
PLAIN, AVERAGED, POCKET = range(3)
POCKET_SAMPLE_SIZE = 500
PREFETCH_DISTANCE = 8


@dataclass(eq=False, repr=False)
class Perceptron(LinearClassifier):
    """A linear classifier that applies `w += rate * (d - y) * x` after each misclassified row.

    `d` is the target and `y` the thresholded output. With more than two classes, the row is added
    to the weights of its class and subtracted from those of the predicted class. Training stops
    after an epoch without errors, which the rule eventually reaches on linearly separable data.

    Parameters
    ----------
    variant : {"averaged", "pocket", "plain"}, default="averaged"
        The result if errors remain: the mean of the weights over all steps, the most accurate
        weights among those with a long streak of correct predictions, or the final weights. After
        an epoch without errors, the result is always the final weights.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    learning_rate : float, default=1.0
        The step size, in (0, 1].
    init : array-like of shape (n_outputs, n_features + 1), default=None
        The initial weights, with the biases in the last column. Two classes share one output.
        None draws small random weights.
    keep_path : bool, default=False
        Whether to record `path_`.
    n_epochs : int, default=None
        The maximum number of passes over the rows. None plans about 200,000 steps,
        but from 10 to 1,000 epochs.
    n_steps : int, default=None
        The number of single-row steps, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether to present the rows in a new random order in each epoch.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_outputs, n_features)
        The coefficients of the result.
    intercept_ : ndarray of shape (n_outputs,)
        The biases of the result. A bias is the negated threshold.
    weights_ : ndarray of shape (n_outputs, n_features + 1)
        The final weights, in the layout of `init`.
    path_ : ndarray of shape (n_errors + 1, n_outputs, n_features + 1)
        The initial weights and the weights after each error. Empty unless `keep_path` is set.

    References
    ----------
    F. Rosenblatt, "The perceptron: a probabilistic model for information storage and organization
    in the brain", Psychological Review 65(6), 1958.

    S. I. Gallant, "Perceptron-based learning algorithms", IEEE Transactions on Neural Networks
    1(2), 1990.

    Y. Freund and R. E. Schapire, "Large margin classification using the perceptron algorithm",
    Machine Learning 37(3), 1999.

    Examples
    --------
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> model = Perceptron(random_state=0).fit(X, [0, 0, 0, 1])
    >>> model.predict(X), model.stop_reason_
    (array([0, 0, 0, 1]), 'target error')
    """

    variant: str = "averaged"
    _: KW_ONLY
    learning_rate: float = 1.0
    init: Any = None
    keep_path: bool = False
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "variant": Options(*VARIANTS),
        "learning_rate": RATE,
        "init": ArrayLike() | None,
        "keep_path": Boolean(),
        **ONLINE_CONSTRAINTS,
    }

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self._initialize_classes(source)
        self.weights_ = self._make_initial_weights(self.init, 0.01).astype(source.X.dtype)
        weights = self.weights_.astype(np.float64)
        self.auxiliary_weights_: Floats = weights * (self.variant == "pocket")
        self.streak_lengths_: Ints = np.zeros(2, np.int64)
        self.path_: Floats = weights[None][: int(self.keep_path)]
        self._set_coefficients(weights)
        n_rows = len(source.row_indices)
        return plan_steps(self, n_rows, n_rows * int(np.clip(200_000 // n_rows, 10, 1000)))

    def _add_outputs(self, class_indices: Ints) -> None:
        self.weights_ = self._pad_outputs(self.weights_, class_indices)
        self.auxiliary_weights_ = self._pad_outputs(self.auxiliary_weights_, class_indices)
        self.path_ = self._pad_outputs(self.path_.swapaxes(0, 1), class_indices).swapaxes(0, 1)

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(
            self,
            context,
            self._update_weights,
            work_per_step=self.weights_.size,
            record_key="error",
            target_error=0.0,
        )

    def _update_weights(self, batch: OnlineBatch) -> Floats:
        """Apply the rule to each row of `batch`. Return 1 for each misclassified row, else 0."""
        source, row_indices = batch.source, batch.indices
        pocket_sample = source
        if self.variant == "pocket":
            pocket_sample = source.sample(POCKET_SAMPLE_SIZE, (self.seed_,))
        state = _KernelState(
            self.weights_.copy(),
            VARIANTS.index(self.variant),
            self.auxiliary_weights_.copy(),
            self.streak_lengths_.copy(),
            pocket_sample.row_indices,
        )
        rates = (self.learning_rate * batch.weights).astype(state.weights.dtype)
        predictions = np.empty(len(row_indices), np.int64)
        _run_perceptron_steps(
            state,
            len(self.classes_),
            to_kernel_matrix(source.X),
            source.targets,
            row_indices,
            rates,
            int(batch.steps[0]),
            predictions,
        )
        check_divergence(state.weights, "Scale the columns of X")
        is_error = predictions != source.targets[row_indices]
        if self.keep_path:
            self._extend_path(source, row_indices[is_error], predictions[is_error], rates[is_error])
        self.weights_, self.auxiliary_weights_ = state.weights, state.auxiliary_weights
        self.streak_lengths_ = state.streak_lengths
        self._set_coefficients(self._compute_variant_weights(n_steps=batch.steps[-1] + 1))
        return np.asarray(is_error, np.float64)

    def _compute_variant_weights(self, n_steps: int) -> Floats:
        if self.variant == "averaged":
            return np.asarray(self.weights_ - self.auxiliary_weights_ / n_steps)
        if self.variant == "pocket":
            return self.auxiliary_weights_
        return self.weights_.astype(np.float64)

    def _extend_path(
        self, source: DataSource, row_indices: Ints, predictions: Ints, rates: Floats
    ) -> None:
        """Append the weights after each of the misclassified rows to `path_`."""
        n_bytes = 24.0 * (len(self.path_) + len(row_indices)) * self.weights_.size
        require_memory(n_bytes, "Recording path_", "Set keep_path=False.")
        one_hot = np.eye(len(self.classes_))[:, -self._n_outputs :]
        factors = (one_hot[source.targets[row_indices]] - one_hot[predictions]) * rates[:, None]
        inputs = np.pad(to_dense(source.X[row_indices]), ((0, 0), (0, 1)), constant_values=1)
        cumulative_updates = (factors[:, :, None] * inputs[:, None]).cumsum(axis=0)
        self.path_ = np.concatenate([self.path_, self.weights_ + cumulative_updates])

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        if stop_reason == "target error":
            self._set_coefficients(self.weights_.astype(np.float64))

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("weights_", self.weights_, self._weights_shape)
        require_array("auxiliary_weights_", self.auxiliary_weights_, self._weights_shape)
        require_array("streak_lengths_", self.streak_lengths_, (2,), "i")


class _KernelState(NamedTuple):
    weights: Floats
    variant: int
    auxiliary_weights: Floats  # AVERAGED: the sum of step * update. POCKET: the pocket weights.
    streak_lengths: Ints  # The current and the longest count of consecutive correct predictions.
    pocket_row_indices: Ints  # The rows on which the weights are compared with the pocket's.


@inline
def _predict_class(weights: Floats, X: Any, row: int, n_classes: int) -> int:
    """Return the index of the best class. Ties go to the lowest, also for a single output of 0."""
    bias_index, best_score, best_output = weights.shape[1] - 1, -math.inf, 0
    for output in range(len(weights)):
        score = dot_row(X, row, weights[output]) + weights[output, bias_index]
        best_score, best_output = (
            (score, output) if score > best_score else (best_score, best_output)
        )
    return int(best_score > 0) if n_classes == 2 else best_output


@subroutine
def _update_pocket(state: _KernelState, X: Any, y: Ints, n_classes: int) -> None:
    """Copy the weights to the pocket if they classify more of the sample rows correctly."""
    improvement = 0
    for row in state.pocket_row_indices:
        improvement += _predict_class(state.weights, X, row, n_classes) == y[row]
        improvement -= _predict_class(state.auxiliary_weights, X, row, n_classes) == y[row]
    if improvement > 0:
        for output in range(len(state.weights)):
            for column in range(state.weights.shape[1]):
                state.auxiliary_weights[output, column] = state.weights[output, column]


@inline
def _update_output(
    state: _KernelState, output: int, X: Any, row: int, rate: float, step: int
) -> None:
    bias_index = state.weights.shape[1] - 1
    add_row(X, row, rate, state.weights[output])
    state.weights[output, bias_index] += rate
    if state.variant == AVERAGED:
        add_row(X, row, step * rate, state.auxiliary_weights[output])
        state.auxiliary_weights[output, bias_index] += step * rate


@kernel
def _run_perceptron_steps(
    state: _KernelState,
    n_classes: int,
    X: Any,
    y: Ints,
    row_indices: Ints,
    rates: Floats,
    first_step: int,
    predictions: Ints,
) -> None:
    """Present `X[row_indices]` once, updating `state` in place and filling `predictions`."""
    streaks = state.streak_lengths
    for i in range(len(row_indices)):
        row, step = row_indices[i], first_step + i
        upcoming_row = row_indices[min(i + PREFETCH_DISTANCE, len(row_indices) - 1)]
        prefetch_row(X, upcoming_row)
        prefetch_row(y, upcoming_row)
        predictions[i] = prediction = _predict_class(state.weights, X, row, n_classes)
        if prediction == y[row]:
            streaks[0] += 1
            continue
        if state.variant == POCKET and 2 * streaks[0] >= streaks[1]:
            _update_pocket(state, X, y, n_classes)
        streaks[0], streaks[1] = 0, max(streaks[0], streaks[1])
        if n_classes == 2:
            _update_output(state, 0, X, row, rates[i] if y[row] else -rates[i], step)
        else:
            _update_output(state, y[row], X, row, rates[i], step)
            _update_output(state, prediction, X, row, -rates[i], step)
