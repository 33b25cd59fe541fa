"""Splitting of a large table into chunks that a thread or a Dask worker reads independently."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from nervura.diagnostics import Diagnostic
from nervura.errors import renumber_rows, transform_diagnostics
from nervura.io.sources import is_gzip, read_prefix
from nervura.io.tables.assembly import MULTILINE_HEADER, SKIPPED_TITLES
from nervura.io.tables.delimited import read_delimited
from nervura.io.tables.formats import detect_binary_format, detect_format
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.parquet import list_parquet_files, read_parquet_shape, read_partition
from nervura.io.tables.reader import convert_typed_frame
from nervura.io.tables.table import MAX_CELL_LENGTH, Table
from nervura.io.text import diagnose_encoding
from nervura.kernels.threads import make_slices

STREAMING_MIN_CELLS = 35_000_000
"""A Parquet table with more cells is streamed."""
STREAMING_MIN_BYTES = 300_000_000
"""A larger text file is streamed."""
CHUNK_CELLS = 4_000_000
CHUNK_BYTES = 2**25


@dataclass(frozen=True)
class ParquetChunk:
    """A range of rows of one Parquet file."""

    path: Path
    root: Path  # Partition columns come from the directories between this one and `path`.
    rows: slice
    options: ReadOptions

    @property
    def size(self) -> int:
        """The number of rows."""
        return int(self.rows.stop - self.rows.start)

    def read(self) -> Table:
        """Read the chunk. Diagnostics have the row numbers of the whole file."""
        table = Table(read_partition(self.path, self.root, self.rows), {"format": "parquet"})
        with renumber_rows(table.diagnostics, lambda row: row + self.rows.start):
            convert_typed_frame(table, self.options)
        _shift_locations(table, "row", self.rows.start)
        return table


@dataclass(frozen=True)
class TextChunk:
    """A range of whole lines of a delimited text file, parsed below a copy of the file's header."""

    path: Path
    encoding: str
    header: bytes  # With any titles above it. Empty for the first chunk, which includes them.
    offset: int
    size: int  # In bytes.
    line_offset: int  # A line's number in the file minus its number in the chunk.
    options: ReadOptions
    file_diagnostics: tuple[Diagnostic, ...] = ()  # The first chunk reports them.

    def read(self) -> Table:
        """Read the chunk. Diagnostics have the line numbers of the whole file."""
        with self.path.open("rb") as file:
            file.seek(self.offset)
            content = self.header + file.read(self.size)
        diagnostics = list(self.file_diagnostics)
        with transform_diagnostics(diagnostics, self._renumber_line):
            table = read_delimited(content, self.encoding, self.options)
            reported_earlier = (SKIPPED_TITLES, MULTILINE_HEADER) if self.offset else ()
            diagnostics += (d for d in table.diagnostics if d.code not in reported_earlier)
        _shift_locations(table, "line", self.line_offset)
        return replace(table, diagnostics=diagnostics)

    def _renumber_line(self, diagnostic: Diagnostic) -> Diagnostic:
        line = diagnostic.line
        return diagnostic if line is None else replace(diagnostic, line=line + self.line_offset)


type TableChunk = ParquetChunk | TextChunk


def split_into_chunks(
    path_or_frame: Any, options: ReadOptions, force: bool = False, size_factor: float = 1
) -> list[TableChunk] | None:
    """Split a Parquet table or a delimited text file into chunks.

    Return None if the input must be read whole or, unless `force` is set, if it is small.
    `size_factor` scales the sizes from which a table is streamed.
    """
    if not isinstance(path_or_frame, str | Path):
        return None
    path = Path(path_or_frame).expanduser().absolute()
    min_cells = -1 if force else size_factor * STREAMING_MIN_CELLS
    if path.is_dir():
        return _split_parquet(list_parquet_files(path), path, options, min_cells)
    if not path.is_file() or is_gzip(path):
        return None
    if detect_binary_format(path) == "parquet":
        return _split_parquet([path], path.parent, options, min_cells)
    if not (force or path.stat().st_size > size_factor * STREAMING_MIN_BYTES):
        return None
    format_name, encoding = detect_format(path, path, options)
    if format_name != "text" or b"\n" not in read_prefix(path, 2**20):
        return None
    if b"\n".decode(encoding, "replace") != "\n":  # UTF-16 cannot be split at newline bytes.
        return None
    return _split_text(path, encoding, options)


def read_provisionally(chunk: TableChunk) -> Table:
    """Read `chunk` with its evidence on each column, and leave errors to the whole table."""
    return replace(chunk, options=replace(chunk.options, is_provisional=True)).read()


def _shift_locations(table: Table, key: str, offset: int) -> None:
    """Add `offset` to the row or line number of each location in `table.syntax`, in place."""
    for syntax in table.syntax.values():
        for location in syntax.locations.values():
            location[key] += offset


def _split_parquet(
    paths: list[Path], root: Path, options: ReadOptions, min_cells: float
) -> list[TableChunk] | None:
    shapes = list(map(read_parquet_shape, paths))
    cell_count = sum(row_count * column_count for row_count, column_count in shapes)
    if cell_count <= min_cells:
        return None
    return [
        ParquetChunk(path, root, rows, options)
        for path, (row_count, column_count) in zip(paths, shapes, strict=True)
        for rows in make_slices(row_count, CHUNK_CELLS // max(1, column_count))
    ]


def _split_text(path: Path, encoding: str, options: ReadOptions) -> list[TableChunk]:
    """Split a text file. The first chunk is read here, and decides the layout of the others."""
    first_range, *other_ranges = _find_byte_ranges(path)
    diagnostics = () if options.encoding else tuple(diagnose_encoding(path, encoding))
    first_chunk = TextChunk(path, encoding, b"", 0, first_range.size, 0, options, diagnostics)
    table = read_provisionally(first_chunk)
    has_header = bool(table.metadata["header_line"])
    header_length = table.first_body_line - 1 if has_header else 0
    header = b"".join(read_prefix(path, first_chunk.size).splitlines(keepends=True)[:header_length])
    options = replace(
        options,
        delimiter=table.metadata["delimiter"],
        header_line=options.header_line if has_header else 0,
        layout=table.layout if has_header else None,
    )
    other_chunks = (
        TextChunk(path, encoding, header, offset, size, preceding_lines - header_length, options)
        for offset, size, preceding_lines in other_ranges
    )
    return [first_chunk, *other_chunks]


class _ByteRange(NamedTuple):
    offset: int
    size: int
    preceding_lines: int


def _find_byte_ranges(path: Path) -> Iterator[_ByteRange]:
    """Yield ranges of about `CHUNK_BYTES` that end at a line break outside quotes."""
    offset, line_count, file_size = 0, 0, path.stat().st_size
    with path.open("rb") as file:
        while offset < file_size:
            is_last = file_size - offset <= 2 * CHUNK_BYTES
            block = file.read(-1 if is_last else CHUNK_BYTES) + file.readline()
            quote_count, extension = block.count(b'"'), b""
            while (
                quote_count % 2
                and len(extension) < 4 * MAX_CELL_LENGTH
                and (line := file.readline())
            ):
                quote_count += line.count(b'"')
                extension += line
            yield _ByteRange(offset, len(block) + len(extension), line_count)
            offset += len(block) + len(extension)
            line_count += block.count(b"\n") + extension.count(b"\n")
