"""Comparison of new rows with a predictor's training rows: ranges, missing values and drift."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from nervura.checks import require_array
from nervura.diagnostics import Diagnostic, DiagnosticCode
from nervura.features.column_names import find_columns
from nervura.features.columns import CategoryColumn, NumberColumn
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.tabular.drift import MIN_FRACTION_CHANGE, ColumnMean, DriftTest
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.training.constraints import Integer, check_parameter

_RANGE_STEP = 0.05
"""In standard deviations. A range is rounded outwards, so that no row's value is stored."""
_MAX_MARKED_COLUMNS = 5

COLUMN_DRIFT = DiagnosticCode("column-drift", "{finding}")
MORE_MISSING_VALUES = DiagnosticCode(
    "more-missing-values",
    "Column {column} is empty in {after:.0%} of the rows, against {before:.0%} in training.",
)
LEVEL_DRIFT = DiagnosticCode(
    "level-drift",
    "In column {column}, {cell} has gone from {before:.0%} to {after:.0%} of the rows.",
)
MANY_ROWS_OUTSIDE_RANGE = DiagnosticCode(
    "outside-training-range",
    "Column {column} is outside its training range in {fraction:.0%} of the rows. "
    "Their predictions are unreliable.",
)


@dataclass(frozen=True)
class TrainingProfile:
    """Statistics of the training rows, with one item for each feature of the pipeline."""

    row_count: int
    missing_fractions: Floats
    lows: Floats
    highs: Floats

    def check_arrays(self, feature_count: int) -> None:
        """Raise NervuraError unless the loaded fields describe `feature_count` features."""
        check_parameter("row_count", self.row_count, Integer(1))
        for name in ("missing_fractions", "lows", "highs"):
            require_array(name, getattr(self, name), (feature_count,))


class FeatureTotals(NamedTuple):
    """Sums over some new rows, for each feature. Those of a table's chunks add up."""

    value_counts: Ints
    sums: Floats
    outside_counts: Ints


def profile_features(encoded: Floats) -> TrainingProfile:
    """Return the profile of the training rows `encoded`."""
    lows, highs = (np.nan_to_num(f.reduce(encoded)) / _RANGE_STEP for f in (np.fmin, np.fmax))
    lows, highs = (np.ceil(lows) - 1) * _RANGE_STEP, (np.floor(highs) + 1) * _RANGE_STEP
    return TrainingProfile(len(encoded), np.isnan(encoded).mean(axis=0), lows, highs)


def check_rows(
    pipeline: FeaturePipeline, profile: TrainingProfile, frame: pl.DataFrame, encoded: Floats
) -> tuple[pl.Series, FeatureTotals]:
    """Return the columns in which each row is unlike all training rows, and the rows' totals.

    A value is marked if it is out of range, an unseen level, or missing where none was. A date is
    not marked for being later.
    """
    is_missing = np.isnan(encoded)
    is_outside = (encoded < profile.lows) | (encoded > profile.highs)
    is_outside[:, pipeline.encoder.spans[-1].stop :] = False
    encoders = pipeline.encoder.columns_
    names = find_columns([column.name for column in encoders], frame.columns)
    for column, name, span in zip(encoders, names, pipeline.encoder.spans, strict=True):
        if isinstance(column, CategoryColumn):
            is_outside[:, span] = column.mask_unseen_levels(frame[name])[:, None]
        elif not isinstance(column, NumberColumn):
            is_outside[:, span] = False
    totals = FeatureTotals((~is_missing).sum(axis=0), np.nansum(encoded, 0), is_outside.sum(axis=0))
    first_features = [indices[0] for indices in pipeline.column_features.values()]
    is_marked = (is_outside | is_missing & (profile.missing_fractions == 0))[:, first_features]
    return _list_marked_columns(is_marked, list(pipeline.column_features)), totals


def _list_marked_columns(is_marked: Bools, names: list[str]) -> pl.Series:
    rows, columns = np.nonzero(is_marked)
    marks = pl.DataFrame({"row": rows, "name": pl.Series(names).gather(columns)})
    listed = pl.col("name").head(_MAX_MARKED_COLUMNS).str.join("; ")
    rest = pl.format("; and {} more", pl.len() - _MAX_MARKED_COLUMNS)
    text = listed + pl.when(pl.len() > _MAX_MARKED_COLUMNS).then(rest).otherwise(pl.lit(""))
    lists = marks.group_by("row", maintain_order=True).agg(text=text)
    empty = pl.repeat(None, len(is_marked), dtype=pl.String, eager=True).alias("outside_range")
    return empty.scatter(lists["row"], lists["text"])


def find_drift(
    pipeline: FeaturePipeline, profile: TrainingProfile, totals: FeatureTotals, row_count: int
) -> list[Diagnostic]:
    """Return a finding for each column that is emptied, rescaled, shifted or out of range."""
    test, findings = DriftTest(profile.row_count, row_count), list[Diagnostic]()
    column_count = len(pipeline.column_features)
    encoders = {column.name: column for column in pipeline.encoder.columns_}
    weights = pipeline.encoder.feature_weights
    sums = totals.sums[: len(weights)] / np.where(weights, weights, np.inf)
    for name, features in pipeline.column_features.items() if row_count else ():
        index, column = features[0], encoders.get(name)
        count = int(totals.value_counts[index])
        before, after = float(profile.missing_fractions[index]), 1 - count / row_count
        if after > before and test.has_fraction_changed(
            before, after, MIN_FRACTION_CHANGE, column_count
        ):
            findings.append(MORE_MISSING_VALUES(column=name, before=before, after=after))
        if isinstance(column, CategoryColumn) and count:
            means = sums[features[: column.feature_count]] / count
            findings += _find_level_drift(
                column, means, DriftTest(profile.row_count, count), column_count
            )
        elif isinstance(column, NumberColumn) and count:
            mean = ColumnMean.from_z_score(column, sums[index] / count, count)
            outside = totals.outside_counts[index] / row_count
            if shifts := test.describe_mean_shifts([mean], column_count):
                findings.append(COLUMN_DRIFT(column=name, finding=shifts[0]))
            elif outside and test.has_fraction_changed(
                2 / profile.row_count, outside, MIN_FRACTION_CHANGE, column_count
            ):
                findings.append(MANY_ROWS_OUTSIDE_RANGE(column=name, fraction=outside))
    return findings


def _find_level_drift(
    column: CategoryColumn, means: Floats, test: DriftTest, column_count: int
) -> list[Diagnostic]:
    """Test the level whose fraction of the rows has changed most. `means` are of its features."""
    fractions = column.decode_fractions(means).clip(0, 1)
    level = int(np.argmax(np.abs(fractions - column.frequencies)))
    before, after = float(column.frequencies[level]), float(fractions[level])
    if not test.has_fraction_changed(before, after, MIN_FRACTION_CHANGE, column_count * len(means)):
        return []
    return [LEVEL_DRIFT(column=column.name, cell=column.labels[level], before=before, after=after)]
