"""The layout of a layered network's weights in one flat array.

Each layer is a matrix with one row per input and a last row of biases. Its rows are zero-padded
to a multiple of the widest SIMD vector, so that the layout is the same on every processor.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from nervura.checks import require_memory
from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.training.constraints import ArrayLike, Integer, check_parameter

MAX_LANES = 32
FAN_IN, FAN_OUT, WEIGHT_OFFSET, STRIDE, INPUT_OFFSET, OUTPUT_OFFSET = range(6)
"""The columns of a layout. The last two are offsets into the activations of one row."""

LAYER_SIZE = Integer(1, 10**6)
HIDDEN_LAYER_SIZES = LAYER_SIZE | ArrayLike()


def pad_width(width: int) -> int:
    """Round `width` up to a multiple of `MAX_LANES`."""
    return -(-width // MAX_LANES) * MAX_LANES


def parse_hidden_layer_sizes(hidden_layer_sizes: Any) -> list[int]:
    """Validate an integer or a sequence of integers, and return it as a list."""
    sizes = list(hidden_layer_sizes) if np.iterable(hidden_layer_sizes) else [hidden_layer_sizes]
    for size in sizes:
        check_parameter("Each of hidden_layer_sizes", size, LAYER_SIZE)
    return sizes


def build_layout(layer_sizes: Sequence[int]) -> Ints:
    """Return a layout of shape `(n_layers, 6)`, given the widths from the input to the output."""
    layers, weight_offset, input_offset = [], 0, 0
    for fan_in, fan_out in pairwise(map(int, layer_sizes)):
        # A stride that is a multiple of 512 bytes would map all rows to a few cache sets.
        stride = pad_width(fan_out) + MAX_LANES * (pad_width(fan_out) % 128 == 0)
        output_offset = input_offset + pad_width(fan_in)
        layers.append((fan_in, fan_out, weight_offset, stride, input_offset, output_offset))
        weight_offset, input_offset = weight_offset + (fan_in + 1) * stride, output_offset
    require_memory(
        40.0 * weight_offset,
        f"A network of {weight_offset:,} weights",
        "Reduce hidden_layer_sizes.",
    )
    return np.array(layers, np.int64)


def get_layer_sizes(layout: Ints) -> list[int]:
    """Return the widths from the input to the output. This inverts `build_layout`."""
    return [int(layout[0, FAN_IN]), *layout[:, FAN_OUT].tolist()]


def count_weights(layout: Ints) -> int:
    """Return the length of the flat array, including its padding."""
    return int(layout[-1, WEIGHT_OFFSET] + (layout[-1, FAN_IN] + 1) * layout[-1, STRIDE])


def count_activations(layout: Ints) -> int:
    """Return the padded number of values that one row has in the input and all layers."""
    return int(layout[-1, OUTPUT_OFFSET]) + pad_width(int(layout[-1, FAN_OUT]))


def get_layer_views(weights: Floats, layout: Ints) -> list[Floats]:
    """Return a view of shape `(fan_in + 1, fan_out)` for each layer of the flat `weights`."""
    return [
        weights[offset : offset + (fan_in + 1) * stride].reshape(-1, stride)[:, :fan_out]
        for fan_in, fan_out, offset, stride, *_ in layout.tolist()
    ]


def flatten_layers(layers: Sequence[Floats], layout: Ints, dtype: DTypeLike) -> Floats:
    """Copy the matrices in `layers` to a new flat array."""
    weights = allocate_aligned((count_weights(layout),), dtype)
    weights[:] = 0
    for view, layer in zip(get_layer_views(weights, layout), layers, strict=True):
        view[:] = layer
    return weights


def resize_output_layer(layout: Ints, n_outputs: int) -> Ints:
    """Return the layout of the same network with `n_outputs` output units."""
    return build_layout([*get_layer_sizes(layout)[:-1], n_outputs])


def copy_to_layout(weights: Floats, layout: Ints, new_layout: Ints, output_indices: Ints) -> Floats:
    """Copy `weights` to `new_layout`, moving the outputs to `output_indices`. New ones are zero."""
    *hidden_layers, output_layer = get_layer_views(weights, layout)
    padded_output_layer = output_layer @ np.eye(new_layout[-1, FAN_OUT])[output_indices]
    return flatten_layers([*hidden_layers, padded_output_layer], new_layout, weights.dtype)
