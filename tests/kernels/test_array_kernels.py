"""The kernels that replace NumPy expressions agree with them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from nervura.kernels.missing_values import count_missing_values, scan_values
from nervura.kernels.projection import project_rows


@pytest.mark.parametrize("convert", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("n_directions", [1, 4, 13])
@pytest.mark.parametrize("shape", [(1, 3), (2051, 3), (70, 37), (301, 2000)])
def test_projection_equals_the_float64_product(shape, n_directions, convert):
    rng, offset = np.random.default_rng(0), 0 if convert is sparse.csr_array else 1e6
    X, center = (rng.normal(size=shape) + offset).astype("f4"), rng.normal(size=shape[1]) + offset
    directions, offsets = rng.normal(size=(n_directions, shape[1])), rng.normal(size=n_directions)
    actual = project_rows(convert(X), directions, -1, center=center, offsets=offsets)
    assert_allclose(actual, (X - center) @ directions.T + offsets, rtol=0, atol=1e-11)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("special_value", [0.0, -7.5, np.nan, -np.nan, -np.inf])
@pytest.mark.parametrize("index", [0, 50, 110])
def test_a_special_value_is_detected_at_any_index(dtype, special_value, index):
    X = np.linspace(-1, 2, 111).astype(dtype).reshape(3, 37)
    X.flat[index] = special_value
    assert scan_values(X) == scan_values(X.T) == (np.nanmax(np.abs(X)), np.isnan(special_value))
    assert_array_equal(count_missing_values(X), np.isnan(X).sum(axis=1))
