"""The matrix multiplication microkernel of dense layers, on flat arrays.

A batch is stored in blocks of `LANES` features. The vector of row r in block b has the index
`b * row_capacity + r`, where `row_capacity` is the maximum batch size.
"""

from typing import NamedTuple

from nervura.kernels.arrays import Floats
from nervura.kernels.compiler import inline, subroutine
from nervura.kernels.simd import LANES, Vector, broadcast, fma, load, store


class BlockedMatrix(NamedTuple):
    """The left operand: a batch as rows by features or, if `transposed`, features by rows."""

    values: Floats
    first_block: int
    row_capacity: int
    transposed: bool


class StridedVectors(NamedTuple):
    """The right operand or the result: item k is the vector at index `start + k * stride`."""

    values: Floats
    start: int
    stride: int


@inline
def _compute_row_offset(left: BlockedMatrix, i: int) -> int:
    """Return the index of `left[i, 0]` in `left.values`."""
    if left.transposed:
        return (left.first_block + i // LANES) * left.row_capacity * LANES + i % LANES
    return (left.first_block * left.row_capacity + i) * LANES


@subroutine
def multiply_batch(
    left: BlockedMatrix,
    n_rows: int,
    n_terms: int,
    right: StridedVectors,
    bias: Vector,
    out: StridedVectors,
    scale_output: bool,
) -> None:
    """Set each `out[i]` to `bias + sum(left[i, k] * right[k])`, times `out[i]` if `scale_output`.

    Six rows share each load of `right`. The result for a row does not depend on the other rows.
    """
    A, B, C, last = left.values, right.values, out.values, n_rows - 1
    term_stride, block_stride = (
        (LANES, LANES * LANES) if left.transposed else (1, left.row_capacity * LANES)
    )
    for i0 in range(0, n_rows, 6):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        i4, i5 = min(i0 + 4, last), min(i0 + 5, last)
        a0, a1 = _compute_row_offset(left, i0), _compute_row_offset(left, i1)
        a2, a3 = _compute_row_offset(left, i2), _compute_row_offset(left, i3)
        a4, a5 = _compute_row_offset(left, i4), _compute_row_offset(left, i5)
        s0 = s1 = s2 = s3 = s4 = s5 = bias
        b = right.start
        for block in range((n_terms + LANES - 1) // LANES):
            k = block * block_stride
            for _ in range(min(LANES, n_terms - block * LANES)):
                w = load(B, (b,))
                s0 = fma(broadcast(A, (a0 + k,)), w, s0)
                s1 = fma(broadcast(A, (a1 + k,)), w, s1)
                s2 = fma(broadcast(A, (a2 + k,)), w, s2)
                s3 = fma(broadcast(A, (a3 + k,)), w, s3)
                s4 = fma(broadcast(A, (a4 + k,)), w, s4)
                s5 = fma(broadcast(A, (a5 + k,)), w, s5)
                k, b = k + term_stride, b + right.stride
        c0, c1 = out.start + i0 * out.stride, out.start + i1 * out.stride
        c2, c3 = out.start + i2 * out.stride, out.start + i3 * out.stride
        c4, c5 = out.start + i4 * out.stride, out.start + i5 * out.stride
        if scale_output:
            s0, s1, s2 = s0 * load(C, (c0,)), s1 * load(C, (c1,)), s2 * load(C, (c2,))
            s3, s4, s5 = s3 * load(C, (c3,)), s4 * load(C, (c4,)), s5 * load(C, (c5,))
        store(C, (c0,), s0)
        store(C, (c1,), s1)
        store(C, (c2,), s2)
        store(C, (c3,), s3)
        store(C, (c4,), s4)
        store(C, (c5,), s5)


@inline
def multiply_row(left: BlockedMatrix, n_terms: int, right: StridedVectors, bias: Vector) -> Vector:
    """Return `bias + sum(left[0, k] * right[k])`, rounded as `multiply_batch` rounds it."""
    for block in range((n_terms + LANES - 1) // LANES):
        offset = (left.first_block + block) * left.row_capacity * LANES
        for lane in range(min(LANES, n_terms - block * LANES)):
            w = load(right.values, (right.start + (block * LANES + lane) * right.stride,))
            bias = fma(broadcast(left.values, (offset + lane,)), w, bias)
    return bias
