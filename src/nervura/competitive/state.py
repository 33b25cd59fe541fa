"""The fitted state that quantizers and prototype classifiers share, and its kernel layout."""

from typing import Protocol

import numpy as np

from nervura.checks import require_array
from nervura.data.source import DataSource
from nervura.data.statistics import DataStatistics
from nervura.kernels.arrays import Floats
from nervura.search.online import OnlineKernelState, choose_dtype, make_online_state
from nervura.training.batches import OnlineBatch


class CompetitiveState(Protocol):
    """Prototypes, with the feature statistics of the first training rows."""

    prototypes_: Floats
    mean_: Floats
    deviations_: Floats


def compute_feature_statistics(source: DataSource) -> tuple[Floats, Floats]:
    """Return the mean and the standard deviation of each feature."""
    statistics = DataStatistics(source)
    return statistics.mean, statistics.deviations


def check_feature_statistics(model: CompetitiveState) -> None:
    """Raise NervuraError unless `mean_` and `deviations_` have one finite value per feature."""
    require_array("mean_", model.mean_, model.prototypes_.shape[1:])
    require_array("deviations_", model.deviations_, model.prototypes_.shape[1:])


def prepare_kernel_inputs(
    model: CompetitiveState, batch: OnlineBatch, n_spare_units: int = 0
) -> tuple[OnlineKernelState, Floats]:
    """Return a copy of the prototypes in SIMD layout, and the batch's rows in the same dtype.

    The `n_spare_units` extra slots have an infinite bias, so they cannot win until it is cleared.
    """
    source, prototypes = batch.source, model.prototypes_
    dtype = choose_dtype(source.X.dtype, model.mean_, model.deviations_, prototypes)
    if n_spare_units:
        prototypes = np.pad(prototypes, ((0, n_spare_units), (0, 0)))
    state = make_online_state(prototypes, source.metric, dtype, source.has_missing_values, None)
    state.biases.ravel()[len(model.prototypes_) :] = np.inf
    return state, batch.get_rows(dtype)
