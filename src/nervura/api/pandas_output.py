"""Conversion of per-row results to a pandas frame that aligns with the caller's."""

import importlib
from typing import Any

import narwhals as nw
import polars as pl

from nervura.tabular.row_identity import get_row_numbers
from nervura.tabular.transactions.recipe import EntityRecipe


def get_pandas_index(path_or_frame: Any, recipe: EntityRecipe | None = None) -> Any:
    """Return the index of a pandas frame or, with a `recipe`, each row's entity. Else None."""
    if not nw.dependencies.is_pandas_dataframe(path_or_frame):
        return None
    if recipe is None:
        return path_or_frame.index
    name = recipe.entity_column
    return path_or_frame[[name]].set_index(name).index if name in path_or_frame else None


def convert_to_pandas(rows: pl.DataFrame, index: Any) -> Any:
    """Convert `rows`, without pyarrow. Each gets its label in `index`, or else its position."""
    pandas = importlib.import_module("pandas")
    positions = get_row_numbers(rows).to_numpy() - 1
    index = pandas.Index(positions) if index is None else index[positions]
    # pandas cannot group or sort by a name that is both a column and an index level.
    columns = {column.name: column.to_numpy() for column in rows if column.name not in index.names}
    return pandas.DataFrame(columns, index=index)
