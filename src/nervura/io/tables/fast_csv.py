"""The fast path for large, regular delimited files: polars parses the body."""

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.features.column_names import normalize_name
from nervura.io.sources import BLOCK_SIZE, ByteSource, has_byte, open_binary, read_prefix
from nervura.io.tables.cells import AMBIGUOUS_NUMBER_PATTERN, MAX_INTEGER_DIGITS, MISSING_MARKERS
from nervura.io.tables.layout import Layout
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import Body, Record, collect_body
from nervura.io.tables.table import MAX_CELL_LENGTH, Table
from nervura.io.text import open_text
from nervura.kernels.arrays import Ints


class _BodyText(NamedTuple):
    """The UTF-8 text of a table from its first body line, with byte-level scans of it."""

    source: ByteSource
    first_line: int
    delimiter: str

    def iter_blocks(self) -> Iterator[Ints]:
        """Yield blocks of whole lines as uint8 arrays, each with a newline prepended."""
        with open_binary(self.source) as file:
            for _ in range(self.first_line - 1):
                file.readline()
            while block := file.read(BLOCK_SIZE // 4):
                yield np.frombuffer(b"\n" + block + file.readline(), np.uint8)

    def has_leading_zeros(self) -> bool:
        """Return whether any cell may start with a zero followed by another digit."""
        for block in self.iter_blocks():
            previous, current, following = block[:-2], block[1:-1], block[2:]
            starts_cell = (previous <= ord('"')) | (previous == ord(self.delimiter))
            if (starts_cell & (current == ord("0")) & (following - ord("0") < 10)).any():
                return True
        return False

    def has_irregular_quotes(self) -> bool:
        """Return whether a quote neither opens a cell, closes one, nor is doubled inside one."""
        is_boundary = np.zeros(256, bool)
        is_boundary[list(f'"\r\n{self.delimiter}'.encode())] = True
        quote_count = 0
        for block in self.iter_blocks():
            indices = np.flatnonzero(block == ord('"'))
            opening, closing = indices[quote_count % 2 :: 2], indices[1 - quote_count % 2 :: 2]
            neighbors = np.concatenate([opening - 1, closing[closing + 1 < len(block)] + 1])
            if not is_boundary[block[neighbors]].all():
                return True
            quote_count += len(indices)
        return quote_count % 2 == 1

    def count_character(self, character: str) -> int:
        """Count the occurrences of an ASCII character."""
        return sum(int(np.count_nonzero(block == ord(character))) for block in self.iter_blocks())

    def has_points_in_numbers(self, cells: pl.DataFrame) -> bool:
        """Return whether the text has more "." characters than the text columns of `cells`."""
        counts = cells.select(pl.col(pl.String).str.count_matches(".", literal=True).sum())
        return self.count_character(".") > sum(column.item() for column in counts)


class _ParsePlan(NamedTuple):
    """The columns that polars parses as numbers, their null markers, and the decimal mark."""

    dtypes: dict[str, type[pl.DataType]]
    null_markers: dict[str, str]
    decimal_mark: str | None


_ALL_TEXT_PLAN = _ParsePlan({}, {}, None)


def read_body_with_polars(
    source: ByteSource, table: Table, head: list[Record], layout: Layout, options: ReadOptions
) -> Body | None:
    """Parse the body, and record any decimal mark in `table.metadata`.

    Return None if the file is small, or if the result could differ from the csv module's.
    """
    delimiter, encoding = table.metadata["delimiter"], table.metadata["encoding"]
    if len(prefix := read_prefix(source, BLOCK_SIZE)) < BLOCK_SIZE:
        return None
    sample = collect_body(head[layout.header.stop :], len(layout.names))
    is_regular = len(sample.lines) and not sample.extra_fields.any() and delimiter in ",;\t|"
    if not is_regular:
        return None
    if encoding != "utf_8" or b"\n" not in prefix:
        with open_text(source, encoding) as file:
            source = b"".join(text.encode() for text in iter(lambda: file.read(BLOCK_SIZE), ""))
    text = _BodyText(source, head[layout.header.stop].line, delimiter)
    # The first plan fails if a cell after the sample is not an undecorated number.
    for plan in _plan_parsing(sample.cells, text, layout, options), _ALL_TEXT_PLAN:
        with contextlib.suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(
                source.absolute() if isinstance(source, Path) else source,
                has_header=False,
                separator=delimiter,
                skip_lines=text.first_line - 1,
                schema=dict.fromkeys(sample.cells.columns, pl.String) | plan.dtypes,
                null_values=plan.null_markers or None,
                decimal_comma=plan.decimal_mark == ",",
                glob=False,
            )
            if plan.decimal_mark == "," and text.has_points_in_numbers(cells):
                continue  # With `decimal_comma`, polars also accepts a decimal point.
            if pl.String in cells.dtypes and has_byte(source, b'"') and text.has_irregular_quotes():
                return None  # polars drops such quotes from text without an error.
            body = _validate_body(cells, text)
            if body is not None and plan.decimal_mark:
                table.metadata["decimal"] = plan.decimal_mark
            return body
    return None


def _plan_parsing(
    sample: pl.DataFrame, text: _BodyText, layout: Layout, options: ReadOptions
) -> _ParsePlan:
    """Choose numeric dtypes for the columns whose `sample` cells are all undecorated numbers."""
    text_columns = options.resolve_text_columns(layout.names)
    null_markers: dict[str, str] = {}
    columns_by_syntax: dict[str, list[str]] = {"integer": [], ".": [], ",": []}
    for column, name in zip(sample.iter_columns(), layout.names, strict=True):
        is_marker = column.is_in([*MISSING_MARKERS, *options.missing])
        markers = column.filter(is_marker).unique()
        syntax = _detect_number_syntax(column.filter(~is_marker))
        if syntax and len(markers) <= 1 and normalize_name(name) not in text_columns:
            columns_by_syntax[syntax].append(column.name)
            if len(markers):
                null_markers[column.name] = markers.item()
    mark = max(".,", key=lambda mark: len(columns_by_syntax[mark]))
    dtypes: dict[str, type[pl.DataType]] = dict.fromkeys(columns_by_syntax[mark], pl.Float64)
    # Casting one or two integer columns from text is as fast as the scan for leading zeros.
    if len(columns_by_syntax["integer"]) > 2 and not text.has_leading_zeros():
        dtypes |= dict.fromkeys(columns_by_syntax["integer"], pl.Int64)
    null_markers = {name: marker for name, marker in null_markers.items() if name in dtypes}
    return _ParsePlan(dtypes, null_markers, mark if columns_by_syntax[mark] else None)


def _detect_number_syntax(cells: pl.Series) -> str | None:
    """Return "integer" or the decimal mark of undecorated numbers, or None if neither is sure."""
    if len(cells) and cells.str.contains("^-?[0-9]+$").all():
        return "integer"
    for mark in ".,":
        if cells.str.contains(f"^-?[0-9]*[{mark}]?[0-9]+([eE][-+]?[0-9]+)?$").all():
            is_ambiguous = cells.str.contains(AMBIGUOUS_NUMBER_PATTERN)
            if (cells.str.contains(mark, literal=True) & ~is_ambiguous).any():
                return mark
    return None


def _needs_cleaning(column: pl.Series) -> bool:
    """Return whether any cell is empty, is padded or has a line break."""
    lengths = column.str.len_bytes()
    is_padded = (lengths == 0) | (column.str.strip_chars().str.len_bytes() != lengths)
    return bool(is_padded.any() or column.str.contains("[\r\n]").any())


def _validate_body(cells: pl.DataFrame, text: _BodyText) -> Body | None:
    """Normalize `cells` as `collect_body` would. Return None if the two could still differ."""
    lines, columns = np.arange(len(cells)) + text.first_line, []
    for column in cells.iter_columns():
        if column.dtype == pl.Float64 and math.isnan(column.sum()):
            column = column.fill_nan(None)
        elif column.dtype == pl.Int64 and (column >= 10**MAX_INTEGER_DIGITS).any():
            column = column.cast(pl.String)
        elif column.dtype == pl.String and _needs_cleaning(column):
            if column.str.contains('^ +"|\r[^\n]').any():
                return None
            newline_counts = column.str.count_matches("\n", literal=True).fill_null(0).to_numpy()
            lines[1:] += np.cumsum(newline_counts, dtype=np.int64)[:-1]
            column = column.str.replace_all("\r\n", "\n", literal=True)
            column = column.str.strip_chars().replace("", None)
        if column.dtype == pl.String and (column.str.len_bytes() > MAX_CELL_LENGTH).any():
            return None
        columns.append(column)
    if cells[:, -1].null_count():  # polars pads short rows with null and does not report them.
        row_count = cells.select(pl.any_horizontal(pl.all().is_not_null()).sum()).item()
        if text.count_character(text.delimiter) < row_count * (cells.width - 1):
            return None
    return Body(pl.DataFrame(columns), lines, np.zeros(len(cells), int))
