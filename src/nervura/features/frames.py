"""Conversion of data frames and arrays to polars frames with a small set of dtypes."""

import math
import operator
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from nervura.errors import NervuraError
from nervura.features.column_names import deduplicate_names
from nervura.features.schema import ColumnSettings


def is_data_frame(table: Any) -> bool:
    """Return whether `table` is an eager or lazy frame of a library that narwhals supports."""
    return nw.dependencies.is_pandas_dataframe(table) or isinstance(
        nw.from_native(table, pass_through=True), nw.DataFrame | nw.LazyFrame
    )


def to_polars_frame(table: Any) -> pl.DataFrame:
    """Convert a data frame or a 2-D array.

    NaN becomes null, decimals become floats, and categorical and boolean columns become strings.
    """
    if isinstance(table, pl.DataFrame):
        frame = table
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        frame = _convert_array(table)
    elif nw.dependencies.is_pandas_dataframe(table):
        frame = _convert_pandas_frame(table)
    elif is_data_frame(table):
        frame = nw.from_native(table).lazy().collect().to_polars()
    else:
        raise NervuraError(f"Expected a data frame, not {type(table).__name__}.")
    columns = frame.get_columns()
    normalized = list(map(_normalize_column, columns))
    is_unchanged = all(map(operator.is_, normalized, columns, strict=True))
    return frame.clone() if is_unchanged else pl.DataFrame(normalized)


def concat_frames(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate `frames` by rows. A column that a frame lacks is null in that frame's rows."""
    try:
        return pl.concat(frames, how="diagonal_relaxed")
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise NervuraError(f"The files have incompatible column types ({cause}).") from None


def _normalize_column(column: pl.Series) -> pl.Series:
    dtype = column.dtype.base_type()
    if dtype is pl.Decimal:
        return column.cast(pl.Float64)
    if dtype in {pl.Categorical, pl.Enum, pl.Boolean}:
        return column.cast(pl.String)
    may_have_nan = dtype.is_float() and math.isnan(column.sum())  # Faster than `is_nan().any()`.
    return column.fill_nan(None) if may_have_nan else column


def _convert_array(array: np.ndarray) -> pl.DataFrame:
    names = deduplicate_names([""] * array.shape[1])
    if array.dtype != object:
        return pl.DataFrame(array, names, orient="row")
    # From a list, polars infers the dtype; from an object array it would keep Python objects.
    columns = (
        [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in column]
        for column in array.T
    )
    return pl.DataFrame(dict(zip(names, columns, strict=True)), strict=False)


def _convert_pandas_frame(table: Any) -> pl.DataFrame:
    """Convert without pyarrow. The index becomes a column, unless it is unnamed and integer."""
    if table.index.name is not None or table.index.dtype.kind not in "iu":
        table = table.reset_index(allow_duplicates=True)
    names, columns = deduplicate_names(map(str, table.columns)), []
    for name, (_, column) in zip(names, table.items(), strict=True):
        if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
            columns.append(pl.Series(name, column.to_numpy()))
        elif column.dtype.kind in "iuf":
            columns.append(pl.Series(name, column.to_numpy(float, na_value=np.nan)))
        else:
            cells = zip(column, column.isna(), strict=True)
            texts = [None if is_missing else str(cell) for cell, is_missing in cells]
            columns.append(pl.Series(name, texts, pl.String))
    return pl.DataFrame(columns)


def locate_cell(column: pl.Series, index: int) -> dict[str, Any]:
    """Return the diagnostic fields that identify `column[index]`."""
    return {"column": column.name, "row": index + 1, "cell": column[index]}


def get_declared_orders(table: Any) -> dict[str, ColumnSettings]:
    """Return the type and levels of each ordered categorical column of a pandas frame."""
    if not nw.dependencies.is_pandas_dataframe(table):
        return {}
    return {
        str(name): {"type": "ordinal", "levels": tuple(map(str, dtype.categories))}
        for name, dtype in table.dtypes.items()
        if getattr(dtype, "ordered", False)
    }
