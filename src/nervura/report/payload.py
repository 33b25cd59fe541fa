"""The JSON data that the explorer's scripts read. `js/explorer/types.d.ts` declares its types."""

from typing import Any

import numpy as np
import polars as pl

from nervura.colors import SEQUENTIAL_PALETTE, get_group_colors, similarity_colors
from nervura.kernels.arrays import Floats, Ints
from nervura.lattices.neighborhoods import convolve_neighborhood
from nervura.report.listing import RowListing, format_cells
from nervura.report.row_payload import serialize_rows
from nervura.tabular.mapping.aggregates import (
    CategoryAggregate,
    ColumnAggregate,
    KeywordAggregate,
    NumberAggregate,
)
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.clustering import MAX_GROUPS
from nervura.tabular.mapping.disclosure import MIN_DISCLOSED_ROWS, mask_suppressed
from nervura.tabular.mapping.groupings import Grouping
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.panels.panel import Panel

MAX_COLUMNS = 200
MAX_UNIT_VALUES = 450_000


def select_columns(analysis: MapAnalysis) -> list[ColumnAggregate]:
    """Return the most important columns that fit in the page's size limits, in table order."""
    aggregates, profiles = analysis.aggregates, analysis.selected_grouping.profiles
    ranking = sorted(range(len(profiles)), key=lambda index: -profiles[index].importance)
    # A numeric column has three arrays with one value per unit.
    sizes = [
        max(3 * len(aggregates[index].counts), aggregates[index].counts.size) for index in ranking
    ]
    count = int(np.clip(np.searchsorted(np.cumsum(sizes), MAX_UNIT_VALUES), 1, MAX_COLUMNS))
    return [aggregates[index] for index in sorted(ranking[:count])]


def build_payload(
    analysis: MapAnalysis, aggregates: list[ColumnAggregate], listing: RowListing | None
) -> dict[str, Any]:
    """Return the lattice, the groupings, the per-unit sums of `aggregates` and the listed rows."""
    model, hits = analysis.model, analysis.totals.hits
    lattice = model.som.lattice_
    mean_scores = np.where(hits > 0, analysis.totals.score_sums / np.maximum(1, hits), np.nan)
    return {
        "sourceName": analysis.source_name,
        "rowCount": analysis.totals.row_count,
        "lattice": {
            "centers": lattice.centres.round(3).tolist(),
            "cornerOffsets": lattice.corners.round(3).tolist(),
            "columnCount": lattice.shape_3d[2],
        },
        "hitCounts": hits.tolist(),
        "uMatrix": _round_significant(model.som.u_matrix().ravel(), 3),
        "meanAnomalyScores": _round_significant(mean_scores, 3),
        "anomalyThreshold": model.threshold,
        "similarityColors": similarity_colors(model.som.prototypes_),
        "colorRamp": SEQUENTIAL_PALETTE,
        "palette": get_group_colors(MAX_GROUPS + 1),
        "defaultGroupCount": len(model.group_names),
        "groupings": {
            count: _serialize_grouping(grouping, aggregates, listing)
            for count, grouping in analysis.groupings.items()
        },
        "columns": [_serialize_column(analysis, aggregate, listing) for aggregate in aggregates],
        "rows": serialize_rows(analysis, listing) if listing else None,
        "panel": _serialize_panel(analysis.panel, listing),
        "minDisclosedRows": MIN_DISCLOSED_ROWS,
    }


def _serialize_panel(panel: Panel | None, listing: RowListing | None) -> dict[str, Any] | None:
    if panel is None or listing is None or len(panel.period_labels) < 2:
        return None
    return {
        "periodLabels": panel.period_labels,
        "rowEntities": panel.entity_indices[listing.row_indices].tolist(),
        "rowPeriods": panel.period_indices[listing.row_indices].tolist(),
    }


def _serialize_grouping(
    grouping: Grouping, aggregates: list[ColumnAggregate], listing: RowListing | None
) -> dict[str, Any]:
    """Serialize the groups of one count, with their sums for each of `aggregates`."""
    by_name = {profile.aggregate.column.name: profile.aggregate for profile in grouping.profiles}
    groups, confidences = listing.assignments[len(grouping.names)] if listing else np.zeros((2, 0))
    return {
        "names": grouping.names,
        "automaticNames": grouping.names,
        "unitGroups": grouping.unit_groups.tolist(),
        "rowCounts": grouping.row_counts.tolist(),
        "rowGroups": groups.tolist(),
        "rowConfidences": _round_significant(confidences.round(2), 2),
        "columnTotals": [
            _serialize_totals(by_name[aggregate.column.name], listing is not None, 12)
            for aggregate in aggregates
        ],
    }


def _serialize_totals(aggregate: ColumnAggregate, has_rows: bool, digits: int) -> dict[str, Any]:
    """Return a column's sums by unit or by group. Without rows, those of few rows are omitted."""
    counts = aggregate.counts
    if isinstance(aggregate, CategoryAggregate):
        totals = counts.sum(axis=1)
        if not has_rows:
            totals = np.where(mask_suppressed(totals), 0, totals)
            counts = np.where((counts >= MIN_DISCLOSED_ROWS) & (totals[:, None] > 0), counts, 0)
        return {"counts": totals.tolist(), "levelCounts": counts.tolist()}
    sums = aggregate.sums if has_rows else np.where(mask_suppressed(counts), np.nan, aggregate.sums)
    return {"counts": _round_significant(counts, 12), "sums": _round_significant(sums, digits)}


def _round_significant(values: Floats | Ints, digits: int) -> list[float | None]:
    """Round to `digits` significant digits, for compact JSON. NaN becomes None."""
    values = np.asarray(values, np.float64)
    with np.errstate(all="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(values)))
        up, down = 10 ** decimals.clip(0), 10 ** (-decimals).clip(0)
        rounded = (values * up / down).round() * down / up
    rounded = np.where(np.abs(decimals) <= 22, rounded, values)  # Larger powers of 10 are inexact.
    is_integer = (rounded == rounded.round()) & (np.abs(rounded) < 1e15)
    items = rounded.astype(object)
    items[is_integer], items[np.isnan(rounded)] = rounded[is_integer].astype(np.int64), None
    return list(items)


def _serialize_column(
    analysis: MapAnalysis, aggregate: ColumnAggregate, listing: RowListing | None
) -> dict[str, Any]:
    """Serialize a column's totals by unit, and its values in the listed rows."""
    name, row_indices = aggregate.column.name, listing.row_indices if listing else np.zeros(0, int)
    digits = 0
    if isinstance(aggregate, CategoryAggregate):
        details = _serialize_levels(aggregate, analysis.scored.columns[name], row_indices)
    else:
        # A column whose mean is far from zero needs more digits to distinguish its units.
        offset = abs(aggregate.column.mean) / aggregate.column.standard_deviation
        digits = 5 + int(np.clip(np.log10(1 + offset), 0, 12))
        details = _serialize_numbers(analysis.model, aggregate, row_indices, digits)
    return {
        "name": name,
        "isFeature": any(column.name == name for column in analysis.model.encoder.columns_),
        **details,
        **_serialize_totals(aggregate, listing is not None, digits),
    }


def _serialize_levels(
    aggregate: CategoryAggregate, cells: pl.Series, row_indices: Ints
) -> dict[str, Any]:
    column, levels = aggregate.column, aggregate.levels[row_indices].tolist()
    labels, texts = column.labels, format_cells(cells.gather(row_indices)).to_list()
    own_level_count = len(labels) - (column.pools_unknown_levels or len(column.keys) > len(labels))
    return {
        "kind": "categorical",
        "levelLabels": labels,
        "values": [level if 0 <= level < len(labels) else None for level in levels],
        "rareValues": {
            row: texts[row] for row, level in enumerate(levels) if level >= own_level_count
        },
    }


def _serialize_numbers(
    model: TableModel, aggregate: NumberAggregate, row_indices: Ints, digits: int
) -> dict[str, Any]:
    column, z_plane = aggregate.column, _compute_component_plane(model, aggregate)
    low, high = np.quantile(z_plane, [0.02, 0.98])  # One extreme unit must not set the color scale.
    value_digits = 15 if len(row_indices) < 2000 else digits + 3
    return {
        "kind": "numeric",
        "isKeyword": isinstance(aggregate, KeywordAggregate),
        "ordinalLabels": column.levels,
        "scale": {
            "mean": column.mean,
            "standardDeviation": column.standard_deviation,
            "linearWidth": column.linear_width,
        },
        "colorRange": column.unscale_values(np.array([low, (low + high) / 2, high])).tolist(),
        "componentPlane": _round_significant(column.unscale_values(z_plane), digits - 1),
        "values": _round_significant(aggregate.values.gather(row_indices).to_numpy(), value_digits),
    }


def _compute_component_plane(model: TableModel, aggregate: NumberAggregate) -> Floats:
    """Return each unit's z-score: its prototype's or, if it has none, a smoothed mean."""
    if isinstance(aggregate, KeywordAggregate) or not aggregate.is_feature:
        totals = np.column_stack([aggregate.z_score_sums, aggregate.counts])
        z_score_sums, counts = convolve_neighborhood(model.som.lattice_, totals, 0.7).T
        return np.asarray(z_score_sums / np.maximum(counts, 1e-9))
    span = model.encoder.spans[model.encoder.columns_.index(aggregate.column)]
    weight = model.encoder.schema_[aggregate.column.name].weight
    return np.asarray(model.som.prototypes_[:, span.start] / weight)
