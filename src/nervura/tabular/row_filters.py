"""Exclusion of rows by the `leave_out` and `countries_only` options."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.column_names import find_columns
from nervura.features.levels import normalize_text
from nervura.io.tables import Table
from nervura.tabular.countries import find_country_columns, find_row_countries

NO_COUNTRY_COLUMN = DiagnosticCode(
    "no-country-column",
    "No column holds country names or ISO codes. Remove {@countries_only=True}.",
)
UNMATCHED_ROW_FILTER = DiagnosticCode(
    "unmatched-row-filter",
    "No row has {pattern!q}. Pass {@leave_out} a row's name, or COLUMN=VALUE.",
)


@dataclass(frozen=True)
class RowFilter:
    """The rows to exclude from a table."""

    patterns: Sequence[str] = ()  # Each is the value of a text cell, or "COLUMN=VALUE".
    countries_only: bool = False
    country_columns: Sequence[str] = ()  # If empty, `drop_rows` finds them in its table.

    def select_country_columns(self, frame: pl.DataFrame) -> RowFilter:
        """Return a copy with the columns of `frame` that hold countries, or raise if none does."""
        if not (names := find_country_columns(frame, frame.columns)):
            raise NervuraError(NO_COUNTRY_COLUMN())
        return replace(self, country_columns=names)

    def drop_rows(self, table: Table) -> set[str]:
        """Drop the excluded rows from `table` in place, and return the patterns that matched."""
        frame = table.frame
        is_excluded = pl.repeat(False, len(frame), eager=True)
        matched_patterns = set()
        text_columns = frame.select(pl.col(pl.String)).get_columns() if self.patterns else []
        normalized_columns = list(map(normalize_text, text_columns))
        for pattern in self.patterns:
            for mask in _match_pattern(pattern, frame, normalized_columns):
                is_excluded |= mask
                matched_patterns.add(pattern)
        if self.countries_only:
            names = self.country_columns or self.select_country_columns(frame).country_columns
            is_excluded |= find_row_countries(frame, names).is_null()
        if is_excluded.any():
            table.filter_rows(~is_excluded)
            table.metadata["rows_left_out"] = int(is_excluded.sum())
        return matched_patterns

    def require_matches(self, matched_patterns: set[str]) -> None:
        """Raise for a pattern that matched no row, since it is probably misspelled."""
        for pattern in self.patterns:
            if pattern not in matched_patterns:
                raise NervuraError(UNMATCHED_ROW_FILTER(pattern=pattern))


def _match_pattern(
    pattern: str, frame: pl.DataFrame, normalized_columns: list[pl.Series]
) -> list[pl.Series]:
    """Return a row mask for each column that matches. A whole cell precedes "COLUMN=VALUE"."""
    masks = _find_value(pattern, normalized_columns)
    name, _, value = pattern.partition("=")
    if masks or not value:
        return masks
    return _find_value(value, [normalize_text(frame[find_columns([name], frame.columns)[0]])])


def _find_value(value: str, normalized_columns: list[pl.Series]) -> list[pl.Series]:
    key = normalize_text(pl.Series([value]))[0]
    masks = [(column == key).fill_null(False) for column in normalized_columns if key]
    return [mask for mask in masks if mask.any()]
