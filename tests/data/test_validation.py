import numpy as np
import pytest
from scipy import sparse

from nervura import SOM, NervuraError
from nervura.data.validation import check_initial_prototypes, check_magnitudes, check_weights


@pytest.mark.parametrize("order", ["C", "F"])
def test_nan_is_detected_in_the_last_chunk(order):
    X = np.zeros((600_000, 2), "f4", order)
    assert not check_magnitudes(X, -1)
    X[-1, -1] = np.nan
    assert check_magnitudes(X, -1)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.array([[1.0, -2e200]]), r"X contains a value of magnitude 2e\+200"),
        (sparse.csr_array([[1.0, np.nan]]), r"sparse matrix that contains NaN.*toarray"),
        (np.full((3, 2), np.nan), "no row to train on"),
    ],
)
def test_an_error_names_the_defect_in_the_rows(X, message):
    with pytest.raises(NervuraError, match=message):
        SOM((2, 2)).fit(X)


def test_oversized_initial_prototypes_are_rejected():
    with pytest.raises(NervuraError, match=r"init contains a value of magnitude 1e\+151"):
        check_initial_prototypes([[0, 1e151]])


@pytest.mark.parametrize(
    ("weights", "message"),
    [([1, 2], r"shape \(3,\), not \(2,\)"), ([1, -2, 3], "contains -2"), (0, "all zero")],
)
def test_invalid_weights_are_rejected(weights, message):
    with pytest.raises(NervuraError, match=f"sample_weight.*{message}"):
        check_weights(weights, 3)
