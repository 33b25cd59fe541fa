"""The entity and the period of each row of a panel, and the entities that changed group."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from nervura.features.levels import normalize_text
from nervura.kernels.arrays import Floats, Ints

_PERIOD_FORMATS = ("1y", "%Y"), ("1mo", "%Y-%m"), ("1d", "%Y-%m-%d"), ("1m", "%Y-%m-%d %H:%M")


@dataclass(frozen=True)
class Panel:
    """An index of a table's rows by entity and period."""

    entity_names: pl.Series
    period_times: pl.Series  # Distinct and ascending.
    entity_indices: Ints  # -1 for a row that lacks its entity or its time.
    period_indices: Ints  # Likewise.

    @classmethod
    def from_columns(cls, names: pl.Series, times: pl.Series) -> Self:
        """Index the rows. Names that differ only in case or spacing are one entity."""
        rows = pl.DataFrame({"key": normalize_text(names), "time": times})
        is_complete = pl.col("key").is_not_null() & pl.col("time").is_not_null()
        rows = rows.select(pl.when(is_complete).then(pl.all()).name.keep())
        indices = rows.select((pl.all().rank("dense").cast(pl.Int64) - 1).fill_null(-1))
        entities, periods = (column.to_numpy() for column in indices)
        distinct, first_rows = np.unique(entities, return_index=True)
        entity_names = names.gather(first_rows[distinct >= 0])
        return cls(entity_names, rows["time"].drop_nulls().unique().sort(), entities, periods)

    @cached_property
    def sorted_rows(self) -> Ints:
        """The indices of the rows that have an entity and a period, sorted by both."""
        order = np.lexsort((self.period_indices, self.entity_indices))
        return order[self.entity_indices[order] >= 0]

    @cached_property
    def period_labels(self) -> list[str]:
        """Each period as text, at the coarsest resolution that loses nothing."""
        times = self.period_times
        for unit, pattern in _PERIOD_FORMATS:
            if (times.dt.truncate(unit) == times).all():
                return times.dt.strftime(pattern).to_list()
        return times.dt.strftime("%Y-%m-%d %H:%M:%S%.f").to_list()

    @cached_property
    def period_positions(self) -> Floats:
        """Each period's time, in units of the median interval between periods."""
        times = self.period_times.dt.epoch("us").to_numpy()
        return np.asarray((times - times[0]) / np.median(np.diff(times)))

    def select_histories(self, rows: Ints, max_row_count: int) -> Ints:
        """Return all rows of the entities of the first `rows`, as many entities as fit."""
        entities = pl.Series(self.entity_indices[rows]).unique(maintain_order=True).to_numpy()
        row_counts = np.bincount(self.entity_indices + 1)[entities + 1]
        selected = entities[np.cumsum(row_counts) <= max_row_count]
        return np.flatnonzero(np.isin(self.entity_indices, selected))

    def find_moves(self, row_groups: Ints) -> pl.DataFrame:
        """List the entities whose last group is not their first, the most recent move first.

        The columns are the indices "entity", "from" and "to", and "since", the period from which
        the entity has been in its last group. Rows of group -1 are skipped.
        """
        rows = self.sorted_rows[row_groups[self.sorted_rows] >= 0]
        group, period = pl.col("group"), pl.col("period")
        columns = {
            "entity": self.entity_indices,
            "period": self.period_indices,
            "group": row_groups,
        }
        return (
            pl.DataFrame({name: values[rows] for name, values in columns.items()})
            .filter(pl.struct("entity", "group").rle_id().is_first_distinct())
            .group_by("entity")
            .agg(group.first().alias("from"), group.last().alias("to"), since=period.last())
            .filter(pl.col("from") != pl.col("to"))
            .sort("since", "entity", descending=[True, False])
        )
