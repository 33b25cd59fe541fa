"""The reader for Excel and OpenDocument workbooks."""

import contextlib
import datetime
import re
import zipfile
import zlib
from collections import defaultdict
from decimal import Decimal
from itertools import chain
from typing import Any

import python_calamine as calamine

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.sources import ByteSource, check_decompressed_size, open_binary
from nervura.io.tables.assembly import build_table
from nervura.io.tables.cells import AMBIGUOUS_NUMBER_PATTERN
from nervura.io.tables.layout import MergedColumns, detect_layout
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Record, collect_body, read_head
from nervura.io.tables.sheet_formats import MergedRange, may_have_merged_cells, read_sheet_formats
from nervura.io.tables.table import Table

MAX_SHEET_CELLS = 100_000_000
"""The limit on the rectangle from cell A1 to a sheet's last used cell."""
_AMBIGUOUS_NUMBER = re.compile(AMBIGUOUS_NUMBER_PATTERN)
# zipfile raises RuntimeError for an encrypted member, and its subclass for unknown compression.
_READ_ERRORS = (calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError)

UNREADABLE_WORKBOOK = DiagnosticCode(
    "unreadable-workbook",
    "The file is not a workbook that can be read ({cause}). Save it again as xlsx or CSV.",
)
SHEET_TOO_LARGE = DiagnosticCode(
    "sheet-too-large",
    f"A sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells. "
    "Delete any stray cells far from the table: Ctrl+End goes to the last one.",
)
SHEET_NOT_FOUND = DiagnosticCode(
    "sheet-not-found", "The workbook has no sheet {name!q}. It has {names!q}. Change {@sheet}."
)
SKIPPED_SHEETS = DiagnosticCode(
    "skipped-sheets",
    "Read the largest sheet, {name!q}, and not {names!q}. To choose one, pass {@sheet}.",
)


def read_workbook(source: ByteSource, options: ReadOptions) -> Table:
    """Read the sheet `options.sheet` or, by default, the largest visible one."""
    table = Table(metadata={"format": "workbook"})
    try:
        workbook, load_merges = _open_workbook(source)
        if options.sheet is None:
            sheet, other_names = _load_largest_sheet(workbook, load_merges)
            if other_names:
                table.diagnostics.append(SKIPPED_SHEETS(name=sheet.name, names=other_names[:5]))
        else:
            sheet = _load_sheet(workbook, options.sheet, load_merges)
    except _READ_ERRORS as error:
        if "Cell limit" in str(error):  # calamine has no exception class for its own size limit.
            raise NervuraError(SHEET_TOO_LARGE()) from None
        raise NervuraError(UNREADABLE_WORKBOOK(cause=str(error))) from None
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_SHEET_CELLS:
        raise NervuraError(SHEET_TOO_LARGE())
    table.metadata["sheet"] = sheet.name
    rows = sheet.to_python(skip_empty_area=False)
    merged_columns = _apply_formats(rows, source, sheet)
    records = (Record(line, list(map(_format_cell, row))) for line, row in enumerate(rows, start=1))
    head = read_head(records, options)
    layout = detect_layout(head, options, merged_columns)
    body = collect_body(chain(head[layout.header.stop :], records), len(layout.names))
    build_table(table, head, layout, body, options)
    return table


def _apply_formats(
    rows: list[list[Any]], source: ByteSource, sheet: calamine.CalamineSheet
) -> MergedColumns:
    """Rewrite percentages and cells that are merged downwards in place, as the sheet shows them."""
    try:
        formats = read_sheet_formats(source, sheet.name, len(rows))
    except Exception as error:  # zipfile, zlib, expat and xlrd each have their own types.
        raise NervuraError(UNREADABLE_WORKBOOK(cause=str(error).partition("\n")[0])) from None
    for index, row in enumerate(rows if formats.percent_cells else []):
        for span in formats.percent_cells.get(index, []):
            row[span.start : span.stop] = map(_format_percentage, row[span.start : span.stop])
    with contextlib.suppress(calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        formats.merged_ranges = sheet.merged_cell_ranges
    return _fill_merged_cells(rows, formats.merged_ranges)


def _fill_merged_cells(rows: list[list[Any]], merged_ranges: list[MergedRange]) -> MergedColumns:
    """Copy each merged cell down its first column. Across columns, it would repeat a title."""
    merged_columns, filled_stops = defaultdict(list), dict[int, int]()
    for (top, left), (bottom, right) in sorted(merged_ranges):
        if not (filled_stops.get(left, 0) <= top < len(rows) and 0 <= left < len(rows[top])):
            continue  # It overlaps another range, or is outside the used cells.
        filled_stops[left] = bottom + 1
        if right > left:
            merged_columns[top].append(range(left, right + 1))
        for row in rows[top + 1 : bottom + 1]:
            if row[left] == "" and row.count("") < len(row):
                row[left] = rows[top][left]
    return merged_columns


def _open_workbook(source: ByteSource) -> tuple[calamine.CalamineWorkbook, bool]:
    """Return the workbook, and whether to ask calamine for its merged cells."""
    with open_binary(source) as file:
        load_merges = True
        if zipfile.is_zipfile(file):
            archive = zipfile.ZipFile(file)
            check_decompressed_size(sum(member.file_size for member in archive.infolist()))
            load_merges = may_have_merged_cells(archive)
        file.seek(0)
        return calamine.CalamineWorkbook.from_filelike(file), load_merges


def _load_sheet(
    workbook: calamine.CalamineWorkbook, key: str | int, load_merges: bool
) -> calamine.CalamineSheet:
    """Load the sheet whose name or, failing that, whose position from 1 is `key`."""
    names = workbook.sheet_names
    names_by_position = {str(position): name for position, name in enumerate(names, start=1)}
    name = str(key) if key in names else names_by_position.get(str(key))
    if name is None:
        raise NervuraError(SHEET_NOT_FOUND(name=key, names=names))
    return workbook.get_sheet_by_name(name, load_merged_cells=load_merges)


def _load_largest_sheet(
    workbook: calamine.CalamineWorkbook, load_merges: bool
) -> tuple[calamine.CalamineSheet, list[str]]:
    """Return the largest visible worksheet, and the names of the other non-empty ones."""
    visible_sheets = (
        workbook.get_sheet_by_name(metadata.name, load_merged_cells=load_merges)
        for metadata in workbook.sheets_metadata
        if metadata.visible == calamine.SheetVisibleEnum.Visible
        and metadata.typ == calamine.SheetTypeEnum.WorkSheet
    )
    sheets = [sheet for sheet in visible_sheets if sheet.height]
    if not sheets:
        raise NervuraError("The workbook's visible sheets are empty.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    return largest, [sheet.name for sheet in sheets if sheet is not largest]


def _format_cell(cell: object) -> str:
    """Format a cell as text that parses unambiguously to the same value."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and _AMBIGUOUS_NUMBER.match(text) else text
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    if isinstance(cell, datetime.timedelta):
        hours, rest = divmod(abs(cell), datetime.timedelta(hours=1))
        return f"{'-' * (cell.days < 0)}{hours}{str(rest).removeprefix('0')}"
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def _format_percentage(cell: object) -> object:
    """Format a fraction as a percentage. In binary, 0.07 would give 7.000000000000001."""
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return cell
    return _format_cell(float(Decimal(repr(cell)).scaleb(2))) + "%"
