"""Detection of the columns that hold country names or ISO codes."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import polars as pl

from nervura.datasets.countries import find_country_code
from nervura.features.column_names import split_words

_HEADER_KEYWORDS = {"country", "countries", "nation", "pais", "iso", "iso2", "iso3", "economy"}
_MAX_DISTINCT_VALUES = 1000


class CountryMatch(NamedTuple):
    """The country of each row of a table."""

    codes: pl.Series  # ISO 3166-1 alpha-2, or null where the row matched no country.
    unmatched_names: list[str]


def match_countries(frame: pl.DataFrame, column_names: Collection[str]) -> CountryMatch | None:
    """Match the first of `column_names` that holds countries. Return None if none does."""
    if not (names := find_country_columns(frame, column_names)):
        return None
    codes = find_row_countries(frame, names)
    unmatched_names = frame[names[0]].filter(codes.is_null()).drop_nulls()
    return CountryMatch(codes, unmatched_names.unique(maintain_order=True).to_list())


def find_country_columns(frame: pl.DataFrame, column_names: Collection[str]) -> list[str]:
    """Return the first of `column_names` that holds countries, and others that agree with it."""
    names = [
        column.name
        for column in frame.select(pl.col(pl.String))
        if column.name in column_names and _has_countries(column)
    ]
    selected = names[:1]
    for name in names[1:]:
        agrees = find_row_countries(frame, [name]) == find_row_countries(frame, selected)
        if agrees.sum() > 0.9 * agrees.count():
            selected.append(name)
    return selected


def find_row_countries(frame: pl.DataFrame, column_names: Sequence[str]) -> pl.Series:
    """Return each row's country code, from the first of `column_names` that has one."""
    codes = pl.repeat(None, len(frame), dtype=pl.String, eager=True)
    for name in column_names:
        column = frame.get_column(name, default=codes).cast(pl.String)
        mapping = {value: find_country_code(value) for value in column.drop_nulls().unique()}
        codes = codes.fill_null(
            column.replace_strict(mapping, default=None, return_dtype=pl.String)
        )
    return codes


def _has_countries(column: pl.Series) -> bool:
    """Return whether enough of the distinct values are countries."""
    if column.head(5000).n_unique() > _MAX_DISTINCT_VALUES:
        return False
    values = column.drop_nulls().unique()
    if len(values) > _MAX_DISTINCT_VALUES:
        return False
    match_count = sum(find_country_code(value) is not None for value in values)
    # Half of the state abbreviations of Brazil and of the USA are also country codes.
    is_two_letter = bool((values.str.len_chars() <= 2).all())
    has_keyword = bool(_HEADER_KEYWORDS & set(split_words(column.name)))
    min_fraction, min_count = (0.9, 20) if is_two_letter and not has_keyword else (0.6, 3)
    return match_count >= max(min_count, min_fraction * len(values))
