"""Base classes of the adaptive resonance theory (ART) estimators."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from nervura.checks import require_array
from nervura.competitive.art_kernels import (
    DISCARDED,
    RESONATED,
    assign_categories,
    assign_categories_unpacked,
    pack_categories,
    run_art_steps,
    unpack_templates,
    write_complement_code,
)
from nervura.data.source import DataSource
from nervura.diagnostics import DiagnosticCode
from nervura.errors import warn
from nervura.kernels.arrays import Floats, Ints, Rows, allocate_aligned, make_readonly, to_dense
from nervura.kernels.simd import LANES
from nervura.kernels.threads import make_slices, map_parallel, partition_rows
from nervura.training.base import TrainableEstimator
from nervura.training.batches import OnlineBatch
from nervura.training.constraints import Constraints, Integer, Real
from nervura.training.context import FitContext
from nervura.training.trainers import ONLINE_CONSTRAINTS, OnlineTrainer, Trainer, plan_steps

CATEGORY_LIMIT_REACHED = DiagnosticCode(
    "category-limit-reached",
    "All {limit:,} categories are in use, so rows that match none are not learned. Increase "
    "{@max_categories}, or decrease {@vigilance}.",
)


@dataclass(eq=False, repr=False)
class ARTEstimator(TrainableEstimator):
    """An estimator that updates the category that matches a row, or creates one if none does."""

    vigilance: float = 0.75
    _: KW_ONLY
    alpha: float = 0.001
    max_categories: int = 10_000
    n_epochs: int | None = None
    n_steps: int | None = None
    shuffle: bool = False

    _constraints: ClassVar[Constraints] = {
        "vigilance": Real(0, 1),
        "alpha": Real(1e-12),
        "max_categories": Integer(1),
        **ONLINE_CONSTRAINTS,
    }

    @property
    def boxes_(self) -> Floats:
        """Each category's lower and upper corner, unscaled: shape (n_categories, 2, n_features)."""
        check_is_fitted(self)
        (low, high), (lower, upper_complement) = self.bounds_, np.hsplit(self.templates_, 2)
        return np.asarray(low + np.stack([lower, 1 - upper_complement], axis=1) * (high - low))

    @property
    def prototypes_(self) -> Floats:
        """The center of each category's box, as an array of shape (n_categories, n_features)."""
        return np.asarray(self.boxes_.mean(axis=1))

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is safe to pass to the kernels."""
        super().check_state()
        require_array("bounds_", self.bounds_, (2, self.n_features_in_))
        n_inputs = self._encode_rows(self.bounds_).shape[1]
        require_array("templates_", self.templates_, (None, n_inputs))

    def _initialize(self, context: FitContext) -> int:
        self.bounds_ = self._compute_bounds(context.source)
        self.templates_: Floats = self._encode_rows(self.bounds_)[:0]
        return max(1, plan_steps(self, len(context.source.row_indices), 0))

    def _extend(self, context: FitContext) -> None:
        """Extend `bounds_` to the new rows, and rescale the templates so that no box moves."""
        extremes = np.vstack([self.bounds_, self._compute_bounds(context.source)])
        bounds = np.array([extremes.min(axis=0), extremes.max(axis=0)])
        if (bounds != self.bounds_).any():
            boxes, self.bounds_ = self.boxes_, bounds
            self.templates_ = np.minimum(
                self._encode_rows(boxes[:, 0]), self._encode_rows(boxes[:, 1])
            )

    def _make_trainer(self, context: FitContext) -> Trainer:
        expected_categories = min(self.max_categories, 500 + len(self.templates_))
        work_per_step = int(8 * self.n_features_in_ * expected_categories)
        return OnlineTrainer(
            self, context, self._train_batch, work_per_step=work_per_step, record_key="novelty"
        )

    def _train_batch(self, batch: OnlineBatch) -> Floats:
        """Train on `batch`. Return 1 for each row that matched no category, and otherwise 0."""
        X = make_readonly(self._encode_rows(batch.get_rows(np.float64)))
        y = np.zeros(len(X), np.int64) if batch.source.targets is None else batch.targets
        n_spare = max(0, min(len(X), self.max_categories - len(self.templates_)))
        table = pack_categories(self.templates_, self._get_category_classes(), self.alpha, n_spare)
        outcomes = np.empty(len(X), np.int64)
        n_categories = run_art_steps(
            table,
            len(self.templates_),
            X,
            self._compute_norms(X),
            y,
            float(self.vigilance),
            float(getattr(self, "learning_rate", 1)),  # ART1 has only fast learning.
            allocate_aligned(table.denominators.shape, np.float64),
            outcomes,
        )
        self.templates_ = unpack_templates(table, n_categories)
        self._set_category_classes(table.classes[:n_categories])
        if (outcomes == DISCARDED).any():
            warn(CATEGORY_LIMIT_REACHED(limit=self.max_categories))
        return np.asarray(outcomes != RESONATED, np.float64)

    def _find_categories(self, X: Rows) -> Ints:
        """Return each row's category with the highest choice value, ignoring the vigilance."""
        categories = np.empty(X.shape[0], np.int64)
        if len(categories) <= 2:  # Packing the templates would cost more than it saves.
            encoded, templates = make_readonly(self._encode_rows(X)), make_readonly(self.templates_)
            buffers = np.full((2, -(-len(templates) // LANES), LANES), np.nan)
            assign_categories_unpacked(templates, float(self.alpha), encoded, buffers, categories)
            return categories
        table = pack_categories(self.templates_, self._get_category_classes(), self.alpha)

        def assign_partition(partition: slice) -> None:
            rows, output = X[partition], categories[partition]
            overlaps = allocate_aligned(table.denominators.shape, np.float64)
            for chunk in make_slices(len(output), 2**15 // X.shape[1]):
                encoded = make_readonly(self._encode_rows(rows[chunk]))
                assign_categories(table, encoded, overlaps, output[chunk])

        map_parallel(
            assign_partition, partition_rows(X.shape[0], 4 * self.templates_.size), self.n_jobs
        )
        return categories

    def _compute_bounds(self, source: DataSource) -> Floats:
        return source.compute_bounds()

    def _encode_rows(self, X: Rows) -> Floats:
        encoded = np.empty((X.shape[0], 2 * X.shape[1]))
        write_complement_code(
            make_readonly(to_dense(X), np.float64), make_readonly(self.bounds_), encoded
        )
        return encoded

    def _compute_norms(self, encoded_rows: Floats) -> Floats:
        """Return each row's L1 norm, which complement coding makes equal to the feature count."""
        return np.full(len(encoded_rows), float(self.n_features_in_))

    def _get_category_classes(self) -> Ints:
        """Return each category's class index. An unsupervised estimator has only class 0."""
        return np.zeros(len(self.templates_), np.int64)

    def _set_category_classes(self, class_indices: Ints) -> None:
        """Store each category's class index, if the estimator is supervised."""


class ARTClusterer(ARTEstimator):
    """An unsupervised ART estimator, whose categories are its clusters."""

    _supports_partial_fit = True

    def predict(self, X: Any) -> Ints:
        """Assign each row to the category with the highest choice value.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows. Values outside `bounds_` are clipped.

        Returns
        -------
        ndarray of shape (n_rows,)
            The category indices.
        """
        return self._find_categories(self._validate_fitted_input(X))

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None) -> Ints:
        """Train a new model, and assign each training row to a category.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_rows,), default=None
            Rows of weight zero are not trained on. Other weights have no effect.

        Returns
        -------
        ndarray of shape (n_rows,)
            The value of `labels_`.
        """
        return self.fit(X, y, sample_weight).labels_

    def _finalize(self, context: FitContext, stop_reason: str) -> None:
        self.labels_ = self._find_categories(context.source.X)
