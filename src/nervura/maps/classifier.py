"""A classifier whose units are labeled by the training rows that they win."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from nervura.checks import require_array
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, Rows
from nervura.lattices.neighborhoods import convolve_neighborhood
from nervura.maps.base import BaseMap
from nervura.search.metrics import COSINE, MANHATTAN, compute_row_norms
from nervura.training.classifier import TrainableClassifierMixin
from nervura.training.constraints import Constraints, Real
from nervura.training.context import FitArguments, FitContext
from nervura.training.trainers import Trainer

_VOTE_DECAY_ROWS = 50
"""In partial_fit, votes decay by a factor of e per this many rows per unit, as the units move."""


@dataclass(eq=False, repr=False, kw_only=True)
class SOMClassifier(TrainableClassifierMixin, BaseMap):
    """Classifier that predicts from the training rows that share a row's winner.

    The classes form regions of the map, which can be plotted. A row with no values gets the
    overall class frequencies. `partial_fit` trains as in `SOM`, and adds each row's vote.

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
    final_radius : float, default=0.3
        The final neighborhood radius, in cells.
    min_radius, decay, schedule, learning_rate, final_learning_rate : optional
        As in `SOM`.
    ease_in, conscience, shuffle : optional
        As in `SOM`.
    smoothing : float, default=1.0
        The weight, in rows, of the neighborhood's class distribution in each unit's votes. It
        assigns a class to empty units, and keeps probabilities away from 0 and 1.
    label_weight : float, default=0.0
        The influence of the labels on training. At 0 they only label the units. At 1 the label
        distance between two classes is about the typical distance between rows of `X`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototypes.
    votes_ : ndarray of shape (n_units, n_classes)
        The total weight of each class's rows that each unit wins.
    unit_probabilities_ : ndarray of shape (n_units, n_classes)
        The smoothed votes, normalized to sum to 1 per unit.

    References
    ----------
    T. Kohonen, "Self-Organizing Maps", 3rd edition, Springer, 2001.

    Examples
    --------
    >>> model = SOMClassifier((4,), random_state=0).fit([[0], [1], [8], [9]], list("aabb"))
    >>> model.predict([[2], [7]]).tolist()
    ['a', 'b']
    """

    final_radius: float = 0.3
    smoothing: float = 1.0
    label_weight: float = 0.0

    _constraints: ClassVar[Constraints] = {"smoothing": Real(0), "label_weight": Real(0, 1e6)}

    @property
    def unit_classes_(self) -> Any:
        """Each unit's most probable class, of shape (n_units,)."""
        return self.classes_[self.unit_probabilities_.argmax(axis=1)]

    def predict_proba(self, X: Any) -> Floats:
        """Estimate each row's class probabilities.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, in the order of `classes_`.
        """
        winners = self.nearest(X).units[:, 0]
        class_frequencies = self.votes_.sum(axis=0) / self.votes_.sum()
        return np.asarray(np.vstack([self.unit_probabilities_, class_frequencies])[winners])

    def predict(self, X: Any) -> Any:
        """Predict each row's most probable class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The query rows.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels, of the type given in training.
        """
        winners = self.nearest(X).units[:, 0]
        majority_class = self.votes_.sum(axis=0).argmax()
        class_indices = np.append(self.unit_probabilities_.argmax(axis=1), majority_class)
        return self.classes_[class_indices[winners]]

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_units, n_classes = len(self.prototypes_), len(self.classes_)
        require_array("votes_", self.votes_, (n_units, n_classes))
        require_array("label_prototypes_", self.label_prototypes_, (n_units, self._n_label_columns))
        if hasattr(self, "unit_probabilities_"):
            require_array("unit_probabilities_", self.unit_probabilities_, (n_units, n_classes))

    def _validate_targets(self, X: Rows, arguments: FitArguments, *, reset: bool) -> Ints:
        previous_classes = () if reset else self.classes_
        targets = super()._validate_targets(X, arguments, reset=reset)
        if not reset and len(self.classes_) > len(previous_classes):
            self._insert_class_columns(np.searchsorted(self.classes_, previous_classes))
        return targets

    def _insert_class_columns(self, previous_indices: Ints) -> None:
        """Move the existing per-class columns to `previous_indices`, and fill the rest with 0."""
        embedding = np.eye(len(self.classes_))[previous_indices]
        self.votes_: Floats = self.votes_ @ embedding
        if hasattr(self, "unit_probabilities_"):
            self.unit_probabilities_: Floats = self.unit_probabilities_ @ embedding
        if self.label_prototypes_.size:
            self.label_prototypes_: Floats = self.label_prototypes_ @ embedding

    @property
    def _n_label_columns(self) -> int:
        return len(self.classes_) if self.label_weight > 0 else 0

    def _initialize(self, context: FitContext) -> int:
        n_planned = super()._initialize(context)
        self.votes_ = np.zeros((len(self.prototypes_), len(self.classes_)))
        self.label_prototypes_ = np.zeros((len(self.prototypes_), self._n_label_columns))
        return n_planned

    def _make_trainer(self, context: FitContext) -> Trainer:
        if self.label_prototypes_.size:
            context = replace(context, source=self._append_label_columns(context.source))
        return super()._make_trainer(context)

    def _append_label_columns(self, source: DataSource) -> DataSource:
        """Append one-hot labels to the rows, scaled by `label_weight` and the data's spread."""
        X, metric = source.X, source.metric
        n_rows, n_classes = X.shape[0], len(self.classes_)
        deviations = metric.scale_features(self.deviations_[None])[0]
        spread = np.linalg.norm(deviations, 1 if metric.code == MANHATTAN else 2) or 1
        row_norms = compute_row_norms(X, metric) if metric.code == COSINE else np.ones(n_rows)
        labels = sparse.csr_array(
            (self.label_weight * spread * row_norms, (np.arange(n_rows), source.targets)),
            (n_rows, n_classes),
        )
        if sparse.issparse(X):
            X = sparse.hstack([X, labels], "csr")
        else:
            X = np.hstack([X, labels.toarray()])
        if metric.feature_weights is not None:
            weights = np.append(metric.feature_weights, np.ones(n_classes))
            metric = replace(metric, feature_weights=weights)
        return replace(source, X=X, metric=metric)

    def _get_trained_prototypes(self) -> Floats:
        return np.hstack([self.prototypes_, self.label_prototypes_])

    def _set_trained_prototypes(self, prototypes: Floats) -> None:
        self.prototypes_ = prototypes[:, : self.n_features_in_].copy()
        self.label_prototypes_ = prototypes[:, self.n_features_in_ :].copy()

    def _prepare_pause(self, context: FitContext) -> None:
        sample, winners = self._assign_sample(context.source)
        self._update_votes(sample, winners, retention=0)

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        super()._finalize(context, stop_reason)
        source, retention = context.source, 0.0
        if context.incremental:
            retention = np.exp(-len(source.row_indices) / (_VOTE_DECAY_ROWS * len(self.votes_)))
        self._update_votes(source, self.labels_[source.row_indices], retention)

    def _update_votes(self, source: DataSource, winners: Ints, retention: float) -> None:
        """Scale `votes_` by `retention`, add the rows' votes, and recompute the probabilities."""
        flat_indices = winners * len(self.classes_) + source.targets[source.row_indices]
        new_votes = np.bincount(flat_indices, source.weights, self.votes_.size)
        self.votes_ = votes = self.votes_ * retention + new_votes.reshape(self.votes_.shape)
        # The overall frequencies dominate the prior of a unit that is far from all rows.
        prior = convolve_neighborhood(self.lattice_, votes, 0.7) + 1e-3 * votes.mean(axis=0)
        mean_weight = 1 if source.weights is None else source.weights.mean()
        prior_weight = max(self.smoothing, 1e-9) * mean_weight
        smoothed = votes + prior_weight * prior / prior.sum(axis=1, keepdims=True)
        self.unit_probabilities_ = smoothed / smoothed.sum(axis=1, keepdims=True)
