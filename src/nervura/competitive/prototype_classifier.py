"""The base class of the nearest-prototype classifiers."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nervura.checks import require_array, require_indices, require_memory
from nervura.competitive.initialization import (
    initialize_prototypes,
    run_k_means,
    validate_initial_prototypes,
)
from nervura.competitive.state import check_feature_statistics
from nervura.data.source import DataSource
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Ints, Rows, to_dense
from nervura.search.metrics import METRICS, Metric
from nervura.search.nearest import NearestPrototypes, find_nearest
from nervura.training.classifier import TrainableClassifierMixin
from nervura.training.constraints import Constraints, Integer, Options, Satisfies
from nervura.training.labels import merge_classes
from nervura.training.prototypes import PrototypeEstimator

LABELED_INIT_CONSTRAINT = Options("k-means", "sample") | Satisfies(
    lambda value: isinstance(value, tuple | list) and len(value) == 2, "a (prototypes, labels) pair"
)


class Explanation(NamedTuple):
    """The result of `explain` on LVQ and GLVQ. A missing prototype gives -1 and NaN.

    Parameters
    ----------
    units : ndarray of shape (n_rows,)
        The index of the nearest prototype, which determines the class.
    distances : ndarray of shape (n_rows,)
        The distance to that prototype.
    rivals : ndarray of shape (n_rows,)
        The index of the nearest prototype of any other class.
    rival_distances : ndarray of shape (n_rows,)
        The distance to that prototype.
    evidence : ndarray of shape (n_rows, n_features)
        Each feature's contribution to the rival's cost minus the winner's. The cost is the squared
        distance for the Euclidean metric, and otherwise the distance.
    """

    units: Ints
    distances: Floats
    rivals: Ints
    rival_distances: Floats
    evidence: Floats


@dataclass(eq=False, repr=False, kw_only=True)
class PrototypeClassifier(TrainableClassifierMixin, PrototypeEstimator):
    """A classifier that predicts the label of the nearest prototype.

    In `_initialize`, a subclass sets `mean_` and `deviations_`, then calls
    `_initialize_prototypes`.
    """

    metric: str = "euclidean"
    prototypes_per_class: int | None = None
    init: Any = "k-means"

    _constraints: ClassVar[Constraints] = {
        "metric": Options(*METRICS),
        "prototypes_per_class": Integer(1) | None,
        "init": LABELED_INIT_CONSTRAINT,
    }

    def predict(self, X: Any) -> Any:
        """Predict the class of each row from its nearest prototype.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The class labels. A row whose values are all missing gets the majority class.
        """
        winners = self.nearest(X).units[:, 0]
        return np.concatenate([self.prototype_labels_, self.majority_class_])[winners]

    def explain(self, X: Any) -> Explanation:
        """Compare each row's nearest prototype with the nearest one of another class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        Explanation
            Both prototypes, their distances, and each feature's contribution to the margin.
        """
        X = self._validate_fitted_input(X)
        n_rows, n_features = X.shape
        require_memory(
            40.0 * n_rows * n_features, f"Explaining {n_rows:,} rows", "Pass fewer rows."
        )
        nearest = self._find_nearest(X)
        winners, distances = nearest.units[:, 0], nearest.distances[:, 0]
        rivals, rival_distances = np.full(n_rows, -1), np.full(n_rows, np.nan)
        prototype_classes, projected = self._prototype_class_indices, self._project_rows(X)
        for class_index in np.unique(prototype_classes[winners[winners >= 0]]):
            mask = (prototype_classes[winners] == class_index) & (winners >= 0)
            candidates = np.flatnonzero(prototype_classes != class_index)
            if len(candidates):
                rivals[mask], rival_distances[mask] = self._find_nearest_among(
                    projected[mask], candidates
                )
        X = to_dense(X)
        rival_costs = self._compute_feature_costs(X, self.prototypes_[rivals])
        evidence = rival_costs - self._compute_feature_costs(X, self.prototypes_[winners])
        evidence[rivals < 0] = np.nan
        return Explanation(winners, distances, rivals, rival_distances, evidence)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        check_feature_statistics(self)
        require_array("majority_class_", self.majority_class_, (1,), self.classes_.dtype.kind)
        require_indices(
            "prototype_labels_",
            self._prototype_class_indices,
            len(self.prototypes_),
            0,
            len(self.classes_),
        )

    @property
    def _metric(self) -> Metric:
        return Metric(self.metric)

    @property
    def _prototype_class_indices(self) -> Ints:
        return np.asarray(np.searchsorted(self.classes_, self.prototype_labels_))

    def _initialize_prototypes(self, source: DataSource, init: Any) -> None:
        """Create prototypes from the rows, or adopt `init` if it is `(prototypes, labels)`."""
        class_weights = np.bincount(source.targets[source.row_indices], source.weights)
        self.majority_class_ = self.classes_[[class_weights.argmax()]]
        if isinstance(init, str):
            self.prototypes_ = np.empty((0, source.X.shape[1]))
            self.prototype_labels_: Any = self.classes_[:0]
            self._add_missing_prototypes(source)
            return
        self.prototypes_, labels = validate_initial_prototypes(init[0], source), np.asarray(init[1])
        if labels.shape != (len(self.prototypes_),):
            raise NervuraError(
                f"The labels in init have shape {labels.shape}; expected "
                f"({len(self.prototypes_)},), one label per prototype."
            )
        classes = merge_classes(self.classes_, labels)
        # The targets are indices into classes_, which the labels in init can extend.
        source.targets[:] = np.searchsorted(classes, self.classes_)[source.targets]
        self.classes_, self.prototype_labels_ = classes, labels.astype(classes.dtype)

    def _add_missing_prototypes(self, source: DataSource) -> None:
        """Append prototypes for each class that has rows in `source` but no prototype."""
        targets = source.targets[source.row_indices]
        prototypes, class_indices = [self.prototypes_], [self._prototype_class_indices]
        for class_index in np.setdiff1d(np.flatnonzero(np.bincount(targets)), class_indices[0]):
            class_source = source.select_rows(targets == class_index)
            class_weight = source.relative_weights[targets == class_index].sum()
            n_units = self.prototypes_per_class or min(50, math.ceil(0.8 * math.sqrt(class_weight)))
            if isinstance(self.init, str) and self.init == "sample":
                added = initialize_prototypes(
                    "sample", n_units, class_source, self.mean_, self.seed_
                )
            else:
                added = run_k_means(n_units, class_source, self.mean_, self.seed_)
            prototypes.append(added)
            class_indices.append(np.full(len(added), class_index))
        self.prototypes_ = np.vstack(prototypes)
        self.prototype_labels_ = self.classes_[np.concatenate(class_indices)]

    def _find_nearest_among(self, projected_rows: Rows, units: Ints) -> NearestPrototypes:
        """Return the nearest of `units` to each row, as 1-D arrays of units and distances."""
        prototypes = self._project_rows(self.prototypes_[units])
        nearest = find_nearest(projected_rows, prototypes, self._metric, n_jobs=self.n_jobs)
        return NearestPrototypes(np.append(units, -1)[nearest.units[:, 0]], nearest.distances[:, 0])

    def _compute_feature_costs(self, X: Floats, prototypes: Floats) -> Floats:
        """Return each feature's term in the cost between `X[i]` and `prototypes[i]`."""
        return self._metric.compute_feature_costs(X, prototypes)
