"""`read_table`, and dispatch to the reader of each format."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from nervura.errors import NervuraError, warn
from nervura.features.frames import concat_frames, get_declared_orders, to_polars_frame
from nervura.io.som_pak import parse_pak
from nervura.io.sources import resolve_source
from nervura.io.tables.arff import read_arff
from nervura.io.tables.delimited import read_delimited
from nervura.io.tables.file_collections import read_collection
from nervura.io.tables.formats import detect_format
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.parquet import list_parquet_files, read_parquet, read_partition
from nervura.io.tables.statistical_files import read_statistical_file
from nervura.io.tables.table import Table
from nervura.io.tables.type_inference import infer_column_types
from nervura.io.tables.workbooks import read_workbook
from nervura.io.text import diagnose_encoding, open_text, translate_decode_errors


def read_table(
    path: str | Path,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    sheet: str | int | None = None,
    missing: str | Sequence[str] = (),
    text: str | Sequence[str] = (),
) -> pl.DataFrame:
    """Read a table, detecting its format, header, number syntax and missing values.

    The formats are delimited text, xlsx, xls, ods, Parquet, ARFF, SOM_PAK data and, with the
    `stats` extra, Stata, SPSS and SAS files, each optionally compressed with gzip. Titles, notes,
    repeated headers, subtotals and a final row of totals are skipped.

    Parameters
    ----------
    path : str or Path
        A file, "-" for standard input, or a directory of Parquet files, text files or images.
    encoding : str, default=None
        The text encoding. None detects it.
    delimiter : str, default=None
        The character between cells. None detects it.
    decimal : {".", ","}, default=None
        The decimal mark of ambiguous numbers such as 1.234. None infers it from the other numbers.
    header_line : int, default=None
        The number, from 1, of the line with the column names, or 0 for no header. None detects it.
    sheet : str or int, default=None
        A workbook's sheet, by name or by position from 1. None reads the largest visible sheet.
    missing : str or sequence of str, default=()
        Additional markers of a missing value.
    text : str or sequence of str, default=()
        The names of columns to keep as text.

    Returns
    -------
    polars.DataFrame
        The data rows, with null for missing values. Dates and identifiers remain text.

    Raises
    ------
    NervuraError
        If the file is malformed, ambiguous, or larger than a limit.

    Warns
    -----
    NervuraWarning
        For each assumption made and each kind of line skipped.

    Examples
    --------
    >>> from nervura.datasets import POVERTY
    >>> "Norway" in read_table(POVERTY)["country"]
    True
    """
    options = ReadOptions(encoding, delimiter, decimal, header_line, sheet, missing, text)
    table = open_table(path, options)
    warn(*table.diagnostics)
    return table.frame


def open_table(path_or_frame: Any, options: ReadOptions) -> Table:
    """Read a file or directory, or convert a data frame, into a `Table` with typed columns."""
    if not isinstance(path_or_frame, str | Path):
        frame = to_polars_frame(path_or_frame)
        table = Table(frame, {"format": "frame"}, declarations=get_declared_orders(path_or_frame))
        return convert_typed_frame(table, options)
    if (directory := Path(path_or_frame).expanduser()).is_dir():
        return _read_directory(directory, options)
    return _read_file(path_or_frame, options)


def convert_typed_frame(table: Table, options: ReadOptions) -> Table:
    """Parse the numbers that `table.frame` holds as text, in place, and return `table`."""
    if table.frame.is_empty():
        raise NervuraError("The table has no rows.")
    infer_column_types(table, options)
    return table


def _read_directory(directory: Path, options: ReadOptions) -> Table:
    if not (paths := list_parquet_files(directory)):
        return read_collection(directory)
    frame = concat_frames([read_partition(path, directory) for path in paths])
    return convert_typed_frame(Table(frame, {"format": "parquet"}), options)


def _read_file(path: str | Path, options: ReadOptions) -> Table:
    source = resolve_source(path)
    format_name, encoding = detect_format(source, path, options)
    match format_name:
        case "text":
            table = read_delimited(source, encoding, options)
        case "workbook":
            table = read_workbook(source, options)
        case "parquet":
            table = convert_typed_frame(Table(read_parquet(source), {"format": "parquet"}), options)
        case "arff" | "som_pak":
            with translate_decode_errors(encoding), open_text(source, encoding) as file:
                table = (
                    read_arff(file) if format_name == "arff" else Table(parse_pak(file).to_frame())
                )
            table.metadata |= {"format": format_name, "encoding": encoding}
            table = _convert_declared_frame(table, options)
        case _:
            table = read_statistical_file(source, format_name, options)
            table = _convert_declared_frame(table, options)
    if encoding and not options.encoding:
        table.diagnostics[:0] = diagnose_encoding(source, encoding)
    return table


def _convert_declared_frame(table: Table, options: ReadOptions) -> Table:
    """Convert the frame of a format that declares its types, so that a label "1" stays text."""
    text_columns = table.frame.select(pl.col(pl.String)).columns
    table = convert_typed_frame(table, replace(options, text=(*options.text, *text_columns)))
    for name, dtype in table.frame.schema.items():
        if isinstance(dtype, pl.Enum):
            order = tuple(level for level in dtype.categories if level not in options.missing)
            table.declarations[name] = {"type": "ordinal", "levels": order}
    levels = pl.col(pl.Categorical, pl.Enum).cast(pl.String)
    table.frame = table.frame.with_columns(pl.when(~levels.is_in(options.missing)).then(levels))
    return table
