"""Validation of class labels and regression targets."""

from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from nervura.data.validation import require_targets
from nervura.errors import NervuraError
from nervura.kernels.arrays import Floats, Rows


def check_labels(estimator: Any, X: Rows, y: Any) -> Any:
    """Return `y` as a 1-D array with one label per row of `X`, keeping the labels' type."""
    require_targets(estimator, X, y)
    y = column_or_1d(y, warn=True)
    if y.dtype.kind not in "biuU":
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    return y


def check_regression_targets(estimator: Any, X: Rows, y: Any) -> Floats:
    """Return `y` as a finite float64 array of shape `(n_rows,)` or `(n_rows, n_outputs)`."""
    require_targets(estimator, X, y)
    targets: Floats = check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")
    return targets


def merge_classes(classes: Any, labels: Any) -> Any:
    """Return the sorted union of `classes` and `labels`."""
    labels = np.unique(labels)
    if (labels.dtype.kind in "OU") != (classes.dtype.kind in "OU"):
        raise NervuraError(
            f"The labels {labels[:3]} and the classes {classes[:3]} mix strings and numbers. "
            "Use one label type."
        )
    return np.union1d(classes, labels)
