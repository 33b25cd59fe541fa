"""Portable SIMD operations for kernels.

A `Vector` holds `LANES` floats and supports lane-wise `+ - * /`. It is wider than one register,
and LLVM splits it into as many registers as the target needs, so one kernel serves AVX-512, AVX2,
SSE and Arm. An int32 vector supports `+` and `&`, and holds either sums of products or a packed
pair of int16 values in each lane.

An array of vectors is C-contiguous, with a last axis of length `LANES`. Indices are not checked.
"""

import operator
import platform
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from nervura.kernels import vector_ir

type Vector = Any
"""The annotation for a SIMD vector, which exists only in compiled code."""


def _choose_lane_count() -> int:
    """Return the lane count at which six accumulators and their operands fit in the registers."""
    features = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    enabled = features.split(",")
    if "+avx512f" in enabled:
        return 32
    return 16 if "+avx" in enabled or platform.machine().lower() in {"arm64", "aarch64"} else 8


LANES = _choose_lane_count()
HAS_FAST_FMA_PAIRS = platform.machine().lower() in {"x86_64", "amd64"}
"""Whether `fma_pairs` is faster than two calls of `fma`. It is correct on every processor."""


class _VectorType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: _VectorType) -> None:
        element_type = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element_type, LANES))


register_model(_VectorType)(_VectorModel)


def _infer_common_type(first: Any, *others: Any) -> Any:
    """Return the vector type of all the arguments, or None if they do not share one."""
    return first if isinstance(first, _VectorType) and all(t == first for t in others) else None


def _register_operation(
    function: Any,
    emit: Callable[..., Any],
    arity: int,
    infer_type: Callable[..., Any] = _infer_common_type,
) -> None:
    """Implement `function` in kernels for `arity` vector arguments.

    `emit` receives the IR builder and the argument values. `infer_type` receives the argument
    types and returns the result type.
    """
    typers = {  # Numba needs named parameters in a typer.
        1: lambda a: infer_type(a),
        2: lambda a, b: infer_type(a, b),
        3: lambda a, b, c: infer_type(a, b, c),
        4: lambda a, b, c, d: infer_type(a, b, c, d),
    }
    type_callable(function)(lambda _: typers[arity])
    lower_builtin(function, *[_VectorType] * arity)(
        lambda _, builder, __, arguments: emit(builder, *arguments)
    )


def _define_operation(
    emit: Callable[..., Any], arity: int, infer_type: Callable[..., Any] = _infer_common_type
) -> Callable[..., Any]:
    """Return a new function that kernels can call. See `_register_operation`."""

    def stub(*arguments: Any) -> Any:
        raise TypeError("SIMD operations can be called only from compiled kernels.")

    _register_operation(stub, emit, arity, infer_type)
    return stub


_register_operation(operator.add, vector_ir.emit_add, 2)
_register_operation(operator.sub, ir.IRBuilder.fsub, 2)
_register_operation(operator.mul, ir.IRBuilder.fmul, 2)
_register_operation(operator.truediv, ir.IRBuilder.fdiv, 2)
_register_operation(operator.and_, ir.IRBuilder.and_, 2)

fma = _define_operation(partial(vector_ir.emit_intrinsic_call, "fmuladd"), 3)
"""`fma(a, b, c)` returns `a * b + c`."""
absolute = _define_operation(partial(vector_ir.emit_intrinsic_call, "fabs"), 1)
sqrt = _define_operation(partial(vector_ir.emit_intrinsic_call, "sqrt"), 1)
exp = _define_operation(vector_ir.emit_exp, 1)
"""`exp(a)` is accurate to a few ULPs. It clips `a` to the range -60 to 60."""
minimum = _define_operation(vector_ir.emit_minimum, 2)
maximum = _define_operation(vector_ir.emit_maximum, 2)
reduce_min = _define_operation(
    partial(vector_ir.emit_reduction, vector_ir.emit_minimum), 1, lambda a: a.dtype
)
"""`reduce_min(a)` returns the smallest lane."""
reduce_sum = _define_operation(
    partial(vector_ir.emit_reduction, ir.IRBuilder.fadd), 1, lambda a: a.dtype
)
"""`reduce_sum(a)` returns the sum of the lanes."""
compare_less = _define_operation(vector_ir.emit_compare_less, 2, lambda *_: types.int64)
"""`compare_less(a, b)` returns a bit mask in which bit i is set if `a[i] < b[i]`."""
select_less = _define_operation(vector_ir.emit_select_less, 4)
"""`select_less(a, b, c, d)` returns `c` in the lanes where `a < b`, and `d` in the rest."""
keep_greater = _define_operation(vector_ir.emit_keep_greater, 2)
"""`keep_greater(a, threshold)` returns `a` where it exceeds `threshold`, and infinity elsewhere."""
convert_to_float = _define_operation(
    lambda builder, a, like: builder.sitofp(a, like.type), 2, lambda _, like: like
)
"""`convert_to_float(a, like)` converts an int32 vector to the type of the vector `like`."""
pack_pairs = _define_operation(vector_ir.emit_pack_pairs, 2, lambda *_: _VectorType(types.int32))
"""`pack_pairs(a, b)` rounds floats to int16, NaN to -32768, and packs `a[i], b[i]` in lane i."""
subtract_pairs = _define_operation(vector_ir.emit_subtract_pairs, 2)
"""`subtract_pairs(a, b)` returns `a - b` for both members of each pair."""
fma_pairs = _define_operation(vector_ir.emit_fma_pairs, 3)
"""`fma_pairs(a, b, c)` returns `c` plus the dot product of the pairs `a[i]` and `b[i]`."""


def _emit_address(context: Any, builder: Any, signature: Any, arguments: Any, size: int) -> Any:
    """Return a pointer to `array[index]`, an item of `size` scalars, from the first 2 arguments."""
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    shape = cgutils.unpack_tuple(builder, array.shape)
    offset = context.get_constant(types.intp, 0)
    for axis, index in enumerate(cgutils.unpack_tuple(builder, arguments[1])):
        intp_index = context.cast(builder, index, signature.args[1][axis], types.intp)
        offset = builder.add(builder.mul(offset, shape[axis]), intp_index)
    return builder.gep(array.data, [builder.mul(offset, offset.type(size))], inbounds=True)


def _define_load(_: Any, array: Any, index: Any) -> Any:
    def emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector_type = context.get_value_type(signature.return_type)
        address = _emit_address(context, builder, signature, arguments, LANES)
        return builder.load(builder.bitcast(address, vector_type.as_pointer()), align=4)

    return _VectorType(array.dtype)(array, index), emit_load


def _define_store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, value = _emit_address(context, builder, signature, arguments, LANES), arguments[2]
        builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(array, index, _VectorType(array.dtype)), emit_store


def _define_broadcast(_: Any, array: Any, index: Any) -> Any:
    def emit_broadcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        scalar = builder.load(_emit_address(context, builder, signature, arguments, 1))
        return vector_ir.emit_splat(builder, scalar, LANES)

    return _VectorType(array.dtype)(array, index), emit_broadcast


def _define_splat(_: Any, scalar: Any, like: Any) -> Any:
    def emit_splat(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = context.cast(builder, arguments[0], scalar, like.dtype)
        return vector_ir.emit_splat(builder, value, LANES)

    return _VectorType(like.dtype)(scalar, like), emit_splat


def _define_find_first_lane(_: Any, mask: Any) -> Any:
    def emit_cttz(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit_cttz


load = intrinsic(_define_load)
"""`load(array, (i, j))` returns the vector `array[i, j, :]`."""
store = intrinsic(_define_store)
"""`store(array, (i, j), vector)` assigns to `array[i, j, :]`."""
broadcast = intrinsic(_define_broadcast)
"""`broadcast(array, (i, j))` returns a vector with the scalar `array[i, j]` in every lane."""
splat = intrinsic(_define_splat)
"""`splat(scalar, like)` fills a vector that has the dtype of the array or vector `like`."""
find_first_lane = intrinsic(_define_find_first_lane)
"""`find_first_lane(mask)` returns the index of the lowest set bit of a nonzero mask."""
