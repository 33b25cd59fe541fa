"""Outlier detection by the distance to an ensemble of codebooks and to a map."""

from dataclasses import dataclass
from functools import partial
from types import NoneType
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import OutlierMixin

from nervura.checks import require_array, require_instance
from nervura.data.source import DataSource
from nervura.data.statistics import DataStatistics
from nervura.kernels.arrays import Bools, Floats, Ints, Rows, take_rows, to_dense
from nervura.kernels.missing_values import count_missing_values
from nervura.kernels.threads import CHUNK_SIZE, make_slices
from nervura.maps.anomaly.columns import parse_columns
from nervura.maps.anomaly.ensemble import CodebookEnsemble
from nervura.maps.anomaly.null_model import NullModel
from nervura.maps.base import PAUSE_SAMPLE_SIZE, BaseMap
from nervura.maps.som import SOM
from nervura.search.metrics import COSINE
from nervura.training.base import INTERRUPTED
from nervura.training.constraints import (
    Constraints,
    InstanceOf,
    Integer,
    Options,
    Real,
    check_parameter,
)
from nervura.training.context import FitContext

FALSE_ALARM_RATE = 0.002
"""The fraction of simulated clean rows past the threshold, well below the 1% that is tolerable."""
SMALL_TABLE_ROWS = 300
"""Below this, two or three chance alarms exceed 1% of the rows, so the rate is halved."""
_MAX_CLIPPED_VALUES = 2**21
MIN_THRESHOLD = 1e-5
"""If all rows are equal, rounding error alone must not exceed the threshold."""


@dataclass(eq=False, repr=False, kw_only=True)
class SOMOutlierDetector(OutlierMixin, BaseMap):
    """Outlier detector that scores a row at several scales, and attributes the score to features.

    A row's score is its mean distance to an ensemble of codebooks of 2 to 32 prototypes. They are
    fitted on small samples of the most ordinary rows, so they do not learn a cluster of faults.
    Each feature is scaled by the spread of its clean values, and a rare value of a flag, a count
    or a heavy tail counts no more than its frequency justifies.

    A map, which is trained without the highest-scoring rows, is the finest scale. It finds rows
    that break a relation between features. If a row is past `map_limit_` from the map, its score
    is at least `map_factor_` times that distance. Scale the features for the map.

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
    final_radius : float, default=1.0
        The final neighborhood radius, in cells.
    min_radius, decay, schedule, learning_rate, final_learning_rate : optional
        As in `SOM`.
    ease_in, conscience, shuffle : optional
        As in `SOM`.
    trim : float, default=0.05
        The largest fraction of faults to expect, from 0 to 0.5. The map excludes this fraction of
        the rows, and a larger group of rows counts as normal when the threshold is calibrated.
    contamination : float or "auto", default="auto"
        The fraction of the training rows to classify as outliers, at most 0.5. "auto" sets the
        threshold that about 0.2% of the rows of a simulated clean table exceed. 0 declares the
        training rows clean: all of them are learned, and none is an outlier.
    n_codebooks : int, default=8
        The number of codebooks of each size. With 0, under the cosine metric, or for sparse
        training rows, the score is the distance to the map alone. A preliminary map then selects
        the rows to exclude, and "auto" is the scores' third quartile plus three interquartile
        ranges.
    columns : list of dict, default=None
        The table columns that consecutive features encode. None makes each feature a number. The
        keys are optional. "type" is "number", "category" (one-hot, and positive only for the
        row's level) or "vector" (an embedding). "width" is the number of features. "weight"
        multiplies the column's scaled values. A positive "log_scale" is the change in a number's
        natural logarithm per unit of its standardized feature; the ensemble undoes that logarithm
        above the mean.

    Attributes
    ----------
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototypes of the map.
    ensemble_ : CodebookEnsemble or None
        The codebooks and their feature scaling. None if the map alone scores the rows.
    map_limit_ : float or None
        The distance to the map above which it can set a row's score.
    map_factor_ : float
        The factor from a distance to the map to a score.
    offset_ : float
        The negative of the score above which a row is an outlier.

    References
    ----------
    J. W. Tukey, "Exploratory Data Analysis", Addison-Wesley, 1977.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> detector = SOMOutlierDetector(random_state=0).fit(X)
    >>> detector.predict([[0, 0, 0], [0, 9, 0]])
    array([ 1, -1])
    >>> int(detector.feature_shares([[0, 9, 0]]).argmax())
    1
    """

    trim: float = 0.05
    contamination: float | str = "auto"
    n_codebooks: int = 8
    columns: Any = None

    _constraints: ClassVar[Constraints] = {
        "trim": Real(0, 0.5),
        "contamination": Options("auto") | Real(0, 0.5),
        "n_codebooks": Integer(0, 1000),
        "columns": InstanceOf(list, tuple) | None,
    }

    def score_samples(self, X: Any) -> Floats:
        """Compute the negative of each row's anomaly score. Lower is more anomalous.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The scores, with NaN for a row with no values.
        """
        return -self._compute_scores(self._validate_fitted_input(X))[0]

    def decision_function(self, X: Any) -> Floats:
        """Compute `score_samples(X) - offset_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The shifted scores, which are negative for outliers.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Ints:
        """Classify each row as an outlier or an inlier.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The value -1 for an outlier, and 1 for any other row.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def expected(self, X: Any) -> Floats:
        """Compute each row's expected values: the mean of the prototypes that set its score.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            The expected values, with NaN for a row with no values.
        """
        return self._explain_rows(self._validate_fitted_input(X))[0]

    def feature_shares(self, X: Any) -> Floats:
        """Compute each feature's fraction of each row's deviation from its expected values.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows, n_features)
            Fractions that sum to 1 per row, or are all 0 if the distance is 0 or undefined.
        """
        terms = self._explain_rows(self._validate_fitted_input(X))[1]
        totals = terms.sum(axis=1, keepdims=True)
        return terms / np.where(totals > 0, totals, 1)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("spreads_", self.spreads_, (self.n_features_in_,))
        require_instance("ensemble_", self.ensemble_, CodebookEnsemble, NoneType)
        if self.ensemble_ is not None:
            require_array("centers", self.ensemble_.scaler.centers, (self.n_features_in_,))
        check_parameter("map_limit_", self.map_limit_, Real(0) | None)
        check_parameter("map_factor_", self.map_factor_, Real(0))
        if self.stop_reason_ != INTERRUPTED:
            check_parameter("-offset_", -self.offset_, Real(0))

    @property
    def _is_clean(self) -> bool:
        return self.contamination == 0

    def _select_training_rows(self, source: DataSource) -> DataSource:
        """Fit the ensemble, and exclude the fraction `trim` of the rows that are farthest from it.

        Without an ensemble, a preliminary map takes its role.
        """
        self.ensemble_: CodebookEnsemble | None = None
        self.map_limit_: float | None = None
        self.map_factor_ = 1.0
        if self.n_codebooks and source.metric.code != COSINE and not sparse.issparse(source.X):
            null_model, rng = self._fit_null_model(source), np.random.default_rng([self.seed_, 1])
            self.ensemble_ = CodebookEnsemble.from_rows(
                null_model.X, null_model.scaler, self.n_codebooks, self._is_clean, rng
            )
            self.spreads_ = source.metric.compute_expected_costs(DataStatistics(source).deviations)
            distances = self.ensemble_.compute_distances(source.X, self.n_jobs)
        else:
            distances = self._compute_distances(self._fit_preliminary_map(source), source.X)
        if self._is_clean:
            return source
        distances = distances[source.row_indices]
        return source.select_rows(
            distances <= _compute_quantile(distances, 1 - self.trim, source.weights)
        )

    def _fit_null_model(self, source: DataSource) -> NullModel:
        columns = parse_columns(self.columns, self.n_features_in_)
        return NullModel.from_source(
            source, columns, 0 if self._is_clean else self.trim, self.seed_
        )

    def _fit_preliminary_map(self, source: DataSource) -> SOM:
        weights = None
        if source.weights is not None:
            weights = np.zeros(source.X.shape[0])
            weights[source.row_indices] = source.weights
        preliminary = SOM(**self._get_map_parameters()).fit(source.X, sample_weight=weights)
        self.spreads_ = source.metric.compute_expected_costs(preliminary.deviations_)
        return preliminary

    def _prepare_pause(self, context: FitContext) -> None:
        sample = context.unfiltered_source.sample(PAUSE_SAMPLE_SIZE, (self.seed_,))
        scores = self._compute_scores(take_rows(sample.X, sample.row_indices))[0]
        self.offset_ = -self._compute_threshold(scores, sample.weights)

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        super()._finalize(context, stop_reason)
        source = context.unfiltered_source
        threshold = self._calibrate(self.ensemble_, source) if self.ensemble_ else None
        if threshold is None or self.contamination != "auto":
            scores = self._compute_scores(source.X)[0][source.row_indices]
            minimum = threshold if threshold and self._is_clean else 0
            threshold = max(minimum, self._compute_threshold(scores, source.weights))
        self.offset_ = -threshold

    def _calibrate(self, ensemble: CodebookEnsemble, source: DataSource) -> float:
        """Set the map's limit and factor from simulated clean rows, and return their threshold."""
        null_model, rng = self._fit_null_model(source), np.random.default_rng([self.seed_, 2])
        score_rows = partial(ensemble.compute_distances, n_jobs=self.n_jobs)
        rate = FALSE_ALARM_RATE / (2 if len(null_model.X) < SMALL_TABLE_ROWS else 1)
        threshold = max(
            null_model.estimate_quantile(score_rows, 1 - rate, rng),
            # Real columns can be extreme together, but at most `trim` of the rows are faults.
            float(np.quantile(score_rows(null_model.X), 1 - (self.trim or 0.5))),
            MIN_THRESHOLD,
        )
        simulated = null_model.simulate_rows(self._find_nearest(null_model.clean).units[:, 0], rng)
        map_limit = max(
            np.quantile(self._compute_inner_distances(simulated), 1 - rate / 2),
            # The map only adds rows that are far by the measure of its errors and of the spread.
            2 * np.quantile(self._compute_inner_distances(null_model.X), 0.95),
            self._metric.from_costs(self.spreads_.sum(keepdims=True))[0] / 10,
        )
        if map_limit > 0:
            self.map_limit_, self.map_factor_ = float(map_limit), float(threshold / map_limit)
        return threshold

    def _compute_threshold(self, scores: Floats, weights: Floats | None) -> float:
        """Return the quantile that `contamination` sets, or Tukey's outer fence for "auto"."""
        if not isinstance(self.contamination, str):
            return _compute_quantile(scores, 1 - self.contamination, weights)
        lower, upper = (_compute_quantile(scores, q, weights) for q in (0.25, 0.75))
        # If most scores are equal, rounding error alone must not exceed the threshold.
        tolerance = 1e-9 * max(upper, np.abs(self.prototypes_).max() / 1e3)
        return float(upper + max(3 * (upper - lower), tolerance))

    def _compute_scores(self, X: Rows) -> tuple[Floats, Bools]:
        """Return each row's anomaly score, and whether it comes from the map."""
        if self.ensemble_ is None:
            return self._compute_distances(self, X), np.ones(X.shape[0], bool)
        scores = self.ensemble_.compute_distances(X, self.n_jobs)
        distances = self._compute_inner_distances(X)
        is_from_map = np.isnan(distances)
        if self.map_limit_ is not None:
            is_from_map |= (distances > self.map_limit_) & (distances * self.map_factor_ > scores)
        return np.where(is_from_map, distances * self.map_factor_, scores), is_from_map

    def _compute_inner_distances(self, X: Rows) -> Floats:
        """Return the distances to the map of the rows clipped to its range.

        The ensemble judges extreme values, so only a combination of ordinary ones is far by this.
        """
        distances = np.empty(X.shape[0])
        for chunk in make_slices(X.shape[0], _MAX_CLIPPED_VALUES // X.shape[1]):
            distances[chunk] = self._compute_distances(self, self._clip_rows(X[chunk]))
        return distances

    def _clip_rows(self, X: Rows) -> Floats:
        return to_dense(X).clip(self.prototypes_.min(axis=0), self.prototypes_.max(axis=0))

    def _compute_distances(self, som: BaseMap, X: Rows) -> Floats:
        """Return each row's distance to `som`, scaled up to compensate for missing values."""
        distances = som._find_nearest(X).distances[:, 0]
        if isinstance(X, np.ndarray) and self._metric.code != COSINE:
            incomplete_rows = np.flatnonzero(count_missing_values(X))
            for chunk in make_slices(len(incomplete_rows), CHUNK_SIZE // X.shape[1]):
                rows = incomplete_rows[chunk]
                observed = np.einsum("ij,j->i", ~np.isnan(X[rows]), self.spreads_)
                factors = np.ones(len(rows))
                np.divide(self.spreads_.sum(), observed, out=factors, where=observed > 0)
                distances[rows] *= self._metric.from_costs(factors)
        return distances

    def _explain_rows(self, X: Rows) -> tuple[Floats, Floats]:
        """Return each row's expected values, and each feature's cost of differing from them."""
        winners, dense = self._find_nearest(X).units, to_dense(X)
        expected = np.where(winners >= 0, self.prototypes_[winners[:, 0]], np.nan)
        costs = self._metric.compute_feature_costs(dense, expected)
        if self.ensemble_ is not None:
            rows = np.flatnonzero(~self._compute_scores(X)[1])
            expected[rows], costs[rows] = self.ensemble_.explain_rows(dense[rows])
        return expected, costs


def _compute_quantile(values: Floats, probability: float, weights: Floats | None) -> float:
    return float(np.quantile(values, probability, weights=weights, method="inverted_cdf"))
