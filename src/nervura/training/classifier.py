"""Label handling for trainable classifiers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils import compute_sample_weight
from sklearn.utils.metaestimators import available_if

from nervura.data.source import DataSource
from nervura.data.validation import check_weights
from nervura.errors import NervuraError
from nervura.kernels.arrays import Ints, Rows
from nervura.training.base import supports_partial_fit
from nervura.training.context import FitArguments
from nervura.training.labels import check_labels, merge_classes


class TrainableClassifierMixin(ClassifierMixin):
    """Encodes labels as indices into `classes_`, which `partial_fit` can extend.

    List it before `TrainableEstimator` in a classifier's bases.
    """

    classes_: Any
    _fit: Callable[[FitArguments], Self]

    @property
    def _supports_partial_fit(self) -> bool:
        return True

    @available_if(supports_partial_fit)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over the rows, continuing the schedule.

        The first call initializes the model and plans the schedule. After the schedule ends, its
        final values apply.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_rows, n_features)
            The training rows.
        y : array-like of shape (n_rows,)
            The class labels. New labels are added to `classes_`.
        classes : array-like of shape (n_classes,), default=None
            Labels to add to `classes_` although they may not occur in `y`.
        sample_weight : array-like of shape (n_rows,), default=None
            Non-negative row weights. None weights all rows equally.

        Returns
        -------
        self
            The updated classifier.
        """
        return self._fit(FitArguments(X, y, sample_weight, classes=classes, incremental=True))

    def _validate_targets(self, X: Rows, arguments: FitArguments, *, reset: bool) -> Ints:
        """Set or extend `classes_`, and return each label's index in it."""
        labels, label_indices = np.unique(check_labels(self, X, arguments.y), return_inverse=True)
        classes = labels if reset else merge_classes(self.classes_, labels)
        if arguments.classes is not None:
            classes = merge_classes(classes, arguments.classes)
        self.classes_ = classes
        return np.asarray(np.searchsorted(classes, labels)[label_indices])

    def _apply_class_weight(self, source: DataSource, class_weight: Any) -> DataSource:
        """Multiply each row's weight by its class's weight, and drop rows of weight zero."""
        if class_weight is None:
            return source
        targets = source.targets[source.row_indices]
        if isinstance(class_weight, dict):
            labels = self.classes_.tolist()
            if unknown_labels := set(class_weight) - set(labels):
                raise NervuraError(
                    f"class_weight has the key {unknown_labels.pop()!r}, which is not one of the "
                    f"classes {labels}."
                )
            weights = np.array([class_weight.get(label, 1) for label in labels], float)[targets]
        else:
            weights = compute_sample_weight(class_weight, targets)
        check_weights(weights, len(weights), "class_weight")
        return replace(source, weights=weights * source.relative_weights).select_rows(weights > 0)
