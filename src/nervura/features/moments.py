"""The range and moments of a numeric column, which can be merged over chunks."""

import math
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, make_readonly
from nervura.kernels.compiler import inline_fastmath, kernel


class NumberSummary(NamedTuple):
    """Statistics of the non-NaN values of a column."""

    value_count: int
    minimum: float
    maximum: float
    mean: float
    standard_deviation: float
    positive_count: int
    is_integer: bool

    def merge(self, other: NumberSummary) -> NumberSummary:
        """Return the summary of the values of both. Neither may be empty."""
        count = self.value_count + other.value_count
        fraction, shift = other.value_count / count, other.mean - self.mean
        deviation = math.hypot(
            self.standard_deviation * math.sqrt(1 - fraction),
            other.standard_deviation * math.sqrt(fraction),
            shift * math.sqrt(fraction * (1 - fraction)),
        )
        return NumberSummary(
            count,
            min(self.minimum, other.minimum),
            max(self.maximum, other.maximum),
            self.mean + fraction * shift,
            deviation,
            self.positive_count + other.positive_count,
            self.is_integer and other.is_integer,
        )


def summarize_numbers(values: Floats) -> NumberSummary:
    """Summarize the non-NaN `values`, without overflow. If there are none, the mean is NaN."""
    minimum = float(np.fmin.reduce(values, initial=math.inf))
    maximum = float(np.fmax.reduce(values, initial=-math.inf))
    if minimum > maximum:
        return NumberSummary(0, math.nan, math.nan, math.nan, 0.0, 0, False)
    count, positive_count, fraction_count, mean, deviation = _compute_moments(
        make_readonly(values), max(-minimum, maximum)
    )
    return NumberSummary(
        count, minimum, maximum, mean, deviation, positive_count, not fraction_count
    )


@kernel
def _compute_moments(values: Floats, max_magnitude: float) -> tuple[int, int, int, float, float]:
    """Count all, positive and non-integer values, and compute the mean and standard deviation."""
    count = positive_count = fraction_count = 0
    for i in range(len(values)):
        count += values[i] == values[i]
        positive_count += values[i] > 0
        fraction_count += values[i] > np.floor(values[i])
    scale = 2.0 ** -max(-1000, math.frexp(max_magnitude)[1])  # Keeps the squares in range.
    mean = _sum_powers(values, scale, 0.0)[0] / count
    offset_sum, square_sum = _sum_powers(values, scale, mean)
    correction = offset_sum / count  # The first pass's rounding error.
    deviation = math.sqrt(max(0.0, square_sum / count - correction * correction))
    return count, positive_count, fraction_count, (mean + correction) / scale, deviation / scale


@inline_fastmath
def _sum_powers(values: Floats, scale: float, centre: float) -> tuple[float, float]:
    """Return the sums of `values * scale - centre` and of its square, skipping NaN."""
    first = second = 0.0
    for i in range(len(values)):
        offset = values[i] * scale - centre if values[i] == values[i] else 0.0
        first, second = first + offset, second + offset * offset
    return first, second
