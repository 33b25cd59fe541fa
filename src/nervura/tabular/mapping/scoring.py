"""Per-row results of a `TableModel`: unit, group, anomaly score and reasons."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from nervura.features.columns import NumberColumn
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.reasons import explain_rows
from nervura.tabular.panels.changes import AbruptChanges
from nervura.tabular.row_identity import (
    append_input_columns,
    build_result_frame,
    find_optional_column,
    get_row_identifiers,
)

RESULT_COLUMNS = ("unit", "group", "anomaly_score", "unusual", "reasons", "group_confidence")
_CAVEATS = (None, "uncertain: more than half of its values are missing", "no values")


@dataclass(frozen=True)
class ScoredRows:
    """Rows of a table with their features, units and anomaly scores."""

    model: TableModel
    frame: pl.DataFrame
    X: Floats
    units: Ints  # -1 for a row whose features are all missing.
    scores: Floats
    row_indices: Ints  # Among the input's records, as `Table.row_indices`.
    groups: Ints  # -1 for a row without a unit.
    confidences: Floats
    keep: Sequence[str] = ()  # The input columns to append to `results`.
    changes: AbruptChanges | None = None  # Set for a panel whose rows are all in memory.

    @cached_property
    def columns(self) -> dict[str, pl.Series]:
        """The columns of `frame` by their names in the model. Non-features may be absent."""
        known_names = self.model.encoder.roles_
        columns = {column.name: column for column in self.frame if column.name in known_names}
        for name in known_names.keys() - columns.keys():
            if (match := find_optional_column(name, self.frame)) is not None:
                columns[name] = self.frame[match]
        return columns

    @cached_property
    def is_unusual(self) -> Bools:
        """Whether each row's score exceeds the model's threshold."""
        return self.scores > self.model.threshold

    @cached_property
    def is_uncertain(self) -> Bools:
        """Whether more than half of each row's feature columns are missing."""
        encoder = self.model.encoder
        missing_counts = np.zeros(len(self.X), np.int32)
        for column, span in zip(encoder.columns_, encoder.spans, strict=True):
            is_number = isinstance(column, NumberColumn) and not column.levels
            if not is_number or self.columns[column.name].null_count():
                missing_counts += np.isnan(self.X[:, span.start])
        return 2 * missing_counts > len(encoder.columns_)

    @cached_property
    def results(self) -> pl.DataFrame:
        """Each row's identifier, `RESULT_COLUMNS`, number, and kept input columns."""
        values = (
            pl.Series(self.units),
            self.model.get_group_names(self.groups),
            pl.Series(self.scores.round(4), nan_to_null=True),
            pl.Series(self.is_unusual),
            self._build_reasons(),
            pl.Series(self.confidences.round(3)).replace(0, None),
        )
        results = build_result_frame(
            get_row_identifiers(self.frame, self.model.encoder, self.row_indices),
            [column.alias(name) for name, column in zip(RESULT_COLUMNS, values, strict=True)],
        )
        if self.changes:
            change_scores = pl.Series(
                "change_score", self.changes.scores.round(2), nan_to_null=True
            )
            results = build_result_frame(results[:, 0], [*results[:, 1:], change_scores])
        encoder = self.model.encoder
        return append_input_columns(results, self.frame, encoder, self.row_indices, self.keep)

    def _build_reasons(self) -> pl.Series:
        unusual_indices = np.flatnonzero(self.is_unusual)
        explanations = explain_rows(self.model, self.X, self.columns, unusual_indices)
        reasons = pl.repeat(None, len(self.units), dtype=pl.String, eager=True)
        reasons.scatter(unusual_indices, pl.Series(explanations, dtype=pl.String))
        if self.changes:
            reasons = self.changes.reasons.fill_null(reasons)
        caveats = pl.Series(_CAVEATS).gather(np.where(self.units >= 0, self.is_uncertain, 2))
        combined = pl.select(pl.concat_str(reasons, caveats, separator="; ", ignore_nulls=True))
        return combined.to_series().replace("", None)


def score_rows(
    model: TableModel, frame: pl.DataFrame, row_indices: Ints, keep: Sequence[str] = ()
) -> ScoredRows:
    """Encode and score `frame`, whose rows are at `row_indices` in the whole table."""
    X = model.encoder.transform(frame)
    units, scores = model.som.predict(X), -model.detector.score_samples(X)
    groups, confidences = model.clusterer.assign_rows(X)
    return ScoredRows(model, frame, X, units, scores, row_indices, groups, confidences, keep)
