"""The listed rows in the explorer's JSON data, apart from their values in the mapped columns."""

from typing import Any

import numpy as np

from nervura.report.listing import RowListing, format_cells
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.row_identity import IDENTIFYING_ROLES


def serialize_rows(analysis: MapAnalysis, listing: RowListing) -> dict[str, Any]:
    """Return the `Rows` of `js/explorer/types.d.ts`."""
    scored, indices = analysis.scored, listing.row_indices
    results, dates, keywords = scored.results[indices], analysis.dates, analysis.keywords
    identifiers = _serialize_identifiers(analysis, listing)
    return {
        "rowNumbers": (scored.row_indices[indices] + 1).tolist(),
        "names": listing.names,
        "nameColumn": identifiers.pop(analysis.model.encoder.name_column_, None),
        "identifierColumns": list(identifiers.values()),
        "weights": None if listing.weights is None else listing.weights.round(3).tolist(),
        "units": scored.units[indices].tolist(),
        "anomalyScores": results["anomaly_score"].to_list(),
        "unusualIndices": np.flatnonzero(scored.is_unusual[indices]).tolist(),
        "uncertainIndices": np.flatnonzero(scored.is_uncertain[indices]).tolist(),
        "reasons": {index: text for index, text in enumerate(results["reasons"]) if text},
        "neighbors": listing.neighbors.tolist(),
        "timestamps": None if dates is None else dates.gather(indices).dt.epoch("s").to_list(),
        "keywords": keywords and list(map(" ".join, keywords.find_row_keywords(indices, 30))),
    }


def _serialize_identifiers(analysis: MapAnalysis, listing: RowListing) -> dict[str | None, Any]:
    """Return the columns of names, codes and dates, by name."""
    encoder, columns = analysis.model.encoder, analysis.scored.columns
    return {
        name: {
            "name": name,
            "values": format_cells(columns[name].gather(listing.row_indices)).to_list(),
            "isDate": name == encoder.date_column_,
        }
        for name, role in encoder.roles_.items()
        if role in IDENTIFYING_ROLES and name in columns
    }
