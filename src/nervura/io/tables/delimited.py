"""The reader for CSV and other delimited text."""

from itertools import chain

from nervura.errors import NervuraError
from nervura.io.sources import ByteSource
from nervura.io.tables.assembly import TOO_MANY_FIELDS, build_table
from nervura.io.tables.dialects import (
    UNCLOSED_QUOTE,
    Dialect,
    is_dialect_used,
    list_dialects,
    parse_records,
)
from nervura.io.tables.fast_csv import read_body_with_polars
from nervura.io.tables.layout import detect_layout
from nervura.io.tables.options import ReadOptions
from nervura.io.tables.records import collect_body, read_head
from nervura.io.tables.table import Table
from nervura.io.text import open_text, translate_decode_errors

_DIALECT_ERRORS = (UNCLOSED_QUOTE, TOO_MANY_FIELDS)


def read_delimited(source: ByteSource, encoding: str, options: ReadOptions) -> Table:
    """Read delimited text in `encoding`, in the first dialect that gives well-formed rows."""
    errors: list[NervuraError] = []
    with translate_decode_errors(encoding), open_text(source, encoding) as file:
        for dialect in list_dialects(file, options.delimiter):
            if dialect != Dialect(dialect.delimiter) and not is_dialect_used(file, dialect):
                continue
            try:
                return _read_dialect(source, encoding, dialect, options)
            except NervuraError as error:
                if not error.diagnostic or error.diagnostic.code not in _DIALECT_ERRORS:
                    raise
                errors.append(error.with_traceback(None))  # Releases the parsed cells.
    raise errors[0]


def _read_dialect(
    source: ByteSource, encoding: str, dialect: Dialect, options: ReadOptions
) -> Table:
    table = Table(metadata={"format": "text", "encoding": encoding, "delimiter": dialect.delimiter})
    with open_text(source, encoding) as file:
        records = parse_records(file, dialect)
        head = read_head(records, options)
        table.layout = layout = options.layout or detect_layout(head, options)
        body = None
        if dialect == Dialect(dialect.delimiter):
            body = read_body_with_polars(source, table, head, layout, options)
        if body is None:
            body = collect_body(chain(head[layout.header.stop :], records), len(layout.names))
    build_table(table, head, layout, body, options)
    return table
