"""The rows that the explorer lists, with their display names and nearest neighbors."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.neighbors import NeighborSearch
from nervura.tabular.mapping.scoring import ScoredRows

MAX_LISTED_ROWS = 10_000
MAX_LISTED_VALUES = 300_000
NEIGHBOR_COUNT = 5
EXEMPLAR_COUNT = 4
_MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class RowListing:
    """The listed rows. `neighbors` and `exemplars` hold indices into `row_indices`."""

    row_indices: Ints  # Into the scored rows, in ascending order.
    weights: Floats | None  # If they are a sample, the number of rows that each represents.
    names: list[str]
    neighbors: Ints  # (n_listed, NEIGHBOR_COUNT), padded with -1.
    exemplars: dict[int, list[Ints]]  # By group count: the rows nearest to each group's mean.
    assignments: dict[int, tuple[Ints, Floats]]  # By group count: groups and confidences.


def build_row_listing(analysis: MapAnalysis, column_count: int) -> RowListing:
    """List all rows or, past the page's size limits, the most unusual and a random sample."""
    scored, som = analysis.scored, analysis.model.som
    limit = min(MAX_LISTED_ROWS, max(200, MAX_LISTED_VALUES // column_count))
    outliers, sample = _select_rows(analysis, limit)
    row_indices = np.union1d(outliers, sample)
    weights = None
    if len(row_indices) < analysis.totals.row_count:
        sample_weight = (analysis.totals.row_count - len(outliers)) / len(sample)
        weights = np.where(np.isin(row_indices, outliers), 1, sample_weight)
    X = scored.X[row_indices]
    search = NeighborSearch(scored, row_indices)
    candidates, imputed = search.candidates, som.impute(X)
    neighbors = search.find_neighbors(np.arange(len(X)), NEIGHBOR_COUNT).units
    entities = np.arange(len(X))
    if panel := analysis.panel:
        entities = panel.entity_indices[row_indices]
        _restrict_to_periods(neighbors, scored, row_indices, panel.period_indices[row_indices])
    assignments = {
        count: analysis.assign_groups(row_indices, count) for count in analysis.groupings
    }
    exemplars = {
        count: [
            _find_exemplars(X, imputed, entities, candidates[groups[candidates] == group])
            for group in range(count)
        ]
        for count, (groups, _) in assignments.items()
    }
    names = _get_display_names(analysis, row_indices)
    return RowListing(row_indices, weights, names, neighbors, exemplars, assignments)


def _select_rows(analysis: MapAnalysis, limit: int) -> tuple[Ints, Ints]:
    """Return the top outliers, up to a fifth of `limit`, and a random sample of the other rows."""
    scored, streamed = analysis.scored, analysis.streamed
    unusual = np.flatnonzero(scored.is_unusual)
    outliers = unusual[np.argsort(-scored.scores[unusual])[: limit // 5]]
    if (panel := analysis.panel) and len(scored.X) > limit:
        # An entity's path needs all of its rows.
        outliers = np.union1d(outliers, panel.select_histories(outliers, limit // 4))
        _, first_rows = np.unique(panel.entity_indices, return_index=True)
        shuffled = np.random.default_rng(0).permutation(first_rows)
        sample = np.setdiff1d(panel.select_histories(shuffled, limit - len(outliers)), outliers)
        if len(sample):
            return outliers, sample
    is_eligible = streamed.is_sampled.copy() if streamed else np.ones(len(scored.X), bool)
    is_eligible[outliers] = False
    eligible = np.flatnonzero(is_eligible)
    sample_size = min(len(eligible), limit - len(outliers))
    return outliers, np.random.default_rng(0).choice(eligible, sample_size, replace=False)


def _restrict_to_periods(
    neighbors: Ints, scored: ScoredRows, row_indices: Ints, periods: Ints
) -> None:
    """Replace `neighbors` with those from each row's period, if the period has enough rows.

    Otherwise an entity's nearest rows would be its own, from adjacent periods.
    """
    for period in np.flatnonzero(np.bincount(periods[periods >= 0]) > NEIGHBOR_COUNT):
        members = np.flatnonzero(periods == period)
        search = NeighborSearch(scored, row_indices[members])
        nearest = search.find_neighbors(np.arange(len(members)), NEIGHBOR_COUNT).units
        neighbors[members] = np.where(nearest >= 0, members[nearest], -1)


def _find_exemplars(X: Floats, imputed: Floats, entities: Ints, members: Ints) -> Ints:
    """Return the `members` that are nearest to their mean, at most one for each entity."""
    mean = imputed[members].sum(axis=0) / max(1, len(members))
    # A missing value costs one standard deviation. Otherwise imputed rows would rank first.
    distances = np.nan_to_num((X[members] - mean) ** 2, nan=1).sum(axis=1)
    ranked = members[np.argsort(distances, kind="stable")]
    _, first_ranks = np.unique(entities[ranked], return_index=True)
    return ranked[np.sort(first_ranks)[:EXEMPLAR_COUNT]]


def _get_display_names(analysis: MapAnalysis, row_indices: Ints) -> list[str]:
    """Return a distinct name for each row.

    It is the row's name or date or, failing that, its number with any keywords. A repeated name is
    followed by the row's date and, if it is still repeated, by its number.
    """
    scored, encoder = analysis.scored, analysis.model.encoder
    numbers = pl.Series([f"Row {index + 1}" for index in scored.row_indices[row_indices]])
    parts = [
        format_cells(scored.columns[name].gather(row_indices)).str.head(_MAX_NAME_LENGTH)
        for name in dict.fromkeys([encoder.name_column_, encoder.date_column_])
        if name in scored.columns
    ]
    if not parts and analysis.keywords:
        keywords = analysis.keywords.find_row_keywords(row_indices, 4)
        return [
            f"{name}: {', '.join(terms)}" for name, terms in zip(numbers, keywords, strict=True)
        ]
    names, *qualifiers = *parts, numbers
    names = names.replace("", None).fill_null(numbers)
    for qualifier in qualifiers:
        qualified = (names + " · " + qualifier).fill_null(names)
        names = qualified.zip_with(names.is_duplicated(), names)
    return names.to_list()


def format_cells(column: pl.Series) -> pl.Series:
    """Return the cells as text, without a time of midnight or a fraction of zero."""
    text = column.cast(pl.String)
    if column.dtype == pl.Datetime:
        return text.str.replace(r"\.0+$", "").str.strip_suffix(" 00:00:00")
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text
