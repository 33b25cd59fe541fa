"""Excel output in which text stays text and numbers stay numbers."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter

from nervura.errors import NervuraError
from nervura.io.csv_writer import flatten_columns

# The limits of an Excel sheet.
MAX_ROWS, MAX_COLUMNS, MAX_CELL_LENGTH, MAX_DIGITS = 1_048_575, 16_384, 32_767, 15
_DATE_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
_FIRST_YEAR = 1900
_MAX_COLUMN_WIDTH = 50


def write_xlsx(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write `frames` as one sheet, with a frozen and filtered header, in constant memory."""
    options = {"constant_memory": True, "tmpdir": path.parent}
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet, row_count = workbook.add_worksheet("rows"), 0
        formats = {
            dtype: workbook.add_format({"num_format": pattern})
            for dtype, pattern in _DATE_FORMATS.items()
        }
        for index, frame in enumerate(map(flatten_columns, frames)):
            require_sheet_size(row_count + len(frame), frame.width)
            frame = pl.DataFrame(list(map(_convert_column, frame)))
            if index == 0:
                _write_header(sheet, frame, workbook.add_format({"bold": True}))
            column_formats = [formats.get(dtype.base_type()) for dtype in frame.dtypes]
            for cells in frame.iter_rows():
                row_count += 1
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row_count, column, cell, column_formats[column])
            sheet.autofilter(0, 0, row_count, frame.width - 1)


def require_sheet_size(row_count: int, column_count: int = 1) -> None:
    """Raise if a table does not fit in one sheet."""
    if row_count > MAX_ROWS or column_count > MAX_COLUMNS:
        raise NervuraError(
            f"The results exceed a sheet's limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns. "
            "Choose the format parquet or csv."
        )


def _convert_column(column: pl.Series) -> pl.Series:
    """Return `column` as text if a sheet would alter its values. Raise if it would cut them."""
    if column.dtype == pl.String and (column.str.len_chars() > MAX_CELL_LENGTH).any():
        raise NervuraError(
            f'Column "{column.name}" has text longer than a sheet\'s limit of '
            f"{MAX_CELL_LENGTH:,} characters. Choose the format parquet or csv."
        )
    if column.dtype.is_integer():
        is_altered = (column.cast(pl.Float64).abs() >= 10**MAX_DIGITS).any()
    elif column.dtype in (pl.Date, pl.Datetime):
        has_zone = getattr(column.dtype, "time_zone", None) is not None
        is_altered = has_zone or (column.dt.year() <= _FIRST_YEAR).any()
    else:
        is_altered = column.dtype.is_decimal()
    return column.cast(pl.String) if is_altered else column


def _write_header(sheet: Any, frame: pl.DataFrame, header_format: Any) -> None:
    sheet.freeze_panes(1, 1)
    for index, column in enumerate(frame.head(1000)):
        lengths = column.cast(pl.String).str.len_chars().drop_nulls()
        width = max([len(column.name) + 2, *lengths]) + 2  # The header has a filter button.
        sheet.set_column(index, index, min(width, _MAX_COLUMN_WIDTH))
        sheet.write_string(0, index, column.name, header_format)


def _write_cell(sheet: Any, row: int, column: int, cell: Any, cell_format: Any) -> None:
    # `write` would interpret text as a formula or a link.
    if isinstance(cell, str) or (isinstance(cell, float) and not math.isfinite(cell)):
        sheet.write_string(row, column, str(cell))
    elif cell is not None:
        sheet.write(row, column, cell, cell_format)
