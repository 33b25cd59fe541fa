"""Rendering of the explorer, the interactive report of a map."""

from typing import Any

import numpy as np

from nervura.diagnostics import OptionFormatter
from nervura.report.cards import build_group_cards
from nervura.report.figures import build_map_figure, build_world_figure
from nervura.report.listing import RowListing, build_row_listing
from nervura.report.payload import build_payload, select_columns
from nervura.report.rendering import create_environment, inline_scripts
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.summary import describe_ungrouped_rows
from nervura.tabular.summary import Summary, describe_features, describe_source

MAX_FLAGGED_ROWS = 200


def render_explorer(
    analysis: MapAnalysis,
    summary: Summary,
    with_rows: bool,
    format_option: OptionFormatter,
    config_text: str | None = None,
) -> str:
    """Return the page. Unless `with_rows`, it has no name, value or date of an individual row."""
    aggregates = select_columns(analysis)
    listing = build_row_listing(analysis, len(aggregates)) if with_rows else None
    diagnostics = analysis.table.diagnostics
    payload = build_payload(analysis, aggregates, listing)
    if names := analysis.automatic_names:
        payload["groupings"][len(names)]["automaticNames"] = names
    template = create_environment().get_template("explorer.html")
    return template.render(
        summary=summary,
        source_description=describe_source(summary),
        feature_description=describe_features(summary),
        ungrouped_description=describe_ungrouped_rows(summary),
        warnings=[diagnostic.format(format_option) for diagnostic in diagnostics],
        format_option=lambda name: format_option(name, None),
        selected_count=len(analysis.model.group_names),
        cards=build_group_cards(analysis, listing),
        map=build_map_figure(analysis, listing),
        world=build_world_figure(analysis, listing),
        unusual_rows=_list_unusual_rows(analysis, listing) if listing else [],
        uncertain_rows=_list_uncertain_rows(analysis, listing) if listing else {},
        listed_row_count=len(listing.row_indices) if listing else None,
        omitted_column_count=len(analysis.aggregates) - len(aggregates),
        has_dates=listing is not None and analysis.dates is not None,
        payload=payload | {"config": config_text},
        **inline_scripts("ui", "explorer"),
    )


def _list_uncertain_rows(analysis: MapAnalysis, listing: RowListing) -> dict[int, str]:
    """Return the names of the first uncertain rows, by their index in `listing`."""
    indices = np.flatnonzero(analysis.scored.is_uncertain[listing.row_indices])
    return {index: listing.names[index] for index in indices[:MAX_FLAGGED_ROWS].tolist()}


def _list_unusual_rows(analysis: MapAnalysis, listing: RowListing) -> list[dict[str, Any]]:
    """Return the unusual rows of `listing` by decreasing anomaly score."""
    scored, row_indices = analysis.scored, listing.row_indices
    scores, reasons = scored.scores[row_indices], scored.results["reasons"].gather(row_indices)
    indices = np.flatnonzero(scored.is_unusual[row_indices])
    indices = indices[np.argsort(-scores[indices], kind="stable")]
    return [
        {
            "index": index,
            "name": listing.names[index],
            "threshold_ratio": scores[index] / analysis.model.threshold,
            "reasons": reasons[index],
        }
        for index in indices[:MAX_FLAGGED_ROWS].tolist()
    ]
