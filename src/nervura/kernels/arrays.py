"""Array type aliases, and conversions to the array layouts that kernels are compiled for."""

import ctypes
import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Rows = Any
"""Validated input: a 2-D float array or a SciPy CSR matrix."""

CACHE_LINE_SIZE = 64


def allocate_aligned(shape: tuple[int, ...], dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Return an uninitialized array that is aligned to a cache line."""
    buffer = np.empty(math.prod(shape) + CACHE_LINE_SIZE, dtype)
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer.data))  # Faster than `.ctypes`.
    return np.ndarray(shape, dtype, buffer, -address % CACHE_LINE_SIZE)


def make_readonly(array: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    """Return `array` as a read-only, C-contiguous array, copying it only if necessary.

    Numba compiles one specialization for each layout and mutability, so inputs to kernels are
    normalized to this one.
    """
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


def as_floats(X: Rows) -> Rows:
    """Return `X` unchanged if it is float32 or float64, and otherwise cast to float64."""
    return X if X.dtype in (np.float32, np.float64) else X.astype(np.float64)


def take_rows(X: Rows, row_indices: Ints) -> Rows:
    """Return a floating-point copy of `X[row_indices]`."""
    is_c_contiguous = isinstance(X, np.ndarray) and X.flags.c_contiguous  # `take` is faster then.
    return as_floats(X.take(row_indices, axis=0) if is_c_contiguous else X[row_indices])


def get_library_name(X: Any) -> str:
    """Return the top-level package that defines the type of `X`, such as "numpy" or "dask"."""
    return type(X).__module__.partition(".")[0]


def to_dense(X: Rows) -> Floats:
    """Return `X` as a NumPy array, converting it if it is sparse."""
    return X if isinstance(X, np.ndarray) else np.asarray(X.toarray())
