"""Widrow and Hoff's Adaline, a linear classifier trained by least mean squares."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np

from nervura.checks import require_array
from nervura.data.source import DataSource
from nervura.data.statistics import DataStatistics
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, make_readonly, to_dense
from nervura.kernels.compiler import kernel
from nervura.perceptrons.divergence import check_divergence
from nervura.perceptrons.linear import LinearClassifier
from nervura.perceptrons.lms import apply_lms_update, standardize_row
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import ArrayLike, Constraints, Real
from nervura.training.context import FitContext
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps

MAX_WHITENED_FEATURES = 300
DIVERGENCE_REMEDY = "Lower learning_rate, or set it to None"


@dataclass(eq=False, repr=False)
class Adaline(LinearClassifier):
    """A linear classifier that applies `w += rate * (d - S) * x` after every row.

    `S` is the weighted sum before thresholding, and the target `d` is -1 or 1. The rule converges
    to the least-squares hyperplane, which may not separate linearly separable classes. With more
    than two classes, each class has one output.

    Parameters
    ----------
    learning_rate : float, default=None
        A constant step size, applied to the unscaled input. None is stable at any scale: the input
        is standardized and, up to 300 features, whitened, and the rate decays as `1 / t`.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    init : array-like of shape (n_outputs, n_features + 1), default=None
        The initial weights, with the biases in the last column. Two classes share one output.
        None starts from zeros.
    n_epochs : int, default=None
        The number of passes over the rows. None plans about 50,000 steps,
        but at least 10 epochs.
    n_steps : int, default=None
        The number of single-row steps, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether to present the rows in a new random order in each epoch.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels.
    coef_ : ndarray of shape (n_outputs, n_features)
        The coefficients, in the original units of the features.
    intercept_ : ndarray of shape (n_outputs,)
        The biases.

    References
    ----------
    B. Widrow and M. E. Hoff, "Adaptive switching circuits", IRE WESCON Convention Record, part 4,
    1960.

    Examples
    --------
    >>> model = Adaline(random_state=0).fit([[1000], [2000], [3000], [4000]], [0, 0, 1, 1])
    >>> model.decision_function([[1000], [4000]]).round(2)
    array([-1.2,  1.2])
    """

    learning_rate: float | None = None
    _: KW_ONLY
    init: Any = None
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "learning_rate": Real(1e-300) | None,
        "init": ArrayLike() | None,
        **ONLINE_CONSTRAINTS,
    }

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        self._initialize_classes(source)
        self._fit_input_transform(source)
        initial_weights = self._make_initial_weights(self.init, 0)
        coef, intercept, basis = initial_weights[:, :-1], initial_weights[:, -1], self.basis_
        transformed_coef = coef / basis if basis.ndim == 1 else np.linalg.solve(basis, coef.T).T
        self._set_weights(np.column_stack([transformed_coef, intercept + coef @ self.centre_]))
        n_rows = len(source.row_indices)
        return plan_steps(self, n_rows, n_rows * max(10, 50_000 // n_rows))

    def _fit_input_transform(self, source: DataSource) -> None:
        """Set the rule's input to `(x - centre_) @ basis_`. A 1-D basis is a diagonal matrix."""
        self.centre_: Floats = np.zeros(self.n_features_in_)
        self.basis_: Floats = np.ones(self.n_features_in_)
        if self.learning_rate is None:
            self.centre_, self.basis_ = DataStatistics(source).scaling
            if self.n_features_in_ <= MAX_WHITENED_FEATURES:
                self.basis_ = self.basis_[:, None] * self._compute_whitening_matrix(source)

    def _compute_whitening_matrix(self, source: DataSource) -> Floats:
        sample = source.sample(5000, (self.seed_,))
        rows = (to_dense(sample.take()) - self.centre_) * self.basis_
        variances, axes = np.linalg.eigh(rows.T * sample.relative_weights @ rows / len(rows))
        return np.asarray(axes / np.sqrt(np.where(variances > 1e-9, variances, 1)))

    def _set_weights(self, weights: Floats) -> None:
        """Store `weights`, which apply to the transformed input, and derive the coefficients."""
        self.weights_, basis = weights, self.basis_
        coef = weights[:, :-1] * basis if basis.ndim == 1 else weights[:, :-1] @ basis.T
        self._set_coefficients(np.column_stack([coef, weights[:, -1] - coef @ self.centre_]))

    def _add_outputs(self, class_indices: Ints) -> None:
        self._set_weights(self._pad_outputs(self.weights_, class_indices))

    def _make_trainer(self, context: FitContext) -> Trainer:
        return OnlineTrainer(
            self,
            context,
            self._update_weights,
            work_per_step=self.coef_.size + self.basis_.size,
            record_key="squared_error",
        )

    def _update_weights(self, batch: OnlineBatch) -> Floats:
        """Apply the rule to each row of `batch`, and return half of each squared error."""
        weights, is_automatic = self.weights_.copy(), self.learning_rate is None
        X, row_indices, scaling = self._prepare_rows(batch)
        rates = batch.weights * (self.learning_rate or 1)
        if is_automatic:
            rates *= 2 / (np.minimum(batch.steps, self.n_planned_) + 4 * weights.shape[1])
        class_targets = 2 * np.eye(len(self.classes_))[:, -len(weights) :] - 1
        inputs, errors = np.ones((1, weights.shape[1])), np.empty(len(row_indices))
        _run_adaline_steps(
            weights,
            X,
            row_indices,
            scaling,
            class_targets,
            batch.targets,
            rates,
            is_automatic,
            inputs,
            errors,
        )
        check_divergence(weights, DIVERGENCE_REMEDY)
        if not is_automatic:
            self._check_final_errors(errors)
        self._set_weights(weights)
        return errors

    def _prepare_rows(self, batch: OnlineBatch) -> tuple[Floats, Ints, Floats]:
        """Return the kernel's rows, each step's index into them, and the scaling left to apply."""
        if len(batch.positions) >= len(batch.source.row_indices):  # Whiten each row only once.
            X, row_indices = to_dense(batch.source.take()), batch.positions
        else:
            X, row_indices = batch.get_rows(None), np.arange(len(batch.positions))
        scaling = self.centre_, self.basis_
        if self.basis_.ndim == 2:
            X = np.matmul(X - self.centre_, self.basis_)
            scaling = np.zeros_like(self.centre_), np.ones_like(self.centre_)
        return make_readonly(X), row_indices, np.array(scaling)

    def _check_final_errors(self, errors: Floats) -> None:
        """Detect divergence that has not yet overflowed. `init` may cause a large initial error."""
        mean_error = errors[-len(errors) // 4 :].mean()
        if not mean_error < (1e6 if self.init is None else 1e30):
            raise NervuraError(
                f"Training diverged: the squared error reached {mean_error:.3g} with "
                f"learning_rate={self.learning_rate}. {DIVERGENCE_REMEDY}."
            )

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_features = self.n_features_in_
        require_array("weights_", self.weights_, self._weights_shape)
        require_array("centre_", self.centre_, (n_features,))
        require_array("basis_", self.basis_, (n_features,) * (1 + (np.ndim(self.basis_) == 2)))


@kernel
def _run_adaline_steps(
    weights: Floats,
    X: Floats,
    row_indices: Ints,
    scaling: Floats,
    class_targets: Floats,
    y: Ints,
    rates: Floats,
    clip_rates: bool,
    inputs: Floats,
    errors: Floats,
) -> None:
    """Present `X[row_indices]` once, updating `weights` in place and filling `errors`.

    With `clip_rates`, no update moves an output past its target. `inputs` is a work buffer.
    """
    for i in range(len(row_indices)):
        squared_norm = standardize_row(X[row_indices[i]], scaling, inputs)
        rate = min(rates[i], 1 / squared_norm) if clip_rates else rates[i]
        errors[i] = 0
        for output in range(len(weights)):
            target = class_targets[y[i], output]
            errors[i] += apply_lms_update(weights[output], inputs, target, rate) ** 2 / 2
