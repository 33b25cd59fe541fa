"""The result of reading a table, and the limits on its size."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from nervura.diagnostics import Diagnostic
from nervura.errors import NervuraError
from nervura.features.schema import ColumnSettings
from nervura.kernels.arrays import Bools, Ints

if TYPE_CHECKING:
    from nervura.features.statistics import TableStatistics
    from nervura.io.tables.cell_formats import CellFormat
    from nervura.io.tables.cell_syntax import ColumnSyntax
    from nervura.io.tables.layout import Layout

MAX_COLUMNS = 20_000
MAX_CELL_LENGTH = 131_072
"""In characters. It is the csv module's default limit, and four times Excel's."""


@dataclass
class Table:
    """A data frame, with the metadata and diagnostics from reading it."""

    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    metadata: dict[str, Any] = field(default_factory=dict)
    """The file format, and the detected or given value of each read option that applies to it."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """The assumptions that were made and the lines that were skipped."""
    first_body_line: int = 1
    """The number of the first line after the header, in a text file."""
    declarations: dict[str, ColumnSettings] = field(default_factory=dict)
    """What the source states about a column and `frame` no longer shows, such as a level order."""
    layout: Layout | None = None
    """The header that was found in a text file."""
    syntax: dict[str, ColumnSyntax] = field(default_factory=dict)
    """The evidence on the type of each column that was text."""
    cell_formats: dict[str, CellFormat] = field(default_factory=dict)
    """How each of those columns was converted."""
    kept_records: Bools | None = None
    """For each record below the header, whether `frame` has it. None if it has all of them."""

    @property
    def record_count(self) -> int:
        """The number of records below the header, including blank, skipped and filtered ones."""
        return len(self.frame if self.kept_records is None else self.kept_records)

    @property
    def row_indices(self) -> Ints:
        """The index among the input's records of each row of `frame`."""
        kept = self.kept_records
        return np.arange(len(self.frame)) if kept is None else np.flatnonzero(kept)

    def compute_statistics(self) -> TableStatistics:
        """Return the statistics of the columns of `frame`."""
        # The statistics import Numba, which reading alone does not need.
        from nervura.features.statistics import TableStatistics

        return TableStatistics.from_frame(self.frame, self.declarations)

    def filter_rows(self, mask: pl.Series) -> None:
        """Keep the rows where `mask` is true, in place. They keep their `row_indices`."""
        kept_records = np.zeros(self.record_count, bool)
        kept_records[self.row_indices] = mask.to_numpy()
        self.frame, self.kept_records = self.frame.filter(mask), kept_records


def check_column_count(column_count: int) -> None:
    """Raise if `column_count` exceeds `MAX_COLUMNS`."""
    if column_count > MAX_COLUMNS:
        raise NervuraError(
            f"The table has {column_count:,} columns, more than the limit of {MAX_COLUMNS:,}. "
            "If its rows and columns are swapped, transpose it."
        )
