"""Assignment of rows to the folds of cross-validation: at random, by group or in time order."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.kernels.arrays import Ints
from nervura.tabular.prediction.extra_columns import read_dates
from nervura.tabular.prediction.targets import Target

FOLD_COUNT = 5

TOO_FEW_GROUPS = DiagnosticCode(
    "too-few-groups",
    "Column {column} has {value_count:distinct value|distinct values}, and {option} needs at "
    "least {limit}.",
)
UNORDERED_ROWS = DiagnosticCode(
    "unordered-rows",
    "Column {column} has a cell that is neither a date nor a number ({location}). "
    "Correct it, or change {@order_by}.",
)


class Split(NamedTuple):
    """The row indices of one fold, each in random order."""

    train: Ints
    test: Ints


@dataclass(frozen=True)
class FoldAssignment:
    """Each row's fold. In time order, a fold trains only on earlier ones, and -1 is not tested."""

    row_folds: Ints
    groups: Ints  # Rows with one value are not independent of each other.
    is_ordered: bool = False

    def select_rows(self, row_indices: Ints) -> FoldAssignment:
        """Return the assignment of the rows at `row_indices`."""
        return FoldAssignment(
            self.row_folds[row_indices], self.groups[row_indices], self.is_ordered
        )

    def make_splits(self, max_train: int, max_test: int, rng: np.random.Generator) -> list[Split]:
        """Return each fold's rows, sampled down to these sizes.

        In time order, a last split trains on all rows and tests none: only it sees the newest.
        """
        splits = []
        for fold in range(FOLD_COUNT + self.is_ordered):
            is_train = self.row_folds < fold if self.is_ordered else self.row_folds != fold
            train, test = np.flatnonzero(is_train), np.flatnonzero(self.row_folds == fold)
            splits.append(
                Split(rng.permutation(train)[:max_train], rng.permutation(test)[:max_test])
            )
        return splits


def assign_random_folds(target: Target, rng: np.random.Generator) -> FoldAssignment:
    """Deal the rows to the folds in turn, class by class, so that the folds are stratified."""
    order = rng.permutation(len(target.values))
    if target.classes is not None:
        order = order[np.argsort(target.values[order], kind="stable")]
    row_folds = np.empty(len(order), int)
    row_folds[order] = np.arange(len(order)) % FOLD_COUNT
    return FoldAssignment(row_folds, np.arange(len(order)))


def assign_grouped_folds(
    target: Target, name: str, groups: Ints, rng: np.random.Generator
) -> FoldAssignment:
    """Deal whole groups to the folds, in order of mean class and size to keep them balanced."""
    sizes = np.bincount(groups)
    _require_values(name, "group_by", len(sizes), FOLD_COUNT)
    strata = np.bincount(groups, target.values) / sizes * (target.classes is not None)
    group_folds = np.empty(len(sizes), int)
    group_folds[np.lexsort((rng.random(len(sizes)), sizes, strata))] = (
        np.arange(len(sizes)) % FOLD_COUNT
    )
    return FoldAssignment(group_folds[groups], groups)


def assign_ordered_folds(column: pl.Series) -> FoldAssignment:
    """Cut the rows into consecutive periods of similar size. Equal times stay together.

    The first period, which is never tested, is as long as three others. A model of fewer rows
    would say little about the final one.
    """
    times = (
        column.cast(pl.Float64).fill_nan(None) if column.dtype.is_numeric() else read_dates(column)
    )
    if times.has_nulls():
        index = int(times.is_null().arg_true()[0])
        raise NervuraError(UNORDERED_ROWS(column=column.name, row=index + 1, cell=column[index]))
    _, ranks, counts = np.unique(times.to_numpy(), return_inverse=True, return_counts=True)
    _require_values(column.name, "order_by", len(counts), FOLD_COUNT + 1)
    steps = np.arange(FOLD_COUNT)
    starts = np.searchsorted(counts.cumsum(), (steps + 3) / (FOLD_COUNT + 3) * len(ranks), "right")
    # Each period needs a time of its own, however unevenly the rows are spread.
    starts = steps + np.maximum.accumulate(starts - steps).clip(1, len(counts) - FOLD_COUNT)
    row_folds = np.searchsorted(starts, ranks, "right") - 1
    return FoldAssignment(row_folds, np.arange(len(ranks)), is_ordered=True)


def _require_values(name: str, option: str, count: int, limit: int) -> None:
    if count < limit:
        raise NervuraError(
            TOO_FEW_GROUPS(column=name, option=option, value_count=count, limit=limit)
        )
