"""Records of text cells, as the readers of delimited text and workbooks produce them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import batched
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.io.tables.options import ReadOptions
from nervura.io.tables.table import check_column_count
from nervura.kernels.arrays import Ints

BATCH_CELLS = 500_000
"""The number of cells that are held as Python strings at a time."""


class Record(NamedTuple):
    """The cells of one record of a text file or one row of a sheet, and its first line number."""

    line: int
    cells: list[str]


@dataclass
class Body:
    """The records below the header, as a frame with null for empty cells."""

    cells: pl.DataFrame  # Columns are named by index: "0", "1" and so on.
    lines: Ints
    extra_fields: Ints  # Each record's field count minus the column count.


def read_head(records: Iterator[Record], options: ReadOptions) -> list[Record]:
    """Consume and return enough leading records for `detect_layout`."""
    head, cell_count, nonblank_count = [], 0, 0
    for record in records:
        check_column_count(len(record.cells))
        head.append(record)
        cell_count += len(record.cells)
        nonblank_count += any(record.cells)
        is_sufficient = (
            nonblank_count >= 300
            or (nonblank_count >= 40 and cell_count > 100_000)
            or len(head) > 5000
        )
        if is_sufficient and record.line > (options.header_line or 0) + 20:
            break
    return head


def collect_body(records: Iterable[Record], column_count: int) -> Body:
    """Build a `Body` from `records`, in batches that bound the number of live Python strings."""
    schema = {str(index): pl.String for index in range(column_count)}
    frames, lines, extra_fields = [pl.DataFrame(schema=schema)], [], []
    for batch in batched(records, max(1, BATCH_CELLS // column_count), strict=False):
        flat_cells: list[str] = []
        for line, cells in batch:
            extra = len(cells) - column_count
            flat_cells += cells if extra == 0 else (cells + [""] * -extra)[:column_count]
            lines.append(line)
            is_ragged = extra < 0 or any(map(str.strip, cells[column_count:]))
            extra_fields.append(extra if is_ragged else 0)
        values = pl.Series(flat_cells, dtype=pl.String).str.strip_chars().replace("", None)
        columns = {name: values.gather_every(column_count, i) for i, name in enumerate(schema)}
        frames.append(pl.DataFrame(columns))
    return Body(pl.concat(frames), np.array(lines, int), np.array(extra_fields, int))
