"""Fitting of a column's encoder from its schema."""

import polars as pl

from nervura.data.validation import MAX_MAGNITUDE
from nervura.features.columns import (
    CategoryColumn,
    ColumnEncoder,
    NumberColumn,
    TextColumn,
)
from nervura.features.levels import NO_WORDS, count_levels
from nervura.features.schema import NUMERIC_TYPES, ColumnSchema
from nervura.features.statistics import ColumnStatistics


def fit_column(
    schema: ColumnSchema,
    column: pl.Series,
    statistics: ColumnStatistics,
    row_count: int,
    min_level_count: int,
) -> ColumnEncoder:
    """Fit a feature's encoder. `statistics` covers `row_count` rows, of which `column` has some."""
    if schema.type == "text":
        return TextColumn.from_column(column, min_level_count)
    if schema.type not in NUMERIC_TYPES:
        return _fit_levels(schema, column, statistics, row_count, min_level_count)
    numbers = statistics.numbers
    is_encodable = statistics.is_numeric and max(-numbers.minimum, numbers.maximum) <= MAX_MAGNITUDE
    # Ranks and logarithms have no far tail, so a sample estimates their moments well. A cell that
    # cannot be encoded raises, with its location, when its row is.
    if schema.levels or schema.linear_width or not is_encodable:
        return NumberColumn.from_column(
            column.alias(schema.name), schema.linear_width, schema.levels
        )
    return NumberColumn(schema.name, numbers.mean, numbers.standard_deviation or 1.0, 0.0)


def fit_described_column(
    schema: ColumnSchema,
    column: pl.Series,
    statistics: ColumnStatistics,
    row_count: int,
    min_level_count: int,
) -> ColumnEncoder | None:
    """Fit the encoder that profiles a column, or return None if it has nothing to profile."""
    if statistics.kind == "nested" or not (statistics.value_count or schema.is_tick_box):
        return None
    if schema.type in NUMERIC_TYPES and statistics.is_numeric:
        return fit_column(schema, column, statistics, row_count, min_level_count)
    encoder = _fit_levels(schema, column, statistics, row_count, min_level_count)
    return encoder if encoder.labels else None


def _fit_levels(
    schema: ColumnSchema,
    column: pl.Series,
    statistics: ColumnStatistics,
    row_count: int,
    min_level_count: int,
) -> CategoryColumn:
    levels = statistics.levels
    if schema.is_tick_box:
        tick_count = levels.filter(~pl.col("key").is_in(NO_WORDS))["count"].sum()
        return CategoryColumn.from_tick_fraction(schema.name, float(tick_count) / row_count)
    if statistics.sketch is None or not statistics.sketch.is_complete:
        counts = column.alias("value").value_counts()  # The sketch may lack the frequent levels.
        levels = count_levels(counts["value"], counts["count"])
    return CategoryColumn.from_levels(schema.name, levels, min_level_count)
