"""Detection of the notes, section titles, repeated headers and totals among a table's rows."""

import numpy as np
import polars as pl

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.io.tables.cells import mask_missing, mask_numbers
from nervura.io.tables.layout import NOTE_PATTERN, Layout
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Body
from nervura.io.tables.subtotals import find_subtotals
from nervura.kernels.arrays import Bools, Ints

_PROSE_PATTERN = r":|(?:\S+\s+){6}"
_UPPER_CASE_TITLE_PATTERN = r"^[^a-z]*[A-Z] [^a-z]*$"
_TOTAL_PATTERN = r"(?i)^(?:(?:grand )?totals?|total (?:geral|general)|sum|soma):?$"
_NO_ROWS = np.zeros(0, int)

SKIPPED_NOTES = DiagnosticCode(
    "skipped-notes", "Skipped {count:line|lines} of notes or section titles (first: {location})."
)
SKIPPED_UNITS = DiagnosticCode("skipped-units", "Skipped the line of column units ({location}).")
SKIPPED_REPEATED_HEADERS = DiagnosticCode(
    "skipped-repeated-headers",
    "Skipped {count:line that repeats|lines that repeat} the header (first: {location}).",
)
SKIPPED_TOTALS = DiagnosticCode(
    "skipped-totals", "Skipped {count:line|lines} of totals (first: {location})."
)


def mask_data_rows(
    body: Body, layout: Layout, options: ReadOptions
) -> tuple[Bools, list[Diagnostic]]:
    """Return a mask of the records that are data, and diagnostics for the non-blank others."""
    cells = body.cells
    diagnostics: list[Diagnostic] = []
    if cells.is_empty():
        return np.zeros(0, bool), diagnostics
    filled_counts = cells.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    is_data = filled_counts > 0

    def skip_rows(code: DiagnosticCode, rows: Ints) -> None:
        if len(rows):
            is_data[rows] = False
            cell = next(cell for cell in cells.row(int(rows[0])) if cell is not None)
            diagnostics.append(code(line=int(body.lines[rows[0]]), cell=cell, count=len(rows)))

    if cells.width > 1:
        skip_rows(SKIPPED_NOTES, _find_notes(body, filled_counts, layout, options))
        skip_rows(SKIPPED_UNITS, _find_units_row(cells, layout))
        skip_rows(SKIPPED_REPEATED_HEADERS, _find_repeated_headers(cells, layout))
        subtotals = find_subtotals(cells, layout.is_numeric, is_data)
        skip_rows(SKIPPED_TOTALS, np.union1d(subtotals, _find_total_row(cells, is_data)))
    return is_data, diagnostics


def _find_notes(body: Body, filled_counts: Ints, layout: Layout, options: ReadOptions) -> Ints:
    """Return the indices of notes and section titles. A row with only a name remains data."""
    cells, row_count = body.cells, len(filled_counts)
    is_near_end = np.arange(row_count) >= row_count - 100
    rows = np.flatnonzero(
        (filled_counts > 0) & ((filled_counts == 1) | (body.extra_fields != 0) | is_near_end)
    )
    candidates = cells[rows].cast(pl.String)
    counts, extra_fields = filled_counts[rows], body.extra_fields[rows]
    first_cells = candidates.select(pl.coalesce(pl.all())).to_series()
    has_number, has_text = _scan_numeric_columns(candidates, layout, options)

    def match_first_cells(pattern: str) -> Bools:
        return first_cells.str.contains(pattern).to_numpy()

    is_single_text = (counts == 1) & ~has_number & ~mask_missing(first_cells, options).to_numpy()
    is_irregular = (extra_fields != 0) | (counts <= max(2, cells.width / 2))
    is_marked = match_first_cells(NOTE_PATTERN) & (is_irregular | (has_text & ~has_number))
    is_marked &= ~(has_number & match_first_cells("^[#*]"))
    is_title = match_first_cells(_UPPER_CASE_TITLE_PATTERN) & _has_lower_case(cells)
    is_prose = match_first_cells(_PROSE_PATTERN) | is_title | has_text | (extra_fields < 0)
    is_note = np.zeros(row_count, bool)
    is_note[rows] = is_marked | (is_single_text & is_prose)

    # A record without data continues a preceding note, or starts one after a blank line.
    lacks_data = is_single_text | (~has_number & (has_text | (extra_fields != 0)))
    is_single_spaced = (filled_counts == 0).sum() < 0.4 * row_count
    for row in rows[lacks_data & (rows > 0)]:
        is_note[row] |= is_note[row - 1] or (filled_counts[row - 1] == 0 and is_single_spaced)
    return np.flatnonzero(is_note)


def _scan_numeric_columns(
    cells: pl.DataFrame, layout: Layout, options: ReadOptions
) -> tuple[Bools, Bools]:
    """Return masks of the rows that have a number, and that have text, in a numeric column."""
    columns = [cells.to_series(int(index)) for index in np.flatnonzero(layout.is_numeric)]
    if not columns:
        return np.zeros(len(cells), bool), np.zeros(len(cells), bool)
    flat_cells = pl.concat(columns)
    is_number = mask_numbers(flat_cells).fill_null(False)
    is_text = ~is_number & ~mask_missing(flat_cells, options)
    return (
        np.asarray(is_number.to_numpy().reshape(len(columns), -1).any(axis=0)),
        np.asarray(is_text.to_numpy().reshape(len(columns), -1).any(axis=0)),
    )


def _has_lower_case(cells: pl.DataFrame) -> bool:
    text_columns = cells.head(50).select(pl.col(pl.String))
    return any(column.str.contains("[a-z]{2}").any() for column in text_columns)


def _find_units_row(cells: pl.DataFrame, layout: Layout) -> Ints:
    """Return index 0 if the first row has no name and "-", for no unit, in its other cells."""
    is_units = layout.header and set(cells.row(0)) == {None, "-"} and not all(layout.is_numeric)
    return np.array([0]) if is_units else _NO_ROWS


def _find_repeated_headers(cells: pl.DataFrame, layout: Layout) -> Ints:
    names = {str(index): name for index, name in enumerate(layout.names[:8]) if name}
    if len(names) < 2 or any(cells[column].dtype != pl.String for column in names):
        return _NO_ROWS
    is_header = pl.all_horizontal(pl.col(column) == name for column, name in names.items())
    return cells.select(is_header).to_series().arg_true().to_numpy()


def _find_total_row(cells: pl.DataFrame, is_data: Bools) -> Ints:
    """Return the index of the last data row, if it is the only one labelled as a total."""
    last_row = np.flatnonzero(is_data)[-1:]
    for column in cells.get_columns()[:3]:
        if (
            column.dtype == pl.String
            and column.gather(last_row).str.contains(_TOTAL_PATTERN).any()
            and column.str.contains(_TOTAL_PATTERN).sum() == 1
        ):
            return last_row
    return _NO_ROWS
