"""One pass over a chunked table, for its cell formats, its statistics and a random sample."""

import functools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.diagnostics import merge_diagnostics
from nervura.features.column_types import MAX_CATEGORY_LEVELS
from nervura.features.frames import concat_frames
from nervura.features.statistics import TableStatistics
from nervura.io.tables import Table
from nervura.io.tables.chunk_formats import choose_table_formats, has_formats, set_formats
from nervura.io.tables.chunks import TableChunk, read_provisionally
from nervura.kernels.arrays import Ints
from nervura.tabular.progress import ProgressCallback
from nervura.tabular.row_filters import RowFilter
from nervura.tabular.streaming.executors import ChunkedTable
from nervura.tabular.streaming.rare_levels import mask_new_levels

MAX_SAMPLE_CELLS = 7_000_000
MAX_SAMPLE_ROWS = 200_000
_INDEX = "\x01index"  # The control character avoids users' column names.


class TableSample(NamedTuple):
    """Rows sampled from every chunk in proportion to its size, and a row of each rare level."""

    table: Table
    row_indices: Ints  # In the whole table.
    source: ChunkedTable  # Its chunks have the whole table's cell formats.
    chunk_offsets: list[int]  # The index of each chunk's first record in the input.
    statistics: TableStatistics  # Of all rows that `row_filter` keeps.
    row_filter: RowFilter  # With the whole table's country columns.

    @property
    def total_row_count(self) -> int:
        """The number of rows of the whole table."""
        return self.statistics.row_count


class _ChunkSample(NamedTuple):
    """What the pass keeps of one chunk. Both frames have the column `_INDEX`."""

    table: Table
    level_rows: pl.DataFrame  # The first row of each level.
    statistics: TableStatistics
    record_count: int  # Includes the filtered rows.
    matched_patterns: set[str]


class _Pass(NamedTuple):
    """The merged `_ChunkSample` of all chunks."""

    tables: list[Table]
    level_rows: pl.DataFrame
    statistics: TableStatistics
    chunk_offsets: list[int]
    matched_patterns: set[str]


def sample_chunks(
    source: ChunkedTable, row_filter: RowFilter, seed: int | None, on_progress: ProgressCallback
) -> TableSample:
    """Read every chunk, apply `row_filter`, and sample the remaining rows.

    The chunks are read again if the whole table's evidence changes the meaning of a cell, or to
    filter by countries, whose columns only the whole table shows.
    """
    result = _run_pass(source, replace(row_filter, countries_only=False), seed, on_progress)
    table = choose_table_formats(result.tables, source.chunks[0].options)
    source = replace(source, chunks=set_formats(source.chunks, table.cell_formats))
    if row_filter.countries_only:
        row_filter = row_filter.select_country_columns(_collect_rows(result))
    if row_filter.countries_only or not all(has_formats(t, table) for t in result.tables):
        del result  # Releases the first sample.
        result = _run_pass(source, row_filter, seed, on_progress)
    row_filter.require_matches(result.matched_patterns)

    rows, statistics = _collect_rows(result), result.statistics
    table.frame, table.declarations = rows.drop(_INDEX), statistics.declarations
    chunk_diagnostics = (item for chunk in result.tables for item in chunk.diagnostics)
    table.diagnostics[:0] = merge_diagnostics(chunk_diagnostics)
    if excluded_count := sum(chunk.metadata.get("rows_left_out", 0) for chunk in result.tables):
        table.metadata["rows_left_out"] = excluded_count
    if len(rows) < statistics.row_count:
        table.metadata["rows_sampled"] = len(rows)
    else:  # Then even the rounding errors equal those of a table that is read whole.
        statistics = table.compute_statistics()
    row_indices = rows[_INDEX].to_numpy()
    return TableSample(table, row_indices, source, result.chunk_offsets, statistics, row_filter)


def _run_pass(
    source: ChunkedTable, row_filter: RowFilter, seed: int | None, on_progress: ProgressCallback
) -> _Pass:
    total_size = sum(chunk.size for chunk in source.chunks)
    sample_chunk = functools.partial(_sample_chunk, row_filter, seed, total_size)
    tables, offsets, matched_patterns = list[Table](), [0], set[str]()
    level_rows, statistics = pl.DataFrame(), TableStatistics(0, {})
    for sample in source.map_chunks(sample_chunk, range(len(source.chunks))):
        shifted_index = pl.col(_INDEX) + offsets[-1]
        tables.append(replace(sample.table, frame=sample.table.frame.with_columns(shifted_index)))
        statistics = statistics.merge(sample.statistics)
        level_rows = concat_frames([level_rows, sample.level_rows.with_columns(shifted_index)])
        level_rows = level_rows.filter(mask_new_levels(level_rows, statistics)).rechunk()
        offsets.append(offsets[-1] + sample.record_count)
        matched_patterns |= sample.matched_patterns
        on_progress("Sampling", len(tables) / len(source.chunks))
    return _Pass(tables, level_rows, statistics, offsets[:-1], matched_patterns)


def _sample_chunk(
    row_filter: RowFilter, seed: int | None, total_size: int, chunk: TableChunk, chunk_index: int
) -> _ChunkSample:
    table = read_provisionally(chunk)
    matched_patterns = row_filter.drop_rows(table)
    row_count, statistics = len(table.frame), table.compute_statistics().detach()
    total_sample_size = min(MAX_SAMPLE_ROWS, MAX_SAMPLE_CELLS // table.frame.width)
    sample_size = min(row_count, -(-total_sample_size * chunk.size // total_size))
    rng = np.random.default_rng(None if seed is None else (seed, chunk_index))
    frame = table.frame.with_columns(pl.Series(_INDEX, table.row_indices))
    sampled = frame[np.sort(rng.choice(row_count, sample_size, replace=False))]
    level_rows = frame[mask_new_levels(frame, statistics).arg_true()]
    return _ChunkSample(
        replace(table, frame=copy_strings(sampled), kept_records=None),
        copy_strings(level_rows),
        statistics,
        table.record_count,
        matched_patterns,
    )


def _collect_rows(result: _Pass) -> pl.DataFrame:
    """Return the sampled rows, and the rows of the levels that they lack, in table order."""
    rows = concat_frames([*(table.frame for table in result.tables), result.level_rows])
    sample_size = len(rows) - len(result.level_rows)
    max_level_count = min(MAX_CATEGORY_LEVELS, result.statistics.row_count / 2)
    is_needed = mask_new_levels(rows, result.statistics, max_level_count).slice(sample_size)
    if not is_needed.any():
        return rows.head(sample_size).rechunk()
    return pl.concat([rows.head(sample_size), rows.slice(sample_size).filter(is_needed)]).sort(
        _INDEX
    )


def resolve_cell_formats(source: ChunkedTable) -> tuple[ChunkedTable, Table]:
    """Read every chunk for its cell formats alone. The table that is returned has no rows."""
    tables = list(source.map_chunks(_survey_chunk))
    table = choose_table_formats(tables, source.chunks[0].options)
    return replace(source, chunks=set_formats(source.chunks, table.cell_formats)), table


def _survey_chunk(chunk: TableChunk) -> Table:
    return replace(read_provisionally(chunk), frame=pl.DataFrame(), kept_records=None)


def copy_strings(frame: pl.DataFrame) -> pl.DataFrame:
    """Copy the string columns, whose views would keep their whole chunk's buffers in memory."""
    return frame.with_columns(pl.col(pl.String) + "")
