"""The targets that a new table has, for scoring a predictor on it."""

import contextlib
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from nervura.errors import NervuraError
from nervura.features.levels import normalize_text
from nervura.io.tables import Table
from nervura.io.tables.type_inference import infer_column_types
from nervura.kernels.arrays import Floats
from nervura.tabular.prediction.metrics import Outcomes
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.row_identity import find_optional_column

_MAX_CELLS = 2_000_000


def read_labeled_rows(model: TablePredictor, table: Table, outputs: Floats) -> Floats:
    """Return `[target, *outputs]` for each row that has a valid target and finite `outputs`.

    The target is optional, so a cell that is not one, such as "pending", is no error.
    """
    actual = np.full(len(outputs), np.nan)
    if name := find_optional_column(model.target, table.frame):
        column = table.frame[name]
        if model.classes is None:
            actual = _parse_numbers(model, table, column).to_numpy()
        elif not column.dtype.is_nested():
            indices = _match_classes(column, model.classes)
            numbers = _match_classes(_parse_numbers(model, table, column), model.classes)
            actual = indices.fill_null(numbers).to_numpy()
    rows = np.column_stack([actual, outputs])
    return rows[(np.abs(rows) < 1e150).all(axis=1)]


def _match_classes(column: pl.Series, classes: list[str]) -> pl.Series:
    keys = normalize_text(pl.Series(classes))
    indices = range(len(classes))
    return normalize_text(column).replace_strict(
        keys, indices, default=None, return_dtype=pl.Float64
    )


def _parse_numbers(model: TablePredictor, table: Table, column: pl.Series) -> pl.Series:
    """Read `column` as the reader would, with null for a cell that has no digit or no number."""
    if column.dtype == pl.String:
        cells = Table(column.set(~column.str.contains("[0-9]").fill_null(False), None).to_frame())
        decimal = table.metadata.get("decimal") or model.read_options.default_decimal
        with contextlib.suppress(NervuraError):
            infer_column_types(cells, replace(model.read_options, text=(), default_decimal=decimal))
        column = cells.frame.to_series()
    if not column.dtype.is_numeric():
        return pl.repeat(None, len(column), dtype=pl.Float64, eager=True)
    return column.cast(pl.Float64)


@dataclass
class LabeledSample:
    """Evenly spaced labeled rows of a table's chunks, in bounded memory."""

    _chunks: list[Floats] = field(default_factory=list)
    _step: int = 1

    def add_rows(self, rows: Floats) -> None:
        """Add the result of `read_labeled_rows`."""
        self._chunks.append(rows[:: self._step].copy())
        while sum(chunk.size for chunk in self._chunks) > _MAX_CELLS:
            self._chunks, self._step = [np.concatenate(self._chunks)[::2].copy()], 2 * self._step

    def get_outcomes(self, model: TablePredictor) -> Outcomes | None:
        """Return the outcomes of the rows, or None if there are none."""
        if not any(map(len, self._chunks)):
            return None
        rows = np.concatenate(self._chunks)
        actual = rows[:, 0] if model.classes is None else rows[:, 0].astype(int)
        return model._make_outcomes(actual, rows[:, 1:])
