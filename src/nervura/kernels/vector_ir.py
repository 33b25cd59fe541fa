"""Emitters of LLVM IR for the operations of `simd`.

Each takes an llvmlite `IRBuilder` and IR values, and works for any power-of-two lane count.
"""

import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils

_INT32 = ir.IntType(32)


def _make_constant(vector_type: Any, value: float) -> Any:
    return vector_type([value] * vector_type.count)


def _select_lanes(builder: Any, vector: Any, lanes: range | list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(list(lanes)))


def emit_intrinsic_call(name: str, builder: Any, *vectors: Any) -> Any:
    """Call the lane-wise intrinsic `llvm.<name>` on `vectors`."""
    vector_type = vectors[0].type
    function_type = ir.FunctionType(vector_type, [vector_type] * len(vectors))
    symbol = f"llvm.{name}.v{vector_type.count}{vector_type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, function_type, symbol)
    return builder.call(function, vectors)


def emit_splat(builder: Any, scalar: Any, lane_count: int) -> Any:
    """Copy `scalar` to each of `lane_count` lanes."""
    undefined = ir.VectorType(scalar.type, lane_count)(ir.Undefined)
    vector = builder.insert_element(undefined, scalar, _INT32(0))
    return _select_lanes(builder, vector, [0] * lane_count)


def emit_add(builder: Any, a: Any, b: Any) -> Any:
    """Add two float vectors or two int32 vectors."""
    return builder.add(a, b) if a.type.element == _INT32 else builder.fadd(a, b)


def _emit_less(builder: Any, a: Any, b: Any) -> Any:
    return (builder.icmp_signed if a.type.element == _INT32 else builder.fcmp_ordered)("<", a, b)


def emit_select_less(builder: Any, a: Any, b: Any, if_less: Any, otherwise: Any) -> Any:
    """Select `if_less` in the lanes where `a < b`, and `otherwise` in the rest."""
    return builder.select(_emit_less(builder, a, b), if_less, otherwise)


def emit_minimum(builder: Any, a: Any, b: Any) -> Any:
    """Select the smaller of `a` and `b` in each lane, or `b` if either is NaN."""
    return emit_select_less(builder, a, b, a, b)


def emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    """Select the larger of `a` and `b` in each lane, or `b` if either is NaN."""
    return emit_select_less(builder, b, a, a, b)


def _emit_clip(builder: Any, a: Any, low: float, high: float) -> Any:
    a = emit_maximum(builder, a, _make_constant(a.type, low))
    return emit_minimum(builder, a, _make_constant(a.type, high))


def emit_compare_less(builder: Any, a: Any, b: Any) -> Any:
    """Pack the lane-wise result of `a < b` into the low bits of an int64."""
    mask = builder.bitcast(_emit_less(builder, a, b), ir.IntType(a.type.count))
    return builder.zext(mask, ir.IntType(64))


def emit_keep_greater(builder: Any, a: Any, threshold: Any) -> Any:
    """Replace with infinity each lane of `a` that does not exceed `threshold`."""
    is_greater = builder.fcmp_ordered(">", a, threshold)
    return builder.select(is_greater, a, _make_constant(a.type, math.inf))


def emit_reduction(emit_operation: Callable[..., Any], builder: Any, vector: Any) -> Any:
    """Reduce `vector` to a scalar by repeatedly applying `emit_operation` to its two halves."""
    while half := vector.type.count // 2:
        low = _select_lanes(builder, vector, range(half))
        high = _select_lanes(builder, vector, range(half, 2 * half))
        vector = emit_operation(builder, low, high)
    return builder.extract_element(vector, _INT32(0))


def emit_exp(builder: Any, x: Any) -> Any:
    """Compute exp(x) as 2^n times a Taylor series in the remainder x - n ln 2."""

    def emit_fma(a: Any, b: Any, c: Any) -> Any:
        return emit_intrinsic_call("fmuladd", builder, a, b, c)

    is_float32 = x.type.element == ir.FloatType()
    total_bits, mantissa_bits, n_terms = (32, 23, 8) if is_float32 else (64, 52, 14)
    x = _emit_clip(builder, x, -60.0, 60.0)
    # Adding this constant rounds to an integer n, and leaves the biased exponent of 2^n in the
    # low bits.
    exponent_bias = 2 ** (total_bits - mantissa_bits - 2) - 1
    shift = _make_constant(x.type, 1.5 * 2**mantissa_bits + exponent_bias)
    shifted = emit_fma(x, _make_constant(x.type, 1 / math.log(2)), shift)
    n = builder.fsub(shifted, shift)
    for term in (-0.693359375, 2.1219444005469058e-4):  # Sum to -ln 2. The first is exact.
        x = emit_fma(n, _make_constant(x.type, term), x)
    series = _make_constant(x.type, 1 / math.factorial(n_terms - 1))
    for k in range(n_terms - 2, -1, -1):
        series = emit_fma(series, x, _make_constant(x.type, 1 / math.factorial(k)))
    bits_type = ir.VectorType(ir.IntType(total_bits), x.type.count)
    bits = builder.bitcast(shifted, bits_type)
    power_of_two = builder.shl(bits, _make_constant(bits_type, mantissa_bits))
    return builder.fmul(series, builder.bitcast(power_of_two, x.type))


def emit_pack_pairs(builder: Any, low: Any, high: Any) -> Any:
    """Round two float vectors to int16 with saturation, and pack them into one int32 vector."""
    pairs_type = ir.VectorType(_INT32, low.type.count)

    def emit_rounding(a: Any) -> Any:
        clipped = _emit_clip(builder, a, -32768.0, 32767.0)
        return builder.fptosi(emit_intrinsic_call("rint", builder, clipped), pairs_type)

    low = builder.and_(emit_rounding(low), _make_constant(pairs_type, 0xFFFF))
    return builder.or_(low, builder.shl(emit_rounding(high), _make_constant(pairs_type, 16)))


def _unpack_pairs(builder: Any, pairs: Any) -> Any:
    return builder.bitcast(pairs, ir.VectorType(ir.IntType(16), 2 * pairs.type.count))


def emit_subtract_pairs(builder: Any, a: Any, b: Any) -> Any:
    """Subtract packed int16 values."""
    difference = builder.sub(_unpack_pairs(builder, a), _unpack_pairs(builder, b))
    return builder.bitcast(difference, a.type)


def emit_fma_pairs(builder: Any, a: Any, b: Any, total: Any) -> Any:
    """Add each pair's dot product to `total`, in the pattern of x86's `pmaddwd` and `vpdpwssd`."""
    wide_type = ir.VectorType(_INT32, 2 * a.type.count)
    products = builder.mul(*(builder.sext(_unpack_pairs(builder, v), wide_type) for v in (a, b)))
    even = _select_lanes(builder, products, range(0, wide_type.count, 2))
    odd = _select_lanes(builder, products, range(1, wide_type.count, 2))
    return builder.add(builder.add(even, odd), total)
