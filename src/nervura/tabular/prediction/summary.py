"""The summaries of a training run and of a prediction run, as JSON data."""

from typing import Any

import numpy as np

from nervura import __version__
from nervura.diagnostics import Diagnostic, OptionFormatter
from nervura.tabular.formatting import format_count
from nervura.tabular.prediction.comparison import compare_models
from nervura.tabular.prediction.folds import FOLD_COUNT
from nervura.tabular.prediction.inference import Predictions
from nervura.tabular.prediction.metrics import METRICS
from nervura.tabular.prediction.performance import summarize_performance
from nervura.tabular.prediction.training import TrainingAnalysis
from nervura.tabular.prediction.validation import Evaluation, Validation
from nervura.tabular.prediction.verdict import describe_score, describe_validation
from nervura.tabular.summary import Summary, summarize_input


def summarize_training(analysis: TrainingAnalysis, format_option: OptionFormatter) -> Summary:
    """Return the input, each model's scores, the explanations and the errors."""
    model, validation = analysis.model, analysis.validation
    summary = summarize_input(
        analysis.source_name,
        analysis.row_count,
        analysis.table,
        model.pipeline.encoder,
        format_option,
    )
    for column in summary["columns"]:
        if column["name"] in model.pipeline.column_features and not column["used"]:
            column |= {"used": True, "use": "used", "reason": None, "restore": None}
        elif column["name"] == analysis.group_column and not column["used"]:
            column |= {"use": "groups the folds", "reason": "it groups the folds", "restore": None}
    performance = summarize_performance(model, validation.blend.outcomes)
    others = [*validation.families, *filter(None, [validation.yardstick]), validation.baseline]
    return summary | {
        "target": model.target,
        "task": model.task,
        "metric": model.metric,
        "measure": METRICS[model.metric].label,
        "compared_on": len(validation.row_folds),
        "trained_on": analysis.trained_row_count,
        "folds": FOLD_COUNT,
        "group_by": analysis.group_column,
        "order_by": analysis.order_column,
        "best": validation.blend.name,
        "verdict": describe_validation(analysis, performance, format_option),
        "models": [_summarize_evaluation(e, validation) for e in (validation.blend, *others)],
        "leaks": analysis.leaking_columns,
        "importances": analysis.importances,
        "effects": analysis.effects,
        **performance,
    }


def _summarize_evaluation(evaluation: Evaluation, validation: Validation) -> dict[str, Any]:
    metric, outcomes = METRICS[validation.metric], evaluation.outcomes
    folds = validation.row_folds[: len(outcomes.actual)]
    fold_rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
    scores = np.array([metric.compute_score(outcomes.select_rows(rows)) for rows in fold_rows])
    scores, score = scores[~np.isnan(scores)], metric.compute_score(outcomes)
    is_tied = evaluation is not validation.blend and not compare_models(
        metric, validation.blend.outcomes, outcomes, validation.groups
    )
    return {
        "name": evaluation.name,
        "role": evaluation.role,
        "mean": None if np.isnan(score) else score,
        "deviation": float(np.std(scores, ddof=1)) if len(scores) > 1 else None,
        "scores": scores.tolist(),
        "ties_with_best": is_tied,
        "share": evaluation.share,
    }


def summarize_predictions(
    predictions: Predictions, format_option: OptionFormatter, with_rows: bool
) -> Summary:
    """Return the drift, the number of marked rows and, if the target was given, the errors."""
    model, outcomes = predictions.model, predictions.outcomes
    verdict = [f'Predicted "{model.target}" for {format_count(predictions.row_count, "row")}.']
    if count := predictions.outside_range_count:
        verdict.append(
            f"{format_count(count, 'row')} {'is' if count == 1 else 'are'} unlike all training "
            "rows in the columns that outside_range names."
        )
    performance = {}
    if outcomes is not None:
        performance = {"scored_on": len(outcomes.actual), **summarize_performance(model, outcomes)}
        verdict += _describe_new_score(predictions, performance)

    def format_diagnostics(diagnostics: list[Diagnostic]) -> list[str]:
        return [(d if with_rows else d.omit_cells()).format(format_option) for d in diagnostics]

    return {
        "generator": f"nervura {__version__}",
        "source": predictions.source_name,
        "rows": predictions.row_count,
        "target": model.target,
        "task": model.task,
        "verdict": verdict,
        "warnings": format_diagnostics(predictions.diagnostics),
        "drift": None if model.profile is None else format_diagnostics(predictions.drift),
        "outside_range": predictions.outside_range_count,
        **performance,
    }


def _describe_new_score(predictions: Predictions, performance: dict[str, Any]) -> list[str]:
    model, metric = predictions.model, METRICS[predictions.model.metric]
    if (score := performance["scores"][model.metric]) is None:
        return []
    sentence = (
        f'On {format_count(performance["scored_on"], "row")} with a known "{model.target}", '
        f"the model has {describe_score(metric, score)}"
    )
    if model.validation_score is not None:
        sentence += f", against {metric.format_score(model.validation_score)} in cross-validation"
    return [f"{sentence}."]
