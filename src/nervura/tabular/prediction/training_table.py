"""From a file to the encoded rows, target and folds that a predictor is trained on."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.base import clone

from nervura.diagnostics import DiagnosticCode
from nervura.errors import NervuraError, collect_diagnostics, renumber_selected_rows
from nervura.features.column_names import find_columns, to_list
from nervura.features.dates import parse_dates
from nervura.features.table_encoder import TableEncoder
from nervura.io.tables import Table
from nervura.kernels.arrays import Floats, Ints
from nervura.tabular.prediction import folds
from nervura.tabular.prediction.budget import Budget
from nervura.tabular.prediction.entities import find_entity_column, number_groups
from nervura.tabular.prediction.extra_selection import select_extra_columns
from nervura.tabular.prediction.options import TrainOptions
from nervura.tabular.prediction.preprocessing import FeaturePipeline
from nervura.tabular.prediction.targets import Target
from nervura.tabular.reading import fit_encoder

GROUPED_FOLDS = DiagnosticCode(
    "grouped-folds",
    "Rows with the same {column} are kept in one fold, so the scores hold for new ones, and it is "
    "not a feature. If new rows will repeat its values, pass {@group_by='none'}.",
)
MULTIPLE_COLUMNS = DiagnosticCode(
    "multiple-fold-columns", "{option} must name one column other than the target, not {names!q}."
)


@dataclass(frozen=True)
class TrainingTable:
    """The rows that fit the budget: all, or a random sample."""

    pipeline: FeaturePipeline
    frame: pl.DataFrame
    encoded: Floats
    target: Target
    assignment: folds.FoldAssignment
    group_column: str | None
    order_column: str | None


def prepare_training_table(
    table: Table, target: Target, options: TrainOptions, budget: Budget, rng: np.random.Generator
) -> TrainingTable:
    """Choose the features and the folds, and encode the rows."""
    order_column = _resolve_column(options.order_by, "order_by", table, target)
    with renumber_selected_rows(table.diagnostics, table.row_indices):
        pipeline, group_column = _fit_pipeline(table, target, options)
    frame, row_indices = table.frame, table.row_indices
    if (size := budget.limit_rows(pipeline.feature_count)) < len(frame):
        sample = _sample_rows(target, size, rng)
        frame, row_indices, target = frame[sample], row_indices[sample], target.select_rows(sample)
    with renumber_selected_rows([], row_indices), collect_diagnostics([]):
        encoded = pipeline.transform(frame)
        if order_column:
            assignment = folds.assign_ordered_folds(frame[order_column])
        elif group_column:
            groups = number_groups(frame[group_column])
            assignment = folds.assign_grouped_folds(target, group_column, groups, rng)
        else:
            assignment = folds.assign_random_folds(target, rng)
    return TrainingTable(pipeline, frame, encoded, target, assignment, group_column, order_column)


def _sample_rows(target: Target, size: int, rng: np.random.Generator) -> Ints:
    """Return a random sample, which includes the extreme targets so that it is not constant."""
    extremes = [target.values.argmin(), target.values.argmax()]
    return np.union1d(rng.permutation(len(target.values))[:size], extremes)


def _resolve_column(selector: str | None, option: str, table: Table, target: Target) -> str | None:
    if selector is None:
        return None
    names = find_columns([selector], table.frame.columns)
    if len(names) != 1 or names == [target.name]:
        raise NervuraError(MULTIPLE_COLUMNS(option=option, names=selector))
    return names[0]


def _fit_pipeline(
    table: Table, target: Target, options: TrainOptions
) -> tuple[FeaturePipeline, str | None]:
    """Return the fitted pipeline, and the column that groups the folds and is not a feature."""
    ignored = [*to_list(options.encoder.ignore), target.name]
    template, dates = _separate_requested_dates(options.encoder, table.frame)
    encoder = _fit_encoder(template, table, ignored)
    group_column = None
    if options.group_by not in ("auto", "none"):
        group_column = _resolve_column(options.group_by, "group_by", table, target)
    elif options.group_by == "auto" and options.order_by is None:
        requested = find_columns(to_list(encoder.use), table.frame.columns)
        names = [name for name in table.frame.columns if name not in (target.name, *requested)]
        if group_column := find_entity_column(encoder, table.frame, names):
            table.diagnostics.append(GROUPED_FOLDS(column=group_column))
    used = {column.name for column in encoder.columns_}
    if group_column in used and encoder.use is None:
        encoder = _fit_encoder(template, table, [*ignored, group_column])
    excluded = {*used, group_column, *find_columns(to_list(encoder.name), table.frame.columns)}
    unused = [c.name for c in encoder.schema_.columns if c.name not in excluded and not encoder.use]
    with collect_diagnostics([]):
        extra_columns = select_extra_columns(
            encoder, table.frame, target, unused + [n for n in dates if n in encoder.schema_]
        )
    return FeaturePipeline(encoder, extra_columns), group_column


def _separate_requested_dates(
    template: TableEncoder, frame: pl.DataFrame
) -> tuple[TableEncoder, list[str]]:
    """Take the dates out of `template.use`, where the encoder would make them categories."""
    requested = find_columns(to_list(template.use), frame.columns)
    dates = [name for name in requested if _has_dates(frame[name])]
    if len(dates) in (0, len(requested)):
        return template, []
    return clone(template).set_params(use=[n for n in requested if n not in dates]), dates


def _has_dates(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.dtype in (pl.Date, pl.Datetime)
    sample = column.drop_nulls().head(500)
    return parse_dates(sample).values.count() > 0.8 * len(sample)


def _fit_encoder(template: TableEncoder, table: Table, ignored: list[str]) -> TableEncoder:
    """Fit a copy of `template`. A mostly empty column is used, as missingness can predict."""
    encoder: TableEncoder = clone(template)
    encoder.set_params(ignore=ignored, categories="use", date_parts="use")
    fit_encoder(encoder, table)
    if sparse := [column.name for column in encoder.schema_.columns if column.reason == "sparse"]:
        weights = dict.fromkeys(sparse, 1.0) | dict(encoder.weights or {})
        fit_encoder(encoder.set_params(weights=weights, schema=template.schema), table)
    return encoder
