"""The sentences that state how good a predictor is."""

from typing import Any

from nervura.diagnostics import OptionFormatter
from nervura.tabular.formatting import format_number
from nervura.tabular.prediction.comparison import compare_models
from nervura.tabular.prediction.extra_columns import DateColumn
from nervura.tabular.prediction.metrics import METRICS, Metric, has_rare_classes
from nervura.tabular.prediction.training import TrainingAnalysis
from nervura.tabular.prediction.validation import Validation

_MAX_SMALL_IMPORTANCE = 0.25  # Relative to the most important column.


def describe_score(metric: Metric, score: float | None) -> str:
    """Return a phrase such as "an accuracy of 91.0%"."""
    article = "an" if metric.label.startswith(("a", "F", "R²", "RMSE")) else "a"
    return f"{article} {metric.label} of {metric.format_score(score)}"


def describe_validation(
    analysis: TrainingAnalysis, performance: dict[str, Any], format_option: OptionFormatter
) -> list[str]:
    """Return the score, its meaning, and comparisons with the baseline and the yardstick."""
    validation, metric = analysis.validation, METRICS[analysis.validation.metric]
    rows = "rows that it hasn't seen"
    if analysis.group_column:
        rows = f'values of "{analysis.group_column}" that it hasn\'t seen'
    elif analysis.order_column:
        rows = f'rows that come later by "{analysis.order_column}"'
    score = describe_score(metric, performance["scores"][validation.metric])
    sentences = [f"The model has {score} on {rows}.", *_compare_with_baseline(validation)]
    if validation.is_informative:
        sentences += _describe_use(performance, is_rare=has_rare_classes(validation.target))
    sentences.append(_compare_with_yardstick(validation, format_option))
    limit = _MAX_SMALL_IMPORTANCE * max(analysis.importances.values())
    for column in analysis.model.pipeline.extra_columns if validation.is_informative else ():
        is_important = analysis.importances.get(column.name, 0) > limit
        if isinstance(column, DateColumn) and is_important and not analysis.order_column:
            option = format_option("order_by", column.name)
            sentences.append(f"It relies on dates. To score it as a forecast, pass {option}.")
            break
    return sentences


def _compare_with_baseline(validation: Validation) -> list[str]:
    metric, baseline = METRICS[validation.metric], validation.baseline
    score = metric.format_score(metric.compute_score(baseline.outcomes))
    sentence = f"That is not clearly better than {baseline.name.lower()} ({score})"
    if compare_models(metric, validation.blend.outcomes, baseline.outcomes, validation.groups) > 0:
        # Flagging every row beats the commonest class in F1, and takes no skill.
        return [] if validation.is_informative else ["That is not clearly better than guessing."]
    if not validation.is_informative:
        return [f"{sentence}."]
    if validation.target.classes is None:
        return [f"{sentence} by this measure, but it is by another."]
    return [f"{sentence}, but its probabilities do tell the classes apart."]


def _describe_use(performance: dict[str, Any], *, is_rare: bool) -> list[str]:
    if "intervals" in performance:
        error = format_number(performance["mean_absolute_error"])
        return [f"A prediction misses by {error} on average."]
    lifts = [entry for entry in performance.get("lift", []) if entry["fraction"] == 0.1]
    if not (is_rare and lifts):
        return []
    return [
        f"The 10% of rows that it rates highest hold {lifts[0]['recall']:.0%} of all "
        f'"{performance["positive_class"]}" rows, {lifts[0]["lift"]:.1f} times as many as a random '
        "10%."
    ]


def _compare_with_yardstick(validation: Validation, format_option: OptionFormatter) -> str:
    if validation.yardstick is None:
        return (
            f"Gradient boosting was not compared: raise {format_option('budget', None)} for that."
        )
    metric, blend = METRICS[validation.metric], validation.blend.outcomes
    outcomes = validation.yardstick.outcomes
    comparison = compare_models(metric, blend, outcomes, validation.groups)
    result = {1: "does worse", 0: "is not clearly different", -1: "does better"}[comparison]
    scores = metric.format_score(metric.compute_score(outcomes))
    if (row_count := len(outcomes.actual)) < len(blend.actual):
        own_score = metric.format_score(metric.compute_score(blend.select_rows(slice(row_count))))
        scores += f" against {own_score}, on {row_count:,} of the rows"
    return f"Gradient boosting {result} ({scores})."
