"""Detection of a table's header and column names among titles and blank lines."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.tables.head_grid import HeadGrid
from nervura.io.tables.header_names import (
    count_annotation_rows,
    join_header_rows,
    match_known_names,
)
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Record
from nervura.kernels.arrays import Ints

_MAX_HEADER_ROWS = 4
NOTE_PATTERN = (
    r"(?i)^(?:[#*†©]|(?:source|note|fonte|nota|fuente|obs)s?\b[^:]{0,12}:"
    r"|(?:source|note|fonte|nota)s?$)"
)
"""The start of a comment, footnote or source line."""

AMBIGUOUS_COMMA = DiagnosticCode(
    "ambiguous-comma",
    "Line {line} could be two columns, or one number with a decimal comma. "
    "Pass {@delimiter=';'} for one column, or {@header_line=0} for two.",
)
HEADER_LINE_NOT_FOUND = DiagnosticCode(
    "header-line-not-found",
    "{@header_line=value} is a blank line, or is not near the start of the table.",
)

type MergedColumns = Mapping[int, list[range]]
"""For each record index, the column indices of each cell that is merged across columns."""


@dataclass(frozen=True)
class Layout:
    """The position of a table's header, and what the leading records show about its columns."""

    header: range  # Record indices. Without a header it is empty, and starts at the first row.
    names: list[str]  # Empty for a column without a name.
    is_unnamed: list[bool]  # Whether the header's first row is blank in each column.
    is_numeric: list[bool]  # Whether each column's leading cells are mostly numbers.


def detect_layout(
    head: list[Record], options: ReadOptions, merged_columns: MergedColumns | None = None
) -> Layout:
    """Find the header and the column names in the leading records `head`."""
    if not any(cell.strip() for record in head for cell in record.cells):
        raise NervuraError("The table is empty.")
    grid = HeadGrid(head, options)
    merged_columns = merged_columns or {}
    if options.header_line is not None:
        name_rows = _locate_header_line(head, grid, options.header_line)
    else:
        name_rows = _extend_header(grid, _find_header(grid), merged_columns)
    header = name_rows
    if name_rows and (count := count_annotation_rows(grid.cells[name_rows.start + 1 :].tolist())):
        name_rows, header = name_rows[:1], range(name_rows.start, name_rows.start + 1 + count)
    body_rows = np.flatnonzero(grid.is_dense_row[header.stop :]) + header.stop
    modal_width = np.bincount(grid.field_counts[body_rows]).argmax() if len(body_rows) else 0
    width = int(max([modal_width, *grid.field_counts[header.start : header.stop]]))
    header_rows = grid.cells[name_rows.start : name_rows.stop, :width].tolist() or [[""] * width]
    if len(header) == 1 and _has_unnamed_index(grid, header.start, body_rows, width):
        header_rows = [["", *header_rows[0][:-1]]]
    if not header and header.start and _may_have_decimal_commas(grid, header.start, width):
        raise NervuraError(AMBIGUOUS_COMMA(line=head[header.start].line))
    is_numeric = grid.is_numeric_column[:width].tolist()
    spans = [merged_columns.get(row, []) for row in name_rows]
    names = join_header_rows(header_rows, spans, is_numeric)
    if len(header_rows) > 1:
        names = match_known_names(names, header_rows, [*options.text, *options.numeric_columns])
    return Layout(
        header,
        names=names,
        is_unnamed=[not name for name in header_rows[0]],
        is_numeric=is_numeric,
    )


def _locate_header_line(head: list[Record], grid: HeadGrid, header_line: int) -> range:
    if header_line == 0:
        first_row = int(grid.is_blank_row.argmin())
        return range(first_row, first_row)
    for index, record in enumerate(head):
        if record.line == header_line and not grid.is_blank_row[index]:
            return range(index, index + 1)
    raise NervuraError(HEADER_LINE_NOT_FOUND(value=header_line))


def _find_header(grid: HeadGrid) -> range:
    has_numbers = grid.is_numeric_column.any()
    return _detect_header(grid) if has_numbers else _detect_header_without_numbers(grid)


def _extend_header(grid: HeadGrid, header: range, merged_columns: MergedColumns) -> range:
    """Add the rows of group labels above `header`, and a row of sub-labels below it."""
    if not header:
        return header
    start, stop = header.start, header.stop
    if stop < len(grid.cells) and (
        grid.is_subheader(stop) or _has_merged_groups(grid, stop - 1, merged_columns)
    ):
        stop += 1
    while start and stop - start < _MAX_HEADER_ROWS:
        rows, is_numeric = grid.cells[start:stop].tolist(), grid.is_numeric_column.tolist()
        names = list(filter(None, join_header_rows(rows, [], is_numeric)))
        has_groups = len(set(names)) < len(names) and grid.has_group_labels(start - 1)
        if not (has_groups or _has_merged_groups(grid, start - 1, merged_columns)):
            break
        start -= 1
    return range(start, stop)


def _has_merged_groups(grid: HeadGrid, row: int, merged_columns: MergedColumns) -> bool:
    """Return whether `row` has a merged cell above several labels, and is not a title."""
    spans = [span for span in merged_columns.get(row, []) if grid.is_filled[row, span.start]]
    is_label = grid.is_text[row + 1] | (grid.is_year[row + 1] & ~grid.is_year_column)
    first_column = grid.is_filled.any(axis=0).argmax()
    is_title = grid.is_filled[row].sum() == 1 and grid.is_filled[row, first_column]
    return not is_title and any(
        is_label[span.start] and grid.is_filled[row + 1, span.start : span.stop].sum() > 1
        for span in spans
    )


def _detect_header(grid: HeadGrid) -> range:
    """Return the last block of dense rows above the data, or an empty range at the data's start."""
    data_start = _find_first_data_row(grid)
    candidates = np.flatnonzero(grid.is_dense_row[:data_start]).tolist()
    if not candidates:
        while data_start and _is_sparse_data_row(grid, data_start - 1):
            data_start -= 1
        return range(data_start, data_start)
    while (
        len(candidates) > 1
        and grid.is_placeholder_row(candidates[-1])
        and grid.is_complete_row(candidates[-2])
    ):
        candidates.pop()
    first = last = candidates[-1]
    while (
        first - 1 in candidates
        and grid.has_column_labels(first - 1)
        and last - first + 1 < _MAX_HEADER_ROWS
    ):
        first -= 1
    while first < last and re.match(NOTE_PATTERN, grid.cells[first, 0]):
        first += 1
    names = grid.cells[last, grid.is_filled[last]].tolist()
    if len(set(names)) == len(names) and grid.is_complete_row(last) and not grid.is_units_row(last):
        while first < last and not (
            grid.is_complete_row(first) and grid.is_filled[first].sum() > 2
        ):
            first += 1
    return range(first, last + 1)


def _find_first_data_row(grid: HeadGrid) -> int:
    """Return the first dense row that is neither header nor title, or the row count if none is."""
    dense_rows = np.flatnonzero(grid.is_dense_row).tolist()
    for index, row in enumerate(dense_rows):
        if grid.has_column_labels(row):
            continue
        if index + 1 == len(dense_rows) or not grid.has_column_labels(dense_rows[index + 1]):
            return int(row)
        # Labels follow, so this row is a title, unless the real header directly precedes it.
        if (
            index > 0
            and grid.has_column_labels(dense_rows[index - 1])
            and grid.is_complete_row(dense_rows[index - 1])
            and dense_rows[index + 1] == row + 1
            and grid.is_number[row, grid.is_numeric_column].any()
            and not grid.has_distinct_labels(row + 1)
        ):
            return int(row)
    return len(grid.cells)


def _is_sparse_data_row(grid: HeadGrid, row: int) -> bool:
    """Return whether `row` has a number, and as many fields as the data row after it."""
    return bool(
        grid.field_counts[row] == grid.field_counts[row + 1]
        and grid.is_number[row, grid.is_numeric_column].any()
    )


def _detect_header_without_numbers(grid: HeadGrid) -> range:
    """Return the first full row as the header, unless half of its cells recur as values."""
    dense_rows = np.flatnonzero(grid.is_dense_row).tolist()
    median_count = np.median(grid.is_filled[dense_rows].sum(axis=1))
    full_rows = (row for row in dense_rows[:10] if grid.is_filled[row].sum() >= median_count)
    candidate = next(full_rows, dense_rows[0])
    filled_count = grid.is_filled[candidate].sum()
    recurs = (grid.cells[candidate + 1 :] == grid.cells[candidate]) & grid.is_filled[candidate]
    recurs = recurs[recurs.sum(axis=1) < filled_count]  # A repeated header is not evidence.
    if recurs.any(axis=0).sum() >= max(1, filled_count / 2):
        return range(dense_rows[0], dense_rows[0])
    return range(candidate, candidate + 1)


def _has_unnamed_index(grid: HeadGrid, header_row: int, body_rows: Ints, width: int) -> bool:
    """Return whether the header omits the field for the row names, as R's `write.table` does."""
    if grid.field_counts[header_row] != width - 1 or not grid.is_filled[body_rows, width - 1].any():
        return False
    row_names = grid.cells[body_rows, 0].tolist()
    are_unique = len(set(row_names)) == len(row_names) > 1
    return are_unique and (not grid.is_numeric_column[0] or row_names[:2] == ["1", "2"])


def _may_have_decimal_commas(grid: HeadGrid, data_start: int, width: int) -> bool:
    """Return whether a single name is followed by two-field rows whose second field is digits."""
    has_single_name = (
        grid.field_counts[data_start - 1] == 1 and not grid.is_blank_row[data_start - 1]
    )
    return has_single_name and width == 2 and all(map(str.isdigit, grid.cells[grid.sample_rows, 1]))
