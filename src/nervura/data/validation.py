"""Validation of the rows, targets and weights that users pass. Kernels rely on these checks."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_array, check_consistent_length, validate_data

from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Rows, get_library_name
from nervura.kernels.missing_values import scan_values
from nervura.kernels.threads import CHUNK_SIZE, make_row_chunks, map_parallel

MAX_MAGNITUDE = 1e150
"""Above this absolute value, squared distances can overflow float64."""
_FLOAT_DTYPES = [np.dtype(np.float64), np.dtype(np.float32)]


def check_rows(estimator: Any, X: Any, *, reset: bool) -> tuple[Rows, bool]:
    """Return `X` as a float array or a canonical CSR matrix, and whether it contains NaN.

    With `reset`, record the feature count and names on `estimator`. Otherwise, check against them.
    A memory map keeps its dtype for an estimator that reads it in chunks, so it is not copied.
    """
    can_skip_conversion = _is_float_matrix(X) and not hasattr(estimator, "feature_names_in_")
    if can_skip_conversion and reset:
        estimator.n_features_in_ = X.shape[1]
    elif not (can_skip_conversion and X.shape[1] == estimator.n_features_in_):
        if get_library_name(X) == "dask":
            raise NervuraError(
                "X is a Dask collection, which only SOM, LBG and NeuralGas accept, for batch "
                "training, predict, transform and score. Pass a sample after calling compute()."
            )
        keeps_dtype = (
            reset and isinstance(X, np.memmap) and getattr(estimator, "_supports_remote_fit", False)
        )
        X = validate_data(
            estimator,
            X,
            reset=reset,
            dtype="numeric" if keeps_dtype else _FLOAT_DTYPES,
            accept_sparse="csr",
            ensure_all_finite=False,
        )
    if sparse.issparse(X):
        if not X.has_canonical_format:
            X = X.copy()
            X.sum_duplicates()
        if _check_chunk(X.data):
            raise NervuraError(
                "X is a sparse matrix that contains NaN. Missing values need dense input: pass "
                "X.toarray()."
            )
        return X, False
    return X, check_magnitudes(X, estimator.n_jobs)


def check_magnitudes(X: Floats, n_jobs: int | None) -> bool:
    """Raise if a value of `X` exceeds `MAX_MAGNITUDE`. Return whether `X` contains NaN."""
    if X.size < 2 * CHUNK_SIZE:
        return _check_chunk(X)
    X = X.reshape(-1, 1, order="F") if X.flags.f_contiguous else X
    return any(map_parallel(lambda chunk: _check_chunk(X[chunk]), make_row_chunks(X), n_jobs))


def _is_float_matrix(X: Any) -> bool:
    """Return whether `X` can skip `validate_data`, which is slower than a one-row prediction."""
    return bool(type(X) is np.ndarray and X.dtype in _FLOAT_DTYPES and X.ndim == 2 and X.size)


def _check_chunk(values: Floats, name: str = "X") -> bool:
    max_magnitude, has_nan = scan_values(values)
    if max_magnitude == math.inf:
        raise NervuraError(f"{name} contains infinity. Replace it with NaN to mark it as missing.")
    if max_magnitude > MAX_MAGNITUDE:
        raise NervuraError(
            f"{name} contains a value of magnitude {max_magnitude:.3g}, above the limit of "
            f"{MAX_MAGNITUDE}. Rescale it."
        )
    return has_nan


def require_targets(estimator: Any, X: Rows, y: Any) -> None:
    """Raise if `y` is None or its length differs from that of `X`."""
    if y is None:
        raise NervuraError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    check_consistent_length(X, y if hasattr(y, "__len__") else np.asarray(y))


def check_initial_prototypes(init: Any, *, allow_nd: bool = False) -> Floats:
    """Return a validated, C-contiguous float64 copy of the array parameter `init`."""
    prototypes: Floats = check_array(
        init, dtype=np.float64, order="C", copy=True, allow_nd=allow_nd, input_name="init"
    )
    _check_chunk(prototypes, "init")
    return prototypes


def check_weights(weights: Any, length: int, name: str = "sample_weight") -> Floats | None:
    """Return the parameter `name` as `length` non-negative float64 weights. None stays None."""
    if weights is None:
        return None
    if isinstance(weights, Real):
        weights = np.full(length, weights)
    validated: Floats = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if validated.shape != (length,):
        raise NervuraError(f"{name} must have shape ({length},), not {validated.shape}.")
    if validated.min() < 0:
        raise NervuraError(f"{name} must not be negative, but contains {validated.min()}.")
    if not validated.any():
        raise NervuraError(f"{name} is all zero. At least one weight must be positive.")
    return validated


def find_nonempty_columns(X: Floats, is_usable: Bools) -> Bools:
    """Return a mask of the columns that are not all NaN in `X[is_usable]`."""
    is_nonempty = np.zeros(X.shape[1], bool)
    for chunk in make_row_chunks(X):
        is_nonempty |= ~np.isnan(X[chunk][is_usable[chunk]]).all(axis=0)
        if is_nonempty.all():
            break
    return is_nonempty


def require_values(usable_count: int, is_nonempty: Bools, column_names: Sequence[Any]) -> None:
    """Raise if the training data has no usable row, or has a column that is all NaN."""
    if not usable_count:
        raise NervuraError(
            "X has no row to train on: every row is all NaN, has weight 0 or, under the cosine "
            "metric, is all zero. Pass at least one other row."
        )
    if not is_nonempty.all():
        name = column_names[int(is_nonempty.argmin())]
        raise NervuraError(f"Column {name!r} has no values: it is all NaN. Remove it from X.")
