"""The AdamW optimizer and its one-cycle schedule, for parameters in one flat array."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from nervura.checks import require_array
from nervura.kernels.arrays import Floats, Ints, allocate_aligned
from nervura.kernels.compiler import inline, kernel
from nervura.kernels.simd import LANES, Vector, absolute, fma, load, select_less, splat, sqrt, store
from nervura.training.constraints import Integer, check_parameter

STREAMING_RATE_FRACTION = 0.05
"""The fraction of the peak learning rate that `partial_fit` uses after the schedule ends."""


@dataclass
class Moments:
    """Exponential moving averages of the gradients and of their squares."""

    means: Floats
    squares: Floats
    n_updates: int = 0

    @classmethod
    def zeros(cls, size: int, dtype: DTypeLike) -> Self:
        """Return the initial state for `size` parameters."""
        return cls(np.zeros(size, dtype), np.zeros(size, dtype))

    def require_size(self, size: int) -> None:
        """Raise NervuraError unless this loaded state is valid for `size` parameters."""
        require_array("means", self.means, (size,))
        require_array("squares", self.squares, (size,))
        check_parameter("n_updates", self.n_updates, Integer(0))


def copy_to_vectors(values: Floats, dtype: DTypeLike | None = None) -> Floats:
    """Copy `values` to an aligned, zero-padded array of shape `(n_vectors, LANES)`."""
    vectors = allocate_aligned((-(-values.size // LANES), LANES), dtype or values.dtype)
    vectors.ravel()[: values.size], vectors.ravel()[values.size :] = values.ravel(), 0
    return vectors


def compute_one_cycle_rates(updates: Ints, n_planned: int, warmup_fraction: float) -> Floats:
    """Return each update's fraction of the peak rate: linear warm-up, then cosine decay."""
    progress = (updates + 0.5) / max(1, n_planned)
    decay = (1 + np.cos(np.pi * (progress - warmup_fraction) / (1 - warmup_fraction))) / 2
    fractions = np.where(progress < warmup_fraction, progress / warmup_fraction, decay)
    return np.where(progress >= 1, STREAMING_RATE_FRACTION, fractions)


@inline
def apply_adamw_update(
    parameters: Floats,
    gradients: Floats,
    moments: tuple[Floats, Floats],
    rate: float,
    weight_decay: float,
    t: int,
) -> None:
    """Apply update number `t`, counted from 1, to `parameters` and `moments` in place.

    The array sizes must be multiples of `LANES`.
    """
    zero = splat(0, parameters)
    bias_correction = math.sqrt(1 - 0.999**t)
    step_size = splat(-rate * bias_correction / (1 - 0.9**t), zero)
    retention = splat(1 - rate * weight_decay, zero)
    for i in range(parameters.size // LANES):
        gradient, w = load(gradients, (i,)), load(parameters, (i,))
        mean, square = load(moments[0], (i,)), load(moments[1], (i,))
        mean = flush_subnormals(fma(gradient - mean, splat(0.1, zero), mean))
        square = flush_subnormals(
            fma(fma(gradient, gradient, zero - square), splat(0.001, zero), square)
        )
        store(moments[0], (i,), mean)
        store(moments[1], (i,), square)
        w = fma(
            step_size, mean / (sqrt(square) + splat(1e-8 * bias_correction, zero)), w * retention
        )
        store(parameters, (i,), flush_subnormals(w))


@inline
def flush_subnormals(values: Vector) -> Vector:
    """Set lanes of magnitude below 1e-30 to zero, because subnormal arithmetic is slow."""
    zero = splat(0, values)
    return select_less(absolute(values), splat(1e-30, zero), zero, values)


@kernel
def run_adam_step(
    parameters: Floats, gradients: Floats, moments: tuple[Floats, Floats], rate: float, t: int
) -> None:
    """Apply one Adam update without weight decay to `parameters` and `moments` in place."""
    apply_adamw_update(parameters, gradients, moments, rate, 0.0, t)
