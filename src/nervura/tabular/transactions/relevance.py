"""Tests of which summaries differ between entities by more than sampling error."""

import polars as pl
from scipy.special import chdtrc, fdtrc

from nervura.tabular.transactions.recipe import EntityRecipe
from nervura.tabular.transactions.summaries import SummaryColumn, combine_orders, mark_refunds

MAX_P_VALUE = 0.001
"""Above it, a summary's differences between entities are attributed to chance."""


def find_chance_columns(
    recipe: EntityRecipe, columns: list[SummaryColumn], lines: pl.DataFrame
) -> set[str]:
    """Return the names of the summaries that would vary as much if all entities were alike.

    `lines` holds all lines of some entities. An order is one observation, since its lines are not
    independent.
    """
    orders = combine_orders(recipe, mark_refunds(recipe, lines)).filter(~pl.col("is_refund"))
    variables: dict[tuple[str, ...], list[pl.Series]] = {}
    for name, levels in recipe.mixes.items():
        variables[name,] = [orders[f"level:{name}"] == index for index in range(len(levels))]
    numbers = {recipe.date_columns: "time", recipe.amount_columns: "amount"}
    for sources, name in (numbers | {(n,): f"number:{n}" for n in recipe.numbers}).items():
        if sources:
            ranks = orders[name].rank()
            variables[sources] = [ranks, (ranks - (ranks.count() + 1) / 2).abs()]  # Level, spread.
    is_chance = {
        sources: min(_test_means(v, orders["key"]) for v in tested) > MAX_P_VALUE / len(tested)
        for sources, tested in variables.items()
    }
    is_count_chance = _test_counts(orders["key"].unique_counts()) > MAX_P_VALUE
    return {
        column.name
        for column in columns
        if (column.kind == "count" or is_chance.get(column.sources))
        and (column.kind not in ("count", "total") or is_count_chance)
    }


def _test_means(values: pl.Series, keys: pl.Series) -> float:
    """Return the p-value of a one-way analysis of variance, or 0 if there can be no test."""
    rows = pl.DataFrame({"value": values.cast(pl.Float64), "key": keys}).drop_nulls()
    value, entity_count = pl.col("value"), rows["key"].n_unique()
    within, total = rows.select(
        within=(value - value.mean().over("key")).pow(2).sum(),
        total=(value - value.mean()).pow(2).sum(),
    ).row(0)
    degrees = entity_count - 1, len(rows) - entity_count
    if min(degrees) < 1 or not within:
        return 0.0
    return float(fdtrc(*degrees, max(0, total - within) / degrees[0] / (within / degrees[1])))


def _test_counts(counts: pl.Series) -> float:
    """Return the p-value of the dispersion of the repeat orders, against one Poisson rate."""
    repeats = counts.to_numpy() - 1.0
    if len(repeats) < 2 or not repeats.any():
        return 1.0
    return float(chdtrc(len(repeats) - 1, len(repeats) * repeats.var() / repeats.mean()))
