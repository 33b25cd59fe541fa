"""The choice between a linear and a logarithmic scale, as a continuous function of the data."""

import math

from nervura.features.statistics import ColumnStatistics

# Each pair is the value of a statistic at which the logarithm starts, and at which it is whole.
_QUANTILE_RATIOS = 4.0, 6.0  # The 90th percentile over the 10th.
_TAIL_RATIOS = 1.4, 2.0  # The upper tail over the lower. It is 1 if symmetric, 2.7 if exponential.
_POSITIVE_FRACTIONS = 0.7, 0.9
_DISTINCT_COUNTS = 7, 11  # A rating of up to seven points stays linear.


def choose_linear_width(statistics: ColumnStatistics, *, is_required: bool = False) -> float:
    """Return the magnitude below which an asinh scale is linear, or 0 to keep a linear scale.

    A logarithm suits quantities that span orders of magnitude, such as incomes. It would hide the
    spikes of a sensor, so the evidence comes from quantiles, which no single cell moves far. As the
    evidence weakens, the width grows without bound and the scale tends to the linear one.
    """
    numbers = statistics.numbers
    strength = _ramp(numbers.positive_count / numbers.value_count, *_POSITIVE_FRACTIONS)
    if is_required and not numbers.positive_count:
        return -numbers.mean / 10
    if not is_required and (not strength or numbers.maximum / 4 <= numbers.minimum):
        return 0.0
    low, median, high = map(float, statistics.histogram.compute_quantiles([0.1, 0.5, 0.9]))
    if is_required:
        return low / 10
    if not 0 < low < median:
        return 0.0
    strength *= _ramp(high / low, *_QUANTILE_RATIOS)
    strength *= _ramp((high - median) / (median - low), *_TAIL_RATIOS)
    strength *= _ramp(len(statistics.histogram.bins), *_DISTINCT_COUNTS)
    width = low / 10 / strength**4 if strength else math.inf
    return width if width < 10 * numbers.maximum else 0.0  # Then asinh is linear within 0.2%.


def _ramp(value: float, start: float, stop: float) -> float:
    """Return 0 up to `start`, 1 from `stop`, and the linear interpolation in between."""
    return min(1.0, max(0.0, (value - start) / (stop - start)))
