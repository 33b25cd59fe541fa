"""Generalized learning vector quantization, with optional metric learning."""

import functools
import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array
from nervura.competitive.glvq_loss import apply_projection
from nervura.competitive.glvq_optimization import GLVQOptimizer
from nervura.competitive.prototype_classifier import PrototypeClassifier
from nervura.competitive.state import compute_feature_statistics
from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Rows
from nervura.kernels.subspace import estimate_principal_axes
from nervura.kernels.threads import make_slices
from nervura.search.metrics import Metric
from nervura.training.adam import Moments, compute_one_cycle_rates
from nervura.training.calibration import (
    compute_probabilities,
    fit_inverse_temperature,
    split_calibration_rows,
)
from nervura.training.constraints import CLASS_WEIGHT, RATE, Constraints, Integer, Options, Real
from nervura.training.context import FitArguments, FitContext
from nervura.training.trainers import EpochTrainer, Record, Trainer

_HOLDOUT_EPOCH_FRACTION = 0.6
"""The calibration rows are held out for this fraction of the epochs, and then trained on."""


@dataclass(eq=False, repr=False)
class GLVQ(ClassNamePrefixFeaturesOutMixin, TransformerMixin, PrototypeClassifier):
    """Nearest-prototype classifier trained by gradient descent on a smoothed error count.

    With `relevance`, it also learns its metric. The features then need no scaling,
    `feature_importances_` ranks them, and `transform` maps rows to a space that separates the
    classes. Missing values are not supported.

    Parameters
    ----------
    relevance : {"diagonal", "matrix"} or None, default=None
        The metric to learn: one weight per feature (GRLVQ), a linear projection (GMLVQ), or none.
    random_state : int, RandomState instance or None, default=None
        The seed. One seed gives one result for any `n_jobs`.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses all cores, and None uses one.
    verbose : bool, default=False
        Whether `fit` shows a progress bar.
    metric : {"euclidean", "cosine"}, default="euclidean"
        The distance, measured after the projection.
    prototypes_per_class : int, default=None
        The number of prototypes of each class. None uses 0.8 times the square root of the class's
        row count, at most 50.
    init : {"k-means", "sample"} or tuple, default="k-means"
        The initial prototypes: k-means centroids or random rows of each class, or a
        `(prototypes, labels)` pair.
    n_components : int, default=None
        The rank of the matrix, at most the number of features. None allows up to 128.
    steepness : float, default=None
        The slope of the sigmoid in the loss. Higher values concentrate the gradient on rows near a
        decision boundary. None uses 15, or 80 for cosine distances, which vary less.
    learning_rate : float, default=0.02
        Adam's peak learning rate for the prototypes, in standard deviations. A diagonal metric
        uses half of it, and a matrix a tenth.
    n_epochs : int, default=None
        The number of epochs. None uses 40, or more on small data, to make about 300 updates.
    batch_size : int, default=128
        The maximum number of rows per update.
    class_weight : "balanced" or dict, default=None
        The weight of each class label. "balanced" is inversely proportional to class frequency.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    prototypes_ : ndarray of shape (n_units, n_features)
        The prototype vectors.
    prototype_labels_ : ndarray of shape (n_units,)
        The class label of each prototype.
    majority_class_ : ndarray of shape (1,)
        The most frequent class in the first training rows.
    mean_ : ndarray of shape (n_features,)
        The feature means of the first training rows.
    deviations_ : ndarray of shape (n_features,)
        The feature standard deviations of the first training rows.
    projection_ : ndarray of shape (n_features,) or (n_components, n_features), or None
        The factors or the matrix that `transform` applies.
    sharpness_ : float
        The calibrated exponent: a class's probability is proportional to `distance**-sharpness_`.
    history_ : list of dict
        One record per epoch or per interval of steps.
    n_iter_ : int
        The number of completed steps.
    stop_reason_ : str
        Why training ended, or "interrupted" if it has not.

    References
    ----------
    A. Sato and K. Yamada, "Generalized learning vector quantization", Advances in Neural
    Information Processing Systems 8, 1996.

    B. Hammer and T. Villmann, "Generalized relevance learning vector quantization", Neural Networks
    15, 2002.

    P. Schneider, M. Biehl and B. Hammer, "Adaptive relevance matrices in learning vector
    quantization", Neural Computation 21(12), 2009.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> model = GLVQ("diagonal", prototypes_per_class=1, random_state=0).fit(X, X[:, 1] > 0)
    >>> int(model.feature_importances_.argmax())
    1
    """

    relevance: str | None = None
    _: KW_ONLY
    n_components: int | None = None
    steepness: float | None = None
    learning_rate: float = 0.02
    n_epochs: int | None = None
    batch_size: int = 128
    class_weight: Any = None

    _constraints: ClassVar[Constraints] = {
        "relevance": Options("diagonal", "matrix") | None,
        "metric": Options("euclidean", "cosine"),
        "n_components": Integer(1) | None,
        "steepness": Real(1e-6, 500) | None,
        "learning_rate": RATE,
        "n_epochs": Integer(0) | None,
        "batch_size": Integer(1),
        "class_weight": CLASS_WEIGHT,
    }
    _supports_missing_values = False

    def predict_proba(self, X: Any) -> Floats:
        """Estimate the class probabilities of each row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The calibrated probabilities, in the order of `classes_`.
        """
        X = self._validate_fitted_input(X)
        return np.vstack(
            [
                compute_probabilities(self._compute_scores(X[row_slice]), self.sharpness_)
                for row_slice in make_slices(X.shape[0], 2**22 // len(self.classes_))
            ]
        )

    def transform(self, X: Any) -> Rows:
        """Map rows to the learned space, in which the model uses `metric` unweighted.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows.

        Returns
        -------
        {ndarray, sparse matrix} of shape (n_rows, n_components)
            The projected rows. With `relevance="matrix"`, `fit` sorts the components by decreasing
            relevance. Otherwise there is one component per feature.
        """
        projected = self._project_rows(self._validate_fitted_input(X))
        return projected.astype(np.float64, copy=self.projection_ is None)

    @property
    def feature_importances_(self) -> Floats:
        """Each feature's fraction of the variance in the learned space. The fractions sum to 1."""
        check_is_fitted(self)
        factors = np.ones((1, 1)) if self.projection_ is None else np.atleast_2d(self.projection_)
        deviations = factors * self.deviations_
        variances = ((deviations / (np.abs(deviations).max() or 1)) ** 2).sum(axis=0) + 1e-300
        return np.asarray(variances / variances.sum())

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        n_features = self.n_features_in_
        require_array("centre_", self.centre_, (n_features,))
        require_array("scales_", self.scales_, (n_features,))
        if self.projection_ is not None:
            shape = (None, n_features) if self.relevance == "matrix" else (n_features,)
            require_array("projection_", self.projection_, shape)
        self.moments_.require_size(self._n_parameters)

    @property
    def _is_cosine(self) -> bool:
        return self.metric == "cosine"

    @property
    def _n_parameters(self) -> int:
        return int(
            self.prototypes_.size + (0 if self.projection_ is None else self.projection_.size)
        )

    @property
    def _n_features_out(self) -> int:
        return int(self._project_rows(self.prototypes_[:1]).shape[1])

    def _make_source(self, arguments: FitArguments, *, reset: bool) -> DataSource:
        source = super()._make_source(arguments, reset=reset)
        return self._apply_class_weight(source, self.class_weight)

    def _split_rows(self, context: FitContext) -> tuple[DataSource, DataSource]:
        """Return the rows to train on before calibration, and the rows to calibrate on."""
        if context.incremental:  # The model has not trained on this batch yet.
            return context.source, context.source.sample(2000, (self.seed_,))
        return split_calibration_rows(context.source, self.seed_)

    def _count_batches(self, source: DataSource) -> int:
        return math.ceil(len(source.row_indices) / self.batch_size)

    def _initialize(self, context: FitContext) -> int:
        source, n_features = context.source, self.n_features_in_
        self.mean_, self.deviations_ = compute_feature_statistics(source)
        # Centering would change cosine distances, and would make sparse rows dense.
        is_centered = not (self._is_cosine or sparse.issparse(source.X))
        self.centre_ = self.mean_ if is_centered else np.zeros(n_features)
        candidates = self._list_candidate_scales(is_centered)
        training_rows, _ = self._split_rows(context)
        accuracies = [self._initialize_with_scales(scales, training_rows) for scales in candidates]
        if (best := int(np.argmax(accuracies))) < len(candidates) - 1:
            self._initialize_with_scales(candidates[best], training_rows)
        if self.relevance == "matrix":
            rank = min(self.n_components or 128, n_features)
            self.projection_: Floats | None = self._compute_initial_axes(rank) / self.scales_
        self.moments_, self.sharpness_ = Moments.zeros(self._n_parameters, np.float64), 8.0
        n_batches = self._count_batches(source)
        n_epochs = max(40, 300 // n_batches) if self.n_epochs is None else self.n_epochs
        self.n_updates_planned_ = n_epochs * n_batches
        return n_epochs

    def _list_candidate_scales(self, is_centered: bool) -> list[Floats]:
        """Return one common scale and, if the metric is learned, per-feature scales too.

        The features' relative scales may or may not be informative, so `_initialize` tries both.
        """
        common_scale = 1.0 if self._is_cosine else math.sqrt(np.mean(self.deviations_**2)) or 1.0
        candidates = [np.full(self.n_features_in_, common_scale)]
        is_varying = self.deviations_ > 1e-9 * np.abs(self.mean_)
        scales = np.where(
            is_varying, self.deviations_, np.maximum(common_scale, np.abs(self.mean_))
        )
        if self.relevance and is_centered and scales.max() > 1.5 * scales.min():
            candidates.append(scales)
        return candidates

    def _initialize_with_scales(self, scales: Floats, source: DataSource) -> float:
        """Initialize the prototypes on features divided by `scales`, and return their accuracy."""
        self.scales_ = scales
        self.projection_ = None if self.relevance is None else 1 / scales
        feature_weights = (scales.min() / scales) ** 2 if np.ptp(scales) else None
        metric = Metric(self.metric, feature_weights)
        self._initialize_prototypes(replace(source, metric=metric), self.init)
        sample = source.sample(2000, (self.seed_,))
        predicted = self._prototype_class_indices[self._find_nearest(sample.take()).units[:, 0]]
        return float(np.mean(predicted == sample.targets[sample.row_indices]))

    def _compute_initial_axes(self, rank: int) -> Floats:
        """Return the identity matrix or, for a lower rank, the prototypes' principal axes."""
        if rank == self.n_features_in_:
            return np.eye(rank)
        points = (self.prototypes_ - self.prototypes_.mean(axis=0)) / self.scales_
        # The noise supplies the remaining axes if the prototypes span fewer than `rank`.
        noise = np.random.default_rng(self.seed_).normal(size=(rank, points.shape[1]))
        points = np.vstack([points, 1e-3 * (points.std() or 1) * noise])
        return estimate_principal_axes(points, rank, n_iterations=3)

    def _extend(self, context: FitContext) -> None:
        self._add_missing_prototypes(context.source)
        padding = 0, self._n_parameters - len(self.moments_.means)
        self.moments_.means = np.pad(self.moments_.means, padding)
        self.moments_.squares = np.pad(self.moments_.squares, padding, "mean")

    def _make_trainer(self, context: FitContext) -> Trainer:
        optimizer = GLVQOptimizer(
            center=self.centre_,
            scales=self.scales_,
            prototype_classes=self._prototype_class_indices,
            steepness=float(self.steepness or (80 if self._is_cosine else 15)),
            is_cosine=self._is_cosine,
            batch_size=self.batch_size,
        )
        run_epoch = functools.partial(
            self._run_epoch, context, optimizer, *self._split_rows(context)
        )
        return EpochTrainer(self, context, run_epoch)

    def _run_epoch(
        self,
        context: FitContext,
        optimizer: GLVQOptimizer,
        training_rows: DataSource,
        holdout: DataSource,
        epoch: int,
    ) -> tuple[Record, None]:
        calibration_epoch = round(_HOLDOUT_EPOCH_FRACTION * self.n_planned_)
        if epoch == calibration_epoch or (context.incremental and len(holdout.row_indices) >= 50):
            scores, y = self._compute_scores(holdout.take()), holdout.targets[holdout.row_indices]
            self.sharpness_ = fit_inverse_temperature(scores, y, holdout.relative_weights, 8, 1)
        source = training_rows if epoch < calibration_epoch else context.source
        positions = np.random.default_rng((self.seed_, epoch)).permutation(len(source.row_indices))
        updates = self.moments_.n_updates + np.arange(self._count_batches(context.source))
        rates = self.learning_rate * compute_one_cycle_rates(updates, self.n_updates_planned_, 0.02)
        self.prototypes_, self.projection_, self.moments_, loss = optimizer.run_epoch(
            self.prototypes_, self.projection_, self.moments_, source, positions, rates
        )
        return {"loss": loss}, None

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        """Rotate a matrix so that its rows decrease in relevance, which changes no distance."""
        if self.relevance == "matrix" and self.projection_ is not None and not context.incremental:
            standardized = self.projection_ * self.scales_
            _, eigenvectors = np.linalg.eigh(standardized @ standardized.T)
            self.projection_ = eigenvectors.T[::-1] @ self.projection_

    def _project_rows(self, X: Rows) -> Rows:
        return apply_projection(X, self.projection_)

    def _compute_feature_costs(self, X: Floats, prototypes: Floats) -> Floats:
        if self.projection_ is None or self.projection_.ndim == 1:
            return super()._compute_feature_costs(
                self._project_rows(X), self._project_rows(prototypes)
            )
        differences = X - prototypes
        if self._is_cosine:  # Cosine distance is half the squared distance between unit vectors.
            row_norms, prototype_norms = (
                np.linalg.norm(self._project_rows(vectors), axis=1)[:, None]
                for vectors in (X, prototypes)
            )
            differences = X / np.maximum(row_norms, 1e-300) - prototypes / prototype_norms
            differences /= math.sqrt(2)
        return np.asarray(differences * (self._project_rows(differences) @ self.projection_))

    def _compute_scores(self, X: Rows) -> Floats:
        """Return `log(nearest distance / class distance)` for each row and class, at least -50."""
        prototype_classes, projected = self._prototype_class_indices, self._project_rows(X)
        distances = np.full((X.shape[0], len(self.classes_)), np.inf)
        for class_index in np.unique(prototype_classes):
            units = np.flatnonzero(prototype_classes == class_index)
            distances[:, class_index] = self._find_nearest_among(projected, units).distances
        # A zero row has no cosine distance. Favor the majority class, to agree with predict.
        distances[np.isnan(distances).any(axis=1)] = (
            1 + (self.classes_ != self.majority_class_) / 100
        )
        log_distances = np.log(np.clip(distances, 1e-300, 1e300))
        return np.asarray(np.maximum(log_distances.min(axis=1, keepdims=True) - log_distances, -50))
