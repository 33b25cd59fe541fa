"""A clusterer that selects the kind and the number of its clusters from the data."""

import functools
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClusterMixin

from nervura.checks import require_instance
from nervura.data.source import DataSource
from nervura.data.validation import check_weights
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints
from nervura.maps.clustering.assignment import assign_rows, compute_probabilities
from nervura.maps.clustering.fitting import MAX_SAMPLE_SIZE, fit_partitions
from nervura.maps.clustering.partitions import GaussianPartition, PrototypePartition
from nervura.search.metrics import METRICS, Metric
from nervura.training.base import TrainableEstimator
from nervura.training.constraints import (
    ArrayLike,
    Boolean,
    Constraints,
    Integer,
    Options,
    Real,
    check_parameter,
)
from nervura.training.context import FitContext
from nervura.training.trainers import EpochTrainer, Record, Trainer

MAX_GIVEN_CLUSTERS = 100


@dataclass(eq=False, repr=False)
class SOMClusterer(ClusterMixin, TrainableEstimator):
    """Clusterer that selects the shape and the number of its clusters from the data.

    Competitive learning on a sample proposes compact clusters, which a Gaussian mixture adapts to
    elongated and unequal ones. A competitive Hebbian graph proposes connected clusters of any
    shape, which are selected only where the density has valleys. The number of clusters and the
    verdict come from a comparison with unimodal data of the same skew, discreteness and missing
    values. A `SOM` provides the missing values. Features should have comparable scales, as those
    of `TableEncoder` do.

    Parameters
    ----------
    n_clusters : int, default=None
        The number of clusters, at most 100. It is reduced to the number of distinct rows if that
        is smaller. None selects from 1 to 30.
    random_state, n_jobs, verbose : optional
        As in `SOM`.
    metric, feature_weights : optional
        As in `SOM`. "manhattan" applies only to the search for the nearest prototypes.
    split_continuum : bool, default=False
        Whether `n_clusters=None` cuts correlated data without clusters into slices, instead of
        selecting one cluster. `separation_` is "none" in both cases.
    extra_counts : sequence of int, default=()
        Further cluster counts to fit, which `predict` and `predict_proba` then accept.

    Attributes
    ----------
    n_clusters_ : int
        The number of clusters.
    labels_ : ndarray of shape (n_rows,)
        The cluster of each training row, or -1 for a row with no values.
    confidences_ : ndarray of shape (n_rows,)
        The probability of each training row's cluster, or 0 for a row with no values.
    kind_ : {"gaussian", "connected"}
        Whether the clusters are the components of a mixture, or sets of prototypes.
    separation_ : {"distinct", "overlapping", "none"}
        How far the clusters exceed those of one correlated, unimodal cloud.
    stability_ : dict of int to ndarray
        For each fitted count, each cluster's mean Jaccard index with its best match in refits on
        subsamples.

    References
    ----------
    T. Martinetz and K. Schulten, "Topology representing networks", Neural Networks 7(3), 1994.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> X, moons = make_moons(600, noise=0.05, random_state=0)
    >>> clusterer = SOMClusterer(random_state=0).fit(X)
    >>> clusterer.n_clusters_, clusterer.kind_, clusterer.separation_
    (2, 'connected', 'distinct')
    >>> len(set(zip(clusterer.labels_, moons)))
    2
    """

    n_clusters: int | None = None
    _: KW_ONLY
    metric: str = "euclidean"
    feature_weights: Any = None
    split_continuum: bool = False
    extra_counts: Any = ()

    _constraints: ClassVar[Constraints] = {
        "n_clusters": Integer(1, MAX_GIVEN_CLUSTERS) | None,
        "metric": Options(*METRICS),
        "feature_weights": ArrayLike() | Real(0) | None,
        "split_continuum": Boolean(),
        "extra_counts": ArrayLike(),
    }
    _supports_missing_values = True
    _supports_sparse_input = False

    @property
    def kind_(self) -> str:
        """Whether the clusters are "gaussian" or "connected"."""
        is_gaussian = isinstance(self.partitions_[self.n_clusters_], GaussianPartition)
        return "gaussian" if is_gaussian else "connected"

    def predict(self, X: Any, n_clusters: int | None = None) -> Ints:
        """Find each row's most probable cluster.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The query rows.
        n_clusters : int, default=None
            One of `extra_counts`. None selects `n_clusters_`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The cluster indices, with -1 for a row with no values.
        """
        return self.assign_rows(X, n_clusters)[0]

    def predict_proba(self, X: Any, n_clusters: int | None = None) -> Floats:
        """Compute each row's probability of belonging to each cluster.

        Missing values move the probabilities towards equality.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The query rows.
        n_clusters : int, default=None
            One of `extra_counts`. None selects `n_clusters_`.

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
            Probabilities that sum to 1 per row. They are equal for a row with no values.
        """
        X = self._validate_fitted_input(X)
        return compute_probabilities(self._get_partition(n_clusters), X, self._metric, self.n_jobs)

    def assign_rows(self, X: Any, n_clusters: int | None = None) -> tuple[Ints, Floats]:
        """Find each row's cluster and its probability, without storing all probabilities.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The query rows.
        n_clusters : int, default=None
            One of `extra_counts`. None selects `n_clusters_`.

        Returns
        -------
        labels : ndarray of shape (n_rows,)
            The result of `predict`.
        confidences : ndarray of shape (n_rows,)
            The probability of each row's cluster, or 0 for a row with no values.
        """
        X = self._validate_fitted_input(X)
        return assign_rows(self._get_partition(n_clusters), X, self._metric, self.n_jobs)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        check_weights(self.feature_weights, self.n_features_in_, "feature_weights")
        require_instance("partitions_", self.partitions_, dict)
        check_parameter("n_clusters_", self.n_clusters_, Integer(1))
        for count in {self.n_clusters_, *self.partitions_}:
            partition, name = self.partitions_.get(count), f"partitions_[{count}]"
            require_instance(name, partition, GaussianPartition, PrototypePartition)
            if partition and partition.shape != (count, self.n_features_in_):
                raise NervuraError(
                    f"{name} has shape {partition.shape}; expected {count, self.n_features_in_}."
                )

    @property
    def _metric(self) -> Metric:
        weights = check_weights(self.feature_weights, self.n_features_in_, "feature_weights")
        return Metric(self.metric, weights)

    def _get_partition(self, count: int | None) -> GaussianPartition | PrototypePartition:
        if count is not None and count not in self.partitions_:
            raise NervuraError(
                f"n_clusters must be one of the fitted counts {sorted(self.partitions_)}, not "
                f"{count!r}. Add it to extra_counts, and fit again."
            )
        return self.partitions_[self.n_clusters_ if count is None else count]

    def _check_parameter_combinations(self) -> None:
        for count in self.extra_counts:
            check_parameter("An item of extra_counts", count, Integer(1, MAX_GIVEN_CLUSTERS))

    def _initialize(self, context: FitContext) -> int:
        return 1

    def _make_trainer(self, context: FitContext) -> Trainer:
        return EpochTrainer(self, context, functools.partial(self._fit_sample, context.source))

    def _fit_sample(self, source: DataSource, epoch: int) -> tuple[Record, None]:
        rng = np.random.default_rng(self.seed_)
        sample = source.sample(MAX_SAMPLE_SIZE, (self.seed_,))
        # Rows are thinned by their weights, because repeated rows would look like tight clusters.
        weights = sample.relative_weights
        is_kept = rng.random(len(weights)) * np.quantile(weights, 0.9) < weights
        positions = rng.permutation(np.flatnonzero(is_kept))
        fitted = fit_partitions(
            np.asarray(sample.take(), np.float64)[positions],
            source.metric,
            self.n_clusters,
            list(map(int, self.extra_counts)),
            self.split_continuum,
            rng,
        )
        self.n_clusters_, self.separation_ = fitted.selected_count, fitted.separation
        self.partitions_, self.stability_ = fitted.partitions, fitted.stabilities
        return {"n_clusters": self.n_clusters_}, None

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        partition, source = self.partitions_[self.n_clusters_], context.source
        self.labels_, self.confidences_ = assign_rows(
            partition, source.X, source.metric, self.n_jobs
        )
