"""Abrupt changes against an entity's own history, with their reasons."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from nervura.features.columns import NumberColumn
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Bools, Floats
from nervura.tabular.formatting import format_number
from nervura.tabular.panels.change_scores import score_steps
from nervura.tabular.panels.panel import Panel

TAIL_FRACTION = 0.02
"""The fraction of steps that calibrates the thresholds. The columns divide it among themselves."""
_MAX_REASONS = 3


@dataclass(frozen=True)
class AbruptChanges:
    """How far each row of a panel departs from its entity's history."""

    panel: Panel
    scores: Floats  # Above 1 is an alarm. NaN for a row that lacks its entity or its time.
    reasons: pl.Series  # Null unless the row is an alarm.

    @property
    def is_abrupt(self) -> Bools:
        """Whether each row is an alarm."""
        return self.scores > 1

    def raise_scores(self, anomaly_scores: Floats, threshold: float) -> Floats:
        """Return `anomaly_scores` with the abrupt changes above `threshold` and all other rows."""
        highest = np.nanmax(anomaly_scores[~self.is_abrupt], initial=threshold)
        return np.where(self.is_abrupt, highest * self.scores, anomaly_scores)


def find_abrupt_changes(
    panel: Panel, encoder: TableEncoder, columns: Mapping[str, pl.Series]
) -> AbruptChanges:
    """Score each numeric feature's steps. A row's score is the highest of its columns'."""
    features = [c for c in encoder.columns_ if isinstance(c, NumberColumn) and not c.levels]
    scores = np.where(panel.entity_indices >= 0, 0.0, np.nan)
    findings = []
    for column in features if len(panel.period_times) > 1 else ():
        values = column.to_numbers(columns[column.name])
        rows = panel.sorted_rows[np.isfinite(values[panel.sorted_rows])]
        if pl.Series(values[rows]).n_unique() <= 2:  # Every change of a flag has the same size.
            continue
        periods = panel.period_indices[rows]
        step_scores = score_steps(
            panel.entity_indices[rows],
            periods,
            panel.period_positions[periods],
            column.scale_values(values[rows]),
            TAIL_FRACTION / len(features),
        )
        scores[rows] = np.maximum(scores[rows], step_scores)
        for index in np.flatnonzero(step_scores > 1):
            before, after = values[rows[index - 1 : index + 1]]
            period = panel.period_labels[int(periods[index - 1])]
            phrase = _describe_step(column.name, before, after, period)
            findings.append((int(rows[index]), float(step_scores[index]), phrase))
    return AbruptChanges(panel, scores, _join_reasons(findings, len(scores)))


def _describe_step(column_name: str, before: float, after: float, previous_period: str) -> str:
    texts = format_number(before), format_number(after)
    if texts[0] == texts[1]:
        texts = f"{before:.15g}", f"{after:.15g}"
    verb = "rose" if after > before else "fell"
    return f"{column_name} {verb} to {texts[1]} from {texts[0]} in {previous_period}"


def _join_reasons(findings: list[tuple[int, float, str]], row_count: int) -> pl.Series:
    """Join the phrases of each row's highest-scoring columns."""
    schema = {"row": pl.Int64, "score": pl.Float64, "phrase": pl.String}
    phrases = pl.col("phrase").sort_by("score", descending=True, maintain_order=True)
    joined = (
        pl.DataFrame(findings, schema, orient="row")
        .group_by("row")
        .agg(phrases.head(_MAX_REASONS).str.join("; "))
    )
    reasons = pl.repeat(None, row_count, dtype=pl.String, eager=True)
    return reasons.scatter(joined["row"], "abrupt change: " + joined["phrase"])
