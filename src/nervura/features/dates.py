"""Parsing of dates in common English, Portuguese and Spanish notations."""

from typing import NamedTuple

import polars as pl

DAY_FIRST, MONTH_FIRST = "day-first", "month-first"
_SERIAL_DATE_1970, _SERIAL_DATE_2040 = 25_569, 51_500

_MONTH_PREFIXES = (
    *("jan ene", "feb fev", "mar", "apr abr", "may mai", "jun"),
    *("jul", "aug ago", "sep set", "oct out", "nov", "dec dez dic"),
)
_MONTH_NUMBERS = {
    prefix: str(number)
    for number, prefixes in enumerate(_MONTH_PREFIXES, start=1)
    for prefix in prefixes.split()
}
_COMPONENT = rf"[0-9]{{1,4}}|(?:{'|'.join(_MONTH_NUMBERS)})[a-zç]{{0,6}}"
_SEPARATOR = r"(?:st|nd|rd|th)?(?: de |[-/., ]{1,2})"
_SECONDS = r"(?::(?<seconds>[0-9]{2})(?:[.,][0-9]+)?)?"
_TIME = rf"(?<hours>[0-9]{{1,2}}):(?<minutes>[0-9]{{2}}){_SECONDS} ?(?<meridiem>[ap]m)?"
_DATE = (
    r"^(?:[a-z]-|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?<first>{_COMPONENT}){_SEPARATOR}(?<second>{_COMPONENT})"
    rf"(?:{_SEPARATOR}(?<third>[0-9]{{1,4}}))?"
    rf"(?:[t, ]+{_TIME} ?(?:z|utc|[+-][0-9:]{{2,5}})?)?$"
)
_YEAR = r"(1[6-9][0-9]{2}|2[01][0-9]{2})"


class ParsedDates(NamedTuple):
    """The result of `parse_dates`."""

    values: pl.Series
    format: str | None  # None if the values do not depend on a format.
    ambiguous_index: int | None = None  # If the order is undetermined, the first row it affects.


def is_time_of_day(text: pl.Series) -> bool:
    """Return whether every non-null cell is a time without a date."""
    return bool(text.drop_nulls().str.contains(f"(?i)^{_TIME}$").all())


def are_serial_dates(values: pl.Series) -> bool:
    """Return whether `values` could all be spreadsheet serial dates from 1970 to 2040."""
    is_serial = values.is_between(_SERIAL_DATE_1970, _SERIAL_DATE_2040) & (values == values.round())
    return bool(values.count() and is_serial.all())


def parse_dates(
    column: pl.Series, date_format: str | None = None, default_order: str | None = None
) -> ParsedDates:
    """Parse `column` to naive datetimes, with null for each cell that is not a date.

    `date_format` is "day-first", "month-first" or a strftime pattern. Without it, the order that
    parses more cells applies, and `default_order` breaks a tie.

    >>> parse_dates(pl.Series(["1/3/90", "13/3/90"])).values.dt.month().to_list()
    [3, 3]
    """
    if column.dtype in (pl.Date, pl.Datetime):
        datetimes = column.cast(pl.Datetime("us", getattr(column.dtype, "time_zone", None)))
        return ParsedDates(datetimes.dt.replace_time_zone(None), None)
    text = column.cast(pl.Int64, strict=False) if column.dtype.is_numeric() else column
    text = text.cast(pl.String).str.strip_chars()
    if date_format not in (None, DAY_FIRST, MONTH_FIRST):
        datetimes = text.str.to_datetime(date_format, time_unit="us", strict=False)
        return ParsedDates(datetimes.dt.replace_time_zone(None), date_format)
    if are_serial_dates(days := text.cast(pl.Int64, strict=False)):
        return ParsedDates((days - _SERIAL_DATE_1970).cast(pl.Date).cast(pl.Datetime("us")), None)
    components = _extract_components(text)
    if date_format is not None:
        return ParsedDates(_build_datetimes(components, date_format), date_format)
    return _infer_order(components, default_order)


def _infer_order(components: pl.DataFrame, default_order: str | None) -> ParsedDates:
    day_first = _build_datetimes(components, DAY_FIRST)
    if not (components["first"].str.len_bytes() <= 2).any():
        return ParsedDates(day_first, None)
    month_first = _build_datetimes(components, MONTH_FIRST)
    if day_first.equals(month_first):
        return ParsedDates(day_first, None)
    order = default_order
    if day_first.count() != month_first.count():
        order = DAY_FIRST if day_first.count() > month_first.count() else MONTH_FIRST
    if order in (DAY_FIRST, MONTH_FIRST):
        return ParsedDates(day_first if order == DAY_FIRST else month_first, order)
    return ParsedDates(day_first, None, day_first.ne_missing(month_first).arg_max())


def _extract_components(text: pl.Series) -> pl.DataFrame:
    """Return the groups of `_DATE`, after expanding forms such as 2020, 2020Q1 and 20200131."""
    text = text.str.to_lowercase().str.replace(f"^{_YEAR}([01][0-9])([0-3][0-9])$", "$1-$2-$3")
    text = text.str.replace(f"^{_YEAR}$", "$1-1")
    if text.str.contains("q", literal=True).any():
        for quarter in range(1, 5):
            pattern = f"^{_YEAR}[- ]?q{quarter}$|^q{quarter}[- ]?{_YEAR}$"
            text = text.str.replace(pattern, f"${{1}}${{2}}-{3 * quarter - 2}")
    return text.str.extract_groups(_DATE).struct.unnest()


def _build_datetimes(components: pl.DataFrame, order: str) -> pl.Series:
    """Combine `components` into datetimes. `order` applies to numeric dates with the year last."""
    first, second, third = pl.col("first"), pl.col("second"), pl.col("third")
    is_year_first, lacks_day = first.str.contains("^[0-9]{4}$"), third.is_null()
    first_is_name, second_is_name = first.str.contains("^[a-z]"), second.str.contains("^[a-z]")
    is_month_first = ~is_year_first & (
        lacks_day | first_is_name | (~second_is_name & (order == MONTH_FIRST))
    )
    year = (
        pl.when(is_year_first).then(first)
        .when(~lacks_day).then(third)
        .when(first_is_name | (second.str.len_bytes() == 4)).then(second)
        .otherwise(None)
    )  # fmt: skip
    month = pl.when(is_month_first).then(first).otherwise(second)
    day = (
        pl.when(lacks_day).then(pl.lit("1"))
        .when(is_year_first).then(third)
        .when(is_month_first).then(second)
        .otherwise(first)
    )  # fmt: skip
    hours, meridiem = pl.col("hours").cast(pl.Int32).fill_null(0), pl.col("meridiem")
    timestamp = pl.format(
        "{}-{}-{} {}:{}:{}",
        _expand_year(year),
        month.str.head(3).replace(_MONTH_NUMBERS),
        day,
        pl.when(meridiem.is_null()).then(hours).otherwise(hours % 12 + 12 * (meridiem == "pm")),
        pl.col("minutes").fill_null("0"),
        pl.col("seconds").fill_null("0"),
    )
    datetimes = timestamp.str.to_datetime("%Y-%m-%d %H:%M:%S", time_unit="us", strict=False)
    return components.lazy().select(datetimes).collect().to_series()


def _expand_year(text: pl.Expr) -> pl.Expr:
    """Map two-digit years to 1969-2068, and other years outside 1600-2199 to null."""
    year = text.cast(pl.Int32, strict=False)
    century = pl.when(year < 69).then(2000).otherwise(1900)
    return (
        pl.when(text.str.len_bytes() == 2).then(year + century)
        .when(year.is_between(1600, 2199)).then(year)
        .otherwise(None)
    )  # fmt: skip
