"""Online principal component analysis with Oja's and Sanger's rules."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array
from nervura.data.statistics import DataStatistics
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, make_readonly
from nervura.kernels.compiler import kernel
from nervura.kernels.projection import project_rows
from nervura.kernels.row_operations import add_row, dot_row
from nervura.training.base import TrainableEstimator
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import Constraints, Integer, Options, Real
from nervura.training.context import FitContext
from nervura.training.schedules import compute_decay
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps


@dataclass(eq=False, repr=False)
class HebbianPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, TrainableEstimator):
    """Online principal component analysis with a layer of linear units.

    Each unit learns by `w += rate * output * residual`, where the residual is the centered row
    minus its reconstruction. The model's memory is proportional to `n_components * n_features`.

    Parameters
    ----------
    n_components : int, default=2
        The number of units. It is reduced to the number of features if that is smaller.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    rule : {"sanger", "oja"}, default="sanger"
        With "sanger", a unit's residual excludes the later units, so the units converge to the
        components in order. With "oja", all units share one residual and find only the subspace.
    learning_rate : float, default=None
        A constant learning rate. None uses a decaying rate divided by the variance of the outputs,
        which suits data of any scale.
    n_epochs : int, default=None
        The number of passes over the rows. By default, training makes one pass and at least 100,000
        steps.
    n_steps : int, default=None
        The number of rows to present, as an alternative to `n_epochs`.
    shuffle : bool, default=True
        Whether each epoch presents the rows in a new random order.

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        The rows of `weights_`, orthonormalized in order.
    weights_ : ndarray of shape (n_components, n_features)
        The weight vector of each unit.
    explained_variance_ : ndarray of shape (n_components,)
        The running mean of each unit's squared output.
    mean_ : ndarray of shape (n_features,)
        The running mean of the rows.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    E. Oja, "Neural networks, principal components, and subspaces", International Journal of Neural
    Systems 1(1), 1989.

    T. D. Sanger, "Optimal unsupervised learning in a single-layer linear feedforward neural
    network", Neural Networks 2(6), 1989.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 3)) * [1, 900, 30]
    >>> np.abs(HebbianPCA(2, random_state=0).fit(X).components_).argmax(axis=1)
    array([1, 2])
    """

    n_components: int = 2
    _: KW_ONLY
    rule: str = "sanger"
    learning_rate: float | None = None
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = {
        "n_components": Integer(1),
        "rule": Options("sanger", "oja"),
        "learning_rate": Real(1e-300) | None,
        **ONLINE_CONSTRAINTS,
    }
    _supports_partial_fit = True

    @property
    def components_(self) -> Floats:
        """The rows of `weights_`, orthonormalized in order."""
        check_is_fitted(self)
        return _orthonormalize_rows(self.weights_)

    def transform(self, X: Any) -> Floats:
        """Project rows onto the components.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows, n_components)
            The coordinates of the centered rows.
        """
        X = self._validate_fitted_input(X)
        return project_rows(X, _orthonormalize_rows(self.weights_), self.n_jobs, center=self.mean_)

    def inverse_transform(self, X: Any) -> Floats:
        """Reconstruct rows from their coordinates.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_components)
            Coordinates, as `transform` returns them.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            The reconstructed rows.
        """
        return np.asarray(check_array(X) @ self.components_ + self.mean_)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("weights_", self.weights_, (None, self.n_features_in_))
        require_array("explained_variance_", self.explained_variance_, (len(self.weights_),))
        require_array("mean_", self.mean_, (self.n_features_in_,))

    @property
    def _n_features_out(self) -> int:
        return len(self.weights_)

    def _initialize(self, context: FitContext) -> int:
        statistics, n_rows = DataStatistics(context.source), len(context.source.row_indices)
        n_features, n_units = self.n_features_in_, min(self.n_components, self.n_features_in_)
        self.mean_, self.weight_seen_ = statistics.mean, float(min(n_rows, 1000))
        directions = np.random.default_rng(self.seed_).normal(size=(n_features, n_units))
        self.weights_: Floats = np.linalg.qr(directions)[0].T.copy()
        self.explained_variance_: Floats = np.full(n_units, np.mean(statistics.deviations**2))
        return plan_steps(self, n_rows, 100_000)

    def _make_trainer(self, context: FitContext) -> Trainer:
        work_per_step = 4 * self.weights_.size
        return OnlineTrainer(
            self,
            context,
            self._train_batch,
            work_per_step=work_per_step,
            record_key="squared_error",
        )

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        sample_weights = make_readonly(batch.weights)
        cumulative_weights = self.weight_seen_ + sample_weights.cumsum()
        rates = compute_decay("exponential", 0.01, 5e-5, batch.steps / (self.n_planned_ or 1))
        state = _KernelState(
            weights=self.weights_.copy(),
            variances=self.explained_variance_.copy(),
            mean=self.mean_.copy(),
            residual=np.empty((1, len(self.mean_))),
            outputs=np.empty(len(self.weights_)),
        )
        errors = np.empty(len(rates))
        _run_pca_steps(
            state,
            self.rule == "sanger",
            float(self.learning_rate or 0),
            batch.get_rows(None),
            rates,
            sample_weights,
            cumulative_weights,
            errors,
        )
        if not np.abs(state.weights).max() < 1e6:  # Also true for NaN.
            raise NervuraError(
                f"Training diverged with learning_rate={self.learning_rate}. Decrease it, or use "
                "None to adapt it to the data."
            )
        self.weights_, self.explained_variance_, self.mean_ = (
            state.weights,
            state.variances,
            state.mean,
        )
        self.weight_seen_ = float(cumulative_weights[-1])
        return errors


def _orthonormalize_rows(vectors: Floats) -> Floats:
    """Return the Gram-Schmidt basis of `vectors`, computed by QR factorization."""
    q, r = np.linalg.qr(vectors.T)
    return np.asarray((q * np.where(np.diag(r) < 0, -1, 1)).T)


class _KernelState(NamedTuple):
    weights: Floats
    variances: Floats
    mean: Floats
    residual: Floats  # A work buffer of shape (1, n_features), because dot_row takes a matrix.
    outputs: Floats  # A work buffer of shape (n_components,).


@kernel
def _run_pca_steps(
    state: _KernelState,
    is_sanger: bool,
    constant_rate: float,
    X: Floats,
    rates: Floats,
    sample_weights: Floats,
    cumulative_weights: Floats,
    errors: Floats,
) -> None:
    """Present each row once, updating `state` in place and writing the squared `errors`.

    A `constant_rate` of 0 selects `rates` divided by the output variance.
    """
    weights, variances, mean, residual, outputs = state
    for i in range(len(X)):
        x, mean_rate = residual[0], sample_weights[i] / cumulative_weights[i]
        for feature in range(len(x)):
            mean[feature] += mean_rate * (X[i, feature] - mean[feature])
            x[feature] = X[i, feature] - mean[feature]
        squared_norm, mean_variance = dot_row(residual, 0, x), 0.0
        relative_rate = min(1.0, rates[i] * sample_weights[i])
        for unit in range(len(weights)):
            outputs[unit] = dot_row(weights, unit, x)
            variances[unit] += relative_rate * (outputs[unit] ** 2 - variances[unit])
            mean_variance += variances[unit] / len(weights)
        if not is_sanger:
            for unit in range(len(weights)):
                add_row(weights, unit, -outputs[unit], x)
        for unit in range(len(weights)):
            if is_sanger:
                add_row(weights, unit, -outputs[unit], x)
            variance = variances[unit] if is_sanger else mean_variance
            rate = constant_rate * sample_weights[i]
            if (
                not constant_rate
            ):  # Capping the rate at 0.5 / |x|**2 keeps an outlier's step stable.
                rate = relative_rate / max(variance, 2 * relative_rate * squared_norm, 1e-300)
            add_row(residual, 0, rate * outputs[unit], weights[unit])
        errors[i] = dot_row(residual, 0, x)
