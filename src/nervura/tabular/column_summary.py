"""How each column is used or why it is set aside, and the option that restores it."""

from typing import Any

import polars as pl

from nervura.diagnostics import OptionFormatter
from nervura.features.schema import REASONS, UNUSABLE_REASONS, ColumnSchema
from nervura.features.table_encoder import TableEncoder


def summarize_columns(
    encoder: TableEncoder, frame: pl.DataFrame, format_option: OptionFormatter
) -> list[dict[str, Any]]:
    """Return the entry `columns` of summary.json. `frame` supplies only the columns' dtypes."""
    roles, dtypes, columns = encoder.roles_, frame.schema, []
    for column in encoder.schema_.columns:
        is_numeric = dtypes.get(column.name, pl.String).is_numeric()
        option = _get_restoring_option(column, is_numeric)
        columns.append(
            {
                "name": column.name,
                "type": column.type,
                "role": roles[column.name],
                "used": column.role == "feature",
                "use": _describe_usage(column, encoder),
                "reason": column.reason and REASONS[column.reason],
                "restore": option and format_option(*option),
            }
        )
    return columns


def _describe_usage(column: ColumnSchema, encoder: TableEncoder) -> str:
    if column.role == "feature":
        scale = ", on a log scale" if column.scale == "log" else ""
        weight = f", with weight {column.weight:g}" if column.weight != 1 else ""
        return f"used{scale}{weight}"
    if column.role == "describe":
        return "laid over the map"
    if column.name == encoder.name_column_:
        return "names the rows"
    if column.name in encoder.schema_.date_columns:
        return "dates the rows"
    return "not used: mostly empty" if column.reason == "sparse" else "not used"


def _get_restoring_option(column: ColumnSchema, is_numeric: bool) -> tuple[str, Any] | None:
    """Return the name and value of the option that makes `column` a feature, if one does."""
    if column.role == "feature" or column.reason in (*UNUSABLE_REASONS, "requested"):
        return None
    if column.type in ("date", "identifier", "name"):
        return "types", {column.name: "number" if is_numeric else "category"}
    return "weights", {column.name: 1}
