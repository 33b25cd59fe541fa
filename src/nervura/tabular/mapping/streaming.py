"""Scoring of every row of a chunked table, after a sampling pass."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.diagnostics import Diagnostic, merge_diagnostics
from nervura.errors import NervuraError, collect_diagnostics, renumber_selected_rows
from nervura.features.frames import concat_frames
from nervura.io.spool import FrameSpool
from nervura.io.tables.chunks import TableChunk
from nervura.kernels.arrays import Bools, Floats
from nervura.tabular.mapping.aggregates import TableTotals, aggregate_columns
from nervura.tabular.mapping.alarms import select_highest_scores, set_alarm_count
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.scoring import ScoredRows, score_rows
from nervura.tabular.progress import ProgressCallback
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.streaming.sampling import TableSample, copy_strings

MAX_RETAINED_OUTLIERS = 2000
_INDEX, _SCORE = "\x01index", "\x01score"  # The control character avoids users' column names.


@dataclass(frozen=True)
class StreamedResults:
    """The results for all rows of a chunked table, of which only a subset is in memory."""

    totals: TableTotals
    chunks: Iterable[pl.DataFrame]  # Every row's results.
    group_names: list[str]  # The names in `chunks`, which may be provisional.
    is_sampled: Bools  # For each row in memory: False if it was retained for its anomaly score.


class _ChunkResults(NamedTuple):
    serialized_results: bytes
    totals: TableTotals
    outliers: pl.DataFrame  # The input columns, `_INDEX` and `_SCORE`.
    diagnostics: list[Diagnostic]


def score_chunks(
    model: TableModel,
    sample: TableSample,
    row_filter: RowFilter,
    keep: Sequence[str],
    on_progress: ProgressCallback,
) -> tuple[ScoredRows, StreamedResults]:
    """Score every row, and add the highest-scoring outliers to `sample.table` in place."""
    table, spool = sample.table, FrameSpool()
    score_chunk = functools.partial(_score_chunk, model, row_filter, keep, table.frame.clear())
    totals, outliers, diagnostics = None, None, list[Diagnostic]()
    for chunk in filter(None, sample.source.map_chunks(score_chunk, sample.chunk_offsets)):
        spool.append(chunk.serialized_results)
        diagnostics += chunk.diagnostics
        if totals is None or outliers is None:
            totals, outliers = chunk.totals, chunk.outliers
        else:
            totals += chunk.totals
            outliers = _select_top_outliers(concat_frames([outliers, chunk.outliers]))
        on_progress("Scoring", totals.row_count / sample.total_row_count)
    if totals is None or outliers is None:
        raise NervuraError("The table has no rows.")
    table.diagnostics += merge_diagnostics(diagnostics)

    outliers = outliers.filter(~np.isin(outliers[_INDEX].to_numpy(), sample.row_indices))
    sampled = table.frame.with_columns(pl.Series(_INDEX, sample.row_indices))
    retained = concat_frames([sampled, outliers.drop(_SCORE)]).sort(_INDEX)
    row_indices, table.frame = retained[_INDEX].to_numpy(), retained.drop(_INDEX)
    with collect_diagnostics([]):  # The chunks have already reported these rows.
        scored = score_rows(model, table.frame, row_indices, keep)
    is_sampled = np.isin(row_indices, sample.row_indices)
    return scored, StreamedResults(totals, spool, model.group_names, is_sampled)


def set_streamed_alarm_count(
    model: TableModel, sample: TableSample, row_filter: RowFilter, alarm_count: int
) -> TableModel:
    """Score every row in a separate pass, to set the threshold that `alarm_count` rows exceed."""
    empty_frame = sample.table.frame.clear()
    find_scores = functools.partial(
        _find_highest_scores, model, row_filter, empty_frame, alarm_count
    )
    scores = sample.source.map_chunks(find_scores, sample.chunk_offsets)
    set_alarm_count(model.detector, scores, alarm_count)
    return replace(model, unusual_fraction=min(1, alarm_count / sample.total_row_count))


def _find_highest_scores(
    model: TableModel,
    row_filter: RowFilter,
    empty_frame: pl.DataFrame,
    alarm_count: int,
    chunk: TableChunk,
    offset: int,
) -> Floats:
    result = _read_and_score_chunk(model, row_filter, (), empty_frame, chunk, offset)
    return select_highest_scores(result[0].scores, alarm_count + 1) if result else np.empty(0)


def _read_and_score_chunk(
    model: TableModel,
    row_filter: RowFilter,
    keep: Sequence[str],
    empty_frame: pl.DataFrame,
    chunk: TableChunk,
    offset: int,
) -> tuple[ScoredRows, list[Diagnostic]] | None:
    table = chunk.read()  # The sampling pass has already reported its diagnostics.
    row_filter.drop_rows(table)
    if table.frame.is_empty():
        return None
    frame = concat_frames([empty_frame, table.frame])  # Adds the columns that the chunk lacks.
    diagnostics: list[Diagnostic] = []
    row_indices = offset + table.row_indices
    with collect_diagnostics(diagnostics), renumber_selected_rows(diagnostics, row_indices):
        return score_rows(model, frame, row_indices, keep), diagnostics


def _score_chunk(
    model: TableModel,
    row_filter: RowFilter,
    keep: Sequence[str],
    empty_frame: pl.DataFrame,
    chunk: TableChunk,
    offset: int,
) -> _ChunkResults | None:
    if not (result := _read_and_score_chunk(model, row_filter, keep, empty_frame, chunk, offset)):
        return None
    scored, diagnostics = result
    outliers = scored.frame.with_columns(
        pl.Series(_INDEX, scored.row_indices), pl.Series(_SCORE, scored.scores)
    ).filter(scored.is_unusual)
    return _ChunkResults(
        FrameSpool.serialize_frame(scored.results),
        TableTotals.from_rows(scored, aggregate_columns(scored)),
        _select_top_outliers(outliers),
        diagnostics,
    )


def _select_top_outliers(outliers: pl.DataFrame) -> pl.DataFrame:
    return copy_strings(outliers.top_k(MAX_RETAINED_OUTLIERS, by=[_SCORE, _INDEX]))
