"""The training pipeline: read a table, cross-validate networks, blend them and explain them."""

import functools
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nervura.errors import collect_diagnostics
from nervura.io.tables import ReadOptions, Table
from nervura.kernels.arrays import Ints
from nervura.kernels.threads import limit_blas_threads, map_parallel
from nervura.perceptrons.embedding import MAX_RAMPS
from nervura.tabular.prediction import fold_data
from nervura.tabular.prediction.blending import fit_blend
from nervura.tabular.prediction.budget import Budget
from nervura.tabular.prediction.candidates import compile_kernels
from nervura.tabular.prediction.decisions import fit_intervals
from nervura.tabular.prediction.effects import compute_effects
from nervura.tabular.prediction.ensemble import Ensemble
from nervura.tabular.prediction.folds import FOLD_COUNT
from nervura.tabular.prediction.guard import profile_features
from nervura.tabular.prediction.importances import compute_importances
from nervura.tabular.prediction.leakage import TARGET_LEAKAGE, find_leaking_columns
from nervura.tabular.prediction.metrics import METRICS, choose_metric
from nervura.tabular.prediction.model import TablePredictor
from nervura.tabular.prediction.model_selection import CandidateSearch, stack_scores
from nervura.tabular.prediction.options import TrainOptions
from nervura.tabular.prediction.reasons import find_typical_values
from nervura.tabular.prediction.targets import extract_target
from nervura.tabular.prediction.training_table import TrainingTable, prepare_training_table
from nervura.tabular.prediction.validation import Validation, build_fold_models, validate_blend
from nervura.tabular.prediction.yardstick import predict_with_boosting
from nervura.tabular.progress import ProgressCallback, ignore_progress, scale_progress
from nervura.tabular.reading import derive_model_options, get_source_name, read_training_table

_MIN_RELATIVE_IMPORTANCE = 0.02
"""A column is explained if its importance is at least this part of the largest."""


@dataclass(frozen=True, kw_only=True)
class TrainingAnalysis:
    """The model, and all data that its summary and report are rendered from."""

    model: TablePredictor
    source_name: str
    table: Table  # Its frame has no rows.
    row_count: int
    trained_row_count: int  # Of the rows that a saved network has seen.
    group_column: str | None
    order_column: str | None
    validation: Validation
    leaking_columns: list[str]
    importances: dict[str, float]
    effects: list[dict[str, Any]]


@dataclass(frozen=True)
class _CrossValidation:
    """The outcome of `_cross_validate`."""

    ensemble: Ensemble  # With a model for every split.
    validation: Validation
    test_indices: Ints
    trained_row_count: int


def train_predictor(
    path_or_frame: Any, options: TrainOptions, on_progress: ProgressCallback = ignore_progress
) -> TrainingAnalysis:
    """Train the ensemble by cross-validation, and describe it."""
    on_progress("Reading", 0)
    budget, rng = Budget(options.budget_seconds), np.random.default_rng(options.seed)
    table = read_training_table(path_or_frame, options.read_options, options.encoder)
    target = extract_target(table, options.target, options.task)
    metric = choose_metric(options.metric, target)
    data = prepare_training_table(table, target, options, budget, rng)
    # A fold may lack a level or a class, which is no fault of the input.
    with warnings.catch_warnings(action="ignore"), collect_diagnostics([]), limit_blas_threads():
        with budget.exclude_time():
            compile_kernels()
        leaking_columns = find_leaking_columns(data.pipeline, data.encoded, data.target)
        result = _cross_validate(data, options, metric, budget, rng, on_progress)
        on_progress("Explaining", 0.9)
        importances = compute_importances(
            data.pipeline,
            result.ensemble,
            data.encoded,
            result.test_indices,
            result.validation,
            budget,
        )
        important = _select_important(importances) if result.validation.is_informative else []
        read_options = derive_model_options(options.read_options, table, data.pipeline.encoder)
        model = _build_model(data, result, read_options, important)
        effects = compute_effects(model, data.frame, data.encoded, important)
    table.diagnostics += [TARGET_LEAKAGE(column=name) for name in leaking_columns]
    table.frame = table.frame.clear()
    return TrainingAnalysis(
        model=model,
        source_name=get_source_name(path_or_frame),
        table=table,
        row_count=len(target.values),
        trained_row_count=result.trained_row_count,
        group_column=data.group_column,
        order_column=data.order_column,
        validation=result.validation,
        leaking_columns=leaking_columns,
        importances=importances,
        effects=effects,
    )


def _select_important(importances: dict[str, float]) -> list[str]:
    limit = max(0.0, _MIN_RELATIVE_IMPORTANCE * max(importances.values()))
    return [name for name, importance in importances.items() if importance > limit]


def _cross_validate(
    data: TrainingTable,
    options: TrainOptions,
    metric: str,
    budget: Budget,
    rng: np.random.Generator,
    on_progress: ProgressCallback,
) -> _CrossValidation:
    width = data.pipeline.feature_count
    max_test_rows = budget.limit_test_rows(data.target.output_count) // FOLD_COUNT
    max_train_rows = budget.limit_rows(width + min(MAX_RAMPS, 16 * width))
    splits = data.assignment.make_splits(max_train_rows, max_test_rows, rng)
    scales = fold_data.list_target_scales(data.target)
    prepare_fold = functools.partial(
        fold_data.prepare_fold, data.pipeline, data.encoded, data.target, scales[-1], options
    )
    folds = map_parallel(prepare_fold, splits, -1)
    test_indices = np.concatenate([split.test for split in splits])
    target = data.target.select_rows(test_indices)
    work = budget.plan_work(len(data.encoded), folds[-1].encoder.embedding.plain_unit_count)
    progress = scale_progress(on_progress, 0.1, 0.8)
    search = CandidateSearch(folds, target.to_matrix(), work, budget, rng, progress)
    candidates = search.train_candidates(scales)
    on_progress("Comparing with gradient boosting", 0.8)
    yardstick = predict_with_boosting(folds[:FOLD_COUNT], work, budget, int(rng.integers(2**31)))
    blend = fit_blend(stack_scores(candidates), target.to_matrix())
    bounds, rows = (
        fold_data.find_target_bounds(data.target),
        data.assignment.select_rows(test_indices),
    )
    validation = validate_blend(
        candidates, blend.weights, yardstick, target, metric, rows.row_folds, rows.groups, bounds
    )
    saved_splits = splits[FOLD_COUNT:] or splits
    trained_row_count = len(np.unique(np.concatenate([split.train for split in saved_splits])))
    ensemble = Ensemble(build_fold_models(folds, candidates, blend), bounds)
    return _CrossValidation(ensemble, validation, test_indices, trained_row_count)


def _build_model(
    data: TrainingTable, result: _CrossValidation, read_options: ReadOptions, important: list[str]
) -> TablePredictor:
    """Return the model to save. In time order, that is the one split that saw the newest rows."""
    validation, outcomes = result.validation, result.validation.blend.outcomes
    folds, score = result.ensemble.folds, METRICS[validation.metric].compute_score(outcomes)
    is_number = data.target.classes is None
    return TablePredictor(
        read_options,
        data.pipeline,
        replace(result.ensemble, folds=folds[FOLD_COUNT:] or folds),
        data.target.name,
        data.target.classes,
        outcomes.class_weights,
        validation.metric,
        outcomes.positive_class,
        None if np.isnan(score) else score,
        fit_intervals(outcomes.actual, outcomes.outputs[:, 0]) if is_number else None,
        find_typical_values(data.pipeline, data.encoded, important),
        profile_features(data.encoded),
    )
