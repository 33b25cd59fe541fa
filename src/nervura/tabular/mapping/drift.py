"""Drift of new rows relative to the training rows of a map."""

from dataclasses import dataclass

from nervura.features.schema_inference import MIN_FILLED_FRACTION
from nervura.kernels.arrays import Floats
from nervura.tabular.drift import ColumnMean, DriftTest
from nervura.tabular.formatting import format_count, format_percentage
from nervura.tabular.mapping.aggregates import ColumnAggregate, NumberAggregate, TableTotals
from nervura.tabular.mapping.model import TableModel

_MIN_FRACTION_CHANGE = 0.05
_MIN_UNUSUAL_ROWS = 5


@dataclass(frozen=True)
class MapDrift:
    """The differences between new rows and a map's training rows."""

    training_fractions: Floats  # Each group's fraction of the training rows.
    findings: list[str]  # One sentence for each significant change.
    empty_columns: list[str]  # The features that have no value in the new rows.


def measure_drift(
    model: TableModel, totals: TableTotals, aggregates: list[ColumnAggregate]
) -> MapDrift:
    """Test the fraction of unusual rows, each group's fraction and each column's mean."""
    test = DriftTest(model.som.hits_.sum(), max(1, int(totals.hits.sum())))
    filled_fractions = _compute_filled_fractions(model, totals, aggregates)
    empty_columns = [name for name, fraction in filled_fractions.items() if fraction == 0]
    findings = _describe_missing_values(model, filled_fractions, empty_columns)

    before, after = model.unusual_fraction, totals.unusual_count / test.new_row_count
    # A map fits its training rows better than new ones, so the fraction may double without drift.
    if (
        totals.unusual_count >= _MIN_UNUSUAL_ROWS
        and after > before
        and test.has_fraction_changed(before, after, _MIN_FRACTION_CHANGE + before)
    ):
        findings.append(f"Unusual rows have gone from {before:.1%} to {after:.1%}.")

    names = model.group_names
    old_fractions = model.group_sizes / test.training_row_count
    new_fractions = totals.group_counts / test.new_row_count
    findings += [
        f'"{name}" has gone from {format_percentage(old)} to {format_percentage(new)} of the rows.'
        for name, old, new in zip(names, old_fractions, new_fractions, strict=True)
        if test.has_fraction_changed(old, new, _MIN_FRACTION_CHANGE, len(names))
    ]

    means = [
        ColumnMean.from_z_score(
            aggregate.column, float(aggregate.z_score_sums.sum()) / count, count
        )
        for aggregate in aggregates
        if isinstance(aggregate, NumberAggregate) and (count := float(aggregate.counts.sum()))
    ]
    findings += test.describe_mean_shifts(means, len(aggregates))
    return MapDrift(old_fractions, findings, empty_columns)


def _compute_filled_fractions(
    model: TableModel, totals: TableTotals, aggregates: list[ColumnAggregate]
) -> dict[str, float]:
    """Return the fraction of the new rows that have a usable value, by feature column."""
    feature_names = {column.name for column in model.encoder.columns_}
    return {
        aggregate.column.name: float(aggregate.counts.sum()) / totals.row_count
        for aggregate in aggregates
        if aggregate.column.name in feature_names
    }


def _describe_missing_values(
    model: TableModel, filled_fractions: dict[str, float], empty_columns: list[str]
) -> list[str]:
    """Return a sentence on the empty features, and one on each that is nearly empty."""
    findings = []
    if empty_columns:
        subject = format_count(len(empty_columns), "column")
        verb = "has" if len(empty_columns) == 1 else "have"
        findings.append(
            f"{subject} that the map uses {verb} no values: {', '.join(empty_columns)}."
        )
    # A feature was this sparse in training only if the user chose it, or if all features were.
    encoder = model.encoder
    if encoder.use or max(filled_fractions.values(), default=0) < MIN_FILLED_FRACTION:
        return findings
    return findings + [  # Half of the limit leaves room for sampling error.
        f"{name} has a value in only {format_percentage(fraction)} of the rows."
        for name, fraction in filled_fractions.items()
        if 0 < fraction < MIN_FILLED_FRACTION / 2 and name not in (encoder.weights or {})
    ]
