"""The template data of the explorer's SVG figures, which display without JavaScript."""

import math
from typing import Any

import numpy as np

from nervura.colors import get_group_colors
from nervura.datasets.countries import load_countries
from nervura.kernels.arrays import Floats
from nervura.report.listing import RowListing
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.disclosure import MIN_DISCLOSED_ROWS

CELL_WIDTH = 100  # In SVG user units.
_MAX_LABELED_COLUMNS = 18
"""The number of lattice columns above which a label no longer fits in one cell."""
_MAX_LABEL_LENGTH = 11

type Label = tuple[str, int | None]
"""A line of text and the listed row that it names: -1 for several rows, and None for a keyword."""


def build_map_figure(analysis: MapAnalysis, listing: RowListing | None) -> dict[str, Any]:
    """Return each cell's polygon, color and labels, and the borders of every grouping."""
    model, hits = analysis.model, analysis.totals.hits
    lattice, colors = model.som.lattice_, get_group_colors(len(model.group_names))
    width, height = (lattice.centres.max(axis=0) + np.array([1.1, 1.3])) * CELL_WIDTH
    label_scale = math.ceil(width / (_MAX_LABELED_COLUMNS * CELL_WIDTH))
    labels = _assign_labels(analysis, listing, label_scale)
    return {
        "view_box": f"{-0.55 * CELL_WIDTH:.0f} {-0.65 * CELL_WIDTH:.0f} {width:.0f} {height:.0f}",
        "label_scale": label_scale,
        "cell_width": CELL_WIDTH,
        "aspect_ratio": width / height,
        "cells": [
            {
                "unit": unit,
                "points": _format_points(center + lattice.corners),
                "x": round(center[0] * CELL_WIDTH),
                "y": round(center[1] * CELL_WIDTH),
                "color": colors[model.unit_groups[unit]],
                "is_empty": hits[unit] == 0,
                "labels": _truncate_labels(labels[unit]),
            }
            for unit, center in enumerate(lattice.centres)
        ],
        "borders": {
            count: "".join(
                f"M{_format_points(edge)}" for edge in lattice.find_borders(grouping.unit_groups)
            )
            for count, grouping in analysis.groupings.items()
        },
    }


def _format_points(points: Floats) -> str:
    return " ".join(f"{x * CELL_WIDTH:.0f},{y * CELL_WIDTH:.0f}" for x, y in points)


def _assign_labels(
    analysis: MapAnalysis, listing: RowListing | None, block_size: int
) -> list[list[Label]]:
    """Return each unit's labels: keywords for each block of units, or a small table's row names."""
    model, hits, units = analysis.model, analysis.totals.hits, analysis.scored.units
    labels: list[list[Label]] = [[] for _ in hits]
    has_names = model.encoder.name_column_ not in (None, model.encoder.date_column_)
    if analysis.keywords:
        _, rows, columns = model.som.lattice_.indices
        block_keys = rows // block_size * len(hits) + columns // block_size
        _, first_units, unit_blocks = np.unique(block_keys, return_index=True, return_inverse=True)
        row_counts = np.bincount(unit_blocks, hits)
        block_keywords = analysis.keywords.find_block_keywords(unit_blocks, 2)
        for unit, row_count, keywords in zip(first_units, row_counts, block_keywords, strict=True):
            if listing or row_count >= MIN_DISCLOSED_ROWS:
                labels[unit] = [(keyword, None) for keyword in keywords]
    elif listing and has_names and block_size == 1 and len(units) <= 5 * len(hits):
        for row, unit in enumerate(units[listing.row_indices]):
            if unit >= 0:
                labels[unit].append((listing.names[row], row))
    return labels


def _truncate_labels(labels: list[Label]) -> list[Label]:
    """Return at most three lines. Labels that need no truncation come first."""
    lines = [(text, row) for text, row in labels if len(text) <= _MAX_LABEL_LENGTH]
    lines += [
        (text[: _MAX_LABEL_LENGTH - 1].rstrip() + "…", row)
        for text, row in labels
        if len(text) > _MAX_LABEL_LENGTH
    ]
    return lines if len(lines) <= 3 else [*lines[:2], (f"+{len(lines) - 2}", -1)]


def build_world_figure(analysis: MapAnalysis, listing: RowListing | None) -> dict[str, Any] | None:
    """Return each country's shape and listed rows, of which the latest or the first colors it."""
    if analysis.countries is None or listing is None:
        return None
    model, row_indices = analysis.model, listing.row_indices
    codes = analysis.countries.codes.gather(row_indices).to_list()
    groups, colors = analysis.scored.groups[row_indices], get_group_colors(len(model.group_names))
    if analysis.dates is None:
        order, selection_rule = np.arange(len(codes)), "first"
    else:
        dates = analysis.dates.gather(row_indices)
        order, selection_rule = dates.arg_sort().to_numpy()[::-1], "latest"
    rows: dict[str, list[int]] = {}
    for row in order[groups[order] >= 0].tolist():
        rows.setdefault(codes[row], []).append(row)
    shapes = [
        {
            **country,
            "name": country["names"][0],
            "rows": rows.get(code),
            "color": colors[groups[rows[code][0]]] if code in rows else None,
        }
        for code, country in load_countries().items()
        if code in rows or "outline" in country
    ]
    has_repeated_countries = sum(code is not None for code in codes) > 1.1 * len(rows)
    return {
        "shapes": sorted(shapes, key=lambda shape: "dot" in shape),  # Dots are drawn on top.
        "unmatched_names": analysis.countries.unmatched_names,
        "selection_rule": selection_rule if has_repeated_countries else None,
    }
