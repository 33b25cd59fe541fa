"""Selection of the dates and identifiers that say something about the target.

A new file must have every column that a model uses, so these are not used without evidence.
"""

import numpy as np
import polars as pl
from scipy import stats

from nervura.features.columns import CategoryColumn
from nervura.features.table_encoder import TableEncoder
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction.extra_columns import DateColumn, ExtraColumn, LevelColumn
from nervura.tabular.prediction.fold_features import compute_residuals
from nervura.tabular.prediction.targets import Target

_SIGNIFICANCE_LEVEL = 0.005
_MAX_CELLS = 2_000_000
_MAX_SAMPLE_ROWS = 20_000
_DATE_QUANTILES = np.linspace(0, 1, 13)[1:-1]


def select_extra_columns(
    encoder: TableEncoder, frame: pl.DataFrame, target: Target, unused_names: list[str]
) -> list[ExtraColumn]:
    """Return encoders for the large categories of `encoder`, and for some of `unused_names`."""
    large_categories = [
        LevelColumn.from_column(frame[column.name])
        for column in encoder.columns_
        if isinstance(column, CategoryColumn) and len(column.keys) > column.feature_count
    ]
    optional: list[ExtraColumn | None] = []
    for name in unused_names:
        reason, column = encoder.schema_[name].reason, frame[name]
        if reason == "date" and column.dtype != pl.Time:
            optional.append(DateColumn.from_column(column))
        elif reason in ("identifier", "name"):
            optional.append(LevelColumn.from_column(column))
    related = _select_related([column for column in optional if column], encoder, frame, target)
    return [*filter(None, large_categories), *related]


def _select_related(
    columns: list[ExtraColumn], encoder: TableEncoder, frame: pl.DataFrame, target: Target
) -> list[ExtraColumn]:
    """Return the columns that explain part of what a linear model of the features does not."""
    if not columns:
        return []
    size = min(_MAX_SAMPLE_ROWS, _MAX_CELLS // encoder.spans[-1].stop)
    rows = np.random.default_rng(0).permutation(len(frame))[:size]
    frame, targets = frame[rows], target.select_rows(rows).to_matrix()
    if target.classes is None:  # Ranks keep a long tail from deciding the test.
        targets = stats.rankdata(targets, axis=0)
    residuals, related = compute_residuals(encoder.transform(frame), targets), []
    for column in columns:
        features = np.nan_to_num(column.encode(frame[column.name]), nan=-1e9).T
        if isinstance(column, DateColumn):
            features = np.array([np.digitize(f, np.quantile(f, _DATE_QUANTILES)) for f in features])
        groupings = [np.unique(feature, return_inverse=True)[1] for feature in features]
        p_values = [_test_means(groups, values) for groups in groupings for values in residuals.T]
        if min(p_values) * len(p_values) < _SIGNIFICANCE_LEVEL:
            related.append(column)
    return related


def _test_means(groups: Ints, values: Floats) -> float:
    """Return the p-value of a one-way analysis of variance of the centered `values`."""
    counts = np.bincount(groups)
    between_count, within_count = len(counts) - 1, len(values) - len(counts)
    if not between_count or not within_count:
        return 1.0
    between = np.sum(np.bincount(groups, values) ** 2 / counts)
    within = max(float(values @ values - between), 1e-12)
    statistic = between / between_count / (within / within_count)
    return float(stats.f.sf(statistic, between_count, within_count))
