"""Transfers and casts that work on NumPy, PyTorch and CuPy arrays through the array API."""

from typing import Any

import numpy as np

from nervura.errors import import_extra
from nervura.kernels.arrays import get_library_name


def get_namespace(array: Any) -> Any:
    """Return the array API namespace of `array`."""
    if isinstance(array, np.ndarray):
        return np
    return import_extra("array_api_compat", "gpu").array_namespace(array)


def copy_to_device(reference: Any, values: Any) -> Any:
    """Return the NumPy array `values` in the library, and on the device, of `reference`."""
    if isinstance(reference, np.ndarray):
        return values
    # PyTorch warns about read-only arrays and rejects negative strides.
    contiguous = np.require(values, requirements=["C", "W"])
    return get_namespace(reference).asarray(contiguous, device=reference.device)


def copy_to_host(array: Any) -> Any:
    """Return `array` as a NumPy array."""
    if isinstance(array, np.ndarray):
        return array
    if get_library_name(array) == "array_api_strict":
        return np.from_dlpack(array, device="cpu").copy()  # The view may be read-only.
    # Older releases of PyTorch and CuPy cannot export GPU memory to the host through DLPack.
    return np.asarray(import_extra("array_api_compat", "gpu").to_device(array, "cpu"))


def cast_to_float64(array: Any) -> Any:
    """Return `array` as float64 on the same device, copying it only if necessary."""
    xp = get_namespace(array)
    return xp.astype(array, xp.float64, copy=False)


def replace_nan_with_zero(array: Any) -> Any:
    """Return a copy of `array` with 0 in place of each NaN."""
    xp = get_namespace(array)
    return xp.where(xp.isnan(array), xp.zeros_like(array), array)
