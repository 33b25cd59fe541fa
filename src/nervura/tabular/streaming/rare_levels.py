"""The rows that add to a random sample the levels that it lacks."""

import polars as pl

from nervura.features.column_types import MAX_CATEGORY_LEVELS
from nervura.features.statistics import TableStatistics


def mask_new_levels(
    frame: pl.DataFrame, statistics: TableStatistics, max_level_count: float = MAX_CATEGORY_LEVELS
) -> pl.Series:
    """Return a mask of the rows that first show a level of a column with few enough of them."""
    names = [
        name
        for name in frame.select(pl.col(pl.String)).columns
        if name in statistics.columns and statistics.columns[name].distinct_count <= max_level_count
    ]
    mask = pl.repeat(False, len(frame), eager=True)
    for name in names:
        mask |= frame[name].is_first_distinct() & frame[name].is_not_null()
    return mask
