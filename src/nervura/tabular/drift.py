"""Significance tests for drift between a model's training rows and new rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from nervura.features.columns import NumberColumn

SIGNIFICANCE_LEVEL = 0.001
"""The family-wise error rate, with Bonferroni's correction over the tests of one kind."""
MIN_FRACTION_CHANGE = 0.05
_MIN_MEAN_SHIFT = 0.25  # In training standard deviations.
_MIN_UNIT_RATIO = 5
"""A column whose values have grown or shrunk by this factor is likely in another unit."""


class ColumnMean(NamedTuple):
    """The mean z-score of a column in the new rows. In the training rows it is 0."""

    name: str
    z_score: float
    value_count: float
    ratio: float  # The typical new value over the typical training value, or 1 if that is near 0.

    @classmethod
    def from_z_score(cls, column: NumberColumn, z_score: float, value_count: float) -> Self:
        """Describe new values of `column` by their mean z-score."""
        before, after = column.unscale_values(np.array([0, z_score]))
        has_ratio = abs(column.mean) > column.standard_deviation / 2
        return cls(column.name, z_score, value_count, after / before if has_ratio else 1)

    def describe_shift(self) -> str:
        """Return a sentence on the change of scale or, without one, on the shift."""
        if self.ratio >= _MIN_UNIT_RATIO or 0 < self.ratio <= 1 / _MIN_UNIT_RATIO:
            factor = float(f"{max(self.ratio, 1 / self.ratio):.1g}")
            size = "larger" if self.ratio > 1 else "smaller"
            return (
                f"{self.name} is about {factor:,g} times {size} than in training. Check its unit."
            )
        direction = "higher" if self.z_score > 0 else "lower"
        return f"{self.name} is {direction}, by {abs(self.z_score):.1f} times its usual spread."


@dataclass(frozen=True)
class DriftTest:
    """Two-sample z-tests that also require a minimum effect size."""

    training_row_count: float
    new_row_count: int

    def has_fraction_changed(
        self, before: float, after: float, min_change: float, test_count: int = 1
    ) -> bool:
        """Test whether a fraction of the rows changed significantly, by over `min_change`."""
        old_count, new_count = self.training_row_count, self.new_row_count
        pooled = (before * old_count + after * new_count) / (old_count + new_count)
        standard_error = np.sqrt(pooled * (1 - pooled) * (1 / old_count + 1 / new_count))
        change = after - before
        return abs(change) > min_change and _is_significant(change / standard_error, test_count)

    def describe_mean_shifts(self, means: Sequence[ColumnMean], test_count: int) -> list[str]:
        """Return a sentence for each significant shift, from the largest."""
        shifts = []
        for mean in sorted(means, key=lambda mean: -abs(mean.z_score)):
            standard_error = np.sqrt(1 / mean.value_count + 1 / self.training_row_count)
            is_large = abs(mean.z_score) > _MIN_MEAN_SHIFT
            if is_large and _is_significant(mean.z_score / standard_error, test_count):
                shifts.append(mean.describe_shift())
        return shifts


def _is_significant(z_statistic: float, test_count: int) -> bool:
    return bool(2 * special.ndtr(-abs(z_statistic)) * test_count < SIGNIFICANCE_LEVEL)
