"""Kernels that detect, count and fill the NaNs of dense arrays."""

import functools
from typing import Any

import numpy as np

from nervura.kernels.arrays import Floats, Ints, as_floats, make_readonly
from nervura.kernels.compiler import kernel
from nervura.kernels.threads import make_row_chunks


def scan_values(values: Floats) -> tuple[float, bool]:
    """Return the largest absolute value in `values`, ignoring NaN, and whether any is NaN."""
    flat = as_floats(values).ravel("K")
    patterns, max_magnitude = _get_bit_patterns(flat.dtype), np.zeros(1, flat.dtype)
    bits = make_readonly(flat.view(patterns.dtype))
    has_nan = _scan_bits(bits, patterns, max_magnitude.view(patterns.dtype))
    return max_magnitude.item(), has_nan


@functools.cache
def _get_bit_patterns(dtype: np.dtype[Any]) -> Ints:
    """Return the bits of 0 and of infinity in `dtype`, and the mask that clears the sign bit."""
    zero, infinity, sign = np.array([0, np.inf, -0.0], dtype).view(f"i{dtype.itemsize}")
    return np.array([zero, infinity, ~sign])


@kernel
def _scan_bits(bits: Ints, patterns: Ints, max_magnitude: Ints) -> bool:
    """Write the largest non-NaN magnitude to `max_magnitude[0]`. Return whether there is a NaN.

    IEEE 754 magnitudes sort like their bit patterns, with NaN above infinity, and LLVM vectorizes
    an integer maximum.
    """
    cast_to_input_type, (zero, infinity, sign_mask) = bits.dtype.type, patterns
    max_with_nan = max_without_nan = zero
    for i in range(len(bits)):
        magnitude = cast_to_input_type(bits[i] & sign_mask)
        max_with_nan = max(max_with_nan, magnitude)
        max_without_nan = max(max_without_nan, magnitude if magnitude <= infinity else zero)
    max_magnitude[0] = max_without_nan
    return bool(max_with_nan > infinity)


def count_missing_values(X: Floats) -> Ints:
    """Return the number of NaNs in each row of `X`."""
    counts = np.empty(len(X), np.int64)
    for chunk in make_row_chunks(X):
        _write_missing_counts(make_readonly(X[chunk]), counts[chunk])
    return counts


@kernel
def _write_missing_counts(X: Floats, counts: Ints) -> None:
    for i in range(len(X)):
        count = 0
        for f in range(X.shape[1]):
            count += X[i, f] != X[i, f]
        counts[i] = count


@kernel
def fill_missing_values(
    X: Floats, row_indices: Ints, prototypes: Floats, units: Ints, factors: Floats
) -> None:
    """Replace in place the NaNs of `X[row_indices[i]]` from `factors[i] * prototypes[units[i]]`."""
    for i in range(len(row_indices)):
        x, prototype, factor = X[row_indices[i]], prototypes[units[i]], factors[i]
        for f in range(len(x)):
            estimate = factor * prototype[f]
            x[f] = x[f] if x[f] == x[f] else estimate
