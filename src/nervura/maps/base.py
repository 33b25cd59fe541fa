"""The base class of the map estimators: shared parameters, training hooks and inference."""

from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array, require_memory
from nervura.data.source import DataSource
from nervura.data.statistics import DataStatistics
from nervura.data.validation import check_weights
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, make_readonly, take_rows
from nervura.kernels.missing_values import count_missing_values, fill_missing_values
from nervura.lattices import Lattice
from nervura.maps.batch import BatchMapTrainer
from nervura.maps.initialization import choose_shape, initialize_prototypes
from nervura.maps.online import OnlineMapTrainer
from nervura.maps.parameters import MAP_CONSTRAINTS, check_batch_parameters
from nervura.search.distances import compute_paired_distances
from nervura.search.metrics import COSINE, Metric, compute_row_norms, normalize_rows
from nervura.search.nearest import NearestPrototypes
from nervura.training.constraints import Constraints
from nervura.training.context import FitArguments, FitContext
from nervura.training.prototypes import STEPS_PER_UNIT, PrototypeEstimator, average_assigned_rows
from nervura.training.trainers import Trainer, plan_steps

PAUSE_SAMPLE_SIZE = 1000
"""The rows from which provisional votes, slopes or thresholds are computed at a pause."""


@dataclass(eq=False, repr=False)
class BaseMap(PrototypeEstimator):
    """Prototypes on a lattice. `SOM` documents the parameters and the attributes.

    `n_planned_` counts the steps of the online schedule. It is 0 after batch training, so that a
    later `partial_fit` uses the final radius and learning rate.
    """

    shape: Any = None
    _: KW_ONLY
    lattice: str = "hexagonal"
    toroid: bool = False
    neighborhood: str = "gaussian"
    metric: str = "euclidean"
    feature_weights: Any = None
    training: str = "batch"
    init: Any = "pca"
    n_epochs: int | None = None
    n_steps: int | None = None
    radius: float | None = None
    final_radius: float = 1.0
    min_radius: float | None = None
    decay: str = "exponential"
    schedule: str = "two_stage"
    learning_rate: float | None = None
    final_learning_rate: float | None = None
    ease_in: str | None = None
    conscience: float = 0.0
    shuffle: bool = True

    _constraints: ClassVar[Constraints] = MAP_CONSTRAINTS

    @property
    def edges_(self) -> Ints:
        """The pairs of units whose cells share a side, of shape (n_edges, 2)."""
        return self.lattice_.edges

    def radii(self, lattice: Lattice) -> tuple[float, float]:
        """Resolve the initial and the final neighborhood radius.

        The default initial radius is half of the longest side. It is a fifth if the initial
        prototypes are already ordered and the neighborhood is Gaussian.

        Parameters
        ----------
        lattice : Lattice
            The lattice to train, such as `lattice_`.

        Returns
        -------
        initial, final : float
            The radii, in cells.
        """
        if self.radius is not None:
            return self.radius, min(self.radius, self.final_radius)
        is_ordered = not isinstance(self.init, str) or (self.init == "pca" and not lattice.toroid)
        is_narrow = is_ordered and self.neighborhood == "gaussian" and self.schedule != "lecture"
        initial = max(lattice.shape) / (5 if is_narrow else 2)
        return max(self.final_radius, initial), self.final_radius

    def impute(self, X: Any) -> Rows:
        """Replace each row's missing values with those of its winner.

        A row with no values gets the mean prototype, weighted by `hits_`. Under the cosine metric,
        the winner is first scaled to the norm of the row's non-missing values.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            Rows in which NaN marks a missing value.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_rows, n_features)
            A copy of `X` without NaN.
        """
        return self._impute_rows(self._validate_fitted_input(X))

    def topographic_error(self, X: Any, sample_weight: Any = None) -> float:
        """Compute the fraction of rows whose two nearest units are not adjacent.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to evaluate. Rows with no values are excluded.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        float
            The weighted fraction, from 0 to 1.
        """
        result = self._find_two_nearest(self._validate_fitted_input(X))
        is_adjacent = self.lattice_.are_adjacent(result.units[:, 0], result.units[:, -1])
        return average_assigned_rows(~is_adjacent, result, sample_weight)

    def edge_lengths(self) -> Floats:
        """Compute the distance between the two prototypes of each pair in `edges_`.

        Returns
        -------
        ndarray of shape (n_edges,)
            The distances in the model's metric.
        """
        check_is_fitted(self)
        left, right = self.edges_.T
        return compute_paired_distances(
            self.prototypes_, self.prototypes_, left, right, self._metric
        )

    def u_matrix(self) -> Floats:
        """Compute each prototype's mean distance to its lattice neighbors.

        Returns
        -------
        ndarray of shape `lattice_.shape`
            The mean distances. High values mark the boundaries between clusters.
        """
        lengths, endpoints = self.edge_lengths(), self.edges_.ravel()
        n_units = len(self.prototypes_)
        totals = np.bincount(endpoints, lengths.repeat(2), n_units)
        means: Floats = totals / np.maximum(1, np.bincount(endpoints, minlength=n_units))
        return means.reshape(self.lattice_.shape)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_units, n_features = self.lattice_.n_units, self.n_features_in_
        require_array("prototypes_", self.prototypes_, (n_units, n_features))
        require_array("mean_", self.mean_, (n_features,))
        require_array("deviations_", self.deviations_, (n_features,))
        require_array("win_frequencies_", self.win_frequencies_, (n_units,))
        check_weights(self.feature_weights, n_features, "feature_weights")
        if self.bounds_ is not None:
            require_array("bounds_", self.bounds_, (2, n_features))
        if hasattr(self, "hits_"):
            require_array("hits_", self.hits_, (n_units,), "fi")

    def _check_parameter_combinations(self) -> None:
        rate = self.final_learning_rate
        if rate is not None and rate < 1e-12 and self.decay != "linear":
            raise NervuraError(
                f"final_learning_rate={rate!r} is unreachable with decay={self.decay!r}. "
                'Use at least 1e-12, or decay="linear".'
            )

    def _uses_online_rule(self, incremental: bool) -> bool:
        """Return whether a call trains online, as one that resumes after `partial_fit` does."""
        return incremental or self.training == "online" or getattr(self, "n_planned_", 0) > 0

    def _make_source(self, arguments: FitArguments, *, reset: bool) -> DataSource:
        if not self._uses_online_rule(arguments.incremental):
            check_batch_parameters(self)
        return super()._make_source(arguments, reset=reset)

    def _initialize(self, context: FitContext) -> int:
        source = context.source
        statistics = DataStatistics(source)
        self.lattice_ = self._make_lattice(statistics, len(source.row_indices))
        n_units = self.lattice_.n_units
        require_memory(
            80 * n_units * self.n_features_in_,
            f"A map of {n_units:,} units with {self.n_features_in_:,} features",
            "Choose a smaller shape, or fewer features.",
        )
        prototypes = initialize_prototypes(self.init, self.lattice_, statistics, source, self.seed_)
        self.prototypes_ = (
            normalize_rows(prototypes) if source.metric.code == COSINE else prototypes
        )
        self.mean_: Floats = statistics.mean
        self.deviations_: Floats = statistics.deviations
        self.win_frequencies_: Floats = np.full(n_units, 1 / n_units)
        self.bounds_: Floats | None = None  # The feature ranges, for the Mexican hat only.
        if self._uses_online_rule(context.incremental):
            return plan_steps(self, len(source.row_indices), STEPS_PER_UNIT * n_units)
        return 0

    def _make_lattice(self, statistics: DataStatistics, n_rows: int) -> Lattice:
        if self.shape is not None:
            shape = self.shape
        elif isinstance(self.init, str):
            shape = choose_shape(statistics, n_rows, even_rows=bool(self.toroid))
        else:
            shape = np.shape(self.init)[:-1]
        return Lattice(tuple(np.ravel(shape).tolist()), self.lattice, bool(self.toroid))

    def _make_trainer(self, context: FitContext) -> Trainer:
        if self._uses_online_rule(context.incremental):
            return OnlineMapTrainer(self, context)
        return BatchMapTrainer(self, context)

    def _get_trained_prototypes(self) -> Floats:
        """Return the prototypes with all columns that the trainers update."""
        return self.prototypes_

    def _set_trained_prototypes(self, prototypes: Floats) -> None:
        self.prototypes_ = prototypes

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        source = context.unfiltered_source
        self.labels_ = self._find_nearest(source.X).units[:, 0]
        hits = source.count_hits(self.labels_, len(self.prototypes_))
        self.hits_: Any = hits + getattr(self, "hits_", 0) if context.incremental else hits

    @property
    def _metric(self) -> Metric:
        weights = check_weights(self.feature_weights, self.n_features_in_, "feature_weights")
        return Metric(self.metric, weights)

    @property
    def _search_order(self) -> Ints:
        return self.lattice_.locality_order

    def _get_map_parameters(self) -> dict[str, Any]:
        """Return the parameters for an auxiliary map, which is seeded by this one and silent."""
        parameters = {field.name: getattr(self, field.name) for field in fields(BaseMap)}
        return parameters | {"random_state": self.seed_, "verbose": False}

    def _assign_sample(self, source: DataSource) -> tuple[DataSource, Ints]:
        """Return a sample of the rows and their winners, for the provisional outputs at a pause."""
        sample = source.sample(PAUSE_SAMPLE_SIZE, (self.seed_,))
        return sample, self._find_nearest(take_rows(sample.X, sample.row_indices)).units[:, 0]

    def _find_two_nearest(self, X: Rows) -> NearestPrototypes:
        """Search for the winner and the runner-up. A one-unit map has only a winner."""
        return self._find_nearest(X, min(2, len(self.prototypes_)))

    def _impute_rows(self, X: Rows) -> Rows:
        imputed = X.copy()
        if sparse.issparse(X) or not len(
            row_indices := np.flatnonzero(count_missing_values(imputed))
        ):
            return imputed
        incomplete = imputed if len(row_indices) == len(X) else take_rows(imputed, row_indices)
        winners, factors = self._find_nearest(incomplete).units[:, 0], np.ones(len(row_indices))
        prototypes, metric = self.prototypes_, self._metric
        if metric.code == COSINE:
            # Adding `0 * incomplete` copies its NaN pattern, so both norms use the same features.
            winner_norms = compute_row_norms(prototypes[winners] + 0 * incomplete, metric)
            is_scalable = (winners >= 0) & (winner_norms > 0)
            np.divide(
                compute_row_norms(incomplete, metric), winner_norms, factors, where=is_scalable
            )
        if winners.min() < 0:
            mean = np.average(prototypes, axis=0, weights=getattr(self, "hits_", None))
            prototypes = np.vstack([prototypes, mean])
        fill_missing_values(imputed, row_indices, make_readonly(prototypes), winners, factors)
        return imputed
