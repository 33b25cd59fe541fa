"""Removal from an analysis of what a report without rows must not show."""

import copy
from dataclasses import replace

import numpy as np

from nervura.maps.smoothing import compute_smoothed_prototypes
from nervura.tabular.mapping.aggregates import CategoryAggregate, ColumnAggregate, KeywordAggregate
from nervura.tabular.mapping.analysis import MapAnalysis
from nervura.tabular.mapping.disclosure import MIN_DISCLOSED_ROWS, mask_suppressed
from nervura.tabular.mapping.profiles import ColumnProfile

_RARE_LABEL = "(rare)"


def redact_analysis(analysis: MapAnalysis) -> MapAnalysis:
    """Return a copy for the summary and the report, without the cells or statistics of few rows."""
    aggregates = {
        aggregate.column.name: _redact_aggregate(aggregate)
        for aggregate in analysis.aggregates
        if _has_enough_values(aggregate)
    }
    groupings = {
        count: replace(
            grouping,
            profiles=[
                _redact_profile(profile, aggregates[name])
                for profile in grouping.profiles
                if (name := profile.aggregate.column.name) in aggregates
            ],
        )
        for count, grouping in analysis.groupings.items()
    }
    totals, model = analysis.totals, analysis.model
    if analysis.clustering is None:  # The model may have been fitted for a report with rows.
        som = copy.copy(model.som)
        counts = np.broadcast_to(som.hits_[:, None], som.prototypes_.shape).astype(float)
        sums = counts * som.prototypes_
        som.prototypes_ = compute_smoothed_prototypes(som, sums, counts, MIN_DISCLOSED_ROWS)
        model = replace(model, som=som)
    is_suppressed = mask_suppressed(totals.hits)
    score_sums = np.where(is_suppressed, np.nan, totals.score_sums)
    return replace(
        omit_quoted_cells(analysis),
        scored=replace(analysis.scored, model=model),
        totals=replace(totals, score_sums=score_sums),
        aggregates=list(aggregates.values()),
        groupings=groupings,
        keywords=analysis.keywords and analysis.keywords.redact(is_suppressed, MIN_DISCLOSED_ROWS),
    )


def omit_quoted_cells(analysis: MapAnalysis) -> MapAnalysis:
    """Return a copy whose diagnostics quote no cell."""
    diagnostics = [diagnostic.omit_cells() for diagnostic in analysis.table.diagnostics]
    return replace(analysis, table=replace(analysis.table, diagnostics=diagnostics))


def _has_enough_values(aggregate: ColumnAggregate) -> bool:
    if isinstance(aggregate, KeywordAggregate):
        return bool((aggregate.values > 0).sum() >= MIN_DISCLOSED_ROWS)
    return aggregate.is_feature or bool(aggregate.counts.sum() >= MIN_DISCLOSED_ROWS)


def _redact_aggregate(aggregate: ColumnAggregate) -> ColumnAggregate:
    if isinstance(aggregate, CategoryAggregate):
        counts = zip(aggregate.column.labels, aggregate.counts.sum(axis=0), strict=True)
        labels = [label if count >= MIN_DISCLOSED_ROWS else _RARE_LABEL for label, count in counts]
        is_disclosed = ~mask_suppressed(aggregate.counts.sum(axis=1))
        column = replace(aggregate.column, labels=labels)
        return replace(aggregate, column=column, counts=aggregate.counts * is_disclosed[:, None])
    is_disclosed = ~mask_suppressed(aggregate.counts)
    fields = {name: total * is_disclosed for name, total in aggregate.additive_fields.items()}
    return replace(aggregate, **fields)


def _redact_profile(profile: ColumnProfile, redacted: ColumnAggregate) -> ColumnProfile:
    aggregate, counts = profile.aggregate, profile.aggregate.counts
    if isinstance(aggregate, CategoryAggregate) and isinstance(redacted, CategoryAggregate):
        aggregate, counts = replace(aggregate, column=redacted.column), counts.sum(axis=1)
    is_disclosed = counts >= MIN_DISCLOSED_ROWS
    return replace(
        profile,
        aggregate=aggregate,
        filled_fractions=profile.filled_fractions * is_disclosed,
        typical_values=np.where(is_disclosed, profile.typical_values, np.nan),
    )
