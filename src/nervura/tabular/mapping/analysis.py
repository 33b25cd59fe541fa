"""Analysis of scored rows: aggregates, group profiles and names, drift, dates and countries."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from nervura.diagnostics import DiagnosticCode
from nervura.errors import collect_diagnostics, renumber_selected_rows
from nervura.io.tables import Table
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.countries import CountryMatch, match_countries
from nervura.tabular.mapping.aggregates import ColumnAggregate, TableTotals, aggregate_columns
from nervura.tabular.mapping.clustering import MapClustering
from nervura.tabular.mapping.drift import MapDrift, measure_drift
from nervura.tabular.mapping.groupings import Grouping, build_groupings, sample_groups
from nervura.tabular.mapping.histories import score_changes
from nervura.tabular.mapping.keywords import KeywordIndex, build_keyword_index
from nervura.tabular.mapping.model import TableModel
from nervura.tabular.mapping.options import MapOptions
from nervura.tabular.mapping.scoring import ScoredRows
from nervura.tabular.mapping.streaming import StreamedResults
from nervura.tabular.panels.panel import Panel

UNMATCHED_NEW_COUNTRIES = DiagnosticCode(
    "unmatched-new-countries", "{count:name|names} matched no country (first: {cells})."
)
UNMATCHED_COUNTRIES = DiagnosticCode(
    "unmatched-countries",
    UNMATCHED_NEW_COUNTRIES.template
    + " To leave out regions and totals, pass {@countries_only=True}.",
)


@dataclass(frozen=True, kw_only=True)
class MapAnalysis:
    """All data that the summary and the report of a map are rendered from.

    `table` and `scored` hold the rows in memory: all rows or, for a streamed table, a sample and
    the top outliers. `totals` and the sums in `aggregates` always cover all rows.
    """

    source_name: str
    table: Table
    scored: ScoredRows
    totals: TableTotals
    sample_units: Ints  # `scored.units`, with -1 for the outliers that would bias the sample.
    aggregates: list[ColumnAggregate]
    groupings: dict[int, Grouping]  # By group count.
    dates: pl.Series | None
    countries: CountryMatch | None
    keywords: KeywordIndex | None
    clustering: MapClustering | None  # Set if the map was fitted on this table.
    drift: MapDrift | None  # Set if the map was fitted on another table.
    streamed: StreamedResults | None
    options: MapOptions | None = None  # Set if the map was fitted on this table.
    automatic_names: list[str] | None = None  # Set if a configuration has renamed the groups.

    @property
    def model(self) -> TableModel:
        """The model that scored the rows."""
        return self.scored.model

    @property
    def panel(self) -> Panel | None:
        """Each scored row's entity and period, if the table is a panel that is not streamed."""
        return self.scored.changes.panel if self.scored.changes else None

    @property
    def selected_grouping(self) -> Grouping:
        """The grouping that the model stores."""
        return self.groupings[len(self.model.group_names)]

    def assign_groups(self, indices: Ints, count: int) -> tuple[Ints, Floats]:
        """Return the groups and confidences of the scored rows at `indices`, for a group count."""
        if self.clustering is None or count == len(self.model.group_names):
            return self.scored.groups[indices], self.scored.confidences[indices]
        return self.clustering.clusterer.assign_rows(self.scored.X[indices], count)

    def iter_results(self) -> Iterator[pl.DataFrame]:
        """Yield the results of every row, one chunk at a time."""
        if self.streamed is None:
            yield self.scored.results
            return
        for chunk in self.streamed.chunks:
            # The chunks were scored before the groups were named.
            names = dict(zip(self.streamed.group_names, self.model.group_names, strict=True))
            yield chunk.with_columns(pl.col("group").replace(names))


def analyze_map(
    source_name: str,
    table: Table,
    scored: ScoredRows,
    clustering: MapClustering | None = None,
    streamed: StreamedResults | None = None,
) -> MapAnalysis:
    """Profile the groups. Name them if `clustering` is given, and otherwise test for drift."""
    dates = _parse_row_dates(table, scored)
    scored = score_changes(scored, dates, table.diagnostics, is_streamed=streamed is not None)
    model, aggregates = scored.model, aggregate_columns(scored)
    if clustering and scored.changes:
        model = replace(model, unusual_fraction=float(scored.is_unusual.mean()))
    if streamed:
        totals, units = streamed.totals, np.where(streamed.is_sampled, scored.units, -1)
        aggregates = list(map(totals.substitute_totals, aggregates))
    else:
        totals, units = TableTotals.from_rows(scored, aggregates), scored.units
    drift = None if clustering else measure_drift(model, totals, aggregates)

    selected_count = len(model.group_names)
    samples = sample_groups(scored, units >= 0, totals.group_counts, clustering)
    if keywords := build_keyword_index(scored, units):
        terms = [
            term
            for count, sample in [(selected_count, samples[selected_count]), *samples.items()]
            for terms in keywords.find_group_keywords(sample.indices, sample.groups, count, 5)
            for term in terms
        ]
        aggregates += keywords.aggregate_keywords(terms, totals.hits)
    groupings = build_groupings(scored, samples, aggregates, keywords, clustering)

    named_model = replace(model, group_names=groupings[selected_count].names)
    return MapAnalysis(
        source_name=source_name,
        table=table,
        scored=replace(scored, model=named_model),
        totals=totals,
        sample_units=units,
        aggregates=aggregates,
        groupings=groupings,
        dates=dates,
        countries=_match_row_countries(table, model, is_training=clustering is not None),
        keywords=keywords,
        clustering=clustering,
        drift=drift,
        streamed=streamed,
    )


def _parse_row_dates(table: Table, scored: ScoredRows) -> pl.Series | None:
    with (
        collect_diagnostics(table.diagnostics),
        renumber_selected_rows(table.diagnostics, scored.row_indices),
    ):
        return scored.model.encoder.dates(table.frame)


def _match_row_countries(table: Table, model: TableModel, is_training: bool) -> CountryMatch | None:
    countries = match_countries(table.frame, model.encoder.roles_)
    if countries and (names := countries.unmatched_names):
        code = UNMATCHED_COUNTRIES if is_training else UNMATCHED_NEW_COUNTRIES
        table.diagnostics.append(code(count=len(names), cells=names[:3]))
    return countries
