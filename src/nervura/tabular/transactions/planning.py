"""Inference of an `EntityRecipe` from a sample of transactions."""

from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl

from nervura.features.dates import parse_dates
from nervura.features.levels import normalize_text
from nervura.features.schema import TableSchema
from nervura.features.statistics import TableStatistics
from nervura.tabular.mapping.disclosure import MIN_DISCLOSED_ROWS
from nervura.tabular.transactions.column_words import classify_number, is_order_name
from nervura.tabular.transactions.lines import resolve_date_format, to_entity_keys
from nervura.tabular.transactions.recipe import EntityRecipe

MAX_MIX_LEVELS = 20
"""A category's most frequent levels get a share each, if they cover half of its rows."""
_MIN_AGREEMENT = 0.98  # Of the pairs of rows, since some customers move and some cells are typos.
_MIN_TRIALS_PER_TYPO = 10
_MAX_REFUND_FRACTION = 0.4  # With more negative amounts, they are a statement's debits.
_MAX_MEDIAN_TIE_FRACTION = 0.1  # With more equal values, medians would split entities into steps.


@dataclass(frozen=True)
class RecipePlanner:
    """Decides each column's role from its type, its name, and how it varies within an entity."""

    frame: pl.DataFrame  # All rows, or a random sample.
    schema: TableSchema  # Its name column is the entity's.
    statistics: TableStatistics
    entity_column: str
    given_date_format: str | None
    is_date_given: bool

    def build_recipe(self) -> EntityRecipe:
        """Assign the roles. A column without one, such as a product's code, is left out."""
        names = self._select_type("number", "duration", "category", "flag", "ordinal", "identifier")
        names = [name for name in names if name != self._order_column]
        attributes = list(filter(self._is_attribute, names))
        varying = [name for name in names if name not in attributes]
        numbers = [name for name in varying if self.schema[name].type in ("number", "duration")]
        recipe = self._choose_amount(self._choose_dates(), numbers)
        mixes = {name: self._choose_levels(name) for name in varying if name not in numbers}
        return replace(
            recipe,
            order_column=self._order_column,
            numbers={
                name: self._choose_statistics(name, recipe)
                for name in numbers
                if (name,) != recipe.amount_columns
            },
            mixes={name: levels for name, levels in mixes.items() if levels},
            attributes=(*attributes, *filter(self._is_attribute, self._select_type("name"))),
        )

    @cached_property
    def _keys(self) -> pl.Series:
        return to_entity_keys(self.frame[self.entity_column])

    @cached_property
    def _order_column(self) -> str | None:
        """A column named like an order's key, or else a code that repeats only within an entity."""
        names = self._select_type("identifier", "name", "category", "number")
        names = [name for name in names if not self._is_attribute(name)]
        for name in names:
            column = self.statistics.columns[name]
            if is_order_name(name) and (not column.is_numeric or column.numbers.is_integer):
                return name
        for name in names:
            if self.schema[name].type != "number" and self._identifies_orders(name):
                return name
        return None

    def _identifies_orders(self, name: str) -> bool:
        column = self.frame[name]
        return 2 * column.count() > len(column) and _is_constant_within(self._keys, column)

    def _select_type(self, *types: str) -> list[str]:
        return [
            column.name
            for column in self.schema.columns
            if column.type in types
            and column.name != self.entity_column
            and column.reason not in ("constant", "empty", "nested")
        ]

    def _is_attribute(self, name: str) -> bool:
        """Return whether the column has one value for each entity, however it is spelled."""
        column = self.frame[name]
        is_category = self.schema[name].type in ("category", "flag", "ordinal")
        return _is_constant_within(normalize_text(column) if is_category else column, self._keys)

    def _choose_dates(self) -> EntityRecipe:
        """Choose the first date that varies within an entity, unlike that of a birth."""
        recipe = EntityRecipe(self.entity_column, date_columns=self.schema.date_columns)
        if len(recipe.date_columns) > 1:
            return recipe
        for name in recipe.date_columns if self.is_date_given else self._select_type("date"):
            column = self.frame[name]
            has_dates = parse_dates(column.drop_nulls().head(1000), self.given_date_format)
            if self.is_date_given or (
                has_dates.values.count() and not _is_constant_within(column, self._keys)
            ):
                date_format = resolve_date_format(column, self.given_date_format, is_given=True)
                return replace(recipe, date_columns=(name,), date_format=date_format)
        return replace(recipe, date_columns=())

    def _choose_amount(self, recipe: EntityRecipe, numbers: list[str]) -> EntityRecipe:
        """Prefer a line's amount, then its quantity times its price, then its order's total."""
        amounts, prices, quantities = (
            [name for name in numbers if classify_number(name) == kind]
            for kind in ("amount", "price", "quantity")
        )
        line_amounts = [name for name in amounts if not self._is_per_order(name)]
        products = [(quantity, price) for quantity in quantities[:1] for price in prices[:1]]
        singles = [(name,) for name in (*amounts, *prices)]
        choices: list[tuple[str, ...]] = [*((name,) for name in line_amounts), *products, *singles]
        recipe = replace(recipe, quantity_column=next(iter(quantities), None))
        if not choices:
            return recipe
        columns = choices[0]
        is_negative = pl.any_horizontal(pl.lit(self.frame[name]) < 0 for name in columns)
        return replace(
            recipe,
            amount_columns=columns,
            is_amount_per_order=len(columns) == 1 and self._is_per_order(columns[0]),
            has_refunds=pl.select(is_negative.fill_null(False).mean()).item()
            < _MAX_REFUND_FRACTION,
        )

    def _is_per_order(self, name: str) -> bool:
        if self._order_column is None:
            return False
        column = self.frame[name]
        is_purchase = (column >= 0).alias("is_purchase")  # A refund may share its order's number.
        orders = pl.DataFrame([self._keys.alias("key"), is_purchase])
        orders = orders.with_columns(order=self.frame[self._order_column])
        return _is_constant_within(column, orders.to_struct())

    def _choose_statistics(self, name: str, recipe: EntityRecipe) -> tuple[str, ...]:
        values = self.frame[name].drop_nulls()
        tie_fraction = (values.unique_counts().to_numpy().max(initial=0)) / max(1, len(values))
        center = "mean" if tie_fraction > _MAX_MEDIAN_TIE_FRACTION else "typical"
        if recipe.amount_columns:
            return (center,)
        return center, "spread", "total"

    def _choose_levels(self, name: str) -> tuple[str, ...]:
        """Return the frequent levels. One that few entities have would identify them."""
        levels = self.statistics.columns[name].levels.head(MAX_MIX_LEVELS)
        pairs = pl.DataFrame({"key": normalize_text(self.frame[name]), "entity": self._keys})
        counts = pairs.unique().group_by("key").len()
        shared = counts.filter(pl.col("len") >= MIN_DISCLOSED_ROWS)
        value_count = self.statistics.columns[name].value_count
        levels = levels.join(shared, "key", maintain_order="left")
        levels = levels.filter(pl.col("count") >= 0.01 * value_count)
        if 2 * levels["count"].sum() < value_count:
            return ()
        if len(levels) == 2 and levels["count"].sum() == value_count:
            levels = levels.tail(1)  # The other share is its complement.
        return tuple(levels["label"])


def _is_constant_within(values: pl.Series, groups: pl.Series) -> bool:
    """Return whether some rows share a group, and nearly all of those agree on `values`."""
    rows = pl.DataFrame({"value": values, "group": groups}).drop_nulls()
    pair_count = len(rows) - rows["group"].n_unique()
    disagreement_count = rows.n_unique() - rows["group"].n_unique()
    if not pair_count:
        return False
    # Rows of a mostly constant column, such as a discount, agree within any grouping.
    chance_count = int((rows["value"] != rows["value"].mode().min()).sum())
    groups_with_pairs = int((rows["group"].unique_counts() > 1).sum())
    trial_count = min(groups_with_pairs, chance_count)
    limit = max((1 - _MIN_AGREEMENT) * trial_count, trial_count >= _MIN_TRIALS_PER_TYPO)
    return bool(disagreement_count <= limit)
