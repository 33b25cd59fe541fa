"""Assembly of a table's frame from its header layout and body records."""

import re

import numpy as np
import polars as pl

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.column_names import deduplicate_names
from nervura.io.tables.layout import Layout
from nervura.io.tables.non_data_rows import mask_data_rows
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Body, Record
from nervura.io.tables.status_flags import remove_status_flags
from nervura.io.tables.table import Table
from nervura.io.tables.type_inference import infer_column_types

_FOOTNOTE_MARK_PATTERN = r"^(?:[a-z]{1,2}(?:, ?[a-z]{1,2})*|[*†‡]+)$"

SKIPPED_TITLES = DiagnosticCode(
    "skipped-titles",
    "Skipped {count:line|lines} above the table (first: {location}). "
    "To choose the header, pass {@header_line}.",
)
MULTILINE_HEADER = DiagnosticCode(
    "multiline-header",
    "Lines {line} to {last_line} are read as one header. To choose one line, pass {@header_line}.",
)
RENAMED_COLUMNS = DiagnosticCode(
    "renamed-columns",
    "{renamed_count:column has|columns have} an empty or duplicate name. "
    "The first is renamed to {column}.",
)
SKIPPED_FOOTNOTE_COLUMNS = DiagnosticCode(
    "skipped-footnote-columns", "Skipped the columns of footnote marks at positions {positions}."
)
NO_DATA_ROWS = DiagnosticCode(
    "no-data-rows",
    "The table has a header but no rows. If it has no header, pass {@header_line=0}.",
)
TOO_MANY_FIELDS = DiagnosticCode(
    "too-many-fields",
    "Line {line} has {field_count} fields, but the table has {column_count} columns. "
    "Put quotes around any cell that contains the delimiter.",
)
TOO_FEW_FIELDS = DiagnosticCode(
    "too-few-fields",
    "{count:row has|rows have} too few fields (first: {location}). "
    "The last columns are read as missing.",
)


def build_table(
    table: Table, head: list[Record], layout: Layout, body: Body, options: ReadOptions
) -> None:
    """Set `table.frame` to the named and typed data rows, and add metadata and diagnostics."""
    table.metadata["header_line"] = head[layout.header.start].line if layout.header else None
    table.first_body_line = int(body.lines[0]) if len(body.lines) else 1
    table.diagnostics += _diagnose_header(head, layout)
    table.diagnostics += remove_status_flags(body, layout.names, layout.is_numeric, options)
    is_data, diagnostics = mask_data_rows(body, layout, options)
    table.diagnostics += diagnostics
    table.kept_records = is_data
    cells = body.cells if is_data.all() else body.cells.filter(is_data)
    lines, extra_fields = body.lines[is_data], body.extra_fields[is_data]
    if cells.is_empty():
        raise NervuraError(NO_DATA_ROWS())
    if len(long_rows := np.flatnonzero(extra_fields > 0)):
        line, field_count = int(lines[long_rows[0]]), cells.width + int(extra_fields[long_rows[0]])
        raise NervuraError(
            TOO_MANY_FIELDS(line=line, field_count=field_count, column_count=cells.width)
        )
    table.frame, diagnostics = _select_columns(cells, layout, is_chunk=options.is_chunk)
    table.diagnostics += diagnostics
    if len(short_rows := np.flatnonzero(extra_fields < table.frame.width - cells.width)):
        line = int(lines[short_rows[0]])
        table.diagnostics.append(TOO_FEW_FIELDS(line=line, count=len(short_rows)))
    infer_column_types(table, options, lines)


def _diagnose_header(head: list[Record], layout: Layout) -> list[Diagnostic]:
    diagnostics = []
    titles = [record for record in head[: layout.header.start] if "".join(record.cells).strip()]
    if titles:
        cell = next(cell for cell in titles[0].cells if cell.strip())
        diagnostics.append(SKIPPED_TITLES(line=titles[0].line, cell=cell, count=len(titles)))
    if len(layout.header) > 1:
        first, last = head[layout.header[0]], head[layout.header[-1]]
        diagnostics.append(MULTILINE_HEADER(line=first.line, last_line=last.line))
    return diagnostics


def _select_columns(
    cells: pl.DataFrame, layout: Layout, *, is_chunk: bool
) -> tuple[pl.DataFrame, list[Diagnostic]]:
    """Name the columns, and drop the unnamed ones that are empty or hold only footnote marks."""
    indices, footnote_positions, diagnostics = [], [], []
    for index, column in enumerate(cells.iter_columns()):
        # Without a header, columns are named by position, so inner ones stay even if empty.
        is_positional = not layout.header and 0 < index < cells.width - 1
        if _is_footnote_column(column, index, layout):
            if column.count():
                footnote_positions.append(index + 1)
        elif column.count() or is_positional or layout.names[index]:
            indices.append(index)
    if footnote_positions:
        diagnostics.append(SKIPPED_FOOTNOTE_COLUMNS(positions=footnote_positions))
    header_names = [layout.names[index] for index in indices]
    names = deduplicate_names(header_names)
    if is_chunk:  # A column that is empty in one chunk must not shift the others' names.
        all_names = deduplicate_names(layout.names)
        names = [all_names[index] for index in indices]
    renamed = [new for new, old in zip(names, header_names, strict=True) if new != old]
    if renamed and layout.header:
        diagnostics.append(RENAMED_COLUMNS(column=renamed[0], renamed_count=len(renamed)))
    columns = [cells.to_series(i).alias(name) for i, name in zip(indices, names, strict=True)]
    return pl.DataFrame(columns), diagnostics


def _is_footnote_column(column: pl.Series, index: int, layout: Layout) -> bool:
    """Return whether `column` is unnamed and holds footnote marks for the numbers to its left."""
    name = layout.names[index]
    if not (
        layout.header
        and layout.is_unnamed[index]
        and index > 0
        and layout.is_numeric[index - 1]
        and len(name) < 3
        and column.dtype == pl.String
        and column.has_nulls()
    ):
        return False
    is_nearly_empty = column.count() < 0.02 * len(column)
    is_named_by_mark = re.match(_FOOTNOTE_MARK_PATTERN, name) is not None
    return column.str.contains(_FOOTNOTE_MARK_PATTERN).all() or (
        is_named_by_mark and is_nearly_empty
    )
