"""The base class of estimators that assign each row to its nearest prototype."""

from typing import Any, ClassVar

from nervura.checks import require_array
from nervura.data.remote import get_remote_source_class
from nervura.data.validation import check_weights
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows
from nervura.search.distances import compute_distance_matrix
from nervura.search.nearest import NearestPrototypes, find_nearest
from nervura.training.base import TrainableEstimator
from nervura.training.constraints import Integer, check_parameter

STEPS_PER_UNIT = 200
"""The default minimum number of online steps per unit."""


class PrototypeEstimator(TrainableEstimator):
    """An estimator whose `prototypes_` have shape `(n_units, n_features)`."""

    _supports_missing_values = True
    _supports_remote_predict: ClassVar[bool] = False
    """Whether predictions can be computed, and left, on a cluster or a device."""

    prototypes_: Floats

    def nearest(self, X: Any, n_nearest: int = 1) -> NearestPrototypes:
        """Find each row's nearest units. Ties go to the lowest index.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.
        n_nearest : int, default=1
            The number of units to return per row.

        Returns
        -------
        Nearest
            The arrays `units` and `distances`, both of shape (n_rows, n_nearest), nearest first.
            A row with no values has unit -1 and distance NaN.
        """
        if self._supports_remote_predict and (source_class := get_remote_source_class(X)):
            self._validate_remote_input(X, source_class, reset=False)
        else:
            X = self._validate_fitted_input(X)
        check_parameter("n_nearest", n_nearest, Integer(1, len(self.prototypes_)))
        return self._find_nearest(X, n_nearest)

    def distances(self, X: Any) -> Floats:
        """Compute the distance from each row to each prototype.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows, n_units)
            The distances in the model's metric, over each row's non-missing values.
        """
        X = self._project_rows(self._validate_fitted_input(X))
        return compute_distance_matrix(
            X, self._project_rows(self.prototypes_), self._metric, self.n_jobs
        )

    def quantization_error(self, X: Any, sample_weight: Any = None) -> float:
        """Compute the mean distance from a row to its nearest prototype.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to evaluate. Rows with no values are excluded.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        float
            The weighted mean distance.
        """
        if self._supports_remote_predict and (source_class := get_remote_source_class(X)):
            self._validate_remote_input(X, source_class, reset=False)
            source = source_class.from_array(X, self._metric, sample_weight)[0]
            if not len(source.row_indices):
                raise NervuraError("X has no row with any values to measure.")
            sums = source.compute_sums(self.prototypes_, self._search_order)
            return sums.error / sums.weight
        result = self._find_nearest(self._validate_fitted_input(X))
        return average_assigned_rows(result.distances[:, 0], result, sample_weight)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("prototypes_", self.prototypes_, (None, self.n_features_in_))
        check_parameter("len(prototypes_)", len(self.prototypes_), Integer(1))

    @property
    def _search_order(self) -> Ints | None:
        """A permutation of the units that makes similar prototypes adjacent, if one is known."""
        return None

    def _project_rows(self, X: Rows) -> Rows:
        """Map rows or prototypes to the space in which distances are computed."""
        return X

    def _find_nearest(self, X: Rows, n_nearest: int = 1) -> NearestPrototypes:
        """Search the prototypes for validated rows."""
        search = (
            source_class.find_nearest
            if (source_class := get_remote_source_class(X))
            else find_nearest
        )
        return search(
            self._project_rows(X),
            self._project_rows(self.prototypes_),
            self._metric,
            n_nearest=n_nearest,
            order=self._search_order,
            n_jobs=self.n_jobs,
        )


def average_assigned_rows(
    values: Any, result: NearestPrototypes, sample_weight: Any = None
) -> float:
    """Return the weighted mean of per-row `values` over the rows that have a winner."""
    has_winner = result.units[:, 0] >= 0
    row_weights = check_weights(sample_weight, len(has_winner))
    weights = has_winner if row_weights is None else has_winner * row_weights
    if not weights.any():
        raise NervuraError("X has no row with any values to measure.")
    return float((values[has_winner] * weights[has_winner]).sum() / weights.sum())
