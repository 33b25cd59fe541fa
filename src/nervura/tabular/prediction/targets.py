"""Selection and encoding of the target column."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError
from nervura.features.column_names import find_columns
from nervura.features.levels import normalize_text
from nervura.io.tables import Table
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.formatting import format_count
from nervura.tabular.prediction.relevance import has_ordered_values

MIN_ROWS = 10
MAX_CLASSES = 500
_MAX_INTEGER_CLASSES = 20
_MIN_SCALE_VALUES = 7

MULTIPLE_TARGETS = DiagnosticCode(
    "multiple-targets", "{@target} must name one column, not {names!q}."
)
MISSING_TARGET_VALUES = DiagnosticCode(
    "missing-target-values", "Left out {count:row|rows} with no {column} (first: {location})."
)
INTEGER_TARGET_AS_CLASSES = DiagnosticCode(
    "integer-target-as-classes",
    '{column} is treated as classes. If it is a quantity, pass {@task="number"}.',
)
INTEGER_TARGET_AS_NUMBER = DiagnosticCode(
    "integer-target-as-number",
    '{column} is treated as a quantity. If its values are codes, pass {@task="class"}.',
)
NON_NUMERIC_TARGET = DiagnosticCode(
    "non-numeric-target",
    "Column {column} has values that are not finite numbers. Correct them, or change {@task}.",
)
TOO_MANY_CLASSES = DiagnosticCode(
    "too-many-classes",
    "Column {column} has {value_count:,} distinct values in {row_count:,} rows, which is too many "
    "classes: the limit is {limit:,}. Change {@target}.",
)


@dataclass(frozen=True)
class Target:
    """The encoded target column."""

    name: str
    values: NDArray[Any]  # Numbers, or indices into `classes`.
    classes: list[str] | None  # None for regression.

    @property
    def task(self) -> str:
        """Either "class" or "number"."""
        return "number" if self.classes is None else "class"

    @property
    def output_count(self) -> int:
        """The number of classes, or 1 for a number."""
        return 1 if self.classes is None else len(self.classes)

    def to_matrix(self) -> Floats:
        """Return one-hot classes, or the numbers as one column."""
        if self.classes is None:
            return self.values[:, None]
        return np.asarray(np.eye(len(self.classes))[self.values])

    def select_rows(self, row_indices: Ints) -> Self:
        """Return the target of the rows at `row_indices`."""
        return replace(self, values=self.values[row_indices])


def extract_target(table: Table, selector: str, task: str) -> Target:
    """Encode the column that `selector` names. Rows without a target are dropped from `table`."""
    name = _resolve_column(selector, table.frame.columns)
    _drop_unlabeled_rows(table, name)
    if len(table.frame) < MIN_ROWS:
        raise NervuraError(
            f'The table has {format_count(len(table.frame), "row")} with a value in "{name}", '
            f"and cross-validation needs at least {MIN_ROWS}."
        )
    column = table.frame[name]
    keys = normalize_text(column)
    value_count = keys.n_unique()
    if value_count < 2:
        raise NervuraError(f'The target "{name}" is constant. Choose a column that varies.')
    if (_infer_task(table, name, value_count) if task == "auto" else task) == "number":
        return _encode_numbers(column)
    if value_count > (limit := min(MAX_CLASSES, len(column) // 2)):
        raise NervuraError(
            TOO_MANY_CLASSES(column=name, value_count=value_count, row_count=len(keys), limit=limit)
        )
    if task == "auto" and column.dtype.is_numeric() and value_count > 2:
        table.diagnostics.append(INTEGER_TARGET_AS_CLASSES(column=name))
    return _encode_classes(column, keys)


def _resolve_column(selector: str, names: list[str]) -> str:
    """Match `selector` as a name and, failing that, as "first", "last" or a number from 1."""
    aliases = {"first": names[0], "last": names[-1]}
    aliases |= {str(number): name for number, name in enumerate(names, start=1)}
    matches = find_columns(
        [selector if selector in names else aliases.get(selector, selector)], names
    )
    if len(matches) != 1:
        raise NervuraError(MULTIPLE_TARGETS(names=selector))
    return matches[0]


def _drop_unlabeled_rows(table: Table, name: str) -> None:
    column = table.frame[name]
    is_numeric = column.dtype.is_numeric()
    values = column.cast(pl.Float64).fill_nan(None) if is_numeric else normalize_text(column)
    if len(missing_indices := values.is_null().arg_true()):
        row = int(table.row_indices[missing_indices[0]]) + 1
        table.diagnostics.append(
            MISSING_TARGET_VALUES(column=name, row=row, count=len(missing_indices))
        )
        table.filter_rows(values.is_not_null())


def _infer_task(table: Table, name: str, value_count: int) -> str:
    """Return "class" for text, two values, or few integers of ten rows each that are no scale."""
    column = table.frame[name]
    if not column.dtype.is_numeric() or value_count == 2:
        return "class"
    has_few_values = value_count <= min(_MAX_INTEGER_CLASSES, len(column) // 10)
    if not (has_few_values and (column.cast(pl.Float64) % 1 == 0).all()):
        return "number"
    values, counts = np.unique(column.cast(pl.Float64).to_numpy(), return_counts=True)
    # Consecutive codes of which two or three fill most rows are often in order by chance.
    can_show_order = np.ptp(values) > 2 * value_count or counts.max() < len(column) / 2
    if (
        value_count >= _MIN_SCALE_VALUES
        and can_show_order
        and has_ordered_values(table.frame, name)
    ):
        table.diagnostics.append(INTEGER_TARGET_AS_NUMBER(column=name))
        return "number"
    return "class"


def _encode_numbers(column: pl.Series) -> Target:
    if not column.dtype.is_numeric() or not column.cast(pl.Float64).abs().lt(1e150).all():
        raise NervuraError(NON_NUMERIC_TARGET(column=column.name))
    return Target(column.name, column.cast(pl.Float64).to_numpy(), None)


def _encode_classes(column: pl.Series, keys: pl.Series) -> Target:
    """Number the distinct `keys` in sorted order. Each is labeled by its modal spelling."""
    is_numeric = column.dtype.is_numeric()
    labels = keys if is_numeric else column.cast(pl.String).str.strip_chars()
    classes = (
        pl.DataFrame({"key": keys, "label": labels, "order": column if is_numeric else keys})
        .group_by("key")
        .agg(pl.col("label").mode().min(), pl.col("order").first())
        .sort("order")
    )
    indices = keys.replace_strict(classes["key"], range(len(classes)), return_dtype=pl.Int64)
    return Target(column.name, indices.to_numpy(), classes["label"].to_list())
