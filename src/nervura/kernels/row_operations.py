"""Single-row operations for kernels, overloaded for dense arrays and `CsrMatrix`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload
from scipy.sparse import issparse

from nervura.kernels.arrays import CACHE_LINE_SIZE, Floats, Ints, Rows, make_readonly
from nervura.kernels.compiler import inline_fastmath


class CsrMatrix(NamedTuple):
    """The arrays of a SciPy CSR matrix, with fixed dtypes so that kernels compile only once."""

    indptr: Ints
    indices: Ints
    data: Floats


def to_kernel_matrix(X: Rows) -> Any:
    """Return `X` as a read-only array or, if it is sparse, as a `CsrMatrix`."""
    if not issparse(X):
        return make_readonly(X)
    return CsrMatrix(
        make_readonly(X.indptr, np.int64),
        make_readonly(X.indices, np.int32),
        make_readonly(X.data, np.float64),
    )


@inline_fastmath
def sum_squares(x: Floats) -> float:
    """Return the sum of the squares of `x` in float64, ignoring NaN."""
    total = 0.0
    for f in range(len(x)):
        value = np.float64(x[f])
        total += value * value if value == value else 0.0
    return total


def dot_row(X: Any, i: Any, w: Any) -> Any:
    """Return `X[i] @ w`. Only kernels can call this."""


def sum_row_squares(X: Any, i: Any) -> Any:
    """Return `X[i] @ X[i]`. Only kernels can call this."""


def add_row(X: Any, i: Any, factor: Any, w: Any) -> Any:
    """Add `factor * X[i]` to `w` in place. Only kernels can call this."""


def _overload_dot_row(X: Any, i: Any, w: Any) -> Callable[..., Any]:
    zero = getattr(np, str(w.dtype))(0)

    def dot_dense_row(X: Any, i: Any, w: Any) -> Any:
        total = zero
        for f in range(X.shape[1]):
            total += X[i, f] * w[f]
        return total

    def dot_sparse_row(X: Any, i: Any, w: Any) -> Any:
        total = 0.0
        for k in range(X.indptr[i], X.indptr[i + 1]):
            total += X.data[k] * w[X.indices[k]]
        return total

    return dot_dense_row if isinstance(X, types.Array) else dot_sparse_row


def _overload_sum_row_squares(X: Any, i: Any) -> Callable[..., Any]:
    def sum_dense_squares(X: Any, i: Any) -> Any:
        return sum_squares(X[i])

    def sum_sparse_squares(X: Any, i: Any) -> Any:
        return sum_squares(X.data[X.indptr[i] : X.indptr[i + 1]])

    return sum_dense_squares if isinstance(X, types.Array) else sum_sparse_squares


def _overload_add_row(X: Any, i: Any, factor: Any, w: Any) -> Callable[..., Any]:
    def add_dense_row(X: Any, i: Any, factor: Any, w: Any) -> Any:
        for f in range(X.shape[1]):
            w[f] += factor * X[i, f]

    def add_sparse_row(X: Any, i: Any, factor: Any, w: Any) -> Any:
        for k in range(X.indptr[i], X.indptr[i + 1]):
            w[X.indices[k]] += factor * X.data[k]

    return add_dense_row if isinstance(X, types.Array) else add_sparse_row


_JIT_OPTIONS = {"fastmath": {"reassoc", "contract"}, "forceinline": True, "_nrt": False}
overload(dot_row, jit_options=_JIT_OPTIONS)(_overload_dot_row)
overload(sum_row_squares, jit_options=_JIT_OPTIONS)(_overload_sum_row_squares)
overload(add_row, jit_options=_JIT_OPTIONS)(_overload_add_row)


def _define_prefetch_row(_: Any, X: Any, i: Any) -> Any:
    def emit_prefetches(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(X, types.Array):
            array, int32 = context.make_array(X)(context, builder, arguments[0]), ir.IntType(32)
            stride = cgutils.unpack_tuple(builder, array.strides)[0]
            start = builder.mul(arguments[1], stride)
            function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[int32] * 3])
            prefetch = cgutils.get_or_insert_function(
                builder.module, function_type, "llvm.prefetch.p0"
            )
            read_access, moderate_locality, data_cache = int32(0), int32(2), int32(1)
            byte_range = start, builder.add(start, stride), stride.type(CACHE_LINE_SIZE)
            with cgutils.for_range_slice(builder, *byte_range) as (offset, _):
                address = cgutils.pointer_add(builder, array.data, offset, cgutils.voidptr_t)
                builder.call(prefetch, [address, read_access, moderate_locality, data_cache])
        return context.get_dummy_value()

    return types.none(X, types.intp), emit_prefetches


prefetch_row = intrinsic(_define_prefetch_row)
"""`prefetch_row(X, i)` starts loading `X[i]` into the CPU cache. It ignores a `CsrMatrix`."""
