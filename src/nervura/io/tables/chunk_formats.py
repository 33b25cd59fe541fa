"""Agreement of a table's chunks on what each column's cells mean."""

from collections.abc import Sequence
from dataclasses import replace

from nervura.io.tables.cell_formats import CellFormat, FormatChoice
from nervura.io.tables.cell_syntax import ColumnSyntax
from nervura.io.tables.chunks import TableChunk
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.table import Table

_CHUNK_KEYS = ("decimal", "rows_left_out")  # The metadata that holds for one chunk alone.


def choose_table_formats(tables: Sequence[Table], options: ReadOptions) -> Table:
    """Return a table without rows that has the formats, metadata and diagnostics of the whole.

    `tables` are the chunks, in order. Raise what reading them as one table would.
    """
    syntax: dict[str, ColumnSyntax] = {}
    for table in tables:
        for name, evidence in table.syntax.items():
            syntax[name] = syntax[name].merge(evidence) if name in syntax else evidence
    metadata = {key: value for key, value in tables[0].metadata.items() if key not in _CHUNK_KEYS}
    choice = FormatChoice(syntax, options, metadata)
    formats = {
        name: cell_format
        for name, cell_format in choice.choose_formats().items()
        if syntax[name].counts["string"]  # Otherwise there is nothing to convert.
    }
    return Table(metadata=metadata, diagnostics=choice.diagnostics, cell_formats=formats)


def has_formats(chunk: Table, whole: Table) -> bool:
    """Return whether `chunk` has the cells that the formats of the `whole` table give."""
    return all(
        chunk.cell_formats[name].restrict_to(syntax) == whole.cell_formats[name].restrict_to(syntax)
        for name, syntax in chunk.syntax.items()
        if name in whole.cell_formats
    )


def set_formats(chunks: Sequence[TableChunk], formats: dict[str, CellFormat]) -> list[TableChunk]:
    """Return copies of `chunks` that convert their cells by `formats`."""
    text_columns = [name for name, cell_format in formats.items() if cell_format.kind == "text"]
    return [
        replace(
            chunk,
            options=replace(
                chunk.options, text=(*chunk.options.text, *text_columns), cell_formats=formats
            ),
        )
        for chunk in chunks
    ]
