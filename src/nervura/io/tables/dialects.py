"""The delimiter and quoting conventions of delimited text, and its parsing into records."""

__lazy_modules__ = ["clevercsv"]  # Python 3.15 imports it only for delimited text.

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

import clevercsv

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.io.sources import BLOCK_SIZE
from nervura.io.tables.records import Record
from nervura.io.tables.status_flags import EUROSTAT_HEADER_PATTERN
from nervura.io.tables.table import MAX_CELL_LENGTH, MAX_COLUMNS

_MAX_LINE_LENGTH = 2**24
_SAMPLE_LINE_COUNT = 60
_SAMPLE_LINE_LENGTH = 2000

UNDETECTED_DELIMITER = DiagnosticCode(
    "undetected-delimiter", "The delimiter cannot be detected. Pass {@delimiter}."
)
INVALID_LINE = DiagnosticCode(
    "invalid-line",
    f"Line {{line}} is not a row of text within the limits of {MAX_COLUMNS:,} columns and "
    f"{MAX_CELL_LENGTH:,} characters per cell. Check that the file is a table.",
)
UNCLOSED_QUOTE = DiagnosticCode(
    "unclosed-quote",
    "Line {line} has a quote that is not closed at the end of its cell, or a cell longer than the "
    f"limit of {MAX_CELL_LENGTH:,} characters. Close the quote, and double any quote inside a "
    "quoted cell.",
)


class Dialect(NamedTuple):
    """How a file separates and quotes its cells. The defaults are those of RFC 4180."""

    delimiter: str
    quote: str = '"'
    has_backslash_escapes: bool = False
    has_unescaped_quotes: bool = False  # As in "a "b" c".


def list_dialects(file: TextIO, delimiter: str | None) -> list[Dialect]:
    """List the dialects that `file` may have, with the most probable first.

    The first cell that needs quotes or an escape can be anywhere, so the start of the file decides
    only the delimiter and the order.
    """
    lines = (line for line in iter(lambda: file.readline(_MAX_LINE_LENGTH), "") if line.strip())
    lines = (line[:_SAMPLE_LINE_LENGTH].rstrip("\n") for line in lines)
    sample = "\n".join(islice(lines, _SAMPLE_LINE_COUNT)).replace("\0", "")
    if delimiter is None and re.match(EUROSTAT_HEADER_PATTERN + " ?\t", sample):
        delimiter = "\t"  # The first column has more commas than a short row has tabs.
    candidates = [delimiter] if delimiter else [",", ";", "\t", "|", ""]
    if not delimiter and re.search(r"(?<!\S)[-+.]?[0-9]", sample):
        candidates.append(" ")  # Without numbers, spaces separate words.
    sniffed = clevercsv.Sniffer().sniff(sample, delimiters=candidates)
    if sniffed is None and not delimiter:
        raise NervuraError(UNDETECTED_DELIMITER())
    delimiter = delimiter or (sniffed and sniffed.delimiter) or ";"
    quotes = "'\"" if sniffed and sniffed.quotechar == "'" else "\"'"
    return [
        Dialect(delimiter, quote, *escapes)
        for quote in quotes.replace(delimiter, "")
        for escapes in [(False, False), (True, False), (False, True)]
    ]


def is_dialect_used(file: TextIO, dialect: Dialect) -> bool:
    """Return whether `file` has what distinguishes `dialect` from RFC 4180, without parsing it.

    Apostrophes are not quotes if no cell starts with one, or if one starts with a double quote.
    """
    cell_start = re.compile(rf"""(?m)(?:^|{re.escape(dialect.delimiter)}) *+(["'])""")
    quotes, has_backslash = set[str](), False
    file.seek(0)
    while text := file.read(BLOCK_SIZE) + file.readline(_MAX_LINE_LENGTH):
        quotes.update(cell_start.findall(text))
        has_backslash |= "\\" in text
    if dialect.quote == "'" and quotes != {"'"}:
        return False
    return has_backslash if dialect.has_backslash_escapes else dialect.quote in quotes


def parse_records(file: TextIO, dialect: Dialect) -> Iterator[Record]:
    """Yield the records of `file`."""
    reader = csv.reader(
        _read_lines(file, dialect),
        delimiter=dialect.delimiter,
        quotechar=dialect.quote,
        escapechar="\\" if dialect.has_backslash_escapes and dialect.delimiter != "\\" else None,
        skipinitialspace=True,
        strict=True,  # Otherwise an unclosed quote silently absorbs the following rows.
    )
    line_number = 1
    try:
        for cells in reader:
            yield Record(line_number, cells)
            line_number = reader.line_num + 1
    except csv.Error:
        raise NervuraError(UNCLOSED_QUOTE(line=line_number)) from None


def _read_lines(file: TextIO, dialect: Dialect) -> Iterator[str]:
    """Yield the lines of `file`, rewritten where a strict `csv.reader` rejects or alters them."""
    quote, delimiter = dialect.quote, re.escape(dialect.delimiter)
    padded_quote = re.compile(rf"(?<!{quote}){quote} +(?={delimiter}|$)")
    literal_backslash = re.compile(rf"""(\\[\\"'\n{delimiter}])|(\\)""")  # As in \N or C:\data.
    for line_number, line in enumerate(iter(lambda: file.readline(_MAX_LINE_LENGTH), ""), start=1):
        if len(line) == _MAX_LINE_LENGTH or "\0" in line:
            raise NervuraError(INVALID_LINE(line=line_number))
        if dialect.delimiter == " ":
            line = line.replace("\t", " ").strip() + "\n"
        elif quote in line and quote + " " in line:
            line = padded_quote.sub(quote, line)
        if dialect.has_backslash_escapes:
            line = literal_backslash.sub(r"\1\2\2", line)
        if dialect.has_unescaped_quotes and quote in line:
            line = _escape_inner_quotes(line, quote, delimiter)
        yield line


def _escape_inner_quotes(line: str, quote: str, delimiter: str) -> str:
    """Double the quotes inside each cell that starts with one, as RFC 4180 requires."""

    def escape_cell(match: re.Match[str]) -> str:
        text = match[2] if match[1] is None else match[1].replace(quote * 2, quote)
        return quote + text.replace(quote, quote * 2) + quote

    # A quote directly after a delimiter opens another cell, which bounds the search.
    inner_quotes = rf"(?:{quote}{quote}|(?<!{delimiter}){quote})(?!{delimiter}|$)"
    quoted = rf"{quote}((?:[^{quote}]|{inner_quotes})*+){quote}"
    quoted_word = rf"({quote}[^{quote}{delimiter}]*{quote}[^{delimiter}\n]+)"  # "Big" Joe
    return re.sub(
        rf"(?<![^{delimiter}])(?:{quoted}|{quoted_word})(?={delimiter}|$)", escape_cell, line
    )
