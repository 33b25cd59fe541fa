"""The estimators that the common tests cover, discovered through the serialization registry."""

import numpy as np
from sklearn.base import BaseEstimator

import nervura
from nervura.serialization.registry import list_registered_types
from support.samples import make_blobs

ESTIMATORS = sorted(
    {
        cls
        for cls in [*list_registered_types().values(), *map(nervura.__getattr__, nervura.__all__)]
        if isinstance(cls, type)
        and issubclass(cls, BaseEstimator)
        and cls.__module__.startswith("nervura.")
    },
    key=lambda cls: cls.__name__,
)
TRAINABLE_ESTIMATORS = [cls for cls in ESTIMATORS if hasattr(cls, "fit_steps")]
BINARY_ESTIMATORS = [nervura.ART1, nervura.Hopfield]
REAL_VALUED_ESTIMATORS = [cls for cls in TRAINABLE_ESTIMATORS if cls not in BINARY_ESTIMATORS]


def make_training_data(estimator_class):
    """Return rows and labels that `estimator_class` accepts with its default parameters."""
    if estimator_class in BINARY_ESTIMATORS:
        return np.random.default_rng(0).integers(2, size=(6, 200)), np.arange(6) % 3
    return make_blobs()


def get_fitted_arrays(model):
    arrays = {name: value for name, value in vars(model).items() if isinstance(value, np.ndarray)}
    assert arrays
    return arrays
