"""Per-group statistics of each column."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nervura.kernels.arrays import Floats, Ints
from nervura.kernels.threads import make_slices
from nervura.tabular.mapping.aggregates import (
    CategoryAggregate,
    ColumnAggregate,
    KeywordAggregate,
    NumberAggregate,
)


@dataclass(frozen=True)
class ColumnProfile:
    """How one column differs among groups. Each array has one element per group."""

    aggregate: ColumnAggregate  # Indexed by group.
    importance: float  # The between-group fraction of the column's variance.
    filled_fractions: Floats  # The fraction of the rows that have a value.
    typical_values: Floats  # The median, or the frequency of the modal level.
    deviations: Floats  # The median's z-score, or that frequency minus the whole table's.
    modal_levels: Ints | None = None  # None for a numeric column.


def profile_groups(
    aggregates: list[ColumnAggregate], indices: Ints, groups: Ints, row_counts: Ints
) -> list[ColumnProfile]:
    """Profile each of `aggregates` on the rows at `indices`, which are in `groups`.

    Each group's sums are scaled up to its size in the whole table, `row_counts`.
    """
    factors = row_counts / np.maximum(1, np.bincount(groups, minlength=len(row_counts)))
    aggregates = [aggregate.regroup(indices, groups, factors) for aggregate in aggregates]
    medians = _compute_medians(aggregates, groups, len(row_counts))
    group_sizes = np.maximum(1, row_counts)
    return [
        _profile_numbers(aggregate, group_sizes, medians[str(index)].to_numpy())
        if isinstance(aggregate, NumberAggregate)
        else _profile_levels(aggregate, group_sizes)
        for index, aggregate in enumerate(aggregates)
    ]


def _compute_medians(
    aggregates: list[ColumnAggregate], row_groups: Ints, group_count: int
) -> pl.DataFrame:
    """Return a row per group, and a column per numeric aggregate that is named by its index."""
    columns = [
        aggregate.values.alias(str(index))
        for index, aggregate in enumerate(aggregates)
        if isinstance(aggregate, NumberAggregate)
    ]
    groups = pl.Series("group", row_groups)
    medians = pl.DataFrame({"group": range(group_count)})
    # Batches bound the memory, because polars copies the columns that it sorts.
    for batch in make_slices(len(columns), max(4, 2**22 // max(1, len(row_groups)))):
        batch_medians = pl.DataFrame([groups, *columns[batch]]).group_by("group").median()
        medians = medians.join(batch_medians, "group", "left", maintain_order="left")
    return medians


def _profile_numbers(
    aggregate: NumberAggregate, group_sizes: Ints, medians: Floats
) -> ColumnProfile:
    counts, z_sums = aggregate.counts, aggregate.z_score_sums
    typical_values = medians
    if isinstance(aggregate, KeywordAggregate):
        typical_values = aggregate.sums / np.maximum(1, counts)
    total_count = max(1.0, float(counts.sum()))
    between_squares = (z_sums**2 / np.maximum(1, counts)).sum() - z_sums.sum() ** 2 / total_count
    return ColumnProfile(
        aggregate,
        importance=between_squares / total_count,
        filled_fractions=counts / group_sizes,
        typical_values=typical_values,
        deviations=aggregate.column.scale_values(typical_values),
    )


def _profile_levels(aggregate: CategoryAggregate, group_sizes: Ints) -> ColumnProfile:
    level_counts = aggregate.counts
    counts = level_counts.sum(axis=1)
    total_count = max(1.0, float(counts.sum()))
    frequencies = level_counts / np.maximum(1, counts)[:, None]
    overall = level_counts.sum(axis=0) / total_count
    between_variance = counts @ ((frequencies - overall) ** 2).sum(axis=1) / total_count
    modal_levels, modal_frequencies = frequencies.argmax(axis=1), frequencies.max(axis=1)
    return ColumnProfile(
        aggregate,
        importance=float(between_variance) / max(1e-9, float(1 - overall @ overall)),
        filled_fractions=counts / group_sizes,
        typical_values=modal_frequencies,
        deviations=modal_frequencies - overall[modal_levels],
        modal_levels=modal_levels,
    )
