"""The columns that identify each row in an output, and join it back to the input."""

import contextlib
from collections.abc import Sequence

import polars as pl

from nervura.errors import NervuraError
from nervura.features.column_names import find_columns
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import ReadOptions, open_table
from nervura.kernels.arrays import Ints

IDENTIFYING_ROLES = ("name", "code", "date")
_ROW_NUMBER_NAMES = ("row", "input_row")
"""The second is used only if the input's name column is called "row"."""


def find_optional_column(name: str | None, frame: pl.DataFrame) -> str | None:
    """Return the column of `frame` that matches `name`, or None if there is none."""
    if name is None or name in frame:
        return name
    try:
        return find_columns([name], frame.columns)[0]
    except NervuraError, IndexError:
        return None


def get_row_identifiers(frame: pl.DataFrame, encoder: TableEncoder, row_indices: Ints) -> pl.Series:
    """Return the encoder's name column or, if `frame` lacks it, `row_indices` counted from 1."""
    name = find_optional_column(encoder.name_column_, frame)
    return pl.Series("row", row_indices + 1) if name is None else frame[name]


def build_result_frame(identifiers: pl.Series, results: Sequence[pl.Series]) -> pl.DataFrame:
    """Join the columns. `identifiers` is renamed to "name" if a result column has its name."""
    if any(result.name == identifiers.name for result in results):
        identifiers = identifiers.alias("name")
    return pl.DataFrame({column.name: column for column in (identifiers, *results)})


def find_kept_columns(keep: Sequence[str], available: list[str]) -> list[str]:
    """Resolve the `keep` option, in which "all" stands for every column, or raise."""
    return available if "all" in keep else find_columns(keep, available)


def append_input_columns(
    results: pl.DataFrame,
    frame: pl.DataFrame,
    encoder: TableEncoder,
    row_indices: Ints,
    keep: Sequence[str],
) -> pl.DataFrame:
    """Append to `results` the row numbers, `frame`'s identifying columns, and those in `keep`."""
    name_column = find_optional_column(encoder.name_column_, frame)
    columns = results.get_columns()
    if name_column is not None:  # Otherwise, the first column holds the row numbers.
        name = _ROW_NUMBER_NAMES[columns[0].name == "row"]
        columns.append(pl.Series(name, row_indices + 1))
    selected = {
        find_optional_column(name, frame)
        for name, role in encoder.roles_.items()
        if role in IDENTIFYING_ROLES
    }
    selected = selected.union(find_kept_columns(keep, frame.columns)) - {name_column}
    known_names = encoder.roles_
    kept = [
        column if column.name in known_names else _parse_numbers(column)
        for column in frame
        if column.name in selected
    ]
    return join_columns(columns, kept, reserved=_ROW_NUMBER_NAMES)


def _parse_numbers(column: pl.Series) -> pl.Series:
    """Parse a target or an ignored column, which is read as text, if it clearly holds numbers."""
    if column.dtype == pl.String:
        with contextlib.suppress(NervuraError):
            table = open_table(column.to_frame(), ReadOptions())
            if table.frame.dtypes[0].is_numeric():
                return table.frame.to_series()
    return column


def join_columns(
    columns: Sequence[pl.Series], others: Sequence[pl.Series], reserved: Sequence[str] = ()
) -> pl.DataFrame:
    """Join the columns. One of `others` whose name is taken gets the suffix " (input)"."""
    joined = {column.name: column for column in columns}
    for column in others:
        name = column.name
        while name in joined or name in reserved:
            name += " (input)"
        joined[name] = column
    return pl.DataFrame(joined)


def get_row_numbers(results: pl.DataFrame) -> pl.Series:
    """Return the column of row numbers in a frame from `append_input_columns`."""
    return results[_ROW_NUMBER_NAMES[_ROW_NUMBER_NAMES[1] in results.columns]]
