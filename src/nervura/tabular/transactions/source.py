"""One pass over a transaction table that partitions its lines by entity, in bounded memory."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from nervura.diagnostics import Diagnostic, DiagnosticCode, merge_diagnostics
from nervura.errors import NervuraError, collect_diagnostics, renumber_selected_rows
from nervura.features.frames import concat_frames
from nervura.features.statistics import TableStatistics
from nervura.io.spool import FrameSpool
from nervura.io.tables import ReadOptions, Table, open_table
from nervura.io.tables.chunks import TableChunk
from nervura.kernels.arrays import Ints
from nervura.kernels.threads import make_slices
from nervura.tabular.progress import ProgressCallback
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.streaming.executors import open_chunked_table
from nervura.tabular.streaming.sampling import MAX_SAMPLE_ROWS, TableSample, sample_chunks
from nervura.tabular.transactions.lines import build_lines, fill_order_entities
from nervura.tabular.transactions.recipe import EntityRecipe
from nervura.tabular.transactions.summaries import summarize_lines

PARTITION_ROWS = 500_000
MAX_PARTITIONS = 200
"""Each is an open temporary file, and some systems allow only 256."""
_STREAMING_SIZE_FACTOR = 0.2  # Streaming changes no summary, so it starts at smaller files.

ROWS_WITHOUT_ENTITY = DiagnosticCode(
    "rows-without-entity",
    "Column {column} is empty in {count:row|rows} (first: {location}), which no summary includes.",
)

type _Batch = tuple[pl.DataFrame, list[Diagnostic]]


@dataclass(frozen=True)
class TransactionSource:
    """A table of transactions, with the rows that its recipe is inferred from."""

    table: Table  # All rows, or a random sample of a streamed table.
    row_indices: Ints  # Of `table.frame` in the input.
    row_count: int
    compute_statistics: Callable[[], TableStatistics]
    iter_batches: Callable[[EntityRecipe], Iterator[_Batch]]  # Yields all lines, in input order.

    def select_sample(self) -> tuple[pl.DataFrame, Ints]:
        """Return a bounded, evenly spread number of rows, with their indices in the input."""
        frame = self.table.frame
        if len(frame) <= 2 * MAX_SAMPLE_ROWS:
            return frame, self.row_indices
        rows = np.sort(np.random.default_rng(0).choice(len(frame), MAX_SAMPLE_ROWS, replace=False))
        return frame[rows], self.row_indices[rows]


@contextlib.contextmanager
def open_transactions(
    path_or_frame: Any,
    options: ReadOptions,
    row_filter: RowFilter,
    scheduler: str | None,
    on_progress: ProgressCallback,
) -> Iterator[TransactionSource]:
    """Read a small table, or sample a large one."""
    with open_chunked_table(path_or_frame, options, scheduler, _STREAMING_SIZE_FACTOR) as chunked:
        if chunked:
            sample = sample_chunks(chunked, row_filter, 0, on_progress)
            yield TransactionSource(
                sample.table,
                sample.row_indices,
                sample.total_row_count,
                lambda: sample.statistics,
                functools.partial(_iter_chunk_batches, sample),
            )
            return
    table = open_table(path_or_frame, options)
    row_filter.require_matches(row_filter.drop_rows(table))
    iter_batches = functools.partial(_iter_table_batches, table)
    yield TransactionSource(
        table, table.row_indices, len(table.frame), table.compute_statistics, iter_batches
    )


class SourceSummary(NamedTuple):
    """The result of `summarize_source`."""

    table: Table  # One row for each entity, numbered by its first row in the input.
    period_days: float
    sampled_lines: pl.DataFrame  # All lines of a random subset of the entities.


def summarize_source(
    source: TransactionSource, recipe: EntityRecipe, on_progress: ProgressCallback
) -> SourceSummary:
    """Partition the lines by entity on disk, and summarize one partition at a time."""
    partition_count = int(np.clip(-(-source.row_count // PARTITION_ROWS), 1, MAX_PARTITIONS))
    spools = [FrameSpool() for _ in range(partition_count)]
    diagnostics: list[Diagnostic] = []
    done_count = line_count = 0
    last_line: list[pl.DataFrame] = []  # An order can continue in the next batch.
    for batch, batch_diagnostics in source.iter_batches(recipe):
        lines = fill_order_entities(concat_frames([*last_line, batch]))[len(last_line) :]
        last_line = [lines.tail(1)] if len(lines) else last_line
        diagnostics += batch_diagnostics
        if len(rows := lines["row"].filter(lines["key"].is_null())):
            column = recipe.entity_column
            diagnostics.append(ROWS_WITHOUT_ENTITY(column=column, row=rows[0] + 1, count=len(rows)))
        line_count += len(lines) - len(rows)
        _append_partitions(lines.drop_nulls("key"), spools)
        done_count += len(lines)
        on_progress("Summarizing", done_count / source.row_count)
    if not line_count:
        raise NervuraError(f'No row has a value in column "{recipe.entity_column}".')
    partitions = (concat_frames(frames) for spool in spools if (frames := list(spool)))
    sampled_lines = next(partitions)
    frame, first_rows, period_days = summarize_lines(recipe, chain([sampled_lines], partitions))

    is_first_row = np.zeros(first_rows[-1] + 1, bool)
    is_first_row[first_rows.to_numpy()] = True
    metadata = {key: value for key, value in source.table.metadata.items() if key != "rows_sampled"}
    metadata |= {"per": recipe.entity_column, "rows_summarized": line_count}
    diagnostics = [*source.table.diagnostics, *merge_diagnostics(diagnostics)]
    table = Table(frame, metadata, diagnostics, kept_records=is_first_row)
    return SourceSummary(table, period_days, sampled_lines)


def _append_partitions(lines: pl.DataFrame, spools: list[FrameSpool]) -> None:
    lines = lines.with_columns(partition=pl.col("key").hash() % len(spools))
    for (index,), part in lines.partition_by("partition", as_dict=True, include_key=False).items():
        spools[index].append(FrameSpool.serialize_frame(part))


def _build_batch(recipe: EntityRecipe, frame: pl.DataFrame, row_indices: Ints) -> _Batch:
    diagnostics: list[Diagnostic] = []
    with collect_diagnostics(diagnostics), renumber_selected_rows(diagnostics, row_indices):
        lines = build_lines(recipe, frame, row_indices)
    return lines, diagnostics


def _iter_table_batches(table: Table, recipe: EntityRecipe) -> Iterator[_Batch]:
    row_indices = table.row_indices
    for rows in make_slices(len(row_indices), PARTITION_ROWS):
        yield _build_batch(recipe, table.frame[rows], row_indices[rows])


def _iter_chunk_batches(sample: TableSample, recipe: EntityRecipe) -> Iterator[_Batch]:
    read_batch = functools.partial(
        _read_batch, recipe, sample.row_filter, sample.table.frame.clear()
    )
    return sample.source.map_chunks(read_batch, sample.chunk_offsets)


def _read_batch(
    recipe: EntityRecipe,
    row_filter: RowFilter,
    empty_frame: pl.DataFrame,
    chunk: TableChunk,
    offset: int,
) -> _Batch:
    table = chunk.read()  # The sampling pass has already reported its diagnostics.
    row_filter.drop_rows(table)
    frame = concat_frames([empty_frame, table.frame])  # Adds the columns that the chunk lacks.
    return _build_batch(recipe, frame, offset + table.row_indices)
