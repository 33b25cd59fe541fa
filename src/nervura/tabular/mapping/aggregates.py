"""Per-unit counts and sums, which are additive over the chunks of a table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from nervura.features.columns import CategoryColumn, NumberColumn, TextColumn
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.mapping.scoring import ScoredRows


@dataclass(frozen=True)
class NumberAggregate:
    """A numeric column's values, and their count and sums in each unit."""

    column: NumberColumn
    values: pl.Series
    counts: Floats
    sums: Floats  # In the column's original scale.
    z_score_sums: Floats
    is_feature: bool = True

    @classmethod
    def from_values(
        cls,
        column: NumberColumn,
        values: pl.Series,
        units: Ints,
        unit_count: int,
        is_feature: bool = True,
    ) -> Self:
        """Sum `values` by `units`, skipping missing values and unit -1."""
        numbers = column.to_numbers(values)
        values = (
            values.cast(pl.Float64)
            if values.dtype.is_numeric() and not column.levels
            else pl.Series(values.name, numbers, nan_to_null=True)
        )
        return cls._from_numbers(column, values, units, unit_count, is_feature)

    def regroup(self, indices: Ints, groups: Ints, factors: Floats) -> Self:
        """Sum the rows at `indices` by `groups`, and multiply each group's sums by its factor."""
        values = self.values if len(indices) == len(self.values) else self.values.gather(indices)
        result = self._from_numbers(self.column, values, groups, len(factors), self.is_feature)
        return replace(
            result, **{name: sums * factors for name, sums in result.additive_fields.items()}
        )

    @classmethod
    def _from_numbers(
        cls, column: NumberColumn, values: pl.Series, units: Ints, unit_count: int, is_feature: bool
    ) -> Self:
        numbers = values.to_numpy()
        if values.null_count() or units.min(initial=0) < 0:
            is_counted = ~np.isnan(numbers) & (units >= 0)
            units, numbers = units[is_counted], numbers[is_counted]
        counts, sums, z_score_sums = (
            np.bincount(units, weights, unit_count).astype(float)
            for weights in (None, numbers, column.scale_values(numbers))
        )
        return cls(column, values, counts, sums, z_score_sums, is_feature)

    @property
    def additive_fields(self) -> dict[str, Any]:
        """The fields that are summed over chunks, by name."""
        return {"counts": self.counts, "sums": self.sums, "z_score_sums": self.z_score_sums}


class KeywordAggregate(NumberAggregate):
    """A keyword's presence in each text, as 0 or 100. Its typical value is the mean."""


@dataclass(frozen=True)
class CategoryAggregate:
    """A categorical column's level indices, and each level's count in each unit."""

    column: CategoryColumn
    levels: Ints  # (n_rows,)
    counts: Ints  # (n_units, n_levels)
    is_feature: bool

    @classmethod
    def from_values(
        cls,
        column: CategoryColumn,
        values: pl.Series,
        units: Ints,
        unit_count: int,
        is_feature: bool,
    ) -> Self:
        """Count `values` by `units`, skipping missing values, unseen levels and unit -1."""
        levels = column.find_level_indices(values)
        return cls(column, levels, _count_levels(column, levels, units, unit_count), is_feature)

    def regroup(self, indices: Ints, groups: Ints, factors: Floats) -> Self:
        """Count the rows at `indices` by `groups`, and multiply each group's by its factor."""
        levels = self.levels if len(indices) == len(self.levels) else self.levels[indices]
        counts = _count_levels(self.column, levels, groups, len(factors)) * factors[:, None]
        return replace(self, levels=levels, counts=counts.round().astype(int))

    @property
    def additive_fields(self) -> dict[str, Any]:
        """The fields that are summed over chunks, by name."""
        return {"counts": self.counts}


def _count_levels(column: CategoryColumn, levels: Ints, units: Ints, unit_count: int) -> Ints:
    level_count = len(column.labels)
    is_counted = (levels >= 0) & (levels < level_count) & (units >= 0)
    pairs = (units * level_count + levels)[is_counted]
    return np.bincount(pairs, minlength=unit_count * level_count).reshape(unit_count, -1)


type ColumnAggregate = NumberAggregate | CategoryAggregate


def aggregate_columns(scored: ScoredRows) -> list[ColumnAggregate]:
    """Aggregate each numeric and categorical column by unit, features first."""
    encoder, values, units = scored.model.encoder, scored.columns, scored.units
    unit_count = len(scored.model.unit_groups)
    return [
        NumberAggregate.from_values(column, values[column.name], units, unit_count, is_used)
        if isinstance(column, NumberColumn)
        else CategoryAggregate.from_values(column, values[column.name], units, unit_count, is_used)
        for columns, is_used in ((encoder.columns_, True), (encoder.shown_, False))
        for column in columns
        if column.name in values and not isinstance(column, TextColumn)
    ]


@dataclass(frozen=True)
class TableTotals:
    """Row counts and per-unit sums. Adding those of all chunks gives the whole table's."""

    row_count: int
    unusual_count: int
    uncertain_count: int
    hits: Ints
    group_counts: Ints
    score_sums: Floats
    column_totals: dict[tuple[str, str], Any]  # By column name and additive field name.

    @classmethod
    def from_rows(cls, scored: ScoredRows, aggregates: Sequence[ColumnAggregate]) -> Self:
        """Count the rows of `scored`, whose columns `aggregates` sums."""
        is_assigned, unit_count = scored.units >= 0, len(scored.model.unit_groups)
        units = scored.units[is_assigned]
        return cls(
            row_count=len(is_assigned),
            unusual_count=int(scored.is_unusual.sum()),
            uncertain_count=int(scored.is_uncertain.sum()),
            hits=np.bincount(units, minlength=unit_count),
            group_counts=np.bincount(
                scored.groups[scored.groups >= 0], minlength=len(scored.model.group_names)
            ),
            score_sums=np.bincount(units, scored.scores[is_assigned], unit_count).astype(float),
            column_totals={
                (aggregate.column.name, field): total
                for aggregate in aggregates
                for field, total in aggregate.additive_fields.items()
            },
        )

    def substitute_totals(self, aggregate: ColumnAggregate) -> ColumnAggregate:
        """Return `aggregate` with its additive fields replaced by these totals."""
        name = aggregate.column.name
        totals = {field: self.column_totals[name, field] for field in aggregate.additive_fields}
        return replace(aggregate, **totals)

    def __add__(self, other: TableTotals) -> TableTotals:
        return TableTotals(
            self.row_count + other.row_count,
            self.unusual_count + other.unusual_count,
            self.uncertain_count + other.uncertain_count,
            self.hits + other.hits,
            self.group_counts + other.group_counts,
            self.score_sums + other.score_sums,
            {
                key: self.column_totals.get(key, 0) + other.column_totals.get(key, 0)
                for key in self.column_totals | other.column_totals
            },
        )
