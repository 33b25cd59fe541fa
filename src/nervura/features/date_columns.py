"""The choice of the columns that date a table's rows, and their conversion to datetimes."""

from collections.abc import Mapping, Sequence

import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.features.column_names import split_words
from nervura.features.dates import parse_dates
from nervura.features.frames import locate_cell
from nervura.features.statistics import ColumnStatistics

# The names and the range of each part of a timestamp, from the most significant.
_DATE_PARTS = (
    ({"year", "yr", "ano"}, 1600, 2199),
    ({"month", "mo", "mnth", "mes"}, 1, 12),
    ({"day", "dy", "dia"}, 1, 31),
    ({"hour", "hr", "hora"}, 0, 24),
    ({"minute", "minuto"}, 0, 59),
    ({"second", "segundo"}, 0, 59),
)

UNPARSABLE_DATE_COLUMN = DiagnosticCode(
    "unparsable-date-column",
    "No cell of column {column} can be parsed as a date (first: {location}). "
    "Pass its pattern as {@date_format}.",
)
EMPTY_DATE_COLUMN = DiagnosticCode("empty-date-column", "Column {column} is empty. Change {@date}.")
AMBIGUOUS_DATES = DiagnosticCode(
    "ambiguous-dates",
    "Dates in column {column} could be day first or month first (first: {location}), so they are "
    "not used. Pass {@date_format='day-first'} or {@date_format='month-first'}.",
)
INVALID_DATES = DiagnosticCode(
    "invalid-dates",
    "Column {column} has {count:cell that is not a date|cells that are not dates} "
    "(first: {location}). Those rows have no date.",
)


def find_date_parts(columns: Mapping[str, ColumnStatistics]) -> tuple[str, ...]:
    """Return the columns that hold a year, a month and any finer parts, or none."""
    integers = {
        " ".join(split_words(name)): column
        for name, column in columns.items()
        if column.kind == "number" and column.numbers.is_integer
    }
    parts = []
    for names, low, high in _DATE_PARTS:
        column = next((integers[name] for name in sorted(names) if name in integers), None)
        if column is None or column.numbers.minimum < low or column.numbers.maximum > high:
            break
        parts.append(column.name)
    return tuple(parts) if len(parts) > 1 else ()


def choose_date_column(
    frame: pl.DataFrame,
    candidates: Sequence[ColumnStatistics],
    date_format: str | None,
    *,
    is_required: bool,
) -> tuple[str, str | None] | None:
    """Return the name and format of the first of `candidates` that has a date, if any does.

    If `is_required`, raise unless the first one does. `frame` supplies the cell for the message.
    """
    for candidate in candidates:
        dates = parse_dates(candidate.get_sketch().values, date_format)
        if dates.values.count():
            return candidate.name, dates.format
        if is_required:
            column = frame[candidate.name]
            if not column.count():
                raise NervuraError(EMPTY_DATE_COLUMN(column=column.name))
            first_index = column.is_not_null().arg_true()[0]
            raise NervuraError(UNPARSABLE_DATE_COLUMN(**locate_cell(column, first_index)))
    return None


def parse_row_dates(
    columns: Sequence[pl.Series], date_format: str | None, default_order: str | None
) -> pl.Series | None:
    """Parse one date column or combine several parts. Warn of invalid or ambiguous dates."""
    if len(columns) > 1:
        return _combine_date_parts(columns)
    (column,) = columns
    dates = parse_dates(column, date_format, default_order)
    if dates.ambiguous_index is not None:
        warn(AMBIGUOUS_DATES(**locate_cell(column, dates.ambiguous_index)))
        return None
    _report_invalid_dates(column, dates.values)
    return dates.values


def _combine_date_parts(columns: Sequence[pl.Series]) -> pl.Series:
    parts = [pl.lit(column.cast(pl.Int64, strict=False)) for column in columns]
    year, month, day, hours, minutes, seconds = *parts, *map(pl.lit, [1, 0, 0, 0][len(parts) - 2 :])
    date = pl.format("{}-{}-{}", year, month, day)
    midnight = date.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
    time = pl.duration(
        hours=hours, minutes=minutes, seconds=seconds
    )  # Some logs count hours to 24.
    datetimes = pl.select((midnight + time).alias(columns[0].name)).to_series()
    _report_invalid_dates(columns[:3][-1], datetimes)
    return datetimes


def _report_invalid_dates(column: pl.Series, datetimes: pl.Series) -> None:
    if len(invalid := (datetimes.is_null() & column.is_not_null()).arg_true()):
        warn(INVALID_DATES(**locate_cell(column, invalid[0]), count=len(invalid)))
