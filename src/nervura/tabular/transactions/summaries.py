"""The summary of each entity's lines: counts, recency, tenure, totals, typical values and mixes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

import polars as pl

from nervura.features.column_names import deduplicate_names
from nervura.features.frames import concat_frames
from nervura.tabular.transactions.recipe import EntityRecipe

_DAY = timedelta(days=1)
_SIGNIFICANT_DIGITS = 12  # Hides the rounding errors that depend on the order of a sum.


@dataclass(frozen=True)
class SummaryColumn:
    """One column of the table of entities."""

    name: str
    kind: str  # "count", "recency", "tenure", "refunds", "share", "attribute", or a statistic.
    sources: tuple[str, ...]  # The input columns that it derives from.
    unit: Literal["lines", "orders"]  # What `expression` aggregates.
    expression: pl.Expr


def list_summary_columns(recipe: EntityRecipe) -> list[SummaryColumn]:
    """Return the columns that follow the entity's, in order and with distinct names."""
    columns = [*_list_activity_columns(recipe), *_list_value_columns(recipe)]
    attributes = [
        SummaryColumn(name, "attribute", (name,), "lines", _get_last(f"attribute:{name}"))
        for name in recipe.attributes
    ]
    reserved = [recipe.entity_column, *recipe.attributes]
    names = deduplicate_names([*reserved, *(column.name for column in columns)])[len(reserved) :]
    return [replace(c, name=name) for c, name in zip(columns, names, strict=True)] + attributes


def summarize_lines(
    recipe: EntityRecipe, partitions: Iterable[pl.DataFrame]
) -> tuple[pl.DataFrame, pl.Series, float]:
    """Return one row per entity, each one's first input row, and the days that the lines cover.

    Each of `partitions` holds all lines of some entities. Entities are in order of appearance.
    """
    columns = list_summary_columns(recipe)
    summary = concat_frames([_summarize_partition(recipe, columns, lines) for lines in partitions])
    summary, period_days = summary.sort("row"), 0.0
    if days := [
        f"column:{column.name}" for column in columns if column.kind in ("recency", "tenure")
    ]:
        end = _get_last_plausible(pl.col(days[0]))
        summary = summary.with_columns(((end - pl.col(name)) / _DAY).alias(name) for name in days)
        summary = summary.with_columns(pl.col(days).clip(lower_bound=0).round(2))
        period_days = summary.select(_get_last_plausible(pl.col(days[1]))).item() or 0.0
    outputs = [
        pl.Series(column.name, summary[f"column:{column.name}"])
        for column in columns
        if f"column:{column.name}" in summary
    ]
    frame = pl.DataFrame([summary["label"].alias(recipe.entity_column), *outputs])
    return frame, summary["row"], period_days


def _get_last_plausible(values: pl.Expr) -> pl.Expr:
    """Return the maximum, apart from far outliers: one mistyped year must not age every entity."""
    low, high = (values.to_physical().quantile(q, "higher") for q in (0.02, 0.98))
    return values.filter(values.to_physical() <= high + (high - low)).max()


def _get_last(name: str) -> pl.Expr:
    return pl.col(name).drop_nulls().last()


def _select_purchases(name: str) -> pl.Expr:
    return pl.col(name).filter(~pl.col("is_refund"))


def _list_activity_columns(recipe: EntityRecipe) -> Iterator[SummaryColumn]:
    order, count = recipe.order_column, (~pl.col("is_refund")).sum().cast(pl.Int64)
    name = "orders" if order else "transactions" if recipe.amount_columns else "records"
    yield SummaryColumn(name, "count", (order,) if order else (), "orders", count)
    if sources := recipe.date_columns:
        times = _select_purchases("time")
        yield SummaryColumn("days since last", "recency", sources, "lines", times.max())
        yield SummaryColumn("days since first", "tenure", sources, "lines", times.min())


def _list_value_columns(recipe: EntityRecipe) -> Iterator[SummaryColumn]:
    if sources := recipe.amount_columns:
        name, purchases = sources[0] if len(sources) == 1 else "spend", _select_purchases("amount")
        total = _aggregate(pl.col("amount"), "total")
        yield SummaryColumn(f"total {name}", "total", sources, "orders", total)
        yield SummaryColumn(f"typical {name}", "typical", sources, "orders", purchases.median())
        if recipe.has_refunds:
            refunded = pl.when(purchases.sum() > 0).then(100 - 100 * total / purchases.sum())
            yield SummaryColumn("refunded %", "refunds", sources, "orders", refunded.round(2))
    for name, statistics in recipe.numbers.items():
        for statistic in statistics:
            expression = _aggregate(_select_purchases(f"number:{name}"), statistic)
            yield SummaryColumn(f"{statistic} {name}", statistic, (name,), "orders", expression)
    for name, levels in recipe.mixes.items():
        for index, level in enumerate(levels):
            percent = (100 * (_select_purchases(f"level:{name}") == index).mean()).round(2)
            yield SummaryColumn(f"{level} % of {name}", "share", (name,), "lines", percent)


def _aggregate(values: pl.Expr, statistic: str) -> pl.Expr:
    match statistic:
        case "total":
            return pl.when(values.count() > 0).then(values.sum())
        case "typical":
            return values.median()
        case "mean":
            return values.mean()
        case _:
            return values.std()


def mark_refunds(recipe: EntityRecipe, lines: pl.DataFrame) -> pl.DataFrame:
    """Add the column "is_refund"."""
    is_refund = (pl.col("amount") < 0).fill_null(False) if recipe.has_refunds else pl.lit(False)
    return lines.with_columns(is_refund=is_refund)


def combine_orders(recipe: EntityRecipe, lines: pl.DataFrame) -> pl.DataFrame:
    """Return one row for the purchases of each order, and one for its refunds."""
    if recipe.order_column is None:
        return lines
    values = [
        _aggregate(pl.col(f"number:{name}"), "total" if name == recipe.quantity_column else "mean")
        for name in recipe.numbers
    ]
    if recipe.amount_columns:
        values.append(
            _aggregate(pl.col("amount"), "mean" if recipe.is_amount_per_order else "total")
        )
    values += [pl.first(name) for name in lines.columns if name.startswith(("time", "level:"))]
    own_order = pl.when(pl.col("order").is_null()).then("row")  # For a line without a number.
    return lines.group_by("key", "order", "is_refund", own_order, maintain_order=True).agg(values)


def _summarize_partition(
    recipe: EntityRecipe, columns: list[SummaryColumn], lines: pl.DataFrame
) -> pl.DataFrame:
    lines = mark_refunds(recipe, lines)
    expressions: dict[str, list[pl.Expr]] = {"lines": [], "orders": []}
    for column in columns:
        if column.kind != "attribute" or f"attribute:{column.name}" in lines:
            expression = column.expression
            if column.unit == "orders" and column.kind != "count":
                expression = expression.round_sig_figs(_SIGNIFICANT_DIGITS)
            expressions[column.unit].append(expression.alias(f"column:{column.name}"))
    by_lines = lines.group_by("key").agg(pl.first("label", "row"), *expressions["lines"])
    by_orders = combine_orders(recipe, lines).group_by("key").agg(expressions["orders"])
    return by_lines.join(by_orders, "key")
