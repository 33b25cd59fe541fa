"""A regressor with one linear model per unit."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin

from nervura.checks import require_array, require_memory
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, Rows, to_dense
from nervura.kernels.threads import make_slices
from nervura.maps.base import BaseMap
from nervura.maps.local_regression import fit_local_models
from nervura.training.constraints import Constraints, Real
from nervura.training.context import FitArguments, FitContext
from nervura.training.labels import check_regression_targets


@dataclass(eq=False, repr=False, kw_only=True)
class SOMRegressor(MultiOutputMixin, RegressorMixin, BaseMap):
    """Regressor that predicts `intercepts_ + slopes_ @ (x - prototype)` at a row's winner.

    Each unit's model is a ridge regression on the rows of its neighborhood, weighted at the final
    radius. It is shrunk towards one global linear model, which limits overfitting in units with
    few rows. It suits smooth functions of few features. Missing values are imputed from the map.

    Parameters
    ----------
    shape : tuple of int, default=None
        The lattice shape, as in `SOM`.
    random_state, n_jobs, verbose : optional
        As in `SOM`.
    lattice, toroid, neighborhood, metric, feature_weights, training, init : optional
        As in `SOM`.
    n_epochs, n_steps, radius : optional
        As in `SOM`.
    final_radius : float, default=0.5
        The final neighborhood radius, in cells.
    min_radius, decay, schedule, learning_rate, final_learning_rate : optional
        As in `SOM`.
    ease_in, conscience, shuffle : optional
        As in `SOM`.
    alpha : float, default=None
        The ridge penalty on standardized features. None selects it by leave-one-out error.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototypes.
    intercepts_ : ndarray of shape (n_units, n_outputs)
        The prediction at each prototype.
    slopes_ : ndarray of shape (n_units, n_outputs, n_features)
        The coefficients of each unit's model.
    alpha_ : float
        The penalty that was used.

    References
    ----------
    H. Ritter, T. Martinetz and K. Schulten, "Neural Computation and Self-Organizing Maps: An
    Introduction", Addison-Wesley, 1992.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.linspace(-1, 1, 200)[:, None]
    >>> SOMRegressor((8,), random_state=0).fit(X, np.abs(X[:, 0])).predict([[-0.5]]).round(2)
    array([0.5])
    """

    final_radius: float = 0.5
    alpha: float | None = None

    _constraints: ClassVar[Constraints] = {"alpha": Real(1e-12) | None}

    def predict(self, X: Any) -> Floats:
        """Predict each row's target. A row with no values gets the mean target.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
            The predictions, with as many dimensions as the training targets.
        """
        X = self._validate_fitted_input(X)
        winners = self._find_nearest(X).units[:, 0]
        predictions = self.intercepts_[winners]
        for chunk in make_slices(len(winners), 2**17 // self.slopes_[0].size):
            offsets = to_dense(X[chunk]) - self.prototypes_[winners[chunk]]
            offsets[np.isnan(offsets)] = 0
            predictions[chunk] += np.einsum("iof,if->io", self.slopes_[winners[chunk]], offsets)
        predictions[winners < 0] = self.mean_target_
        return np.asarray(predictions[:, 0] if self.flat_output_ else predictions)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        if hasattr(self, "slopes_"):
            (n_units, n_features), n_outputs = self.prototypes_.shape, len(self.mean_target_)
            require_array("mean_target_", self.mean_target_, (n_outputs,))
            require_array("intercepts_", self.intercepts_, (n_units, n_outputs))
            require_array("slopes_", self.slopes_, (n_units, n_outputs, n_features))

    def _validate_targets(self, X: Rows, arguments: FitArguments, *, reset: bool) -> Floats:
        targets = check_regression_targets(self, X, arguments.y)
        self.flat_output_ = targets.ndim == 1
        return targets.reshape(len(targets), -1)

    def _initialize(self, context: FitContext) -> int:
        n_planned = super()._initialize(context)
        require_memory(
            48.0 * self.prototypes_.size * (self.n_features_in_ + 1),
            f"A linear model of {self.n_features_in_:,} features in each unit",
            "Reduce the features, for example with PCA, or choose a smaller shape.",
        )
        return n_planned

    def _prepare_pause(self, context: FitContext) -> None:
        self._fit_linear_models(*self._assign_sample(context.source))

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        super()._finalize(context, stop_reason)
        self._fit_linear_models(context.source, self.labels_[context.source.row_indices])

    def _fit_linear_models(self, source: DataSource, winners: Ints) -> None:
        models = fit_local_models(self, source, winners, self.alpha)
        self.intercepts_, self.slopes_, self.mean_target_, self.alpha_ = models
