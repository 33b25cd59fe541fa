"""The content of a map's summary.json."""

from typing import Any

import numpy as np

from nervura.diagnostics import OptionFormatter
from nervura.maps.health import check_health
from nervura.tabular.formatting import format_count
from nervura.tabular.mapping.aggregates import NumberAggregate
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.histories import summarize_panel
from nervura.tabular.summary import Summary, summarize_input

MAX_MEASURED_ROWS = 20_000
VERDICTS = {
    "distinct": "The groups are well apart.",
    "overlapping": "The groups overlap: rows near a border could belong to either side.",
    "none": "The table has no distinct groups: these are slices of a continuum.",
}


def summarize_map(analysis: MapAnalysis, format_option: OptionFormatter) -> Summary:
    """Return the input, the groups, the outlier counts and the map's errors as JSON data."""
    model, totals = analysis.model, analysis.totals
    summary = summarize_input(
        analysis.source_name, totals.row_count, analysis.table, model.encoder, format_option
    )
    summary |= {
        "groups": _summarize_groups(analysis),
        "unusual": {"rows": totals.unusual_count, "threshold": model.threshold},
        "uncertain_rows": totals.uncertain_count,
        "map": _summarize_som(analysis),
    }
    if clustering := analysis.clustering:
        verdict = clustering.clusterer.separation_
        summary["separation"] = {
            "verdict": verdict,
            "kind": clustering.clusterer.kind_,
            "silhouette": clustering.silhouette,
            "text": VERDICTS[verdict]
            if len(model.group_names) > 1
            else _describe_one_group(analysis),
        }
    if analysis.drift:
        summary["drift"] = analysis.drift.findings
        for column in summary["columns"]:
            if column["name"] in analysis.drift.empty_columns:
                column |= {"used": False, "role": "empty", "use": "not used: empty in this table"}
    return summary | summarize_panel(analysis.scored)


def _describe_one_group(analysis: MapAnalysis) -> str:
    if analysis.model.clusterer.n_clusters == 1:
        return "All rows form one group, as requested."
    return "The table has no distinct groups: its rows form one cloud."


def describe_ungrouped_rows(summary: Summary) -> str:
    """Return a sentence on the rows that are in no group, or "" if there are none."""
    count = summary["rows"] - sum(group["rows"] for group in summary["groups"])
    if not count:
        return ""
    return f"{format_count(count, 'row')} got no group, having no value in the compared columns."


def describe_uncertain_rows(summary: Summary) -> str:
    """Return a sentence on the grouped rows that lack most values, or "" if there are none."""
    ungrouped_count = summary["rows"] - sum(group["rows"] for group in summary["groups"])
    if (count := summary["uncertain_rows"] - ungrouped_count) <= 0:
        return ""
    return (
        f"Marked as uncertain, with over half of the values missing: {format_count(count, 'row')}."
    )


def _summarize_groups(analysis: MapAnalysis) -> list[dict[str, Any]]:
    grouping = analysis.selected_grouping
    medians = {
        profile.aggregate.column.name: profile.typical_values
        for profile in grouping.profiles
        if isinstance(profile.aggregate, NumberAggregate)
    }
    stability = grouping.stability
    return [
        {
            "name": name,
            "rows": int(grouping.row_counts[group]),
            "stability": None if stability is None else round(stability[group], 3),
            "medians": {
                column_name: None if np.isnan(values[group]) else float(values[group])
                for column_name, values in medians.items()
            },
        }
        for group, name in enumerate(grouping.names)
    ]


def _summarize_som(analysis: MapAnalysis) -> dict[str, Any]:
    som = analysis.model.som
    summary: dict[str, Any] = {
        "shape": list(som.lattice_.shape),
        "lattice": som.lattice,
        "toroid": som.toroid,
        "metric": som.metric,
        "seed": som.random_state,
    }
    assigned = np.flatnonzero(analysis.sample_units >= 0)
    if len(assigned):
        X = analysis.scored.X[np.random.default_rng(0).permutation(assigned)[:MAX_MEASURED_ROWS]]
        summary |= {
            "measured_on": len(X),
            "quantization_error": som.quantization_error(X),
            "topographic_error": som.topographic_error(X),
            "health": list(check_health(som, X).values()) if analysis.clustering else [],
        }
    return summary
