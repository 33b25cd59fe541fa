"""The part of a map's results that compares each row of a panel with its entity's other rows."""

from dataclasses import replace
from typing import Any

import polars as pl

from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.tabular.mapping.scoring import ScoredRows
from nervura.tabular.panels.changes import find_abrupt_changes
from nervura.tabular.panels.panel import Panel
from nervura.tabular.row_identity import build_result_frame

STREAMED_PANEL = DiagnosticCode(
    "streamed-panel",
    "The table is streamed, so the histories of column {column} are not searched for abrupt "
    "changes or moves. To search them, split the table by that column and apply the model to each.",
)
NO_HISTORY = DiagnosticCode(
    "no-history",
    "These rows do not span several periods for any value of column {column}, so they are not "
    "searched for abrupt changes. To search them, include the earlier periods in the file.",
)


def score_changes(
    scored: ScoredRows, dates: pl.Series | None, diagnostics: list[Diagnostic], is_streamed: bool
) -> ScoredRows:
    """Return `scored` with a panel's abrupt changes as its highest-scoring rows."""
    model, name = scored.model, scored.model.encoder.name_column_
    if not model.is_panel:
        return scored
    if is_streamed:
        diagnostics.append(STREAMED_PANEL(column=name))
        return scored
    blank = pl.repeat(None, len(scored.frame), dtype=pl.Datetime("us"), eager=True)
    names = scored.columns.get(name or "", blank.cast(pl.String).alias(name or ""))
    panel = Panel.from_columns(names, blank if dates is None else dates)
    if len(panel.sorted_rows) == len(panel.entity_names):
        diagnostics.append(NO_HISTORY(column=name))
    changes = find_abrupt_changes(panel, model.encoder, scored.columns)
    scores = changes.raise_scores(scored.scores, model.threshold)
    return replace(scored, scores=scores, changes=changes)


def list_moves(scored: ScoredRows, panel: Panel) -> pl.DataFrame:
    """Return the name, first group, last group and period of each entity that changed group."""
    model, moves = scored.model, panel.find_moves(scored.groups)
    columns = [
        model.get_group_names(moves["from"].to_numpy()).alias("from_group"),
        model.get_group_names(moves["to"].to_numpy()).alias("to_group"),
        pl.Series("since", panel.period_labels, pl.String).gather(moves["since"]),
    ]
    return build_result_frame(panel.entity_names.gather(moves["entity"]), columns)


def summarize_panel(scored: ScoredRows) -> dict[str, Any]:
    """Return the entry `panel` of summary.json, or no entry for another table."""
    if (changes := scored.changes) is None:
        return {}
    panel, encoder = changes.panel, scored.model.encoder
    entry = {
        "entity": encoder.name_column_,
        "time": encoder.date_column_,
        "entities": len(panel.entity_names),
        "periods": len(panel.period_labels),
        "abrupt_changes": int(changes.is_abrupt.sum()),
        "moves": len(list_moves(scored, panel)),
    }
    return {"panel": entry}
