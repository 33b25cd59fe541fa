"""The statistics of whole columns that a `TableSchema` is inferred from."""

import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from nervura.features.durations import convert_to_seconds
from nervura.features.levels import count_levels
from nervura.features.moments import NumberSummary, summarize_numbers
from nervura.features.schema import ColumnSettings
from nervura.features.sketches import MAX_SKETCH_VALUES, LogHistogram, ValueSketch
from nervura.kernels.arrays import Floats


class ColumnStatistics:
    """Statistics of one column. Each is computed on first use, until `detach` computes the rest."""

    def __init__(self, column: pl.Series) -> None:
        self.name = column.name
        self.kind = _classify_dtype(column.dtype)
        self.value_count = len(column) - column.null_count()
        self._column = convert_to_seconds(column) if self.kind == "duration" else column

    @property
    def is_numeric(self) -> bool:
        """Whether the cells are numbers or durations."""
        return self.kind in ("number", "duration")

    @cached_property
    def numbers(self) -> NumberSummary:
        """The range and moments. A column that is not numeric has no values here."""
        return summarize_numbers(self._get_floats())

    @cached_property
    def histogram(self) -> LogHistogram:
        """The distribution of the positive numbers."""
        return LogHistogram.from_values(self._get_floats())

    @cached_property
    def sketch(self) -> ValueSketch | None:
        """The distinct values. None for a nested column, or for many distinct non-integers."""
        if self.kind == "nested":
            return None
        values = self._column.drop_nulls()
        if not self.is_numeric:
            return ValueSketch.from_values(values.cast(pl.String))
        head = values.head(2 * MAX_SKETCH_VALUES)
        if not self.numbers.is_integer and head.n_unique() >= MAX_SKETCH_VALUES:
            return None
        return ValueSketch.from_values(values.cast(pl.Float64))

    @cached_property
    def levels(self) -> pl.DataFrame:
        """The result of `count_levels` for the values of the sketch."""
        sketch = self.get_sketch()
        return count_levels(sketch.values, sketch.counts)

    def get_sketch(self) -> ValueSketch:
        """Return `sketch`, or an empty one if there is none."""
        return self.sketch or ValueSketch.from_values(pl.Series(dtype=pl.String))

    @property
    def distinct_count(self) -> float:
        """The number of distinct values, which is an estimate if it is large."""
        if self.sketch is None:
            return self.value_count
        return self.sketch.estimate_distinct_count(self.value_count)

    def detach(self) -> None:
        """Compute every statistic, and release the column."""
        if self.is_numeric:  # Converts the values once for all three.
            self._column = pl.Series(self._get_floats(), nan_to_null=self._column.has_nulls())
        _ = self.numbers, self.histogram, self.sketch
        self._column = pl.Series(self.name)

    def merge(self, other: ColumnStatistics) -> ColumnStatistics:
        """Return the statistics of the rows of both."""
        larger, smaller = (self, other) if self.value_count >= other.value_count else (other, self)
        merged = copy.copy(larger)
        vars(merged).pop("levels", None)
        merged.value_count += smaller.value_count
        if smaller.value_count and smaller.is_numeric == larger.is_numeric:
            merged.sketch = self.sketch and other.sketch and self.sketch.merge(other.sketch)
            if self.is_numeric:
                merged.numbers = self.numbers.merge(other.numbers)
                merged.histogram = self.histogram.merge(other.histogram)
        return merged

    def _get_floats(self) -> Floats:
        if not self.is_numeric:
            return np.empty(0)
        return self._column.to_numpy().astype(np.float64, copy=False)


@dataclass(frozen=True)
class TableStatistics:
    """The statistics of each column of a table, or of a chunk of one."""

    row_count: int
    columns: dict[str, ColumnStatistics]
    declarations: dict[str, ColumnSettings] = field(default_factory=dict)
    """What the source states about its columns, such as the order of an ordinal's levels."""

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, declarations: dict[str, ColumnSettings]) -> Self:
        """Describe `frame`, which the result refers to until `detach` is called."""
        columns = {column.name: ColumnStatistics(column) for column in frame.iter_columns()}
        return cls(len(frame), columns, declarations)

    def detach(self) -> Self:
        """Compute every statistic, release the frame, and return this object."""
        for column in self.columns.values():
            column.detach()
        return self

    def merge(self, other: TableStatistics) -> TableStatistics:
        """Return the statistics of the rows of both. A column that one lacks is null there."""
        columns = dict(self.columns)
        for name, column in other.columns.items():
            columns[name] = columns[name].merge(column) if name in columns else column
        declarations = other.declarations | self.declarations
        return TableStatistics(self.row_count + other.row_count, columns, declarations)


def _classify_dtype(dtype: pl.DataType) -> str:
    """Return "number", "duration", "date", "nested" or "text"."""
    if dtype.is_numeric():
        return "number"
    if dtype.is_temporal():
        return "duration" if dtype == pl.Duration else "date"
    return "nested" if dtype.is_nested() or dtype in (pl.Object, pl.Binary) else "text"
