"""The mapping pipelines: fit a map on a table, or apply a fitted one to new rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nervura.errors import NervuraError, collect_diagnostics, renumber_selected_rows
from nervura.features.column_names import find_columns
from nervura.features.statistics import TableStatistics
from nervura.io.tables import Table, open_table
from nervura.tabular.config.document import Config
from nervura.tabular.mapping.alarms import count_requested_alarms
from nervura.tabular.mapping.analysis import MapAnalysis, analyze_map
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.options import MapOptions
from nervura.tabular.mapping.renaming import (
    diagnose_unused_names,
    rename_groups,
    rename_model_groups,
)
from nervura.tabular.mapping.scoring import score_rows
from nervura.tabular.mapping.streaming import score_chunks, set_streamed_alarm_count
from nervura.tabular.mapping.training import fit_table_model
from nervura.tabular.progress import ProgressCallback, ignore_progress, scale_progress
from nervura.tabular.reading import (
    add_text_columns,
    get_source_name,
    override_options,
    read_training_table,
)
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.row_identity import find_kept_columns
from nervura.tabular.streaming.executors import ChunkedTable, open_chunked_table
from nervura.tabular.streaming.sampling import sample_chunks
from nervura.tabular.transactions.entity_tables import (
    EntityTable,
    build_entity_table,
    repeat_recipe,
)


def build_map(
    path_or_frame: Any,
    options: MapOptions,
    on_progress: ProgressCallback = ignore_progress,
    scheduler: str | None = None,
) -> MapAnalysis:
    """Read a table, fit a model and score every row. A large table is fitted on a sample."""
    analysis = replace(_fit_map(path_or_frame, options, on_progress, scheduler), options=options)
    return rename_groups(analysis, options.config) if options.config else analysis


def _fit_map(
    path_or_frame: Any, options: MapOptions, on_progress: ProgressCallback, scheduler: str | None
) -> MapAnalysis:
    on_progress("Reading", 0)
    source_name = get_source_name(path_or_frame)
    if options.per is not None:
        entities = build_entity_table(
            path_or_frame,
            options.per,
            options.read_options,
            options.encoder,
            options.row_filter,
            scheduler,
            scale_progress(on_progress, 0, 0.6),
        )
        return _build_entity_map(
            source_name, entities, options, scale_progress(on_progress, 0.6, 0.85)
        )
    read_options = add_text_columns(options.read_options, options.encoder)
    with open_chunked_table(path_or_frame, read_options, scheduler) as source:
        if source:
            return _build_map_from_chunks(source_name, source, options, on_progress)
    table = read_training_table(path_or_frame, options.read_options, options.encoder)
    options.row_filter.require_matches(options.row_filter.drop_rows(table))
    row_indices = table.row_indices
    with renumber_selected_rows(table.diagnostics, row_indices):
        scored, clustering = fit_table_model(
            table, row_indices, table.compute_statistics(), options, on_progress
        )
    on_progress("Naming groups", 0.75)
    return analyze_map(source_name, table, scored, clustering)


def _build_entity_map(
    source_name: str, entities: EntityTable, options: MapOptions, on_progress: ProgressCallback
) -> MapAnalysis:
    table, row_indices = entities.table, entities.table.row_indices
    options = replace(options, encoder=entities.encoder, keep=_keep_summary(options.keep, table))
    with renumber_selected_rows(table.diagnostics, row_indices):
        scored, clustering = fit_table_model(
            table, row_indices, table.compute_statistics(), options, on_progress
        )
    model = replace(scored.model, read_options=entities.read_options, recipe=entities.recipe)
    return analyze_map(source_name, table, replace(scored, model=model), clustering)


def _keep_summary(keep: Sequence[str], table: Table) -> list[str]:
    """Keep every column of a table of entities, since the user has no other copy of it."""
    find_kept_columns(keep, table.frame.columns)  # Raises for an unknown column.
    return ["all"]


def _build_map_from_chunks(
    source_name: str, source: ChunkedTable, options: MapOptions, on_progress: ProgressCallback
) -> MapAnalysis:
    row_filter = options.row_filter
    sample = sample_chunks(source, row_filter, options.seed, scale_progress(on_progress, 0, 0.2))
    table, row_indices = sample.table, sample.row_indices
    find_columns(options.read_options.text, table.frame.columns)  # Raises for an unknown column.
    with renumber_selected_rows(table.diagnostics, row_indices):
        scored, clustering = fit_table_model(
            table,
            row_indices,
            sample.statistics,
            options,
            scale_progress(on_progress, 0.2, 0.3),
        )
    model = scored.model
    if (alarm_count := count_requested_alarms(options.unusual, sample.total_row_count)) is not None:
        model = set_streamed_alarm_count(model, sample, sample.row_filter, alarm_count)
    scored, streamed = score_chunks(
        model, sample, sample.row_filter, options.keep, scale_progress(on_progress, 0.3, 0.8)
    )
    return analyze_map(source_name, table, scored, clustering, streamed)


def apply_map(
    model: TableModel,
    path_or_frame: Any,
    read_overrides: dict[str, Any],
    on_progress: ProgressCallback = ignore_progress,
    scheduler: str | None = None,
    keep: Sequence[str] = (),
    config: Config | None = None,
) -> MapAnalysis:
    """Score new rows, which are read with the model's options and `read_overrides`."""
    if not isinstance(model, TableModel):
        raise NervuraError(
            f"The model is a {type(model).__name__}, not a table model. "
            "Pass the model that results from mapping a table or training on one."
        )
    if config:
        model = rename_model_groups(model, config)
        analysis = apply_map(model, path_or_frame, read_overrides, on_progress, scheduler, keep)
        analysis.table.diagnostics += diagnose_unused_names(config.group_names, model.group_names)
        return analysis
    on_progress("Reading", 0)
    source_name = get_source_name(path_or_frame)
    read_options = override_options(
        model.read_options, model.encoder.schema_, read_overrides, path_or_frame
    )
    if model.recipe is not None:
        on_summarizing = scale_progress(on_progress, 0, 0.8)
        table = repeat_recipe(path_or_frame, model.recipe, read_options, scheduler, on_summarizing)
        return _score_table(source_name, model, table, _keep_summary(keep, table))
    with open_chunked_table(path_or_frame, read_options, scheduler) as source:
        if source:
            sample = sample_chunks(source, RowFilter(), 0, scale_progress(on_progress, 0, 0.3))
            model = _refit_described_columns(model, sample.table, sample.statistics)
            scored, streamed = score_chunks(
                model, sample, RowFilter(), keep, scale_progress(on_progress, 0.3, 0.8)
            )
            return analyze_map(source_name, sample.table, scored, streamed=streamed)
    table = open_table(path_or_frame, read_options)
    on_progress("Scoring", 0.3)
    return _score_table(source_name, model, table, keep)


def _score_table(
    source_name: str, model: TableModel, table: Table, keep: Sequence[str]
) -> MapAnalysis:
    model = _refit_described_columns(model, table, table.compute_statistics())
    diagnostics, row_indices = table.diagnostics, table.row_indices
    with collect_diagnostics(diagnostics), renumber_selected_rows(diagnostics, row_indices):
        scored = score_rows(model, table.frame, row_indices, keep)
    return analyze_map(source_name, table, scored)


def _refit_described_columns(
    model: TableModel, table: Table, statistics: TableStatistics
) -> TableModel:
    """Take the described columns' levels from the new table, since no model file stores them."""
    return replace(model, encoder=model.encoder.refit_described_columns(table.frame, statistics))
