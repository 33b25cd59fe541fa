"""Device arrays give the same results as arrays in memory. GPU tests skip without a GPU."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import array_api_strict
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.remote_sources import (
    MODELS,
    assert_fit_matches_memory,
    assert_rejects_invalid_rows,
    assert_row_access_matches_memory,
    make_rows,
)

from nervura import LBG, SOM, NervuraError


class Device(NamedTuple):
    to_remote: Callable
    to_local: Callable


def make_simulated_device():
    xp, device = array_api_strict, array_api_strict.Device("device1")  # NumPy cannot read it.

    def copy_to_numpy(array):
        assert array.device == device
        return np.from_dlpack(array.to_device(xp.Device("CPU_DEVICE")))

    return Device(lambda X: xp.asarray(X, device=device), copy_to_numpy)


def make_torch_device(device_type, request):
    torch = pytest.importorskip("torch")
    if device_type == "cuda" and not torch.cuda.is_available():
        pytest.skip("no GPU")
    request.addfinalizer(lambda: torch.set_float32_matmul_precision("highest"))
    torch.set_float32_matmul_precision("medium")  # Results must not depend on this setting.

    def copy_to_numpy(tensor):
        assert tensor.device.type == device_type
        return tensor.cpu().numpy()

    return Device(lambda X: torch.asarray(X, device=device_type), copy_to_numpy)


@pytest.fixture(
    params=["simulated", "torch cpu", "torch cpu without the NumPy view", "torch cuda", "cupy"]
)
def device(request, monkeypatch):
    if request.param == "torch cpu without the NumPy view":
        monkeypatch.setattr("nervura.data.device._view_cpu_tensor", lambda _: None)
        return make_torch_device("cpu", request)
    if request.param == "cupy":
        return Device(pytest.importorskip("cupy").asarray, lambda array: array.get())
    return (
        make_simulated_device()
        if request.param == "simulated"
        else make_torch_device(request.param.split()[1], request)
    )


@pytest.mark.parametrize("has_missing_values", [False, True])
@pytest.mark.parametrize("model", MODELS, ids=range(len(MODELS)))
def test_fit_matches_the_in_memory_fit(device, model, has_missing_values):
    assert_fit_matches_memory(model, has_missing_values, *device)


def test_invalid_rows_are_rejected(device):
    assert_rejects_invalid_rows(device.to_remote)


@pytest.mark.parametrize("has_missing_values", [False, True])
def test_row_access_matches_the_in_memory_source(device, has_missing_values):
    assert_row_access_matches_memory(has_missing_values, device.to_remote)


def test_sample_weight_matches_the_in_memory_fit(device):
    X, weights = make_rows(), np.arange(5000) % 3
    local = SOM((4, 4), random_state=0).fit(X, sample_weight=weights)
    remote = SOM((4, 4), random_state=0).fit(
        device.to_remote(X), sample_weight=device.to_remote(weights)
    )
    assert_allclose(remote.prototypes_, local.prototypes_, rtol=1e-9)
    assert_array_equal(remote.hits_, local.hits_)


@pytest.mark.parametrize("n_nearest", [1, 3])
@pytest.mark.parametrize("offset", [0, 1e4, 1e7])
def test_winners_are_exact_among_distant_groups_and_ties(device, offset, n_nearest):
    rng = np.random.default_rng(1)
    X = (rng.integers(4, size=(2000, 3)) + offset * rng.integers(2, size=(2000, 1))).astype("f4")
    costs = ((X[:, None].astype(float) - (X[:300].astype(float) + 0.5)) ** 2).sum(axis=2)
    actual = SOM.from_prototypes(X[:300].astype(float) + 0.5).nearest(
        device.to_remote(X), n_nearest
    )
    assert_array_equal(device.to_local(actual.units), costs.argsort(kind="stable")[:, :n_nearest])


@pytest.mark.parametrize("missing_fraction", [0, 0.3])
@pytest.mark.parametrize(("n_features", "size"), [(1, 1e-100), (32, 1), (32, 1e100), (77, 1)])
def test_winners_are_exact_between_close_prototypes(device, n_features, size, missing_fraction):
    rng = np.random.default_rng(2)
    centers = rng.normal(size=(9, n_features)).repeat(59, axis=0)
    points = centers + rng.normal(size=centers.shape) * np.logspace(-9, 0, len(centers))[:, None]
    X = np.asfortranarray(centers.repeat(3, axis=0) + 0.3 * rng.normal(size=(1593, n_features)))
    X[rng.random(X.shape) < missing_fraction] = np.nan
    X[:3] *= 1e40  # Outside the range of float32.
    som = SOM.from_prototypes(points * size)
    actual, expected = som.nearest(device.to_remote(X * size)), som.nearest(X * size)
    assert_array_equal(device.to_local(actual.units)[3:], expected.units[3:])
    assert_allclose(device.to_local(actual.distances), expected.distances, rtol=1e-13)


def test_an_outlier_does_not_reduce_the_accuracy_of_other_units(device):
    X = make_rows()
    X[0] = 1e15
    model = LBG(6, init=X[:6], n_epochs=2)
    assert_allclose(model.fit(device.to_remote(X)).prototypes_, model.fit(X).prototypes_, rtol=1e-9)


def test_integer_input_in_several_chunks_is_deterministic(device, monkeypatch):
    monkeypatch.setattr("nervura.search.device.MAX_TEMPORARY_SIZE", 2**15)
    X, som = (30 * make_rows()).astype(np.int16), SOM((4, 4), random_state=0)
    first = som.fit(device.to_remote(X)).prototypes_
    assert_array_equal(som.fit(device.to_remote(X)).prototypes_, first)
    assert_allclose(som.fit(X).prototypes_, first, rtol=1e-9)


def test_a_missing_extra_reports_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "array_api_compat", None)
    with pytest.raises(NervuraError, match=r'pip install ".\[gpu\]"'):
        SOM().fit(make_simulated_device().to_remote(make_rows()))
