"""The base class of classifiers that predict the class with the highest score."""

from abc import abstractmethod
from typing import Any

import numpy as np

from nervura.data.source import DataSource
from nervura.kernels.arrays import Floats, Ints, Rows
from nervura.kernels.compiler import kernel
from nervura.training.base import TrainableEstimator
from nervura.training.classifier import TrainableClassifierMixin
from nervura.training.constraints import Integer, check_parameter
from nervura.training.context import FitContext


class ScoreClassifier(TrainableClassifierMixin, TrainableEstimator):
    """A classifier with one output per class, or a single output for two classes.

    A subclass calls `_initialize_classes` from `_initialize`.

    Attributes
    ----------
    output_classes_ : ndarray of shape (n_classes,)
        The classes for which outputs have been allocated.
    excluded_class_indices_ : list of int
        The indices into `classes_` of classes whose rows have all had weight zero. They are never
        predicted, because a mistake-driven rule leaves their scores arbitrary.
    """

    output_classes_: Any
    excluded_class_indices_: list[int]

    @abstractmethod
    def _compute_raw_scores(self, X: Rows) -> Floats:
        """Return scores of shape `(n_rows, n_classes)`, or `(n_rows, 1)` for `classes_[1]`."""

    @abstractmethod
    def _add_outputs(self, class_indices: Ints) -> None:
        """Allocate outputs for new classes. The previous classes are now at `class_indices`."""

    @property
    def _n_outputs(self) -> int:
        return 1 if len(self.classes_) == 2 else len(self.classes_)

    def _initialize_classes(self, source: DataSource) -> None:
        self.output_classes_ = self.classes_.copy()
        self.excluded_class_indices_ = _find_zero_weight_classes(source)

    def _extend(self, context: FitContext) -> None:
        source, excluded = context.source, self.excluded_class_indices_
        if len(self.classes_) > len(self.output_classes_):
            class_indices = np.searchsorted(self.classes_, self.output_classes_)
            self._add_outputs(class_indices)
            self.output_classes_ = self.classes_.copy()
            new_excluded = np.setdiff1d(_find_zero_weight_classes(source), class_indices)
            excluded = [*class_indices[excluded].tolist(), *new_excluded.tolist()]
        if excluded:
            weighted_classes = source.targets[source.row_indices]
            self.excluded_class_indices_ = np.setdiff1d(excluded, weighted_classes).tolist()

    def _compute_scores(self, X: Any) -> Floats:
        """Validate `X` and return its scores, in which excluded classes are at minus infinity."""
        scores = self._compute_raw_scores(self._validate_fitted_input(X))
        if excluded := self.excluded_class_indices_:
            if scores.shape[1] < len(self.classes_):
                scores[:] = np.inf if excluded == [0] else -np.inf
            else:
                scores[:, excluded] = -np.inf
        return scores

    def decision_function(self, X: Any) -> Floats:
        """Compute the score of each class.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to score.

        Returns
        -------
        ndarray of shape (n_rows, n_classes) or (n_rows,)
            The scores, in the order of `classes_`. For two classes there is one score per row,
            which is positive for `classes_[1]`. A class whose training rows all had weight zero
            scores minus infinity.
        """
        scores = self._compute_scores(X)
        if len(self.classes_) != 2:
            return scores
        return scores[:, -1] - (scores[:, 0] if scores.shape[1] == 2 else 0)

    def predict(self, X: Any) -> Any:
        """Predict the class with the highest score.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The rows to classify.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels. A tie goes to the class that is first in `classes_`.
        """
        scores = self._compute_scores(X)
        if scores.shape[1] < len(self.classes_):
            return self.classes_[(scores[:, 0] > 0).astype(int)]
        class_indices = np.empty(len(scores), np.int64)
        _compute_row_argmax(scores, class_indices)
        return self.classes_.take(class_indices)

    def check_state(self) -> None:
        """Raise NervuraError unless the loaded state is consistent."""
        super().check_state()
        valid_index = Integer(0, len(self.classes_) - 1)
        for index in self.excluded_class_indices_:
            check_parameter("Each of excluded_class_indices_", index, valid_index)


def _find_zero_weight_classes(source: DataSource) -> list[int]:
    """Return the indices of the classes that occur in `source` only in rows of weight zero."""
    if len(source.row_indices) == len(source.targets):
        return []
    return list(map(int, np.setdiff1d(source.targets, source.targets[source.row_indices])))


@kernel
def _compute_row_argmax(scores: Floats, indices: Ints) -> None:
    """Write each row's argmax to `indices`. Ties go to the lowest index.

    NumPy's argmax is slow on short rows.
    """
    for row in range(len(scores)):
        best_score, best_index = scores[row, 0], 0
        for index in range(1, scores.shape[1]):
            is_higher = scores[row, index] > best_score
            best_score = max(best_score, scores[row, index])
            best_index += is_higher * (index - best_index)
        indices[row] = best_index
