"""Encoders for the columns that only a predictor uses: dates, and categories of many levels."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from nervura.checks import require_array, require_instance
from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.dates import parse_dates
from nervura.features.levels import normalize_text
from nervura.kernels.arrays import Floats
from nervura.training.constraints import InstanceOf, Real, check_parameter

MONDAY_OFFSET = 3.0
"""Added to the days since 1970-01-01, a Thursday, it makes each week start on a Monday."""
_PERIODS = (1.0, 7.0, 365.2425)  # In days.
_MICROSECONDS_PER_DAY = 86_400e6

AMBIGUOUS_DATE_FEATURE = DiagnosticCode(
    "ambiguous-date-feature",
    "Dates in column {column} could be day first or month first ({location}). "
    "Write them as year-month-day.",
)


@dataclass(frozen=True)
class DateColumn:
    """Encodes a date as a z-score, followed by its phase in the day, the week and the year."""

    name: str
    date_format: str | None
    mean: float  # In days since 1970.
    standard_deviation: float
    periods: Floats  # In days: those that the training dates cover, and vary in.

    @classmethod
    def from_column(cls, column: pl.Series) -> Self | None:
        """Return the encoder, or None if the dates are ambiguous or do not vary."""
        dates = parse_dates(column)
        days = _convert_to_days(dates.values.drop_nulls())
        if dates.ambiguous_index is not None or not len(days) or not np.ptp(days):
            return None
        periods = [p for p in _PERIODS if np.ptp(days) > 1.5 * p and np.ptp(days % p) > p / 100]
        mean, deviation = float(days.mean()), float(days.std())
        return cls(column.name, dates.format, mean, deviation, np.array(periods, float))

    @property
    def feature_count(self) -> int:
        """The number of features."""
        return 1 + len(self.periods)

    def encode(self, column: pl.Series) -> Floats:
        """Return the features, with NaN for a cell that is not a date."""
        days = _convert_to_days(read_dates(column, self.date_format))[:, None]
        phases = (days + MONDAY_OFFSET) % self.periods / self.periods
        return np.hstack([(days - self.mean) / self.standard_deviation, phases])

    def check_state(self) -> None:
        """Raise NervuraError if a loaded field is invalid."""
        require_instance("name", self.name, str)
        check_parameter("date_format", self.date_format, InstanceOf(str) | None)
        check_parameter("mean", self.mean, Real(-1e300, 1e300))
        check_parameter("standard_deviation", self.standard_deviation, Real(1e-300, 1e300))
        require_array("periods", self.periods, (None,))


def read_dates(column: pl.Series, default_order: str | None = None) -> pl.Series:
    """Parse `column`, and raise if neither it nor `default_order` orders the day and month."""
    dates = parse_dates(column, None, default_order)
    if (index := dates.ambiguous_index) is not None:
        cell = column[index]
        raise NervuraError(AMBIGUOUS_DATE_FEATURE(column=column.name, row=index + 1, cell=cell))
    return dates.values


def _convert_to_days(datetimes: pl.Series) -> Floats:
    return np.asarray(datetimes.dt.epoch("us").cast(pl.Float64) / _MICROSECONDS_PER_DAY)


@dataclass(frozen=True)
class LevelColumn:
    """Encodes a category as its level's index, which each fold replaces by the level's effect."""

    name: str
    keys: list[str]  # The levels of two rows or more, normalized, by descending frequency.

    feature_count = 1

    @classmethod
    def from_column(cls, column: pl.Series) -> Self | None:
        """Return the encoder, or None if most cells have a level of their own."""
        keys = normalize_text(column).drop_nulls().alias("key")
        levels = keys.value_counts().filter(pl.col("count") > 1)
        if len(levels) < 2 or levels["count"].sum() < len(keys) / 2:
            return None
        ranked = levels.sort("count", "key", descending=[True, False])
        return cls(column.name, ranked["key"].to_list())

    def encode(self, column: pl.Series) -> Floats:
        """Return indices into `keys`: `len(keys)` for another level, and NaN if missing."""
        keys, count = normalize_text(column), len(self.keys)
        indices = keys.replace_strict(self.keys, range(count), default=count, return_dtype=pl.Int64)
        return np.where(keys.is_null().to_numpy(), np.nan, indices.to_numpy())[:, None]

    def check_state(self) -> None:
        """Raise NervuraError if a loaded field is invalid."""
        for text in (self.name, *self.keys):
            require_instance("name, and each item of keys,", text, str)
        if len(set(self.keys)) < len(self.keys):
            raise NervuraError(f'keys has a duplicate level in column "{self.name}".')


type ExtraColumn = DateColumn | LevelColumn
