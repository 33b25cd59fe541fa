"""Dask collections and memory maps train the same model as arrays in memory."""

import os
import signal
import tracemalloc

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from support.remote_sources import (
    MODELS,
    assert_fit_matches_memory,
    assert_rejects_invalid_rows,
    assert_row_access_matches_memory,
    make_rows,
)

from nervura import LVQ, SOM, NervuraError, NeuralGas, load, save


def to_dask_array(X):
    return da.from_array(X, chunks=(700, 2))


def to_dask_frame(X):
    return dd.from_pandas(pd.DataFrame(X), npartitions=3)


@pytest.mark.parametrize("has_missing_values", [False, True])
@pytest.mark.parametrize("to_remote", [to_dask_array, to_dask_frame])
@pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
def test_fit_matches_the_in_memory_fit(model, to_remote, has_missing_values):
    assert_fit_matches_memory(model, has_missing_values, to_remote, lambda array: array.compute())


@pytest.mark.parametrize("has_missing_values", [False, True])
@pytest.mark.parametrize("to_remote", [to_dask_array, to_dask_frame])
def test_row_access_matches_the_in_memory_source(to_remote, has_missing_values):
    assert_row_access_matches_memory(has_missing_values, to_remote)


def test_predictions_are_lazy():
    def raise_on_compute(block):
        raise RuntimeError("computed")

    X = to_dask_array(make_rows()).map_blocks(raise_on_compute, meta=np.empty((0, 0)))
    winners = SOM((3, 3)).fit(make_rows()).predict(X)
    with pytest.raises(RuntimeError, match="computed"):
        winners.compute()


def test_a_dask_frame_sets_feature_names_and_the_model_can_be_saved(tmp_path):
    frame = pd.DataFrame(make_rows(), columns=list("abcde"))
    som = SOM((3, 3)).fit(dd.from_pandas(frame, npartitions=2))
    save(som, tmp_path / "m")
    assert_array_equal(load(tmp_path / "m").predict(frame), som.labels_.compute())
    with pytest.raises(ValueError, match="feature names"):
        som.predict(dd.from_pandas(frame[list("edcba")], npartitions=2))


def test_invalid_rows_are_rejected():
    assert_rejects_invalid_rows(to_dask_array)


@pytest.mark.parametrize("model", [SOM(training="online"), NeuralGas(), LVQ()])
def test_online_estimators_reject_dask_input(model):
    with pytest.raises(NervuraError, match="batch training"):
        model.fit(to_dask_array(make_rows()), np.arange(5000) % 2)


@pytest.mark.parametrize(("dtype", "order"), [("f4", "C"), ("f8", "F"), ("i2", "C")])
def test_a_memory_map_is_not_copied(tmp_path, dtype, order):
    X = (30 * np.random.default_rng(0).normal(size=(150_000, 200))).astype(dtype, order)
    np.save(tmp_path / "X.npy", X)
    expected = SOM((3, 3), random_state=0).fit(X)
    tracemalloc.start()
    som = SOM((3, 3), random_state=0, n_jobs=1).fit(np.load(tmp_path / "X.npy", mmap_mode="r"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_array_equal(som.prototypes_, expected.prototypes_)


@pytest.mark.slow
def test_killing_a_worker_during_fit_does_not_change_the_model():
    X, som = (
        make_rows(has_missing_values=True, n_rows=60_000),
        SOM((8, 8), n_epochs=8, random_state=0),
    )
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as client:
        dask_rows = da.from_array(X, chunks=(5000, -1))
        expected, worker_pid = clone(som).fit(dask_rows), min(client.run(os.getpid).values())
        for progress in som.fit_steps(dask_rows):
            if progress.done == 3:
                os.kill(worker_pid, signal.SIGKILL)
        assert worker_pid not in client.run(os.getpid).values()
    assert_array_equal(som.prototypes_, expected.prototypes_)
    assert_allclose(som.prototypes_, clone(som).fit(X).prototypes_, rtol=1e-9)
