"""Validation of scikit-learn objects in a model file, which have no `check_state` method."""

import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from nervura.checks import require_instance
from nervura.errors import NervuraError


def validate_sklearn_state(estimator: Any) -> None:
    """Raise an exception unless a loaded pipeline, scaler or PCA is usable."""
    from sklearn.pipeline import Pipeline  # Most models have no scikit-learn object.

    if isinstance(estimator, Pipeline):
        if not estimator.steps:
            raise NervuraError(f"A Pipeline has steps={estimator.steps!r}; expected at least one.")
        for name, step in estimator.steps:
            require_instance("The name of a step", name, str)
            if step not in (None, "passthrough"):
                require_instance(f"Step {name!r}", step, BaseEstimator)
    elif hasattr(estimator, "n_features_in_"):
        _transform_one_row(copy.copy(estimator))


def _transform_one_row(transformer: Any) -> None:
    """Use every fitted array of `transformer`, whichever version of scikit-learn defines it."""
    state = vars(transformer)
    state.pop("feature_names_in_", None)
    # The arrays bound the size of the row, whereas a corrupt n_features_in_ could be huge.
    widths = [value.shape[-1] for value in state.values() if getattr(value, "ndim", 0)]
    if not widths:
        state["n_features_in_"] = 1
    with np.errstate(all="ignore"):
        transformer.transform(np.zeros((1, max(widths, default=1))))
