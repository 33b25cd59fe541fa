"""The SIMD operations agree with NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from nervura.kernels import simd
from nervura.kernels.compiler import kernel


@kernel
def run_float_operations(operands, out):
    a, b = simd.load(operands, (0,)), simd.load(operands, (1,))
    simd.store(out, (0,), simd.exp(a))
    simd.store(out, (1,), simd.fma(a, b, simd.broadcast(operands, (1, 2))))
    simd.store(out, (2,), simd.sqrt(simd.absolute(a)) / (b + a * a - simd.splat(9, a)))
    simd.store(out, (3,), simd.select_less(a, b, simd.maximum(a, b), simd.minimum(a, b)))
    simd.store(out, (4,), simd.keep_greater(a, b))
    mask = simd.compare_less(a, b)
    return simd.reduce_min(a), simd.reduce_sum(a), mask, simd.find_first_lane(mask)


@kernel
def write_pair_distances(operands, out):
    a = simd.pack_pairs(simd.load(operands, (0,)), simd.load(operands, (1,)))
    b = simd.pack_pairs(simd.load(operands, (2,)), simd.load(operands, (3,)))
    differences = simd.subtract_pairs(a, b)
    simd.store(out, (0,), simd.fma_pairs(differences, differences, simd.splat(1, out)))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_operations(dtype):
    a, b = operands = np.array([np.linspace(50, -20, simd.LANES), np.arange(simd.LANES)], dtype)
    out, tolerance = np.empty((5, simd.LANES), dtype), 8 * float(np.finfo(dtype).eps)
    smallest, total, mask, first_lane = run_float_operations(operands, out)
    expected = [np.exp(a), a * b + b[2], np.sqrt(np.abs(a)) / (b + a * a - 9), b]
    assert_allclose(out[:4], expected, rtol=tolerance)
    assert_array_equal(out[4], np.where(a > b, a, np.inf))
    assert (smallest, total) == (-20, pytest.approx(15 * simd.LANES, rel=tolerance))
    assert [bool(mask >> lane & 1) for lane in range(simd.LANES)] == (a < b).tolist()
    assert first_lane == np.argmax(a < b)


def test_pairs_are_rounded_and_saturated():
    operands = np.random.default_rng(0).normal(scale=1000, size=(4, simd.LANES))
    operands[[0, 2], 0] = 1e9, 32_000
    operands[[1, 3], 1] = np.nan, -32_000
    out = np.empty((1, simd.LANES), np.int32)
    write_pair_distances(operands, out)
    rounded = np.nan_to_num(operands, nan=-32_768).clip(-32_768, 32_767).round()
    assert_array_equal(out[0], 1 + ((rounded[:2] - rounded[2:]) ** 2).sum(axis=0))
