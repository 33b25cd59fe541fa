"""Prediction of new rows with a `TablePredictor`."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nervura.diagnostics import Diagnostic, DiagnosticCode, merge_diagnostics
from nervura.errors import NervuraError, collect_diagnostics, renumber_rows, renumber_selected_rows
from nervura.io.spool import FrameSpool
from nervura.io.tables import Table, open_table
from nervura.io.tables.chunks import TableChunk
from nervura.kernels.arrays import Floats
from nervura.tabular.prediction.guard import FeatureTotals, check_rows, find_drift
from nervura.tabular.prediction.labeled_rows import LabeledSample, read_labeled_rows
from nervura.tabular.prediction.metrics import Outcomes
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.result_columns import build_result_columns
from nervura.tabular.reading import get_source_name, override_options
from nervura.tabular.row_identity import (
    append_input_columns,
    build_result_frame,
    get_row_identifiers,
    get_row_numbers,
)
from nervura.tabular.streaming.executors import ChunkedTable, open_chunked_table
from nervura.tabular.streaming.sampling import resolve_cell_formats

EMPTY_ROWS = DiagnosticCode(
    "empty-rows", "No prediction was made for {count:row|rows} with no values (first: {location})."
)


@dataclass(frozen=True)
class Predictions:
    """The predictions for every row of a table, in chunks, and the checks on those rows."""

    model: TablePredictor
    source_name: str
    chunks: Iterable[pl.DataFrame]
    row_count: int
    diagnostics: list[Diagnostic]  # They include `drift`.
    drift: list[Diagnostic]
    outside_range_count: int
    outcomes: Outcomes | None  # Of the rows that have a target.


class _PredictedRows(NamedTuple):
    """The results for the rows of one chunk, and their part in the checks."""

    results: pl.DataFrame
    totals: FeatureTotals | None
    labeled_rows: Floats


class _ChunkPredictions(NamedTuple):
    """The outcome for one chunk. Except in `read_diagnostics`, rows count from its first row."""

    outcome: _PredictedRows | NervuraError
    record_count: int
    read_diagnostics: list[Diagnostic]
    prediction_diagnostics: list[Diagnostic]


@dataclass
class _Checks:
    """Accumulates the checks over a table's chunks."""

    row_count: int = 0
    outside_range_count: int = 0
    totals: FeatureTotals | None = None
    labeled: LabeledSample = field(default_factory=LabeledSample)

    def add_rows(self, rows: _PredictedRows) -> None:
        self.row_count += len(rows.results)
        self.labeled.add_rows(rows.labeled_rows)
        if (totals := rows.totals) is not None:
            self.outside_range_count += rows.results["outside_range"].count()
            self.totals = FeatureTotals(*np.add(self.totals, totals)) if self.totals else totals


def predict_table(
    model: TablePredictor,
    path_or_frame: Any,
    read_overrides: dict[str, Any],
    scheduler: str | None = None,
    keep: Sequence[str] = (),
) -> Predictions:
    """Predict new rows, which are read with the model's options and `read_overrides`."""
    read_options = override_options(
        model.read_options, model.pipeline.encoder.schema_, read_overrides, path_or_frame
    )
    checks = _Checks()
    with open_chunked_table(path_or_frame, read_options, scheduler) as source:
        if source:
            chunks, diagnostics = _predict_chunks(model, source, keep, checks)
        else:
            table = open_table(path_or_frame, read_options)
            checks.add_rows(rows := _predict_rows(model, table, keep, table.diagnostics))
            chunks, diagnostics = [rows.results], table.diagnostics
    drift = []
    if model.profile and checks.totals:
        drift = find_drift(model.pipeline, model.profile, checks.totals, checks.row_count)
    return Predictions(
        model,
        get_source_name(path_or_frame),
        chunks,
        checks.row_count,
        diagnostics + drift,
        drift,
        checks.outside_range_count,
        checks.labeled.get_outcomes(model),
    )


def _predict_chunks(
    model: TablePredictor, source: ChunkedTable, keep: Sequence[str], checks: _Checks
) -> tuple[Iterable[pl.DataFrame], list[Diagnostic]]:
    source, whole = resolve_cell_formats(source)
    spool, offset, diagnostics = FrameSpool(), 0, whole.diagnostics
    for chunk in source.map_chunks(functools.partial(_predict_chunk, model, keep)):
        diagnostics += chunk.read_diagnostics
        with renumber_rows(diagnostics, offset.__add__):
            if isinstance(rows := chunk.outcome, NervuraError):
                raise rows
            diagnostics += chunk.prediction_diagnostics
        results = rows.results.with_columns(get_row_numbers(rows.results) + offset)
        spool.append(FrameSpool.serialize_frame(results))
        checks.add_rows(rows)
        offset += chunk.record_count
    return spool, merge_diagnostics(diagnostics)


def _predict_chunk(
    model: TablePredictor, keep: Sequence[str], chunk: TableChunk
) -> _ChunkPredictions:
    table, diagnostics = chunk.read(), list[Diagnostic]()
    outcome: _PredictedRows | NervuraError
    try:
        outcome = _predict_rows(model, table, keep, diagnostics)
    except NervuraError as error:  # Only the caller knows the chunk's row offset.
        outcome = error
    return _ChunkPredictions(outcome, table.record_count, table.diagnostics, diagnostics)


def _predict_rows(
    model: TablePredictor, table: Table, keep: Sequence[str], diagnostics: list[Diagnostic]
) -> _PredictedRows:
    """Return each row's identifier and predictions, which are null if it has no values."""
    encoder, frame, row_indices = model.pipeline.encoder, table.frame, table.row_indices
    with collect_diagnostics(diagnostics), renumber_selected_rows(diagnostics, row_indices):
        encoded = model.pipeline.transform(frame)
    outputs, totals = model.estimator.compute_outputs(encoded), None
    columns = build_result_columns(model, frame, encoded, outputs)
    if model.profile is not None:
        marks, totals = check_rows(model.pipeline, model.profile, frame, encoded)
        columns.append(marks)
    is_empty = pl.Series(np.ravel(np.isnan(encoded).all(axis=1)))
    if len(empty_indices := is_empty.arg_true()):
        row = int(row_indices[empty_indices[0]]) + 1
        diagnostics.append(EMPTY_ROWS(row=row, count=len(empty_indices)))
    identifiers = get_row_identifiers(frame, encoder, row_indices)
    results = build_result_frame(identifiers, [column.set(is_empty, None) for column in columns])
    results = append_input_columns(results, frame, encoder, row_indices, keep)
    outputs[is_empty.to_numpy()] = np.nan
    return _PredictedRows(results, totals, read_labeled_rows(model, table, outputs))
