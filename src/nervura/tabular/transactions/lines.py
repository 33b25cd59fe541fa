"""Conversion of transaction rows to the compact, typed lines that are summarized."""

import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, warn
from nervura.features.column_names import find_columns
from nervura.features.columns import to_float_array
from nervura.features.date_columns import INVALID_DATES, UNPARSABLE_DATE_COLUMN, parse_row_dates
from nervura.features.dates import DAY_FIRST, MONTH_FIRST, parse_dates
from nervura.features.frames import locate_cell
from nervura.features.levels import format_cells, normalize_text
from nervura.kernels.arrays import Ints
from nervura.tabular.row_identity import find_optional_column
from nervura.tabular.transactions.recipe import EntityRecipe

AMBIGUOUS_TRANSACTION_DATES = DiagnosticCode(
    "ambiguous-transaction-dates",
    "Dates in column {column} could be day first or month first (first: {location}). "
    "Pass {@date_format='day-first'} or {@date_format='month-first'}.",
)


def to_entity_keys(column: pl.Series) -> pl.Series:
    """Return a text key for each cell. Case counts in a code, but not in a name or an address."""
    text = format_cells(column).str.strip_chars().replace("", None)
    text = text.str.replace(r"^([0-9]+)\.0$", "$1")  # pandas writes codes with blanks as floats.
    is_name = text.str.contains(r"[\s@]|^(\p{Lu}?\p{Ll}+|\p{Lu}+)$")
    return normalize_text(text).zip_with(is_name, text) if is_name.any() else text


def resolve_date_format(
    column: pl.Series, date_format: str | None, *, is_given: bool
) -> str | None:
    """Return the format of a file's dates, or raise if it is ambiguous.

    Unless `date_format` is given for this file, a day-month order only breaks a tie.
    """
    is_binding = is_given or date_format not in (DAY_FIRST, MONTH_FIRST)
    distinct = column.unique(maintain_order=True)
    dates = parse_dates(distinct, date_format if is_binding else None, date_format)
    if dates.ambiguous_index is not None:
        index = (column == distinct[dates.ambiguous_index]).arg_true()[0]
        raise NervuraError(AMBIGUOUS_TRANSACTION_DATES(**locate_cell(column, index)))
    if column.count() and not dates.values.count():
        index = column.is_not_null().arg_true()[0]
        raise NervuraError(UNPARSABLE_DATE_COLUMN(**locate_cell(column, index)))
    return dates.format


def build_lines(recipe: EntityRecipe, frame: pl.DataFrame, row_indices: Ints) -> pl.DataFrame:
    """Return the columns that `summarize_lines` reads, whose names no input column can shadow."""

    def get_column(name: str) -> pl.Series:
        return frame[find_columns([name], frame.columns)[0]]

    def get_numbers(name: str) -> pl.Series:
        return pl.Series(to_float_array(get_column(name)), nan_to_null=True)

    labels = get_column(recipe.entity_column)
    lines = {"key": to_entity_keys(labels), "label": labels, "row": pl.Series(row_indices)}
    if recipe.order_column is not None:
        orders = format_cells(get_column(recipe.order_column))
        lines["order"] = orders.hash().set(orders.is_null(), None)
    if recipe.date_columns:
        lines["time"] = _parse_times(list(map(get_column, recipe.date_columns)), recipe.date_format)
    if recipe.amount_columns:
        lines["amount"] = _multiply_amounts(list(map(get_numbers, recipe.amount_columns)))
    for name in recipe.numbers:
        lines[f"number:{name}"] = get_numbers(name)
    for name, levels in recipe.mixes.items():
        lines[f"level:{name}"] = _find_level_indices(get_column(name), levels)
    for name in recipe.attributes:
        if (match := find_optional_column(name, frame)) is not None:
            lines[f"attribute:{name}"] = frame[match]
    return pl.DataFrame(lines)


def fill_order_entities(lines: pl.DataFrame) -> pl.DataFrame:
    """Copy the entity down the consecutive lines of an order, where only the first names it."""
    if "order" not in lines or not lines["key"].has_nulls():
        return lines
    order = pl.col("order")
    run = (order != order.shift()).fill_null(True).cum_sum()
    return lines.with_columns(pl.col("key").forward_fill().over(run))


def _parse_times(columns: list[pl.Series], date_format: str | None) -> pl.Series:
    if len(columns) > 1 and (times := parse_row_dates(columns, None, None)) is not None:
        return times
    column = columns[0]
    distinct = column.drop_nulls().unique()  # The lines of an order or a day share one text.
    parsed = parse_dates(distinct, date_format).values
    times = column.replace_strict(distinct, parsed, default=None, return_dtype=pl.Datetime("us"))
    if len(invalid := (times.is_null() & column.is_not_null()).arg_true()):
        warn(INVALID_DATES(**locate_cell(column, invalid[0]), count=len(invalid)))
    return times


def _multiply_amounts(factors: list[pl.Series]) -> pl.Series:
    """Multiply quantity by price. A refund may negate either, or both."""
    frame = pl.DataFrame({str(index): factor for index, factor in enumerate(factors)})
    product = pl.fold(pl.lit(1.0, pl.Float64), lambda a, b: a * b, pl.all()).abs()
    is_negative = pl.any_horizontal(pl.all() < 0)
    return frame.select(pl.when(is_negative).then(-product).otherwise(product)).to_series()


def _find_level_indices(column: pl.Series, levels: tuple[str, ...]) -> pl.Series:
    """Return each cell's index in `levels`, -1 for another level, and null for a blank."""
    keys, known = normalize_text(column), normalize_text(pl.Series(levels, dtype=pl.String))
    indices = keys.replace_strict(known, range(len(levels)), default=-1, return_dtype=pl.Int16)
    return indices.set(keys.is_null(), None)
