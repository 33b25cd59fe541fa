"""Conversion of the Parquet columns that pandas and Spark write and polars does not interpret."""

import json
import re

import polars as pl

from nervura.io.tables.cells import MAX_INTEGER_DIGITS

_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_WEEKDAYS = ["MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN"]
_PERIOD_MICROSECONDS = {"h": 36e8, "H": 36e8, "min": 6e7, "T": 6e7, "s": 1e6, "S": 1e6}
_PERIOD_MICROSECONDS |= {"ms": 1e3, "L": 1e3, "us": 1, "U": 1}


def convert_columns(frame: pl.LazyFrame) -> pl.LazyFrame:
    """Convert periods, intervals, times with a fixed UTC offset, and long decimal integers."""
    items = frame.collect_schema().items()
    types = pl.Extension | pl.Datetime | pl.Decimal
    return frame.with_columns(
        _convert_column(*item) for item in items if isinstance(item[1], types)
    )


def restore_pandas_index(frame: pl.LazyFrame, pandas_metadata: str) -> pl.LazyFrame:
    """Move a stored pandas index to the first columns, or drop it if it is unnamed and integer."""
    schema = frame.collect_schema()
    try:
        entries = json.loads(pandas_metadata)["index_columns"]
        names = [entry for entry in entries if isinstance(entry, str) and entry in schema]
    except ValueError, LookupError, TypeError:
        return frame
    unnamed = [name for name in names if re.fullmatch("__index_level_[0-9]+__", name)]
    frame = frame.select(pl.selectors.by_name(list(dict.fromkeys([*names, *schema]))))
    frame = frame.drop(name for name in unnamed if schema[name].is_integer())
    if len(names) == len(unnamed) == 1 and "index" not in schema:
        frame = frame.rename({unnamed[0]: "index"}, strict=False)  # As `reset_index` names it.
    return frame


def _convert_column(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.selectors.by_name(name).as_expr()
    match dtype:
        case pl.Extension() if dtype.ext_name() == "pandas.period":
            frequency = re.search('"freq": *"[0-9]*([^"]*)"', dtype.ext_metadata() or "")
            column = _convert_period(column.ext.storage(), frequency[1] if frequency else "")
        case pl.Extension() if dtype.ext_name() == "pandas.interval":
            bounds = column.ext.storage().struct
            column = pl.format("{} to {}", bounds.field("left"), bounds.field("right"))
        case pl.Extension():
            column = column.ext.storage()
        case pl.Datetime(time_zone=str(zone)) if re.fullmatch("[-+][0-9]{2}:[0-9]{2}", zone):
            offset = pl.duration(hours=int(zone[:3]), minutes=int(zone[0] + zone[4:]))
            column = column.to_physical().cast(pl.Datetime(dtype.time_unit)) + offset
        case pl.Decimal(scale=0) if (dtype.precision or 0) >= MAX_INTEGER_DIGITS:
            column = column.cast(pl.String)  # As in a CSV, the digits show if it is an identifier.
    return column.alias(name)


def _convert_period(ordinal: pl.Expr, frequency: str) -> pl.Expr:
    """Return the start of each pandas period, whose ordinal counts from the one of 1970-01-01."""
    unit, _, anchor = frequency.partition("-")
    match unit:
        case "D":
            return ordinal.cast(pl.Date)
        case "B":  # 1970-01-01 was a Thursday.
            return ((ordinal + 3) // 5 * 7 + (ordinal + 3) % 5 - 3).cast(pl.Date)
        case "W" if anchor in _WEEKDAYS:
            return (ordinal * 7 - 9 + (_WEEKDAYS.index(anchor) + 1) % 7 - 1).cast(pl.Date)
        case "M" | "Q" | "Y" | "A":
            months = ordinal * {"M": 1, "Q": 3}.get(unit, 12)
            if anchor in _MONTHS:  # A fiscal year is named by the calendar year in which it ends.
                months += _MONTHS.index(anchor) - 11
            return pl.date(1970 + months // 12, months % 12 + 1, 1)
        case _ if unit in _PERIOD_MICROSECONDS:
            return (ordinal * int(_PERIOD_MICROSECONDS[unit])).cast(pl.Datetime("us"))
    return ordinal.cast(pl.Datetime("ns"))
