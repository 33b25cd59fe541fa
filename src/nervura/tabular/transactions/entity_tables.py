"""The table of entities that `per` maps: inferring its recipe, and repeating it on new rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, renumber_selected_rows
from nervura.features.column_names import find_columns, to_list
from nervura.features.schema_inference import infer_schema
from nervura.features.schema_settings import resolve_settings
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions, Table
from nervura.tabular.progress import ProgressCallback, scale_progress
from nervura.tabular.reading import add_text_columns
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.transactions.encoders import (
    choose_default_settings,
    make_entity_encoder,
    make_source_encoder,
)
from nervura.tabular.transactions.lines import resolve_date_format
from nervura.tabular.transactions.planning import RecipePlanner
from nervura.tabular.transactions.recipe import EntityRecipe
from nervura.tabular.transactions.relevance import find_chance_columns
from nervura.tabular.transactions.source import (
    TransactionSource,
    open_transactions,
    summarize_source,
)
from nervura.tabular.transactions.summaries import list_summary_columns

MIN_ENTITIES = 3
MAX_PERIOD_RATIO = 1.5
"""If two tables' periods differ by a larger factor, their counts and totals are not comparable."""

NO_REPEATED_ENTITY = DiagnosticCode(
    "no-repeated-entity",
    "Each value of column {column} has one row, so there is nothing to summarize. Remove {@per}.",
)
TOO_FEW_ENTITIES = DiagnosticCode(
    "too-few-entities",
    "Column {column} has {count:distinct value|distinct values}, and a map needs at least "
    f"{MIN_ENTITIES}. Change {{@per}}.",
)
INVALID_ENTITY_COLUMN = DiagnosticCode(
    "invalid-entity-column", "{@per} must be one column of names or codes, not {value!q}."
)
NAME_WITH_PER = DiagnosticCode(
    "name-with-per", "Each summary is named by column {column}. Remove {@name}."
)
DIFFERENT_PERIOD = DiagnosticCode(
    "different-period",
    "These rows cover {days:day|days}, and the model's covered {model_days:,}, so counts, totals "
    "and tenures are not comparable. Apply the model to the rows of the last {model_days:,} days.",
)


class EntityTable(NamedTuple):
    """One row for each entity, with what a model needs to build it again."""

    table: Table
    encoder: TableEncoder  # Not fitted yet.
    recipe: EntityRecipe
    read_options: ReadOptions  # For a new table of transactions.


def build_entity_table(
    path_or_frame: Any,
    per: str,
    options: ReadOptions,
    encoder: TableEncoder,
    row_filter: RowFilter,
    scheduler: str | None,
    on_progress: ProgressCallback,
) -> EntityTable:
    """Infer a recipe for the rows of each value of the column `per`, and summarize them."""
    typed_options = add_text_columns(replace(options, text=(*options.text, per)), encoder)
    on_sampling = scale_progress(on_progress, 0, 0.4)
    with open_transactions(
        path_or_frame, typed_options, row_filter, scheduler, on_sampling
    ) as source:
        frame = source.table.frame
        find_columns(options.text, frame.columns)  # Raises for an unknown column.
        recipe = _infer_recipe(source, per, encoder)
        table, period_days, lines = summarize_source(
            source, recipe, scale_progress(on_progress, 0.4, 1)
        )
    entity = recipe.entity_column
    if len(table.frame) == table.metadata["rows_summarized"]:
        raise NervuraError(NO_REPEATED_ENTITY(column=entity))
    if len(table.frame) < MIN_ENTITIES:
        raise NervuraError(TOO_FEW_ENTITIES(column=entity, count=len(table.frame)))
    recipe = replace(recipe, period_days=float(round(period_days)))
    columns = list_summary_columns(recipe)
    defaults = choose_default_settings(recipe, columns, find_chance_columns(recipe, columns, lines))
    encoder = make_entity_encoder(encoder, entity, frame.columns, columns, defaults)
    return EntityTable(table, encoder, recipe, _derive_read_options(options, source.table, recipe))


def repeat_recipe(
    path_or_frame: Any,
    recipe: EntityRecipe,
    options: ReadOptions,
    scheduler: str | None,
    on_progress: ProgressCallback,
) -> Table:
    """Summarize new transactions as a model's own were. Days count back from their last date."""
    on_sampling = scale_progress(on_progress, 0, 0.4)
    with open_transactions(path_or_frame, options, RowFilter(), scheduler, on_sampling) as source:
        frame = source.table.frame
        if len(recipe.date_columns) == 1:
            dates = frame[find_columns(recipe.date_columns, frame.columns)[0]]
            with renumber_selected_rows([], source.row_indices):
                date_format = resolve_date_format(dates, recipe.date_format, is_given=False)
            recipe = replace(recipe, date_format=date_format)
        table, days, _ = summarize_source(source, recipe, scale_progress(on_progress, 0.4, 1))
    shorter, longer = sorted((round(days), round(recipe.period_days)))
    if longer > MAX_PERIOD_RATIO * max(1, shorter):
        table.diagnostics.append(
            DIFFERENT_PERIOD(days=round(days), model_days=round(recipe.period_days))
        )
    return table


def _infer_recipe(source: TransactionSource, per: str, encoder: TableEncoder) -> EntityRecipe:
    frame, row_indices = source.select_sample()
    entity, *others = find_columns([per], frame.columns)
    if others or frame[entity].dtype.is_nested():
        raise NervuraError(INVALID_ENTITY_COLUMN(value=per))
    for name in find_columns(to_list(encoder.name), frame.columns):
        if name != entity:
            raise NervuraError(NAME_WITH_PER(column=entity))
    statistics = source.compute_statistics()
    settings = resolve_settings(make_source_encoder(encoder, entity, frame), frame.columns)
    with renumber_selected_rows([], row_indices):
        schema = infer_schema(frame, statistics, settings, source.row_count)
        planner = RecipePlanner(
            frame, schema, statistics, entity, encoder.date_format, encoder.date is not None
        )
        return planner.build_recipe()


def _derive_read_options(options: ReadOptions, table: Table, recipe: EntityRecipe) -> ReadOptions:
    """Record each column's type, which a file of a few rows cannot show."""
    numbers = {*recipe.amount_columns, *recipe.numbers}
    numbers |= {name for name in recipe.attributes if table.frame[name].dtype != pl.String}
    return replace(
        options,
        decimal=None,
        default_decimal=table.metadata.get("decimal"),
        text=tuple(name for name in table.frame.columns if name not in numbers),
        numeric_columns=tuple(name for name in table.frame.columns if name in numbers),
    )
