"""CSV output that is safe to open in a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

_NEGATIVE_NUMBER_PATTERN = r"^-([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"


def write_csv(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Write `frames` as one UTF-8 CSV file, escaping text that a spreadsheet would evaluate."""
    with path.open("wb") as file:
        for index, frame in enumerate(map(flatten_columns, frames)):
            names = _escape_formulas(pl.Series(frame.columns))
            columns = [
                _escape_formulas(column) if column.dtype == pl.String else column
                for column in frame
            ]
            escaped = pl.DataFrame(dict(zip(names, columns, strict=True)))
            # Without a byte-order mark, Excel assumes a legacy encoding.
            escaped.write_csv(file, include_bom=index == 0, include_header=index == 0)


def flatten_columns(frame: pl.DataFrame) -> pl.DataFrame:
    """Convert to text the columns whose dtypes have no form in a CSV file or a sheet."""

    def flatten_column(column: pl.Series) -> pl.Series:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration, pl.Object):
            texts = [None if cell is None else str(cell) for cell in column.to_list()]
            return pl.Series(column.name, texts, pl.String)
        return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column

    return pl.DataFrame(list(map(flatten_column, frame)))


def _escape_formulas(text: pl.Series) -> pl.Series:
    """Prefix an apostrophe to text that starts like a formula, unless it is a negative number."""
    escaped = text.str.replace(r"^(\s*[=+\-@]|[\t\r])", "'$1")
    return text.zip_with(text.str.contains(_NEGATIVE_NUMBER_PATTERN), escaped)
