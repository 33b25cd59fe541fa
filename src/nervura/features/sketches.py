"""Bounded summaries of a column that depend neither on row order nor on how chunks are merged."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from nervura.kernels.arrays import Floats, Ints, make_readonly
from nervura.kernels.compiler import kernel

MAX_SKETCH_VALUES = 4096
"""It holds every level of a category, and estimates a larger number of values within about 2%."""
_BIN_SHIFT = 46  # Keeps a float64's exponent and 6 mantissa bits, so a bin is about 1% wide.
_INFINITY_BITS = 0x7FF << 52  # As integers, the positive finite numbers lie between 0 and this.
_SPARE_BINS = 8  # They count the other values without a branch, and without waiting for one cell.


@dataclass(frozen=True)
class ValueSketch:
    """The distinct values with the smallest hashes, and the exact count of each.

    A value among the smallest of a column is also among the smallest of each chunk that holds it.
    """

    frame: pl.DataFrame  # The columns "value", "count" and "hash", sorted by hash.

    @classmethod
    def from_values(cls, values: pl.Series) -> Self:
        """Sketch `values`, which has no nulls."""
        if len(values) > 4 * MAX_SKETCH_VALUES:
            hashes = values.hash()
            head = hashes.head(4 * MAX_SKETCH_VALUES).unique()
            if len(head) >= MAX_SKETCH_VALUES:  # Filtering is faster than counting every value.
                values = values.filter(hashes <= head.sort()[MAX_SKETCH_VALUES - 1])
        return cls._keep_smallest(values.alias("value").value_counts())

    @classmethod
    def _keep_smallest(cls, counts: pl.DataFrame) -> Self:
        values = counts["value"]
        columns = [values, counts["count"].cast(pl.Int64), values.hash().alias("hash")]
        frame = pl.DataFrame(columns).sort("hash").head(MAX_SKETCH_VALUES)
        if values.dtype == pl.String:  # A string view would keep its whole chunk in memory.
            frame = frame.with_columns(pl.col("value") + "")
        return cls(frame)

    def merge(self, other: ValueSketch) -> Self:
        """Return the sketch of the values of both."""
        frames = pl.concat([self.frame, other.frame], how="vertical_relaxed")
        return self._keep_smallest(frames.group_by("value").agg(pl.col("count").sum()))

    @property
    def values(self) -> pl.Series:
        """The distinct values, or a uniform sample of them."""
        return self.frame["value"]

    @property
    def counts(self) -> pl.Series:
        """The number of rows that hold each of `values`."""
        return self.frame["count"]

    @property
    def is_complete(self) -> bool:
        """Whether `values` has every distinct value."""
        return len(self.frame) < MAX_SKETCH_VALUES

    def estimate_distinct_count(self, value_count: int) -> float:
        """Return the number of distinct values among the `value_count` that were sketched."""
        if self.is_complete:
            return len(self.frame)
        estimate = MAX_SKETCH_VALUES * 2.0**64 / float(self.frame["hash"][-1])
        is_unique = self.counts.max() == 1 and estimate > 0.9 * value_count
        return value_count if is_unique else min(value_count, estimate)


@dataclass(frozen=True)
class LogHistogram:
    """The counts of a column's positive values in bins of nearly equal relative width."""

    bins: Ints  # The occupied bins, ascending.
    counts: Ints

    @classmethod
    def from_values(cls, values: Floats) -> Self:
        """Count the positive, finite `values`."""
        bits = make_readonly(np.ascontiguousarray(values).view(np.int64))
        first_bin, last_bin = _find_bin_range(bits)
        counts = np.zeros(max(0, last_bin - first_bin + 1) + _SPARE_BINS, np.int64)
        _count_bins(bits, first_bin, counts)
        counts = counts[:-_SPARE_BINS]
        occupied = np.flatnonzero(counts)
        return cls(occupied + first_bin, counts[occupied])

    def merge(self, other: LogHistogram) -> Self:
        """Return the histogram of the values of both."""
        bins, indices = np.unique(np.concatenate([self.bins, other.bins]), return_inverse=True)
        counts = np.bincount(indices, np.concatenate([self.counts, other.counts]), len(bins))
        return type(self)(bins, counts.astype(np.int64))

    def compute_quantiles(self, fractions: list[float]) -> Floats:
        """Interpolate quantiles between the middle ranks of the bins, so that they are smooth."""
        middle_ranks = np.cumsum(self.counts) - self.counts / 2
        lower_edges = (self.bins << _BIN_SHIFT).view(np.float64)
        return np.interp(np.multiply(fractions, self.counts.sum()), middle_ranks, lower_edges)


@kernel
def _find_bin_range(bits: Ints) -> tuple[int, int]:
    """Return the first and last bin of the positive numbers that have these `bits`."""
    low, high = _INFINITY_BITS, 0
    for i in range(len(bits)):
        is_counted = (bits[i] > 0) & (bits[i] < _INFINITY_BITS)
        low = min(low, bits[i] if is_counted else _INFINITY_BITS)
        high = max(high, bits[i] if is_counted else 0)
    return low >> _BIN_SHIFT, high >> _BIN_SHIFT


@kernel
def _count_bins(bits: Ints, first_bin: int, counts: Ints) -> None:
    """Add each positive number to its bin in `counts`, and any other to one of the spare bins."""
    first_spare = len(counts) - _SPARE_BINS
    for i in range(len(bits)):
        is_counted = (bits[i] > 0) & (bits[i] < _INFINITY_BITS)
        spare = first_spare + i % _SPARE_BINS
        counts[spare + is_counted * ((bits[i] >> _BIN_SHIFT) - first_bin - spare)] += 1
