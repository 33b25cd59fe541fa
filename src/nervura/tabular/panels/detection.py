"""Recognition of the columns that hold a panel's entities and periods."""

import polars as pl

from nervura.errors import collect_diagnostics
from nervura.features.column_names import to_list
from nervura.features.column_types import has_name_word
from nervura.features.levels import normalize_text
from nervura.features.schema_settings import resolve_settings
from nervura.features.statistics import TableStatistics
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import Table
from nervura.tabular.reading import fit_encoder
from nervura.training.constraints import validate_parameters

MAX_DUPLICATE_FRACTION = 0.02
"""Of the rows, those that may repeat an entity and period. Transactions repeat them more often."""
MIN_DENSITY = 0.4
"""Of the periods between each entity's first and last, those in which it must have a row."""
MIN_NUMBER_DENSITY = 0.9
"""The same for a numeric column, whose values could differ within each period by chance."""
_YEAR_RANGE = 1800, 2100


def fit_panel_encoder(encoder: TableEncoder, table: Table, statistics: TableStatistics) -> bool:
    """Fit `encoder` in place, and return whether `table` is a panel.

    A panel's entity and time become the name and the date. `table` holds all rows that
    `statistics` covers, or a sample.
    """
    frame, given_schema = table.frame, encoder.schema
    validate_parameters(encoder)
    given = resolve_settings(encoder, frame.columns).columns
    requested = {name for name, settings in given.items() if settings.get("role") == "feature"}
    fit_encoder(encoder, table, statistics)
    sampled_fraction = len(frame) / statistics.row_count
    for year_column, times in _list_time_candidates(encoder, frame, statistics, requested):
        for name in _list_entity_candidates(encoder, statistics, requested):
            if name != year_column and _is_panel_key(frame[name], times, sampled_fraction):
                aliases = [a for a in _find_aliases(encoder, frame, name) if a not in requested]
                encoder.schema = given_schema  # `fit_encoder` has completed it.
                _assign_roles(encoder, name, year_column, aliases)
                fit_encoder(encoder, table, statistics)
                return True
    return False


def _list_time_candidates(
    encoder: TableEncoder, frame: pl.DataFrame, statistics: TableStatistics, requested: set[str]
) -> list[tuple[str | None, pl.Series]]:
    """Return the rows' dates or, failing that, each column of years with its name."""
    with collect_diagnostics([]):  # The analysis of the map reports invalid dates.
        dates = encoder.dates(frame)
    if dates is not None:
        return [(None, dates)]
    columns = (statistics.columns[name] for name in encoder.roles_ if name not in requested)
    return [
        (column.name, frame[column.name])
        for column in columns
        if column.kind == "number"
        and column.numbers.is_integer
        and _YEAR_RANGE[0] <= column.numbers.minimum < column.numbers.maximum <= _YEAR_RANGE[1]
    ]


def _list_entity_candidates(
    encoder: TableEncoder, statistics: TableStatistics, requested: set[str]
) -> list[str]:
    """Return the columns that could name entities, with words before codes and numbers."""
    if encoder.name is not None:
        return to_list(encoder.name_column_)

    def get_rank(name: str) -> tuple[bool, bool, bool]:
        column = statistics.columns[name]
        if column.is_numeric:
            return True, encoder.schema_[name].type != "identifier", False
        has_words = bool(column.levels["label"].str.contains(r"\p{Ll}{3}").any())
        return False, not has_words, not has_name_word(name)

    names = [
        column.name
        for column in encoder.schema_.columns
        if column.name not in requested
        and column.type in ("name", "identifier", "category", "number")
        and (column.type != "number" or statistics.columns[column.name].numbers.is_integer)
        and 2 <= statistics.columns[column.name].distinct_count <= 0.6 * statistics.row_count
    ]
    return sorted(names, key=get_rank)


def _is_panel_key(column: pl.Series, times: pl.Series, sampled_fraction: float) -> bool:
    """Return whether each value of `column` recurs in most periods, and once in each."""
    is_numeric = column.dtype.is_numeric()
    keys = column if is_numeric else normalize_text(column)
    pairs = pl.DataFrame({"entity": keys, "period": times.rank("dense")}).drop_nulls()
    distinct = pairs.unique()
    duplicate_count = (len(pairs) - len(distinct)) / sampled_fraction
    if 2 * len(pairs) < len(column) or duplicate_count > MAX_DUPLICATE_FRACTION * len(pairs):
        return False
    period = pl.col("period").cast(pl.Int64)
    spans = distinct.group_by("entity").agg(span=period.max() - period.min())["span"]
    step_count = (len(distinct) - len(spans)) / sampled_fraction
    min_density = MIN_NUMBER_DENSITY if is_numeric and len(spans) < 20 else MIN_DENSITY
    has_shared_periods = len(distinct) >= 1.5 * distinct["period"].n_unique() * sampled_fraction
    return has_shared_periods and step_count >= max(
        0.8 * len(spans), min_density * int(spans.sum())
    )


def _find_aliases(encoder: TableEncoder, frame: pl.DataFrame, entity_column: str) -> list[str]:
    """Return the categories with one level for each entity, such as a country's code."""
    entities = normalize_text(frame[entity_column]).alias("entity")
    aliases = []
    for column in encoder.schema_.columns:
        if column.type == "category" and column.name != entity_column:
            levels = normalize_text(frame[column.name]).alias("level")
            pairs = pl.DataFrame([entities, levels]).drop_nulls().unique()
            if len(pairs) == pairs["level"].n_unique() == pairs["entity"].n_unique() > 2:
                aliases.append(column.name)
    return aliases


def _assign_roles(
    encoder: TableEncoder, entity_column: str, year_column: str | None, aliases: list[str]
) -> None:
    encoder.name, encoder.date = entity_column, year_column or encoder.date
    if aliases:
        encoder.types = {**(encoder.types or {}), **dict.fromkeys(aliases, "identifier")}
