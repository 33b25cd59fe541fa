"""Conversion of durations to seconds."""

import polars as pl

DURATION_PATTERN = (
    r"^(?<sign>-)?(?:(?<days>[0-9]+) days?,? )?(?<hours>[0-9]+):(?<minutes>[0-5][0-9])"
    r"(?::(?<seconds>[0-5][0-9](?:[.,][0-9]+)?))?$"
)
"""H:MM or H:MM:SS with any number of hours, as spreadsheets, pandas and `timedelta` write it."""
_SECONDS_PER_UNIT = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def convert_to_seconds(column: pl.Series) -> pl.Series:
    """Convert a duration column, or text that matches `DURATION_PATTERN`. Other text becomes null.

    >>> convert_to_seconds(pl.Series(["24:07:17", "-0:01:29.5", "1 days 00:00:01", "x"])).to_list()
    [86837.0, -89.5, 86401.0, None]
    """
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    parts = column.str.extract_groups(DURATION_PATTERN).struct.unnest()
    magnitude = pl.sum_horizontal(
        pl.col(unit).str.replace(",", ".", literal=True).cast(pl.Float64) * factor
        for unit, factor in _SECONDS_PER_UNIT.items()
    )
    seconds = pl.when(pl.col("sign").is_null()).then(magnitude).otherwise(-magnitude)
    return parts.select(pl.when(pl.col("hours").is_not_null()).then(seconds).alias(column.name))[
        column.name
    ]
