"""Assertions that the Dask and device tests share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from nervura import LBG, SOM, NervuraError, NeuralGas
from nervura.data.memory import ArraySource
from nervura.data.remote import get_remote_source_class
from nervura.data.source import find_usable_rows
from nervura.search.metrics import Metric

MODELS = [
    SOM((5, 6), random_state=0),
    SOM((4, 4), init="sample", metric="cosine", n_epochs=4, random_state=0),
    SOM((7,), metric="manhattan", feature_weights=[1, 0, 2, 1, 1], random_state=0),
    SOM((2, 4, 3), toroid=True, feature_weights=[1, 0, 2, 1, 1], random_state=0),
    SOM((3, 4), neighborhood="epanechnikov", final_radius=1.5, random_state=0),
    LBG(9, n_epochs=12, random_state=0),
    LBG(5, utility=True, init="k-means++", n_epochs=15, tolerance=0.01, random_state=0),
    NeuralGas(10, training="batch", n_epochs=4, random_state=0),
]


def make_rows(has_missing_values=False, dtype=np.float64, n_rows=5000):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 5)) * [3, 2, 1, 1, 1] + 4 * rng.integers(3, size=(n_rows, 1))
    if has_missing_values:
        X[rng.random(X.shape) < 0.15] = np.nan
        X[700:1400] = np.nan  # One whole Dask block.
    return X.astype(dtype)


def assert_fit_matches_memory(model, has_missing_values, to_remote, to_local):
    X = make_rows(has_missing_values, np.float32 if has_missing_values else np.float64)
    local, remote = clone(model).fit(X), clone(model).fit(to_remote(X))
    assert_allclose(remote.prototypes_, local.prototypes_, rtol=1e-9, atol=1e-10)
    assert_array_equal(to_local(remote.labels_), local.labels_)
    assert_array_equal(to_local(remote.predict(to_remote(X))), local.labels_)
    assert remote.score(to_remote(X)) == pytest.approx(local.score(X), rel=1e-9)
    for name in "hits_", "edges_":
        assert_array_equal(getattr(remote, name, 0), getattr(local, name, 0))
    for method in "transform", "predict_component":
        if hasattr(local, method):
            actual = to_local(getattr(remote, method)(to_remote(X)))
            assert_array_equal(actual, getattr(local, method)(X))


def assert_row_access_matches_memory(has_missing_values, to_remote):
    X, metric = make_rows(has_missing_values), Metric()
    row_indices = np.flatnonzero(find_usable_rows(X, has_missing_values, None, metric))
    local = ArraySource(X, has_missing_values, row_indices, None, metric, None)
    remote, _ = get_remote_source_class(to_remote(X)).from_array(to_remote(X), metric, None)
    assert_array_equal(remote.compute_bounds(), [np.nanmin(X, axis=0), np.nanmax(X, axis=0)])
    assert_array_equal(remote.take(slice(690, 720)), X[row_indices[690:720]])
    mask = np.arange(len(row_indices)) % 7 == 0
    assert_array_equal(remote.select_rows(mask).take(), X[row_indices[mask]])
    requests = [(50, (1,)), (10**6, (2,)), (20, (3,)), (50, (1,))]
    for request, sample in zip(requests, remote.iterate_samples(requests), strict=True):
        assert_array_equal(sample.take(), local.sample(*request).take())


def assert_rejects_invalid_rows(to_remote):
    for value, message in (np.inf, "infinity"), (np.nan, "Column 2 has no"):
        X = make_rows(has_missing_values=True)
        X[:, 2] = value
        with pytest.raises(NervuraError, match=message):
            SOM().fit(to_remote(X))
